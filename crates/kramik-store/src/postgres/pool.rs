//! A few connections that take jobs from one queue, and connect again when they must.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::errors::Race;
use super::{PostgresUrl, Session};
use crate::sql::Sql;
use crate::{Result, StoreError, WhenBusy};

/// For each connection. A short queue refuses new work while it can still be done in time; a long
/// one would be full of requests whose senders have given up and tried again.
const JOBS_WAITING: usize = 64;
/// Inside the 20 s in which Meta wants its answer, so that it gets a refusal and not silence.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const ATTEMPTS_IN_A_RACE: u32 = 16;

type Job = Box<dyn FnOnce(&mut Link) + Send>;

pub struct Pool {
    jobs: mpsc::Sender<Job>,
}

/// A connection, made when it is first needed.
pub(super) struct Link {
    url: PostgresUrl,
    session: Option<Session>,
}

impl Pool {
    pub fn start(url: &PostgresUrl, size: usize) -> std::io::Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job>(JOBS_WAITING * size);
        let queue = Arc::new(Mutex::new(queue));
        for _ in 0..size {
            let (queue, mut link) = (queue.clone(), Link::new(url));
            let next = move || queue.lock().blocking_recv();
            std::thread::Builder::new().name("kramik-postgres".into()).spawn(move || {
                std::iter::from_fn(next).for_each(|job| job(&mut link));
            })?;
        }
        Ok(Self { jobs })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(WhenBusy::Wait, move |link| link.repeatably(|session| work(session))).await
    }

    pub(crate) async fn write<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(when_busy, move |link| link.transact(&work)).await
    }

    async fn run<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        job: impl FnOnce(&mut Link) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (caller, answer) = oneshot::channel();
        let job: Job = Box::new(move |link| {
            if !caller.is_closed() {
                let _ = caller.send(job(link));
            }
        });
        let silence = || StoreError::Unavailable(format!("no answer within {LONGEST_WAIT:?}"));
        let outcome = async {
            when_busy.enter(&self.jobs).await?.send(job);
            answer.await.map_err(|_| silence())?
        };
        tokio::time::timeout(LONGEST_WAIT, outcome).await.map_err(|_| silence())?
    }
}

impl Link {
    pub fn new(url: &PostgresUrl) -> Self {
        Self { url: url.clone(), session: None }
    }

    /// For work that is safe to do twice. A connection that was lost while it lay idle shows that
    /// only when it is used, so the work gets a second try on a new one.
    pub fn repeatably<T>(&mut self, work: impl Fn(&mut Session) -> Result<T>) -> Result<T> {
        let was_connected = self.session.is_some();
        match self.once(&work) {
            Err(_) if was_connected && self.session.is_none() => self.once(&work),
            outcome => outcome,
        }
    }

    fn once<T>(&mut self, work: impl Fn(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self.session.take().map_or_else(|| Session::connect(&self.url), Ok)?;
        session.race = None;
        let outcome = work(&mut session);
        // After an outage the connection is dropped, in case its server has become a read-only replica.
        if session.race.is_some() || !matches!(outcome, Err(StoreError::Unavailable(_))) {
            self.session = Some(session);
        }
        outcome
    }

    /// Runs `work` in a transaction, and again for as long as it loses races.
    fn transact<T>(&mut self, work: &impl Fn(&mut dyn Sql) -> Result<T>) -> Result<T> {
        let mut last_race = None;
        for _ in 0..ATTEMPTS_IN_A_RACE {
            let outcome = self.repeatably(|session| {
                session.script("BEGIN")?;
                work(session)
            });
            let race = self.session.as_mut().and_then(|session| session.race.take());
            if self.session.is_some() {
                let end = if outcome.is_ok() { "COMMIT" } else { "ROLLBACK" };
                self.once(|session| session.script(end))?;
            }
            match race {
                None => return outcome,
                // A second attempt sees the winner's row. If it hits the same key, there was no race.
                Some(Race::DuplicateKey { key: Some(_) }) if race == last_race => return outcome,
                Some(_) => last_race = race,
            }
        }
        Err(StoreError::Unavailable("too many writes compete for the same rows".into()))
    }
}
