//! The chat page and its pictures.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use serde::Deserialize;

use super::graph;
use super::shared::Shared;
use crate::model::image_type;

pub(super) fn routes() -> Router<Arc<Shared>> {
    let page = || async { file("text/html; charset=utf-8", include_str!("page/index.html")) };
    let style = |text| get(move || async move { file("text/css; charset=utf-8", text) });
    let script = |text| get(move || async move { file("text/javascript; charset=utf-8", text) });
    Router::new()
        // A batch without a version is a POST to the root.
        .route("/", get(page).post(graph::serve))
        .route("/sim/phone.css", style(include_str!("page/phone.css")))
        .route("/sim/chat.css", style(include_str!("page/chat.css")))
        .route("/sim/phone.js", script(include_str!("page/phone.js")))
        .route("/sim/chat.js", script(include_str!("page/chat.js")))
        .route("/sim/picture", get(picture))
        // Without this route, a browser's request for the icon would count as one of the bot's
        // calls.
        .route("/favicon.ico", get(StatusCode::NO_CONTENT))
}

/// One of a page's files, with a policy that allows only its own origin.
pub fn file(content_type: &'static str, body: impl IntoResponse) -> Response {
    let headers = [
        ("content-type", content_type),
        ("content-security-policy", "default-src 'self'"),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "no-store"),
    ];
    (headers, body).into_response()
}

#[derive(Deserialize)]
struct PictureQuery {
    key: Option<u64>,
    /// A card's `image_url`. It is only looked up, never fetched.
    card: Option<String>,
}

async fn picture(State(shared): State<Arc<Shared>>, Query(query): Query<PictureQuery>) -> Response {
    let bytes = shared.read(|model| match query.key {
        Some(key) => model.picture(key),
        None => model.card_picture(&query.card?),
    });
    match bytes.and_then(|bytes| Some((image_type(&bytes)?, bytes))) {
        Some((content_type, bytes)) => file(content_type, bytes),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
