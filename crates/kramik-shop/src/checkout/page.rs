//! "I want to order this" on one product's page, while an order for another is open.

use kramik_core::event::Context;

use super::CheckoutTurn;
use crate::Intent;
use crate::language::Mention;
use crate::language::OrderRole::{Add, Cancel, Confirm, More, Negation, No, Yes};

impl CheckoutTurn<'_> {
    /// Makes such a message an order of the page's product, and no yes to the summary before it.
    /// Goods whose choice was left unfinished give way, unless the customer says "too".
    pub(super) fn follow_page(&mut self) {
        let earlier = self.cart.page.take().and_then(|id| self.shop.position(&id));
        let is_arrival = matches!(self.message.context, Some(Context::Link { .. }));
        let page = if is_arrival { self.topic } else { earlier };
        // The page is forgotten one message after the chat has turned to something else.
        let names_no_other = |at: &usize| self.reading.mention.products().iter().all(|it| it == at);
        self.cart.page = (page.filter(|_| page == self.topic).filter(names_no_other))
            .map(|at| self.shop.catalog.products[at].id.clone());
        let orders_this = self.cart.is_open
            && self.message.payload.is_none()
            && self.utterance.has_demonstrative()
            && self.reading.mention == Mention::None
            && self.reading.intents.contains(&Intent::Order)
            && !self.has_role(&[Yes, Confirm, No, Negation, Cancel]);
        self.page_product = page.filter(|at| orders_this && !self.memory.in_cart.contains(at));
        if self.page_product.is_none() {
            return;
        }
        (self.topic, self.cart.shown, self.cart.asked) = (page, None, None);
        if !self.has_role(&[Add, More]) {
            self.cart.lines.retain(|line| !self.shop.is_unfinished(line));
        }
    }
}
