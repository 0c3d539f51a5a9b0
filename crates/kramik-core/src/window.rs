//! The 24-hour messaging window, judged at the moment of sending.

use std::time::Duration;

use crate::Timestamp;
use crate::channel::ChannelSpec;
use crate::message::{Author, Content, Message};
use crate::send::Failure;

pub const WINDOW: Duration = Duration::from_hours(24);
const HUMAN_AGENT_WINDOW: Duration = Duration::from_hours(7 * 24);
const RETIRED_TAGS: [&str; 3] =
    ["CONFIRMED_EVENT_UPDATE", "POST_PURCHASE_UPDATE", "ACCOUNT_UPDATE"];

/// The ground on which a message may be sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    Response,
    HumanAgent,
    Utility,
}

/// `last_heard` is when the customer last wrote, on Meta's clock. If that is unknown, they may have
/// written before Kramik was installed, so the message is sent and Meta judges.
pub fn judge(
    spec: &ChannelSpec,
    message: &Message,
    author: Author,
    last_heard: Option<Timestamp>,
    now: Timestamp,
) -> Result<Permission, Failure> {
    if matches!(message.content, Content::Template(_)) {
        return Ok(Permission::Utility);
    }
    if matches!(message.content, Content::Verbatim(_)) {
        return Ok(Permission::Response);
    }
    let silence = last_heard.map_or(Duration::ZERO, |heard| now.since(heard));
    if silence < WINDOW || !spec.has_window {
        return Ok(Permission::Response);
    }
    let person_may_write = spec.has_human_agent_tag && silence < HUMAN_AGENT_WINDOW;
    if author == Author::Person && person_may_write {
        return Ok(Permission::HumanAgent);
    }
    let way_forward = match (person_may_write, spec.has_utility_templates) {
        (true, true) => "send a utility template, or let a person answer within 7 days",
        (true, false) => "only a person may answer, within 7 days",
        (false, true) => "send a utility template, or wait for the customer to write",
        (false, false) => "wait for the customer to write",
    };
    Err(Failure::new(format!(
        "the 24-hour window is closed: the customer last wrote {} hours ago; {way_forward}",
        silence.as_secs() / 3600
    )))
}

pub fn is_retired_tag(tag: &str) -> bool {
    RETIRED_TAGS.iter().any(|retired| retired.eq_ignore_ascii_case(tag))
}

/// Checks a message tag that a caller asks for. Kramik adds `HUMAN_AGENT` itself when it is due.
pub fn check_tag(tag: &str, author: Author) -> Result<(), Failure> {
    let tag = tag.to_ascii_uppercase();
    let problem = match tag.as_str() {
        "HUMAN_AGENT" if author == Author::Person => return Ok(()),
        "HUMAN_AGENT" => {
            "is for a person's replies only; if a person wrote this, set `author` to \"person\""
        }
        retired if is_retired_tag(retired) => {
            "was retired by Meta on 2026-04-27; leave the tag out inside the 24-hour window, \
             and send a utility template outside it"
        }
        _ => "is not one that Kramik sends; leave the tag out, or send a utility template",
    };
    Err(Failure::new(format!("the tag {tag} {problem}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Channel;

    fn after(hours: u64, author: Author) -> Result<Permission, Failure> {
        let heard = Timestamp::from_seconds(1_800_000_000);
        let text = Content::Text("Your parcel left today.".into()).into();
        let now = heard + Duration::from_hours(hours);
        judge(Channel::Messenger.spec(), &text, author, Some(heard), now)
    }

    #[test]
    fn inside_the_window_nobody_is_tagged() {
        assert_eq!(after(23, Author::Bot), Ok(Permission::Response));
        assert_eq!(after(23, Author::Person), Ok(Permission::Response));
    }

    #[test]
    fn after_a_day_only_a_person_may_write_and_only_for_a_week() {
        assert!(after(30, Author::Bot).unwrap_err().reason.contains("30 hours ago"));
        assert_eq!(after(30, Author::Person), Ok(Permission::HumanAgent));
        assert!(after(8 * 24, Author::Person).unwrap_err().reason.contains("utility template"));
    }

    #[test]
    fn a_retired_tag_is_refused_with_the_way_forward() {
        for tag in RETIRED_TAGS {
            assert!(check_tag(tag, Author::Bot).unwrap_err().reason.contains("utility template"));
        }
    }

    #[test]
    fn a_bot_cannot_claim_to_be_a_person() {
        assert!(check_tag("human_agent", Author::Bot).is_err());
        assert_eq!(check_tag("HUMAN_AGENT", Author::Person), Ok(()));
    }
}
