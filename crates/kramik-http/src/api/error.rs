use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use kramik_engine::{ManageError, OrderError, ShipError, SubmitError};
use kramik_store::StoreError;
use serde::Serialize;
use utoipa::ToSchema;

use crate::body::BodyError;

#[derive(Serialize, ToSchema)]
pub struct ApiError {
    #[serde(skip)]
    status: StatusCode,
    #[schema(inline)]
    error: Detail,
}

#[derive(Serialize, ToSchema)]
struct Detail {
    /// One of `invalid_request`, `unauthorized`, `forbidden`, `rate_limited`, `held`, `not_found`, `key_reused`, `too_large`,
    /// `queue_full`, `conflict`, `expired`, `refused`, `unknown` and `unavailable`.
    code: &'static str,
    /// The place and the cause, for a person to read.
    message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl ToString) -> Self {
        Self { status, error: Detail { code, message: message.to_string() } }
    }

    pub fn into_parts(self) -> (StatusCode, String) {
        (self.status, self.error.message)
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(&self)).into_response()
    }
}

impl From<BodyError> for ApiError {
    fn from(error: BodyError) -> Self {
        match error {
            BodyError::TooLarge(_) => Self::new(error.status(), "too_large", error),
            BodyError::NoRoom => Self::new(error.status(), "unavailable", error),
            BodyError::Incomplete => Self::invalid(error),
        }
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Conflict => Self::new(StatusCode::CONFLICT, "conflict", error),
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error),
        }
    }
}

impl From<SubmitError> for ApiError {
    fn from(error: SubmitError) -> Self {
        match error {
            SubmitError::UnknownAccount(_)
            | SubmitError::Compose(_)
            | SubmitError::UnknownUpload(_) => Self::invalid(error),
            SubmitError::Held => Self::new(StatusCode::CONFLICT, "held", error),
            SubmitError::KeyReused => Self::new(StatusCode::CONFLICT, "key_reused", error),
            SubmitError::Full | SubmitError::Overloaded(_) => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, "queue_full", error)
            }
            SubmitError::Store(error) => error.into(),
        }
    }
}

impl From<ManageError> for ApiError {
    fn from(error: ManageError) -> Self {
        match error {
            ManageError::Invalid(_) => Self::invalid(error),
            ManageError::Conflict(_) => Self::new(StatusCode::CONFLICT, "conflict", error),
            ManageError::NotFound(_) => Self::new(StatusCode::NOT_FOUND, "not_found", error),
            ManageError::Store(error) => error.into(),
        }
    }
}

impl From<OrderError> for ApiError {
    fn from(error: OrderError) -> Self {
        match error {
            OrderError::Refused(_) => Self::invalid(error),
            OrderError::KeyReused => Self::new(StatusCode::CONFLICT, "key_reused", error),
            OrderError::Store(error) => error.into(),
        }
    }
}

impl From<ShipError> for ApiError {
    fn from(error: ShipError) -> Self {
        match error {
            ShipError::Invalid(_) => Self::invalid(error),
            ShipError::Conflict(_) => Self::new(StatusCode::CONFLICT, "conflict", error),
            ShipError::Store(error) => error.into(),
        }
    }
}
