//! The HTTP routes. They face the internet, since the webhook shares their port.
//!
//! This crate is internal. Kramik offers the routes themselves; no name here is covered by its
//! compatibility promise.

mod access;
mod api;
mod badge;
mod body;
mod client;
mod connections;
mod console;
mod courier;
mod front;
mod media;
mod pay;
mod thread;
mod webhook;
mod widget;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
pub use connections::serve;
pub use console::{Diagnosis, Doctor};
use kramik_engine::Engine;
use kramik_meta::signature::is_secret;

struct App {
    engine: Arc<Engine>,
    proxies: Option<u8>,
    front: front::Front,
    console: console::Console,
    guesses: api::Guesses,
}

type Shared = State<Arc<App>>;

/// `proxies` is how many of the operator's own proxies stand in front, if the config says.
pub fn routes(engine: Arc<Engine>, proxies: Option<u8>, doctor: Doctor) -> Router {
    let (front, console) = (front::Front::default(), console::Console::new(doctor));
    let app = Arc::new(App { engine, proxies, front, console, guesses: Default::default() });
    Router::new()
        .route("/webhook", get(webhook::handshake).post(webhook::receive))
        .route("/healthz", get(health))
        .route("/metrics", get(metrics))
        .route("/media/{hash}", get(media::serve))
        .route(&format!("/media/{{hash}}{}", kramik_meta::wire::SQUARE_SUFFIX), get(media::square))
        .merge(api::routes())
        .merge(widget::routes())
        .merge(pay::routes())
        .merge(console::routes(&app))
        .fallback(front::serve)
        .with_state(app)
}

/// The cause of a failure goes only to the log, since anybody can call this route.
async fn health(State(app): Shared) -> (StatusCode, &'static str) {
    match app.engine.store().check_health().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(error) => {
            kramik_engine::log_store_failure("not healthy", &error);
            (StatusCode::SERVICE_UNAVAILABLE, "the database is unavailable, full or damaged\n")
        }
    }
}

async fn metrics(_: api::Operator, State(app): Shared) -> impl IntoResponse {
    (
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        app.engine.metrics_page().await,
    )
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    // Meta's own SDKs also use the older name.
    ["bearer", "oauth"].contains(&scheme.to_ascii_lowercase().as_str()).then(|| token.trim())
}
