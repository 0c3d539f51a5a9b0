//! What each inbox entry means for the lane and the responder.

use std::time::Duration;

use kramik_core::event::Event;
use kramik_core::lane::{Input, MessageTimes};
use kramik_core::message::Author;
use kramik_core::window::WINDOW;
use kramik_store::{Entry, InboxEntry};

use super::driver::Driver;

/// A stamp from further in the future would hold the window open for too long.
const FURTHEST_AHEAD: Duration = Duration::from_mins(5);

impl Driver {
    pub(super) fn act_on(&mut self, InboxEntry { entry, received_at, .. }: InboxEntry) {
        match entry {
            Entry::Event { event, stamp } => {
                self.on_event(event, MessageTimes { stamp, received_at })
            }
            Entry::Reply { outgoing, .. } => {
                if outgoing.author == Author::Person {
                    self.step_aside();
                }
                self.observe(Input::Enqueue(outgoing));
            }
            Entry::TakeOver => self.step_aside(),
            Entry::HandBack => self.come_back(),
            Entry::Introduction { dialogue } => self.take_up_comment(&dialogue),
        }
    }

    fn on_event(&mut self, event: Event, written: MessageTimes) {
        if event.opens_window() {
            self.observe(Input::WindowOpened(
                written.stamp.min(written.received_at + FURTHEST_AHEAD),
            ));
        }
        // Under `standby`, news of our own messages still counts, but nothing is answered.
        let (event, on_standby) = match event {
            Event::Standby(event) => (*event, true),
            event => (event, false),
        };
        if !on_standby && matches!(event, Event::Message(_) | Event::Comment { .. }) {
            self.lane.note_question(written);
        }
        if let Event::Message(message) = &event {
            message.id.iter().for_each(|id| self.observe(Input::LatestMessageId(id.clone())));
            self.engine.keep_customers_files(&self.account, &message.attachments);
        }
        match event {
            Event::Signal(signal) => self.on_signal(signal),
            Event::Message(_)
                if on_standby || self.engine.clock.now().since(written.stamp) >= WINDOW => {}
            Event::Message(_) if self.counter.is_none() => {
                self.observe(Input::ExpectReplyUntil(
                    written.received_at + self.account.typing_timeout,
                ));
            }
            event => self.attend_to(event, written),
        }
    }
}
