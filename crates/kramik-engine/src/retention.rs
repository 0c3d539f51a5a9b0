//! Deletes what is past its retention.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::Timestamp;

use crate::runtime::Runtime;

/// Long enough that a server in a restart loop does not spend its life deleting.
const FIRST_RUN_AFTER: Duration = Duration::from_mins(1);
const RUN_EVERY: Duration = Duration::from_hours(6);

pub(crate) async fn run_retention(runtime: Arc<Runtime>, retention: Option<Duration>) {
    tokio::time::sleep(FIRST_RUN_AFTER).await;
    loop {
        let _ = runtime.store.delete_expired_values(runtime.now()).await;
        if let Some(retention) = retention {
            let before = runtime.now().millis().saturating_sub(retention.as_millis() as i64);
            match runtime.store.forget_before(Timestamp::from_millis(before)).await {
                Ok(0) => {}
                Ok(rows) => tracing::info!(rows, "deleted what was past its retention"),
                Err(error) => tracing::warn!("old data is kept for now: {error}"),
            }
        }
        tokio::time::sleep(RUN_EVERY).await;
    }
}
