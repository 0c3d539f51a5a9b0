//! The events of Messenger and Instagram.

use kramik_core::Address;
use kramik_core::event::{
    Attachment, AttachmentKind, Context, CustomerMessage, Echo, Event, Handover, Receipt,
    ReceiptKind, Signal,
};
use serde_json::Value;

use super::{ParsedEvent, attachments, malformed, other};
use crate::json::{self, flag, items, text};

/// Whether this is the app id of Meta's inbox for Pages or for Instagram. Meta's documentation gives
/// the Page inbox's id both with and without its last zero.
fn is_inbox(app_id: &Value) -> bool {
    text(app_id).is_some_and(|id| {
        ["263902037430900", "26390203743090", "1217981644879628"].contains(&id.as_str())
    })
}

pub(super) fn read(raw: &Value, entry_id: &str) -> ParsedEvent {
    let (sender, recipient) = (text(&raw["sender"]["id"]), text(&raw["recipient"]["id"]));
    // In an echo the account is the sender, though old samples have it the other way round.
    let from_account = sender.as_deref() == Some(entry_id)
        || flag(&raw["message"]["is_echo"]) && recipient.as_deref() != Some(entry_id);
    let (account_id, customer) =
        if from_account { (sender, recipient) } else { (recipient, sender) };

    let (identity, event) = match read_kind(raw, from_account) {
        Ok(read) => read,
        Err(problem) => return ParsedEvent { account_id, ..malformed(problem) },
    };
    if customer.is_none() && !matches!(event, Event::Other { .. }) {
        return ParsedEvent { account_id, ..malformed("the event names no customer") };
    }
    ParsedEvent {
        account_id,
        addresses: customer.map(Address::Customer).into_iter().collect(),
        stamp: json::timestamp(&raw["timestamp"]),
        identity,
        event,
    }
}

pub(super) fn read_standby(raw: &Value, entry_id: &str) -> ParsedEvent {
    let reading = read(raw, entry_id);
    ParsedEvent {
        identity: reading.identity.map(|identity| format!("standby:{identity}")),
        event: Event::Standby(Box::new(reading.event)),
        ..reading
    }
}

type Kind = Result<(Option<String>, Event), &'static str>;

fn read_kind(raw: &Value, from_account: bool) -> Kind {
    let envelope = ["sender", "recipient", "timestamp"];
    let fields = raw.as_object().ok_or("the event is not an object")?;
    let mut contents =
        fields.iter().filter(|(key, _)| !envelope.contains(&key.as_str())).peekable();
    let first_key = contents.peek().ok_or("the event has no content")?.0.clone();
    // A message or a tap can have a referral beside it, which must not hide it.
    let known = ["message", "postback"].into_iter().chain(contents.map(|(key, _)| key.as_str()));
    for key in known.filter(|&key| !raw[key].is_null()) {
        let content = &raw[key];
        let message_id = || text(&content["mid"]).ok_or("the event has no message id");
        let event = match key {
            "message" => return read_message(raw, from_account),
            "postback" => return read_postback(content),
            "delivery" => receipt(ReceiptKind::Delivered, content, raw),
            "read" => receipt(ReceiptKind::Read, content, raw),
            "reaction" => {
                let emoji = text(&content["emoji"]).or_else(|| text(&content["reaction"]));
                Event::Reaction {
                    message_id: message_id()?,
                    emoji: emoji.filter(|_| content["action"] != "unreact"),
                }
            }
            "message_edit" => Event::Edit {
                message_id: message_id()?,
                text: text(&content["text"]).unwrap_or_default(),
            },
            "referral" => referral(content).map_or_else(|| other(key), Event::Referral),
            "pass_thread_control" if is_inbox(&content["new_owner_app_id"]) => {
                Event::Handover(Handover::Taken)
            }
            "pass_thread_control" => Event::Handover(Handover::Passed),
            "take_thread_control" => Event::Handover(Handover::Taken),
            "request_thread_control" => Event::Handover(Handover::Requested),
            _ => continue,
        };
        return Ok((None, event));
    }
    Ok((None, other(first_key)))
}

fn read_message(raw: &Value, from_account: bool) -> Kind {
    let message = &raw["message"];
    if !message.is_object() {
        return Err("the message is not an object");
    }
    let id = text(&message["mid"]);
    let identity = |kind: &str| id.as_ref().map(|id| format!("{kind}:{id}"));
    if flag(&message["is_deleted"]) {
        let message_id = id.clone().ok_or("the unsent message has no id")?;
        return Ok((identity("unsent"), Event::Unsent { message_id }));
    }
    if from_account || flag(&message["is_echo"]) {
        let echo = Echo {
            message_id: id.clone().ok_or("the echo has no message id")?,
            stamp: json::timestamp(&raw["timestamp"]).ok_or("the echo has no timestamp")?,
            tag: text(&message["metadata"]),
            app_id: text(&message["app_id"]),
            from_inbox: is_inbox(&message["app_id"]),
            is_blank: text(&message["text"]).is_none() && attachments::read(message).is_empty(),
            text: text(&message["text"]),
        };
        return Ok((identity("echo"), Event::Signal(Signal::Echo(echo))));
    }
    if attachments::is_only_an_empty_card(message) {
        return Ok((identity("message"), other("empty_card")));
    }
    let reply_to = &message["reply_to"];
    let story = text(&reply_to["story"]["id"]).map(|id| Context::Story { id });
    let quoted = text(&reply_to["mid"]).map(|id| Context::Message { id });
    let mut read = CustomerMessage {
        id: id.clone(),
        text: text(&message["text"]).unwrap_or_default(),
        payload: text(&message["quick_reply"]["payload"]),
        attachments: attachments::read(message),
        context: story
            .or(quoted)
            .or_else(|| referral(&message["referral"]))
            .or_else(|| referral(&raw["referral"])),
    };
    if read.text.is_empty() && read.payload.is_none() && read.attachments.is_empty() {
        read.id.as_ref().ok_or("the message is empty")?;
        read.attachments.push(Attachment::new(AttachmentKind::Unknown, None));
    }
    Ok((identity("message"), Event::Message(read)))
}

fn read_postback(postback: &Value) -> Kind {
    if !postback.is_object() {
        return Err("the postback is not an object");
    }
    let id = text(&postback["mid"]);
    let identity = id.as_ref().map(|id| format!("postback:{id}"));
    let tap = CustomerMessage {
        id,
        text: text(&postback["title"]).unwrap_or_default(),
        payload: text(&postback["payload"]),
        attachments: Vec::new(),
        context: referral(&postback["referral"]),
    };
    Ok((identity, Event::Message(tap)))
}

fn receipt(kind: ReceiptKind, content: &Value, raw: &Value) -> Event {
    let message_ids =
        items(&content["mids"]).iter().chain([&content["mid"]]).filter_map(text).collect();
    Event::Signal(Signal::Receipt(Receipt {
        kind,
        message_ids,
        watermark: json::timestamp(&content["watermark"]),
        stamp: json::timestamp(&raw["timestamp"]),
    }))
}

fn referral(raw: &Value) -> Option<Context> {
    let ad = &raw["ads_context_data"];
    match text(&raw["ad_id"]) {
        Some(id) => {
            Some(Context::Ad { id, title: text(&ad["ad_title"]), post_id: text(&ad["post_id"]) })
        }
        None => {
            // From a Facebook Shop comes Meta's own id for a product, which only the owner can tie.
            let reference = text(&raw["ref"]).or_else(|| text(&raw["product"]["id"]));
            reference.map(|reference| Context::Link { reference })
        }
    }
}

/// Of all the changes to a Page's feed, only a new comment by somebody else concerns a chatbot.
pub(super) fn read_change(change: &Value, entry_id: &str) -> ParsedEvent {
    let Some(field) = change["field"].as_str() else { return malformed("the change has no field") };
    let value = &change["value"];
    let (comment_id, post_id, words) = match field {
        "feed" if value["item"] == "comment" && value["verb"] == "add" => {
            (&value["comment_id"], &value["post_id"], &value["message"])
        }
        "comments" | "live_comments" => (&value["id"], &value["media"]["id"], &value["text"]),
        _ => return other(field).into(),
    };
    let author = text(&value["from"]["id"]).or_else(|| text(&value["sender_id"]));
    if author.as_deref() == Some(entry_id) {
        return other("own_comment").into();
    }
    let Some(comment_id) = text(comment_id) else { return malformed("the comment has no id") };
    ParsedEvent {
        account_id: None,
        addresses: vec![Address::Comment(comment_id.clone())],
        stamp: json::timestamp(&value["created_time"]),
        identity: Some(format!("comment:{comment_id}")),
        event: Event::Comment {
            comment_id,
            post_id: text(post_id),
            text: text(words).unwrap_or_default(),
        },
    }
}
