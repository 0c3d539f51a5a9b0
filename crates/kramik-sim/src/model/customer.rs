//! What people do: customers, and whoever sits at the account's inbox.

use serde_json::{Value, json};

use super::account::Comment;
use super::{ControlError, Model};
use crate::{Author, Bubble, Channel, Millis, WebhookKind};

const TEXT_BYTES_MAX: usize = 20_000;
/// How many comments an account keeps.
const COMMENTS_MAX: usize = 200_000;

impl Model {
    /// The customer sends a text. Returns its message id.
    pub fn customer_says(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        text: &str,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[text])?;
        Ok(self.customer_acts(now, thread, text, WebhookKind::Message, json!({"text": text})))
    }

    /// The customer taps a quick reply. Returns the message id.
    pub fn customer_taps_quick_reply(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        title: &str,
        payload: &str,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[title, payload])?;
        let message = json!({"text": title, "quick_reply": {"payload": payload}});
        Ok(self.customer_acts(now, thread, title, WebhookKind::Message, message))
    }

    /// The customer taps a postback button. Returns the postback's message id.
    pub fn customer_taps_button(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        title: &str,
        payload: &str,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[title, payload])?;
        let postback = json!({"title": title, "payload": payload});
        Ok(self.customer_acts(now, thread, title, WebhookKind::Postback, postback))
    }

    /// The customer sends a photo that Meta hosts at `url`. Returns the message id.
    pub fn customer_sends_image(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        url: &str,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[url])?;
        let message = json!({"attachments": [{"type": "image", "payload": {"url": url}}]});
        Ok(self.customer_acts(now, thread, "[photo]", WebhookKind::Message, message))
    }

    /// The customer comments on a post, which allows one private reply but opens no window.
    /// Returns the comment's id.
    pub fn customer_comments(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        post: &str,
        text: &str,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[post, text])?;
        let (id, at) = (self.new_id(), now + self.setup.profile.customer_uplink_ms);
        let state = &mut self.accounts[self.threads[thread].account];
        if state.comments.len() >= COMMENTS_MAX {
            return Err(ControlError::Full("comments"));
        }
        state.comments.insert(id.clone(), Comment { thread, made_at: at, answered: false });
        let value = match state.channel {
            Channel::Messenger => json!({
                "item": "comment", "verb": "add", "comment_id": id, "post_id": post,
                "parent_id": post, "from": {"id": customer, "name": format!("Customer {customer}")},
                "message": text, "created_time": at / 1000,
            }),
            Channel::WhatsApp => return Err(ControlError::Invalid("WhatsApp has no comments")),
            Channel::Instagram => json!({
                "id": id, "text": text, "media": {"id": post, "media_product_type": "FEED"},
                "from": {"id": customer, "username": format!("customer_{customer}")},
            }),
        };
        let field = state.rules.comment_field;
        let entry = json!({"id": account, "time": at / 1000, "changes": [{"field": field, "value": value}]});
        self.emit_entry(at, thread, WebhookKind::Comment, None, field, entry);
        Ok(id)
    }

    /// A person answers from the account's inbox. Under conversation routing that takes the thread.
    /// Returns the message id.
    pub fn person_replies(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        text: &str,
    ) -> Result<String, ControlError> {
        let thread = self.begin_action(now, account, customer, &[text])?;
        if self.setup.conversation_routing
            && !self.is_whatsapp(thread)
            && self.threads[thread].owner_at(now).is_none()
        {
            let inbox = self.account_of(thread).rules.inbox_app_id;
            self.threads[thread].other_owner = Some((inbox, now));
            let change = owner_change(self.setup.app_id, inbox);
            self.emit(now, thread, WebhookKind::Handover, None, "take_thread_control", change);
        }
        let message_id = self.new_message_id(thread);
        let bubble = Bubble {
            message_id: message_id.clone(),
            author: Author::Person,
            text: Some(text.into()),
            ..Bubble::default()
        };
        self.dispatch(thread, bubble, &Value::Null, now, now);
        Ok(message_id)
    }

    /// The person at the inbox passes the thread to the bot.
    pub fn person_hands_back(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
    ) -> Result<(), ControlError> {
        let thread = self.begin_action(now, account, customer, &[])?;
        if self.is_whatsapp(thread) {
            return Err(ControlError::Invalid("WhatsApp has no handover"));
        }
        self.threads[thread].other_owner = None;
        let change = owner_change(self.account_of(thread).rules.inbox_app_id, self.setup.app_id);
        self.emit(now, thread, WebhookKind::Handover, None, "pass_thread_control", change);
        Ok(())
    }

    /// Nothing reaches the customer's screen until then, or until they next write.
    pub fn phone_offline_until(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        until: Millis,
    ) -> Result<(), ControlError> {
        let thread = self.begin_action(now, account, customer, &[])?;
        self.take_offline(thread, until.max(now));
        Ok(())
    }

    pub(super) fn begin_action(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
        texts: &[&str],
    ) -> Result<usize, ControlError> {
        self.advance(now);
        if texts.iter().any(|text| text.is_empty() || text.len() > TEXT_BYTES_MAX) {
            return Err(ControlError::Invalid("a text is 1 to 20,000 bytes long"));
        }
        if self.is_backlogged() {
            return Err(ControlError::Full("pending events"));
        }
        self.open_thread(self.account_index(account)?, customer)
    }

    pub(super) fn customer_acts(
        &mut self,
        now: Millis,
        thread: usize,
        shown_text: &str,
        kind: WebhookKind,
        mut content: Value,
    ) -> String {
        // A phone that can send is online, so what waited for it appears first.
        self.threads[thread].offline_until = None;
        self.phone_back(now, thread);

        let message_id = self.new_message_id(thread);
        let at = now + self.setup.profile.customer_uplink_ms;
        content["mid"] = json!(message_id);
        let key = if kind == WebhookKind::Postback { "postback" } else { "message" };
        if self.is_whatsapp(thread) {
            self.emit_whatsapp_message(at, thread, &content);
        } else {
            self.emit(at, thread, kind, None, key, content);
        }

        let bubble = Bubble {
            message_id: message_id.clone(),
            author: Author::Customer,
            text: Some(shown_text.into()),
            accepted_at: at,
            timestamp: at,
            ..Bubble::default()
        };
        let state = &mut self.threads[thread];
        if state.owner_at(at).is_none() {
            // Clear a lapsed owner, or this new activity would make it the owner again.
            state.other_owner = None;
        }
        state.window_opened_at = Some(at);
        state.record(&bubble);
        self.show(now, thread, bubble);
        if self.chance(self.setup.profile.offline_rate) {
            let until = now + self.draw(self.setup.profile.offline_for);
            self.take_offline(thread, until);
        }
        message_id
    }
}

fn owner_change(from: u64, to: u64) -> Value {
    json!({"previous_owner_app_id": from.to_string(), "new_owner_app_id": to.to_string()})
}
