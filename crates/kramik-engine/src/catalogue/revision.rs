//! Makes a shop from what the store holds, and works out what an update does to it.
//!
//! Nothing here does I/O, but reading a large sheet takes a while, so it runs off the runtime.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bytes::Bytes;
use kramik_commerce::catalog::{LeftOutPhoto, Product, Role, TakenColumn};
use kramik_commerce::{
    Catalog, CatalogError, ColumnRoles, Import, ReadOptions, RowIssue, StockLedger,
};
use kramik_core::Timestamp;
use kramik_core::order::Taken;
use kramik_shop::owner::{Change, Edits, Refusal, VariantId};
use kramik_shop::{Shop, ShopError, ShopProfile};
use kramik_store::{CatalogueWrite, SeenFile, Sheet, StoreError, StoredCatalogue};

use crate::digest::digest;

/// Why a catalogue was not changed or opened. Whatever was serving goes on serving.
#[derive(Debug, thiserror::Error)]
pub enum CatalogueError {
    /// The owner must ask for something else.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The sheet must change.
    #[error("{name}: {cause}")]
    BadSheet { name: String, cause: CatalogError },
    /// The shop's settings must change.
    #[error(transparent)]
    BadShop(#[from] ShopError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// One revision of a shop, ready to answer.
pub struct ShopRevision {
    pub shop: Arc<Shop>,
    pub edits: Edits,
    /// The sheet that this revision was made from. Its bytes stay in the store.
    pub sheet: Sheet,
    pub skipped: Vec<RowIssue>,
    pub columns: Vec<TakenColumn>,
    pub left_out_photos: Vec<LeftOutPhoto>,
    /// The catalogue at its regular prices, while a shop-wide sale is on.
    before_sale: Option<Catalog>,
    pub(crate) number: i64,
    /// The settings that the revision was built from.
    pub(crate) configured: Arc<ShopProfile>,
    /// When a sale or a holiday next starts or ends.
    pub(crate) changes_at: Option<Timestamp>,
    /// The edited products as the sheet has them, by position. With these the next edit need not
    /// read the sheet again, and no second catalogue is kept.
    unedited: Vec<(usize, Product)>,
}

/// What a sheet says at one moment.
struct Contents {
    catalog: Catalog,
    skipped: Vec<RowIssue>,
    columns: Vec<TakenColumn>,
    left_out_photos: Vec<LeftOutPhoto>,
    changes_at: Option<Timestamp>,
}

impl From<Import> for Contents {
    fn from(import: Import) -> Self {
        let changes_at = import.changes_at.map(|at| Timestamp::from_millis(at.as_millisecond()));
        Self {
            catalog: import.catalog,
            skipped: import.skipped,
            columns: import.columns,
            left_out_photos: import.left_out_photos,
            changes_at,
        }
    }
}

impl ShopRevision {
    /// What is sold, at the prices that the owner has set and without a shop-wide sale.
    pub fn regular(&self) -> &Catalog {
        self.before_sale.as_ref().unwrap_or(self.shop.catalog())
    }

    /// False for a shop whose products were all added in the console.
    pub fn has_sheet(&self) -> bool {
        !self.sheet.name.is_empty()
    }

    /// The name of one of the sheet's products that the owner has hidden or changed.
    pub fn name_in_sheet(&self, id: &str) -> Option<&str> {
        self.unedited.iter().find(|(_, it)| it.id == id).map(|(_, it)| it.name.as_str())
    }

    /// The sheet's contents, rebuilt from this revision. `None` if the revision was made from
    /// another sheet or with other roles for its columns, or if a sale has started or ended since.
    fn contents_of(&self, sheet: &Sheet, edits: &Edits, now: Timestamp) -> Option<Contents> {
        let is_same = self.sheet.hash == sheet.hash && self.edits.columns == edits.columns;
        (is_same && self.changes_at.is_none_or(|at| now < at)).then(|| {
            let replaced: HashSet<_> = self
                .unedited
                .iter()
                .map(|(_, it)| &it.id)
                .chain(self.edits.own_products())
                .collect();
            let mut kept =
                self.regular().products.iter().filter(|it| !replaced.contains(&it.id)).cloned();
            let mut catalog = Catalog::default();
            for (at, product) in &self.unedited {
                catalog.products.extend(kept.by_ref().take(at - catalog.products.len()));
                catalog.products.push(product.clone());
            }
            catalog.products.extend(kept);
            Contents {
                catalog,
                skipped: self.skipped.clone(),
                columns: self.columns.clone(),
                left_out_photos: self.left_out_photos.clone(),
                changes_at: self.changes_at,
            }
        })
    }
}

/// The shop's product file, as one node finds it on its disk.
#[derive(Clone)]
pub struct FileCopy {
    pub(crate) sheet: Sheet,
    modified_at: Timestamp,
}

/// The roles that the owner has picked in a preview, by title. `None` takes an earlier pick back.
pub type Corrections = Vec<(String, Option<Role>)>;

#[derive(Clone)]
pub(crate) enum CatalogueUpdate {
    /// Only reads what is stored.
    Reload,
    Edit(Change),
    Upload(Sheet, Corrections),
    File(FileCopy),
}

pub(crate) fn new_sheet(name: String, bytes: Bytes, is_uploaded: bool, now: Timestamp) -> Sheet {
    Sheet { name, hash: hex::encode(digest(&[&bytes])), is_uploaded, stored_at: now, bytes }
}

impl FileCopy {
    pub fn new(name: String, bytes: Vec<u8>, modified_at: Timestamp) -> Self {
        Self { sheet: new_sheet(name, bytes.into(), false, modified_at), modified_at }
    }

    pub fn hash(&self) -> &str {
        &self.sheet.hash
    }

    pub(crate) fn is_the_last_one(&self, stored: &StoredCatalogue) -> bool {
        stored.files.first().is_some_and(|last| last.hash == self.sheet.hash)
    }

    /// Whether another node has had a later version of the file. The modification time alone cannot
    /// tell, since a deploy can give an old file a new time.
    pub(crate) fn is_behind(&self, stored: &StoredCatalogue) -> bool {
        stored.files.iter().any(|seen| seen.hash == self.sheet.hash)
            || stored.files.first().is_some_and(|last| self.modified_at < last.modified_at)
    }
}

pub(crate) fn corrected(picked: &ColumnRoles, corrections: &Corrections) -> ColumnRoles {
    let mut picked = picked.clone();
    corrections.iter().for_each(|(title, role)| picked.set(title, *role));
    picked
}

/// `picked` are the roles that the owner has given to columns in the console.
pub(crate) fn read_options(
    profile: &ShopProfile,
    picked: &ColumnRoles,
    now: Timestamp,
) -> ReadOptions {
    ReadOptions {
        currency: profile.currency.clone(),
        timezone: profile.timezone.clone(),
        now: jiff::Timestamp::from_millisecond(now.millis()).unwrap_or(jiff::Timestamp::MAX),
        columns: profile.columns.iter().chain(picked.iter()).collect(),
    }
}

pub(crate) fn read(
    profile: &ShopProfile,
    picked: &ColumnRoles,
    sheet: &Sheet,
    now: Timestamp,
) -> Result<Import, CatalogueError> {
    if sheet.name.is_empty() && sheet.bytes.is_empty() {
        return Ok(Import::default());
    }
    let mut import = Catalog::read(&sheet.bytes, &read_options(profile, picked, now))
        .map_err(|cause| CatalogueError::BadSheet { name: sheet.name.clone(), cause })?;
    if !profile.has_photo_folder {
        import.leave_out_local_photos();
    }
    Ok(import)
}

/// What a shop has in place of a sheet until it is given one.
pub(crate) fn no_sheet(now: Timestamp) -> Sheet {
    new_sheet(String::new(), Bytes::new(), true, now)
}

/// The stored sheet's catalogue. It is empty if that sheet can no longer be read, as after a change
/// of currency, so that a new sheet can still replace it.
pub(crate) fn old_catalog(
    profile: &ShopProfile,
    stored: Option<&StoredCatalogue>,
    now: Timestamp,
) -> Catalog {
    let picked = edits_of(stored).unwrap_or_default().columns;
    let import = stored.and_then(|stored| read(profile, &picked, &stored.sheet, now).ok());
    import.map(|import| import.catalog).unwrap_or_default()
}

pub(crate) fn edits_of(stored: Option<&StoredCatalogue>) -> Result<Edits, StoreError> {
    let edits = stored.map(|stored| serde_json::from_str(&stored.edits)).transpose();
    let edits = edits.map_err(|error| StoreError::Corrupt(format!("a shop's edits: {error}")))?;
    Ok(edits.unwrap_or_default())
}

/// The revision after `update`, and what must be stored before it serves.
pub(crate) fn apply_update(
    profile: &Arc<ShopProfile>,
    serving: Option<&ShopRevision>,
    stored: Option<&StoredCatalogue>,
    taken: Vec<Taken>,
    update: &CatalogueUpdate,
    now: Timestamp,
) -> Result<(ShopRevision, Option<CatalogueWrite>), CatalogueError> {
    let serving = serving.filter(|serving| Arc::ptr_eq(&serving.configured, profile));
    let (new_sheet, file) = match update {
        CatalogueUpdate::File(file)
            if stored.is_none_or(|stored| !file.is_the_last_one(stored)) =>
        {
            (
                Some(file.sheet.clone()),
                Some(SeenFile { hash: file.sheet.hash.clone(), modified_at: file.modified_at }),
            )
        }
        CatalogueUpdate::Upload(sheet, _) => {
            (Some(Sheet { stored_at: now, ..sheet.clone() }), None)
        }
        _ => (None, None),
    };
    let sheet = new_sheet.as_ref().or(stored.map(|stored| &stored.sheet));
    let sheet = sheet.ok_or_else(|| StoreError::Corrupt("the shop's sheet is missing".into()))?;
    let mut edits = edits_of(stored)?;
    if let CatalogueUpdate::Upload(_, corrections) = update {
        edits.columns = corrected(&edits.columns, corrections);
    }
    let Contents { catalog, skipped, columns, left_out_photos, changes_at } =
        match serving.and_then(|serving| serving.contents_of(sheet, &edits, now)) {
            Some(contents) => contents,
            None => read(profile, &edits.columns, sheet, now)?.into(),
        };
    // Under a new sheet, former keys are first followed in the old one.
    if new_sheet.is_none() {
        edits.follow_former_keys(&catalog);
    }

    let recounted: Option<Vec<VariantId>> = match update {
        CatalogueUpdate::Edit(change) => {
            let ledger = StockLedger::new(None, taken);
            Some(edits.change(change, &catalog, &ledger, &profile.currency)?)
        }
        _ => new_sheet.is_some().then(|| {
            edits.carry_over(&old_catalog(profile, stored, now), &catalog, &taken).recounted
        }),
    };
    let revision = stored.map_or(0, |stored| stored.revision) + i64::from(recounted.is_some());
    let edited = edits.catalog(catalog.clone());
    let by_id: HashMap<_, _> = edited.products.iter().map(|it| (&it.id, it)).collect();
    let products = catalog.products.into_iter().enumerate();
    let unedited =
        products.filter(|(_, product)| by_id.get(&product.id) != Some(&product)).collect();
    let mut in_force = edits.profile(ShopProfile::clone(profile));
    let changes_at = changes_at.into_iter().chain(in_force.keep_to(now)).min();
    let (sold, before_sale) = match &in_force.sale {
        Some(sale) => (sale.reduce(edited.clone()), Some(edited)),
        None => (edited, None),
    };
    let next = ShopRevision {
        shop: Arc::new(Shop::new(in_force, sold)?),
        before_sale,
        left_out_photos,
        sheet: Sheet { bytes: Bytes::new(), ..sheet.clone() },
        skipped,
        columns,
        changes_at,
        unedited,
        number: revision,
        configured: profile.clone(),
        edits,
    };
    let write = recounted.map(|recounted| CatalogueWrite {
        revision,
        edits: serde_json::to_string(&next.edits).expect("every key in the edits is text"),
        sheet: new_sheet,
        file,
        recounted: recounted.into_iter().map(|id| (id.product, id.variant)).collect(),
    });
    Ok((next, write))
}
