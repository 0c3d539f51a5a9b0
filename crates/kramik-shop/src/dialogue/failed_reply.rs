//! Answers in words when a reply with a photo could not be sent.

use super::answers;
use super::subject::Subject;
use crate::language::{Intent, Reading};
use crate::reply::ReplyBuilder;
use crate::state::Question;
use crate::{DialogueState, Shop, Situation, Turn};

impl Shop {
    /// What to say in place of a reply whose photo could not be sent.
    pub fn after_failed_reply(&self, state: &DialogueState, situation: &Situation<'_>) -> Turn {
        let mut state = state.clone();
        let mut reply = ReplyBuilder::new(self, state.language, situation.ledger);
        reply.say_plain("photo_failed");
        reply.leave_to_owner("could not be sent a photo");
        reply.product = state.product.as_deref().and_then(|id| self.position(id));
        reply.product_before = state.previous_product.take();
        state.offered.clear();
        if let Some(at) = reply.product {
            let intents = vec![Intent::Price, Intent::Availability];
            let subject = Subject::new(self, at, state.colour.as_slice());
            answers::answer(&mut reply, &subject, &Question { intents, ..Question::default() });
        }
        self.conclude(reply, state, Reading { intents: vec![Intent::Photo], ..Reading::default() })
    }
}
