//! Chooses, when a shop opens, between the catalogue in the store and the file on this node's disk.

use std::sync::Arc;

use kramik_commerce::StockLedger;
use kramik_core::Timestamp;
use kramik_shop::ShopProfile;
use kramik_store::{CatalogueWrite, Sold, Store, StoreError, StoredCatalogue};

use super::revision::{
    CatalogueError, CatalogueUpdate, FileCopy, ShopRevision, apply_update, no_sheet,
};
use crate::runtime::run_blocking;

pub struct LoadedShop {
    pub revision: ShopRevision,
    pub ledger: StockLedger,
    /// Why the file was passed over, if it cannot be read.
    pub file_problem: Option<String>,
    /// The file was passed over because another node has had a later version.
    pub file_is_stale: bool,
}

/// Why a shop cannot open.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{0}")]
    NoFile(String),
    #[error(transparent)]
    Catalogue(#[from] CatalogueError),
}

pub struct ShopLoader {
    pub profile: Arc<ShopProfile>,
    /// The shop's product file, or why it could not be read. `None` for a shop that has no file.
    pub file: Option<Result<FileCopy, String>>,
    /// Whether other nodes, with files of their own, can use the store.
    pub is_shared: bool,
    pub now: Timestamp,
}

impl ShopLoader {
    /// Opens the shop, and stores the file if it is a new version.
    pub async fn open(self, store: &Store) -> Result<LoadedShop, LoadError> {
        let (id, failed) = (self.profile.id.clone(), CatalogueError::Store);
        let loader = Arc::new(self);
        loop {
            let stored = store.catalogue(&id).await.map_err(failed)?;
            let (sold, loader) = (store.sold(&id).await.map_err(failed)?, loader.clone());
            let chosen = run_blocking(move || loader.choose(stored.as_ref(), &sold));
            let (opened, write) = chosen.await.map_err(failed)??;
            let Some(write) = write else { return Ok(opened) };
            match store.save_catalogue(&id, write).await {
                Err(StoreError::Conflict) => {}
                saved => return Ok(saved.map(|()| opened).map_err(failed)?),
            }
        }
    }

    /// What a server that started now would answer from. Nothing is stored. This blocks.
    pub fn preview(
        &self,
        stored: Option<(StoredCatalogue, Sold)>,
    ) -> Result<LoadedShop, LoadError> {
        let (stored, sold) = stored.unzip();
        Ok(self.choose(stored.as_ref(), &sold.unwrap_or_default())?.0)
    }

    fn choose(
        &self,
        stored: Option<&StoredCatalogue>,
        sold: &Sold,
    ) -> Result<(LoadedShop, Option<CatalogueWrite>), LoadError> {
        let after = |update: CatalogueUpdate, file_problem: Option<String>, file_is_stale| {
            let mut taken = sold.taken.clone();
            let (revision, write) =
                apply_update(&self.profile, None, stored, taken.clone(), &update, self.now)?;
            for (product, variant) in write.iter().flat_map(|write| &write.recounted) {
                taken.retain(|taken| (&taken.product, &taken.variant) != (product, variant));
            }
            let ledger = StockLedger::new(sold.last_order_number, taken);
            Ok::<_, CatalogueError>((
                LoadedShop { revision, ledger, file_problem, file_is_stale },
                write,
            ))
        };
        let Some(file) = &self.file else {
            let blank =
                || after(CatalogueUpdate::Upload(no_sheet(self.now), Vec::new()), None, false);
            return Ok(if stored.is_some() {
                after(CatalogueUpdate::Reload, None, false)
            } else {
                blank()
            }?);
        };
        let (file, stored) = match (file, stored) {
            (Err(problem), None) => return Err(LoadError::NoFile(problem.clone())),
            (Err(problem), Some(_)) => {
                return Ok(after(CatalogueUpdate::Reload, Some(problem.clone()), false)?);
            }
            (Ok(file), None) => {
                return Ok(after(CatalogueUpdate::File(file.clone()), None, false)?);
            }
            (Ok(file), Some(stored)) => (file, stored),
        };
        let is_last = file.is_the_last_one(stored);
        if is_last || self.is_shared && file.is_behind(stored) {
            return Ok(match after(CatalogueUpdate::Reload, None, !is_last) {
                // The settings have changed under an uploaded sheet, and the file may suit them.
                Err(CatalogueError::BadSheet { .. }) => {
                    after(CatalogueUpdate::Upload(file.sheet.clone(), Vec::new()), None, false)?
                }
                outcome => outcome?,
            });
        }
        Ok(match after(CatalogueUpdate::File(file.clone()), None, false) {
            Err(broken @ CatalogueError::BadSheet { .. }) => {
                after(CatalogueUpdate::Reload, Some(broken.to_string()), false)
                    .map_err(|_| broken)?
            }
            outcome => outcome?,
        })
    }
}
