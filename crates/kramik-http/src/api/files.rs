//! The files that customers send on WhatsApp.

use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use kramik_engine::CustomerFileError;

use super::{ApiError, Caller};
use crate::Shared;

/// Read a customer's file
///
/// WhatsApp only. Pictures, voice notes and documents are copied as they arrive. Anything else is fetched now,
/// which works for 7 days.
#[utoipa::path(
    get,
    path = "/api/v1/accounts/{account}/files/{id}",
    operation_id = "getCustomerFile",
    params(("account" = String, Path), ("id" = String, Path, description = "The media id in the customer's message")),
    responses(
        (status = 200, description = "The file", body = Vec<u8>, content_type = "application/octet-stream"),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such WhatsApp account", body = ApiError),
        (status = 410, description = "No copy was kept, and Meta no longer has it", body = ApiError),
        (status = 502, description = "Over 40 MB, or Meta's link is not usable", body = ApiError),
        (status = 503, description = "Try again later", body = ApiError),
    )
)]
pub async fn show(
    caller: Caller,
    State(app): Shared,
    Path((account, id)): Path<(String, String)>,
) -> Result<impl IntoResponse, ApiError> {
    let file =
        app.engine.media.customers_file(&caller.account(&app, account)?, None, &id).await.map_err(
            |error| {
                let (status, code) = match error {
                    CustomerFileError::UnknownAccount => (StatusCode::NOT_FOUND, "not_found"),
                    CustomerFileError::Expired => (StatusCode::GONE, "expired"),
                    CustomerFileError::Refused(_) => (StatusCode::BAD_GATEWAY, "refused"),
                    CustomerFileError::Unavailable(_) => {
                        (StatusCode::SERVICE_UNAVAILABLE, "unavailable")
                    }
                };
                ApiError::new(status, code, error.to_string())
            },
        )?;
    // A customer chose the content, so it must never run as a page of this origin.
    let fixed = [
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((fixed, [(header::CONTENT_TYPE, file.content_type)], file.bytes))
}
