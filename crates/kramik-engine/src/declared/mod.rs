//! Accounts and shops as people declare them: in the config's tables, by API or in the console.
//!
//! Every key is public, and described in docs/operator/config.md. The same JSON is what is stored.

mod account;
mod shop;

pub use account::Account;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
pub use shop::Shop;
use url::Url;

use crate::settings::{AlertFormat, AlertSettings};

/// The keys whose values are never shown again. An alert's webhook has its secret in its address.
const SECRET_KEYS: [&str; 6] =
    ["token", "secret_key", "events_secret", "app_secret", "verify_token", "webhook"];

/// The error names the key.
pub(crate) fn read<T: DeserializeOwned>(declaration: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(declaration).map_err(|error| error.to_string())
}

pub fn without_secrets(declaration: &Value) -> Value {
    match declaration {
        Value::Object(table) => {
            let shown = table.iter().filter(|(key, _)| !SECRET_KEYS.contains(&key.as_str()));
            shown.map(|(key, value)| (key.clone(), without_secrets(value))).collect()
        }
        other => other.clone(),
    }
}

/// Gives each table of `new` the secrets that it leaves out and `old` had, so that what was read
/// can be changed and written back. A key set to null is left out.
pub(crate) fn keep_secrets(old: &Value, new: &mut Value) {
    let Some(table) = new.as_object_mut() else { return };
    for key in SECRET_KEYS.into_iter().filter(|key| !old[key].is_null()) {
        table.entry(key).or_insert_with(|| old[key].clone());
    }
    table.retain(|_, value| !value.is_null());
    table.iter_mut().for_each(|(key, value)| keep_secrets(&old[key], value));
}

#[derive(Clone, Deserialize)]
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

/// One of Meta's ids. People write them with and without quotes.
#[derive(Clone)]
pub struct Id(pub String);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_plain = |id: &str| {
            (1..=255).contains(&id.len())
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
        };
        match Value::deserialize(deserializer)? {
            Value::Number(id) if id.is_u64() => Ok(Self(id.to_string())),
            Value::String(id) if is_plain(id.trim()) => Ok(Self(id.trim().to_owned())),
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
