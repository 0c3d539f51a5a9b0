//! One shop's fingerprints, ready to search, and the names that they are stored under.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use image::RgbImage;
use kramik_core::picture::{PhotoMatches, ShopPhoto};
use kramik_core::reply::MediaSource;
use kramik_shop::Shop;
use kramik_store::StoredFingerprint;
use kramik_vision::{Fingerprint, Index};

use crate::digest::digest;

/// Pictures are decoded no larger than this. A phone's screenshot keeps enough detail.
pub(super) const LONGEST_SIDE: u32 = 1600;
/// An index takes about 35 KB of memory for each photo.
const MOST_PHOTOS: usize = 20_000;

/// A photo's name in the store. A link can be too long for an index, and can hold a secret.
pub(super) fn photo_name(location: &str) -> String {
    hex::encode(&digest(&[location.as_bytes()])[..16])
}

/// The photos to recognise, each with its name in the store.
pub(super) fn photos_of(shop: &Shop) -> Vec<(String, MediaSource)> {
    let photos = shop.product_photos().into_iter().take(MOST_PHOTOS);
    photos.map(|(location, source)| (photo_name(location), source)).collect()
}

/// Names a file's content, for this version of the fingerprints.
pub(super) fn content_name(hash: &str) -> String {
    format!("{} {hash}", Fingerprint::VERSION)
}

pub(super) fn stored_bytes(print: Option<Fingerprint>) -> Bytes {
    print.map(|it| Bytes::copy_from_slice(it.as_bytes())).unwrap_or_default()
}

pub(super) struct ShopIndex {
    index: Index,
    /// For each fingerprint in the index, the photos that have that content. Their bytes are left out.
    photos: Vec<Vec<StoredFingerprint>>,
}

impl ShopIndex {
    pub fn new(stored: Vec<StoredFingerprint>) -> Self {
        let (mut prints, mut photos, mut places) =
            (Vec::new(), Vec::<Vec<_>>::new(), HashMap::new());
        let this_version = content_name("");
        for mut photo in stored.into_iter().filter(|it| it.content.starts_with(&this_version)) {
            let Some(print) = Fingerprint::from_bytes(std::mem::take(&mut photo.bytes).into())
            else {
                continue;
            };
            let place = *places.entry(photo.content.clone()).or_insert_with(|| {
                prints.push(Arc::new(print));
                photos.push(Vec::new());
                prints.len() - 1
            });
            photos[place].push(photo);
        }
        Self { index: Index::new(prints), photos }
    }

    /// A photo that has left the catalogue since it was indexed is passed over.
    pub fn search(&self, shop: &Shop, picture: &RgbImage) -> PhotoMatches {
        let verdict = self.index.search(picture);
        let listed: HashMap<_, _> =
            shop.product_photos().into_iter().map(|it| (photo_name(it.0), it.0)).collect();
        let named = |photo: &StoredFingerprint| match &photo.tie {
            Some((product, _)) => Some(ShopPhoto::Tied(product.clone())),
            None => listed.get(&photo.photo).map(|&location| ShopPhoto::Listed(location.into())),
        };
        let all = |places: &[usize]| {
            places.iter().flat_map(|&at| &self.photos[at]).filter_map(named).collect()
        };
        PhotoMatches { sure: all(&verdict.sure), plausible: all(&verdict.plausible) }
    }
}
