//! Adds, changes and removes stored accounts and shops.

use kramik_commerce::catalog::UPLOAD_PREFIX;
use kramik_store::{Reach, Sheet};
use serde_json::Value;

use super::stored::{Declarations, ServerSettings, account_settings, shop_options};
use super::{ManageError, Management};
use crate::catalogue::{edits_of, no_sheet};
use crate::declared::keep_secrets;
use crate::guard::check_url;
use crate::runtime::run_blocking;
use crate::settings::{CatalogSource, Settings, ShopOptions};

const MOST_ACCOUNTS: usize = 10_000;
const MOST_SHOPS: usize = 5_000;
const MOST_SHOP_BYTES: usize = 200_000;
const LONGEST_SHOP_ID: usize = 64;

fn in_config(what: &str) -> ManageError {
    ManageError::Conflict(format!(
        "the config file declares this {what}, so it can be changed only there"
    ))
}

/// The table with its id, and without what a listing adds to it.
fn table_of(id: &str, mut table: Value) -> Result<Value, ManageError> {
    let invalid = |problem: &str| ManageError::Invalid(problem.into());
    let keys = table.as_object_mut().ok_or_else(|| invalid("the body is not a JSON object"))?;
    keys.shift_remove("read_only");
    match keys.insert("id".into(), id.into()) {
        Some(given) if given != id && given.as_u64().is_none_or(|it| id.parse() != Ok(it)) => {
            Err(invalid("id: it differs from the id in the path"))
        }
        _ => Ok(table),
    }
}

pub(super) fn put_account(
    stored: &mut Declarations,
    all: &Settings,
    id: &str,
    table: Value,
) -> Result<(), ManageError> {
    if all.accounts.iter().any(|it| it.id.as_str() == id && !it.is_stored) {
        return Err(in_config("account"));
    }
    let (mut table, old) = (table_of(id, table)?, stored.accounts.get(id));
    if old.is_none() && stored.accounts.len() >= MOST_ACCOUNTS {
        return Err(ManageError::Invalid(format!("a server holds {MOST_ACCOUNTS} accounts")));
    }
    // The only shop is written down, so that adding a second one does not take the account from it.
    if let ([only], None, true) = (&all.shops[..], table.get("shop"), table["forward_to"].is_null())
    {
        table["shop"] = only.profile.id.as_str().into();
    }
    keep_secrets(old.unwrap_or(&Value::Null), &mut table);
    account_settings(&table, all).map_err(ManageError::Invalid)?;
    stored.accounts.insert(id.to_owned(), table);
    Ok(())
}

impl Management {
    /// A secret that the table leaves out stays as it was.
    pub async fn put_account(&self, id: &str, table: Value) -> Result<(), ManageError> {
        self.change(|stored, all| put_account(stored, all, id, table.clone())).await
    }

    /// Its conversations stay in the database.
    pub async fn delete_account(&self, id: &str) -> Result<(), ManageError> {
        self.change(|stored, all| {
            if all.accounts.iter().any(|it| it.id.as_str() == id && !it.is_stored) {
                return Err(in_config("account"));
            }
            stored.accounts.remove(id).map(drop).ok_or(ManageError::NotFound("account"))
        })
        .await?;
        let gone = Reach { accounts: vec![id.into()], ..Reach::default() };
        Ok(self.runners.runtime.store.withdraw_from_logins(gone).await?)
    }

    /// A new link is read first, and serves when this returns.
    pub async fn put_shop(&self, id: &str, table: Value) -> Result<(), ManageError> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        self.catch_up().await?;
        let running = self.runners.registry.current().shop_options(id);
        if running.as_ref().is_some_and(|it| !it.is_stored) {
            return Err(in_config("shop"));
        } else if !(1..=LONGEST_SHOP_ID).contains(&id.len()) || !id.bytes().all(is_plain) {
            return Err(ManageError::Invalid(format!(
                "id: expected up to {LONGEST_SHOP_ID} letters, digits, - and _"
            )));
        }
        let mut table = table_of(id, table)?;
        keep_secrets(running.as_ref().map_or(&Value::Null, |it| &it.declaration), &mut table);
        if table.to_string().len() > MOST_SHOP_BYTES {
            return Err(ManageError::Invalid(format!(
                "a shop's settings can take {} KB",
                MOST_SHOP_BYTES / 1000
            )));
        }
        let options = shop_options(&table).map_err(ManageError::Invalid)?;
        let linked = self.try_out(&options, running.as_deref()).await?;
        self.change(|stored, _| {
            stored.shops.insert(id.to_owned(), table.clone());
            match stored.shops.len() {
                ..=MOST_SHOPS => Ok(()),
                _ => Err(ManageError::Invalid(format!("a server holds {MOST_SHOPS} shops"))),
            }
        })
        .await?;
        if let Some(sheet) = linked {
            self.runners.shops.serve_linked_sheet(id, sheet).await?;
        }
        Ok(())
    }

    /// Refuses options with which the shop could not open. Returns the sheet of a link that is new.
    async fn try_out(
        &self,
        options: &ShopOptions,
        running: Option<&ShopOptions>,
    ) -> Result<Option<Sheet>, ManageError> {
        let (runners, id) = (&self.runners, &options.profile.id);
        let own = runners.media.shop_photos(id).await?;
        if options.profile.pictures().any(|it| it.starts_with(UPLOAD_PREFIX) && !own.contains(it)) {
            return Err(ManageError::Invalid("a picture is not one of this shop's".into()));
        }
        if let Some(alerts) = &options.alerts {
            check_url(&alerts.webhook, runners.jobs.allows_private_hosts)
                .map_err(|cause| ManageError::Invalid(format!("alerts.webhook: {cause}")))?;
        }
        let mut stored = runners.runtime.store.catalogue(id).await?;
        let mut linked = None;
        if let CatalogSource::Link(link) = &options.catalog
            && running.is_none_or(|it| it.catalog != options.catalog)
        {
            let picked = edits_of(stored.as_ref())?.columns;
            linked = Some(runners.shops.read_link(options.profile.clone(), picked, link).await?);
            stored.iter_mut().for_each(|it| it.sheet = no_sheet(runners.runtime.now()));
        }
        let loader = self.loader(options);
        let opened =
            run_blocking(move || loader.preview(stored.map(|it| (it, Default::default())))).await?;
        opened.map(|_| linked).map_err(|error| ManageError::Invalid(error.to_string()))
    }

    /// Its orders, chats and catalogue stay in the database, and return with a shop of the same id.
    pub async fn delete_shop(&self, id: &str) -> Result<(), ManageError> {
        self.change(|stored, all| {
            if all.shops.iter().any(|it| it.profile.id == id && !it.is_stored) {
                return Err(in_config("shop"));
            }
            if let Some((account, _)) = stored.accounts.iter().find(|(_, it)| it["shop"] == id) {
                return Err(ManageError::Conflict(format!(
                    "the shop answers account {account}; change or remove that first"
                )));
            }
            stored.shops.remove(id).map(drop).ok_or(ManageError::NotFound("shop"))
        })
        .await?;
        let gone = Reach { shops: vec![id.into()], ..Reach::default() };
        Ok(self.runners.runtime.store.withdraw_from_logins(gone).await?)
    }

    /// The config's own word on any of these goes on winning.
    pub async fn change_server(
        &self,
        edit: impl Fn(&mut ServerSettings),
    ) -> Result<(), ManageError> {
        self.change(|stored, _| {
            edit(&mut stored.server);
            Ok(())
        })
        .await
    }

    /// The config's settings alone.
    pub async fn config(&self) -> Settings {
        self.state.lock().await.config.clone()
    }
}
