//! Gets a shop's photos to Meta ahead of any customer, and tells the owner how each one fared.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use kramik_core::message::{MediaForm, MediaNeed};
use kramik_core::reply::{Media, MediaKind, MediaSource};
use kramik_core::send::SendError;
use kramik_shop::SharedShop;
use kramik_store::{PhotoFailure, StoreError};
use tokio_util::task::AbortOnDropHandle;

use super::MediaLibrary;
use super::origins::origin_key;
use crate::registry::LiveAccount;

/// This is low, so that uploading a catalogue never delays a waiting customer's photo.
const PREUPLOADS_AT_ONCE: usize = 4;

/// The progress of uploading the shops' photos ahead of any customer.
pub struct Preupload<S> {
    pub total: usize,
    /// One outcome for each photo and account.
    pub outcomes: S,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PhotoState {
    /// Every account of the shop has it. `hash` names the fitted copy.
    Ready {
        hash: String,
    },
    Waiting,
    /// The config has Meta fetch it for each message.
    SentByLink,
}

pub(super) fn image(source: &MediaSource) -> Media {
    Media { kind: MediaKind::Image, source: source.clone() }
}

impl MediaLibrary {
    /// Uploads the photos of the accounts that this node drives. `only` narrows it to one shop's.
    pub fn preupload(
        self: &Arc<Self>,
        only: Option<&str>,
    ) -> Preupload<impl Stream<Item = Result<(), SendError>> + Send + use<>> {
        let mut uploads = Vec::new();
        for account in self.registry.current().accounts.values().filter(|it| it.lease().is_some()) {
            if let Some(shop) = account.shop.as_ref().filter(|it| only.is_none_or(|id| id == it.id))
            {
                let upload = |source| self.clone().upload_ahead(account.clone(), source);
                uploads.extend(shop.current().photos().into_iter().map(upload));
            }
        }
        let total = uploads.len();
        Preupload { total, outcomes: stream::iter(uploads).buffer_unordered(PREUPLOADS_AT_ONCE) }
    }

    /// Begins to upload a shop's photos, in place of any such upload that is under way.
    pub(crate) fn preupload_in_background(self: &Arc<Self>, shop: &str) {
        let uploads = self.preupload(Some(shop)).outcomes.for_each(async |_| ());
        let uploads = self.runtime.stopping.clone().run_until_cancelled_owned(uploads);
        let task = self.runtime.tasks.spawn(async move { uploads.await.unwrap_or(()) });
        self.preuploads.lock().insert(shop.to_owned(), AbortOnDropHandle::new(task));
    }

    async fn upload_ahead(
        self: Arc<Self>,
        account: Arc<LiveAccount>,
        source: MediaSource,
    ) -> Result<(), SendError> {
        let form = if self.settings.send_by_url { MediaForm::Either } else { MediaForm::IdOnly };
        let need = MediaNeed { media: image(&source), form };
        let paused = account.state.lock().paused_by().cloned();
        let outcome = match paused {
            Some(cause) => Err(SendError::AccountBroken(cause)),
            None => self.prepare_one(&account, &need, &[]).await.map(drop),
        };
        if let (Err(error), Some(shop)) = (&outcome, &account.shop) {
            // The start of the error names the photo by its path on the server, which the owner must not see.
            let whole = error.to_string();
            let failure = PhotoFailure {
                account: account.id.clone(),
                source: origin_key(account.channel, &need.media),
                failed_at: self.runtime.now(),
                reason: whole.split_once(" cannot be sent: ").map_or(&*whole, |it| it.1).to_owned(),
            };
            if let Err(error) = self.runtime.store.put_photo_failure(&shop.id, failure).await {
                tracing::debug!("a photo's failure was not recorded: {error}");
            }
        }
        outcome
    }

    /// Uploads these photos again in the background, whichever node drives the shop's accounts.
    pub fn retry_photos(self: &Arc<Self>, shop: &str, photos: Vec<MediaSource>) {
        let mut uploads = Vec::new();
        for account in self.registry.current().accounts_selling(shop) {
            let upload =
                |photo: &MediaSource| self.clone().upload_ahead(account.clone(), photo.clone());
            uploads.extend(photos.iter().map(upload));
        }
        self.runtime.in_background(
            stream::iter(uploads).buffer_unordered(PREUPLOADS_AT_ONCE).for_each(async |_| ()),
        );
    }

    /// The shop's photos that some account cannot send, with the reason.
    pub async fn failed_photos(
        &self,
        shop: &str,
    ) -> Result<HashMap<MediaSource, String>, StoreError> {
        let failures = self.runtime.store.photo_failures(shop, !self.settings.send_by_url).await?;
        let (Some(live), false) = (self.registry.shop(shop), failures.is_empty()) else {
            return Ok(HashMap::new());
        };
        let reasons: HashMap<_, _> =
            failures.into_iter().map(|it| ((it.account, it.source), it.reason)).collect();
        let accounts = self.registry.current().accounts_selling(shop);
        let with_reason = |photo: MediaSource| {
            let key = |it: &LiveAccount| (it.id.clone(), origin_key(it.channel, &image(&photo)));
            let reason = accounts.iter().find_map(|account| reasons.get(&key(account)))?.clone();
            Some((photo, reason))
        };
        Ok(live.current().photos().into_iter().filter_map(with_reason).collect())
    }

    /// Whether each photo has been uploaded. For failures, see [`Self::failed_photos`].
    pub async fn photo_states(
        &self,
        shop: &str,
        photos: &[MediaSource],
    ) -> Result<Vec<PhotoState>, StoreError> {
        let accounts = self.registry.current().accounts_selling(shop);
        if self.settings.send_by_url {
            return Ok(vec![PhotoState::SentByLink; photos.len()]);
        } else if accounts.is_empty() {
            return Ok(vec![PhotoState::Waiting; photos.len()]);
        }
        let mut sources = Vec::new();
        for media in photos.iter().map(image) {
            sources
                .extend(accounts.iter().map(|it| (it.id.clone(), origin_key(it.channel, &media))));
        }
        let state = |hashes: &[Option<String>]| match &hashes[0] {
            Some(hash) if !hashes.contains(&None) => PhotoState::Ready { hash: hash.clone() },
            _ => PhotoState::Waiting,
        };
        Ok(self.runtime.store.uploaded(sources).await?.chunks(accounts.len()).map(state).collect())
    }
}
