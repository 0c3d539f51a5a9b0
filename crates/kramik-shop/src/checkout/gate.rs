//! Decides whether a message is for the cart at all, or about something else.

use super::classify::is_vague;
use super::details::VERBS;
use super::{CheckoutTurn, phone};
use crate::Intent;
use crate::language::{Mention, OrderRole, Particle, Signal, mask};
use crate::payload::Payload;

impl CheckoutTurn<'_> {
    pub(super) fn is_about_the_order(&self) -> bool {
        let reading = &self.reading;
        let is_pick = self.message.payload.as_deref().and_then(Payload::decode).is_some();
        if is_pick || (self.before.pending.is_some() && reading.is_name_only) {
            false
        } else if reading.has(Signal::Complaint) || self.asks(Intent::OrderStatus) {
            self.only_sounds_like_a_complaint() || (self.cart.is_open && self.has_phone())
        } else if self.cart.is_open {
            !self.cart.is_paused || self.resumes_order()
        } else {
            self.asks(Intent::Order) || self.is_shopping_list() || self.gives_contact()
        }
    }

    fn asks(&self, intent: Intent) -> bool {
        self.reading.open_intents().any(|open| open == intent)
    }

    pub(super) fn has_phone(&self) -> bool {
        phone::has_phone(&self.utterance)
    }

    fn names_product(&self) -> bool {
        self.reading.goods.wanted().any(|item| item.is_named)
    }

    /// Without an order to complain of, "so that it does not break" is a wish for a new one.
    fn only_sounds_like_a_complaint(&self) -> bool {
        let is_whole_order = self.names_product() && self.has_phone();
        let tells_of_past = self.utterance.words.iter().any(|word| {
            word.is_cue("ordered")
                || word.is_cue("came")
                || (word.is_cue("angry") && !is_whole_order)
        });
        let orders = self.reading.sources.iter().any(|(intent, _)| *intent == Intent::Order);
        self.situation.orders.is_empty()
            && !self.asks(Intent::OrderStatus)
            && !tells_of_past
            && (self.cart.is_open || orders || is_whole_order)
    }

    fn resumes_order(&self) -> bool {
        self.asks(Intent::Order)
            || self.has_role(VERBS)
            || self.has_role(&[OrderRole::AddressLabel, OrderRole::NameLabel])
            || self.has_phone()
            || !self.reading.wants.is_empty()
            || self.reading.goods.counted != 0
    }

    /// Goods with their counts are an order, even with no verb.
    fn is_shopping_list(&self) -> bool {
        let reading = &self.reading;
        let is_in_passing = |intent: &Intent| match intent {
            Intent::Delivery | Intent::Payment => true,
            Intent::SizeChart => self.has_role(VERBS),
            _ => is_vague(intent) || intent.is_courtesy() || reading.is_name_only,
        };
        reading.goods.counted != 0
            && (self.names_product() || self.cart.interest.is_some())
            && !self.utterance.is_question()
            && reading.intents.iter().all(is_in_passing)
    }

    /// Whether the customer sends a number or a name in order to buy.
    fn gives_contact(&self) -> bool {
        let (reading, utterance) = (&self.reading, &self.utterance);
        let has_interest = self.cart.interest.is_some();
        if !self.has_phone() {
            let goods = reading.goods.named | reading.goods.chosen;
            let is_surname = |at| utterance.is_surname(at) && !mask::has(goods, at);
            return has_interest
                && !self.names_product()
                && !utterance.is_question()
                && (1..utterance.words.len()).any(is_surname);
        }
        if has_interest || self.names_product() || self.has_role(&[OrderRole::Cod]) {
            return !self.has_role(&[OrderRole::Paid, OrderRole::Cancel]);
        }
        let wants_call = self.asks(Intent::Human) && !reading.has(Signal::Contact);
        !(self.asks(Intent::Cancel) || self.asks(Intent::Payment) || wants_call)
    }

    /// Whether the message only hurries a placed order. "Send it soon" starts no second one.
    pub(super) fn hurries_placed_order(&self) -> bool {
        let allowed = [OrderRole::Yes, OrderRole::Remark, OrderRole::Confirm];
        self.situation.orders.first().is_some_and(|order| order.status.can_be_cancelled())
            && self.cart.interest.is_none()
            && self.message.context.is_none()
            && self.utterance.is_only(&[OrderRole::Want], &allowed)
    }

    /// Whether the message corrects a placed order. That may be packed, so only the owner changes
    /// it.
    pub(super) fn changes_placed_order(&self) -> bool {
        let is_live =
            self.situation.orders.first().is_some_and(|order| order.status.can_be_cancelled());
        let corrects = self.has_role(&[
            OrderRole::NotPrevious,
            OrderRole::NotNext,
            OrderRole::Instead,
            OrderRole::Wrong,
        ]) || (self.has_role(&[OrderRole::Change])
            && !self.has_role(&[OrderRole::Order]))
            || self.utterance.has_particle(Particle::Swap);
        let only_details =
            !self.reading.intents.contains(&Intent::Order) && self.reading.mention == Mention::None;
        is_live && self.cart.interest.is_none() && (corrects || only_details)
    }
}
