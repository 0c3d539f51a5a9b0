//! Erases what is stored of one customer.

use kramik_core::event::Event;
use kramik_core::inbox::Entry;
use kramik_core::{Address, ConversationId, Timestamp};

use super::orders::stored_order;
use super::{addresses, customer_files};
use crate::sql::{Sql, to_json, values};
use crate::{Result, Store};

impl Store {
    /// Empties the conversation. Its orders stay, without their buyer. So do its entries' keys, or a
    /// webhook that Meta repeats would bring a message back.
    pub async fn erase(&self, id: ConversationId) -> Result<()> {
        self.write(move |sql| erase(sql, id)).await
    }

    /// Also erases the conversations that the customer had with the account's other shops.
    pub async fn erase_with_every_shop(&self, id: ConversationId) -> Result<()> {
        self.write(move |sql| {
            let conversations = addresses::conversations_of_customer(sql, id)?;
            conversations.into_iter().try_for_each(|id| erase(sql, id))
        })
        .await
    }
}

fn erase(sql: &mut dyn Sql, id: ConversationId) -> Result<()> {
    // The epoch changes first, so that a running conversation cannot commit what it holds in memory.
    sql.execute(
        "UPDATE conversations
         SET epoch = epoch + 1, last_commit = NULL, cursor = last_entry, open_parts = 0, memo_json = '{}',
             dialogue = NULL, wake_at = NULL, talked_at = NULL, address_json = ?1
         WHERE id = ?2",
        values![to_json(&Address::Customer(String::new()))?, id],
    )?;
    customer_files::delete(sql, id, None)?;
    let event = Event::Other { kind: "erased".into() };
    sql.execute(
        "UPDATE inbox SET entry_json = ?1, body = NULL, forward = NULL WHERE conversation = ?2",
        values![to_json(&Entry::Event { event, stamp: Timestamp::default() })?, id],
    )?;
    addresses::delete(sql, id)?;
    for table in ["parts", "missed", "jobs", "fingerprints"] {
        sql.execute(&format!("DELETE FROM {table} WHERE conversation = ?1"), values![id])?;
    }
    // The update changes nothing but locks the orders, so that a change by the owner is not overwritten.
    let lock = "UPDATE orders SET status = status WHERE conversation = ?1
                RETURNING id, conversation, order_json";
    for stored in sql.all(lock, values![id], stored_order)? {
        let order = to_json(&stored.order.without_customer())?;
        sql.execute("UPDATE orders SET order_json = ?1 WHERE id = ?2", values![order, stored.id])?;
    }
    Ok(())
}
