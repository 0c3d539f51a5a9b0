//! What Meta keeps for each account, and the controls that change it.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Map, Value};

use super::media::Attachment;
use super::whatsapp::Inbound;
use super::{Ban, ControlError, Downtime, Model};
use crate::channel::Rules;
use crate::{Account, Channel, Millis, Setup, appsecret_proof};

pub(super) struct AccountState {
    pub id: String,
    pub name: String,
    pub channel: Channel,
    pub rules: &'static Rules,
    /// Whether this is an Instagram account with a token of its own.
    pub instagram_login: bool,
    /// `None` once revoked.
    pub token: Option<Token>,
    /// The token before a refresh, which stays good.
    pub earlier_token: Option<Token>,
    pub app_secret: String,
    pub subscribed_fields: Vec<String>,
    pub threads: HashMap<String, usize>,
    pub comments: HashMap<String, Comment>,
    /// Ordered by id, which is by age.
    pub attachments: BTreeMap<u64, Attachment>,
    pub whatsapp: Inbound,
    pub templates: BTreeMap<String, String>,
    pub messenger_profile: Map<String, Value>,
    pub throttled_until: Millis,
    pub downtime: Option<Downtime>,
    pub ban: Option<Ban>,
    pub send_meter: Meter,
    pub conversation_meter: Meter,
}

pub(super) struct Token {
    pub text: String,
    /// The token's `appsecret_proof`, cached because hashing on every call would dominate a run's
    /// time.
    pub proof: std::sync::OnceLock<String>,
}

impl Token {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), proof: std::sync::OnceLock::new() }
    }

    pub fn is_proved_by(&self, app_secret: &str, proof: &str) -> bool {
        self.proof.get_or_init(|| appsecret_proof(app_secret, &self.text)) == proof
    }
}

pub(super) struct Comment {
    pub thread: usize,
    pub made_at: Millis,
    pub answered: bool,
}

/// A rate limit that counts calls in each whole second of the clock.
#[derive(Default)]
pub(super) struct Meter {
    second: i64,
    calls: u32,
}

impl Meter {
    pub fn admits(&mut self, at: Millis, limit: Option<u32>) -> bool {
        let second = at.div_euclid(1000);
        if second > self.second {
            *self = Self { second, calls: 0 };
        }
        self.calls = self.calls.saturating_add(1);
        limit.is_none_or(|limit| self.calls <= limit)
    }
}

impl AccountState {
    pub fn new(account: &Account, setup: &Setup) -> Self {
        let rules = account.channel.rules();
        let has_page_token = (setup.accounts.iter())
            .any(|page| page.channel == Channel::Messenger && page.token == account.token);
        Self {
            id: account.id.clone(),
            name: account.name.clone(),
            channel: account.channel,
            rules,
            instagram_login: account.channel == Channel::Instagram && !has_page_token,
            token: Some(Token::new(&account.token)),
            earlier_token: None,
            app_secret: account.app_secret.clone(),
            subscribed_fields: rules.subscription_fields.iter().map(|&name| name.into()).collect(),
            threads: HashMap::new(),
            comments: HashMap::new(),
            attachments: BTreeMap::new(),
            whatsapp: Inbound::default(),
            templates: account.templates.iter().cloned().collect(),
            messenger_profile: Map::new(),
            throttled_until: Millis::MIN,
            downtime: None,
            ban: None,
            send_meter: Meter::default(),
            conversation_meter: Meter::default(),
        }
    }

    pub fn find_token(&self, text: &str) -> Option<&Token> {
        self.token.iter().chain(&self.earlier_token).find(|token| token.text == text)
    }

    /// The `id` of `GET /me`. Instagram Login has a second id, which webhooks do not use.
    pub fn app_scoped_id(&self) -> String {
        if self.instagram_login { format!("9{}", self.id) } else { self.id.clone() }
    }
}

impl Model {
    /// Makes the account's calls fail with code 190, and those of an account linked to it.
    pub fn revoke_token(&mut self, account: &str) -> Result<(), ControlError> {
        self.replace_token(account, None)
    }

    /// Makes `token` the only good token of the account, and of an account linked to it.
    pub fn set_token(&mut self, account: &str, token: &str) -> Result<(), ControlError> {
        self.replace_token(account, Some(token))
    }

    fn replace_token(&mut self, account: &str, token: Option<&str>) -> Result<(), ControlError> {
        for index in self.linked_accounts(self.account_index(account)?) {
            self.accounts[index].token = token.map(Token::new);
            self.accounts[index].earlier_token = None;
        }
        Ok(())
    }

    /// The account itself, and those that were set up with the same token.
    pub(super) fn linked_accounts(&self, account: usize) -> Vec<usize> {
        let given = &self.setup.accounts;
        (0..given.len()).filter(|&other| given[other].token == given[account].token).collect()
    }

    /// Stops the account's webhooks until the bot posts to `/subscribed_apps`.
    pub fn unsubscribe(&mut self, account: &str) -> Result<(), ControlError> {
        let account = self.account_index(account)?;
        self.accounts[account].subscribed_fields.clear();
        Ok(())
    }

    /// Makes every attachment id given out so far invalid.
    pub fn expire_attachments(&mut self) {
        for account in &mut self.accounts {
            account.attachments.clear();
        }
    }

    /// Answers the account's sends with code 613 until then.
    pub fn throttle_until(&mut self, account: &str, until: Millis) -> Result<(), ControlError> {
        let account = self.account_index(account)?;
        self.accounts[account].throttled_until = until;
        Ok(())
    }
}
