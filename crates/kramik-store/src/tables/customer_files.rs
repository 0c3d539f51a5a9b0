//! Copies of the files that customers send.
//!
//! A file's row is made with its inbox entry, and a download only fills it in. So a download that
//! ends after an erasure stores nothing.

use bytes::Bytes;
use kramik_core::inbox::Entry;
use kramik_core::{AccountId, ConversationId, Timestamp};

use crate::records::{Blob, FileSource, NewFile};
use crate::sql::{Row, Sql, values};
use crate::{Result, Store};

#[derive(Clone, Debug, PartialEq)]
pub struct CustomerFile {
    pub id: i64,
    /// Of its inbox entry.
    pub seq: i64,
    pub source: FileSource,
    pub is_copied: bool,
    /// `None` unless it is a picture that has been searched.
    pub is_matched: Option<bool>,
}

const COLUMNS: &str = "id, seq, source, content_type, is_matched";

fn customer_file(row: &dyn Row) -> Result<CustomerFile> {
    Ok(CustomerFile {
        id: row.get(0)?,
        seq: row.get(1)?,
        source: row.get(2)?,
        is_copied: row.get::<Option<String>>(3)?.is_some(),
        is_matched: row.get::<Option<i64>>(4)?.map(|it| it == 1),
    })
}

impl Store {
    /// The latest file from that source, in the conversation if one is given.
    pub async fn customer_file(
        &self,
        source: FileSource,
        within: Option<ConversationId>,
    ) -> Result<Option<CustomerFile>> {
        let select = format!(
            "SELECT {COLUMNS} FROM customer_files
             WHERE source = ?1 AND conversation = coalesce(?2, conversation) ORDER BY id DESC LIMIT 1"
        );
        self.read(move |sql| sql.one(&select, values![source, within], customer_file)).await
    }

    /// The files of the conversation's entries from `first` to `last`.
    pub async fn customer_files(
        &self,
        id: ConversationId,
        (first, last): (i64, i64),
    ) -> Result<Vec<CustomerFile>> {
        let select = format!(
            "SELECT {COLUMNS} FROM customer_files WHERE conversation = ?1 AND seq BETWEEN ?2 AND ?3"
        );
        self.read(move |sql| sql.all(&select, values![id, first, last], customer_file)).await
    }

    pub async fn copy_of_file(&self, id: i64) -> Result<Option<Blob>> {
        let select =
            "SELECT content_type, bytes FROM customer_files WHERE id = ?1 AND bytes IS NOT NULL";
        self.read(move |sql| {
            sql.one(select, values![id], |row| {
                Ok(Blob { content_type: row.get(0)?, file_name: String::new(), bytes: row.get(1)? })
            })
        })
        .await
    }

    pub async fn put_copy_of_file(&self, id: i64, copy: Blob) -> Result<()> {
        let update = "UPDATE customer_files SET content_type = ?2, bytes = ?3 WHERE id = ?1";
        self.write(move |sql| {
            sql.execute(update, values![id, copy.content_type, copy.bytes]).map(drop)
        })
        .await
    }

    pub async fn note_file_matched(&self, id: i64, is_matched: bool) -> Result<()> {
        let update = "UPDATE customer_files SET is_matched = ?2 WHERE id = ?1";
        self.write(move |sql| sql.execute(update, values![id, i64::from(is_matched)]).map(drop))
            .await
    }

    /// The copy that format 1 kept among the shop's own media, with no row here.
    pub async fn format_1_copy(&self, account: &AccountId, media_id: &str) -> Result<Option<Blob>> {
        match self.origin(&format_1_source(account, media_id)).await? {
            Some(origin) => self.blob(&origin.hash).await,
            None => Ok(None),
        }
    }
}

fn format_1_source(account: &AccountId, media_id: &str) -> String {
    format!("received {account} {media_id}")
}

pub(super) fn insert(
    sql: &mut dyn Sql,
    (id, seq): (ConversationId, i64),
    received_at: Timestamp,
    NewFile { source, content }: &NewFile,
) -> Result<()> {
    let insert =
        "INSERT INTO customer_files (conversation, seq, source, received_at, content_type, bytes)
                  VALUES (?1, ?2, ?3, ?4, ?5, ?6)";
    let (content_type, bytes): (Option<&String>, Option<&Bytes>) =
        content.as_ref().map(|it| (&it.content_type, &it.bytes)).unzip();
    sql.execute(insert, values![id, seq, source, received_at, content_type, bytes]).map(drop)
}

/// Deletes the files of one entry, or of all. The entries must still have their content.
pub(super) fn delete(sql: &mut dyn Sql, id: ConversationId, seq: Option<i64>) -> Result<()> {
    let delete = "DELETE FROM customer_files WHERE conversation = ?1 AND seq = coalesce(?2, seq)";
    sql.execute(delete, values![id, seq])?;
    let select = r#"SELECT account, entry_json FROM inbox
                    WHERE conversation = ?1 AND seq = coalesce(?2, seq) AND entry_json LIKE '%"link":"%'"#;
    let entries: Vec<(AccountId, Option<Entry>)> =
        sql.all(select, values![id, seq], |row| Ok((row.get(0)?, row.json(1).ok())))?;
    for (account, entry) in &entries {
        for link in entry.iter().flat_map(Entry::attachments).filter_map(|it| it.own_file()) {
            let forget = "DELETE FROM origins WHERE source = ?1 RETURNING hash";
            let hash: Option<String> =
                sql.scalar(forget, values![format_1_source(account, link)])?;
            let delete = "DELETE FROM blobs
                          WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM origins WHERE hash = ?1)";
            sql.execute(delete, values![hash])?;
        }
    }
    Ok(())
}
