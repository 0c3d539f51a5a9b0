//! Details that the customer has labelled, as in "Name: Sita" or "mero thegana Kalanki ho".

use super::name::MAX_NAME_WORDS;
use super::{Class, DetailParser, VERBS};
use crate::language::{OrderRole, Particle, mask};

const LABELS: &[OrderRole] =
    &[OrderRole::NameLabel, OrderRole::PhoneLabel, OrderRole::AddressLabel, OrderRole::NoteLabel];

impl DetailParser<'_> {
    /// "Add" is short for address where it opens a line of details that has no goods or count.
    pub(super) fn mark_short_label(&mut self) {
        let goods = &self.reading.goods;
        for run in self.utterance.free_runs().into_iter().filter(|run| run.len() > 1) {
            let is_marked = !self.details.phones.is_empty()
                || self.utterance.gap_before(run.start + 1).contains([':', '-']);
            if self.utterance.words[run.start].text == "add"
                && is_marked
                && mask::span(run.clone()) & (goods.named | goods.counted) == 0
            {
                self.utterance.words[run.start].order_role = Some(OrderRole::AddressLabel);
            }
        }
    }

    pub(super) fn take_labelled(&mut self) {
        let mut at = 0;
        while at < self.utterance.words.len() {
            let words = &self.utterance.words;
            let (label, role) = (at, words[at].order_role);
            at += 1;
            if words[label].is_taken || !words[label].is(LABELS) {
                continue;
            }
            let is_padding =
                |at: usize| words[at].order_role == role || words[at].marks(&[Particle::LabelLink]);
            let start = (at..words.len()).find(|&at| !is_padding(at)).unwrap_or(words.len());
            // Nepali can put the label last: "Sita Rai ho mero naam".
            let opening = self.utterance.free_runs().into_iter().find(|run| run.contains(&label));
            if let Some(run) = opening.filter(|run| {
                run.start < label && start >= run.end && role == Some(OrderRole::NameLabel)
            }) {
                let name = self.trimmed(run.start..label);
                if self.is_proper_name(name.clone()) {
                    self.set_name(name);
                    self.utterance.take(run);
                    continue;
                }
            }
            let end = match role {
                Some(OrderRole::PhoneLabel)
                    if words.get(start).is_some_and(|word| word.is_taken) =>
                {
                    start
                }
                Some(OrderRole::PhoneLabel) => continue,
                _ => self.value_end(start, role),
            };
            if role != Some(OrderRole::PhoneLabel) && (end == start || self.asks(label..end)) {
                continue;
            }
            match role {
                Some(OrderRole::NameLabel) => self.set_name(start..end),
                Some(OrderRole::NoteLabel) => self.details.wishes.push(start..end),
                Some(OrderRole::AddressLabel) => {
                    self.address.clear();
                    self.keep(start..end);
                    self.details.is_whole_address = true;
                }
                _ => {}
            }
            self.utterance.take(label..end);
            at = end.max(at);
        }
    }

    /// Where the value after a label ends. An address or a note may run on past a comma.
    fn value_end(&self, start: usize, label: Option<OrderRole>) -> usize {
        let words = &self.utterance.words;
        let is_name = label == Some(OrderRole::NameLabel);
        let run = self.utterance.free_runs().into_iter().find(|run| run.contains(&start));
        if run.is_none_or(|run| self.asks(run)) {
            return start;
        }
        let classes = &self.classes[start..];
        let stops = |at: usize| {
            let (word, class) = (&words[at], classes[at - start]);
            let opens_run = at > start && word.segment != words[at - 1].segment;
            let is_other_matter = || {
                let end = (at..words.len()).find(|&end| words[end].segment != word.segment);
                let run = at..end.unwrap_or(words.len());
                let is_place = |at: usize| {
                    classes[at - start] == Class::Place
                        || words[at].is(&[OrderRole::Landmark, OrderRole::Near])
                };
                self.asks(run.clone())
                    || words[run.clone()]
                        .iter()
                        .any(|word| word.is(VERBS) || word.is(&[OrderRole::Instruction]))
                    || !(run.clone().any(is_place)
                        || word.text.starts_with(|c: char| c.is_ascii_digit()))
            };
            word.is_taken
                || word.is(LABELS)
                || (word.is(&[OrderRole::NotNext]) && label != Some(OrderRole::NoteLabel))
                || (is_name
                    && at > start
                    && (opens_run
                        || (word.order_role.is_some() || class == Class::Place)
                            && !self.utterance.is_surname(at)))
                || (is_name && at - start == MAX_NAME_WORDS)
                || (label == Some(OrderRole::AddressLabel) && opens_run && is_other_matter())
        };
        let mut end = (start..words.len()).find(|&at| stops(at)).unwrap_or(words.len());
        let trailing = [
            OrderRole::Padding,
            OrderRole::Joiner,
            OrderRole::Yes,
            OrderRole::Want,
            OrderRole::Change,
            OrderRole::Cod,
            OrderRole::Wrong,
        ];
        while end > start && label != Some(OrderRole::NoteLabel) && words[end - 1].is(&trailing) {
            end -= 1;
        }
        end
    }
}
