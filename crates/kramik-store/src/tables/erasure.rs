//! Erases what is stored of one customer.

use kramik_core::{AccountId, Address, ConversationId, Timestamp};

use super::orders::stored_order;
use super::{addresses, customer_files, inbox, named_values};
use crate::sql::{Sql, to_json, values};
use crate::{Backend, Result, Store};

/// The name of a value that is there from an erasure until the database's files are clean of it.
const SCRUB_IS_OWED: &str = "scrub";

impl Store {
    /// Empties the conversation and those of its customer's comments to the same shop, and returns
    /// their ids. Orders stay, without their buyer. So do the entries' keys, or a webhook that Meta
    /// repeats would bring a message back.
    pub async fn erase(&self, id: ConversationId) -> Result<Vec<ConversationId>> {
        let select = "SELECT account, address_json FROM addresses WHERE conversation = ?1";
        self.write(move |sql| {
            let mut ids = vec![id];
            let known: Vec<(AccountId, Address)> =
                sql.all(select, values![id], |row| Ok((row.get(0)?, row.json(1)?)))?;
            for (account, address) in &known {
                ids.extend(comments_by(sql, account, address, Some(id))?);
            }
            erase_all(sql, ids)
        })
        .await
    }

    /// As [`Self::erase`], for all that a customer has had on the account with any shop.
    pub async fn erase_with_every_shop(
        &self,
        account: &AccountId,
        customer: &Address,
    ) -> Result<Vec<ConversationId>> {
        let (account, customer) = (account.clone(), customer.clone());
        self.write(move |sql| {
            let mut ids = comments_by(sql, &account, &customer, None)?;
            if let Some(found) = addresses::find(sql, &account, &to_json(&customer)?)? {
                ids.extend(addresses::conversations_of_customer(sql, found.id)?);
            }
            erase_all(sql, ids)
        })
        .await
    }

    /// Takes the buyer out of an order that belongs to no conversation.
    pub async fn erase_order(&self, id: i64) -> Result<()> {
        self.write(move |sql| {
            erase_buyers(sql, "id", id)?;
            named_values::put(sql, SCRUB_IS_OWED, "", None)
        })
        .await
    }

    /// Clears what erasures have left in SQLite's files. This fails while a backup reads them.
    /// PostgreSQL's files are its own to vacuum.
    pub async fn scrub(&self, now: Timestamp) -> Result<()> {
        if self.value(SCRUB_IS_OWED, now).await?.is_some() {
            if let Backend::Sqlite(sqlite) = &self.backend {
                sqlite.writer.scrub().await?;
            }
            self.delete_value(SCRUB_IS_OWED).await?;
        }
        Ok(())
    }

    /// Makes the next [`Self::scrub`] do its work.
    pub async fn owe_scrub(&self) -> Result<()> {
        self.put_value(SCRUB_IS_OWED, "", None).await
    }
}

/// With `beside`, only the comments that belong to the same shop as that conversation.
fn comments_by(
    sql: &mut dyn Sql,
    account: &AccountId,
    author: &Address,
    beside: Option<ConversationId>,
) -> Result<Vec<ConversationId>> {
    let select = "SELECT id FROM conversations WHERE account = ?1 AND author = ?2
        AND (CAST(?3 AS BIGINT) IS NULL OR shop = (SELECT shop FROM conversations WHERE id = ?3))";
    sql.all(select, values![account, author.id(), beside], |row| row.get(0))
}

fn erase_all(sql: &mut dyn Sql, ids: Vec<ConversationId>) -> Result<Vec<ConversationId>> {
    for &id in &ids {
        erase(sql, id)?;
        named_values::put(sql, SCRUB_IS_OWED, "", None)?;
    }
    Ok(ids)
}

fn erase(sql: &mut dyn Sql, id: ConversationId) -> Result<()> {
    // The epoch changes first, so that a running conversation cannot commit what it holds in memory.
    sql.execute(
        "UPDATE conversations
         SET epoch = epoch + 1, last_commit = NULL, cursor = last_entry, open_parts = 0, memo_json = '{}',
             dialogue = NULL, wake_at = NULL, talked_at = NULL, name = NULL, author = NULL, refuses_bots_until = NULL,
            address_json = ?1
         WHERE id = ?2",
        values![to_json(&Address::Customer(String::new()))?, id],
    )?;
    customer_files::delete(sql, id, None)?;

    sql.execute(
        "UPDATE inbox SET entry_json = ?1, body = NULL, forward = NULL, forward_state = NULL, forward_log = NULL
         WHERE conversation = ?2",
        values![inbox::blank("erased", Timestamp::default())?, id],
    )?;
    addresses::delete(sql, id)?;
    for table in ["parts", "missed", "unmet", "jobs", "fingerprints"] {
        sql.execute(&format!("DELETE FROM {table} WHERE conversation = ?1"), values![id])?;
    }
    erase_buyers(sql, "conversation", id.0)
}

fn erase_buyers(sql: &mut dyn Sql, column: &str, id: i64) -> Result<()> {
    // The update changes nothing but locks the orders, so that a change by the owner is not overwritten.
    let lock = format!(
        "UPDATE orders SET status = status WHERE {column} = ?1 RETURNING id, conversation, order_json"
    );
    for stored in sql.all(&lock, values![id], stored_order)? {
        let erased = stored.order.clone().without_customer();
        super::orders::note_parcel(sql, &stored.order, &erased)?;
        let order = to_json(&erased)?;
        sql.execute("UPDATE orders SET order_json = ?1 WHERE id = ?2", values![order, stored.id])?;
    }
    Ok(())
}
