//! What every part of the engine works with: the store, the clock, the metrics and the tasks.

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_store::{Store, StoreError};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::clock::Clock;
use crate::metrics::Metrics;
use crate::pictures::PictureGate;

/// How long a node that gives an account up waits for Meta's answers. A call that takes longer has
/// an unknown outcome for whoever drives the account next.
pub(crate) const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);
const STORE_RETRY_WAIT: Duration = Duration::from_millis(500);

pub(crate) struct Runtime {
    pub store: Store,
    pub clock: Clock,
    pub metrics: Metrics,
    pub pictures: PictureGate,
    /// A stopping server waits for these.
    pub tasks: TaskTracker,
    pub stopping: CancellationToken,
}

impl Runtime {
    pub fn new(store: Store, clock: Clock) -> Self {
        let (tasks, stopping) = (TaskTracker::new(), CancellationToken::new());
        Self {
            store,
            clock,
            metrics: Metrics::new(),
            pictures: PictureGate::default(),
            tasks,
            stopping,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Whether other nodes can be using the store.
    pub fn is_clustered(&self) -> bool {
        self.store.nodes().is_some()
    }

    /// Runs work that can be dropped at any point when the server stops.
    pub fn in_background(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stopping.clone().run_until_cancelled_owned(work));
    }
}

/// Logs what a failed call to the store has led to. A fault of the whole database fails every call
/// alike, and is reported in one place, so here it is only a detail.
pub fn log_store_failure(consequence: &str, error: &StoreError) {
    match error.is_widespread() {
        true => tracing::debug!("{consequence}: {error}"),
        false => tracing::warn!("{consequence}: {error}"),
    }
}

/// Repeats `attempt` while the database is away, until `ending` is cancelled.
pub(crate) async fn until_available<T, F: Future<Output = Result<T, StoreError>>>(
    ending: &CancellationToken,
    attempt: impl Fn() -> F,
) -> Result<T, StoreError> {
    loop {
        match attempt().await {
            Err(StoreError::Unavailable(cause)) if !ending.is_cancelled() => {
                tracing::debug!("waiting for the database: {cause}");
                tokio::time::sleep(STORE_RETRY_WAIT).await;
            }
            outcome => return outcome,
        }
    }
}

/// Runs work that would stall other tasks, such as reading a sheet or hashing a file.
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, StoreError> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| StoreError::Unavailable(error.to_string()))
}
