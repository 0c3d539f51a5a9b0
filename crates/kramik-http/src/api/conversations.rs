//! Taking a conversation from the shop, and handing it back.

use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use kramik_core::AccountId;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{ApiError, Operator, customer, json_body};
use crate::Shared;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Hold {
    account: String,
    /// The customer's id.
    to: String,
    /// `true` silences the shop and cancels its unsent replies. `false` hands the chat back.
    held: bool,
}

/// Take over or hand back
#[utoipa::path(
    post,
    path = "/api/v1/holds",
    operation_id = "setHold",
    request_body = Hold,
    responses(
        (status = 204, description = "Stored"),
        (status = 400, description = "The message names the place", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn hold(_: Operator, State(app): Shared, body: Body) -> Result<StatusCode, ApiError> {
    let (hold, _): (Hold, _) = json_body(body).await?;
    app.engine
        .replies
        .set_held(&AccountId::new(hold.account), customer(hold.to)?, hold.held)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
