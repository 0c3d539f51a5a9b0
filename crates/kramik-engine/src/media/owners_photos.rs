//! Photos that a shop's owner uploads in the console.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use kramik_commerce::catalog::UPLOAD_PREFIX;
use kramik_core::Channel;
use kramik_core::reply::MediaSource;
use kramik_shop::SharedShop;
use kramik_store::StoreError;

use super::shop_photos::image;
use super::{MediaLibrary, fit};

const MOST_FOR_A_SHOP: usize = 10_000;
/// A photo waits this long for the form that it came with to be accepted.
const KEPT_WHILE_UNUSED: Duration = Duration::from_hours(24);

#[derive(Debug, thiserror::Error)]
pub enum PhotoError {
    /// The owner must choose another.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl MediaLibrary {
    /// Keeps a photo for a shop, and returns the location by which that shop alone can name it.
    pub async fn add_shop_photo(&self, shop: &str, file: Bytes) -> Result<String, PhotoError> {
        if infer::get(&file).is_some_and(|it| matches!(it.extension(), "heif" | "avif")) {
            return Err(PhotoError::Refused(
                "it is a HEIC or AVIF picture; save it as a JPEG first".into(),
            ));
        }
        if self.release_unused_photos(shop).await? >= MOST_FOR_A_SHOP {
            return Err(PhotoError::Refused(format!("a shop can keep {MOST_FOR_A_SHOP} photos")));
        }
        // Always encoded anew, since a camera writes into the file where the photo was taken.
        let limits = &Channel::WhatsApp.spec().media;
        let encoded = self
            .runtime
            .pictures
            .decode(file, limits.longest_side, |it| fit::encode(&it.pixels, it.format, limits));
        let blob = encoded
            .await
            .map_err(|error| error.to_string())
            .and_then(|it| it.map_err(|error| error.to_string()));
        let hash = self.store_upload(blob.map_err(PhotoError::Refused)?).await?;
        self.runtime.store.add_shop_file(shop, &hash, self.runtime.now()).await?;
        Ok(format!("{UPLOAD_PREFIX}{hash}"))
    }

    /// The locations of all that the shop has uploaded.
    pub async fn shop_photos(&self, shop: &str) -> Result<HashSet<String>, StoreError> {
        let files = self.runtime.store.shop_files(shop).await?;
        Ok(files.into_iter().map(|(hash, _)| format!("{UPLOAD_PREFIX}{hash}")).collect())
    }

    /// Returns how many the shop still has.
    async fn release_unused_photos(&self, shop: &str) -> Result<usize, StoreError> {
        let (files, now) = (self.runtime.store.shop_files(shop).await?, self.runtime.now());
        let Some(live) = self.registry.shop(shop) else { return Ok(files.len()) };
        let (revision, current) = (live.revision(), live.current());
        let used = revision.edits.added_photos().chain(current.profile().pictures());
        let used: HashSet<_> = used.filter_map(|it| it.strip_prefix(UPLOAD_PREFIX)).collect();
        let is_unused = |(hash, at): &&(String, _)| {
            now.since(*at) > KEPT_WHILE_UNUSED && !used.contains(hash.as_str())
        };
        let unused: Vec<_> = files.iter().filter(is_unused).map(|it| it.0.clone()).collect();
        let left = files.len() - unused.len();
        if !unused.is_empty() {
            self.runtime.store.release_shop_files(shop, unused).await?;
        }
        Ok(left)
    }

    /// The hash of a copy of the photo that a browser can show. It is fetched if need be.
    pub async fn browser_copy(self: &Arc<Self>, source: &MediaSource) -> Option<String> {
        match source {
            MediaSource::Stored(hash) => Some(hash.clone()),
            _ => Some(self.origin(Channel::Messenger, &image(source)).await.ok()?.hash),
        }
    }
}
