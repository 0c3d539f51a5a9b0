//! Which shop has uploaded which blobs.

use kramik_core::Timestamp;

use crate::sql::values;
use crate::{Result, Store};

impl Store {
    pub async fn add_shop_file(&self, shop: &str, hash: &str, now: Timestamp) -> Result<()> {
        let put = "INSERT INTO shop_files (shop, hash, stored_at) VALUES (?1, ?2, ?3)
            ON CONFLICT (hash, shop) DO UPDATE SET stored_at = excluded.stored_at";
        let (shop, hash) = (shop.to_owned(), hash.to_owned());
        self.write(move |sql| sql.execute(put, values![shop, hash, now]).map(drop)).await
    }

    /// Each hash, with when it was last uploaded.
    pub async fn shop_files(&self, shop: &str) -> Result<Vec<(String, Timestamp)>> {
        let (select, shop) =
            ("SELECT hash, stored_at FROM shop_files WHERE shop = ?1", shop.to_owned());
        self.read(move |sql| sql.all(select, values![shop], |row| Ok((row.get(0)?, row.get(1)?))))
            .await
    }

    /// Leaves these blobs to retention.
    pub async fn release_shop_files(&self, shop: &str, hashes: Vec<String>) -> Result<()> {
        let (delete, shop) =
            ("DELETE FROM shop_files WHERE shop = ?1 AND hash = ?2", shop.to_owned());
        self.write(move |sql| {
            hashes.iter().try_for_each(|hash| sql.execute(delete, values![shop, hash]).map(drop))
        })
        .await
    }
}
