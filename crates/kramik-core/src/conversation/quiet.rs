//! Saves the work that a reply's echo and receipts would each cause: a load, and a commit.
//!
//! The inbox already holds a signal. So if nothing waits for one, a crash during the delay costs
//! only the reading of it again.

use std::time::Duration;

use super::{Conversation, Input, Outcome};
use crate::Timestamp;
use crate::account::SignalLevel;
use crate::event::{Event, Signal};
use crate::inbox::Entry;

/// About as long as an echo and a delivery receipt take to follow a send.
const SIGNALS_TAKE: Duration = Duration::from_millis(500);

#[derive(Debug, Default)]
pub(super) struct Quiet {
    /// Something other than a plain signal has happened since the last step.
    is_broken: bool,
    /// When the step that signals have called for must be taken.
    step_by: Option<Timestamp>,
    /// Until when the conversation stays in memory for the signals of its last send.
    stay_until: Option<Timestamp>,
}

impl Quiet {
    pub fn note(&mut self, now: Timestamp, input: &Input, level: impl FnOnce() -> SignalLevel) {
        match input {
            Input::Entry(stored)
                if matches!(
                    stored.entry,
                    Entry::Event { event: Event::Signal(Signal::Echo(_) | Signal::Receipt(_)), .. }
                ) =>
            {
                self.step_by.get_or_insert(now + SIGNALS_TAKE);
            }
            Input::NewEntries { owes_typing: false, .. } => {}
            Input::Ended(Outcome::Answered { .. }) if level() > SignalLevel::Nothing => {
                (self.is_broken, self.stay_until) = (true, Some(now + SIGNALS_TAKE));
            }
            _ => self.end(),
        }
    }

    pub fn end(&mut self) {
        self.is_broken = true;
    }

    pub fn next_wake(&self) -> Option<Timestamp> {
        self.step_by.or(self.stay_until)
    }
}

impl Conversation {
    /// Whether this step can be left until later. If not, it counts as taken.
    pub(super) fn delays_step(&mut self, now: Timestamp) -> bool {
        let Quiet { is_broken, step_by, stay_until } = self.quiet;
        let is_delayed = !is_broken
            && step_by.is_some_and(|at| now < at)
            && self.wake.into_iter().chain(self.calls.next_delayed_result()).all(|at| now < at)
            && self.waiting.typing_until.is_none_or(|at| at <= now)
            && self.lane.open_parts() == 0
            && !self.lane.has_news_or_doubt();
        if !is_delayed {
            self.quiet =
                Quiet { stay_until: stay_until.filter(|&at| now < at), ..Quiet::default() };
        }
        is_delayed
    }
}
