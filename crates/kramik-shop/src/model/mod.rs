//! Lets a language model read a message that the rules could not.
//!
//! Invariant: no word that a model writes reaches a customer or the store. It only picks from a
//! numbered list. `answer` checks the pick against the catalogue, and `reply` takes it as a tap on
//! a button. An answer that fails anywhere leaves the rules' own turn to be taken.

mod answer;
mod listing;
mod reply;

use kramik_core::event::CustomerMessage;

pub use self::answer::{RejectedAnswer, check_form};
use self::listing::Listing;
pub use self::listing::trial;
use crate::turn::Doubt;
use crate::{DialogueState, Shop, Turn};

/// One message that a model is asked to read, and what its answer is checked against.
#[derive(Debug)]
pub struct Consultation {
    before: DialogueState,
    message: CustomerMessage,
    doubt: Doubt,
    by_rules: Turn,
    listing: Listing,
}

impl Consultation {
    /// `by_rules` is the shop's turn for `message` in the state `before`. `None` if a model has
    /// nothing to add to it.
    pub fn of(
        shop: &Shop,
        before: &DialogueState,
        message: &CustomerMessage,
        by_rules: &Turn,
    ) -> Option<Self> {
        let doubt = by_rules.doubt?;
        let before = before.resumed(by_rules.state.last_message_at);
        let listing = Listing::new(shop, &before, &by_rules.state, &message.text);
        Some(Self { before, message: message.clone(), doubt, by_rules: by_rules.clone(), listing })
    }

    /// The system prompt. It holds none of the customer's words.
    pub fn instructions(&self) -> &str {
        &self.listing.instructions
    }

    pub fn message(&self) -> &CustomerMessage {
        &self.message
    }

    /// The turn to take if the model has no usable answer.
    pub fn into_fallback(self) -> Turn {
        self.by_rules
    }
}
