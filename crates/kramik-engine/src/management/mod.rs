//! Keeps the registry in step with the config and with the settings in the database, on every node.

mod connect;
mod edits;
mod old_tokens;
mod setup;
mod stored;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

pub use connect::{PageChoice, PastedToken};
use futures_util::{StreamExt, stream};
use kramik_store::StoreError;
use stored::Declarations;
pub use stored::ServerSettings;
use tokio::sync::Mutex;

use crate::account_monitor;
use crate::catalogue::{CatalogueError, LoadError, ShopLoader};
use crate::cluster::NodeMessage;
use crate::runner::Runners;
use crate::settings::{OpenedShop, Settings, SettingsError, ShopOptions};

/// This bounds the delay when another node's message about a change is lost.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const SHOPS_OPENED_AT_ONCE: usize = 4;

/// Nothing was changed.
#[derive(Debug, thiserror::Error)]
pub enum ManageError {
    /// The request must change.
    #[error("{0}")]
    Invalid(String),
    /// The config declares the thing, or something else depends on it.
    #[error("{0}")]
    Conflict(String),
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl From<CatalogueError> for ManageError {
    fn from(error: CatalogueError) -> Self {
        match error {
            CatalogueError::Store(error) => Self::Store(error),
            error => Self::Invalid(error.to_string()),
        }
    }
}

impl From<SettingsError> for ManageError {
    fn from(error: SettingsError) -> Self {
        match error {
            SettingsError::Store(error) => Self::Store(error),
            error => Self::Invalid(error.to_string()),
        }
    }
}

pub struct Management {
    runners: Arc<Runners>,
    /// Only its holder replaces the registry.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    config: Settings,
    /// Of the stored settings that the registry has.
    revision: i64,
    /// Each is logged once.
    problems: HashSet<String>,
}

impl Management {
    pub(crate) fn new(runners: Arc<Runners>) -> Self {
        Self { runners, state: Mutex::default() }
    }

    /// Takes the config's settings in place of the earlier ones.
    pub(crate) async fn apply_config(&self, mut config: Settings) -> Result<(), SettingsError> {
        config.check()?;
        let mut state = self.state.lock().await;
        self.replace(&mut state, config.clone()).await?;
        config.opened.clear();
        state.config = config;
        drop(state);
        self.runners.shops.refresh_links(true).await;
        Ok(())
    }

    /// Takes up what any node has stored since the last look.
    pub async fn catch_up(&self) -> Result<(), SettingsError> {
        let mut state = self.state.lock().await;
        if self.runners.runtime.store.settings_revision().await? != state.revision {
            self.take_up_stored(&mut state).await?;
        }
        Ok(())
    }

    pub(crate) async fn follow(self: Arc<Self>) {
        loop {
            let _ = tokio::time::timeout(
                POLL_INTERVAL,
                self.runners.cluster.settings_changed.notified(),
            )
            .await;
            if let Err(error) = self.catch_up().await {
                tracing::debug!("the stored settings wait: {error}");
            }
        }
    }

    /// Changes the stored settings, and returns once this node runs them. `edit` is also given all
    /// the settings as they stand, and runs again if another node was first.
    async fn change<T>(
        &self,
        edit: impl Fn(&mut Declarations, &Settings) -> Result<T, ManageError>,
    ) -> Result<T, ManageError> {
        let (store, mut state) = (&self.runners.runtime.store, self.state.lock().await);
        let outcome = loop {
            let stored = store.settings().await?;
            let before = Declarations::read(&stored);
            let mut after = before.clone();
            let outcome = edit(&mut after, &before.joined_to(state.config.clone()).0)?;
            after.joined_to(state.config.clone()).0.check()?;
            let rows = after.changes_since(&before);
            let saved = if rows.is_empty() {
                Ok(())
            } else {
                store.save_settings(stored.revision, rows).await
            };
            match saved {
                Err(StoreError::Conflict) => {}
                saved => break saved.map(|()| outcome)?,
            }
        };
        self.runners.cluster.broadcast(&NodeMessage::SettingsChanged);
        self.take_up_stored(&mut state).await?;
        Ok(outcome)
    }

    async fn take_up_stored(&self, state: &mut State) -> Result<(), SettingsError> {
        let Runners { registry, health, media, .. } = &*self.runners;
        let (before, config) = (registry.current(), state.config.clone());
        self.replace(state, config).await?;
        self.renew_leases().await;
        let (after, mut shops) = (registry.current(), HashSet::new());
        for account in &after.settings.accounts {
            let shop = account.options.responder.shop();
            let is_same = before
                .account_settings(account.id.as_str())
                .is_some_and(|it| it.declaration == account.declaration);
            let has_new_shop = shop.is_some_and(|id| {
                before
                    .shop_options(id)
                    .zip(after.shop_options(id))
                    .is_none_or(|(old, new)| old.declaration != new.declaration)
            });
            if let Some(live) = after.accounts.get(&account.id).filter(|_| !is_same || has_new_shop)
            {
                health.lift_pause(live);
                shops.extend(shop);
            }
        }
        shops.into_iter().for_each(|shop| media.preupload_in_background(shop));
        Ok(())
    }

    pub(crate) async fn renew_leases(&self) {
        let cluster = &self.runners.cluster;
        // If this fails, the next heartbeat does the same.
        let _ = cluster.renew_leases().await;
        cluster.heartbeat_now.notify_one();
    }

    async fn replace(&self, state: &mut State, config: Settings) -> Result<(), SettingsError> {
        let Runners { runtime, registry, shops, .. } = &*self.runners;
        let (stored, running) = (runtime.store.settings().await?, registry.current());
        let (mut settings, mut problems) = Declarations::read(&stored).joined_to(config);
        problems.extend(self.open_shops(&mut settings).await?);
        settings.check()?;
        if settings.shops.iter().any(|it| !it.profile.checkout.wallets().is_empty()) {
            settings.pay_link_key = Some(crate::pay_links::signing_key(&runtime.store).await?);
        }
        for account in &mut settings.accounts {
            if !running.accounts.get(&account.id).is_some_and(|it| it.has_settings(account)) {
                let renewed = account_monitor::renewed_token(
                    &runtime.store,
                    &account.id,
                    account.route,
                    &account.token,
                );
                account.renewed_token = renewed.await?.map(|renewed| renewed.token.into());
            }
        }
        settings.old_tokens =
            old_tokens::follow(&runtime.store, runtime.now(), &settings.accounts).await?;
        let mut assigned = settings.shops_by_account();
        assigned.retain(|(id, shop)| {
            running.accounts.get(id).is_none_or(|it| it.shop_id() != shop.as_deref())
        });
        runtime.store.assign_shops(assigned).await?;
        let reopened: Vec<_> =
            settings.opened.keys().filter_map(|id| running.shops.get(id)).collect();
        let has_new_questions = |new: &&ShopOptions| {
            running
                .shop_options(&new.profile.id)
                .is_some_and(|it| it.ice_breakers != new.ice_breakers)
        };
        let to_check: Vec<_> = settings
            .shops
            .iter()
            .filter(has_new_questions)
            .map(|it| it.profile.id.clone())
            .collect();
        registry.replace(runtime.now(), settings).await;
        for account in registry.current().accounts.values() {
            if to_check.iter().any(|shop| account.shop_id() == Some(shop)) {
                account.check_now.notify_one();
            }
        }
        reopened.into_iter().for_each(|shop| shops.reload_stock_later(shop));
        for problem in problems.iter().filter(|it| !state.problems.contains(*it)) {
            tracing::error!("a stored setting is left out: {problem}");
        }
        (state.revision, state.problems) = (stored.revision, problems.into_iter().collect());
        Ok(())
    }

    /// Opens the shops that are new or changed. One that cannot open is left out with its accounts,
    /// so that it stops no other shop, and the result says why.
    async fn open_shops(&self, settings: &mut Settings) -> Result<Vec<String>, StoreError> {
        let running = self.runners.registry.current();
        let is_ready = |it: &ShopOptions| {
            settings.opened.contains_key(&it.profile.id)
                || running
                    .shop_options(&it.profile.id)
                    .is_some_and(|old| old.declaration == it.declaration)
        };
        let closed: Vec<_> =
            settings.shops.iter().filter(|it| !is_ready(it)).map(|it| self.loader(it)).collect();
        let opening: Vec<_> = closed
            .into_iter()
            .map(|loader| async {
                (loader.profile.id.clone(), loader.open(&self.runners.runtime.store).await)
            })
            .collect();
        let (mut opening, mut problems) =
            (stream::iter(opening).buffer_unordered(SHOPS_OPENED_AT_ONCE), Vec::new());
        while let Some((id, loaded)) = opening.next().await {
            match loaded {
                Ok(it) => {
                    drop(settings.opened.insert(
                        id,
                        OpenedShop { revision: Arc::new(it.revision), ledger: it.ledger },
                    ))
                }
                Err(LoadError::Catalogue(CatalogueError::Store(error)))
                    if error.is_widespread() =>
                {
                    return Err(error);
                }
                Err(error) => {
                    problems.push(format!("shop {id:?}: {error}"));
                    settings.shops.retain(|it| it.profile.id != id);
                    settings.accounts.retain(|it| it.options.responder.shop() != Some(&id));
                }
            }
        }
        Ok(problems)
    }

    fn loader(&self, options: &ShopOptions) -> ShopLoader {
        let runtime = &self.runners.runtime;
        ShopLoader {
            profile: options.profile.clone(),
            file: None,
            is_shared: runtime.is_clustered(),
            now: runtime.now(),
        }
    }
}
