//! Adding, changing and removing accounts and shops while the server runs.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use kramik_engine::declared::without_secrets;
use kramik_engine::{CatalogSource, CatalogueError, ManageError};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{ApiError, Caller, Operator, json_body};
use crate::Shared;

/// The keys of the config's `[[account]]` or `[[shop]]` table. An answer leaves the secrets out, and
/// has `read_only`, which is true for what the config file declares.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(value_type = HashMap<String, Value>)]
pub struct Table(Value);

impl Table {
    fn shown(id: &str, declaration: &Value, is_stored: bool) -> Self {
        let mut table = without_secrets(declaration);
        (table["id"], table["read_only"]) = (id.into(), (!is_stored).into());
        Self(table)
    }
}

#[derive(Serialize, ToSchema)]
pub struct Accounts {
    accounts: Vec<Table>,
}

#[derive(Serialize, ToSchema)]
pub struct Shops {
    shops: Vec<Table>,
}

#[derive(Serialize, ToSchema)]
pub struct Refreshed {
    products: usize,
    /// How many rows cannot be sold.
    skipped: usize,
}

/// List accounts
#[utoipa::path(
    get,
    path = "/api/v1/accounts",
    operation_id = "listAccounts",
    responses(
        (status = 200, description = "Every account", body = Accounts),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn accounts(caller: Caller, State(app): Shared) -> Result<Json<Accounts>, ApiError> {
    app.engine.management.catch_up().await.map_err(ManageError::from)?;
    let registry = app.engine.registry();
    let accounts =
        registry.settings().accounts.iter().filter(|it| caller.0.has_account(&registry, &it.id));
    Ok(Json(Accounts {
        accounts: accounts
            .map(|it| Table::shown(it.id.as_str(), &it.declaration, it.is_stored))
            .collect(),
    }))
}

/// Add or replace an account
///
/// It takes effect at once. A secret that is left out stays as it was.
#[utoipa::path(
    put,
    path = "/api/v1/accounts/{id}",
    operation_id = "putAccount",
    params(("id" = String, Path)),
    request_body = Table,
    responses(
        (status = 200, description = "The account as it now stands", body = Table),
        (status = 400, description = "The message names the place", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 409, description = "The config file declares it, or something depends on it", body = ApiError),
    )
)]
pub async fn put_account(
    _: Operator,
    State(app): Shared,
    Path(id): Path<String>,
    body: Body,
) -> Result<Json<Table>, ApiError> {
    let (Table(table), _) = json_body(body).await?;
    app.engine.management.put_account(&id, table).await?;
    let registry = app.engine.registry();
    let account = registry.account_settings(&id).ok_or(ManageError::NotFound("account"))?;
    Ok(Json(Table::shown(&id, &account.declaration, true)))
}

/// Remove an account
///
/// Its conversations stay in the database.
#[utoipa::path(
    delete,
    path = "/api/v1/accounts/{id}",
    operation_id = "deleteAccount",
    params(("id" = String, Path)),
    responses(
        (status = 204, description = "Removed"),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "There is none with this id", body = ApiError),
        (status = 409, description = "The config file declares it, or something depends on it", body = ApiError),
    )
)]
pub async fn delete_account(
    _: Operator,
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<StatusCode, ApiError> {
    app.engine.management.delete_account(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List shops
#[utoipa::path(
    get,
    path = "/api/v1/shops",
    operation_id = "listShops",
    responses(
        (status = 200, description = "Every shop", body = Shops),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn shops(caller: Caller, State(app): Shared) -> Result<Json<Shops>, ApiError> {
    app.engine.management.catch_up().await.map_err(ManageError::from)?;
    let registry = app.engine.registry();
    let shops = registry.settings().shops.iter().filter(|it| caller.0.has_shop(&it.profile.id));
    Ok(Json(Shops {
        shops: shops
            .map(|it| Table::shown(&it.profile.id, &it.declaration, it.is_stored))
            .collect(),
    }))
}

/// Add or replace a shop
///
/// `catalog` is a link, or is left out. A new link is read first, and serves when the answer comes.
#[utoipa::path(
    put,
    path = "/api/v1/shops/{id}",
    operation_id = "putShop",
    params(("id" = String, Path)),
    request_body = Table,
    responses(
        (status = 200, description = "The shop as it now stands", body = Table),
        (status = 400, description = "The message names the place", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 409, description = "The config file declares it, or something depends on it", body = ApiError),
    )
)]
pub async fn put_shop(
    _: Operator,
    State(app): Shared,
    Path(id): Path<String>,
    body: Body,
) -> Result<Json<Table>, ApiError> {
    let (Table(table), _) = json_body(body).await?;
    app.engine.management.put_shop(&id, table).await?;
    let shop = app.engine.registry().shop_options(&id).ok_or(ManageError::NotFound("shop"))?;
    Ok(Json(Table::shown(&id, &shop.declaration, true)))
}

/// Remove a shop
///
/// Its orders, chats and catalogue stay in the database, and return with a shop of the same id.
#[utoipa::path(
    delete,
    path = "/api/v1/shops/{id}",
    operation_id = "deleteShop",
    params(("id" = String, Path)),
    responses(
        (status = 204, description = "Removed"),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "There is none with this id", body = ApiError),
        (status = 409, description = "The config file declares it, or something depends on it", body = ApiError),
    )
)]
pub async fn delete_shop(
    _: Operator,
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<StatusCode, ApiError> {
    app.engine.management.delete_shop(&id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Read a linked catalogue now
#[utoipa::path(
    post,
    path = "/api/v1/shops/{id}/catalog/refresh",
    operation_id = "refreshCatalog",
    params(("id" = String, Path)),
    responses(
        (status = 200, description = "The catalogue serves", body = Refreshed),
        (status = 400, description = "The message names the place", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "There is none with this id", body = ApiError),
        (status = 502, description = "The link cannot be read, and the old catalogue goes on serving", body = ApiError),
    )
)]
pub async fn refresh_catalog(
    caller: Caller,
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<Json<Refreshed>, ApiError> {
    caller.check_shop(&id)?;
    app.engine.management.catch_up().await.map_err(ManageError::from)?;
    let shop = app.engine.registry().shop_options(&id).ok_or(ManageError::NotFound("shop"))?;
    if !matches!(shop.catalog, CatalogSource::Link(_)) {
        return Err(ApiError::invalid("the shop's catalogue is not a link"));
    }
    app.engine.shops.refresh_link(&id).await.map_err(|error| match error {
        CatalogueError::Store(error) => error.into(),
        error => ApiError::new(StatusCode::BAD_GATEWAY, "refused", error),
    })?;
    let revision = app.engine.shops.revision(&id).ok_or(ManageError::NotFound("shop"))?;
    Ok(Json(Refreshed {
        products: revision.shop.catalog().products.len(),
        skipped: revision.skipped.len(),
    }))
}
