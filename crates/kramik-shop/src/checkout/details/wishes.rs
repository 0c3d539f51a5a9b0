//! Finds what belongs in the order's note: words for a cake, a delivery day, "eggless".
//!
//! The shop cannot know every wish, so words of an order that it cannot account for are kept too.
//! The summary shows them, and a needless note costs less than a lost one.

use std::ops::Range;

use super::{Class, DetailParser};
use crate::Intent;
use crate::language::mask::{self, Mask};
use crate::language::{Goods, OrderRole, Particle, Utterance};

const MARKS: &[OrderRole] = &[OrderRole::Instruction, OrderRole::Write];

/// The stretches of `within` that hold words which the goods do not account for.
pub(in crate::checkout) fn wishes_among(
    utterance: &Utterance,
    within: Mask,
    goods: &Goods,
) -> Vec<Range<usize>> {
    let words = &utterance.words;
    let stops = goods.named
        | goods.chosen
        | goods.counted
        | mask::of(words, |it| it.is(&[OrderRole::Order]));
    let marks = mask::of(words, |word| word.is(MARKS)) & !stops;
    let mut start = 0;
    let stretches = words.chunk_by(|a, b| a.segment == b.segment).filter_map(|segment| {
        start += segment.len();
        let own = within & mask::span(start - segment.len()..start);
        let wish = mask::extent(own & (goods.unexplained | marks));
        let has_goods = own & (goods.named | goods.chosen | goods.counted) != 0;
        let is_open = |at: &usize| mask::has(if has_goods { own & !stops } else { own }, *at);
        let first = (0..wish.start).rev().take_while(is_open).last().unwrap_or(wish.start);
        let end = (wish.end..).take_while(is_open).last().map_or(wish.end, |at| at + 1);
        (!wish.is_empty()).then(|| without_opening(utterance, first..end))
    });
    stretches.collect()
}

fn without_opening(utterance: &Utterance, range: Range<usize>) -> Range<usize> {
    let opens = |at: &usize| utterance.words[*at].is(&[OrderRole::Yes, OrderRole::Joiner]);
    range.start + range.clone().take_while(opens).count()..range.end
}

impl DetailParser<'_> {
    pub(super) fn take_wish(&mut self, run: Range<usize>) {
        self.details.wishes.push(without_opening(self.utterance, run.clone()));
        self.utterance.take(run);
    }

    /// Takes words that are to be written on the goods, before they can pass for a name or an order.
    pub(super) fn take_dictation(&mut self) {
        let goods = &self.reading.goods;
        let quoted = self.utterance.quoted();
        for run in self.utterance.free_runs() {
            let words = &self.utterance.words;
            let Some(verb) = run.clone().find(|&at| words[at].is(&[OrderRole::Write])) else {
                continue;
            };
            let is_about_goods = |at: &usize| {
                mask::has(goods.counted, *at) || words[*at].is(&[OrderRole::Order, OrderRole::Want])
            };
            let is_surface = |at: &usize| {
                let surfaces = [Particle::In, Particle::On];
                words[*at].marks(&surfaces)
                    || (words[*at].ends_with_particle(&surfaces) && mask::has(goods.named, *at))
            };
            let dictation = match &quoted {
                Some(quoted) => quoted.start.min(verb)..quoted.end.max(verb + 1),
                None if words[verb].text.starts_with(['l', 'ल', 'k', 'क', 'ख']) => {
                    let order = (run.start..verb)
                        .rfind(is_about_goods)
                        .filter(|&at| !words[at].is_digits());
                    let before = (run.start..verb).find(is_surface).or(order);
                    before.map_or(run.start, |at| at + 1)..verb + 1
                }
                None => verb..run.end,
            };
            let rest = mask::span(run.clone()) & !mask::span(dictation.clone());
            let has_order = mask::positions(rest)
                .any(|at| is_about_goods(&at) || mask::has(goods.chosen, at))
                || (rest & goods.named != 0 && self.cart.lines.is_empty());
            self.take_wish(if has_order {
                dictation
            } else {
                dictation.start.min(run.start)..dictation.end.max(run.end)
            });
        }
        if let Some(quoted) = quoted.filter(|it| !self.utterance.words[it.start].is_taken) {
            let is_goods = mask::span(quoted.clone()) & !(goods.named | goods.chosen) == 0;
            if !is_goods && self.details.phones.is_empty() {
                self.take_wish(quoted);
            }
        }
    }

    /// Whether the run asks for something to be done that the shop has no word for, as "sano sano
    /// 2 piece ma katidinu" does. Its numbers and colours are then not the order's.
    pub(super) fn is_only_a_wish(&self, run: Range<usize>) -> bool {
        let (words, goods) = (&self.utterance.words, &self.reading.goods);
        let is_unknown_request =
            |at: usize| mask::has(goods.unexplained, at) && words[at].looks_like_a_request();
        let is_surface = |at: usize| {
            words.get(at + 1).is_some_and(|next| next.marks(&[Particle::In, Particle::On]))
        };
        let names_new = run.clone().any(|at| self.classes[at] == Class::Product && !is_surface(at));
        let is_marked = self.has(run.clone(), MARKS)
            && mask::span(run.clone()) & (goods.counted | goods.chosen) == 0;
        (run.clone().any(is_unknown_request) || is_marked)
            && !self.has(run.clone(), &[OrderRole::Order])
            && !(names_new
                && (self.cart.lines.is_empty() && self.details.goods == 0
                    || mask::span(run) & goods.counted != 0))
    }

    pub(super) fn is_wish(&self, run: Range<usize>) -> bool {
        use Intent::*;
        let (within, words) = (mask::span(run.clone()), &self.utterance.words[run.clone()]);
        let unknown = (within & self.reading.goods.unexplained).count_ones();
        let requests = self.has_verb(run.clone())
            || words.iter().any(|word| {
                word.looks_like_a_request()
                    || word.text == "please"
                    || word.is(&[OrderRole::Negation])
            });
        let is_beside_order = self.details.goods != 0
            || self.details.has_contact()
            || !self.details.wishes.is_empty();
        // "Pack it so that it does not break" is no complaint, and "call first" asks for no person.
        if self.has(run.clone(), &[OrderRole::Qr, OrderRole::Esewa, OrderRole::Khalti]) {
            return false;
        }
        let is_answerable = |it| {
            // "Shorten it by 3 inches" asks for no size chart.
            matches!(it, Price | Photo | Discount | Cancel | OrderStatus | Payment)
                || (it == SizeChart && words.iter().any(|word| word.names_intent(SizeChart)))
        };
        let is_marked = self.has(run.clone(), MARKS) && !self.utterance.is_greeting(run.clone());
        let wants_person = self.reading.intents_in(within).any(|it| it == Human)
            && !words.iter().any(|it| it.is_cue("call"));
        let is_for_rider =
            words.iter().any(|it| it.is_about_delivery()) && words.len() > 3 && is_beside_order;
        let is_call = words.iter().any(|it| it.is_cue("call"))
            && (is_beside_order || words.len() > 3)
            && requests;
        (is_marked && !self.reading.intents_in(within).any(|it| matches!(it, Discount | Cancel)))
            || (!wants_person
                && !self.reading.intents_in(within).any(is_answerable)
                && (is_call
                    || is_for_rider
                    || (unknown > 0 && requests)
                    || (unknown > 0
                        && is_beside_order
                        && (words.len() > 1 || self.details.goods != 0))))
    }

    /// Notes a wish that is put as a question. It stays untaken, so that it is answered too.
    pub(super) fn note_asked_wish(&mut self, run: Range<usize>) {
        let is_unknown = mask::span(run.clone()) & self.reading.goods.unexplained != 0;
        let asks_to = self.has(run.clone(), &[OrderRole::Polite])
            || self.utterance.words[run.clone()]
                .iter()
                .any(|word| word.text.starts_with("mil") || word.text.starts_with("मिल"));
        let may_state = !self.utterance.surely_asks(run.clone())
            && (self.details.goods != 0 || self.details.has_contact());
        let is_wish = self.has(run.clone(), MARKS) || (is_unknown && (asks_to || may_state));
        if is_wish && !self.is_other_matter(run.clone()) {
            self.details.wishes.push(without_opening(self.utterance, run));
        }
    }
}
