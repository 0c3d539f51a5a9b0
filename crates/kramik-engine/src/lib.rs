//! Drives the core with real time, a store and a network: the inbox, the lanes and their media.
//!
//! Ingress only appends to a conversation's inbox and wakes it. One task for each busy
//! conversation then reads the inbox, runs the responder and the lane, commits, and calls Meta.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise.

mod account;
mod alerts;
mod catalogue;
mod clock;
mod conversation;
mod erasure;
mod forwarding;
mod ingress;
mod keeper;
mod media;
mod metrics;
mod model;
mod nodes;
mod overview;
pub mod relay;
mod replies;
mod retention;
mod settings;
mod shops;
mod website;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use account::LiveAccount;
pub use catalogue::{
    CatalogueError, FileCopy, Opened, Opening, OpeningError, Proposal, SeenPost, ShopRevision,
};
pub use clock::Clock;
pub use erasure::Deletion;
pub use ingress::WebhookError;
pub use keeper::fingerprint;
use kramik_core::{AccountId, Timestamp};
use kramik_meta::GraphClient;
use kramik_store::{Store, StoreError};
pub use media::{CustomerFileError, MOST_UPLOAD_BYTES, PhotoState, Preupload};
pub use model::{Model, ModelError};
pub use nodes::Crowded;
pub use replies::{Submission, SubmitError};
pub use settings::*;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use website::{Look, Telling, View, VisitError, Visitor, website_account};

/// How long a stopping server waits for Meta's answers. A call that takes longer has an unknown
/// outcome at the next start.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);
/// When Meta is slow, more would take the sockets and the memory that replies need.
const MOST_OPEN_TYPING_CALLS: usize = 1024;
const STORE_RETRY_WAIT: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot set up HTTPS")]
    Http(#[from] reqwest::Error),
    #[error("cannot start a thread")]
    Thread(#[from] std::io::Error),
}

pub struct Engine {
    store: Store,
    membership: nodes::Membership,
    clock: Clock,
    graph: GraphClient,
    accounts: HashMap<AccountId, Arc<LiveAccount>>,
    shops: HashMap<String, Arc<shops::LiveShop>>,
    catalogue_changed: tokio::sync::Notify,
    model: Option<Arc<Model>>,
    ingress: ingress::Ingress,
    conversations: conversation::Registry,
    waiters: relay::Waiters,
    websites: website::Websites,
    forwarding: forwarding::Forwarding,
    media: media::Library,
    alerts: alerts::Alerts,
    metrics: metrics::Metrics,
    typing_places: Semaphore,
    tasks: TaskTracker,
    stopping: CancellationToken,
}

impl Engine {
    /// Takes up whatever was unfinished when the last process stopped.
    pub async fn start(
        settings: Settings,
        store: Store,
        clock: Clock,
    ) -> Result<Arc<Self>, StartError> {
        let ingress = ingress::Ingress::new(&settings);
        let shops = settings.shops.into_iter().map(|shop| Arc::new(shops::LiveShop::new(shop)));
        let shops = shops.map(|shop| (shop.id.clone(), shop)).collect();
        let websites = settings.websites.iter().map(|shop| website::account_settings(shop));
        let accounts = settings.accounts.into_iter().chain(websites).map(|account| {
            (account.id.clone(), Arc::new(LiveAccount::new(account, &shops, clock.now())))
        });
        let engine = Arc::new(Self {
            accounts: accounts.collect(),
            graph: GraphClient::new(settings.hosts, settings.api_version)?,
            media: media::Library::new(settings.media)?,
            alerts: alerts::Alerts::new(settings.alerts)?,
            metrics: metrics::Metrics::new(),
            conversations: conversation::Registry::default(),
            waiters: relay::Waiters::default(),
            websites: website::Websites::default(),
            forwarding: forwarding::Forwarding::new()?,
            membership: nodes::Membership::default(),
            typing_places: Semaphore::new(MOST_OPEN_TYPING_CALLS),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
            model: settings.model.map(Model::new).transpose()?.map(Arc::new),
            shops,
            catalogue_changed: tokio::sync::Notify::new(),
            ingress,
            store,
            clock,
        });
        for shop in engine.shops.values() {
            engine.reload_ledger(shop).await?;
            if engine.store.nodes().is_some() {
                engine.in_background(engine.clone().follow_stock(shop.clone()));
            }
        }
        if !engine.shops.is_empty() {
            engine.in_background(engine.clone().follow_catalogues());
        }
        for account in engine.accounts.values() {
            engine.take_up_renewed_token(account).await?;
        }
        let shops = engine.accounts.iter().map(|(id, account)| (id.clone(), account.shop_id()));
        engine.store.assign_shops(shops.collect()).await?;
        engine.join().await?;
        engine.meta_accounts().for_each(|account| engine.start_keeping(account));
        if let Some(retention) = settings.retention {
            engine.in_background(engine.clone().keep_forgetting(retention));
        }
        engine.in_background(engine.clone().wake_due_conversations());
        Ok(engine)
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Fails while a webhook could not be stored.
    pub async fn check_health(&self) -> Result<(), StoreError> {
        self.store.check_health().await
    }

    /// Starts no new call, and records the answers to those in flight.
    pub async fn stop(&self) {
        self.accounts.values().for_each(|account| account.end_tenure());
        self.stopping.cancel();
        self.tasks.close();
        if tokio::time::timeout(SHUTDOWN_GRACE, self.tasks.wait()).await.is_err() {
            tracing::warn!(
                "stopping with calls still open; they will be checked at the next start"
            );
        }
        if let Some(nodes) = self.store.nodes() {
            let _ = tokio::time::timeout(Duration::from_secs(1), nodes.flush()).await;
        }
    }

    fn meta_accounts(&self) -> impl Iterator<Item = &Arc<LiveAccount>> {
        self.accounts.values().filter(|account| !account.is_website())
    }

    /// Runs work that can be dropped at any point when the server stops.
    fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}

async fn until_available<T, F: Future<Output = Result<T, StoreError>>>(
    ending: &CancellationToken,
    attempt: impl Fn() -> F,
) -> Result<T, StoreError> {
    loop {
        match attempt().await {
            Err(StoreError::Unavailable(cause)) if !ending.is_cancelled() => {
                tracing::debug!("waiting for the database: {cause}");
                tokio::time::sleep(STORE_RETRY_WAIT).await;
            }
            outcome => return outcome,
        }
    }
}

/// SHA-256 of several fields. Their lengths are hashed too, so that no two lists collide.
fn digest(fields: &[&[u8]]) -> [u8; 32] {
    use sha2::Digest;
    let mut hasher = sha2::Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_le_bytes());
        hasher.update(field);
    }
    hasher.finalize().into()
}

fn entry_key(scope: &str, identity: &str) -> kramik_store::EntryKey {
    let digest = digest(&[scope.as_bytes(), identity.as_bytes()]);
    kramik_store::EntryKey(std::array::from_fn(|index| digest[index]))
}
