//! What each shop's photos are recognised by.

use bytes::Bytes;
use kramik_core::ConversationId;

use crate::sql::{Sql, values};
use crate::{Result, Store};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredFingerprint {
    /// Names the photo within its shop.
    pub photo: String,
    /// Equal for two photos whose fingerprints would be equal.
    pub content: String,
    /// For a customer's picture: the product that it is tied to, and the chat that it came from.
    pub tie: Option<(String, ConversationId)>,
    /// Empty if the photo is too small to be recognised.
    pub bytes: Bytes,
}

/// Changes whenever a shop's fingerprints do.
pub type FingerprintsStamp = (i64, Option<i64>);

impl Store {
    /// Without `with_bytes`, each fingerprint's bytes are left empty.
    pub async fn fingerprints(
        &self,
        shop: &str,
        with_bytes: bool,
    ) -> Result<Vec<StoredFingerprint>> {
        let shop = shop.to_owned();
        self.read(move |sql| of_shop(sql, &shop, with_bytes)).await
    }

    pub async fn fingerprints_stamp(&self, shop: &str) -> Result<FingerprintsStamp> {
        let (select, shop) =
            ("SELECT count(*), max(id) FROM fingerprints WHERE shop = ?1", shop.to_owned());
        let read = self
            .read(move |sql| sql.one(select, values![shop], |row| Ok((row.get(0)?, row.get(1)?))));
        Ok(read.await?.unwrap_or_default())
    }

    /// The fingerprint that any shop has of this content.
    pub async fn fingerprint_of(&self, content: &str) -> Result<Option<Bytes>> {
        let (select, content) =
            ("SELECT bytes FROM fingerprints WHERE content = ?1 LIMIT 1", content.to_owned());
        self.read(move |sql| sql.scalar(select, values![content])).await
    }

    /// A tie is not stored if its chat has been erased meanwhile.
    pub async fn put_fingerprint(&self, shop: &str, print: StoredFingerprint) -> Result<()> {
        let (shop, StoredFingerprint { photo, content, tie, bytes }) = (shop.to_owned(), print);
        let (product, conversation) = tie.unzip();
        let insert = "INSERT INTO fingerprints (shop, photo, content, product, conversation, bytes)
                      VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (shop, photo) DO NOTHING";
        let erased = "SELECT 1 FROM conversations WHERE id = ?1 AND talked_at IS NULL";
        self.write(move |sql| {
            if sql.scalar::<i64>(erased, values![conversation])?.is_none() {
                delete(sql, &shop, &photo)?;
                sql.execute(insert, values![shop, photo, content, product, conversation, bytes])?;
            }
            Ok(())
        })
        .await
    }

    pub async fn delete_fingerprints(&self, shop: &str, photos: Vec<String>) -> Result<()> {
        let shop = shop.to_owned();
        self.write(move |sql| photos.iter().try_for_each(|photo| delete(sql, &shop, photo))).await
    }
}

fn delete(sql: &mut dyn Sql, shop: &str, photo: &str) -> Result<()> {
    sql.execute("DELETE FROM fingerprints WHERE shop = ?1 AND photo = ?2", values![shop, photo])
        .map(drop)
}

pub(crate) fn of_shop(
    sql: &mut dyn Sql,
    shop: &str,
    with_bytes: bool,
) -> Result<Vec<StoredFingerprint>> {
    let bytes = if with_bytes { ", bytes" } else { "" };
    let select = format!(
        "SELECT photo, content, product, conversation{bytes} FROM fingerprints WHERE shop = ?1 ORDER BY id"
    );
    sql.all(&select, values![shop], |row| {
        Ok(StoredFingerprint {
            photo: row.get(0)?,
            content: row.get(1)?,
            tie: row.get::<Option<_>>(2)?.zip(row.get::<Option<_>>(3)?),
            bytes: if with_bytes { row.get(4)? } else { Bytes::new() },
        })
    })
}
