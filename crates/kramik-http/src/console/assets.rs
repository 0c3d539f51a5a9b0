//! The stylesheet, the script and the icon.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;

use super::error::Problem;
use super::session::sha256;

const ASSETS: &[(&str, &str, &str)] = &[
    ("catalogue.css", "text/css; charset=utf-8", include_str!("assets/catalogue.css")),
    ("console.css", "text/css; charset=utf-8", include_str!("assets/console.css")),
    ("console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

/// Pages add this version to each asset's URL, so that a browser can cache the asset for good.
pub fn version() -> &'static str {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| sha256(&ASSETS.iter().map(|asset| asset.2).collect::<String>()));
    &VERSION[..12]
}

pub async fn serve(Path(name): Path<String>) -> Result<impl IntoResponse, Problem> {
    let &(_, content_type, content) =
        ASSETS.iter().find(|asset| asset.0 == name).ok_or_else(Problem::not_found)?;
    let lasting = (header::CACHE_CONTROL, "public, max-age=31536000, immutable");
    Ok(([(header::CONTENT_TYPE, content_type), lasting], content))
}
