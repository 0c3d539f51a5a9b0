//! The console: pages that are rendered here, with their assets embedded in the binary.
//!
//! Every route in `pages` stands behind [`session::admit`]. One with `{shop}` in its path is open
//! to that shop's owners, a few others to clients, and the rest to the operator alone. A handler takes a [`page::Page`] to
//! draw itself, and reads a form only through [`form::Posted`], which checks the CSRF token.

mod accounts;
pub mod assets;
mod catalogue;
mod chat;
mod checkup;
mod connect;
mod deletion;
mod error;
mod exports;
mod files;
mod filters;
mod form;
mod guide;
mod inbox;
mod language;
mod logins;
mod missed;
mod more;
mod one_order;
mod order_form;
mod orders;
mod page;
mod parcels;
mod push;
mod sales;
mod session;
mod settings;
mod setup;
mod sign_in;
mod test_chat;
mod timings;
mod waits;
mod waterfall;

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any, get, post};
pub use checkup::{Diagnosis, Doctor};
use error::Problem;
use kramik_core::rate_limit::RateLimiter;
use kramik_engine::Management;
use language::{wants_nepali, with_language};
use parking_lot::Mutex;
use url::Url;

use super::{App, Shared, bearer_token, front};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
                      media-src 'self'; manifest-src 'self'; worker-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const MOST_GUESSERS: usize = 10_000;

pub struct Console {
    /// Limits guesses at the operator's key, for each client address.
    guesses: Mutex<RateLimiter<IpAddr>>,
    doctor: Doctor,
}

impl Console {
    pub fn new(doctor: Doctor) -> Self {
        Self { guesses: Mutex::new(RateLimiter::new(MOST_GUESSERS)), doctor }
    }
}

/// Whether the browser says that a page of another origin made the request.
fn is_foreign(app: &App, headers: &HeaderMap) -> bool {
    match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            let is_public = |url: &Url| url.origin().ascii_serialization() == origin;
            origin.split_once("://").map(|(_, host)| host) != text(headers, "host")
                && !app.engine.registry().settings().public_url.as_ref().is_some_and(is_public)
        }
        (None, None) => false,
    }
}

fn pages() -> Router<Arc<App>> {
    Router::new()
        .merge(more::routes())
        .merge(inbox::routes())
        .merge(chat::routes())
        .merge(files::routes())
        .merge(missed::routes())
        .merge(orders::routes())
        .merge(catalogue::routes())
        .merge(timings::routes())
        .merge(logins::routes())
        .merge(push::routes())
        .merge(accounts::routes())
        .merge(parcels::routes())
        .merge(settings::routes())
        .merge(connect::routes())
        .merge(order_form::routes())
        .route("/shops/{shop}/orders/export", post(exports::download))
        .route("/shops/{shop}/sales", get(sales::show))
        .route("/shops/{shop}/checkup", get(checkup::show))
        .route("/shops/{shop}/test-chat", get(test_chat::show).post(test_chat::answer))
}

/// A page that is there for each shop, and for the operator's view of all accounts.
fn in_both_scopes(routes: Vec<(&str, MethodRouter<Arc<App>>)>) -> Router<Arc<App>> {
    routes.into_iter().fold(Router::new(), |router, (path, handler)| {
        router.route(path, handler.clone()).route(&format!("/shops/{{shop}}{path}"), handler)
    })
}

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    pages()
        .route("/shops/{shop}/{*unknown}", any(async || Problem::not_found()))
        .route_layer(from_fn_with_state(app.clone(), session::admit))
        .route("/sign-in", get(sign_in::home).post(sign_in::submit))
        .route("/setup", get(setup::show).post(setup::claim))
        .route(Management::LOGIN_RETURN_PATH, get(connect::come_back))
        .route("/language/{code}", get(language::choose))
        .route("/privacy", get(deletion::privacy))
        .route("/manifest.webmanifest", get(assets::manifest))
        .route("/sw.js", get(assets::service_worker))
        .route("/assets/{name}", get(assets::serve))
        .route("/data-deletion/{code}", get(deletion::status))
        .route_layer(from_fn_with_state(app.clone(), protect))
        .route("/data-deletion", post(deletion::request))
        .route("/", any(root))
}

/// The Graph API has calls at its root too: batches, and reads of several ids.
async fn root(State(app): Shared, request: Request) -> Response {
    let has_token = bearer_token(request.headers()).is_some()
        || request.uri().query().is_some_and(|query| query.contains("access_token="));
    if has_token || !request.method().is_safe() {
        return front::serve(State(app), request).await;
    }
    let headers = request.headers().clone();
    let is_nepali = wants_nepali(&headers);
    hardened(
        with_language(is_nepali, async {
            sign_in::home(State(app), headers).await.into_response()
        })
        .await,
    )
}

async fn protect(State(app): Shared, request: Request, next: Next) -> Response {
    if !request.method().is_safe() && is_foreign(&app, request.headers()) {
        let refusal = Problem::new(StatusCode::FORBIDDEN, "This form was sent from another site.");
        return hardened(refusal.into_response());
    }
    hardened(with_language(wants_nepali(request.headers()), next.run(request)).await)
}

fn hardened(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Another program on this host may have set a cookie that is not ASCII.
    let lines = headers.get_all(header::COOKIE).into_iter();
    lines
        .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'))
        .find_map(|pair| str::from_utf8(pair).ok()?.trim().strip_prefix(name)?.strip_prefix('='))
}
