//! Keys for one client. Each opens the API and the console, for its accounts and shops alone.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use kramik_engine::ManageError;
use kramik_engine::keys::{key_from, random_token};
use kramik_store::{Login, Reach};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{ApiError, Operator, json_body};
use crate::{Shared, access};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    name: String,
    #[serde(default)]
    accounts: Vec<String>,
    /// A shop brings its orders and its accounts.
    #[serde(default)]
    shops: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Key {
    id: String,
    name: String,
    accounts: Vec<String>,
    shops: Vec<String>,
    /// Given only when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Keys {
    keys: Vec<Key>,
}

/// Make a client's key
#[utoipa::path(
    post,
    path = "/api/v1/keys",
    operation_id = "createKey",
    request_body = NewKey,
    responses(
        (status = 201, description = "The key, which is not given again", body = Key),
        (status = 400, description = "The message names the cause", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn create(
    _: Operator,
    State(app): Shared,
    body: Body,
) -> Result<(StatusCode, Json<Key>), ApiError> {
    let ((NewKey { name, accounts, shops }, _), key) =
        (json_body(body).await?, key_from(&random_token()));
    app.engine.management.catch_up().await.map_err(ManageError::from)?;
    let reach = Reach { accounts: accounts.clone(), shops: shops.clone() };
    let id = access::add_login(&app, &key, name.trim(), "", Some(reach))
        .await?
        .map_err(ApiError::invalid)?;
    Ok((StatusCode::CREATED, Json(Key { id, name, accounts, shops, key: Some(key) })))
}

/// List clients' keys
#[utoipa::path(
    get,
    path = "/api/v1/keys",
    operation_id = "listKeys",
    responses(
        (status = 200, description = "Every key, without its secret", body = Keys),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn list(_: Operator, State(app): Shared) -> Result<Json<Keys>, ApiError> {
    let key = |Login { id, name, reach, .. }| {
        reach.map(|Reach { accounts, shops }| Key { id, name, accounts, shops, key: None })
    };
    Ok(Json(Keys {
        keys: app.engine.store().logins().await?.into_iter().filter_map(key).collect(),
    }))
}

/// Revoke a key
///
/// It stops working at once, and its browsers are signed out.
#[utoipa::path(
    delete,
    path = "/api/v1/keys/{id}",
    operation_id = "revokeKey",
    params(("id" = String, Path)),
    responses(
        (status = 204, description = "Revoked"),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such key", body = ApiError),
    )
)]
pub async fn revoke(
    _: Operator,
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<StatusCode, ApiError> {
    if app.engine.store().logins().await?.iter().all(|it| it.id != id) {
        return Err(ManageError::NotFound("key").into());
    }
    app.engine.store().revoke_login(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
