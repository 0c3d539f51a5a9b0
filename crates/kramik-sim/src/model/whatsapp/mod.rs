//! The WhatsApp Cloud API. A 200 means only "accepted": a closed window or a bad link is reported
//! afterwards, in a `failed` status.

mod events;
mod media;
mod message;

use serde_json::{Value, json};

pub(super) use self::events::{Inbound, business_id};
pub(crate) use self::media::DOWNLOAD_PATH;
use super::graph::{Request, id_text, keyword};
use super::schedule::Scheduled;
use super::{Model, Refusal};
use crate::{Answer, Channel, DAY_MS, Method, Millis, Outcome};

const PAIR_INTERVAL_MS: Millis = 6000;
/// This prefix and a phone number make the business-scoped user id of that number's owner.
const USER_ID_PREFIX: &str = "NP.";

/// Why an accepted message is never delivered.
struct LateFailure(u32, &'static str);

/// A customer whose id is not all digits hides their number, and has only that user id.
fn is_phone_number(customer: &str) -> bool {
    !customer.is_empty() && customer.bytes().all(|byte| byte.is_ascii_digit())
}

fn check_product(params: &Value) -> Result<(), Refusal> {
    match keyword(&params["messaging_product"]).as_str() {
        "whatsapp" => Ok(()),
        _ => Err(Refusal::bad_param("The parameter messaging_product is required")),
    }
}

impl Model {
    /// The number that a path names, or else the token's own if it is WhatsApp's alone.
    pub(super) fn addressed_number(&self, object: &str, request: &Request) -> Option<usize> {
        let is_number = |&index: &usize| self.accounts[index].channel == Channel::WhatsApp;
        let mut numbers = self.linked_accounts(request.account).into_iter().filter(is_number);
        let named = |&index: &usize| {
            self.accounts[index].id == object || self.accounts[index].whatsapp.has_file(object)
        };
        numbers.find(named).or(Some(request.account).filter(is_number))
    }

    pub(super) fn route_whatsapp(
        &mut self,
        object: &str,
        edge: &[&str],
        request: &Request,
    ) -> Result<Answer, Refusal> {
        let account = &self.accounts[request.account];
        let json = match (request.call.method, object == account.id, edge) {
            (Method::Post, true, ["messages"]) => return self.whatsapp_send(request),
            (Method::Post, true, ["media"]) if self.setup.profile.uploads_fail => {
                return Err(Refusal::new(131_053, None, "Media upload error"));
            }
            (Method::Post, true, ["media"]) => return self.whatsapp_upload(request),
            (Method::Get, true, []) => json!({
                "id": account.id, "verified_name": account.name,
                "display_phone_number": events::DISPLAY_NUMBER, "quality_rating": "GREEN",
            }),
            (Method::Get, false, []) if object == "app" => {
                json!({"id": self.setup.app_id.to_string()})
            }
            (Method::Get, false, []) => self.media_link(object, request)?,
            (Method::Post, false, ["subscribed_apps"])
                if object == events::business_id(&account.id) =>
            {
                json!({"success": true})
            }
            (_, false, ["message_templates"]) if object == events::business_id(&account.id) => {
                self.message_templates(request)?
            }
            _ => return Err(Refusal::no_such_object()),
        };
        Ok(Answer::ok(request.accepted_at, json))
    }

    fn whatsapp_send(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let params = request.params;
        check_product(params)?;
        self.check_rate(request)?;
        if !params["status"].is_null() {
            return self.mark_read(request);
        }
        let mut bubble = message::read(params, &self.accounts[request.account].templates)?;
        let (input, thread) = self.whatsapp_recipient(request)?;
        let customer = &self.threads[thread].customer;
        let id_field = if is_phone_number(customer) { "wa_id" } else { "user_id" };
        let contact = json!({"input": input, id_field: customer});
        let id = self.new_message_id(thread);
        let json = json!({"messaging_product": "whatsapp", "contacts": [contact], "messages": [{"id": id}]});
        let Some(bubble) = &mut bubble else { return Ok(Answer::ok(request.accepted_at, json)) };
        bubble.message_id = id;

        self.check_ban(request, thread)?;
        let banned = self
            .ban_on(request, thread)
            .map(|ban| LateFailure(ban.code, "This message may not be sent"));
        let media_failure = self.resolve_whatsapp_media(request, bubble)?;
        self.charge_pair(request.arrived_at, thread)?;
        if self.chance(self.setup.profile.reset_before_delivery_rate) {
            return Ok(Answer { at: request.accepted_at, outcome: Outcome::Reset });
        }
        let opened_at = self.threads[thread].window_opened_at;
        let may_send = keyword(&params["type"]) == "template"
            || opened_at.is_some_and(|at| request.arrived_at - at <= DAY_MS);
        let closed =
            LateFailure(131_047, "More than 24 hours have passed since the customer wrote");
        if let Some(failure) = banned.or((!may_send).then_some(closed)).or(media_failure) {
            let at = request.accepted_at + self.draw(self.setup.profile.timings.fetch);
            self.emit_failed(at, thread, bubble, failure);
            return Ok(Answer::ok(request.accepted_at, json));
        }
        let bubble = std::mem::take(bubble);
        let at = self.dispatch(thread, bubble, params, request.arrived_at, request.accepted_at);
        Ok(Answer { at, outcome: self.outcome_of_delivered(request, at, json) })
    }

    /// Anyone with a number can be written to. A user id must be one that Meta gave out.
    fn whatsapp_recipient(&mut self, request: &Request) -> Result<(String, usize), Refusal> {
        let invalid = |what: &str| Refusal::new(131_009, None, format!("The {what} is not valid"));
        let (input, customer) =
            match (id_text(&request.params["to"]), id_text(&request.params["recipient"])) {
                (Some(to), _) => {
                    let digits = to.replace(['+', '-', '(', ')', ' '], "");
                    (
                        to,
                        Some(digits)
                            .filter(|digits| is_phone_number(digits))
                            .ok_or_else(|| invalid("phone number in `to`"))?,
                    )
                }
                (None, Some(user)) => {
                    let known = |id: &&str| self.find_thread(request.account, id).is_some();
                    let own = Some(user.as_str()).filter(|id| !is_phone_number(id));
                    let own = own.filter(|id| self.setup.accept_any_recipient || known(id));
                    let customer = user.strip_prefix(USER_ID_PREFIX).filter(known).or(own);
                    let customer =
                        customer.ok_or_else(|| invalid("user id in `recipient`"))?.to_owned();
                    (user, customer)
                }
                (None, None) => return Err(Refusal::bad_param("The parameter to is required")),
            };
        let is_new = self.find_thread(request.account, &customer).is_none();
        let thread =
            self.open_thread(request.account, &customer).map_err(|_| invalid("recipient"))?;
        if is_new && self.setup.accept_any_recipient {
            self.threads[thread].window_opened_at = Some(request.arrived_at);
        }
        Ok((input, thread))
    }

    fn charge_pair(&mut self, at: Millis, thread: usize) -> Result<(), Refusal> {
        let used_until = self.threads[thread].pair_quota_used_until.max(at) + PAIR_INTERVAL_MS;
        if used_until - at > PAIR_INTERVAL_MS * Millis::from(self.setup.profile.pair_burst) {
            return Err(Refusal::new(131_056, None, "Too many messages to this customer"));
        }
        self.threads[thread].pair_quota_used_until = used_until;
        Ok(())
    }

    fn mark_read(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let params = request.params;
        let typing = &params["typing_indicator"];
        if params["status"] != "read" || !(typing.is_null() || typing["type"] == "text") {
            return Err(Refusal::bad_param(
                "Give status \"read\", and a typing_indicator of type \"text\"",
            ));
        }
        let message_id = params["message_id"].as_str().unwrap_or_default();
        let Some(thread) = self.accounts[request.account].whatsapp.thread_of(message_id) else {
            return Err(Refusal::new(131_009, None, "The message_id is not a customer's message"));
        };
        if !typing.is_null() {
            let last_mile = self.draw(self.setup.profile.timings.last_mile);
            let at = request.accepted_at + last_mile + self.setup.profile.customer_downlink_ms;
            self.schedule.add(at, Scheduled::Typing { thread, on: true });
        }
        Ok(Answer::ok(request.accepted_at, json!({"success": true})))
    }
}
