//! When the shop speaks: after a burst has ended, not over a person, and once for a reminder.
//!
//! What it says is the dialogue's business. Like the dialogue, this reads no clock and does no I/O.

mod burst;
mod people;

use std::time::Duration;

use kramik_core::event::{Context, CustomerMessage};
use kramik_core::lane::{MessageTimes, SIGNAL_RACE};
use kramik_core::reply::ReplyPart;
use kramik_core::{ReplyId, Timestamp};
use serde::{Deserialize, Serialize};

use self::burst::Burst;
pub use self::people::{People, Speaker};
use crate::{AnsweredBy, DialogueState, Effect, Shop, Situation, Turn, Visibility};

const VERSION: u32 = 1;
/// After this long, a message is no longer about the ad that opened the chat.
const REFERRAL_LASTS: Duration = Duration::from_hours(1);

/// All that is stored of one chat with a shop, as JSON. A new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chat {
    version: u32,
    pub dialogue: DialogueState,
    /// What the customer has written and the shop has not yet answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    unanswered: Option<Burst>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_until: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_reply: Option<ReplyId>,
    /// The ids of the messages that the last reply answered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    answered: Vec<String>,
    /// The ad or link that the customer came back through, and when, until they write.
    #[serde(skip_serializing_if = "Option::is_none")]
    referral: Option<(Context, Timestamp)>,
}

impl Default for Chat {
    fn default() -> Self {
        Self {
            version: VERSION,
            dialogue: DialogueState::default(),
            unanswered: None,
            held_until: None,
            last_reply: None,
            answered: Vec::new(),
            referral: None,
        }
    }
}

/// What to do about the unanswered messages.
#[derive(Debug)]
pub enum Next {
    Wait(Timestamp),
    Say(Box<Turn>),
}

impl Chat {
    pub fn note_referral(&mut self, context: Context, written: MessageTimes) {
        self.referral = Some((context, written.stamp));
    }

    /// Takes over the topic of a comment that was answered privately, unless an order is under way.
    pub fn continue_from(&mut self, dialogue: DialogueState) {
        if !self.dialogue.has_cart() {
            (self.dialogue, self.last_reply) = (dialogue, None);
        }
    }

    pub fn hear(&mut self, now: Timestamp, mut message: CustomerMessage, written: MessageTimes) {
        let referral =
            self.referral.take().filter(|(_, at)| written.stamp.since(*at) < REFERRAL_LASTS);
        message.context = message.context.or(referral.map(|(context, _)| context));
        if self.held_until(now).is_none() {
            self.unanswered = Some(Burst::after(self.unanswered.take(), message, written));
        }
    }

    pub fn unanswered(&self) -> Option<(&CustomerMessage, MessageTimes)> {
        self.unanswered.as_ref().map(|burst| (&burst.message, burst.latest))
    }

    /// Returns whether there was anything to drop.
    pub fn drop_unanswered(&mut self) -> bool {
        self.unanswered.take().is_some()
    }

    /// `visibility` is how the last reply stood when the customer wrote, if that is known yet. The
    /// situation's own `last_reply` is not read.
    pub fn next(
        &self,
        shop: &Shop,
        visibility: Option<Visibility>,
        situation: &Situation<'_>,
    ) -> Option<Next> {
        let burst = self.unanswered.as_ref()?;
        let respond = |last_reply| {
            shop.respond(&self.dialogue, &burst.message, &Situation { last_reply, ..*situation })
        };
        let turn = respond(visibility.unwrap_or(Visibility::OnItsWay));
        if turn.is_fragment && situation.now < burst.ends_at() {
            return Some(Next::Wait(burst.ends_at()));
        }
        // The signal is worth waiting for only if it would change the answer.
        let signal_due = burst.latest.received_at + SIGNAL_RACE;
        if visibility.is_none() && situation.now < signal_due && respond(Visibility::Seen) != turn {
            return Some(Next::Wait(signal_due));
        }
        Some(Next::Say(Box::new(turn)))
    }

    /// Takes a turn as said. `reply` names its messages, if it has any.
    pub fn take(&mut self, now: Timestamp, turn: &Turn, reply: Option<ReplyId>, people: &People) {
        self.dialogue = turn.state.clone();
        let answered = self.unanswered.take().map(|burst| burst.ids).unwrap_or_default();
        if reply.is_some() {
            (self.last_reply, self.answered) = (reply, answered);
        }
        if turn.effects.contains(&Effect::HandOver) {
            self.hold(now, people);
        }
    }

    /// The turn in which a language model's words stand in for the holding line.
    pub fn answered_by_model(&self, holding: Turn, words: String) -> Turn {
        Turn {
            state: self.dialogue.clone(),
            reply: vec![ReplyPart::Text(words)],
            answered_by: AnsweredBy::Llm,
            effects: Vec::new(),
            ..holding
        }
    }

    /// Forgets a message that the customer took back. Returns the reply that should not be sent now.
    pub fn unsend(&mut self, message_id: &str) -> Option<ReplyId> {
        let names = |ids: &[String]| ids.iter().any(|id| id == message_id);
        self.unanswered.take_if(|burst| names(&burst.ids));
        self.last_reply.clone().filter(|_| names(&self.answered))
    }

    pub fn reminder_due(&self, shop: &Shop) -> Option<Timestamp> {
        shop.reminder_due(&self.dialogue).filter(|_| self.unanswered.is_none())
    }
}

#[cfg(test)]
mod tests;
