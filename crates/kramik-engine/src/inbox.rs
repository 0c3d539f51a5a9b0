//! The one way into a conversation: append to its inbox, then wake it.

use std::sync::Arc;

use kramik_core::conversation::{Input, Outcome};
use kramik_core::event::Event;
use kramik_core::inbox::{Entry, EntryKey};
use kramik_core::{Address, ConversationId, ReplyId, Timestamp};
use kramik_store::{Appended, ForwardQueue, NewEntry, NewFile, StoreError};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::digest::{entry_key, file_source};
use crate::mailboxes::Mail;
use crate::registry::LiveAccount;
use crate::runner::{Introduction, Runners};
use crate::runtime::Runtime;

/// A webhook can hold 1,000 events. If a later write fails, Meta sends the webhook again, and the
/// events that were stored count as duplicates.
const ENTRIES_PER_WRITE: usize = 100;

/// As many as Messenger lets a customer send at once.
const MOST_FILES: usize = 30;

pub(crate) struct Inbox {
    pub runtime: Arc<Runtime>,
    pub runners: Arc<Runners>,
}

/// An entry on its way into the store.
pub(crate) struct Arrival {
    pub account: Arc<LiveAccount>,
    pub entry: NewEntry,
    pub typing: ArrivalTyping,
}

pub(crate) enum ArrivalTyping {
    None,
    Started(JoinHandle<Outcome>),
    /// The typing call is left to the node that drives the account, which tracks its rate limit.
    Owed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Admission {
    Stored(Option<ConversationId>),
    Duplicate,
    /// A reply was refused, since too much waits in its conversation.
    Full,
    /// A bot's reply was refused, since a person has the conversation.
    Held,
}

pub(crate) fn reply_key(id: &ReplyId) -> EntryKey {
    entry_key("reply", id.as_str())
}

impl Arrival {
    /// An arrival with no typing call, and nothing to forward.
    pub fn new(
        account: &Arc<LiveAccount>,
        addresses: Vec<Address>,
        key: EntryKey,
        received_at: Timestamp,
        entry: Entry,
    ) -> Self {
        let links = entry.attachments().iter().filter_map(|it| it.own_file());
        let file = |link| NewFile { source: file_source(&account.id, link), content: None };
        let entry = NewEntry {
            files: links.take(MOST_FILES).map(file).collect(),
            account: account.id.clone(),
            shop: account.shop_id().map(str::to_owned),
            addresses,
            key,
            received_at,
            entry,
            body: None,
            forward: None,
            erases: None,
            name: None,
            author: None,
        };
        Self { account: account.clone(), entry, typing: ArrivalTyping::None }
    }
}

impl Inbox {
    /// Returns once every entry is stored, with the fate of each.
    pub async fn append(
        self: &Arc<Self>,
        arrivals: Vec<Arrival>,
    ) -> Result<Vec<Admission>, StoreError> {
        // On its own task, so that a caller who hangs up cannot leave an entry stored but unread.
        let appending = self.runtime.tasks.spawn(self.clone().append_and_wake(arrivals));
        appending.await.map_err(|error| StoreError::Unavailable(error.to_string()))?
    }

    async fn append_and_wake(
        self: Arc<Self>,
        arrivals: Vec<Arrival>,
    ) -> Result<Vec<Admission>, StoreError> {
        let mut admissions = Vec::with_capacity(arrivals.len());
        let mut arrivals = arrivals.into_iter();
        while arrivals.len() > 0 {
            let (mut entries, mut follow_ups) = (Vec::new(), Vec::new());
            for Arrival { account, entry, typing } in arrivals.by_ref().take(ENTRIES_PER_WRITE) {
                let is_event = matches!(entry.entry, Entry::Event { .. });
                let is_message =
                    matches!(entry.entry, Entry::Event { event: Event::Message(_), .. });
                follow_ups.push((
                    account,
                    entry.addresses.first().cloned(),
                    entry.forward,
                    typing,
                    is_event,
                    is_message,
                ));
                entries.push(entry);
            }
            let outcomes = self.runtime.store.append(entries).await?;
            for (outcome, (account, address, forward, typing, is_event, is_message)) in
                outcomes.into_iter().zip(follow_ups)
            {
                let admission = self.wake(&account, address, outcome, typing);
                if is_event {
                    let fate =
                        if admission == Admission::Duplicate { "duplicate" } else { "stored" };
                    self.runtime.metrics.events.add(account.channel, fate);
                    if is_message && admission != Admission::Duplicate {
                        self.runtime.metrics.by_account.add(&account.id, "received");
                    }
                }
                if let (Admission::Stored(conversation), Some(traffic)) = (admission, forward) {
                    let account = account.id.clone();
                    self.runners.forwarding.drain(ForwardQueue { account, conversation, traffic });
                }
                admissions.push(admission);
            }
        }
        Ok(admissions)
    }

    fn wake(
        &self,
        account: &Arc<LiveAccount>,
        address: Option<Address>,
        outcome: Appended,
        typing: ArrivalTyping,
    ) -> Admission {
        let (owes_typing, typing) = match typing {
            ArrivalTyping::None => (false, None),
            ArrivalTyping::Started(call) => (false, Some(call)),
            ArrivalTyping::Owed => (true, None),
        };
        match outcome {
            Appended::Stored { conversation, entry } => {
                let mail = match address.filter(|_| !owes_typing) {
                    Some(address) => Mail::Appended { address, entry, typing },
                    None => Mail::Input(Input::NewEntries { last_entry: entry.seq, owes_typing }),
                };
                self.runners.post(account, conversation, mail);
                Admission::Stored(Some(conversation))
            }
            Appended::StoredWithoutConversation => Admission::Stored(None),
            Appended::Duplicate { conversation } => {
                // Typing was started for a duplicate, so the conversation must turn it off again.
                if let Some((conversation, call)) = conversation.zip(typing) {
                    self.runners.post(
                        account,
                        conversation,
                        Mail::Typing(Input::TypingStarted, call),
                    );
                }
                Admission::Duplicate
            }
            Appended::Full => Admission::Full,
            Appended::Held => Admission::Held,
        }
    }

    /// Appends an entry under a fresh key. It is never a duplicate, and a full conversation still
    /// takes it.
    pub async fn append_command(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        address: Address,
        entry: Entry,
    ) -> Result<Option<ConversationId>, StoreError> {
        let now = self.runtime.now();
        let key = reply_key(&ReplyId::generate(now, fastrand::u64(..)));
        let address = kramik_meta::wire::canonical(account.channel, address);
        let admission =
            self.append(vec![Arrival::new(account, vec![address], key, now, entry)]).await?.pop();
        Ok(if let Some(Admission::Stored(conversation)) = admission { conversation } else { None })
    }

    pub async fn append_introductions(
        self: Arc<Self>,
        mut queue: mpsc::UnboundedReceiver<Introduction>,
    ) {
        while let Some(Introduction { account, comment, customer, topic }) = queue.recv().await {
            // Only now is it sure under which id the comment's author chats, which erasure goes by.
            if let Ok(Some(id)) = self.runtime.store.find(&account.id, &comment).await {
                let _ = self.runtime.store.set_comment_author(id, customer.id().to_owned()).await;
            }
            let entry = Entry::Introduction { dialogue: topic };
            if let Err(error) = self.append_command(&account, customer, entry).await {
                tracing::warn!("a comment's topic was not passed on to its chat: {error}");
            }
        }
    }
}
