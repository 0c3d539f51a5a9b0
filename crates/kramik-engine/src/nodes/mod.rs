//! Decides which accounts this node drives.
//!
//! Invariant: one node at a time drives all the conversations of an account. So the account's
//! pace, its pause and its uploads need no sharing, and Meta's limits on it hold across nodes.
//! Any node takes any request: it appends to the store, and sends the driving node a note.
//! With SQLite there is one node, and it drives everything.

mod notes;
mod sharing;
mod tenure;

use std::sync::Arc;
use std::time::Duration;

use kramik_core::{AccountId, ConversationId};
use kramik_store::{Nodes, StoreError};
pub(crate) use notes::Note;
use sharing::Sharing;
pub use tenure::Crowded;
pub(crate) use tenure::Tenure;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::account::LiveAccount;
use crate::conversation::Mail;
use crate::shops::{PAGE, TIMER_TICK};
use crate::{Engine, StartError};

const ROLL_EVERY: Duration = Duration::from_secs(1);
const ROLL_WHILE_HANDING_OVER: Duration = Duration::from_millis(20);
/// Finds the work whose note was lost, as when a node died between storing and telling.
const SWEEP_EVERY: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Membership {
    roll_now: Notify,
    sweep_now: Notify,
    resigning: CancellationToken,
    resigned: CancellationToken,
}

impl Engine {
    /// Returns once this node drives what falls to it now.
    pub(crate) async fn join(self: &Arc<Self>) -> Result<(), StartError> {
        let Some(nodes) = self.store.nodes() else {
            self.accounts.values().for_each(|account| account.begin_tenure(self.clock.now()));
            self.membership.resigned.cancel();
            return Ok(self.sweep().await?);
        };
        self.in_background(self.clone().read_notes(nodes.listen()?));
        let mut sharing = Sharing::new(self.accounts.keys().cloned().collect());
        self.answer_roll(nodes, &mut sharing).await?;
        // The others may now have more than their share.
        self.tell(&Note::Heartbeat);
        self.in_background(self.clone().keep_answering_roll(sharing));
        self.in_background(self.clone().keep_sweeping());
        Ok(())
    }

    /// Hands this node's accounts to the others. It can still take requests afterwards.
    pub async fn resign(&self) {
        self.membership.resigning.cancel();
        // Past this, the leases run out by themselves.
        let _ =
            tokio::time::timeout(kramik_store::LEASE, self.membership.resigned.cancelled()).await;
    }

    /// Cancelled once this node has begun to stop.
    pub(crate) fn leaving(&self) -> &CancellationToken {
        &self.membership.resigning
    }

    async fn keep_answering_roll(self: Arc<Self>, mut sharing: Sharing) {
        let Some(nodes) = self.store.nodes() else { return };
        let Membership { roll_now, resigning, resigned, .. } = &self.membership;
        while !resigning.is_cancelled() || self.accounts.values().any(|it| it.has_tenure()) {
            let handing_over = self.accounts.values().any(|account| account.is_handing_over());
            tokio::select! {
                () = tokio::time::sleep(if handing_over { ROLL_WHILE_HANDING_OVER } else { ROLL_EVERY }) => {}
                () = roll_now.notified() => {}
                () = resigning.cancelled(), if !handing_over => {}
            }
            if resigning.is_cancelled() {
                self.accounts.values().for_each(|account| account.end_tenure());
            }
            if let Err(error) = self.answer_roll(nodes, &mut sharing).await {
                tracing::warn!("the leases were not renewed: {error}");
                sharing.lost_touch(Instant::now());
                tokio::time::sleep(ROLL_EVERY / 4).await;
            }
        }
        if nodes.leave().await.is_ok() {
            self.tell(&Note::Heartbeat);
            nodes.flush().await;
        }
        resigned.cancel();
    }

    /// All changes of lease happen here, one after another, so a roll is never out of date.
    async fn answer_roll(
        self: &Arc<Self>,
        nodes: &Nodes,
        sharing: &mut Sharing,
    ) -> Result<(), StoreError> {
        for account in self.accounts.values().filter(|account| account.is_ready_to_leave()) {
            nodes.release(account.id()).await?;
            account.forget_tenure();
            tracing::info!(account = %account.id(), "no longer driving this account");
            self.tell(&Note::Heartbeat);
        }
        let asked_at = Instant::now();
        let mut roll = nodes.heartbeat().await?;
        if asked_at.elapsed() > 2 * ROLL_EVERY {
            sharing.lost_touch(Instant::now());
        }
        if self.membership.resigning.is_cancelled() {
            return Ok(());
        }
        let moves = sharing.decide(Instant::now(), &roll);
        if !moves.claim.is_empty() {
            roll.ours.extend(nodes.claim(moves.claim).await?);
        }
        for account in self.accounts.values() {
            if !roll.ours.contains(account.id()) || moves.release.contains(account.id()) {
                account.end_tenure();
            } else if !account.has_tenure() {
                self.take_over(account);
            } else if account.check_room(self.clock.now()).is_err() {
                self.tell(&Note::Crowded(account.id().clone()));
            }
        }
        Ok(())
    }

    fn take_over(&self, account: &LiveAccount) {
        tracing::info!(account = %account.id(), "driving this account");
        // In this order: what was stored before the tenure began is found by the sweep, and what
        // is stored after it comes by note.
        account.begin_tenure(self.clock.now());
        self.membership.sweep_now.notify_one();
        account.check_now.notify_one();
    }

    async fn keep_sweeping(self: Arc<Self>) {
        loop {
            let _ = tokio::time::timeout(SWEEP_EVERY, self.membership.sweep_now.notified()).await;
            if let Err(error) = self.sweep().await {
                tracing::debug!("the sweep waits for the database: {error}");
            }
        }
    }

    /// Takes up whatever is unfinished in this node's accounts.
    async fn sweep(self: &Arc<Self>) -> Result<(), StoreError> {
        if !self.accounts.values().any(|account| account.tenure().is_some()) {
            return Ok(());
        }
        let driven =
            |id: &AccountId| self.accounts.get(id).filter(|account| account.tenure().is_some());
        let (due_by, mut after) = (self.clock.now() + TIMER_TICK, ConversationId(0));
        loop {
            let page = self.store.pending(due_by, after, PAGE).await?;
            for pending in &page {
                after = pending.conversation;
                if let Some(account) = driven(&pending.account) {
                    let mail = Mail::Grown { last_entry: pending.last_entry, owes_typing: false };
                    self.post(account, pending.conversation, mail);
                }
            }
            if page.len() < PAGE {
                break;
            }
        }
        for queue in &self.store.forward_queues().await? {
            if driven(&queue.account).is_some() {
                self.forward(queue.clone());
            }
        }
        Ok(())
    }
}
