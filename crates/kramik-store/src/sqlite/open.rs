//! Opens the database file: one process at a time, and never one from a newer version.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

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

/// The name of the log or the index that SQLite keeps beside a database.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Claims the database for this process, under whatever name it is reached, and creates it if need
/// be. Returns its real path, and a file that holds the claim while it is open.
pub fn lock(path: &Path) -> Result<(PathBuf, File), OpenError> {
    // Only if it is missing, since closing the file would drop this process's SQLite locks on it.
    if !path.try_exists()? {
        create_private(path)?;
    }
    let path = path.canonicalize()?;
    let lock = create_private(&path.with_added_extension("lock"))?;
    lock.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => OpenError::InUse,
        TryLockError::Error(error) => error.into(),
    })?;
    if is_open_under_another_name(&path)? {
        return Err(OpenError::InUse);
    }
    Ok((path, lock))
}

/// A hard link or a bind mount has a lock file of its own, but SQLite's locks are on the database
/// itself. A reader under this same name, which keeps an index beside it, is no obstacle.
fn is_open_under_another_name(path: &Path) -> Result<bool, OpenError> {
    #[cfg(unix)]
    let has_one_name = std::os::unix::fs::MetadataExt::nlink(&path.metadata()?) == 1;
    #[cfg(not(unix))]
    let has_one_name = true;
    if has_one_name && beside(path, "-shm").exists() {
        return Ok(false);
    }
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_millis(500))?;
    let alone = connection
        .execute_batch("PRAGMA locking_mode = EXCLUSIVE; SELECT count(*) FROM sqlite_schema");
    Ok(alone.is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)))
}

/// Migrates the database to the latest format. The returned file holds the lock while it is open.
pub fn writer(path: &Path) -> Result<(Connection, File), OpenError> {
    writer_of_format(path, MIGRATIONS.len())
}

/// As [`writer`], but migrates no further than `format`.
pub fn writer_of_format(path: &Path, format: usize) -> Result<(Connection, File), OpenError> {
    let (path, lock) = lock(path)?;
    let applied = format_version(&reader(&path)?)?;

    let mut connection = Connection::open(&path)?;
    connection.busy_timeout(Duration::from_secs(2))?;
    connection.set_prepared_statement_cache_capacity(128);
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "synchronous", "FULL")?;
    // Overwrites deleted text, so that an unsent or erased message does not linger in the file.
    connection.pragma_update(None, "secure_delete", "ON")?;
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
