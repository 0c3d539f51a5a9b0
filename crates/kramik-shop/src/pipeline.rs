//! The ways into a turn. Each passes the customer's words through checkout and the dialogue.

use kramik_core::event::{Context, CustomerMessage};

use crate::checkout::CheckoutTurn;
use crate::{DialogueState, Shop, Situation, Turn};

impl Shop {
    /// Answers one message of a chat.
    pub fn respond(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        situation: &Situation<'_>,
    ) -> Turn {
        let mut turn =
            CheckoutTurn::new(self, &state.resumed(situation.now), message, situation).respond();
        turn.state.has_spoken = true;
        turn
    }

    /// The one private reply that Meta allows to a comment. It is a single text, and holds the
    /// price if the product is known, since nothing can follow until the customer writes.
    pub fn respond_to_comment(
        &self,
        text: &str,
        post_id: Option<&str>,
        situation: &Situation<'_>,
    ) -> Turn {
        let untagged: Vec<_> = text.split(' ').filter(|word| !word.starts_with('@')).collect();
        let message = CustomerMessage {
            context: post_id.map(|id| Context::Link { reference: id.to_owned() }),
            ..CustomerMessage::typed(untagged.join(" "))
        };
        let before = DialogueState::default().resumed(situation.now);
        CheckoutTurn::new(self, &before, &message, situation).respond_to_comment()
    }
}
