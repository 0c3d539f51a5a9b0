//! Webhooks for the user's own bot: those that wait, and the log of what became of each.

use kramik_core::{AccountId, ConversationId, Timestamp};

use crate::records::{Forward, ForwardQueue, ForwardState, Traffic};
use crate::sql::{FromValue, Row, Sql, ToValue, Value, from_json, to_json, values};
use crate::{Result, Store};

/// A query for [`forward`] with this condition.
macro_rules! select {
    ($condition:literal) => {
        concat!(
            "SELECT inbox.id, conversation, seq, received_at, entry_json, body, forward_state, forward_log,
                address_json, refuses_bots_until
             FROM inbox LEFT JOIN conversations ON conversations.id = conversation WHERE ",
            $condition
        )
    };
}

impl ToValue for ForwardState {
    fn to_value(&self) -> Value<'_> {
        self.name().to_value()
    }
}

impl FromValue for ForwardState {
    fn from_value(value: Value<'_>) -> Option<Self> {
        let name = String::from_value(value)?;
        [Self::Waiting, Self::Delivered, Self::Failed].into_iter().find(|it| it.name() == name)
    }
}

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

    /// The first events of a queue, in order.
    pub async fn next_forwards(&self, queue: &ForwardQueue, limit: usize) -> Result<Vec<Forward>> {
        let ForwardQueue { account, conversation, traffic } = queue.clone();
        // Two queries, since neither database uses an index for a comparison that allows NULL.
        let select = match conversation {
            Some(_) => select!(
                "inbox.account = ?1 AND conversation = ?2 AND forward = ?3 ORDER BY inbox.id LIMIT ?4"
            ),
            None => select!(
                "inbox.account = ?1 AND conversation IS NULL AND CAST(?2 AS BIGINT) IS NULL
                 AND forward = ?3 ORDER BY inbox.id LIMIT ?4"
            ),
        };
        self.read(move |sql| {
            sql.all(select, values![account, conversation, traffic, limit], forward)
        })
        .await
    }

    /// An echo or a receipt leaves no record.
    pub async fn finish_signal(&self, id: i64) -> Result<()> {
        let update = "UPDATE inbox SET forward = NULL, body = NULL WHERE id = ?1";
        self.write(move |sql| sql.execute(update, values![id]).map(drop)).await
    }

    /// Stores the events' logs and their state. The body stays, for a replay. An event that has been
    /// erased or taken back meanwhile is left alone.
    pub async fn record_forwards(&self, events: &[Forward], state: ForwardState) -> Result<()> {
        let update = "UPDATE inbox SET forward = ?2, forward_state = ?3, forward_log = ?4 WHERE id = ?1 AND forward IS NOT NULL";
        let rows: Vec<_> =
            events.iter().map(|it| Ok((it.id, to_json(&it.log)?))).collect::<Result<_>>()?;
        let queue = (state == ForwardState::Waiting).then_some(Traffic::Messages);
        self.write(move |sql| {
            rows.iter().try_for_each(|(id, log)| {
                sql.execute(update, values![id, queue, state, log]).map(drop)
            })
        })
        .await
    }

    /// The account's events in these states with an id below `before`, the newest first.
    pub async fn forwards(
        &self,
        account: &AccountId,
        states: Vec<ForwardState>,
        before: i64,
        limit: usize,
    ) -> Result<Vec<Forward>> {
        let select = select!(
            "inbox.account = ?1 AND forward_state = ?2 AND inbox.id < ?3 ORDER BY inbox.id DESC LIMIT ?4"
        );
        let account = account.clone();
        self.read(move |sql| {
            let mut all = Vec::new();
            for state in &states {
                all.extend(sql.all(select, values![account, state, before, limit], forward)?);
            }
            all.sort_by_key(|it| std::cmp::Reverse(it.id));
            all.truncate(limit);
            Ok(all)
        })
        .await
    }

    /// Those of a conversation's entries from `first` to `last` that were for its bot.
    pub async fn forwards_of_chat(
        &self,
        id: ConversationId,
        (first, last): (i64, i64),
    ) -> Result<Vec<Forward>> {
        let select =
            select!("conversation = ?1 AND seq >= ?2 AND seq <= ?3 AND forward_state IS NOT NULL");
        self.read(move |sql| sql.all(select, values![id, first, last], forward)).await
    }

    /// Puts an event back in its queue, and returns it. `None` if the account has no such event.
    pub async fn replay_forward(&self, account: &AccountId, id: i64) -> Result<Option<Forward>> {
        let update = "UPDATE inbox SET forward = ?3, forward_state = ?4 WHERE id = ?1 AND account = ?2 AND forward_state IS NOT NULL";
        let account = account.clone();
        self.write(move |sql| {
            match sql
                .execute(update, values![id, account, Traffic::Messages, ForwardState::Waiting])?
            {
                0 => Ok(None),
                _ => sql.one(select!("inbox.id = ?1"), values![id], forward),
            }
        })
        .await
    }

    /// How many of each account's events are in this state.
    pub async fn count_forwards(
        &self,
        accounts: Vec<AccountId>,
        state: ForwardState,
    ) -> Result<Vec<(AccountId, usize)>> {
        let select = "SELECT count(*) FROM inbox WHERE account = ?1 AND forward_state = ?2";
        self.read(move |sql| {
            accounts
                .iter()
                .map(|it| Ok((it.clone(), sql.scalar(select, values![it, state])?.unwrap_or(0))))
                .collect()
        })
        .await
    }
}

fn forward(row: &dyn Row) -> Result<Forward> {
    Ok(Forward {
        id: row.get(0)?,
        conversation: row.get(1)?,
        seq: row.get(2)?,
        received_at: row.get(3)?,
        // The body is what is forwarded, so an entry that cannot be read holds nothing up.
        entry: row.json(4).ok(),
        body: row.get::<Option<String>>(5)?.unwrap_or_default(),
        state: row.get::<Option<ForwardState>>(6)?.unwrap_or_default(),
        log: row
            .get::<Option<String>>(7)?
            .as_deref()
            .map(from_json)
            .transpose()?
            .unwrap_or_default(),
        customer: row.get::<Option<String>>(8)?.as_deref().map(from_json).transpose()?,
        held_until: row.get(9)?,
    })
}

/// Queues a webhook of Kramik's own making behind the conversation's other events.
pub(super) fn insert(
    sql: &mut dyn Sql,
    id: ConversationId,
    key: [u8; 16],
    body: &str,
) -> Result<()> {
    let insert = "INSERT INTO inbox (key, account, conversation, received_at, entry_json, body, forward, forward_state)
        SELECT ?2, account, id, last_entry_at, ?3, ?4, ?5, ?6 FROM conversations WHERE id = ?1";
    let entry = super::inbox::blank("handover", Timestamp::default())?;
    sql.execute(insert, values![id, key, entry, body, Traffic::Messages, ForwardState::Waiting])
        .map(drop)
}
