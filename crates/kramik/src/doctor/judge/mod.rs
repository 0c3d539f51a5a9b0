//! Turns observations into findings. Nothing here does I/O or reads a clock.

pub mod account;
pub mod local;
pub mod model;
mod needs;
pub mod network;
#[cfg(test)]
mod tests;
mod webhooks;

use jiff::Timestamp;
use kramik_meta::Route;
use serde_json::Value;
use url::Url;

pub use self::needs::needs;
pub use self::network::is_south_asian;

/// What the config says of an account.
pub struct Expected<'a> {
    pub id: &'a str,
    pub route: Route,
    pub host: &'a Url,
    pub version: &'a str,
    pub webhook: Option<&'a Url>,
    pub now: Timestamp,
}

/// Why Meta gave no usable answer, divided by what the operator does next.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    BadToken(String),
    #[error("Meta does not accept the app secret for this token")]
    BadSecret,
    /// The account or the app is restricted.
    #[error("{0}")]
    Blocked(String),
    /// Only this question was refused.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    NoAnswer(String),
}

impl Fault {
    pub fn stops_every_call(&self) -> bool {
        !matches!(self, Self::Refused(_))
    }
}

pub type GraphResult = Result<Value, Fault>;

/// What Meta says of an account. `None` is a question that was not asked.
pub struct AccountObservations {
    pub identity: GraphResult,
    pub version: Option<String>,
    pub app_id: Option<String>,
    /// From `debug_token`.
    pub token: Option<GraphResult>,
    /// When the server last renewed the token.
    pub renewed_at: Option<Timestamp>,
    pub subscribed_apps: Option<GraphResult>,
    /// The webhooks that are set in the app's dashboard.
    pub app_webhooks: Option<GraphResult>,
}

impl Default for AccountObservations {
    fn default() -> Self {
        Self {
            identity: Ok(Value::Null),
            version: None,
            app_id: None,
            token: None,
            renewed_at: None,
            subscribed_apps: None,
            app_webhooks: None,
        }
    }
}

/// Meta writes an id as a string or as a number.
pub fn id_of(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_u64().map(|id| id.to_string()))
}

/// Reads a list of names, each bare or in an object.
fn names(list: &Value) -> Vec<&str> {
    let items = list.as_array().into_iter().flatten();
    items.filter_map(|item| item.as_str().or(item["name"].as_str())).collect()
}

/// A URL without the parts that can hold a secret.
fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}
