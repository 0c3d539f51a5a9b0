//! An account's id, app secret and token. The token can change while the server runs.

use std::sync::Arc;

use kramik_core::{AccountId, Channel};
use parking_lot::RwLock;
use secrecy::{ExposeSecret, SecretString};

use crate::signature::{appsecret_proof, is_secret};

/// Which of Meta's APIs reaches an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Messenger,
    /// Instagram through its linked Page, with the Page's token.
    InstagramViaPage,
    /// Instagram on its own host, with a token that lasts 60 days.
    InstagramLogin,
    /// A phone number on the WhatsApp Cloud API.
    WhatsApp,
}

impl Route {
    pub fn channel(self) -> Channel {
        match self {
            Self::Messenger => Channel::Messenger,
            Self::InstagramViaPage | Self::InstagramLogin => Channel::Instagram,
            Self::WhatsApp => Channel::WhatsApp,
        }
    }
}

#[derive(Debug)]
pub struct Credentials {
    pub id: AccountId,
    pub route: Route,
    pub app_secret: SecretString,
    token: RwLock<Arc<Token>>,
}

#[derive(Debug)]
pub(crate) struct Token {
    pub value: SecretString,
    pub proof: SecretString,
}

impl Token {
    fn new(app_secret: &SecretString, value: SecretString) -> Arc<Self> {
        Arc::new(Self { proof: appsecret_proof(app_secret, value.expose_secret()).into(), value })
    }
}

impl Credentials {
    pub fn new(id: AccountId, route: Route, app_secret: SecretString, token: SecretString) -> Self {
        Self { token: RwLock::new(Token::new(&app_secret, token)), id, route, app_secret }
    }

    pub fn set_token(&self, token: SecretString) {
        *self.token.write() = Token::new(&self.app_secret, token);
    }

    pub fn is_token(&self, offered: &str) -> bool {
        is_secret(&self.token().value, offered)
    }

    pub(crate) fn token(&self) -> Arc<Token> {
        self.token.read().clone()
    }

    /// The Graph node that sends go to. A linked Page's id is not in the config, so its token must name it.
    pub fn node(&self) -> &str {
        match self.route {
            Route::InstagramViaPage => "me",
            _ => self.id.as_str(),
        }
    }
}
