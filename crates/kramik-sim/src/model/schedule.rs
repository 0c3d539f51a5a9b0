//! What will happen, in order of time and then of scheduling.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use crate::{Bubble, Millis, Webhook};

pub(super) enum Scheduled {
    /// A message reaches the phone, or would if it were online.
    Land {
        thread: usize,
        bubble: Box<Bubble>,
    },
    PhoneBack {
        thread: usize,
    },
    Typing {
        thread: usize,
        on: bool,
    },
    TypingLapses {
        thread: usize,
    },
    Post(Box<Webhook>),
}

#[derive(Default)]
pub(super) struct Schedule {
    entries: BinaryHeap<Entry>,
    added: u64,
}

impl Schedule {
    pub fn add(&mut self, at: Millis, scheduled: Scheduled) {
        self.added += 1;
        self.entries.push(Entry { at, turn: self.added, scheduled });
    }

    pub fn next_due(&self) -> Option<Millis> {
        self.entries.peek().map(|entry| entry.at)
    }

    pub fn pop_due(&mut self, now: Millis) -> Option<(Millis, Scheduled)> {
        if self.next_due()? > now {
            return None;
        }
        self.entries.pop().map(|entry| (entry.at, entry.scheduled))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }
}

struct Entry {
    at: Millis,
    turn: u64,
    scheduled: Scheduled,
}

impl Ord for Entry {
    /// Reversed, because the heap yields its greatest entry first.
    fn cmp(&self, other: &Self) -> Ordering {
        (other.at, other.turn).cmp(&(self.at, self.turn))
    }
}

impl PartialOrd for Entry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.turn == other.turn
    }
}

impl Eq for Entry {}
