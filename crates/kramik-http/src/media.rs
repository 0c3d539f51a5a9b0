//! Serves stored media to the widget, and to Meta for messages that can only hold a link.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use kramik_core::send::SendError;
use kramik_store::Blob;

use super::Shared;

/// The hash is the only key. It cannot be guessed by anyone who lacks the content.
pub async fn serve(
    State(app): Shared,
    Path(hash): Path<String>,
) -> Result<impl IntoResponse, StatusCode> {
    let blob = app.engine.store().blob(&hash).await.map_err(|_| StatusCode::SERVICE_UNAVAILABLE)?;
    let blob = blob.ok_or(StatusCode::NOT_FOUND)?;
    Ok(file(blob))
}

pub async fn square(
    State(app): Shared,
    Path(hash): Path<String>,
) -> Result<impl IntoResponse, StatusCode> {
    match app.engine.media.square(&hash).await {
        Ok(blob) => Ok(file(blob)),
        Err(SendError::Refused(_)) => Err(StatusCode::NOT_FOUND),
        Err(_) => Err(StatusCode::SERVICE_UNAVAILABLE),
    }
}

fn file(blob: Blob) -> impl IntoResponse {
    // The content came from elsewhere, and must never run as a page of this origin.
    let fixed = [
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (fixed, [(header::CONTENT_TYPE, blob.content_type)], blob.bytes)
}
