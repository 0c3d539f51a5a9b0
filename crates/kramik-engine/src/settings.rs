//! What the engine is told at start-up. The config file is read elsewhere.

use std::time::Duration;

use kramik_core::account::Policy;
use kramik_core::{AccountId, Address};
use kramik_meta::{Hosts, Route};
use kramik_shop::{People, ShopProfile};
use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

use crate::ShopRevision;

pub struct Settings {
    pub hosts: Hosts,
    pub api_version: String,
    /// Signs the webhooks of accounts that have no app of their own.
    pub app_secret: Option<SecretString>,
    pub accounts: Vec<AccountSettings>,
    pub shops: Vec<ShopSettings>,
    /// The ids of the shops that chat on their own sites. Each implies an account.
    pub websites: Vec<String>,
    pub model: Option<ModelSettings>,
    pub media: MediaSettings,
    pub alerts: Option<AlertSettings>,
    /// `None` keeps messages for ever.
    pub retention: Option<Duration>,
}

pub struct AccountSettings {
    pub id: AccountId,
    pub route: Route,
    pub token: SecretString,
    pub app_secret: SecretString,
    pub policy: Policy,
    pub responder: Responder,
    pub audience: Audience,
    pub front: FrontMode,
    /// How long the typing indicator stays on for a responder outside Kramik that says nothing.
    pub typing_timeout: Duration,
}

/// Who answers an account's customers.
#[derive(Clone)]
pub enum Responder {
    /// Replies come through the APIs.
    Nobody,
    /// The shop with this id.
    Shop(String),
    /// The user's own bot, which gets the webhooks.
    Bot { url: Url, gets_signals: bool },
}

/// Whom an account's shop answers. Everybody's messages are stored all the same.
#[derive(Clone, Debug)]
pub enum Audience {
    Everybody,
    /// With an empty list, the shop is off.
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

pub struct ShopSettings {
    /// As the config has it, before the owner's additions.
    pub configured: ShopProfile,
    pub edition: ShopRevision,
    pub people: People,
    /// `None` sends the owner's alerts to the operator.
    pub alerts: Option<AlertSettings>,
}

#[derive(Clone, Debug)]
pub struct ModelSettings {
    /// What comes before `/chat/completions`.
    pub url: Url,
    pub model: String,
    pub api_key: Option<SecretString>,
    pub deadline: Duration,
    /// For each shop.
    pub daily_cap: u32,
}

/// When the Graph-compatible front answers a send.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FrontMode {
    /// When Meta has answered.
    #[default]
    Direct,
    /// Once it is stored.
    Queued { linger_ms: u16, longest_linger_ms: u16 },
}

#[derive(Clone, Debug, Default)]
pub struct MediaSettings {
    pub allow_private_hosts: bool,
    /// Send links, and let Meta fetch them each time.
    pub send_by_url: bool,
    /// Where Meta can fetch the fitted copies.
    pub public_url: Option<Url>,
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
