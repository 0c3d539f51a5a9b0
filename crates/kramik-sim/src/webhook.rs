//! A webhook's bytes and signatures.

use std::fmt::Write;

use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use sha1::Sha1;
use sha2::Sha256;

use crate::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WebhookKind {
    Message,
    Postback,
    Comment,
    Handover,
    Echo,
    Delivery,
    Read,
    /// WhatsApp gave up on a message that it had accepted.
    Failed,
    /// News of the account itself, which concerns no customer.
    Notice,
}

impl WebhookKind {
    /// Whether it reports on a message that the account sent.
    pub fn is_signal(self) -> bool {
        matches!(self, Self::Echo | Self::Delivery | Self::Read | Self::Failed)
    }
}

/// One POST to the bot, holding one event.
#[derive(Clone, Debug, PartialEq)]
pub struct Webhook {
    pub kind: WebhookKind,
    pub account: String,
    /// Empty in a notice.
    pub customer: String,
    /// The message that an echo, a receipt or a failure reports on, even if the body has only a
    /// watermark. Checkers read this; it is not sent to the bot.
    pub reports_on: Option<String>,
    /// When this attempt reaches the bot.
    pub at: Millis,
    /// The exact bytes that are signed and posted.
    pub body: String,
    /// How many attempts have failed before this one.
    pub failures: u32,
    pub(crate) first_failed_at: Option<Millis>,
    pub(crate) app_secret: String,
}

impl Webhook {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }

    /// Both signature headers. They are made on request, so that a simulation that never checks
    /// them does not pay for them.
    pub fn signature_headers(&self) -> [(&'static str, String); 2] {
        let (secret, body) = (&self.app_secret, &self.body);
        [
            ("x-hub-signature-256", format!("sha256={}", sign::<Hmac<Sha256>>(secret, body))),
            ("x-hub-signature", format!("sha1={}", sign::<Hmac<Sha1>>(secret, body))),
        ]
    }
}

/// The `appsecret_proof` that goes with a token.
pub fn appsecret_proof(app_secret: &str, token: &str) -> String {
    sign::<Hmac<Sha256>>(app_secret, token)
}

fn sign<M: Mac + KeyInit>(secret: &str, message: &str) -> String {
    let mut mac = M::new_from_slice(secret.as_bytes()).expect("HMAC takes a key of any length");
    mac.update(message.as_bytes());
    hex::encode(mac.finalize().into_bytes())
}

/// Writes JSON with `/` and all non-ASCII escaped, as Meta does. A bot that checks the signature
/// against re-serialised JSON then fails here as it would there.
pub(crate) fn encode(json: &Value) -> String {
    let plain = json.to_string().replace('/', "\\/");
    if plain.is_ascii() {
        return plain;
    }
    let mut escaped = String::with_capacity(plain.len() * 2);
    for unit in plain.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => escaped.push(byte.into()),
            _ => write!(escaped, "\\u{unit:04x}").expect("writing to a string cannot fail"),
        }
    }
    escaped
}
