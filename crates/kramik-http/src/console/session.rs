//! The session cookie, and the gate before every page.

use std::time::Duration;

use axum::extract::{RawPathParams, Request, State};
use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, HeaderName};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect};
use kramik_engine::keys::{random, sha256};
use kramik_meta::signature;
use kramik_store::{Session, StoreError};

use super::error::{Outcome, Problem};
use super::page::{Flash, Page};
use super::{cookie, guide, text};
use crate::{App, Shared};

const COOKIE: &str = "kramik_session";
const OPERATOR_PREFIX: &str = "op-";
/// The sections outside any shop that show a client only its own accounts.
const OPEN_TO_CLIENTS: [&str; 5] = ["inbox", "timings", "accounts", "more", "sign-out"];
const LIFETIME: Duration = Duration::from_hours(30 * 24);

type SetCookie = [(HeaderName, String); 1];

/// The operator's cookie is hashed under the API key, so that a new key ends those sessions.
fn stored_hash(app: &App, token: &str) -> Option<String> {
    match token.starts_with(OPERATOR_PREFIX) {
        true => Some(signature::appsecret_proof(app.engine.registry().operator_secret()?, token)),
        false => Some(sha256(token)),
    }
}

pub async fn open(app: &App, viewer: &Session, headers: &HeaderMap) -> Result<SetCookie, Problem> {
    let (prefix, login) = match viewer {
        Session::Operator => (OPERATOR_PREFIX, None),
        Session::Owner(login) => ("", Some(login.id.clone())),
    };
    let token = format!("{prefix}{}", hex::encode(random::<32>()));
    let (hash, now) = (stored_hash(app, &token).ok_or_else(Problem::not_found)?, app.engine.now());
    app.engine.store().open_session(hash, login, now, now + LIFETIME).await?;
    Ok(set_cookie(app, headers, &token, LIFETIME))
}

pub async fn close(app: &App, page: &Page, headers: &HeaderMap) -> Result<SetCookie, StoreError> {
    app.engine.store().close_session(page.session.clone()).await?;
    Ok(set_cookie(app, headers, "", Duration::ZERO))
}

fn set_cookie(app: &App, headers: &HeaderMap, token: &str, lifetime: Duration) -> SetCookie {
    // TLS ends at a proxy, but the browser's `Origin` header still names the scheme.
    let is_https = match text(headers, "origin") {
        Some(origin) => origin.starts_with("https:"),
        None => {
            text(headers, "x-forwarded-proto") == Some("https")
                || app
                    .engine
                    .registry()
                    .settings()
                    .public_url
                    .as_ref()
                    .is_some_and(|url| url.scheme() == "https")
        }
    };
    let (seconds, secure) = (lifetime.as_secs(), if is_https { "; Secure" } else { "" });
    let line = format!("{COOKIE}={token}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax");
    [(SET_COOKIE, line + secure)]
}

/// The signed-in viewer, with no shop chosen yet.
pub async fn authenticate(app: &App, headers: &HeaderMap) -> Result<Option<Page>, StoreError> {
    let Some(token) = cookie(headers, COOKIE) else { return Ok(None) };
    let Some(session) = stored_hash(app, token) else { return Ok(None) };
    let now = app.engine.now();
    Ok(app.engine.store().session(session.clone(), now).await?.map(|viewer| Page {
        viewer,
        scope: None,
        now,
        flash: Flash::read(headers),
        session,
        csrf_token: sha256(&format!("csrf {token}")),
        nonce: hex::encode(random::<6>()),
        guide: Vec::new(),
        path: String::new(),
    }))
}

/// Lets a request through only to a shop that its viewer may see, before any of its body is read.
pub async fn admit(
    State(app): Shared,
    params: RawPathParams,
    mut request: Request,
    next: Next,
) -> Outcome {
    let Some(page) = authenticate(&app, request.headers()).await? else {
        return Ok(Redirect::to("/").into_response());
    };
    let shop = params.iter().find_map(|(name, value)| (name == "shop").then_some(value));
    let section = request.uri().path().split('/').nth(1).unwrap_or_default();
    let is_admitted = match (&page.viewer, shop) {
        (Session::Operator, _) => true,
        (Session::Owner(_), Some(shop)) => page.access().has_shop(shop),
        (Session::Owner(login), None) => {
            login.reach.is_some() && OPEN_TO_CLIENTS.contains(&section)
        }
    };
    if !is_admitted {
        return Err(Problem::not_found());
    }
    let scope =
        shop.map(|id| app.engine.registry().shop(id).ok_or_else(Problem::not_found)).transpose()?;
    let path = request.uri().path().to_owned();
    let guide = shop.map(|id| guide::steps(&app, id, &path)).unwrap_or_default();
    request.extensions_mut().insert(Page { scope, path, guide, ..page });
    Ok(next.run(request).await)
}
