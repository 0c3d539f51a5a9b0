//! The shops, accounts and server settings that were made in the console or by API.

use crate::sql::{Sql, values};
use crate::{Result, Store, StoreError};

#[derive(Clone, Debug, Default)]
pub struct StoredSettings {
    pub revision: i64,
    pub rows: Vec<SettingRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SettingRow {
    pub kind: String,
    pub name: String,
    /// In a write, `None` deletes the row.
    pub json: Option<String>,
}

impl Store {
    pub async fn settings(&self) -> Result<StoredSettings> {
        self.read(all).await
    }

    pub async fn settings_revision(&self) -> Result<i64> {
        self.read(revision).await
    }

    /// A conflict unless the settings are still at the revision that was `read`.
    pub async fn save_settings(&self, read: i64, rows: Vec<SettingRow>) -> Result<()> {
        let advance = "INSERT INTO settings_revision (id, revision) VALUES (1, ?1)
            ON CONFLICT (id) DO UPDATE SET revision = excluded.revision
            WHERE settings_revision.revision = excluded.revision - 1";
        let put = "INSERT INTO settings (kind, name, json) VALUES (?1, ?2, ?3)
            ON CONFLICT (kind, name) DO UPDATE SET json = excluded.json";
        let delete = "DELETE FROM settings WHERE kind = ?1 AND name = ?2";
        self.write(move |sql| {
            if sql.execute(advance, values![read + 1])? == 0 {
                return Err(StoreError::Conflict);
            }
            for SettingRow { kind, name, json } in &rows {
                match json {
                    Some(json) => sql.execute(put, values![kind, name, json])?,
                    None => sql.execute(delete, values![kind, name])?,
                };
            }
            Ok(())
        })
        .await
    }
}

fn revision(sql: &mut dyn Sql) -> Result<i64> {
    Ok(sql.scalar("SELECT revision FROM settings_revision", values![])?.unwrap_or(0))
}

/// The revision is read first, so a change that lands during the read is read again.
pub(crate) fn all(sql: &mut dyn Sql) -> Result<StoredSettings> {
    let revision = revision(sql)?;
    let rows = sql.all("SELECT kind, name, json FROM settings", values![], |row| {
        Ok(SettingRow { kind: row.get(0)?, name: row.get(1)?, json: row.get(2)? })
    })?;
    Ok(StoredSettings { revision, rows })
}
