//! Reads a bot's own call to `/{phone-number-id}/messages`, and writes it again for Meta.
//!
//! A picture goes by its uploaded id, and a message without callback data gains our tag. Every
//! other field reaches Meta as it came.

use kramik_core::message::{MediaHandle, Verbatim};
use kramik_core::reply::{MediaKind, MediaSource};
use serde_json::{Map, Value, json};

use super::{TAG_FIELD, address, is_phone_number, type_name};
use crate::json::{flag, text};
use crate::send_call::{BadCall, SendCall, loose_json, nest_bracketed_names};

const LONGEST_RECIPIENT: usize = 255;
const KINDS: [MediaKind; 4] =
    [MediaKind::Image, MediaKind::Video, MediaKind::Audio, MediaKind::File];

pub fn read(mut params: Map<String, Value>) -> Result<SendCall, BadCall> {
    // Marking as read, with or without typing, names a message and no customer.
    if params.get("status").is_some_and(|status| !status.is_null()) {
        return Ok(SendCall::PassThrough);
    }
    nest_bracketed_names(&mut params);
    let mut body = Value::Object(params);
    let kind = message_type(&body);
    for name in [kind.as_str(), "context"] {
        if let Some(Ok(parsed)) = body[name].as_str().map(loose_json) {
            body[name] = parsed;
        }
    }
    if !body["messaging_product"].as_str().is_some_and(|name| name.eq_ignore_ascii_case("whatsapp"))
    {
        return Err(BadCall::Missing("messaging_product, as \"whatsapp\",".into()));
    }
    let to = recipient(&body).filter(|id| id.len() <= LONGEST_RECIPIENT);
    let to = address(&to.ok_or_else(|| BadCall::Missing("to, or recipient,".into()))?);
    if !(body[&kind].is_object() || body[&kind].is_array()) {
        return Err(BadCall::Missing(format!("{kind:.40}, as a JSON object,")));
    }
    Ok(match kind.as_str() {
        // A reaction makes no bubble, and is never reported as delivered.
        "reaction" => SendCall::Action { to, body },
        _ => SendCall::Message { to, call: read_message(body, &kind) },
    })
}

fn message_type(body: &Value) -> String {
    body["type"].as_str().unwrap_or("text").to_ascii_lowercase()
}

fn recipient(body: &Value) -> Option<String> {
    text(&body["to"]).or_else(|| text(&body["recipient"]))
}

fn kind_named(name: &str) -> Option<MediaKind> {
    KINDS.into_iter().find(|&kind| type_name(kind).eq_ignore_ascii_case(name))
}

/// The kind of the message's media, and a JSON pointer to it if an uploaded id may replace its link.
fn media_of(body: &Value) -> Option<(MediaKind, Option<String>)> {
    let kind = message_type(body);
    let header_kind = |header: &Value| kind_named(header["type"].as_str()?);
    match kind.as_str() {
        "sticker" => Some((MediaKind::Image, None)),
        "interactive" if body[&kind]["type"] == "carousel" => Some((MediaKind::Image, None)),
        "interactive" => header_kind(&body[&kind]["header"]).map(|media| {
            let place = format!("/interactive/header/{}", type_name(media));
            (media, (body[&kind]["type"] == "button").then_some(place))
        }),
        "template" => {
            let components = crate::json::items(&body[&kind]["components"]);
            let media = components.iter().find_map(|one| header_kind(&one["parameters"][0]));
            media.map(|media| (media, None))
        }
        name => kind_named(name).map(|media| (media, Some(format!("/{name}")))),
    }
}

fn read_message(body: Value, kind: &str) -> Verbatim {
    let media = media_of(&body);
    let link =
        media.as_ref().and_then(|(_, place)| body.pointer(place.as_ref()?)?["link"].as_str());
    Verbatim {
        text: body["text"]["body"].as_str().filter(|_| kind == "text").map(str::to_owned),
        sources: link.map(|url| MediaSource::Url(url.to_owned())).into_iter().collect(),
        media_kind: media.map(|(kind, _)| kind),
        join_key: join_key(&body, kind),
        ends_bubble: false,
        own_tag: text(&body[TAG_FIELD]),
        body,
    }
}

/// Messages with equal keys may be joined. A message has no key if any field belongs to it alone,
/// such as its callback data. `preview_url` is in the key because a caption shows no link preview.
fn join_key(body: &Value, kind: &str) -> Option<String> {
    let only = |object: &Value, allowed: &[&str]| {
        object.as_object().is_some_and(|fields| {
            fields.iter().all(|(name, value)| value.is_null() || allowed.contains(&name.as_str()))
        })
    };
    let own_fields: &[&str] = match kind {
        "text" => &["body", "preview_url"],
        "image" | "video" | "document" => &["id", "link", "filename"],
        _ => return None,
    };
    let plain = only(&body[kind], own_fields)
        && only(body, &["messaging_product", "recipient_type", "to", "recipient", "type", kind]);
    plain.then(|| format!("preview_url={}", flag(&body[kind]["preview_url"])))
}

pub fn write(call: &Verbatim, media: &[MediaHandle], tag: String) -> Value {
    let mut body = call.body.clone();
    if let (Some((_, Some(place))), [MediaHandle::Id(id)]) = (media_of(&body), media)
        && let Some(Value::Object(reference)) = body.pointer_mut(&place)
    {
        reference.retain(|name, _| name != "link");
        reference.insert("id".into(), id.as_str().into());
    }
    let kind = message_type(&body);
    if let (Some(text), Some(Value::Object(content))) = (&call.text, body.get_mut(&kind)) {
        let field = if call.media_kind.is_some() { "caption" } else { "body" };
        content.insert(field.into(), text.as_str().into());
    }
    if body[TAG_FIELD].is_null() {
        body[TAG_FIELD] = tag.into();
    }
    body
}

/// Meta's answer to the call. Clients rely on `contacts` as much as on the id.
pub fn accepted(body: &Value, message_id: Option<&str>) -> Value {
    let input = recipient(body).unwrap_or_default();
    let to = address(&input);
    let field = if is_phone_number(to.id()) { "wa_id" } else { "user_id" };
    json!({
        "messaging_product": "whatsapp",
        "contacts": [{ "input": input, field: to.id() }],
        "messages": [{ "id": message_id }],
    })
}
