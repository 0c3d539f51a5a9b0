//! Decides when a part may leave: once the part before it has settled, which means that it is on
//! screen or that waiting longer would tell nothing more.

use std::time::Duration;

use super::{Lane, Notice, Part, PartState, Release, WaitReason, Wake};
use crate::Timestamp;
use crate::account::{Account, Ordering, SignalLevel, TripClass};

/// Added to the least gap between two parts when only echoes come.
const FLOOR_MARGIN: Duration = Duration::from_millis(100);
/// An answer later than this suggests that the call was held up before it reached Meta.
pub(super) const PROMPT_ANSWER: Duration = Duration::from_millis(80);

/// How long the lane waits for a part's receipt, from Meta's answer and from the part's echo.
struct SignalTimeouts {
    after_answer: Duration,
    after_echo: Duration,
}

impl SignalTimeouts {
    fn of(part: &Part) -> Self {
        let (after_answer, after_echo) = match part.journey.trip {
            TripClass::Video => (60, 30),
            _ => (10, 5),
        };
        Self {
            after_answer: Duration::from_secs(after_answer),
            after_echo: Duration::from_secs(after_echo),
        }
    }
}

fn accepted_at(part: &Part) -> Timestamp {
    part.journey.accepted_at.unwrap_or(part.queued_at)
}

/// The latest moment at which the call can be taken to have left.
fn left_at(part: &Part) -> Timestamp {
    part.journey.dispatched_at.unwrap_or(part.queued_at).max(accepted_at(part) - PROMPT_ANSWER)
}

pub(super) fn deadline(part: &Part) -> Timestamp {
    accepted_at(part) + SignalTimeouts::of(part).after_answer
}

fn receipt_deadline(part: &Part, account: &Account) -> Timestamp {
    let finished_at = part.journey.echoed_at.filter(|_| account.spec.echo_is_a_copy);
    let after_echo = finished_at.map(|echo| echo + SignalTimeouts::of(part).after_echo);
    after_echo.map_or(deadline(part), |at| at.min(deadline(part)))
}

/// When an accepted part settles if no further signal comes, and by what.
fn settles(
    before: &Part,
    next: TripClass,
    level: SignalLevel,
    account: &Account,
) -> (Timestamp, Release) {
    match account.policy.ordering {
        Ordering::Accepted => return (accepted_at(before), Release::Accepted),
        Ordering::Sleep(pause) => return (accepted_at(before) + pause, Release::Sleep),
        Ordering::Signals => {}
    }
    if let Some(proof) = before.journey.on_screen() {
        return (proof.at, if proof.inferred { Release::Watermark } else { Release::Receipt });
    }
    let trips = &account.policy.trips;
    let slowest = trips.of(before.journey.trip).slowest;
    match (level, before.journey.echoed_at) {
        (SignalLevel::Receipts, _) => (receipt_deadline(before, account), Release::Deadline),
        // An echo can come before the message is on screen, so it is trusted only once the next
        // part could no longer overtake on the expected trips.
        (SignalLevel::Echoes, Some(echo)) => {
            let floor = (slowest + FLOOR_MARGIN).saturating_sub(trips.of(next).fastest);
            (echo.max(left_at(before) + floor), Release::Echo)
        }
        (SignalLevel::Echoes, None) => (deadline(before), Release::Deadline),
        (SignalLevel::Nothing, _) => (left_at(before) + slowest, Release::Trip),
    }
}

impl Lane {
    /// What releases the part at `index`, or else the time until which it waits.
    pub(super) fn release(
        &mut self,
        now: Timestamp,
        account: &Account,
        index: usize,
        trip: TripClass,
    ) -> Result<Release, Timestamp> {
        let Some(before) =
            self.parts[..index].iter().rfind(|part| part.state == PartState::Accepted)
        else {
            return Ok(Release::Free);
        };
        let level = match self.state.ceiling {
            SignalLevel::Receipts => account.signal_level(),
            lowered => lowered.min(account.signals.level_without_receipts()),
        };
        let (at, release) = settles(before, trip, level, account);
        if now < at {
            return Err(at);
        }
        if at < self.parts[index].queued_at {
            return Ok(Release::Free);
        }
        if release == Release::Deadline && !self.has_watermark_after(before) {
            let echoed = before.journey.echoed_at.is_some();
            self.state.ceiling = if echoed { SignalLevel::Echoes } else { SignalLevel::Nothing };
        }
        Ok(release)
    }

    /// A watermark from after the part left shows that receipts come, even if it proved nothing.
    pub(super) fn has_watermark_after(&self, part: &Part) -> bool {
        part.journey.dispatched_at < self.state.delivered_watermark.max(self.state.read_watermark)
    }

    /// Tells the account which sends got no signal in time, so that it stops relying on that
    /// signal.
    pub(super) fn report_missed_signals(&mut self, now: Timestamp, account: &mut Account) -> Wake {
        let level = account.signal_level();
        let mut next = None;
        for seq in std::mem::take(&mut self.watched) {
            let Some(part) = self.part(seq) else { continue };
            let echoed = part.journey.echoed_at.is_some();
            let due = match level {
                _ if part.state != PartState::Accepted || part.journey.on_screen().is_some() => {
                    continue;
                }
                SignalLevel::Receipts => receipt_deadline(part, account),
                SignalLevel::Echoes if !echoed => deadline(part),
                SignalLevel::Echoes | SignalLevel::Nothing => continue,
            };
            if now >= due {
                account.signals.missed(part.journey.dispatched_at.unwrap_or(now), echoed);
            } else {
                self.watched.insert(seq);
                next = Some(next.map_or(due, |next: Timestamp| next.min(due)));
            }
        }
        if account.signal_level() < level {
            self.notices.push(Notice::SignalsLost(account.signal_level()));
        }
        next.map(|at| (at, WaitReason::Watching))
    }
}
