//! Stepping aside for a person, and coming back.

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::event::Echo;
use serde::Deserialize;

use super::Chat;

/// A person who has not answered in this time may have put the phone down.
const REMIND_PERSON_AFTER: Duration = Duration::from_mins(5);

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct People {
    /// Counted from the person's latest message.
    pub resume_after_minutes: u32,
    /// What the owner types in Meta's inbox to hand the chat back.
    pub resume_command: String,
    /// How the Page's own automatic replies begin.
    pub auto_replies: Vec<String>,
}

impl Default for People {
    fn default() -> Self {
        Self { resume_after_minutes: 120, resume_command: "/bot".into(), auto_replies: Vec::new() }
    }
}

/// Who wrote a message that Kramik did not send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Speaker {
    Person,
    PersonHandingBack,
    AutoReply,
}

impl Chat {
    /// `last_heard` is when the customer last did anything, on Meta's clock like the echo.
    pub(crate) fn speaker(
        &self,
        people: &People,
        echo: &Echo,
        last_heard: Option<Timestamp>,
    ) -> Speaker {
        let text = echo.text.as_deref().unwrap_or_default().trim();
        let mut heard = self.heard.iter().map(|times| times.stamp).chain(last_heard);
        let is_listed = |start: &String| !start.is_empty() && text.starts_with(start.as_str());
        if !text.is_empty() && text.eq_ignore_ascii_case(&people.resume_command) {
            Speaker::PersonHandingBack
        } else if people.auto_replies.iter().any(is_listed)
            || heard.any(|heard| Echo::is_instant(echo.stamp, heard))
        {
            Speaker::AutoReply
        } else {
            Speaker::Person
        }
    }

    /// An instant reply's webhook can overtake that of the message which set it off. So a hold that
    /// rests on one echo ends if that message then comes.
    pub(super) fn resume_if_automatic(&mut self, heard: Timestamp) {
        if self.held_by_echo.is_some_and(|echo| Echo::is_instant(echo, heard)) {
            self.resume_bot();
        }
    }

    /// The customer has written something that only the person who has the chat will answer.
    pub(crate) fn wait_for_person(&mut self, now: Timestamp) {
        if self.needs_owner.replace(true) != Some(true) {
            self.waits_for_person_since = Some(now);
        }
    }

    pub(crate) fn reminder_due(&self) -> Option<Timestamp> {
        self.waits_for_person_since.map(|since| since + REMIND_PERSON_AFTER)
    }

    pub(crate) fn note_person_reminded(&mut self) {
        self.waits_for_person_since = None;
    }

    pub fn held_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.held_until.filter(|&until| now < until)
    }

    /// `echo` is the stamp of the person's message, if that is how they became known.
    pub(crate) fn pause_bot(&mut self, now: Timestamp, people: &People, echo: Option<Timestamp>) {
        self.held_by_echo = echo.filter(|_| self.held_until(now).is_none());
        self.held_until = Some(now + Duration::from_mins(people.resume_after_minutes.into()));
        self.drop_unanswered();
        self.dialogue.leave_cart_to_a_person();
    }

    pub(crate) fn resume_bot(&mut self) {
        (self.held_until, self.held_by_echo) = (None, None);
    }
}
