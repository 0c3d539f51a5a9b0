//! Finds the customer's name where no label marks it.

use std::ops::Range;

use super::{Class, DetailParser};
use crate::language::{OrderRole, mask};

pub(super) const MAX_NAME_WORDS: usize = 5;
const MAX_GIVEN_NAMES: usize = 2;

impl DetailParser<'_> {
    pub(super) fn needs_name(&self) -> bool {
        self.cart.name.is_none() && self.details.name.is_none()
    }

    pub(super) fn take_name(&mut self) {
        if !self.expects_contact() || self.details.name.is_some() {
            return;
        }
        let runs = self.utterance.free_runs();
        let runs = || runs.iter().filter(|&run| !self.asks(run.clone()));
        // With a name in the cart, another counts only beside a phone number or as a whole message.
        let is_expected = |name: &Range<usize>| {
            self.needs_name() || !self.details.phones.is_empty() || name.len() == self.classes.len()
        };
        let by_surname =
            runs().find_map(|run| self.ending_in_surname(run.clone())).filter(is_expected);
        let alone = || {
            let names = runs()
                .filter(|_| self.needs_name())
                .filter_map(|run| self.standing_alone(run.clone()));
            // In "Bidur, Nuwakot", the single word is a place that the gazetteer lacks.
            let leads_to_place = |name: &Range<usize>| {
                name.len() == 1
                    && self.details.phones.is_empty()
                    && self.has_class(0..self.classes.len(), &[Class::Place])
            };
            names.filter(|name| !leads_to_place(name)).min_by_key(|name| name.len() == 1)
        };
        // Details mostly open with the name, even one that is also a place or a word.
        let opening = || {
            let name = self.trimmed(runs().next()?.clone());
            let is_titled = (2..=3).contains(&name.len())
                && name.clone().all(|at| self.utterance.is_capitalised(at));
            let is_other = self.has(name.clone(), &[OrderRole::Landmark, OrderRole::Near])
                || self.has_class(name.clone(), &[Class::Product, Class::Option])
                || self.classes[name.clone()].iter().all(|class| *class == Class::Place);
            let has_more = runs().count() > 1 && !self.details.phones.is_empty();
            (self.needs_name() && is_titled && !is_other && has_more).then_some(name)
        };
        let whole = || {
            alone().filter(|name| {
                name.len() > 1 && name.clone().all(|at| self.utterance.is_capitalised(at))
            })
        };
        if let Some(name) = by_surname.or_else(whole).or_else(opening).or_else(alone) {
            self.set_name(name);
        }
    }

    /// Takes the name in "ship to Sita Rai, Kalanki" or "one for Sita Rai", which would otherwise
    /// pass for the address or a wish.
    pub(super) fn take_recipient(&mut self) {
        let (runs, words) = (self.utterance.free_runs(), &self.utterance.words);
        let has_other_name = |own: &Range<usize>| {
            let is_name = |run: &Range<usize>| {
                self.ending_in_surname(run.clone())
                    .or_else(|| self.standing_alone(run.clone()).filter(|it| it.len() > 1))
                    .is_some()
            };
            runs.iter().filter(|run| *run != own).any(is_name)
        };
        let at_end = |run: &Range<usize>| {
            let lead = run
                .clone()
                .rfind(|&at| words[at].is(&[OrderRole::AddressLabel]) || words[at].text == "for")?;
            let name = lead + 1
                ..(lead + 1..run.end)
                    .find(|&at| ["at", "in"].contains(&&*words[at].text))
                    .unwrap_or(run.end);
            let is_titled =
                |at: usize| self.classes[at] == Class::Unknown && self.utterance.is_capitalised(at);
            let is_name = self.ending_in_surname(name.clone()).as_ref() == Some(&name)
                || ((2..=3).contains(&name.len())
                    && name.clone().all(is_titled)
                    && words[lead].text != "address");
            let label = (run.start..=lead)
                .rev()
                .take_while(|&at| at == lead || words[at].is(&[OrderRole::AddressLabel]))
                .last()?;
            (is_name && !has_other_name(run)).then_some((label..name.start, name))
        };
        let is_expected =
            !self.details.phones.is_empty() && !self.utterance.has(&[OrderRole::NameLabel]);
        if let Some((label, name)) = runs.iter().find_map(at_end).filter(|_| is_expected) {
            self.set_name(name);
            self.utterance.take(label);
        }
    }

    pub(super) fn set_name(&mut self, name: Range<usize>) {
        self.details.name = Some(self.utterance.typed(name.clone()));
        self.utterance.take(name);
    }

    fn ending_in_surname(&self, run: Range<usize>) -> Option<Range<usize>> {
        let (utterance, words) = (&self.utterance, &self.utterance.words);
        let is_surname = |at: usize| {
            at < run.end && utterance.is_surname(at) && self.classes[at] != Class::Product
        };
        let first = (run.start + 1..run.end).find(|&at| is_surname(at))?;
        let end = (first..).find(|&at| !is_surname(at))?;
        let is_given_name = |at: &usize| {
            let is_next_to_it =
                at + 1 == first || (*at == run.start && utterance.is_capitalised(*at));
            let is_word = !words[*at].is_numeric() && !self.has_verb(*at..at + 1);
            match self.classes[*at] {
                Class::Unknown => !utterance.is_vocabulary(*at) || is_next_to_it,
                Class::Place => at + 1 == first && *at == run.start,
                Class::Listed => {
                    is_word
                        && is_next_to_it
                        && !words[*at].is(&[
                            OrderRole::Near,
                            OrderRole::Landmark,
                            OrderRole::Introduction,
                            OrderRole::Padding,
                            OrderRole::Yes,
                        ])
                }
                Class::Product | Class::Option => false,
            }
        };
        let start =
            (run.start..first).rev().take(MAX_GIVEN_NAMES).take_while(is_given_name).last()?;
        // Thapa Gaun is a place, and "near Hari Karki's shop" a landmark.
        let is_place = self.has(end..run.end.min(end + 1), &[OrderRole::Landmark])
            && first - start == 1
            && end == first + 1
            || self.has(run.start..start, &[OrderRole::Near]);
        (!is_place).then_some(start..end)
    }

    fn standing_alone(&self, run: Range<usize>) -> Option<Range<usize>> {
        let words = &self.utterance.words;
        let padding =
            [OrderRole::Padding, OrderRole::Introduction, OrderRole::Joiner, OrderRole::Yes];
        let start = run.clone().find(|&at| !words[at].is(&padding))?;
        let end = run.clone().rfind(|&at| !words[at].is(&padding))? + 1;
        let classes = &self.classes[start..end];
        let count = |class| classes.iter().filter(|&&other| other == class).count();
        // Pant is a surname too, and M an initial.
        let goods = count(Class::Product) + count(Class::Option);
        let is_introduced = words[run.start..start].iter().all(|word| {
            word.is(&[OrderRole::Introduction, OrderRole::Yes, OrderRole::Joiner])
                || ["hi", "hello", "ma", "म"].contains(&&*word.text)
        });
        let is_titled =
            classes.len() > 1 && (start..end).all(|at| self.utterance.is_capitalised(at));
        // Asked which thing is wanted, a customer who gives no number is probably naming one.
        let is_due =
            !self.details.phones.is_empty() || !self.cart.is_asking_about_goods() || is_titled;
        let is_name = is_introduced
            && is_due
            && count(Class::Place) + count(Class::Listed) == 0
            && (goods == 0
                || (!self.cart.lines.is_empty()
                    && goods == 1
                    && classes.len() > 1
                    && (classes[0] == Class::Unknown || is_titled)))
            && self.is_proper_name(start..end);
        is_name.then_some(start..end)
    }

    /// Whether words could be the name of a person or a neighbourhood, and not a remark.
    pub(super) fn is_proper_name(&self, range: Range<usize>) -> bool {
        let (utterance, words) = (&self.utterance, &self.utterance.words);
        let is_titled = range.len() > 1
            && range.clone().all(|at| utterance.is_capitalised(at))
            && range.clone().any(|at| !utterance.is_vocabulary(at));
        let is_unknown = |at: &usize| {
            is_titled || !utterance.is_vocabulary(*at) || mask::has(self.reading.goods.named, *at)
        };
        let long = range.clone().filter(|&at| words[at].text.len() > 1);
        let (unknown, long) = (long.clone().filter(is_unknown).count(), long.count());
        range.len() <= MAX_NAME_WORDS
            && (is_titled || !words[range.clone()].iter().any(|word| word.looks_like_a_verb()))
            && unknown > 0
            && unknown * 2 >= long
            && (unknown == long || !self.is_other_matter(range))
    }
}
