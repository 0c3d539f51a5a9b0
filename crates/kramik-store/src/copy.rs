//! Copies a whole installation: to a file as a backup, and from a file into PostgreSQL.
//!
//! Both functions block. `progress` is told the rows copied so far, and the rows in all.

use std::path::{Path, PathBuf};

use crate::postgres::{self, Session};
use crate::sql::{Sql, Value, values};
use crate::sqlite::open;
use crate::{Location, OpenError, PostgresUrl, Result, StoreError};

const ROWS_PER_INSERT: usize = 256;
/// These tables describe the running servers, and mean nothing in a copy.
const NOT_COPIED: [&str; 4] = ["nodes", "leases", "probes", "account_shops"];
/// A copy may take long, and needs no timeout, since no node waits for its locks.
const NO_TIMEOUTS: &str = "SET idle_in_transaction_session_timeout = 0; SET statement_timeout = 0";

#[derive(Debug, thiserror::Error)]
pub enum CopyError {
    #[error("{} exists already, and is left as it is", .0.display())]
    Exists(PathBuf),
    #[error("there is no Kramik database at {0}")]
    NoSource(String),
    #[error("the target already holds data in its table {0}; give an empty database")]
    NotEmpty(String),
    #[error("that is the database itself; name a backup of it")]
    SameFile,
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub(crate) type Progress<'a> = &'a dyn Fn(u64, u64);
type Copied = std::result::Result<(), CopyError>;

/// Writes the store, as it stands at one moment, to a new SQLite file. Servers can run meanwhile.
pub fn backup(from: &Location, to: &Path, progress: Progress<'_>) -> Copied {
    if to.exists() {
        return Err(CopyError::Exists(to.to_owned()));
    }
    // A file under the final name is always a whole backup.
    let partial = to.with_added_extension("partial");
    let _ = std::fs::remove_file(&partial);
    let written = match from {
        Location::Sqlite(path) => snapshot_file(path, &partial),
        Location::Postgres(url) => snapshot_postgres(url, &partial, progress),
    };
    let _ = std::fs::remove_file(partial.with_added_extension("lock"));
    let renamed = written.and_then(|()| {
        std::fs::File::open(&partial)?.sync_all()?;
        Ok(std::fs::rename(&partial, to)?)
    });
    renamed.inspect_err(|_| drop(std::fs::remove_file(&partial)))
}

pub(crate) fn require_file(path: &Path) -> Copied {
    let has_tables = path.is_file() && open::format_version(&open::reader(path)?)? > 0;
    has_tables.then_some(()).ok_or_else(|| CopyError::NoSource(path.display().to_string()))
}

pub(crate) fn snapshot_file(from: &Path, to: &Path) -> Copied {
    require_file(from)?;
    open::create_private(to)?;
    open::reader(from)?.execute("VACUUM INTO ?1", [to.to_string_lossy()])?;
    Ok(())
}

fn snapshot_postgres(from: &PostgresUrl, to: &Path, progress: Progress<'_>) -> Copied {
    let mut source = Session::connect(from)?;
    source.script(NO_TIMEOUTS)?;
    source.script("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?;
    let format = postgres::format_version(&mut source)?;
    if format == 0 {
        return Err(CopyError::NoSource(from.to_string()));
    }
    // In the source's own format, so that a backup made before an upgrade suits the older release.
    let (mut file, _lock) = open::writer_of_format(to, format)?;
    let transaction = file.transaction()?;
    copy(&tables(&mut &*transaction)?, &mut source, &mut &*transaction, progress)?;
    Ok(transaction.commit()?)
}

/// Copies a SQLite file into an empty PostgreSQL database, in one transaction. The file is refused
/// while a server has it open. It is migrated to the latest format, and not deleted.
pub fn move_to_postgres(from: &Path, to: &PostgresUrl, progress: Progress<'_>) -> Copied {
    require_file(from)?;
    let (file, _lock) = open::writer(from)?;
    let mut target = Session::connect(to)?;
    postgres::migrate(&mut target)?;
    target.script(NO_TIMEOUTS)?;
    target.script("BEGIN")?;
    let tables = tables(&mut &file)?;
    target.script(&format!("LOCK TABLE {}", tables.join(", ")))?;
    let sql: &mut dyn Sql = &mut target;
    for table in &tables {
        if sql.scalar::<i64>(&format!("SELECT 1 FROM {table} LIMIT 1"), values![])?.is_some() {
            return Err(CopyError::NotEmpty(table.clone()));
        }
    }
    copy(&tables, &mut &file, sql, progress)?;
    let numbered: Vec<String> = sql.all(
        "SELECT CAST(table_name AS TEXT) FROM information_schema.columns
         WHERE table_schema = current_schema() AND is_identity = 'YES'",
        values![],
        |row| row.get(0),
    )?;
    for table in numbered.iter().filter(|table| tables.contains(table)) {
        let sequence = format!("pg_get_serial_sequence('{table}', 'id')");
        target.script(&format!("SELECT setval({sequence}, max(id)) FROM {table}"))?;
    }
    Ok(target.script(&format!("COMMIT; ANALYZE {}", tables.join(", ")))?)
}

fn tables(file: &mut dyn Sql) -> Result<Vec<String>> {
    let select = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
    let mut names: Vec<String> = file.all(select, values![], |row| row.get(0))?;
    names.retain(|name| !NOT_COPIED.contains(&name.as_str()));
    Ok(names)
}

/// Both databases were made by the same migrations, so their columns are in the same order.
fn copy(
    tables: &[String],
    from: &mut dyn Sql,
    to: &mut dyn Sql,
    progress: Progress<'_>,
) -> Result<()> {
    let (mut copied, mut total) = (0, 0);
    for table in tables {
        let rows = from.scalar::<i64>(&format!("SELECT count(*) FROM {table}"), values![])?;
        total += rows.unwrap_or_default() as u64;
    }
    for table in tables {
        let (mut batch, mut width) = (Vec::new(), 1);
        from.each(&format!("SELECT * FROM {table}"), values![], &mut |row| {
            width = row.width();
            for column in 0..width {
                batch.push(row.value(column)?.into_owned());
            }
            let is_large =
                |value: &Value<'_>| matches!(value, Value::Bytes(bytes) if bytes.len() > 1024);
            if batch.len() == width * ROWS_PER_INSERT
                || batch.iter().rev().take(width).any(is_large)
            {
                copied += insert(to, table, width, &std::mem::take(&mut batch))?;
                progress(copied, total);
            }
            Ok(())
        })?;
        if !batch.is_empty() {
            copied += insert(to, table, width, &batch)?;
        }
        progress(copied, total);
    }
    Ok(())
}

fn insert(to: &mut dyn Sql, table: &str, width: usize, cells: &[Value<'_>]) -> Result<u64> {
    let marks: Vec<_> = (1..=cells.len()).map(|number| format!("?{number}")).collect();
    let rows: Vec<_> = marks.chunks(width).map(|row| row.join(",")).collect();
    to.execute(&format!("INSERT INTO {table} VALUES ({})", rows.join("),(")), cells)
}
