//! A reply as callers write it. These shapes are public, and the core's types are not.

use kramik_core::compose;
use kramik_core::message;
use kramik_core::reply::{self, ButtonAction, Media, MediaKind, MediaSource, ReplyPart};
use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;

const LONGEST_URL: usize = 4096;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewReply {
    /// The id of a configured account.
    pub account: String,
    /// The customer's id, as Meta's webhooks give it. On WhatsApp, a phone number with its country
    /// code, or a user id.
    pub to: String,
    /// In the order in which the customer should see them. At most 100.
    pub parts: Vec<Part>,
    #[serde(default)]
    pub layout: Layout,
    #[serde(default)]
    pub author: Author,
    /// Never needed: Kramik adds `HUMAN_AGENT` when a person's reply requires it, and refuses any other.
    pub tag: Option<String>,
    /// The id of the customer's message that this answers. What has not left is cancelled once they write anything newer.
    pub void_after: Option<String>,
}

/// `auto` joins texts and groups photos. `card` also folds a photo, its text and its buttons into
/// one card where they fit. `as_is` makes one message of each part.
#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    #[default]
    Auto,
    Card,
    AsIs,
}

/// A person may answer for 7 days after the customer wrote, and a bot for 24 hours.
#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    #[default]
    Bot,
    Person,
}

#[derive(Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Part {
    /// Split if it is longer than the channel allows.
    Text {
        text: String,
    },
    /// Media takes either `url`, or as `upload` an id from `POST /api/v1/uploads`.
    Image {
        url: Option<String>,
        upload: Option<String>,
    },
    Video {
        url: Option<String>,
        upload: Option<String>,
    },
    Audio {
        url: Option<String>,
        upload: Option<String>,
    },
    File {
        url: Option<String>,
        upload: Option<String>,
    },
    Card {
        title: String,
        subtitle: Option<String>,
        image: Option<Source>,
        #[serde(default)]
        buttons: Vec<Button>,
    },
    /// Cards side by side, ten to a message.
    Carousel {
        cards: Vec<Card>,
    },
    /// One to three buttons, under `text` or else under the text part before them.
    Buttons {
        text: Option<String>,
        buttons: Vec<Button>,
    },
    /// Up to 13, shown with the reply's last message.
    QuickReplies {
        options: Vec<QuickReply>,
    },
    /// An image or a video with buttons and no text. Messenger only.
    MediaTemplate {
        media_type: MediaType,
        url: Option<String>,
        upload: Option<String>,
        #[serde(default)]
        buttons: Vec<Button>,
    },
    /// An approved utility template. It may be sent outside the 24-hour window.
    Template {
        name: String,
        language: String,
        #[serde(default)]
        header: Vec<TemplateParameter>,
        #[serde(default)]
        body: Vec<TemplateParameter>,
        /// The header's picture. WhatsApp only.
        image: Option<Source>,
        #[serde(default)]
        buttons: Vec<TemplateButton>,
    },
}

/// Either `url`, which is the end of a link button's address, or a reply button's `payload`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TemplateButton {
    /// Its place among the template's buttons, from 0. By default, its place in this list.
    index: Option<u8>,
    url: Option<String>,
    payload: Option<String>,
}

impl TemplateButton {
    fn placed(self, place: u8) -> Result<(u8, ButtonAction), String> {
        match (self.url, self.payload) {
            (Some(end), None) => Ok((self.index.unwrap_or(place), ButtonAction::Url(end))),
            (None, Some(payload)) => {
                Ok((self.index.unwrap_or(place), ButtonAction::Payload(payload)))
            }
            _ => Err("a template's button needs either `url` or `payload`".into()),
        }
    }
}

/// Either `url` or `upload`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Source {
    url: Option<String>,
    /// An id from `POST /api/v1/uploads`.
    upload: Option<String>,
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MediaType {
    Image,
    Video,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Card {
    /// At most 80 characters, as is the subtitle.
    title: String,
    subtitle: Option<String>,
    image: Option<Source>,
    #[serde(default)]
    buttons: Vec<Button>,
}

/// Opens `url`, or else sends back `payload`, which is the title unless it is given.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Button {
    /// At most 20 characters.
    title: String,
    payload: Option<String>,
    url: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct QuickReply {
    /// At most 20 characters.
    title: String,
    /// The title, unless it is given.
    payload: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TemplateParameter {
    /// For templates with named parameters.
    name: Option<String>,
    text: String,
}

impl From<Layout> for compose::Layout {
    fn from(layout: Layout) -> Self {
        match layout {
            Layout::Auto => Self::Auto,
            Layout::Card => Self::Card,
            Layout::AsIs => Self::AsIs,
        }
    }
}

impl From<Author> for message::Author {
    fn from(author: Author) -> Self {
        match author {
            Author::Bot => Self::Bot,
            Author::Person => Self::Person,
        }
    }
}

fn all<T, U: TryFrom<T, Error = String>>(items: Vec<T>) -> Result<Vec<U>, String> {
    items.into_iter().map(U::try_from).collect()
}

fn web_url(url: &str) -> Result<String, String> {
    let parsed = Url::parse(url)
        .ok()
        .filter(|parsed| matches!(parsed.scheme(), "http" | "https") && url.len() <= LONGEST_URL);
    parsed.map(String::from).ok_or_else(|| {
        format!("{url:.80?} is not an http or https URL of at most {LONGEST_URL} characters")
    })
}

impl TryFrom<Part> for ReplyPart {
    type Error = String;

    fn try_from(part: Part) -> Result<Self, String> {
        let media = |kind, source: Source| source.try_into().map(|source| Media { kind, source });
        let parameters = |list: Vec<TemplateParameter>| {
            list.into_iter()
                .map(|TemplateParameter { name, text }| reply::TemplateParameter { name, text })
                .collect()
        };
        let option = |QuickReply { title, payload }| reply::QuickReply {
            payload: payload.unwrap_or_else(|| title.clone()),
            title,
        };
        Ok(match part {
            Part::Text { text } => Self::Text(text),
            Part::Image { url, upload } => {
                Self::Media(media(MediaKind::Image, Source { url, upload })?)
            }
            Part::Video { url, upload } => {
                Self::Media(media(MediaKind::Video, Source { url, upload })?)
            }
            Part::Audio { url, upload } => {
                Self::Media(media(MediaKind::Audio, Source { url, upload })?)
            }
            Part::File { url, upload } => {
                Self::Media(media(MediaKind::File, Source { url, upload })?)
            }
            Part::Card { title, subtitle, image, buttons } => {
                Self::Cards(vec![Card { title, subtitle, image, buttons }.try_into()?])
            }
            Part::Carousel { cards } => Self::Cards(all(cards)?),
            Part::Buttons { text, buttons } => Self::Buttons { text, buttons: all(buttons)? },
            Part::QuickReplies { options } => {
                Self::QuickReplies(options.into_iter().map(option).collect())
            }
            Part::MediaTemplate { media_type, url, upload, buttons } => {
                let kind = match media_type {
                    MediaType::Image => MediaKind::Image,
                    MediaType::Video => MediaKind::Video,
                };
                Self::MediaTemplate {
                    media: media(kind, Source { url, upload })?,
                    buttons: all(buttons)?,
                }
            }
            Part::Template { buttons, .. } if buttons.len() > 10 => {
                return Err("a template has at most 10 buttons".into());
            }
            Part::Template { name, language, header, body, image, buttons } => {
                Self::Template(reply::Template {
                    name,
                    language,
                    header: parameters(header),
                    body: parameters(body),
                    image: image.map(Source::try_into).transpose()?,
                    buttons: buttons
                        .into_iter()
                        .zip(0..)
                        .map(|(button, place)| button.placed(place))
                        .collect::<Result<_, _>>()?,
                })
            }
        })
    }
}

impl TryFrom<Source> for MediaSource {
    type Error = String;

    fn try_from(source: Source) -> Result<Self, String> {
        match (source.url, source.upload) {
            (Some(url), None) => web_url(&url).map(Self::Url),
            (None, Some(upload)) => Ok(Self::Stored(upload)),
            _ => Err("media needs either `url` or `upload`".into()),
        }
    }
}

impl TryFrom<Card> for reply::Card {
    type Error = String;

    fn try_from(Card { title, subtitle, image, buttons }: Card) -> Result<Self, String> {
        Ok(Self {
            is_photo: false,
            title,
            subtitle,
            image: image.map(Source::try_into).transpose()?,
            buttons: all(buttons)?,
        })
    }
}

impl TryFrom<Button> for reply::Button {
    type Error = String;

    fn try_from(Button { title, payload, url }: Button) -> Result<Self, String> {
        let action = match (payload, url) {
            (Some(_), Some(_)) => {
                return Err(format!("the button {title:?} has both `payload` and `url`"));
            }
            (None, Some(url)) => ButtonAction::Url(web_url(&url)?),
            (payload, None) => ButtonAction::Payload(payload.unwrap_or_else(|| title.clone())),
        };
        Ok(Self { title, action })
    }
}
