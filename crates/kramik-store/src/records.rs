//! What goes into the store and comes out of it.

use bytes::Bytes;
use kramik_core::inbox::{Entry, EntryKey, InboxEntry};
use kramik_core::lane::Part;
use kramik_core::order::{Order, Taken};
use kramik_core::{AccountId, Address, ConversationId, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug)]
pub struct NewEntry {
    pub account: AccountId,
    /// The shop that answers the account now. If the customer's conversation is another shop's, the
    /// entry goes to one of this shop's instead, unless it only follows up an earlier message.
    pub shop: Option<String>,
    /// The customer's addresses. With none, the entry is stored but belongs to no conversation.
    pub addresses: Vec<Address>,
    pub key: EntryKey,
    pub received_at: Timestamp,
    pub entry: Entry,
    /// The webhook as Meta wrote it, if it must be forwarded or the entry leaves part of it out.
    pub body: Option<String>,
    /// Set if the body is to be passed on to the user's own bot.
    pub forward: Option<Traffic>,
    /// An earlier entry whose content must go, because the customer took it back.
    pub erases: Option<EntryKey>,
    pub files: Vec<NewFile>,
    /// The customer's name, if the event gives it.
    pub name: Option<String>,
    /// The id of a comment's author.
    pub author: Option<String>,
}

/// Messages and signals are forwarded in separate queues, because a bot that is still handling a
/// message may be waiting for a receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Traffic {
    Messages,
    Signals,
}

/// Webhooks that must reach the user's own bot one at a time, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ForwardQueue {
    pub account: AccountId,
    pub conversation: Option<ConversationId>,
    pub traffic: Traffic,
}

/// An event that is for the user's own bot.
#[derive(Clone, Debug, PartialEq)]
pub struct Forward {
    pub id: i64,
    pub conversation: Option<ConversationId>,
    /// Its place in the conversation's inbox. `None` for an event of Kramik's own making.
    pub seq: Option<i64>,
    pub customer: Option<Address>,
    pub received_at: Timestamp,
    pub entry: Option<Entry>,
    pub body: String,
    pub state: ForwardState,
    pub log: ForwardLog,
    /// Until when a person has the conversation.
    pub held_until: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ForwardState {
    #[default]
    Waiting,
    Delivered,
    /// It is parked, and goes again only if it is replayed.
    Failed,
}

impl ForwardState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Delivered => "delivered",
            Self::Failed => "failed",
        }
    }
}

/// Stored as JSON: a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ForwardLog {
    pub count: u32,
    /// The latest few, the oldest first.
    pub attempts: Vec<ForwardAttempt>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ForwardAttempt {
    pub at: Timestamp,
    pub took_ms: u32,
    /// `None` if the bot gave no answer.
    pub status: Option<u16>,
    /// The start of the bot's answer, or why there was none.
    pub answer: String,
}

#[derive(Debug, PartialEq)]
pub enum Appended {
    Stored {
        conversation: ConversationId,
        entry: Box<InboxEntry>,
    },
    StoredWithoutConversation,
    Duplicate {
        conversation: Option<ConversationId>,
    },
    /// A reply was refused because its conversation holds [`crate::MOST_WAITING`] items.
    Full,
    /// A bot's reply was refused because a person has the conversation.
    Held,
}

/// A conversation that has unread entries, open parts or a reminder that is due.
#[derive(Debug, PartialEq)]
pub struct Pending {
    pub account: AccountId,
    pub conversation: ConversationId,
    pub last_entry: i64,
}

pub const NO_CONVERSATION: ConversationId = ConversationId(0);

#[derive(Clone, Debug, PartialEq)]
pub struct StoredOrder {
    /// Ids count up across all shops.
    pub id: i64,
    /// [`NO_CONVERSATION`] for an order that was taken by phone.
    pub conversation: ConversationId,
    pub order: Order,
}

#[derive(Clone, Debug, Default)]
pub struct OrderQuery {
    pub shop: Option<String>,
    /// Only orders with a greater id, the oldest first.
    pub after: i64,
    pub limit: u32,
}

#[derive(Debug, Default, PartialEq)]
pub struct Sold {
    pub last_order_number: Option<u32>,
    pub taken: Vec<Taken>,
}

#[derive(Debug)]
pub struct StoredReply {
    pub conversation: ConversationId,
    pub account: AccountId,
    pub address: Address,
    /// The entry that submitted the reply. The shop's replies have none.
    pub submission: Option<InboxEntry>,
    /// Empty until the conversation has processed the submission.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Blob {
    pub content_type: String,
    pub file_name: String,
    pub bytes: Bytes,
}

/// What a URL or a file held when it was last read.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// The hash of the fitted blob.
    pub hash: String,
    pub fresh_until: Timestamp,
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Uploaded {
    pub id: String,
    pub at: Timestamp,
}

/// A token that Kramik got in exchange for the configured one.
#[derive(Clone, PartialEq)]
pub struct RenewedToken {
    /// A digest of the configured token. When the operator configures another, this record is void.
    pub replaces: String,
    pub token: String,
    pub renewed_at: Timestamp,
}

/// A digest of the account and the file's link.
pub type FileSource = [u8; 16];

#[derive(Clone, Debug)]
pub struct NewFile {
    pub source: FileSource,
    /// Set if the file came with its message.
    pub content: Option<Blob>,
}
