//! Opens the database file: one process at a time, and never one from a newer version.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::migrations::{MIGRATIONS, OpenError};

/// "KRMK", in the header of every Kramik database.
const APPLICATION_ID: i32 = 0x4b52_4d4b;

/// The database holds customers' messages and renewed tokens, so only its owner may read it.
pub fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

/// Migrates the database to the latest format. The returned file holds the lock while it is open.
pub fn writer(path: &Path) -> Result<(Connection, File), OpenError> {
    writer_of_format(path, MIGRATIONS.len())
}

/// As [`writer`], but migrates no further than `format`.
pub fn writer_of_format(path: &Path, format: usize) -> Result<(Connection, File), OpenError> {
    let lock = create_private(&path.with_added_extension("lock"))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => OpenError::InUse,
        TryLockError::Error(error) => error.into(),
    })?;
    create_private(path)?;
    let applied = format_version(&reader(path)?)?;

    let mut connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(2))?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "FULL")?;
    // Overwrites deleted text, so that an unsent message does not linger in a page that is still in use.
    connection.pragma_update(None, "secure_delete", "FAST")?;
    for (version, migration) in (1_u32..).zip(&MIGRATIONS[..format]).skip(applied) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", version)?;
        transaction.commit()?;
    }
    Ok((connection, lock))
}

pub fn reader(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )
}

pub fn format_version(connection: &Connection) -> Result<usize, OpenError> {
    let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let application: i32 =
        connection.pragma_query_value(None, "application_id", |row| row.get(0))?;
    let tables: u32 =
        connection.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    if application != APPLICATION_ID && (tables > 0 || found > 0) {
        Err(OpenError::Foreign)
    } else if found as usize > MIGRATIONS.len() {
        Err(OpenError::Newer { found })
    } else {
        Ok(found as usize)
    }
}
