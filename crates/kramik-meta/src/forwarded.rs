//! Rewrites a webhook for the user's bot, so that it reads as if the bot had called Meta directly.

use std::fmt::Write;

use kramik_core::lane::TAG_PREFIX;
use kramik_core::{Channel, Timestamp};
use serde_json::{Value, json};

use crate::whatsapp;

/// JSON pointers to the fields in which an event can name one of the account's messages.
const ID_PLACES: [&str; 4] =
    ["/message/mid", "/message/reply_to/mid", "/read/mid", "/reaction/mid"];
const CHANGE: &str = "/entry/0/changes/0/value";

/// `body` holds one event. `given_ids` maps one of Meta's message ids to the ids that the bot was
/// given for it, if it was given any. A body that needs no change keeps its exact bytes.
pub fn as_the_bot_knows_it(body: &str, given_ids: impl Fn(&str) -> Option<Vec<String>>) -> String {
    let Ok(original) = serde_json::from_str::<Value>(body) else { return body.to_owned() };
    let mut webhook = original.clone();
    for section in ["/entry/0/messaging/0", "/entry/0/standby/0"] {
        let Some(event) = webhook.pointer_mut(section) else { continue };
        if let Some(Value::Object(message)) = event.get_mut("message") {
            message.retain(|name, value| {
                name != "metadata" || !value.as_str().is_some_and(|tag| tag.starts_with(TAG_PREFIX))
            });
        }
        let given = |id: &Value| given_ids(id.as_str()?);
        for place in ID_PLACES {
            if let Some(id) = event.pointer_mut(place)
                && let Some(last) = given(id).and_then(|mut ids| ids.pop())
            {
                *id = last.into();
            }
        }
        if let Some(Value::Array(ids)) = event.pointer_mut("/delivery/mids") {
            let expand = |id: &Value| {
                given(id).map_or_else(
                    || vec![id.clone()],
                    |ids| ids.into_iter().map(Value::from).collect(),
                )
            };
            *ids = ids.iter().flat_map(expand).collect();
        }
    }
    if let Some(change) = webhook.pointer_mut(CHANGE) {
        translate_whatsapp(change, given_ids);
    }
    if webhook == original { body.to_owned() } else { escaped_like_meta(&webhook.to_string()) }
}

fn translate_whatsapp(change: &mut Value, given_ids: impl Fn(&str) -> Option<Vec<String>>) {
    let given = |id: &Value| {
        let ids = given_ids(id.as_str()?)?.into_iter();
        Some(ids.map(|id| format!("{}{id}", whatsapp::ID_PREFIX)).collect::<Vec<_>>())
    };
    for place in ["/messages/0/context/id", "/messages/0/reaction/message_id"] {
        if let Some(id) = change.pointer_mut(place)
            && let Some(last) = given(id).and_then(|mut ids| ids.pop())
        {
            *id = last.into();
        }
    }
    let Some(Value::Object(status)) = change.pointer_mut("/statuses/0") else { return };
    status.retain(|name, value| {
        name != whatsapp::TAG_FIELD
            || !value.as_str().is_some_and(|tag| tag.starts_with(TAG_PREFIX))
    });
    if let Some(ids) = status.get("id").and_then(given) {
        let copy = |id: String| {
            let mut copy = status.clone();
            copy.insert("id".into(), id.into());
            copy
        };
        change["statuses"] = ids.into_iter().map(copy).collect();
    }
}

/// Splits a WhatsApp body into one body for each status, because some libraries read only the first.
/// A forwarded body has several statuses when several of the bot's messages were joined into one.
pub fn one_event_each(body: &str) -> Vec<String> {
    let place = format!("{CHANGE}/statuses");
    let webhook: Value = serde_json::from_str(body).unwrap_or_default();
    let statuses = webhook.pointer(&place).and_then(Value::as_array);
    let Some(statuses) = statuses.filter(|statuses| statuses.len() > 1) else {
        return vec![body.to_owned()];
    };
    let alone = |status: &Value| {
        let mut webhook = webhook.clone();
        *webhook.pointer_mut(&place)? = json!([status]);
        Some(escaped_like_meta(&webhook.to_string()))
    };
    statuses.iter().filter_map(alone).collect()
}

/// The app that Meta names when a person in its own inbox has the thread.
const INBOX_APP: &str = "263902037430900";

/// Where a webhook holds a customer's text, if that is all that the message is.
fn plain_text_place(webhook: &Value) -> Option<&'static str> {
    let has_only = |place: &str, keys: &[&str]| {
        webhook.pointer(place).and_then(Value::as_object).is_some_and(|it| {
            it.contains_key("text") && it.keys().all(|key| keys.contains(&key.as_str()))
        })
    };
    if has_only("/entry/0/messaging/0/message", &["mid", "text", "seq", "nlp"]) {
        return Some("/entry/0/messaging/0/message/text");
    }
    let keys = ["from", "from_user_id", "from_parent_user_id", "id", "timestamp", "type", "text"];
    has_only("/entry/0/changes/0/value/messages/0", &keys)
        .then_some("/entry/0/changes/0/value/messages/0/text/body")
}

/// The text, if the webhook is a typed message that quotes nothing and can be joined to others.
pub fn plain_text(body: &str) -> Option<String> {
    let webhook: Value = serde_json::from_str(body).ok()?;
    Some(webhook.pointer(plain_text_place(&webhook)?)?.as_str()?.to_owned())
}

/// A webhook that has a [`plain_text`], with another in its place.
pub fn with_text(body: &str, text: &str) -> String {
    let mut webhook: Value = serde_json::from_str(body).unwrap_or_default();
    plain_text_place(&webhook)
        .and_then(|place| webhook.pointer_mut(place))
        .into_iter()
        .for_each(|it| *it = text.into());
    escaped_like_meta(&webhook.to_string())
}

/// A customer's message as Meta passes it on while another app has the thread. WhatsApp has no such form.
pub fn on_standby(body: &str) -> String {
    let mut webhook: Value = serde_json::from_str(body).unwrap_or_default();
    let Some(entry) = webhook.pointer_mut("/entry/0").and_then(Value::as_object_mut) else {
        return body.to_owned();
    };
    let Some(events) = entry.shift_remove("messaging") else { return body.to_owned() };
    entry.insert("standby".into(), events);
    escaped_like_meta(&webhook.to_string())
}

/// The handover webhook that says a person has taken the thread, or has passed it back.
pub fn handover(
    channel: Channel,
    account: &str,
    customer: &str,
    now: Timestamp,
    is_taken: bool,
) -> Option<String> {
    let object = match channel {
        Channel::Messenger => "page",
        Channel::Instagram => "instagram",
        _ => return None,
    };
    let (kind, detail) = match is_taken {
        true => {
            ("take_thread_control", json!({ "new_owner_app_id": INBOX_APP, "metadata": "kramik" }))
        }
        false => (
            "pass_thread_control",
            json!({ "previous_owner_app_id": INBOX_APP, "metadata": "kramik" }),
        ),
    };
    let event = json!({ "sender": { "id": customer }, "recipient": { "id": account }, "timestamp": now.millis(), kind: detail });
    Some(json!({ "object": object, "entry": [{ "id": account, "time": now.millis(), "messaging": [event] }] }).to_string())
}

/// Escapes non-ASCII text as Meta does. Some libraries do that to a body before checking its signature.
fn escaped_like_meta(json: &str) -> String {
    json.encode_utf16().fold(String::new(), |mut escaped, unit| {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
            _ => write!(escaped, "\\u{unit:04x}").expect("writing to a string cannot fail"),
        }
        escaped
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forwarded(event: &str) -> String {
        let (head, tail) = (r#"{"entry":[{"messaging":["#, "]}]}");
        let given = |id: &str| (id == "real").then(|| vec!["one".into(), "two".into()]);
        as_the_bot_knows_it(&format!("{head}{event}{tail}"), given)
            .trim_start_matches(head)
            .trim_end_matches(tail)
            .to_owned()
    }

    #[test]
    fn our_tag_is_taken_out_and_the_bots_own_metadata_is_not() {
        assert_eq!(
            forwarded(r#"{"message":{"text":"हो🙏","metadata":"kramik:r:0"}}"#),
            r#"{"message":{"text":"\u0939\u094b\ud83d\ude4f"}}"#
        );
        let own = r#"{"message": {"text":"a\/b","metadata":"mine"}}"#;
        assert_eq!(forwarded(own), own);
    }

    #[test]
    fn a_receipt_for_joined_texts_names_each_of_them() {
        assert_eq!(
            forwarded(r#"{"delivery":{"mids":["other","real"]}}"#),
            r#"{"delivery":{"mids":["other","one","two"]}}"#
        );
    }
}
