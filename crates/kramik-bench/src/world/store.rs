//! The database, in memory. Like the real one, it checks the lease and the epoch of each commit,
//! and knows a repeated append or commit.

use std::collections::{BTreeMap, HashMap};

use kramik_core::conversation::{Snapshot, Writes};
use kramik_core::inbox::{Entry, EntryKey, InboxEntry};
use kramik_core::lane::{LaneState, Part, RECENT_PARTS};
use kramik_core::{AccountId, PartSeq, Timestamp};

use super::node::{NodeId, RunnerId};
use crate::Customer;
use crate::graph::{ACCOUNT, address};

/// Which of the store's calls fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    Everything,
    Loads,
    Appends,
    Commits,
    /// An append is made, and its caller is told that the store is unavailable.
    AppendAnswers,
    /// A commit is made, and its caller is told that the store is unavailable.
    CommitAnswers,
}

pub enum CommitError {
    /// Holds the end of the outage.
    Unavailable(Timestamp),
    Conflict,
    LeaseLost,
}

#[derive(Default)]
pub struct Store {
    pub conversations: BTreeMap<Customer, StoredConversation>,
    /// The attachment id of each photo.
    pub uploads: HashMap<String, String>,
    /// The node that may commit. It is also the latest to have started.
    pub lease: NodeId,
    /// Each outage, with its end.
    pub outages: Vec<(Outage, Timestamp)>,
    /// Until when commits may conflict, as one does whose order finds its stock gone, and the
    /// chance of that.
    pub conflicts: (Timestamp, f64),
    keys: HashMap<String, EntryKey>,
}

#[derive(Default)]
pub struct StoredConversation {
    pub inbox: Vec<InboxEntry>,
    pub cursor: i64,
    pub parts: BTreeMap<PartSeq, Part>,
    pub wake_at: Option<Timestamp>,
    keys: Vec<EntryKey>,
    epoch: i64,
    last_commit: Option<i64>,
    lane_state: LaneState,
    dialogue: Option<String>,
    open_parts: usize,
}

impl StoredConversation {
    pub fn last_entry(&self) -> i64 {
        self.inbox.len() as i64
    }

    pub fn is_unfinished(&self) -> bool {
        self.cursor < self.last_entry() || self.open_parts > 0 || self.wake_at.is_some()
    }
}

impl Store {
    /// When the store is back, if it is in an outage of this kind.
    pub fn outage_end(&self, now: Timestamp, kind: Outage) -> Option<Timestamp> {
        let loses_answers = matches!(kind, Outage::AppendAnswers | Outage::CommitAnswers);
        let applies = |outage| outage == kind || outage == Outage::Everything && !loses_answers;
        let current = self.outages.iter().filter(|&&(outage, end)| now < end && applies(outage));
        current.map(|&(_, end)| end).max()
    }

    /// Stands for the server's digest: equal for equal identities, and only for those.
    pub fn key_of(&mut self, identity: String) -> EntryKey {
        let next = EntryKey((self.keys.len() as u128).to_le_bytes());
        *self.keys.entry(identity).or_insert(next)
    }

    /// Returns `None` for a duplicate.
    pub fn append(
        &mut self,
        now: Timestamp,
        customer: Customer,
        key: EntryKey,
        entry: Entry,
    ) -> Option<InboxEntry> {
        let stored = self.conversations.entry(customer).or_default();
        if stored.keys.contains(&key) {
            return None;
        }
        stored.keys.push(key);
        stored.inbox.push(InboxEntry { seq: stored.last_entry() + 1, received_at: now, entry });
        stored.inbox.last().cloned()
    }

    /// Goes through JSON, so that a field which the real store would lose is lost here too.
    pub fn load(&self, customer: Customer) -> Snapshot {
        let stored = &self.conversations[&customer];
        let older = stored.parts.len().saturating_sub(stored.open_parts + RECENT_PARTS);
        let in_view: Vec<_> = stored.parts.values().skip(older).collect();
        let json = serde_json::to_vec(&(&stored.lane_state, in_view)).expect("a lane is JSON");
        let (lane_state, parts) = serde_json::from_slice(&json).expect("a stored lane can be read");
        Snapshot {
            epoch: stored.epoch,
            cursor: stored.cursor,
            last_entry: stored.last_entry(),
            lane_state,
            dialogue: stored.dialogue.clone(),
            wake_at: stored.wake_at,
            parts,
            ..Snapshot::opened(AccountId::new(ACCOUNT), address(customer))
        }
    }

    pub fn commit(
        &mut self,
        now: Timestamp,
        rng: &mut fastrand::Rng,
        runner: RunnerId,
        epoch: i64,
        writes: &Writes,
    ) -> Result<(), CommitError> {
        if let Some(end) = self.outage_end(now, Outage::Commits) {
            return Err(CommitError::Unavailable(end));
        }
        if runner.node != self.lease {
            return Err(CommitError::LeaseLost);
        }
        let stored = self.conversations.entry(runner.customer).or_default();
        let is_repeat = writes.id.is_some() && writes.id == stored.last_commit;
        if !is_repeat {
            let (conflicts_until, conflict_rate) = self.conflicts;
            if epoch != stored.epoch || now < conflicts_until && rng.f64() < conflict_rate {
                return Err(CommitError::Conflict);
            }
            stored.epoch += 1;
            stored.last_commit = writes.id;
            stored.cursor = writes.cursor;
            stored.lane_state.clone_from(&writes.lane_state);
            stored.dialogue = writes.dialogue.clone().or(stored.dialogue.take());
            stored.parts.extend(writes.parts.iter().map(|part| (part.seq, part.clone())));
            stored.open_parts = writes.open_parts;
            stored.wake_at = writes.wake_at;
        }
        let answer_lost = self.outage_end(now, Outage::CommitAnswers);
        answer_lost.map_or(Ok(()), |end| Err(CommitError::Unavailable(end)))
    }
}
