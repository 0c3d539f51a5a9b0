//! Learns which signals an account really gives, since that depends on its subscriptions.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Timestamp;

const MISSES_BEFORE_MOVING_DOWN: u8 = 5;
/// How many sends a second are watched for their signals. Watching keeps a conversation in memory,
/// and a sample is enough to learn from.
const WATCHES_PER_SECOND: u16 = 20;
const SHORTEST_PROOF_WAIT: Duration = Duration::from_secs(10);
const LONGEST_PROOF_WAIT: Duration = Duration::from_secs(120);
/// How long one slow echo keeps the proof wait raised.
const LAG_MEMORY: Duration = Duration::from_mins(5);

/// The best evidence that a lane can wait for, from weakest to strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignalLevel {
    Nothing,
    Echoes,
    #[default]
    Receipts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MissingSignals {
    pub receipts: bool,
    pub echoes: bool,
}

#[derive(Debug, Default)]
struct MissStreak {
    misses: u8,
    last_seen: Timestamp,
    /// The account's webhook subscription leaves this signal out.
    is_unsubscribed: bool,
}

impl MissStreak {
    fn is_reliable(&self) -> bool {
        !self.is_unsubscribed && !self.has_run_out()
    }

    fn has_run_out(&self) -> bool {
        self.misses >= MISSES_BEFORE_MOVING_DOWN
    }

    /// Counts a send that got no signal, unless some other signal has come since that send left.
    fn miss(&mut self, dispatched: Timestamp) {
        if self.last_seen < dispatched {
            self.misses = self.misses.saturating_add(1);
        }
    }
}

#[derive(Debug)]
pub(crate) struct SignalTracker {
    channel_has_receipts: bool,
    started: Timestamp,
    receipts: MissStreak,
    echoes: MissStreak,
    worst_echo_lag: Duration,
    worst_echo_at: Timestamp,
    watches: u16,
    watches_since: Timestamp,
}

impl SignalTracker {
    pub fn new(channel_has_receipts: bool, now: Timestamp) -> Self {
        Self {
            channel_has_receipts,
            started: now,
            receipts: MissStreak::default(),
            echoes: MissStreak::default(),
            worst_echo_lag: Duration::ZERO,
            worst_echo_at: now,
            watches: 0,
            watches_since: now,
        }
    }

    pub fn level(&self) -> SignalLevel {
        if self.channel_has_receipts && self.receipts.is_reliable() {
            SignalLevel::Receipts
        } else {
            self.level_without_receipts()
        }
    }

    pub fn level_without_receipts(&self) -> SignalLevel {
        if self.echoes.is_reliable() { SignalLevel::Echoes } else { SignalLevel::Nothing }
    }

    /// Whether a lane should wait to see if this send gets its signal.
    pub fn take_watch(&mut self, now: Timestamp) -> bool {
        if now.since(self.watches_since) >= Duration::from_secs(1) {
            (self.watches, self.watches_since) = (0, now);
        }
        self.watches = self.watches.saturating_add(1);
        self.watches <= WATCHES_PER_SECOND
    }

    /// A read receipt has a subscription field of its own, so it says nothing of deliveries.
    pub fn saw_receipt(&mut self, now: Timestamp, is_delivery: bool) {
        self.receipts = MissStreak {
            misses: 0,
            last_seen: now,
            is_unsubscribed: self.receipts.is_unsubscribed && !is_delivery,
        };
    }

    pub fn saw_echo(&mut self, now: Timestamp) {
        self.echoes = MissStreak { last_seen: now, ..MissStreak::default() };
    }

    pub fn note_subscription(&mut self, missing: MissingSignals) {
        (self.receipts.is_unsubscribed, self.echoes.is_unsubscribed) =
            (missing.receipts, missing.echoes);
    }

    pub fn found_missing(&self) -> MissingSignals {
        MissingSignals { receipts: self.receipts.has_run_out(), echoes: self.echoes.has_run_out() }
    }

    /// A signal that has come since the start outweighs what an earlier process found.
    pub fn recall(&mut self, missing: MissingSignals) {
        for (streak, was_missing) in
            [(&mut self.receipts, missing.receipts), (&mut self.echoes, missing.echoes)]
        {
            if was_missing && streak.last_seen < self.started {
                streak.misses = MISSES_BEFORE_MOVING_DOWN;
            }
        }
    }

    pub fn missed(&mut self, dispatched: Timestamp, had_echo: bool) {
        self.receipts.miss(dispatched);
        if !had_echo {
            self.echoes.miss(dispatched);
        }
    }

    pub fn note_echo_lag(&mut self, now: Timestamp, dispatched: Timestamp) {
        let lag = now.since(dispatched);
        // An echo from before the start measures our own downtime, not Meta.
        if dispatched >= self.started && lag >= self.echo_lag(now) {
            (self.worst_echo_lag, self.worst_echo_at) = (lag, now);
        }
    }

    /// How long to wait for an echo before concluding that none will come.
    pub fn proof_wait(&self, now: Timestamp) -> Duration {
        (self.echo_lag(now) * 3 / 2).clamp(SHORTEST_PROOF_WAIT, LONGEST_PROOF_WAIT)
    }

    fn echo_lag(&self, now: Timestamp) -> Duration {
        if now.since(self.worst_echo_at) < LAG_MEMORY {
            self.worst_echo_lag
        } else {
            Duration::ZERO
        }
    }
}
