//! Keeps the typing indicator on while a reply is coming, and turns it off when none is.

use std::time::Duration;

use super::release::PROMPT_ANSWER;
use super::{Call, Lane, PartState, WaitReason, Wake};
use crate::Timestamp;
use crate::account::{Account, CallClass};
use crate::window::WINDOW;

/// Meta turns the indicator off after 20 s, or 25 s on WhatsApp.
const RENEW_AFTER: Duration = Duration::from_secs(15);
/// A gap between bubbles that is shorter than this gets no typing indicator.
const SHORTEST_GAP: Duration = Duration::from_millis(600);
/// Sender actions can overtake each other too, so `typing_off` lets `typing_on` land first.
const TIME_TO_LAND: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub(super) struct Typing {
    calls_in_flight: u32,
    /// The last answer from Meta was to `typing_on`, not to a message.
    is_on: bool,
    turned_on_at: Timestamp,
    /// When the latest `typing_on` left.
    started_at: Timestamp,
    next_due: Option<Timestamp>,
    reply_expected_until: Option<Timestamp>,
    off_booked_for: Option<Timestamp>,
}

impl Typing {
    pub fn started(&mut self, now: Timestamp) {
        self.calls_in_flight += 1;
        self.started_at = now;
        self.next_due = Some(now + RENEW_AFTER);
    }

    pub fn answered(&mut self, now: Timestamp) {
        self.calls_in_flight = self.calls_in_flight.saturating_sub(1);
        (self.is_on, self.turned_on_at) = (true, now);
    }

    /// Renews the indicator if it was turned on during this `typing_off` call, since either of the
    /// two calls may have landed last.
    pub fn off_answered(&mut self, now: Timestamp) {
        if self.is_on {
            self.next_due = Some(now);
        }
    }

    pub fn stopped(&mut self) {
        (self.is_on, self.reply_expected_until) = (false, None);
    }

    pub fn expect_reply_until(&mut self, until: Timestamp) {
        self.reply_expected_until = Some(until);
    }

    pub fn reply_queued(&mut self, now: Timestamp) {
        self.reply_expected_until = None;
        self.next_due.get_or_insert(now + SHORTEST_GAP);
    }

    /// A message puts the indicator out, unless the indicator was turned on after the message
    /// `left`. Proof of a message can come long after it landed.
    pub fn message_accepted(&mut self, now: Timestamp, left: Timestamp) {
        self.is_on &= left + PROMPT_ANSWER < self.turned_on_at;
        self.next_due = Some(now + SHORTEST_GAP);
    }

    pub fn message_answered(&mut self) {
        self.is_on = false;
    }
}

impl Lane {
    /// `head` is what the first open part waits for.
    pub(super) fn advance_typing(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        head: Wake,
        calls: &mut Vec<Call>,
    ) -> Wake {
        let wake = |at| Some((at, WaitReason::Typing));
        if self.typing.calls_in_flight > 0 {
            return None;
        }
        let expected_until = self.typing.reply_expected_until.filter(|&until| now < until);
        let head_state = self.head().map(|index| &self.parts[index].state);
        let part_is_coming = match head_state {
            None if expected_until.is_none() => return self.turn_typing_off(now, account, calls),
            None => true,
            // A wait for anything but media or the part before means trouble with Meta, and more
            // calls would not help.
            Some(state) => {
                *state == PartState::Queued
                    && matches!(head, None | Some((_, WaitReason::PartBefore)))
            }
        };
        let in_window = self.state.last_heard.is_some_and(|heard| now.since(heard) < WINDOW);
        if expected_until.is_some() {
            let landed = self.last_landing(account).filter(|&at| self.typing.started_at < at);
            self.typing.next_due = self.typing.next_due.into_iter().chain(landed).min();
        }
        let due =
            self.typing.next_due.filter(|_| part_is_coming && in_window && !self.is_private_reply);
        if due.is_some_and(|due| due <= now) {
            (self.typing.next_due, self.typing.started_at) = (Some(now + RENEW_AFTER), now);
            if account.allow_typing(now) {
                self.typing.started(now);
                calls.push(Call::TypingOn);
                return None;
            }
        }
        due.and(self.typing.next_due).into_iter().chain(expected_until).min().and_then(wake)
    }

    /// When the last message reached the phone, or will have. That puts the indicator out, even one
    /// that was turned on after the message was accepted.
    fn last_landing(&self, account: &Account) -> Option<Timestamp> {
        let journey = &self.parts.iter().rfind(|part| part.state == PartState::Accepted)?.journey;
        let expected = journey.accepted_at? + account.policy.trips.of(journey.trip).slowest;
        Some(journey.on_screen().map_or(expected, |proof| proof.at))
    }

    fn turn_typing_off(
        &mut self,
        now: Timestamp,
        account: &mut Account,
        calls: &mut Vec<Call>,
    ) -> Wake {
        self.typing.next_due = None;
        if self.typing.is_on && account.spec.has_typing_off && account.hold(now).is_none() {
            let landed = self.typing.turned_on_at + TIME_TO_LAND;
            if now < landed {
                return Some((landed, WaitReason::Typing));
            }
            let slot = *self
                .typing
                .off_booked_for
                .get_or_insert_with(|| account.reserve(now, CallClass::Any));
            if now < slot {
                return Some((slot, WaitReason::Typing));
            }
            calls.push(Call::TypingOff);
        }
        self.typing = Typing::default();
        None
    }
}
