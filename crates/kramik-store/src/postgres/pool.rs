//! A few connections that take tasks from one queue, and reconnect when they must.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::errors::Race;
use super::{PostgresUrl, Session};
use crate::sql::Sql;
use crate::{Result, StoreError, WhenBusy};

/// The queue's length for each connection. A short queue refuses new work while it can still be done in time; a long
/// one would be full of requests whose senders have given up and tried again.
const TASKS_WAITING: usize = 64;
/// Within the 20 s that Meta allows a webhook, so that Meta gets an error rather than a timeout.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const ATTEMPTS_IN_A_RACE: u32 = 16;

type Task = Box<dyn FnOnce(&mut LazySession) + Send>;

pub struct Pool {
    tasks: mpsc::Sender<Task>,
}

/// A connection, made when it is first needed.
pub(super) struct LazySession {
    url: PostgresUrl,
    session: Option<Session>,
}

impl Pool {
    pub fn start(url: &PostgresUrl, size: usize) -> std::io::Result<Self> {
        let (tasks, queue) = mpsc::channel::<Task>(TASKS_WAITING * size);
        let queue = Arc::new(Mutex::new(queue));
        for _ in 0..size {
            let (queue, mut connection) = (queue.clone(), LazySession::new(url));
            let next = move || queue.lock().blocking_recv();
            std::thread::Builder::new().name("kramik-postgres".into()).spawn(move || {
                std::iter::from_fn(next).for_each(|task| task(&mut connection));
            })?;
        }
        Ok(Self { tasks })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(WhenBusy::Wait, move |connection| {
            connection.with_reconnect(|session| work(session))
        })
        .await
    }

    pub(crate) async fn write<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(when_busy, move |connection| connection.transact(&work)).await
    }

    async fn run<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        task: impl FnOnce(&mut LazySession) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (caller, answer) = oneshot::channel();
        let task: Task = Box::new(move |connection| {
            if !caller.is_closed() {
                let _ = caller.send(task(connection));
            }
        });
        let timed_out = || StoreError::Unavailable(format!("no answer within {LONGEST_WAIT:?}"));
        let outcome = async {
            when_busy.enter(&self.tasks).await?.send(task);
            answer.await.map_err(|_| timed_out())?
        };
        tokio::time::timeout(LONGEST_WAIT, outcome).await.map_err(|_| timed_out())?
    }
}

impl LazySession {
    pub fn new(url: &PostgresUrl) -> Self {
        Self { url: url.clone(), session: None }
    }

    /// Runs work that is safe to do twice. The loss of an idle connection shows only when it is
    /// used, so in that case the work is tried again on a new connection.
    pub fn with_reconnect<T>(&mut self, work: impl Fn(&mut Session) -> Result<T>) -> Result<T> {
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
            let outcome = self.with_reconnect(|session| {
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
