//! Finds an address that no label marks, and keeps every word of it.

use std::ops::Range;

use super::{Class, DetailParser};
use crate::language::{OrderRole, Particle, mask};
use crate::places;

/// A longer stretch beside an address is a remark, unless it has a landmark of its own.
const MAX_CONTINUATION_WORDS: usize = 6;
const MARKS: &[OrderRole] = &[OrderRole::Landmark, OrderRole::Near];
/// Words that are no part of an address at its start or its end.
const EDGES: &[OrderRole] = &[
    OrderRole::Padding,
    OrderRole::Joiner,
    OrderRole::Yes,
    OrderRole::Introduction,
    OrderRole::Remark,
    OrderRole::PhoneLabel,
    OrderRole::Question,
];

impl DetailParser<'_> {
    pub(super) fn take_address(&mut self) {
        for run in self.utterance.free_runs() {
            self.take_marked(run);
        }
        self.take_name_beside();
        while let Some(run) =
            self.utterance.free_runs().into_iter().find(|run| self.continues_address(run))
        {
            self.keep(self.trimmed(run.clone()));
            self.utterance.take(run);
        }
        self.take_lead();
        self.take_tail();
        self.address.sort_by_key(|range| range.start);
        let typed = self.address.iter().map(|range| self.utterance.typed(range.clone()));
        self.details.address.extend(typed);
    }

    pub(super) fn keep(&mut self, range: Range<usize>) {
        self.utterance.take(range.clone());
        self.address.extend((!range.is_empty()).then_some(range));
    }

    pub(super) fn trimmed(&self, range: Range<usize>) -> Range<usize> {
        let is_inner = |at: &usize| {
            self.classes[*at] == Class::Place
                || !self.utterance.words[*at].is(EDGES)
                || self.utterance.words[*at].is_cue("above")
        };
        match (range.clone().find(is_inner), range.clone().rfind(is_inner)) {
            (Some(first), Some(last)) => first..last + 1,
            _ => range.end..range.end,
        }
    }

    /// Whether an address cannot run through this word.
    fn ends_address(&self, at: usize) -> bool {
        use OrderRole::*;
        let word = &self.utterance.words[at];
        match self.classes[at] {
            Class::Place => false,
            Class::Product | Class::Option => true,
            Class::Listed | Class::Unknown => {
                let is_counter =
                    self.utterance.words.get(at + 1).is_some_and(|next| next.is(&[Counter]));
                self.has_verb(at..at + 1)
                    || (word.looks_like_a_request() && !self.utterance.is_capitalised(at))
                    || word.is(&[
                        Instruction,
                        Write,
                        Cod,
                        Qr,
                        Esewa,
                        Khalti,
                        Confirm,
                        NotPrevious,
                        NotNext,
                        Counter,
                        QuantityLabel,
                        Negation,
                        Condition,
                    ])
                    || matches!(word.order_role, Some(Quantity(_)))
                    || (word.is_numeric() && (is_counter || self.utterance.is_time(at)))
                    || word.is_about_delivery()
                    || word.is_cue("you")
            }
        }
    }

    /// Takes the address around a run's places and landmarks.
    fn take_marked(&mut self, run: Range<usize>) {
        if self.asks(run.clone()) || self.has(run.clone(), &[OrderRole::Cancel, OrderRole::Later]) {
            return;
        }
        let is_place = |at: usize| self.classes[at] == Class::Place;
        // Only the correction counts, in "Kalanki not Patan" and in "Patan haina Kalanki".
        let corrects = |role| run.clone().find(|&at| self.utterance.words[at].is(&[role]));
        let wrong = match (corrects(OrderRole::NotNext), corrects(OrderRole::NotPrevious)) {
            (Some(at), _) => Some((at..run.end, run.start..at)),
            (_, Some(at)) => Some((run.start..at + 1, at + 1..run.end)),
            _ => None,
        };
        if let Some((wrong, right)) =
            wrong.filter(|(wrong, _)| wrong.clone().any(is_place) || self.has(wrong.clone(), MARKS))
        {
            self.utterance.take(wrong);
            self.details.is_whole_address = true;
            return self.take_marked(right);
        }
        let words = &self.utterance.words;
        let is_mark = |&at: &usize| {
            is_place(at) || (self.classes[at] == Class::Listed && words[at].is(MARKS))
        };
        let Some(first) = run.clone().find(is_mark) else { return };
        let reach = |at: &usize| !self.ends_address(*at);
        let mut start = (run.start..first).rev().take_while(reach).last().unwrap_or(first);
        let mut end = (first..run.end).take_while(reach).last().map_or(first + 1, |at| at + 1);
        if (start, end) != (run.start, run.end) {
            // In a sentence, only names lead up to the place: not the "for my" of "for my office".
            let is_name = |at: &usize| {
                self.classes[*at] == Class::Unknown && !self.utterance.is_vocabulary(*at)
            };
            let named = (start..first).rev().take_while(is_name).last();
            if !(start..end).any(is_place) && (named.is_none() || !self.expects_contact()) {
                return;
            }
            start = named.unwrap_or(first);
        } else if !self.expects_contact() && !run.clone().any(is_place) {
            return;
        }
        // Words with no name yet beside a phone number begin or end with one.
        if self.needs_name() && self.expects_contact() {
            let unknown = |at: &usize| self.classes[*at] == Class::Unknown;
            let lead = (start..first).take_while(unknown).count()
                - usize::from(
                    !is_place(first) && first > start && (start..first).all(|at| unknown(&at)),
                );
            let last = (first..end).rfind(is_mark).unwrap_or(first);
            let has_phone = !self.details.phones.is_empty();
            if lead > 1 || (lead == 1 && has_phone && is_place(first)) {
                let name = start..start + lead;
                start = name.end;
                if self.is_proper_name(name.clone()) {
                    self.set_name(name);
                }
            } else if has_phone
                && end - last > 2
                && !words[last].is(&[OrderRole::Near])
                && (end - 2..end).all(|at| unknown(&at))
            {
                end -= 2;
                self.set_name(end..end + 2);
            }
        }
        self.details.is_whole_address |=
            self.has(run, &[OrderRole::NotPrevious, OrderRole::Instead]);
        self.keep(self.trimmed(start..end));
    }

    /// Takes the Paknajol of "send it to Paknajol, Thamel".
    fn take_lead(&mut self) {
        let Some(start) = self.address.iter().map(|range| range.start).min() else { return };
        let words = &self.utterance.words;
        let is_name =
            |at: &usize| self.classes[*at] == Class::Unknown && words[*at].could_be_a_name();
        let lead = (0..start).rev().take_while(is_name).last().unwrap_or(start);
        if words[..lead].last().is_some_and(|word| ["to", "at", "in"].contains(&&*word.text)) {
            self.keep(lead..start);
        }
    }

    /// Takes the Kimdol of "Swayambhu, Kimdol ma lyaidinu".
    fn take_tail(&mut self) {
        let Some(end) = self.address.iter().map(|range| range.end).max() else { return };
        let words = &self.utterance.words;
        let is_name =
            |at: &usize| self.classes[*at] == Class::Unknown && words[*at].could_be_a_name();
        let tail = (end..words.len()).take_while(is_name).last().map_or(end, |at| at + 1);
        let is_destination =
            |at: usize| words.get(at).is_some_and(|it| it.is_about_delivery() || it.is_cue("send"));
        if words.get(tail).is_some_and(|word| word.marks(&[Particle::In, Particle::UpTo]))
            && is_destination(tail + 1)
        {
            self.keep(end..tail);
        }
    }

    /// Takes unknown words that touch the phone number or the address as the name.
    fn take_name_beside(&mut self) {
        if !self.needs_name() || self.details.phones.is_empty() {
            return;
        }
        let words = &self.utterance.words;
        let is_unknown = |at: &usize| self.classes[*at] == Class::Unknown;
        let touching = |run: Range<usize>| {
            let follows = words[..run.start].last().is_some_and(|word| word.is_taken);
            let precedes = words.get(run.end).is_some_and(|word| word.is_taken);
            let leading = run.start..run.start + run.clone().take_while(is_unknown).count();
            let trailing = run.end - run.clone().rev().take_while(is_unknown).count()..run.end;
            let names =
                [follows.then_some(leading), precedes.then_some(trailing)].into_iter().flatten();
            names.filter(|_| !self.asks(run.clone())).find(|name| self.is_proper_name(name.clone()))
        };
        if let Some(name) = self.utterance.free_runs().into_iter().find_map(touching) {
            self.set_name(name);
        }
    }

    /// Whether a run with no place or landmark of its own is more of the address: "3rd floor".
    fn continues_address(&self, run: &Range<usize>) -> bool {
        let inner = self.trimmed(run.clone());
        let is_plain = !inner.is_empty()
            && inner.len() <= MAX_CONTINUATION_WORDS
            && !run.clone().any(|at| self.ends_address(at))
            && !self.has(
                run.clone(),
                &[OrderRole::Cancel, OrderRole::Later, OrderRole::Wait, OrderRole::No],
            )
            && !self.utterance.asks(run.clone())
            && !self.utterance.is_greeting(inner.clone())
            && self.utterance.words[run.start].text != "please";
        let words = &self.utterance.words;
        let touches = |it: &Range<usize>| {
            self.trimmed(it.end.min(run.start)..run.start.max(it.end)).is_empty()
                && it.end <= run.start
                || (run.end <= it.start && self.trimmed(run.end..it.start).is_empty())
        };
        let is_verbless = || {
            inner
                .clone()
                .all(|at| !words[at].looks_like_a_verb() || self.utterance.is_capitalised(at))
        };
        let is_wanted = self.cart.shown.is_none()
            || self.cart.address.as_deref().is_some_and(places::is_only_a_town)
            || !self.address.is_empty();
        let is_wanted = is_wanted
            && (self.address.is_empty()
                || inner.clone().all(|at| self.utterance.is_capitalised(at))
                || inner == *run);
        let is_due = !self.details.phones.is_empty() || !self.cart.is_asking_about_goods();
        let names_goods =
            mask::span(run.clone()) & self.reading.goods.counted != 0 && self.address.is_empty();
        is_plain
            && !names_goods
            && ((self.address.iter().any(touches) && is_verbless())
                || (self.expects_contact()
                    && !self.needs_name()
                    && is_wanted
                    && is_due
                    && self.is_proper_name(inner.clone())))
    }
}
