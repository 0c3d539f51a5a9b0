//! Keeps the pictures and documents that customers send, on a channel where they soon expire.
//!
//! A payment's screenshot is needed long after the week for which WhatsApp holds it.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::AccountId;
use kramik_core::event::{AttachmentKind, Event};
use kramik_core::inbox::Entry;
use kramik_core::send::SendError;
use kramik_store::{Blob, Origin, StoreError};
use tokio::sync::Semaphore;

use super::{MOST_UPLOAD_BYTES, MediaLibrary};
use crate::registry::LiveAccount;
use crate::settings::ResponderSettings;

/// The largest file that is copied as it arrives: twice the channel's limit for a picture. A larger
/// one is fetched only when it is asked for.
const MOST_BYTES_UNASKED: usize = 10_000_000;
const DOWNLOADS_AT_ONCE: usize = 4;
const MOST_WAITING: usize = 1000;
const WAITS_BEFORE_TRIES: [Duration; 4] =
    [Duration::ZERO, Duration::from_secs(2), Duration::from_mins(1), Duration::from_mins(30)];

pub(super) struct Downloads {
    running: Semaphore,
    waiting: Arc<Semaphore>,
}

impl Default for Downloads {
    fn default() -> Self {
        Self {
            running: Semaphore::new(DOWNLOADS_AT_ONCE),
            waiting: Arc::new(Semaphore::new(MOST_WAITING)),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum CustomerFileError {
    #[error("no account with that id gets files by media id")]
    UnknownAccount,
    #[error("the file has expired: Kramik kept no copy, and Meta holds one for only 7 days")]
    Expired,
    /// Trying again will not help.
    #[error("the file cannot be fetched: {0}")]
    Refused(String),
    /// Try again later.
    #[error("the file cannot be fetched now: {0}")]
    Unavailable(String),
}

impl From<StoreError> for CustomerFileError {
    fn from(error: StoreError) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<SendError> for CustomerFileError {
    fn from(error: SendError) -> Self {
        match error {
            SendError::Refused(failure) if failure.code.is_none() => Self::Refused(failure.reason),
            SendError::Refused(_) | SendError::MediaRefused(_) => Self::Expired,
            error => Self::Unavailable(error.to_string()),
        }
    }
}

impl MediaLibrary {
    /// Starts to fetch the entry's files. An outside bot gets their ids, and fetches what it wants.
    pub(crate) fn keep_customers_files(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        entry: &Entry,
    ) {
        let attachments = match entry {
            Entry::Event { event: Event::Message(message), .. } => &message.attachments,
            Entry::Event { event: Event::Standby(event), .. } => match &**event {
                Event::Message(message) => &message.attachments,
                _ => return,
            },
            _ => return,
        };
        if !account.channel.spec().media.customers_files_expire
            || matches!(account.options.responder, ResponderSettings::Bot { .. })
        {
            return;
        }
        let worth_keeping = attachments
            .iter()
            .filter(|file| matches!(file.kind, AttachmentKind::Image | AttachmentKind::File));
        for media_id in worth_keeping.filter_map(|file| file.link.clone()) {
            let Ok(place) = self.downloads.waiting.clone().try_acquire_owned() else {
                return tracing::warn!(account = %account.id, "too many files wait, so one is not kept");
            };
            let (library, account) = (self.clone(), account.clone());
            self.runtime.in_background(async move {
                library.keep(&account, &media_id).await;
                drop(place);
            });
        }
    }

    async fn keep(&self, account: &LiveAccount, media_id: &str) {
        for wait in WAITS_BEFORE_TRIES {
            tokio::time::sleep(wait).await;
            let Err(error) = self.kept_or_fetched(account, media_id, MOST_BYTES_UNASKED).await
            else {
                return;
            };
            tracing::warn!(account = %account.id, "a customer's file is not kept: {error}");
            if !matches!(error, CustomerFileError::Unavailable(_)) {
                return;
            }
        }
    }

    /// A file that a customer sent, by the media id that is its attachment's `link`.
    pub async fn customers_file(
        &self,
        account: &AccountId,
        media_id: &str,
    ) -> Result<Blob, CustomerFileError> {
        let account = self.registry.account(account);
        let account = account.filter(|account| account.channel.spec().media.customers_files_expire);
        let account = account.ok_or(CustomerFileError::UnknownAccount)?;
        self.kept_or_fetched(&account, media_id, MOST_UPLOAD_BYTES).await
    }

    async fn kept_or_fetched(
        &self,
        account: &LiveAccount,
        media_id: &str,
        most_bytes: usize,
    ) -> Result<Blob, CustomerFileError> {
        let source = format!("received {} {media_id}", account.id);
        if let Some(origin) = self.runtime.store.origin(&source).await?
            && let Some(blob) = self.runtime.store.blob(&origin.hash).await?
        {
            return Ok(blob);
        }
        let meta = account.meta().ok_or(CustomerFileError::UnknownAccount)?;
        let _slot = self.downloads.running.acquire().await;
        let file = self.transports.graph.download(&meta.credentials, media_id, most_bytes).await?;
        let blob =
            Blob { content_type: file.content_type, file_name: String::new(), bytes: file.bytes };
        let hash = self.store_upload(blob.clone()).await?;
        // Retention counts from this time.
        let fresh_until = self.runtime.now();
        let origin = Origin { hash, fresh_until, etag: None, last_modified: None };
        self.runtime.store.put_origin(&source, origin).await?;
        Ok(blob)
    }
}
