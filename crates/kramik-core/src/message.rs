//! A reply once it is fitted to a channel: each message is one call and one bubble.
//!
//! These types are stored as JSON. A new field needs a default, and a name never changes.

use serde::{Deserialize, Serialize};

use crate::reply::{Button, Card, Media, MediaKind, MediaSource, QuickReply, Template};
use crate::send::SendError;
use crate::{ReplyId, Timestamp};

/// The messages of one reply, ready for a lane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outgoing {
    pub reply: ReplyId,
    pub author: Author,
    pub messages: Vec<Message>,
    #[serde(default)]
    pub caller: Caller,
}

/// How the sender of a reply learns its fate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    /// The caller looks the reply up later, if at all.
    #[default]
    Detached,
    /// The caller holds its connection open for Meta's answer. A part that has not left by this
    /// time never will.
    WaitingUntil(Timestamp),
    /// The caller was answered at once, with an id of our making. Its text waits briefly, in case
    /// more follows.
    Answered { linger_ms: u16, longest_linger_ms: u16 },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    #[default]
    Bot,
    Person,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub content: Content,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quick_replies: Vec<QuickReply>,
    /// Its pictures are those of cards, whose words make sense without them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_cards: bool,
    /// The message is not sent once the customer has written anything after the one with this id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub void_after: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Text(String),
    /// Only images come several to a message.
    Media {
        kind: MediaKind,
        sources: Vec<MediaSource>,
        caption: Option<String>,
    },
    Cards(Vec<Card>),
    Buttons {
        text: String,
        buttons: Vec<Button>,
    },
    MediaTemplate {
        media: Media,
        buttons: Vec<Button>,
    },
    Template(Template),
    /// A text with something to tap, on a channel that has no cards or quick replies.
    Interactive {
        header: Option<Media>,
        text: String,
        action: Action,
    },
    Verbatim(Verbatim),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Buttons(Vec<Choice>),
    /// A menu that opens on a tap. It takes no header.
    List(Vec<Choice>),
    Link(Link),
    /// Slides side by side. A carousel takes no header.
    Carousel(Vec<Slide>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub title: String,
    /// Only a list shows the description.
    pub description: Option<String>,
    pub payload: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub title: String,
    pub url: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slide {
    pub image: MediaSource,
    pub text: String,
    pub link: Link,
}

/// A call that a bot wrote for Meta itself. It keeps its form, and Meta judges its window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verbatim {
    /// Only the wire adapter reads this. The other fields tell the lane what it needs.
    pub body: serde_json::Value,
    pub text: Option<String>,
    pub media_kind: Option<MediaKind>,
    /// The media that the call links to or brought along, in its order.
    pub sources: Vec<MediaSource>,
    /// Equal for two texts whose calls differ in nothing else, and that can thus be one. Media has
    /// one where a text can become its caption.
    pub join_key: Option<String>,
    /// The call has quick replies, so no text may be added after it.
    pub ends_bubble: bool,
    /// What the bot wrote in the field that would have held our tag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_tag: Option<String>,
}

impl From<Content> for Message {
    fn from(content: Content) -> Self {
        Self { content, quick_replies: Vec::new(), is_from_cards: false, void_after: None }
    }
}

/// A piece of media that must be ready before its message can leave.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MediaNeed {
    pub media: Media,
    pub form: MediaForm,
}

impl MediaNeed {
    /// Whether to send a link after its upload failed like this, since a slow photo is better than
    /// none. `refused` are the handles that Meta has turned down already.
    pub fn falls_back_to_link(&self, error: &SendError, refused: &[MediaHandle]) -> bool {
        use SendError::{Fault, MediaRefused, OutcomeUnknown, Refused};
        self.form == MediaForm::Either
            && matches!(error, Refused(_) | MediaRefused(_) | Fault(_) | OutcomeUnknown(_))
            && !refused.iter().any(|handle| matches!(handle, MediaHandle::Link(_)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MediaForm {
    Either,
    /// Cards take no uploaded id.
    LinkOnly,
    /// The media template takes no outside link.
    IdOnly,
    /// An id if one can be had, and otherwise the bot's own link, for Meta to judge.
    IdOrOwnLink,
    OwnLink,
}

/// How a call refers to a piece of media.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MediaHandle {
    Id(String),
    Link(String),
}

impl Message {
    /// The message's media, in the order in which a wire adapter expects their handles.
    pub fn media_needs(&self) -> Vec<MediaNeed> {
        let need = |kind, source: &MediaSource, form| MediaNeed {
            media: Media { kind, source: source.clone() },
            form,
        };
        match &self.content {
            Content::Media { kind, sources, .. } => {
                sources.iter().map(|source| need(*kind, source, MediaForm::Either)).collect()
            }
            Content::Cards(cards) => cards
                .iter()
                .filter_map(|card| card.image.as_ref())
                .map(|source| need(MediaKind::Image, source, MediaForm::LinkOnly))
                .collect(),
            Content::MediaTemplate { media, .. } => {
                vec![need(media.kind, &media.source, MediaForm::IdOnly)]
            }
            Content::Interactive { action: Action::Carousel(slides), .. } => slides
                .iter()
                .map(|slide| need(MediaKind::Image, &slide.image, MediaForm::LinkOnly))
                .collect(),
            Content::Interactive { header, action, .. } => {
                let by_link = matches!(action, Action::Link(_));
                let form = if by_link { MediaForm::LinkOnly } else { MediaForm::Either };
                header.iter().map(|media| need(media.kind, &media.source, form)).collect()
            }
            Content::Verbatim(call) => {
                let kind = call.media_kind.unwrap_or(MediaKind::File);
                let form = |source: &MediaSource| match source {
                    MediaSource::Url(_) if kind == MediaKind::Image => MediaForm::IdOrOwnLink,
                    MediaSource::Url(_) => MediaForm::OwnLink,
                    MediaSource::File(_) | MediaSource::Stored(_) => MediaForm::IdOnly,
                };
                call.sources.iter().map(|source| need(kind, source, form(source))).collect()
            }
            Content::Template(template) => template
                .image
                .iter()
                .map(|source| need(MediaKind::Image, source, MediaForm::Either))
                .collect(),
            Content::Text(_) | Content::Buttons { .. } => Vec::new(),
        }
    }

    /// The kind of media that Meta must process before it can show the message.
    pub fn media_kind(&self) -> Option<MediaKind> {
        match &self.content {
            Content::Media { kind, .. } => Some(*kind),
            Content::MediaTemplate { media, .. } => Some(media.kind),
            Content::Interactive { action: Action::Carousel(_), .. } => Some(MediaKind::Image),
            Content::Interactive { header, .. } => header.as_ref().map(|media| media.kind),
            Content::Verbatim(call) => call.media_kind,
            Content::Template(template) => template.image.as_ref().map(|_| MediaKind::Image),
            _ => None,
        }
    }

    /// The text that an echo of this message would hold.
    pub fn plain_text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            Content::Verbatim(call) => call.text.as_deref(),
            _ => None,
        }
    }

    pub fn kind_name(&self) -> &'static str {
        match &self.content {
            Content::Text(_) => "text",
            Content::Media { kind, .. } => kind.name(),
            Content::Cards(_) => "cards",
            Content::Buttons { .. } => "buttons",
            Content::MediaTemplate { .. } => "media_template",
            Content::Template(_) => "template",
            Content::Interactive { .. } => "interactive",
            Content::Verbatim(Verbatim { media_kind: Some(kind), .. }) => kind.name(),
            Content::Verbatim(Verbatim { text: Some(_), .. }) => "text",
            Content::Verbatim(_) => "template",
        }
    }
}
