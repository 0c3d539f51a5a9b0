//! Calls about the account itself: identity, tokens, subscriptions, profile and templates.

use serde_json::{Map, Value, json};

use super::account::Token;
use super::graph::{Request, keyword, name_list};
use super::message::required;
use super::{Model, Refusal};
use crate::{Channel, DAY_MS, GraphCall, Method};

const TEMPLATES_MAX: usize = 1000;
const TEMPLATE_BODY_MAX: usize = 2000;
const SUBSCRIBED_FIELDS_MAX: usize = 100;
const MESSENGER_PROFILE_FIELDS: [&str; 7] = [
    "get_started",
    "greeting",
    "ice_breakers",
    "persistent_menu",
    "whitelisted_domains",
    "account_linking_url",
    "commands",
];

impl Model {
    pub(super) fn account_profile(&self, index: usize) -> Value {
        let account = &self.accounts[index];
        let mut profile = json!({"id": account.app_scoped_id(), "name": account.name});
        if account.channel == Channel::Instagram {
            profile["username"] = format!("account_{}", account.id).into();
        }
        if account.instagram_login {
            profile["user_id"] = json!(account.id);
        }
        let mut linked = self.linked_accounts(index).into_iter().map(|at| &self.accounts[at]);
        if account.channel == Channel::Messenger
            && let Some(instagram) = linked.find(|other| other.channel == Channel::Instagram)
        {
            profile["instagram_business_account"] = json!({"id": instagram.id});
        }
        profile
    }

    /// Takes an account's token, or an app token of the form `APP_ID|APP_SECRET`.
    pub(super) fn debug_token(&self, call: &GraphCall) -> Result<Value, Refusal> {
        let app_id = self.setup.app_id.to_string();
        if self.app_secret_in(call).is_none() {
            self.authenticate(call)?;
        }
        let Some(owner) = self.token_owner(&required(&call.params, "input_token", 4096)?) else {
            let error = json!({"code": 190, "message": "The access token is wrong or revoked"});
            return Ok(json!({"data": {"is_valid": false, "scopes": [], "error": error}}));
        };
        let account = &self.accounts[owner];
        let (kind, scopes): (_, &[_]) = match account.instagram_login {
            true => ("USER", &["instagram_business_basic", "instagram_business_manage_messages"]),
            false if account.channel == Channel::WhatsApp => {
                ("SYSTEM_USER", &["whatsapp_business_messaging", "whatsapp_business_management"])
            }
            false => (
                "PAGE",
                &[
                    "pages_messaging",
                    "pages_manage_metadata",
                    "pages_read_engagement",
                    "instagram_basic",
                    "instagram_manage_messages",
                ],
            ),
        };
        Ok(json!({"data": {
            "app_id": app_id, "type": kind, "is_valid": true, "expires_at": 0,
            "profile_id": account.id, "scopes": scopes,
        }}))
    }

    pub(super) fn refresh_token(&mut self, request: &Request) -> Result<Value, Refusal> {
        if !self.accounts[request.account].instagram_login
            || request.params["grant_type"] != "ig_refresh_token"
        {
            let reason = "Give an Instagram Login token and grant_type=ig_refresh_token";
            return Err(Refusal::bad_param(reason));
        }
        let token = format!("refreshed-{}", self.new_id());
        let account = &mut self.accounts[request.account];
        account.earlier_token = request.call.access_token().map(Token::new);
        account.token = Some(Token::new(&token));
        Ok(json!({"access_token": token, "token_type": "bearer", "expires_in": 60 * DAY_MS / 1000}))
    }

    pub(super) fn subscribed_apps(&mut self, request: &Request) -> Result<Value, Refusal> {
        let fields = name_list(&request.params["subscribed_fields"]);
        match request.call.method {
            Method::Get => {
                // A profile without a signal stands for a subscription that lacks it.
                let profile = &self.setup.profile;
                let is_given = |field: &&String| match field.as_str() {
                    "message_echoes" => profile.echoes,
                    "message_deliveries" | "message_reads" => {
                        profile.receipts != crate::Receipts::None
                    }
                    _ => true,
                };
                let fields: Vec<_> = self.accounts[request.account]
                    .subscribed_fields
                    .iter()
                    .filter(is_given)
                    .collect();
                let id = self.setup.app_id.to_string();
                let app = json!({"id": id, "name": "Simulated app", "subscribed_fields": fields});
                return Ok(json!({"data": if fields.is_empty() { vec![] } else { vec![app] }}));
            }
            Method::Post if !(1..=SUBSCRIBED_FIELDS_MAX).contains(&fields.len()) => {
                return Err(Refusal::bad_param("The parameter subscribed_fields is required"));
            }
            Method::Post | Method::Delete => {}
        }
        let subscribing = request.call.method == Method::Post;
        for index in self.linked_accounts(request.account) {
            let account = &mut self.accounts[index];
            // A linked account's fields are chosen in the app's dashboard; the Page only turns
            // them on and off.
            let fields = match (subscribing, index == request.account) {
                (false, _) => &[],
                (true, true) => fields.as_slice(),
                (true, false) => account.rules.subscription_fields,
            };
            account.subscribed_fields = fields.iter().map(|&field| field.into()).collect();
        }
        Ok(json!({"success": true}))
    }

    pub(super) fn messenger_profile(&mut self, request: &Request) -> Result<Value, Refusal> {
        let profile = &mut self.accounts[request.account].messenger_profile;
        let named = name_list(&request.params["fields"]);
        match request.call.method {
            Method::Get => {
                let mut shown: Map<_, _> = profile.clone();
                shown.retain(|name, _| named.is_empty() || named.contains(&name.as_str()));
                return Ok(json!({"data": if shown.is_empty() { vec![] } else { vec![shown] }}));
            }
            Method::Delete => profile.retain(|name, _| !named.contains(&name.as_str())),
            Method::Post => {
                let given: Map<_, _> = (MESSENGER_PROFILE_FIELDS.iter())
                    .filter_map(|&name| Some((name.into(), request.params.get(name)?.clone())))
                    .collect();
                if given.is_empty() {
                    return Err(Refusal::bad_param("Give at least one profile field"));
                }
                profile.extend(given);
            }
        }
        Ok(json!({"result": "success"}))
    }

    /// Creates or lists templates. A new one is approved at once.
    pub(super) fn message_templates(&mut self, request: &Request) -> Result<Value, Refusal> {
        let (id, params) = (self.new_id(), request.params);
        let account = &mut self.accounts[request.account];
        if !account.rules.has_utility_templates {
            return Err(Refusal::no_such_object());
        }
        if request.call.method == Method::Get {
            let listed = (account.templates.keys())
                .map(|name| json!({"name": name, "status": "APPROVED", "category": "UTILITY"}));
            return Ok(json!({"data": listed.collect::<Vec<_>>()}));
        }
        let mut components = params["components"].as_array().into_iter().flatten();
        let body = components.find(|component| keyword(&component["type"]) == "body");
        let Some(body) =
            body.filter(|_| matches!(&*keyword(&params["category"]), "utility" | "marketing"))
        else {
            return Err(Refusal::bad_param(
                "A template needs the category UTILITY or MARKETING, and a body",
            ));
        };
        if account.templates.len() >= TEMPLATES_MAX {
            return Err(Refusal::bad_param("This account has too many templates"));
        }
        required(params, "language", 16)?;
        let body = required(body, "text", TEMPLATE_BODY_MAX)?;
        account.templates.insert(required(params, "name", 512)?, body);
        Ok(
            json!({"id": id, "status": "APPROVED", "category": keyword(&params["category"]).to_uppercase()}),
        )
    }
}
