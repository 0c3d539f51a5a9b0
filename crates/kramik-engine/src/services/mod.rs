//! Calls to the wallets and the courier. None of it has been run against the live services.

mod esewa;
mod khalti;
mod ncm;

use std::time::Duration;

use http::{Method, StatusCode};
use kramik_core::order::{Attempt, Wallet};
use kramik_shop::WalletSettings;
pub use ncm::Branch;
pub(crate) use ncm::{Ncm, progress_of, suggest_branch};
use serde_json::Value;
use url::Url;

use crate::guard::{check_url, guarded_client};
use crate::settings::ShopOptions;

const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_ANSWER_BYTES: usize = 4_000_000;

/// Why a call gave nothing to go on. No cause holds a key or an address.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum CallError {
    /// Nothing reached the service, so trying again is always safe.
    #[error("{0}")]
    NotSent(String),
    /// The service may have acted on the call.
    #[error("{0}")]
    NoVerdict(String),
    /// The service did not act, and would refuse the same call again. Reasons are by field.
    #[error("{}", .0.iter().map(|(field, reason)| format!("{field} {reason}").trim().to_owned()).collect::<Vec<_>>().join("; "))]
    Refused(std::collections::BTreeMap<String, String>),
}

impl CallError {
    fn refused(reason: impl Into<String>) -> Self {
        Self::Refused([(String::new(), reason.into())].into())
    }
}

/// What a wallet says of an attempt.
#[derive(Debug, PartialEq)]
pub(crate) enum Verdict {
    /// For this attempt and this amount. It holds the wallet's reference.
    Paid(Option<String>),
    /// Money was paid, but not the attempt's amount.
    OtherAmount,
    NotYet,
    Never,
}

pub struct Services {
    http: reqwest::Client,
    /// For the addresses of a shop that is not in the config.
    guarded_http: reqwest::Client,
    allows_private_hosts: bool,
}

/// One service, as one shop reaches it.
struct Host<'a> {
    services: &'a Services,
    base: &'a str,
    is_guarded: bool,
    authorization: Option<String>,
}

struct Answer {
    status: StatusCode,
    /// Null if the body is not JSON.
    json: Value,
}

impl Host<'_> {
    fn request(&self, method: Method, path: &str) -> Result<reqwest::RequestBuilder, CallError> {
        let not_sent = |cause: String| CallError::NotSent(cause);
        let url = Url::parse(&format!("{}{path}", self.base.trim_end_matches('/')))
            .map_err(|it| not_sent(it.to_string()))?;
        check_url(&url, !self.is_guarded || self.services.allows_private_hosts)
            .map_err(|it| CallError::refused(it.to_string()))?;
        let request =
            if self.is_guarded { &self.services.guarded_http } else { &self.services.http }
                .request(method, url);
        Ok(self
            .authorization
            .iter()
            .fold(request, |request, it| request.header(http::header::AUTHORIZATION, it)))
    }

    async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Answer, CallError> {
        send(self.request(Method::GET, path)?.query(query)).await
    }

    async fn post(&self, path: &str, body: &Value) -> Result<Answer, CallError> {
        send(self.request(Method::POST, path)?.json(body)).await
    }
}

async fn send(request: reqwest::RequestBuilder) -> Result<Answer, CallError> {
    let failed = |error: reqwest::Error| match error.is_connect() {
        true => CallError::NotSent(kramik_meta::root_cause(error)),
        false => CallError::NoVerdict(kramik_meta::root_cause(error)),
    };
    let (mut response, mut body) = (request.send().await.map_err(failed)?, Vec::new());
    while let Some(chunk) =
        response.chunk().await.map_err(failed)?.filter(|_| body.len() < MOST_ANSWER_BYTES)
    {
        body.extend_from_slice(&chunk);
    }
    Ok(Answer {
        status: response.status(),
        json: serde_json::from_slice(&body).unwrap_or_default(),
    })
}

impl Answer {
    fn unexpected(&self) -> CallError {
        match self.status {
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                CallError::refused("the key was not accepted")
            }
            status => {
                CallError::NoVerdict(format!("it answered {status}, with nothing that can be used"))
            }
        }
    }
}

/// A string or a number, as text.
fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}

/// Reads `1000.0`, `"1000.0"` and `"1,000.0"` as hundredths.
fn rupees_in(value: &Value) -> Option<u64> {
    let rupees: f64 = text(value)?.replace(',', "").trim().parse().ok()?;
    (rupees >= 0.0).then(|| (rupees * 100.0).round() as u64)
}

/// With no separators, and no decimals that are zero.
fn rupees(minor: u64) -> String {
    kramik_commerce::Money::from_minor(minor).to_string().trim_end_matches(".00").to_owned()
}

impl Services {
    pub fn new(allows_private_hosts: bool) -> reqwest::Result<Self> {
        // A kept connection that the service has closed would make a booking's outcome unknown.
        let build = |builder: reqwest::ClientBuilder| {
            builder.timeout(TIMEOUT).pool_max_idle_per_host(0).build()
        };
        Ok(Self {
            http: build(kramik_meta::http_client())?,
            guarded_http: build(guarded_client(allows_private_hosts))?,
            allows_private_hosts,
        })
    }

    /// `hosts` are the live one and the sandbox.
    fn wallet_host<'a>(
        &'a self,
        shop: &ShopOptions,
        settings: &'a WalletSettings,
        hosts: [&'a str; 2],
    ) -> Host<'a> {
        let base = settings.url.as_deref().unwrap_or(hosts[usize::from(settings.test)]);
        Host { services: self, base, is_guarded: shop.is_stored, authorization: None }
    }

    pub(crate) async fn look_up(
        &self,
        shop: &ShopOptions,
        attempt: &Attempt,
    ) -> Result<Verdict, CallError> {
        let settings = shop
            .profile
            .checkout
            .wallet(attempt.wallet)
            .ok_or_else(|| CallError::refused("the wallet is turned off"))?;
        match attempt.wallet {
            Wallet::Khalti => self.khalti(shop, settings).look_up(attempt).await,
            Wallet::Esewa => self.look_up_at_esewa(shop, settings, attempt).await,
        }
    }

    /// Tries each of the shop's keys, and pays or books nothing. Returns each service's name with its fault.
    pub async fn check_keys(&self, shop: &ShopOptions) -> Vec<(&'static str, Result<(), String>)> {
        let (checkout, mut all) = (&shop.profile.checkout, Vec::new());
        if let Some(settings) = &checkout.khalti {
            all.push(("Khalti", self.khalti(shop, settings).check_key().await));
        }
        if let Some(settings) = &checkout.esewa {
            all.push(("eSewa", self.check_esewa_key(shop, settings).await));
        }
        if let Some(ncm) = self.ncm(shop) {
            all.push(("NCM", ncm.check_key().await));
        }
        all.into_iter()
            .map(|(name, outcome)| (name, outcome.map_err(|it| it.to_string())))
            .collect()
    }
}
