//! The addresses by which a customer is known, and the conversations that they lead to.
//!
//! An address leads to one conversation at a time. The customer's conversations with the account's
//! earlier shops are listed in `former_addresses`. Invariant: every former address is also a current
//! one, so that erasure can start from the current conversation and reach them all.

use kramik_core::{AccountId, Address, ConversationId};

use crate::sql::{Sql, to_json, values};
use crate::{Result, Store};

impl Store {
    /// The conversation that an address leads to, if there is one yet.
    pub async fn find(
        &self,
        account: &AccountId,
        address: &Address,
    ) -> Result<Option<ConversationId>> {
        let (account, address) = (account.clone(), to_json(address)?);
        self.read(move |sql| Ok(find(sql, &account, &address)?.map(|found| found.id))).await
    }
}

pub(super) struct Found {
    pub id: ConversationId,
    /// The conversation's `shop` column.
    pub shop: Option<String>,
}

pub(super) fn find(sql: &mut dyn Sql, account: &AccountId, address: &str) -> Result<Option<Found>> {
    let select = "SELECT conversation, (SELECT shop FROM conversations WHERE id = conversation)
                  FROM addresses WHERE account = ?1 AND address_json = ?2";
    sql.one(select, values![account, address], |row| {
        Ok(Found { id: row.get(0)?, shop: row.get(1)? })
    })
}

pub(super) fn insert(
    sql: &mut dyn Sql,
    account: &AccountId,
    address: &str,
    id: ConversationId,
) -> Result<()> {
    let insert = "INSERT INTO addresses (account, address_json, conversation) VALUES (?1, ?2, ?3)";
    sql.execute(insert, values![account, address, id]).map(drop)
}

/// Locks a conversation, and tells whether addresses still lead to it. Another node may have
/// redirected them, or erased the customer, since they were read.
pub(super) fn lock_if_current(sql: &mut dyn Sql, id: ConversationId) -> Result<bool> {
    sql.execute("UPDATE conversations SET epoch = epoch WHERE id = ?1", values![id])?;
    let any = "SELECT 1 FROM addresses WHERE conversation = ?1 LIMIT 1";
    Ok(sql.scalar::<i64>(any, values![id])?.is_some())
}

/// The conversation that the customer of `current` had earlier with `shop`, if any.
pub(super) fn former_with_shop(
    sql: &mut dyn Sql,
    current: ConversationId,
    shop: &str,
) -> Result<Option<ConversationId>> {
    let select = "SELECT max(former.conversation)
                  FROM addresses JOIN former_addresses AS former USING (account, address_json)
                  WHERE addresses.conversation = ?1
                    AND (SELECT shop FROM conversations WHERE id = former.conversation) = ?2";
    sql.scalar(select, values![current, shop])
}

/// Makes all the addresses of `from` lead to `to`, and keeps `from` as a former conversation.
pub(super) fn redirect(sql: &mut dyn Sql, from: ConversationId, to: ConversationId) -> Result<()> {
    sql.execute("DELETE FROM former_addresses WHERE conversation = ?1", values![to])?;
    sql.execute(
        "INSERT INTO former_addresses (account, address_json, conversation)
         SELECT account, address_json, conversation FROM addresses WHERE conversation = ?1",
        values![from],
    )?;
    let update = "UPDATE addresses SET conversation = ?2 WHERE conversation = ?1";
    sql.execute(update, values![from, to]).map(drop)
}

/// This conversation, and those that its customer has had with the account's other shops.
pub(super) fn conversations_of_customer(
    sql: &mut dyn Sql,
    id: ConversationId,
) -> Result<Vec<ConversationId>> {
    let select = "WITH own AS (
                      SELECT account, address_json FROM addresses WHERE conversation = ?1 UNION
                      SELECT account, address_json FROM former_addresses WHERE conversation = ?1)
                  SELECT conversation FROM own JOIN addresses USING (account, address_json) UNION
                  SELECT conversation FROM own JOIN former_addresses USING (account, address_json) UNION
                  SELECT ?1 ORDER BY 1";
    sql.all(select, values![id], |row| row.get(0))
}

/// Leaves no address that leads to the conversation, or once did. If its customer has a former
/// conversation with another shop, the addresses lead there again, so that it can still be found.
pub(super) fn delete(sql: &mut dyn Sql, id: ConversationId) -> Result<()> {
    let select = "SELECT max(former.conversation)
                  FROM addresses JOIN former_addresses AS former USING (account, address_json)
                  WHERE addresses.conversation = ?1";
    if let Some(former) = sql.scalar(select, values![id])? {
        redirect(sql, id, former)?;
    }
    sql.execute("DELETE FROM addresses WHERE conversation = ?1", values![id])?;
    sql.execute("DELETE FROM former_addresses WHERE conversation = ?1", values![id]).map(drop)
}
