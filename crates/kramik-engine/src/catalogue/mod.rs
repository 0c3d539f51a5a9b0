//! Keeps every node on the catalogue that the store holds, and changes it.
//!
//! A change is worked out from the stored revision and written as the next one, so two nodes that
//! race cannot lose each other's edits. What a node serves is only a cache of that.

mod edition;
mod opening;
mod posts;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kramik_commerce::{RowIssue, StockLedger};
use kramik_shop::ShopProfile;
use kramik_shop::owner::{Change, Difference, Refusal};
use kramik_store::{Sheet, StoreError};

pub use self::edition::{CatalogueError, FileCopy, ShopRevision};
use self::edition::{Step, edits_of, new_sheet, old_catalog, read, take_step};
pub use self::opening::{Opened, Opening, OpeningError};
pub use self::posts::SeenPost;
use crate::Engine;
use crate::nodes::Note;
use crate::shops::LiveShop;

/// A note brings a change at once. This bounds the wait when the note is lost.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// An uploaded sheet that waits for the owner's word.
pub struct Proposal {
    pub sheet: Sheet,
    pub format: &'static str,
    pub skipped: Vec<RowIssue>,
    pub warnings: Vec<RowIssue>,
    pub difference: Difference,
}

async fn off_the_runtime<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, CatalogueError> + Send + 'static,
) -> Result<T, CatalogueError> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| StoreError::Unavailable(error.to_string()))?
}

impl Engine {
    fn live_shop(&self, id: &str) -> Result<&Arc<LiveShop>, Refusal> {
        self.shops.get(id).ok_or_else(|| Refusal(format!("there is no shop {id:?}")))
    }

    /// What this node serves now.
    pub fn edition(&self, shop: &str) -> Option<Arc<ShopRevision>> {
        self.shops.get(shop).map(|live| live.edition())
    }

    /// For a page that must show a change which another node made a moment ago.
    pub async fn latest_edition(
        &self,
        shop: &str,
    ) -> Result<(Arc<ShopRevision>, StockLedger), CatalogueError> {
        let live = self.live_shop(shop)?;
        if let Some((_, revision)) =
            self.store.catalogue_revisions().await?.iter().find(|(id, _)| id == shop)
        {
            self.catch_up(live, *revision).await?;
        }
        Ok((live.edition(), live.ledger.read().clone()))
    }

    /// The shop as the config has it, before the owner's additions.
    pub fn configured_profile(&self, shop: &str) -> Option<&ShopProfile> {
        self.shops.get(shop).map(|live| &*live.configured)
    }

    pub async fn change_shop(&self, shop: &str, change: Change) -> Result<(), CatalogueError> {
        self.revise(shop, Step::Edit(change)).await
    }

    /// For a file that has changed while this node watched it.
    pub async fn take_up_file(&self, shop: &str, file: FileCopy) -> Result<(), CatalogueError> {
        self.revise(shop, Step::File(file)).await
    }

    /// Keeps the sheet for [`Self::proposal`], unless it cannot be read.
    pub async fn propose_sheet(
        &self,
        shop: &str,
        name: String,
        bytes: Bytes,
    ) -> Result<(), CatalogueError> {
        let (live, now) = (self.live_shop(shop)?, self.clock.now());
        let (_turn, profile) = (live.revising.lock().await, live.configured.clone());
        let sheet = off_the_runtime(move || {
            let sheet = new_sheet(name, bytes, true, now);
            read(&profile, &sheet, now).map(|_| sheet)
        });
        Ok(self.store.propose_sheet(shop, sheet.await?).await?)
    }

    pub async fn proposal(&self, shop: &str) -> Result<Option<Proposal>, CatalogueError> {
        let (live, now) = (self.live_shop(shop)?, self.clock.now());
        let (_turn, profile) = (live.revising.lock().await, live.configured.clone());
        let Some(sheet) = self.store.proposed_sheet(shop).await? else { return Ok(None) };
        let (stored, sold) = (self.store.catalogue(shop).await?, self.store.sold(shop).await?);
        off_the_runtime(move || {
            let (new, edits) = (read(&profile, &sheet, now)?, edits_of(stored.as_ref())?);
            let old = old_catalog(&profile, stored.as_ref(), now);
            let difference = Difference::between(old, new.catalog, &edits, sold.taken);
            let (format, skipped, warnings) = (new.format, new.skipped, new.warnings);
            Ok(Some(Proposal { sheet, format, skipped, warnings, difference }))
        })
        .await
    }

    /// `hash` names the sheet that the owner looked over, in case another has been uploaded since.
    pub async fn apply_proposal(&self, shop: &str, hash: &str) -> Result<(), CatalogueError> {
        match self.store.proposed_sheet(shop).await?.filter(|sheet| sheet.hash == hash) {
            Some(sheet) => self.revise(shop, Step::Upload(sheet)).await,
            // A second tap on the button.
            None if self.latest_edition(shop).await?.0.sheet.hash == hash => Ok(()),
            None => Err(Refusal("that sheet was discarded or replaced meanwhile".into()).into()),
        }
    }

    pub async fn discard_proposal(&self, shop: &str, hash: &str) -> Result<(), CatalogueError> {
        Ok(self.store.discard_proposed_sheet(shop, hash).await?)
    }

    async fn revise(&self, shop: &str, step: Step) -> Result<(), CatalogueError> {
        let live = self.live_shop(shop)?;
        let _turn = live.revising.lock().await;
        self.step_in_turn(live, step).await
    }

    async fn catch_up(&self, live: &LiveShop, stored_revision: i64) -> Result<(), CatalogueError> {
        let is_current = || {
            let edition = live.edition();
            edition.revision == stored_revision
                && edition.changes_at.is_none_or(|at| self.clock.now() < at)
        };
        if !is_current() {
            let _turn = live.revising.lock().await;
            if !is_current() {
                self.step_in_turn(live, Step::Look).await?;
            }
        }
        Ok(())
    }

    /// The caller holds `revising`, so an older edition never replaces a newer one.
    async fn step_in_turn(&self, live: &LiveShop, step: Step) -> Result<(), CatalogueError> {
        let edition = loop {
            let (profile, step, now) = (live.configured.clone(), step.clone(), self.clock.now());
            let (serving, stored) = (live.edition(), self.store.catalogue(&live.id).await?);
            let taken = self.store.sold(&live.id).await?.taken;
            let (edition, write) = off_the_runtime(move || {
                take_step(&profile, Some(&serving), stored.as_ref(), taken, &step, now)
            })
            .await?;
            let Some(write) = write else { break edition };
            match self.store.save_catalogue(&live.id, write).await {
                Err(StoreError::Conflict) => continue,
                saved => saved?,
            }
            self.tell(&Note::CatalogueChanged);
            break edition;
        };
        live.serve(edition);
        if self.reload_ledger(live).await.is_err() {
            live.stock_changed.notify_one();
        }
        Ok(())
    }

    pub(crate) async fn follow_catalogues(self: Arc<Self>) {
        // Revisions that this node cannot read. Each is reported once, and not tried again.
        let mut unreadable = std::collections::HashMap::new();
        loop {
            let _ = tokio::time::timeout(LOOK_EVERY, self.catalogue_changed.notified()).await;
            for (id, revision) in self.store.catalogue_revisions().await.unwrap_or_default() {
                let Some(live) = self.shops.get(&id) else { continue };
                if unreadable.get(&id) == Some(&revision) {
                    continue;
                }
                match self.catch_up(live, revision).await {
                    Ok(()) | Err(CatalogueError::Store(StoreError::Unavailable(_))) => {}
                    Err(error) => {
                        self.report_broken_catalog(&id, &error.to_string());
                        unreadable.insert(id, revision);
                    }
                }
            }
        }
    }
}
