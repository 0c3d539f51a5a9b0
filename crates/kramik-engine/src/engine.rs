//! Puts the engine's parts together, starts them and stops them.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::Timestamp;
use kramik_meta::GraphClient;
use kramik_store::{ForwardState, Store, StoreError};
use tokio::sync::{Notify, mpsc};

use crate::account_monitor::AccountMonitors;
use crate::backups::NightlyBackup;
use crate::callers::Callers;
use crate::clock::Clock;
use crate::cluster::{Cluster, NodeMessage};
use crate::database_monitor::DatabaseMonitor;
use crate::digest::token_fingerprint;
use crate::erasure::Erasure;
use crate::forwarding::Forwarding;
use crate::fulfilment::Fulfilment;
use crate::health::AccountHealth;
use crate::inbox::Inbox;
use crate::ingress::Ingress;
use crate::jobs::Jobs;
use crate::mailboxes::Mailboxes;
use crate::management::Management;
use crate::media::MediaLibrary;
use crate::model::Model;
use crate::names::Names;
use crate::node_messages;
use crate::recognition::Recognition;
use crate::registry::{Registry, RegistrySnapshot};
use crate::relay::Relay;
use crate::replies::Replies;
use crate::retention::run_retention;
use crate::runner::{Introduction, Runners};
use crate::runtime::{Runtime, SHUTDOWN_GRACE};
use crate::settings::{
    AccountSettings, BackupSettings, ResponderSettings, Settings, SettingsError, StartSettings,
};
use crate::shops::Shops;
use crate::sweep::Sweep;
use crate::transport::Transports;
use crate::website::Website;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot set up HTTPS")]
    Http(#[from] reqwest::Error),
    #[error("cannot start a thread")]
    Thread(#[from] std::io::Error),
}

/// A running engine, as a set of handles.
pub struct Engine {
    pub ingress: Ingress,
    pub replies: Arc<Replies>,
    pub relay: Arc<Relay>,
    pub website: Website,
    pub shops: Arc<Shops>,
    pub media: Arc<MediaLibrary>,
    pub recognition: Arc<Recognition>,
    pub erasure: Arc<Erasure>,
    pub management: Arc<Management>,
    pub jobs: Arc<Jobs>,
    pub names: Names,
    pub forwarding: Arc<Forwarding>,
    pub fulfilment: Arc<Fulfilment>,
    /// How long messages are kept. `None` for ever.
    pub retention: Option<Duration>,
    pub uses_model: bool,
    runners: Arc<Runners>,
}

/// Builds the runners, and everything that they use.
fn build_runners(
    runtime: Arc<Runtime>,
    start: StartSettings,
    introductions: mpsc::UnboundedSender<Introduction>,
) -> reqwest::Result<Arc<Runners>> {
    let (registry, mailboxes) = (Arc::new(Registry::default()), Arc::new(Mailboxes::default()));
    let cluster = Arc::new(Cluster::new(runtime.clone(), registry.clone()));
    let jobs =
        Arc::new(Jobs::new(runtime.clone(), registry.clone(), start.media.allow_private_hosts)?);
    let graph = GraphClient::new(start.hosts, start.api_version)?;
    let transports = Arc::new(Transports::new(runtime.clone(), cluster.clone(), graph));
    let media =
        MediaLibrary::new(runtime.clone(), registry.clone(), transports.clone(), start.media)?;
    let media = Arc::new(media);
    let shops = Shops {
        runtime: runtime.clone(),
        registry: registry.clone(),
        cluster: cluster.clone(),
        mailboxes: mailboxes.clone(),
        jobs: jobs.clone(),
        media: media.clone(),
        catalogue_changed: Notify::new(),
        stock_changed: Notify::new(),
    };
    let forwarding = Forwarding::new(
        runtime.clone(),
        registry.clone(),
        cluster.clone(),
        mailboxes.clone(),
        jobs.clone(),
    )?;
    Ok(Arc::new(Runners {
        forwarding: Arc::new(forwarding),
        callers: Arc::new(Callers::new(runtime.is_clustered())),
        health: Arc::new(AccountHealth { jobs: jobs.clone(), mailboxes: mailboxes.clone() }),
        recognition: Arc::new(Recognition::new(runtime.clone(), registry.clone(), media.clone())),
        media,
        shops: Arc::new(shops),
        model: start.model.map(Model::new).transpose()?,
        runtime,
        registry,
        cluster,
        mailboxes,
        jobs,
        transports,
        introductions,
    }))
}

impl Engine {
    /// Takes up whatever was unfinished when the last process stopped.
    pub async fn start(
        start: StartSettings,
        settings: Settings,
        store: Store,
        clock: Clock,
    ) -> Result<Arc<Self>, StartError> {
        let (retention, (introduce, introductions)) = (start.retention, mpsc::unbounded_channel());
        let backup = start.backup.clone();
        let runners = build_runners(Arc::new(Runtime::new(store, clock)), start, introduce)?;
        let Runners { runtime, registry, cluster, jobs, health, transports, shops, .. } = &*runners;

        let inbox = Arc::new(Inbox { runtime: runtime.clone(), runners: runners.clone() });
        let engine = Self::with_handles(&runners, &inbox, retention)?;
        engine.management.apply_config(settings).await?;
        runtime.store.look_for_damage().await;

        if let Some(nodes) = runtime.store.nodes() {
            let events = nodes.listen()?;
            runtime.in_background(node_messages::dispatch(runners.clone(), events));
        }
        cluster.renew_leases().await?;
        // The other nodes may now have more than their share.
        cluster.broadcast(&NodeMessage::LeasesChanged);
        let monitors = AccountMonitors {
            mailboxes: runners.mailboxes.clone(),
            runtime: runtime.clone(),
            jobs: jobs.clone(),
            health: health.clone(),
            transports: transports.clone(),
        };
        runtime.in_background(cluster.clone().run_heartbeats());
        runtime.in_background(Sweep { runners: runners.clone() }.run());
        runtime.in_background(inbox.append_introductions(introductions));
        runtime.in_background(monitors.run(registry.subscribe()));
        runtime.in_background(shops.clone().follow_catalogues());
        runtime.in_background(shops.clone().follow_stock());
        runtime.in_background(runners.recognition.clone().run_indexer());
        runtime.tasks.spawn(jobs.clone().run(engine.fulfilment.clone()));
        runtime.in_background(run_retention(runtime.clone(), retention));
        runtime.in_background(shops.clone().follow_links());
        runtime.in_background(engine.management.clone().follow());
        runtime.in_background(engine.erasure.clone().scrub());
        engine.look_after_database(backup);
        Ok(Arc::new(engine))
    }

    fn look_after_database(&self, backup: Option<BackupSettings>) {
        let Runners { runtime, registry, jobs, .. } = &*self.runners;
        let monitor = DatabaseMonitor {
            runtime: runtime.clone(),
            registry: registry.clone(),
            jobs: jobs.clone(),
        };
        runtime.in_background(monitor.run());
        if let Some(settings) = backup {
            let (registry, jobs) = (registry.clone(), jobs.clone());
            runtime.in_background(
                NightlyBackup { runtime: runtime.clone(), registry, jobs, settings }.run(),
            );
        }
    }

    fn with_handles(
        runners: &Arc<Runners>,
        inbox: &Arc<Inbox>,
        retention: Option<Duration>,
    ) -> reqwest::Result<Self> {
        let Runners { runtime, registry, mailboxes, transports, media, shops, .. } = &**runners;
        let replies = Arc::new(Replies {
            runtime: runtime.clone(),
            registry: registry.clone(),
            inbox: inbox.clone(),
        });
        Ok(Self {
            fulfilment: Arc::new(Fulfilment::new(shops.clone())?),
            ingress: Ingress {
                runtime: runtime.clone(),
                registry: registry.clone(),
                transports: transports.clone(),
                inbox: inbox.clone(),
                health: runners.health.clone(),
                businesses: Default::default(),
            },
            relay: Arc::new(Relay { runners: runners.clone(), replies: replies.clone() }),
            website: Website::new(runners, inbox.clone()),
            management: Arc::new(Management::new(runners.clone())),
            jobs: runners.jobs.clone(),
            forwarding: runners.forwarding.clone(),
            names: Names::new(runners.clone()),
            retention,
            uses_model: runners.model.is_some(),
            erasure: Arc::new(Erasure {
                erased: Notify::new(),
                transports: transports.clone(),
                runtime: runtime.clone(),
                registry: registry.clone(),
                mailboxes: mailboxes.clone(),
            }),
            shops: shops.clone(),
            media: media.clone(),
            recognition: runners.recognition.clone(),
            replies,
            runners: runners.clone(),
        })
    }

    /// Gives the running accounts these tokens, and lifts their pauses. Unlike [`Self::apply`] this
    /// needs no database and cannot fail.
    pub fn apply_tokens(&self, accounts: &[AccountSettings]) {
        for settings in accounts {
            if let Some(account) = self.runners.registry.account(&settings.id) {
                if let Some(meta) = account.meta() {
                    let replaced = token_fingerprint(&meta.configured_token.lock());
                    meta.old_tokens.lock().push((replaced, self.now() + settings.old_token_lasts));
                }
                account.set_configured_token(&settings.token);
                self.runners.health.lift_pause(&account);
            }
        }
    }

    /// Replaces the config's accounts, shops and keys while the server runs. An account that is removed or
    /// changed first finishes its open calls. The others are not disturbed.
    pub async fn apply(&self, settings: Settings) -> Result<(), SettingsError> {
        self.management.apply_config(settings).await?;
        self.management.renew_leases().await;
        Ok(())
    }

    /// The accounts, shops and keys as they are now.
    pub fn registry(&self) -> Arc<RegistrySnapshot> {
        self.runners.registry.current()
    }

    /// For reads, and for tables that the engine keeps no copy of. Conversations and orders change
    /// only through the engine's handles.
    pub fn store(&self) -> &Store {
        &self.runners.runtime.store
    }

    /// The best signal that the account's lanes wait for. Its subscription is then read again.
    pub fn recheck_signals(
        &self,
        account: &kramik_core::AccountId,
    ) -> Option<kramik_core::account::SignalLevel> {
        let account = self.registry().accounts.get(account)?.clone();
        account.check_now.notify_one();
        Some(account.state.lock().signal_level())
    }

    pub fn now(&self) -> Timestamp {
        self.runners.runtime.now()
    }

    /// In the OpenMetrics text format. The backlogs are left out while the database is away.
    pub async fn metrics_page(&self) -> String {
        let registry = self.registry();
        let bots = registry
            .settings()
            .accounts
            .iter()
            .filter(|it| matches!(it.options.responder, ResponderSettings::Bot { .. }));
        let bots: Vec<_> = bots.map(|it| it.id.clone()).collect();
        let backlogs = if bots.is_empty() {
            Vec::new()
        } else {
            self.store().count_forwards(bots, ForwardState::Waiting).await.unwrap_or_default()
        };
        self.runners.runtime.metrics.page(self.runners.mailboxes.len(), backlogs)
    }

    /// Hands this node's accounts to the other nodes. It can still take requests afterwards.
    pub async fn resign(&self) {
        self.runners.cluster.resign().await;
    }

    /// Starts no new call, and records the answers to those in flight.
    pub async fn stop(&self) {
        let runtime = &self.runners.runtime;
        runtime.stopping.cancel();
        self.registry().accounts.values().for_each(|account| account.end_lease());
        runtime.tasks.close();
        if tokio::time::timeout(SHUTDOWN_GRACE, runtime.tasks.wait()).await.is_err() {
            tracing::warn!(
                "stopping with calls still open; they will be checked at the next start"
            );
        }
        if let Some(nodes) = runtime.store.nodes() {
            let _ = tokio::time::timeout(Duration::from_secs(1), nodes.flush()).await;
        }
    }
}
