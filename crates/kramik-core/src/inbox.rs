//! A conversation's inbox: everything that it must act on, stored first and numbered in order.
//!
//! These types are stored as JSON. A new field needs a default, and a name never changes.

use serde::{Deserialize, Serialize};

use crate::event::{Attachment, CustomerMessage, Event};
use crate::message::Outgoing;
use crate::window::WINDOW;
use crate::{ReplyId, Timestamp};

/// A digest that is equal for two copies of one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryKey(pub [u8; 16]);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// `stamp` is on Meta's clock.
    Event {
        event: Event,
        stamp: Timestamp,
    },
    /// `fingerprint` tells a repeated request from a different one under the same idempotency key.
    Reply {
        outgoing: Outgoing,
        fingerprint: String,
    },
    /// A person takes the conversation from the responder.
    TakeOver,
    HandBack,
    /// Cancels the parts of a reply that have not left.
    Cancel {
        reply: ReplyId,
    },
    /// The customer's comment was answered privately. `dialogue` is the state after that reply.
    Introduction {
        dialogue: String,
    },
}

impl Entry {
    /// What the customer has attached, whichever app owns the thread.
    pub fn attachments(&self) -> &[Attachment] {
        let Self::Event { event, .. } = self else { return &[] };
        match if let Event::Standby(event) = event { event } else { event } {
            Event::Message(message) => &message.attachments,
            _ => &[],
        }
    }

    /// The customer's message, if this is one that the messaging window still allows an answer to.
    pub fn answerable_message(&self, now: Timestamp) -> Option<&CustomerMessage> {
        match self {
            Self::Event { event: Event::Message(message), stamp } if now.since(*stamp) < WINDOW => {
                Some(message)
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct InboxEntry {
    /// Counts from 1 in each conversation, with no gaps.
    pub seq: i64,
    pub received_at: Timestamp,
    pub entry: Entry,
}
