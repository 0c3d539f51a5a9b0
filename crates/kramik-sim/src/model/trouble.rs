//! Meta's bad hours: outages, refusals that are no fault of the call, and notices about an account.

use serde_json::{Value, json};

use super::graph::Request;
use super::whatsapp::business_id;
use super::{ControlError, Model, Refusal};
use crate::{Answer, Channel, GraphCall, Millis, Outcome, Response, WebhookKind};

/// The id of the app that [`Model::other_app_takes_thread`] gives the thread to.
const OTHER_APP: u64 = 9002;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Downtime {
    pub until: Millis,
    pub symptom: Symptom,
    /// Each call takes effect, and only its answer is spoilt.
    pub delivers: bool,
    /// Typing, uploads and lookups go on working.
    pub only_messages: bool,
}

/// What a call gets during an outage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Symptom {
    /// HTTP 500 with code 2.
    #[default]
    Error,
    /// HTTP 503 with no JSON, as from a load balancer.
    Unavailable,
    Reset,
    Silence,
}

/// Refuses an account's messages with one of Meta's codes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ban {
    pub until: Millis,
    pub code: u32,
    pub subcode: Option<u32>,
    /// `None` stands for every customer.
    pub customer: Option<String>,
    /// WhatsApp accepts the message, and gives the code in a `failed` status.
    pub in_status: bool,
}

impl Model {
    /// Fails the account's calls, and those of an account linked to it. Webhooks go on.
    pub fn start_outage(&mut self, account: &str, downtime: Downtime) -> Result<(), ControlError> {
        for index in self.linked_accounts(self.account_index(account)?) {
            self.accounts[index].downtime = Some(downtime);
        }
        Ok(())
    }

    /// Replaces any earlier ban on the account.
    pub fn ban(&mut self, account: &str, ban: Ban) -> Result<(), ControlError> {
        let index = self.account_index(account)?;
        if ban.in_status && self.accounts[index].channel != Channel::WhatsApp {
            return Err(ControlError::Invalid("only WhatsApp fails a message in a status"));
        }
        self.accounts[index].ban = Some(ban);
        Ok(())
    }

    /// The customer's events come as `standby`, and sends are refused, until a hand-back.
    pub fn other_app_takes_thread(
        &mut self,
        now: Millis,
        account: &str,
        customer: &str,
    ) -> Result<(), ControlError> {
        let thread = self.begin_action(now, account, customer, &[])?;
        if self.is_whatsapp(thread) {
            return Err(ControlError::Invalid("WhatsApp has no handover"));
        }
        self.threads[thread].other_owner = Some((OTHER_APP, now));
        Ok(())
    }

    /// Tells the bot that a Page, or a WhatsApp business account, has broken a policy.
    pub fn enforce_policy(
        &mut self,
        now: Millis,
        account: &str,
        reason: &str,
    ) -> Result<(), ControlError> {
        let index = self.account_index(account)?;
        match self.accounts[index].channel {
            Channel::Instagram => return Err(ControlError::Invalid("Instagram has no such event")),
            Channel::WhatsApp => {
                let violation = json!({"violation_type": reason});
                let update = json!({"event": "ACCOUNT_VIOLATION", "violation_info": violation});
                self.emit_business_change(now, index, "account_update", update);
            }
            Channel::Messenger => {
                let notice = json!({"action": "block", "reason": reason});
                let event = json!({"recipient": {"id": account}, "timestamp": now, "policy_enforcement": notice});
                let entry = json!({"id": account, "time": now, "messaging": [event]});
                self.emit_notice(now, index, "messaging_policy_enforcement", entry);
            }
        }
        Ok(())
    }

    /// Tells the bot that a WhatsApp template is `APPROVED`, `REJECTED`, `PAUSED` and so on.
    pub fn review_template(
        &mut self,
        now: Millis,
        account: &str,
        name: &str,
        event: &str,
    ) -> Result<(), ControlError> {
        let index = self.account_index(account)?;
        if self.accounts[index].channel != Channel::WhatsApp {
            return Err(ControlError::Invalid("this takes a WhatsApp account"));
        }
        let update = json!({
            "event": event, "message_template_id": 1, "message_template_name": name,
            "message_template_language": "en", "reason": "NONE",
        });
        self.emit_business_change(now, index, "message_template_status_update", update);
        Ok(())
    }

    /// Such an event names the business account, and no number.
    fn emit_business_change(&mut self, now: Millis, account: usize, field: &str, value: Value) {
        let (id, change) =
            (business_id(&self.accounts[account].id), json!({"field": field, "value": value}));
        let entry = json!({"id": id, "time": now / 1000, "changes": [change]});
        self.emit_notice(now, account, field, entry);
    }

    fn emit_notice(&mut self, now: Millis, account: usize, field: &str, entry: Value) {
        self.advance(now);
        if let Some(webhook) = self.webhook(now, account, WebhookKind::Notice, field, entry) {
            let due = now + self.draw(self.setup.profile.timings.webhook);
            self.post_with_faults(due, webhook);
        }
    }

    /// The outage that a call meets, if any.
    pub(super) fn downtime(
        &self,
        at: Millis,
        call: &GraphCall,
        is_message: bool,
    ) -> Option<Downtime> {
        let downtime = self.accounts[self.token_owner(call.access_token()?)?].downtime?;
        (at < downtime.until && (is_message || !downtime.only_messages)).then_some(downtime)
    }

    pub(super) fn answer_in_outage(&mut self, at: Millis, symptom: Symptom) -> Answer {
        self.counters.refused += 1;
        let outcome = match symptom {
            Symptom::Error => Outcome::Response(Refusal::overloaded().into_response(false)),
            Symptom::Unavailable => {
                Outcome::Response(Response { status: 503, headers: Vec::new(), json: Value::Null })
            }
            Symptom::Reset => Outcome::Reset,
            Symptom::Silence => Outcome::NeverAnswered,
        };
        Answer { at, outcome }
    }

    pub(super) fn ban_on(&self, request: &Request, thread: usize) -> Option<&Ban> {
        let customer = &self.threads[thread].customer;
        self.accounts[request.account].ban.as_ref().filter(|ban| {
            request.arrived_at < ban.until && ban.customer.as_ref().is_none_or(|id| id == customer)
        })
    }

    pub(super) fn check_ban(&self, request: &Request, thread: usize) -> Result<(), Refusal> {
        match self.ban_on(request, thread).filter(|ban| !ban.in_status) {
            Some(ban) => Err(Refusal::new(ban.code, ban.subcode, "This message may not be sent")),
            None => Ok(()),
        }
    }
}
