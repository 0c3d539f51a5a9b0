//! Reads a bot's own call to the Send API, and writes it again for Meta.
//!
//! Only two things ever change: media goes by its uploaded id, and a message without `metadata`
//! gains our tag. Every other field reaches Meta as it came.

use kramik_core::message::{MediaHandle, Verbatim};
use kramik_core::reply::{MediaKind, MediaSource};
use kramik_core::{Address, Channel, ReplyId};
use serde_json::{Map, Value, json};

use crate::json::{flag, text};
pub use crate::send_call::{BadCall, SendCall, loose_json};
use crate::send_call::{DEEPEST_CALL, nest_bracketed_names};
use crate::whatsapp;

/// Begins the id that Kramik gives a bot for a queued message, which has no id from Meta yet.
const GIVEN_ID_PREFIX: &str = "m_kramik.";
/// The parameters that forms, and some JSON clients, send as strings of JSON.
const NESTED: [&str; 5] = ["recipient", "message", "payload", "reply_to", "thread_control"];
const LONGEST_RECIPIENT: usize = 1000;

/// JSON pointers to the fields in which a call can name one of the account's own messages.
pub const ID_PLACES: [&str; 4] =
    ["/reply_to/mid", "/payload/message_id", "/context/message_id", "/reaction/message_id"];

/// The answer that Meta would give to the call with this body.
pub fn accepted(channel: Channel, body: &Value, message_id: Option<&str>) -> Value {
    if channel == Channel::WhatsApp {
        let given = message_id.filter(|id| id.starts_with(GIVEN_ID_PREFIX));
        let given = given.map(|id| format!("{}{id}", whatsapp::ID_PREFIX));
        return whatsapp::relayed::accepted(body, given.as_deref().or(message_id));
    }
    let recipient_id = text(&body["recipient"]["id"]);
    let fields = [("recipient_id", recipient_id), ("message_id", message_id.map(str::to_owned))];
    fields.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

/// The message id that Kramik gives a bot for a reply that is still queued.
pub fn given_id(reply: &ReplyId) -> String {
    format!("{GIVEN_ID_PREFIX}{reply}")
}

pub fn reply_of_given_id(id: &str) -> Option<ReplyId> {
    id.trim_start_matches(whatsapp::ID_PREFIX).strip_prefix(GIVEN_ID_PREFIX).map(ReplyId::new)
}

/// `params` holds the query and the body, without credentials. `file` is a multipart call's bytes.
pub fn read(
    channel: Channel,
    params: Map<String, Value>,
    file: Option<MediaSource>,
) -> Result<SendCall, BadCall> {
    let call = match channel {
        Channel::WhatsApp => whatsapp::relayed::read(params)?,
        _ => read_send_api(params, file)?,
    };
    match &call {
        SendCall::Message { call, .. } if depth(&call.body) > DEEPEST_CALL => Err(BadCall::TooDeep),
        _ => Ok(call),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn read_send_api(
    mut params: Map<String, Value>,
    file: Option<MediaSource>,
) -> Result<SendCall, BadCall> {
    nest_bracketed_names(&mut params);
    for name in NESTED {
        let Some(value) = params.get_mut(name).filter(|value| !value.is_null()) else { continue };
        if let Some(Ok(parsed)) = value.as_str().map(loose_json) {
            *value = parsed;
        }
        if !value.is_object() {
            return Err(BadCall::NotAnObject(name));
        }
    }
    let body = Value::Object(params);
    let to = address(&body["recipient"]).ok_or(BadCall::NoRecipient)?;
    match (body["message"].is_null(), body["sender_action"].is_null()) {
        (true, true) => Err(BadCall::Nothing),
        (false, false) => Err(BadCall::Both),
        (true, false) => Ok(SendCall::Action { to, body }),
        (false, true) => Ok(SendCall::Message { to, call: read_message(body, file)? }),
    }
}

/// Whom a call that is no send is about.
pub fn customer_of(params: &Map<String, Value>) -> Option<Address> {
    match params.get("recipient")? {
        Value::String(json) => address(&loose_json(json).ok()?),
        recipient => address(recipient),
    }
}

fn address(recipient: &Value) -> Option<Address> {
    let fields =
        recipient.as_object().filter(|_| recipient.to_string().len() <= LONGEST_RECIPIENT)?;
    if fields.contains_key("id") {
        return text(&recipient["id"]).map(Address::Customer);
    }
    // Any other way of naming a person, such as `user_ref`, gets a lane of its own.
    let other = || (!fields.is_empty()).then(|| Address::Customer(recipient.to_string()));
    text(&recipient["comment_id"]).map(Address::Comment).or_else(other)
}

fn read_message(mut body: Value, file: Option<MediaSource>) -> Result<Verbatim, BadCall> {
    let message = &mut body["message"];
    if message
        .as_object()
        .is_none_or(|fields| fields.values().all(|value| value.is_null() || value == ""))
    {
        return Err(BadCall::EmptyMessage);
    }
    let (mut media_kind, mut sources) = (None, Vec::new());
    for (kind, attachment) in media_attachments(message) {
        media_kind = Some(kind);
        sources.extend(
            attachment["payload"]["url"].as_str().map(|url| MediaSource::Url(url.to_owned())),
        );
    }
    if let Some(file) = file {
        let (_, attachment) = media_attachments(message)
            .next()
            .filter(|_| sources.is_empty())
            .ok_or(BadCall::StrayFile)?;
        if !attachment["payload"].is_object() {
            attachment["payload"] = json!({});
        }
        // Marks the place that the uploaded id will take.
        attachment["payload"]["url"] = "".into();
        sources.push(file);
    }
    let text = message["text"].as_str().map(str::to_owned);
    let ends_bubble = !message["quick_replies"].is_null();
    Ok(Verbatim {
        join_key: text.as_ref().and_then(|_| join_key(&body)),
        body,
        text,
        media_kind,
        sources,
        ends_bubble,
        own_tag: None,
    })
}

fn media_attachments(message: &mut Value) -> impl Iterator<Item = (MediaKind, &mut Value)> {
    let fields = message.as_object_mut().into_iter().flatten();
    let attachments = fields.flat_map(|(name, value)| match (name.as_str(), value) {
        ("attachments", Value::Array(album)) => album.as_mut_slice(),
        ("attachment", single) => std::slice::from_mut(single),
        _ => &mut [],
    });
    attachments.filter_map(|attachment| {
        let name = attachment["type"].as_str()?;
        let kinds = [MediaKind::Image, MediaKind::Video, MediaKind::Audio, MediaKind::File];
        Some((kinds.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))?, attachment))
    })
}

/// Texts with equal keys may be joined into one message. A text has no key if any field belongs to
/// it alone, such as its metadata.
fn join_key(body: &Value) -> Option<String> {
    const SHARED: [&str; 4] = ["messaging_type", "tag", "notification_type", "persona_id"];
    let only = |object: &Value, allowed: &[&str]| {
        object.as_object().is_some_and(|fields| {
            fields.iter().all(|(name, value)| value.is_null() || allowed.contains(&name.as_str()))
        })
    };
    let plain = only(&body["message"], &["text", "quick_replies"])
        && only(body, &[&SHARED[..], &["recipient", "message"]].concat());
    plain.then(|| json!(SHARED.map(|name| &body[name])).to_string())
}

/// Whether the bot expects an `attachment_id` in the answer.
pub fn asks_for_attachment_id(call: &Verbatim) -> bool {
    !call.sources.is_empty() && flag(&call.body["message"]["attachment"]["payload"]["is_reusable"])
}

/// The same call with a part of its text. Only the last piece keeps the quick replies.
pub fn with_text(call: &Verbatim, piece: &str, is_last: bool) -> Verbatim {
    let mut call = Verbatim {
        text: Some(piece.to_owned()),
        ends_bubble: call.ends_bubble && is_last,
        ..call.clone()
    };
    if let Some(message) = call.body.get_mut("message").and_then(Value::as_object_mut) {
        message.insert("text".into(), piece.into());
        message.retain(|name, _| is_last || name != "quick_replies");
    }
    call
}

pub(crate) fn write(call: &Verbatim, media: &[MediaHandle], tag: Option<String>) -> Value {
    let mut body = call.body.clone();
    let message = &mut body["message"];
    let payloads = media_attachments(message)
        .filter_map(|(_, attachment)| attachment.get_mut("payload")?.as_object_mut());
    for (payload, handle) in
        payloads.filter(|payload| payload.get("url").is_some_and(Value::is_string)).zip(media)
    {
        if let MediaHandle::Id(id) = handle {
            payload.retain(|name, _| name != "url" && name != "is_reusable");
            payload.insert("attachment_id".into(), id.as_str().into());
        }
    }
    if let Some(text) = &call.text {
        message["text"] = text.as_str().into();
    }
    if let Some(tag) = tag.filter(|_| message.get("metadata").is_none_or(Value::is_null)) {
        message["metadata"] = tag.into();
    }
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(params: Value) -> Verbatim {
        match read(Channel::Messenger, params.as_object().unwrap().clone(), None) {
            Ok(SendCall::Message { call, .. }) => call,
            other => panic!("not a message: {other:?}"),
        }
    }

    #[test]
    fn fields_that_kramik_does_not_model_reach_meta_untouched() {
        let call = json!({"recipient": {"id": 7}, "persona_id": "9", "invented": [1, null],
            "message": {"text": "hi", "metadata": "mine", "also_invented": {"a": 1.5}}});
        assert_eq!(write(&message(call.clone()), &[], Some("tag".into())), call);
    }

    #[test]
    fn in_an_album_each_link_becomes_its_own_id() {
        let image = |payload| json!({"type": "IMAGE", "payload": payload});
        let album = [
            image(json!({"url": "a", "is_reusable": "true"})),
            image(json!({"attachment_id": "5"})),
            image(json!({"url": "b"})),
        ];
        let call = message(json!({"recipient": {"id": "7"}, "message": {"attachments": album}}));
        assert_eq!(call.sources, ["a", "b"].map(|url| MediaSource::Url(url.into())));
        let written =
            write(&call, &[MediaHandle::Id("1".into()), MediaHandle::Link("b".into())], None);
        assert_eq!(
            written["message"]["attachments"],
            json!([image(json!({"attachment_id": "1"})), album[1], album[2]])
        );
    }

    #[test]
    fn json_in_strings_is_opened_even_when_it_is_loose() {
        let call = message(json!({"recipient": "{id: '7'}", "message": r#"{"text": "hi"}"#}));
        assert_eq!(call.body, json!({"recipient": {"id": "7"}, "message": {"text": "hi"}}));
    }

    #[test]
    fn a_form_in_phps_bracket_notation_is_nested() {
        let call = message(
            json!({"recipient[id]": "7", "message[text]": "hi", "message[quick_replies][0][title]": "M", "message[quick_replies][1][title]": "L"}),
        );
        assert_eq!(
            call.body,
            json!({"recipient": {"id": "7"}, "message": {"text": "hi", "quick_replies": [{"title": "M"}, {"title": "L"}]}})
        );
    }

    #[test]
    fn only_texts_that_differ_in_nothing_else_can_be_joined() {
        let key = |extra: &str, value: Value| {
            let mut call = json!({"recipient": {"id": "7"}, "message": {"text": extra}});
            call[extra] = value;
            message(call).join_key
        };
        assert!(key("tag", Value::Null).is_some());
        assert_eq!(key("tag", Value::Null), key("persona_id", Value::Null));
        assert_ne!(key("tag", Value::Null), key("persona_id", json!("9")));
        assert_eq!(key("reply_to", json!({"mid": "m"})), None);
    }
}
