//! A shop's orders by status or by search, and the owner's changes to their status and payment.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use kramik_commerce::Money;
use kramik_core::Timestamp;
use kramik_core::order::{Booking, NoticeState, Order, OrderStatus};
use kramik_engine::{Fulfilment, OrderError};
use kramik_store::{Export, NO_CONVERSATION, StoreError, StoredOrder};
use serde::Deserialize;

use super::error::{Outcome, Problem};
use super::filters;
use super::form::search_words;
use super::form::{Params, PathParams, Posted, amount};
use super::one_order::{Numbered, find, money};
use super::page::{Page, ShopPage, encoded};
use super::parcels;
use crate::api::after_order::earlier_returns;
use crate::api::export;
use crate::{App, Shared};

const PER_PAGE: usize = 30;
const MOST_COUNTED: usize = 1000;
/// How long the list waits for NCM's branches and rates, the first time that they are needed.
const COURIER_PATIENCE: Duration = Duration::from_millis(300);
const EXPORTS_OFFERED: usize = 10;
const STATUSES: [OrderStatus; 6] = [
    OrderStatus::Placed,
    OrderStatus::AwaitingAdvance,
    OrderStatus::Confirmed,
    OrderStatus::Dispatched,
    OrderStatus::Delivered,
    OrderStatus::Cancelled,
];

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/shops/{shop}/orders", get(list))
        .route("/shops/{shop}/orders/{number}/undo", post(undo))
        .route("/shops/{shop}/orders/{number}/erase", post(erase))
        .route("/shops/{shop}/orders/{number}", get(show).post(change))
}

pub fn label(status: &OrderStatus) -> &'static str {
    match status {
        OrderStatus::AwaitingAdvance => "Advance due",
        OrderStatus::Placed => "New",
        OrderStatus::Confirmed => "Confirmed",
        OrderStatus::Dispatched => "Dispatched",
        OrderStatus::Delivered => "Delivered",
        OrderStatus::Cancelled => "Cancelled",
    }
}

/// The usual next status, and the word on its button.
fn next_step(order: &Order) -> Option<(OrderStatus, &'static str)> {
    match order.status {
        _ if order.returned.is_some() => None,
        OrderStatus::Placed => Some((OrderStatus::Confirmed, "Confirm")),
        OrderStatus::Confirmed => Some((OrderStatus::Dispatched, "Dispatch")),
        OrderStatus::Dispatched => Some((OrderStatus::Delivered, "Mark delivered")),
        _ => None,
    }
}

/// What is likely to have been paid in all, once the next payment has come.
fn next_payment(order: &Order) -> String {
    let due = if order.paid < order.advance { order.advance } else { order.total };
    Money::from_minor(due).to_string().trim_end_matches(".00").to_owned()
}

#[derive(Template)]
#[template(path = "orders.html")]
struct List<'a> {
    page: &'a Page,
    /// The status whose orders are listed. `None` for a search, and on the page of one order.
    shown: Option<OrderStatus>,
    /// Each status with its count, which is blank where it would only ever grow.
    statuses: Vec<(OrderStatus, String)>,
    orders: Vec<StoredOrder>,
    older: Option<i64>,
    exports: Exports,
    search: String,
    /// The order that has just left this list, so that the change can be undone.
    changed: Option<Order>,
    parcels: Parcels,
}

/// What the cards need to offer a booking, and to warn of a buyer's earlier returns.
struct Parcels {
    has_ncm: bool,
    /// By order number: the suggested branch.
    branches: BTreeMap<u32, String>,
    rates: BTreeMap<String, u64>,
    returns: Vec<(u32, String)>,
}

async fn parcels_of(
    page: &ShopPage,
    app: &App,
    orders: &[StoredOrder],
) -> Result<Parcels, Problem> {
    let profile = page.shop.profile();
    let (has_ncm, all) =
        (profile.courier.ncm.is_some(), parcels::branches(page, app, COURIER_PATIENCE).await);
    let bookable = orders.iter().map(|it| &it.order).filter(|it| {
        it.status == OrderStatus::Confirmed && it.shipment.is_none() && parcels::can_book(it)
    });
    let branches: BTreeMap<_, _> = bookable
        .filter_map(|it| Some((it.number, Fulfilment::suggested_branch(&all, it)?)))
        .collect();
    let rates =
        parcels::rates(page, app, branches.values().cloned().collect(), COURIER_PATIENCE).await;
    Ok(Parcels {
        has_ncm,
        branches,
        rates,
        returns: app.engine.store().returns(&profile.id).await?,
    })
}

/// The latest notice, if it has not reached the customer.
fn unsent_notice(order: &Order, now: &Timestamp) -> Option<&'static str> {
    let notice = order.notices.last()?;
    match notice.state {
        NoticeState::Held if !order.is_stale(notice, *now) => Some(
            "The customer has not been told, since their chat is over 24 hours old. It goes when they next write.",
        ),
        NoticeState::Held | NoticeState::Dropped => {
            Some("The customer was not told. Call them if they need to know.")
        }
        NoticeState::Due if now.since(notice.at) > Duration::from_mins(1) => {
            Some("The customer was not told. Call them if they need to know.")
        }
        _ => None,
    }
}

/// What the export menu offers.
struct Exports {
    earlier: Vec<Export>,
    /// If one file cannot hold all the ready orders, the id after which each further file begins.
    further_files: Vec<i64>,
}

async fn counts(page: &ShopPage, app: &App) -> Result<Vec<(OrderStatus, String)>, Problem> {
    let mut counts = Vec::new();
    for status in STATUSES {
        let count = match status {
            OrderStatus::Delivered | OrderStatus::Cancelled => 0,
            _ => {
                app.engine
                    .store()
                    .count_orders(&page.shop.profile().id, status, MOST_COUNTED)
                    .await?
            }
        };
        let text = match count {
            0 => String::new(),
            MOST_COUNTED => format!("{}+", MOST_COUNTED - 1),
            count => count.to_string(),
        };
        counts.push((status, text));
    }
    Ok(counts)
}

async fn latest_exports(page: &ShopPage, app: &App) -> Result<Exports, Problem> {
    let (store, shop) = (app.engine.store(), &page.shop.profile().id);
    Ok(Exports {
        earlier: store.exports(Some(shop.clone()), EXPORTS_OFFERED).await?,
        further_files: store.later_runs_of_ready_orders(shop, export::MOST_ROWS).await?,
    })
}

#[derive(Deserialize)]
struct Filter {
    #[serde(default)]
    status: OrderStatus,
    before: Option<i64>,
    #[serde(default)]
    q: String,
    changed: Option<u32>,
}

async fn list(page: ShopPage, State(app): Shared, Params(filter): Params<Filter>) -> Outcome {
    let (shop, before, store) =
        (&page.shop.profile().id, filter.before.unwrap_or(i64::MAX), app.engine.store());
    let search = filter.q.trim().trim_start_matches('#').to_owned();
    let mut orders = match search.is_empty() {
        true => store.orders_with_status(shop, filter.status, before, PER_PAGE + 1).await?,
        false => found(&app, shop, &search, before).await?,
    };
    let older = (orders.len() > PER_PAGE).then(|| orders[PER_PAGE - 1].id);
    orders.truncate(PER_PAGE);
    let changed = match filter.changed.filter(|_| page.flash.is_some()) {
        Some(number) => store
            .order_numbered(shop, number)
            .await?
            .map(|it| it.order)
            .filter(|it| it.status != filter.status),
        None => None,
    };
    let (statuses, exports) = (counts(&page, &app).await?, latest_exports(&page, &app).await?);
    page.render(&List {
        parcels: parcels_of(&page, &app, &orders).await?,
        page: &page,
        shown: search.is_empty().then_some(filter.status),
        statuses,
        orders,
        older,
        exports,
        search,
        changed,
    })
}

/// The order with that number comes first, ahead of those that only hold its digits.
async fn found(
    app: &App,
    shop: &str,
    search: &str,
    before: i64,
) -> Result<Vec<StoredOrder>, StoreError> {
    let store = app.engine.store();
    let numbered = match search.parse() {
        Ok(number) if before == i64::MAX => store.order_numbered(shop, number).await?,
        _ => None,
    };
    let mut orders = store.search_orders(shop, &search_words(search)).await?;
    orders.retain(|it| it.id < before && it.order.number.to_string() != search);
    Ok(numbered.into_iter().chain(orders).collect())
}

async fn show(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
) -> Outcome {
    let (orders, statuses) = (vec![find(&page, &app, path).await?], counts(&page, &app).await?);
    let exports = latest_exports(&page, &app).await?;
    page.render(&List {
        parcels: parcels_of(&page, &app, &orders).await?,
        page: &page,
        shown: None,
        statuses,
        orders,
        older: None,
        exports,
        search: String::new(),
        changed: None,
    })
}

#[derive(Deserialize)]
struct Change {
    /// The status on the page that the owner was looking at.
    was: OrderStatus,
    /// The payment on that page, in hundredths.
    was_paid: Option<u64>,
    status: Option<OrderStatus>,
    paid: Option<String>,
    /// The customer is not told of the new status.
    quiet: Option<String>,
}

/// What the owner is told after a change. The courier works from the sheet as it was exported.
pub fn with_export_warning(order: &Order, news: String) -> String {
    match (order.parcel().filter(|it| it.is_followed), order.exported_at) {
        (Some(_), _) => format!("{news} It was booked before this change, so tell the courier."),
        (_, Some(_)) => format!("{news} It was exported before this change, so tell the courier."),
        _ if order.status == OrderStatus::Dispatched => {
            format!("{news} It was sent before this change, so tell the courier.")
        }
        _ => news,
    }
}

fn news_of_status(order: &Order) -> String {
    let news = format!("Order #{} is {}.", order.number, label(&order.status).to_lowercase());
    if order.status == OrderStatus::Cancelled { with_export_warning(order, news) } else { news }
}

/// Returns the order as it then is, or why it was not changed. A change that has been made already
/// succeeds, so the form can be sent twice.
async fn apply(
    page: &ShopPage,
    app: &App,
    number: u32,
    form: &Change,
) -> Result<Result<Order, String>, Problem> {
    let paid = match form.paid.as_deref().map(amount) {
        Some(None) => return Ok(Err("write the amount as a number, such as 250".into())),
        paid => paid.flatten(),
    };
    loop {
        let stored = find(page, app, Numbered { number }).await?;
        let order = &stored.order;
        if form.status.is_none_or(|it| it == order.status) && paid.is_none_or(|it| it == order.paid)
        {
            return Ok(Ok(stored.order));
        } else if order.status != form.was {
            return Ok(Err(format!(
                "it has become “{}” since the page was loaded",
                label(&order.status)
            )));
        } else if paid.is_some() && form.was_paid.is_some_and(|it| it != order.paid) {
            return Ok(Err(format!(
                "{} has been marked as paid since the page was loaded",
                money(order, order.paid)
            )));
        }
        let mut changed = match order.changed(page.now, form.status, paid) {
            Ok(changed) => changed,
            Err(cause) => return Ok(Err(cause.into())),
        };
        if form.status.is_some() && form.quiet.is_none() && stored.conversation != NO_CONVERSATION {
            changed.tell_status(page.now);
        }
        match app.engine.shops.change_order(&stored, changed.clone()).await {
            Err(StoreError::Conflict) => {}
            stored => return Ok(Ok(stored.map(|()| changed)?)),
        }
    }
}

async fn change(
    page: ShopPage,
    State(app): Shared,
    PathParams(Numbered { number }): PathParams<Numbered>,
    Posted { form, .. }: Posted<Change>,
) -> Outcome {
    let news = match apply(&page, &app, number, &form).await? {
        Ok(order) if form.paid.is_some() => with_export_warning(
            &order,
            format!("Order #{number} has {} paid.", money(&order, order.paid)),
        ),
        Ok(order) => news_of_status(&order),
        Err(cause) => {
            let (back, text) =
                (format!("orders/{number}"), format!("Order #{number} was not changed: {cause}."));
            return form.paid.map_or_else(
                || page.refused(&back, &text),
                |it| page.refused_field(&back, &text, ("paid", &it)),
            );
        }
    };
    page.done(&format!("orders?status={}&changed={number}", form.was.name()), news)
}

async fn undo(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
    Posted { form, .. }: Posted<Change>,
) -> Outcome {
    let (mut stored, number) = (find(&page, &app, path).await?, path.number);
    let back = format!("orders/{number}");
    if stored.order.status == form.was {
        match app.engine.shops.undo_status(&stored).await {
            Ok(_) | Err(OrderError::Store(StoreError::Conflict)) => {
                stored = find(&page, &app, path).await?
            }
            Err(OrderError::Store(error)) => return Err(error.into()),
            Err(cause) => {
                return page.refused(&back, format!("Order #{number} was not changed: {cause}."));
            }
        }
    }
    let news = news_of_status(&stored.order);
    page.done(
        &back,
        if stored.order.was_told(form.was) {
            format!("{news} The customer has been told otherwise, so write to them.")
        } else {
            news
        },
    )
}

async fn erase(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
    _: Posted,
) -> Outcome {
    app.engine.erasure.erase_order(find(&page, &app, path).await?.id).await?;
    page.done(&format!("orders/{}", path.number), "The customer's data is erased.")
}
