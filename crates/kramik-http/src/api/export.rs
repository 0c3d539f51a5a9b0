//! Orders as a sheet for a courier.
//!
//! New orders are marked as exported only once their file is built, and all in one transaction.
//! They then form a batch, which can be downloaded again if the file never arrived.
//!
//! A file has a limit on its rows. One that leaves orders out says so in its name, which a person
//! sees, and in a `Link` header.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, RawQuery, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use kramik_core::order::{Order, OrderStatus};
use kramik_store::{StoreError, StoredOrder};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::orders::{self, given, known_shop};
use super::status::rfc3339;
use super::{ApiError, Caller, Params};
use crate::courier::{Format, Sheet};
use crate::{App, Shared};

pub const ID_PREFIX: &str = "exp_";
const PAGE: usize = 1000;
pub const MOST_ROWS: usize = 20_000;
const BATCHES_LISTED: usize = 100;
/// How often the file is built before giving up, if its orders keep changing meanwhile.
const ATTEMPTS: u32 = 5;

#[derive(Clone, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Options {
    /// A shop's id. All shops, if it is left out.
    pub shop: Option<String>,
    /// `csv` (the default) or `xlsx`.
    #[serde(default)]
    #[param(value_type = Option<String>)]
    pub format: Format,
    /// `plain` (the default), `ncm`, `pathao`, or your own list, such as `Receiver:name,Mobile:phone,COD:to_collect`.
    pub columns: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Start {
    /// An order's id. The file begins with the next ready order.
    after: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BatchFilter {
    /// A shop's id. All shops, if it is left out.
    shop: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Exports {
    /// The latest 100, the newest first.
    exports: Vec<Export>,
}

#[derive(Serialize, ToSchema)]
struct Export {
    id: String,
    exported_at: Option<String>,
    /// How many orders it marked.
    orders: usize,
}

/// Export the orders that are ready to ship
///
/// Those that are `placed` or `confirmed`, one to a row, the oldest first. Nothing changes.
/// A file holds up to 20,000. If more are ready, the `Link` header gives the next file.
#[utoipa::path(
    get,
    path = "/api/v1/orders/export",
    operation_id = "exportOrders",
    params(Options, Start),
    responses(
        (status = 200, description = "A CSV or xlsx file"),
        (status = 400, description = "A parameter is wrong", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn all(
    caller: Caller,
    State(app): Shared,
    RawQuery(query): RawQuery,
    Params(options): Params<Options>,
    Params(Start { after }): Params<Start>,
) -> Result<Response, ApiError> {
    let invalid = || ApiError::invalid("after: expected an order's id");
    let after = given(after).map_or(Ok(0), |id| orders::stored_id(&id).ok_or_else(invalid))?;
    let (mut file, next) = export_ready(&app, options.of(&caller)?, after).await?;
    if let Some(next) = next {
        let after = format!("after={}{next}", orders::ID_PREFIX);
        let pairs = query.iter().flat_map(|query| query.split('&'));
        let pairs: Vec<_> =
            pairs.filter(|pair| !pair.starts_with("after=")).chain([&*after]).collect();
        link_to_next(&mut file, &format!("?{}", pairs.join("&")));
    }
    Ok(file)
}

fn link_to_next(file: &mut Response, query: &str) {
    let link = format!("</api/v1/orders/export{query}>; rel=\"next\"");
    file.headers_mut().extend(HeaderValue::try_from(link).map(|link| (header::LINK, link)));
}

/// Export the new orders, and mark them
///
/// As the GET, but only the orders with no `exported_at`, which they then get. No parcel is booked twice.
/// `Content-Location` names the batch, which `GET /api/v1/exports` also lists. A batch holds the
/// oldest 20,000. If more are left, there is a `Link` header, and another POST gives them.
#[utoipa::path(
    post,
    path = "/api/v1/orders/export",
    operation_id = "exportNewOrders",
    params(Options),
    responses(
        (status = 200, description = "A CSV or xlsx file"),
        (status = 400, description = "A parameter is wrong", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 409, description = "The orders kept changing, and none was marked", body = ApiError),
    )
)]
pub async fn new(
    caller: Caller,
    State(app): Shared,
    RawQuery(query): RawQuery,
    Params(options): Params<Options>,
) -> Result<Response, ApiError> {
    let NewExport { mut file, batch, has_more } =
        export_new(&app, options.of(&caller)?, None).await?;
    let query = query.map(|query| format!("?{query}")).unwrap_or_default();
    if has_more {
        link_to_next(&mut file, &query);
    }
    let link = batch.map(|id| format!("/api/v1/exports/{ID_PREFIX}{id}{query}"));
    if let Some(Ok(link)) = link.map(HeaderValue::try_from) {
        file.headers_mut().insert(header::CONTENT_LOCATION, link);
    }
    Ok(file)
}

/// List exports
///
/// Each export of new orders that marked any is one batch.
#[utoipa::path(
    get,
    path = "/api/v1/exports",
    operation_id = "listExports",
    params(BatchFilter),
    responses(
        (status = 200, description = "The latest batches", body = Exports),
        (status = 400, description = "A parameter is wrong", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn list(
    caller: Caller,
    State(app): Shared,
    Params(filter): Params<BatchFilter>,
) -> Result<Json<Exports>, ApiError> {
    let stored = app
        .engine
        .store()
        .exports(known_shop(&app, caller.shop(filter.shop)?)?, BATCHES_LISTED)
        .await?;
    let exports = stored.into_iter().map(|batch| Export {
        id: format!("{ID_PREFIX}{}", batch.id),
        exported_at: rfc3339(Some(batch.exported_at)),
        orders: batch.orders,
    });
    Ok(Json(Exports { exports: exports.collect() }))
}

/// Download an export again
///
/// The batch's orders as they stand now, less any that were cancelled or erased since. Nothing changes.
#[utoipa::path(
    get,
    path = "/api/v1/exports/{id}",
    operation_id = "getExport",
    params(("id" = String, Path), Options),
    responses(
        (status = 200, description = "A CSV or xlsx file"),
        (status = 400, description = "A parameter is wrong", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such export", body = ApiError),
    )
)]
pub async fn again(
    caller: Caller,
    State(app): Shared,
    Path(id): Path<String>,
    Params(options): Params<Options>,
) -> Result<Response, ApiError> {
    export_again(&app, options.of(&caller)?, &id, false).await
}

/// Returns the file, and the `after` of the next one if more orders are ready.
async fn export_ready(
    app: &App,
    options: Options,
    after: i64,
) -> Result<(Response, Option<i64>), ApiError> {
    let (shop, layout) = options.check(app)?;
    let (mut orders, has_more) = ready_to_ship(app, shop, after, |_| true).await?;
    let next = orders.last().map(|last| last.id).filter(|_| has_more);
    // These count towards the limit, so that the files' bounds depend on the ids alone.
    orders.retain(|it| is_parcel(&it.order));
    Ok((layout.write(orders, has_more).await?, next))
}

pub(crate) struct NewExport {
    pub file: Response,
    /// `None` if there were no new orders.
    pub batch: Option<i64>,
    has_more: bool,
}

/// An order that is picked up or booked already, or whose customer was erased, is nothing for a courier.
fn is_parcel(order: &Order) -> bool {
    order.has_customer() && !order.is_pickup && order.parcel().is_none()
}

/// As [`export_ready`], but marks those in the file that had not been exported. `None` if it is empty.
pub(crate) async fn export_all(
    app: &App,
    options: Options,
    after: i64,
) -> Result<Option<Response>, ApiError> {
    let (shop, layout) = options.check(app)?;
    for _ in 0..ATTEMPTS {
        let (mut orders, has_more) = ready_to_ship(app, shop.clone(), after, |_| true).await?;
        orders.retain(|it| is_parcel(&it.order));
        let (is_empty, file) = (orders.is_empty(), layout.write(orders.clone(), has_more).await?);
        orders.retain(|it| it.order.exported_at.is_none());
        if !orders.is_empty() {
            match app.engine.store().mark_exported(orders, app.engine.now(), None).await {
                Err(StoreError::Conflict) => continue,
                marked => marked?,
            };
        }
        return Ok((!is_empty).then_some(file));
    }
    Err(StoreError::Conflict.into())
}

/// Builds the file of the oldest new orders, and marks them.
pub(crate) async fn export_new(
    app: &App,
    options: Options,
    request: Option<String>,
) -> Result<NewExport, ApiError> {
    let (shop, layout) = options.check(app)?;
    let is_new = |order: &Order| is_parcel(order) && order.exported_at.is_none();
    for _ in 0..ATTEMPTS {
        let (orders, has_more) = ready_to_ship(app, shop.clone(), 0, is_new).await?;
        let file = layout.write(orders.clone(), has_more).await?;
        if orders.is_empty() {
            return Ok(NewExport { file, batch: None, has_more });
        }
        // A running conversation that holds one of these orders finds the change when it commits.
        match app.engine.store().mark_exported(orders, app.engine.now(), request.clone()).await {
            // An order was changed, or exported by somebody else, so the file is out of date.
            Err(StoreError::Conflict) => {}
            marked => return Ok(NewExport { file, batch: Some(marked?), has_more }),
        }
    }
    Err(StoreError::Conflict.into())
}

/// With `is_first_copy`, the file is as the export itself gave it, since that one never arrived.
pub(crate) async fn export_again(
    app: &App,
    options: Options,
    id: &str,
    is_first_copy: bool,
) -> Result<Response, ApiError> {
    let (shop, layout) = options.check(app)?;
    let missing = || ApiError::new(StatusCode::NOT_FOUND, "not_found", "no export has this id");
    let id = id.strip_prefix(ID_PREFIX).and_then(|id| id.parse().ok()).ok_or_else(missing)?;
    let mut orders = app.engine.store().exported_orders(id, shop).await?;
    if orders.is_empty() {
        return Err(missing());
    }
    orders.retain(|it| it.order.has_customer() && it.order.status != OrderStatus::Cancelled);
    orders.iter_mut().for_each(|it| _ = it.order.exported_at.take_if(|_| is_first_copy));
    layout.write(orders, false).await
}

/// A file's columns and format.
struct Layout {
    sheet: Arc<Sheet>,
    format: Format,
}

impl Options {
    fn of(self, caller: &Caller) -> Result<Self, ApiError> {
        Ok(Self { shop: caller.shop(self.shop)?, ..self })
    }

    /// Returns the shop, if one is named, and the layout.
    fn check(self, app: &App) -> Result<(Option<String>, Layout), ApiError> {
        let sheet = Sheet::with_columns(given(self.columns).as_deref().unwrap_or("plain"))
            .map_err(|problem| ApiError::invalid(format!("columns: {problem}")))?;
        Ok((known_shop(app, self.shop)?, Layout { sheet: Arc::new(sheet), format: self.format }))
    }
}

impl Layout {
    async fn write(&self, orders: Vec<StoredOrder>, has_more: bool) -> Result<Response, ApiError> {
        let (sheet, format) = (self.sheet.clone(), self.format);
        let failed = |cause: String| {
            let message = format!("the file could not be written: {cause}");
            ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", message)
        };
        let written = tokio::task::spawn_blocking(move || {
            let orders: Vec<_> = orders.into_iter().map(|stored| stored.order).collect();
            sheet.write(&orders, format)
        });
        let written = written.await.map_err(|error| failed(error.to_string()))?;
        let bytes = written.map_err(|error| failed(error.to_string()))?;
        let (content_type, extension) = match format {
            Format::Csv => ("text/csv; charset=utf-8", "csv"),
            Format::Xlsx => {
                ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx")
            }
        };
        let name = if has_more { "orders-more-remain" } else { "orders" };
        let name = format!("attachment; filename=\"{name}.{extension}\"");
        let headers = [(header::CONTENT_TYPE, content_type), (header::CONTENT_DISPOSITION, &name)];
        Ok((headers, bytes).into_response())
    }
}

/// The oldest wanted orders that one file holds, and whether there are more.
async fn ready_to_ship(
    app: &App,
    shop: Option<String>,
    mut after: i64,
    is_wanted: fn(&Order) -> bool,
) -> Result<(Vec<StoredOrder>, bool), ApiError> {
    let (registry, mut ready) = (app.engine.registry(), Vec::new());
    while ready.len() <= MOST_ROWS {
        let page = app.engine.store().ready_orders(shop.clone(), after, PAGE).await?;
        let Some(last) = page.last() else { return Ok((ready, false)) };
        after = last.id;
        ready.extend(
            page.into_iter().filter(|it| registry.has_shop(&it.order.shop) && is_wanted(&it.order)),
        );
    }
    ready.truncate(MOST_ROWS);
    Ok((ready, true))
}
