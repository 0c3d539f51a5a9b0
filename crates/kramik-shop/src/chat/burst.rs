//! Several quick messages, read as one.

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::event::{Attachment, AttachmentKind, CustomerMessage};
use kramik_core::lane::MessageTimes;
use kramik_core::picture::PhotoMatches;
use serde::{Deserialize, Serialize};

use crate::checkout::Contribution;

/// A second between fragments, and room for their webhooks to be unevenly late.
const QUIET_PERIOD: Duration = Duration::from_millis(1250);
/// Room to pick a screenshot after its question, or to type the question after it.
const QUIET_PERIOD_FOR_PICTURE: Duration = Duration::from_millis(2500);
const LONGEST_BURST: Duration = Duration::from_secs(8);
const MOST_FRAGMENTS: usize = 20;
const MOST_PICTURES: usize = 6;
const MOST_BYTES: usize = 8000;

/// Stored as JSON. A new field needs a default.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub(super) struct Burst {
    /// All the fragments as one message.
    pub message: CustomerMessage,
    pub ids: Vec<String>,
    pub latest: MessageTimes,
    began_at: Timestamp,
    /// Each message as it came, so that one can be unsent. Empty while there is only one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fragments: Vec<CustomerMessage>,
    /// Set if the message is an edit, to what its earlier text gave an order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<Contribution>,
}

fn append(whole: &mut CustomerMessage, fragment: &CustomerMessage) {
    whole.text = [whole.text.as_str(), &fragment.text].join("\n").trim().to_owned();
    whole.attachments.extend_from_slice(&fragment.attachments);
    whole.context = fragment.context.clone().or(whole.context.take());
}

fn is_unsearched(attachment: &Attachment) -> bool {
    attachment.kind == AttachmentKind::Image && attachment.matches.is_none()
}

impl Burst {
    pub fn of(mut message: CustomerMessage, times: MessageTimes) -> Self {
        message.text.truncate(message.text.floor_char_boundary(MOST_BYTES));
        Self {
            ids: message.id.iter().cloned().collect(),
            message,
            latest: times,
            began_at: times.received_at,
            fragments: Vec::new(),
            replaces: None,
        }
    }

    pub fn of_edit(message: CustomerMessage, times: MessageTimes, gave: Contribution) -> Self {
        Self { replaces: Some(gave), ..Self::of(message, times) }
    }

    pub fn is_tap(&self) -> bool {
        self.message.payload.is_some()
    }

    /// A tap or an edit is a whole message, so nothing joins it.
    pub fn stands_alone(&self) -> bool {
        self.is_tap() || self.replaces.is_some()
    }

    pub fn can_join(&self, later: &Self) -> bool {
        !self.stands_alone()
            && !later.stands_alone()
            && self.fragments.len() < MOST_FRAGMENTS
            && self.message.text.len() + later.message.text.len() <= MOST_BYTES
    }

    pub fn join(&mut self, later: Self) {
        // WhatsApp can send a message twice: first as unavailable, and then whole.
        let has_stand_in =
            self.message.attachments.iter().any(|it| it.kind == AttachmentKind::Unknown);
        if has_stand_in && later.ids.iter().any(|id| !self.unsend(id)) {
            *self = later;
            return;
        }
        if self.fragments.is_empty() {
            self.fragments.push(self.message.clone());
        }
        append(&mut self.message, &later.message);
        self.fragments.push(later.message);
        self.ids.extend(later.ids);
        self.latest = later.latest;
    }

    /// Removes that message, if the burst has it. Returns whether anything is left.
    pub fn unsend(&mut self, message_id: &str) -> bool {
        if self.ids.extract_if(.., |id| id == message_id).count() == 0 {
            return true;
        }
        self.fragments.retain(|fragment| fragment.id.as_deref() != Some(message_id));
        self.rejoin()
    }

    /// Changes that message's text, if the burst has it.
    pub fn edit(&mut self, message_id: &str, text: &str) -> bool {
        let text = &text[..text.floor_char_boundary(MOST_BYTES)];
        let all = self.fragments.iter_mut().chain([&mut self.message]);
        all.filter(|it| it.id.as_deref() == Some(message_id)).for_each(|it| it.text = text.into());
        self.rejoin();
        self.ids.iter().any(|id| id == message_id)
    }

    /// Makes the message anew from its fragments. Returns whether it has any.
    fn rejoin(&mut self) -> bool {
        let Some((first, rest)) = self.fragments.split_first() else { return false };
        self.message = first.clone();
        rest.iter().for_each(|fragment| append(&mut self.message, fragment));
        true
    }

    /// Gives each picture that has not been searched what `matches` has for its link.
    pub fn note_matches(&mut self, matches: impl Fn(Option<&str>) -> Option<PhotoMatches>) {
        let all =
            self.fragments.iter_mut().chain([&mut self.message]).flat_map(|it| &mut it.attachments);
        for picture in all.filter(|it| is_unsearched(it)) {
            picture.matches = matches(picture.link.as_deref());
        }
    }

    /// The links of the pictures to search next. Any beyond a few in one burst match nothing.
    pub fn pictures_to_search(&mut self) -> Vec<String> {
        let pictures =
            self.message.attachments.iter().filter(|it| it.kind == AttachmentKind::Image);
        let unsearched = pictures.take(MOST_PICTURES).filter(|it| is_unsearched(it));
        let links: Vec<_> = unsearched.filter_map(|it| it.link.clone()).collect();
        let is_listed = |link: &str| links.iter().any(|it| it == link);
        self.note_matches(|link| (!link.is_some_and(is_listed)).then(PhotoMatches::default));
        links
    }

    pub fn ends_at(&self, is_half_of_picture: bool) -> Timestamp {
        let quiet = if is_half_of_picture { QUIET_PERIOD_FOR_PICTURE } else { QUIET_PERIOD };
        (self.latest.received_at + quiet).min(self.began_at + LONGEST_BURST)
    }
}
