//! The addresses of orders' pay pages. Each is signed, so it needs no record and cannot be guessed.

use kramik_core::order::Order;
use kramik_meta::signature::{appsecret_proof, is_secret};
use kramik_shop::PayLinks;
use kramik_store::{Store, StoreError};
use secrecy::SecretString;

use crate::keys::random_token;

const KEY_NAME: &str = "pay link key";

#[derive(Debug)]
pub(crate) struct SignedLinks {
    /// The server's public address, with no slash at its end.
    pub base: String,
    pub key: SecretString,
}

/// The key that all nodes sign with, made now if there is none.
pub(crate) async fn signing_key(store: &Store) -> Result<SecretString, StoreError> {
    loop {
        match store.value(KEY_NAME, Default::default()).await? {
            Some(key) => return Ok(key.into()),
            None => store.add_value(KEY_NAME, &random_token()).await?,
        };
    }
}

/// The shop's id in hex, the order's number and 128 bits of signature.
fn token(key: &SecretString, order: &Order) -> String {
    let name = format!("{}-{}", hex::encode(&order.shop), order.number);
    format!("{name}-{:.32}", appsecret_proof(key, &format!("{name} {}", order.placed_at.millis())))
}

/// The shop and the number that a token claims to be for.
pub(crate) fn order_named_by(token: &str) -> Option<(String, u32)> {
    let mut parts = token.split('-');
    Some((String::from_utf8(hex::decode(parts.next()?).ok()?).ok()?, parts.next()?.parse().ok()?))
}

impl SignedLinks {
    pub fn is_token_of(&self, order: &Order, offered: &str) -> bool {
        is_secret(&token(&self.key, order).into(), offered)
    }
}

impl PayLinks for SignedLinks {
    fn pay_url(&self, order: &Order) -> String {
        format!("{}/pay/{}", self.base, token(&self.key, order))
    }
}
