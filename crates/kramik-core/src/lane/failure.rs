//! What the lane does with Meta's answer, and with each kind of error.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use super::{Cancellation, Lane, MediaState, Notice, Part, PartState, UnknownCause};
use crate::account::{Account, Refusal, Trouble};
use crate::compose::singly;
use crate::send::{Failure, SendError, ThrottleScope};
use crate::{PartSeq, Timestamp};

const FIRST_RETRY_WAIT: Duration = Duration::from_millis(250);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(5);
/// How long a part keeps trying calls that do not leave. Time spent in line, or in an outage, does
/// not count.
const RETRY_DEADLINE: Duration = Duration::from_mins(10);

impl Lane {
    pub(super) fn on_answer(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        seq: PartSeq,
        outcome: Result<Option<String>, SendError>,
    ) {
        let Some(index) = self.index_of(seq) else { return };
        let in_flight = self.parts[index].state == PartState::InFlight;
        match outcome {
            // The `failed` status for this call came first, and the part has another attempt now.
            Ok(Some(id)) if self.parts[index].retries.failed_ids.contains(&id) => {}
            Ok(message_id) => {
                if let Some(id) = message_id.filter(|id| !self.parts[index].has_id(id)) {
                    self.edit(index).journey.message_ids.insert(0, id);
                }
                if in_flight {
                    self.accept(now, account, index);
                    self.typing.message_answered();
                }
            }
            Err(error) if in_flight => {
                if error.is_fault() {
                    self.note_failed_send(now, account, seq, &error);
                } else if error.is_metas_refusal() {
                    let left = self.parts[index].journey.dispatched_at.unwrap_or(now);
                    self.note_answer(now, account, left);
                }
                if !error.leaves_outcome_unknown() {
                    let spent = matches!(
                        error,
                        SendError::Refused(_)
                            | SendError::MediaRefused(_)
                            | SendError::NotReviewed(_)
                    );
                    let part = self.edit(index);
                    part.state = PartState::Queued;
                    part.retries.attempts -= u32::from(!spent);
                }
                self.on_error(now, account, index, error);
            }
            // The part's echo came first, which proves the send whatever became of the call.
            Err(_) => {}
        }
    }

    pub(super) fn accept(&mut self, now: Timestamp, account: &mut Account, index: usize) {
        let part = self.edit(index);
        part.state = PartState::Accepted;
        part.journey.accepted_at = Some(now);
        let (seq, left) = (part.seq, part.earliest_copy());
        self.media.remove(&seq);
        self.lookup = Default::default();
        if account.signals.take_watch(now) {
            self.watched.insert(seq);
        }
        self.typing.message_accepted(now, left);
        self.notices.push(Notice::Accepted(seq));
        account.note_accepted();
        self.note_success(now, account, index);
        self.learn_from_album(account, index);
        // A call that left before the pause says nothing about the account now.
        if self.probe.take() == Some(seq)
            && account.awaits_delivery_after().is_none()
            && account.resume()
        {
            self.notices.push(Notice::AccountResumed);
        }
    }

    pub(super) fn on_error(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        index: usize,
        error: SendError,
    ) {
        let retries = &mut self.edit(index).retries;
        retries.last_error = Some(error.to_string());
        // Time spent throttled or paused must not count towards the deadline for reaching Meta.
        if !matches!(error, SendError::NotSent(_) | SendError::Unreachable(_)) {
            retries.failing_since = None;
        }
        match error {
            SendError::Throttled { scope: ThrottleScope::Account, retry_after } => {
                account.throttle(now, retry_after);
            }
            SendError::Throttled { scope: ThrottleScope::Conversation, retry_after } => {
                // Meta's advice for its limit on one customer: 4^n seconds.
                let retries = &mut self.edit(index).retries;
                let advised = Duration::from_secs(4_u64.pow(retries.failures_in_a_row.min(3)));
                retries.failures_in_a_row += 1;
                retries.not_before = Some(now + retry_after.unwrap_or(advised));
            }
            SendError::NotSent(cause) => self.retry_later(now, index, &cause),
            SendError::Unreachable(cause) => {
                self.doubt.note_fault(now);
                let failing_since = &mut self.edit(index).retries.failing_since;
                failing_since.take_if(|since| account.outage.was_down_since(*since));
                self.retry_later(now, index, &cause);
            }
            SendError::Fault(cause) => {
                self.edit(index).lose_verdict(now, UnknownCause::Fault(cause))
            }
            SendError::OutcomeUnknown(cause) => {
                self.edit(index).lose_verdict(now, UnknownCause::NoVerdict(cause));
            }
            SendError::MediaRefused(failure) => self.renew_media(index, failure),
            SendError::AlbumRefused(failure) => self.unfold_album(account, index, failure),
            SendError::MediaUnusable { places, cause } => self.lose_pictures(index, &places, cause),
            SendError::Refused(failure) => {
                if failure.code.is_some() {
                    self.count_refusal(now, account, Refusal::InAnswer, &failure);
                }
                self.on_refused(index, failure);
            }
            SendError::NotReviewed(failure) => {
                let trouble = account.report(now, Trouble::NotReviewed(failure.clone()));
                self.notices.extend(trouble.map(Notice::Trouble));
                self.fail(index, failure);
            }
            SendError::AccountBroken(failure) => {
                if account.pause(now, failure.clone()) {
                    self.notices.push(Notice::AccountPaused(failure.clone()));
                }
                if self.parts[index].is_awaited() {
                    self.fail(index, failure);
                }
            }
        }
    }

    fn retry_later(&mut self, now: Timestamp, index: usize, cause: &str) {
        let part = self.edit(index);
        if now.since(*part.retries.failing_since.get_or_insert(now)) >= RETRY_DEADLINE {
            let minutes = RETRY_DEADLINE.as_secs() / 60;
            return self.fail(index, Failure::new(format!("{cause}; tried for {minutes} minutes")));
        }
        part.retries.not_before = Some(now + retry_wait(part));
        part.retries.failures_in_a_row += 1;
    }

    fn renew_media(&mut self, index: usize, failure: Failure) {
        let seq = self.parts[index].seq;
        match self.media.remove(&seq) {
            Some(MediaState::Ready(handles)) if !self.parts[index].retries.media_renewed => {
                self.media.insert(seq, MediaState::Refused(handles));
            }
            _ => self.on_refused(index, failure),
        }
    }

    fn unfold_album(&mut self, account: &mut Account, index: usize, failure: Failure) {
        let Some(singles) = singly(&self.parts[index].message) else {
            return self.fail(index, failure);
        };
        account.spec.images_per_message = 1;
        self.replace(index, singles);
    }

    pub(super) fn count_refusal(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        refusal: Refusal,
        cause: &Failure,
    ) {
        self.notices
            .extend(account.note_refusal(now, self.key, refusal, cause).map(Notice::Trouble));
    }

    /// Fails a part, and cancels what follows it in its reply: words must not point at a photo
    /// that never came.
    pub(super) fn fail(&mut self, index: usize, failure: Failure) {
        let reason = Failure::new(format!("an earlier message of this reply failed: {failure}"));
        self.edit(index).retries.left_out = None;
        self.drop_part(index, PartState::Failed(failure));
        let reply = self.parts[index].reply.clone();
        self.cancel_from(index, &Cancellation::Reply(reply), &reason);
    }

    pub(super) fn cancel(&mut self, which: &Cancellation, reason: &Failure) {
        if let Cancellation::Reply(reply) = which {
            self.separate(reply);
        }
        self.cancel_from(0, which, reason);
    }

    fn cancel_from(&mut self, first: usize, which: &Cancellation, reason: &Failure) {
        for index in first..self.parts.len() {
            let part = &self.parts[index];
            let chosen = match which {
                Cancellation::Reply(reply) => part.is_of(reply),
                Cancellation::By(author) => part.author == *author,
            };
            if chosen && part.state == PartState::Queued {
                self.drop_part(index, PartState::Cancelled(reason.clone()));
            } else if chosen && part.awaits_verdict() {
                self.edit(index).retries.cancellation = Some(reason.clone());
            }
        }
    }

    pub(super) fn drop_part(&mut self, index: usize, state: PartState) {
        self.edit(index).state = state;
        let seq = self.parts[index].seq;
        self.media.remove(&seq);
        self.notices.push(Notice::Dropped(seq));
    }
}

/// Exponential back-off with a cap. The jitter is derived from the part, so that lanes spread out
/// and a simulation still replays exactly.
fn retry_wait(part: &Part) -> Duration {
    let full =
        LONGEST_RETRY_WAIT.min(FIRST_RETRY_WAIT * 2_u32.pow(part.retries.failures_in_a_row.min(8)));
    let mut hasher = DefaultHasher::new();
    (&part.reply, part.retries.failures_in_a_row).hash(&mut hasher);
    full * (50 + (hasher.finish() % 50) as u32) / 100
}
