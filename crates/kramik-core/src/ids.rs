use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Timestamp;

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn new(id: impl AsRef<str>) -> Self {
                Self(id.as_ref().into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

text_id! {
    /// A Page id, an Instagram id or a phone number id.
    AccountId
}

text_id! {
    /// Names the messages that were queued together, and that fail together.
    ReplyId
}

impl ReplyId {
    /// Ids begin with the time, which keeps the database's index compact. An id is useless without
    /// the API key, so `random` need not be secret.
    pub fn generate(now: Timestamp, random: u64) -> Self {
        Self::new(format!("rep_{:012x}{random:016x}", now.millis()))
    }
}

/// Kramik's own id for a conversation. Meta's ids for the customer are its [`Address`]es.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ConversationId(pub i64);

/// One way to reach a customer on one account. A conversation can have several.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Address {
    /// A Page-scoped id, an Instagram-scoped id, a phone number or a WhatsApp user id.
    Customer(String),
    /// A comment's author has no messaging id until the comment is answered.
    Comment(String),
}

impl Address {
    pub fn id(&self) -> &str {
        match self {
            Self::Customer(id) | Self::Comment(id) => id,
        }
    }
}

/// An address can be a phone number, and those stay out of logs.
impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Customer(_) => "Customer(..)",
            Self::Comment(_) => "Comment(..)",
        })
    }
}

/// A part's place in its conversation. Never reused, even after a cancellation.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct PartSeq(pub i64);
