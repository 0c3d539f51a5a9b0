//! Tells goods that a message only mentions from goods that it asks for.

use super::CheckoutTurn;
use super::details::VERBS;
use crate::Intent;
use crate::language::{Goods, Item, Mention, OrderRole, Particle, Word, mask};
use crate::state::Line;

/// With this many other words and no verb of ordering, a product's name is part of a remark.
const MIN_REMARK_WORDS: u32 = 4;
const WANTING_CUES: [&str; 6] = ["want", "send", "keep", "give", "do", "take"];

fn asks_for_goods(word: &Word) -> bool {
    word.is(VERBS)
        || word.is(&[OrderRole::Only])
        || word.marks(&[Particle::Swap])
        || WANTING_CUES.iter().any(|cue| word.is_cue(cue))
        || word.names_intent(Intent::Order)
}

impl CheckoutTurn<'_> {
    /// `current` is the product that an item with no name is about.
    pub(super) fn is_remark(&self, item: &Item, goods: &Goods, current: Option<usize>) -> bool {
        let is_article = |at: usize| self.utterance.words[at].marks(&[Particle::Article]);
        let is_counted = item.quantity.is_some_and(|it| {
            !it.is_sure || !mask::positions(item.words & goods.counted).all(is_article)
        });
        !item.is_refused
            && !is_counted
            && (self.only_recalls(item, goods, current) || self.only_tells(item, goods))
    }

    /// Whether an item only speaks of what the cart has, beside the one that replaces it: the 42
    /// of "42 tight hola, 43 rakhdinus".
    fn only_recalls(&self, item: &Item, goods: &Goods, current: Option<usize>) -> bool {
        use OrderRole::*;
        let shop = self.shop;
        let product =
            |it: &Item| self.named(&it.mention).or(current.filter(|_| it.mention == Mention::None));
        let is_asked_for = self.item_has(item, &[Order, Want, Change, Instead, Only]);
        let Some(at) = product(item).filter(|_| !is_asked_for) else { return false };
        let is_recalled = |line: &Line| {
            let variants = shop.variants(&Line { wants: item.wants.clone(), ..line.clone() });
            line.product == shop.catalog.products[at].id
                && !shop.is_unfinished(line)
                && shop.variants(line).iter().all(|it| variants.contains(it))
        };
        let replaces = |other: &Item| {
            other.words & !item.words != 0
                && !self.item_has(other, &[Add, More, Joiner])
                && self.item_has(other, &[Want, Change, Instead, Order])
                && product(other)
                    .is_some_and(|it| it == at || shop.reader.are_kin(&shop.catalog, it, at))
        };
        self.cart.lines.iter().any(is_recalled) && goods.wanted().any(replaces)
    }

    /// Whether a product is only named in passing, once the cart has goods: "the poncho covers my
    /// bag anyway".
    fn only_tells(&self, item: &Item, goods: &Goods) -> bool {
        let others = item.words & !(goods.named | goods.chosen);
        !self.cart.lines.is_empty()
            && !self.cart.is_asking_about_goods()
            && item.wants.is_empty()
            && others.count_ones() >= MIN_REMARK_WORDS
            && !mask::positions(others).any(|at| asks_for_goods(&self.utterance.words[at]))
    }
}
