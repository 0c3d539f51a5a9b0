//! What one node tells the others. A lost note only delays what a look at the store also finds.

use std::sync::Arc;

use kramik_core::order::Order;
use kramik_core::{AccountId, Address, ConversationId, ReplyId};
use kramik_store::{ForwardQueue, NodeEvent};
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc;

use crate::Engine;
use crate::conversation::Mail;
use crate::relay::LastAttempt;

/// Nodes of two releases meet during a deploy, so a name never changes, and a kind that a node
/// does not know is passed over.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Note {
    /// For the node that drives the account.
    Grown {
        account: AccountId,
        conversation: ConversationId,
        last_entry: i64,
        owes_typing: bool,
    },
    BotTyping {
        account: AccountId,
        conversation: ConversationId,
        on: bool,
    },
    CallerLeft {
        conversation: Option<ConversationId>,
        reply: ReplyId,
    },
    Forward(ForwardQueue),
    /// For the nodes on which a visitor's browser waits.
    VisitorHasNews(Address),
    /// For the node on which the caller waits.
    Ended {
        reply: ReplyId,
        attempt: LastAttempt,
    },
    OrderChanged {
        conversation: ConversationId,
        order: Box<Order>,
    },
    StockChanged {
        shop: String,
    },
    CatalogueChanged,
    /// Told at every roll, for as long as it holds.
    Crowded(AccountId),
    /// A node has come or gone, or has given up an account.
    Heartbeat,
}

impl Engine {
    /// Does nothing where there is only one node.
    pub(crate) fn tell(&self, note: &Note) {
        if let Some(nodes) = self.store.nodes()
            && !serde_json::to_string(note).is_ok_and(|line| nodes.broadcast(line))
        {
            tracing::debug!("a note to the other nodes was dropped");
        }
    }

    pub(super) async fn read_notes(self: Arc<Self>, mut heard: mpsc::Receiver<NodeEvent>) {
        while let Some(next) = heard.recv().await {
            match next {
                NodeEvent::Message(line) => {
                    serde_json::from_str(&line).into_iter().for_each(|note| self.act_on(note))
                }
                NodeEvent::Connected => {
                    self.membership.roll_now.notify_one();
                    self.membership.sweep_now.notify_one();
                    self.shops.values().for_each(|shop| shop.stock_changed.notify_one());
                }
            }
        }
    }

    fn act_on(self: &Arc<Self>, note: Note) {
        let driven = |id| self.accounts.get(id).filter(|account| account.tenure().is_some());
        let post = |account, conversation, mail| {
            if let Some(account) = driven(account) {
                self.post(account, conversation, mail);
            }
        };
        match note {
            Note::Grown { ref account, conversation, last_entry, owes_typing } => {
                post(account, conversation, Mail::Grown { last_entry, owes_typing });
            }
            Note::BotTyping { ref account, conversation, on } => {
                post(
                    account,
                    conversation,
                    if on { Mail::BotAsksForTyping } else { Mail::BotTyping(None) },
                );
            }
            Note::CallerLeft { conversation, reply } => {
                self.waiters.note_departure(reply);
                conversation
                    .into_iter()
                    .for_each(|id| self.conversations.tell_if_awake(id, Mail::Wake));
            }
            Note::Forward(ref queue) if driven(&queue.account).is_some() => {
                self.forward(queue.clone())
            }
            Note::Forward(_) => {}
            Note::VisitorHasNews(address) => self.websites.watchers.wake(&address),
            Note::Ended { reply, attempt } => self.waiters.end(&reply, attempt),
            Note::OrderChanged { conversation, order } => {
                self.conversations.tell_if_awake(conversation, Mail::OrderChanged(order));
            }
            Note::StockChanged { shop } => {
                self.shops.get(&shop).into_iter().for_each(|shop| shop.stock_changed.notify_one());
            }
            Note::CatalogueChanged => self.catalogue_changed.notify_one(),
            Note::Crowded(account) => {
                if let Some(account) = self.accounts.get(&account) {
                    *account.crowded_elsewhere_until.lock() =
                        self.clock.now() + 2 * super::ROLL_EVERY;
                }
            }
            Note::Heartbeat => self.membership.roll_now.notify_one(),
        }
    }
}
