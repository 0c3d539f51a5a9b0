//! Watches each Meta account's webhook subscription and signals, renews its token and sets its ice breakers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use kramik_core::account::MissingSignals;
use kramik_core::job::Alert;
use kramik_core::send::SendError;
use kramik_core::{AccountId, Timestamp};
use kramik_meta::Route;
use kramik_store::{RenewedToken, Store, StoreError};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::digest::token_fingerprint;
use crate::health::AccountHealth;
use crate::jobs::Jobs;
use crate::mailboxes::Mailboxes;
use crate::registry::{LiveAccount, MetaAccess, RegistrySnapshot};
use crate::runtime::Runtime;
use crate::transport::Transports;

const CHECK_INTERVAL: Duration = Duration::from_mins(5);
const SAVE_SIGNALS_EVERY: Duration = Duration::from_secs(1);
const RENEW_AFTER: Duration = Duration::from_hours(7 * 24);
/// Meta refuses to renew a token that is less than a day old, so a first refusal is no alarm.
const RENEWAL_RETRY: Duration = Duration::from_hours(6);
const FAILED_RENEWALS_BEFORE_ALERT: u32 = 6;
const INVALID_TOKEN: i64 = 190;

pub(crate) const PAGE_FIELDS: &[&str] = &[
    "messages",
    "messaging_postbacks",
    "messaging_referrals",
    "messaging_handovers",
    "message_echoes",
    "message_deliveries",
    "message_reads",
    "message_edits",
    "messaging_policy_enforcement",
    "standby",
    "feed",
];
const INSTAGRAM_LOGIN_FIELDS: &[&str] = &[
    "messages",
    "messaging_postbacks",
    "messaging_referral",
    "messaging_seen",
    "message_edit",
    "standby",
];

/// The webhook fields that Kramik subscribes an account to.
pub(crate) fn fields_for(route: Route) -> Vec<String> {
    let fields = if route == Route::InstagramLogin { INSTAGRAM_LOGIN_FIELDS } else { PAGE_FIELDS };
    fields.iter().map(|&field| field.to_owned()).collect()
}

pub(crate) struct AccountMonitors {
    pub runtime: Arc<Runtime>,
    pub jobs: Arc<Jobs>,
    pub health: Arc<AccountHealth>,
    pub transports: Arc<Transports>,
    pub mailboxes: Arc<Mailboxes>,
}

struct AccountMonitor {
    shared: Arc<AccountMonitors>,
    account: Arc<LiveAccount>,
    meta: Arc<MetaAccess>,
    app_id: Option<String>,
    /// What to subscribe to if the subscription is gone: the last fields seen, or ours.
    fields: Vec<String>,
    renew_at: Timestamp,
    failed_renewals: u32,
    warned_of_version: bool,
}

/// The token that an earlier process, or another node, got in exchange for the configured one.
pub(crate) async fn renewed_token(
    store: &Store,
    account: &AccountId,
    route: Route,
    configured: &SecretString,
) -> Result<Option<RenewedToken>, StoreError> {
    if route != Route::InstagramLogin {
        return Ok(None);
    }
    let stored = store.token(account).await?;
    Ok(stored.filter(|renewed| renewed.replaces == token_fingerprint(configured)))
}

impl AccountMonitors {
    /// Keeps in the store which signals the account lacks, so that the next process, or the next node
    /// to lease it, need not wait for them.
    async fn remember_signals(&self, account: &LiveAccount) {
        let (name, store) = (format!("missing signals {}", account.id), &self.runtime.store);
        let mut stored = None;
        loop {
            let found = account.state.lock().signals_found_missing();
            match stored {
                _ if account.lease().is_none() => stored = None,
                None => {
                    if let Ok(value) = store.value(&name, self.runtime.now()).await {
                        let missing =
                            value.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
                        account.state.lock().recall_missing_signals(missing);
                        self.mailboxes.wake_all_of(&account.id);
                        stored = Some(missing);
                    }
                }
                Some(missing) if missing != found => {
                    let value = serde_json::json!(found).to_string();
                    stored =
                        store.put_value(&name, &value, None).await.map_or(stored, |()| Some(found));
                }
                Some(_) => {}
            }
            tokio::time::sleep(SAVE_SIGNALS_EVERY).await;
        }
    }

    /// Keeps one monitor running for each Meta account in the registry.
    pub async fn run(self, mut registry: watch::Receiver<Arc<RegistrySnapshot>>) {
        let (shared, mut running) = (Arc::new(self), HashMap::new());
        loop {
            let snapshot = registry.borrow_and_update().clone();
            running.retain(|_, (account, _)| snapshot.has_account(account));
            for (account, meta) in snapshot.meta_accounts() {
                running.entry(account.id.clone()).or_insert_with(|| {
                    let monitor =
                        AccountMonitor::new(shared.clone(), account.clone(), meta.clone());
                    (
                        account.clone(),
                        AbortOnDropHandle::new(shared.runtime.tasks.spawn(monitor.run())),
                    )
                });
            }
            if registry.changed().await.is_err() {
                return;
            }
        }
    }
}

impl AccountMonitor {
    fn new(shared: Arc<AccountMonitors>, account: Arc<LiveAccount>, meta: Arc<MetaAccess>) -> Self {
        let fields = fields_for(meta.credentials.route);
        Self {
            shared,
            account,
            meta,
            app_id: None,
            fields,
            renew_at: Timestamp::default(),
            failed_renewals: 0,
            warned_of_version: false,
        }
    }

    async fn run(self) {
        let (shared, account) = (self.shared.clone(), self.account.clone());
        tokio::join!(shared.remember_signals(&account), self.keep_checking());
    }

    async fn keep_checking(mut self) {
        loop {
            self.load_renewed_token().await;
            // This check serves any request that came before it.
            self.account.check_now.notified().now_or_never();
            if self.account.lease().is_some() {
                // The first check also opens the connection that the first reply will use.
                match self.check_subscription().await {
                    Ok(()) => {
                        self.renew_token_if_due().await;
                        if let Err(error) = self.sync_ice_breakers().await {
                            tracing::warn!(account = %self.account.id, "the ice breakers were not set: {error}");
                        }
                    }
                    Err(error) => self.on_failed_check(error),
                }
            }
            let _ = tokio::time::timeout(CHECK_INTERVAL, self.account.check_now.notified()).await;
        }
    }

    async fn load_renewed_token(&mut self) {
        let (store, credentials) = (&self.shared.runtime.store, &self.meta.credentials);
        let configured = self.meta.configured_token.lock().clone();
        if let Ok(Some(renewed)) =
            renewed_token(store, &credentials.id, credentials.route, &configured).await
        {
            self.renew_at = self.renew_at.max(renewed.renewed_at + RENEW_AFTER);
            self.use_token(renewed);
        }
    }

    /// The operator may have configured another token meanwhile, and that one wins.
    fn use_token(&self, renewed: RenewedToken) {
        let configured = self.meta.configured_token.lock();
        if renewed.replaces == token_fingerprint(&configured) {
            self.meta.credentials.set_token(renewed.token.into());
        }
    }

    fn on_failed_check(&self, error: SendError) {
        match error {
            SendError::AccountBroken(cause) if cause.code == Some(INVALID_TOKEN) => {
                if self.account.state.lock().pause(self.shared.runtime.now(), cause.clone()) {
                    self.shared.health.report_pause(&self.account, &cause);
                }
            }
            error => {
                tracing::warn!(account = %self.account.id, "could not check the webhook subscription: {error}")
            }
        }
    }

    /// Meta unsubscribes an app whose webhook has failed for an hour, and says nothing more.
    async fn check_subscription(&mut self) -> Result<(), SendError> {
        let (graph, credentials) = (&self.shared.transports.graph, &self.meta.credentials);
        // A number's subscription belongs to its business account, which the config does not name.
        // Meta retries its webhooks for a week, so only the token needs watching.
        if credentials.route == Route::WhatsApp {
            return graph.identity(credentials).await?.json().map(drop);
        }
        if self.app_id.is_none() && credentials.route != Route::InstagramLogin {
            self.app_id = graph.app_id(credentials).await;
        }
        let answer = graph.subscriptions(credentials).await?;
        if let Some(served) = answer
            .api_version()
            .filter(|&served| served != graph.version() && !self.warned_of_version)
        {
            tracing::warn!(
                "Meta serves {served} in place of {}; set meta.api_version",
                graph.version()
            );
            self.warned_of_version = true;
        }
        match answer.subscribed_fields(self.app_id.as_deref())? {
            Some(fields) if fields.is_empty() => {
                graph.subscribe(credentials, &self.fields).await?;
                let account = self.account.id.clone();
                let text = format!(
                    "Account {account} had no webhook subscription, so Kramik subscribed it. \
                     Messages that came meanwhile are only in Meta's inbox."
                );
                self.shared.jobs.alert(&Alert::for_operator(
                    "subscription_restored",
                    &account,
                    text,
                ));
            }
            Some(fields) => self.note_fields(fields),
            None => {}
        }
        Ok(())
    }

    /// Only a Page has fields for echoes and deliveries. Instagram's echoes come with its messages.
    fn note_fields(&mut self, fields: Vec<String>) {
        let left_out = |fields: &[String]| {
            let lacks = |name| !fields.iter().any(|it| it == name);
            MissingSignals {
                receipts: lacks("message_deliveries"),
                echoes: lacks("message_echoes"),
            }
        };
        let (before, missing) = (left_out(&self.fields), left_out(&fields));
        self.fields = fields;
        if self.meta.credentials.route != Route::Messenger {
            return;
        }
        let id = &self.account.id;
        self.account.state.lock().note_subscription(missing);
        self.shared.mailboxes.wake_all_of(id);
        if missing.receipts && !before.receipts {
            let text = format!(
                "Account {id} is not subscribed to delivery receipts, so order is best effort. Subscribe it to {}.",
                self.account.channel.spec().signal_fields
            );
            self.shared.jobs.alert(&Alert::for_operator("signals_missing", id, text));
        }
    }

    /// Meta takes ten such calls in ten minutes, so only a change is sent. Ice breakers that were
    /// set elsewhere are left alone until the shop has some.
    async fn sync_ice_breakers(&self) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let (runtime, credentials) = (&self.shared.runtime, &self.meta.credentials);
        let Some(shop) =
            self.account.shop.as_ref().filter(|_| credentials.route != Route::WhatsApp)
        else {
            return Ok(());
        };
        let (name, questions) =
            (format!("ice breakers {}", self.account.id), shop.options().ice_breakers.clone());
        if runtime.store.value(&name, runtime.now()).await?.unwrap_or_default()
            != questions.join("\n")
        {
            self.shared
                .transports
                .graph
                .set_ice_breakers(credentials, &questions, kramik_shop::TITLE_PAYLOAD)
                .await?;
            runtime.store.put_value(&name, &questions.join("\n"), None).await?;
        }
        Ok(())
    }

    async fn renew_token_if_due(&mut self) {
        let now = self.shared.runtime.now();
        if self.meta.credentials.route != Route::InstagramLogin || now < self.renew_at {
            return;
        }
        let account = self.account.id.clone();
        match self.renew_token(now).await {
            Ok(()) => (self.renew_at, self.failed_renewals) = (now + RENEW_AFTER, 0),
            Err(cause) => {
                self.renew_at = now + RENEWAL_RETRY;
                self.failed_renewals += 1;
                tracing::info!(%account, "the token was not renewed: {cause}");
                if self.failed_renewals == FAILED_RENEWALS_BEFORE_ALERT {
                    let text = format!(
                        "The token of account {account} cannot be renewed, and will expire: {cause}"
                    );
                    self.shared.jobs.alert(&Alert::for_operator(
                        "token_not_renewed",
                        &account,
                        text,
                    ));
                }
            }
        }
    }

    async fn renew_token(
        &self,
        now: Timestamp,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let replaces = token_fingerprint(&self.meta.configured_token.lock());
        let token = self.shared.transports.graph.refresh_token(&self.meta.credentials).await?;
        let renewed =
            RenewedToken { replaces, token: token.expose_secret().to_owned(), renewed_at: now };
        self.shared.runtime.store.put_token(&self.account.id, renewed.clone()).await?;
        self.use_token(renewed);
        Ok(())
    }
}
