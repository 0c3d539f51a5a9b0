//! Small things that all nodes must agree on, each under a name.

use kramik_core::Timestamp;

use crate::sql::{Sql, values};
use crate::{Result, Store};

impl Store {
    pub async fn value(&self, name: &str, now: Timestamp) -> Result<Option<String>> {
        let select = "SELECT value FROM named_values
            WHERE name = ?1 AND (expires_at IS NULL OR expires_at > ?2)";
        let name = name.to_owned();
        self.read(move |sql| sql.scalar(select, values![name, now])).await
    }

    pub async fn put_value(
        &self,
        name: &str,
        value: &str,
        expires_at: Option<Timestamp>,
    ) -> Result<()> {
        let (name, value) = (name.to_owned(), value.to_owned());
        self.write(move |sql| put(sql, &name, &value, expires_at)).await
    }

    /// Stores the value unless the name has one, and returns whether it did.
    pub async fn add_value(&self, name: &str, value: &str) -> Result<bool> {
        let add =
            "INSERT INTO named_values (name, value) VALUES (?1, ?2) ON CONFLICT (name) DO NOTHING";
        let (name, value) = (name.to_owned(), value.to_owned());
        self.write(move |sql| Ok(sql.execute(add, values![name, value])? == 1)).await
    }

    /// Returns whether the name had a value.
    pub async fn delete_value(&self, name: &str) -> Result<bool> {
        let (delete, name) = ("DELETE FROM named_values WHERE name = ?1", name.to_owned());
        self.write(move |sql| Ok(sql.execute(delete, values![name])? == 1)).await
    }

    pub async fn delete_expired_values(&self, now: Timestamp) -> Result<()> {
        let delete = "DELETE FROM named_values WHERE expires_at <= ?1";
        self.write(move |sql| sql.execute(delete, values![now]).map(drop)).await
    }
}

pub(super) fn put(
    sql: &mut dyn Sql,
    name: &str,
    value: &str,
    expires_at: Option<Timestamp>,
) -> Result<()> {
    let put = "INSERT INTO named_values (name, value, expires_at) VALUES (?1, ?2, ?3)
        ON CONFLICT (name) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at";
    sql.execute(put, values![name, value, expires_at]).map(drop)
}
