//! Takes replies from outside the engine, and looks them up again.

use std::sync::Arc;

use kramik_core::compose::{ComposeError, Layout, compose};
use kramik_core::message::{Author, Caller, Outgoing};
use kramik_core::reply::{MediaSource, ReplyPart};
use kramik_core::{AccountId, Address, ConversationId, ReplyId, Timestamp};
use kramik_meta::wire;
use kramik_store::{Appended, Entry, EntryKey, MOST_WAITING, NewEntry, StoreError, StoredReply};

use crate::account::LiveAccount;
use crate::conversation::Mail;
use crate::{Crowded, Engine, digest, entry_key};

pub struct Submission {
    pub account: AccountId,
    pub to: Address,
    pub author: Author,
    pub parts: Vec<ReplyPart>,
    pub layout: Layout,
    pub idempotency_key: Option<String>,
    /// The request in a canonical form. A repeat under the same key must have the same one.
    pub request: Vec<u8>,
}

/// Nothing was queued.
#[derive(Debug, thiserror::Error)]
pub enum SubmitError {
    #[error("account: no account {0:?} is configured")]
    UnknownAccount(String),
    #[error(transparent)]
    Compose(#[from] ComposeError),
    #[error("parts: there is no upload {0:?}")]
    UnknownUpload(String),
    #[error("this Idempotency-Key was used for a different request")]
    KeyReused,
    #[error("{MOST_WAITING} messages are already waiting for this customer")]
    Full,
    #[error(transparent)]
    Crowded(#[from] Crowded),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Ids begin with the time, which keeps the database's index compact.
pub(crate) fn new_reply_id(now: Timestamp) -> ReplyId {
    // An id opens nothing without the API key, so it need not be secret.
    let random = fastrand::u64(..);
    ReplyId::new(format!("rep_{:012x}{random:016x}", now.millis()))
}

fn reply_key(id: &ReplyId) -> EntryKey {
    entry_key("reply", id.as_str())
}

impl Engine {
    /// Returns once the reply is stored. Its place in the conversation is fixed from then on.
    pub async fn submit(self: &Arc<Self>, submission: Submission) -> Result<ReplyId, SubmitError> {
        let account = self
            .accounts
            .get(&submission.account)
            .ok_or_else(|| SubmitError::UnknownAccount(submission.account.to_string()))?;
        let spec = account.state.lock().spec;
        let messages = compose(&submission.parts, submission.layout, &spec)?;
        for need in messages.iter().flat_map(|message| message.media_needs()) {
            if let MediaSource::Stored(hash) = need.media.source
                && !self.has_upload(&hash).await?
            {
                return Err(SubmitError::UnknownUpload(hash));
            }
        }
        // The id follows from the idempotency key, so the inbox's own dedupe catches a repeat.
        let id = match &submission.idempotency_key {
            Some(key) => ReplyId::new(format!(
                "rep_{}",
                hex::encode(&digest(&[account.id().as_str().as_bytes(), key.as_bytes()])[..14])
            )),
            None => new_reply_id(self.clock.now()),
        };
        let fingerprint = hex::encode(&digest(&[&submission.request])[..16]);
        let outgoing = Outgoing {
            reply: id.clone(),
            author: submission.author,
            messages,
            caller: Caller::Detached,
        };
        let entry = Entry::Reply { outgoing, fingerprint: fingerprint.clone() };
        if self.append_reply(account, submission.to, &id, entry).await?.is_some() {
            return Ok(id);
        }
        match self.reply(&id).await?.and_then(|reply| reply.submission).map(|first| first.entry) {
            Some(Entry::Reply { fingerprint: first, .. }) if first == fingerprint => Ok(id),
            _ => Err(SubmitError::KeyReused),
        }
    }

    pub async fn reply(&self, id: &ReplyId) -> Result<Option<StoredReply>, StoreError> {
        self.store.reply(id, reply_key(id)).await
    }

    /// Takes a conversation from the shop for a person, or hands it back.
    pub async fn set_held(
        self: &Arc<Self>,
        account: &AccountId,
        customer: Address,
        held: bool,
    ) -> Result<(), SubmitError> {
        let account = self
            .accounts
            .get(account)
            .ok_or_else(|| SubmitError::UnknownAccount(account.to_string()))?;
        self.append_once(account, customer, if held { Entry::TakeOver } else { Entry::HandBack })
            .await
    }

    /// Appends an entry that has no duplicates to fear.
    pub(crate) async fn append_once(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        address: Address,
        entry: Entry,
    ) -> Result<(), SubmitError> {
        self.append_reply(account, address, &new_reply_id(self.clock.now()), entry).await.map(drop)
    }

    /// Returns `None` if a reply with this id was appended before.
    pub(crate) async fn append_reply(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        address: Address,
        id: &ReplyId,
        entry: Entry,
    ) -> Result<Option<ConversationId>, SubmitError> {
        if let Entry::Reply { .. } = entry {
            account.check_room(self.clock.now())?;
        }
        let address = wire::canonical(account.channel(), address);
        let new = NewEntry {
            account: account.id().clone(),
            shop: account.shop_id(),
            addresses: vec![address.clone()],
            key: reply_key(id),
            received_at: self.clock.now(),
            entry,
            body: None,
            forward: None,
            erases: None,
        };
        let (engine, account) = (self.clone(), account.clone());
        // On its own task, so that a caller who hangs up cannot leave an entry stored but unread.
        let appended = self.tasks.spawn(async move {
            match engine.store.append(vec![new]).await?.pop() {
                Some(Appended::Stored { conversation, entry }) => {
                    engine.post(
                        &account,
                        conversation,
                        Mail::Appended { address, entry, typing: None },
                    );
                    Ok(Some(conversation))
                }
                Some(Appended::Full) => Err(SubmitError::Full),
                _ => Ok(None),
            }
        });
        appended.await.map_err(|error| StoreError::Unavailable(error.to_string()))?
    }
}
