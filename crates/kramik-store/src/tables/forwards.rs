//! Webhooks that wait for the user's own bot.

use crate::records::{Forward, ForwardQueue, Traffic};
use crate::sql::{FromValue, ToValue, Value, values};
use crate::{Result, Store};

impl ToValue for Traffic {
    fn to_value(&self) -> Value<'_> {
        match self {
            Self::Messages => "messages".to_value(),
            Self::Signals => "signals".to_value(),
        }
    }
}

impl FromValue for Traffic {
    fn from_value(value: Value<'_>) -> Option<Self> {
        match String::from_value(value)?.as_str() {
            "messages" => Some(Self::Messages),
            "signals" => Some(Self::Signals),
            _ => None,
        }
    }
}

impl Store {
    /// The queues that are not empty. On PostgreSQL, only those of the accounts that this node leases.
    pub async fn forward_queues(&self) -> Result<Vec<ForwardQueue>> {
        let select =
            "SELECT DISTINCT account, conversation, forward FROM inbox WHERE forward IS NOT NULL
             AND (CAST(?1 AS TEXT) IS NULL OR account IN (SELECT account FROM leases WHERE node = ?1))";
        let node = self.node_id();
        self.read(move |sql| {
            sql.all(select, values![node], |row| {
                let (account, conversation) = (row.get(0)?, row.get(1)?);
                Ok(ForwardQueue { account, conversation, traffic: row.get(2)? })
            })
        })
        .await
    }

    pub async fn next_forward(&self, queue: &ForwardQueue) -> Result<Option<Forward>> {
        let ForwardQueue { account, conversation, traffic } = queue.clone();
        // Two queries, since neither database uses an index for a comparison that allows NULL.
        let select = match conversation {
            Some(_) => {
                "SELECT id, received_at, body FROM inbox
                 WHERE account = ?1 AND conversation = ?2 AND forward = ?3 ORDER BY id LIMIT 1"
            }
            None => {
                "SELECT id, received_at, body FROM inbox
                 WHERE account = ?1 AND conversation IS NULL AND CAST(?2 AS BIGINT) IS NULL
                   AND forward = ?3 ORDER BY id LIMIT 1"
            }
        };
        self.read(move |sql| {
            sql.one(select, values![account, conversation, traffic], |row| {
                Ok(Forward { id: row.get(0)?, received_at: row.get(1)?, body: row.get(2)? })
            })
        })
        .await
    }

    pub async fn finish_forward(&self, id: i64) -> Result<()> {
        let update = "UPDATE inbox SET forward = NULL, body = NULL WHERE id = ?1";
        self.write(move |sql| sql.execute(update, values![id]).map(drop)).await
    }
}
