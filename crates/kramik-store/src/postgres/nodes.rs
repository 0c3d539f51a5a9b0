//! Which nodes are alive, and which of them leases each account.
//!
//! A lease is a row that names a node, and it holds for as long as that node keeps sending
//! heartbeats. All times are PostgreSQL's, so the nodes' own clocks do not matter.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use kramik_core::AccountId;
use parking_lot::Mutex;
use tokio::sync::mpsc;

use super::messages::{self, NodeEvent, Outbox};
use super::{Pool, PostgresUrl};
use crate::Result;
use crate::sql::{Sql, values};

/// How long a node's leases last after its latest heartbeat.
pub const LEASE: Duration = Duration::from_secs(6);

macro_rules! now {
    () => {
        "CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)"
    };
}

pub struct Nodes {
    own_id: String,
    url: PostgresUrl,
    /// A connection of its own, so that a backlog of writes cannot cost the node its leases.
    connection: Pool,
    outbox: Outbox,
    is_connected: AtomicBool,
    renewed_at: Mutex<Instant>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Heartbeat {
    pub live_nodes: usize,
    pub ours: HashSet<AccountId>,
    /// The accounts leased by other nodes that are alive.
    pub others: HashSet<AccountId>,
}

impl Nodes {
    pub(crate) fn new(url: &PostgresUrl) -> std::io::Result<Self> {
        let own_id = format!("{:016x}", fastrand::u64(..));
        Ok(Self {
            connection: Pool::start(url, 1)?,
            outbox: Outbox::start(url, &own_id)?,
            url: url.clone(),
            is_connected: AtomicBool::new(true),
            renewed_at: Mutex::new(Instant::now()),
            own_id,
        })
    }

    /// This node's id, which is new at every start.
    pub fn own_id(&self) -> &str {
        &self.own_id
    }

    pub(crate) fn is_connected(&self) -> bool {
        self.is_connected.load(Ordering::Relaxed)
    }

    /// Whether the last heartbeat is so old that another node may hold the leases by now. Work that
    /// no commit guards must check this.
    pub fn leases_may_have_run_out(&self) -> bool {
        self.renewed_at.lock().elapsed() >= LEASE
    }

    /// Renews all of this node's leases, and reports who holds which.
    pub async fn heartbeat(&self) -> Result<Heartbeat> {
        let (id, asked_at) = (self.own_id.clone(), Instant::now());
        let outcome = self.connection.read(move |sql| heartbeat(sql, &id)).await;
        self.is_connected.store(outcome.is_ok(), Ordering::Relaxed);
        outcome.inspect(|_| *self.renewed_at.lock() = asked_at)
    }

    /// Leases the accounts that no live node holds, and returns those that this node got.
    pub async fn claim(&self, accounts: Vec<AccountId>) -> Result<Vec<AccountId>> {
        let id = self.own_id.clone();
        // The update names the dead node, so that the second of two claimants matches no row.
        let take_over = concat!(
            "UPDATE leases SET node = ?2 WHERE account = ?1 AND node = (
                 SELECT node FROM leases WHERE account = ?1 AND NOT EXISTS (
                     SELECT 1 FROM nodes WHERE id = node AND alive_until > ",
            now!(),
            "))"
        );
        let take = "INSERT INTO leases (account, node) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        let claim = move |sql: &mut dyn Sql| {
            let mut claimed = Vec::new();
            for account in &accounts {
                let row = values![account, id];
                if sql.execute(take, row)? == 1 || sql.execute(take_over, row)? == 1 {
                    claimed.push(account.clone());
                }
            }
            Ok(claimed)
        };
        self.connection.read(claim).await
    }

    pub async fn release(&self, account: &AccountId) -> Result<()> {
        let (account, id) = (account.clone(), self.own_id.clone());
        let delete = "DELETE FROM leases WHERE account = ?1 AND node = ?2";
        self.connection.read(move |sql| sql.execute(delete, values![account, id]).map(drop)).await
    }

    /// Frees every account that this node still holds.
    pub async fn leave(&self) -> Result<()> {
        let id = self.own_id.clone();
        let delete =
            "WITH gone AS (DELETE FROM nodes WHERE id = ?1) DELETE FROM leases WHERE node = ?1";
        self.connection.read(move |sql| sql.execute(delete, values![id]).map(drop)).await
    }

    /// Queues a one-line message for the other nodes. Returns false if it was dropped, because it
    /// is too long or the queue is full.
    pub fn broadcast(&self, message: String) -> bool {
        self.outbox.push(message)
    }

    /// Returns once the messages queued so far have been sent, or have failed.
    pub async fn flush(&self) {
        self.outbox.flush().await;
    }

    /// Listens to the other nodes until the receiver is dropped.
    pub fn listen(&self) -> std::io::Result<mpsc::Receiver<NodeEvent>> {
        messages::start_listener(self.url.clone(), self.own_id.clone())
    }
}

fn heartbeat(sql: &mut dyn Sql, id: &str) -> Result<Heartbeat> {
    sql.execute(
        concat!(
            "WITH long_dead AS (DELETE FROM nodes WHERE id <> ?1 AND alive_until < ",
            now!(),
            " - 3600000)
             INSERT INTO nodes (id, alive_until) VALUES (?1, ",
            now!(),
            " + ?2)
             ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until"
        ),
        values![id, LEASE.as_millis() as i64],
    )?;
    let held: Vec<(String, Option<AccountId>)> = sql.all(
        concat!(
            "SELECT id, account FROM nodes LEFT JOIN leases ON node = id WHERE alive_until > ",
            now!()
        ),
        values![],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )?;
    let live_nodes = held.iter().map(|(node, _)| node).collect::<HashSet<_>>().len();
    let mut heartbeat = Heartbeat { live_nodes, ..Heartbeat::default() };
    for (node, account) in held {
        if node == id { &mut heartbeat.ours } else { &mut heartbeat.others }.extend(account);
    }
    Ok(heartbeat)
}
