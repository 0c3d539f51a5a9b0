//! Keeps every node on the catalogue that the store holds, and changes it.
//!
//! A change is worked out from the stored revision and written as the next one, so two nodes that
//! race cannot lose each other's edits. What a node serves is only a cache of that.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kramik_commerce::catalog::TakenColumn;
use kramik_commerce::{Catalog, ColumnRoles, RowIssue, StockLedger};
use kramik_shop::owner::{Change, Difference, Refusal};
use kramik_shop::{SharedShop, ShopProfile};
use kramik_store::{Sheet, StoreError};

use super::Shops;
use crate::catalogue::{
    CatalogueError, CatalogueUpdate, Corrections, FileCopy, ShopRevision, apply_update, corrected,
    edits_of, new_sheet, old_catalog, read, read_options,
};
use crate::cluster::NodeMessage;
use crate::registry::LiveShop;
use crate::runtime::run_blocking;
use crate::settings::CatalogSource;

/// How often the stored revisions are checked. This bounds the delay when another node's message
/// about a change is lost, and when a sale starts or ends.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

/// An uploaded sheet that the owner has yet to apply or discard.
pub struct Proposal {
    pub sheet: Sheet,
    pub columns: Vec<TakenColumn>,
    /// The roles that would be remembered with the sheet.
    pub picked: ColumnRoles,
    /// An error if the sheet cannot be read with these roles.
    pub preview: Result<Preview, CatalogueError>,
}

pub struct Preview {
    pub format: &'static str,
    pub skipped: Vec<RowIssue>,
    pub warnings: Vec<RowIssue>,
    pub difference: Difference,
}

impl Shops {
    pub(super) fn live_shop(&self, id: &str) -> Result<Arc<LiveShop>, Refusal> {
        self.registry.shop(id).ok_or_else(|| Refusal(format!("there is no shop {id:?}")))
    }

    /// What this node serves now.
    pub fn revision(&self, shop: &str) -> Option<Arc<ShopRevision>> {
        self.registry.shop(shop).map(|live| live.revision())
    }

    /// The stored revision and the stock, for a page that must show another node's latest change.
    pub async fn latest_revision(
        &self,
        shop: &str,
    ) -> Result<(Arc<ShopRevision>, StockLedger), CatalogueError> {
        let live = self.live_shop(shop)?;
        if let Some((_, revision)) =
            self.runtime.store.catalogue_revisions().await?.iter().find(|(id, _)| id == shop)
        {
            self.catch_up(&live, *revision).await?;
        }
        Ok((live.revision(), live.stock().read(StockLedger::clone)))
    }

    /// The shop as the config has it, before the owner's additions.
    pub fn configured_profile(&self, shop: &str) -> Option<Arc<ShopProfile>> {
        self.registry.shop(shop).map(|live| live.options().profile.clone())
    }

    pub async fn change_shop(&self, shop: &str, change: Change) -> Result<(), CatalogueError> {
        self.revise(shop, CatalogueUpdate::Edit(change)).await
    }

    /// Applies a product file that has changed on this node's disk.
    pub async fn load_file(&self, shop: &str, file: FileCopy) -> Result<(), CatalogueError> {
        self.revise(shop, CatalogueUpdate::File(file)).await
    }

    /// Keeps the sheet for [`Self::proposal`]. One that cannot be read is an error, but is kept all
    /// the same if it has columns, since other roles for them may mend it.
    pub async fn propose_sheet(
        &self,
        shop: &str,
        name: String,
        bytes: Bytes,
    ) -> Result<(), CatalogueError> {
        let (live, now) = (self.live_shop(shop)?, self.runtime.now());
        let (_revising, profile) = (live.revising.lock().await, live.options().profile.clone());
        if let CatalogSource::Link(_) = live.options().catalog {
            return Err(Refusal(
                "the shop reads its link; take the link away before you upload a sheet".into(),
            )
            .into());
        }
        let (picked, others) = (live.revision().edits.columns.clone(), self.others_files(&live));
        let (sheet, outcome, is_kept) = run_blocking(move || {
            let sheet = new_sheet(name, bytes, true, now);
            let outcome =
                read(&profile, &picked, &sheet, now).and_then(|it| others.check(&it.catalog));
            let columns = || Catalog::columns(&sheet.bytes, &read_options(&profile, &picked, now));
            let is_kept = outcome.is_ok() || !columns().is_empty();
            (sheet, outcome, is_kept)
        })
        .await?;
        if is_kept {
            self.runtime.store.propose_sheet(shop, sheet).await?;
        }
        outcome
    }

    /// Proposes the sheet that is serving, so that the owner can correct its columns.
    pub async fn propose_serving_sheet(&self, shop: &str) -> Result<(), CatalogueError> {
        let stored = self.runtime.store.catalogue(shop).await?;
        let sheet = stored.ok_or_else(|| Refusal("the shop has no sheet".into()))?.sheet;
        Ok(self.runtime.store.propose_sheet(shop, sheet).await?)
    }

    pub async fn proposal(
        &self,
        shop: &str,
        corrections: Corrections,
    ) -> Result<Option<Proposal>, CatalogueError> {
        let (live, now) = (self.live_shop(shop)?, self.runtime.now());
        let (_revising, profile) = (live.revising.lock().await, live.options().profile.clone());
        let Some(sheet) = self.runtime.store.proposed_sheet(shop).await? else { return Ok(None) };
        let (stored, sold) =
            (self.runtime.store.catalogue(shop).await?, self.runtime.store.sold(shop).await?);
        let others = self.others_files(&live);
        run_blocking(move || {
            let edits = edits_of(stored.as_ref())?;
            let picked = corrected(&edits.columns, &corrections);
            let import = read(&profile, &picked, &sheet, now)
                .and_then(|it| others.check(&it.catalog).map(|()| it));
            let (columns, preview) = match import {
                Ok(mut new) => {
                    new.warn_of_absent(&profile.columns);
                    let old = old_catalog(&profile, stored.as_ref(), now);
                    let difference = Difference::between(old, new.catalog, &edits, sold.taken);
                    let (format, skipped, warnings) = (new.format, new.skipped, new.warnings);
                    (new.columns, Ok(Preview { format, skipped, warnings, difference }))
                }
                Err(error) => (
                    Catalog::columns(&sheet.bytes, &read_options(&profile, &picked, now)),
                    Err(error),
                ),
            };
            Ok(Some(Proposal { sheet, columns, picked, preview }))
        })
        .await?
    }

    /// `hash` names the sheet that the owner looked over, in case another has been uploaded since.
    pub async fn apply_proposal(
        &self,
        shop: &str,
        hash: &str,
        corrections: Corrections,
    ) -> Result<(), CatalogueError> {
        match self.runtime.store.proposed_sheet(shop).await?.filter(|sheet| sheet.hash == hash) {
            Some(sheet) => {
                let (live, now, copy) = (self.live_shop(shop)?, self.runtime.now(), sheet.clone());
                let (profile, others) = (live.options().profile.clone(), self.others_files(&live));
                let picked = corrected(&live.revision().edits.columns, &corrections);
                run_blocking(move || others.check(&read(&profile, &picked, &copy, now)?.catalog))
                    .await??;
                self.revise(shop, CatalogueUpdate::Upload(sheet, corrections)).await
            }
            // The sheet is serving already, so the owner pressed the button twice.
            None if self.latest_revision(shop).await?.0.sheet.hash == hash => Ok(()),
            None => Err(Refusal("that sheet was discarded or replaced meanwhile".into()).into()),
        }
    }

    pub async fn discard_proposal(&self, shop: &str, hash: &str) -> Result<(), CatalogueError> {
        Ok(self.runtime.store.discard_proposed_sheet(shop, hash).await?)
    }

    pub(super) async fn revise(
        &self,
        shop: &str,
        update: CatalogueUpdate,
    ) -> Result<(), CatalogueError> {
        let live = self.live_shop(shop)?;
        let _revising = live.revising.lock().await;
        self.revise_locked(&live, update).await
    }

    async fn catch_up(&self, live: &LiveShop, stored_revision: i64) -> Result<(), CatalogueError> {
        let is_current = || {
            let revision = live.revision();
            revision.number == stored_revision
                && Arc::ptr_eq(&revision.configured, &live.options().profile)
                && revision.changes_at.is_none_or(|at| self.runtime.now() < at)
        };
        if !is_current() {
            let _revising = live.revising.lock().await;
            if !is_current() {
                self.revise_locked(live, CatalogueUpdate::Reload).await?;
            }
        }
        Ok(())
    }

    /// The caller holds `revising`, so an older revision never replaces a newer one.
    async fn revise_locked(
        &self,
        live: &LiveShop,
        update: CatalogueUpdate,
    ) -> Result<(), CatalogueError> {
        let revision = loop {
            let (profile, update, now) =
                (live.options().profile.clone(), update.clone(), self.runtime.now());
            let (serving, stored) =
                (live.revision(), self.runtime.store.catalogue(&live.id).await?);
            let taken = self.runtime.store.sold(&live.id).await?.taken;
            let (revision, write) = run_blocking(move || {
                apply_update(&profile, Some(&serving), stored.as_ref(), taken, &update, now)
            })
            .await??;
            let Some(write) = write else { break revision };
            match self.runtime.store.save_catalogue(&live.id, write).await {
                Err(StoreError::Conflict) => continue,
                saved => saved?,
            }
            self.cluster.broadcast(&NodeMessage::CatalogueChanged);
            break revision;
        };
        let (before, revision) = (live.revision(), Arc::new(revision));
        live.serve(revision.clone());
        if before.sheet != revision.sheet || before.shop.photos() != revision.shop.photos() {
            self.media.preupload_in_background(&live.id);
        }
        self.reload_stock_now_or_later(live).await;
        Ok(())
    }

    pub(crate) async fn follow_catalogues(self: Arc<Self>) {
        // Revisions that this node cannot read. Each is reported once, and not tried again.
        let mut unreadable = HashMap::new();
        loop {
            let _ = tokio::time::timeout(POLL_INTERVAL, self.catalogue_changed.notified()).await;
            if self.registry.current().shops.is_empty() {
                continue;
            }
            for (id, revision) in self.runtime.store.catalogue_revisions().await.unwrap_or_default()
            {
                let Some(live) = self.registry.shop(&id) else { continue };
                if unreadable.get(&id) == Some(&revision) {
                    continue;
                }
                match self.catch_up(&live, revision).await {
                    Ok(()) => {}
                    Err(CatalogueError::Store(error)) if error.is_widespread() => {}
                    Err(error) => {
                        self.report_broken_catalog(&id, &error.to_string());
                        unreadable.insert(id, revision);
                    }
                }
            }
        }
    }
}
