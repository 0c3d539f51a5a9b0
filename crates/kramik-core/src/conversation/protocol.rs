//! What passes between a conversation and its driver.

use std::ops::DerefMut;

use super::records::{Snapshot, Writes};
use crate::account::Account;
use crate::inbox::InboxEntry;
use crate::lane::{self, MediaJob, Part};
use crate::message::MediaHandle;
use crate::order::Order;
use crate::responder::{Answer, Query, Responder};
use crate::send::{ListedMessage, SendError};
use crate::window::Permission;
use crate::{PartSeq, ReplyId, Timestamp};

/// What a conversation may ask of the process around it. Every answer comes from memory, at once.
pub trait Environment {
    /// The pace and health that the account's conversations share. It is held only briefly, and
    /// never while the responder thinks.
    fn account(&mut self) -> impl DerefMut<Target = Account>;

    /// False while the config or the owner's switch keeps the responder from this customer.
    fn responder_is_on(&self) -> bool;

    /// The job's media, if it needs no fetch or upload.
    fn media_at_hand(&mut self, job: &MediaJob) -> Option<PreparedMedia>;

    /// Whether the caller that submitted this reply still holds its connection open.
    fn caller_is_waiting(&self, reply: &ReplyId) -> bool;

    /// For ids. They need not be secret.
    fn random(&mut self) -> u64;
}

#[derive(Debug)]
pub enum Input {
    /// A stored entry. One that comes out of turn only shows that there is more to read.
    Entry(Box<InboxEntry>),
    /// The inbox reaches this far. With `owes_typing`, the node that stored the last entry has
    /// left its typing indicator to this conversation.
    NewEntries {
        last_entry: i64,
        owes_typing: bool,
    },
    /// A typing call left when a message arrived. [`Outcome::TypingOn`] must follow.
    TypingStarted,
    /// An outside bot wants the indicator on. With `call_started`, [`Outcome::TypingOn`] must follow.
    BotTypingOn {
        call_started: bool,
    },
    BotTypingOff,
    /// The messages with these ids are being offered to an outside bot, as one.
    Offered(Vec<String>),
    OrderChanged(Box<Order>),
    /// The end of an [`Action::Ask`]. `None` if no usable answer came.
    Answer(Query, Option<Answer>),
    Ended(Outcome),
}

#[derive(Debug)]
#[must_use]
pub struct Step {
    /// Typing calls and probes. They show nothing that lasts, so they need not wait for the commit.
    pub typing: Vec<Action>,
    pub writes: Option<Writes>,
}

pub enum CommitOutcome {
    /// The writes are stored, or there were none.
    Stored,
    /// The writes are stored, but only after a wait for the database to come back.
    StoredAfterOutage,
    /// Nothing was stored. This is what the store holds now, and a responder restored from it.
    Conflict(Box<Snapshot>, Box<dyn Responder>),
}

/// Each call and media job must be ended by one [`Outcome`].
#[derive(Debug)]
pub enum Action {
    Send {
        part: Box<Part>,
        media: Vec<MediaHandle>,
        permission: Permission,
        /// Set on the private reply to a comment. Meta's answer names the comment's author, whose
        /// own conversation should then get this as an introduction.
        topic: Option<String>,
    },
    /// Lists the account's latest messages to this customer, to learn whether a part arrived.
    ReadHistory {
        seq: PartSeq,
    },
    /// `answering` is the id of the customer's latest message, which some channels require.
    TypingOn {
        answering: Option<String>,
    },
    TypingOff,
    /// Learns whether Meta answers, with a call that leaves nothing on the screen. `answering` is
    /// as for `TypingOn`.
    Probe {
        answering: Option<String>,
    },
    PrepareMedia(MediaJob),
    /// An earlier query that is still open can be abandoned.
    Ask(Query),
    Report(Notice),
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// Meta answered a send. Success holds its message id, if it gave one.
    Answered {
        seq: PartSeq,
        result: Result<Option<String>, SendError>,
    },
    /// A send ended with no answer from Meta.
    Unanswered {
        seq: PartSeq,
        error: SendError,
    },
    /// `None` if the Conversations API is not open to us.
    History {
        seq: PartSeq,
        listed: Option<Vec<ListedMessage>>,
    },
    Probe(Result<(), SendError>),
    /// A typing call has ended, well or not.
    TypingOn,
    TypingOff,
    Media {
        seq: PartSeq,
        result: Result<PreparedMedia, SendError>,
    },
}

#[derive(Clone, Debug)]
pub struct PreparedMedia {
    pub handles: Vec<MediaHandle>,
    /// When the last of them was uploaded. `None` if one needed no upload.
    pub uploaded_at: Option<Timestamp>,
}

/// For metrics, logs and alerts. No notice needs an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Lane(lane::Notice),
    /// The responder took a turn.
    Turn {
        answered_by: &'static str,
    },
    /// The responder's reply cannot be made into messages for this channel.
    Unsendable {
        problem: String,
    },
    /// A hit is media that Meta already had when its part was queued.
    MediaCache {
        is_hit: bool,
    },
}
