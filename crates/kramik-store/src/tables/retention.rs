//! Deletes what is past its retention. Orders stay, and so does anything that is unfinished.

use kramik_core::{ConversationId, Timestamp};

use super::addresses;
use crate::sql::{Sql, values};
use crate::{Result, Store};

/// Few enough that live writes never wait long behind one batch.
const ROWS_PER_BATCH: u32 = 500;

/// A table whose ids grow with time, so that its old rows are found with no index on the time.
#[derive(Clone, Copy)]
struct AgeOrderedTable {
    /// Gives the last id and the earliest time of the next batch.
    next_batch: &'static str,
    delete: fn(&mut dyn Sql, Batch) -> Result<u64>,
}

#[derive(Clone, Copy)]
struct Batch {
    after: i64,
    through: i64,
    before: Timestamp,
}

const INBOX: AgeOrderedTable = AgeOrderedTable {
    next_batch: "SELECT max(id), min(received_at) FROM
                 (SELECT id, received_at FROM inbox WHERE id > ?1 ORDER BY id LIMIT ?2) AS batch",
    delete: |sql, Batch { after, through, before }| {
        sql.execute(
            "DELETE FROM inbox WHERE id > ?1 AND id <= ?2 AND received_at < ?3 AND forward IS NULL
             AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = inbox.conversation AND cursor < inbox.seq)",
            values![after, through, before],
        )
    },
};

const PARTS: AgeOrderedTable = AgeOrderedTable {
    next_batch: "SELECT max(id), min(queued_at) FROM
                 (SELECT id, queued_at FROM parts WHERE id > ?1 ORDER BY id LIMIT ?2) AS batch",
    delete: |sql, Batch { after, through, before }| {
        sql.execute(
            "DELETE FROM parts WHERE id > ?1 AND id <= ?2 AND queued_at < ?3
             AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = parts.conversation AND open_parts > 0)",
            values![after, through, before],
        )
    },
};

const MISSED: AgeOrderedTable = AgeOrderedTable {
    next_batch: "SELECT max(id), min(asked_at) FROM
                 (SELECT id, asked_at FROM missed WHERE id > ?1 ORDER BY id LIMIT ?2) AS batch",
    delete: |sql, Batch { after, through, before }| {
        sql.execute(
            "DELETE FROM missed WHERE id > ?1 AND id <= ?2 AND asked_at < ?3",
            values![after, through, before],
        )
    },
};

/// An old conversation can be busy today, so every batch is looked at. A conversation is kept while
/// erasure needs it to reach a job, a tied picture, or the customer's conversation with an earlier shop.
const CONVERSATIONS: AgeOrderedTable = AgeOrderedTable {
    next_batch: "SELECT max(id), 0 FROM
                 (SELECT id FROM conversations WHERE id > ?1 ORDER BY id LIMIT ?2) AS batch",
    delete: |sql, Batch { after, through, before }| {
        let deleted: Vec<ConversationId> = sql.all(
            "DELETE FROM conversations WHERE id > ?1 AND id <= ?2 AND last_entry_at < ?3
             AND cursor = last_entry AND wake_at IS NULL
             AND NOT EXISTS (SELECT 1 FROM inbox WHERE conversation = conversations.id)
             AND NOT EXISTS (SELECT 1 FROM parts WHERE conversation = conversations.id)
             AND NOT EXISTS (SELECT 1 FROM orders WHERE conversation = conversations.id)
             AND NOT EXISTS (SELECT 1 FROM jobs WHERE conversation = conversations.id)
             AND NOT EXISTS (SELECT 1 FROM fingerprints WHERE conversation = conversations.id)
             AND NOT EXISTS (SELECT 1 FROM addresses JOIN former_addresses USING (account, address_json)
                             WHERE addresses.conversation = conversations.id)
             RETURNING id",
            values![after, through, before],
            |row| row.get(0),
        )?;
        for id in &deleted {
            addresses::delete(sql, *id)?;
        }
        Ok(deleted.len() as u64)
    },
};

const OTHER_OLD_ROWS: [&str; 5] = [
    "DELETE FROM unmet WHERE asked_at < ?1",
    "DELETE FROM customer_files WHERE id IN (SELECT id FROM customer_files WHERE received_at < ?1 LIMIT 20)",
    "DELETE FROM origins WHERE source IN (SELECT source FROM origins WHERE fresh_until < ?1 LIMIT 500)",
    "DELETE FROM blobs WHERE hash IN (SELECT hash FROM blobs WHERE stored_at < ?1
         AND NOT EXISTS (SELECT 1 FROM shop_files WHERE hash = blobs.hash)
        AND NOT EXISTS (SELECT 1 FROM origins WHERE hash = blobs.hash) LIMIT 20)",
    "DELETE FROM uploads WHERE uploaded_at < ?1
         AND NOT EXISTS (SELECT 1 FROM blobs WHERE hash = uploads.hash)",
];

impl Store {
    /// Deletes finished data older than `before`, and counts the rows. Several nodes may run it at once.
    pub async fn forget_before(&self, before: Timestamp) -> Result<u64> {
        let mut deleted = 0;
        for table in [INBOX, PARTS, MISSED, CONVERSATIONS] {
            let mut after = 0;
            while let Some(batch) = self.next_batch(table, after, before).await? {
                deleted += self.write(move |sql| (table.delete)(sql, batch)).await?;
                after = batch.through;
            }
        }
        for delete in OTHER_OLD_ROWS {
            while let rows @ 1.. =
                self.write(move |sql| sql.execute(delete, values![before])).await?
            {
                deleted += rows;
            }
        }
        Ok(deleted)
    }

    async fn next_batch(
        &self,
        table: AgeOrderedTable,
        after: i64,
        before: Timestamp,
    ) -> Result<Option<Batch>> {
        let found: Option<(Option<i64>, Option<Timestamp>)> = self
            .read(move |sql| {
                sql.one(table.next_batch, values![after, ROWS_PER_BATCH], |row| {
                    Ok((row.get(0)?, row.get(1)?))
                })
            })
            .await?;
        Ok(match found {
            Some((Some(through), Some(earliest))) if earliest < before => {
                Some(Batch { after, through, before })
            }
            _ => None,
        })
    }
}
