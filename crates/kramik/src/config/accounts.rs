//! Turns each `[[account]]` into the engine's settings, with its secrets from the environment.

use std::collections::HashSet;

use anyhow::Result;
use kramik_engine::AccountSettings;
use kramik_engine::declared::Account;
use serde_json::Value;

use super::Config;

impl Config {
    pub(super) fn accounts(&self) -> Result<Vec<AccountSettings>> {
        let mut ids = HashSet::new();
        let settings = |(at, spanned): (usize, &toml::Spanned<Account>)| {
            let account = spanned.get_ref();
            let settings = match ids.insert(account.id.0.clone()) {
                true => self.account(account.clone(), &self.untyped["account"][at]),
                false => Err("is listed twice".into()),
            };
            settings.map_err(|problem| {
                self.refuse(spanned.span(), format!("account {} {problem}", account.id.0))
            })
        };
        self.file.accounts.iter().enumerate().map(settings).collect()
    }

    /// A problem completes the sentence "account 1001 …".
    fn account(&self, mut account: Account, table: &Value) -> Result<AccountSettings, String> {
        let variable = |name: &str| format!("KRAMIK_{name}_{}", account.id.0);
        let token = self.secret(&account.token, &variable("TOKEN"));
        account.token =
            Some(token.ok_or(format!("has no token; set `token`, or {}", variable("TOKEN")))?);
        account.app_secret = self.secret(&account.app_secret, &variable("APP_SECRET"));
        account.verify_token = self.secret(&account.verify_token, &variable("VERIFY_TOKEN"));
        match (&account.shop, &self.shop_ids()[..]) {
            (Some(id), shops) if !shops.contains(id) => {
                return Err(format!("names the shop {id:?}, and no [[shop]] has that id"));
            }
            (None, [only]) => account.shop = Some(only.clone()),
            _ => {}
        }
        account.settings(table, self.app_secret().as_ref())
    }
}
