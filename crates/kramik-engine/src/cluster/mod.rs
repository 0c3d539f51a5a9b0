//! Decides which accounts this node drives, and carries its messages to the other nodes.
//!
//! Invariant: one node at a time drives all the conversations of an account. So the account's
//! pace, its pause and its uploads need no sharing, and Meta's limits on it hold across nodes.
//! Any node takes any request: it appends to the store, and tells the node that drives the account.
//! With SQLite there is one node, and it drives every account in the registry.

mod balancer;
mod message;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use balancer::LeaseBalancer;
use kramik_core::AccountId;
use kramik_store::{Nodes, StoreError};
pub(crate) use message::NodeMessage;
use tokio::sync::{Mutex, Notify};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::registry::{LiveAccount, Registry};
use crate::runtime::Runtime;

pub(crate) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
const HEARTBEAT_WHILE_HANDING_OVER: Duration = Duration::from_millis(20);

pub(crate) struct Cluster {
    runtime: Arc<Runtime>,
    registry: Arc<Registry>,
    /// Only the holder of this lock claims or releases leases, so its list of them stays current.
    leases: Mutex<Leases>,
    pub heartbeat_now: Notify,
    /// Another node has changed the stored settings.
    pub settings_changed: Notify,
    /// Asks for a sweep of the store, which may hold work that this node was never told of.
    pub sweep_now: Notify,
    /// Cancelled once this node has begun to stop.
    pub resigning: CancellationToken,
    resigned: CancellationToken,
}

#[derive(Default)]
struct Leases {
    /// The accounts that this node drives, or is still handing over.
    held: HashMap<AccountId, Arc<LiveAccount>>,
    balancer: LeaseBalancer,
}

impl Cluster {
    pub fn new(runtime: Arc<Runtime>, registry: Arc<Registry>) -> Self {
        Self {
            runtime,
            registry,
            leases: Mutex::default(),
            heartbeat_now: Notify::new(),
            settings_changed: Notify::new(),
            sweep_now: Notify::new(),
            resigning: CancellationToken::new(),
            resigned: CancellationToken::new(),
        }
    }

    /// Sends the message to the other nodes, if there are any.
    pub fn broadcast(&self, message: &NodeMessage) {
        if let Some(nodes) = self.runtime.store.nodes()
            && !serde_json::to_string(message).is_ok_and(|line| nodes.broadcast(line))
        {
            tracing::debug!("a message to the other nodes was dropped");
        }
    }

    /// Hands this node's accounts to the others. It can still take requests afterwards. A lone
    /// node has nobody to hand them to, and drives them until it stops.
    pub async fn resign(&self) {
        self.resigning.cancel();
        if self.runtime.is_clustered() {
            // There is no use in waiting longer, since the leases expire by then.
            let _ = tokio::time::timeout(kramik_store::LEASE, self.resigned.cancelled()).await;
        }
    }

    pub async fn run_heartbeats(self: Arc<Self>) {
        loop {
            let leases = self.leases.lock().await;
            let is_handing_over = leases.held.values().any(|account| account.lease().is_none());
            if self.is_leaving() && leases.held.is_empty() {
                break;
            }
            drop(leases);
            let wait =
                if is_handing_over { HEARTBEAT_WHILE_HANDING_OVER } else { HEARTBEAT_INTERVAL };
            tokio::select! {
                () = tokio::time::sleep(wait) => {}
                () = self.heartbeat_now.notified() => {}
                () = self.resigning.cancelled(), if !is_handing_over && self.runtime.is_clustered() => {}
            }
            if let Err(error) = self.renew_leases().await {
                crate::runtime::log_store_failure("the leases were not renewed", &error);
                self.leases.lock().await.balancer.note_disconnect(Instant::now());
                tokio::time::sleep(HEARTBEAT_INTERVAL / 4).await;
            }
        }
        if let Some(nodes) = self.runtime.store.nodes()
            && nodes.leave().await.is_ok()
        {
            self.broadcast(&NodeMessage::LeasesChanged);
            nodes.flush().await;
        }
        self.resigned.cancel();
    }

    fn is_leaving(&self) -> bool {
        self.resigning.is_cancelled() && self.runtime.is_clustered()
    }

    /// Gives up the accounts that this node should no longer drive, and takes those that fall to it.
    pub async fn renew_leases(&self) -> Result<(), StoreError> {
        let Leases { held, balancer } = &mut *self.leases.lock().await;
        let (snapshot, nodes) = (self.registry.current(), self.runtime.store.nodes());
        for account in held.values().filter(|it| self.is_leaving() || !snapshot.has_account(it)) {
            account.end_lease();
        }
        let drained = held.values().filter(|account| account.lease_slot.is_drained());
        for account in drained.cloned().collect::<Vec<_>>() {
            if let Some(nodes) = nodes {
                nodes.release(&account.id).await?;
            }
            account.lease_slot.clear();
            held.remove(&account.id);
            tracing::info!(account = %account.id, "no longer driving this account");
            self.broadcast(&NodeMessage::LeasesChanged);
        }
        let configured: Vec<_> = snapshot.accounts.keys().cloned().collect();
        let ours = match nodes {
            Some(nodes) => self.share(nodes, balancer, &configured).await?,
            None => configured.into_iter().collect(),
        };
        for account in snapshot.accounts.values() {
            if !ours.contains(&account.id) {
                account.end_lease();
            } else if !held.contains_key(&account.id) {
                held.insert(account.id.clone(), account.clone());
                self.take_over(account);
            } else if account.check_capacity(self.runtime.now()).is_err() {
                self.broadcast(&NodeMessage::AccountOverloaded(account.id.clone()));
            }
        }
        Ok(())
    }

    /// Sends this node's heartbeat, and returns the accounts that it should drive.
    async fn share(
        &self,
        nodes: &Nodes,
        balancer: &mut LeaseBalancer,
        configured: &[AccountId],
    ) -> Result<HashSet<AccountId>, StoreError> {
        let asked_at = Instant::now();
        let heartbeat = nodes.heartbeat().await?;
        if asked_at.elapsed() > 2 * HEARTBEAT_INTERVAL {
            balancer.note_disconnect(Instant::now());
        }
        if self.is_leaving() {
            return Ok(HashSet::new());
        }
        let moves = balancer.decide(Instant::now(), configured, &heartbeat);
        let mut ours: HashSet<_> = heartbeat.ours.into_iter().collect();
        if !moves.claim.is_empty() {
            ours.extend(nodes.claim(moves.claim).await?);
        }
        ours.retain(|id| !moves.release.contains(id));
        Ok(ours)
    }

    fn take_over(&self, account: &LiveAccount) {
        if self.runtime.is_clustered() {
            tracing::info!(account = %account.id, "driving this account");
        }
        // The lease must begin first. The sweep then finds what was stored before it, and
        // whatever is stored after it reaches the conversation directly.
        account.begin_lease(self.runtime.now());
        self.sweep_now.notify_one();
        account.check_now.notify_one();
    }
}
