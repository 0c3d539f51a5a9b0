//! The accounts, shops and keys that the server has now, as one snapshot that can be replaced.
//!
//! An account or a shop that a new snapshot keeps is the same object in it, so its conversations,
//! its pace and its stock are not disturbed.

mod account;
mod lease;
mod shop;

use std::collections::HashMap;
use std::sync::Arc;

use account::same_secret;
pub(crate) use account::{LiveAccount, MetaAccess, Transport};
use kramik_core::{AccountId, Channel, Timestamp};
use kramik_meta::Route;
use kramik_meta::signature::is_secret;
use kramik_shop::{SharedShop, Shop};
pub use lease::AccountOverloaded;
pub(crate) use lease::Lease;
use secrecy::SecretString;
pub(crate) use shop::LiveShop;
use tokio::sync::watch;

use crate::keys::key_hash;
use crate::pay_links::SignedLinks;
use crate::settings::{AccountSettings, Settings, ShopOptions, website_account};

#[derive(Default)]
pub(crate) struct Registry(watch::Sender<Arc<RegistrySnapshot>>);

/// One snapshot of the registry.
#[derive(Default)]
pub struct RegistrySnapshot {
    pub(crate) accounts: HashMap<AccountId, Arc<LiveAccount>>,
    pub(crate) shops: HashMap<String, Arc<LiveShop>>,
    /// One secret for each Meta app.
    pub(crate) app_secrets: Vec<SecretString>,
    verify_tokens: Vec<SecretString>,
    /// What the snapshot was made from.
    pub(crate) settings: Settings,
}

impl Registry {
    pub fn current(&self) -> Arc<RegistrySnapshot> {
        self.0.borrow().clone()
    }

    pub fn account(&self, id: &AccountId) -> Option<Arc<LiveAccount>> {
        self.0.borrow().accounts.get(id).cloned()
    }

    /// The account, if this node drives it.
    pub fn driven_account(&self, id: &AccountId) -> Option<Arc<LiveAccount>> {
        self.account(id).filter(|account| account.lease().is_some())
    }

    pub fn shop(&self, id: &str) -> Option<Arc<LiveShop>> {
        self.0.borrow().shops.get(id).cloned()
    }

    /// Tells of each new snapshot.
    pub fn subscribe(&self) -> watch::Receiver<Arc<RegistrySnapshot>> {
        self.0.subscribe()
    }

    /// The settings must have passed [`Settings::check`], and only one call may run at a time. A shop
    /// that is not running must be among the opened ones.
    pub async fn replace(&self, now: Timestamp, mut settings: Settings) {
        let (old, mut opened) = (self.current(), std::mem::take(&mut settings.opened));
        let mut new = RegistrySnapshot {
            app_secrets: settings.app_secret.iter().cloned().collect(),
            verify_tokens: settings.verify_tokens(),
            settings: settings.clone(),
            ..RegistrySnapshot::default()
        };
        let links = new
            .public_link("")
            .zip(settings.pay_link_key)
            .map(|(base, key)| Arc::new(SignedLinks { base, key }));
        for options in settings.shops {
            let (has_widget, id) = (options.widget_origins.is_some(), &options.profile.id);
            let shop = match (old.shops.get(id), opened.remove(id)) {
                (Some(shop), Some(opened)) => shop.update(options, opened).await,
                (Some(shop), None) => shop.clone(),
                (None, Some(opened)) => Arc::new(LiveShop::new(options, opened)),
                (None, None) => continue,
            };
            shop.links.write().clone_from(&links);
            if has_widget {
                let website = old.accounts.get(&website_account(&shop.id));
                let website = website.filter(|it| it.meta().is_none()).cloned();
                let website = website.unwrap_or_else(|| LiveAccount::website(shop.clone(), now));
                new.accounts.insert(website.id.clone(), website);
            }
            new.shops.insert(shop.id.clone(), shop);
        }
        for settings in settings.accounts {
            if !new.app_secrets.iter().any(|known| same_secret(known, &settings.app_secret)) {
                new.app_secrets.push(settings.app_secret.clone());
            }
            let events = settings.events.clone().map(Arc::new);
            let account = match old.accounts.get(&settings.id) {
                Some(account) if account.has_settings(&settings) => {
                    account.set_configured_token(&settings.token);
                    account.clone()
                }
                _ => LiveAccount::on_meta(settings, &new.shops, now),
            };
            *account.events.lock() = events;
            if let Some(meta) = account.meta() {
                *meta.old_tokens.lock() =
                    new.settings.old_tokens.get(&account.id).cloned().unwrap_or_default();
            }
            new.accounts.insert(account.id.clone(), account);
        }
        self.0.send_replace(Arc::new(new));
    }
}

impl RegistrySnapshot {
    /// What the operator's sessions hang on, so that a new key ends them. `None` until there is a key.
    pub fn operator_secret(&self) -> Option<&SecretString> {
        self.settings.api_key.as_ref().or(self.settings.operator_key_hash.as_ref())
    }

    pub fn is_operator_key(&self, offered: &str) -> bool {
        match (&self.settings.api_key, &self.settings.operator_key_hash) {
            (Some(key), _) => is_secret(key, offered),
            (None, hash) => hash.as_ref().is_some_and(|hash| is_secret(hash, &key_hash(offered))),
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn account_settings(&self, id: &str) -> Option<&AccountSettings> {
        self.settings.accounts.iter().find(|it| it.id.as_str() == id)
    }

    pub fn shop_options(&self, id: &str) -> Option<Arc<ShopOptions>> {
        self.shops.get(id).map(|shop| shop.options())
    }

    /// The address of a path on this server, which must begin with a slash.
    pub fn public_link(&self, path: &str) -> Option<String> {
        Some(format!("{}{path}", self.settings.public_url.as_ref()?.as_str().trim_end_matches('/')))
    }

    /// Meta's handshake names no account, so any app's token is accepted.
    pub fn is_verify_token(&self, offered: &str) -> bool {
        self.verify_tokens.iter().any(|token| is_secret(token, offered))
    }

    /// The accounts that a shop answers, or with no shop all of them.
    pub fn accounts_of(&self, shop: Option<&str>) -> HashMap<AccountId, Channel> {
        let accounts = self.accounts.values().filter(|it| shop.is_none() || it.shop_id() == shop);
        accounts.map(|account| (account.id.clone(), account.channel)).collect()
    }

    pub fn channel_of(&self, account: &AccountId) -> Option<Channel> {
        Some(self.accounts.get(account)?.channel)
    }

    pub fn shop_of(&self, account: &AccountId) -> Option<Arc<Shop>> {
        Some(self.accounts.get(account)?.shop.as_ref()?.current())
    }

    pub fn shop(&self, id: &str) -> Option<Arc<Shop>> {
        self.shops.get(id).map(|shop| shop.current())
    }

    pub fn has_shop(&self, id: &str) -> bool {
        self.shops.contains_key(id)
    }

    /// In the order of their names.
    pub fn shops(&self) -> Vec<Arc<Shop>> {
        let mut shops: Vec<_> = self.shops.values().map(|shop| shop.current()).collect();
        shops.sort_by(|a, b| a.profile().name.cmp(&b.profile().name));
        shops
    }

    /// The sites that may show the shop's widget. `None` if it has no widget.
    pub fn widget_origins(&self, shop: &str) -> Option<Vec<String>> {
        self.shops.get(shop)?.options().widget_origins.clone()
    }

    pub(crate) fn accounts_selling(&self, shop: &str) -> Vec<Arc<LiveAccount>> {
        self.accounts.values().filter(|it| it.shop_id() == Some(shop)).cloned().collect()
    }

    pub(crate) fn meta_accounts(
        &self,
    ) -> impl Iterator<Item = (&Arc<LiveAccount>, &Arc<MetaAccess>)> {
        self.accounts.values().filter_map(|account| Some((account, account.meta()?)))
    }

    /// False for an account that has been removed, or replaced under the same id.
    pub(crate) fn has_account(&self, account: &Arc<LiveAccount>) -> bool {
        self.accounts.get(&account.id).is_some_and(|current| Arc::ptr_eq(current, account))
    }

    /// One Meta app must not speak for another app's account. Instagram Login has a secret of its
    /// own beside the app's, and Meta does not say which of the two signs.
    pub(crate) fn may_sign_for(&self, secret: &SecretString, account: &LiveAccount) -> bool {
        let is_default =
            || self.settings.app_secret.as_ref().is_some_and(|it| same_secret(secret, it));
        account.meta().is_some_and(|meta| {
            same_secret(secret, &meta.credentials.app_secret)
                || meta.credentials.route == Route::InstagramLogin && is_default()
        })
    }
}
