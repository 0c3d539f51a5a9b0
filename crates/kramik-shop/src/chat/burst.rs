//! Several quick messages, read as one.

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::event::CustomerMessage;
use kramik_core::lane::MessageTimes;
use serde::{Deserialize, Serialize};

/// A second between fragments, and room for their webhooks to be unevenly late.
const QUIET_PERIOD: Duration = Duration::from_millis(1250);
const LONGEST_BURST: Duration = Duration::from_secs(8);
const MOST_FRAGMENTS: usize = 20;
const MOST_BYTES: usize = 8000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Burst {
    pub message: CustomerMessage,
    pub ids: Vec<String>,
    pub latest: MessageTimes,
    began_at: Timestamp,
}

impl Burst {
    pub fn after(
        earlier: Option<Self>,
        mut message: CustomerMessage,
        written: MessageTimes,
    ) -> Self {
        message.text.truncate(message.text.floor_char_boundary(MOST_BYTES));
        let alone = Self {
            ids: message.id.iter().cloned().collect(),
            message,
            latest: written,
            began_at: written.received_at,
        };
        // A tap says all there is to say, and its title would only muddle the words before it.
        let joins = |earlier: &Self| {
            [earlier, &alone].iter().all(|burst| burst.message.payload.is_none())
                && earlier.ids.len() < MOST_FRAGMENTS
                && earlier.message.text.len() + alone.message.text.len() <= MOST_BYTES
        };
        let Some(mut burst) = earlier.filter(joins) else { return alone };
        let texts = [burst.message.text, alone.message.text];
        burst.message.text = texts.join("\n").trim().to_owned();
        burst.message.attachments.extend(alone.message.attachments);
        burst.message.context = alone.message.context.or(burst.message.context);
        burst.ids.extend(alone.ids);
        Self { latest: written, ..burst }
    }

    pub fn ends_at(&self) -> Timestamp {
        (self.latest.received_at + QUIET_PERIOD).min(self.began_at + LONGEST_BURST)
    }
}
