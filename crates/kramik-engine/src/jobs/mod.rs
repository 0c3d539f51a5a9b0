//! Carries out the stored jobs: outgoing work other than messages.
//!
//! A job is done at least once. Any node may claim it, and the claim only puts it off, so a node
//! that dies in the middle of a job loses nothing.

mod alerts;
pub(crate) mod events;
mod push;

use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use kramik_core::job::{Alert, Job};
use kramik_store::StoreError;
use tokio::sync::Notify;

use crate::guard::{check_url, guarded_client};
use crate::registry::Registry;
use crate::runtime::{Runtime, until_available};

const JOBS_AT_ONCE: usize = 64;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a claimed job is hidden from other workers. No attempt takes this long.
const CLAIM_LASTS: Duration = Duration::from_secs(15);
/// How often to look for jobs unprompted, such as those of a node that has died.
const POLL_INTERVAL: Duration = Duration::from_secs(5);
/// The waits after the first failures. The last one is then repeated, for about a day in all.
const RETRY_WAITS_SECONDS: [u64; 6] = [1, 5, 30, 120, 600, 1800];
const MOST_ATTEMPTS: u32 = 53;

/// Why an attempt at a job failed.
pub(crate) enum JobError {
    /// The job is not done yet, and has not failed. It comes again after this long, with no limit.
    Again(Duration),
    /// Try again later.
    Failed(String),
    /// This node cannot read the job. A node of a later release may.
    Unreadable,
}

impl From<StoreError> for JobError {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Does the kinds of job that need more of the engine than this module may use.
pub(crate) trait Worker: Send + Sync {
    fn attempt<'a>(&'a self, job: &'a Job) -> BoxFuture<'a, Result<(), JobError>>;
}

pub struct Jobs {
    runtime: Arc<Runtime>,
    registry: Arc<Registry>,
    http: reqwest::Client,
    /// For addresses that an owner can type.
    guarded_http: reqwest::Client,
    pub(crate) allows_private_hosts: bool,
    push_tokens: push::Tokens,
    receivers: events::Receivers,
    added: Notify,
}

impl Jobs {
    pub(crate) fn new(
        runtime: Arc<Runtime>,
        registry: Arc<Registry>,
        allows_private_hosts: bool,
    ) -> reqwest::Result<Self> {
        Ok(Self {
            runtime,
            registry,
            http: kramik_meta::http_client().timeout(REQUEST_TIMEOUT).build()?,
            guarded_http: guarded_client(allows_private_hosts).timeout(REQUEST_TIMEOUT).build()?,
            allows_private_hosts,
            push_tokens: Default::default(),
            receivers: Default::default(),
            added: Notify::new(),
        })
    }

    /// A request to an address that an owner has typed.
    fn guarded(
        &self,
        method: http::Method,
        url: url::Url,
    ) -> Result<reqwest::RequestBuilder, JobError> {
        check_url(&url, self.allows_private_hosts)
            .map_err(|cause| JobError::Failed(cause.to_string()))?;
        Ok(self.guarded_http.request(method, url))
    }

    /// Tells the worker that a commit has stored jobs.
    pub fn note_added(&self) {
        self.added.notify_one();
    }

    /// Stores an alert whose cause is no commit of a conversation.
    pub fn alert(self: &Arc<Self>, alert: &Alert) {
        if alert.shop.is_none() {
            tracing::warn!(kind = alert.kind, "{}", alert.text);
        }
        let (jobs, job) = (self.clone(), alert.to_job(self.runtime.now(), fastrand::u64(..)));
        self.runtime.tasks.spawn(async move {
            let Runtime { store, stopping, .. } = &*jobs.runtime;
            let mut stored = store.add_job(job.clone()).await;
            if stored.is_err() {
                // The database's trouble may be the very thing that the alert is about.
                if jobs.post_alert(&job).await.is_ok() {
                    return;
                }
                stored = until_available(stopping, || store.add_job(job.clone())).await;
            }
            match stored {
                Ok(()) => jobs.note_added(),
                Err(error) => tracing::error!("an alert could not be stored: {error}"),
            }
        });
    }

    /// Posts an alert about the database, which therefore cannot hold it. It is tried again as a
    /// job is, until the server stops.
    pub fn post_unstored(self: &Arc<Self>, alert: &Alert) {
        let (jobs, mut job) = (self.clone(), alert.to_job(self.runtime.now(), 0));
        self.runtime.in_background(async move {
            while let Err(JobError::Failed(cause)) = jobs.post_alert(&job).await {
                job.attempts += 1;
                tracing::warn!("an alert about the database was not delivered: {cause}");
                let Some(wait) = retry_wait(job.attempts) else { break };
                tokio::time::sleep(wait).await;
            }
        });
    }

    /// Ends when the server stops and the attempts under way have ended.
    pub(crate) async fn run(self: Arc<Self>, worker: Arc<dyn Worker>) {
        let mut running = FuturesUnordered::new();
        loop {
            let wait = match self.claim_due(JOBS_AT_ONCE - running.len()).await {
                Ok((jobs, wait)) => {
                    running.extend(
                        jobs.into_iter()
                            .map(|job| tokio::spawn(self.clone().attempt(job, worker.clone()))),
                    );
                    wait
                }
                Err(error) => {
                    tracing::debug!("jobs wait for the database: {error}");
                    POLL_INTERVAL
                }
            };
            tokio::select! {
                biased;
                () = self.runtime.stopping.cancelled() => break,
                Some(_) = running.next() => {}
                () = self.added.notified() => {}
                () = tokio::time::sleep(wait) => {}
            }
        }
        running.count().await;
    }

    /// Returns the jobs that were claimed, and how long to wait before looking again.
    async fn claim_due(&self, room: usize) -> Result<(Vec<Job>, Duration), StoreError> {
        let (store, now) = (&self.runtime.store, self.runtime.now());
        // A read comes first, since a claim is a write even when it finds nothing.
        Ok(match store.next_job_due().await?.filter(|_| room > 0) {
            Some(due) if due <= now => {
                (store.claim_jobs(now, now + CLAIM_LASTS, room).await?, POLL_INTERVAL)
            }
            Some(due) => (Vec::new(), POLL_INTERVAL.min(due.since(now))),
            None => (Vec::new(), POLL_INTERVAL),
        })
    }

    async fn attempt(self: Arc<Self>, job: Job, worker: Arc<dyn Worker>) {
        let outcome = match job.kind.as_str() {
            Alert::JOB_KIND => {
                let pushed = self.branch_into_pushes(&job).await;
                self.post_alert(&job).await.and(pushed)
            }
            events::JOB_KIND => self.post_event(&job).await,
            push::JOB_KIND => self.push(&job).await,
            _ => worker.attempt(&job).await,
        };
        let retry_in = outcome.err().and_then(|error| {
            let cause = match &error {
                JobError::Again(wait) => return Some(*wait),
                JobError::Failed(cause) => cause,
                JobError::Unreadable => "this release cannot read it",
            };
            let wait = retry_wait(job.attempts);
            match wait {
                Some(_) => tracing::warn!(kind = job.kind, "a job will be tried again: {cause}"),
                None => tracing::error!(kind = job.kind, "gave up on a job: {cause}"),
            }
            wait
        });
        let Runtime { store, clock, stopping, .. } = &*self.runtime;
        let record = async || match retry_in {
            Some(wait) => store.postpone_job(&job.key, clock.now() + wait).await,
            None => store.finish_job(&job.key).await,
        };
        if let Err(error) = until_available(stopping, &record).await {
            tracing::warn!(kind = job.kind, "a job may be done twice: {error}");
        }
    }
}

/// `None` once the job has had all its attempts.
pub(crate) fn retry_wait(attempts: u32) -> Option<Duration> {
    let step = (attempts as usize).clamp(1, RETRY_WAITS_SECONDS.len()) - 1;
    (attempts < MOST_ATTEMPTS).then(|| Duration::from_secs(RETRY_WAITS_SECONDS[step]))
}

#[test]
fn a_job_is_tried_again_at_once_and_then_for_about_a_day() {
    assert_eq!(retry_wait(1), Some(Duration::from_secs(1)));
    let total: Duration = (1..).map_while(retry_wait).sum();
    assert_eq!(total.as_secs().div_ceil(3600), 24);
}
