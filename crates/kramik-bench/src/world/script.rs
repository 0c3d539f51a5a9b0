//! What is said to each customer's message, and the responder that says it.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::compose::Layout;
use kramik_core::lane::{Cancellation, Lane};
use kramik_core::message::Author;
use kramik_core::reply::ReplyPart;
use kramik_core::responder::{Effects, Responder, ResponderInput, Response, Waiting};
use kramik_core::send::Failure;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

/// Who answers the account's customers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answerer {
    /// A responder inside the conversation, as the shop is.
    Script,
    /// A bot that is forwarded each message, and submits its reply through the API.
    ExternalBot,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// With none, the message gets no answer.
    pub parts: Vec<ReplyPart>,
    pub layout: Layout,
    /// It counts only for a reply that is submitted through the API.
    pub author: Author,
    /// From the message's arrival until the reply is ready.
    pub thinking: Duration,
    /// Set if the reply's sender holds its connection open for Meta's answer, as callers of the
    /// Graph-compatible front do. It hangs up after this long. Such a reply is one message.
    pub caller_waits: Option<Duration>,
}

impl Reply {
    pub fn of(parts: impl IntoIterator<Item = ReplyPart>) -> Self {
        Self { parts: parts.into_iter().collect(), ..Self::default() }
    }
}

/// The reply to each customer's message, by the message's id. Clones share their entries.
#[derive(Clone, Default)]
pub struct Script(Arc<Mutex<HashMap<String, Reply>>>);

impl Script {
    pub fn add(&self, message_id: String, reply: Reply) {
        if !reply.parts.is_empty() {
            self.0.lock().insert(message_id, reply);
        }
    }

    pub fn reply_to(&self, message_id: &str) -> Option<Reply> {
        self.0.lock().get(message_id).cloned()
    }
}

/// Answers messages in their order, and stops when a person has the chat.
pub struct ScriptedResponder {
    script: Script,
    state: State,
    stored: State,
    must_withdraw: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct State {
    /// The id of each message that waits for its reply, and when that is due.
    unanswered: VecDeque<(String, Timestamp)>,
    is_taken_over: bool,
}

impl ScriptedResponder {
    pub fn restore(script: Script, dialogue: Option<&str>) -> Self {
        let read = |json| serde_json::from_str(json).expect("the responder wrote this state");
        let state: State = dialogue.map(read).unwrap_or_default();
        Self { script, stored: state.clone(), state, must_withdraw: false }
    }
}

impl Responder for ScriptedResponder {
    fn handle(&mut self, _: Timestamp, input: ResponderInput) {
        match input {
            ResponderInput::Message(message, times) if !self.state.is_taken_over => {
                if let Some(id) = message.id
                    && let Some(reply) = self.script.reply_to(&id)
                {
                    self.state.unanswered.push_back((id, times.received_at + reply.thinking));
                }
            }
            // Every foreign echo counts as a person, so an echo of Kramik's own that is mistaken
            // for one shows up as lost messages.
            ResponderInput::TakeOver
            | ResponderInput::PersonReplied
            | ResponderInput::ForeignEcho { .. } => {
                self.state = State { unanswered: VecDeque::new(), is_taken_over: true };
                self.must_withdraw = true;
            }
            ResponderInput::HandBack => self.state.is_taken_over = false,
            _ => {}
        }
    }

    fn respond(&mut self, now: Timestamp, _: &Lane) -> Response {
        if std::mem::take(&mut self.must_withdraw) {
            let reason = Failure::new("a person took over the conversation");
            return Response::Withdraw { which: Cancellation::By(Author::Bot), reason };
        }
        if let Some((id, _)) = self.state.unanswered.pop_front_if(|(_, due)| *due <= now) {
            let reply = self.script.reply_to(&id).expect("only scripted messages are queued");
            let (parts, layout) = (reply.parts, reply.layout);
            return Response::Reply { parts, layout, answered_by: "script" };
        }
        let wake_at = self.state.unanswered.front().map(|&(_, due)| due);
        let paused_until = self.state.is_taken_over.then_some(Timestamp::from_millis(i64::MAX));
        Response::Wait(Waiting { wake_at, typing_until: wake_at, paused_until })
    }

    fn take_effects(&mut self) -> Effects {
        if self.state == self.stored {
            return Effects::default();
        }
        self.stored = self.state.clone();
        let dialogue = serde_json::to_string(&self.state).expect("the state is JSON");
        Effects { dialogue: Some(dialogue), ..Effects::default() }
    }
}
