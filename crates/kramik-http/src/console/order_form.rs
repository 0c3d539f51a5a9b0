//! Writing an order down from a chat or a phone call, and editing one.

use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use kramik_commerce::Money;
use kramik_commerce::catalog::{Product, Variant};
use kramik_core::ConversationId;
use kramik_core::order::{Order, OrderStatus};
use kramik_engine::OrderError;
use kramik_engine::keys::sha256;
use kramik_shop::owner::Refusal;
use kramik_shop::{OrderLine, OrderRequest, Shop};
use kramik_store::{NO_CONVERSATION, StoreError, StoredOrder};

use super::catalogue::{item_name, search};
use super::chat::ChatPage;
use super::error::{Outcome, Problem};
use super::filters;
use super::form::{PathParams, Posted, Typed, amount, whole_number};
use super::one_order::{Numbered, find, money};
use super::orders::with_export_warning;
use super::page::{Page, ShopPage};
use crate::{App, Shared};

const EMPTY_LINES: usize = 3;
const REPEAT_WITHIN: Duration = Duration::from_mins(10);
const DOUBLE_TAP: Duration = Duration::from_secs(10);
/// With more than this, the list would make the page heavy, and the owner types an item's words.
const MOST_SUGGESTED: usize = 600;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/shops/{shop}/orders/new", get(show_new).post(create))
        .route("/shops/{shop}/inbox/{chat}/order", get(show_for_chat).post(create_for_chat))
        .route("/shops/{shop}/orders/{number}/edit", get(show_edit).post(edit))
}

#[derive(Template)]
#[template(path = "order_form.html")]
struct Form<'a> {
    page: &'a Page,
    order: Option<&'a Order>,
    typed: Typed,
    suggestions: Vec<String>,
    problem: Option<String>,
}

/// The one variant that the words name exactly, or else the one that holds them all.
fn line_for(shop: &Shop, words: &str) -> Result<OrderLine, Refusal> {
    let mut found = search(&shop.catalog().products, words);
    let is_exact = |name: String| name.to_lowercase() == words.to_lowercase();
    if found.iter().any(|it| is_exact(item_name(&it.0.name, &it.1.label()))) {
        found.retain(|it| is_exact(item_name(&it.0.name, &it.1.label())));
    }
    match found[..] {
        [(product, variant)] => Ok(OrderLine {
            product: product.id.clone(),
            variant: Some(variant.key()),
            ..OrderLine::default()
        }),
        [] => Err(Refusal(format!("nothing in the catalogue is called “{words:.60}”"))),
        _ => {
            // Only its id tells a product from one of the same name.
            let name = |(product, variant): &(&Product, &Variant)| {
                let name = item_name(&product.name, &variant.label());
                match found.iter().any(|it| it.0.name == product.name && it.0.id != product.id) {
                    true => format!("{name} {}", product.id),
                    false => name,
                }
            };
            let names: Vec<_> = found.iter().take(6).map(name).collect();
            Err(Refusal(format!("“{words:.60}” fits several items: {}", names.join("; "))))
        }
    }
}

fn request(shop: &Shop, typed: &Typed, old: Option<&Order>) -> Result<OrderRequest, Refusal> {
    let quantity = |text: &str| {
        whole_number(text).ok_or_else(|| Refusal("write each quantity as a whole number".into()))
    };
    let mut lines = Vec::new();
    for at in 0..typed.count("product") {
        let (product, variant) = (typed.nth("product", at), typed.nth("variant", at));
        // An item that the order has keeps the price that it was sold at.
        let sold = old.and_then(|order| {
            order.items.iter().find(|it| it.product == product && it.variant == variant)
        });
        let line = sold.map_or(
            OrderLine {
                product: product.into(),
                variant: Some(variant.into()),
                ..OrderLine::default()
            },
            OrderLine::of,
        );
        lines.push(OrderLine { quantity: quantity(typed.nth("kept", at))?, ..line });
    }
    for at in (0..typed.count("item")).filter(|&at| !typed.nth("item", at).is_empty()) {
        lines.push(OrderLine {
            quantity: quantity(typed.nth("quantity", at))?,
            ..line_for(shop, typed.nth("item", at))?
        });
    }
    lines.retain(|line| line.quantity > 0);
    if typed.has("pickup")
        && !typed.get("address").is_empty()
        && old.is_none_or(|it| it.address != typed.get("address"))
    {
        return Err(Refusal("it has an address and is also picked up; clear one of them".into()));
    }
    let address = (!typed.has("pickup")).then(|| typed.get("address").to_owned());
    let delivery_charge = match typed.get("delivery") {
        "" => old
            .filter(|it| !it.is_pickup && Some(&it.address) == address.as_ref())
            .map(|it| it.delivery_charge),
        text => Some(
            amount(text)
                .ok_or_else(|| Refusal("write the amount as a number, such as 250".into()))?,
        ),
    };
    Ok(OrderRequest {
        name: typed.get("name").into(),
        phone: typed.get("phone").into(),
        other_phone: typed.get("other_phone").into(),
        address,
        note: typed.get("note").into(),
        lines,
        delivery_charge: delivery_charge.map(Money::from_minor),
    })
}

fn add_line(typed: &mut Typed, line: &OrderLine, name: String) {
    let at = typed.count("product");
    typed.set(format!("product{at}"), &line.product);
    typed.set(format!("variant{at}"), line.variant.as_deref().unwrap_or_default());
    typed.set(format!("label{at}"), name);
    typed.set(format!("kept{at}"), line.quantity);
}

/// Changes with the parts of the order that this form shows.
fn version(order: &Order) -> String {
    let Order { items, name, phone, other_phone, address, note, total, .. } = order;
    format!(
        "{:.16}",
        sha256(&format!("{:?}", (items, name, phone, other_phone, address, note, total)))
    )
}

fn draw(page: &ShopPage, order: Option<&Order>, typed: Typed, refusal: Option<Refusal>) -> Outcome {
    let products = page.shop.catalog().products.iter();
    let items = products.flat_map(|product| {
        product.variants.iter().map(|it| item_name(&product.name, &it.label()))
    });
    let (suggestions, problem) =
        (items.take(MOST_SUGGESTED).collect(), refusal.map(|it| format!("Not saved: {it}.")));
    let form = Form { page, order, typed, suggestions, problem };
    if form.problem.is_some() { page.render_refused(&form) } else { page.render(&form) }
}

fn refusal(error: OrderError) -> Result<Refusal, Problem> {
    match error {
        OrderError::Store(error) => Err(error.into()),
        error => Ok(Refusal(error.to_string())),
    }
}

async fn show_new(page: ShopPage) -> Outcome {
    draw(&page, None, Typed::default(), None)
}

async fn show_for_chat(page: ShopPage, open: ChatPage) -> Outcome {
    let (mut typed, customer) = (Typed::default(), &open.customer);
    typed.set("name", customer.chat.name.as_deref().unwrap_or_default());
    if let Some(last) = customer.chat.orders.first() {
        [("name", &last.name), ("phone", &last.phone), ("address", &last.address)]
            .into_iter()
            .for_each(|it| typed.set(it.0, it.1));
    }
    if let Some(dialogue) = &customer.dialogue {
        for (name, given) in ["name", "phone", "address"].into_iter().zip(dialogue.contact()) {
            given.into_iter().for_each(|it| typed.set(name, it));
        }
        for line in page.shop.lines_in_cart(dialogue) {
            let Some(product) = page.shop.product(&line.product) else { continue };
            let variant = product.variants.iter().find(|it| Some(it.key()) == line.variant);
            add_line(
                &mut typed,
                &line,
                item_name(&product.name, &variant.map(|it| it.label()).unwrap_or_default()),
            );
        }
    }
    draw(&page, None, typed, None)
}

/// After Back, the form is drawn anew and filled in again, so its nonce does not show the repeat.
async fn saved_just_now(
    page: &ShopPage,
    app: &App,
    request: &OrderRequest,
) -> Result<Option<Order>, StoreError> {
    let Ok(new) = page.shop.manual_order(request, &Default::default(), page.now) else {
        return Ok(None);
    };
    let is_the_same = |old: &Order| {
        old.status != OrderStatus::Cancelled
            && page.now.since(old.placed_at) < REPEAT_WITHIN
            && (old.contents(), &old.phone, &old.address)
                == (new.contents(), &new.phone, &new.address)
    };
    let found = app.engine.store().search_orders(&new.shop, &new.phone).await?;
    Ok(found.into_iter().map(|it| it.order).find(is_the_same))
}

async fn place(page: &ShopPage, app: &App, chat: ConversationId, posted: Posted<Typed>) -> Outcome {
    let request = match request(&page.shop, &posted.form, None) {
        Ok(request) => request,
        Err(cause) => return draw(page, None, posted.form, Some(cause)),
    };
    let saved = match saved_just_now(page, app, &request).await? {
        Some(order) => Ok(order),
        None => {
            let key = format!("console {} {request:?}", posted.nonce);
            let (shops, shop) = (&app.engine.shops, &page.shop.profile().id);
            shops.create_order(shop, chat, &request, Some(&key), false).await.map(|it| it.order)
        }
    };
    let order = match saved {
        Ok(order) => order,
        Err(error) => return draw(page, None, posted.form, Some(refusal(error)?)),
    };
    let news = match page.now.since(order.placed_at) > DOUBLE_TAP {
        true => format!("Order #{} is saved already. Edit it to add more.", order.number),
        false => format!("Order #{} is saved, for {}.", order.number, money(&order, order.total)),
    };
    page.done(&format!("orders/{}", order.number), news)
}

async fn create(page: ShopPage, State(app): Shared, posted: Posted<Typed>) -> Outcome {
    place(&page, &app, NO_CONVERSATION, posted).await
}

async fn create_for_chat(
    page: ShopPage,
    open: ChatPage,
    State(app): Shared,
    posted: Posted<Typed>,
) -> Outcome {
    place(&page, &app, open.customer.chat.id, posted).await
}

async fn show_edit(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
) -> Outcome {
    let (order, mut typed) = (find(&page, &app, path).await?.order, Typed::default());
    let (other_phone, note) =
        (order.other_phone.clone().unwrap_or_default(), order.note.clone().unwrap_or_default());
    for (name, value) in [
        ("name", &order.name),
        ("phone", &order.phone),
        ("other_phone", &other_phone),
        ("note", &note),
    ] {
        typed.set(name, value);
    }
    if order.is_pickup {
        typed.set("pickup", "on")
    } else {
        typed.set("address", &order.address)
    }
    order
        .items
        .iter()
        .for_each(|it| add_line(&mut typed, &OrderLine::of(it), item_name(&it.name, &it.label)));
    draw(&page, Some(&order), typed, None)
}

async fn apply(
    page: &ShopPage,
    app: &App,
    stored: &StoredOrder,
    typed: &Typed,
) -> Result<(), OrderError> {
    let request = request(&page.shop, typed, Some(&stored.order))?;
    if typed.get("version") == version(&stored.order) {
        return app.engine.shops.edit_order(stored, &request).await;
    }
    // The same form may have been sent before, and made this very change.
    let has_line = |line: &OrderLine| {
        let is_it = |product: &String, variant: Option<&String>| {
            *product == line.product && variant == line.variant.as_ref()
        };
        let asked: u32 = request
            .lines
            .iter()
            .filter(|it| is_it(&it.product, it.variant.as_ref()))
            .map(|it| it.quantity)
            .sum();
        asked
            == stored
                .order
                .items
                .iter()
                .filter(|it| is_it(&it.product, Some(&it.variant)))
                .map(|it| it.quantity)
                .sum::<u32>()
    };
    let mut same = request.clone();
    same.lines = stored.order.items.iter().map(OrderLine::of).collect();
    let has_same_items = request.lines.iter().all(has_line) && same.lines.iter().all(has_line);
    match page.shop.edited_order(&stored.order, &same, &Default::default()) {
        Ok(order) if has_same_items && version(&order) == version(&stored.order) => Ok(()),
        _ => Err(Refusal(
            "the order has changed since the page was loaded; save again to replace it".into(),
        )
        .into()),
    }
}

async fn edit(
    page: ShopPage,
    State(app): Shared,
    PathParams(path): PathParams<Numbered>,
    posted: Posted<Typed>,
) -> Outcome {
    loop {
        let stored = find(&page, &app, path).await?;
        match apply(&page, &app, &stored, &posted.form).await {
            Ok(()) => break,
            Err(OrderError::Store(StoreError::Conflict))
                if find(&page, &app, path).await? != stored => {}
            Err(error) => {
                return draw(&page, Some(&stored.order), posted.form, Some(refusal(error)?));
            }
        }
    }
    let order = find(&page, &app, path).await?.order;
    let news = format!("Order #{} is saved, for {}.", order.number, money(&order, order.total));
    page.done(&format!("orders/{}", order.number), with_export_warning(&order, news))
}
