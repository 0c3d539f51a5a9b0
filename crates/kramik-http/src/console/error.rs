//! The page that says why a request failed.

use askama::Template;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use kramik_engine::ManageError;
use kramik_store::StoreError;

use super::filters;
use crate::api::ApiError;
use crate::body::BodyError;

pub type Outcome = Result<Response, Problem>;

#[derive(Debug, Template)]
#[template(path = "problem.html")]
pub struct Problem {
    status: StatusCode,
    /// Whole sentences, for a shop's owner to read.
    message: String,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Also the answer for what belongs to another shop, so that its existence stays unknown.
    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "There is no such page, or your login does not reach it.")
    }

    fn title(&self) -> &'static str {
        match self.status {
            StatusCode::NOT_FOUND => "Not found",
            status if status.is_server_error() => "Something went wrong",
            _ => "That was not done",
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, Html(self.render().unwrap_or_default())).into_response()
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        if let StoreError::Conflict = error {
            let message = "It changed a moment ago. Go back, reload the page and try again.";
            return Self::new(StatusCode::CONFLICT, message);
        }
        kramik_engine::log_store_failure("a console request failed", &error);
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "The database failed. Try again in a moment.")
    }
}

impl From<ManageError> for Problem {
    fn from(error: ManageError) -> Self {
        ApiError::from(error).into()
    }
}

/// The cause, if it is one that the owner can put right in the form.
pub fn refusal_of(error: ManageError) -> Result<String, Problem> {
    match error {
        ManageError::Store(error) => Err(error.into()),
        error => Ok(error.to_string()),
    }
}

impl From<BodyError> for Problem {
    fn from(error: BodyError) -> Self {
        Self::new(error.status(), format!("The form could not be read: {error}."))
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        let (status, cause) = error.into_parts();
        Self::new(status, format!("It was refused: {cause}."))
    }
}

impl From<askama::Error> for Problem {
    fn from(error: askama::Error) -> Self {
        tracing::error!("a console page could not be drawn: {error}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "This page could not be drawn.")
    }
}
