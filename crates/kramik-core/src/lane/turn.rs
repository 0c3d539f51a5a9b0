//! The times of one turn, from a customer's message to the reply being queued.
//!
//! These types are stored as JSON. A new field needs a default, and a name never changes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// When a customer's message was written, and when it reached us.
#[derive(Clone, Copy, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct MessageTimes {
    /// On Meta's clock.
    pub stamp: Timestamp,
    pub received_at: Timestamp,
}

/// What happened between a customer's message and the queueing of its reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TurnTimes {
    pub written: MessageTimes,
    /// When Meta accepted the typing indicator.
    pub typing_at: Option<Timestamp>,
    /// What produced the reply, such as the shop's rules. `None` for a bot outside Kramik.
    pub answered_by: Option<String>,
    /// An earlier reply began the answer to this message.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_continued: bool,
}

impl TurnTimes {
    /// When the customer wrote. It is capped at the time of arrival, since Meta's clock can be
    /// ahead.
    pub fn written_at(&self) -> Timestamp {
        self.written.stamp.min(self.written.received_at)
    }

    pub fn webhook_lag(&self) -> Duration {
        self.written.received_at.since(self.written.stamp)
    }

    pub fn typing(&self) -> Option<Duration> {
        Some(self.typing_at?.since(self.written.received_at))
    }
}
