//! One turn of a chat: a function from (state, message, situation) to (state, reply, effects).
//!
//! Invariant: a price is given only for a product that the customer named or was last told about.
//! When in doubt the shop asks, and what it cannot answer it leaves to the owner, saying so.

mod answers;
mod browse;
mod context;
mod draft;
mod model_facts;
mod occasions;
mod offers;
mod payload;
mod photos;
mod products;
mod state;
mod subject;
mod topics;
mod wording;

use kramik_core::event::{AttachmentKind, CustomerMessage};
use kramik_core::reply::ReplyPart;
use serde::{Deserialize, Serialize};

use self::draft::{Draft, Gap};
pub use self::offers::{Offer, product_of_card};
pub(crate) use self::payload::is_choice_payload;
pub use self::state::DialogueState;
pub(crate) use self::wording::{Facts, Wording};
pub use self::wording::{WordingError, WordingOverrides};
use crate::checkout::Exchange;
use crate::language::{Intent, Mention, Reading, Signal};
use crate::{Effect, Shop, Situation};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnsweredBy {
    Rules,
    Llm,
    /// The message, or a part of it, needs a person.
    Owner,
}

impl AnsweredBy {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rules => "rules",
            Self::Llm => "llm",
            Self::Owner => "owner",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub state: DialogueState,
    /// Empty when the right answer is none.
    pub reply: Vec<ReplyPart>,
    /// Never empty.
    pub intents: Vec<Intent>,
    /// The name of the product that the message was about.
    pub product: Option<String>,
    pub answered_by: AnsweredBy,
    pub effects: Vec<Effect>,
    /// The next message will probably complete this one, so the reply is worth holding briefly.
    pub is_fragment: bool,
    /// All that a language model may say. Set only if rules had no answer and no person is needed.
    pub facts_for_model: Option<Vec<String>>,
}

impl Shop {
    pub fn respond(
        &self,
        state: &DialogueState,
        message: &CustomerMessage,
        situation: &Situation<'_>,
    ) -> Turn {
        let mut turn =
            Exchange::new(self, &state.resumed(situation.now), message, situation).respond();
        turn.state.has_spoken = true;
        turn
    }

    /// Answers all that checkout has not settled.
    pub(crate) fn answer_reading(
        &self,
        mut state: DialogueState,
        reading: Reading,
        message: &CustomerMessage,
        situation: &Situation<'_>,
    ) -> Turn {
        let mut draft = Draft::new(self, state.language, situation.ledger);
        draft.product_before.clone_from(&state.product);
        self.answer(&mut draft, &mut state, &reading, message);
        self.conclude(draft, state, reading)
    }

    fn answer(
        &self,
        draft: &mut Draft<'_>,
        state: &mut DialogueState,
        reading: &Reading,
        message: &CustomerMessage,
    ) {
        if topics::hand_over(draft, reading) {
            return;
        }
        topics::faq(draft, reading);
        self.answer_about_products(draft, state, reading, message);
        for intent in reading.open_intents() {
            match intent {
                // These belong to checkout. Whatever it has not settled gets the holding line.
                Intent::Order
                | Intent::OrderStatus
                | Intent::Cancel
                | Intent::Delivery
                | Intent::Payment => draft.gap = Some(Gap::ForOwner),
                Intent::Browse => browse::answer(draft, state, reading),
                Intent::Discount => topics::discount(draft, reading),
                Intent::Returns | Intent::Location | Intent::Hours => topics::info(draft, intent),
                Intent::Human => topics::contact(draft),
                Intent::Other => topics::other(draft, state, reading, message),
                Intent::Greeting if reading.faq.is_none() && draft.is_empty() => {
                    draft.say("welcome", Facts::default());
                }
                Intent::Thanks if draft.is_empty() => draft.say("thanks", Facts::default()),
                _ => {}
            }
        }
        if message.attachments.iter().any(|attachment| attachment.kind == AttachmentKind::Audio) {
            topics::voice_note(draft, state);
        }
        if reading.has(Signal::Greets) && reading.intents != [Intent::Greeting] {
            draft.greet();
        }
    }

    /// Adds the holding line if one is due, and notes what this reply changed.
    fn conclude(&self, mut draft: Draft<'_>, mut state: DialogueState, reading: Reading) -> Turn {
        let partly = !draft.is_empty();
        if partly && draft.gap.is_none() {
            state.held_at = None;
        }
        if draft.gap.is_some() && (partly || state.held_at.is_none()) {
            draft.say("holding", Facts { partly, ..Facts::default() });
            draft.call_owner("asked something that the shop could not answer");
            state.held_at = Some(state.last_message_at);
        }
        if !draft.is_empty() {
            let has_moved = |before: &String| state.product.as_ref().is_some_and(|id| id != before);
            state.displaced = draft.product_before.take().filter(has_moved);
            state.told_sold_out = draft.told_sold_out;
        }
        if reading.has(Signal::Later) || reading.has(Signal::Declines) {
            state.is_left_alone = true;
        } else if reading.intents.contains(&Intent::Order) {
            state.is_left_alone = false;
        }
        let is_for_model = draft.gap == Some(Gap::Unknown) && !draft.needs_owner;
        let named = if let Mention::One(at) = reading.mention { Some(at) } else { None };
        Turn {
            answered_by: if draft.gap.is_some() || draft.needs_owner {
                AnsweredBy::Owner
            } else {
                AnsweredBy::Rules
            },
            facts_for_model: is_for_model.then(|| model_facts::gather(&draft, &state, &reading)),
            is_fragment: reading.is_fragment,
            product: draft.product.or(named).map(|at| self.catalog.products[at].name.clone()),
            effects: std::mem::take(&mut draft.effects),
            reply: draft.finish(),
            intents: if reading.intents.is_empty() { vec![Intent::Other] } else { reading.intents },
            state,
        }
    }
}
