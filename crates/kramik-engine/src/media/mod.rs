//! Fetches media once, fits it to the channel, uploads it once, and keeps the id.
//!
//! Two mappings are cached, each for its own reason. A source's content can change, so source to
//! content follows HTTP caching rules. Meta forgets ids, so content to id is renewed by age.

pub(crate) mod fetch;
mod fit;
mod origins;
mod owners_photos;
mod received;
mod shop_photos;
mod single_flight;
mod square;
mod uploads;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use futures_util::future::join_all;
use kramik_core::AccountId;
use kramik_core::conversation::PreparedMedia;
use kramik_core::lane::MediaJob;
use kramik_core::message::{MediaForm, MediaHandle, MediaNeed};
use kramik_core::reply::{Media, MediaSource};
use kramik_core::send::{Failure, SendError};
use kramik_store::{Blob, Origin, StoreError, Uploaded};
use lru::LruCache;
pub(crate) use origins::IMAGE_FETCH_TIME;
pub use owners_photos::PhotoError;
use parking_lot::Mutex;
pub use received::CustomerFileError;
pub(crate) use received::{FILES_OF_A_CUSTOMER, MOST_BYTES_UNASKED, MOST_SENDERS};
pub use shop_photos::{PhotoState, Preupload};
use single_flight::SingleFlight;
use std::sync::atomic::AtomicU64;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

use crate::digest::digest;
use crate::registry::{LiveAccount, Registry, Transport};
use crate::runtime::{Runtime, run_blocking};
use crate::settings::MediaSettings;
use crate::transport::Transports;

/// The most that is fetched or taken as an upload. A picture is then shrunk to fit its channel.
pub const MOST_UPLOAD_BYTES: usize = 40_000_000;
const CACHED_IN_MEMORY: NonZeroUsize = NonZeroUsize::new(4096).unwrap();
/// These three bound the memory that media files can take.
const FETCHES_AT_ONCE: usize = 32;
const BYTES_WAITING_TO_BE_FITTED: usize = 80_000_000;
const UPLOADS_AT_ONCE: usize = 32;

type UploadKey = (AccountId, String);

pub struct MediaLibrary {
    runtime: Arc<Runtime>,
    registry: Arc<Registry>,
    transports: Arc<Transports>,
    settings: MediaSettings,
    pub(crate) fetcher: fetch::Fetcher,
    origins: Mutex<LruCache<String, Origin>>,
    uploads: Mutex<LruCache<UploadKey, Uploaded>>,
    fetching: SingleFlight<String, Origin>,
    uploading: SingleFlight<UploadKey, Uploaded>,
    padding: SingleFlight<String, Blob>,
    fetch_slots: Semaphore,
    /// A permit is a byte.
    waiting_room: Semaphore,
    upload_slots: Semaphore,
    downloads: received::Downloads,
    /// Each shop's latest upload of its photos in the background.
    preuploads: Mutex<HashMap<String, AbortOnDropHandle<()>>>,
    /// Counts the sources that were found to have new content.
    pub(crate) replaced_sources: AtomicU64,
}

impl MediaLibrary {
    pub(crate) fn new(
        runtime: Arc<Runtime>,
        registry: Arc<Registry>,
        transports: Arc<Transports>,
        settings: MediaSettings,
    ) -> reqwest::Result<Self> {
        Ok(Self {
            runtime,
            registry,
            transports,
            fetcher: fetch::Fetcher::new(settings.allow_private_hosts)?,
            settings,
            origins: Mutex::new(LruCache::new(CACHED_IN_MEMORY)),
            uploads: Mutex::new(LruCache::new(CACHED_IN_MEMORY)),
            fetching: SingleFlight::default(),
            uploading: SingleFlight::default(),
            padding: SingleFlight::default(),
            fetch_slots: Semaphore::new(FETCHES_AT_ONCE),
            waiting_room: Semaphore::new(BYTES_WAITING_TO_BE_FITTED),
            upload_slots: Semaphore::new(UPLOADS_AT_ONCE),
            downloads: received::Downloads::default(),
            preuploads: Mutex::default(),
            replaced_sources: AtomicU64::new(0),
        })
    }

    /// A link that Meta could not fetch is followed by an upload, where the message allows one.
    fn wants_link(&self, need: &MediaNeed, refused: &[MediaHandle]) -> bool {
        match need.form {
            MediaForm::LinkOnly | MediaForm::OwnLink => true,
            MediaForm::IdOnly => false,
            MediaForm::IdOrOwnLink => self.settings.send_by_url,
            MediaForm::Either => {
                self.settings.send_by_url && refused.is_empty() && self.can_link(&need.media)
            }
        }
    }

    fn can_link(&self, media: &Media) -> bool {
        self.has_public_url() || matches!(media.source, MediaSource::Url(_))
    }

    fn link_to(&self, hash: &str) -> Option<MediaHandle> {
        self.registry.current().public_link(&format!("/media/{hash}")).map(MediaHandle::Link)
    }

    fn has_public_url(&self) -> bool {
        self.registry.current().settings.public_url.is_some()
    }
}

fn unavailable(error: StoreError) -> SendError {
    SendError::NotSent(error.to_string())
}

fn own_link(need: &MediaNeed) -> Option<MediaHandle> {
    match (need.form, &need.media.source) {
        (MediaForm::OwnLink | MediaForm::IdOrOwnLink, MediaSource::Url(url)) => {
            Some(MediaHandle::Link(url.clone()))
        }
        _ => None,
    }
}

fn content_hash(blob: &Blob) -> String {
    // A file's name is shown to the customer, so it is part of what was uploaded.
    hex::encode(digest(&[blob.file_name.as_bytes(), &blob.bytes]))
}

impl MediaLibrary {
    /// The job's media, if memory has it all.
    pub(crate) fn cached(&self, account: &LiveAccount, job: &MediaJob) -> Option<PreparedMedia> {
        let handle = |need: &MediaNeed| {
            if let Transport::Website = account.transport {
                return Some(MediaHandle::Id(
                    self.fresh_origin(account.channel, &need.media)?.hash,
                ));
            }
            if let Some(link) = own_link(need).filter(|_| self.wants_link(need, &job.refused)) {
                return Some(link);
            }
            let hash = self.fresh_origin(account.channel, &need.media)?.hash;
            if self.wants_link(need, &job.refused) {
                return self.link_to(&hash);
            }
            self.usable_upload(account, &hash, &job.refused)
                .map(|upload| MediaHandle::Id(upload.id))
        };
        let handles = job.needs.iter().map(handle).collect::<Option<_>>()?;
        Some(PreparedMedia { handles, uploaded_at: self.last_upload(account, &job.needs) })
    }

    pub(crate) async fn prepare(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        job: &MediaJob,
    ) -> Result<PreparedMedia, SendError> {
        let prepare = async |need: &MediaNeed| match own_link(need) {
            Some(link) if self.wants_link(need, &job.refused) => Ok(link),
            // If preparing fails, Meta gets the bot's own link, as it would have without Kramik.
            Some(link) => self.prepare_one(account, need, &job.refused).await.or(Ok(link)),
            None => self.prepare_one(account, need, &job.refused).await,
        };
        let handles =
            SendError::gather(join_all(job.needs.iter().map(prepare).collect::<Vec<_>>()).await)?;
        Ok(PreparedMedia { handles, uploaded_at: self.last_upload(account, &job.needs) })
    }

    async fn prepare_one(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        need: &MediaNeed,
        refused: &[MediaHandle],
    ) -> Result<MediaHandle, SendError> {
        // A website needs no upload: the browser fetches the fitted copy by its hash.
        let Transport::Meta(meta) = &account.transport else {
            return Ok(MediaHandle::Id(self.origin(account.channel, &need.media).await?.hash));
        };
        let wants_link = self.wants_link(need, refused);
        if let (true, false, MediaSource::Url(url)) =
            (wants_link, self.has_public_url(), &need.media.source)
        {
            return Ok(MediaHandle::Link(url.clone()));
        }
        let hash = self.origin(account.channel, &need.media).await?.hash;
        if wants_link {
            let nowhere = || {
                SendError::Refused(Failure::new(
                    "a card shows only a link, so this picture needs public_url in the config",
                ))
            };
            return self.link_to(&hash).ok_or_else(nowhere);
        }
        match self.upload(account, meta, need.media.kind, hash.clone(), refused).await {
            Ok(upload) => Ok(MediaHandle::Id(upload.id)),
            Err(error) if need.falls_back_to_link(&error, refused) => {
                tracing::warn!(account = %account.id, "an upload failed: {error}");
                let own = if let MediaSource::Url(url) = &need.media.source {
                    Some(MediaHandle::Link(url.clone()))
                } else {
                    None
                };
                self.link_to(&hash).or(own).ok_or(error)
            }
            Err(error) => Err(error),
        }
    }

    /// Keeps bytes for later replies, and returns the id by which they name them.
    pub async fn store_upload(&self, blob: Blob) -> Result<String, StoreError> {
        let (hash, blob) = run_blocking(move || (content_hash(&blob), blob)).await?;
        self.runtime.store.put_blob(self.runtime.now(), &hash, blob).await?;
        Ok(hash)
    }
}
