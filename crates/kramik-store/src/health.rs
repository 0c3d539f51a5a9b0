//! What a running store knows of its own state: whether it takes writes, and whether it is damaged.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use crate::sql::{Sql, values};
use crate::{Location, OpenError, Result, Store, StoreError, WhenBusy, damage};

#[derive(Default)]
pub(crate) struct Health {
    last_write_failed: AtomicBool,
    /// No reply can be stored, so no new message may be acknowledged.
    cannot_answer: AtomicBool,
    findings: Mutex<Findings>,
}

#[derive(Default)]
struct Findings {
    /// What the latest [`Store::look_for_damage`] found.
    seen: Option<String>,
    /// Damage that a query ran into. It may lie anywhere, so only [`Store::check_pages`] clears it.
    met: Option<String>,
    failures: Option<Failures>,
}

/// The calls that have failed, other than by a conflict, since the last count.
pub struct Failures {
    pub count: u64,
    pub latest: StoreError,
}

impl Health {
    pub fn note<T>(&self, outcome: &Result<T>) {
        let Err(error) = outcome else { return };
        if matches!(error, StoreError::Conflict | StoreError::LeaseLost) {
            return;
        }
        let mut findings = self.findings.lock();
        let count = findings.failures.as_ref().map_or(0, |failures| failures.count) + 1;
        findings.failures = Some(Failures { count, latest: error.clone() });
        if let StoreError::Damaged(cause) = error {
            findings.met.get_or_insert_with(|| cause.clone());
        }
    }

    pub fn note_write<T>(&self, outcome: &Result<T>) {
        let failed = !matches!(outcome, Ok(_) | Err(StoreError::Conflict | StoreError::LeaseLost));
        self.last_write_failed.store(failed, Ordering::Relaxed);
        self.note(outcome);
    }

    fn damage(&self) -> Result<()> {
        let Findings { seen, met, .. } = &*self.findings.lock();
        seen.as_ref().or(met.as_ref()).map_or(Ok(()), |it| Err(StoreError::Damaged(it.clone())))
    }
}

impl Store {
    /// Fails if damage is known, or a write would fail now. Queries the database only after a
    /// failed write or heartbeat.
    pub async fn check_health(&self) -> Result<()> {
        self.health.damage()?;
        let is_connected = self.nodes().is_none_or(crate::Nodes::is_connected);
        if is_connected && !self.health.last_write_failed.load(Ordering::Relaxed) {
            return Ok(());
        }
        let probe = "INSERT INTO probes (id, count) VALUES (1, 1)
                     ON CONFLICT (id) DO UPDATE SET count = probes.count + 1";
        self.write_or(WhenBusy::Refuse, |sql| sql.execute(probe, values![]).map(drop)).await
    }

    /// Fails while damage keeps every reply from being stored.
    pub fn check_can_answer(&self) -> Result<()> {
        match self.health.cannot_answer.load(Ordering::Relaxed) {
            true => self.health.damage(),
            false => Ok(()),
        }
    }

    pub fn take_failures(&self) -> Option<Failures> {
        self.health.findings.lock().failures.take()
    }

    /// Reads a little of every table, and tries to store a reply. [`Self::check_health`] then tells
    /// what was found.
    pub async fn look_for_damage(&self) {
        let trial = self.backend.write(WhenBusy::Wait, try_to_store_a_reply).await;
        let cannot_answer = matches!(trial, Err(StoreError::Damaged(_)));
        let found = match trial {
            Ok(()) | Err(StoreError::Conflict) => self.backend.read(damage::glance).await,
            failed => failed,
        };
        self.health.findings.lock().seen = match found {
            Ok(()) => None,
            Err(StoreError::Damaged(cause)) => Some(cause),
            // An outage says nothing about damage, so the last finding stands.
            outage => return self.health.note_write(&outage),
        };
        self.health.cannot_answer.store(cannot_answer, Ordering::Relaxed);
    }

    /// Whether only [`Self::check_pages`] stands between the store and good health.
    pub fn needs_page_check(&self) -> bool {
        let findings = self.health.findings.lock();
        findings.met.is_some() && findings.seen.is_none()
    }

    /// Reads the whole database. [`Self::check_health`] then tells what was found.
    pub async fn check_pages(&self) {
        let (location, (sender, outcome)) =
            (self.location.clone(), tokio::sync::oneshot::channel());
        // A thread of its own, since a process that stops waits for those of the runtime.
        std::thread::spawn(move || drop(sender.send(damage::check_pages(&location))));
        let found = match outcome.await {
            Ok(Ok(())) => None,
            Ok(Err(OpenError::Store(StoreError::Damaged(cause)))) => Some(cause),
            _ => return,
        };
        self.health.findings.lock().met = found;
    }

    pub fn location(&self) -> &Location {
        &self.location
    }
}

/// Ends in a conflict if all goes well, so that nothing of it is kept.
fn try_to_store_a_reply(sql: &mut dyn Sql) -> Result<()> {
    let insert = "INSERT INTO parts (conversation, seq, reply, queued_at, part_json)
                  VALUES (-1, ?1, '', 0, '{}')";
    // A number of its own, or nodes that try at once would wait for each other.
    let seq = fastrand::i64(0..);
    sql.execute(insert, values![seq]).map_err(|error| damage::blame("parts", error))?;
    Err(StoreError::Conflict)
}
