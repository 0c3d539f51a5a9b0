//! Facebook's login dialog, and the handshake with a webhook that an app names.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::Html;
use axum::routing::get;
use serde_json::Value;
use url::Url;

use super::shared::Shared;

pub(super) fn routes() -> Router<Arc<Shared>> {
    Router::new().route("/dialog/oauth", get(dialog)).route("/{version}/dialog/oauth", get(dialog))
}

async fn dialog(
    State(shared): State<Arc<Shared>>,
    Query(query): Query<HashMap<String, String>>,
) -> Result<Html<String>, (StatusCode, &'static str)> {
    let param = |name| query.get(name).map_or("", String::as_str);
    if param("client_id") != shared.read(|model| model.setup().app_id.to_string()) {
        return Err((StatusCode::BAD_REQUEST, "Invalid app id"));
    }
    let back =
        Url::parse(param("redirect_uri")).ok().filter(|it| matches!(it.scheme(), "http" | "https"));
    let back = back.ok_or((StatusCode::BAD_REQUEST, "Invalid redirect_uri"))?;
    let link = |pairs: &[(&str, &str)]| {
        let mut url = back.clone();
        url.query_pairs_mut().extend_pairs(pairs).append_pair("state", param("state"));
        url.as_str().replace('&', "&amp;").replace('"', "%22")
    };
    let code = shared.change(|model, _| model.login_code(param("redirect_uri")));
    Ok(Html(format!(
        "<!doctype html><meta name=viewport content='width=device-width'><title>Simulated login</title>\
         <h1>Simulated Facebook login</h1><p>The app asks to manage your Pages' messages.\
         <p><a href=\"{}\">Continue</a> · <a href=\"{}\">Cancel</a>",
        link(&[("code", &code)]),
        link(&[("error", "access_denied"), ("error_reason", "user_denied")]),
    )))
}

/// Makes the webhook in a subscription's parameters the app's, if it answers the challenge.
pub(super) async fn adopt_webhook(shared: &Shared, params: &Value) -> Option<()> {
    let (url, challenge) = (params["callback_url"].as_str()?, shared.now().to_string());
    let query = [
        ("hub.mode", "subscribe"),
        ("hub.verify_token", params["verify_token"].as_str()?),
        ("hub.challenge", &challenge),
    ];
    let answer =
        shared.client.get(url).query(&query).timeout(Duration::from_secs(5)).send().await.ok()?;
    (answer.error_for_status().ok()?.text().await.ok()? == challenge).then_some(())?;
    shared.set_webhook(url).ok()
}
