//! What a responder wants to say, before it is fitted to a channel.
//!
//! The types that a composed message shares with this module are stored as JSON.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub enum ReplyPart {
    Text(String),
    Media(Media),
    /// One card, or a carousel of several.
    Cards(Vec<Card>),
    /// Buttons under their own text, or else under the text that comes before them.
    Buttons {
        text: Option<String>,
        buttons: Vec<Button>,
    },
    /// Shown with the reply's last message, wherever they stand in the reply.
    QuickReplies(Vec<QuickReply>),
    /// An image or a video with buttons and no text.
    MediaTemplate {
        media: Media,
        buttons: Vec<Button>,
    },
    Template(Template),
}

impl ReplyPart {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// All the words that the customer would read.
    pub fn copy(&self) -> Vec<&str> {
        fn titles(buttons: &[Button]) -> impl Iterator<Item = &str> {
            buttons.iter().map(|button| button.title.as_str())
        }
        match self {
            Self::Text(text) => vec![text],
            Self::Media(_) => Vec::new(),
            Self::Cards(cards) => cards
                .iter()
                .flat_map(|card| {
                    [card.title.as_str()]
                        .into_iter()
                        .chain(card.subtitle.as_deref())
                        .chain(titles(&card.buttons))
                })
                .collect(),
            Self::Buttons { text, buttons } => {
                text.as_deref().into_iter().chain(titles(buttons)).collect()
            }
            Self::QuickReplies(options) => {
                options.iter().map(|option| option.title.as_str()).collect()
            }
            Self::MediaTemplate { buttons, .. } => titles(buttons).collect(),
            Self::Template(template) => template
                .header
                .iter()
                .chain(&template.body)
                .map(|parameter| parameter.text.as_str())
                .collect(),
        }
    }

    pub fn image(source: MediaSource) -> Self {
        Self::Media(Media { kind: MediaKind::Image, source })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Media {
    pub kind: MediaKind,
    pub source: MediaSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MediaKind {
    Image,
    Video,
    Audio,
    File,
}

impl MediaKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Video => "video",
            Self::Audio => "audio",
            Self::File => "file",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MediaSource {
    Url(String),
    /// A catalogue photo on the server's disk. No request can name one.
    File(PathBuf),
    /// Bytes in the store, by the hex SHA-256 of their content.
    Stored(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub title: String,
    pub subtitle: Option<String>,
    pub image: Option<MediaSource>,
    pub buttons: Vec<Button>,
    /// The picture is what the customer asked for. It is shown uncropped, a tap opens it, and the card
    /// does not go without it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_photo: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub title: String,
    pub action: ButtonAction,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ButtonAction {
    /// Comes back as the payload of a customer's message.
    Payload(String),
    Url(String),
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct QuickReply {
    pub title: String,
    pub payload: String,
}

/// A utility template that Meta has approved. It may be sent outside the 24-hour window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub name: String,
    pub language: String,
    pub header: Vec<TemplateParameter>,
    pub body: Vec<TemplateParameter>,
    /// In place of a header of text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<MediaSource>,
    /// Each with its place among the template's buttons. A link is only the end of its address.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub buttons: Vec<(u8, ButtonAction)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TemplateParameter {
    /// Set for templates with named parameters.
    pub name: Option<String>,
    pub text: String,
}
