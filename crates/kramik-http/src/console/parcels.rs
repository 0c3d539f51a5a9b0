//! Booking parcels, recording another courier's, returns, refunds and packing slips.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use futures_util::future::join_all;
use kramik_core::Timestamp;
use kramik_core::order::{Booking, Order, OrderStatus};
use kramik_engine::{Branch, Fulfilment, ParcelRequest, ShipError};
use kramik_store::{StoreError, StoredOrder};

use super::error::{Outcome, Problem};
use super::filters;
use super::form::{Params, PathParams, Posted, Typed};
use super::one_order::{Numbered, find, money};
use super::page::{Page, ShopPage};
use crate::{App, Shared};

const MOST_AT_ONCE: usize = 100;
/// How long a page waits for NCM's rates. Those that come later are on the next page drawn.
const PATIENCE: Duration = Duration::from_secs(3);

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/shops/{shop}/orders/{number}/parcel", get(show).post(ship))
        .route("/shops/{shop}/orders/{number}/settle", post(settle))
        .route("/shops/{shop}/orders/book", get(show_all).post(book_all))
        .route("/shops/{shop}/orders/slips", get(slips))
}

/// Goes on in the background if it takes longer than `patience`, so that the next page has it.
async fn within<T: Default + Send + 'static>(
    patience: Duration,
    lookup: impl Future<Output = T> + Send + 'static,
) -> T {
    tokio::time::timeout(patience, tokio::spawn(lookup))
        .await
        .ok()
        .and_then(Result::ok)
        .unwrap_or_default()
}

pub async fn branches(page: &ShopPage, app: &App, patience: Duration) -> Arc<[Branch]> {
    let (fulfilment, shop) = (app.engine.fulfilment.clone(), page.shop.profile().id.clone());
    within(patience, async move { fulfilment.branches(&shop).await }).await
}

/// NCM's rate for each of these branches that it gives one for.
pub async fn rates(
    page: &ShopPage,
    app: &App,
    branches: BTreeSet<String>,
    patience: Duration,
) -> BTreeMap<String, u64> {
    let rate = async |branch: String| {
        let (fulfilment, shop) = (app.engine.fulfilment.clone(), page.shop.profile().id.clone());
        within(patience, async move { Some((fulfilment.rate(&shop, &branch).await?, branch)) })
            .await
    };
    join_all(branches.into_iter().map(rate))
        .await
        .into_iter()
        .flatten()
        .map(|(rate, branch)| (branch, rate))
        .collect()
}

pub fn can_book(order: &Order) -> bool {
    order.why_unshippable().is_none()
        && order.parcel().is_none()
        && order.status != OrderStatus::Dispatched
}

#[derive(Template)]
#[template(path = "parcel.html")]
struct Parcel<'a> {
    page: &'a Page,
    order: &'a Order,
    has_ncm: bool,
    branches: Arc<[Branch]>,
    typed: Typed,
    rate: Option<u64>,
    problem: Option<String>,
}

impl Parcel<'_> {
    /// NCM's reason for refusing this field. The empty name gives those about no field that is shown.
    fn reason(&self, field: &str) -> Option<String> {
        let Booking::Refused { reasons } = &self.order.shipment.as_ref()?.booking else {
            return None;
        };
        let is_shown = |name: &str| {
            ["name", "phone", "phone2", "address", "branch", "cod_charge"].contains(&name)
        };
        let own = reasons
            .iter()
            .filter(|(name, _)| *name == field || field.is_empty() && !is_shown(name));
        let own: Vec<_> = own
            .map(|(name, it)| if name == field { it.clone() } else { format!("{name}: {it}") })
            .collect();
        (!own.is_empty()).then(|| own.join("; "))
    }

    fn is_unknown(&self) -> bool {
        self.order.parcel().is_some_and(|it| matches!(it.booking, Booking::Unknown { .. }))
    }
}

async fn draw(
    page: &ShopPage,
    app: &App,
    order: &Order,
    mut typed: Typed,
    problem: Option<String>,
) -> Outcome {
    let branches = branches(page, app, PATIENCE).await;
    if typed.get("branch").is_empty() {
        let tried = order.shipment.as_ref().and_then(|it| it.branch.clone());
        typed.set(
            "branch",
            tried.or_else(|| Fulfilment::suggested_branch(&branches, order)).unwrap_or_default(),
        );
    }
    let branch = Some(typed.get("branch").to_uppercase())
        .filter(|name| branches.iter().any(|it| it.name == *name));
    let rate = rates(page, app, branch.into_iter().collect(), PATIENCE).await.into_values().next();
    let drawn = Parcel {
        page,
        order,
        has_ncm: page.shop.profile().courier.ncm.is_some(),
        branches,
        typed,
        rate,
        problem,
    };
    if drawn.problem.is_some() { page.render_refused(&drawn) } else { page.render(&drawn) }
}

async fn show(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
) -> Outcome {
    draw(&page, &app, &find(&page, &app, path).await?.order, Typed::default(), None).await
}

async fn ship(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
    Posted { form, .. }: Posted<Typed>,
) -> Outcome {
    let (stored, fulfilment, number) =
        (find(&page, &app, path).await?, &app.engine.fulfilment, path.number);
    if form.has("rate") {
        return draw(&page, &app, &stored.order, form, None).await;
    }
    let request = ParcelRequest {
        branch: form.get("branch").into(),
        courier: form.get("courier").into(),
        tracking: form.get("tracking").into(),
        replaces: form.get("replaces").parse().ok().map(Timestamp::from_millis),
        is_quiet: form.has("quiet"),
    };
    let order = match fulfilment.ship(&stored, &request).await {
        Ok(shipped) => fulfilment.outcome(shipped).await?.order,
        Err(ShipError::Store(error)) => return Err(error.into()),
        Err(cause) => {
            return draw(
                &page,
                &app,
                &stored.order,
                form,
                Some(format!("Order #{number} was not changed: {cause}.")),
            )
            .await;
        }
    };
    let list = format!("orders?status={}", stored.order.status.name());
    match order.shipment.as_ref().map(|it| (&it.booking, &it.courier)) {
        Some((Booking::Booked, courier)) => {
            page.done(&list, format!("Order #{number} goes with {courier}."))
        }
        Some((Booking::Queued | Booking::Calling, _)) => page.done(
            &list,
            "NCM has not answered yet. The booking goes on, and you are told if it fails.",
        ),
        _ => page
            .refused(&format!("orders/{number}/parcel"), format!("Order #{number} is not booked.")),
    }
}

async fn settle(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
    Posted { form, .. }: Posted<Typed>,
) -> Outcome {
    let change = |order: &mut Order, _: &mut _| {
        match form.get("action") {
            "returned" if order.returned.is_some() || order.status == OrderStatus::Dispatched => {
                order.note_return(page.now)
            }
            "restock" | "write_off" if order.returned.is_some() => {
                order.close_return(page.now, form.get("action") == "restock")
            }
            "same_payment" => order.match_with_marked(form.get("payment")),
            "courier_told" if form.get("amount") == order.to_collect().to_string() => {
                let amount = order.to_collect();
                order.shipment.iter_mut().for_each(|parcel| parcel.to_collect = amount);
            }
            // A payment that came after the page was drawn has not been refunded.
            "refunded"
                if order.refund_due() == 0
                    || form.get("amount") == order.refund_due().to_string() =>
            {
                order.mark_refunded()
            }
            _ => return Err(Problem::from(StoreError::Conflict)),
        }
        Ok(())
    };
    app.engine.shops.update_order(find(&page, &app, path).await?.id, change).await?;
    page.done(&format!("orders/{}", path.number), "Saved.")
}

#[derive(Template)]
#[template(path = "book.html")]
struct BookAll<'a> {
    page: &'a Page,
    /// Each with its suggested branch.
    orders: Vec<(Order, String)>,
    branches: Arc<[Branch]>,
    rates: BTreeMap<String, u64>,
}

async fn confirmed(
    page: &ShopPage,
    app: &App,
    is_wanted: fn(&Order) -> bool,
) -> Result<Vec<StoredOrder>, StoreError> {
    let (mut all, mut before) = (Vec::new(), i64::MAX);
    while all.len() < MOST_AT_ONCE {
        let some = app
            .engine
            .store()
            .orders_with_status(
                &page.shop.profile().id,
                OrderStatus::Confirmed,
                before,
                MOST_AT_ONCE,
            )
            .await?;
        let Some(last) = some.last() else { break };
        before = last.id;
        all.extend(some.into_iter().filter(|it| is_wanted(&it.order)));
    }
    all.truncate(MOST_AT_ONCE);
    Ok(all)
}

async fn show_all(page: ShopPage, State(app): Shared) -> Outcome {
    let branches = branches(&page, &app, PATIENCE).await;
    let suggest = |it: StoredOrder| {
        let branch = Fulfilment::suggested_branch(&branches, &it.order).unwrap_or_default();
        (it.order, branch)
    };
    let orders: Vec<_> = confirmed(&page, &app, can_book).await?.into_iter().map(suggest).collect();
    let rates = rates(
        &page,
        &app,
        orders.iter().map(|it| it.1.clone()).filter(|it| !it.is_empty()).collect(),
        PATIENCE,
    )
    .await;
    page.render(&BookAll { page: &page, orders, branches, rates })
}

/// Books only the orders that the form showed, and leaves out those with no branch.
async fn book_all(
    page: ShopPage,
    State(app): Shared,
    Posted { form, .. }: Posted<Typed>,
) -> Outcome {
    let (fulfilment, mut queued, mut asked) = (&app.engine.fulfilment, Vec::new(), 0);
    for at in (0..form.count("order")).filter(|at| !form.nth("branch", at).is_empty()) {
        let number = form.nth("order", at).parse().map_err(|_| Problem::not_found())?;
        let request =
            ParcelRequest { branch: form.nth("branch", at).into(), ..ParcelRequest::default() };
        asked += 1;
        match fulfilment.ship(&find(&page, &app, Numbered { number }).await?, &request).await {
            Ok(stored) => queued.push(fulfilment.outcome(stored)),
            Err(ShipError::Store(error)) => return Err(error.into()),
            Err(_) => {}
        }
    }
    let outcomes = join_all(queued).await;
    let booked = outcomes
        .iter()
        .flatten()
        .filter(|it| it.order.parcel().is_some_and(|it| it.booking == Booking::Booked))
        .count();
    match booked == asked && asked > 0 {
        true => page.done("orders?status=confirmed", format!("Parcels booked: {booked}.")),
        false => page.refused(
            "orders?status=confirmed",
            format!("Parcels booked: {booked} of {asked}. Each of the others says why."),
        ),
    }
}

#[derive(Template)]
#[template(path = "slips.html")]
struct Slips<'a> {
    page: &'a Page,
    contact: &'a str,
    orders: Vec<StoredOrder>,
}

async fn slips(page: ShopPage, State(app): Shared, Params(query): Params<Typed>) -> Outcome {
    let orders = match query.get("order").parse() {
        Ok(number) => vec![find(&page, &app, Numbered { number }).await?],
        Err(_) => confirmed(&page, &app, Order::has_customer).await?,
    };
    let contact = page
        .shop
        .profile()
        .info
        .contact
        .as_ref()
        .and_then(|it| it.get(kramik_shop::Language::English));
    page.render(&Slips { page: &page, contact: contact.unwrap_or_default(), orders })
}
