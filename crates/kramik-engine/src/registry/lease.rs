//! This node's right to drive an account, and the tasks that run under it.

use std::sync::{Arc, OnceLock};

use kramik_core::Timestamp;
use parking_lot::{Mutex, RwLock};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::runtime::SHUTDOWN_GRACE;

/// The limit for one account, which bounds memory. At Meta's rate limit, the last of so many
/// conversations would wait for twenty minutes.
const MOST_BUSY_CONVERSATIONS: usize = 50_000;

#[derive(Debug, thiserror::Error)]
#[error(
    "{MOST_BUSY_CONVERSATIONS} of this account's conversations are waiting already; try again later"
)]
pub struct AccountOverloaded;

#[derive(Default)]
pub(crate) struct Lease {
    /// Tells the account's tasks to start no new call, and to end once their answers are stored.
    pub ending: CancellationToken,
    pub tasks: TaskTracker,
    ending_since: OnceLock<Instant>,
}

impl Lease {
    pub(super) fn end(&self) {
        self.ending_since.get_or_init(Instant::now);
        self.ending.cancel();
    }
}

/// Holds an account's lease from when this node takes it until it has been handed back.
#[derive(Default)]
pub(crate) struct LeaseSlot {
    lease: RwLock<Option<Arc<Lease>>>,
    /// Until when to believe another node's message that the account is overloaded.
    overloaded_elsewhere_until: Mutex<Timestamp>,
}

impl LeaseSlot {
    pub(super) fn active(&self) -> Option<Arc<Lease>> {
        self.lease.read().clone().filter(|lease| !lease.ending.is_cancelled())
    }

    pub(super) fn begin(&self) {
        *self.lease.write() = Some(Arc::default());
    }

    pub(super) fn check_capacity(&self, now: Timestamp) -> Result<(), AccountOverloaded> {
        let is_overloaded = match self.lease.read().as_ref() {
            Some(lease) => lease.tasks.len() >= MOST_BUSY_CONVERSATIONS,
            None => now < *self.overloaded_elsewhere_until.lock(),
        };
        if is_overloaded { Err(AccountOverloaded) } else { Ok(()) }
    }

    pub fn note_overloaded_elsewhere(&self, until: Timestamp) {
        *self.overloaded_elsewhere_until.lock() = until;
    }

    /// Whether the lease has been ended, and its tasks have finished or their grace period is over.
    pub fn is_drained(&self) -> bool {
        self.lease.read().as_ref().is_some_and(|lease| {
            let since = lease.ending_since.get();
            since.is_some_and(|since| lease.tasks.is_empty() || since.elapsed() >= SHUTDOWN_GRACE)
        })
    }

    pub fn clear(&self) {
        *self.lease.write() = None;
    }
}
