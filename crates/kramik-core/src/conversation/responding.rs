//! Runs the responder, and composes its replies into the lane.

use super::{Action, Conversation, Environment, Notice};
use crate::compose::{Layout, compose};
use crate::message::{Author, Caller, Outgoing};
use crate::reply::ReplyPart;
use crate::responder::{ResponderInput, Response};
use crate::{Address, PartSeq, ReplyId, Timestamp, lane};

impl Conversation {
    /// The responder acts on the input before the next inbox entry is looked at.
    pub(super) fn tell_responder(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        input: ResponderInput,
    ) {
        self.quiet.end();
        self.responder.handle(now, input);
        self.run_responder(now, env);
    }

    pub(super) fn run_responder(&mut self, now: Timestamp, env: &mut impl Environment) {
        if !env.responder_is_on() {
            self.responder.handle(now, ResponderInput::SwitchedOff);
        }
        self.waiting = loop {
            match self.responder.respond(now, &self.lane) {
                Response::Reply { parts, layout, answered_by } => {
                    self.report(Notice::Turn { answered_by });
                    let outgoing = self.compose_reply(now, env, &parts, layout);
                    self.lane.note_answerer(outgoing.is_some().then_some(answered_by));
                    if let Some(outgoing) = outgoing {
                        let queued = ResponderInput::ReplyQueued(outgoing.reply.clone());
                        self.responder.handle(now, queued);
                        self.tell_lane(now, env, lane::Input::Enqueue(outgoing));
                    }
                }
                Response::Withdraw { which, reason } => {
                    self.tell_lane(now, env, lane::Input::Cancel { which, reason });
                }
                Response::Ask(query) => {
                    self.actions.retain(|action| !matches!(action, Action::Ask(_)));
                    self.actions.push(Action::Ask(query));
                }
                Response::Wait(waiting) => break waiting,
            }
        };
        if let Some(until) = self.waiting.typing_until {
            self.tell_lane(now, env, lane::Input::ExpectReplyUntil(until));
        }
    }

    /// The responder's alert is then committed together with the failure.
    pub(super) fn pass_on_failure(&mut self, now: Timestamp, seq: PartSeq) {
        let Some(part) = self.lane.part(seq).filter(|it| it.retries.cancellation.is_none()) else {
            return;
        };
        if let Some(failure) = part.fatal_failure() {
            let (reply, failure) = (part.reply.clone(), failure.clone());
            let had_media = !part.message.media_needs().is_empty();
            self.responder.handle(now, ResponderInput::ReplyFailed { reply, failure, had_media });
        }
    }

    fn compose_reply(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        parts: &[ReplyPart],
        layout: Layout,
    ) -> Option<Outgoing> {
        if parts.is_empty() {
            return None;
        }
        let spec = env.account().spec;
        match compose(parts, layout, &spec) {
            Ok(mut messages) => {
                if let Address::Comment(_) = self.address {
                    // Meta takes one private reply to a comment, and refuses a second.
                    messages.truncate(1);
                }
                let reply = ReplyId::generate(now, env.random());
                Some(Outgoing { reply, author: Author::Bot, messages, caller: Caller::Detached })
            }
            Err(error) => {
                self.report(Notice::Unsendable { problem: error.to_string() });
                self.responder.handle(now, ResponderInput::ReplyUnsendable);
                None
            }
        }
    }
}
