//! Keeps an account inside Meta's rate limits.
//!
//! Slots are booked first come, first served. A lane holds one booking at a time, so a conversation
//! with a hundred parts cannot starve the others.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Timestamp;

/// Longer than a second, because Meta counts calls as they arrive, and a delayed burst can arrive
/// together with the next.
const SECOND: Duration = Duration::from_millis(1100);
/// Meta's usage percentage from which typing is dropped and the pace is halved.
const USAGE_NEAR_LIMIT: u32 = 90;
const USAGE_REPORT_LASTS: Duration = Duration::from_secs(60);
const CHAT_LASTS: Duration = Duration::from_secs(30);

/// The limits that Meta counts apart. Every send also needs a slot of class `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallClass {
    Any,
    AudioOrVideo,
    PrivateReply,
    History,
    /// A message that answers nobody, such as one of a batch of order updates.
    Bulk,
}

/// At most `limit` calls in any stretch of `period`. Unlike a token bucket, this allows a full
/// burst after a quiet spell and still never exceeds the limit.
#[derive(Debug)]
struct Window {
    limit: usize,
    period: Duration,
    booked: VecDeque<Timestamp>,
}

impl Window {
    fn new(limit: u32, period: Duration) -> Self {
        Self { limit: limit as usize, period, booked: VecDeque::new() }
    }

    fn next_slot(&mut self, now: Timestamp, limit: usize) -> Timestamp {
        while self.booked.front().is_some_and(|&at| at + self.period <= now) {
            self.booked.pop_front();
        }
        let earliest = self.booked.back().map_or(now, |&last| last.max(now));
        match self.booked.len().checked_sub(limit.max(1)) {
            Some(index) => earliest.max(self.booked[index] + self.period),
            None => earliest,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Pacer {
    any: Window,
    audio_or_video: Window,
    private_reply: Window,
    history: Window,
    bulk: Window,
    /// The slots of `any` that went to bulk messages.
    bulk_sent: Window,
    /// Until then a customer counts as chatting.
    live_until: Timestamp,
    near_limit_until: Timestamp,
}

impl Pacer {
    pub fn new(calls_per_second: u32) -> Self {
        Self {
            any: Window::new(calls_per_second, SECOND),
            audio_or_video: Window::new(10, SECOND),
            private_reply: Window::new(750, Duration::from_hours(1)),
            // Meta allows two calls a second, and one lookup makes both: thread, then messages.
            history: Window::new(1, SECOND),
            bulk: Window::new(calls_per_second, SECOND),
            bulk_sent: Window::new(calls_per_second, SECOND),
            live_until: Timestamp::default(),
            near_limit_until: Timestamp::default(),
        }
    }

    pub fn reserve(&mut self, now: Timestamp, class: CallClass) -> Timestamp {
        let slot = self.next_slot(now, class);
        self.window(class).booked.push_back(slot);
        slot
    }

    pub fn next_slot(&mut self, now: Timestamp, class: CallClass) -> Timestamp {
        let limit = match class {
            CallClass::Any => self.limit(now),
            CallClass::Bulk => self.bulk_limit(now),
            _ => self.window(class).limit,
        };
        self.window(class).next_slot(now, limit)
    }

    fn limit(&self, now: Timestamp) -> usize {
        if now < self.near_limit_until { self.any.limit / 2 } else { self.any.limit }
    }

    /// Bulk messages always leave a few slots free, and more while customers are chatting.
    fn bulk_limit(&self, now: Timestamp) -> usize {
        let limit = self.limit(now);
        limit - if now < self.live_until { limit / 3 } else { limit.div_ceil(10).min(limit / 2) }
    }

    pub fn note_live_message(&mut self, now: Timestamp) {
        self.live_until = now + CHAT_LASTS;
    }

    /// A bulk message never books a general slot ahead, where a reply would have to queue behind it.
    /// It takes one that is free now, while some are left for replies.
    pub fn take_for_bulk(&mut self, now: Timestamp) -> bool {
        let limit = (self.limit(now) + self.bulk_limit(now)).div_ceil(2).max(self.bulk_limit(now));
        let is_free = self.bulk_sent.next_slot(now, self.bulk_limit(now)) <= now
            && self.any.next_slot(now, limit) <= now;
        if is_free {
            self.any.booked.push_back(now);
            self.bulk_sent.booked.push_back(now);
        }
        is_free
    }

    /// Takes a slot only while half of those that bulk messages have left remain for replies.
    pub fn take_spare(&mut self, now: Timestamp) -> bool {
        self.note_live_message(now);
        self.bulk_sent.next_slot(now, 1);
        let taken = self.bulk_sent.booked.len().min(self.any.limit);
        let half = (self.any.limit - taken) / 2;
        let spare = half > 0
            && now >= self.near_limit_until
            && self.any.next_slot(now, taken + half) <= now;
        if spare {
            self.any.booked.push_back(now);
        }
        spare
    }

    pub fn note_usage(&mut self, now: Timestamp, percent: u32) {
        let near = percent >= USAGE_NEAR_LIMIT;
        self.near_limit_until = if near { now + USAGE_REPORT_LASTS } else { now };
    }

    /// Drops future bookings. Lanes book again after a throttle, and would otherwise wait twice.
    pub fn forget_bookings(&mut self, now: Timestamp) {
        self.any.booked.retain(|&at| at <= now);
        self.bulk.booked.retain(|&at| at <= now);
    }

    fn window(&mut self, class: CallClass) -> &mut Window {
        match class {
            CallClass::Any => &mut self.any,
            CallClass::AudioOrVideo => &mut self.audio_or_video,
            CallClass::PrivateReply => &mut self.private_reply,
            CallClass::History => &mut self.history,
            CallClass::Bulk => &mut self.bulk,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Timestamp = Timestamp::from_seconds(1_800_000_000);

    #[test]
    fn no_second_holds_more_calls_than_the_limit() {
        let mut pacer = Pacer::new(40);
        let slots: Vec<_> = (0..500)
            .map(|call| pacer.reserve(START + Duration::from_millis(call * 7), CallClass::Any))
            .collect();
        assert_eq!(slots[39], START + Duration::from_millis(39 * 7), "a burst is not delayed");
        assert!(slots.windows(41).all(|run| run[40].since(run[0]) >= SECOND));
    }

    #[test]
    fn typing_is_dropped_before_a_message_waits() {
        let mut pacer = Pacer::new(10);
        assert_eq!((0..10).filter(|_| pacer.take_spare(START)).count(), 5);
        assert!((0..5).all(|_| pacer.reserve(START, CallClass::Any) == START));
    }

    #[test]
    fn a_reply_never_waits_behind_a_batch() {
        let mut pacer = Pacer::new(40);
        let slots: Vec<_> = (0..500).map(|_| pacer.reserve(START, CallClass::Bulk)).collect();
        assert_eq!(
            slots.iter().filter(|&&at| at == START && pacer.take_for_bulk(START)).count(),
            36
        );
        assert!(pacer.take_spare(START), "there is room for its typing indicator too");
        assert_eq!(pacer.reserve(START, CallClass::Any), START);
    }

    #[test]
    fn high_usage_halves_the_pace_and_stops_typing() {
        let mut pacer = Pacer::new(10);
        pacer.note_usage(START, 95);
        assert!(!pacer.take_spare(START));
        assert_eq!((0..10).filter(|_| pacer.reserve(START, CallClass::Any) == START).count(), 5);
    }
}
