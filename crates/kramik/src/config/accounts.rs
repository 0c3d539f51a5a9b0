//! Turns each `[[account]]` into the engine's settings.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use kramik_core::account::{Ordering, Policy, Trip, Trips};
use kramik_core::{AccountId, Channel};
use kramik_engine::{AccountOptions, AccountSettings, Audience, FrontMode, ResponderSettings};
use kramik_meta::Route;
use secrecy::{ExposeSecret, SecretString};

use super::Config;
use super::file::{self, InstagramRoute};

const DEFAULT_SLEEP_MS: u16 = 1800;
const DEFAULT_LINGER_MS: u16 = 500;
const DEFAULT_LONGEST_LINGER_MS: u16 = 1500;
const DEFAULT_TYPING_TIMEOUT_SECONDS: u16 = 45;

impl Config {
    pub(super) fn accounts(&self) -> Result<Vec<AccountSettings>> {
        let mut ids = HashSet::new();
        let settings = |spanned: &toml::Spanned<file::Account>| {
            let account = spanned.get_ref();
            let settings = match ids.insert(account.id.0.clone()) {
                true => self.account(account),
                false => Err("is listed twice".into()),
            };
            settings.map_err(|problem| {
                self.refuse(spanned.span(), format!("account {} {problem}", account.id.0))
            })
        };
        self.file.accounts.iter().map(settings).collect()
    }

    /// A problem completes the sentence "account 1001 …".
    fn account(&self, account: &file::Account) -> Result<AccountSettings, String> {
        let shops: Vec<_> = self.file.shops.iter().map(|shop| &shop.get_ref().id).collect();
        let token = token(self, account)?;
        let app_secret = self
            .secret(&account.app_secret, &format!("KRAMIK_APP_SECRET_{}", account.id.0))
            .or_else(|| self.app_secret());
        let typing_timeout =
            account.typing_timeout_seconds.unwrap_or(DEFAULT_TYPING_TIMEOUT_SECONDS);
        Ok(AccountSettings {
            id: AccountId::new(&account.id.0),
            route: route(account, &token)?,
            app_secret: app_secret
                .ok_or("has no app secret; set `app_secret` under [meta], or KRAMIK_APP_SECRET")?,
            options: AccountOptions {
                policy: policy(account)?,
                responder: responder(account, &shops)?,
                audience: audience(account)?,
                front: match account.front {
                    file::FrontMode::Direct => FrontMode::Direct,
                    file::FrontMode::Queued => FrontMode::Queued {
                        linger_ms: account.linger_ms.unwrap_or(DEFAULT_LINGER_MS),
                        longest_linger_ms: account
                            .linger_max_ms
                            .unwrap_or(DEFAULT_LONGEST_LINGER_MS),
                    },
                },
                typing_timeout: Duration::from_secs(typing_timeout.into()),
            },
            renewed_token: None,
            token,
        })
    }
}

fn token(config: &Config, account: &file::Account) -> Result<SecretString, String> {
    let variable = format!("KRAMIK_TOKEN_{}", account.id.0);
    let token = config
        .secret(&account.token, &variable)
        .ok_or(format!("has no token; set `token`, or {variable}"))?;
    if !token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(
            "has a token with a space or a non-ASCII character in it; copy it from Meta again"
                .into(),
        );
    }
    Ok(token)
}

fn route(account: &file::Account, token: &SecretString) -> Result<Route, String> {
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

fn policy(account: &file::Account) -> Result<Policy, String> {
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
            file::Ordering::Signals => Ordering::Signals,
            file::Ordering::Accepted => Ordering::Accepted,
            file::Ordering::Sleep => Ordering::Sleep(Duration::from_millis(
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

fn audience(account: &file::Account) -> Result<Audience, String> {
    match account.mode {
        file::Mode::Live => Ok(Audience::Everybody),
        _ if account.forward_to.is_some() => {
            Err("sets `mode`, which governs the shop and not a bot at `forward_to`".into())
        }
        file::Mode::Off => Ok(Audience::Only(Vec::new())),
        file::Mode::Testers => {
            Ok(Audience::Only(account.testers.iter().map(|tester| tester.0.clone()).collect()))
        }
    }
}

fn responder(account: &file::Account, shops: &[&String]) -> Result<ResponderSettings, String> {
    let shop = match (&account.shop, shops) {
        (Some(id), _) if !shops.contains(&id) => {
            return Err(format!("names the shop {id:?}, and no [[shop]] has that id"));
        }
        (None, &[only]) => Some(only),
        (named, _) => named.as_ref(),
    };
    Ok(match &account.forward_to {
        Some(url) => ResponderSettings::Bot {
            url: url.0.clone(),
            gets_signals: account.forward_signals.unwrap_or(true),
        },
        None => shop.cloned().map_or(ResponderSettings::Nobody, ResponderSettings::Shop),
    })
}
