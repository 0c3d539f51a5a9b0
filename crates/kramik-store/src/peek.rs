//! Reads a shop from a database that a server may be using. Nothing is created, written or locked.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::postgres::{self, Session};
use crate::sql::Sql;
use crate::sqlite::open;
use crate::tables::{catalogues, fingerprints, orders, settings};
use crate::{Location, OpenError, Sold, StoredCatalogue, StoredFingerprint, StoredSettings};

/// `None` if there is no database yet, or the shop is not in it. This blocks.
pub fn peek_at_shop(
    location: &Location,
    shop: &str,
) -> Result<Option<(StoredCatalogue, Sold)>, OpenError> {
    peek(location, 1, |sql| {
        let stored = catalogues::catalogue(sql, shop)?;
        stored.map(|stored| Ok((stored, orders::sold(sql, shop)?))).transpose()
    })
}

/// This blocks.
pub fn peek_at_fingerprints(
    location: &Location,
    shop: &str,
) -> Result<Vec<StoredFingerprint>, OpenError> {
    peek(location, 2, |sql| fingerprints::of_shop(sql, shop, true))
}

/// This blocks.
pub fn peek_at_settings(location: &Location) -> Result<StoredSettings, OpenError> {
    peek(location, 2, settings::all)
}

/// Gives the default if there is no database of at least that format.
fn peek<T: Default>(
    location: &Location,
    first_format: usize,
    read: impl FnOnce(&mut dyn Sql) -> crate::Result<T>,
) -> Result<T, OpenError> {
    let read = |version, sql: &mut dyn Sql| {
        Ok(if version < first_format { T::default() } else { read(sql)? })
    };
    match location {
        Location::Sqlite(path) if !path.is_file() => Ok(T::default()),
        Location::Sqlite(path) => {
            let connection = open_without_log(path)?;
            read(open::format_version(&connection)?, &mut &connection)
        }
        Location::Postgres(url) => {
            let mut session = Session::connect(url)?;
            read(postgres::format_version(&mut session)?, &mut session)
        }
    }
}

/// Opens the file without creating a write-ahead log, as an ordinary reader would. If there is no
/// log, no server has the file open, so it is safe to read as immutable.
fn open_without_log(path: &Path) -> Result<Connection, OpenError> {
    let path = path.canonicalize()?;
    Ok(match url::Url::from_file_path(&path) {
        Ok(url) if !open::beside(&path, "-wal").exists() => Connection::open_with_flags(
            format!("{url}?immutable=1"),
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
        )?,
        _ => open::reader(&path)?,
    })
}
