//! Outgoing work other than messages, stored so that it survives a restart.
//!
//! Claiming a job only moves its due time. So a job whose worker crashes comes due again, and every
//! job runs at least once.

use kramik_core::job::Job;
use kramik_core::{ConversationId, Timestamp};

use crate::sql::{Sql, values};
use crate::{Result, Store};

impl Store {
    /// Stores a job that belongs to no conversation. Does nothing if a stored job has its key.
    pub async fn add_job(&self, job: Job) -> Result<()> {
        self.write(move |sql| insert(sql, None, &job)).await
    }

    /// Takes up to `limit` jobs that are due by `now`, the longest due first. Each comes back with
    /// one more attempt, and due at `until`, so that no node takes it again before then.
    pub async fn claim_jobs(
        &self,
        now: Timestamp,
        until: Timestamp,
        limit: usize,
    ) -> Result<Vec<Job>> {
        let select = "SELECT id FROM jobs WHERE due <= ?1 ORDER BY due, id LIMIT ?2";
        // The due time is checked again, because another node may have claimed the job meanwhile.
        let claim = "UPDATE jobs SET due = ?3, attempts = attempts + 1 WHERE id = ?1 AND due <= ?2
                     RETURNING key, kind, payload, attempts";
        self.write(move |sql| {
            let mut claimed = Vec::new();
            for id in sql.all(select, values![now, limit], |row| row.get::<i64>(0))? {
                claimed.extend(sql.one(claim, values![id, now, until], |row| {
                    let (key, kind, payload) = (row.get(0)?, row.get(1)?, row.get(2)?);
                    Ok(Job { key, kind, payload, due: until, attempts: row.get(3)? })
                })?);
            }
            Ok(claimed)
        })
        .await
    }

    /// Gives a job a new payload, and with it stores the jobs that it leads to. They belong to the
    /// same conversation. Does nothing if the job is gone.
    pub async fn branch_job(&self, key: &str, payload: String, next: Vec<Job>) -> Result<()> {
        let update = "UPDATE jobs SET payload = ?2 WHERE key = ?1 RETURNING conversation";
        let key = key.to_owned();
        self.write(move |sql| match sql.one(update, values![key, payload], |row| row.get(0))? {
            Some(conversation) => next.iter().try_for_each(|job| insert(sql, conversation, job)),
            None => Ok(()),
        })
        .await
    }

    /// Deletes a job. Its key can then be used again.
    pub async fn finish_job(&self, key: &str) -> Result<()> {
        let (delete, key) = ("DELETE FROM jobs WHERE key = ?1", key.to_owned());
        self.write(move |sql| sql.execute(delete, values![key]).map(drop)).await
    }

    pub async fn postpone_job(&self, key: &str, due: Timestamp) -> Result<()> {
        let (update, key) = ("UPDATE jobs SET due = ?2 WHERE key = ?1", key.to_owned());
        self.write(move |sql| sql.execute(update, values![key, due]).map(drop)).await
    }

    /// The earliest due time of any job, claimed or not.
    pub async fn next_job_due(&self) -> Result<Option<Timestamp>> {
        self.read(|sql| sql.scalar("SELECT min(due) FROM jobs", values![])).await
    }
}

pub(crate) fn insert(
    sql: &mut dyn Sql,
    conversation: Option<ConversationId>,
    Job { key, kind, payload, due, attempts }: &Job,
) -> Result<()> {
    let insert = "INSERT INTO jobs (key, kind, payload, due, attempts, conversation)
                  VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (key) DO NOTHING";
    sql.execute(insert, values![key, kind, payload, due, attempts, conversation]).map(drop)
}
