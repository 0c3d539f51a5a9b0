//! Webhook signatures and `appsecret_proof`.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha1::Sha1;
use sha2::Sha256;
use subtle::ConstantTimeEq;

pub const HEADER: &str = "x-hub-signature-256";
/// The older header, which is the only one that Bottender and Rasa read.
pub const SHA1_HEADER: &str = "x-hub-signature";

fn mac<M: Mac + KeyInit>(secret: &SecretString, bytes: &[u8]) -> M {
    M::new_from_slice(secret.expose_secret().as_bytes())
        .expect("HMAC takes a key of any length")
        .chain_update(bytes)
}

/// `body` must be the bytes as received. Meta signs its own escaping of non-ASCII text, so JSON
/// that was parsed and written again does not match.
pub fn verify(app_secret: &SecretString, body: &[u8], header: &str) -> bool {
    let claimed = header.trim().strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
    claimed
        .is_some_and(|claimed| mac::<Hmac<Sha256>>(app_secret, body).verify_slice(&claimed).is_ok())
}

/// The value of [`HEADER`] for a body.
pub fn sign(app_secret: &SecretString, body: &[u8]) -> String {
    format!("sha256={}", hex::encode(mac::<Hmac<Sha256>>(app_secret, body).finalize().into_bytes()))
}

/// The value of [`SHA1_HEADER`] for a body.
pub fn sign_sha1(app_secret: &SecretString, body: &[u8]) -> String {
    format!("sha1={}", hex::encode(mac::<Hmac<Sha1>>(app_secret, body).finalize().into_bytes()))
}

/// The `user_id` in a `signed_request`, which is `<signature>.<payload>` in base64url. The signature
/// covers the payload while it is still encoded.
pub fn signed_user(app_secret: &SecretString, signed_request: &str) -> Option<String> {
    let (signature, payload) = signed_request.trim().split_once('.')?;
    let decode = |text: &str| URL_SAFE_NO_PAD.decode(text.trim_end_matches('=')).ok();
    mac::<Hmac<Sha256>>(app_secret, payload.as_bytes()).verify_slice(&decode(signature)?).ok()?;
    let payload: serde_json::Value = serde_json::from_slice(&decode(payload)?).ok()?;
    crate::json::text(&payload["user_id"])
}

/// Whether `offered` equals the secret, compared in constant time.
pub fn is_secret(secret: &SecretString, offered: &str) -> bool {
    secret.expose_secret().as_bytes().ct_eq(offered.as_bytes()).into()
}

pub fn appsecret_proof(app_secret: &SecretString, token: &str) -> String {
    hex::encode(mac::<Hmac<Sha256>>(app_secret, token.as_bytes()).finalize().into_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    // Test case 2 of RFC 4231.
    const DATA: &str = "what do ya want for nothing?";
    const DIGEST: &str = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";

    #[test]
    fn only_the_right_digest_of_the_right_bytes_passes() {
        let secret = SecretString::from("Jefe");
        assert_eq!(appsecret_proof(&secret, DATA), DIGEST);
        // Test case 2 of RFC 2202.
        assert_eq!(
            sign_sha1(&secret, DATA.as_bytes()),
            "sha1=effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"
        );
        assert!(verify(&secret, DATA.as_bytes(), &format!("sha256={DIGEST}")));
        assert!(!verify(&secret, b"something else", &format!("sha256={DIGEST}")));
        for header in ["", "sha256=", DIGEST, "sha256=5bdc", "sha256=zz"] {
            assert!(!verify(&secret, DATA.as_bytes(), header), "{header}");
        }
    }
}
