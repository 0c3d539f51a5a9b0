//! Takes the first open part through its gates: media, the part before, the window and the pace.

use std::time::Duration;

use super::{Call, Lane, MediaJob, MediaState, Notice, Part, PartState, Release, WaitReason, Wake};
use crate::account::{Account, CallClass, Hold, TripClass};
use crate::message::{Author, Caller, MediaHandle};
use crate::reply::MediaKind;
use crate::send::SendError;
use crate::{PartSeq, Timestamp, window};

/// How many waiting parts have their media prepared ahead.
const PREPARED_AHEAD: usize = 10;
/// A message this soon after the customer's is part of a live chat.
const LIVE_FOR: Duration = Duration::from_mins(5);
const BULK_RETRY_WAIT: Duration = Duration::from_millis(50);

/// The slot that the first open part holds with the account's pacer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Booking {
    seq: PartSeq,
    class: CallClass,
    at: Timestamp,
}

/// What came of trying to send the first open part.
enum Gate {
    Wait(Wake),
    /// The part left the head of the lane, or changed so that it must be looked at again.
    Moved,
}

impl Lane {
    /// The media that should be fetched and uploaded now. Each job is returned once, and must be
    /// answered with [`super::Input::MediaPrepared`].
    pub fn media_to_prepare(&mut self, now: Timestamp, account: &Account) -> Vec<MediaJob> {
        let mut jobs = Vec::new();
        let waiting = self.parts.iter().filter(|part| part.state == PartState::Queued);
        for part in waiting.take(PREPARED_AHEAD) {
            let refused = match self.media.get(&part.seq) {
                _ if account_hold(part, now, account).is_some() => continue,
                _ if self.doubts_meta(now, account, part) => continue,
                _ if part.retries.not_before.is_some_and(|at| now < at) => continue,
                Some(MediaState::Preparing(_) | MediaState::Ready(_)) => continue,
                Some(MediaState::Refused(handles)) => handles.clone(),
                None => Vec::new(),
            };
            let needs = part.message.media_needs();
            if !needs.is_empty() {
                self.media.insert(part.seq, MediaState::Preparing(refused.clone()));
                jobs.push(MediaJob { seq: part.seq, needs, refused });
            }
        }
        jobs
    }

    pub(super) fn on_media(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        seq: PartSeq,
        outcome: Result<Vec<MediaHandle>, SendError>,
    ) {
        let refused = match self.media.remove(&seq) {
            Some(MediaState::Preparing(refused)) => refused,
            _ => Vec::new(),
        };
        let Some(index) =
            self.index_of(seq).filter(|&at| self.parts[at].state == PartState::Queued)
        else {
            return;
        };
        // A part may have its media uploaded again once. That counts as spent only when new handles
        // have come, so that a failed upload or a restart does not use it up.
        match &outcome {
            _ if refused.is_empty() => {}
            Ok(_) => self.edit(index).retries.media_renewed = true,
            Err(_) => drop(self.media.insert(seq, MediaState::Refused(refused))),
        }
        match outcome {
            Ok(handles) => drop(self.media.insert(seq, MediaState::Ready(handles))),
            // An upload shows nothing to the customer, so repeating it is always safe.
            Err(SendError::OutcomeUnknown(cause) | SendError::Fault(cause)) => {
                self.on_error(now, account, index, SendError::Unreachable(cause));
            }
            Err(error) => self.on_error(now, account, index, error),
        }
    }

    pub(super) fn advance_head(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        calls: &mut Vec<Call>,
    ) -> Wake {
        loop {
            let index = self.head()?;
            let gate = match self.parts[index].state {
                PartState::Queued => self.try_to_send(now, account, index, calls),
                PartState::Unknown { since, .. } => {
                    match self.await_proof(now, account, index, since, calls) {
                        Some(wake) => Gate::Wait(wake),
                        None if self.state.held.is_empty() => Gate::Moved,
                        // A held echo may be a person's, which must be known before a part leaves.
                        None => Gate::Wait(Some((now, WaitReason::Proof))),
                    }
                }
                _ => Gate::Wait(None),
            };
            if let Gate::Wait(wake) = gate {
                self.note_wait(now, index, wake);
                return wake;
            }
        }
    }

    fn try_to_send(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        index: usize,
        calls: &mut Vec<Call>,
    ) -> Gate {
        let wait = |at, reason| Gate::Wait(Some((at, reason)));
        let part = &self.parts[index];
        if let Some(reason) = part.retries.cancellation.clone() {
            self.drop_part(index, PartState::Cancelled(reason));
            return Gate::Moved;
        }
        let permission = match window::judge(
            &account.spec,
            &part.message,
            part.author,
            self.state.last_heard,
            now,
        ) {
            Ok(permission) => permission,
            Err(closed) => {
                self.fail(index, closed);
                return Gate::Moved;
            }
        };
        if matches!(part.caller, Caller::WaitingUntil(until) if until <= now) {
            self.withdraw_overdue(now);
            return Gate::Moved;
        }
        if let Some(until) = part.lingers_until.filter(|&until| now < until) {
            return wait(until, WaitReason::Linger);
        }
        if let Some(hold) = account_hold(part, now, account) {
            self.booking = None;
            return match hold {
                Hold::Throttled(until) => wait(until, WaitReason::Throttled),
                Hold::Paused(until) => wait(until, WaitReason::AccountPaused),
            };
        }
        if let Some(at) = part.retries.not_before.filter(|&at| now < at) {
            return wait(at, WaitReason::Retry);
        }
        if let Some(wake) = self.await_meta(now, account, index, calls) {
            self.booking = None;
            return Gate::Wait(wake);
        }
        let part = &self.parts[index];
        if let Some(turn) = self.turn(account, part).filter(|&turn| now < turn) {
            self.booking = None;
            return wait(turn, WaitReason::Outage);
        }
        let media = match self.media.get(&part.seq) {
            Some(MediaState::Ready(handles)) => handles.clone(),
            Some(MediaState::Preparing(_)) => return Gate::Wait(None),
            _ if part.message.media_needs().is_empty() => Vec::new(),
            // `media_to_prepare` has not yet returned this part's job, so ask for another step at
            // once.
            _ => return wait(now, WaitReason::Retry),
        };
        let trip = trip_class(part, &media);
        if part.journey.released_by.is_none() {
            match self.release(now, account, index, trip) {
                Ok(release) => self.mark_released(index, release),
                Err(until) => return wait(until, WaitReason::PartBefore),
            }
        }
        if let Some(slot) = self.pair_slot(account).filter(|&slot| now < slot) {
            return wait(slot, WaitReason::Pace);
        }
        if let Some(slot) = self.wait_for_slot(now, account, index) {
            return wait(slot, WaitReason::Pace);
        }
        if account.note_dispatch(now) {
            self.probe = Some(self.parts[index].seq);
        }
        if let Some(limit) = account.spec.pair_limit {
            let used_until = self.state.pair_quota_used_until.unwrap_or(now).max(now);
            self.state.pair_quota_used_until = Some(used_until + limit.interval);
        }
        let part = self.edit(index);
        (part.state, part.pieces) = (PartState::InFlight, None);
        part.journey.media.clone_from(&media);
        part.retries.attempts += 1;
        part.journey.trip = trip;
        part.journey.dispatched_at = Some(now);
        calls.push(Call::Send { part: Box::new(part.clone()), media, permission });
        Gate::Wait(None)
    }

    /// When the channel's limit on messages to one customer next allows one.
    fn pair_slot(&self, account: &Account) -> Option<Timestamp> {
        let limit = account.spec.pair_limit?;
        Some(self.state.pair_quota_used_until? - limit.interval * limit.burst.saturating_sub(1))
    }

    fn mark_released(&mut self, index: usize, release: Release) {
        self.edit(index).journey.released_by = Some(release);
        self.notices.push(Notice::Released(release));
    }

    /// Books the part's slot with the pacer, and returns its time if that is still to come. Video,
    /// audio and private replies have stricter limits, and book those first: a general slot booked
    /// far ahead would make every other conversation queue behind it.
    fn wait_for_slot(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        index: usize,
    ) -> Option<Timestamp> {
        let part = &self.parts[index];
        let seq = part.seq;
        let own_class = match part.message.media_kind() {
            _ if self.is_private_reply => CallClass::PrivateReply,
            Some(MediaKind::Audio | MediaKind::Video) => CallClass::AudioOrVideo,
            _ if self.is_bulk(part) => CallClass::Bulk,
            _ => CallClass::Any,
        };
        if own_class == CallClass::Bulk {
            return self.wait_for_bulk_slot(now, account, seq);
        }
        account.pacer.note_live_message(now);
        let mut book = |class| Booking { seq, class, at: account.reserve(now, class) };
        let held = self.booking.take().filter(|it| it.seq == seq && it.class != CallClass::Bulk);
        let mut booking = held.unwrap_or_else(|| book(own_class));
        if booking.at <= now && booking.class != CallClass::Any {
            booking = book(CallClass::Any);
        }
        self.booking = Some(booking).filter(|booking| now < booking.at);
        self.booking.map(|booking| booking.at)
    }

    /// Whether the part is a bot's, and no customer is waiting behind it or for it.
    fn is_bulk(&self, part: &Part) -> bool {
        let is_recent = |heard: Timestamp| part.queued_at.since(heard) < LIVE_FOR;
        part.author == Author::Bot
            && part.journey.turn.is_none()
            && !self.state.last_heard.is_some_and(is_recent)
    }

    fn wait_for_bulk_slot(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        seq: PartSeq,
    ) -> Option<Timestamp> {
        let held = self.booking.take().filter(|it| it.seq == seq && it.class == CallClass::Bulk);
        let mut at = held.map_or_else(|| account.reserve(now, CallClass::Bulk), |it| it.at);
        if at <= now {
            if account.pacer.take_for_bulk(now) {
                return None;
            }
            at = account.reserve(now, CallClass::Bulk).max(now + BULK_RETRY_WAIT);
        }
        self.booking = Some(Booking { seq, class: CallClass::Bulk, at });
        Some(at)
    }
}

fn account_hold(part: &Part, now: Timestamp, account: &Account) -> Option<Hold> {
    account.hold(now).filter(|hold| !(part.is_awaited() && matches!(hold, Hold::Paused(_))))
}

fn trip_class(part: &Part, media: &[MediaHandle]) -> TripClass {
    let by_link = media.iter().any(|handle| matches!(handle, MediaHandle::Link(_)));
    match part.message.media_kind() {
        None => TripClass::Text,
        Some(MediaKind::Video) => TripClass::Video,
        Some(_) if by_link => TripClass::MediaByLink,
        Some(_) => TripClass::MediaById,
    }
}
