//! Carries out a conversation's actions. Each call ends by posting its outcome.

use kramik_core::conversation::{Action, Input, Notice, Outcome};
use kramik_core::message::MediaHandle;
use kramik_core::{PartSeq, Timestamp, lane};
use kramik_meta::Answer;
use kramik_meta::wire::{self, Typing};

use super::node::RunnerId;
use super::{CallerEnding, Sent, Task, World, label};
use crate::graph::address;

impl World {
    pub(super) fn start(&mut self, id: RunnerId, action: Action) {
        let (at, outcome) = match action {
            Action::Send { part, media, permission, .. } => {
                let body =
                    wire::send(self.channel, &address(id.customer), &part, &media, permission);
                let (at, answer) = self.graph.send(self.now, body);
                self.note_usage(id, at, answer.as_ref().ok());
                let answered = answer.map(|answer| answer.message_id());
                self.log.sends.push(Sent {
                    customer: id.customer,
                    label: label(&part.message),
                    at: self.now,
                    stored_cursor: self.store.conversations[&id.customer].cursor,
                    ended_at: at,
                    result: answered.clone().flatten(),
                });
                match answered {
                    Ok(result) => (at, Outcome::Answered { seq: part.seq, result }),
                    Err(error) => (at, Outcome::Unanswered { seq: part.seq, error }),
                }
            }
            Action::ReadHistory { seq } => match self.graph.find_thread(self.now, id.customer) {
                (at, Some(thread)) => {
                    return self.schedule(at, id, Task::ListMessages { seq, thread });
                }
                (at, None) => (at, Outcome::History { seq, listed: None }),
            },
            Action::TypingOn { answering } => {
                (self.set_typing(id, Typing::On(answering.as_deref())), Outcome::TypingOn)
            }
            Action::TypingOff => (self.set_typing(id, Typing::Off), Outcome::TypingOff),
            Action::Probe { answering } => {
                let body = wire::probe(self.channel, &address(id.customer), answering.as_deref());
                let (at, answer) = match body {
                    Some(body) => self.graph.send(self.now, body),
                    None => self.graph.identity(self.now),
                };
                self.note_usage(id, at, answer.as_ref().ok());
                (at, Outcome::Probe(answer.and_then(|answer| answer.json()).map(drop)))
            }
            Action::PrepareMedia(job) => {
                let (at, result) = self.prepare_media(id, &job);
                (at, Outcome::Media { seq: job.seq, result })
            }
            Action::Ask(_) => unreachable!("neither responder asks a language model"),
            Action::Report(Notice::Lane(notice)) => return self.on_notice(id, notice),
            Action::Report(_) => return,
        };
        self.end_call(at, id, outcome);
    }

    /// The second of a history lookup's two calls.
    pub(super) fn list_messages(&mut self, id: RunnerId, seq: PartSeq, thread: &str) {
        let (at, listed) = self.graph.list_messages(self.now, id.customer, thread);
        self.log.listed.extend(listed.iter().flatten().map(|message| (message.id.clone(), at)));
        self.end_call(at, id, Outcome::History { seq, listed });
    }

    /// Returns when the call ends.
    pub(super) fn set_typing(&mut self, id: RunnerId, typing: Typing) -> Timestamp {
        let Some(body) = wire::typing(self.channel, &address(id.customer), typing) else {
            return self.now;
        };
        let (at, answer) = self.graph.send(self.now, body);
        self.note_usage(id, at, answer.as_ref().ok());
        at
    }

    pub(super) fn end_call(&mut self, at: Timestamp, id: RunnerId, outcome: Outcome) {
        self.schedule(at, id, Task::Post(vec![Input::Ended(outcome)]));
    }

    fn note_usage(&mut self, id: RunnerId, at: Timestamp, answer: Option<&Answer>) {
        if let Some(usage) = answer.and_then(Answer::usage) {
            self.schedule(at, id, Task::NoteUsage(usage));
        }
    }

    fn on_notice(&mut self, id: RunnerId, notice: lane::Notice) {
        match &notice {
            lane::Notice::AccountResumed | lane::Notice::HoldEased => self.wake_runners(id.node),
            lane::Notice::MediaRefused(handles) => {
                self.store.uploads.retain(|_, id| !handles.contains(&MediaHandle::Id(id.clone())));
            }
            lane::Notice::Accepted(seq) | lane::Notice::Dropped(seq) => {
                let part = self.conversation(id).lane().part(*seq);
                if let Some((reply, state)) = part.map(|it| (it.reply.clone(), it.state.clone()))
                    && self.waiting_callers.remove(&reply)
                {
                    self.log.callers.insert(reply, (self.now, CallerEnding::Told(state)));
                }
            }
            _ => {}
        }
        self.log.notices.push((id.customer, notice));
    }
}
