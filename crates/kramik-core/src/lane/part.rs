//! One outgoing message and everything known about its journey.
//!
//! These types are stored as JSON. A new field needs a default, and a name never changes.

use serde::{Deserialize, Serialize};

use super::{TurnTimes, WaitReason};
use crate::account::TripClass;
use crate::event::ReceiptKind;
use crate::message::{Author, Caller, MediaHandle, Message};
use crate::send::Failure;
use crate::{PartSeq, ReplyId, Timestamp};

/// Begins the tag of every send, so that Kramik knows its own echoes.
pub const TAG_PREFIX: &str = "kramik:";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub seq: PartSeq,
    pub reply: ReplyId,
    pub author: Author,
    pub message: Message,
    pub state: PartState,
    pub queued_at: Timestamp,
    #[serde(default)]
    pub journey: Journey,
    #[serde(default)]
    pub retries: Retries,
    #[serde(default)]
    pub caller: Caller,
    /// Later replies whose text was added to this part.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub joined: Vec<ReplyId>,
    /// Set while more text may join the part, which does not leave before this time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lingers_until: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pieces: Option<Pieces>,
}

/// The texts that have been joined into a part that has not left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pieces {
    /// With nothing between them.
    pub run_together: String,
    /// They are cuts of one text, as a language model streams it, and not lines of their own.
    pub is_stream: bool,
    /// Where in `run_together` each text after the first begins.
    #[serde(default)]
    pub starts: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartState {
    Queued,
    InFlight,
    /// The call ended with neither success nor a refusal, so Meta may or may not have the message.
    Unknown {
        since: Timestamp,
        cause: UnknownCause,
    },
    Accepted,
    Failed(Failure),
    Cancelled(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnknownCause {
    /// Kramik stopped between recording the attempt and recording its answer.
    Restart,
    NoVerdict(String),
    /// Meta answered with a fault of its own.
    Fault(String),
}

/// What happened to a part, and when. Times are on Kramik's clock, apart from `meta_stamp`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Journey {
    /// Set on the first part of a bot's reply to a customer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<TurnTimes>,
    /// What held the part up once it was first in line.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waited_for: Vec<WaitReason>,
    /// Whether the part's media had been uploaded ahead. `None` if it needs no upload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub media_was_cached: Option<bool>,
    /// The part's echo is stamped before that of an earlier part.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overtook: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub released_by: Option<Release>,
    pub trip: TripClass,
    /// When the latest attempt left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dispatched_at: Option<Timestamp>,
    /// When Meta's answer, or other proof that it has the message, came.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub echoed_at: Option<Timestamp>,
    /// The timestamp in the part's echo, on Meta's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub meta_stamp: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivered: Option<Proof>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read: Option<Proof>,
    /// Meta's message ids. The first is the message's own; an album can echo under several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub message_ids: Vec<String>,
    /// How the latest attempt named its media.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<MediaHandle>,
}

/// A receipt for a part.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub at: Timestamp,
    /// The receipt did not name the message, and there was no echo to compare its watermark with.
    #[serde(default)]
    pub inferred: bool,
    /// The receipt's own timestamp, on Meta's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Retries {
    /// Calls that may have reached Meta. Throttled and unsent calls do not count.
    pub attempts: u32,
    /// Those of the attempts that an outage failed. They do not count towards any limit.
    #[serde(skip_serializing_if = "is_zero")]
    pub excused: u32,
    /// Attempts made without knowing the outcome of the one before. Each risks a duplicate.
    pub blind_resends: u32,
    /// When the first attempt that got no verdict left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_doubt_since: Option<Timestamp>,
    /// Whether the one resend after a call with no verdict is used up.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub resend_spent: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub media_renewed: bool,
    /// Meta's ids for the attempts that it accepted and then failed, and that were made again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_ids: Vec<String>,
    /// A failure that Meta reported for a message that it also reported as delivered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overruled: Option<Failure>,
    /// Why a picture was left out. The rest of the part, and of its reply, went on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<Failure>,
    /// Why the part was cancelled while an attempt was open. It gets no further attempt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cancellation: Option<Failure>,
    /// Counts the failures that were safe to retry, and so sets the back-off.
    #[serde(rename = "setbacks")]
    pub failures_in_a_row: u32,
    /// Since when Meta has been unreachable for this part.
    #[serde(skip_serializing_if = "Option::is_none", rename = "setbacks_since")]
    pub failing_since: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_before: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// What let a part leave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Release {
    /// No earlier part was still on its way.
    Free,
    Receipt,
    /// A receipt that is taken to be for the part before. See [`Proof::inferred`].
    Watermark,
    Echo,
    /// The slowest expected trip of the part before has passed.
    Trip,
    /// The signal did not come in time.
    Deadline,
    Accepted,
    Sleep,
}

impl Release {
    pub fn name(self) -> &'static str {
        match self {
            Self::Free => "free",
            Self::Receipt => "receipt",
            Self::Watermark => "watermark",
            Self::Echo => "echo",
            Self::Trip => "trip",
            Self::Deadline => "deadline",
            Self::Accepted => "accepted",
            Self::Sleep => "sleep",
        }
    }
}

impl Part {
    /// The tag that is sent with the message and returns in its echo. The reply id keeps it unique
    /// even among installations that share a Page.
    pub fn tag(&self) -> String {
        format!("{TAG_PREFIX}{}:{}", self.reply, self.seq.0)
    }

    /// Whether the lane still has to send the part, or to learn if it was sent.
    pub fn is_open(&self) -> bool {
        self.state == PartState::Queued || self.awaits_verdict()
    }

    /// Why the part failed, unless it was only a picture that its reply could do without.
    pub fn fatal_failure(&self) -> Option<&Failure> {
        let PartState::Failed(failure) = &self.state else { return None };
        self.retries.left_out.is_none().then_some(failure)
    }

    pub(super) fn awaits_verdict(&self) -> bool {
        matches!(self.state, PartState::InFlight | PartState::Unknown { .. })
    }

    pub(super) fn lose_verdict(&mut self, now: Timestamp, cause: UnknownCause) {
        self.state = PartState::Unknown { since: now, cause };
        self.retries.in_doubt_since = self.retries.in_doubt_since.or(self.journey.dispatched_at);
    }

    /// The earliest time at which a copy of this part can have reached Meta. An older message that
    /// looks the same, as all photos do, belongs to another part.
    pub(super) fn earliest_copy(&self) -> Timestamp {
        self.retries.in_doubt_since.or(self.journey.dispatched_at).unwrap_or(self.queued_at)
    }

    pub fn has_id(&self, message_id: &str) -> bool {
        self.journey.message_ids.iter().any(|id| id == message_id)
    }
}

impl Journey {
    /// The first receipt of either kind: a read message has been delivered.
    pub fn on_screen(&self) -> Option<Proof> {
        self.delivered.into_iter().chain(self.read).min_by_key(|proof| proof.at)
    }

    pub(super) fn proof(&mut self, kind: ReceiptKind) -> &mut Option<Proof> {
        match kind {
            ReceiptKind::Delivered => &mut self.delivered,
            ReceiptKind::Read => &mut self.read,
        }
    }
}
