//! Whether a message at the summary, which changed nothing, is a yes in the customer's own words.
//!
//! A message with any word of doubt is no yes, and the shop asks again.

use super::CheckoutTurn;
use crate::Intent;
use crate::language::OrderRole::{self, *};
use crate::language::{Item, Particle, Word, mask};
use crate::places::Location;

const AGREES: [OrderRole; 4] = [Yes, Confirm, Order, Want];
const AGREEING_CUES: [&str; 5] = ["send", "keep", "do", "give", "want"];
const DOUBTS: [OrderRole; 16] = [
    No,
    Later,
    Wait,
    Wrong,
    NotPrevious,
    NotNext,
    Negation,
    Condition,
    Cancel,
    Remove,
    Instead,
    Add,
    More,
    Polite,
    Only,
    Total,
];
const DOUBTING_CUES: [&str; 9] =
    ["later", "refuse", "dont", "dont_send", "stop", "check", "change", "talk", "if"];
/// A yes can have this many words that the shop does not know. Said twice, it can have any number.
const MAX_UNKNOWN_WORDS: usize = 2;

fn is_doubt(word: &Word) -> bool {
    // A yes can be a phrase that holds such a word, as "no problem" does.
    !word.is(&[Yes])
        && (word.is(&DOUBTS)
            || DOUBTING_CUES.iter().any(|cue| word.is_cue(cue))
            || word.marks(&[Particle::But])
            || (!word.is(&[Padding]) && word.looks_negative()))
}

impl CheckoutTurn<'_> {
    /// Whether a message that agrees may also hold goods, a place or a wish.
    pub(super) fn says_more_than_yes(&self) -> bool {
        let (goods, words) = (&self.reading.goods, &self.utterance.words);
        // One unknown word beside "send" is more likely a way to agree than a product.
        let is_loose_word = |item: &Item| {
            item.unknown_name.count_ones() == 1
                && item.quantity.is_none()
                && !self.reading.names_goods
        };
        goods.unexplained.count_ones() > 1
            || mask::positions(goods.unexplained).any(|at| words[at].looks_like_a_request())
            || !goods.items.iter().all(is_loose_word)
            || self.has_role(&[Instruction, Write, Landmark, Near])
            || words
                .iter()
                .any(|word| word.is_numeric() || word.is_cue("place") || word.is_cue("call"))
            || self.shop.zones.destination(&self.message.text).found != Location::Nothing
    }

    pub(super) fn is_likely_yes(&self) -> bool {
        let (Some(shown), words) = (&self.cart.shown, &self.utterance.words) else { return false };
        let agrees =
            |word: &Word| word.is(&AGREES) || AGREEING_CUES.iter().any(|cue| word.is_cue(cue));
        let is_harmless = |intent: &Intent| match intent {
            Intent::Payment => shown.advance == 0 && self.has_role(&[Cod]),
            Intent::Order | Intent::Other | Intent::Availability | Intent::Delivery => true,
            _ => intent.is_courtesy(),
        };
        let unknown = self.reading.goods.unexplained.count_ones() as usize;
        let is_repeated = self.cart.asked.is_some_and(|(_, tries)| tries > 0);
        words.iter().any(agrees)
            && !words.iter().any(is_doubt)
            && !self.utterance.surely_asks(0..words.len())
            && self.message.attachments.is_empty()
            && self.reading.faq.is_none()
            && self.reading.intents.iter().all(is_harmless)
            && (unknown <= MAX_UNKNOWN_WORDS || is_repeated)
    }
}
