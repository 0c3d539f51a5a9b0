//! What survives a crash of one conversation.

use std::collections::{BTreeMap, HashSet};

use kramik_core::event::Event;
use kramik_core::lane::{Lane, LaneState, Part, RECENT_PARTS};
use kramik_core::message::Outgoing;
use kramik_core::{Address, PartSeq, Timestamp};

#[derive(Clone)]
pub enum Entry {
    Event { event: Event, stamp: Timestamp, received_at: Timestamp },
    Reply(Outgoing),
}

#[derive(Default)]
pub struct Stored {
    pub identities: HashSet<String>,
    pub inbox: Vec<Entry>,
    /// How many entries have been acted on.
    pub cursor: usize,
    pub lane_state: LaneState,
    pub parts: BTreeMap<PartSeq, Part>,
}

impl Stored {
    pub fn is_unfinished(&self) -> bool {
        self.cursor < self.inbox.len() || self.parts.values().any(Part::is_open)
    }

    /// Goes through JSON, so that a field which the real store would lose is lost here too.
    pub fn restore(&self, now: Timestamp, address: &Address) -> Lane {
        let finished = self.parts.values().take_while(|part| !part.is_open()).count();
        let in_view: Vec<_> =
            self.parts.values().skip(finished.saturating_sub(RECENT_PARTS)).collect();
        let json = serde_json::to_vec(&(&self.lane_state, in_view)).expect("a lane can be stored");
        let (lane_state, parts) = serde_json::from_slice(&json).expect("a stored lane can be read");
        Lane::restore(now, address, lane_state, parts)
    }
}
