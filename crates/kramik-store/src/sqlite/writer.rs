//! The one thread that writes to SQLite. It puts all waiting writes in one transaction, so that they
//! share one flush to disk, and answers each only after that flush.
//!
//! A savepoint for each write would slow them all. Instead, a write that fails half made rolls the
//! transaction back, and the writes before it run again without it.

use std::fs::File;
use std::thread::JoinHandle;

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::{mpsc, oneshot};

use crate::queued_write::{Write, queued};
use crate::sql::Sql;
use crate::{Result, StoreError, WhenBusy};

const QUEUE_LENGTH: usize = 8192;
const WRITES_PER_COMMIT: usize = 1024;
/// Rewriting a file of this size holds other writes up for a few seconds.
const MOST_BYTES_REWRITTEN: i64 = 500_000_000;

enum Task {
    Write(Box<dyn Write>),
    Scrub(oneshot::Sender<Result<()>>),
}

/// Leaves no deleted text in the database or its log.
fn scrub(connection: &Connection) -> Result<()> {
    let size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    // `secure_delete` overwrites a deleted row, but not the copies that page splits left of it.
    if connection.query_row(size, [], |row| row.get::<_, i64>(0))? <= MOST_BYTES_REWRITTEN {
        connection.execute_batch("VACUUM")?;
    }
    match connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        true => Err(StoreError::Unavailable("a reader is using the log".into())),
        false => Ok(()),
    }
}

pub struct Writer {
    writes: Option<mpsc::Sender<Task>>,
    thread: Option<JoinHandle<()>>,
    _lock: File,
}

impl Writer {
    pub fn start(mut connection: Connection, lock: File) -> std::io::Result<Self> {
        let (writes, mut queue) = mpsc::channel(QUEUE_LENGTH);
        let thread = std::thread::Builder::new().name("kramik-writer".into()).spawn(move || {
            let mut tasks = Vec::new();
            while queue.blocking_recv_many(&mut tasks, WRITES_PER_COMMIT) > 0 {
                let mut batch = Vec::with_capacity(tasks.len());
                for task in tasks.drain(..) {
                    match task {
                        Task::Write(write) => batch.push(write),
                        Task::Scrub(caller) => drop(caller.send(scrub(&connection))),
                    }
                }
                commit(&mut connection, batch);
            }
        })?;
        Ok(Self { writes: Some(writes), thread: Some(thread), _lock: lock })
    }

    pub(crate) async fn write<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.submit(when_busy, |caller| Task::Write(queued(work, caller))).await
    }

    pub async fn scrub(&self) -> Result<()> {
        self.submit(WhenBusy::Wait, Task::Scrub).await
    }

    async fn submit<T>(
        &self,
        when_busy: WhenBusy,
        write: impl FnOnce(oneshot::Sender<Result<T>>) -> Task,
    ) -> Result<T> {
        let stopped = || StoreError::Unavailable("the writer has stopped".into());
        let place = when_busy.enter(self.writes.as_ref().ok_or_else(stopped)?).await?;
        let (caller, answer) = oneshot::channel();
        place.send(write(caller));
        answer.await.map_err(|_| stopped())?
    }
}

/// Runs and answers every write. The writes before a failed one are committed at once, so none runs
/// more than twice, however many fail.
fn commit(connection: &mut Connection, mut batch: Vec<Box<dyn Write>>) {
    while !batch.is_empty() {
        match transact(connection, &mut batch) {
            Ok(Ending::RolledBack { by }) => {
                let later = batch.split_off(by + 1);
                let failed = batch.remove(by);
                commit(connection, std::mem::replace(&mut batch, later));
                failed.answer(Ok(()));
            }
            ending => {
                let committed = ending.map(drop);
                batch.drain(..).for_each(|write| write.answer(committed.clone()));
            }
        }
    }
}

enum Ending {
    Committed,
    /// `by` is the index of the write that failed.
    RolledBack {
        by: usize,
    },
}

/// An error here concerns the whole batch, as a full disk does.
fn transact(connection: &mut Connection, batch: &mut [Box<dyn Write>]) -> Result<Ending> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    for (index, write) in batch.iter_mut().enumerate() {
        let changes_before = transaction.total_changes();
        match write.run(&mut &*transaction) {
            None => {}
            Some(error @ StoreError::Unavailable(_)) => return Err(error.clone()),
            // Most conflicts show before anything is written, and leave nothing to roll back.
            Some(StoreError::Conflict) if transaction.total_changes() == changes_before => {}
            Some(_) => {
                // Unlike `rollback`, this allows for SQLite having rolled back by itself.
                transaction.finish()?;
                return Ok(Ending::RolledBack { by: index });
            }
        }
    }
    transaction.commit()?;
    Ok(Ending::Committed)
}

/// Finishes the queued writes and closes the file before the lock is given up.
impl Drop for Writer {
    fn drop(&mut self) {
        self.writes = None;
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
