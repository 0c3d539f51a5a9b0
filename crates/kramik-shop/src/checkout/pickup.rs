//! Orders that the customer collects from the shop.

use kramik_core::reply::QuickReply;

use super::CheckoutTurn;
use crate::language::{OrderRole, Word, mask};
use crate::payload::Payload;
use crate::wording::Facts;

impl CheckoutTurn<'_> {
    /// Notes that the customer will collect the order, or will not after all, and takes the words
    /// that say so. Returns whether the message spoke of it.
    pub(super) fn take_pickup(&mut self) -> bool {
        let words = &self.utterance.words;
        let said = words.iter().position(|word| word.is(&[OrderRole::Pickup]) && !word.in_question);
        let Some(at) = said.filter(|_| self.shop.profile.checkout.pickup) else { return false };
        let segment = words[at].segment;
        let own = |word: &Word| word.segment == segment;
        let (start, end) = (
            words.iter().position(own).unwrap_or(at),
            words.iter().rposition(own).unwrap_or(at) + 1,
        );
        if self.utterance.surely_asks(start..end) {
            return false;
        }
        let refusals =
            [OrderRole::Negation, OrderRole::NotPrevious, OrderRole::NotNext, OrderRole::No];
        self.cart.is_pickup = !words[start..end].iter().any(|word| word.is(&refusals));
        // "From the shop" beside it is no address and no name, but goods and details still count.
        let goods =
            self.reading.goods.named | self.reading.goods.chosen | self.reading.goods.counted;
        let is_detail = |at: usize| {
            mask::has(goods, at) || words[at].is_numeric() || self.utterance.is_surname(at)
        };
        let first = (start..at).rfind(|&it| is_detail(it)).map_or(start, |it| it + 1);
        let last = (at..end).find(|&it| is_detail(it)).unwrap_or(end);
        self.utterance.take(first..last);
        true
    }

    pub(super) fn offer_pickup(&mut self) {
        if self.shop.profile.checkout.pickup {
            let button = |title| QuickReply { title, payload: Payload::Pickup.encode() };
            self.reply.quick_replies.extend(self.reply.title("pickup_button").map(button));
        }
    }

    pub(super) fn say_where_to_pick_up(&mut self) {
        let location = self.shop.profile.info.location.as_ref();
        let location = location.and_then(|it| it.get(self.reply.language)).unwrap_or_default();
        self.reply.say("pickup_where", Facts::text(location));
    }
}
