//! The responder of an account that is answered from outside Kramik.
//!
//! It sees none of the bot's thinking, so it works out from the times which message a reply answers.
//! That keeps the typing indicator on while any message is unanswered, and times each one truly.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Admission, Effects, Responder, ResponderInput, Response, Waiting};
use crate::Timestamp;
use crate::event::Echo;
use crate::lane::{Cancellation, Lane, MessageTimes, TurnTimes};
use crate::message::Author;
use crate::send::Failure;

const MOST_UNANSWERED: usize = 32;
/// A reply this soon after another is a further bubble of it.
const SAME_ANSWER: Duration = Duration::from_millis(700);
/// A reply this long after another is no further bubble of it.
const NEW_ANSWER: Duration = Duration::from_secs(5);
/// A message that the bot has had for this much longer than the next one was left unanswered.
const PASSED_OVER: Duration = Duration::from_secs(10);
const MARGIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug)]
pub struct BotSettings {
    /// How long the indicator stays on if the bot says nothing.
    pub typing_timeout: Duration,
    /// How long a person keeps the chat, from the last thing that they did.
    pub hold_lasts: Duration,
    /// Kramik forwards the webhooks, and so knows when the bot has been given each message.
    pub is_forwarded: bool,
}

#[derive(Debug)]
pub struct ExternalBot {
    settings: BotSettings,
    state: State,
    stored: String,
    /// The bot's own word on the indicator, since the last message or reply.
    typing_until: Option<Timestamp>,
    owes_withdrawal: bool,
}

/// Stored as JSON, in the place where a shop keeps its chat. A new field needs a default.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    #[serde(skip_serializing_if = "Option::is_none")]
    held_until: Option<Timestamp>,
    /// The stamp of the echo that began the hold, while no other sign of a person has come.
    #[serde(skip_serializing_if = "Option::is_none")]
    held_by_echo: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    questions: Vec<Question>,
    /// The message that was last answered, and when its answer last grew.
    #[serde(skip_serializing_if = "Option::is_none")]
    answering: Option<(MessageTimes, Timestamp)>,
    /// What a shop that once answered the account has left.
    #[serde(flatten)]
    rest: serde_json::Map<String, serde_json::Value>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Question {
    id: Option<String>,
    written: MessageTimes,
    /// It is not stored, so that offering a message costs no write.
    #[serde(skip)]
    offered_at: Option<Timestamp>,
    /// Set once the bot has replied while it had this message too. That reply may have answered both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    given_up_at: Option<Timestamp>,
}

impl State {
    fn to_json(&self) -> String {
        serde_json::to_string(self).expect("every key is text")
    }
}

impl ExternalBot {
    pub fn restore(settings: BotSettings, stored: Option<&str>) -> Self {
        let state: State = stored.and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        Self {
            settings,
            stored: state.to_json(),
            state,
            typing_until: None,
            owes_withdrawal: false,
        }
    }

    fn held_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.state.held_until.filter(|&until| now < until)
    }

    fn hold(&mut self, now: Timestamp, echo: Option<Timestamp>) {
        self.state.held_by_echo = echo.filter(|_| self.held_until(now).is_none());
        self.state.held_until = Some(now + self.settings.hold_lasts);
        self.state.questions.clear();
        (self.typing_until, self.owes_withdrawal) = (None, true);
    }

    fn on_message(&mut self, now: Timestamp, id: Option<String>, written: MessageTimes) {
        // An instant reply's webhook can overtake that of the message which set it off.
        if self.state.held_by_echo.is_some_and(|echo| Echo::is_instant(echo, written.stamp)) {
            (self.state.held_until, self.state.held_by_echo) = (None, None);
        }
        if self.held_until(now).is_none() {
            let offered_at = (!self.settings.is_forwarded || id.is_none()).then_some(now);
            let questions = &mut self.state.questions;
            questions.push(Question { id, written, offered_at, given_up_at: None });
            questions.drain(..questions.len().saturating_sub(MOST_UNANSWERED));
            self.typing_until = None;
        }
    }

    fn on_offered(&mut self, now: Timestamp, ids: &[String]) {
        let Some((last, joined)) = ids.split_last() else { return };
        let questions = &mut self.state.questions;
        questions.retain(|it| it.id.as_ref().is_none_or(|id| !joined.contains(id)));
        let Some(at) = questions.iter().position(|it| it.id.as_ref() == Some(last)) else { return };
        questions[at].offered_at = Some(now);
        let passed_over = questions[..at]
            .iter()
            .take_while(|it| it.offered_at.is_none_or(|at| now.since(at) > PASSED_OVER));
        questions.drain(..passed_over.count());
    }

    /// The message that a reply at this moment begins to answer.
    fn take_question(&mut self, now: Timestamp) -> Option<Question> {
        let (last_reply, questions) =
            (self.state.answering.map(|it| it.1), &mut self.state.questions);
        if !self.settings.is_forwarded {
            return std::mem::take(questions).pop();
        }
        let quiet_for = last_reply.map_or(Duration::MAX, |at| now.since(at));
        let is_next = match questions.first()?.offered_at {
            Some(at) => Some(at) >= last_reply || quiet_for > SAME_ANSWER,
            None => quiet_for > NEW_ANSWER,
        };
        is_next.then(|| questions.remove(0))
    }
}

impl Responder for ExternalBot {
    fn handle(&mut self, now: Timestamp, input: ResponderInput) {
        let has_bot = self.settings.is_forwarded;
        match input {
            ResponderInput::Message(message, times) => self.on_message(now, message.id, times),
            ResponderInput::Offered(ids) => self.on_offered(now, &ids),
            ResponderInput::BotIsTyping if self.held_until(now).is_none() => {
                self.typing_until = Some(now + self.settings.typing_timeout)
            }
            ResponderInput::BotStoppedTyping => self.typing_until = Some(now),
            ResponderInput::TakeOver => self.hold(now, None),
            ResponderInput::PersonReplied if has_bot || self.held_until(now).is_some() => {
                self.hold(now, None)
            }
            ResponderInput::PersonReplied => self.state.questions.clear(),
            ResponderInput::ForeignEcho { echo, last_heard } if has_bot && echo.from_inbox => {
                let heard =
                    self.state.questions.iter().map(|it| it.written.stamp).chain(last_heard);
                if !heard.into_iter().any(|heard| Echo::is_instant(echo.stamp, heard)) {
                    self.hold(now, Some(echo.stamp));
                }
            }
            ResponderInput::HandBack => {
                (self.state.held_until, self.state.held_by_echo) = (None, None)
            }
            _ => {}
        }
    }

    fn admit_reply(&mut self, now: Timestamp) -> Admission {
        if self.held_until(now).is_some() {
            return Admission::Refused(Failure::held());
        }
        self.typing_until = None;
        let Some(question) = self.take_question(now) else {
            self.state.answering = self
                .state
                .answering
                .filter(|it| now.since(it.1) <= NEW_ANSWER)
                .map(|it| (it.0, now));
            let further =
                |(written, _)| TurnTimes { written, is_continued: true, ..TurnTimes::default() };
            return Admission::Answers(self.state.answering.map(further));
        };
        let thought_for = now.since(question.offered_at.unwrap_or(now));
        for other in &mut self.state.questions {
            other.given_up_at = other.offered_at.map(|at| at + thought_for * 2 + MARGIN);
        }
        self.state.answering = Some((question.written, now));
        Admission::Answers(Some(TurnTimes { written: question.written, ..TurnTimes::default() }))
    }

    fn refuses_replies_until(&self) -> Option<Timestamp> {
        self.state.held_until
    }

    fn respond(&mut self, now: Timestamp, _: &Lane) -> Response {
        if std::mem::take(&mut self.owes_withdrawal) {
            return Response::Withdraw {
                which: Cancellation::By(Author::Bot),
                reason: Failure::held(),
            };
        }
        self.state.held_until = self.held_until(now);
        self.state.questions.retain(|it| it.given_up_at.is_none_or(|at| now < at));
        let last_reply = self.state.answering.map(|it| it.1).unwrap_or_default();
        let expected_until = |it: &Question| {
            let timeout = it.written.received_at.max(last_reply) + self.settings.typing_timeout;
            it.given_up_at.map_or(timeout, |at| at.min(timeout))
        };
        let typing_until =
            self.typing_until.or(self.state.questions.iter().map(expected_until).max());
        let paused_until = self.state.held_until;
        Response::Wait(Waiting {
            wake_at: paused_until,
            typing_until: Some(typing_until.unwrap_or(now)),
            paused_until,
        })
    }

    fn take_effects(&mut self) -> Effects {
        let json = self.state.to_json();
        let dialogue = (json != self.stored).then(|| json.clone());
        self.stored = json;
        Effects { dialogue, ..Effects::default() }
    }
}
