//! The shared backend: PostgreSQL, which also does all the coordination between nodes.

mod errors;
mod messages;
mod nodes;
mod pool;
mod session;
mod url;

pub use messages::{NodeEvent, notifications_arrive};
pub use nodes::{Heartbeat, LEASE, Nodes};
pub use pool::Pool;
pub use session::Session;
pub use url::PostgresUrl;

use crate::migrations::{MIGRATIONS, OpenError, for_postgres};
use crate::sql::{Sql, values};

/// "KRMK". Under this advisory lock, nodes that start together migrate one at a time.
const MIGRATION_LOCK: i64 = 0x4b52_4d4b;

pub async fn open(url: &PostgresUrl) -> Result<Pool, OpenError> {
    let owned = url.clone();
    let migrated = tokio::task::spawn_blocking(move || migrate(&mut Session::connect(&owned)?));
    migrated.await.map_err(std::io::Error::other)??;
    Ok(Pool::start(url, url.pool_size)?)
}

pub fn migrate(session: &mut Session) -> Result<(), OpenError> {
    session.script(&format!(
        "BEGIN; SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
    ))?;
    let applied = format_version(session)?;
    if applied == 0 {
        session.script(
            "CREATE TABLE kramik_format (version BIGINT NOT NULL); INSERT INTO kramik_format VALUES (0)",
        )?;
    }
    for migration in &MIGRATIONS[applied..] {
        session.script(&for_postgres(migration))?;
        session.script("UPDATE kramik_format SET version = version + 1")?;
    }
    Ok(session.script("COMMIT")?)
}

pub fn format_version(sql: &mut dyn Sql) -> Result<usize, OpenError> {
    let tables: Vec<String> = sql.all(
        "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()",
        values![],
        |row| row.get(0),
    )?;
    let has = |name| tables.iter().any(|table| table == name);
    if !has("kramik_format") {
        let would_clash = has("conversations") || has("orders") || has("inbox");
        return if would_clash { Err(OpenError::Foreign) } else { Ok(0) };
    }
    match sql.scalar::<u32>("SELECT version FROM kramik_format", values![])? {
        Some(found) if found as usize > MIGRATIONS.len() => Err(OpenError::Newer { found }),
        Some(found) => Ok(found as usize),
        None => Err(OpenError::Foreign),
    }
}
