//! For the website: a product's current price and stock, and which product a page shows.

use kramik_commerce::StockLedger;
use kramik_commerce::catalog::{Product, Stock};
use kramik_core::reply::{ButtonAction, Card};
use serde::Serialize;

use super::browse::price;
use super::subject::describe;
use crate::payload::ORDER_PAYLOAD;
use crate::reply::ReplyBuilder;
use crate::{DialogueState, Shop};

/// A larger stock count is not shown to buyers.
const MAX_SHOWN_COUNT: u32 = 5;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Offer {
    pub name: String,
    /// One amount or a range, over the variants that are in stock.
    pub price: String,
    /// The sizes and colours that are in stock.
    pub options: String,
    /// Set when few are left. Zero means sold out.
    pub left: Option<u32>,
}

/// The id of the product that one of the shop's own cards shows.
pub fn product_of_card(card: &Card) -> Option<&str> {
    card.buttons.iter().find_map(|button| match &button.action {
        ButtonAction::Payload(payload) => payload.strip_prefix(ORDER_PAYLOAD),
        ButtonAction::Url(_) => None,
    })
}

fn url_handle(name: &str) -> String {
    let name = name.replace(['\'', '’'], "").to_lowercase();
    let is_gap = |letter: char| letter.is_whitespace() || letter.is_ascii_punctuation();
    name.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

impl Shop {
    /// `None` for a product that has left the catalogue.
    pub fn current_offer(
        &self,
        id: &str,
        state: &DialogueState,
        ledger: &StockLedger,
    ) -> Option<Offer> {
        let product = &self.catalog.products[self.position(id)?];
        let reply = ReplyBuilder::new(self, state.language, ledger);
        let available = reply.available(product, &product.variants);
        let left =
            available.iter().try_fold(0_u32, |sum, variant| match reply.stock(product, variant) {
                Stock::Counted(count) => Some(sum.saturating_add(count)),
                _ => None,
            });
        let all: Vec<_> = product.variants.iter().collect();
        Some(Offer {
            name: product.name.clone(),
            price: price(&reply, if available.is_empty() { &all } else { &available }),
            options: describe(&reply, &available, &[]),
            left: left.filter(|&left| left <= MAX_SHOWN_COUNT),
        })
    }

    /// The product that a page calls `name`: by id, by `[shop.posts]`, by SKU or by its name as a
    /// URL would spell it. A name that fits two products fits none.
    pub fn product_called(&self, name: &str) -> Option<&Product> {
        let products = &self.catalog.products;
        let tied = || self.position(self.profile.posts.get(name)?);
        if let Some(at) = self.position(name).or_else(tied) {
            return Some(&products[at]);
        }
        let wanted = Some(url_handle(name)).filter(|handle| !handle.is_empty())?;
        let mut fitting = products.iter().filter(|product| {
            product.variants.iter().any(|variant| variant.sku.as_deref() == Some(name))
                || url_handle(&product.name) == wanted
        });
        fitting.next().filter(|_| fitting.next().is_none())
    }
}
