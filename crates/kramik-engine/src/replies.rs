//! Takes replies from outside the engine, and looks them up again.

use std::sync::Arc;

use kramik_core::compose::{ComposeError, Layout, compose};
use kramik_core::inbox::Entry;
use kramik_core::message::{Author, Caller, Outgoing};
use kramik_core::reply::{MediaSource, ReplyPart};
use kramik_core::{AccountId, Address, ConversationId, ReplyId};
use kramik_meta::wire;
use kramik_store::{MOST_WAITING, StoreError, StoredReply};

use crate::digest::digest;
use crate::inbox::{Admission, Arrival, Inbox, reply_key};
use crate::registry::{AccountOverloaded, LiveAccount, Registry};
use crate::runtime::Runtime;

pub struct Replies {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) inbox: Arc<Inbox>,
}

pub struct Submission {
    pub account: AccountId,
    pub to: Address,
    pub author: Author,
    pub parts: Vec<ReplyPart>,
    pub layout: Layout,
    /// The reply is void once the customer has written anything after the message with this id.
    pub void_after: Option<String>,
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
    #[error("a person has taken over this conversation")]
    Held,
    #[error(transparent)]
    Overloaded(#[from] AccountOverloaded),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Replies {
    /// Returns once the reply is stored. Its place in the conversation is fixed from then on.
    pub async fn submit(&self, submission: Submission) -> Result<ReplyId, SubmitError> {
        let account = self.account(&submission.account)?;
        let spec = account.state.lock().spec;
        let mut messages = compose(&submission.parts, submission.layout, &spec)?;
        messages.iter_mut().for_each(|it| it.void_after.clone_from(&submission.void_after));
        for need in messages.iter().flat_map(|message| message.media_needs()) {
            if let MediaSource::Stored(hash) = need.media.source
                && !self.runtime.store.has_blob(&hash).await?
            {
                return Err(SubmitError::UnknownUpload(hash));
            }
        }
        // The id follows from the idempotency key, so the inbox's own dedupe catches a repeat.
        let id = match &submission.idempotency_key {
            Some(key) => ReplyId::new(format!(
                "rep_{}",
                hex::encode(&digest(&[account.id.as_str().as_bytes(), key.as_bytes()])[..14])
            )),
            None => self.new_id(),
        };
        let fingerprint = hex::encode(&digest(&[&submission.request])[..16]);
        let outgoing = Outgoing {
            reply: id.clone(),
            author: submission.author,
            messages,
            caller: Caller::Detached,
        };
        if let Some(conversation) =
            self.append(&account, submission.to, outgoing, fingerprint.clone()).await?
        {
            // A person's reply holds the bot, whose next send must find that.
            self.catch_up(Some(conversation).filter(|_| submission.author == Author::Person))
                .await?;
            return Ok(id);
        }
        match self.find(&id).await?.and_then(|reply| reply.submission).map(|first| first.entry) {
            Some(Entry::Reply { fingerprint: first, .. }) if first == fingerprint => Ok(id),
            _ => Err(SubmitError::KeyReused),
        }
    }

    pub async fn find(&self, id: &ReplyId) -> Result<Option<StoredReply>, StoreError> {
        self.runtime.store.reply(id, reply_key(id)).await
    }

    /// Takes a conversation from the shop or the bot for a person, or hands it back.
    pub async fn set_held(
        &self,
        account: &AccountId,
        customer: Address,
        held: bool,
    ) -> Result<(), SubmitError> {
        let entry = if held { Entry::TakeOver } else { Entry::HandBack };
        self.command(account, customer, entry).await
    }

    /// Cancels the reply's messages that have not left.
    pub async fn cancel(&self, id: &ReplyId, reply: &StoredReply) -> Result<(), SubmitError> {
        self.command(&reply.account, reply.address.clone(), Entry::Cancel { reply: id.clone() })
            .await
    }

    /// Stores the entry, and waits briefly for it to take effect.
    async fn command(
        &self,
        account: &AccountId,
        customer: Address,
        entry: Entry,
    ) -> Result<(), SubmitError> {
        let conversation =
            self.inbox.append_command(&self.account(account)?, customer, entry).await?;
        Ok(self.catch_up(conversation).await?)
    }

    /// Waits, for up to a second, until the conversation has acted on all that its inbox holds.
    pub async fn catch_up(
        &self,
        conversation: impl Into<Option<ConversationId>>,
    ) -> Result<(), StoreError> {
        let Some(id) = conversation.into() else { return Ok(()) };
        for millis in [2, 4, 8, 16, 30, 60, 130, 250, 500] {
            if self.runtime.store.is_caught_up(id).await? {
                break;
            }
            tokio::time::sleep(std::time::Duration::from_millis(millis)).await;
        }
        Ok(())
    }

    fn account(&self, id: &AccountId) -> Result<Arc<LiveAccount>, SubmitError> {
        self.registry.account(id).ok_or_else(|| SubmitError::UnknownAccount(id.to_string()))
    }

    pub(crate) fn new_id(&self) -> ReplyId {
        ReplyId::generate(self.runtime.now(), fastrand::u64(..))
    }

    /// Returns `None` if a reply with the same id was appended before.
    pub(crate) async fn append(
        &self,
        account: &Arc<LiveAccount>,
        to: Address,
        outgoing: Outgoing,
        fingerprint: String,
    ) -> Result<Option<ConversationId>, SubmitError> {
        let (now, key) = (self.runtime.now(), reply_key(&outgoing.reply));
        account.check_capacity(now)?;
        let to = vec![wire::canonical(account.channel, to)];
        let arrival = Arrival::new(account, to, key, now, Entry::Reply { outgoing, fingerprint });
        match self.inbox.append(vec![arrival]).await?.pop() {
            Some(Admission::Stored(conversation)) => Ok(conversation),
            Some(Admission::Full) => Err(SubmitError::Full),
            Some(Admission::Held) => Err(SubmitError::Held),
            Some(Admission::Duplicate) | None => Ok(None),
        }
    }
}
