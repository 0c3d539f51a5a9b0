//! Customers' pictures that the owner has tied to a product, so that the next such picture matches.

use bytes::Bytes;
use kramik_core::{AccountId, ConversationId};
use kramik_store::{StoreError, StoredFingerprint};
use kramik_vision::Fingerprint;

use super::Recognition;
use super::index::{content_name, stored_bytes};
use crate::digest::{digest, file_source};
use crate::media::CustomerFileError;
use crate::pictures::PictureError;

const MOST_TIES: usize = 2000;

pub struct TiedPicture {
    pub name: String,
    /// The product's id.
    pub product: String,
}

/// Nothing was tied. All but the last are in words for the owner.
#[derive(Debug, thiserror::Error)]
pub enum TieError {
    #[error("the picture is too small to be recognised")]
    TooSmall,
    #[error("a shop can tie {MOST_TIES} pictures; remove one first")]
    TooMany,
    #[error(transparent)]
    File(#[from] CustomerFileError),
    #[error(transparent)]
    Picture(#[from] PictureError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn tie_content(name: &str) -> String {
    content_name(&format!("tied {name}"))
}

impl Recognition {
    /// Tying the same picture again moves it to the new product.
    pub async fn tie(
        &self,
        shop: &str,
        (account, chat): (&AccountId, ConversationId),
        link: &str,
        product: &str,
    ) -> Result<(), TieError> {
        let (store, file) = (
            &self.runtime.store,
            self.media.customers_file(account, Some(chat), link).await?.bytes,
        );
        let name = hex::encode(&digest(&[shop.as_bytes(), &file])[..16]);
        if self.ties(shop).await?.iter().filter(|it| it.name != name).count() >= MOST_TIES {
            return Err(TieError::TooMany);
        }
        let print =
            self.on_pixels(file, Fingerprint::of_screenshot).await?.ok_or(TieError::TooSmall)?;
        let (content, tie) = (tie_content(&name), Some((product.to_owned(), chat)));
        let print =
            StoredFingerprint { photo: name, content, tie, bytes: stored_bytes(Some(print)) };
        store.put_fingerprint(shop, print).await?;
        if let Some(file) = store.customer_file(file_source(account, link), Some(chat)).await? {
            store.note_file_matched(file.id, true).await?;
        }
        Ok(())
    }

    /// The latest first.
    pub async fn ties(&self, shop: &str) -> Result<Vec<TiedPicture>, StoreError> {
        let stored = self.runtime.store.fingerprints(shop, false).await?.into_iter().rev();
        Ok(stored
            .filter_map(|it| Some(TiedPicture { product: it.tie?.0, name: it.photo }))
            .collect())
    }

    pub async fn untie(&self, shop: &str, name: &str) -> Result<(), StoreError> {
        let tied = self.ties(shop).await?.into_iter().map(|it| it.name).filter(|it| it == name);
        self.runtime.store.delete_fingerprints(shop, tied.collect()).await
    }

    /// A small JPEG of a tied picture. Its name is a digest of the shop and the file, and cannot be guessed.
    pub async fn thumbnail(&self, name: &str) -> Result<Option<Bytes>, StoreError> {
        let stored = self.runtime.store.fingerprint_of(&tie_content(name)).await?;
        let print = stored.and_then(|bytes| Fingerprint::from_bytes(bytes.into()));
        Ok(print.map(|it| Bytes::copy_from_slice(it.thumbnail())))
    }
}
