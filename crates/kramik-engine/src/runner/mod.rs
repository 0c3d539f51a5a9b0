//! Gives each busy conversation a task, which feeds it, commits its writes and starts its actions.
//!
//! A runner decides nothing: [`kramik_core::conversation::Conversation`] does. It starts on the
//! first mail and ends when the conversation is idle, so memory follows the conversations that are
//! busy now.

mod environment;
mod news;
mod reports;
mod supervise;
mod task;

use std::sync::Arc;

use kramik_core::conversation::Input;
use kramik_core::{AccountId, Address, ConversationId};
use tokio::sync::mpsc;

use crate::callers::Callers;
use crate::cluster::{Cluster, NodeMessage};
use crate::forwarding::Forwarding;
use crate::health::AccountHealth;
use crate::jobs::Jobs;
use crate::mailboxes::{Mail, Mailboxes};
use crate::media::MediaLibrary;
use crate::model::Model;
use crate::recognition::Recognition;
use crate::registry::{LiveAccount, Registry};
use crate::runtime::Runtime;
use crate::shops::Shops;
use crate::transport::Transports;

pub(crate) struct Runners {
    pub runtime: Arc<Runtime>,
    pub registry: Arc<Registry>,
    pub cluster: Arc<Cluster>,
    pub mailboxes: Arc<Mailboxes>,
    pub callers: Arc<Callers>,
    pub jobs: Arc<Jobs>,
    pub forwarding: Arc<Forwarding>,
    pub health: Arc<AccountHealth>,
    pub transports: Arc<Transports>,
    pub media: Arc<MediaLibrary>,
    pub recognition: Arc<Recognition>,
    pub shops: Arc<Shops>,
    pub model: Option<Model>,
    /// Gets one item for each private reply that is sent, so Meta's limit on those bounds this
    /// queue.
    pub introductions: mpsc::UnboundedSender<Introduction>,
}

/// A comment's topic, for the inbox of the chat that its private reply has opened.
pub(crate) struct Introduction {
    pub account: Arc<LiveAccount>,
    pub comment: Address,
    pub customer: Address,
    pub topic: String,
}

impl Runners {
    /// Reaches the conversation on whichever node drives its account.
    pub fn post(self: &Arc<Self>, account: &Arc<LiveAccount>, id: ConversationId, mail: Mail) {
        let Some(lease) = account.lease() else {
            return self.post_elsewhere(account.id.clone(), id, mail);
        };
        if let Some((first, mailbox)) = self.mailboxes.send_or_open(&account.id, id, mail) {
            let task =
                supervise::run(self.clone(), account.clone(), lease.clone(), id, first, mailbox);
            // Boxed, or the runtime would copy it from wrapper to wrapper.
            self.runtime.tasks.spawn(lease.tasks.track_future(Box::pin(task)));
        }
    }

    /// Does nothing unless this node drives the account.
    pub fn post_if_driven(self: &Arc<Self>, account: &AccountId, id: ConversationId, mail: Mail) {
        if let Some(account) = self.registry.driven_account(account) {
            self.post(&account, id, mail);
        }
    }

    /// For mail to an account that another node drives, or that new settings have replaced.
    fn post_elsewhere(
        self: &Arc<Self>,
        account: AccountId,
        conversation: ConversationId,
        mail: Mail,
    ) {
        let (last_entry, owes_typing) = match mail {
            Mail::Appended { entry, .. } => (entry.seq, false),
            Mail::Input(Input::NewEntries { last_entry, owes_typing }) => (last_entry, owes_typing),
            Mail::Input(input @ (Input::BotTypingOn { .. } | Input::BotTypingOff)) => {
                let on = matches!(input, Input::BotTypingOn { .. });
                return self.cluster.broadcast(&NodeMessage::BotTyping {
                    account,
                    conversation,
                    on,
                });
            }
            Mail::Input(_) | Mail::Typing(..) | Mail::Wake => return,
        };
        if let Some(replacement) = self.registry.driven_account(&account) {
            let input = Input::NewEntries { last_entry, owes_typing };
            return self.post(&replacement, conversation, Mail::Input(input));
        }
        let message = NodeMessage::NewEntries { account, conversation, last_entry, owes_typing };
        self.cluster.broadcast(&message);
    }
}
