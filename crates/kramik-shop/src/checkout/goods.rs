//! Puts goods in the cart, changes them and takes them out.

use std::ops::Range;

use super::CheckoutTurn;
use crate::language::{ChatContext, Mention, OrderRole, Reading, Want, Word};
use crate::state::Line;

const MAX_LINES: usize = 10;
/// A larger bare number is more likely a size or a price.
const MAX_BARE_QUANTITY: u32 = 20;

const ONLY: [&str; 3] = ["only", "matra", "मात्र"];

/// The words about one item.
struct Request {
    words: Range<usize>,
    /// The item is taken back: the "M" of "M haina L", or the "hoodie" of "remove the hoodie".
    is_refused: bool,
}

impl CheckoutTurn<'_> {
    pub(super) fn take_goods(&mut self, ranges: &[Range<usize>]) {
        let requests: Vec<_> =
            ranges.iter().flat_map(|range| self.requests(range.clone())).collect();
        let mut touched: Vec<Line> = Vec::new();
        for request in requests {
            let current = touched.last().map(|line| line.product.clone());
            let current = current.and_then(|id| self.shop.position(&id)).or(self.current_product());
            let offered = self.offered();
            let context = ChatContext { product: current, offered: &offered };
            let reading = self.read_part(request.words.clone(), &context);
            let named = self.named(&reading.mention);
            if request.is_refused {
                self.remove(named, &reading.wants);
                continue;
            }
            let quantity = self.quantity(request.words.clone(), &reading, named.or(current));
            let is_unclear = named.is_none() && reading.mention != Mention::None;
            if let (Mention::Unsure(candidates), true) = (&reading.mention, is_unclear) {
                let fits = |at: &usize| self.shop.reader.options.offers(*at, &reading.wants);
                let fitting: Vec<_> = candidates.iter().copied().filter(fits).collect();
                self.offer_products(if fitting.is_empty() { candidates } else { &fitting });
            }
            // "A blanket" must not order the hoodie that the chat was about.
            let names_other = reading.mention == Mention::None
                && self.has_unknown_word(request.words.clone(), &context)
                && !reading.refers_to_topic;
            let product = named.or(current.filter(|_| !is_unclear && !names_other));
            let wants = self.settled(&reading.wants, request.words.clone());
            let Some(product) = product else {
                if self.cart.lines.is_empty() || is_unclear {
                    self.cart.interest = Some(Line { product: String::new(), wants, quantity });
                }
                self.topic = self.topic.filter(|_| !names_other);
                continue;
            };
            let line =
                Line { product: self.shop.catalog.products[product].id.clone(), wants, quantity };
            self.add_or_update(line.clone(), named.is_some(), request.words, &touched);
            touched.push(line);
        }
    }

    pub(super) fn offer_products(&mut self, among: &[usize]) {
        self.cart.choices =
            among.iter().map(|&at| self.shop.catalog.products[at].id.clone()).collect();
    }

    fn has_unknown_word(&self, range: Range<usize>, context: &ChatContext<'_>) -> bool {
        let is_unlisted = |&at: &usize| {
            self.utterance.words[at].order_role.is_none_or(|role| role == OrderRole::Figure)
        };
        range.filter(is_unlisted).any(|at| self.read_part(at..at + 1, context).has_unknown_words)
    }

    fn read_part(&self, range: Range<usize>, context: &ChatContext<'_>) -> Reading {
        self.shop.reader.read_part(&self.shop.catalog, &self.utterance, range, context)
    }

    fn requests(&self, range: Range<usize>) -> Vec<Request> {
        let words = &self.utterance.words;
        let mut requests = Vec::new();
        let (mut start, mut is_refused) = (range.start, false);
        for at in range.clone() {
            let word = &words[at];
            if word.is(&[OrderRole::Joiner, OrderRole::NotPrevious, OrderRole::NotNext]) {
                requests.push(Request {
                    words: start..at,
                    is_refused: is_refused || word.is(&[OrderRole::NotPrevious]),
                });
                (start, is_refused) = (at + 1, word.is(&[OrderRole::NotNext]));
            } else if at > start && self.utterance.gap_before(at).contains(['+', '&']) {
                requests.push(Request { words: start..at, is_refused });
                (start, is_refused) = (at, false);
            }
            is_refused |=
                word.is(&[OrderRole::Remove]) || (word.is(&[OrderRole::No]) && word.text != "no");
        }
        requests.push(Request { words: start..range.end, is_refused });
        requests.retain(|request| !request.words.is_empty());
        requests
    }

    /// The product meant. Of several jackets, "the jacket" is the one in the cart or under
    /// discussion.
    fn named(&self, mention: &Mention) -> Option<usize> {
        match mention {
            Mention::One(at) => Some(*at),
            Mention::Unsure(candidates) => {
                let lines = self
                    .cart
                    .lines
                    .iter()
                    .rev()
                    .filter_map(|line| self.shop.position(&line.product));
                lines.chain(self.topic).find(|at| candidates.contains(at))
            }
            Mention::None => None,
        }
    }

    /// The values that count: the last of "change M to L", but both of "M or L".
    fn settled(&self, wants: &[Want], words: Range<usize>) -> Vec<Want> {
        let changes = self.utterance.words[words].iter().any(|word| word.is(&[OrderRole::Change]));
        let mut groups = Want::by_option(wants);
        if changes {
            groups.iter_mut().for_each(|values| drop(values.drain(..values.len() - 1)));
        }
        groups.into_iter().flatten().cloned().collect()
    }

    fn quantity(
        &self,
        range: Range<usize>,
        reading: &Reading,
        product: Option<usize>,
    ) -> Option<u32> {
        let words = &self.utterance.words[range.clone()];
        let name = product.map_or("", |at| &self.shop.catalog.products[at].name);
        let quantity = |at: usize| {
            let word = &words[at];
            if let Some(OrderRole::Quantity(count)) = word.order_role {
                return Some(count);
            }
            let (number, before, after) = (word.number()?, words[..at].last(), words.get(at + 1));
            let is_counted = after.is_some_and(|word| word.is(&[OrderRole::Counter]))
                || before
                    .is_some_and(|word| word.text == "x" || word.is(&[OrderRole::QuantityLabel]));
            let is_glued = after.is_some()
                && ["", ".", "*"].contains(&self.utterance.gap_before(range.start + at + 1));
            // The two halves of ½ are tokens with nothing between them.
            let is_denominator = before.is_some_and(Word::is_digits)
                && self.utterance.gap_before(range.start + at).is_empty();
            let is_pronoun = word.text == "one"
                && after.is_none_or(|word| word.is(&[OrderRole::Padding]))
                && !reading.wants.is_empty();
            let is_bare = number <= MAX_BARE_QUANTITY
                && !is_glued
                && !is_denominator
                && !is_pronoun
                && !name.split(' ').any(|part| part == word.text)
                && !reading
                    .wants
                    .iter()
                    .any(|want| want.value.split([' ', '.', '*']).any(|part| part == word.text));
            (is_counted || is_bare).then_some(number)
        };
        (0..words.len()).rev().find_map(quantity).filter(|&count| count > 0)
    }

    fn remove(&mut self, named: Option<usize>, wants: &[Want]) {
        let Some(id) = named.map(|at| &self.shop.catalog.products[at].id) else { return };
        let is_meant = |line: &Line| {
            line.product == *id && wants.iter().all(|want| want.is_among(&line.wants))
        };
        // "Hoodie M haina L" changes the size, and leaves the hoodie.
        if wants.is_empty() || self.cart.lines.iter().filter(|line| line.product == *id).count() > 1
        {
            self.cart.lines.retain(|line| !is_meant(line));
            self.topic = None;
        }
    }

    /// Adds a line, or updates the one meant. `touched` holds the same message's earlier lines.
    fn add_or_update(&mut self, new: Line, is_named: bool, words: Range<usize>, touched: &[Line]) {
        let has = |roles: &[OrderRole]| {
            self.utterance.words[words.clone()].iter().any(|word| word.is(roles))
        };
        let (adds, swaps) = (
            has(&[OrderRole::Add]),
            has(&[OrderRole::Instead, OrderRole::Change]) && !has(&[OrderRole::Order]),
        );
        let earlier = touched.last().filter(|line| line.product == new.product);
        let repeats_option = earlier.is_some_and(|line| {
            new.wants.iter().any(|want| line.wants.iter().any(|other| other.is_same_option(want)))
        });
        let lines = &self.cart.lines;
        let same = |line: &Line| line.product == new.product;
        let unfinished =
            lines.iter().position(|line| same(line) && self.shop.variants(line).len() > 1);
        let is_meant =
            |line: &Line| same(line) && new.wants.iter().all(|want| want.is_among(&line.wants));
        let meant = lines.iter().rposition(is_meant);
        // "Only the red one" leaves out the rest, but "only one" is a quantity.
        let says_only =
            self.utterance.words[words.clone()].iter().any(|word| ONLY.contains(&&*word.text));
        if let Some(at) = meant.filter(|_| {
            says_only
                && new.quantity.is_none()
                && touched.is_empty()
                && (is_named || !new.wants.is_empty())
        }) {
            self.cart.lines = vec![lines[at].clone()];
            return;
        }
        let existing =
            unfinished.filter(|_| earlier.is_none()).or(meant).or(lines.iter().rposition(same));
        let is_another = repeats_option || (adds && !new.wants.is_empty() && unfinished.is_none());
        match existing {
            Some(at) if !is_another => {
                let line = &mut self.cart.lines[at];
                line.choose(&new.wants);
                line.quantity = match adds && new.wants.is_empty() && earlier.is_none() {
                    true => {
                        Some(line.quantity.unwrap_or(1).saturating_add(new.quantity.unwrap_or(1)))
                    }
                    false => new.quantity.or(line.quantity),
                };
            }
            _ if lines.len() >= MAX_LINES => self.reply.say_plain("order_full"),
            _ => {
                let fits = |line: &Line| line.product.is_empty() || line.product == new.product;
                let copied = existing
                    .filter(|_| !is_named)
                    .map(|at| Line { quantity: None, ..lines[at].clone() });
                let base = copied.or(self.cart.interest.take().filter(fits)).unwrap_or_default();
                let mut line =
                    Line { product: new.product, quantity: new.quantity.or(base.quantity), ..base };
                line.choose(&new.wants);
                if swaps && !adds && is_named && touched.is_empty() && existing.is_none() {
                    self.cart.lines.pop();
                }
                self.cart.lines.push(line);
                self.cart.choices.clear();
            }
        }
    }

    /// Adds a product with no options chosen, unless the cart already has it.
    pub(super) fn add_product(&mut self, at: usize) {
        let product = self.shop.catalog.products[at].id.clone();
        if self.cart.lines.iter().all(|line| line.product != product) {
            self.add_or_update(Line { product, ..Line::default() }, true, 0..0, &[]);
        }
    }

    /// The product that a bare size, colour or quantity is about.
    pub(super) fn current_product(&self) -> Option<usize> {
        let lines = &self.cart.lines;
        let unfinished = lines.iter().find(|line| self.shop.variants(line).len() > 1);
        let asked_about =
            self.topic.filter(|_| unfinished.is_none() && self.cart.interest.is_some());
        let line = unfinished.or(lines.last()).and_then(|line| self.shop.position(&line.product));
        asked_about
            .filter(|_| self.has_role(&[OrderRole::Add, OrderRole::Order, OrderRole::Instead]))
            .or(line)
            .or(self.topic)
    }

    pub(super) fn offered(&self) -> Vec<usize> {
        let ids =
            if self.cart.choices.is_empty() { &self.before.offered } else { &self.cart.choices };
        ids.iter().filter_map(|id| self.shop.position(id)).collect()
    }
}
