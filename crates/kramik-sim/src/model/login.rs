//! Facebook Login: the dialog's codes, a person's tokens, and the Pages that they lead to.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Model, Refusal};
use crate::{Channel, DAY_MS, GraphCall, appsecret_proof};

const KEPT_MAX: usize = 10_000;

#[derive(Default)]
pub(super) struct Logins {
    /// The codes that are not spent, each with its `redirect_uri`.
    codes: HashMap<String, String>,
    /// People's tokens, each with the secret of its app.
    tokens: HashMap<String, String>,
}

impl Model {
    /// The code that the dialog gives once the person agrees.
    pub(crate) fn login_code(&mut self, redirect_uri: &str) -> String {
        if self.logins.codes.len() + self.logins.tokens.len() >= KEPT_MAX {
            self.logins = Logins::default();
        }
        let code = format!("code-{}", self.new_id());
        self.logins.codes.insert(code.clone(), redirect_uri.into());
        code
    }

    pub(super) fn exchange_token(&mut self, call: &GraphCall) -> Result<Value, Refusal> {
        let param = |name: &str| call.params[name].as_str().unwrap_or_default();
        let secret = param("client_secret");
        if param("client_id") != self.setup.app_id.to_string()
            || self.accounts.iter().all(|it| it.app_secret != secret)
        {
            return Err(Refusal::new(1, None, "Error validating client secret"));
        }
        let lasts = if param("grant_type") == "fb_exchange_token" {
            self.logins.tokens.get(param("fb_exchange_token")).ok_or_else(Refusal::bad_token)?;
            60 * DAY_MS
        } else {
            match self.logins.codes.remove(param("code")) {
                Some(uri) if uri == param("redirect_uri") => DAY_MS / 24,
                Some(_) => {
                    return Err(Refusal::bad_param_with(
                        36_008,
                        "The redirect_uri differs from the dialog's",
                    ));
                }
                None => {
                    return Err(Refusal::bad_param_with(
                        36_009,
                        "This authorization code has been used",
                    ));
                }
            }
        };
        let token = format!("user-{}", self.new_id());
        self.logins.tokens.insert(token.clone(), secret.into());
        Ok(json!({"access_token": token, "token_type": "bearer", "expires_in": lasts / 1000}))
    }

    /// The person manages every Page of the app.
    pub(super) fn managed_pages(&self, call: &GraphCall) -> Result<Value, Refusal> {
        let token = call.access_token().unwrap_or_default();
        let secret = self.logins.tokens.get(token).ok_or_else(Refusal::bad_token)?;
        if call.params["appsecret_proof"]
            .as_str()
            .map_or(self.setup.require_proof, |it| it != appsecret_proof(secret, token))
        {
            return Err(Refusal::bad_param("Invalid appsecret_proof"));
        }
        let page = |index: usize| {
            let account = Some(&self.accounts[index])
                .filter(|it| it.channel == Channel::Messenger && it.app_secret == *secret)?;
            let mut page = self.account_profile(index);
            page["access_token"] = account.token.as_ref()?.text.as_str().into();
            page["tasks"] = json!(["MESSAGING", "MODERATE", "MANAGE"]);
            Some(page)
        };
        Ok(
            json!({"data": (0..self.accounts.len()).filter_map(page).collect::<Value>(), "paging": {}}),
        )
    }
}
