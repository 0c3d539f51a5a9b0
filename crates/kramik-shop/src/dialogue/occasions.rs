//! Answers that are not to a chat message: to a comment, and after a reply could not be sent.

use kramik_core::event::CustomerMessage;

use super::answers;
use super::subject::Subject;
use crate::language::{Intent, Reading, Signal};
use crate::reply::ReplyBuilder;
use crate::state::Question;
use crate::{DialogueState, Shop, Situation, Turn};

/// Whether a comment asks something. Praise and tagged friends get no reply.
pub(crate) fn comment_asks(reading: &Reading, message: &CustomerMessage) -> bool {
    let is_request = |intent: &Intent| *intent != Intent::Other && !intent.is_courtesy();
    (reading.intents.iter().any(is_request) && !reading.is_bare)
        || reading.faq.is_some()
        || reading.has(Signal::Detail)
        || (message.text.contains('?') && !reading.is_acknowledgement)
}

impl Shop {
    /// Answers in one text whatever checkout has not settled of a comment.
    pub(crate) fn answer_comment(
        &self,
        mut state: DialogueState,
        reading: Reading,
        message: &CustomerMessage,
        situation: &Situation<'_>,
    ) -> Turn {
        let mut reply = ReplyBuilder::new(self, state.language, situation.ledger);
        reply.is_comment = true;
        if comment_asks(&reading, message) {
            self.answer(&mut reply, &mut state, &reading, message);
            state.has_spoken = reading.language.is_some();
        }
        Turn { is_fragment: false, ..self.conclude(reply, state, reading) }
    }

    /// What to say in place of a reply whose photo could not be sent.
    pub fn after_failed_reply(&self, state: &DialogueState, situation: &Situation<'_>) -> Turn {
        let mut state = state.clone();
        let mut reply = ReplyBuilder::new(self, state.language, situation.ledger);
        reply.say_plain("photo_failed");
        reply.leave_to_owner("could not be sent a photo");
        reply.product = state.product.as_deref().and_then(|id| self.position(id));
        reply.product_before = state.displaced.take();
        state.offered.clear();
        if let Some(at) = reply.product {
            let intents = vec![Intent::Price, Intent::Availability];
            let subject = Subject::new(self, at, state.colour.as_slice());
            answers::answer(&mut reply, &subject, &Question { intents, ..Question::default() });
        }
        self.conclude(reply, state, Reading { intents: vec![Intent::Photo], ..Reading::default() })
    }
}
