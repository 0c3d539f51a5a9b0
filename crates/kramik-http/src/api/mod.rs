//! The native API. Its OpenAPI document is generated from these same declarations.

pub mod after_order;
mod auth;
mod conversations;
mod error;
pub mod export;
mod files;
mod forwards;
mod keys;
mod manage;
pub mod orders;
mod replies;
mod request;
mod shipments;
pub mod status;

use std::sync::Arc;

pub use auth::{Caller, Guesses, Operator};
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::routing::{any, get};
pub use error::ApiError;
use kramik_core::Address;
use serde::de::DeserializeOwned;
use serde_json::Value;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::{App, body};

const MOST_JSON_BYTES: usize = 1_000_000;
const LONGEST_ID: usize = 255;
const DEFAULT_PAGE: usize = 100;
const LARGEST_PAGE: usize = 1000;

#[derive(OpenApi)]
#[openapi(
    info(title = "Kramik", description = "Queues replies that reach the customer in order, and tells what became of them."),
    security(("api_key" = []))
)]
struct Description;

pub fn routes() -> Router<Arc<App>> {
    let (router, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .routes(routes!(replies::create))
        .routes(routes!(replies::show, replies::cancel))
        .routes(routes!(replies::upload))
        .routes(routes!(orders::list, orders::create))
        .routes(routes!(orders::change))
        .routes(routes!(shipments::create))
        .routes(routes!(export::all, export::new))
        .routes(routes!(export::list))
        .routes(routes!(export::again))
        .routes(routes!(conversations::hold))
        .routes(routes!(files::show))
        .routes(routes!(conversations::messages))
        .routes(routes!(forwards::list))
        .routes(routes!(forwards::replay))
        .routes(routes!(keys::list, keys::create))
        .routes(routes!(keys::revoke))
        .routes(routes!(manage::accounts))
        .routes(routes!(manage::put_account, manage::delete_account))
        .routes(routes!(manage::shops))
        .routes(routes!(manage::put_shop, manage::delete_shop))
        .routes(routes!(manage::refresh_catalog))
        .split_for_parts();
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("api_key", scheme);
    // As text the document takes a twentieth of the memory.
    let document = Bytes::from(description.to_json().expect("every key in the document is text"));
    let document = ([(header::CONTENT_TYPE, "application/json")], document);
    router.route("/api/v1/openapi.json", get(document)).route(
        "/api/{*unknown}",
        any(async || {
            ApiError::new(
                StatusCode::NOT_FOUND,
                "not_found",
                "no such route; see /api/v1/openapi.json",
            )
        }),
    )
}

/// The query, refused in the API's own error shape.
pub struct Params<T>(T);

impl<T: DeserializeOwned> FromRequestParts<Arc<App>> for Params<T> {
    type Rejection = ApiError;

    async fn from_request_parts(request: &mut Parts, _: &Arc<App>) -> Result<Self, ApiError> {
        Query::try_from_uri(&request.uri)
            .map(|query| Self(query.0))
            .map_err(|refusal| ApiError::invalid(refusal.body_text()))
    }
}

/// Reads the body as JSON whatever its content type says. Returns it untyped as well.
async fn json_body<T: DeserializeOwned>(body: Body) -> Result<(T, Value), ApiError> {
    let bytes = body::read(body, MOST_JSON_BYTES).await?;
    let json: Value = serde_json::from_slice(&bytes)
        .map_err(|error| ApiError::invalid(format!("the body is not JSON: {error}")))?;
    Ok((serde_path_to_error::deserialize(&json).map_err(ApiError::invalid)?, json))
}

fn customer(to: String) -> Result<Address, ApiError> {
    if to.trim().is_empty() || to.len() > LONGEST_ID {
        return Err(ApiError::invalid("to: expected the customer's id"));
    }
    Ok(Address::Customer(to))
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>, ApiError> {
    let Some(value) = headers.get("idempotency-key") else { return Ok(None) };
    match value.to_str() {
        Ok(key) if (1..=LONGEST_ID).contains(&key.len()) => Ok(Some(key.to_owned())),
        _ => Err(ApiError::invalid(format!(
            "Idempotency-Key: expected 1 to {LONGEST_ID} ASCII characters"
        ))),
    }
}

fn page_size(limit: Option<String>) -> Result<usize, ApiError> {
    let limit = limit.filter(|it| !it.is_empty()).map_or(Some(DEFAULT_PAGE), |it| it.parse().ok());
    limit.filter(|it| (1..=LARGEST_PAGE).contains(it)).ok_or_else(|| {
        ApiError::invalid(format!("limit: expected a number from 1 to {LARGEST_PAGE}"))
    })
}

fn no_such_account() -> ApiError {
    ApiError::new(StatusCode::NOT_FOUND, "not_found", "no account has this id")
}
