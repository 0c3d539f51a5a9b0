//! What is due to happen on a virtual clock.

use std::collections::BTreeMap;

use kramik_core::Timestamp;

/// Where every virtual clock starts.
pub const START: Timestamp = Timestamp::from_seconds(1_800_000_000);

/// Items that are due together keep the order in which they were added.
pub struct Agenda<T> {
    items: BTreeMap<(Timestamp, u64), T>,
    added: u64,
}

impl<T> Default for Agenda<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), added: 0 }
    }
}

impl<T> Agenda<T> {
    pub fn add(&mut self, at: Timestamp, item: T) {
        self.added += 1;
        self.items.insert((at, self.added), item);
    }

    pub fn next_due(&self) -> Option<Timestamp> {
        self.items.first_key_value().map(|((at, _), _)| *at)
    }

    pub fn pop_due(&mut self, now: Timestamp) -> Option<T> {
        self.items.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}
