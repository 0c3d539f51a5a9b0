//! Writes the bodies of sends and of the typing call.

use kramik_core::Address;
use kramik_core::lane::Part;
use kramik_core::message::{Action, Choice, Content, Link, MediaHandle, Slide};
use kramik_core::reply::{Media, MediaKind};
use serde_json::{Value, json};

use super::{TAG_FIELD, is_phone_number, relayed, type_name};
use crate::template::for_whatsapp;

/// The label of the button that opens a list.
const LIST_BUTTON: &str = "Options";

pub fn send(to: &Address, part: &Part, media: &[MediaHandle]) -> Value {
    let (kind, content) = match &part.message.content {
        Content::Verbatim(call) => return relayed::write(call, media, part.tag()),
        Content::Text(text) => ("text", json!({ "body": text })),
        Content::Media { kind, caption, .. } => {
            let mut content = reference(media.first());
            if let Some(caption) = caption {
                content["caption"] = caption.as_str().into();
            }
            (type_name(*kind), content)
        }
        Content::Template(template) => (
            "template",
            for_whatsapp(template, media.first().map(|it| header(MediaKind::Image, Some(it)))),
        ),
        Content::Interactive { header, text, action } => {
            ("interactive", interactive(header.as_ref(), text, action, media))
        }
        // The composer makes none of these for WhatsApp. If one was stored anyway, Meta refuses it.
        Content::Cards(_) | Content::Buttons { .. } | Content::MediaTemplate { .. } => {
            (part.message.kind_name(), json!({}))
        }
    };
    // Without its `+`, Meta may put the business's own country code before a number.
    let (field, recipient) = match to.id() {
        number if is_phone_number(number) => ("to", format!("+{number}")),
        user_id => ("recipient", user_id.to_owned()),
    };
    json!({
        "messaging_product": "whatsapp",
        "recipient_type": "individual",
        field: recipient,
        "type": kind,
        kind: content,
        TAG_FIELD: part.tag(),
    })
}

/// The typing call, which also marks the customer's message as read.
pub fn typing(message_id: &str) -> Value {
    json!({
        "messaging_product": "whatsapp",
        "status": "read",
        "message_id": message_id,
        "typing_indicator": { "type": "text" },
    })
}

pub fn missing_file_name(body: &mut Value) -> Option<&mut Value> {
    let place =
        if body["type"] == "document" { "/document" } else { "/interactive/header/document" };
    let document = body.pointer_mut(place)?.as_object_mut()?;
    (!document.contains_key("filename"))
        .then(|| document.entry("filename").or_insert("file".into()))
}

fn reference(handle: Option<&MediaHandle>) -> Value {
    match handle {
        Some(MediaHandle::Id(id)) => json!({ "id": id }),
        Some(MediaHandle::Link(url)) => json!({ "link": url }),
        None => json!({}),
    }
}

fn header(kind: MediaKind, handle: Option<&MediaHandle>) -> Value {
    json!({ "type": type_name(kind), type_name(kind): reference(handle) })
}

fn interactive(above: Option<&Media>, text: &str, action: &Action, media: &[MediaHandle]) -> Value {
    let (kind, action) = match action {
        Action::Buttons(choices) => {
            let button = |choice| json!({ "type": "reply", "reply": row(choice) });
            ("button", json!({ "buttons": choices.iter().map(button).collect::<Value>() }))
        }
        Action::List(choices) => {
            let rows: Value = choices.iter().map(row).collect();
            ("list", json!({ "button": LIST_BUTTON, "sections": [{ "rows": rows }] }))
        }
        Action::Link(link) => ("cta_url", open(link)),
        Action::Carousel(slides) => {
            let card = |(index, slide): (usize, &Slide)| {
                json!({
                    "card_index": index,
                    "type": "cta_url",
                    "header": header(MediaKind::Image, media.get(index)),
                    "body": { "text": slide.text },
                    "action": open(&slide.link),
                })
            };
            ("carousel", json!({ "cards": slides.iter().enumerate().map(card).collect::<Value>() }))
        }
    };
    let mut message = json!({ "type": kind, "body": { "text": text }, "action": action });
    if let Some(above) = above {
        message["header"] = header(above.kind, media.first());
    }
    message
}

fn row(choice: &Choice) -> Value {
    let mut row = json!({ "id": choice.payload, "title": choice.title });
    if let Some(description) = &choice.description {
        row["description"] = description.as_str().into();
    }
    row
}

fn open(link: &Link) -> Value {
    json!({ "name": "cta_url", "parameters": { "display_text": link.title, "url": link.url } })
}
