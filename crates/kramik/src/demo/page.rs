//! The page with the two phones. The simulator, which stands behind it, supplies the phones.

use std::sync::{Arc, OnceLock, Weak};

use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Json, Router};
use kramik_core::AccountId;
use kramik_engine::Engine;
use kramik_sim::page_file;
use serde_json::json;

use super::{NAIVE_PAGE, PAGE};

/// `engine` is set once the server has started.
pub fn routes(console_url: &str, engine: Arc<OnceLock<Weak<Engine>>>) -> Router {
    // The page can change the simulator's subscription, so each look also has Kramik read it again.
    let signals = async move || {
        Json(
            engine
                .get()
                .and_then(Weak::upgrade)
                .and_then(|it| it.recheck_signals(&AccountId::new(PAGE))),
        )
    };
    let file = |content_type, text| get(move || async move { page_file(content_type, text) });
    Router::new()
        .route("/", file("text/html; charset=utf-8", include_str!("page/index.html")))
        .route("/demo/pitch.css", file("text/css; charset=utf-8", include_str!("page/pitch.css")))
        .route(
            "/demo/pitch.js",
            file("text/javascript; charset=utf-8", include_str!("page/pitch.js")),
        )
        .route("/demo/accounts", get(Json(json!({"naive": NAIVE_PAGE, "kramik": PAGE}))))
        .route("/demo/signals", post(signals))
        .route("/demo/console", get(Redirect::temporary(console_url)))
}
