//! Reads conversations for the console. Every query follows an index, and has a limit.

use kramik_core::inbox::InboxEntry;
use kramik_core::lane::{LaneState, Part};
use kramik_core::order::Order;
use kramik_core::{AccountId, Address, ConversationId, PartSeq, Timestamp};

use super::inbox::inbox_entry;
use super::orders;
use super::shops::{self, shop_of_conversation};
use crate::sql::{Sql, values};
use crate::{ForwardState, Result, Store};

/// A conversation's position in the console's list: when a person last wrote in it, and its id for ties.
pub type ListPlace = (Timestamp, ConversationId);

#[derive(Debug)]
pub struct ChatSummary {
    pub id: ConversationId,
    pub account: AccountId,
    pub shop: Option<String>,
    pub address: Address,
    /// The customer's name. Empty if Meta gives none, and `None` if it has not been asked.
    pub name: Option<String>,
    pub lane_state: LaneState,
    pub dialogue: Option<String>,

    pub talked_at: Timestamp,
    /// The latest entry that a person wrote. `None` once retention has deleted it.
    pub last_talk: Option<InboxEntry>,
    /// The latest few parts and orders, the newest first.
    pub parts: Vec<Part>,
    pub orders: Vec<Order>,
}

/// One page of a conversation. Both lists are newest first.
#[derive(Debug)]
pub struct History {
    pub entries: Vec<InboxEntry>,
    pub parts: Vec<Part>,
}

/// The end of a conversation. Both lists are oldest first.
#[derive(Debug)]
pub struct Talk {
    pub account: AccountId,
    pub id: ConversationId,
    /// The customer's messages, and what people wrote from Meta's own inbox.
    pub entries: Vec<InboxEntry>,
    pub parts: Vec<Part>,
    /// The `seq` of each entry that the account's bot never took.
    pub parked: Vec<i64>,
}

/// Enough to hold all of a usual reply.
const PARTS_IN_SUMMARY: usize = 4;

impl Store {
    /// The accounts' conversations that are listed after `after`, the latest first. With a `shop`, the
    /// conversations that the accounts had under other shops are left out.
    pub async fn latest_chats(
        &self,
        accounts: Vec<AccountId>,
        shop: Option<String>,
        after: Option<ListPlace>,
        limit: usize,
    ) -> Result<Vec<ChatSummary>> {
        self.read(move |sql| {
            let latest = latest(sql, &accounts, shop.as_deref(), after, limit)?;
            latest.into_iter().filter_map(|((_, id), _)| summary(sql, id).transpose()).collect()
        })
        .await
    }

    /// `None` if nobody has written in the conversation, or it was erased.
    pub async fn chat(&self, id: ConversationId) -> Result<Option<ChatSummary>> {
        self.read(move |sql| summary(sql, id)).await
    }

    /// Does nothing if the chat has been erased meanwhile.
    pub async fn set_chat_name(&self, id: ConversationId, name: String) -> Result<()> {
        let update = "UPDATE conversations SET name = ?2 WHERE id = ?1 AND talked_at IS NOT NULL";
        self.write(move |sql| sql.execute(update, values![id, name]).map(drop)).await
    }

    /// Records who wrote the comment whose conversation this is.
    pub async fn set_comment_author(&self, id: ConversationId, author: String) -> Result<()> {
        let update = "UPDATE conversations SET author = ?2 WHERE id = ?1 AND talked_at IS NOT NULL";
        self.write(move |sql| sql.execute(update, values![id, author]).map(drop)).await
    }

    /// The entries and the parts before the given sequence numbers, each up to its limit.
    pub async fn history(
        &self,
        id: ConversationId,
        (before_entry, most_entries): (i64, usize),
        (before_part, most_parts): (PartSeq, usize),
    ) -> Result<History> {
        let select = "SELECT seq, received_at, entry_json FROM inbox
                      WHERE conversation = ?1 AND seq < ?2 ORDER BY seq DESC LIMIT ?3";
        self.read(move |sql| {
            Ok(History {
                entries: sql.all(select, values![id, before_entry, most_entries], inbox_entry)?,
                parts: parts(sql, id, before_part.0, most_parts)?,
            })
        })
        .await
    }

    /// The newest of the latest `chats` conversations, which share `most_parts` equally.
    pub async fn latest_talk(
        &self,
        accounts: Vec<AccountId>,
        shop: Option<String>,
        chats: usize,
        most_parts: usize,
    ) -> Result<Vec<Talk>> {
        // Most entries are receipts, and are not worth parsing.
        let select = r#"SELECT seq, received_at, entry_json FROM (SELECT seq, received_at, entry_json FROM inbox
            WHERE conversation = ?1 AND seq IS NOT NULL ORDER BY seq DESC LIMIT ?2) AS latest
            WHERE entry_json LIKE '{"event":{"event":{"message"%' OR entry_json LIKE '%"from_inbox":true%' ORDER BY seq"#;
        self.read(move |sql| {
            let latest = latest(sql, &accounts, shop.as_deref(), None, chats)?;
            let share = most_parts / latest.len().max(1);
            let read = |((_, id), account): (ListPlace, &AccountId)| {
                let mut parts = parts(sql, id, i64::MAX, share)?;
                let mut entries = sql.all(select, values![id, 5 * share], inbox_entry)?;
                parts.reverse();
                // The answers to older messages may have been cut off.
                let horizon = parts.first().filter(|_| parts.len() == share).map(|it| it.queued_at);
                entries.retain(|it| Some(it.received_at) >= horizon);
                let select = "SELECT seq FROM inbox WHERE conversation = ?1 AND seq >= ?2 AND forward_state = ?3";
                let first = entries.first().map_or(i64::MAX, |it| it.seq);
                let parked = sql.all(select, values![id, first, ForwardState::Failed], |row| row.get(0))?;
                Ok(Talk { account: account.clone(), id, entries, parts, parked })
            };
            latest.into_iter().map(read).collect()
        })
        .await
    }
}

/// One query for each account, so that a quiet shop never reads past a busy one's rows.
fn latest<'a>(
    sql: &mut dyn Sql,
    accounts: &'a [AccountId],
    shop: Option<&str>,
    after: Option<ListPlace>,
    limit: usize,
) -> Result<Vec<(ListPlace, &'a AccountId)>> {
    let select = "SELECT talked_at, id FROM conversations
                  WHERE account = ?1 AND talked_at <= ?2 AND (talked_at < ?2 OR id < ?3)
                    AND (CAST(?5 AS TEXT) IS NULL OR shop IS NULL OR shop = ?5)
                  ORDER BY talked_at DESC, id DESC LIMIT ?4";
    let (at, id) = after.unwrap_or((Timestamp::from_millis(i64::MAX), ConversationId(0)));
    let mut places = Vec::new();
    for account in accounts {
        places.extend(sql.all(select, values![account, at, id, limit, shop], |row| {
            Ok(((row.get(0)?, row.get(1)?), account))
        })?);
        places.sort_unstable_by(|one, other| other.cmp(one));
        places.truncate(limit);
    }
    Ok(places)
}

/// The parts whose `seq` is below `before`, the newest first.
pub(super) fn parts(
    sql: &mut dyn Sql,
    id: ConversationId,
    before: i64,
    limit: usize,
) -> Result<Vec<Part>> {
    let select = "SELECT part_json FROM parts WHERE conversation = ?1 AND seq < ?2 ORDER BY seq DESC LIMIT ?3";
    sql.all(select, values![id, before, limit], |row| row.json(0))
}

pub(super) fn summary(sql: &mut dyn Sql, id: ConversationId) -> Result<Option<ChatSummary>> {
    let select = concat!(
        "SELECT seq, received_at, entry_json, conversations.account, address_json, memo_json,
                dialogue, talked_at, ",
        shop_of_conversation!(),
        ", name FROM conversations LEFT JOIN inbox ON conversation = conversations.id AND seq = last_talk
          WHERE conversations.id = ?1 AND talked_at IS NOT NULL"
    );
    let found = sql.one(select, values![id], |row| {
        Ok(ChatSummary {
            id,
            last_talk: row.get::<Option<i64>>(0)?.map(|_| inbox_entry(row)).transpose()?,
            account: row.get(3)?,
            address: row.json(4)?,
            lane_state: row.json(5)?,
            dialogue: row.get(6)?,

            talked_at: row.get(7)?,
            shop: shops::read(row, 8)?,
            name: row.get(9)?,
            parts: Vec::new(),
            orders: Vec::new(),
        })
    })?;
    let Some(chat) = found else { return Ok(None) };
    let parts = parts(sql, id, i64::MAX, PARTS_IN_SUMMARY)?;
    Ok(Some(ChatSummary { parts, orders: orders::of_conversation(sql, id)?, ..chat }))
}
