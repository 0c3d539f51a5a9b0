//! Asks Meta about one account. Every call is a GET, and no secret survives in what it returns.

use jiff::Timestamp;
use kramik_core::send::SendError;
use kramik_engine::{AccountSettings, token_fingerprint};
use kramik_meta::{Answer, Credentials, GraphClient, Request, Route};
use kramik_store::Inspection;
use reqwest::Method;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::Deadline;
use super::judge::{AccountObservations, Fault, GraphResult, id_of, needs};

/// Meta's tokens and secrets are far longer. Hiding a shorter text would garble ids and words.
const SHORTEST_SECRET: usize = 6;

struct Asker<'a> {
    client: &'a GraphClient,
    credentials: Credentials,
    token: SecretString,
    deadline: Deadline,
}

pub async fn observe(
    client: &GraphClient,
    account: &AccountSettings,
    stored: Option<&Inspection>,
    deadline: Deadline,
) -> AccountObservations {
    // The server uses the token that it renewed, and the one in the config may be long dead.
    let renewed =
        stored.iter().flat_map(|stored| &stored.renewed_tokens).find_map(|(id, renewed)| {
            (*id == account.id && renewed.replaces == token_fingerprint(&account.token))
                .then_some(renewed)
        });
    let token =
        renewed.map_or_else(|| account.token.clone(), |renewed| renewed.token.as_str().into());
    let (id, secret) = (account.id.clone(), account.app_secret.clone());
    let credentials = Credentials::new(id, account.route, secret, token.clone());
    let asker = Asker { client, credentials, token, deadline };
    let renewed_at =
        renewed.and_then(|renewed| Timestamp::from_millisecond(renewed.renewed_at.millis()).ok());
    AccountObservations { renewed_at, ..asker.observe().await }
}

impl Asker<'_> {
    async fn observe(&self) -> AccountObservations {
        let (route, node) = (self.credentials.route, self.credentials.node());
        let needs = needs(route);
        let owner = if needs.token_names_account { "me" } else { node };
        let answer = self.send(self.get(&[owner]), &[("fields", needs.identity_field)]).await;
        let version = answer.as_ref().ok().and_then(Answer::api_version).map(str::to_owned);
        let identity = answer.and_then(|answer| read(&answer));
        let mut seen = AccountObservations { identity, version, ..AccountObservations::default() };
        if seen.identity.as_ref().is_err_and(Fault::stops_every_call) {
            return seen;
        }
        if needs.has_subscribed_apps {
            seen.subscribed_apps = Some(self.ask(self.get(&[node, "subscribed_apps"]), &[]).await);
        }
        // Instagram Login's host has no app node, and no way to inspect a token.
        if route != Route::InstagramLogin {
            self.observe_app(&mut seen).await;
        }
        seen
    }

    async fn observe_app(&self, seen: &mut AccountObservations) {
        let app = self.ask(self.get(&["app"]), &[]).await;
        let unnamed = || Fault::Refused("Meta did not name the token's app".into());
        let app_id = match app.and_then(|app| id_of(&app["id"]).ok_or_else(unnamed)) {
            Ok(id) => id,
            Err(fault) => {
                (seen.token, seen.app_webhooks) = (Some(Err(fault.clone())), Some(Err(fault)));
                return;
            }
        };
        let app_token = format!("{app_id}|{}", self.credentials.app_secret.expose_secret()).into();
        let as_app = |path: &[&str]| {
            let path = [&[self.client.version()], path].concat();
            self.client.request_as(self.credentials.route, &app_token, Method::GET, &path)
        };
        let input = [("input_token", self.token.expose_secret())];
        let (token, webhooks) = tokio::join!(
            self.ask(as_app(&["debug_token"]), &input),
            self.ask(as_app(&[&app_id, "subscriptions"]), &[]),
        );
        (seen.token, seen.app_webhooks, seen.app_id) = (Some(token), Some(webhooks), Some(app_id));
    }

    fn get(&self, path: &[&str]) -> Request {
        self.client.request(
            &self.credentials,
            Method::GET,
            &[&[self.client.version()], path].concat(),
        )
    }

    async fn ask(&self, request: Request, query: &[(&str, &str)]) -> GraphResult {
        read(&self.send(request, query).await?)
    }

    async fn send(&self, request: Request, query: &[(&str, &str)]) -> Result<Answer, Fault> {
        let call = async {
            request.with(|call| call.query(query)).send().await.map_err(|error| error.to_string())
        };
        let mut answer = self.deadline.run(call).await.map_err(Fault::NoAnswer)?;
        // Hide secrets before the body is quoted, since a shortened quote can cut a secret in two.
        let mut body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        hide(&mut body, &[self.token.expose_secret(), self.credentials.app_secret.expose_secret()]);
        answer.body = body.to_string().into();
        Ok(answer)
    }
}

fn read(answer: &Answer) -> GraphResult {
    answer.json().map_err(|error| match error {
        SendError::AccountBroken(cause) if matches!(cause.code, Some(0 | 190)) => {
            Fault::BadToken(cause.reason)
        }
        SendError::AccountBroken(cause) | SendError::NotReviewed(cause) => {
            Fault::Blocked(cause.reason)
        }
        // A wrong app secret has no error code. The parameter's name is never translated.
        SendError::Refused(cause) if cause.reason.contains("appsecret_proof") => Fault::BadSecret,
        SendError::Throttled { .. }
        | SendError::NotSent(_)
        | SendError::Unreachable(_)
        | SendError::Fault(_)
        | SendError::OutcomeUnknown(_) => Fault::NoAnswer(error.to_string()),
        refusal => Fault::Refused(refusal.to_string()),
    })
}

fn hide(value: &mut Value, secrets: &[&str]) {
    match value {
        Value::String(text) => {
            for secret in secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET) {
                *text = text.replace(secret, "[hidden]");
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| hide(item, secrets)),
        Value::Object(fields) => fields.values_mut().for_each(|field| hide(field, secrets)),
        _ => {}
    }
}
