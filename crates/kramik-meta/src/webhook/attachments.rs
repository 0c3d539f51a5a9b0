//! What a Messenger or Instagram message holds beside its text.

use kramik_core::event::{Attachment, AttachmentKind};
use serde_json::Value;

use crate::json::{flag, items, text};

/// The sticker ids of the small, medium and large thumbs-up.
const THUMBS_UP_STICKERS: [&str; 3] = ["369239263222822", "369239343222814", "369239383222810"];
const SHARE_IDS: [&str; 4] = ["ig_post_media_id", "reel_video_id", "story_media_id", "id"];

pub(super) fn read(message: &Value) -> Vec<Attachment> {
    let mut found: Vec<Attachment> = Vec::new();
    for raw in items(&message["attachments"]).iter().filter(|raw| !is_empty_card(raw)) {
        let products = items(&raw["payload"]["product"]["elements"]);
        if !products.is_empty() {
            found.extend(products.iter().map(product));
            continue;
        }
        let new = one(raw, message);
        // A sticker comes both as `sticker` and as `image`, and a post as `share` and as `ig_post`.
        match found.last_mut().filter(|last| new.link.is_some() && last.link == new.link) {
            Some(twin) if twin.kind == AttachmentKind::Image || new.id.is_some() => *twin = new,
            Some(_) => {}
            None => found.push(new),
        }
    }
    if found.is_empty() && flag(&message["is_unsupported"]) {
        found.push(Attachment::new(AttachmentKind::Unknown, None));
    }
    found
}

/// Whether a message holds only the card with no elements that Instagram adds after a phone number.
pub(super) fn is_only_an_empty_card(message: &Value) -> bool {
    let all = items(&message["attachments"]);
    text(&message["text"]).is_none() && !all.is_empty() && all.iter().all(is_empty_card)
}

fn is_empty_card(raw: &Value) -> bool {
    fn is_hollow(value: &Value) -> bool {
        match value {
            Value::Object(fields) => {
                fields.iter().all(|(name, value)| name == "template_type" || is_hollow(value))
            }
            Value::Array(items) => items.iter().all(is_hollow),
            other => text(other).is_none(),
        }
    }
    raw["type"] == "template" && text(&raw["title"]).is_none() && is_hollow(&raw["payload"])
}

fn product(element: &Value) -> Attachment {
    let (id, title) = (text(&element["retailer_id"]), text(&element["title"]));
    Attachment { id, title, ..Attachment::new(AttachmentKind::Product, None) }
}

fn one(raw: &Value, message: &Value) -> Attachment {
    let payload = &raw["payload"];
    let field = |name: &str| text(&payload[name]).or_else(|| text(&raw[name]));
    let sticker_id = field("sticker_id").or_else(|| text(&message["sticker_id"]));
    let kind = match (raw["type"].as_str().unwrap_or_default(), sticker_id) {
        (_, Some(id)) if THUMBS_UP_STICKERS.contains(&id.as_str()) => AttachmentKind::ThumbsUp,
        (_, Some(_)) | ("sticker" | "like_heart", _) => AttachmentKind::Sticker,
        // Meta gives no link for a picture that may be viewed once.
        ("image" | "ephemeral", _) => AttachmentKind::Image,
        ("video", _) => AttachmentKind::Video,
        ("audio", _) => AttachmentKind::Audio,
        ("file", _) => AttachmentKind::File,
        ("location", _) => AttachmentKind::Location,
        ("story_mention", _) => AttachmentKind::StoryMention,
        (
            "fallback" | "share" | "post" | "ig_post" | "reel" | "ig_reel" | "story" | "ig_story",
            _,
        ) => AttachmentKind::Share,
        _ => AttachmentKind::Unknown,
    };
    let mut attachment = Attachment::new(kind, field("url").or_else(|| field("story_media_url")));
    if kind == AttachmentKind::Share {
        attachment.id = SHARE_IDS.iter().find_map(|name| text(&payload[name]));
        attachment.title = field("title");
    }
    attachment
}
