//! What happens in a conversation, in terms that do not depend on the channel.
//!
//! These types are stored as JSON. A new field needs a default, and a name never changes.

use serde::{Deserialize, Serialize};

use crate::Timestamp;
use crate::picture::PhotoMatches;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The customer wrote, sent something or tapped a button.
    Message(CustomerMessage),
    /// News of a message that the account sent.
    Signal(Signal),
    /// The customer came back through an ad or a link, and has not written yet.
    Referral(Context),
    /// `emoji` is `None` when a reaction is taken away.
    Reaction {
        message_id: String,
        emoji: Option<String>,
    },
    Edit {
        message_id: String,
        text: String,
    },
    Unsent {
        message_id: String,
    },
    /// Somebody other than the account commented under a post.
    Comment {
        comment_id: String,
        post_id: Option<String>,
        text: String,
    },
    Handover(Handover),
    /// Seen while another app owns the thread, so never answered.
    Standby(Box<Event>),
    /// Well formed, but of a kind that calls for no action here.
    Other {
        kind: String,
    },
    Malformed {
        problem: String,
    },
}

impl Event {
    /// Whether the event opens the 24-hour messaging window.
    pub fn opens_window(&self) -> bool {
        match self {
            Self::Message(_) | Self::Referral(_) | Self::Reaction { emoji: Some(_), .. } => true,
            Self::Standby(event) => event.opens_window(),
            _ => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct CustomerMessage {
    /// Meta's id for the message. A button tap can lack one.
    pub id: Option<String>,
    /// What was typed, or the title of the button that was tapped.
    pub text: String,
    /// The payload of a tapped button or quick reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<Context>,
}

impl CustomerMessage {
    pub fn typed(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The text, and what the attachments say.
    pub fn words(&self) -> String {
        let all =
            [self.text.clone()].into_iter().chain(self.attachments.iter().map(Attachment::words));
        all.filter(|words| !words.is_empty()).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Attachment {
    pub kind: AttachmentKind,
    /// A URL, a media id, or the name of a website's upload.
    pub link: Option<String>,
    /// The id of a shared post or story, or the seller's own id for a product.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The caption of a shared post, or the name of a product or a page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// How many of a product the customer put in a cart.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<u32>,
    /// The named values of a contact card, a location or a form.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<(String, String)>,
    /// Set once a picture has been compared with the shop's photos.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub matches: Option<PhotoMatches>,
}

impl Attachment {
    pub fn new(kind: AttachmentKind, link: Option<String>) -> Self {
        Self {
            kind,
            link,
            id: None,
            title: None,
            quantity: None,
            fields: Vec::new(),
            matches: None,
        }
    }

    /// The link, if the file is the customer's own. Meta forbids storing copies of story media.
    pub fn own_file(&self) -> Option<&str> {
        use AttachmentKind::{Audio, File, Image, Video};
        self.link.as_deref().filter(|_| matches!(self.kind, Image | Audio | File | Video))
    }

    /// What the attachment says, for a person to read. Empty for a picture or a file.
    pub fn words(&self) -> String {
        let name = self.title.as_ref().or(self.id.as_ref());
        let count = self.quantity.map(|count| format!(" x {count}")).unwrap_or_default();
        let fields = self.fields.iter().map(|(name, value)| format!("{name}: {value}"));
        let all = name.map(|name| format!("{name}{count}")).into_iter().chain(fields);
        all.collect::<Vec<_>>().join(", ")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttachmentKind {
    Image,
    Video,
    Audio,
    File,
    Sticker,
    ThumbsUp,
    Location,
    /// A post, reel or link that the customer passed on.
    Share,
    StoryMention,
    /// An item of the account's catalogue at Meta, alone or as a line of a cart.
    Product,
    Contact,
    /// The answers to a WhatsApp Flow.
    Form,
    Unknown,
}

/// What the customer was looking at when they wrote.
#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Context {
    Message {
        id: String,
    },
    Story {
        id: String,
    },
    Ad {
        id: String,
        title: Option<String>,
        post_id: Option<String>,
    },
    /// The `ref` of an m.me or ig.me link.
    Link {
        reference: String,
    },
    /// `id` is the seller's own: a product's id or a variant's code.
    Product {
        id: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// Meta has the message. The customer's phone may not.
    Echo(Echo),
    Receipt(Receipt),
    /// Meta accepted the message, and later gave up on it.
    Failed {
        message_id: String,
        code: i64,
        reason: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        remedy: Option<Remedy>,
    },
}

/// What would let a message that failed late go through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    UploadAgain,
    Wait,
    /// Nothing will go through until the operator acts.
    MendAccount,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Echo {
    pub message_id: String,
    /// When Meta sent the message, on Meta's clock.
    pub stamp: Timestamp,
    /// The string that the sender attached, on channels that return it.
    pub tag: Option<String>,
    pub app_id: Option<String>,
    /// It was sent from Meta's own inbox for the Page or the Instagram account.
    pub from_inbox: bool,
    /// It shows nothing, like the empty card that Instagram adds after a phone number.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_blank: bool,
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub kind: ReceiptKind,
    pub message_ids: Vec<String>,
    /// Covers every message stamped at or before it, on Meta's clock.
    pub watermark: Option<Timestamp>,
    /// When the message was delivered or read, on Meta's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReceiptKind {
    Delivered,
    Read,
}

/// A change, or a requested change, in which app owns the thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Handover {
    Passed,
    Taken,
    Requested,
}

impl Echo {
    /// Whether a message from the account came too soon after the customer's for a person to have
    /// written it. Meta's instant replies do. Both stamps are Meta's.
    pub fn is_instant(echo: Timestamp, heard: Timestamp) -> bool {
        heard <= echo && echo <= heard + std::time::Duration::from_secs(2)
    }
}
