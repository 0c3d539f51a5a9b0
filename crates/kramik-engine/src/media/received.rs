//! Keeps copies of the pictures, voice notes and documents that customers send.
//!
//! Meta's links soon expire, and a payment's screenshot is needed long after that.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::event::AttachmentKind;
use kramik_core::inbox::Entry;
use kramik_core::rate_limit::{Rate, RateLimiter};
use kramik_core::send::SendError;
use kramik_core::{AccountId, ConversationId};
use kramik_store::{Blob, CustomerFile, StoreError};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::fetch::Limits;
use super::origins::IMAGE_FETCH_TIME;
use super::single_flight::SingleFlight;
use super::{MOST_UPLOAD_BYTES, MediaLibrary, unavailable};
use crate::digest::file_source;
use crate::registry::LiveAccount;
use crate::settings::ResponderSettings;

/// The largest file that is copied as it arrives. A larger one is fetched only when a person asks.
pub(crate) const MOST_BYTES_UNASKED: usize = 10_000_000;
/// For one customer's files, whether they are copied or searched.
pub(crate) const FILES_OF_A_CUSTOMER: Rate = Rate { burst: 20, interval: Duration::from_secs(10) };
pub(crate) const MOST_SENDERS: usize = 10_000;
const DOWNLOADS_AT_ONCE: usize = 16;
const MOST_WAITING: usize = 1000;
const WAITS_BEFORE_TRIES: [Duration; 4] =
    [Duration::ZERO, Duration::from_secs(2), Duration::from_mins(1), Duration::from_mins(30)];

pub(super) struct Downloads {
    running: Semaphore,
    waiting: Arc<Semaphore>,
    senders: Mutex<RateLimiter<ConversationId>>,
    /// By the file's row, and the size allowed.
    open: SingleFlight<(i64, usize), Blob>,
}

impl Default for Downloads {
    fn default() -> Self {
        Self {
            running: Semaphore::new(DOWNLOADS_AT_ONCE),
            waiting: Arc::new(Semaphore::new(MOST_WAITING)),
            senders: Mutex::new(RateLimiter::new(MOST_SENDERS)),
            open: SingleFlight::default(),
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
    /// Starts to fetch the entry's files. An outside bot gets their links, and fetches what it wants.
    pub(crate) fn keep_customers_files(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        chat: ConversationId,
        entry: &Entry,
    ) {
        if account.meta().is_none()
            || matches!(account.options.responder, ResponderSettings::Bot { .. })
        {
            return;
        }
        let worth_keeping =
            entry.attachments().iter().filter(|it| it.kind != AttachmentKind::Video);
        for link in worth_keeping.filter_map(|it| it.own_file()) {
            let turn = self
                .downloads
                .senders
                .lock()
                .spend(self.runtime.now(), [(chat, FILES_OF_A_CUSTOMER)]);
            let (Ok(()), Ok(place)) = (turn, self.downloads.waiting.clone().try_acquire_owned())
            else {
                return tracing::debug!(account = %account.id, "too many files come, so one is not kept");
            };
            let (library, account, link) = (self.clone(), account.clone(), link.to_owned());
            self.runtime.in_background(async move {
                library.keep(&account, chat, &link).await;
                drop(place);
            });
        }
    }

    async fn keep(self: &Arc<Self>, account: &Arc<LiveAccount>, chat: ConversationId, link: &str) {
        let mut outcome = Ok(());
        for wait in WAITS_BEFORE_TRIES {
            tokio::time::sleep(wait).await;
            outcome = match self
                .runtime
                .store
                .customer_file(file_source(&account.id, link), Some(chat))
                .await
            {
                Ok(Some(file)) => {
                    self.copy(account, &file, link, MOST_BYTES_UNASKED).await.map(drop)
                }
                Ok(None) => Ok(()),
                Err(error) => Err(error.into()),
            };
            if !matches!(outcome, Err(CustomerFileError::Unavailable(_))) {
                break;
            }
        }
        if let Err(error) = outcome {
            tracing::warn!(account = %account.id, "a customer's file is not kept: {error}");
        }
    }

    /// A file that a customer sent, by its attachment's `link`. With no `chat`, it must be a media id.
    pub async fn customers_file(
        self: &Arc<Self>,
        account: &AccountId,
        chat: Option<ConversationId>,
        link: &str,
    ) -> Result<Blob, CustomerFileError> {
        let account = self.registry.account(account);
        let account =
            account.filter(|it| chat.is_some() || it.channel.spec().media.customers_files_have_ids);
        let (account, store) =
            (account.ok_or(CustomerFileError::UnknownAccount)?, &self.runtime.store);
        match store.customer_file(file_source(&account.id, link), chat).await? {
            Some(file) => self.copy(&account, &file, link, MOST_UPLOAD_BYTES).await,
            None => match store.format_1_copy(&account.id, link).await? {
                Some(copy) => Ok(copy),
                None => Ok(self.download(&account, link, MOST_UPLOAD_BYTES).await?),
            },
        }
    }

    /// The file's copy, which is fetched and stored if need be.
    pub(crate) async fn copy(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        file: &CustomerFile,
        link: &str,
        most_bytes: usize,
    ) -> Result<Blob, CustomerFileError> {
        let (library, account, link, id) =
            (self.clone(), account.clone(), link.to_owned(), file.id);
        let job = async move {
            let store = &library.runtime.store;
            if let Some(copy) = store.copy_of_file(id).await.map_err(unavailable)? {
                return Ok(copy);
            }
            let copy = library.download(&account, &link, most_bytes).await?;
            store.put_copy_of_file(id, copy.clone()).await.map_err(unavailable)?;
            Ok(copy)
        };
        Ok(self.downloads.open.run((id, most_bytes), job).await?)
    }

    async fn download(
        &self,
        account: &LiveAccount,
        link: &str,
        most_bytes: usize,
    ) -> Result<Blob, SendError> {
        let _slot = self.downloads.running.acquire().await;
        match account.meta().filter(|_| account.channel.spec().media.customers_files_have_ids) {
            Some(meta) => {
                let file =
                    self.transports.graph.download(&meta.credentials, link, most_bytes).await?;
                Ok(Blob {
                    content_type: file.content_type,
                    file_name: String::new(),
                    bytes: file.bytes,
                })
            }
            None => {
                let limits = Limits { bytes: most_bytes, time: IMAGE_FETCH_TIME };
                let fetched =
                    self.fetcher.url(link, None, &limits).await.map_err(SendError::NotSent)?;
                fetched.content.ok_or_else(|| SendError::NotSent("its host sent nothing".into()))
            }
        }
    }
}
