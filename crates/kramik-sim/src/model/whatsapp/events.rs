//! WhatsApp's webhooks: customers' messages, and the statuses of the account's own.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{LateFailure, USER_ID_PREFIX, is_phone_number};
use crate::model::{ControlError, Model, image_type};
use crate::{Author, Bubble, Millis, WebhookKind};

pub(super) const DISPLAY_NUMBER: &str = "15550100000";
/// How many received messages, and how many files, an account remembers. Beyond this, the oldest is
/// forgotten.
const REMEMBERED_MAX: usize = 500_000;

/// What a number has received. Ids begin with the time, so the first is the oldest.
#[derive(Default)]
pub(in crate::model) struct Inbound {
    threads_by_message: BTreeMap<String, usize>,
    /// The key to each file's bytes, and when it was sent.
    pub(super) files: BTreeMap<String, (u64, Millis)>,
}

impl Inbound {
    pub(super) fn thread_of(&self, message_id: &str) -> Option<usize> {
        self.threads_by_message.get(message_id).copied()
    }

    pub(super) fn has_file(&self, id: &str) -> bool {
        self.files.contains_key(id)
    }
}

fn remember<T>(map: &mut BTreeMap<String, T>, id: &str, value: T) {
    map.insert(id.into(), value);
    if map.len() > REMEMBERED_MAX {
        map.pop_first();
    }
}

/// The id of the WhatsApp Business Account that holds a number.
pub(in crate::model) fn business_id(number: &str) -> String {
    format!("8{number}")
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Model {
    /// A WhatsApp customer sends a picture. Returns its media id.
    pub fn customer_sends_picture(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        bytes: Bytes,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[])?;
        let Some(mime_type) = image_type(&bytes).filter(|_| self.is_whatsapp(thread)) else {
            return Err(ControlError::Invalid(
                "this takes a WhatsApp account and a picture's bytes",
            ));
        };
        let id = self.new_id();
        let image = json!({"id": id, "mime_type": mime_type, "sha256": sha256(&bytes)});
        let file = (self.pictures.keep(bytes, None), now);
        remember(&mut self.accounts[self.threads[thread].account].whatsapp.files, &id, file);
        self.customer_acts(now, thread, "[photo]", WebhookKind::Message, json!({"image": image}));
        Ok(id)
    }

    /// `action` is what the customer did, in Messenger's terms, or under `whatsapp` in WhatsApp's own.
    pub(in crate::model) fn emit_whatsapp_message(
        &mut self,
        at: Millis,
        thread: usize,
        action: &Value,
    ) {
        let tap = action["payload"].as_str().or(action["quick_reply"]["payload"].as_str());
        let (kind, content) = match tap {
            Some(id) => {
                let title = action["title"].as_str().or(action["text"].as_str());
                (
                    "interactive",
                    json!({"type": "button_reply", "button_reply": {"id": id, "title": title}}),
                )
            }
            None if action["text"].is_string() => ("text", json!({"body": action["text"]})),
            None if action["image"].is_object() => ("image", action["image"].clone()),
            // A photo given by URL has no bytes here, so its id leads nowhere.
            None => (
                "image",
                json!({"id": self.new_id(), "mime_type": "image/jpeg", "sha256": sha256(&[])}),
            ),
        };
        let id = action["mid"].as_str().unwrap_or_default();
        let inbound = &mut self.accounts[self.threads[thread].account].whatsapp;
        remember(&mut inbound.threads_by_message, id, thread);
        let mut message =
            action.get("whatsapp").cloned().unwrap_or(json!({"type": kind, kind: content}));
        message["id"] = id.into();
        self.emit_change(at, thread, WebhookKind::Message, None, "messages", message);
    }

    pub(in crate::model) fn emit_sent(&mut self, thread: usize, bubble: &Bubble) {
        if bubble.author != Author::Person {
            return self.emit_status(bubble.timestamp, thread, WebhookKind::Echo, bubble, "sent");
        }
        let echo = json!({"from": DISPLAY_NUMBER, "id": bubble.message_id, "type": "text", "text": {"body": bubble.text}});
        self.emit_change(
            bubble.timestamp,
            thread,
            WebhookKind::Echo,
            Some(bubble),
            "message_echoes",
            echo,
        );
    }

    pub(in crate::model) fn emit_delivered(
        &mut self,
        shown_at: Millis,
        thread: usize,
        bubble: &Bubble,
    ) {
        let known = self.threads[thread].chat_open;
        let chat_open = known.unwrap_or_else(|| self.chance(self.setup.profile.chat_open_rate));
        self.threads[thread].chat_open = Some(chat_open);
        let mut read_at = shown_at;
        if !chat_open {
            self.emit_status(shown_at, thread, WebhookKind::Delivery, bubble, "delivered");
            read_at += self.draw(self.setup.profile.timings.read);
        }
        self.emit_status(read_at, thread, WebhookKind::Read, bubble, "read");
    }

    pub(super) fn emit_failed(
        &mut self,
        at: Millis,
        thread: usize,
        bubble: &Bubble,
        failure: LateFailure,
    ) {
        let (LateFailure(code, details), mut failed) = (failure, status(bubble, "failed"));
        let title = "The message was not delivered";
        failed["errors"] = json!([{"code": code, "title": title, "message": title, "error_data": {"details": details}}]);
        self.emit_change(at, thread, WebhookKind::Failed, Some(bubble), "statuses", failed);
    }

    fn emit_status(
        &mut self,
        at: Millis,
        thread: usize,
        kind: WebhookKind,
        bubble: &Bubble,
        name: &str,
    ) {
        self.emit_change(at, thread, kind, Some(bubble), "statuses", status(bubble, name));
    }

    fn emit_change(
        &mut self,
        at: Millis,
        thread: usize,
        kind: WebhookKind,
        reports_on: Option<&Bubble>,
        list: &str,
        mut item: Value,
    ) {
        let (field, phone_field, user_field) = match list {
            "messages" => ("messages", "from", "from_user_id"),
            "statuses" => ("messages", "recipient_id", "recipient_user_id"),
            _ => ("smb_message_echoes", "to", "to_user_id"),
        };
        let (customer, number) =
            (self.threads[thread].customer.as_str(), &self.account_of(thread).id);
        let mut contact =
            json!({"profile": {"name": format!("Customer {customer}")}, "user_id": customer});
        if is_phone_number(customer) {
            (item[phone_field], contact["wa_id"]) = (customer.into(), customer.into());
            contact["user_id"] = format!("{USER_ID_PREFIX}{customer}").into();
        }
        item[user_field] = contact["user_id"].clone();
        item["timestamp"] = (at / 1000).to_string().into();
        let value = json!({
            "messaging_product": "whatsapp",
            "metadata": {"display_phone_number": DISPLAY_NUMBER, "phone_number_id": number},
            "contacts": [contact],
            list: [item],
        });
        let entry =
            json!({"id": business_id(number), "changes": [{"value": value, "field": field}]});
        self.emit_entry(at, thread, kind, reports_on, field, entry);
    }
}

fn status(bubble: &Bubble, name: &str) -> Value {
    let mut status = json!({"id": bubble.message_id, "status": name});
    if let Some(data) = &bubble.metadata {
        status["biz_opaque_callback_data"] = data.as_str().into();
    }
    status
}
