//! What an app's dashboard holds, and the app's own token.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::message::required;
use super::{Model, Refusal};
use crate::GraphCall;

impl Model {
    /// The secret in a good app token, which has the form `APP_ID|APP_SECRET`.
    pub(super) fn app_secret_in<'a>(&self, call: &'a GraphCall) -> Option<&'a str> {
        let (id, secret) = call.access_token()?.split_once('|')?;
        let is_known = self.accounts.iter().any(|account| account.app_secret == secret);
        (is_known && id == self.setup.app_id.to_string()).then_some(secret)
    }

    pub(crate) fn set_callback_url(&mut self, url: &str) {
        self.setup.webhook = Some(url.into());
    }

    /// Checks a call that sets the app's webhook. The server makes the handshake, and sets it.
    pub(super) fn subscribe_app(&self, app: &str, call: &GraphCall) -> Result<Value, Refusal> {
        self.app_subscriptions(app, call)?;
        for name in ["object", "callback_url", "verify_token"] {
            required(&call.params, name, 2000)?;
        }
        Ok(json!({"success": true}))
    }

    /// Lists the app's webhook subscriptions. Once a webhook URL is set, the app is subscribed to
    /// every field of each kind of account that it serves.
    pub(super) fn app_subscriptions(&self, app: &str, call: &GraphCall) -> Result<Value, Refusal> {
        let secret = self.app_secret_in(call).ok_or_else(Refusal::bad_token)?;
        if app != self.setup.app_id.to_string() {
            return Err(Refusal::no_such_object());
        }
        let accounts = self.setup.accounts.iter().filter(|account| account.app_secret == secret);
        let by_object: BTreeMap<_, _> = accounts
            .filter_map(|account| {
                let url = account.webhook.as_ref().or(self.setup.webhook.as_ref())?;
                let (object, fields) =
                    (account.channel.rules().webhook_object, account.channel.rules().subscription_fields);
                let fields: Value = fields.iter().map(|name| json!({"name": name})).collect();
                Some((object, json!({"object": object, "callback_url": url, "active": true, "fields": fields})))
            })
            .collect();
        Ok(json!({"data": by_object.into_values().collect::<Value>()}))
    }
}
