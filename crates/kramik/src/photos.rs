//! Uploads the shops' photos before anyone asks for them. Customers are answered meanwhile.

use std::sync::Arc;

use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kramik_engine::Engine;

const FAILURES_LOGGED: usize = 5;

pub fn upload(engine: &Arc<Engine>) -> impl Future<Output = ()> + use<> {
    let mut preupload = engine.media.preupload(None);
    async move {
        let style = ProgressStyle::with_template("Uploading photos {bar:30} {pos}/{len}")
            .expect("the template is a constant");
        let bar = ProgressBar::new(preupload.total as u64)
            .with_style(style)
            .with_finish(ProgressFinish::AndClear);
        let mut failed = 0;
        while let Some(outcome) = preupload.outcomes.next().await {
            failed += usize::from(outcome.is_err());
            if let (Err(error), ..=FAILURES_LOGGED) = (outcome, failed) {
                bar.suspend(|| tracing::warn!("a photo was not uploaded: {error}"));
            }
            bar.inc(1);
        }
        drop(bar);
        if preupload.total > 0 {
            tracing::info!(
                "{} of {} catalogue photos are ready",
                preupload.total - failed,
                preupload.total
            );
        }
    }
}
