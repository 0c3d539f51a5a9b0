//! What the shop tells its owner.

use kramik_commerce::Money;
use kramik_core::job::Alert;
use kramik_core::order::Order;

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

/// `reason` completes "a customer …".
pub fn person_needed(shop: &Shop, reason: &str, words: &str, cart: Option<&str>) -> Alert {
    let quote =
        if words.is_empty() { String::new() } else { format!(": \"{words:.LONGEST_QUOTE$}\"") };
    let cart = cart.map(|cart| format!(". Their cart: {cart}")).unwrap_or_default();
    alert("person_needed", shop, &format!("a customer {reason}{quote}{cart}"))
}
