//! Turns that do not begin with a chat message: a comment, and a reply that could not be sent.

use kramik_core::event::{Context, CustomerMessage};

use super::draft::Draft;
use super::state::Question;
use super::subject::Subject;
use super::wording::Facts;
use super::{DialogueState, Turn, answers};
use crate::checkout::Exchange;
use crate::language::{Intent, Reading, Signal, Utterance};
use crate::{Shop, Situation};

impl Shop {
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
        let mut state = DialogueState::default().resumed(situation.now);
        let utterance = Utterance::new(&message.text);
        let reading = self.read_in_context(&mut state, &message, &utterance, situation);
        let mut draft = Draft::new(self, state.language, situation.ledger);
        draft.is_comment = true;
        let is_request = |intent: &Intent| *intent != Intent::Other && !intent.is_courtesy();
        let asks = (reading.intents.iter().any(is_request) && !reading.is_bare)
            || reading.faq.is_some()
            || reading.has(Signal::Detail)
            || (message.text.contains('?') && !reading.is_acknowledgement);
        if !asks {
            return Turn { is_fragment: false, ..self.conclude(draft, state, reading) };
        }
        let mut rest = reading.clone();
        rest.settled.extend([Intent::Order, Intent::Delivery, Intent::Payment]);
        self.answer(&mut draft, &mut state, &rest, &message);
        state.has_spoken = reading.language.is_some();
        let answer = Turn { is_fragment: false, ..self.conclude(draft, state, rest) };
        Exchange::new(self, &DialogueState::default(), &message, situation)
            .after_comment(reading, answer)
    }

    /// What to say in place of a reply whose photo could not be sent.
    pub fn after_failed_reply(&self, state: &DialogueState, situation: &Situation<'_>) -> Turn {
        let mut state = state.clone();
        let mut draft = Draft::new(self, state.language, situation.ledger);
        draft.say("photo_failed", Facts::default());
        draft.leave_to_owner("could not be sent a photo");
        draft.product = state.product.as_deref().and_then(|id| self.position(id));
        draft.product_before = state.displaced.take();
        state.offered.clear();
        if let Some(at) = draft.product {
            let intents = vec![Intent::Price, Intent::Availability];
            let subject = Subject::new(self, at, state.colour.as_slice());
            answers::answer(&mut draft, &subject, &Question { intents, ..Question::default() });
        }
        self.conclude(draft, state, Reading { intents: vec![Intent::Photo], ..Reading::default() })
    }
}
