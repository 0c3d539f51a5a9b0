//! Trouble that lets an account run on, but that its operator should hear of, and not too often.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};
use std::time::Duration;

use super::Account;
use crate::Timestamp;
use crate::send::Failure;

pub const REFUSALS_BEFORE_REPORT: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    /// Meta fails every call, or cannot be reached. Holds the latest error.
    Outage(String),
    /// Meta has refused several customers' messages in a row. Holds the latest refusal.
    Refusals(Failure),
    /// The app may write only to people who have a role on it.
    NotReviewed(Failure),
    /// A customer's message went to another app, which owns the thread.
    Standby,
}

impl Trouble {
    /// How long after one report the same kind of trouble gets no other.
    fn quiet_time(&self) -> Duration {
        match self {
            Self::Outage(_) => Duration::from_mins(10),
            Self::Refusals(_) => Duration::from_hours(1),
            Self::NotReviewed(_) | Self::Standby => Duration::from_hours(24),
        }
    }
}

/// The different conversations that something has happened to, up to the most that is asked about.
#[derive(Debug, Default)]
pub(super) struct Streak(Vec<u64>);

impl Streak {
    /// Returns whether the streak grew.
    pub fn add(&mut self, conversation: u64) -> bool {
        let grows = self.len() < REFUSALS_BEFORE_REPORT && !self.0.contains(&conversation);
        self.0.extend(grows.then_some(conversation));
        grows
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

/// When Meta says that it refuses a message.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Refusal {
    InAnswer,
    /// In a status, after it has accepted the message. Only a delivery ends a streak of these.
    InStatus,
}

#[derive(Debug, Default)]
pub(super) struct Reports {
    refusals: [Streak; 2],
    made_at: HashMap<Discriminant<Trouble>, Timestamp>,
}

impl Account {
    /// Returns the trouble if the operator should be told of it now.
    pub(crate) fn report(&mut self, now: Timestamp, trouble: Trouble) -> Option<Trouble> {
        let kind = discriminant(&trouble);
        if self.reports.made_at.get(&kind).is_some_and(|&at| now.since(at) < trouble.quiet_time()) {
            return None;
        }
        self.reports.made_at.insert(kind, now);
        Some(trouble)
    }

    pub(crate) fn note_refusal(
        &mut self,
        now: Timestamp,
        conversation: u64,
        refusal: Refusal,
        cause: &Failure,
    ) -> Option<Trouble> {
        let streak = &mut self.reports.refusals[refusal as usize];
        let is_complete = streak.add(conversation) && streak.len() == REFUSALS_BEFORE_REPORT;
        is_complete.then(|| self.report(now, Trouble::Refusals(cause.clone())))?
    }

    pub(crate) fn end_refusals(&mut self, refusal: Refusal) {
        self.reports.refusals[refusal as usize].0.clear();
    }
}
