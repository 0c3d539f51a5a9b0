//! Each shop's sheet and its owner's edits, under one revision.

use bytes::Bytes;
use kramik_core::Timestamp;

use crate::sql::{Row, Sql, values};
use crate::{Result, Store, StoreError};

const FILES_REMEMBERED: u32 = 500;

/// A product file as it came, so that it can be read again when a sale starts or ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    pub name: String,
    pub hash: String,
    /// Whether the owner uploaded the sheet in the console. Otherwise it was read from disk.
    pub is_uploaded: bool,
    pub stored_at: Timestamp,
    pub bytes: Bytes,
}

/// A version of the shop's file on disk that has been served.
#[derive(Clone, Debug, PartialEq)]
pub struct SeenFile {
    pub hash: String,
    pub modified_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredCatalogue {
    pub revision: i64,
    pub edits: String,
    pub sheet: Sheet,
    /// The latest first.
    pub files: Vec<SeenFile>,
}

#[derive(Clone, Debug, Default)]
pub struct CatalogueWrite {
    /// One more than the revision that was read, or 1 if there was none.
    pub revision: i64,
    pub edits: String,
    pub sheet: Option<Sheet>,
    pub file: Option<SeenFile>,
    /// The product ids and variant keys from whose stock earlier orders are no longer subtracted.
    pub recounted: Vec<(String, String)>,
}

impl Store {
    pub async fn catalogue(&self, shop: &str) -> Result<Option<StoredCatalogue>> {
        let shop = shop.to_owned();
        self.read(move |sql| catalogue(sql, &shop)).await
    }

    pub async fn catalogue_revisions(&self) -> Result<Vec<(String, i64)>> {
        let select = "SELECT shop, revision FROM catalogues";
        self.read(|sql| sql.all(select, values![], |row| Ok((row.get(0)?, row.get(1)?)))).await
    }

    /// A conflict if that revision has been written already. Saving a proposed sheet ends its proposal.
    pub async fn save_catalogue(&self, shop: &str, write: CatalogueWrite) -> Result<()> {
        let shop = shop.to_owned();
        self.write(move |sql| save(sql, &shop, &write)).await
    }

    /// Stores a sheet for the owner to review, replacing any earlier proposal.
    pub async fn propose_sheet(&self, shop: &str, sheet: Sheet) -> Result<()> {
        let shop = shop.to_owned();
        self.write(move |sql| put_sheet(sql, &shop, "proposed", &sheet)).await
    }

    pub async fn proposed_sheet(&self, shop: &str) -> Result<Option<Sheet>> {
        let select = "SELECT name, hash, is_uploaded, stored_at, bytes FROM sheets
                      WHERE shop = ?1 AND role = 'proposed'";
        let shop = shop.to_owned();
        self.read(move |sql| sql.one(select, values![shop], sheet)).await
    }

    pub async fn discard_proposed_sheet(&self, shop: &str, hash: &str) -> Result<()> {
        let (shop, hash) = (shop.to_owned(), hash.to_owned());
        self.write(move |sql| discard(sql, &shop, &hash)).await
    }
}

fn sheet(row: &dyn Row) -> Result<Sheet> {
    let (name, hash, is_uploaded) = (row.get(0)?, row.get(1)?, row.get::<i64>(2)? == 1);
    Ok(Sheet { name, hash, is_uploaded, stored_at: row.get(3)?, bytes: row.get(4)? })
}

pub(crate) fn catalogue(sql: &mut dyn Sql, shop: &str) -> Result<Option<StoredCatalogue>> {
    // One query, so that the sheet and the edits are of the same revision.
    let select = "SELECT name, hash, is_uploaded, stored_at, bytes, revision, edits
                  FROM catalogues JOIN sheets USING (shop) WHERE shop = ?1 AND role = 'serving'";
    let found =
        sql.one(select, values![shop], |row| Ok((sheet(row)?, row.get(5)?, row.get(6)?)))?;
    let Some((sheet, revision, edits)) = found else { return Ok(None) };
    let files = sql.all(
        "SELECT hash, modified_at FROM catalogue_files WHERE shop = ?1 ORDER BY revision DESC",
        values![shop],
        |row| Ok(SeenFile { hash: row.get(0)?, modified_at: row.get(1)? }),
    )?;
    Ok(Some(StoredCatalogue { revision, edits, sheet, files }))
}

fn save(sql: &mut dyn Sql, shop: &str, write: &CatalogueWrite) -> Result<()> {
    let CatalogueWrite { revision, edits, sheet, file, recounted } = write;
    let advance = "INSERT INTO catalogues (shop, revision, edits) VALUES (?1, ?2, ?3)
                   ON CONFLICT (shop) DO UPDATE SET revision = excluded.revision, edits = excluded.edits
                   WHERE catalogues.revision = excluded.revision - 1";
    if sql.execute(advance, values![shop, revision, edits])? == 0 {
        return Err(StoreError::Conflict);
    }
    if let Some(sheet) = sheet {
        put_sheet(sql, shop, "serving", sheet)?;
        discard(sql, shop, &sheet.hash)?;
        sql.execute("DELETE FROM photo_failures WHERE shop = ?1", values![shop])?;
    }
    if let Some(SeenFile { hash, modified_at }) = file {
        sql.execute(
            "INSERT INTO catalogue_files (shop, hash, modified_at, revision) VALUES (?1, ?2, ?3, ?4)
             ON CONFLICT (shop, hash) DO UPDATE SET modified_at = ?3, revision = ?4",
            values![shop, hash, modified_at, revision],
        )?;
        sql.execute(
            "DELETE FROM catalogue_files WHERE shop = ?1 AND revision NOT IN
             (SELECT revision FROM catalogue_files WHERE shop = ?1 ORDER BY revision DESC LIMIT ?2)",
            values![shop, FILES_REMEMBERED],
        )?;
    }
    for (product, variant) in recounted {
        let forget = "DELETE FROM taken WHERE shop = ?1 AND product = ?2 AND variant = ?3";
        sql.execute(forget, values![shop, product, variant])?;
    }
    Ok(())
}

fn put_sheet(sql: &mut dyn Sql, shop: &str, role: &str, sheet: &Sheet) -> Result<()> {
    let put = "INSERT INTO sheets (shop, role, name, hash, is_uploaded, stored_at, bytes)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (shop, role)
               DO UPDATE SET name = ?3, hash = ?4, is_uploaded = ?5, stored_at = ?6, bytes = ?7";
    let Sheet { name, hash, stored_at, bytes, .. } = sheet;
    let is_uploaded = i64::from(sheet.is_uploaded);
    sql.execute(put, values![shop, role, name, hash, is_uploaded, stored_at, bytes]).map(drop)
}

fn discard(sql: &mut dyn Sql, shop: &str, hash: &str) -> Result<()> {
    let delete = "DELETE FROM sheets WHERE shop = ?1 AND role = 'proposed' AND hash = ?2";
    sql.execute(delete, values![shop, hash]).map(drop)
}
