//! An account while the server runs.

use std::collections::HashMap;
use std::sync::Arc;

use kramik_core::account::{Account, Ordering, Policy};
use kramik_core::{AccountId, Address, Channel, Timestamp};
use kramik_meta::Credentials;
use kramik_meta::signature::is_secret;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Notify;

use super::lease::{AccountOverloaded, Lease, LeaseSlot};
use super::shop::LiveShop;
use crate::digest::token_fingerprint;
use crate::settings::{
    AccountOptions, AccountSettings, EventSettings, ResponderSettings, website_account,
};

pub(crate) struct LiveAccount {
    pub id: AccountId,
    pub channel: Channel,
    pub transport: Transport,
    pub options: AccountOptions,
    pub shop: Option<Arc<LiveShop>>,
    /// The pace and health that the account's conversations share.
    pub state: Mutex<Account>,
    pub events: Mutex<Option<Arc<EventSettings>>>,
    pub lease_slot: LeaseSlot,
    /// Asks the account's monitor to check its token and subscription now.
    pub check_now: Notify,
}

/// How messages reach an account's customers.
pub(crate) enum Transport {
    Meta(Arc<MetaAccess>),
    /// The shop's own site, whose visitors' browsers read the store.
    Website,
}

pub(crate) struct MetaAccess {
    pub credentials: Credentials,
    /// The token in the settings. The one in the credentials can be a renewal of it.
    pub configured_token: Mutex<SecretString>,
    /// The fingerprints of tokens that have been replaced, each with until when the front takes it.
    pub old_tokens: Mutex<Vec<(String, Timestamp)>>,
}

impl MetaAccess {
    /// A bot goes on using the configured token after Kramik has renewed it.
    pub fn is_token(&self, offered: &str, now: Timestamp) -> bool {
        let is_old = |(old, until): &(String, Timestamp)| {
            now < *until && *old == token_fingerprint(&offered.into())
        };
        self.credentials.is_token(offered)
            || is_secret(&self.configured_token.lock(), offered)
            || self.old_tokens.lock().iter().any(is_old)
    }
}

pub(super) fn same_secret(one: &SecretString, other: &SecretString) -> bool {
    one.expose_secret() == other.expose_secret()
}

impl LiveAccount {
    pub(super) fn on_meta(
        settings: AccountSettings,
        shops: &HashMap<String, Arc<LiveShop>>,
        now: Timestamp,
    ) -> Arc<Self> {
        let AccountSettings { id, route, token, renewed_token, app_secret, options, .. } = settings;
        let in_use = renewed_token.unwrap_or_else(|| token.clone());
        let access = MetaAccess {
            credentials: Credentials::new(id.clone(), route, app_secret, in_use),
            configured_token: Mutex::new(token),
            old_tokens: Mutex::default(),
        };
        let shop = options.responder.shop().and_then(|id| shops.get(id)).cloned();
        Self::new(id, route.channel(), Transport::Meta(Arc::new(access)), options, shop, now)
    }

    pub(super) fn website(shop: Arc<LiveShop>, now: Timestamp) -> Arc<Self> {
        let options = AccountOptions {
            // The browser holds words behind their photo, so waiting here would only add round trips.
            policy: Policy { ordering: Ordering::Accepted, ..Policy::default() },
            responder: ResponderSettings::Shop(shop.id.clone()),
            ..AccountOptions::default()
        };
        let id = website_account(&shop.id);
        Self::new(id, Channel::Website, Transport::Website, options, Some(shop), now)
    }

    fn new(
        id: AccountId,
        channel: Channel,
        transport: Transport,
        options: AccountOptions,
        shop: Option<Arc<LiveShop>>,
        now: Timestamp,
    ) -> Arc<Self> {
        let state = Mutex::new(Account::new(channel.spec(), options.policy, now));
        let (lease_slot, check_now) = (LeaseSlot::default(), Notify::new());
        Arc::new(Self {
            id,
            channel,
            transport,
            options,
            shop,
            state,
            events: Mutex::default(),
            lease_slot,
            check_now,
        })
    }

    /// Whether the settings are this account's, apart from the token. Only a token can change
    /// under running conversations.
    pub fn has_settings(&self, settings: &AccountSettings) -> bool {
        self.meta().is_some_and(|meta| {
            meta.credentials.route == settings.route
                && same_secret(&meta.credentials.app_secret, &settings.app_secret)
                && self.options == settings.options
        })
    }

    pub fn set_configured_token(&self, token: &SecretString) {
        let Some(meta) = self.meta() else { return };
        let before = std::mem::replace(&mut *meta.configured_token.lock(), token.clone());
        if !same_secret(&before, token) {
            meta.credentials.set_token(token.clone());
            tracing::info!(account = %self.id, "took a new token");
        }
    }

    pub fn meta(&self) -> Option<&Arc<MetaAccess>> {
        match &self.transport {
            Transport::Meta(access) => Some(access),
            Transport::Website => None,
        }
    }

    pub fn shop_id(&self) -> Option<&str> {
        self.options.responder.shop()
    }

    /// False while the settings or the owner's switch keep the responder from this customer.
    pub fn responder_is_on(&self, customer: &Address) -> bool {
        self.options.audience.includes(customer)
            && self.shop.as_ref().is_none_or(|shop| shop.is_switched_on())
    }

    /// `None` unless this node drives the account and means to go on.
    pub fn lease(&self) -> Option<Arc<Lease>> {
        self.lease_slot.active()
    }

    /// Whether the account can take more work, as far as this node knows.
    pub fn check_capacity(&self, now: Timestamp) -> Result<(), AccountOverloaded> {
        self.lease_slot.check_capacity(now)
    }

    /// Another node may have driven the account since this one did, so its state starts afresh.
    pub fn begin_lease(&self, now: Timestamp) {
        let mut state = self.state.lock();
        *state = Account::new(&state.spec, state.policy, now);
        self.lease_slot.begin();
    }

    /// Lets no further call leave, and tells the account's tasks to finish.
    pub fn end_lease(&self) {
        if let Some(lease) = self.lease() {
            self.state.lock().close();
            lease.end();
        }
    }
}
