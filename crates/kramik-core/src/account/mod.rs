//! What all the lanes of one account share: its pace, its health and the signals it gives.
//!
//! Of all this, only [`Account::signals_found_missing`] is worth keeping across a restart.

mod outage;
mod pacer;
mod policy;
mod recent;
mod signals;
mod trouble;

use std::time::Duration;

pub(crate) use outage::{LONGEST_PROBE_WAIT, probe_wait};
pub use pacer::CallClass;
use pacer::Pacer;
pub use policy::{OnUnknown, Ordering, Policy, Trip, TripClass, Trips};
use signals::SignalTracker;
pub use signals::{MissingSignals, SignalLevel};
pub(crate) use trouble::Refusal;
pub use trouble::{REFUSALS_BEFORE_REPORT, Trouble};

use crate::Timestamp;
use crate::channel::ChannelSpec;
use crate::send::Failure;

/// How often one message is let through to learn whether a paused account works again.
const PROBE_INTERVAL: Duration = Duration::from_secs(60);
const FIRST_THROTTLE_WAIT: Duration = Duration::from_millis(500);
const LONGEST_THROTTLE_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Account {
    pub spec: ChannelSpec,
    pub policy: Policy,
    pub(crate) pacer: Pacer,
    pub(crate) signals: SignalTracker,
    pub(crate) outage: outage::Outage,
    reports: trouble::Reports,
    throttled_until: Timestamp,
    next_throttle_wait: Duration,
    pause: Option<Pause>,
    recent: recent::Recent,
}

#[derive(Debug)]
struct Pause {
    cause: Failure,
    probe_at: Timestamp,
    /// When Meta last failed a message that it had accepted. If so, acceptance proves nothing, and
    /// only the delivery of a later message ends the pause.
    failed_late_at: Option<Timestamp>,
}

/// Why no call may leave the account, and until when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    Throttled(Timestamp),
    Paused(Timestamp),
}

/// What Meta's usage headers say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    /// The highest of the reported percentages. Meta throttles at 100.
    pub percent: u32,
    pub regain_access_in: Option<Duration>,
}

impl Account {
    pub fn new(spec: &ChannelSpec, policy: Policy, now: Timestamp) -> Self {
        Self {
            spec: *spec,
            pacer: Pacer::new(policy.calls_per_second.unwrap_or(spec.calls_per_second)),
            signals: SignalTracker::new(spec.has_delivery_receipts, now),
            policy,
            outage: outage::Outage::default(),
            reports: trouble::Reports::default(),
            throttled_until: Timestamp::default(),
            next_throttle_wait: FIRST_THROTTLE_WAIT,
            pause: None,
            recent: recent::Recent::default(),
        }
    }

    pub fn signal_level(&self) -> SignalLevel {
        self.signals.level()
    }

    pub fn note_subscription(&mut self, left_out: MissingSignals) {
        self.signals.note_subscription(left_out);
    }

    /// The signals that several sends in a row have gone without.
    pub fn signals_found_missing(&self) -> MissingSignals {
        self.signals.found_missing()
    }

    pub fn recall_missing_signals(&mut self, missing: MissingSignals) {
        self.signals.recall(missing);
    }

    pub fn paused_by(&self) -> Option<&Failure> {
        self.pause.as_ref().map(|pause| &pause.cause)
    }

    pub fn hold(&self, now: Timestamp) -> Option<Hold> {
        match &self.pause {
            _ if now < self.throttled_until => Some(Hold::Throttled(self.throttled_until)),
            Some(pause) if now < pause.probe_at => Some(Hold::Paused(pause.probe_at)),
            _ => None,
        }
    }

    /// Takes a rate-limit slot for a typing indicator, unless messages may need that slot.
    pub fn allow_typing(&mut self, now: Timestamp) -> bool {
        self.pause.is_none()
            && self.outage.next_turn().is_none()
            && self.hold(now).is_none()
            && self.pacer.take_spare(now)
    }

    /// Books a call of this class, and says when it may leave.
    pub fn reserve(&mut self, now: Timestamp, class: CallClass) -> Timestamp {
        self.pacer.reserve(now, class)
    }

    pub fn note_usage(&mut self, now: Timestamp, usage: Usage) {
        self.pacer.note_usage(now, usage.percent);
        if usage.regain_access_in.is_some() {
            self.throttle(now, usage.regain_access_in);
        }
    }

    /// Returns whether the account was running until now.
    pub fn pause(&mut self, now: Timestamp, cause: Failure) -> bool {
        let pause = Pause { cause, probe_at: now + PROBE_INTERVAL, failed_late_at: None };
        self.pause.replace(pause).is_none()
    }

    /// As [`Self::pause`], for an error that came in the status of an accepted message.
    pub(crate) fn pause_until_a_delivery(&mut self, now: Timestamp, cause: Failure) -> bool {
        let pause = Pause { cause, probe_at: now + PROBE_INTERVAL, failed_late_at: Some(now) };
        self.pause.replace(pause).is_none()
    }

    /// Set while the pause ends only when a message that left after this time is delivered.
    pub(crate) fn awaits_delivery_after(&self) -> Option<Timestamp> {
        self.pause.as_ref()?.failed_late_at
    }

    /// Returns whether the account was paused until now.
    pub fn resume(&mut self) -> bool {
        self.pause.take().is_some()
    }

    /// Lets no further call leave, so that the process can stop with no attempt left open.
    pub fn close(&mut self) {
        self.throttled_until = Timestamp::from_millis(i64::MAX);
    }

    pub(crate) fn throttle(&mut self, now: Timestamp, retry_after: Option<Duration>) {
        // Calls that were already in flight all come back throttled. They count as one refusal.
        if now >= self.throttled_until {
            self.throttled_until = now + self.next_throttle_wait;
            self.next_throttle_wait = LONGEST_THROTTLE_WAIT.min(self.next_throttle_wait * 3 / 2);
            self.pacer.forget_bookings(now);
        }
        self.throttled_until = self.throttled_until.max(now + retry_after.unwrap_or_default());
    }

    /// Returns whether this call is the probe of a paused account.
    pub(crate) fn note_dispatch(&mut self, now: Timestamp) -> bool {
        self.outage.take_turn(now);
        self.pause.as_mut().map(|pause| pause.probe_at = now + PROBE_INTERVAL).is_some()
    }

    pub(crate) fn note_accepted(&mut self) {
        self.next_throttle_wait = FIRST_THROTTLE_WAIT;
        self.end_refusals(Refusal::InAnswer);
    }
}
