//! The Send API: who may be written to, when, and what the caller is told.

use serde_json::{Value, json};

use super::graph::{Request, id_text, keyword};
use super::message::read_message;
use super::schedule::Scheduled;
use super::{Model, Refusal};
use crate::{Answer, Channel, DAY_MS, Outcome};

const PRIVATE_REPLY_DAYS: i64 = 7;
const HUMAN_AGENT_DAYS: i64 = 7;
const WHATSAPP_CALLS_PER_SECOND: u32 = 80;

impl Model {
    pub(super) fn send(&mut self, request: &Request) -> Result<Answer, Refusal> {
        self.check_rate(request)?;
        let params = request.params;
        match (params["message"].is_null(), params["sender_action"].is_null()) {
            (false, true) => self.send_message(request),
            (true, false) => self.sender_action(request),
            (true, true) => Err(Refusal::bad_param("Give a message or a sender_action")),
            (false, false) => {
                let reason = "A message and a sender_action cannot go in one call";
                Err(Refusal::bad_param_with(2_018_014, reason))
            }
        }
    }

    pub(super) fn check_rate(&mut self, request: &Request) -> Result<(), Refusal> {
        if self.is_backlogged() {
            return Err(Refusal::overloaded());
        }
        let at = request.arrived_at;
        if self.accounts[request.account].throttled_until <= at
            && self.chance(self.setup.profile.rate_limit_rate)
        {
            let until = at + self.draw(self.setup.profile.rate_limit_for);
            self.accounts[request.account].throttled_until = until;
        }
        let account = &mut self.accounts[request.account];
        let wait_ms = account.throttled_until.saturating_sub(at).max(0);
        let limit = self.setup.profile.calls_per_second;
        if account.channel == Channel::WhatsApp {
            let limit = limit.map(|limit| limit.min(WHATSAPP_CALLS_PER_SECOND));
            let admitted = wait_ms == 0 && account.send_meter.admits(at, limit);
            return admitted
                .then_some(())
                .ok_or_else(|| Refusal::new(130_429, None, "Rate limit hit"));
        }
        if wait_ms > 0 || !account.send_meter.admits(at, limit) {
            return Err(Refusal::throttled(&account.id, account.rules, wait_ms));
        }
        Ok(())
    }

    fn sender_action(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let thread = self.recipient_thread(request)?;
        self.check_owner(request, thread)?;
        self.check_window(request, thread)?;
        match keyword(&request.params["sender_action"]).as_str() {
            action @ ("typing_on" | "typing_off") => {
                let last_mile = self.draw(self.setup.profile.timings.last_mile);
                let at = request.accepted_at + last_mile + self.setup.profile.customer_downlink_ms;
                self.schedule.add(at, Scheduled::Typing { thread, on: action == "typing_on" });
            }
            "mark_seen" => {}
            "react" | "unreact" if request.params["payload"]["message_id"].is_string() => {}
            _ => return Err(Refusal::bad_param("The sender_action is unknown or incomplete")),
        }
        Ok(Answer::ok(request.accepted_at, json!({"recipient_id": self.threads[thread].customer})))
    }

    fn send_message(&mut self, request: &Request) -> Result<Answer, Refusal> {
        let message = &request.params["message"];
        let account = &self.accounts[request.account];
        let mut bubble = read_message(message, account.rules, &account.templates)?;
        let comment = id_text(&request.params["recipient"]["comment_id"]);
        let thread = match &comment {
            Some(comment) => self.commenter_thread(request, comment)?,
            None => {
                let thread = self.recipient_thread(request)?;
                self.check_window(request, thread)?;
                thread
            }
        };
        self.check_owner(request, thread)?;
        self.check_ban(request, thread)?;
        let by_id = bubble.images.iter().any(|image| image.attachment_id.is_some());
        if self.setup.profile.albums_need_urls && bubble.images.len() > 1 && by_id {
            return Err(Refusal::bad_param("Each of several attachments needs a url"));
        }
        for image in &mut bubble.images {
            self.resolve_image(request, bubble.kind, image)?;
        }
        if self.chance(self.setup.profile.reset_before_delivery_rate) {
            return Ok(Answer { at: request.accepted_at, outcome: Outcome::Reset });
        }

        let comments = &mut self.accounts[request.account].comments;
        if let Some(comment) = comment.and_then(|id| comments.get_mut(&id)) {
            comment.answered = true;
        }
        bubble.message_id = self.new_message_id(thread);
        let recipient = &self.threads[thread].customer;
        let mut json = json!({"recipient_id": recipient, "message_id": bubble.message_id});
        let first = bubble.images.first();
        if let Some(id) = first.and_then(|one| self.save_if_reusable(request, bubble.kind, one)) {
            json["attachment_id"] = id.into();
        }
        let at = self.dispatch(thread, bubble, message, request.arrived_at, request.accepted_at);
        Ok(Answer { at, outcome: self.outcome_of_delivered(request, at, json) })
    }

    /// The outcome of a call whose message is delivered: a success, or one of the profile's faults.
    pub(super) fn outcome_of_delivered(
        &mut self,
        request: &Request,
        at: i64,
        json: Value,
    ) -> Outcome {
        if self.chance(self.setup.profile.unanswered_rate) {
            return Outcome::NeverAnswered;
        }
        if !self.chance(self.setup.profile.reset_after_delivery_rate) {
            return Answer::ok(at, json).outcome;
        }
        let refusal = match self.rng.u8(0..4) {
            0 => Refusal::new(1, Some(1_357_046), "An unknown error occurred"),
            1 => Refusal::overloaded(),
            _ => return Outcome::Reset,
        };
        Outcome::Response(refusal.into_response(self.accounts[request.account].instagram_login))
    }

    pub(super) fn recipient_thread(&mut self, request: &Request) -> Result<usize, Refusal> {
        let Some(customer) = id_text(&request.params["recipient"]["id"]) else {
            return Err(Refusal::bad_param("The parameter recipient, with an id, is required"));
        };
        if let Some(thread) = self.find_thread(request.account, &customer) {
            return Ok(thread);
        }
        if self.setup.accept_any_recipient
            && let Ok(thread) = self.open_thread(request.account, &customer)
        {
            self.threads[thread].window_opened_at = Some(request.arrived_at);
            return Ok(thread);
        }
        let subcode = self.accounts[request.account].rules.unknown_recipient_subcode;
        Err(Refusal::bad_param_with(subcode, "No matching user found"))
    }

    fn commenter_thread(&self, request: &Request, comment: &str) -> Result<usize, Refusal> {
        match self.accounts[request.account].comments.get(comment) {
            None => Err(Refusal::bad_param_with(2_534_025, "No such comment")),
            Some(comment) if comment.answered => {
                Err(Refusal::new(10_900, None, "This comment already has a private reply"))
            }
            Some(comment) if request.arrived_at - comment.made_at > PRIVATE_REPLY_DAYS * DAY_MS => {
                Err(Refusal::new(10_903, None, "This comment is too old for a private reply"))
            }
            Some(comment) => Ok(comment.thread),
        }
    }

    fn check_owner(&self, request: &Request, thread: usize) -> Result<(), Refusal> {
        match self.threads[thread].owner_at(request.arrived_at) {
            Some(_) => Err(Refusal::new(10, Some(2_018_300), "Another app owns this thread")),
            None => Ok(()),
        }
    }

    fn check_window(&self, request: &Request, thread: usize) -> Result<(), Refusal> {
        let rules = self.accounts[request.account].rules;
        let params = request.params;
        let is_template = !params["message"]["template"].is_null();
        let (purpose, tag) = (keyword(&params["messaging_type"]), keyword(&params["tag"]));
        let days = match (purpose.as_str(), tag.as_str()) {
            ("utility", "") if is_template && rules.has_utility_templates => return Ok(()),
            _ if is_template || purpose == "utility" => {
                let reason = "A utility template goes with messaging_type UTILITY, on Messenger";
                return Err(Refusal::bad_param(reason));
            }
            ("" | "response" | "update", "") => 1,
            ("" | "message_tag", "human_agent") => HUMAN_AGENT_DAYS,
            (_, "confirmed_event_update" | "post_purchase_update" | "account_update") => {
                return Err(Refusal::bad_param("This tag is retired; use a utility template"));
            }
            _ => return Err(Refusal::bad_param("The messaging_type or the tag is not valid")),
        };
        match self.threads[thread].window_opened_at {
            Some(opened_at) if request.arrived_at - opened_at <= days * DAY_MS => Ok(()),
            _ => {
                let reason = "This message is sent outside of the allowed window";
                Err(Refusal::new(10, Some(rules.closed_window_subcode), reason))
            }
        }
    }
}
