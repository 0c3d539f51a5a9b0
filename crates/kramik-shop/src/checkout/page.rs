//! "I want to order this" on one product's page, while an order for another is open.

use kramik_core::event::Context;

use super::CheckoutTurn;
use crate::Intent;
use crate::language::OrderRole::{Add, Cancel, Confirm, More, Negation, No, Yes};
use crate::language::{Mention, Word};

impl CheckoutTurn<'_> {
    /// Makes such a message an order of the page's product, and no yes to the summary before it.
    /// Goods whose choice was left unfinished give way, unless the customer says "too".
    pub(super) fn follow_page(&mut self) {
        let orders_this = matches!(self.message.context, Some(Context::Link { .. }))
            && self.message.payload.is_none()
            && self.cart.is_open
            && self.utterance.words.iter().any(Word::is_this)
            && self.reading.mention == Mention::None
            && self.reading.intents.contains(&Intent::Order)
            && !self.has_role(&[Yes, Confirm, No, Negation, Cancel]);
        self.page_product =
            self.topic.filter(|at| orders_this && !self.memory.in_cart.contains(at));
        if self.page_product.is_none() {
            return;
        }
        (self.cart.shown, self.cart.asked) = (None, None);
        if !self.has_role(&[Add, More]) {
            self.cart.lines.retain(|line| !self.shop.is_unfinished(line));
        }
    }
}
