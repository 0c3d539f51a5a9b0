//! What a turn is given beside the message, and what it gives back.

use kramik_commerce::StockLedger;
use kramik_core::Timestamp;
pub use kramik_core::lane::Visibility;
use kramik_core::order::Order;
use kramik_core::reply::ReplyPart;
use serde::{Deserialize, Serialize};

use crate::language::Intent;
use crate::photo_card::PhotoCard;
use crate::state::DialogueState;

#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    pub now: Timestamp,
    /// Whether the customer had seen the shop's last reply when they wrote.
    pub last_reply: Visibility,
    /// This chat's latest orders, the newest first. No other chat's are ever shown.
    pub orders: &'a [Order],
    pub ledger: &'a StockLedger,
    /// `None` where no customer could open a link, as in a test chat.
    pub pay_links: Option<&'a dyn PayLinks>,
}

pub trait PayLinks: std::fmt::Debug + Send + Sync {
    /// The address of the page on which the order's advance is paid.
    fn pay_url(&self, order: &Order) -> String;
}

impl<'a> Situation<'a> {
    /// A chat with no orders, in which everything sent has been seen.
    pub fn plain(now: Timestamp, ledger: &'a StockLedger) -> Self {
        Self { now, last_reply: Visibility::Seen, orders: &[], ledger, pay_links: None }
    }
}

/// Something that a turn does beyond replying. It is committed with the state and reply, or not at
/// all.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// The order's number must be [`StockLedger::next_order_number`].
    PlaceOrder(Box<Order>),
    CancelOrder {
        number: u32,
    },
    /// Alerts the owner. `reason` completes "A customer …", and holds none of the customer's words.
    CallOwner {
        reason: String,
    },
    /// The shop says no more in this chat until a person hands it back.
    HandOver,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnsweredBy {
    Rules,
    Llm,
    /// The message, or a part of it, needs a person.
    Owner,
}

impl AnsweredBy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rules => "rules",
            Self::Llm => "llm",
            Self::Owner => "owner",
        }
    }
}

/// How much of a message the rules did not understand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// Another reading can take the place of theirs.
    Whole,
    /// Their answer to the rest must stay, so only one of the owner's facts can be added to it.
    Part,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub state: DialogueState,
    /// Empty when the right answer is none.
    pub reply: Vec<ReplyPart>,
    /// Never empty.
    pub intents: Vec<Intent>,
    /// The name of the product that the message was about.
    pub product: Option<String>,
    pub answered_by: AnsweredBy,
    pub effects: Vec<Effect>,
    /// The next message will probably complete this one, so the reply is worth holding briefly.
    pub is_fragment: bool,
    /// The fragment is a picture or its question. The other half takes longer to come than a word.
    pub(crate) is_half_of_picture: bool,
    /// The rules had no answer to a question, so it joins the owner's list of missed ones.
    pub is_missed: bool,
    /// What was asked for and is not in stock, each as a product's name with its options.
    pub unmet: Vec<String>,
    /// What a language model might read better than the rules did.
    pub(crate) doubt: Option<Doubt>,
    pub(crate) photo_card: Option<PhotoCard>,
}
