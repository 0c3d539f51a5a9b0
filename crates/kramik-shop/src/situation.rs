//! What a turn knows of the world beyond its own state, and what it may do to it.

use std::collections::HashMap;

use kramik_core::Timestamp;
pub use kramik_core::lane::Visibility;
use kramik_core::order::{FIRST_ORDER_NUMBER, Order, Taken};

use crate::catalog::{Product, Stock, Variant};

#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    pub now: Timestamp,
    /// How the shop's last reply stood when the customer wrote.
    pub last_reply: Visibility,
    /// This chat's latest orders, the newest first. No other chat's are ever shown.
    pub orders: &'a [Order],
    pub ledger: &'a StockLedger,
}

impl<'a> Situation<'a> {
    /// A chat with no orders, in which everything sent has been seen.
    pub fn plain(now: Timestamp, ledger: &'a StockLedger) -> Self {
        Self { now, last_reply: Visibility::Seen, orders: &[], ledger }
    }
}

/// It takes effect together with the turn's state and reply, or not at all.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Its number must be [`StockLedger::next_order_number`].
    PlaceOrder(Box<Order>),
    CancelOrder {
        number: u32,
    },
    /// Alerts the owner. `reason` completes "A customer …", and holds none of the customer's words.
    CallOwner {
        reason: String,
    },
    /// The shop says no more in this chat until a person hands it back.
    HandOver,
}

/// What a shop's orders have used up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StockLedger {
    last_order_number: Option<u32>,
    /// By product id. A product has few variants, so they are searched in turn.
    taken: HashMap<String, Vec<Taken>>,
}

impl StockLedger {
    pub fn new(last_order_number: Option<u32>, taken: Vec<Taken>) -> Self {
        let mut ledger = Self { last_order_number, taken: HashMap::new() };
        for taken in taken {
            ledger.taken.entry(taken.product.clone()).or_default().push(taken);
        }
        ledger
    }

    pub fn next_order_number(&self) -> u32 {
        self.last_order_number.map_or(FIRST_ORDER_NUMBER, |last| last + 1)
    }

    /// The sheet's stock, less what has been ordered. Answers must use this and not `variant.stock`.
    pub fn stock(&self, product: &Product, variant: &Variant) -> Stock {
        let (Stock::Counted(count), Some(taken)) = (variant.stock, self.taken.get(&product.id))
        else {
            return variant.stock;
        };
        let key = variant.key();
        let taken = taken.iter().find(|taken| taken.variant == key && taken.sheet_stock == count);
        Stock::Counted(count.saturating_sub(taken.map_or(0, |taken| taken.quantity)))
    }

    pub fn record(&mut self, order: &Order) {
        self.last_order_number = self.last_order_number.max(Some(order.number));
        for item in &order.items {
            let Some(sheet_stock) = item.sheet_stock else { continue };
            let variants = self.taken.entry(item.product.clone()).or_default();
            variants
                .retain(|taken| taken.variant != item.variant || taken.sheet_stock == sheet_stock);
            match variants.iter_mut().find(|taken| taken.variant == item.variant) {
                Some(taken) => taken.quantity += item.quantity,
                None => variants.push(Taken {
                    product: item.product.clone(),
                    variant: item.variant.clone(),
                    sheet_stock,
                    quantity: item.quantity,
                }),
            }
        }
    }
}
