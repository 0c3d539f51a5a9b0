//! Looks for damage in a database. Nothing here writes.

use std::sync::LazyLock;

use kramik_core::inbox::Entry;
use kramik_core::lane::{LaneState, Part};
use kramik_core::order::Order;
use rusqlite::Connection;
use serde::de::DeserializeOwned;

use crate::migrations::MIGRATIONS;
use crate::postgres::{self, Session};
use crate::sql::{Sql, values};
use crate::sqlite::open;
use crate::{Location, OpenError, Result, StoreError};

/// How many of a table's newest rows are read.
const ROWS_SAMPLED: usize = 50;

struct Table {
    name: String,
    /// Without those that hold files, which are too large to read as a test.
    columns: String,
}

/// The tables of each format, from format 1 on.
static FORMATS: LazyLock<Vec<Vec<Table>>> = LazyLock::new(|| {
    let select =
        "SELECT s.name, group_concat(c.name) FROM sqlite_schema s, pragma_table_info(s.name) c
                  WHERE s.type = 'table' AND s.name NOT LIKE 'sqlite%' AND c.type <> 'BLOB'
                  GROUP BY s.name";
    let list = || -> Result<_> {
        let empty = Connection::open_in_memory()?;
        let after = |migration: &&str| {
            empty.execute_batch(migration)?;
            let sql: &mut dyn Sql = &mut &empty;
            sql.all(select, values![], |row| Ok(Table { name: row.get(0)?, columns: row.get(1)? }))
        };
        MIGRATIONS.iter().map(after).collect()
    };
    list().expect("the migrations apply to an empty database")
});

/// Any failure but an outage means that the table is damaged.
pub(crate) fn blame(table: &str, error: StoreError) -> StoreError {
    match error {
        StoreError::Damaged(cause) | StoreError::Refused(cause) | StoreError::Corrupt(cause) => {
            StoreError::Damaged(format!("the table {table}: {cause}"))
        }
        other => other,
    }
}

/// How many of a table's newest rows hold JSON that cannot be read.
struct Sample {
    table: &'static str,
    rows: usize,
    unreadable: usize,
}

impl Sample {
    fn take<T: DeserializeOwned>(
        sql: &mut dyn Sql,
        table: &'static str,
        json: &str,
    ) -> Result<Self> {
        let select = format!("SELECT {json} FROM {table} ORDER BY id DESC LIMIT {ROWS_SAMPLED}");
        let read = sql.all(&select, values![], |row| Ok(row.json::<T>(0).is_ok()));
        let read = read.map_err(|error| blame(table, error))?;
        Ok(Self { table, rows: read.len(), unreadable: read.iter().filter(|ok| !**ok).count() })
    }

    fn refusal(&self) -> StoreError {
        let Self { table, rows, unreadable } = self;
        let cause = format!("{unreadable} of its newest {rows} rows cannot be read");
        blame(table, StoreError::Corrupt(cause))
    }
}

/// Reads a row of every table, and the newest rows of those that conversations depend on.
fn samples(sql: &mut dyn Sql, format: usize) -> Result<[Sample; 4]> {
    for Table { name, columns } in &FORMATS[format - 1] {
        let select = format!("SELECT {columns} FROM {name} LIMIT 1");
        sql.each(&select, values![], &mut |_| Ok(())).map_err(|error| blame(name, error))?;
    }
    Ok([
        Sample::take::<LaneState>(sql, "conversations", "memo_json")?,
        Sample::take::<Entry>(sql, "inbox", "entry_json")?,
        Sample::take::<Part>(sql, "parts", "part_json")?,
        Sample::take::<Order>(sql, "orders", "order_json")?,
    ])
}

/// A quick look, whose cost does not grow with the database. A bad row among good ones passes,
/// since it stops only its own conversation.
pub(crate) fn glance(sql: &mut dyn Sql) -> Result<()> {
    let samples = samples(sql, MIGRATIONS.len())?;
    let ruined = samples.iter().find(|it| it.rows > 0 && it.unreadable == it.rows);
    ruined.map_or(Ok(()), |sample| Err(sample.refusal()))
}

/// Reads every table whole, and fails at the first damage to its pages. This blocks.
pub(crate) fn check_pages(location: &Location) -> std::result::Result<(), OpenError> {
    with_connection(location, |sql, format| {
        for Table { name, .. } in &FORMATS[format - 1] {
            let verdict = match location {
                Location::Sqlite(_) => {
                    let check = format!("PRAGMA integrity_check({name})");
                    sql.all(&check, values![], |row| row.get::<String>(0))
                }
                Location::Postgres(_) => {
                    let count = format!("SELECT count(*) FROM {name}");
                    sql.scalar::<i64>(&count, values![]).map(|_| Vec::new())
                }
            };
            let findings = verdict.map_err(|error| blame(name, error))?;
            if let Some(fault) = findings.iter().find(|finding| *finding != "ok") {
                let first_fault = fault.lines().find(|line| !line.starts_with("***"));
                return Err(blame(name, StoreError::Damaged(first_fault.unwrap_or(fault).into())));
            }
        }
        Ok(())
    })
}

/// Fails if a table is missing or damaged, or any of the newest rows cannot be read. This blocks
/// while it reads the whole database, and is safe while servers run.
pub fn check_for_damage(location: &Location) -> std::result::Result<(), OpenError> {
    with_connection(location, |sql, format| {
        let samples = samples(sql, format)?;
        samples.iter().find(|it| it.unreadable > 0).map_or(Ok(()), |it| Err(it.refusal()))
    })?;
    check_pages(location)
}

/// Gives `work` the database's format, unless it has no tables yet. The connection is a new one,
/// since an old one may remember pages as they were before the damage.
fn with_connection(
    location: &Location,
    work: impl Fn(&mut dyn Sql, usize) -> Result<()>,
) -> std::result::Result<(), OpenError> {
    let unless_empty = |format, sql: &mut dyn Sql| match format {
        0 => Ok(()),
        format => Ok(work(sql, format)?),
    };
    match location {
        Location::Sqlite(path) => {
            let connection = open::reader(path)?;
            unless_empty(open::format_version(&connection)?, &mut &connection)
        }
        Location::Postgres(url) => {
            let mut session = Session::connect(url)?;
            session.script("SET statement_timeout = 0")?;
            unless_empty(postgres::format_version(&mut session)?, &mut session)
        }
    }
}
