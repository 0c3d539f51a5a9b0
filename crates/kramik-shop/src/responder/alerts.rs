//! What the shop tells its owner.

use kramik_commerce::Money;
use kramik_core::job::Alert;
use kramik_core::order::Order;
use kramik_core::send::Failure;

use crate::Shop;

const LONGEST_QUOTE: usize = 400;

fn alert(kind: &str, shop: &Shop, news: &str) -> Alert {
    Alert::for_owner(kind, &shop.profile().id, format!("{}: {news}", shop.profile().name))
}

pub fn order_placed(shop: &Shop, order: &Order) -> Alert {
    let Order { number, name, phone, address, .. } = order;
    let total = shop.profile().currency.format(Money::from_minor(order.total));
    let contents = order.contents();
    let news = format!("new order #{number}, {total}. {contents}. {name}, {phone}, {address}");
    alert("order_placed", shop, &news)
}

pub fn order_cancelled(shop: &Shop, order: &Order) -> Alert {
    alert("order_cancelled", shop, &format!("the customer cancelled order #{}.", order.number))
}

/// `order` is the customer's latest.
pub fn reply_failed(
    shop: &Shop,
    order: Option<&Order>,
    cart: Option<String>,
    failure: &Failure,
    had_media: bool,
) -> Alert {
    let customer = order.map_or("a customer who is ordering".into(), |order| {
        format!("the customer of order #{} ({}, {})", order.number, order.name, order.phone)
    });
    // Kramik's own reason for not sending a photo can name a path on the server.
    let is_private = had_media && failure.code.is_none();
    let cause = if is_private { "its photo could not be sent" } else { &failure.reason };
    let cart = cart.map(|cart| format!(". Their cart: {cart}")).unwrap_or_default();
    alert("reply_failed", shop, &format!("a reply to {customer} failed: {cause}{cart}"))
}

/// `reason` completes "a customer …".
pub fn person_needed(shop: &Shop, reason: &str, words: &str, cart: Option<&str>) -> Alert {
    let quote =
        if words.is_empty() { String::new() } else { format!(": \"{words:.LONGEST_QUOTE$}\"") };
    let cart = cart.map(|cart| format!(". Their cart: {cart}")).unwrap_or_default();
    alert("person_needed", shop, &format!("a customer {reason}{quote}{cart}"))
}
