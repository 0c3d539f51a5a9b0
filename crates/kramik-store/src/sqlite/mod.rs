//! The embedded backend: SQLite in WAL mode, with one writer and a few readers.

pub mod open;
mod writer;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, params_from_iter};
use tokio::sync::Semaphore;
use writer::Writer;

use crate::sql::{Row, Sql, Value};
use crate::{OpenError, Result, StoreError};

const READERS: usize = 4;

pub struct Sqlite {
    readers: Arc<Mutex<Vec<Connection>>>,
    free_readers: Arc<Semaphore>,
    pub writer: Writer,
}

impl Sqlite {
    pub fn open(path: &Path) -> std::result::Result<Self, OpenError> {
        let (connection, lock) = open::writer(path)?;
        let readers = (0..READERS).map(|_| open::reader(path)).collect::<rusqlite::Result<_>>()?;
        Ok(Self {
            readers: Arc::new(Mutex::new(readers)),
            free_readers: Arc::new(Semaphore::new(READERS)),
            writer: Writer::start(connection, lock)?,
        })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let permit = self.free_readers.clone().acquire_owned().await;
        let readers = self.readers.clone();
        let task = tokio::task::spawn_blocking(move || {
            let mut connection =
                readers.lock().pop().expect("there is a free connection for each permit");
            // One transaction takes the file's locks once, however many queries follow.
            let outcome = connection
                .transaction()
                .map_err(StoreError::from)
                .and_then(|snapshot| work(&mut &*snapshot));
            readers.lock().push(connection);
            drop(permit);
            outcome
        });
        task.await.map_err(|error| StoreError::Unavailable(error.to_string()))?
    }
}

/// Closes the readers first, because only a writer that closes last folds the WAL into the file.
impl Drop for Sqlite {
    fn drop(&mut self) {
        // A read goes on running after its caller has been cancelled.
        while self.free_readers.available_permits() < READERS {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.readers.lock().clear();
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        let cause = error.to_string();
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(cause),
            _ if cause.starts_with("no such table") => Self::Damaged(cause),
            // `Unknown` is SQLITE_ERROR, a fault in the statement. With no code, the driver refused.
            Some(
                ErrorCode::ConstraintViolation
                | ErrorCode::TooBig
                | ErrorCode::TypeMismatch
                | ErrorCode::Unknown,
            )
            | None => Self::Refused(cause),
            Some(_) => Self::Unavailable(cause),
        }
    }
}

/// For a write with `RETURNING`, SQLite copies each page that it changes, so as to undo that one
/// statement. `OR FAIL` spares the copies, since the writer undoes the whole transaction anyway.
fn respelt(sql: &str) -> Cow<'_, str> {
    match sql.split_once(' ') {
        Some((verb @ ("INSERT" | "UPDATE"), rest)) => format!("{verb} OR FAIL {rest}").into(),
        _ if sql.contains(" ILIKE ") => sql.replace(" ILIKE ", " LIKE ").into(),
        _ => sql.into(),
    }
}

impl Sql for &Connection {
    fn execute(&mut self, sql: &str, values: &[Value<'_>]) -> Result<u64> {
        Ok(self.prepare_cached(sql)?.execute(params_from_iter(values))? as u64)
    }

    fn each(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        take: &mut dyn FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.prepare_cached(&respelt(sql))?;
        let mut rows = statement.query(params_from_iter(values))?;
        while let Some(row) = rows.next()? {
            take(row)?;
        }
        Ok(())
    }
}

impl Row for rusqlite::Row<'_> {
    fn width(&self) -> usize {
        self.as_ref().column_count()
    }

    fn value(&self, column: usize) -> Result<Value<'_>> {
        Ok(match self.get_ref(column)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => Value::Integer(number),
            ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
            ValueRef::Real(_) => return Err(StoreError::Corrupt("a fraction is stored".into())),
        })
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
        }))
    }
}
