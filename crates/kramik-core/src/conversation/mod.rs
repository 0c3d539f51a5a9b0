//! Every decision about one conversation. It does no I/O and is told the time, so the server, the
//! seeded runs and the benchmark all drive this same code.
//!
//! A driver goes round one loop:
//!
//! 1. [`Conversation::handle`] each input that has come, and the entries after
//!    [`Conversation::unread_after`].
//! 2. [`Conversation::advance`]. Start the step's typing calls, and commit its writes, if any.
//! 3. [`Conversation::committed`], and start the actions that it returns. Inputs wait meanwhile.
//! 4. Sleep until an input comes or [`Conversation::next_wake`], or drop the conversation if it
//!    [`Conversation::is_idle`].
//!
//! Invariant: only step 3 returns sends, so no message leaves before its attempt is stored.

mod calls;
mod commit;
mod entries;
mod protocol;
mod quiet;
mod records;
mod responding;

use std::time::Duration;

pub use protocol::{
    Action, CommitOutcome, Environment, Input, Notice, Outcome, PreparedMedia, Step,
};
pub use records::{News, Snapshot, Writes};

use crate::lane::{self, Lane};
use crate::responder::{Responder, ResponderInput, Waiting};
use crate::{AccountId, Address, Timestamp};

/// A driver must look this often for stored conversations whose `wake_at` falls within as long
/// again. In return, a conversation that waits only for a distant reminder takes no memory.
pub const WAKE_POLL_INTERVAL: Duration = Duration::from_secs(5);

pub struct Conversation {
    account: AccountId,
    address: Address,
    lane: Lane,
    responder: Box<dyn Responder>,
    /// What the responder last said that it waits for.
    waiting: Waiting,
    /// The last inbox entry that has been acted on, and the last that is known to exist.
    cursor: i64,
    last_entry: i64,
    /// A message has come for which nobody has turned the typing indicator on.
    owes_typing: bool,
    /// A message has come that another app is to answer.
    has_standby_message: bool,
    calls: calls::OpenCalls,
    stored: commit::Stored,
    quiet: quiet::Quiet,
    /// The actions that wait for the next commit.
    actions: Vec<Action>,
    wake: Option<Timestamp>,
}

impl Conversation {
    pub fn restore(now: Timestamp, snapshot: Snapshot, responder: Box<dyn Responder>) -> Self {
        Self {
            stored: commit::Stored::of(&snapshot),
            lane: Lane::restore(now, &snapshot.address, snapshot.lane_state, snapshot.parts),
            account: snapshot.account,
            address: snapshot.address,
            responder,
            waiting: Waiting::default(),
            cursor: snapshot.cursor,
            last_entry: snapshot.last_entry,
            owes_typing: false,
            has_standby_message: false,
            calls: calls::OpenCalls::default(),
            quiet: quiet::Quiet::default(),
            actions: Vec::new(),
            wake: None,
        }
    }

    pub fn handle(&mut self, now: Timestamp, env: &mut impl Environment, input: Input) {
        self.quiet.note(now, &input, || env.account().signal_level());
        match input {
            Input::Entry(entry) => {
                self.last_entry = self.last_entry.max(entry.seq);
                if entry.seq == self.cursor + 1 {
                    self.cursor = entry.seq;
                    self.on_entry(now, env, *entry);
                }
            }
            Input::NewEntries { last_entry, owes_typing } => {
                self.last_entry = self.last_entry.max(last_entry);
                // Skip typing if the message was answered before this news of it arrived.
                self.owes_typing |= owes_typing && self.cursor < last_entry;
            }
            Input::TypingStarted => self.on_typing_started(now, env),
            Input::BotTypingOn { call_started } => {
                match call_started {
                    true => self.on_typing_started(now, env),
                    false => self.owes_typing = true,
                }
                self.tell_responder(now, env, ResponderInput::BotIsTyping);
            }
            Input::BotTypingOff => {
                self.responder.handle(now, ResponderInput::BotStoppedTyping);
                self.tell_lane(now, env, lane::Input::TypingStopped);
            }
            Input::Offered(ids) => self.responder.handle(now, ResponderInput::Offered(ids)),
            Input::OrderChanged(order) => {
                self.responder.handle(now, ResponderInput::OrderChanged(order));
            }
            Input::Answer(query, answer) => {
                self.tell_responder(now, env, ResponderInput::Answer(query, answer));
            }
            Input::Ended(outcome) => self.on_outcome(now, env, outcome),
        }
    }

    /// Does all that is due. [`Self::committed`] must follow, even if there is nothing to write.
    pub fn advance(&mut self, now: Timestamp, env: &mut impl Environment) -> Step {
        if self.delays_step(now) {
            return Step { typing: Vec::new(), writes: None };
        }
        self.apply_delayed_results(now, env);
        let mut typing = Vec::from_iter(self.owed_typing(now, env));
        for reply in self.lane.awaited_replies(now) {
            if !env.caller_is_waiting(&reply) {
                self.tell_lane(now, env, lane::Input::CallerLeft(reply));
            }
        }
        // An echo that waited for an open attempt may be a person's, and must stop the next part.
        self.lane.replay_held(now, &mut env.account());
        self.pass_on_foreign_echoes(now, env);
        self.run_responder(now, env);
        self.report_standby(now, env);
        self.prepare_media(now, env);

        let step = self.lane.advance(now, &mut env.account());
        self.wake = step.wake.map(|(at, _)| at);
        for call in step.calls {
            self.plan_call(call, &mut typing);
        }
        let mut news =
            Vec::from_iter(self.lane.note_hold(self.waiting.paused_until).map(News::Hold));
        for notice in step.notices {
            news.extend(News::of(&notice));
            // The responder may have something to say about these, so another step follows at once.
            if matches!(notice, lane::Notice::Dropped(_) | lane::Notice::ForeignEcho(_)) {
                self.wake = Some(now);
            }
            if let lane::Notice::Dropped(seq) = notice {
                self.pass_on_failure(now, seq);
            }
            match notice {
                lane::Notice::ForeignEcho(echo) => self.on_foreign_echo(now, env, echo),
                notice => self.report(Notice::Lane(notice)),
            }
        }
        Step {
            typing,
            writes: self.take_writes(now, env, step.writes).map(|writes| Writes { news, ..writes }),
        }
    }

    /// The cursor from which the driver should read the inbox, if there is more to read.
    pub fn unread_after(&self) -> Option<i64> {
        (self.cursor < self.last_entry).then_some(self.cursor)
    }

    /// When the conversation next needs a step even if no input comes.
    pub fn next_wake(&self) -> Option<Timestamp> {
        self.wake
            .into_iter()
            .chain(self.calls.next_delayed_result())
            .chain(self.quiet.next_wake())
            .min()
    }

    /// Whether some call's result is not stored yet. A driver that must stop waits for this to end.
    pub fn has_open_calls(&self) -> bool {
        self.calls.any_open()
    }

    /// Whether the store holds all there is to know, so that the conversation can be dropped.
    pub fn is_idle(&self) -> bool {
        self.next_wake().is_none()
            && self.unread_after().is_none()
            && !self.calls.any_open()
            && !self.calls.any_media_job()
    }

    /// The epoch that the next commit must name.
    pub fn epoch(&self) -> i64 {
        self.stored.epoch
    }

    /// Where replies go.
    pub fn address(&self) -> &Address {
        &self.address
    }

    pub fn lane(&self) -> &Lane {
        &self.lane
    }

    fn tell_lane(&mut self, now: Timestamp, env: &mut impl Environment, input: lane::Input) {
        self.lane.observe(now, &mut env.account(), input);
    }

    fn report(&mut self, notice: Notice) {
        self.actions.push(Action::Report(notice));
    }
}

#[cfg(test)]
mod tests;
