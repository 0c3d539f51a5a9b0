//! Searches one picture with no server, and stores nothing.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use kramik_core::picture::PhotoMatches;
use kramik_core::reply::MediaSource;
use kramik_shop::Shop;
use kramik_store::StoredFingerprint;
use kramik_vision::Fingerprint;

use super::index::{LONGEST_SIDE, ShopIndex, content_name, photos_of, stored_bytes};
use crate::media::fetch::{self, Fetcher, Limits};
use crate::media::{IMAGE_FETCH_TIME, MOST_UPLOAD_BYTES};
use crate::pictures::PictureGate;

const PHOTOS_AT_ONCE: usize = 4;

/// Photos that `stored` lacks are read now. Also returns how many of those could not be read.
pub async fn try_picture(
    shop: Arc<Shop>,
    mut stored: Vec<StoredFingerprint>,
    allow_private_hosts: bool,
    picture: Bytes,
) -> Result<(PhotoMatches, usize), String> {
    let (gate, fetcher) =
        (PictureGate::default(), Fetcher::new(allow_private_hosts).map_err(|it| it.to_string())?);
    let picture =
        gate.decode(picture, LONGEST_SIDE, |it| it.pixels).await.map_err(|it| it.to_string())?;
    let limits = Limits { bytes: MOST_UPLOAD_BYTES, time: IMAGE_FETCH_TIME };
    let index = async |(photo, source): (String, MediaSource)| {
        let fetched = match &source {
            MediaSource::Url(url) => fetcher.url(url, None, &limits).await,
            MediaSource::File(path) => fetch::file(path, None, &limits).await,
            MediaSource::Stored(_) => return None,
        };
        let print = gate.decode(fetched.ok()?.content?.bytes, LONGEST_SIDE, |it| {
            Fingerprint::of_photo(&it.pixels)
        });
        let bytes = stored_bytes(print.await.ok()?);
        Some(StoredFingerprint { content: content_name(&photo), photo, tie: None, bytes })
    };
    stored.retain(|it| it.content.starts_with(&content_name("")));
    let known: HashSet<_> = stored.iter().map(|it| it.photo.clone()).collect();
    let missing = photos_of(&shop).into_iter().filter(|(name, _)| !known.contains(name));
    let read: Vec<_> = stream::iter(missing).map(index).buffered(PHOTOS_AT_ONCE).collect().await;
    let unread = read.iter().filter(|it| it.is_none()).count();
    stored.extend(read.into_iter().flatten());
    Ok((ShopIndex::new(stored).search(&shop, &picture), unread))
}
