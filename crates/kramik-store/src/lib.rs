//! Kramik's tables, on SQLite or PostgreSQL.
//!
//! The store is the truth: whatever lives in memory can be dropped and read again from here.
//! Every query is written once, in `tables`, in the SQL that both databases share. The two
//! backends only run those queries: SQLite on one writer with group commit, PostgreSQL on a pool.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise, though the data that it writes is.

mod copy;
mod damage;
mod health;
mod inspect;
mod migrations;
mod peek;
mod postgres;
mod queued_write;
mod records;
mod restore;
mod sql;
mod sqlite;
mod tables;

use std::path::PathBuf;

pub use copy::{CopyError, backup, move_to_postgres};
pub use damage::check_for_damage;
pub use health::Failures;
pub use inspect::{Format, Inspection, inspect, is_open_database, is_read_only};
pub use migrations::OpenError;
pub use peek::{peek_at_fingerprints, peek_at_settings, peek_at_shop};
pub use postgres::{Heartbeat, LEASE, NodeEvent, Nodes, PostgresUrl, notifications_arrive};
pub use records::*;
pub use restore::{RestorePlan, Restored, RestoredShop, restore};
use sql::Sql;
pub use tables::catalogues::{CatalogueWrite, SeenFile, Sheet, StoredCatalogue};
pub use tables::customer_files::CustomerFile;
pub use tables::exports::Export;
pub use tables::fingerprints::{FingerprintsStamp, StoredFingerprint};
pub use tables::history::{ChatSummary, History, ListPlace, Talk};
pub use tables::latest::Latest;
pub use tables::logins::{Login, Reach, Session};
pub use tables::missed::StoredMissed;
pub use tables::orders::OrderRequestKey;
pub use tables::push::PushSubscription;
pub use tables::sales::Sale;
pub use tables::settings::{SettingRow, StoredSettings};
pub use tables::shop_front::PhotoFailure;

/// How many parts and unread entries a conversation may hold before a new reply is refused.
pub const MOST_WAITING: i64 = 1000;

/// Why a call failed, divided by what the caller does next.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// Another writer changed the row first, and nothing was changed. Read the row again.
    #[error("it has changed since it was read")]
    Conflict,
    /// Another node leases the account now, and nothing was changed. Leave it to that node.
    #[error("another node has taken the account over")]
    LeaseLost,
    /// Try again later. A write that lost its connection may have been made all the same.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The database will never take this write, as when it breaks a constraint. Nothing was changed.
    #[error("the database refused the write: {0}")]
    Refused(String),
    /// A stored row cannot be read, so trying again will not help. Nothing was changed.
    #[error("stored data cannot be read: {0}")]
    Corrupt(String),
    /// A table is missing or its pages are broken, which only the operator can mend. Nothing was changed.
    #[error("the database is damaged: {0}")]
    Damaged(String),
}

impl StoreError {
    /// Whether the fault is the database's as a whole, so that many calls fail alike.
    pub fn is_widespread(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Damaged(_))
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone, Debug)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<PostgresUrl>),
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(url) => url.fmt(f),
        }
    }
}

/// An open database. A write is durable when its call returns.
pub struct Store {
    backend: Backend,
    location: Location,
    health: health::Health,
}

enum Backend {
    Sqlite(sqlite::Sqlite),
    Postgres { pool: postgres::Pool, nodes: Box<Nodes> },
}

impl Backend {
    async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::Sqlite(sqlite) => sqlite.read(work).await,
            Self::Postgres { pool, .. } => pool.read(work).await,
        }
    }

    async fn write<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::Sqlite(sqlite) => sqlite.writer.write(when_busy, work).await,
            Self::Postgres { pool, .. } => pool.write(when_busy, work).await,
        }
    }
}

/// What to do when too many writes are waiting.
#[derive(Clone, Copy)]
enum WhenBusy {
    Wait,
    Refuse,
}

impl WhenBusy {
    async fn enter<T>(
        self,
        queue: &tokio::sync::mpsc::Sender<T>,
    ) -> Result<tokio::sync::mpsc::Permit<'_, T>> {
        let place = match self {
            Self::Wait => queue.reserve().await.ok(),
            Self::Refuse => queue.try_reserve().ok(),
        };
        place.ok_or_else(|| StoreError::Unavailable("too many writes are waiting".into()))
    }
}

impl Store {
    /// Creates the tables if need be, and brings an older format up to date.
    pub async fn open(location: &Location) -> std::result::Result<Self, OpenError> {
        let backend = match location {
            Location::Sqlite(path) => Backend::Sqlite(sqlite::Sqlite::open(path)?),
            Location::Postgres(url) => Backend::Postgres {
                pool: postgres::open(url).await?,
                nodes: Nodes::new(url)?.into(),
            },
        };
        Ok(Self { backend, location: location.clone(), health: health::Health::default() })
    }

    /// Leases and node messages. `None` on SQLite, which only one process can use.
    pub fn nodes(&self) -> Option<&Nodes> {
        match &self.backend {
            Backend::Sqlite(_) => None,
            Backend::Postgres { nodes, .. } => Some(nodes),
        }
    }

    /// The id that this node's leases carry. `None` on SQLite, which has no leases.
    fn node_id(&self) -> Option<String> {
        self.nodes().map(|nodes| nodes.own_id().to_owned())
    }

    /// Runs queries that change nothing. On PostgreSQL, they may see writes that commit between them.
    async fn read<T: Send + 'static>(
        &self,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.backend.read(work).await;
        self.health.note(&outcome);
        outcome
    }

    /// Runs `work` in a transaction. If it returns an error, nothing that it wrote is kept.
    ///
    /// `work` can run more than once: after it lost a race on PostgreSQL, or after another write in
    /// its batch failed.
    async fn write<T: Send + 'static>(
        &self,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.write_or(WhenBusy::Wait, work).await
    }

    async fn write_or<T: Send + 'static>(
        &self,
        when_busy: WhenBusy,
        work: impl Fn(&mut dyn Sql) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.backend.write(when_busy, work).await;
        self.health.note_write(&outcome);
        outcome
    }
}
