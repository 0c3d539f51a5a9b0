//! Fingerprints each shop's photos in the background, once for each content.
//!
//! It reads the copies that are fitted for sending, so no photo is fetched a second time. The node
//! that drives a shop's first account does the work.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use kramik_core::reply::{Media, MediaKind, MediaSource};
use kramik_shop::{SharedShop, Shop};
use kramik_store::{StoreError, StoredFingerprint};
use kramik_vision::Fingerprint;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use super::Recognition;
use super::index::{content_name, photos_of, stored_bytes};
use crate::registry::LiveAccount;
use crate::runtime::log_store_failure;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A photo can change under its old link.
const RECHECK_INTERVAL: Duration = Duration::from_hours(6);
/// After a failure the wait doubles from this. A photo that a send finds replaced is noticed as soon.
const FIRST_RETRY: Duration = Duration::from_mins(1);
/// For all shops together, so that indexing never delays a waiting customer's photo.
const PHOTOS_AT_ONCE: usize = 3;

type Photos = Arc<Vec<(String, MediaSource)>>;

/// The work on one shop's list of photos.
struct Run {
    shop: Weak<Shop>,
    photos: Photos,
    _task: AbortOnDropHandle<()>,
}

impl Recognition {
    pub(crate) async fn run_indexer(self: Arc<Self>) {
        let (mut runs, slots) =
            (HashMap::<String, Run>::new(), Arc::new(Semaphore::new(PHOTOS_AT_ONCE)));
        loop {
            let accounts = self.first_accounts();
            runs.retain(|shop, _| accounts.contains_key(shop));
            for (id, (account, shop)) in accounts {
                let known = runs.get_mut(&id);
                if known.as_ref().is_some_and(|run| std::ptr::eq(run.shop.as_ptr(), &*shop)) {
                    continue;
                }
                let photos = Arc::new(photos_of(&shop));
                match known.filter(|run| run.photos == photos) {
                    Some(run) => run.shop = Arc::downgrade(&shop),
                    None => {
                        let work =
                            self.clone().follow(id.clone(), account, photos.clone(), slots.clone());
                        let task = AbortOnDropHandle::new(tokio::spawn(work));
                        runs.insert(id, Run { shop: Arc::downgrade(&shop), photos, _task: task });
                    }
                }
            }
            self.drop_idle_indexes();
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// By shop, for the shops whose first account this node drives.
    fn first_accounts(&self) -> HashMap<String, (Arc<LiveAccount>, Arc<Shop>)> {
        let snapshot = self.registry.current();
        let mut accounts: Vec<_> = snapshot.accounts.values().collect();
        accounts.sort_by_key(|it| (it.shop_id(), it.id.as_str()));
        accounts.dedup_by_key(|it| it.shop_id());
        let driven = accounts.into_iter().filter(|it| it.lease().is_some());
        let with_shop = |it: &Arc<LiveAccount>| {
            Some((it.shop_id()?.to_owned(), (it.clone(), it.shop.as_ref()?.current())))
        };
        driven.filter_map(with_shop).collect()
    }

    async fn follow(
        self: Arc<Self>,
        shop: String,
        account: Arc<LiveAccount>,
        photos: Photos,
        slots: Arc<Semaphore>,
    ) {
        let replaced = || self.media.replaced_sources.load(Ordering::Relaxed);
        let (mut due, mut retry) = (photos.to_vec(), FIRST_RETRY);
        let (mut checked_at, mut seen_replaced) = (Instant::now(), replaced());
        loop {
            match self.index_photos(&shop, &account, &photos, &due, &slots).await {
                Ok(failed) => due = failed,
                Err(error) => log_store_failure("a shop's photos were not indexed", &error),
            }
            let retry_at = Instant::now() + retry;
            retry = (retry * 2).min(RECHECK_INTERVAL);
            while due.is_empty() || Instant::now() < retry_at {
                tokio::time::sleep(FIRST_RETRY).await;
                if checked_at.elapsed() > RECHECK_INTERVAL {
                    (due, checked_at) = (photos.to_vec(), Instant::now());
                    break;
                } else if std::mem::replace(&mut seen_replaced, replaced()) != seen_replaced {
                    due.extend(self.refitted(&shop, &account, &photos).await.unwrap_or_default());
                    break;
                }
            }
        }
    }

    /// The photos whose fitted copy is no longer the one that was indexed. Nothing is fetched.
    async fn refitted(
        &self,
        shop: &str,
        account: &LiveAccount,
        photos: &Photos,
    ) -> Result<Vec<(String, MediaSource)>, StoreError> {
        let (known, mut refitted) = (self.indexed_contents(shop).await?, Vec::new());
        for (name, source) in photos.iter() {
            let copy = self.media.fitted_copy(account.channel, &image(source)).await?;
            if copy.zip(known.get(name)).is_some_and(|(hash, known)| content_name(&hash) != *known)
            {
                refitted.push((name.clone(), source.clone()));
            }
        }
        Ok(refitted)
    }

    /// By the photo's name. Tied pictures are left out.
    async fn indexed_contents(&self, shop: &str) -> Result<HashMap<String, String>, StoreError> {
        let stored = self.runtime.store.fingerprints(shop, false).await?.into_iter();
        Ok(stored.filter(|it| it.tie.is_none()).map(|it| (it.photo, it.content)).collect())
    }

    /// Indexes the photos that are due, forgets any that are not among `all`, and returns those that failed.
    async fn index_photos(
        &self,
        shop: &str,
        account: &LiveAccount,
        all: &Photos,
        due: &[(String, MediaSource)],
        slots: &Semaphore,
    ) -> Result<Vec<(String, MediaSource)>, StoreError> {
        let (state, mut known) = (self.state(shop), self.indexed_contents(shop).await?);
        let is_first_try =
            due.len() == all.len() && due.iter().any(|it| !known.contains_key(&it.0));
        let _indexing = if is_first_try { Some(state.indexing.write().await) } else { None };
        let index = async |photo: (String, MediaSource)| {
            let _slot = slots.acquire().await;
            let is_done = self.index_photo(shop, account, &photo, known.get(&photo.0)).await;
            is_done.is_none().then_some(photo)
        };
        let work: Vec<_> = due.iter().cloned().map(index).collect();
        let failed: Vec<_> = stream::iter(work).buffer_unordered(PHOTOS_AT_ONCE).collect().await;
        all.iter().for_each(|(name, _)| drop(known.remove(name)));
        if !known.is_empty() {
            self.runtime.store.delete_fingerprints(shop, known.into_keys().collect()).await?;
        }
        Ok(failed.into_iter().flatten().collect())
    }

    /// `None` if it must be tried again. The console's list of photos tells the owner why.
    async fn index_photo(
        &self,
        shop: &str,
        account: &LiveAccount,
        (name, source): &(String, MediaSource),
        known: Option<&String>,
    ) -> Option<()> {
        let (store, hash) = (
            &self.runtime.store,
            self.media.origin(account.channel, &image(source)).await.ok()?.hash,
        );
        let content = content_name(&hash);
        if known == Some(&content) {
            return Some(());
        }
        let bytes = match store.fingerprint_of(&content).await.ok()? {
            Some(bytes) => bytes,
            None => {
                let file = store.blob(&hash).await.ok()??.bytes;
                stored_bytes(self.on_pixels(file, Fingerprint::of_photo).await.ok()?)
            }
        };
        let print = StoredFingerprint { photo: name.clone(), content, tie: None, bytes };
        store.put_fingerprint(shop, print).await.ok()
    }
}

fn image(source: &MediaSource) -> Media {
    Media { kind: MediaKind::Image, source: source.clone() }
}
