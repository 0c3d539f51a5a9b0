//! A shop's orders by status, the owner's changes to them, and the courier's sheet.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use kramik_commerce::{Currency, Money};
use kramik_core::order::{Order, OrderStatus};
use kramik_store::{Export, StoredOrder};
use serde::Deserialize;

use super::error::{Outcome, Problem};
use super::form::{Params, PathParams, Posted};
use super::page::{Page, ShopPage};
use crate::api::{self, export};
use crate::courier::Format;
use crate::{App, Shared};

const PER_PAGE: usize = 30;
const MOST_COUNTED: usize = 1000;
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
        .route("/shops/{shop}/orders/export", post(download))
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

fn money(order: &Order, minor: impl std::borrow::Borrow<u64>) -> String {
    let currency: Currency = order.currency.parse().unwrap_or_default();
    currency.format(Money::from_minor(*minor.borrow()))
}

#[derive(Template)]
#[template(path = "orders.html")]
struct List<'a> {
    page: &'a Page,
    /// The status whose orders are listed. `None` on the page of one order.
    shown: Option<OrderStatus>,
    /// Each status with its count, which is blank where it would only ever grow.
    statuses: Vec<(OrderStatus, String)>,
    orders: Vec<StoredOrder>,
    older: Option<i64>,
    exports: Exports,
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
}

async fn list(page: ShopPage, State(app): Shared, Params(filter): Params<Filter>) -> Outcome {
    let (shop, before) = (&page.shop.profile().id, filter.before.unwrap_or(i64::MAX));
    let mut orders =
        app.engine.store().orders_with_status(shop, filter.status, before, PER_PAGE + 1).await?;
    let older = (orders.len() > PER_PAGE).then(|| orders[PER_PAGE - 1].id);
    orders.truncate(PER_PAGE);
    let (statuses, exports) = (counts(&page, &app).await?, latest_exports(&page, &app).await?);
    page.render(&List { page: &page, shown: Some(filter.status), statuses, orders, older, exports })
}

#[derive(Deserialize)]
struct Numbered {
    number: u32,
}

async fn find(page: &ShopPage, app: &App, path: Numbered) -> Result<StoredOrder, Problem> {
    let found = app.engine.store().order_numbered(&page.shop.profile().id, path.number).await?;
    found.ok_or_else(Problem::not_found)
}

async fn show(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
) -> Outcome {
    let (orders, statuses) = (vec![find(&page, &app, path).await?], counts(&page, &app).await?);
    let exports = latest_exports(&page, &app).await?;
    page.render(&List { page: &page, shown: None, statuses, orders, older: None, exports })
}

#[derive(Deserialize)]
struct Change {
    /// The status on the page that the owner was looking at.
    was: OrderStatus,
    status: Option<OrderStatus>,
    paid: Option<String>,
}

async fn change(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
    Posted { form, .. }: Posted<Change>,
) -> Outcome {
    let stored = find(&page, &app, path).await?;
    let (order, number) = (&stored.order, stored.order.number);
    let refuse = |cause: &str| {
        page.refused(
            &format!("orders/{number}"),
            format!("Order #{number} was not changed: {cause}."),
        )
    };
    if order.status != form.was {
        return refuse(&format!(
            "it has become “{}” since the page was loaded",
            label(&order.status)
        ));
    }
    let paid = match form.paid.as_deref().map(amount) {
        Some(None) => return refuse("write the amount as a number, such as 250"),
        paid => paid.flatten(),
    };
    let changed = match order.changed(page.now, form.status, paid) {
        Ok(changed) => changed,
        Err(cause) => return refuse(cause),
    };
    let news = match paid {
        Some(paid) => format!("Order #{number} has {} paid.", money(&changed, paid)),
        None => format!("Order #{number} is {}.", label(&changed.status).to_lowercase()),
    };
    app.engine.shops.change_order(&stored, changed).await?;
    page.done(&format!("orders?status={}", form.was.name()), news)
}

/// Reads `1,250` and `१२५०`.
fn amount(typed: &str) -> Option<u64> {
    let ascii = |letter: char| match letter {
        '०'..='९' => char::from_digit(letter as u32 - '०' as u32, 10),
        ',' => None,
        _ => Some(letter),
    };
    api::orders::minor_units(&typed.trim().chars().filter_map(ascii).collect::<String>())
}

#[derive(Deserialize)]
struct Download {
    format: Format,
    columns: String,
    /// `true` for the new orders, `false` for all that are ready, the id after which a further file
    /// of those begins, or the id of an earlier export.
    #[serde(rename = "only_new")]
    which: String,
}

async fn download(
    page: ShopPage,
    State(app): Shared,
    Posted { form, .. }: Posted<Download>,
) -> Outcome {
    let shop = Some(page.shop.profile().id.clone());
    let options = export::Options { shop, format: form.format, columns: Some(form.columns) };
    Ok(match form.which.as_str() {
        "true" => export::export_new(&app, options).await?.file,
        "false" => export::export_ready(&app, options, 0).await?.0,
        id if let Ok(after) = id.parse() => export::export_ready(&app, options, after).await?.0,
        batch => export::export_again(&app, options, batch).await?,
    })
}
