//! Kramik's decisions, with no I/O and no clock: callers tell it the time.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise.

pub mod account;
pub mod channel;
pub mod compose;
pub mod conversation;
pub mod event;
mod ids;
pub mod inbox;
pub mod job;
pub mod lane;
pub mod lint;
pub mod message;
pub mod order;
pub mod picture;
pub mod rate_limit;
pub mod reply;
pub mod responder;
pub mod send;
mod time;
pub mod window;

pub use channel::Channel;
pub use ids::{AccountId, Address, ConversationId, PartSeq, ReplyId};
pub use time::Timestamp;
