//! Holds the lane while Meta is down.
//!
//! After a fault, no message or upload leaves until Meta has answered some later call. If no other
//! conversation makes one, the lane probes with a call that leaves nothing on the screen. So an
//! outage spends no attempts, and adds no copies of a message that arrived behind its error.

use std::time::Duration;

use super::{Call, Lane, Notice, Part, PartState, UnknownCause, WaitReason, Wake};
use crate::Timestamp;
use crate::account::{Account, CallClass, Hold, LONGEST_PROBE_WAIT, Trouble, probe_wait};
use crate::send::SendError;
use crate::window::{self, WINDOW};

/// Each failure puts a lane this far back in the line for a held account's next turn. Otherwise a
/// few customers who have blocked the Page could take every turn.
const STEP_BACK: Duration = Duration::from_millis(25);
const MOST_STEPS_BACK: u32 = 40;
/// How long a message is tried while Meta answers probes, fails the message, and takes no other.
/// The message itself may be the cause, and the chat's later replies wait behind it.
const PATIENCE: Duration = Duration::from_mins(10);
const FIRST_RESEND_WAIT: Duration = Duration::from_secs(5);
const LONGEST_RESEND_WAIT: Duration = Duration::from_mins(2);
/// How often a part is excused by failed probes that other conversations do not share.
const MOST_OWN_EXCUSES: u32 = 3;

/// What the lane itself has seen of Meta's faults. It is not stored: a restart costs one probe.
#[derive(Debug, Default)]
pub(super) struct Doubt {
    fault_at: Option<Timestamp>,
    /// When the open probe left.
    probing_since: Option<Timestamp>,
    failed_probes: u32,
    probe_failed_at: Option<Timestamp>,
    next_probe: Timestamp,
}

impl Doubt {
    pub fn note_fault(&mut self, now: Timestamp) {
        self.fault_at = Some(now);
    }

    pub fn note_success(&mut self) {
        *self = Self { probing_since: self.probing_since, ..Self::default() };
    }
}

/// Whether other messages have got through since this one first failed. Its further faults may be
/// its own, so they say nothing about the account.
fn fails_alone(part: &Part, account: &Account) -> bool {
    part.retries.in_doubt_since.is_some_and(|since| account.outage.worked_since(since))
}

impl Lane {
    /// Whether the part must wait for Meta to answer a probe. A waiting caller's part never does,
    /// since that caller is owed Meta's own error.
    pub(super) fn doubts_meta(&self, now: Timestamp, account: &Account, part: &Part) -> bool {
        let unanswered_at = match &part.state {
            PartState::Unknown { cause, .. } if *cause != UnknownCause::Restart => {
                part.journey.dispatched_at
            }
            _ => None,
        };
        let fault_at = unanswered_at.max(self.doubt.fault_at).max(account.outage.last_fault_at());
        let heard = self.state.last_heard;
        fault_at.is_some_and(|at| !account.outage.answered_since(at))
            && !part.is_awaited()
            && now.since(part.queued_at) < WINDOW
            && window::judge(&account.spec, &part.message, part.author, heard, now).is_ok()
    }

    /// Probes while the part at `index` is in doubt. Returns `None` once the part may go on.
    pub(super) fn await_meta(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        index: usize,
        calls: &mut Vec<Call>,
    ) -> Option<Wake> {
        let part = &self.parts[index];
        if !self.doubts_meta(now, account, part) {
            return None;
        }
        let wait = |until| Some(Some((until, WaitReason::Outage)));
        if self.doubt.probing_since.is_none() {
            let throttled_until = match account.hold(now) {
                Some(Hold::Throttled(until)) => Some(until),
                _ => None,
            };
            let due = self.turn(account, part).max(throttled_until).unwrap_or_default();
            let due = due.max(self.doubt.next_probe);
            if now < due {
                return wait(due);
            }
            account.outage.take_turn(now);
            account.reserve(now, CallClass::Any);
            self.doubt.probing_since = Some(now);
            calls.push(Call::Probe);
        }
        wait(now + LONGEST_PROBE_WAIT)
    }

    /// When the part may next call, if the account is held.
    pub(super) fn turn(&self, account: &Account, part: &Part) -> Option<Timestamp> {
        let steps = MOST_STEPS_BACK.min(self.doubt.failed_probes + part.retries.excused);
        account.outage.next_turn().filter(|_| !part.is_awaited()).map(|at| at + STEP_BACK * steps)
    }

    pub(super) fn on_probe(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        outcome: Result<(), SendError>,
    ) {
        let Some(left) = self.doubt.probing_since.take() else { return };
        // Messages may try again after such a refusal, but their earlier faults must not count.
        if outcome.as_ref().is_err_and(SendError::may_hide_an_outage) {
            account.outage.note_failed_probe(now);
        }
        // A refusal is an answer too.
        let Some(error) = outcome.err().filter(SendError::is_fault) else {
            return self.note_answer(now, account, left);
        };
        self.doubt.next_probe = now + probe_wait(self.doubt.failed_probes);
        self.doubt.failed_probes += 1;
        self.doubt.probe_failed_at = Some(now);
        if self.head().is_some_and(|index| !fails_alone(&self.parts[index], account)) {
            account.outage.note_failed_probe(now);
            self.count_fault(now, account, left, &error);
        }
    }

    /// Meta has answered a call that `left` then, so a held account's next turn comes at once.
    pub(super) fn note_answer(&mut self, now: Timestamp, account: &mut Account, left: Timestamp) {
        account.outage.note_answer(now, left);
        if account.outage.next_turn().is_some() {
            self.notices.push(Notice::HoldEased);
        }
    }

    /// Tells the account that the latest attempt of this part met a fault.
    pub(crate) fn note_failed_send(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        seq: crate::PartSeq,
        error: &SendError,
    ) {
        let part = self.part(seq).filter(|part| part.is_open() && !fails_alone(part, account));
        if let Some(left) = part.and_then(|part| part.journey.dispatched_at) {
            self.count_fault(now, account, left, error);
        }
    }

    fn count_fault(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        left: Timestamp,
        error: &SendError,
    ) {
        account.outage.note_fault(now, self.key, left);
        if account.outage.needs_report(now)
            && let Some(trouble) = account.report(now, Trouble::Outage(error.to_string()))
        {
            account.outage.note_report();
            self.notices.push(Notice::Trouble(trouble));
        }
    }

    pub(super) fn note_success(&mut self, now: Timestamp, account: &mut Account, index: usize) {
        self.doubt.note_success();
        let left = self.parts[index].journey.dispatched_at.unwrap_or(now);
        match account.outage.note_success(now, left) {
            Some(ended) if ended.was_reported => self.notices.push(Notice::AccountResumed),
            Some(ended) if ended.was_held => self.notices.push(Notice::HoldEased),
            _ => {}
        }
    }

    /// Whether the part's latest attempt failed through an outage, and so does not count.
    pub(super) fn is_excused(&self, now: Timestamp, account: &Account, part: &Part) -> bool {
        let left = part.journey.dispatched_at.unwrap_or(now);
        let own_probe_failed =
            Some(left) <= self.doubt.probe_failed_at && part.retries.excused < MOST_OWN_EXCUSES;
        let only_messages_fail =
            matches!(part.state, PartState::Unknown { cause: UnknownCause::Fault(_), .. })
                && !fails_alone(part, account)
                && now.since(part.earliest_copy().max(account.outage.back_at())) < PATIENCE;
        now.since(part.queued_at) < WINDOW
            && (account.outage.was_down_since(left) || own_probe_failed || only_messages_fail)
    }
}

/// When the wait for the proof of a part ends. Echoes that an outage held back get the whole wait
/// again, and a part that keeps failing while nothing else gets through waits longer each time.
pub(super) fn end_of_proof_wait(
    now: Timestamp,
    account: &Account,
    part: &Part,
    since: Timestamp,
) -> Timestamp {
    let usual = since.max(account.outage.back_at()) + account.signals.proof_wait(now);
    if account.outage.worked_since(part.journey.dispatched_at.unwrap_or(since)) {
        return usual;
    }
    let back_off = FIRST_RESEND_WAIT * 2_u32.pow(part.retries.excused.min(8));
    usual.max(since + back_off.min(LONGEST_RESEND_WAIT))
}
