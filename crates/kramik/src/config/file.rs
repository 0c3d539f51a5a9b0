//! The config file as it is written. Every key is public, and described in docs/operator/config.md.

use std::net::SocketAddr;
use std::path::PathBuf;

use kramik_engine::declared::{Account, Alerts, Id, Shop, WebUrl};
use secrecy::SecretString;
use serde::Deserialize;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub listen: Option<SocketAddr>,
    pub public_url: Option<WebUrl>,
    pub domain: Option<Spanned<String>>,
    pub acme_directory: Option<WebUrl>,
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
    pub app_id: Option<Id>,
    pub login_config_id: Option<Id>,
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
pub struct Llm {
    pub url: WebUrl,
    pub model: String,
    pub api_key: Option<SecretString>,
    pub deadline_ms: Option<u16>,
    pub daily_cap: Option<u32>,
}
