//! Parses a message into a name, an address, a note and requests for goods.
//!
//! Invariant: nothing is taken from a question. What is not clearly a detail stays untaken, and is
//! answered like any other message.

mod fields;
mod labels;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

pub(super) use self::fields::Details;
use super::phone;
use crate::language::{ChatContext, Mention, OrderRole, Reading, Utterance};
use crate::state::Cart;
use crate::{Intent, Shop, places};

const MAX_NAME_WORDS: usize = 5;
/// No name ends like these Nepali verbs.
const VERB_ENDINGS: &[&str] = &[
    "dinu",
    "rnu",
    "nus",
    "nuhos",
    "chhu",
    "xu",
    "uncha",
    "unchha",
    "unxa",
    "daina",
    "ayo",
    "eko",
    "दिनु",
    "नुस्",
    "नुहोस्",
    "छु",
    "न्छ",
    "दैन",
    "यो",
];
pub(super) const VERBS: &[OrderRole] = &[
    OrderRole::Order,
    OrderRole::Want,
    OrderRole::Change,
    OrderRole::Instead,
    OrderRole::Add,
    OrderRole::Remove,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Class {
    Place,
    Product,
    Option,
    /// The word has an order role.
    Listed,
    Unknown,
}

/// Some words of the message, and the product that they were read against.
type ReadingKey = (Range<usize>, Option<usize>);

pub(super) struct DetailParser<'a> {
    shop: &'a Shop,
    cart: &'a Cart,
    context: ChatContext<'a>,
    utterance: &'a mut Utterance,
    details: Details,
    /// A cache, since the same words are read several times and each reading searches the
    /// catalogue.
    readings: RefCell<HashMap<ReadingKey, Reading>>,
}

impl<'a> DetailParser<'a> {
    pub fn parse(
        shop: &'a Shop,
        cart: &'a Cart,
        context: ChatContext<'a>,
        utterance: &'a mut Utterance,
    ) -> Details {
        let mut details = Details::default();
        for (range, phone) in phone::find(utterance) {
            utterance.take(range);
            details.phones.push(phone);
        }
        let mut parser =
            Self { shop, cart, context, utterance, details, readings: RefCell::default() };
        parser.take_labelled();
        let runs = parser.utterance.free_runs();
        // A name standing alone is settled first, so that no other words are taken for one.
        let rest: Vec<_> = runs.into_iter().filter(|run| !parser.take_lone_name(run)).collect();
        rest.into_iter().for_each(|run| parser.take_run(run));
        parser.details
    }

    fn read(&self, range: Range<usize>) -> Reading {
        self.read_about(range, self.context.product)
    }

    fn read_about(&self, range: Range<usize>, product: Option<usize>) -> Reading {
        let (shop, context) = (self.shop, ChatContext { product, ..self.context });
        let key = (range.clone(), product);
        let read = || shop.reader.read_part(&shop.catalog, self.utterance, range, &context);
        self.readings.borrow_mut().entry(key).or_insert_with(read).clone()
    }

    fn classes(&self, range: Range<usize>) -> Vec<Class> {
        let words = &self.utterance.words[range.clone()];
        let named = match self.read(range.clone()).mention {
            Mention::One(at) => Some(at),
            _ => None,
        };
        let name = named.map(|at| self.shop.catalog.products[at].name.to_lowercase());
        // The Gorkha of a Gorkha Khukuri is no address.
        let is_in_name =
            |text: &str| name.iter().any(|name| name.split(' ').any(|word| word == text));
        let texts: Vec<_> =
            words.iter().map(|word| if is_in_name(&word.text) { "" } else { &word.text }).collect();
        // A ward's number can be joined to its place, as in "kalanki14".
        let without_ward: Vec<_> =
            texts.iter().map(|text| text.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
        let hits = places::hits(&without_ward);
        let product = named.or(self.context.product);
        let class = |at: usize| {
            if hits.iter().any(|hit| hit.words.contains(&at))
                || self.shop.zones.is_own_name(without_ward[at])
            {
                return Class::Place;
            } else if words[at].order_role.is_some() {
                return Class::Listed;
            } else if texts[at].is_empty() {
                return Class::Product;
            }
            let reading = self.read_about(range.start + at..range.start + at + 1, product);
            match (reading.mention != Mention::None, reading.wants.is_empty()) {
                (true, _) => Class::Product,
                (_, false) => Class::Option,
                _ => Class::Unknown,
            }
        };
        (0..words.len()).map(class).collect()
    }

    fn needs_name(&self) -> bool {
        self.cart.name.is_none() && self.details.name.is_none()
    }

    /// Whether words could be the name of a person or a neighbourhood, and not a remark.
    fn is_proper_name(&self, range: Range<usize>) -> bool {
        let is_capital = |at: usize| {
            let typed = self.utterance.typed(at..at + 1);
            typed.starts_with(char::is_uppercase) && typed.ends_with(char::is_lowercase)
        };
        let is_titled = range.len() > 1
            && range.clone().all(is_capital)
            && range.clone().any(|at| !self.utterance.is_vocabulary(at));
        let is_unknown = |at: usize| {
            is_titled
                || !self.utterance.is_vocabulary(at)
                || self.read(at..at + 1).mention != Mention::None
        };
        let unknown =
            range.clone().filter(|&at| self.utterance.words[at].text.len() > 1 && is_unknown(at));
        let long = range.clone().filter(|&at| self.utterance.words[at].text.len() > 1).count();
        let unknown = unknown.count();
        let asks_something =
            |intent: &Intent| !matches!(intent, Intent::Availability | Intent::Other);
        let is_verb =
            |at: usize| VERB_ENDINGS.iter().any(|end| self.utterance.words[at].text.ends_with(end));
        range.len() <= MAX_NAME_WORDS
            && !range.clone().any(is_verb)
            && unknown > 0
            && unknown * 2 >= long
            && (unknown == long || !self.read(range).intents.iter().any(asks_something))
    }

    fn take_lone_name(&mut self, run: &Range<usize>) -> bool {
        let words = &self.utterance.words;
        let padding =
            [OrderRole::Padding, OrderRole::Introduction, OrderRole::Joiner, OrderRole::Yes];
        let Some(start) = run.clone().find(|&at| !words[at].is(&padding)) else { return false };
        let end = run.clone().rfind(|&at| !words[at].is(&padding)).map_or(start, |at| at + 1);
        let classes = self.classes(start..end);
        let count = |class| classes.iter().filter(|&&other| other == class).count();
        // Pant is a surname too, and M an initial.
        let goods = count(Class::Product) + count(Class::Option);
        let is_introduced = words[run.start..start].iter().all(|word| {
            word.is(&[OrderRole::Introduction, OrderRole::Yes, OrderRole::Joiner])
                || ["hi", "hello", "ma", "म"].contains(&&*word.text)
        });
        let is_name = self.needs_name()
            && is_introduced
            && (self.cart.is_open || !self.details.phones.is_empty())
            && count(Class::Place) + count(Class::Listed) == 0
            && (goods == 0
                || (!self.cart.lines.is_empty() && goods == 1 && classes[0] == Class::Unknown))
            && !self.utterance.asks(run.clone())
            && self.is_proper_name(start..end);
        if is_name {
            self.details.name = Some(self.utterance.typed(start..end));
            self.utterance.take(run.clone());
        }
        is_name
    }

    fn take_run(&mut self, run: Range<usize>) {
        let has = |roles: &[OrderRole]| {
            self.utterance.words[run.clone()].iter().any(|word| word.is(roles))
        };
        let has_verb = has(VERBS);
        let is_other = |intent: &Intent| {
            !intent.is_courtesy()
                && !matches!(intent, Intent::Order | Intent::Availability | Intent::Other)
        };
        let intents = self.read(run.clone()).intents;
        if self.utterance.asks(run.clone()) {
            let requests = has(&[OrderRole::Order, OrderRole::Change])
                || (has(&[OrderRole::Polite]) && has_verb);
            if requests && !intents.iter().any(is_other) {
                self.details.goods.push(run.clone());
                self.utterance.take(run);
            }
            return;
        } else if has(&[OrderRole::Cancel, OrderRole::Later])
            || (has(&[OrderRole::Negation, OrderRole::Condition])
                && !has(&[OrderRole::Instruction]))
        {
            return;
        }
        // In "Kalanki not Patan" only what precedes the correction counts.
        let refused = run.clone().find(|&at| self.utterance.words[at].is(&[OrderRole::NotNext]));
        if let Some(at) = refused.filter(|&at| self.classes(at..run.end).contains(&Class::Place)) {
            self.utterance.take(at..run.end);
            self.details.is_whole_address = true;
            return self.take_run(run.start..at);
        }
        let classes = self.classes(run.clone());
        let address = self.take_address(run.clone(), &classes);
        for part in [run.start..address.start, address.end..run.end] {
            let classes = &classes[part.start - run.start..part.end - run.start];
            self.take_rest(part, classes, !address.is_empty());
        }
    }

    /// Takes an address, from the first place or landmark to the last word that can belong to it.
    fn take_address(&mut self, run: Range<usize>, classes: &[Class]) -> Range<usize> {
        let words = &self.utterance.words;
        let class = |at: usize| classes[at - run.start];
        let is_mark = |at: usize| {
            class(at) == Class::Place || words[at].is(&[OrderRole::Landmark, OrderRole::Near])
        };
        let (Some(first), Some(last)) =
            (run.clone().find(|&at| is_mark(at)), run.clone().rfind(|&at| is_mark(at)))
        else {
            return run.end..run.end;
        };
        let unknown =
            (run.start..first).rev().take_while(|&at| class(at) == Class::Unknown).count();
        let is_named_landmark =
            words[first].is(&[OrderRole::Landmark]) && class(first) != Class::Place;
        let start = match (is_named_landmark && first > run.start, self.needs_name()) {
            (true, true) if unknown > 2 => first - 1,
            (true, _) => first - unknown.max(1),
            (false, true) if unknown > 1 || !self.details.phones.is_empty() => first,
            (false, _) => first - unknown,
        };
        let continues = |at: usize| {
            let is_counted = words.get(at + 1).is_some_and(|next| next.is(&[OrderRole::Counter]));
            class(at) == Class::Unknown
                || (words[at].is_digits() && !is_counted)
                || words[at].is(&[OrderRole::Figure])
                || words[at].text == "the"
                || (words[at].text == "and" && at + 1 < run.end && class(at + 1) == Class::Unknown)
        };
        let mut end = (last + 1..run.end).find(|&at| !continues(at)).unwrap_or(run.end);
        let ends_in_name = self.needs_name()
            && !self.details.phones.is_empty()
            && start == run.start
            && !words[last].is(&[OrderRole::Near])
            && end - last > 2
            && words[end - 2..end].iter().all(|word| word.order_role.is_none());
        if ends_in_name {
            end -= 2;
        }
        // In "Patan haina Kalanki" only what follows the correction counts.
        let start = (start..end)
            .rfind(|&at| words[at].is(&[OrderRole::NotPrevious]))
            .map_or(start, |at| at + 1);
        self.details.is_whole_address |=
            words[run].iter().any(|word| word.is(&[OrderRole::NotPrevious, OrderRole::Instead]));
        self.details.address.push(self.utterance.typed(start..end));
        self.utterance.take(start..end);
        start..end
    }

    /// Takes goods, and an unknown name that stands beside a phone number or an address.
    fn take_rest(&mut self, part: Range<usize>, classes: &[Class], beside_address: bool) {
        let words = &self.utterance.words;
        let class = |at: usize| classes[at - part.start];
        let is_note = part.clone().any(|at| words[at].is(&[OrderRole::Instruction]))
            && !part.clone().any(|at| {
                class(at) == Class::Product
                    || words[at].is(&[OrderRole::Order])
                    || matches!(words[at].order_role, Some(OrderRole::Quantity(_)))
            });
        if is_note {
            let start =
                part.clone().find(|&at| !words[at].is(&[OrderRole::Yes, OrderRole::Joiner]));
            self.details.note = Some(self.utterance.typed(start.unwrap_or(part.start)..part.end));
            return self.utterance.take(part);
        }
        let trailing = part.clone().rev().take_while(|&at| class(at) == Class::Unknown).count();
        let leading = part.clone().take_while(|&at| class(at) == Class::Unknown).count();
        let follows_phone = part.start.checked_sub(1).is_some_and(|at| words[at].is_taken);
        let precedes_phone = words.get(part.end).is_some_and(|word| word.is_taken);
        let has_phone = !self.details.phones.is_empty();
        let is_expected = has_phone || self.cart.is_open;
        let proper = if leading == part.len() || (follows_phone && has_phone && leading > 0) {
            part.start..part.start + leading
        } else if precedes_phone && (has_phone || beside_address) {
            part.end - trailing..part.end
        } else {
            part.end..part.end
        };
        let mut rest = part.clone();
        if is_expected && self.is_proper_name(proper.clone()) {
            let text = self.utterance.typed(proper.clone());
            if self.needs_name() {
                self.details.name = Some(text);
            } else if self.cart.shown.is_none()
                || self.cart.address.as_deref().is_some_and(places::is_only_a_town)
                || !self.details.address.is_empty()
            {
                self.details.address.push(text);
            } else {
                return;
            }
            self.utterance.take(proper.clone());
            rest = if proper.start == part.start {
                proper.end..part.end
            } else {
                part.start..proper.start
            };
        }
        let words = &self.utterance.words;
        let is_goods = |at: usize| {
            matches!(class(at), Class::Product | Class::Option)
                || words[at].is(&[OrderRole::Order])
                || (words[at].is(&[OrderRole::Add, OrderRole::Instead])
                    && self.cart.interest.is_some())
                || words[at].is_numeric()
        };
        let reading = self.read(rest.clone());
        let is_other = |intent: &Intent| {
            !intent.is_courtesy()
                && !matches!(
                    intent,
                    Intent::Order
                        | Intent::Availability
                        | Intent::Other
                        | Intent::Delivery
                        | Intent::Payment
                )
        };
        if (rest.clone().any(is_goods) || reading.mention != Mention::None)
            && !reading.intents.iter().any(is_other)
        {
            self.details.goods.push(rest.clone());
            self.utterance.take(rest);
        }
    }
}
