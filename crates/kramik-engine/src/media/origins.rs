//! Maps a media source, such as a URL or a file, to the hash of its fitted content.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use kramik_core::Channel;
use kramik_core::reply::{Media, MediaKind, MediaSource};
use kramik_core::send::{Failure, SendError};
use kramik_store::{Origin, StoreError};

use super::fetch::{self, Fetched, Limits};
use super::{MOST_UPLOAD_BYTES, MediaLibrary, content_hash, fit, unavailable};
use crate::digest::digest;
use crate::registry::LiveAccount;
use crate::runtime::run_blocking;

pub(crate) const IMAGE_FETCH_TIME: Duration = Duration::from_secs(10);
const OTHER_FETCH_TIME: Duration = Duration::from_secs(60);
/// A source is checked at least this often, which also tells retention that it is still in use.
const LONGEST_FRESHNESS: Duration = Duration::from_hours(7 * 24);

pub(super) fn origin_key(channel: Channel, media: &Media) -> String {
    let source = match &media.source {
        MediaSource::Url(url) => format!("url {url}"),
        MediaSource::File(path) => format!("file {}", path.display()),
        MediaSource::Stored(hash) => format!("stored {hash}"),
    };
    // The key is a digest, since a signed link is a secret, and can be too long for an index.
    let fields = [channel.spec().name, media.kind.name(), &source];
    hex::encode(digest(&fields.map(str::as_bytes)))
}

fn unusable(media: &Media, cause: &str) -> SendError {
    let source = match &media.source {
        // The query is left out, since a signed link carries its secret there.
        MediaSource::Url(url) => format!("at {:.200}", url.split('?').next().unwrap_or(url)),
        MediaSource::File(path) => format!("in {}", path.display()),
        MediaSource::Stored(hash) => format!("uploaded as {hash}"),
    };
    SendError::Refused(Failure::new(format!(
        "the {} {source} cannot be sent: {cause}",
        media.kind.name()
    )))
}

impl MediaLibrary {
    pub(super) fn fresh_origin(&self, channel: Channel, media: &Media) -> Option<Origin> {
        let key = origin_key(channel, media);
        self.origins
            .lock()
            .get(&key)
            .filter(|origin| self.runtime.now() < origin.fresh_until)
            .cloned()
    }

    /// The hash of the copy that was fitted for this channel, if one is stored. Nothing is fetched.
    pub async fn fitted_copy(
        &self,
        channel: Channel,
        media: &Media,
    ) -> Result<Option<String>, StoreError> {
        let key = origin_key(channel, media);
        let remembered = self.origins.lock().peek(&key).cloned();
        let origin = match remembered.filter(|origin| self.runtime.now() < origin.fresh_until) {
            None => self.runtime.store.origin(&key).await?,
            fresh => fresh,
        };
        Ok(origin.map(|origin| origin.hash))
    }

    /// The latest upload time among these media, from the cache. `None` if one has no upload.
    pub(super) fn last_upload(
        &self,
        account: &LiveAccount,
        needs: &[kramik_core::message::MediaNeed],
    ) -> Option<kramik_core::Timestamp> {
        needs.iter().try_fold(None, |last, need| {
            let key = origin_key(account.channel, &need.media);
            let hash = self.origins.lock().peek(&key)?.hash.clone();
            Some(last.max(Some(self.usable_upload(account, &hash, &[])?.at)))
        })?
    }

    pub(crate) async fn origin(
        self: &Arc<Self>,
        channel: Channel,
        media: &Media,
    ) -> Result<Origin, SendError> {
        if let Some(origin) = self.fresh_origin(channel, media) {
            return Ok(origin);
        }
        let (library, media) = (self.clone(), media.clone());
        let key = origin_key(channel, &media);
        let job = {
            let key = key.clone();
            async move {
                let origin = match library.runtime.store.origin(&key).await.map_err(unavailable)? {
                    Some(stored) if library.runtime.now() < stored.fresh_until => stored,
                    stale => library.refresh_origin(&key, channel, &media, stale).await?,
                };
                library.origins.lock().put(key, origin.clone());
                Ok(origin)
            }
        };
        self.fetching.run(key, job).await
    }

    async fn refresh_origin(
        &self,
        key: &str,
        channel: Channel,
        media: &Media,
        stale: Option<Origin>,
    ) -> Result<Origin, SendError> {
        let slot = self.fetch_slots.acquire().await;
        let Fetched { content, fresh_for, etag, last_modified } =
            self.read_source(channel, media, stale.as_ref()).await?;
        let hash = match (content, stale) {
            (Some(blob), stale) => {
                // Huge pictures in small files must not hold every fetch slot while they wait.
                let place = self.waiting_room.try_acquire_many(blob.bytes.len() as u32);
                let _place = place.unwrap_or(slot.expect("the slots are never closed"));
                let limits = &channel.spec().media;
                let fitted = fit::fit(&self.runtime.pictures, blob, media.kind, limits).await;
                let fitted = fitted.map_err(|cause| unusable(media, &cause))?;
                let hashing = run_blocking(move || (content_hash(&fitted), fitted));
                let (hash, fitted) = hashing.await.map_err(unavailable)?;
                self.runtime
                    .store
                    .put_blob(self.runtime.now(), &hash, fitted)
                    .await
                    .map_err(unavailable)?;
                let is_replaced = stale.is_some_and(|it| it.hash != hash);
                self.replaced_sources.fetch_add(is_replaced.into(), Ordering::Relaxed);
                hash
            }
            (None, Some(unchanged)) => unchanged.hash,
            (None, None) => return Err(unusable(media, "it is no longer stored")),
        };
        let origin = Origin {
            hash,
            fresh_until: self.runtime.now() + fresh_for.min(LONGEST_FRESHNESS),
            etag,
            last_modified,
        };
        self.runtime.store.put_origin(key, origin.clone()).await.map_err(unavailable)?;
        Ok(origin)
    }

    async fn read_source(
        &self,
        channel: Channel,
        media: &Media,
        stale: Option<&Origin>,
    ) -> Result<Fetched, SendError> {
        let limits = match media.kind {
            MediaKind::Image => Limits { bytes: MOST_UPLOAD_BYTES, time: IMAGE_FETCH_TIME },
            kind => Limits { bytes: channel.spec().media.max_bytes(kind), time: OTHER_FETCH_TIME },
        };
        let fetched = match &media.source {
            MediaSource::Url(url) => self.fetcher.url(url, stale, &limits).await,
            MediaSource::File(path) => fetch::file(path, stale, &limits).await,
            MediaSource::Stored(hash) => {
                let content = self.runtime.store.blob(hash).await.map_err(unavailable)?;
                Ok(Fetched { content, fresh_for: Duration::MAX, etag: None, last_modified: None })
            }
        };
        fetched.map_err(|cause| unusable(media, &cause))
    }
}
