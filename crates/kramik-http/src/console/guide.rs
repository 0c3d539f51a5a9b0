//! The steps from a new shop to a connected one.

use super::page::Step;
use crate::App;

/// None for a shop that has an account, or that the config declares.
pub fn steps(app: &App, shop: &str, path: &str) -> Vec<Step> {
    let registry = app.engine.registry();
    let is_new = registry.shop_options(shop).is_some_and(|it| it.is_stored)
        && registry.accounts_of(Some(shop)).is_empty();
    let Some(shop) = registry.shop(shop).filter(|_| is_new) else { return Vec::new() };
    let profile = shop.profile();
    let all = [
        ("Products", "catalogue", !shop.catalog().products.is_empty()),
        ("Delivery", "settings/delivery", !profile.delivery.is_empty() || profile.checkout.pickup),
        ("Test chat", "test-chat", path.contains("/connect")),
        ("Connect", "connect", false),
    ];
    let next = all.iter().find(|it| !it.2).map(|it| it.0);
    let step = |(label, path, is_done)| {
        let state = if is_done {
            "done"
        } else if Some(label) == next {
            "next"
        } else {
            ""
        };
        Step { label, path, state }
    };
    all.map(step).into()
}
