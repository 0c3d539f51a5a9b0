//! Finds a shop's own photos in its customers' pictures.
//!
//! The store has every photo's fingerprint, made in the background by `indexer`. A node builds a
//! shop's index from them when a picture comes, and drops it after a quiet hour.

mod index;
mod indexer;
mod ties;
mod trial;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use kramik_core::ConversationId;
use kramik_core::picture::PhotoMatches;
use kramik_core::rate_limit::RateLimiter;
use kramik_shop::SharedShop;
use kramik_store::{FingerprintsStamp, StoreError};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use self::index::{LONGEST_SIDE, ShopIndex};
pub use self::ties::{TieError, TiedPicture};
pub use self::trial::try_picture;
use crate::digest::file_source;
use crate::media::{
    CustomerFileError, FILES_OF_A_CUSTOMER, IMAGE_FETCH_TIME, MOST_BYTES_UNASKED, MOST_SENDERS,
    MediaLibrary,
};
use crate::pictures::PictureError;
use crate::registry::{LiveAccount, LiveShop, Registry};
use crate::runtime::{Runtime, run_blocking};

/// How long a picture that matched nothing waits for photos that are still being indexed.
const WAIT_FOR_INDEXER: Duration = Duration::from_secs(3);
const INDEX_KEPT_FOR: Duration = Duration::from_hours(1);

pub struct Recognition {
    runtime: Arc<Runtime>,
    registry: Arc<Registry>,
    media: Arc<MediaLibrary>,
    shops: Mutex<HashMap<String, Arc<ShopState>>>,
    senders: Mutex<RateLimiter<ConversationId>>,
    /// Searches and indexing share half of the cores, so that text turns keep their speed.
    cores: Arc<Semaphore>,
}

#[derive(Default)]
struct ShopState {
    loaded: tokio::sync::Mutex<Option<Loaded>>,
    /// Held to write while this node indexes the shop's photos.
    indexing: tokio::sync::RwLock<()>,
}

struct Loaded {
    index: Arc<ShopIndex>,
    stamp: FingerprintsStamp,
    used_at: Instant,
}

/// Whatever the cause, the picture counts as matching nothing.
#[derive(Debug, thiserror::Error)]
enum SearchError {
    #[error("its sender has sent too many")]
    TooMany,
    #[error("it took too long")]
    TooSlow,
    #[error(transparent)]
    File(#[from] CustomerFileError),
    #[error(transparent)]
    Picture(#[from] PictureError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Recognition {
    pub(crate) fn new(
        runtime: Arc<Runtime>,
        registry: Arc<Registry>,
        media: Arc<MediaLibrary>,
    ) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, |all| all.get().div_ceil(2));
        Self {
            runtime,
            registry,
            media,
            shops: Mutex::default(),
            senders: Mutex::new(RateLimiter::new(MOST_SENDERS)),
            cores: Arc::new(Semaphore::new(cores)),
        }
    }

    /// Gives the matches of each of a customer's pictures, within the time allowed for one fetch.
    pub(crate) async fn search_all(
        &self,
        account: &Arc<LiveAccount>,
        chat: ConversationId,
        links: &[String],
    ) -> Vec<PhotoMatches> {
        let Some(shop) = &account.shop else { return Vec::new() };
        let search = async |link: &String| {
            let found = timeout(IMAGE_FETCH_TIME, self.search(account, shop, chat, link)).await;
            found.unwrap_or(Err(SearchError::TooSlow)).unwrap_or_else(|error| {
                tracing::info!(account = %account.id, "a customer's picture was not searched: {error}");
                PhotoMatches::default()
            })
        };
        join_all(links.iter().map(search).collect::<Vec<_>>()).await
    }

    async fn search(
        &self,
        account: &Arc<LiveAccount>,
        shop: &LiveShop,
        chat: ConversationId,
        link: &str,
    ) -> Result<PhotoMatches, SearchError> {
        let (store, now) = (&self.runtime.store, self.runtime.now());
        self.senders
            .lock()
            .spend(now, [(chat, FILES_OF_A_CUSTOMER)])
            .map_err(|_| SearchError::TooMany)?;
        let file = store.customer_file(file_source(&account.id, link), Some(chat)).await?;
        let file = file.ok_or(CustomerFileError::Expired)?;
        let picture = self.media.copy(account, &file, link, MOST_BYTES_UNASKED).await?.bytes;
        let (state, index) = (self.state(&shop.id), self.index(&shop.id).await?);
        let mut matches = self.search_in(index.clone(), shop, picture.clone()).await?;
        if matches.sure.is_empty() {
            let _ = timeout(WAIT_FOR_INDEXER, state.indexing.read()).await;
            let latest = self.index(&shop.id).await?;
            if !Arc::ptr_eq(&latest, &index) {
                matches = self.search_in(latest, shop, picture).await?;
            }
        }
        store.note_file_matched(file.id, !matches.sure.is_empty()).await?;
        Ok(matches)
    }

    async fn search_in(
        &self,
        index: Arc<ShopIndex>,
        shop: &LiveShop,
        picture: Bytes,
    ) -> Result<PhotoMatches, PictureError> {
        let shop = shop.current();
        self.on_pixels(picture, move |pixels| index.search(&shop, pixels)).await
    }

    /// A core is taken only once the picture is decoded, so that a huge one holds no other up.
    async fn on_pixels<T: Send + 'static>(
        &self,
        file: Bytes,
        work: impl FnOnce(&image::RgbImage) -> T + Send + 'static,
    ) -> Result<T, PictureError> {
        let (cores, handle) = (self.cores.clone(), tokio::runtime::Handle::current());
        let work = move |picture: crate::pictures::Picture| {
            let _core = handle.block_on(cores.acquire());
            work(&picture.pixels)
        };
        self.runtime.pictures.decode(file, LONGEST_SIDE, work).await
    }

    fn state(&self, shop: &str) -> Arc<ShopState> {
        self.shops.lock().entry(shop.to_owned()).or_default().clone()
    }

    /// The index of what the store has now, whichever node put it there.
    async fn index(&self, shop: &str) -> Result<Arc<ShopIndex>, StoreError> {
        let (state, store) = (self.state(shop), &self.runtime.store);
        let mut loaded = state.loaded.lock().await;
        let stamp = store.fingerprints_stamp(shop).await?;
        let index = match loaded.as_ref().filter(|it| it.stamp == stamp) {
            Some(current) => current.index.clone(),
            None => {
                *loaded = None;
                let stored = store.fingerprints(shop, true).await?;
                Arc::new(run_blocking(|| ShopIndex::new(stored)).await?)
            }
        };
        *loaded = Some(Loaded { index: index.clone(), stamp, used_at: Instant::now() });
        Ok(index)
    }

    fn drop_idle_indexes(&self) {
        for state in self.shops.lock().values() {
            if let Ok(mut loaded) = state.loaded.try_lock() {
                loaded.take_if(|it| it.used_at.elapsed() > INDEX_KEPT_FOR);
            }
        }
    }
}
