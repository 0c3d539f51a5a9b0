//! A write that waits for a transaction, which it may share with others.

use tokio::sync::oneshot;

use crate::sql::Sql;
use crate::{Result, StoreError};

pub(crate) trait Write: Send {
    /// Runs the write and keeps its outcome for [`Write::answer`]. Returns its error, if any.
    fn run(&mut self, sql: &mut dyn Sql) -> Option<&StoreError>;
    /// Gives the caller the write's own outcome, or the transaction's failure.
    fn answer(self: Box<Self>, committed: Result<()>);
    fn has_caller(&self) -> bool;
}

struct QueuedWrite<F, T> {
    work: F,
    outcome: Option<Result<T>>,
    caller: oneshot::Sender<Result<T>>,
}

pub(crate) fn queued<T: Send + 'static>(
    work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    caller: oneshot::Sender<Result<T>>,
) -> Box<dyn Write> {
    Box::new(QueuedWrite { work, outcome: None, caller })
}

impl<F: Fn(&mut dyn Sql) -> Result<T> + Send, T: Send> Write for QueuedWrite<F, T> {
    fn run(&mut self, sql: &mut dyn Sql) -> Option<&StoreError> {
        self.outcome.insert((self.work)(sql)).as_ref().err()
    }

    fn answer(self: Box<Self>, committed: Result<()>) {
        let Self { outcome, caller, .. } = *self;
        let outcome = committed
            .and_then(|()| outcome.expect("a transaction commits only after all its writes ran"));
        // A caller that has gone away still had its write made.
        let _ = caller.send(outcome);
    }

    fn has_caller(&self) -> bool {
        !self.caller.is_closed()
    }
}
