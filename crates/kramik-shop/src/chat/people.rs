//! Stepping aside for a person, and coming back.

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::event::Echo;
use serde::Deserialize;

use super::Chat;

/// Nobody reads a message and types an answer this fast, but Meta's instant replies do.
const FASTER_THAN_A_PERSON: Duration = Duration::from_secs(2);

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

impl People {
    /// `last_heard` is the customer's latest message, on Meta's clock like the echo.
    pub(crate) fn speaker(&self, echo: &Echo, last_heard: Option<Timestamp>) -> Speaker {
        let text = echo.text.as_deref().unwrap_or_default().trim();
        let instant = last_heard
            .is_some_and(|heard| heard <= echo.stamp && echo.stamp <= heard + FASTER_THAN_A_PERSON);
        let listed = self
            .auto_replies
            .iter()
            .any(|start| !start.is_empty() && text.starts_with(start.as_str()));
        if !text.is_empty() && text.eq_ignore_ascii_case(&self.resume_command) {
            Speaker::PersonHandingBack
        } else if listed || instant && !echo.from_inbox {
            Speaker::AutoReply
        } else {
            Speaker::Person
        }
    }
}

impl Chat {
    pub fn held_until(&self, now: Timestamp) -> Option<Timestamp> {
        self.held_until.filter(|&until| now < until)
    }

    pub(crate) fn pause_bot(&mut self, now: Timestamp, people: &People) {
        self.held_until = Some(now + Duration::from_mins(people.resume_after_minutes.into()));
        self.drop_unanswered();
        self.dialogue.leave_cart_to_a_person();
    }

    pub(crate) fn resume_bot(&mut self) {
        self.held_until = None;
    }
}
