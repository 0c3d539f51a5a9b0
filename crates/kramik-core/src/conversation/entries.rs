//! What each inbox entry means for the lane and the responder.

use std::time::Duration;

use super::{Conversation, Environment, Notice};
use crate::Timestamp;
use crate::account::Trouble;
use crate::event::{Echo, Event, Handover, Signal};
use crate::inbox::{Entry, InboxEntry};
use crate::lane::{self, Cancellation, MessageTimes};
use crate::message::{Author, Outgoing};
use crate::responder::{Admission, ResponderInput};
use crate::send::Failure;
use crate::window::WINDOW;

/// A stamp from further in the future would hold the messaging window open for too long.
const FURTHEST_STAMP_AHEAD: Duration = Duration::from_mins(5);
/// Meta takes a private reply for this long after the comment.
const COMMENT_WINDOW: Duration = Duration::from_hours(7 * 24);

impl Conversation {
    pub(super) fn on_entry(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        InboxEntry { entry, received_at, .. }: InboxEntry,
    ) {
        match entry {
            Entry::Event { event, stamp } => {
                self.on_event(now, env, event, MessageTimes { stamp, received_at });
            }
            Entry::Reply { outgoing, .. } => self.on_reply(now, env, outgoing),
            Entry::Cancel { reply } => {
                let (which, reason) =
                    (Cancellation::Reply(reply), Failure::new("it was cancelled by its sender"));
                self.tell_lane(now, env, lane::Input::Cancel { which, reason });
            }
            Entry::TakeOver => self.tell_responder(now, env, ResponderInput::TakeOver),
            Entry::HandBack => self.on_hand_back(now),
            Entry::Introduction { dialogue } => {
                self.responder.handle(now, ResponderInput::Introduction(dialogue));
            }
        }
    }

    fn on_reply(&mut self, now: Timestamp, env: &mut impl Environment, outgoing: Outgoing) {
        if outgoing.author == Author::Person {
            self.tell_responder(now, env, ResponderInput::PersonReplied);
        } else {
            match self.responder.admit_reply(now) {
                Admission::Unjudged => {}
                Admission::Answers(turn) => self.lane.set_question(turn),
                Admission::Refused(reason) => return self.lane.refuse(now, outgoing, &reason),
            }
        }
        self.tell_lane(now, env, lane::Input::Enqueue(outgoing));
    }

    fn on_event(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        event: Event,
        times: MessageTimes,
    ) {
        if event.opens_window() {
            let stamp = times.stamp.min(times.received_at + FURTHEST_STAMP_AHEAD);
            self.tell_lane(now, env, lane::Input::WindowOpened(stamp));
        }
        // While another app owns the thread, news of our own messages still counts, but the
        // customer's messages are that app's to answer.
        let (event, on_standby) = match event {
            Event::Standby(event) => (*event, true),
            event => (event, false),
        };
        if !on_standby && matches!(event, Event::Message(_) | Event::Comment { .. }) {
            self.lane.note_question(times);
        }
        self.has_standby_message |= on_standby && matches!(event, Event::Message(_));
        let age = now.since(times.stamp);
        match event {
            Event::Signal(signal) => self.on_signal(now, env, signal),
            Event::Message(message) => {
                if let Some(id) = &message.id {
                    self.tell_lane(now, env, lane::Input::LatestMessageId(id.clone()));
                }
                if !on_standby && age < WINDOW && env.responder_is_on() {
                    self.tell_responder(now, env, ResponderInput::Message(message, times));
                }
            }
            Event::Comment { post_id, text, .. }
                if age < COMMENT_WINDOW && env.responder_is_on() =>
            {
                self.tell_responder(now, env, ResponderInput::Comment { text, post_id });
            }
            Event::Referral(context) => {
                self.responder.handle(now, ResponderInput::Referral(context, times));
            }
            Event::Edit { message_id, text }
                if !on_standby && age < WINDOW && env.responder_is_on() =>
            {
                self.tell_responder(now, env, ResponderInput::Edit { message_id, text, times });
            }
            Event::Unsent { message_id } => {
                self.tell_responder(now, env, ResponderInput::Unsent { message_id });
            }
            Event::Handover(Handover::Passed) => self.on_hand_back(now),
            Event::Handover(Handover::Taken | Handover::Requested) => {
                self.tell_responder(now, env, ResponderInput::OtherAppTakes);
            }
            _ => {}
        }
    }

    /// Standby is no trouble while a person has the chat, or while nobody here would have answered.
    pub(super) fn report_standby(&mut self, now: Timestamp, env: &mut impl Environment) {
        if std::mem::take(&mut self.has_standby_message)
            && env.responder_is_on()
            && self.waiting.paused_until.is_none()
            && let Some(trouble) = env.account().report(now, Trouble::Standby)
        {
            self.report(Notice::Lane(lane::Notice::Trouble(trouble)));
        }
    }

    fn on_hand_back(&mut self, now: Timestamp) {
        self.lane.note_hand_back();
        self.responder.handle(now, ResponderInput::HandBack);
    }

    fn on_signal(&mut self, now: Timestamp, env: &mut impl Environment, signal: Signal) {
        match signal {
            // A message from Meta's own inbox is never ours, however like an open attempt it looks.
            Signal::Echo(echo) if echo.from_inbox => {
                self.lane.note_foreign_message(&echo);
                self.on_foreign_echo(now, env, echo);
            }
            signal => self.tell_lane(now, env, lane::Input::Signal(signal)),
        }
        // The responder must hear of a person at once, since the customer's answer to that person
        // may be the very next entry.
        self.pass_on_foreign_echoes(now, env);
    }

    pub(super) fn pass_on_foreign_echoes(&mut self, now: Timestamp, env: &mut impl Environment) {
        for echo in self.lane.take_foreign_echoes() {
            self.on_foreign_echo(now, env, echo);
        }
    }

    pub(super) fn on_foreign_echo(
        &mut self,
        now: Timestamp,
        env: &mut impl Environment,
        echo: Echo,
    ) {
        // A private reply is sent in its comment's conversation, and echoes in the customer's.
        let is_private_reply = !echo.from_inbox
            && echo.text.as_ref().is_some_and(|text| env.account().sent_private_reply(text));
        if !is_private_reply && !echo.is_blank {
            let last_heard = self.lane.state().last_heard;
            self.tell_responder(now, env, ResponderInput::ForeignEcho { echo, last_heard });
        }
    }
}
