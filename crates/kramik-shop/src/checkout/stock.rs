//! Checks the cart against the stock, and tells the customer what had to change.

use kramik_commerce::catalog::{Stock, Variant};
use kramik_commerce::text::shorten;

use super::CheckoutTurn;
use crate::language::Kind;
use crate::state::Line;
use crate::wording::OrderFacts;

/// More than this is a wholesale order, for the owner to price.
const MAX_QUANTITY: u32 = 50;
const MAX_NAME_CHARS: usize = 60;

/// `Fleece Hoodie (Black L)`.
pub(super) fn item_name(name: &str, label: &str) -> String {
    let name = shorten(name, MAX_NAME_CHARS);
    if label.is_empty() { name } else { format!("{name} ({})", shorten(label, MAX_NAME_CHARS)) }
}

impl<'a> CheckoutTurn<'a> {
    pub(super) fn review_stock(&mut self) {
        let shop = self.shop;
        let mut lines: Vec<Line> = Vec::new();
        for line in std::mem::take(&mut self.cart.lines) {
            // Two lines of one variant draw on the same stock.
            let is_duplicate = |other: &&mut Line| {
                other.product == line.product
                    && shop.variants(other).len() == 1
                    && shop.variants(other) == shop.variants(&line)
            };
            match lines.iter_mut().find(is_duplicate) {
                Some(duplicate) => {
                    duplicate.quantity = Some(
                        duplicate.quantity.unwrap_or(1).saturating_add(line.quantity.unwrap_or(1)),
                    );
                }
                None => lines.push(line),
            }
        }
        let before = lines.clone();
        lines.retain_mut(|line| self.review(line));
        self.cart.lines = lines;
        // A line that lost its size may now duplicate another.
        if self.cart.lines != before {
            self.review_stock();
        }
    }

    /// The variants in stock that a line could mean.
    pub(super) fn available_variants(&self, line: &Line) -> Vec<&'a Variant> {
        let shop = self.shop;
        shop.position(&line.product).map_or_else(Vec::new, |at| {
            self.reply.available(&shop.catalog.products[at], shop.variants(line))
        })
    }

    /// Fits one line to the stock. Returns whether the line stays in the cart.
    fn review(&mut self, line: &mut Line) -> bool {
        let shop = self.shop;
        let Some(at) = shop.position(&line.product) else {
            self.reply.say_plain("order_withdrawn");
            return false;
        };
        let (product, variants) = (&shop.catalog.products[at], shop.variants(line));
        let asked: Vec<_> = line.wants.iter().map(|want| want.value.as_str()).collect();
        let label = if let [only] = variants[..] { only.label() } else { asked.join(" ") };
        let facts = OrderFacts { item: item_name(&product.name, &label), ..OrderFacts::default() };
        if self.reply.available(product, variants.clone()).is_empty() {
            self.reply.say(
                if variants.is_empty() { "order_not_offered" } else { "order_sold_out" },
                facts,
            );
            line.wants.retain(|want| want.kind == Kind::Colour);
            if self.reply.available(product, shop.variants(line)).is_empty() {
                line.wants.clear();
            }
            // If only one variant is left, keeping the line would substitute it unasked.
            return shop.variants(line).len() > 1
                && !self.reply.available(product, shop.variants(line)).is_empty();
        }
        // The catalogue cannot promise an option that it does not record, so the owner is told of
        // it.
        for want in line.wants.extract_if(.., |want| !shop.reader.options.knows(at, want)) {
            self.cart.note.get_or_insert(item_name(&product.name, &want.value));
        }
        let quantity = line.quantity.unwrap_or(1);
        if quantity > MAX_QUANTITY {
            self.reply.say("order_bulk", facts);
            self.reply.leave_to_owner("wants a wholesale quantity");
            return false;
        }
        if let [only] = variants[..]
            && let Stock::Counted(left) = self.situation.ledger.stock(product, only)
            && left < quantity
        {
            self.reply
                .say("order_few_left", OrderFacts { count: self.reply.figure(left), ..facts });
            line.quantity = Some(left);
        }
        true
    }
}
