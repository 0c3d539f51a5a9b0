//! Remembers what a customer asked before ordering, so that the order need not repeat it.

use super::CheckoutTurn;
use crate::language::{Kind, Mention, OrderRole, Signal, mask};
use crate::state::{Line, Request};
use crate::{DialogueState, Intent};

impl CheckoutTurn<'_> {
    /// Remembers each product that was asked about, with its options and its count.
    pub(super) fn note_interest(&mut self, state: &DialogueState) {
        let reading = &self.reading;
        let is_asked = reading.mention != Mention::None
            || !reading.wants.is_empty()
            || reading.goods.counted != 0
            || reading.intents.iter().any(|intent| intent.is_about_product());
        let mut asked = Vec::new();
        if let Some(at) = state.product.as_ref().and_then(|id| self.shop.position(id)) {
            asked.push((at, &reading.wants));
        } else if let Mention::One(first) = reading.mention
            && !reading.also.is_empty()
        {
            asked.push((first, &reading.wants));
            asked.extend(reading.also.iter().map(|(at, wants)| (*at, wants)));
        }
        let is_in_cart = |id: &String| self.cart.lines.iter().any(|line| line.product == *id);
        asked.retain(|(at, _)| is_asked && !is_in_cart(&self.shop.catalog.products[*at].id));
        let counts = !reading.has(Signal::Compare) && !reading.has(Signal::Detail);
        for &(at, wants) in &asked {
            let product = self.shop.catalog.products[at].id.clone();
            let mut line =
                self.cart.forget_interest(&product).unwrap_or(Line { product, ..Line::default() });
            line.choose(&self.shop.reader.options.resolve(at, wants));
            let mut own = reading
                .goods
                .wanted()
                .filter(|it| it.mention.products().iter().all(|it| *it == at));
            let quantity =
                own.next().filter(|_| own.next().is_none()).and_then(|item| item.quantity);
            // A number in a question is worth keeping only if it is surely a count.
            line.count(quantity.filter(|it| counts && it.is_sure));
            self.cart.remember(line);
            self.cart.asked_together = asked.len();
        }
    }

    /// Starts an order that names nothing from what was last asked about.
    pub(super) fn order_interests(&mut self) {
        let recent = &self.memory.recent;
        let together = recent[recent.len().saturating_sub(self.cart.asked_together)..].to_vec();
        let pictured = Some(self.shop.picture_choices(self.message)).filter(|it| !it.is_empty());
        let offered = pictured.unwrap_or_else(|| self.memory.offered.clone());
        match self.topic {
            Some(at) => self.add_product(at),
            None if together.len() > 1 && together == self.memory.offered => {
                together.into_iter().for_each(|at| self.add_product(at));
            }
            None if offered.is_empty() => {}
            None => {
                let wants =
                    self.before.pending.as_ref().map(|it| it.wants.clone()).unwrap_or_default();
                let (choices, line) = (self.shop.ids(&offered), Line { wants, ..Line::default() });
                self.cart.unclear.push(Request { choices, line, ..Request::default() });
            }
        }
    }

    /// Keeps a wish that comes before the order, such as "eggless banauna milcha?", for its note.
    pub(super) fn note_early_wish(&mut self) {
        let is_about_goods = |intent: &Intent| {
            matches!(intent, Intent::Other | Intent::Delivery)
                || intent.is_about_product()
                || intent.is_courtesy()
        };
        if self.cart.interest.is_none()
            || self.cart.is_open
            || !self.reading.intents.iter().all(is_about_goods)
        {
            return;
        }
        let goods = self.reading.goods.named | self.reading.goods.chosen;
        for run in self.utterance.free_runs() {
            let is_wish = |at: usize| {
                !mask::has(goods, at)
                    && self.utterance.words[at].is(&[OrderRole::Instruction, OrderRole::Write])
            };
            let asks_stock_today = self.reading.intents.iter().any(|it| it.is_about_product())
                && run
                    .clone()
                    .filter(|&at| is_wish(at))
                    .all(|at| self.utterance.words[at].is_cue("date"));
            if run.clone().any(is_wish)
                && run.len() > 1
                && !asks_stock_today
                && !self.utterance.is_greeting(run.clone())
            {
                self.cart.add_note(&self.utterance.typed(run));
            }
        }
    }

    /// Invites an order if the message picks one variant and asks nothing, as "Black L" does.
    pub(super) fn invite_to_order(&mut self) {
        let has_chosen = !self.cart.is_open
            && !self.reading.wants.is_empty()
            && self.reading.intents.len() == 1
            && !self.utterance.is_question();
        // A colour alone reopens the question of size.
        let is_whole = |line: &&Line| {
            line.wants.len() == 1 || self.reading.wants.iter().any(|want| want.kind != Kind::Colour)
        };
        let line = self.cart.interest.as_ref().filter(|_| has_chosen).filter(is_whole);
        if line.is_some_and(|line| {
            self.available_variants(line).len() == 1 && self.shop.variants(line).len() == 1
        }) {
            self.reply.say_plain("order_invite");
        }
    }
}
