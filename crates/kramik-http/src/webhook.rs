//! Meta's handshake and events.

use std::collections::HashMap;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use kramik_engine::{WebhookError, log_store_failure};
use kramik_meta::signature;

use super::{Shared, body};

/// The limit on a webhook's body. Meta gives 3 MB as its largest.
const MOST_BYTES: usize = 4_000_000;

type Answer = (StatusCode, String);

pub async fn handshake(State(app): Shared, Query(query): Query<HashMap<String, String>>) -> Answer {
    let field = |name| query.get(name).map_or("", String::as_str);
    let token_is_ours = app.engine.registry().is_verify_token(field("hub.verify_token"));
    if field("hub.mode") == "subscribe" && token_is_ours {
        (StatusCode::OK, field("hub.challenge").to_owned())
    } else {
        (
            StatusCode::FORBIDDEN,
            "expected hub.mode=subscribe and the configured verify token\n".into(),
        )
    }
}

pub async fn receive(State(app): Shared, headers: HeaderMap, body: Body) -> Answer {
    let Some(signature) = headers.get(signature::HEADER).and_then(|value| value.to_str().ok())
    else {
        return (StatusCode::UNAUTHORIZED, "the X-Hub-Signature-256 header is missing\n".into());
    };
    let body = match body::read(body, MOST_BYTES).await {
        Ok(body) => body,
        Err(error) => return (error.status(), format!("{error}\n")),
    };
    let Err(error) = app.engine.ingress.receive(&body, signature).await else {
        return (StatusCode::OK, "EVENT_RECEIVED".into());
    };
    match &error {
        WebhookError::NotStored(cause) => log_store_failure("refused a webhook", cause),
        _ => tracing::warn!("refused a webhook: {error}"),
    }
    let status = match error {
        WebhookError::BadSignature => StatusCode::UNAUTHORIZED,
        WebhookError::Unreadable(_) => StatusCode::BAD_REQUEST,
        WebhookError::NotStored(_) | WebhookError::Overloaded(_) => StatusCode::SERVICE_UNAVAILABLE,
    };
    (status, format!("{error}\n"))
}
