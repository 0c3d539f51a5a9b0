//! Asks Meta for customers' names, but only once somebody looks at their chats.
//!
//! Asking at every first message would add a call to the busiest moment, and count against the
//! account's rate limit for names that nobody may ever read.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use kramik_core::{Address, Channel, ConversationId};
use kramik_store::ChatSummary;
use parking_lot::Mutex;

use crate::runner::Runners;

/// How long a page waits for names. One that comes later is on the next page drawn.
const PATIENCE: Duration = Duration::from_millis(400);
const MOST_AT_ONCE: usize = 60;
/// A lookup that failed keeps its place this long, so that an open page does not repeat it.
const WAIT_AFTER_FAILURE: Duration = Duration::from_mins(5);

pub struct Names {
    runners: Arc<Runners>,
    asking: Arc<Mutex<HashSet<ConversationId>>>,
}

impl Names {
    pub(crate) fn new(runners: Arc<Runners>) -> Self {
        Self { runners, asking: Arc::default() }
    }

    /// Fills in the names that have not been asked for yet.
    pub async fn complete(&self, chats: &mut [ChatSummary]) {
        let lookups = chats.iter_mut().filter_map(|chat| {
            let name = self.look_up(chat)?;
            Some(async { chat.name = name.await.ok() })
        });
        let _ = tokio::time::timeout(PATIENCE, join_all(lookups.collect::<Vec<_>>())).await;
    }

    fn look_up(&self, chat: &ChatSummary) -> Option<tokio::sync::oneshot::Receiver<String>> {
        let (None, Address::Customer(customer)) = (&chat.name, chat.address.clone()) else {
            return None;
        };
        let account = self
            .runners
            .registry
            .account(&chat.account)
            .filter(|it| it.channel != Channel::WhatsApp)?;
        let (meta, id) = (account.meta()?.clone(), chat.id);
        let mut open = self.asking.lock();
        if open.len() >= MOST_AT_ONCE || !open.insert(id) {
            return None;
        }
        let ((page, name), runners, asking) =
            (tokio::sync::oneshot::channel(), self.runners.clone(), self.asking.clone());
        self.runners.runtime.in_background(async move {
            match runners.transports.graph.customer_name(&meta.credentials, &customer).await {
                Ok(name) => {
                    let _ = runners.runtime.store.set_chat_name(id, name.clone()).await;
                    let _ = page.send(name);
                }
                Err(_) => {
                    drop(page);
                    tokio::time::sleep(WAIT_AFTER_FAILURE).await;
                }
            }
            asking.lock().remove(&id);
        });
        Some(name)
    }
}
