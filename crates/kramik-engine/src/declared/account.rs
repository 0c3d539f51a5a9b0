//! An `[[account]]` table, and the settings that it gives.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use kramik_core::account::{OnUnknown, Ordering, Policy, Trip, Trips};
use kramik_core::{AccountId, Channel};
use kramik_meta::Route;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;

use super::{Id, WebUrl};
use crate::settings::{
    self, AccountOptions, AccountSettings, Audience, EventSettings, ResponderSettings,
};

const DEFAULT_SLEEP_MS: u16 = 1800;
const DEFAULT_LINGER_MS: u16 = 500;
const DEFAULT_LONGEST_LINGER_MS: u16 = 1500;
const DEFAULT_TYPING_TIMEOUT_SECONDS: u16 = 45;
const DEFAULT_HOLD_MINUTES: u32 = 120;
const DEFAULT_OLD_TOKEN_MINUTES: u32 = 24 * 60;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    pub channel: Channel,
    pub id: Id,
    /// What the console calls the account.
    pub name: Option<String>,
    pub token: Option<SecretString>,
    pub app_secret: Option<SecretString>,
    pub verify_token: Option<SecretString>,
    pub route: Option<InstagramRoute>,
    pub shop: Option<String>,
    #[serde(default)]
    pub mode: Mode,
    #[serde(default)]
    pub testers: Vec<Id>,
    pub forward_to: Option<WebUrl>,
    pub forward_signals: Option<bool>,
    pub burst_ms: Option<u16>,
    pub hold_minutes: Option<NonZeroU32>,
    pub events_url: Option<WebUrl>,
    pub events_secret: Option<SecretString>,
    pub old_token_minutes: Option<u32>,
    #[serde(default)]
    pub front: FrontMode,
    pub linger_ms: Option<u16>,
    pub linger_max_ms: Option<u16>,
    pub calls_per_second: Option<NonZeroU32>,
    #[serde(default)]
    pub ordering: OrderingMode,
    pub sleep_ms: Option<u16>,
    #[serde(default)]
    pub on_unknown: OnUnknown,
    #[serde(default)]
    pub trips_ms: TripRanges,
    pub typing_timeout_seconds: Option<u16>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstagramRoute {
    Page,
    InstagramLogin,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OrderingMode {
    #[default]
    Signals,
    Accepted,
    Sleep,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FrontMode {
    #[default]
    Direct,
    Queued,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Live,
    Testers,
    Off,
}

/// For each kind of message, its fastest and its slowest trip to the phone.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TripRanges {
    pub text: Option<[u16; 2]>,
    pub media_by_id: Option<[u16; 2]>,
    pub media_by_url: Option<[u16; 2]>,
    pub video: Option<[u16; 2]>,
}

impl Account {
    /// `table` is this same declaration, untyped. A problem completes the sentence "account 1001 …".
    pub fn settings(
        &self,
        table: &Value,
        default_app_secret: Option<&SecretString>,
    ) -> Result<AccountSettings, String> {
        let filled = |secret: &SecretString| {
            Some(secret.expose_secret().trim()).filter(|it| !it.is_empty()).map(SecretString::from)
        };
        let token = self.token.as_ref().and_then(filled).ok_or("has no token")?;
        if !token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(
                "has a token with a space or a non-ASCII character in it; copy it from Meta again"
                    .into(),
            );
        }
        let app_secret = self.app_secret.as_ref().and_then(filled).or(default_app_secret.cloned());
        let typing_timeout = self.typing_timeout_seconds.unwrap_or(DEFAULT_TYPING_TIMEOUT_SECONDS);
        Ok(AccountSettings {
            id: AccountId::new(&self.id.0),
            route: route(self, &token)?,
            app_secret: app_secret
                .ok_or("has no app secret; set `app_secret` under [meta], or KRAMIK_APP_SECRET")?,
            verify_token: self.verify_token.as_ref().and_then(filled),
            options: AccountOptions {
                policy: policy(self)?,
                responder: responder(self),
                audience: audience(self)?,
                front: match self.front {
                    FrontMode::Direct => settings::FrontMode::Direct,
                    FrontMode::Queued => settings::FrontMode::Queued {
                        linger_ms: self.linger_ms.unwrap_or(DEFAULT_LINGER_MS),
                        longest_linger_ms: self.linger_max_ms.unwrap_or(DEFAULT_LONGEST_LINGER_MS),
                    },
                },
                typing_timeout: Duration::from_secs(typing_timeout.into()),
                hold_lasts: Duration::from_mins(
                    self.hold_minutes.map_or(DEFAULT_HOLD_MINUTES, u32::from).into(),
                ),
            },
            events: events(self)?,
            old_token_lasts: Duration::from_mins(
                self.old_token_minutes.unwrap_or(DEFAULT_OLD_TOKEN_MINUTES).into(),
            ),
            renewed_token: None,
            token,
            declaration: Arc::new(table.clone()),
            is_stored: false,
        })
    }
}

fn route(account: &Account, token: &SecretString) -> Result<Route, String> {
    match (account.channel, account.route) {
        (Channel::Instagram, Some(InstagramRoute::Page)) => Ok(Route::InstagramViaPage),
        (Channel::Instagram, Some(InstagramRoute::InstagramLogin)) => Ok(Route::InstagramLogin),
        (Channel::Instagram, None) if token.expose_secret().starts_with("IG") => {
            Ok(Route::InstagramLogin)
        }
        (Channel::Instagram, None) => Ok(Route::InstagramViaPage),
        (Channel::Website, _) => Err("is a website; add [shop.widget] to its shop instead".into()),
        (_, Some(_)) => Err("sets `route`, which is only for Instagram".into()),
        (Channel::Messenger, None) => Ok(Route::Messenger),
        (Channel::WhatsApp, None) => Ok(Route::WhatsApp),
    }
}

fn policy(account: &Account) -> Result<Policy, String> {
    let trip = |given: Option<[u16; 2]>, default| match given {
        Some([fastest, slowest]) if fastest <= slowest => {
            Ok(Trip::millis(fastest.into(), slowest.into()))
        }
        Some(_) => Err("has a trip that is not [fastest, slowest]"),
        None => Ok(default),
    };
    let (given, default) = (&account.trips_ms, Trips::default());
    Ok(Policy {
        ordering: match account.ordering {
            OrderingMode::Signals => Ordering::Signals,
            OrderingMode::Accepted => Ordering::Accepted,
            OrderingMode::Sleep => Ordering::Sleep(Duration::from_millis(
                account.sleep_ms.unwrap_or(DEFAULT_SLEEP_MS).into(),
            )),
        },
        trips: Trips {
            text: trip(given.text, default.text)?,
            media_by_id: trip(given.media_by_id, default.media_by_id)?,
            media_by_link: trip(given.media_by_url, default.media_by_link)?,
            video: trip(given.video, default.video)?,
        },
        on_unknown: account.on_unknown,
        calls_per_second: account.calls_per_second.map(u32::from),
    })
}

fn events(account: &Account) -> Result<Option<EventSettings>, String> {
    let Some(url) = &account.events_url else { return Ok(None) };
    let secret = account.events_secret.as_ref().map_or("", |it| it.expose_secret().trim());
    let key = STANDARD_NO_PAD
        .decode(secret.trim_start_matches("whsec_").trim_end_matches('='))
        .ok()
        .filter(|it| !it.is_empty());
    let key = key
        .ok_or("needs an `events_secret` for its `events_url`: whsec_ and then a key in base64")?;
    Ok(Some(EventSettings {
        url: url.0.clone(),
        key: ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &key),
    }))
}

fn audience(account: &Account) -> Result<Audience, String> {
    match account.mode {
        Mode::Live => Ok(Audience::Everybody),
        _ if account.forward_to.is_some() => {
            Err("sets `mode`, which governs the shop and not a bot at `forward_to`".into())
        }
        Mode::Off => Ok(Audience::Only(Vec::new())),
        Mode::Testers => {
            Ok(Audience::Only(account.testers.iter().map(|tester| tester.0.clone()).collect()))
        }
    }
}

fn responder(account: &Account) -> ResponderSettings {
    match &account.forward_to {
        Some(url) => ResponderSettings::Bot {
            url: url.0.clone(),
            gets_signals: account.forward_signals.unwrap_or(true),
            burst: Duration::from_millis(account.burst_ms.unwrap_or(0).into()),
        },
        None => account.shop.clone().map_or(ResponderSettings::Nobody, ResponderSettings::Shop),
    }
}
