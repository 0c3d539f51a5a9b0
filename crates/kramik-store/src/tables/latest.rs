//! The end of a conversation, for the website's chat widget.

use kramik_core::inbox::InboxEntry;
use kramik_core::lane::Part;
use kramik_core::{AccountId, Address, ConversationId, PartSeq};

use super::inbox::inbox_entry;
use crate::sql::{to_json, values};
use crate::{Result, Store};

/// Most entries are receipts, so more of them are read than parts.
const ENTRIES_PER_PART: usize = 4;

#[derive(Debug, PartialEq)]
pub struct Latest {
    pub id: ConversationId,
    pub last_entry: i64,
    /// The last inbox entry that has been acted on.
    pub cursor: i64,
    pub dialogue: Option<String>,
    /// The oldest first. Unread entries are among them, even those that the caller has.
    pub entries: Vec<InboxEntry>,
    /// The oldest first. Open parts do not count against the limit.
    pub parts: Vec<Part>,
}

impl Store {
    /// The entries and parts after the given ones, up to the last `most` parts. `None` if the address
    /// leads to no conversation.
    pub async fn latest(
        &self,
        account: &AccountId,
        address: &Address,
        (after_entry, after_part): (i64, PartSeq),
        most: usize,
    ) -> Result<Option<Latest>> {
        let (account, address) = (account.clone(), to_json(address)?);
        self.read(move |sql| {
            let found: Option<(ConversationId, i64, i64, usize, Option<String>)> = sql.one(
                "SELECT id, last_entry, cursor, open_parts, dialogue FROM conversations WHERE id =
                 (SELECT conversation FROM addresses WHERE account = ?1 AND address_json = ?2)",
                values![account, address],
                |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?)),
            )?;
            let Some((id, last_entry, cursor, open_parts, dialogue)) = found else {
                return Ok(None);
            };
            // Parts first, so that an answer is never read without its question.
            let mut parts = sql.all(
                "SELECT part_json FROM parts WHERE conversation = ?1 AND seq > ?2
                 ORDER BY seq DESC LIMIT ?3",
                values![id, after_part.0, open_parts + most],
                |row| row.json(0),
            )?;
            let mut entries = sql.all(
                "SELECT seq, received_at, entry_json FROM inbox WHERE conversation = ?1 AND seq > ?2
                 ORDER BY seq DESC LIMIT ?3",
                values![id, after_entry.min(cursor), most * ENTRIES_PER_PART],
                inbox_entry,
            )?;
            parts.reverse();
            entries.reverse();
            Ok(Some(Latest { id, last_entry, cursor, dialogue, entries, parts }))
        })
        .await
    }
}
