//! The settings that the database holds, and how they join the config's.

use std::collections::BTreeMap;

use kramik_store::{SettingRow, StoredSettings};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::declared::{self, Account, Shop};
use crate::settings::{AccountSettings, Settings, ShopOptions, website_account};

const SERVER: &str = "server";
const ACCOUNT: &str = "account";
const SHOP: &str = "shop";

/// What the config would otherwise say of the server. Stored as JSON: a new field needs a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerSettings {
    pub operator_key_hash: Option<String>,
    pub public_url: Option<Url>,
    pub app_id: Option<String>,
    pub app_secret: Option<String>,
    pub login_config_id: Option<String>,
    pub verify_token: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Declarations {
    pub server: ServerSettings,
    pub accounts: BTreeMap<String, Value>,
    pub shops: BTreeMap<String, Value>,
}

impl Declarations {
    pub fn read(stored: &StoredSettings) -> Self {
        let mut all = Self::default();
        for SettingRow { kind, name, json } in &stored.rows {
            let table: Value =
                serde_json::from_str(json.as_deref().unwrap_or_default()).unwrap_or_default();
            match kind.as_str() {
                SERVER => all.server = serde_json::from_value(table).unwrap_or_default(),
                ACCOUNT => drop(all.accounts.insert(name.clone(), table)),
                SHOP => drop(all.shops.insert(name.clone(), table)),
                _ => {}
            }
        }
        all
    }

    /// The writes that turn `before` into these.
    pub fn changes_since(&self, before: &Self) -> Vec<SettingRow> {
        let row = |kind: &str, name: &str, json| SettingRow {
            kind: kind.into(),
            name: name.into(),
            json,
        };
        let mut rows = Vec::new();
        if self.server != before.server {
            rows.push(row(SERVER, "", serde_json::to_string(&self.server).ok()));
        }
        for (kind, new, old) in
            [(ACCOUNT, &self.accounts, &before.accounts), (SHOP, &self.shops, &before.shops)]
        {
            let changed = new.iter().filter(|(id, table)| old.get(*id) != Some(table));
            rows.extend(changed.map(|(id, table)| row(kind, id, Some(table.to_string()))));
            rows.extend(
                old.keys().filter(|id| !new.contains_key(*id)).map(|id| row(kind, id, None)),
            );
        }
        rows
    }

    /// The config's settings with these added. The config wins where both speak. What cannot be
    /// used is left out, and the second list says why.
    pub fn joined_to(&self, mut settings: Settings) -> (Settings, Vec<String>) {
        let server = self.server.clone();
        settings.operator_key_hash = server.operator_key_hash.map(Into::into);
        settings.public_url = settings.public_url.or(server.public_url);
        settings.app_id = settings.app_id.or(server.app_id);
        settings.app_secret = settings.app_secret.or(server.app_secret.map(Into::into));
        settings.login_config_id = settings.login_config_id.or(server.login_config_id);
        settings.verify_token = settings.verify_token.or(server.verify_token.map(Into::into));
        let (mut problems, in_config) =
            (Vec::new(), (settings.shops.len(), settings.accounts.len()));
        for (id, table) in &self.shops {
            match shop_options(table) {
                _ if settings.shops[..in_config.0].iter().any(|it| it.profile.id == *id) => {}
                Ok(options) => settings.shops.push(options),
                Err(problem) => problems.push(format!("shop {id:?}: {problem}")),
            }
        }
        for (id, table) in &self.accounts {
            match account_settings(table, &settings) {
                _ if settings.accounts[..in_config.1].iter().any(|it| it.id.as_str() == id) => {}
                Ok(account) => settings.accounts.push(account),
                Err(problem) => problems.push(problem),
            }
        }
        (settings, problems)
    }
}

pub(super) fn shop_options(table: &Value) -> Result<ShopOptions, String> {
    declared::read::<Shop>(table)?.options(table, None)
}

pub(super) fn account_settings(
    table: &Value,
    around: &Settings,
) -> Result<AccountSettings, String> {
    let account: Account = declared::read(table)?;
    let (id, shops) = (&account.id.0, &around.shops);
    let settings = match &account.shop {
        Some(shop) if shops.iter().all(|it| it.profile.id != *shop) => {
            Err(format!("names the shop {shop:?}, and no shop has that id"))
        }
        _ if id.starts_with(website_account("").as_str()) => {
            Err("has an id that is kept for websites".into())
        }
        _ => account.settings(table, around.app_secret.as_ref()),
    };
    settings
        .map(|it| AccountSettings { is_stored: true, ..it })
        .map_err(|problem| format!("account {id} {problem}"))
}

impl Settings {
    /// These settings as a server would run them on a database that holds `stored`.
    pub fn with_stored(self, stored: &StoredSettings) -> Self {
        Declarations::read(stored).joined_to(self).0
    }
}
