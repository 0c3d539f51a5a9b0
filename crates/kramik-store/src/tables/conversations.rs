//! A conversation's state and its parts.

use kramik_core::conversation::{Snapshot, Writes};
use kramik_core::inbox::{EntryKey, InboxEntry};
use kramik_core::job::Job;
use kramik_core::lane::{Part, RECENT_PARTS};
use kramik_core::order::OrderWrite;
use kramik_core::responder::{Missed, Unmet};
use kramik_core::{ConversationId, ReplyId, Timestamp};

use super::inbox::inbox_entry;
use super::shops::{self, shop_of_conversation};
use super::{forwards, history, jobs, missed, orders, sales};
use crate::records::*;
use crate::sql::{Sql, to_json, values};
use crate::{MOST_WAITING, Result, Store, StoreError};

/// [`Writes`] as columns.
struct Step {
    conversation: ConversationId,
    epoch: i64,
    /// This node's id. `None` on SQLite, which has no leases.
    node: Option<String>,
    id: Option<i64>,
    cursor: i64,
    open_parts: usize,
    lane_state: String,
    dialogue: Option<String>,
    wake_at: Option<Timestamp>,
    parts: Vec<(i64, ReplyId, Timestamp, String)>,
    orders: Vec<OrderWrite>,
    missed: Vec<Missed>,
    unmet: Vec<Unmet>,
    jobs: Vec<Job>,
    refuses_bots_until: Option<Timestamp>,
    forwards: Vec<String>,
}

impl Store {
    /// The conversation with its open parts and its latest sent ones. The epoch is read first, so
    /// if a commit lands during the read, the next commit based on this mixed view is a conflict.
    pub async fn load(&self, id: ConversationId) -> Result<Snapshot> {
        self.read(move |sql| load(sql, id)).await
    }

    /// Stores one step of a conversation, if its epoch is still `epoch` and this node leases its
    /// account, and adds one to the epoch.
    pub async fn commit(&self, id: ConversationId, epoch: i64, writes: &Writes) -> Result<()> {
        let part =
            |part: &Part| Ok((part.seq.0, part.reply.clone(), part.queued_at, to_json(part)?));
        let step = Step {
            conversation: id,
            epoch,
            node: self.node_id(),
            id: writes.id,
            cursor: writes.cursor,
            open_parts: writes.open_parts,
            lane_state: to_json(&writes.lane_state)?,
            dialogue: writes.dialogue.clone(),
            wake_at: writes.wake_at,
            parts: writes.parts.iter().map(part).collect::<Result<_>>()?,
            orders: writes.orders.clone(),
            missed: writes.missed.clone(),
            unmet: writes.unmet.clone(),
            jobs: writes.jobs.clone(),
            refuses_bots_until: writes.refuses_bots_until,
            forwards: writes.forwards.clone(),
        };
        self.write(move |sql| commit(sql, &step)).await
    }

    /// Whether the conversation has acted on all its entries.
    pub async fn is_caught_up(&self, id: ConversationId) -> Result<bool> {
        let select = "SELECT 1 FROM conversations WHERE id = ?1 AND cursor < last_entry";
        self.read(move |sql| Ok(sql.scalar::<i64>(select, values![id])?.is_none())).await
    }

    /// A reply with its parts. `key` is that of the entry which submitted it, if one did.
    pub async fn reply(&self, id: &ReplyId, key: EntryKey) -> Result<Option<StoredReply>> {
        let id = id.clone();
        self.read(move |sql| reply(sql, &id, key)).await
    }
}

fn load(sql: &mut dyn Sql, id: ConversationId) -> Result<Snapshot> {
    let select = concat!(
        "SELECT account, address_json, epoch, cursor, last_entry, memo_json, dialogue, wake_at,
                open_parts, ",
        shop_of_conversation!(),
        " FROM conversations WHERE id = ?1"
    );
    let found = sql.one(select, values![id], |row| {
        let conversation = Snapshot {
            epoch: row.get(2)?,
            cursor: row.get(3)?,
            last_entry: row.get(4)?,
            lane_state: row.json(5)?,
            dialogue: row.get(6)?,
            wake_at: row.get(7)?,
            shop: shops::read(row, 9)?,
            ..Snapshot::opened(row.get(0)?, row.json(1)?)
        };
        Ok((conversation, row.get(8)?))
    })?;
    let (conversation, open_parts) =
        found.ok_or_else(|| StoreError::Corrupt(format!("conversation {} is gone", id.0)))?;
    Ok(Snapshot {
        parts: open_and_recent_parts(sql, id, open_parts)?,
        orders: orders::of_conversation(sql, id)?,
        ..conversation
    })
}

/// The open parts and the latest finished ones. Reads backwards and stops early, so that a long
/// history costs nothing.
fn open_and_recent_parts(
    sql: &mut dyn Sql,
    id: ConversationId,
    open_parts: usize,
) -> Result<Vec<Part>> {
    let (mut parts, mut open_to_find) = (Vec::<Part>::new(), open_parts);
    let (mut finished, mut any_sent) = (0, false);
    'pages: loop {
        let before = parts.last().map_or(i64::MAX, |part| part.seq.0);
        let wanted = open_to_find + RECENT_PARTS;
        let page = history::parts(sql, id, before, wanted)?;
        let is_last_page = page.len() < wanted;
        for part in page {
            if part.is_open() {
                open_to_find = open_to_find.saturating_sub(1);
            } else if open_to_find == 0 {
                finished += 1;
                any_sent |= part.retries.attempts > 0;
            }
            parts.push(part);
            if finished >= RECENT_PARTS && any_sent || finished >= MOST_WAITING as usize {
                break 'pages;
            }
        }
        if is_last_page {
            break;
        }
    }
    parts.reverse();
    Ok(parts)
}

fn commit(sql: &mut dyn Sql, step: &Step) -> Result<()> {
    let id = step.conversation;
    let advanced = sql.execute(
        "UPDATE conversations
         SET epoch = epoch + 1, last_commit = ?1, cursor = ?2, open_parts = ?3, memo_json = ?4,
             dialogue = coalesce(?5, dialogue), wake_at = ?6, refuses_bots_until = ?10
         WHERE id = ?7 AND epoch = ?8 AND (
             CAST(?9 AS TEXT) IS NULL OR ?9 = (SELECT node FROM leases WHERE account = conversations.account))",
        values![step.id, step.cursor, step.open_parts, step.lane_state, step.dialogue, step.wake_at, id, step.epoch, step.node, step.refuses_bots_until],
    )?;
    if advanced == 0 {
        return explain_refusal(sql, step);
    }
    for order in &step.orders {
        orders::write(sql, id, order)?;
    }
    for question in &step.missed {
        missed::insert(sql, id, question)?;
    }
    for unmet in &step.unmet {
        sales::note_unmet(sql, id, unmet)?;
    }
    for (place, body) in step.forwards.iter().enumerate() {
        let key =
            i128::from(step.id.unwrap_or(step.epoch)) << 64 | i128::from(id.0) << 8 | place as i128;
        forwards::insert(sql, id, key.to_be_bytes(), body)?;
    }
    for job in &step.jobs {
        jobs::insert(sql, Some(id), job)?;
    }
    for (seq, reply, queued_at, part) in &step.parts {
        sql.execute(
            "INSERT INTO parts (conversation, seq, reply, queued_at, part_json) VALUES (?1, ?2, ?3, ?4, ?5)
             ON CONFLICT (conversation, seq) DO UPDATE SET part_json = excluded.part_json",
            values![id, seq, reply.as_str(), queued_at, part],
        )?;
    }
    Ok(())
}

/// Why a step changed no row. If this same step was committed before, that is a success.
fn explain_refusal(sql: &mut dyn Sql, step: &Step) -> Result<()> {
    let select =
        "SELECT (SELECT node FROM leases WHERE account = conversations.account), last_commit
                  FROM conversations WHERE id = ?1";
    let found: Option<(Option<String>, Option<i64>)> =
        sql.one(select, values![step.conversation], |row| Ok((row.get(0)?, row.get(1)?)))?;
    match found {
        Some((holder, _)) if step.node.is_some() && holder != step.node => {
            Err(StoreError::LeaseLost)
        }
        Some((_, last_commit @ Some(_))) if last_commit == step.id => Ok(()),
        _ => Err(StoreError::Conflict),
    }
}

fn reply(sql: &mut dyn Sql, id: &ReplyId, key: EntryKey) -> Result<Option<StoredReply>> {
    let submitted: Option<(InboxEntry, ConversationId)> = sql.one(
        "SELECT seq, received_at, entry_json, conversation FROM inbox WHERE key = ?1",
        values![key.0],
        |row| Ok((inbox_entry(row)?, row.get(3)?)),
    )?;
    let mut rows: Vec<(Part, ConversationId)> = sql.all(
        "SELECT part_json, conversation FROM parts WHERE reply = ?1 ORDER BY seq",
        values![id.as_str()],
        |row| Ok((row.json(0)?, row.get(1)?)),
    )?;
    // A text that has joined an earlier one is named only inside that one's part.
    if let (true, Some((_, conversation))) = (rows.is_empty(), &submitted) {
        rows = sql.all(
            "SELECT part_json, conversation FROM parts WHERE conversation = ?1 AND part_json LIKE ?2",
            values![conversation, format!(r#"%"joined":[%"{id}"%"#)],
            |row| Ok((row.json(0)?, row.get(1)?)),
        )?;
        rows.retain(|(part, _)| part.joined.contains(id));
    }
    let conversation = rows.first().map(|row| row.1).or(submitted.as_ref().map(|row| row.1));
    let customer = sql.one(
        "SELECT id, account, address_json FROM conversations WHERE id = ?1",
        values![conversation],
        |row| Ok((row.get(0)?, row.get(1)?, row.json(2)?)),
    )?;
    Ok(customer.map(|(conversation, account, address)| StoredReply {
        conversation,
        account,
        address,
        submission: submitted.map(|row| row.0),
        parts: rows.into_iter().map(|row| row.0).collect(),
    }))
}
