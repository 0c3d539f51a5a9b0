//! The hashes that name stored things. They are part of the format, and never change.

use kramik_core::AccountId;
use kramik_core::inbox::EntryKey;
use kramik_store::FileSource;
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

/// SHA-256 of several fields. Their lengths are hashed too, so that no two lists collide.
pub(crate) fn digest(fields: &[&[u8]]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_le_bytes());
        hasher.update(field);
    }
    hasher.finalize().into()
}

pub(crate) fn entry_key(scope: &str, identity: &str) -> EntryKey {
    let digest = digest(&[scope.as_bytes(), identity.as_bytes()]);
    EntryKey(std::array::from_fn(|index| digest[index]))
}

/// Names a customer's file by its attachment's link.
pub fn file_source(account: &AccountId, link: &str) -> FileSource {
    entry_key(account.as_str(), link).0
}

/// How a renewed token names the configured one that it replaces.
pub fn token_fingerprint(token: &SecretString) -> String {
    hex::encode(digest(&[token.expose_secret().as_bytes()]))
}
