//! Listing orders, and the owner's changes to them.

use std::collections::BTreeMap;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use kramik_commerce::Money;
use kramik_core::order::{OrderItem, OrderStatus};
use kramik_shop::{OrderLine, OrderRequest};
use kramik_store::{NO_CONVERSATION, OrderQuery, StoredOrder};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::after_order::AfterOrder;
use super::status::rfc3339;
use super::{ApiError, Caller, Params, idempotency_key, json_body};
use crate::access::Access;
use crate::{App, Shared};

pub const ID_PREFIX: &str = "ord_";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// A shop's id. All shops, if it is left out.
    shop: Option<String>,
    /// An order's id, such as the `next` of the page before.
    after: Option<String>,
    /// From 1 to 1,000; 100 by default.
    limit: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct OrderPage {
    /// The oldest first.
    orders: Vec<Order>,
    /// The `after` of the next page, if there is one.
    next: Option<String>,
}

/// Amounts are decimal strings.
#[derive(Serialize, ToSchema)]
pub struct Order {
    id: String,
    /// What the customer was told.
    number: u32,
    shop: String,
    /// `awaiting_advance`, `placed`, `confirmed`, `dispatched`, `delivered` or `cancelled`.
    #[schema(value_type = String)]
    status: OrderStatus,
    currency: String,
    items: Vec<Item>,
    delivery_charge: String,
    total: String,
    advance: String,
    paid: String,
    to_collect: String,
    name: String,
    phone: String,
    other_phone: Option<String>,
    address: String,
    place: Option<String>,
    district: Option<String>,
    note: Option<String>,
    /// The customer collects it from the shop.
    pickup: bool,
    placed_at: Option<String>,
    updated_at: Option<String>,
    exported_at: Option<String>,
    /// The customer's page for paying the advance by wallet.
    pay_url: Option<String>,
    #[serde(flatten)]
    after: AfterOrder,
}

#[derive(Serialize, ToSchema)]
struct Item {
    product: String,
    name: String,
    /// The variant's options, such as `Black L`.
    variant: String,
    sku: Option<String>,
    quantity: u32,
    unit_price: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OrderChange {
    #[schema(value_type = Option<String>)]
    status: Option<OrderStatus>,
    /// All that has been received so far, such as `"250.00"`. Once it covers the advance, an order
    /// that was awaiting one becomes `placed`.
    paid: Option<String>,
    /// Tells the customer in their chat that the order is confirmed, dispatched or cancelled.
    #[serde(default)]
    notify: bool,
    /// The parcel has come back. Only `true` can be set.
    returned: Option<bool>,
    /// Closes an order that came back, and says whether its goods go on sale again.
    restock: Option<bool>,
    /// Records that what was due to be refunded has been.
    refunded: Option<bool>,
}

pub fn amount(minor: u64) -> String {
    Money::from_minor(minor).to_string()
}

/// Orders as the API gives them.
pub async fn described(app: &App, all: Vec<StoredOrder>) -> Result<Vec<Order>, ApiError> {
    let mut returns = BTreeMap::new();
    for stored in &all {
        if !returns.contains_key(&stored.order.shop) {
            returns.insert(
                stored.order.shop.clone(),
                app.engine.store().returns(&stored.order.shop).await?,
            );
        }
    }
    Ok(all.into_iter().map(|it| Order::new(app, &returns[&it.order.shop], it)).collect())
}

pub async fn answer(app: &App, stored: StoredOrder) -> Result<Json<Order>, ApiError> {
    Ok(Json(Order::new(app, &app.engine.store().returns(&stored.order.shop).await?, stored)))
}

impl Order {
    fn new(
        app: &App,
        returns: &[(u32, String)],
        StoredOrder { id, order, .. }: StoredOrder,
    ) -> Self {
        let item = |OrderItem { product, name, label, sku, quantity, unit_price, .. }| Item {
            product,
            name,
            variant: label,
            sku,
            quantity,
            unit_price: amount(unit_price),
        };
        Self {
            id: format!("{ID_PREFIX}{id}"),
            pay_url: app.engine.fulfilment.pay_url(&order),
            after: AfterOrder::new(&order, returns),
            to_collect: amount(order.to_collect()),
            number: order.number,
            shop: order.shop,
            status: order.status,
            currency: order.currency,
            items: order.items.into_iter().map(item).collect(),
            delivery_charge: amount(order.delivery_charge),
            total: amount(order.total),
            advance: amount(order.advance),
            paid: amount(order.paid),
            name: order.name,
            phone: order.phone,
            other_phone: order.other_phone,
            address: order.address,
            place: order.place,
            district: order.district,
            note: order.note,
            pickup: order.is_pickup,
            placed_at: rfc3339(Some(order.placed_at)),
            updated_at: rfc3339(Some(order.updated_at)),
            exported_at: rfc3339(order.exported_at),
        }
    }
}

pub fn stored_id(id: &str) -> Option<i64> {
    id.strip_prefix(ID_PREFIX)?.parse().ok().filter(|&id| id > 0)
}

/// `?shop=&after=&limit=` means the same as leaving them out.
pub fn given(parameter: Option<String>) -> Option<String> {
    parameter.filter(|value| !value.is_empty())
}

pub fn known_shop(app: &App, shop: Option<String>) -> Result<Option<String>, ApiError> {
    match given(shop) {
        Some(id) if !app.engine.registry().has_shop(&id) => {
            Err(ApiError::invalid(format!("shop: no shop {id:?} is configured")))
        }
        shop => Ok(shop),
    }
}

/// List orders
#[utoipa::path(
    get,
    path = "/api/v1/orders",
    operation_id = "listOrders",
    params(Filter),
    responses(
        (status = 200, description = "One page", body = OrderPage),
        (status = 400, description = "A parameter is wrong", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn list(
    caller: Caller,
    State(app): Shared,
    Params(filter): Params<Filter>,
) -> Result<Json<OrderPage>, ApiError> {
    let after = given(filter.after)
        .map_or(Some(0), |id| stored_id(&id))
        .ok_or_else(|| ApiError::invalid("after: expected an order's id"))?;
    let limit = super::page_size(filter.limit)?;
    let shops = match (&caller.0, given(filter.shop)) {
        (Access::Only(reach), None) => reach.shops.iter().cloned().map(Some).collect(),
        (_, shop) => vec![known_shop(&app, caller.shop(shop)?)?],
    };
    let mut found = Vec::new();
    for shop in shops {
        found.extend(
            app.engine.store().orders(OrderQuery { shop, after, limit: limit as u32 + 1 }).await?,
        );
    }
    found.sort_by_key(|it| it.id);
    let has_more = found.len() > limit;
    let orders = described(&app, found.into_iter().take(limit).collect()).await?;
    Ok(Json(OrderPage {
        next: orders.last().filter(|_| has_more).map(|last| last.id.clone()),
        orders,
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOrder {
    shop: String,
    name: String,
    phone: String,
    other_phone: Option<String>,
    /// Needed unless `pickup` is true. Its town or district picks the delivery zone.
    address: Option<String>,
    #[serde(default)]
    pickup: bool,
    note: Option<String>,
    /// In place of the zone's, such as `"150.00"`.
    delivery_charge: Option<String>,
    items: Vec<NewItem>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewItem {
    /// A product's id or name.
    product: String,
    /// Enough to leave one variant, such as `{"Size": "L"}`.
    #[serde(default)]
    options: BTreeMap<String, String>,
    /// 1 if it is left out.
    quantity: Option<u32>,
}

/// Create an order
///
/// It is priced from the catalogue and the delivery zones, and takes its stock.
#[utoipa::path(
    post,
    path = "/api/v1/orders",
    operation_id = "createOrder",
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeat with the same key and shop gets the same order.")),
    request_body = NewOrder,
    responses(
        (status = 201, description = "The order", body = Order),
        (status = 409, description = "The key was used for a different request", body = ApiError),
        (status = 400, description = "The message names the place", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn create(
    caller: Caller,
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Order>), ApiError> {
    let (new, _): (NewOrder, _) = json_body(body).await?;
    caller.check_shop(&new.shop)?;
    let charge = |typed: String| {
        minor_units(&typed).map(Money::from_minor).ok_or_else(|| {
            ApiError::invalid("delivery_charge: expected an amount such as \"150.00\"")
        })
    };
    let line = |NewItem { product, options, quantity }| OrderLine {
        product,
        options,
        quantity: quantity.unwrap_or(1),
        ..OrderLine::default()
    };
    let request = OrderRequest {
        name: new.name,
        phone: new.phone,
        other_phone: new.other_phone.unwrap_or_default(),
        address: (!new.pickup).then(|| new.address.unwrap_or_default()),
        note: new.note.unwrap_or_default(),
        lines: new.items.into_iter().map(line).collect(),
        delivery_charge: new.delivery_charge.map(charge).transpose()?,
    };
    let key = idempotency_key(&headers)?;
    let order = app
        .engine
        .shops
        .create_order(&new.shop, NO_CONVERSATION, &request, key.as_deref(), true)
        .await?;
    Ok((StatusCode::CREATED, answer(&app, order).await?))
}

/// Change an order
///
/// Confirm, dispatch or cancel it, or record a payment. Cancelling puts its stock back on sale.
#[utoipa::path(
    patch,
    path = "/api/v1/orders/{id}",
    operation_id = "changeOrder",
    params(("id" = String, Path)),
    request_body = OrderChange,
    responses(
        (status = 200, description = "The order as it now stands", body = Order),
        (status = 400, description = "The change cannot be made", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such order", body = ApiError),
        (status = 409, description = "The order changed at the same moment", body = ApiError),
    )
)]
pub async fn change(
    caller: Caller,
    State(app): Shared,
    Path(id): Path<String>,
    body: Body,
) -> Result<Json<Order>, ApiError> {
    let (change, _): (OrderChange, _) = json_body(body).await?;
    let paid = change
        .paid
        .map(|paid| {
            minor_units(&paid)
                .ok_or_else(|| ApiError::invalid("paid: expected an amount such as \"250.00\""))
        })
        .transpose()?;
    let (stored, now) = (find(&app, &caller, &id).await?, app.engine.now());
    let edit = |order: &mut kramik_core::order::Order, _: &mut _| {
        *order = order.changed(now, change.status, paid).map_err(ApiError::invalid)?;
        match change.returned {
            Some(true)
                if order.returned.is_none()
                    && !matches!(
                        order.status,
                        OrderStatus::Dispatched | OrderStatus::Delivered
                    ) =>
            {
                return Err(ApiError::invalid("returned: the order has not been dispatched"));
            }
            Some(true) => order.note_return(now),
            Some(false) if order.returned.is_some() => {
                return Err(ApiError::invalid("returned: a return cannot be taken back"));
            }
            _ => {}
        }
        if let Some(restocks) = change.restock {
            order.close_return(now, restocks);
            if order.returned.is_none_or(|it| it.is_restocked != Some(restocks)) {
                return Err(ApiError::invalid(
                    "restock: the order has not come back, or is closed already",
                ));
            }
        } else if change.notify {
            order.tell_status(now);
        }
        if change.refunded == Some(true) {
            order.mark_refunded();
        }
        Ok(())
    };
    answer(&app, app.engine.shops.update_order(stored.id, edit).await?).await
}

pub async fn find(app: &App, caller: &Caller, id: &str) -> Result<StoredOrder, ApiError> {
    let missing = || ApiError::new(StatusCode::NOT_FOUND, "not_found", "no order has this id");
    app.engine
        .store()
        .order(stored_id(id).ok_or_else(missing)?)
        .await?
        .filter(|it| caller.0.has_shop(&it.order.shop))
        .ok_or_else(missing)
}

pub fn minor_units(amount: &str) -> Option<u64> {
    let (whole, hundredths) = amount.split_once('.').unwrap_or((amount, ""));
    (!whole.is_empty() && hundredths.len() <= 2)
        .then(|| format!("{whole}{hundredths:0<2}").parse().ok())?
}
