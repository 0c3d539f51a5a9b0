//! What a conversation reads from the store, and what it writes.

use crate::job::Job;
use crate::lane::{LaneState, Notice, Part};
use crate::order::{Order, OrderWrite};
use crate::responder::{Missed, Unmet};
use crate::{AccountId, Address, PartSeq, Timestamp};

/// A conversation as the store holds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub account: AccountId,
    /// Where replies go.
    pub address: Address,
    /// The shop that answered the account when the conversation began. No other shop may see it.
    pub shop: Option<String>,
    /// Counts the commits. One that names an older epoch is a conflict.
    pub epoch: i64,
    /// The last inbox entry that has been acted on.
    pub cursor: i64,
    pub last_entry: i64,
    pub lane_state: LaneState,
    /// The responder's own versioned JSON.
    pub dialogue: Option<String>,
    pub wake_at: Option<Timestamp>,
    /// The open parts, and the latest finished ones.
    pub parts: Vec<Part>,
    /// The latest few, the newest first.
    pub orders: Vec<Order>,
}

impl Snapshot {
    /// A conversation as it stands when its first entry has just been appended.
    pub fn opened(account: AccountId, address: Address) -> Self {
        Self {
            account,
            address,
            shop: None,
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

/// One step of a conversation. The store takes all of it or none.
#[derive(Clone, Debug, Default)]
pub struct Writes {
    /// A random number. With it, a commit that is tried again after a lost answer is no conflict.
    pub id: Option<i64>,
    pub cursor: i64,
    pub lane_state: LaneState,
    /// `None` leaves the stored one as it is.
    pub dialogue: Option<String>,
    /// New and changed parts.
    pub parts: Vec<Part>,
    pub open_parts: usize,
    /// When the responder next has something to do.
    pub wake_at: Option<Timestamp>,
    pub orders: Vec<OrderWrite>,
    pub missed: Vec<Missed>,
    pub unmet: Vec<Unmet>,
    /// Erasing the customer deletes these, since their payloads can quote the customer.
    pub jobs: Vec<Job>,
    /// Until then the store takes no reply from a bot.
    pub refuses_bots_until: Option<Timestamp>,
    /// It is not stored. The driver turns it into jobs and forwards before the commit.
    pub news: Vec<News>,
    /// Webhooks of Kramik's own making, for the account's bot.
    pub forwards: Vec<String>,
}

/// What a step has brought about that the account's own software may want to hear of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum News {
    Delivered(PartSeq),
    Read(PartSeq),
    /// The part failed or was cancelled.
    Dropped(PartSeq),
    /// A person has taken the conversation until then, or has given it back.
    Hold(Option<Timestamp>),
}

impl News {
    pub(super) fn of(notice: &Notice) -> Option<Self> {
        match *notice {
            Notice::OnScreen(seq) => Some(Self::Delivered(seq)),
            Notice::Read(seq) => Some(Self::Read(seq)),
            Notice::Dropped(seq) => Some(Self::Dropped(seq)),
            _ => None,
        }
    }
}
