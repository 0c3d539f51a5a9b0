//! Finds the conversations that have work to do, a page at a time.
//!
//! On PostgreSQL only the accounts that this node leases are listed. Both queries read partial
//! indexes, so idle conversations cost nothing.

use kramik_core::{ConversationId, Timestamp};

use crate::records::Pending;
use crate::sql::values;
use crate::{Result, Store};

/// The conversations whose reminder is due. `id + 0` keeps the planner from walking the whole
/// primary key to save itself a sort.
macro_rules! due {
    () => {
        "SELECT account, id, last_entry FROM conversations
         WHERE wake_at <= ?1 AND id + 0 > ?2
           AND (CAST(?4 AS TEXT) IS NULL OR account IN (SELECT account FROM leases WHERE node = ?4))
         ORDER BY id + 0 LIMIT ?3"
    };
}

const DUE: &str = due!();

const PENDING: &str = concat!(
    "SELECT * FROM (
         SELECT account, id, last_entry FROM conversations
         WHERE (cursor < last_entry OR open_parts > 0) AND id > ?2
           AND (CAST(?4 AS TEXT) IS NULL OR account IN (SELECT account FROM leases WHERE node = ?4))
         ORDER BY id LIMIT ?3) AS unfinished
     UNION SELECT * FROM (",
    due!(),
    ") AS due ORDER BY 2 LIMIT ?3"
);

impl Store {
    /// The conversations with unread entries, open parts, or a `wake_at` no later than `due_by`.
    /// They come in order of id, from the first id above `after`.
    pub async fn pending(
        &self,
        due_by: Timestamp,
        after: ConversationId,
        limit: usize,
    ) -> Result<Vec<Pending>> {
        self.page_of_pending(PENDING, due_by, after, limit).await
    }

    /// As [`Store::pending`], but only the conversations whose `wake_at` has come.
    pub async fn due(
        &self,
        due_by: Timestamp,
        after: ConversationId,
        limit: usize,
    ) -> Result<Vec<Pending>> {
        self.page_of_pending(DUE, due_by, after, limit).await
    }

    async fn page_of_pending(
        &self,
        select: &'static str,
        due_by: Timestamp,
        after: ConversationId,
        limit: usize,
    ) -> Result<Vec<Pending>> {
        let node = self.node_id();
        self.read(move |sql| {
            sql.all(select, values![due_by, after, limit, node], |row| {
                let (account, conversation) = (row.get(0)?, row.get(1)?);
                Ok(Pending { account, conversation, last_entry: row.get(2)? })
            })
        })
        .await
    }
}
