//! The events of the WhatsApp Cloud API.

use kramik_core::event::{Echo, Event, Receipt, ReceiptKind, Signal};
use kramik_core::{Address, Timestamp};
use serde_json::{Value, json};

use super::{ParsedEvent, malformed, other, whatsapp_message};
use crate::errors::remedy;
use crate::json::{integer, items, text, timestamp};
use crate::whatsapp::TAG_FIELD;

/// Each event of a change, beside a copy of the change that holds that event alone.
pub(super) fn read(change: Value) -> Vec<(Value, ParsedEvent)> {
    let value = &change["value"];
    let account_id = text(&value["metadata"]["phone_number_id"]);
    let mut events = Vec::new();
    for list in ["messages", "statuses", "message_echoes"] {
        for raw in items(&value[list]) {
            let (phone, own_user_id) = match list {
                "messages" => ("from", "from_user_id"),
                "statuses" => ("recipient_id", "recipient_user_id"),
                _ => ("to", "to_user_id"),
            };
            let (phone, own_user_id) = (text(&raw[phone]), text(&raw[own_user_id]));
            let contact = items(&value["contacts"]).iter().find(|contact| match &phone {
                Some(_) => text(&contact["wa_id"]) == phone,
                None => text(&contact["user_id"]) == own_user_id,
            });
            let user_id = own_user_id.or_else(|| text(&contact?["user_id"]));
            let addresses: Vec<_> =
                phone.into_iter().chain(user_id).map(Address::Customer).collect();
            let stamp = timestamp(&raw["timestamp"]);
            let reading = match text(&raw["id"]) {
                None => malformed("the event has no message id"),
                Some(_) if addresses.is_empty() => malformed("the event names no customer"),
                Some(id) => {
                    // A message that was unavailable at first can come again, whole, under its id.
                    let is_stand_in = raw["type"] == "unsupported" || raw["type"] == "unknown";
                    let usual = if is_stand_in { "unsupported" } else { "message" };
                    let kind = raw["status"].as_str().unwrap_or(usual);
                    let identity = Some(format!("{kind}:{id}"));
                    let event = match list {
                        "messages" => whatsapp_message::read(raw, id),
                        "statuses" => status(raw, id, stamp),
                        _ => from_the_app(raw, id, stamp),
                    };
                    ParsedEvent { account_id: None, addresses, stamp, identity, event }
                }
            };
            let mut alone = json!({ "messaging_product": "whatsapp", "metadata": {
                "display_phone_number": text(&value["metadata"]["display_phone_number"]),
                "phone_number_id": account_id,
            }});
            if let Some(contact) = contact {
                alone["contacts"] = json!([contact]);
            }
            alone[list] = json!([raw]);
            let reading = ParsedEvent { account_id: account_id.clone(), ..reading };
            let field = change["field"].as_str().filter(|field| field.len() <= 64);
            events.push((json!({ "value": alone, "field": field.unwrap_or("messages") }), reading));
        }
    }
    if events.is_empty() {
        let event = other(change["field"].as_str().unwrap_or("change"));
        events.push((change, ParsedEvent { account_id, ..event.into() }));
    }
    events
}

/// What a person wrote in the WhatsApp Business app, on a number that also uses the API.
fn from_the_app(raw: &Value, message_id: String, stamp: Option<Timestamp>) -> Event {
    Event::Signal(Signal::Echo(Echo {
        message_id,
        stamp: stamp.unwrap_or_default(),
        from_inbox: true,
        // Tidying up an earlier message is no new word from the person.
        is_blank: raw["type"] == "revoke" || raw["type"] == "edit",
        text: text(&raw["text"]["body"]),
        ..Echo::default()
    }))
}

fn status(raw: &Value, message_id: String, stamp: Option<Timestamp>) -> Event {
    let receipt = |kind| {
        Signal::Receipt(Receipt {
            kind,
            message_ids: vec![message_id.clone()],
            watermark: None,
            stamp,
        })
    };
    Event::Signal(match raw["status"].as_str().unwrap_or_default() {
        "delivered" => receipt(ReceiptKind::Delivered),
        "read" | "played" => receipt(ReceiptKind::Read),
        "sent" => Signal::Echo(Echo {
            message_id,
            stamp: stamp.unwrap_or_default(),
            tag: text(&raw[TAG_FIELD]),
            ..Echo::default()
        }),
        "failed" => {
            let error = &raw["errors"][0];
            let reason = text(&error["error_data"]["details"]).or_else(|| text(&error["title"]));
            let reason = reason.unwrap_or_else(|| "Meta gave no reason".into());
            let code = integer(&error["code"]).unwrap_or_default();
            Signal::Failed {
                message_id,
                code,
                reason: format!(
                    "Meta accepted it, and then failed it (error {code}: {reason:.300})"
                ),
                remedy: remedy(code),
            }
        }
        unknown => return other(format!("status:{unknown}")),
    })
}
