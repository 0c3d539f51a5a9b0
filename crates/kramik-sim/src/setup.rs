//! The accounts and switches that a simulation starts with.

use std::str::FromStr;

use crate::{Channel, Profile};

const DEFAULT_APP_SECRET: &str = "app-secret";

#[derive(Clone, Debug)]
pub struct Setup {
    pub seed: u64,
    pub profile: Profile,
    pub accounts: Vec<Account>,
    /// The bot's app, as Messenger's echoes name it.
    pub app_id: u64,
    /// Refuse calls without `appsecret_proof`. A proof that is present is always checked.
    pub require_proof: bool,
    /// Treat an unknown recipient as a customer who has just written.
    pub accept_any_recipient: bool,
    /// Let one app at a time own a thread. When off, thread-control calls succeed and do nothing.
    pub conversation_routing: bool,
    /// Where the [`Server`](crate::Server) posts webhooks. They wait until one is set.
    pub webhook: Option<String>,
    /// The heading of the chat page.
    pub title: String,
    /// Messages that the chat page offers as chips.
    pub suggestions: Vec<String>,
}

impl Default for Setup {
    /// Messenger Page `1001` and Instagram Login account `2001`, on the `async` profile.
    fn default() -> Self {
        Self {
            seed: 1,
            profile: Profile::default(),
            accounts: vec![
                Account::messenger("1001", "page-token"),
                Account::instagram("2001", "instagram-token"),
            ],
            app_id: 9001,
            require_proof: false,
            accept_any_recipient: false,
            conversation_routing: false,
            webhook: None,
            title: "Your bot".into(),
            suggestions: vec!["Hello".into(), "नमस्ते".into()],
        }
    }
}

impl Setup {
    /// Gives every account this app secret.
    pub fn with_app_secret(mut self, secret: &str) -> Self {
        for account in &mut self.accounts {
            account.app_secret = secret.into();
        }
        self
    }
}

#[derive(Clone, Debug)]
pub struct Account {
    pub channel: Channel,
    pub id: String,
    pub name: String,
    pub token: String,
    pub app_secret: String,
    /// Where this account's webhooks go in place of [`Setup::webhook`], as if it were on another
    /// app.
    pub webhook: Option<String>,
    /// Approved utility templates, as name and body.
    pub templates: Vec<(String, String)>,
}

impl Account {
    pub fn messenger(id: &str, token: &str) -> Self {
        Self::new(Channel::Messenger, id, token)
    }

    /// An Instagram account. Given a Page's token it is linked to that Page; given a token of its
    /// own it uses Instagram Login.
    pub fn instagram(id: &str, token: &str) -> Self {
        Self::new(Channel::Instagram, id, token)
    }

    /// A WhatsApp number, by its phone number id.
    pub fn whatsapp(id: &str, token: &str) -> Self {
        Self::new(Channel::WhatsApp, id, token)
    }

    fn new(channel: Channel, id: &str, token: &str) -> Self {
        Self {
            channel,
            id: id.into(),
            name: format!("Simulated account {id}"),
            token: token.into(),
            app_secret: DEFAULT_APP_SECRET.into(),
            webhook: None,
            templates: Vec::new(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "expected CHANNEL:ID:TOKEN, where CHANNEL is messenger, instagram or whatsapp, and ID is digits"
)]
pub struct BadAccount;

impl FromStr for Account {
    type Err = BadAccount;

    /// Reads `CHANNEL:ID:TOKEN`.
    fn from_str(text: &str) -> Result<Self, BadAccount> {
        let (channel, rest) = text.split_once(':').ok_or(BadAccount)?;
        let (id, token) = rest.split_once(':').ok_or(BadAccount)?;
        if id.is_empty() || !id.bytes().all(|byte| byte.is_ascii_digit()) || token.is_empty() {
            return Err(BadAccount);
        }
        Ok(Self::new(Channel::named(channel).ok_or(BadAccount)?, id, token))
    }
}

/// Tells a developer how to point a bot at the simulator that listens at `url`.
pub fn banner(setup: &Setup, url: &str) -> String {
    let unset = "none yet: pass --webhook URL, or POST {\"url\": ...} to /sim/webhook";
    let mut lines = vec![
        "Simulating Meta. The timings are estimates, not measurements of Meta.".to_owned(),
        String::new(),
        format!("  Chat page   {url}/"),
        format!("  Graph API   {url}  (use it in place of https://graph.facebook.com)"),
        format!("  Webhook     {}", setup.webhook.as_deref().unwrap_or(unset)),
        format!("  Profile     {}, seed {}", setup.profile.name, setup.seed),
        String::new(),
    ];
    for Account { channel, id, token, app_secret, .. } in &setup.accounts {
        let channel = channel.rules().name;
        lines.push(format!("  {channel:<11} id {id}, token {token}, app secret {app_secret}"));
    }
    if let Some(Account { id, .. }) = setup.accounts.first() {
        lines.extend([
            String::new(),
            "Write as a customer on the chat page, or from a shell:".to_owned(),
            format!("  curl {url}/sim/say -H 'content-type: application/json' \\"),
            format!(r#"    -d '{{"account": "{id}", "customer": "42", "text": "Hello"}}'"#),
            format!("  curl '{url}/sim/screen?account={id}&customer=42'"),
        ]);
    }
    lines.join("\n")
}
