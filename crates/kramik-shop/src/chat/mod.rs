//! When the shop speaks: after a burst has ended, not over a person, and once for a reminder.
//!
//! What it says is the dialogue's business. Like the dialogue, this reads no clock and does no I/O.

mod burst;
mod history;
mod people;

use std::time::Duration;

use kramik_core::event::{Context, CustomerMessage};
use kramik_core::lane::{Lane, MessageTimes, SIGNAL_RACE};
use kramik_core::picture::PhotoMatches;
use kramik_core::{ReplyId, Timestamp};
use serde::{Deserialize, Serialize};

use self::burst::Burst;
use self::history::History;
pub use self::people::People;
pub(crate) use self::people::Speaker;
use crate::{AnsweredBy, DialogueState, Effect, Shop, Situation, Turn, Visibility};

const VERSION: u32 = 1;
/// After this long, a message is no longer about the ad that opened the chat.
const REFERRAL_LASTS: Duration = Duration::from_hours(1);
/// With this many messages behind it, an answer waits for nothing, so the backlog cannot grow.
const MOST_BACKLOG: usize = 8;
const MOST_HEARD: usize = 4;
/// A webhook that seems later than this is really late, and not just on another clock.
const USUAL_LAG: Duration = Duration::from_secs(2);
const LONGEST_WAIT_FOR_RECEIPT: Duration = Duration::from_secs(45);

/// All that is stored of one chat with a shop, as JSON. A new field needs a default.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Chat {
    version: u32,
    pub dialogue: DialogueState,
    /// What the customer has written and the shop has not yet answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    unanswered: Option<Box<Burst>>,
    /// Later messages that cannot join the unanswered ones, and get their own answers in turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    backlog: Vec<Burst>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held_until: Option<Timestamp>,
    /// The stamp of the echo that began the hold, while no other sign of a person has come.
    #[serde(skip_serializing_if = "Option::is_none")]
    held_by_echo: Option<Timestamp>,
    /// Something was left for the owner, who has not come since. Format 1 did not record this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs_owner: Option<bool>,
    /// When the customer wrote to the person who has the chat, until that person answers or is told.
    #[serde(skip_serializing_if = "Option::is_none")]
    waits_for_person_since: Option<Timestamp>,
    /// The times of the customer's latest messages.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    heard: Vec<MessageTimes>,
    #[serde(skip_serializing_if = "History::is_empty")]
    history: History,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) last_reply: Option<ReplyId>,
    /// The ids of the messages that the last reply answered.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    answered: Vec<String>,
    /// The ad or link that the customer came back through, and when, until they write.
    #[serde(skip_serializing_if = "Option::is_none")]
    referral: Option<(Context, Timestamp)>,
    /// An earlier state of this chat that could not be read. It is kept for whoever looks into why.
    #[serde(skip_serializing_if = "Option::is_none")]
    unreadable: Option<String>,
}

impl Default for Chat {
    fn default() -> Self {
        Self {
            version: VERSION,
            dialogue: DialogueState::default(),
            unanswered: None,
            backlog: Vec::new(),
            held_until: None,
            held_by_echo: None,
            needs_owner: None,
            waits_for_person_since: None,
            heard: Vec::new(),
            history: History::default(),
            last_reply: None,
            answered: Vec::new(),
            referral: None,
            unreadable: None,
        }
    }
}

/// What to do about the unanswered messages.
#[derive(Debug)]
pub(crate) enum Next {
    Wait(Timestamp),
    Say(Box<Turn>),
}

impl Chat {
    /// A new chat in place of one whose stored state could not be read.
    pub(crate) fn replacing(unreadable: String) -> Self {
        Self { unreadable: Some(unreadable), ..Self::default() }
    }

    /// The chat as it resumes from a backup. Its cart may have been ordered since, and its questions
    /// answered, so only a person's hold on it is kept.
    pub fn after_restore(self) -> Self {
        Self { held_until: self.held_until, unreadable: self.unreadable, ..Self::default() }
    }

    pub(crate) fn note_referral(&mut self, context: Context, times: MessageTimes) {
        self.referral = Some((context, times.stamp));
    }

    /// Takes over the topic of a comment that was answered privately, unless an order is under way.
    pub(crate) fn continue_from(&mut self, dialogue: DialogueState) {
        if !self.dialogue.has_cart() {
            (self.dialogue, self.last_reply) = (dialogue, None);
        }
    }

    pub(crate) fn receive(
        &mut self,
        now: Timestamp,
        mut message: CustomerMessage,
        times: MessageTimes,
    ) {
        let referral =
            self.referral.take().filter(|(_, at)| times.stamp.since(*at) < REFERRAL_LASTS);
        message.context = message.context.or(referral.map(|(context, _)| context));
        self.heard.push(times);
        self.heard.drain(..self.heard.len().saturating_sub(MOST_HEARD));
        self.resume_if_automatic(times.stamp);
        if self.held_until(now).is_none() {
            self.queue(Burst::of(message, times));
        }
    }

    fn queue(&mut self, new: Burst) {
        match self.backlog.last_mut().or(self.unanswered.as_deref_mut()) {
            None => self.unanswered = Some(Box::new(new)),
            Some(last) if last.can_join(&new) => last.join(new),
            // A tap says what the customer wants, and its title would only muddle the words before it.
            Some(last) if new.is_tap() && !last.stands_alone() => *last = new,
            Some(_) => self.backlog.push(new),
        }
    }

    /// Changes a message that still waits. One that was answered is answered anew, if it gave
    /// something to an order or is the latest.
    pub(crate) fn edit(&mut self, now: Timestamp, id: &str, text: String, times: MessageTimes) {
        let mut waiting = self.unanswered.as_deref_mut().into_iter().chain(&mut self.backlog);
        if waiting.any(|burst| burst.edit(id, &text)) || self.held_until(now).is_some() {
            return;
        }
        let gave = match self.history.find(id) {
            Some((turn, is_latest)) => turn.gave.clone().or(is_latest.then(Default::default)),
            // The history can be shorter than the order, and a changed detail must not be missed.
            None => self.dialogue.has_cart().then(Default::default),
        };
        if let Some(gave) = gave.filter(|_| !text.trim().is_empty()) {
            let message =
                CustomerMessage { id: Some(id.to_owned()), ..CustomerMessage::typed(text) };
            self.queue(Burst::of_edit(message, times, gave));
        }
    }

    /// Replaces the next message's quote with the product that the quoted message was about. A
    /// quote of the latest turn changes nothing, and one that stays was not found.
    pub(crate) fn resolve_quote(&mut self, lane: &Lane) {
        let Some(burst) = &mut self.unanswered else { return };
        self.history.learn_ids(lane);
        let Some(Context::Message { id }) = &burst.message.context else { return };
        burst.message.context = match self.history.find(id) {
            _ if burst.ids.contains(id) => None,
            Some((_, true)) => None,
            Some((turn, _)) if turn.product.is_some() => {
                turn.product.clone().map(|id| Context::Product { id })
            }
            _ => return,
        };
    }

    /// How long after a message its receipt may yet come. Where webhooks lag, they lag unevenly.
    fn wait_for_receipt(&self) -> Duration {
        let lags = self.heard.iter().map(|it| it.received_at.since(it.stamp));
        let lag = lags.max().filter(|&lag| lag > USUAL_LAG).unwrap_or_default();
        (SIGNAL_RACE + 2 * lag).min(LONGEST_WAIT_FOR_RECEIPT)
    }

    /// The next message to answer, and when its last fragment came.
    pub fn unanswered(&self) -> Option<(&CustomerMessage, MessageTimes)> {
        self.unanswered.as_ref().map(|burst| (&burst.message, burst.latest))
    }

    /// The links of the next message's pictures that must be searched before it is answered.
    pub(crate) fn pictures_to_search(&mut self) -> Vec<String> {
        let is_backed_up = self.is_backed_up();
        let Some(burst) = &mut self.unanswered else { return Vec::new() };
        burst.note_matches(|_| is_backed_up.then(PhotoMatches::default));
        burst.pictures_to_search()
    }

    /// A link beyond the end of `found` matches nothing.
    pub(crate) fn note_matches(&mut self, links: &[String], found: &[PhotoMatches]) {
        let place = |link: Option<&str>| links.iter().position(|it| Some(it.as_str()) == link);
        if let Some(burst) = &mut self.unanswered {
            burst.note_matches(|link| Some(found.get(place(link)?).cloned().unwrap_or_default()));
        }
    }

    pub(crate) fn is_backed_up(&self) -> bool {
        self.backlog.len() >= MOST_BACKLOG
    }

    pub(crate) fn drop_unanswered(&mut self) {
        self.unanswered = None;
        self.backlog.clear();
    }

    /// Moves on to the next unanswered burst, and returns the one that was first.
    fn pop_unanswered(&mut self) -> Option<Box<Burst>> {
        let next = (!self.backlog.is_empty()).then(|| Box::new(self.backlog.remove(0)));
        std::mem::replace(&mut self.unanswered, next)
    }

    /// `visibility` is how the last reply stood when the customer wrote, if that is known yet. The
    /// situation's own `last_reply` is not read.
    pub(crate) fn next(
        &self,
        shop: &Shop,
        visibility: Option<Visibility>,
        situation: &Situation<'_>,
    ) -> Option<Next> {
        let burst = self.unanswered.as_ref()?;
        let respond = |last_reply| {
            let situation = &Situation { last_reply, ..*situation };
            match &burst.replaces {
                Some(gave) => shop.respond_to_edit(&self.dialogue, &burst.message, gave, situation),
                None => shop.respond(&self.dialogue, &burst.message, situation),
            }
        };
        let turn = respond(visibility.unwrap_or(Visibility::OnItsWay));
        let ends_at = burst.ends_at(turn.is_half_of_picture);
        if turn.is_fragment && self.backlog.is_empty() && situation.now < ends_at {
            return Some(Next::Wait(ends_at));
        }
        // A receipt is worth waiting for only if it would change the answer.
        let receipt_due = burst.latest.received_at + self.wait_for_receipt();
        let may_wait = visibility.is_none() && situation.now < receipt_due && !self.is_backed_up();
        if may_wait && respond(Visibility::Seen) != turn {
            return Some(Next::Wait(receipt_due));
        }
        Some(Next::Say(Box::new(turn)))
    }

    /// Returns the ids of the messages that the turn answers.
    pub(crate) fn record_turn(
        &mut self,
        now: Timestamp,
        turn: &Turn,
        people: &People,
    ) -> Vec<String> {
        let answered = self.pop_unanswered().map(|burst| burst.ids).unwrap_or_default();
        self.history.record(&answered, &self.dialogue, &turn.state);
        self.dialogue = turn.state.clone();
        if turn.answered_by == AnsweredBy::Owner {
            self.needs_owner = Some(true);
        }
        if turn.effects.contains(&Effect::HandOver) {
            self.pause_bot(now, people, None);
        }
        answered
    }

    pub(crate) fn note_owner_came(&mut self) {
        (self.needs_owner, self.waits_for_person_since) = (Some(false), None);
    }

    pub(crate) fn note_reply(&mut self, reply: ReplyId, answered: Vec<String>) {
        self.history.note_reply(reply.clone());
        (self.last_reply, self.answered) = (Some(reply), answered);
    }

    /// Forgets a message that the customer took back. If the last reply answered nothing else,
    /// returns it, since it should not be sent now.
    pub(crate) fn unsend(&mut self, message_id: &str) -> Option<ReplyId> {
        self.backlog.retain_mut(|burst| burst.unsend(message_id));
        if self.unanswered.as_mut().is_some_and(|burst| !burst.unsend(message_id)) {
            self.pop_unanswered();
        }
        let was_answered = self.answered.extract_if(.., |id| id == message_id).count() > 0;
        self.last_reply.clone().filter(|_| was_answered && self.answered.is_empty())
    }
}

#[cfg(test)]
mod tests;
