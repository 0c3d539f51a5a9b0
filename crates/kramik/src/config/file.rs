//! The config file as it is written. Every key is public, and described in docs/operator/config.md.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;

use kramik_commerce::{ColumnRoles, Currency};
use kramik_core::Channel;
use kramik_core::account::OnUnknown;
use kramik_engine::{AlertFormat, AlertSettings};
use kramik_shop::{CheckoutSettings, DeliveryZone, Faq, People, ShopInfo, WordingOverrides};
use secrecy::SecretString;
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;
use url::Url;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub listen: Option<SocketAddr>,
    pub public_url: Option<WebUrl>,
    pub proxies: Option<u8>,
    pub database: Option<Spanned<String>>,
    pub retention_days: Option<Spanned<u16>>,
    pub api_key: Option<SecretString>,
    #[serde(default)]
    pub log_format: LogFormat,
    #[serde(default)]
    pub meta: Meta,
    #[serde(default)]
    pub media: Media,
    pub backup: Option<Spanned<Backup>>,
    pub alerts: Option<Alerts>,
    pub llm: Option<Llm>,
    #[serde(default, rename = "account")]
    pub accounts: Vec<Spanned<Account>>,
    #[serde(default, rename = "shop")]
    pub shops: Vec<Spanned<Shop>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Meta {
    pub graph_url: Option<WebUrl>,
    pub api_version: Option<Spanned<String>>,
    pub app_secret: Option<SecretString>,
    pub verify_token: Option<SecretString>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Media {
    pub allow_private_hosts: bool,
    pub send_by_url: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Backup {
    pub folder: Option<PathBuf>,
    pub keep: Option<u16>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alerts {
    pub webhook: WebUrl,
    #[serde(default)]
    pub format: AlertFormat,
}

impl Alerts {
    pub fn settings(&self) -> AlertSettings {
        AlertSettings { webhook: self.webhook.0.clone(), format: self.format }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Llm {
    pub url: WebUrl,
    pub model: String,
    pub api_key: Option<SecretString>,
    pub deadline_ms: Option<u16>,
    pub daily_cap: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    pub channel: Channel,
    pub id: Id,
    pub token: Option<SecretString>,
    pub app_secret: Option<SecretString>,
    pub verify_token: Option<SecretString>,
    pub route: Option<InstagramRoute>,
    pub shop: Option<String>,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub testers: Vec<Id>,
    pub forward_to: Option<WebUrl>,
    pub forward_signals: Option<bool>,
    #[serde(default)]
    pub front: FrontMode,
    pub linger_ms: Option<u16>,
    pub linger_max_ms: Option<u16>,
    pub calls_per_second: Option<NonZeroU32>,
    #[serde(default)]
    pub ordering: Ordering,
    pub sleep_ms: Option<u16>,
    #[serde(default)]
    pub on_unknown: OnUnknown,
    #[serde(default)]
    pub trips_ms: Trips,
    pub typing_timeout_seconds: Option<u16>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstagramRoute {
    Page,
    InstagramLogin,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ordering {
    #[default]
    Signals,
    Accepted,
    Sleep,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FrontMode {
    #[default]
    Direct,
    Queued,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Live,
    Testers,
    Off,
}

/// For each kind of message, its fastest and its slowest trip to the phone.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trips {
    pub text: Option<[u16; 2]>,
    pub media_by_id: Option<[u16; 2]>,
    pub media_by_url: Option<[u16; 2]>,
    pub video: Option<[u16; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shop {
    pub id: String,
    pub name: String,
    pub catalog: PathBuf,
    #[serde(default)]
    pub currency: Currency,
    pub timezone: Option<String>,
    #[serde(default)]
    pub columns: ColumnRoles,
    #[serde(default)]
    pub delivery: Vec<DeliveryZone>,
    #[serde(default)]
    pub checkout: CheckoutSettings,
    #[serde(default)]
    pub info: ShopInfo,
    #[serde(default, rename = "faq")]
    pub faqs: Vec<Faq>,
    #[serde(default)]
    pub posts: BTreeMap<String, String>,
    pub widget: Option<super::widgets::Widget>,
    #[serde(default)]
    pub wording: WordingOverrides,
    #[serde(default)]
    pub people: People,
    pub alerts: Option<Alerts>,
}

/// One of Meta's ids. People write them with and without quotes.
pub struct Id(pub String);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_plain = |id: &str| {
            !id.is_empty()
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        };
        match toml::Value::deserialize(deserializer)? {
            toml::Value::Integer(id) => Ok(Self(id.to_string())),
            toml::Value::String(id) if is_plain(id.trim()) => Ok(Self(id.trim().to_owned())),
            _ => Err(de::Error::custom(
                "expected the id that Meta shows, such as \"104857600123456\"",
            )),
        }
    }
}

#[derive(Clone)]
pub struct WebUrl(pub Url);

impl<'de> Deserialize<'de> for WebUrl {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let url = Url::parse(&String::deserialize(deserializer)?)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Self)
            .ok_or_else(|| de::Error::custom("expected a URL that begins with http:// or https://"))
    }
}
