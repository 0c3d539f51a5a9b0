//! The console: pages that are rendered here, with their assets embedded in the binary.
//!
//! Every route in `pages` stands behind [`session::admit`]. One with `{shop}` in its path is open
//! to that shop's owners, and any other to the operator alone. A handler takes a [`page::Page`] to
//! draw itself, and reads a form only through [`form::Posted`], which checks the CSRF token.

mod assets;
mod badge;
mod catalogue;
mod chat;
mod deletion;
mod error;
mod files;
mod form;
mod inbox;
mod missed;
mod more;
mod orders;
mod page;
mod session;
mod sign_in;
mod thread;
mod timings;
mod waterfall;

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any, get, post};
use error::Problem;
use kramik_core::rate_limit::RateLimiter;
use parking_lot::Mutex;
use url::Url;

use super::{App, Shared, bearer_token, front};

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
                      media-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const MOST_GUESSERS: usize = 10_000;

pub struct Console {
    /// Limits guesses at the operator's key, for each client address.
    guesses: Mutex<RateLimiter<IpAddr>>,
    public_url: Option<Url>,
}

impl Console {
    pub fn new(public_url: Option<Url>) -> Self {
        Self { guesses: Mutex::new(RateLimiter::new(MOST_GUESSERS)), public_url }
    }

    /// Whether the browser says that a page of another origin made the request.
    fn is_foreign(&self, headers: &HeaderMap) -> bool {
        match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
            (Some(site), _) => !matches!(site, "same-origin" | "none"),
            (None, Some(origin)) => {
                let is_public = |url: &Url| url.origin().ascii_serialization() == origin;
                origin.split_once("://").map(|(_, host)| host) != text(headers, "host")
                    && !self.public_url.as_ref().is_some_and(is_public)
            }
            (None, None) => false,
        }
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
    hardened(sign_in::home(State(app), request.headers().clone()).await.into_response())
}

async fn protect(State(app): Shared, request: Request, next: Next) -> Response {
    if !request.method().is_safe() && app.console.is_foreign(request.headers()) {
        let refusal = Problem::new(StatusCode::FORBIDDEN, "This form was sent from another site.");
        return hardened(refusal.into_response());
    }
    hardened(next.run(request).await)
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
