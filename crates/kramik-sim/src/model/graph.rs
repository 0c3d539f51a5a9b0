//! Authenticates a Graph API call and routes it.

use serde_json::Value;

use super::{Model, Refusal};
use crate::{Answer, Channel, GraphCall, Method, Millis, Outcome};

/// Calls to an expired version are served by the oldest that is alive.
const OLDEST_VERSION: u32 = 21;
/// Stands for the version that an app's dashboard sets.
const DEFAULT_VERSION: u32 = 26;

/// A call that has reached Meta and shown a good token.
pub(super) struct Request<'a> {
    pub account: usize,
    pub params: &'a Value,
    pub call: &'a GraphCall,
    pub arrived_at: Millis,
    /// When the call is answered, unless it must also wait for a fetch or an upload.
    pub accepted_at: Millis,
}

impl Model {
    /// Takes a call that leaves the bot at `now`. The answer is known at once, but the caller must
    /// not act on it before [`Answer::at`].
    pub fn call(&mut self, now: Millis, mut call: GraphCall) -> Answer {
        self.advance(now);
        call.parse_nested_json();
        let distance = self.setup.profile.host_distance_ms;
        let mut answer = self.serve(now + distance, &call);
        answer.at += distance;
        if let Outcome::Response(response) = &mut answer.outcome {
            let version = split_path(&call.path).0.unwrap_or(DEFAULT_VERSION).max(OLDEST_VERSION);
            response.headers.push(("facebook-api-version", format!("v{version}.0")));
            response.headers.push(("x-fb-trace-id", format!("sim{}", self.counters.calls)));
        }
        answer
    }

    pub(super) fn serve(&mut self, arrived_at: Millis, call: &GraphCall) -> Answer {
        let path = split_path(&call.path).1;
        let sends = self.counters.sends;
        self.count(call, &path);
        let accepted_at = arrived_at + self.draw(self.setup.profile.timings.accept);
        let Some(downtime) = self.downtime(arrived_at, call, self.counters.sends > sends) else {
            return self.answer(&path, call, arrived_at, accepted_at);
        };
        if downtime.delivers {
            self.answer(&path, call, arrived_at, accepted_at);
        }
        self.answer_in_outage(accepted_at, downtime.symptom)
    }

    fn answer(
        &mut self,
        path: &[&str],
        call: &GraphCall,
        arrived_at: Millis,
        accepted_at: Millis,
    ) -> Answer {
        let mut instagram_login = false;
        let served = if (call.method, path) == (Method::Get, &["debug_token"][..]) {
            self.debug_token(call).map(|json| Answer::ok(accepted_at, json))
        } else if let (Method::Get, [app, "subscriptions"]) = (call.method, path) {
            self.app_subscriptions(app, call).map(|json| Answer::ok(accepted_at, json))
        } else if let (Method::Post, [app, "subscriptions"]) = (call.method, path) {
            self.subscribe_app(app, call).map(|json| Answer::ok(accepted_at, json))
        } else if path == ["oauth", "access_token"] {
            self.exchange_token(call).map(|json| Answer::ok(accepted_at, json))
        } else if path == ["me", "accounts"] {
            self.managed_pages(call).map(|json| Answer::ok(accepted_at, json))
        } else {
            self.authenticate(call).and_then(|account| {
                instagram_login = self.accounts[account].instagram_login;
                let params = &call.params;
                self.route(path, Request { account, params, call, arrived_at, accepted_at })
            })
        };
        served.unwrap_or_else(|refusal| {
            self.counters.refused += 1;
            self.counters.throttled += u64::from(refusal.is_throttle());
            let outcome = Outcome::Response(refusal.into_response(instagram_login));
            Answer { at: accepted_at, outcome }
        })
    }

    fn count(&mut self, call: &GraphCall, path: &[&str]) {
        let is_action = match call.params["messaging_product"].is_null() {
            true => call.params["message"].is_null(),
            false => !call.params["status"].is_null() || call.params["type"] == "reaction",
        };
        let counters = &mut self.counters;
        counters.calls += u64::from(!path.is_empty());
        match (call.method, path) {
            (Method::Get, _) => counters.lookups += 1,
            (_, [_, "messages"]) if is_action => counters.typing += 1,
            (_, [_, "messages"]) => counters.sends += 1,
            (_, [_, "message_attachments" | "media"]) => counters.uploads += 1,
            _ => {}
        }
    }

    /// Finds the token's account. Where a Page and an Instagram account share it, that is the Page.
    pub(super) fn token_owner(&self, token: &str) -> Option<usize> {
        (0..self.accounts.len())
            .filter(|&index| self.accounts[index].find_token(token).is_some())
            .min_by_key(|&index| self.accounts[index].channel != Channel::Messenger)
    }

    pub(super) fn authenticate(&self, call: &GraphCall) -> Result<usize, Refusal> {
        let text = call.access_token().ok_or_else(Refusal::bad_token)?;
        let index = self.token_owner(text).ok_or_else(Refusal::bad_token)?;
        let account = &self.accounts[index];
        let token = account.find_token(text).ok_or_else(Refusal::bad_token)?;
        match call.proof.as_deref().or(call.params["appsecret_proof"].as_str()) {
            Some(proof) if !token.is_proved_by(&account.app_secret, proof) => {
                Err(Refusal::bad_param("Invalid appsecret_proof"))
            }
            None if self.setup.require_proof => {
                Err(Refusal::bad_param("This app requires an appsecret_proof"))
            }
            _ => Ok(index),
        }
    }

    fn route(&mut self, path: &[&str], mut request: Request) -> Result<Answer, Refusal> {
        use Method::{Get, Post};
        let method = request.call.method;
        let Some((&object, edge)) = path.split_first() else { return self.batch(&request) };
        if let Some(number) = self.addressed_number(object, &request) {
            request.account = number;
            return self.route_whatsapp(object, edge, &request);
        }
        let Some(account) = self.addressed_account(object, &request) else {
            let json = match (method, object, edge) {
                (Get, "refresh_access_token", []) => self.refresh_token(&request)?,
                (Get, "app", []) => serde_json::json!({ "id": self.setup.app_id.to_string() }),
                (Get, _, []) => self.customer_profile(object, &request)?,
                (Get, _, ["messages"]) => self.conversation_messages(object, &request)?,
                _ => return Err(Refusal::no_such_object()),
            };
            return Ok(Answer::ok(request.accepted_at, json));
        };
        request.account = account;
        let json = match (method, edge) {
            (Post, ["messages"]) => return self.send(&request),
            (Post, ["message_attachments"]) => return self.upload(&request),
            (Get, []) => self.account_profile(account),
            (Get, ["conversations"]) => self.conversations(&request)?,
            (_, ["subscribed_apps"]) => self.subscribed_apps(&request)?,
            (_, ["messenger_profile"]) => self.messenger_profile(&request)?,
            (Get | Post, ["message_templates"]) => self.message_templates(&request)?,
            (Post, [edge]) if edge.ends_with("_thread_control") => {
                self.thread_control(edge, &request)?
            }
            _ => return Err(Refusal::no_such_object()),
        };
        Ok(Answer::ok(request.accepted_at, json))
    }

    /// The account that a path names, if the token may act for it. A Page's path also serves its
    /// Instagram account, chosen by `platform` or by whom the call is for.
    fn addressed_account(&self, object: &str, request: &Request) -> Option<usize> {
        let linked = self.linked_accounts(request.account);
        let is_named = |&index: &usize| {
            self.accounts[index].id == object || self.accounts[index].app_scoped_id() == object
        };
        let named = match object {
            "me" => request.account,
            _ => linked.iter().copied().find(is_named)?,
        };
        if linked.len() == 1 || self.accounts[named].channel != Channel::Messenger {
            return Some(named);
        }
        let platform = request.params["platform"].as_str().and_then(Channel::named);
        let recipient = &request.params["recipient"];
        let (customer, comment) = (id_text(&recipient["id"]), id_text(&recipient["comment_id"]));
        let fits = |&index: &usize| {
            let account = &self.accounts[index];
            platform == Some(account.channel)
                || customer.as_ref().is_some_and(|id| account.threads.contains_key(id))
                || comment.as_ref().is_some_and(|id| account.comments.contains_key(id))
        };
        Some(std::iter::once(named).chain(linked).find(fits).unwrap_or(named))
    }
}

/// Separates a path's major version from its other segments.
pub(super) fn split_path(path: &str) -> (Option<u32>, Vec<&str>) {
    let mut segments: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
    let version = segments.first().and_then(|first| {
        let (major, minor) = first.strip_prefix('v')?.split_once('.')?;
        minor.parse::<u32>().and(major.parse()).ok()
    });
    if version.is_some() {
        segments.remove(0);
    }
    (version, segments)
}

/// Reads an id, which clients send as a string or as a number.
pub(super) fn id_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// Reads a boolean, which clients also send as a string.
pub(super) fn flag(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.parse().ok())
}

/// Reads an enum, which Meta takes in either case.
pub(super) fn keyword(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_ascii_lowercase()
}

/// Reads names from an array or from a comma-separated string.
pub(super) fn name_list(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        Value::String(names) => names.split(',').map(str::trim).filter(|n| !n.is_empty()).collect(),
        _ => Vec::new(),
    }
}
