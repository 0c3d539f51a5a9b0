//! A message that Meta accepted, and later reported as failed.
//!
//! Statuses come in any order and only move forward: a failure replaces "accepted", and proof of
//! delivery outranks a failure whichever came first.

use super::{Journey, Lane, MediaState, Notice, PartState};
use crate::Timestamp;
use crate::account::{Account, Refusal};
use crate::event::{Remedy, Signal};
use crate::message::Caller;
use crate::send::{Failure, SendError, ThrottleScope};

const MOST_LATE_RESENDS: usize = 4;
/// A paused account tests itself with one message for as long as the window lasts.
const MOST_FAILED_IDS: usize = 16;

impl Lane {
    pub(super) fn on_late_failure(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        index: usize,
        failure: Failure,
        remedy: Option<Remedy>,
    ) {
        let part = &self.parts[index];
        if part.state != PartState::Accepted {
            return;
        }
        if part.journey.on_screen().is_some() {
            self.edit(index).retries.overruled = Some(failure);
            return;
        }
        let (seq, media) = (part.seq, part.journey.media.clone());
        let may_renew = !(media.is_empty() || part.retries.media_renewed);
        if remedy == Some(Remedy::UploadAgain) {
            self.notices.push(Notice::MediaRefused(media.clone()));
        }
        let has_resends = self.parts[index].retries.failed_ids.len() < MOST_LATE_RESENDS;
        let is_allowed = |remedy: &Remedy| has_resends || *remedy == Remedy::MendAccount;
        if remedy.is_none() {
            self.count_refusal(now, account, Refusal::InStatus, &failure);
        }
        match remedy.filter(is_allowed).filter(|_| self.may_send_again(index)) {
            Some(Remedy::MendAccount) => self.queue_again(index, &failure),
            Some(Remedy::UploadAgain) if may_renew => {
                self.queue_again(index, &failure);
                self.media.insert(seq, MediaState::Refused(media));
            }
            Some(Remedy::UploadAgain) if self.can_spare_pictures(index) => {
                self.queue_again(index, &failure);
                self.on_refused(index, failure);
            }
            Some(Remedy::Wait) => {
                self.queue_again(index, &failure);
                let scope = ThrottleScope::Conversation;
                self.on_error(
                    now,
                    account,
                    index,
                    SendError::Throttled { scope, retry_after: None },
                );
            }
            _ => self.fail(index, failure),
        }
    }

    /// Pauses the account if the status blames it, whoever sent the message.
    pub(super) fn pause_if_blamed(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        signal: &Signal,
    ) {
        if let Signal::Failed { code, reason, remedy: Some(Remedy::MendAccount), .. } = signal {
            let cause = Failure { code: Some(*code), ..Failure::new(reason) };
            if account.pause_until_a_delivery(now, cause.clone()) {
                self.notices.push(Notice::AccountPaused(cause));
            }
        }
    }

    pub(super) fn resume_after_delivery(&mut self, account: &mut Account) {
        let Some(after) = account.awaits_delivery_after() else { return };
        let mut journeys = self.parts.iter().map(|part| &part.journey);
        if journeys.any(|it| Some(after) < it.dispatched_at && it.on_screen().is_some()) {
            account.resume();
            self.notices.push(Notice::AccountResumed);
        }
    }

    /// A failed part is sent again only while no later part has left. A bot that uses the
    /// Graph-compatible front is told of the failure and may resend, so its parts never are.
    fn may_send_again(&self, index: usize) -> bool {
        let part = &self.parts[index];
        part.caller == Caller::Detached
            && part.retries.blind_resends == 0
            && self.parts[index + 1..].iter().all(|later| later.retries.attempts == 0)
    }

    fn queue_again(&mut self, index: usize, failure: &Failure) {
        let part = self.edit(index);
        let fresh = Journey { released_by: part.journey.released_by, ..Journey::default() };
        let failed = std::mem::replace(&mut part.journey, fresh);
        part.state = PartState::Queued;
        part.retries.failed_ids.extend(failed.message_ids);
        let surplus = part.retries.failed_ids.len().saturating_sub(MOST_FAILED_IDS);
        part.retries.failed_ids.drain(..surplus);
        part.retries.last_error = Some(failure.reason.clone());
        // A part that was released but has not left must wait for the new attempt.
        for later in index + 1..self.parts.len() {
            if self.parts[later].is_open() && self.parts[later].journey.released_by.is_some() {
                self.edit(later).journey.released_by = None;
            }
        }
    }

    /// Whether the signal is about an attempt that failed and was made again. Both attempts carry
    /// the same tag, so the old one's signals must not count as proof of the new one.
    pub(super) fn is_of_replaced_attempt(&self, signal: &Signal) -> bool {
        let ids = match signal {
            Signal::Echo(echo) => std::slice::from_ref(&echo.message_id),
            Signal::Receipt(receipt) => &receipt.message_ids,
            Signal::Failed { message_id, .. } => std::slice::from_ref(message_id),
        };
        let replaced = |id| self.parts.iter().any(|part| part.retries.failed_ids.contains(id));
        !ids.is_empty() && ids.iter().all(replaced)
    }

    pub(super) fn overrule_late_failure(&mut self, index: usize) {
        let part = &self.parts[index];
        if let (PartState::Failed(failure), Some(_)) = (&part.state, part.journey.accepted_at) {
            let failure = failure.clone();
            let part = self.edit(index);
            (part.state, part.retries.overruled) = (PartState::Accepted, Some(failure));
        }
    }
}
