//! Turns events into webhooks, with their delays, faults and retries.

use serde_json::{Value, json};

use super::Model;
use super::schedule::Scheduled;
use crate::webhook::encode;
use crate::{Author, Bubble, Channel, DAY_MS, HOUR_MS, Millis, Receipts, Webhook, WebhookKind};

/// The waits before each retry of a webhook; the last repeats. They are far shorter than Meta's, so
/// that a restarted bot catches up promptly.
const RETRY_WAITS_MS: [Millis; 6] = [50, 100, 250, 500, 1000, 2000];

impl Model {
    /// Reports that the bot did not answer 200. Meta tries again, and after an hour of that it
    /// unsubscribes the account. WhatsApp goes on for a week, and then drops the webhook.
    pub fn webhook_failed(&mut self, now: Millis, mut webhook: Webhook) {
        self.counters.webhook_failures += 1;
        let Ok(account) = self.account_index(&webhook.account) else { return };
        let is_whatsapp = self.accounts[account].channel == Channel::WhatsApp;
        let fields = &mut self.accounts[account].subscribed_fields;
        let failing_for = now - *webhook.first_failed_at.get_or_insert(now);
        match is_whatsapp {
            true if failing_for >= 7 * DAY_MS => return,
            false if failing_for >= HOUR_MS => fields.clear(),
            _ => {}
        }
        if !fields.is_empty() {
            let wait = RETRY_WAITS_MS[(webhook.failures as usize).min(RETRY_WAITS_MS.len() - 1)];
            webhook.failures += 1;
            self.post_at(now + wait, webhook);
        }
    }

    pub(super) fn emit_echo(&mut self, thread: usize, bubble: &Bubble, as_sent: &Value) {
        if !self.setup.profile.echoes {
            return;
        }
        if self.is_whatsapp(thread) {
            return self.emit_sent(thread, bubble);
        }
        let rules = self.account_of(thread).rules;
        let mut message = json!({"mid": bubble.message_id, "is_echo": true});
        if rules.echo_names_its_source {
            let by_person = bubble.author == Author::Person;
            message["app_id"] =
                json!(if by_person { rules.inbox_app_id } else { self.setup.app_id });
            if let Some(metadata) = &bubble.metadata {
                message["metadata"] = json!(metadata);
            }
        }
        if as_sent["attachment"]["payload"]["template_type"].is_string() {
            let payload = &as_sent["attachment"]["payload"];
            message["attachments"] = json!([{"type": "template", "payload": payload}]);
        } else if let Some(text) = &bubble.text {
            message["text"] = json!(text);
        } else {
            // Meta echoes its own copy's address, never the id or URL that was sent.
            let copies = (0..bubble.images.len()).map(|index| {
                let url = format!("https://cdn.invalid/{}/{index}", bubble.message_id);
                json!({"type": bubble.kind, "payload": {"url": url}})
            });
            message["attachments"] = copies.collect();
        }
        self.emit(bubble.timestamp, thread, WebhookKind::Echo, Some(bubble), "message", message);
    }

    pub(super) fn emit_receipts(&mut self, shown_at: Millis, thread: usize, bubble: &Bubble) {
        let receipts = self.setup.profile.receipts;
        if receipts == Receipts::None {
            return;
        }
        if self.is_whatsapp(thread) {
            return self.emit_delivered(shown_at, thread, bubble);
        }
        let read = if self.account_of(thread).rules.has_delivery_receipts {
            let mut delivery = json!({"watermark": bubble.timestamp});
            if receipts == Receipts::Full {
                delivery["mids"] = json!([bubble.message_id]);
            }
            self.emit(shown_at, thread, WebhookKind::Delivery, Some(bubble), "delivery", delivery);
            json!({"watermark": bubble.timestamp})
        } else if self.setup.profile.instagram_read_receipts {
            json!({"mid": bubble.message_id})
        } else {
            return;
        };
        let read_at = shown_at + self.draw(self.setup.profile.timings.read);
        self.emit(read_at, thread, WebhookKind::Read, Some(bubble), "read", read);
    }

    /// Sends a messaging event that happens at `at`, with `content` under `key`.
    pub(super) fn emit(
        &mut self,
        at: Millis,
        thread: usize,
        kind: WebhookKind,
        reports_on: Option<&Bubble>,
        key: &str,
        content: Value,
    ) {
        let (account, state) = (self.account_of(thread), &self.threads[thread]);
        let (sender, recipient) = match kind {
            WebhookKind::Echo => (&account.id, &state.customer),
            _ => (&state.customer, &account.id),
        };
        let mut event =
            json!({"sender": {"id": sender}, "recipient": {"id": recipient}, "timestamp": at});
        event[key] = content;
        let on_standby = kind != WebhookKind::Handover && state.owner_at(at).is_some();
        let field = match kind {
            _ if on_standby => "standby",
            WebhookKind::Message | WebhookKind::Notice => "messages",
            WebhookKind::Postback => "messaging_postbacks",
            WebhookKind::Comment => account.rules.comment_field,
            WebhookKind::Handover => account.rules.handover_field,
            WebhookKind::Echo => account.rules.echo_field,
            WebhookKind::Delivery | WebhookKind::Failed => "message_deliveries",
            WebhookKind::Read => account.rules.read_field,
        };
        let mut entry = json!({"id": account.id, "time": at});
        entry[if on_standby { "standby" } else { "messaging" }] = Value::Array(vec![event]);
        self.emit_entry(at, thread, kind, reports_on, field, entry);
    }

    pub(super) fn emit_entry(
        &mut self,
        at: Millis,
        thread: usize,
        kind: WebhookKind,
        reports_on: Option<&Bubble>,
        field: &str,
        entry: Value,
    ) {
        let state = &self.threads[thread];
        let Some(mut webhook) = self.webhook(at, state.account, kind, field, entry) else { return };
        webhook.customer.clone_from(&state.customer);
        webhook.reports_on = reports_on.map(|bubble| bubble.message_id.clone());
        let mut due = at + self.setup.profile.host_distance_ms;
        due += self.draw(self.setup.profile.timings.webhook);
        if !kind.is_signal() {
            // Only a fault reorders what a customer wrote.
            due = due.max(self.threads[thread].last_inbound_due);
            self.threads[thread].last_inbound_due = due;
        }
        self.post_with_faults(due, webhook);
    }

    /// `None` unless the account is subscribed to the field.
    pub(super) fn webhook(
        &self,
        at: Millis,
        account: usize,
        kind: WebhookKind,
        field: &str,
        entry: Value,
    ) -> Option<Webhook> {
        let account = &self.accounts[account];
        account.subscribed_fields.iter().find(|subscribed| *subscribed == field)?;
        let mut envelope = json!({"object": account.rules.webhook_object});
        envelope["entry"] = Value::Array(vec![entry]);
        Some(Webhook {
            kind,
            account: account.id.clone(),
            customer: String::new(),
            reports_on: None,
            at,
            body: encode(&envelope),
            failures: 0,
            first_failed_at: None,
            app_secret: account.app_secret.clone(),
        })
    }

    pub(super) fn post_with_faults(&mut self, mut due: Millis, webhook: Webhook) {
        let delay = self.setup.profile.webhook_late_delay;
        let lost = self.chance(self.setup.profile.webhook_lost_rate);
        if lost && webhook.kind.is_signal() {
            return;
        }
        if lost || self.chance(self.setup.profile.webhook_late_rate) {
            due += self.draw(delay);
        }
        if self.chance(self.setup.profile.webhook_doubled_rate) {
            let again = due + self.draw(delay);
            self.post_at(again, webhook.clone());
        }
        self.post_at(due, webhook);
    }

    fn post_at(&mut self, at: Millis, webhook: Webhook) {
        self.schedule.add(at, Scheduled::Post(Box::new(Webhook { at, ..webhook })));
    }
}
