//! Subtracts what has been ordered from the stock counts in the product file.

use std::collections::HashMap;

use kramik_core::order::{FIRST_ORDER_NUMBER, Order, Taken};

use crate::catalog::{Product, Stock, Variant};

/// The stock and the order numbers that a shop's orders have used.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StockLedger {
    last_order_number: Option<u32>,
    /// Ordered quantities by product id. A product has few variants, so a list is enough.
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

    /// The sheet's stock, less what has been ordered. Answers must use this and not
    /// `variant.stock`.
    pub fn stock(&self, product: &Product, variant: &Variant) -> Stock {
        let (Stock::Counted(count), Some(taken)) = (variant.stock, self.taken.get(&product.id))
        else {
            return variant.stock;
        };
        let key = variant.key();
        let is_its =
            |stored: &String| *stored == key || Some(stored) == variant.former_key.as_ref();
        let taken =
            taken.iter().filter(|taken| taken.sheet_stock == count && is_its(&taken.variant));
        Stock::Counted(taken.fold(count, |left, taken| left.saturating_sub(taken.quantity)))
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
