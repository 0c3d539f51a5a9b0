//! Finds the stored work that has no task: after a start or a change of lease, when a message
//! between nodes was lost, and when a reminder comes due.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::conversation::{Input, WAKE_POLL_INTERVAL};
use kramik_core::{ConversationId, Timestamp};
use kramik_store::{Pending, StoreError};

use crate::mailboxes::Mail;
use crate::runner::Runners;

/// A node can die between storing an entry and telling the node that drives its account.
const CLUSTER_SWEEP_INTERVAL: Duration = Duration::from_secs(3);
const CONVERSATIONS_PER_READ: usize = 1000;

pub(crate) struct Sweep {
    pub runners: Arc<Runners>,
}

impl Sweep {
    /// A lone node is told of every entry, so between changes of lease it looks only for reminders.
    pub async fn run(self) {
        let Runners { runtime, cluster, .. } = &*self.runners;
        let is_clustered = runtime.is_clustered();
        let interval = if is_clustered { CLUSTER_SWEEP_INTERVAL } else { WAKE_POLL_INTERVAL };
        let mut is_owed = false;
        loop {
            is_owed |= tokio::time::timeout(interval, cluster.sweep_now.notified()).await.is_ok();
            let swept = match is_clustered || is_owed {
                true => self.wake_all_pending().await,
                false => {
                    self.wake(|by, after| runtime.store.due(by, after, CONVERSATIONS_PER_READ))
                        .await
                }
            };
            match swept {
                Ok(()) => is_owed = false,
                Err(error) => {
                    crate::runtime::log_store_failure("stored work waits for the database", &error)
                }
            }
        }
    }

    async fn wake_all_pending(&self) -> Result<(), StoreError> {
        let store = &self.runners.runtime.store;
        self.wake(|by, after| store.pending(by, after, CONVERSATIONS_PER_READ)).await?;
        for queue in store.forward_queues().await? {
            if self.runners.registry.driven_account(&queue.account).is_some() {
                self.runners.forwarding.drain(queue);
            }
        }
        Ok(())
    }

    /// `read_page` takes the time by which a reminder must be due, and the last id already read.
    async fn wake<F: Future<Output = Result<Vec<Pending>, StoreError>>>(
        &self,
        read_page: impl Fn(Timestamp, ConversationId) -> F,
    ) -> Result<(), StoreError> {
        let (due_by, mut after) =
            (self.runners.runtime.now() + WAKE_POLL_INTERVAL, ConversationId(0));
        loop {
            let page = read_page(due_by, after).await?;
            for Pending { account, conversation, last_entry } in &page {
                let input = Input::NewEntries { last_entry: *last_entry, owes_typing: false };
                self.runners.post_if_driven(account, *conversation, Mail::Input(input));
                after = *conversation;
            }
            if page.len() < CONVERSATIONS_PER_READ {
                return Ok(());
            }
        }
    }
}
