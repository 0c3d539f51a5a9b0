//! What goes into the store and comes out of it.

use bytes::Bytes;
use kramik_core::event::Event;
use kramik_core::lane::{LaneState, Part};
use kramik_core::message::Outgoing;
use kramik_core::order::{Order, Taken};
use kramik_core::{AccountId, Address, ConversationId, Timestamp};
use serde::{Deserialize, Serialize};

/// A digest that is equal for two copies of one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryKey(pub [u8; 16]);

/// Something for a conversation to act on. Stored as JSON.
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
    /// A person takes the conversation from the shop.
    TakeOver,
    HandBack,
    /// The customer's comment was answered privately. `dialogue` is the state after that reply.
    Introduction {
        dialogue: String,
    },
}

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

#[derive(Clone, Debug, PartialEq)]
pub struct Forward {
    pub id: i64,
    pub received_at: Timestamp,
    pub body: String,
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
}

#[derive(Clone, Debug, PartialEq)]
pub struct InboxEntry {
    /// Counts from 1 in each conversation, with no gaps.
    pub seq: i64,
    pub received_at: Timestamp,
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub account: AccountId,
    /// The shop that answered the account when the conversation began. It never changes.
    pub shop: Option<String>,
    /// Where replies go.
    pub address: Address,
    pub epoch: i64,
    /// The last inbox entry that has been acted on.
    pub cursor: i64,
    pub last_entry: i64,
    pub lane_state: LaneState,
    /// The responder's own versioned JSON.
    pub dialogue: Option<String>,
    pub wake_at: Option<Timestamp>,
    pub parts: Vec<Part>,
    /// The latest few, the newest first.
    pub orders: Vec<Order>,
}

impl Conversation {
    /// A conversation as it stands when its first entry has just been appended.
    pub fn opened(account: AccountId, address: Address) -> Self {
        Self {
            account,
            shop: None,
            address,
            epoch: 0,
            cursor: 0,
            last_entry: 1,
            lane_state: LaneState::default(),
            dialogue: None,
            wake_at: None,
            parts: Vec::new(),
            orders: Vec::new(),
        }
    }
}

/// A conversation that has unread entries, open parts or a reminder that is due.
#[derive(Debug, PartialEq)]
pub struct Pending {
    pub account: AccountId,
    pub conversation: ConversationId,
    pub last_entry: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Writes {
    /// A random number. With it, a commit that is tried again after a lost answer is no conflict.
    pub id: Option<i64>,
    pub cursor: i64,
    pub lane_state: LaneState,
    /// `None` leaves it as it is.
    pub dialogue: Option<String>,
    /// New and changed parts.
    pub parts: Vec<Part>,
    pub open_parts: usize,
    /// When the responder next has something to do.
    pub wake_at: Option<Timestamp>,
    pub orders: Vec<OrderWrite>,
    pub missed: Vec<Missed>,
    /// Erasing the customer deletes these, since their payloads can quote the customer.
    pub jobs: Vec<Job>,
}

/// Outgoing work other than a message, such as an alert.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// A new job is ignored if an unfinished one has the same key.
    pub key: String,
    pub kind: String,
    pub payload: String,
    pub due: Timestamp,
    /// How many times the job has been claimed.
    pub attempts: u32,
}

/// A question that the shop's rules had no answer to. Stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Missed {
    pub shop: String,
    pub asked_at: Timestamp,
    /// The texts of the customer's messages, joined by line breaks.
    pub question: String,
    /// The ids of those messages. Format 1 stored none.
    #[serde(default)]
    pub message_ids: Vec<String>,
    pub model_answered: bool,
}

#[derive(Clone, Debug)]
pub enum OrderWrite {
    /// A conflict if the order's number is taken or its stock is gone.
    Place(Box<Order>),
    /// A conflict unless the order still stands as `from`. Cancelling gives its stock back.
    Change { from: Box<Order>, to: Box<Order> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredOrder {
    /// Ids count up across all shops.
    pub id: i64,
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
