//! The seam between a conversation and whoever answers its customer: the shop, or an outside bot.
//!
//! A conversation tells its responder what happened with [`Responder::handle`], and then calls
//! [`Responder::respond`] until that returns [`Response::Wait`]. Like the conversation, a responder
//! does no I/O and is told the time.

mod external_bot;
mod unattended;

pub use external_bot::{BotSettings, ExternalBot};
use serde::{Deserialize, Serialize};
pub use unattended::Unattended;

use crate::compose::Layout;
use crate::event::{Context, CustomerMessage, Echo};
use crate::job::Alert;
use crate::lane::{Cancellation, Lane, MessageTimes, TurnTimes};
use crate::order::{Order, OrderWrite};
use crate::picture::PhotoMatches;
use crate::reply::ReplyPart;
use crate::send::Failure;
use crate::{ReplyId, Timestamp};

pub trait Responder: Send {
    fn handle(&mut self, now: Timestamp, input: ResponderInput);

    /// `lane` tells how the responder's earlier replies have fared.
    fn respond(&mut self, now: Timestamp, lane: &Lane) -> Response;

    /// What must be stored with the conversation's next commit.
    fn take_effects(&mut self) -> Effects {
        Effects::default()
    }

    /// Judges a reply that a bot has submitted from outside.
    fn admit_reply(&mut self, _now: Timestamp) -> Admission {
        Admission::Unjudged
    }

    /// Until when replies from outside are refused, if they are.
    fn refuses_replies_until(&self) -> Option<Timestamp> {
        None
    }

    /// What a comment was about, for the [`ResponderInput::Introduction`] of its author's chat.
    fn topic(&self) -> Option<String> {
        None
    }
}

#[derive(Debug)]
pub enum Admission {
    /// The reply is taken, and timed from the customer's latest message.
    Unjudged,
    /// The reply is taken, and answers this message.
    Answers(Option<TurnTimes>),
    Refused(Failure),
}

#[derive(Debug)]
pub enum ResponderInput {
    /// A message that may be answered now.
    Message(CustomerMessage, MessageTimes),
    /// A comment that may be answered now, with one private reply.
    Comment {
        text: String,
        post_id: Option<String>,
    },
    /// The customer came back through an ad or a link, and has not written yet.
    Referral(Context, MessageTimes),
    /// The customer changed the text of a message.
    Edit {
        message_id: String,
        text: String,
        times: MessageTimes,
    },
    /// The customer took a message back.
    Unsent {
        message_id: String,
    },
    /// The [`Responder::topic`] of this customer's comment.
    Introduction(String),
    /// A person has asked for the conversation.
    TakeOver,
    /// A person has replied through Kramik.
    PersonReplied,
    /// Another app has taken the thread, or asked for it, through Meta.
    OtherAppTakes,
    HandBack,
    /// The account sent a message that Kramik did not. `last_heard` is the customer's latest
    /// message, on Meta's clock like the echo.
    ForeignEcho {
        echo: Echo,
        last_heard: Option<Timestamp>,
    },
    /// The responder may not answer this customer now, and must drop what it was about to say.
    SwitchedOff,
    /// An outside bot has turned the typing indicator on.
    BotIsTyping,
    BotStoppedTyping,
    /// The messages with these ids are being offered to an outside bot, as one.
    Offered(Vec<String>),
    /// The owner has changed one of this customer's orders.
    OrderChanged(Box<Order>),
    /// The end of a [`Response::Ask`]. `None` if no usable answer came.
    Answer(Query, Option<Answer>),
    /// The last [`Response::Reply`] has its place in the lane.
    ReplyQueued(ReplyId),
    /// The last [`Response::Reply`] cannot be made into messages for this channel.
    ReplyUnsendable,
    /// A reply in this chat has failed for good, whoever wrote it.
    ReplyFailed {
        reply: ReplyId,
        failure: Failure,
        /// The message that failed had media.
        had_media: bool,
    },
    /// The effects that were last taken are stored.
    Committed,
}

#[derive(Debug)]
pub enum Response {
    /// With no parts, the turn needs no reply. `answered_by` labels it in timings and metrics.
    Reply {
        parts: Vec<ReplyPart>,
        layout: Layout,
        answered_by: &'static str,
    },
    /// Cancels parts that have not left.
    Withdraw {
        which: Cancellation,
        reason: Failure,
    },
    Ask(Query),
    /// There is nothing more to do now.
    Wait(Waiting),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waiting {
    /// When to call [`Responder::respond`] again, even after a restart.
    pub wake_at: Option<Timestamp>,
    /// Keeps the typing indicator on until then, or until a reply. `None` leaves it as it is.
    pub typing_until: Option<Timestamp>,
    /// A person has the conversation until then, so a new message gets no typing indicator.
    pub paused_until: Option<Timestamp>,
}

/// Something slow that a responder needs from outside before it can reply.
#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// `message` is the customer's, and is kept apart from the instructions. The answer comes back
    /// unchecked.
    LanguageModel { instructions: String, message: String },
    /// Which of the shop's photos are in the customer's pictures, which have these links.
    Pictures { links: Vec<String> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Text(String),
    /// One for each link.
    Pictures(Vec<PhotoMatches>),
}

/// These are stored together with the replies that speak of them, or not at all.
#[derive(Debug, Default)]
pub struct Effects {
    /// The responder's own state, as JSON, if it has changed.
    pub dialogue: Option<String>,
    pub orders: Vec<OrderWrite>,
    pub missed: Vec<Missed>,
    pub unmet: Vec<Unmet>,
    pub alerts: Vec<Alert>,
}

/// A question that a shop's rules had no answer to. Stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Missed {
    pub shop: String,
    pub asked_at: Timestamp,
    /// The texts of the customer's messages, joined by line breaks.
    pub question: String,
    pub model_answered: bool,
    /// The id of the product that the chat was about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
    /// The ids of those messages, so that the question can go when one is unsent. Format 1 has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub message_ids: Vec<String>,
}

/// Something that a customer asked for, and that the shop did not have in stock.
#[derive(Clone, Debug, PartialEq)]
pub struct Unmet {
    pub shop: String,
    /// The product's name, with the options that were asked for.
    pub item: String,
    pub asked_at: Timestamp,
}
