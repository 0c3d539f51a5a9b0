//! Details that the customer has labelled, as in "Name: Sita" or "mero thegana Kalanki ho".

use super::{Class, DetailParser, MAX_NAME_WORDS, VERBS};
use crate::language::OrderRole;

const LABELS: &[OrderRole] =
    &[OrderRole::NameLabel, OrderRole::PhoneLabel, OrderRole::AddressLabel, OrderRole::NoteLabel];

impl DetailParser<'_> {
    pub(super) fn take_labelled(&mut self) {
        let mut at = 0;
        while at < self.utterance.words.len() {
            let words = &self.utterance.words;
            let (label, role) = (at, words[at].order_role);
            at += 1;
            if words[label].is_taken || !words[label].is(LABELS) {
                continue;
            }
            let is_padding = |at: usize| {
                words[at].order_role == role
                    || ["is", "chai", "chahi", "to", "चाहिँ"].contains(&&*words[at].text)
            };
            let start = (at..words.len()).find(|&at| !is_padding(at)).unwrap_or(words.len());
            let end = match role {
                Some(OrderRole::PhoneLabel)
                    if words.get(start).is_some_and(|word| word.is_taken) =>
                {
                    start
                }
                Some(OrderRole::PhoneLabel) => continue,
                _ => self.value_end(start, role),
            };
            if role != Some(OrderRole::PhoneLabel)
                && (end == start || self.utterance.asks(label..end))
            {
                continue;
            }
            let value = self.utterance.typed(start..end);
            match role {
                Some(OrderRole::NameLabel) => self.details.name = Some(value),
                Some(OrderRole::NoteLabel) => self.details.note = Some(value),
                Some(OrderRole::AddressLabel) => {
                    (self.details.address, self.details.is_whole_address) = (vec![value], true);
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
        if run.is_none_or(|run| self.utterance.asks(run)) {
            return start;
        }
        let classes = self.classes(start..words.len());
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
                self.utterance.asks(run.clone())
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
                    && (opens_run || word.order_role.is_some() || class == Class::Place))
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
