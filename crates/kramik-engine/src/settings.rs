//! What the engine is told to run. The config file is read elsewhere.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use kramik_commerce::StockLedger;
use kramik_core::account::Policy;
use kramik_core::{AccountId, Address, Timestamp};
use kramik_meta::{Hosts, Route};
use kramik_shop::{People, ShopProfile};
use kramik_store::StoreError;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::catalogue::ShopRevision;

/// The settings that cannot change until the server stops.
pub struct StartSettings {
    pub hosts: Hosts,
    pub api_version: String,
    pub model: Option<ModelSettings>,
    pub media: MediaSettings,
    /// `None` keeps messages for ever.
    pub retention: Option<Duration>,
    /// `None` takes no nightly backup. Nor is one taken of PostgreSQL.
    pub backup: Option<BackupSettings>,
}

#[derive(Clone)]
pub struct BackupSettings {
    pub folder: PathBuf,
    pub keep: std::num::NonZeroUsize,
}

/// The settings that can be replaced while the server runs.
#[derive(Clone, Default)]
pub struct Settings {
    pub accounts: Vec<AccountSettings>,
    pub shops: Vec<ShopOptions>,
    /// The shops that have just been read, by id. Any other goes on as it runs, if its declaration
    /// is the same, or else is opened from the store.
    pub opened: HashMap<String, OpenedShop>,
    pub app_id: Option<String>,
    pub login_config_id: Option<String>,
    /// Signs the webhooks of accounts that have no app of their own.
    pub app_secret: Option<SecretString>,
    pub verify_token: Option<SecretString>,
    pub api_key: Option<SecretString>,
    /// Of the key that setting up gave. An `api_key` takes its place.
    pub operator_key_hash: Option<SecretString>,
    /// Where the operator's alerts go.
    pub alerts: Option<AlertSettings>,
    /// Where Meta and customers reach this server.
    pub public_url: Option<Url>,
    /// Signs the links to pay pages. The engine looks this up in the store.
    pub pay_link_key: Option<SecretString>,
    /// The fingerprints of replaced tokens, and when each ends. The engine looks these up in the store.
    pub old_tokens: HashMap<AccountId, Vec<(String, Timestamp)>>,
}

/// The settings were not taken, and the earlier ones still hold.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("two accounts have the id {0}")]
    DuplicateAccount(AccountId),
    #[error("two shops have the id {0:?}")]
    DuplicateShop(String),
    #[error("account {account} names the shop {shop:?}, and no shop has that id")]
    UnknownShop { account: AccountId, shop: String },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The id under which a shop's website chats are stored.
pub fn website_account(shop: &str) -> AccountId {
    AccountId::new(format!("web-{shop}"))
}

impl Settings {
    /// Every token that Meta's handshake may bring.
    pub fn verify_tokens(&self) -> Vec<SecretString> {
        let own = self.accounts.iter().flat_map(|it| &it.verify_token);
        own.chain(&self.verify_token).cloned().collect()
    }

    /// Each account with the shop that answers it, the websites among them.
    pub(crate) fn shops_by_account(&self) -> Vec<(AccountId, Option<String>)> {
        let shop_of = |it: &AccountSettings| it.options.responder.shop().map(str::to_owned);
        let websites = self.shops.iter().filter(|shop| shop.widget_origins.is_some());
        let websites = websites.map(|shop| &shop.profile.id);
        (self.accounts.iter().map(|account| (account.id.clone(), shop_of(account))))
            .chain(websites.map(|shop| (website_account(shop), Some(shop.clone()))))
            .collect()
    }

    pub(crate) fn check(&self) -> Result<(), SettingsError> {
        let (mut shops, mut accounts) = (HashSet::new(), HashSet::new());
        for id in self.shops.iter().map(|shop| &shop.profile.id) {
            if !shops.insert(id) {
                return Err(SettingsError::DuplicateShop(id.clone()));
            }
        }
        for (account, shop) in self.shops_by_account() {
            if let Some(shop) = shop.filter(|shop| !shops.contains(shop)) {
                return Err(SettingsError::UnknownShop { account, shop });
            }
            if let Some(account) = accounts.replace(account) {
                return Err(SettingsError::DuplicateAccount(account));
            }
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct AccountSettings {
    pub id: AccountId,
    pub route: Route,
    pub token: SecretString,
    /// What Meta gave in exchange for `token`. The engine looks this up in the store.
    pub renewed_token: Option<SecretString>,
    pub app_secret: SecretString,
    pub verify_token: Option<SecretString>,
    pub options: AccountOptions,
    pub events: Option<EventSettings>,
    /// How long the front still takes a token that has been replaced.
    pub old_token_lasts: Duration,
    /// The account's table as it was written, secrets included.
    pub declaration: Arc<Value>,
    /// It comes from the database. What the config declares cannot be changed while the server runs.
    pub is_stored: bool,
}

/// How an account behaves, whatever its transport.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AccountOptions {
    pub policy: Policy,
    pub responder: ResponderSettings,
    pub audience: Audience,
    pub front: FrontMode,
    /// How long the typing indicator stays on for a responder outside Kramik that says nothing.
    pub typing_timeout: Duration,
    /// How long a person keeps a chat from a responder outside Kramik.
    pub hold_lasts: Duration,
}

/// Where an account's events are posted.
#[derive(Clone)]
pub struct EventSettings {
    pub url: Url,
    pub key: ring::hmac::Key,
}

/// Who answers an account's customers.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ResponderSettings {
    /// Replies come through the APIs.
    #[default]
    Nobody,
    /// The shop with this id.
    Shop(String),
    /// The user's own bot, which gets the webhooks.
    Bot { url: Url, gets_signals: bool, burst: Duration },
}

impl ResponderSettings {
    pub fn shop(&self) -> Option<&str> {
        if let Self::Shop(id) = self { Some(id) } else { None }
    }
}

/// Whom an account's shop answers. Everybody's messages are stored all the same.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Audience {
    #[default]
    Everybody,
    /// Only the customers with these ids. With an empty list, the shop is off.
    Only(Vec<String>),
}

impl Audience {
    pub(crate) fn includes(&self, address: &Address) -> bool {
        match self {
            Self::Everybody => true,
            Self::Only(testers) => testers.iter().any(|tester| tester == address.id()),
        }
    }
}

/// A shop's catalogue and stock, as [`crate::ShopLoader`] found them.
#[derive(Clone)]
pub struct OpenedShop {
    pub revision: Arc<ShopRevision>,
    pub ledger: StockLedger,
}

/// Where a shop's sheet comes from.
#[derive(Clone, Debug, PartialEq)]
pub enum CatalogSource {
    File(PathBuf),
    Link(Url),
    /// The owner uploads it, or does without one.
    Console,
}

#[derive(Clone)]
pub struct ShopOptions {
    /// The shop as configured, before the owner's additions.
    pub profile: Arc<ShopProfile>,
    pub people: Arc<People>,
    /// `None` sends the owner's alerts to the operator.
    pub alerts: Option<AlertSettings>,
    /// The sites that may show the shop's chat. `None` if it has no widget.
    pub widget_origins: Option<Vec<String>>,
    pub ice_breakers: Vec<String>,
    pub catalog: CatalogSource,
    /// As in [`AccountSettings`].
    pub declaration: Arc<Value>,
    pub is_stored: bool,
}

#[derive(Clone, Debug)]
pub struct ModelSettings {
    /// What comes before `/chat/completions`, with any query.
    pub url: Url,
    pub model: String,
    pub api_key: Option<SecretString>,
    pub deadline: Duration,
    /// The most messages that each shop may have read in a day.
    pub daily_cap: u32,
}

/// When the Graph-compatible front answers a send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FrontMode {
    /// When Meta has answered.
    #[default]
    Direct,
    /// Once the send is stored.
    Queued { linger_ms: u16, longest_linger_ms: u16 },
}

#[derive(Clone, Debug, Default)]
pub struct MediaSettings {
    pub allow_private_hosts: bool,
    /// Send links, and let Meta fetch them each time.
    pub send_by_url: bool,
}

#[derive(Clone, Debug)]
pub struct AlertSettings {
    pub webhook: Url,
    pub format: AlertFormat,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AlertFormat {
    /// An object with `text`, as Slack and its imitators expect.
    #[default]
    Json,
    /// The bare words, as ntfy expects.
    Text,
}
