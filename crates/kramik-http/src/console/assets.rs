//! The stylesheets, the scripts and the icons, and what installs the console on a home screen.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::error::Problem;

const CSS: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const ASSETS: &[(&str, &str, &[u8])] = &[
    ("catalogue.css", CSS, include_bytes!("assets/catalogue.css")),
    ("console.css", CSS, include_bytes!("assets/console.css")),
    ("console.js", SCRIPT, include_bytes!("assets/console.js")),
    ("pay.js", SCRIPT, include_bytes!("assets/pay.js")),
    ("push.js", SCRIPT, include_bytes!("assets/push.js")),
    ("icon.svg", "image/svg+xml", include_bytes!("assets/icon.svg")),
    ("icon-192.png", "image/png", include_bytes!("assets/icon-192.png")),
    ("icon-512.png", "image/png", include_bytes!("assets/icon-512.png")),
];

/// Pages add this version to each asset's URL, so that a browser can cache the asset for good.
pub fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        hex::encode(
            ASSETS.iter().fold(Sha256::new(), |all, asset| all.chain_update(asset.2)).finalize(),
        )
    });
    &VERSION[..12]
}

pub async fn serve(Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let &(_, content_type, content) =
        ASSETS.iter().find(|asset| asset.0 == name).ok_or_else(Problem::not_found)?;
    let lasting = (header::CACHE_CONTROL, "public, max-age=31536000, immutable");
    Ok(([(header::CONTENT_TYPE, content_type), lasting], content))
}

/// Served from the root, since a service worker reaches only the paths below its own.
pub async fn service_worker() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, SCRIPT)], include_str!("worker/sw.js"))
}

pub async fn manifest() -> impl IntoResponse {
    let icon = |side: u32| json!({ "src": format!("/assets/icon-{side}.png?{}", version()), "sizes": format!("{side}x{side}"), "type": "image/png", "purpose": "any maskable" });
    let manifest = json!({
        "id": "/", "name": "Kramik", "short_name": "Kramik", "start_url": "/", "scope": "/",
        "display": "standalone", "theme_color": "#0f766e", "background_color": "#f5f4f0",
        "icons": [icon(192), icon(512)],
    });
    ([(header::CONTENT_TYPE, "application/manifest+json")], manifest.to_string())
}
