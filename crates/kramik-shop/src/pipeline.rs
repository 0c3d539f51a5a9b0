//! The ways into a turn. Each passes the customer's words through checkout and the dialogue.

use kramik_commerce::text::single_spaced;
use kramik_core::event::{AttachmentKind, Context, CustomerMessage};

use crate::checkout::CheckoutTurn;
use crate::dialogue::{Quote, with_links_as_shares};
use crate::language::only_ordinal;
use crate::{DialogueState, Intent, Shop, Situation, Turn, Visibility};

impl Shop {
    /// Answers one message of a chat.
    pub fn respond(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        situation: &Situation<'_>,
    ) -> Turn {
        self.respond_quoting(state, message, None, situation)
    }

    /// As [`Self::respond`], with `quote` in place of the holding line.
    pub(crate) fn respond_quoting(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        quote: Option<&Quote>,
        situation: &Situation<'_>,
    ) -> Turn {
        let meant =
            self.typed_button(state, message, situation).or_else(|| with_links_as_shares(message));
        let (before, message) = (state.resumed(situation.now), meant.as_ref().unwrap_or(message));
        let spelt_out = self.with_nicknames_spelt_out(&before, message, situation);
        let message = spelt_out.as_ref().unwrap_or(message);
        let mut turn = CheckoutTurn::new(self, &before, message, situation).respond(quote);
        turn.state.has_spoken = true;
        self.mention_holiday(&mut turn, situation);
        turn
    }

    /// False for an "ok", a thank-you or a sticker.
    pub(crate) fn wants_an_answer(&self, message: &CustomerMessage) -> bool {
        let utterance = self.reader.utterance(&message.text);
        let reading = self.reader.read(&self.catalog, &utterance, &Default::default());
        match utterance.words.is_empty() {
            true => message.attachments.iter().any(|it| it.kind != AttachmentKind::Sticker),
            false => !reading.is_acknowledgement && reading.intents != [Intent::Thanks],
        }
    }

    /// The tap that a message amounts to, if it is the title of a button or its place in the row.
    fn typed_button(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        situation: &Situation<'_>,
    ) -> Option<CustomerMessage> {
        let is_plain = message.payload.is_none()
            && message.attachments.is_empty()
            && message.context.is_none();
        let buttons = Some(&state.buttons).filter(|it| is_plain && !it.is_empty())?;
        let typed = single_spaced(&message.text).to_lowercase();
        let by_place = || {
            let is_choice = buttons.len() > 1 && situation.last_reply == Visibility::Seen;
            buttons.get(
                only_ordinal(&self.reader.utterance(&message.text).words).filter(|_| is_choice)?,
            )
        };
        let button = buttons
            .iter()
            .find(|it| single_spaced(&it.title).to_lowercase() == typed)
            .or_else(by_place)?;
        Some(CustomerMessage {
            text: button.title.clone(),
            payload: Some(button.payload.clone()),
            ..message.clone()
        })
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
        let message =
            self.with_nicknames_spelt_out(&before, &message, situation).unwrap_or(message);
        let mut turn = CheckoutTurn::new(self, &before, &message, situation).respond_to_comment();
        self.mention_holiday(&mut turn, situation);
        turn
    }
}
