//! Tells an outage at Meta from the faults of single messages.
//!
//! A spell is a run of faults with no message getting through. One that has struck several
//! conversations holds the whole account, whose lanes then take turns to call, ever more rarely.

use std::time::Duration;

use super::trouble::Streak;
use crate::Timestamp;

/// One or two conversations can fail by themselves: Meta also gives code 2 for a blocked Page.
const CONVERSATIONS_BEFORE_HOLD: usize = 3;
const FIRST_PROBE_WAIT: Duration = Duration::from_secs(1);
pub(crate) const LONGEST_PROBE_WAIT: Duration = Duration::from_secs(15);
const HELD_BEFORE_REPORT: Duration = Duration::from_secs(5);
const FAILING_BEFORE_REPORT: Duration = Duration::from_secs(30);
const FAULTS_BEFORE_REPORT: u32 = 3;
/// So many lookups that find nothing show that the outage delivered nothing behind its errors.
const SAMPLE_OF_LOOKUPS: u32 = 5;
const LOOKUPS_LAST: Duration = Duration::from_mins(2);

/// The wait after so many calls in a row have failed.
pub(crate) fn probe_wait(failures: u32) -> Duration {
    LONGEST_PROBE_WAIT.min(FIRST_PROBE_WAIT * 2_u32.pow(failures.min(8)))
}

#[derive(Debug, Default)]
pub(crate) struct Outage {
    /// When the latest message that got through left.
    worked_at: Option<Timestamp>,
    /// When the latest such message, or the latest probe that Meta answered, left.
    answered_at: Option<Timestamp>,
    /// The last time at which the account was held, or a probe failed.
    down_at: Option<Timestamp>,
    last_probe_failed: bool,
    /// When Meta first answered after a failed probe.
    back_at: Timestamp,
    spell: Option<Spell>,
    fruitless_lookups: u32,
    lookup_found_a_message: bool,
}

#[derive(Debug, Default)]
struct Spell {
    /// When the first call that failed left.
    since: Timestamp,
    last_fault_at: Timestamp,
    faults: u32,
    conversations: Streak,
    turns: u32,
    next_turn: Timestamp,
    is_reported: bool,
}

/// A spell that has just ended.
pub(crate) struct Ended {
    pub was_held: bool,
    pub was_reported: bool,
}

impl Spell {
    fn holds(&self) -> bool {
        self.conversations.len() >= CONVERSATIONS_BEFORE_HOLD
    }
}

impl Outage {
    fn hold(&self) -> Option<&Spell> {
        self.spell.as_ref().filter(|spell| spell.holds())
    }

    /// When the next call may leave, if the account is held.
    pub fn next_turn(&self) -> Option<Timestamp> {
        self.hold().map(|spell| spell.next_turn)
    }

    /// The latest fault, if the account is held.
    pub fn last_fault_at(&self) -> Option<Timestamp> {
        self.hold().map(|spell| spell.last_fault_at)
    }

    pub fn take_turn(&mut self, now: Timestamp) {
        if let Some(spell) = self.spell.as_mut().filter(|spell| spell.holds()) {
            spell.turns += 1;
            spell.next_turn = now + probe_wait(spell.turns);
        }
    }

    pub fn worked_since(&self, time: Timestamp) -> bool {
        Some(time) < self.worked_at
    }

    pub fn answered_since(&self, time: Timestamp) -> bool {
        Some(time) <= self.answered_at
    }

    pub fn was_down_since(&self, time: Timestamp) -> bool {
        self.hold().is_some() || Some(time) <= self.down_at
    }

    pub fn back_at(&self) -> Timestamp {
        self.back_at
    }

    /// Counts the fault of a call that `left` then.
    pub fn note_fault(&mut self, now: Timestamp, conversation: u64, left: Timestamp) {
        if self.worked_since(left) {
            return;
        }
        let spell = self.spell.get_or_insert_with(|| Spell { since: left, ..Spell::default() });
        (spell.last_fault_at, spell.faults) = (now, spell.faults + 1);
        if !spell.holds() {
            spell.conversations.add(conversation);
            spell.next_turn = now + FIRST_PROBE_WAIT;
            (self.fruitless_lookups, self.lookup_found_a_message) = (0, false);
        }
    }

    pub fn note_failed_probe(&mut self, now: Timestamp) {
        (self.down_at, self.last_probe_failed) = (Some(now), true);
    }

    /// Meta has answered a call that `left` then, so a message may try at once.
    pub fn note_answer(&mut self, now: Timestamp, left: Timestamp) {
        self.answered_at = self.answered_at.max(Some(left));
        let is_back = std::mem::take(&mut self.last_probe_failed);
        if is_back {
            self.back_at = now;
        }
        if let Some(spell) = &mut self.spell {
            // One more fault just after an outage should not cost the longest wait.
            (spell.next_turn, spell.turns) = (now, if is_back { 0 } else { spell.turns });
        }
    }

    /// A message that `left` then has got through. One from before the faults says nothing of them.
    pub fn note_success(&mut self, now: Timestamp, left: Timestamp) -> Option<Ended> {
        if self.spell.as_ref().is_some_and(|spell| left < spell.since) {
            return None;
        }
        self.worked_at = self.worked_at.max(Some(left));
        self.note_answer(now, left);
        let spell = self.spell.take()?;
        if spell.holds() {
            self.down_at = Some(now);
        }
        Some(Ended { was_held: spell.holds(), was_reported: spell.is_reported })
    }

    /// Whether the faults have gone on for long enough to tell the operator, who has not been told.
    pub fn needs_report(&self, now: Timestamp) -> bool {
        self.spell.as_ref().is_some_and(|spell| {
            let patience = if spell.holds() { HELD_BEFORE_REPORT } else { FAILING_BEFORE_REPORT };
            !spell.is_reported
                && spell.faults >= FAULTS_BEFORE_REPORT
                && now.since(spell.since) >= patience
        })
    }

    pub fn note_report(&mut self) {
        self.spell.iter_mut().for_each(|spell| spell.is_reported = true);
    }

    pub fn note_lookup(&mut self, found_the_message: bool) {
        self.lookup_found_a_message |= found_the_message;
        self.fruitless_lookups += u32::from(!found_the_message);
    }

    /// Whether a call that `left` then should wait its turn for a lookup, however long the queue.
    pub fn is_worth_a_lookup(&self, now: Timestamp, left: Timestamp) -> bool {
        self.was_down_since(left)
            && self.down_at.is_none_or(|down_at| now.since(down_at) < LOOKUPS_LAST)
            && (self.lookup_found_a_message || self.fruitless_lookups < SAMPLE_OF_LOOKUPS)
    }
}
