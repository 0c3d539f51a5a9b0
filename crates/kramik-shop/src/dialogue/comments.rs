//! Answers a comment on a post, in the one private text that Meta allows.

use kramik_core::event::CustomerMessage;

use crate::language::{Intent, Reading, Signal};
use crate::reply::ReplyBuilder;
use crate::{DialogueState, Shop, Situation, Turn};

/// Whether a comment asks something. Praise and tagged friends get no reply.
pub(crate) fn comment_asks(reading: &Reading, message: &CustomerMessage) -> bool {
    let is_request = |intent: &Intent| *intent != Intent::Other && !intent.is_courtesy();
    (reading.intents.iter().any(is_request) && !reading.is_name_only)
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
}
