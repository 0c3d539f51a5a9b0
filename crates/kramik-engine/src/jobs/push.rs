//! Web Push: encrypts an alert for a browser (RFC 8291), and posts it under the server's key (RFC 8292).

use std::collections::HashMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::{Method, StatusCode};
use kramik_commerce::text::shorten;
use kramik_core::Timestamp;
use kramik_core::job::{Alert, Job};
use kramik_store::{PushSubscription, StoreError};
use parking_lot::Mutex;
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use ring::{aead, agreement, hmac};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::{JobError, Jobs};
use crate::guard::check_url;
use crate::keys::random;

pub(super) const JOB_KIND: &str = "push";
const KEY_NAME: &str = "push key";
const RECORD_SIZE: u32 = 4096;
/// Even in Devanagari, this many letters fit the 4 KB that push services take.
const LONGEST_BODY: usize = 600;
const KEPT_FOR_SECONDS: &str = "86400";
/// Apple asks that a token be reused for an hour, and no service takes one that lasts over a day.
const TOKEN_LASTS: Duration = Duration::from_hours(12);
const MOST_ATTEMPTS: u32 = 8;

/// The `Authorization` header for each push service, and when it was made.
pub(super) type Tokens = Mutex<HashMap<String, (String, Timestamp)>>;

#[derive(Serialize, Deserialize)]
struct Push {
    subscription: i64,
    alert: Alert,
}

fn decoded(text: &str) -> Option<Vec<u8>> {
    URL_SAFE_NO_PAD.decode(text.trim_end_matches('=').replace('+', "-").replace('/', "_")).ok()
}

/// HKDF with SHA-256, for up to 32 bytes.
fn derive(salt: &[u8], secret: &[u8], info: &[&[u8]]) -> hmac::Tag {
    let sign = |key: &[u8], text: &[u8]| hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), text);
    sign(sign(salt, secret).as_ref(), &[&info.concat()[..], &[1]].concat())
}

/// `keys` are the browser's public key and this message's own, and `shared` is what they agree on.
fn seal(shared: &[u8], keys: [&[u8]; 2], auth: &[u8], salt: &[u8], text: &[u8]) -> Option<Vec<u8>> {
    let secret = derive(auth, shared, &[b"WebPush: info\0", keys[0], keys[1]]);
    let key = derive(salt, secret.as_ref(), &[b"Content-Encoding: aes128gcm\0"]);
    let nonce = derive(salt, secret.as_ref(), &[b"Content-Encoding: nonce\0"]);
    let key = aead::LessSafeKey::new(
        aead::UnboundKey::new(&aead::AES_128_GCM, &key.as_ref()[..16]).ok()?,
    );
    let nonce = aead::Nonce::try_assume_unique_for_key(&nonce.as_ref()[..12]).ok()?;
    // The byte 2 marks the last record.
    let mut record = [text, &[2]].concat();
    key.seal_in_place_append_tag(nonce, aead::Aad::empty(), &mut record).ok()?;
    Some([salt, &RECORD_SIZE.to_be_bytes(), &[keys[1].len() as u8], keys[1], &record].concat())
}

/// `None` if the browser's keys are not keys.
fn encrypt(to: &PushSubscription, text: &[u8]) -> Option<Vec<u8>> {
    let (theirs, auth) = (decoded(&to.p256dh)?, decoded(&to.auth).filter(|it| it.len() == 16)?);
    let own = agreement::EphemeralPrivateKey::generate(&agreement::ECDH_P256, &SystemRandom::new())
        .ok()?;
    let (public, peer) = (
        own.compute_public_key().ok()?,
        agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, &theirs),
    );
    agreement::agree_ephemeral(own, &peer, |shared| {
        seal(shared, [&theirs, public.as_ref()], &auth, &random::<16>(), text)
    })
    .ok()?
}

/// The notification's title, and the console's page that a tap on it opens.
fn headline(alert: &Alert, language: &str) -> (&'static str, &'static str) {
    let (english, nepali, page) = match alert.kind.as_str() {
        "order_placed" => ("New order", "नयाँ अर्डर", "orders"),
        "order_cancelled" => ("Order cancelled", "अर्डर रद्द भयो", "orders?status=cancelled"),
        "payment_received" => ("Payment received", "भुक्तानी आयो", "orders"),
        "refund_due" | "payment_failed" => ("Check a payment", "भुक्तानी हेर्नुहोस्", "orders"),
        "booking_failed" | "courier_failed" => {
            ("Check a parcel", "पार्सल हेर्नुहोस्", "orders?status=confirmed")
        }
        "parcel_returned" => {
            ("A parcel is coming back", "पार्सल फिर्ता आउँदै छ", "orders?status=dispatched")
        }
        "person_needed" => ("A customer is waiting", "ग्राहक पर्खिरहनुभएको छ", "inbox"),
        "catalog_broken" => ("Check your catalogue", "सामानको सूची हेर्नुहोस्", "catalogue/sheet"),
        _ => ("Kramik", "Kramik", "inbox"),
    };
    (if language == "ne" { nepali } else { english }, page)
}

impl Jobs {
    /// Changing this key would void every subscription, so the first one stored stays.
    async fn push_key(&self) -> Result<EcdsaKeyPair, StoreError> {
        let (store, random) = (&self.runtime.store, SystemRandom::new());
        let broken = || StoreError::Corrupt("the key for Web Push".into());
        loop {
            if let Some(stored) = store.value(KEY_NAME, self.runtime.now()).await? {
                let bytes = decoded(&stored).ok_or_else(broken)?;
                return EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &bytes, &random)
                    .map_err(|_| broken());
            }
            let new = EcdsaKeyPair::generate_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, &random)
                .map_err(|_| broken())?;
            store.add_value(KEY_NAME, &URL_SAFE_NO_PAD.encode(new)).await?;
        }
    }

    /// What a browser subscribes with, in base64url.
    pub async fn push_public_key(&self) -> Result<String, StoreError> {
        Ok(URL_SAFE_NO_PAD.encode(self.push_key().await?.public_key()))
    }

    /// Why nothing could be pushed to this subscription, if so.
    pub fn check_push_subscription(&self, subscription: &PushSubscription) -> Result<(), String> {
        let endpoint =
            Url::parse(&subscription.endpoint).ok().filter(|it| it.as_str().len() <= 2000);
        let endpoint = endpoint.ok_or("its address is not a URL")?;
        check_url(&endpoint, self.allows_private_hosts).map_err(|cause| cause.to_string())?;
        encrypt(subscription, b"").map(drop).ok_or("its keys cannot be read".into())
    }

    /// Stores a job for each browser, so that one which fails repeats nothing for the others.
    pub(super) async fn branch_into_pushes(&self, job: &Job) -> Result<(), JobError> {
        let alert: Alert = serde_json::from_str(&job.payload).map_err(|_| JobError::Unreadable)?;
        let (store, mut browsers) = (&self.runtime.store, Vec::new());
        if !alert.is_pushed {
            browsers = store.push_subscriptions(alert.shop.as_deref().unwrap_or_default()).await?;
        }
        let push = |to: &PushSubscription| Job {
            key: format!("{}_push_{}", job.key, to.id),
            kind: JOB_KIND.into(),
            payload: json!(Push { subscription: to.id, alert: alert.clone() }).to_string(),
            due: self.runtime.now(),
            attempts: 0,
        };
        if !browsers.is_empty() {
            let pushes = browsers.iter().map(push).collect();
            store
                .branch_job(&job.key, json!(Alert { is_pushed: true, ..alert }).to_string(), pushes)
                .await?;
            self.note_added();
        }
        Ok(())
    }

    pub(super) async fn push(&self, job: &Job) -> Result<(), JobError> {
        let Push { subscription, alert } =
            serde_json::from_str(&job.payload).map_err(|_| JobError::Unreadable)?;
        let store = &self.runtime.store;
        let Some(to) =
            store.push_subscription(subscription).await?.filter(|_| job.attempts <= MOST_ATTEMPTS)
        else {
            return Ok(());
        };
        let (title, page) = headline(&alert, &to.language);
        let message = json!({ "title": title, "body": shorten(&alert.text, LONGEST_BODY), "shop": alert.shop, "page": page, "tag": job.key });
        let (Ok(endpoint), Some(body)) =
            (Url::parse(&to.endpoint), encrypt(&to, message.to_string().as_bytes()))
        else {
            return Ok(());
        };
        let request = self
            .guarded(Method::POST, endpoint.clone())?
            .header("authorization", self.push_authorization(&endpoint).await?)
            .header("content-encoding", "aes128gcm")
            .header("content-type", "application/octet-stream")
            .header("ttl", KEPT_FOR_SECONDS)
            .header("urgency", "high");
        match request.body(body).send().await.map(|answer| answer.status()) {
            Ok(status) if status.is_success() => Ok(()),
            Ok(StatusCode::NOT_FOUND | StatusCode::GONE) => {
                Ok(store.delete_push_subscription(&to.shop, &to.endpoint).await?)
            }
            Ok(status) => Err(JobError::Failed(format!("the push service answered {status}"))),
            Err(error) => Err(JobError::Failed(kramik_meta::root_cause(error))),
        }
    }

    async fn push_authorization(&self, endpoint: &Url) -> Result<String, JobError> {
        let (service, now) = (endpoint.origin().ascii_serialization(), self.runtime.now());
        self.push_tokens.lock().retain(|_, (_, made_at)| now.since(*made_at) < TOKEN_LASTS / 2);
        if let Some((header, _)) = self.push_tokens.lock().get(&service) {
            return Ok(header.clone());
        }
        let contact = self.registry.current().public_link("").filter(|it| it.starts_with("https:"));
        let claims = json!({ "aud": service, "exp": (now + TOKEN_LASTS).millis() / 1000, "sub": contact.as_deref().unwrap_or("mailto:operator@example.com") });
        let signed = [json!({ "typ": "JWT", "alg": "ES256" }), claims]
            .map(|it| URL_SAFE_NO_PAD.encode(it.to_string()))
            .join(".");
        let key = self.push_key().await?;
        let signature = key
            .sign(&SystemRandom::new(), signed.as_bytes())
            .map_err(|_| JobError::Failed("the token was not signed".into()))?;
        let header = format!(
            "vapid t={signed}.{}, k={}",
            URL_SAFE_NO_PAD.encode(signature),
            URL_SAFE_NO_PAD.encode(key.public_key())
        );
        self.push_tokens.lock().insert(service, (header.clone(), now));
        Ok(header)
    }
}

#[test]
fn the_example_of_rfc_8291_comes_out_byte_for_byte() {
    let [shared, browser, auth, body] = [
        "kyrL1jIIOHEzg3sM2ZWRHDRB62YACZhhSlknJ672kSs",
        "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4",
        "BTBZMqHH6r4Tts7J_aSIgg",
        "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27mlmlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPTpK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN",
    ].map(|text| decoded(text).unwrap());
    let text = b"When I grow up, I want to be a watermelon";
    assert_eq!(seal(&shared, [&browser, &body[21..86]], &auth, &body[..16], text).unwrap(), body);
}
