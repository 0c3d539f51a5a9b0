//! Decides how much of a message a language model may read anew, once the order has had its share.

use super::steps::CartEvent;
use super::{CheckoutTurn, phone};
use crate::state::Request;
use crate::turn::Doubt;
use crate::{Effect, Turn};

impl CheckoutTurn<'_> {
    /// `answer` is the dialogue's part of the turn.
    pub(super) fn doubt(&self, event: Option<CartEvent>, answer: Option<&Turn>) -> Option<Doubt> {
        let (cart, before, message) = (&self.cart, &self.before.cart, self.message);
        let is_new = |request: &&Request| !before.unclear.contains(request);
        let requests: Vec<_> = cart.unclear.iter().filter(is_new).collect();
        let lacks_goods = before.is_asking_about_goods() || cart.lines.is_empty();
        let is_lost = match (event, &requests[..]) {
            (Some(CartEvent::Failure), []) => !self.reading.is_acknowledgement,
            (Some(CartEvent::Progress), []) => lacks_goods && self.reading.has_unknown_words,
            (Some(CartEvent::Progress), [request]) => !request.said.is_empty(),
            _ => false,
        };
        let doubt = match answer {
            Some(answer) => answer.doubt,
            None => is_lost.then_some(Doubt::Whole),
        }?;
        // A model sees no picture, and is not to be sent a phone number.
        let is_readable = message.payload.is_none()
            && message.attachments.is_empty()
            && !self.utterance.words.is_empty()
            && phone::find(&self.utterance).is_empty();
        let only_alerts =
            self.reply.effects.iter().all(|it| matches!(it, Effect::CallOwner { .. }));
        let gave_nothing = (&cart.lines, &cart.name, &cart.address)
            == (&before.lines, &before.name, &before.address)
            && cart.unclear.len() >= before.unclear.len()
            && (answer.is_none() || requests.is_empty());
        match gave_nothing {
            _ if !is_readable || !only_alerts || event == Some(CartEvent::Yes) => None,
            true => Some(doubt),
            // A new reading of the whole would lose what the order took from it.
            false => answer.filter(|it| it.is_missed).map(|_| Doubt::Part),
        }
    }
}
