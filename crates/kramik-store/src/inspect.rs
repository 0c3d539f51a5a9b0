//! Looks at a database that a server may be using: no lock, no migration and no write.

use std::path::Path;

use kramik_core::AccountId;
use rusqlite::{Connection, MAIN_DB, OpenFlags};

use crate::migrations::MIGRATIONS;
use crate::postgres::{self, Session};
use crate::sql::Sql;
use crate::sqlite::open;
use crate::{Location, OpenError, RenewedToken, tables};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// There are no tables yet, or no file.
    Empty,
    Older,
    Current,
}

pub struct Inspection {
    pub format: Format,
    pub renewed_tokens: Vec<(AccountId, RenewedToken)>,
}

/// Blocks. Refuses the same databases as [`Store::open`](crate::Store::open), except one in use.
pub fn inspect(location: &Location) -> Result<Inspection, OpenError> {
    match location {
        Location::Sqlite(path) if !path.try_exists()? => {
            Ok(Inspection { format: Format::Empty, renewed_tokens: Vec::new() })
        }
        Location::Sqlite(path) => {
            let connection = open::reader(path)?;
            read(open::format_version(&connection)?, &mut &connection)
        }
        Location::Postgres(url) => {
            let mut session = Session::connect(url)?;
            read(postgres::format_version(&mut session)?, &mut session)
        }
    }
}

/// Only SQLite may open the file. Closing it any other way would drop this process's locks on it,
/// and the next program to open it would then delete the running server's log.
pub fn is_read_only(path: &Path) -> Result<bool, OpenError> {
    let open = || Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
    Ok(path.try_exists()? && open()?.is_readonly(MAIN_DB)?)
}

/// Whether the file is a database in use, or its index, which nothing but SQLite may open.
pub fn is_open_database(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| {
        open::beside(&path, "-shm").exists() || path.to_string_lossy().ends_with("-shm")
    })
}

fn read(version: usize, sql: &mut dyn Sql) -> Result<Inspection, OpenError> {
    let format = match version {
        0 => return Ok(Inspection { format: Format::Empty, renewed_tokens: Vec::new() }),
        older if older < MIGRATIONS.len() => Format::Older,
        _ => Format::Current,
    };
    Ok(Inspection { format, renewed_tokens: tables::tokens::all(sql)? })
}
