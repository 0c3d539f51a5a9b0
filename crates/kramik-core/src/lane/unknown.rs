//! Resolves a send whose outcome is unknown. Meta has no idempotency key, so the lane waits for
//! the echo, then for any outage to end, then asks the Conversations API, and only then sends again.

use std::time::Duration;

use super::outage::end_of_proof_wait;
use super::signals::CLOCK_SKEW;
use super::{Call, Lane, Notice, Part, PartState, UnknownCause, WaitReason, Wake};
use crate::account::{Account, CallClass, OnUnknown, SignalLevel};
use crate::event::Signal;
use crate::send::{Failure, ListedMessage};
use crate::{PartSeq, Timestamp};

/// The Conversations API allows one lookup a second, and a crash can leave hundreds of attempts
/// open. A lane that would queue longer than this skips the lookup.
const LONGEST_LOOKUP_QUEUE: Duration = Duration::from_secs(4);
/// Stops a message that crashes the server, or that Meta never answers, from going on for ever.
const MOST_ATTEMPTS: u32 = 5;
/// A message that left this long before a part is listed as too old to be mistaken for it.
const LOOKALIKE_WINDOW: Duration = Duration::from_secs(15);

#[derive(Debug, Default)]
pub(super) enum Lookup {
    #[default]
    NotAsked,
    Booked(Timestamp),
    Asked,
}

enum Evidence {
    NotInHistory,
    None,
}

impl Lane {
    /// Waits for proof of an unknown part, and then looks it up. Returns `None` once the part is no
    /// longer unknown.
    pub(super) fn await_proof(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        index: usize,
        since: Timestamp,
        calls: &mut Vec<Call>,
    ) -> Option<Wake> {
        let wait = |until| Some(Some((until, WaitReason::Proof)));
        if let Lookup::NotAsked = self.lookup {
            let part = &self.parts[index];
            let (until, left) =
                (end_of_proof_wait(now, account, part, since), part.earliest_copy());
            if now < until {
                return wait(until);
            }
            if let Some(wake) = self.await_meta(now, account, index, calls) {
                return Some(wake);
            }
            let has_history = account.spec.has_history && !self.is_private_reply;
            let slot = account.pacer.next_slot(now, CallClass::History);
            let is_crowded = slot.since(now) > LONGEST_LOOKUP_QUEUE;
            if has_history && is_crowded && account.outage.is_worth_a_lookup(now, left) {
                return wait(slot - LONGEST_LOOKUP_QUEUE);
            }
            if !has_history || is_crowded {
                self.give_up_on_proof(now, account, index, Evidence::None);
                return None;
            }
            self.lookup = Lookup::Booked(account.reserve(now, CallClass::History));
        }
        match self.lookup {
            Lookup::Booked(at) if now < at => return wait(at),
            Lookup::Booked(_) => calls.push(Call::ReadHistory { seq: self.parts[index].seq }),
            Lookup::NotAsked | Lookup::Asked => {}
        }
        self.lookup = Lookup::Asked;
        Some(None)
    }

    pub(super) fn on_history(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        seq: PartSeq,
        listed: Option<Vec<ListedMessage>>,
    ) {
        let is_unknown =
            |&index: &usize| matches!(self.parts[index].state, PartState::Unknown { .. });
        let Some(index) = self.index_of(seq).filter(is_unknown) else { return };
        let Some(listed) = listed else {
            account.outage.note_lookup(false);
            return self.give_up_on_proof(now, account, index, Evidence::None);
        };
        let part = &self.parts[index];
        let mut matching = listed.into_iter().filter(|message| {
            part.earliest_copy() <= message.created + CLOCK_SKEW
                && self.index_of_id(&message.id).is_none()
                && part.message.plain_text().map(str::trim)
                    == message.text.as_deref().map(str::trim)
        });
        let (found, more) = (matching.next(), matching.count());
        account.outage.note_lookup(found.is_some());
        match found {
            // Each match may be an earlier part's, and a duplicate is better than a silent loss.
            Some(_) if more < self.unproven_lookalikes(index) => {
                self.give_up_on_proof(now, account, index, Evidence::None);
            }
            Some(message) => {
                self.edit(index).journey.message_ids.push(message.id);
                self.accept(now, account, index);
                // This part's signals are overdue already, so the next part does not wait for them
                // again.
                // A held receipt shows that signals do come, and only lacked a part to match.
                let holds_receipt =
                    self.state.held.iter().any(|(_, held)| matches!(held, Signal::Receipt(_)));
                if !holds_receipt && !self.has_watermark_after(&self.parts[index]) {
                    self.state.ceiling = SignalLevel::Nothing;
                }
            }
            None => self.give_up_on_proof(now, account, index, Evidence::NotInHistory),
        }
    }

    /// Counts the recent earlier parts that Meta may have under an id that we never learned, and
    /// that a listing would show just like the part at `index`.
    fn unproven_lookalikes(&self, index: usize) -> usize {
        let part = &self.parts[index];
        let is_lookalike = |earlier: &&Part| {
            let was_refused =
                matches!(&earlier.state, PartState::Failed(why) if why.code.is_some());
            let is_recent = |left| part.earliest_copy().since(left) < LOOKALIKE_WINDOW;
            earlier.retries.attempts > 0
                && !was_refused
                && earlier.journey.message_ids.is_empty()
                && earlier.journey.dispatched_at.is_some_and(is_recent)
                && earlier.message.plain_text() == part.message.plain_text()
        };
        self.parts[..index].iter().filter(is_lookalike).count()
    }

    fn give_up_on_proof(
        &mut self,
        now: Timestamp,
        account: &Account,
        index: usize,
        evidence: Evidence,
    ) {
        self.lookup = Lookup::NotAsked;
        let is_excused = self.is_excused(now, account, &self.parts[index]);
        let part = self.edit(index);
        let PartState::Unknown { cause, .. } = part.state.clone() else { return };
        part.retries.excused += u32::from(is_excused);
        // Our own restarts do not use up the one resend: Meta did nothing wrong, and a message
        // would be lost to two restarts in a row.
        let spends_resend =
            !is_excused && cause != UnknownCause::Restart && matches!(evidence, Evidence::None);
        let may_resend = account.policy.on_unknown == OnUnknown::Resend
            && part.retries.cancellation.is_none()
            && part.retries.attempts.saturating_sub(part.retries.excused) < MOST_ATTEMPTS
            && !(spends_resend && part.retries.resend_spent);
        if may_resend {
            part.state = PartState::Queued;
            part.retries.resend_spent |= spends_resend;
            part.retries.blind_resends += 1;
            let seq = part.seq;
            return self.notices.push(Notice::ResentBlind(seq));
        }
        let cause = match &cause {
            UnknownCause::Restart => "Kramik stopped during the call",
            UnknownCause::NoVerdict(cause) | UnknownCause::Fault(cause) => cause,
        };
        let reason =
            format!("it is not known whether this arrived, and it was not sent again: {cause}");
        self.fail(index, Failure::new(reason));
    }
}
