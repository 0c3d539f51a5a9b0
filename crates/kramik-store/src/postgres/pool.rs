//! A few connections that take tasks from one queue, and reconnect when they must. Writes that have
//! had to wait share a transaction, and so its round trips and its flush.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::errors::Race;
use super::{PostgresUrl, Session};
use crate::queued_write::{Write, queued};
use crate::sql::Sql;
use crate::{Result, StoreError, WhenBusy};

/// The queue's length for each connection. A short queue refuses new work while it can still be done in time; a long
/// one would be full of requests whose senders have given up and tried again.
const TASKS_WAITING: usize = 64;
/// Within the 20 s that Meta allows a webhook, so that Meta gets an error rather than a timeout.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const ATTEMPTS_IN_A_RACE: u32 = 16;

const TASKS_AT_ONCE: usize = 16;
/// Shared transactions lock conversations in no fixed order. So one that waits for a lock gives up
/// long before the server would look for a deadlock, and its writes are made one by one.
const BEGIN_SHARED: &str = "BEGIN; SET LOCAL lock_timeout = '50ms'";

enum Task {
    Read(Box<dyn FnOnce(&mut LazySession) + Send>),
    Write(Box<dyn Write>),
}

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
            std::thread::Builder::new().name("kramik-postgres".into()).spawn(move || {
                let mut tasks = Vec::new();
                while queue.lock().blocking_recv_many(&mut tasks, TASKS_AT_ONCE) > 0 {
                    let mut writes = Vec::new();
                    for task in tasks.drain(..) {
                        match task {
                            Task::Read(read) => read(&mut connection),
                            Task::Write(write) => writes.push(write),
                        }
                    }
                    connection.write_all(writes);
                }
            })?;
        }
        Ok(Self { tasks })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(WhenBusy::Wait, |caller| {
            Task::Read(Box::new(move |connection| {
                if !caller.is_closed() {
                    let _ = caller.send(connection.with_reconnect(|session| work(session)));
                }
            }))
        })
        .await
    }

    pub(crate) async fn write<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run(when_busy, |caller| Task::Write(queued(work, caller))).await
    }

    async fn run<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        task: impl FnOnce(oneshot::Sender<Result<T>>) -> Task,
    ) -> Result<T> {
        let (caller, answer) = oneshot::channel();
        let timed_out = || StoreError::Unavailable(format!("no answer within {LONGEST_WAIT:?}"));
        let outcome = async {
            when_busy.enter(&self.tasks).await?.send(task(caller));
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
    pub fn with_reconnect<T>(
        &mut self,
        mut work: impl FnMut(&mut Session) -> Result<T>,
    ) -> Result<T> {
        let was_connected = self.session.is_some();
        match self.once(&mut work) {
            Err(_) if was_connected && self.session.is_none() => self.once(&mut work),
            outcome => outcome,
        }
    }

    fn once<T>(&mut self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let mut session = self.session.take().map_or_else(|| Session::connect(&self.url), Ok)?;
        session.race = None;
        let outcome = work(&mut session);
        // After an outage the connection is dropped, in case its server has become a read-only replica.
        if session.race.is_some() || !matches!(outcome, Err(StoreError::Unavailable(_))) {
            self.session = Some(session);
        }
        outcome
    }

    fn write_all(&mut self, mut writes: Vec<Box<dyn Write>>) {
        // A caller that has timed out has been told to try again.
        writes.retain(|it| it.has_caller());
        if writes.len() > 1 {
            let ran = self.once(|session| {
                session.script(BEGIN_SHARED)?;
                Ok(writes.iter_mut().all(|it| it.run(session).is_none()))
            });
            match ran {
                Ok(true) => {
                    let committed = self.once(|session| session.script("COMMIT"));
                    return writes.into_iter().for_each(|it| it.answer(committed.clone()));
                }
                Ok(false) => drop(self.once(|session| session.script("ROLLBACK"))),
                Err(_) => self.session = None,
            }
        }
        for mut write in writes.into_iter().filter(|it| it.has_caller()) {
            let committed = self.transact(&mut *write);
            write.answer(committed);
        }
    }

    /// Makes the write in a transaction, and again for as long as it loses races.
    fn transact(&mut self, write: &mut dyn Write) -> Result<()> {
        let mut last_race = None;
        for _ in 0..ATTEMPTS_IN_A_RACE {
            let outcome = self.with_reconnect(|session| {
                session.script("BEGIN")?;
                write.run(session).cloned().map_or(Ok(()), Err)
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
