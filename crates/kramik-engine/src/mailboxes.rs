//! A mailbox for each conversation that has a task on this node.

use std::collections::HashMap;

use futures_channel::mpsc;
use kramik_core::conversation::{Input, Outcome};
use kramik_core::inbox::InboxEntry;
use kramik_core::{AccountId, Address, ConversationId};
use parking_lot::Mutex;
use tokio::task::JoinHandle;

pub(crate) enum Mail {
    /// An entry that has just been stored. It is included so that the task need not read it back.
    Appended {
        address: Address,
        entry: Box<InboxEntry>,
        typing: Option<JoinHandle<Outcome>>,
    },
    /// An input that announces a typing call, with that call.
    Typing(Input, JoinHandle<Outcome>),
    Input(Input),
    /// Something outside the conversation has changed, so it should take a step.
    Wake,
}

struct Mailbox {
    account: AccountId,
    // Unbounded, because all mail stands for stored work and the store's queue is the limit.
    sender: mpsc::UnboundedSender<Box<Mail>>,
}

/// Tokio's channel would set aside room for 32 items in every mailbox. This one keeps room for one.
pub(crate) type MailReceiver = mpsc::UnboundedReceiver<Box<Mail>>;

#[derive(Default)]
pub(crate) struct Mailboxes(Mutex<HashMap<ConversationId, Mailbox>>);

impl Mailboxes {
    pub fn len(&self) -> usize {
        self.0.lock().len()
    }

    /// If the conversation has no task, opens a mailbox and returns it with the mail, for a new task.
    pub fn send_or_open(
        &self,
        account: &AccountId,
        id: ConversationId,
        mail: Mail,
    ) -> Option<(Box<Mail>, MailReceiver)> {
        let mail = Box::new(mail);
        let mut mailboxes = self.0.lock();
        let mail = match mailboxes.get(&id) {
            Some(mailbox) => mailbox.sender.unbounded_send(mail).err()?.into_inner(),
            None => mail,
        };
        let (sender, receiver) = mpsc::unbounded();
        mailboxes.insert(id, Mailbox { account: account.clone(), sender });
        Some((mail, receiver))
    }

    /// Drops the mail if the conversation has no task, since it then reads the news from the store.
    pub fn send_if_awake(&self, id: ConversationId, mail: Mail) {
        if let Some(mailbox) = self.0.lock().get(&id) {
            let _ = mailbox.sender.unbounded_send(Box::new(mail));
        }
    }

    pub fn wake_all_of(&self, account: &AccountId) {
        for mailbox in self.0.lock().values().filter(|mailbox| mailbox.account == *account) {
            let _ = mailbox.sender.unbounded_send(Box::new(Mail::Wake));
        }
    }

    /// Returns false if mail has come meanwhile. Senders hold the same lock, so none can be lost.
    pub fn close_if_empty(&self, id: ConversationId) -> bool {
        let mut mailboxes = self.0.lock();
        let is_empty = mailboxes.get(&id).is_none_or(|mailbox| mailbox.sender.is_empty());
        if is_empty {
            mailboxes.remove(&id);
        }
        is_empty
    }

    /// Closes the mailbox even if it holds mail. The store still has the work that the mail stood
    /// for.
    pub fn close(&self, id: ConversationId) {
        self.0.lock().remove(&id);
    }
}
