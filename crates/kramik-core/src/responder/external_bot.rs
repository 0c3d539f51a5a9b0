//! The responder of an account that is answered from outside Kramik.

use std::time::Duration;

use super::{Responder, ResponderInput, Response, Waiting};
use crate::Timestamp;
use crate::lane::Lane;

/// Keeps the typing indicator on while the bot thinks. The bot's replies come as inbox entries.
#[derive(Debug)]
pub struct ExternalBot {
    typing_timeout: Duration,
    typing_until: Option<Timestamp>,
}

impl ExternalBot {
    /// `typing_timeout` is how long the indicator stays on if the bot says nothing.
    pub fn new(typing_timeout: Duration) -> Self {
        Self { typing_timeout, typing_until: None }
    }
}

impl Responder for ExternalBot {
    fn handle(&mut self, now: Timestamp, input: ResponderInput) {
        let thinking_since = match input {
            ResponderInput::Message(_, times) => times.received_at,
            ResponderInput::BotIsTyping => now,
            _ => return,
        };
        self.typing_until = Some(thinking_since + self.typing_timeout);
    }

    fn respond(&mut self, _: Timestamp, _: &Lane) -> Response {
        Response::Wait(Waiting { typing_until: self.typing_until.take(), ..Waiting::default() })
    }
}
