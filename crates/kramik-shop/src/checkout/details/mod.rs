//! Parses a message into a phone number, a name, an address, wishes and the words about goods.
//!
//! Invariant: no contact detail is taken from a question. What is not clearly a detail stays
//! untaken, and is answered like any other message.

mod address;
mod fields;
mod labels;
mod name;
mod wishes;

use std::ops::Range;

pub(super) use self::fields::Details;
pub(super) use self::wishes::wishes_among;
use super::phone;
use crate::language::{OrderRole, Reading, Utterance, mask};
use crate::state::{Cart, Field};
use crate::{Intent, Shop, places};

pub(super) const VERBS: &[OrderRole] = &[
    OrderRole::Order,
    OrderRole::Want,
    OrderRole::Change,
    OrderRole::Instead,
    OrderRole::Add,
    OrderRole::More,
    OrderRole::Remove,
];
const VERB_CUES: [&str; 4] = ["send", "want", "keep", "give"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    Place,
    Product,
    Option,
    /// The word has an order role.
    Listed,
    Unknown,
}

pub(super) struct DetailParser<'a> {
    cart: &'a Cart,
    /// The reading of the whole message.
    reading: &'a Reading,
    utterance: &'a mut Utterance,
    /// One for each word.
    classes: Vec<Class>,
    details: Details,
    address: Vec<Range<usize>>,
}

impl<'a> DetailParser<'a> {
    pub fn parse(
        shop: &Shop,
        cart: &'a Cart,
        reading: &'a Reading,
        utterance: &'a mut Utterance,
    ) -> Details {
        let mut details = Details::default();
        for (range, phone) in phone::find(utterance) {
            utterance.take(range);
            details.phones.push(phone);
        }
        let mut parser =
            Self { cart, reading, utterance, classes: Vec::new(), details, address: Vec::new() };
        parser.take_dictation();
        parser.mark_short_label();
        parser.classify_words(shop);
        parser.take_recipient();
        parser.take_labelled();
        parser.take_name();
        parser.take_address();
        for run in parser.utterance.free_runs() {
            parser.take_goods_or_wish(run);
        }
        parser.details
    }

    fn classify_words(&mut self, shop: &Shop) {
        let (words, goods) = (&self.utterance.words, &self.reading.goods);
        // A ward's number can be joined to its place, as in "kalanki14".
        let texts: Vec<_> =
            words.iter().map(|it| it.text.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
        let mut classes = vec![Class::Unknown; words.len()];
        let long_names = goods.named & (goods.named << 1 | goods.named >> 1);
        for run in self.utterance.free_runs() {
            let hits = places::hits(&texts[run.clone()]);
            let is_place = |at: usize| {
                hits.iter().any(|hit| hit.words.contains(&(at - run.start)))
                    || shop.zones.is_own_name(texts[at])
            };
            let is_mark = |at: usize| {
                words
                    .get(at)
                    .is_some_and(|it| it.is(&[OrderRole::Landmark]) && !mask::has(long_names, at))
            };
            let within = mask::span(run.clone());
            let orders = self.has_verb(run.clone()) || within & (goods.counted | long_names) != 0;
            let is_contact = self.expects_contact()
                && run.clone().any(|at| {
                    is_place(at)
                        || is_mark(at)
                        || words[at].is(&[OrderRole::Near])
                        || self.utterance.is_surname(at)
                });
            // Beside a phone number, "UN park side" orders no side dish.
            let is_mostly_unknown = (within & goods.unexplained).count_ones()
                >= (within & goods.named).count_ones().max(1);
            let is_contact = is_contact
                || (!self.details.phones.is_empty()
                    && !self.cart.lines.is_empty()
                    && is_mostly_unknown);
            let is_alone = !self.expects_contact()
                || (self.details.phones.is_empty() && run.len() == words.len());
            for at in run.clone() {
                // Rose is a name too, and Tulsi Chowk and Ilam are places.
                let names_landmark = self.expects_contact()
                    && at + 1 < run.end
                    && is_mark(at + 1)
                    && !mask::has(long_names, at);
                let is_answer = self.cart.is_asking(Field::Option) && mask::has(goods.chosen, at);
                let is_goods = !names_landmark
                    && (orders
                        || !is_contact
                        || is_answer
                        || (is_alone
                            && within & !(goods.named | goods.chosen) == 0
                            && !is_place(at)
                            && !is_mark(at)));
                classes[at] = match () {
                    () if is_goods && mask::has(goods.named, at) => Class::Product,
                    () if is_goods && mask::has(goods.chosen, at) => Class::Option,
                    () if is_place(at) => Class::Place,
                    () if words[at].order_role.is_some() => Class::Listed,
                    () => Class::Unknown,
                };
            }
        }
        self.classes = classes;
    }

    fn expects_contact(&self) -> bool {
        self.cart.is_open || !self.details.phones.is_empty()
    }

    fn has(&self, run: Range<usize>, roles: &[OrderRole]) -> bool {
        self.utterance.words[run].iter().any(|word| word.is(roles))
    }

    fn has_verb(&self, run: Range<usize>) -> bool {
        let words = &self.utterance.words[run];
        words.iter().any(|word| word.is(VERBS) || VERB_CUES.iter().any(|cue| word.is_cue(cue)))
    }

    fn has_class(&self, run: Range<usize>, classes: &[Class]) -> bool {
        self.classes[run].iter().any(|class| classes.contains(class))
    }

    /// Whether the run asks something. Beside a phone number, "cha" only says "is".
    fn asks(&self, run: Range<usize>) -> bool {
        if self.details.phones.is_empty() {
            self.utterance.asks(run)
        } else {
            self.utterance.surely_asks(run)
        }
    }

    /// Whether the run is about something that the dialogue answers, such as a photo or a discount.
    fn is_other_matter(&self, run: Range<usize>) -> bool {
        use Intent::*;
        let is_own = |intent| {
            matches!(intent, Order | Availability | Other | Delivery | Payment | Greeting | Thanks)
        };
        // The rules also take "two more" for browsing, "for my child" for a question of size, and
        // "by five" for one of hours.
        let words = &self.utterance.words[run.clone()];
        let is_stated =
            !self.utterance.asks(run.clone()) && (self.cart.is_open || self.has_verb(run.clone()));
        let is_in_passing = |intent| match intent {
            Browse => !words.iter().any(|word| word.is_cue("show")),
            SizeChart | Hours => !words.iter().any(|word| word.names_intent(intent)),
            Discount => {
                let is_count = mask::span(run.clone()) & self.reading.goods.counted != 0;
                is_count
                    && words.iter().any(|word| word.lessens())
                    && self.reading.budget.is_none()
                    && self.cart.is_open
            }
            _ => false,
        };
        !self
            .reading
            .intents_in(mask::span(run.clone()))
            .all(|it| is_own(it) || (is_stated && is_in_passing(it)))
    }

    fn take_goods_or_wish(&mut self, run: Range<usize>) {
        let (within, goods) = (mask::span(run.clone()), &self.reading.goods);
        let has_intent = |intent| self.reading.intents_in(within).any(|it| it == intent);
        let names_goods = self.has_class(run.clone(), &[Class::Product, Class::Option]);
        let is_counted = within & goods.counted != 0;
        // Before anything is sent, "swap it for the large one" is no return.
        let swaps = has_intent(Intent::Returns)
            && names_goods
            && !self.cart.lines.is_empty()
            && !self.has(run.clone(), &[OrderRole::Condition])
            && (!self.asks(run.clone())
                || self.has(run.clone(), &[OrderRole::Polite, OrderRole::Change]));
        if swaps {
            self.details.goods |= within;
            return self.utterance.take(run);
        }
        let is_other = self.is_other_matter(run.clone());
        let orders = has_intent(Intent::Order)
            && !has_intent(Intent::Discount)
            && (names_goods || is_counted);
        if self.asks(run.clone()) {
            let requests = self
                .has(run.clone(), &[OrderRole::Order, OrderRole::Change, OrderRole::Instead])
                || (self.has(run.clone(), &[OrderRole::Polite])
                    && self.has_verb(run.clone())
                    && !has_intent(Intent::Delivery))
                || (is_counted && self.cart.is_open && !has_intent(Intent::Availability));
            if orders || (requests && !is_other && !self.is_only_a_wish(run.clone())) {
                self.details.goods |= within;
                return if is_other || has_intent(Intent::Delivery) || has_intent(Intent::Payment) {
                } else {
                    self.utterance.take(run)
                };
            }
            return self.note_asked_wish(run);
        }
        let is_refusal = within & goods.refusals != 0;
        let is_unsettled = self.has(run.clone(), &[OrderRole::Negation]) && !is_refusal;
        if self.has(run.clone(), &[OrderRole::Cancel, OrderRole::Later]) && !is_refusal {
            return;
        }
        let has_figure = self.utterance.words[run.clone()].iter().any(|word| word.is_numeric());
        let is_unknown_thing = goods.items.iter().any(|item| item.unknown_name & within != 0);
        let is_for_interest = self.cart.interest.is_some()
            && self.has_verb(run.clone())
            && within & goods.unexplained == 0
            && !has_intent(Intent::Payment);
        let is_goods = (is_refusal
            || names_goods
            || is_counted
            || has_figure
            || is_unknown_thing
            || self.has(run.clone(), &[OrderRole::Order, OrderRole::More])
            || is_for_interest)
            && !is_unsettled
            && !self.is_only_a_wish(run.clone());
        if is_goods && (!is_other || orders || is_refusal) {
            self.details.goods |= within;
            if !(is_other && orders) {
                self.utterance.take(run);
            }
        } else if self.is_wish(run.clone()) || (is_unsettled && names_goods) {
            self.take_wish(run);
        }
    }
}
