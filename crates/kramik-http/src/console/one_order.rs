//! What the pages about an order share.

use kramik_commerce::{Currency, Money};
use kramik_core::order::Order;
use kramik_store::StoredOrder;
use serde::Deserialize;

use super::error::Problem;
use super::page::ShopPage;
use crate::App;

#[derive(Clone, Copy, Deserialize)]
pub struct Numbered {
    pub number: u32,
}

pub async fn find(page: &ShopPage, app: &App, path: Numbered) -> Result<StoredOrder, Problem> {
    let found = app.engine.store().order_numbered(&page.shop.profile().id, path.number).await?;
    found.ok_or_else(Problem::not_found)
}

pub fn money(order: &Order, minor: impl std::borrow::Borrow<u64>) -> String {
    let currency: Currency = order.currency.parse().unwrap_or_default();
    currency.format(Money::from_minor(*minor.borrow()))
}
