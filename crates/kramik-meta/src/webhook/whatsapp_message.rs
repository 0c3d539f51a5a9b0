//! What a WhatsApp customer sent.

use kramik_core::event::{Attachment, AttachmentKind, Context, CustomerMessage, Event};
use serde_json::Value;

use super::other;
use crate::json::{integer, items, text};

const MOST_FIELDS: usize = 100;

pub(super) fn read(raw: &Value, id: String) -> Event {
    let kind = raw["type"].as_str().unwrap_or_default();
    let content = &raw[kind];
    let original = || text(&content["original_message_id"]).unwrap_or_default();
    match kind {
        "reaction" => {
            let message_id = text(&content["message_id"]).unwrap_or_default();
            Event::Reaction { message_id, emoji: text(&content["emoji"]) }
        }
        "revoke" => Event::Unsent { message_id: original() },
        // An answer would reach the writer in private, where they have asked nothing.
        _ if text(&raw["group_id"]).is_some() => other("group_message"),
        "edit" => Event::Edit { message_id: original(), text: message(&content["message"]).text },
        "system" => other(kind),
        _ => {
            Event::Message(CustomerMessage { id: Some(id), context: context(raw), ..message(raw) })
        }
    }
}

fn context(raw: &Value) -> Option<Context> {
    let (referral, context) = (&raw["referral"], &raw["context"]);
    let product = text(&context["referred_product"]["product_retailer_id"]);
    let ad = |id| Context::Ad { id, title: text(&referral["headline"]), post_id: None };
    (product.map(|id| Context::Product { id }))
        .or_else(|| text(&referral["source_id"]).map(ad))
        .or_else(|| text(&context["id"]).map(|id| Context::Message { id }))
}

fn message(raw: &Value) -> CustomerMessage {
    let kind = raw["type"].as_str().unwrap_or_default();
    let content = &raw[kind];
    let choice = &content[content["type"].as_str().unwrap_or_default()];
    let (words, payload, attachments) = match kind {
        "text" => (&content["body"], None, Vec::new()),
        "button" => (&content["text"], text(&content["payload"]), Vec::new()),
        "interactive" if content["type"] == "nfm_reply" => (&Value::Null, None, vec![form(choice)]),
        "interactive" => (&choice["title"], text(&choice["id"]), Vec::new()),
        // The customer has opened the chat. Messenger's Get Started button is a tap too.
        "request_welcome" => (&Value::Null, Some(kind.to_owned()), Vec::new()),
        "order" => {
            (&content["text"], None, items(&content["product_items"]).iter().map(line).collect())
        }
        "contacts" => (&Value::Null, None, items(content).iter().map(contact).collect()),
        "location" => (&Value::Null, None, vec![location(content)]),
        _ => (
            &content["caption"],
            None,
            vec![Attachment::new(media_kind(kind), text(&content["id"]))],
        ),
    };
    let text = text(words).unwrap_or_default();
    let mut message = CustomerMessage { text, payload, attachments, ..CustomerMessage::default() };
    if message == CustomerMessage::default() {
        message.attachments.push(Attachment::new(AttachmentKind::Unknown, None));
    }
    message
}

fn media_kind(kind: &str) -> AttachmentKind {
    match kind {
        "image" => AttachmentKind::Image,
        "video" => AttachmentKind::Video,
        "audio" => AttachmentKind::Audio,
        "document" => AttachmentKind::File,
        "sticker" => AttachmentKind::Sticker,
        _ => AttachmentKind::Unknown,
    }
}

/// The line's price is left out, since the catalogue at Meta can be out of date.
fn line(item: &Value) -> Attachment {
    let quantity = integer(&item["quantity"]).and_then(|count| u32::try_from(count).ok());
    Attachment {
        id: text(&item["product_retailer_id"]),
        quantity: Some(quantity.unwrap_or(1).max(1)),
        ..Attachment::new(AttachmentKind::Product, None)
    }
}

fn with_fields<'a>(
    kind: AttachmentKind,
    fields: impl IntoIterator<Item = (&'a str, Option<String>)>,
) -> Attachment {
    let filled = fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    Attachment { fields: filled.take(MOST_FIELDS).collect(), ..Attachment::new(kind, None) }
}

fn contact(card: &Value) -> Attachment {
    let number = |it: &Value| ("phone", text(&it["phone"]).or_else(|| text(&it["wa_id"])));
    let name = ("name", text(&card["name"]["formatted_name"]));
    with_fields(
        AttachmentKind::Contact,
        [name].into_iter().chain(items(&card["phones"]).iter().map(number)),
    )
}

fn location(pin: &Value) -> Attachment {
    let degrees = |name| text(&pin[name])?.parse::<f64>().ok();
    let link = degrees("latitude").zip(degrees("longitude")).map(|(north, east)| {
        format!("https://www.google.com/maps/search/?api=1&query={north}%2C{east}")
    });
    let fields = [("place", text(&pin["name"])), ("address", text(&pin["address"]))];
    Attachment { link, ..with_fields(AttachmentKind::Location, fields) }
}

fn form(reply: &Value) -> Attachment {
    let answers = match &reply["response_json"] {
        Value::String(json) => crate::json::parse(json).unwrap_or_default(),
        answers => answers.clone(),
    };
    // An address message keeps its answers one level down.
    let answers = answers.get("values").filter(|it| it.is_object()).unwrap_or(&answers);
    let words = |value: &Value| match value {
        Value::Array(all) => Some(all.iter().filter_map(text).collect::<Vec<_>>().join(", ")),
        Value::Object(_) | Value::Bool(_) => Some(value.to_string()),
        _ => text(value),
    };
    let answers =
        answers.as_object().into_iter().flatten().filter(|(name, _)| *name != "flow_token");
    with_fields(AttachmentKind::Form, answers.map(|(name, value)| (name.as_str(), words(value))))
}
