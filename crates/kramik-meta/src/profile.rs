//! Reads a customer's name, and sets the questions that a new chat offers.

use http::Method;
use kramik_core::send::SendError;
use serde_json::json;

use crate::webhook::name;
use crate::{Credentials, GraphClient, Route};

impl GraphClient {
    /// Empty if Meta has no name to give, as for an app that has not been reviewed for names.
    pub async fn customer_name(
        &self,
        account: &Credentials,
        customer: &str,
    ) -> Result<String, SendError> {
        let fields = if account.route == Route::Messenger {
            "first_name,last_name"
        } else {
            "name,username"
        };
        let request = self.request(account, Method::GET, &[self.version(), customer]);
        let profile =
            match request.with(|call| call.query(&[("fields", fields)])).send().await?.json() {
                Err(SendError::Refused(_) | SendError::NotReviewed(_)) => return Ok(String::new()),
                answer => answer?,
            };
        let parts: Vec<_> =
            ["first_name", "last_name"].iter().filter_map(|it| name(&profile[it])).collect();
        let whole = name(&profile["name"]).or_else(|| name(&profile["username"]));
        Ok(whole.unwrap_or_else(|| parts.join(" ")))
    }

    /// A tap on a question comes back with `payload`. With no questions, they are taken away.
    pub async fn set_ice_breakers(
        &self,
        account: &Credentials,
        questions: &[String],
        payload: &str,
    ) -> Result<(), SendError> {
        let actions: Vec<_> =
            questions.iter().map(|it| json!({ "question": it, "payload": payload })).collect();
        let (method, mut body) = match questions {
            [] => (Method::DELETE, json!({ "fields": ["ice_breakers"] })),
            _ => (
                Method::POST,
                json!({ "ice_breakers": [{ "locale": "default", "call_to_actions": actions }] }),
            ),
        };
        if account.route != Route::Messenger {
            body["platform"] = "instagram".into();
        }
        let request = self.edge(account, method, "messenger_profile");
        request.with(|call| call.json(&body)).send().await?.json().map(drop)
    }
}
