//! Which shop a conversation belongs to.
//!
//! A conversation keeps its shop for good. When an account is given to another shop, each customer
//! gets a second conversation, so neither shop's owner reads what was said to the other.

use kramik_core::AccountId;

use crate::sql::{Row, values};
use crate::{Result, Store};

/// Few enough that live writes never wait long behind one batch.
const ROWS_PER_BATCH: u32 = 2000;

/// An SQL expression for the shop of a row of `conversations`. A format 1 node that still runs
/// during an upgrade leaves the column null, and such a conversation is the current shop's.
macro_rules! shop_of_conversation {
    () => {
        "coalesce(conversations.shop,
                  (SELECT shop FROM account_shops WHERE account = conversations.account))"
    };
}
pub(super) use shop_of_conversation;

impl Store {
    /// Records which shop answers each account, and gives that shop the account's conversations
    /// from format 1. Call it at each start, before any conversation is loaded.
    pub async fn assign_shops(&self, accounts: Vec<(AccountId, Option<String>)>) -> Result<()> {
        let record = "INSERT INTO account_shops (account, shop) VALUES (?1, ?2)
                      ON CONFLICT (account) DO UPDATE SET shop = excluded.shop";
        let fill_in = "UPDATE conversations SET shop = ?2 WHERE shop IS NULL AND id IN
                       (SELECT id FROM conversations WHERE account = ?1 AND shop IS NULL LIMIT ?3)";
        let mut left: Vec<_> = accounts.into_iter().map(|(id, shop)| (id, column(shop))).collect();
        // Nodes that start together must lock the rows in one order.
        left.sort_by(|(one, _), (other, _)| one.as_str().cmp(other.as_str()));
        while !left.is_empty() {
            let batch = self.write(move |sql| {
                let (mut left, mut room) = (left.clone(), u64::from(ROWS_PER_BATCH));
                while let Some((account, shop)) = left.last().filter(|_| room > 0) {
                    sql.execute(record, values![account, shop])?;
                    let filled = sql.execute(fill_in, values![account, shop, room as i64])?;
                    room = room.saturating_sub(filled);
                    if filled == 0 {
                        left.pop();
                    }
                }
                Ok(left)
            });
            left = batch.await?;
        }
        Ok(())
    }
}

/// A shop's id as it is stored. No shop is the empty string, because null means not yet assigned.
pub(super) fn column(shop: Option<String>) -> String {
    shop.unwrap_or_default()
}

/// Reads a column that [`shop_of_conversation`] selected.
pub(super) fn read(row: &dyn Row, column: usize) -> Result<Option<String>> {
    Ok(row.get::<Option<String>>(column)?.filter(|shop| !shop.is_empty()))
}
