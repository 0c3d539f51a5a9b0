//! Makes the calls that a lane asks for. Each ends by giving the lane an input.

use kramik_core::lane::{Call, Input};
use kramik_core::{PartSeq, Timestamp};
use kramik_meta::Answer;
use kramik_meta::wire::{self, Typing};

use super::driver::Mail;
use super::{Customer, Sent, Task, World};
use crate::graph::address;

impl World {
    pub(super) fn start(&mut self, customer: Customer, call: Call) {
        let (at, ending) = match call {
            Call::Send { part, media, permission } => {
                let (seq, decided_at) = (part.seq, part.journey.dispatched_at);
                self.log.sends.push(Sent { customer, seq, at: decided_at.unwrap_or(self.now) });
                let body = wire::send(self.channel, &address(customer), &part, &media, permission);
                let (at, answer) = self.graph.send(self.now, body);
                let usage = answer.as_ref().ok().and_then(Answer::usage);
                let outcome = answer.and_then(|answer| answer.message_id());
                (at, Mail::Ended(Input::Answered { seq, outcome }, usage))
            }
            Call::ReadHistory { seq } => match self.graph.find_thread(self.now, customer) {
                (at, Some(thread)) => {
                    return self.schedule(at, customer, Task::ListMessages { seq, thread });
                }
                (at, None) => (at, Mail::Ended(Input::History { seq, listed: None }, None)),
            },
            Call::TypingOn => {
                let answering = self.store[&customer].lane_state.last_message_id.clone();
                self.set_typing(customer, Typing::On(answering.as_deref()))
            }
            Call::TypingOff => self.set_typing(customer, Typing::Off),
        };
        self.schedule(at, customer, Task::Post(ending));
    }

    pub(super) fn list_messages(&mut self, customer: Customer, seq: PartSeq, thread: &str) {
        let (at, listed) = self.graph.list_messages(self.now, customer, thread);
        self.schedule(at, customer, Task::Post(Mail::Ended(Input::History { seq, listed }, None)));
    }

    pub(super) fn set_typing(&mut self, customer: Customer, typing: Typing) -> (Timestamp, Mail) {
        let on = matches!(typing, Typing::On(_));
        let input = if on { Input::TypingAnswered } else { Input::TypingOffAnswered };
        let Some(body) = wire::typing(self.channel, &address(customer), typing) else {
            return (self.now, Mail::Ended(input, None));
        };
        let (at, answer) = self.graph.send(self.now, body);
        if !on && answer.as_ref().is_ok_and(|answer| !answer.status.is_success()) {
            self.log.typing_off_refused.push(customer);
        }
        (at, Mail::Ended(input, answer.ok().and_then(|answer| answer.usage())))
    }
}
