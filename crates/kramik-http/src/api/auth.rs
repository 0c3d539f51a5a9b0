//! Who is calling the API, and the limit on wrong keys.

use std::collections::HashSet;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{ConnectInfo, FromRequestParts};
use axum::http::StatusCode;
use axum::http::request::Parts;
use kramik_core::AccountId;
use kramik_core::rate_limit::{Rate, RateLimiter};
use kramik_engine::keys::{has_key_form, key_hash};
use parking_lot::Mutex;

use super::ApiError;
use crate::access::Access;
use crate::{App, bearer_token, client};

const GUESSES: Rate = Rate { burst: 20, interval: Duration::from_secs(30) };
const MOST_ADDRESSES: usize = 10_000;

pub struct Guesses {
    /// By address, and by whether the key has the form of a client's. So a client whose key was
    /// revoked does not use up the operator's tries.
    limiter: Mutex<RateLimiter<(IpAddr, bool)>>,
    /// The addresses that have shown the operator's key. One bot with a wrong key must not lock out
    /// the others on its machine.
    trusted: Mutex<HashSet<IpAddr>>,
}

impl Default for Guesses {
    fn default() -> Self {
        Self { limiter: Mutex::new(RateLimiter::new(MOST_ADDRESSES)), trusted: Mutex::default() }
    }
}

/// The operator, or a client with a key of its own.
pub struct Caller(pub Access);

/// Proof that the request carries the operator's key.
pub struct Operator;

fn unauthorized() -> ApiError {
    ApiError::new(
        StatusCode::UNAUTHORIZED,
        "unauthorized",
        "send the configured api_key as `Authorization: Bearer <api_key>`",
    )
}

pub fn forbidden(what: &str) -> ApiError {
    ApiError::new(StatusCode::FORBIDDEN, "forbidden", format!("this key does not reach {what}"))
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let offered = bearer_token(&request.headers).ok_or_else(unauthorized)?;
        let ConnectInfo(peer) =
            request.extensions.get::<ConnectInfo<SocketAddr>>().ok_or_else(unauthorized)?;
        let (source, Guesses { limiter, trusted }) =
            (client::address(peer.ip(), &request.headers, app.proxies), &app.guesses);
        let is_operator = app.engine.registry().is_operator_key(offered);
        if is_operator && trusted.lock().contains(&source) {
            return Ok(Self(Access::Operator));
        }
        // A client's key is beyond guessing, so it needs no limit.
        if !is_operator
            && let Some(reach) =
                app.engine.store().login_with_key(key_hash(offered)).await?.and_then(|it| it.reach)
        {
            return Ok(Self(Access::Only(reach)));
        }
        if let Err(wait) =
            limiter.lock().spend(app.engine.now(), [((source, has_key_form(offered)), GUESSES)])
        {
            let message =
                format!("too many wrong keys; try again in {} seconds", wait.as_secs() + 1);
            return Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", message));
        }
        if !is_operator {
            return Err(unauthorized());
        }
        let mut trusted = trusted.lock();
        if trusted.len() >= MOST_ADDRESSES {
            trusted.clear();
        }
        trusted.insert(source);
        Ok(Self(Access::Operator))
    }
}

impl FromRequestParts<Arc<App>> for Operator {
    type Rejection = ApiError;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        match Caller::from_request_parts(request, app).await?.0 {
            Access::Operator => Ok(Self),
            Access::Only(_) => Err(forbidden("this route")),
        }
    }
}

impl Caller {
    pub fn account(&self, app: &App, id: String) -> Result<AccountId, ApiError> {
        Some(AccountId::new(id))
            .filter(|id| self.0.has_account(&app.engine.registry(), id))
            .ok_or_else(|| forbidden("that account"))
    }

    pub fn check_shop(&self, shop: &str) -> Result<(), ApiError> {
        if self.0.has_shop(shop) { Ok(()) } else { Err(forbidden("that shop")) }
    }

    /// The shop that a filter stands for. `None` is every shop, which only the operator can mean.
    pub fn shop(&self, asked: Option<String>) -> Result<Option<String>, ApiError> {
        match (&self.0, asked.filter(|it| !it.is_empty())) {
            (_, Some(shop)) => self.check_shop(&shop).map(|()| Some(shop)),
            (Access::Operator, None) => Ok(None),
            (Access::Only(reach), None) => match &reach.shops[..] {
                [] => Err(forbidden("any shop")),
                [only] => Ok(Some(only.clone())),
                _ => Err(ApiError::invalid("shop: this key reaches several, so name one")),
            },
        }
    }
}
