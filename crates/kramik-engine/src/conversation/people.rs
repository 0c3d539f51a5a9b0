//! Notices a person at the shop's end of a conversation, and joins a comment to its chat.

use kramik_core::Address;
use kramik_core::event::{Echo, Handover, Signal};
use kramik_core::lane::{Cancellation, Input};
use kramik_core::message::Author;
use kramik_core::send::Failure;
use kramik_shop::Speaker;

use super::driver::Driver;

impl Driver {
    pub(super) fn on_signal(&mut self, signal: Signal) {
        let from_inbox = match &signal {
            Signal::Echo(echo) if echo.from_inbox => Some(echo.clone()),
            _ => None,
        };
        // The inbox's own messages are no news of ours, however much they look like an open attempt.
        match from_inbox {
            Some(echo) => self.on_foreign_echo(&echo),
            None => self.observe(Input::Signal(signal)),
        }
        // At once, since the customer's answer to that person may be the very next entry.
        for echo in self.lane.take_foreign_echoes() {
            self.on_foreign_echo(&echo);
        }
    }

    pub(super) fn on_foreign_echo(&mut self, echo: &Echo) {
        // A private reply is sent in its comment's conversation, and echoes in the customer's.
        let is_private_reply = !echo.from_inbox
            && echo
                .text
                .as_ref()
                .is_some_and(|text| self.account.private_replies.lock().contains(text));
        let Some(counter) = self.counter.as_ref().filter(|_| !is_private_reply) else { return };
        match counter.shop.people.speaker(echo, self.lane.state().last_heard) {
            Speaker::Person => self.step_aside(),
            Speaker::PersonHandingBack => self.come_back(),
            Speaker::AutoReply => {}
        }
    }

    pub(super) fn on_handover(&mut self, change: Handover) {
        match change {
            Handover::Passed => self.come_back(),
            Handover::Taken | Handover::Requested => self.step_aside(),
        }
    }

    pub(super) fn step_aside(&mut self) {
        let Some(counter) = &mut self.counter else { return };
        counter.chat.hold(self.engine.clock.now(), &counter.shop.people);
        counter.consultation = None;
        let reason = Failure::new("a person took over the conversation");
        self.observe(Input::Cancel { which: Cancellation::By(Author::Bot), reason });
    }

    pub(super) fn come_back(&mut self) {
        self.counter.iter_mut().for_each(|counter| counter.chat.release());
    }

    /// Lets the ingress skip the typing indicator in a chat that a person holds.
    pub(super) fn publish_hold(&self) {
        let (Some(counter), Address::Customer(_)) = (&self.counter, &self.address) else { return };
        let mut held = self.account.held_chats.lock();
        match counter.chat.held_until(self.engine.clock.now()) {
            Some(until) => drop(held.put(self.address.clone(), until)),
            None => drop(held.pop(&self.address)),
        }
    }

    /// The customer's answer to a private reply is about the product under which they commented.
    pub(super) fn take_up_comment(&mut self, dialogue: &str) {
        if let (Some(counter), Ok(dialogue)) = (&mut self.counter, serde_json::from_str(dialogue)) {
            counter.chat.continue_from(dialogue);
        }
    }
}
