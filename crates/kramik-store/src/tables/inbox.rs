//! Appending to conversations' inboxes, and reading them in order.

use kramik_core::event::{Event, Signal};
use kramik_core::inbox::{Entry, EntryKey, InboxEntry};
use kramik_core::message::Author;
use kramik_core::{AccountId, ConversationId, Timestamp};

use super::addresses::{self, Found};
use super::{customer_files, missed, shops};
use crate::records::*;
use crate::sql::{Row, Sql, to_json, values};
use crate::{MOST_WAITING, Result, Store, StoreError, WhenBusy};

/// An entry as its columns. JSON is written before the write is queued, to spare SQLite's one writer.
struct Columns {
    account: AccountId,
    shop: String,
    addresses: Vec<String>,
    key: EntryKey,
    received_at: Timestamp,
    entry: String,
    body: Option<String>,
    forward: Option<Traffic>,
    erases: Option<EntryKey>,
    files: Vec<NewFile>,
    name: Option<String>,
    author: Option<String>,
    /// Only a reply can be refused: its sender is told, whereas Meta's event would be lost.
    may_be_refused: bool,
    /// A person wrote the entry, so it brings its conversation to the top of the console's list.
    is_talk: bool,
    /// The entry is about an earlier message, so it never moves the customer to another shop.
    is_follow_up: bool,
}

enum Placed {
    At(ConversationId, i64),
    Otherwise(Appended),
}

impl Store {
    /// Adds entries to their conversations' inboxes, all or none. An entry whose key was seen
    /// before is a duplicate. Fails at once if the queue of writes is full, or if no answer could be stored.
    pub async fn append(&self, entries: Vec<NewEntry>) -> Result<Vec<Appended>> {
        self.check_can_answer()?;
        let (mut rows, mut kept) = (Vec::new(), Vec::new());
        for new in entries {
            let is_follow_up =
                matches!(&new.entry, Entry::Event { event, .. } if is_follow_up(event));
            rows.push(Columns {
                addresses: new.addresses.iter().map(to_json).collect::<Result<_>>()?,
                entry: to_json(&new.entry)?,
                may_be_refused: matches!(new.entry, Entry::Reply { .. }),
                is_talk: is_talk(&new.entry),
                is_follow_up,
                account: new.account,
                shop: shops::column(new.shop),
                key: new.key,
                received_at: new.received_at,
                body: new.body,
                forward: new.forward,
                erases: new.erases,
                files: new.files,
                name: new.name,
                author: new.author,
            });
            kept.push((new.received_at, new.entry));
        }
        let append_all = move |sql: &mut dyn Sql| rows.iter().map(|row| append(sql, row)).collect();
        let places: Vec<Placed> = self.write_or(WhenBusy::Refuse, append_all).await?;
        let outcome = |(placed, (received_at, entry))| match placed {
            Placed::At(conversation, seq) => Appended::Stored {
                conversation,
                entry: Box::new(InboxEntry { seq, received_at, entry }),
            },
            Placed::Otherwise(outcome) => outcome,
        };
        Ok(places.into_iter().zip(kept).map(outcome).collect())
    }

    /// The next entries after `cursor`, in order.
    pub async fn entries_after(
        &self,
        id: ConversationId,
        cursor: i64,
        limit: usize,
    ) -> Result<Vec<InboxEntry>> {
        let select = "SELECT seq, received_at, entry_json FROM inbox
                      WHERE conversation = ?1 AND seq > ?2 ORDER BY seq LIMIT ?3";
        self.read(move |sql| sql.all(select, values![id, cursor, limit], inbox_entry)).await
    }
}

/// Reads `seq, received_at, entry_json`.
pub(super) fn inbox_entry(row: &dyn Row) -> Result<InboxEntry> {
    Ok(InboxEntry { seq: row.get(0)?, received_at: row.get(1)?, entry: row.json(2)? })
}

fn is_talk(entry: &Entry) -> bool {
    let is_written = |event: &Event| matches!(event, Event::Message(_) | Event::Comment { .. });
    match entry {
        Entry::Event { event: Event::Standby(event), .. } => is_written(event),
        Entry::Event { event, .. } => is_written(event),
        Entry::Reply { outgoing, .. } => outgoing.author == Author::Person,
        _ => false,
    }
}

fn is_follow_up(event: &Event) -> bool {
    match event {
        // Whoever writes from Meta's inbox works for the shop that has the account now.
        Event::Signal(Signal::Echo(echo)) => !echo.from_inbox,
        Event::Signal(_) | Event::Edit { .. } | Event::Unsent { .. } => true,
        Event::Standby(event) => is_follow_up(event),
        _ => false,
    }
}

fn append(sql: &mut dyn Sql, new: &Columns) -> Result<Placed> {
    let seen = "SELECT conversation FROM inbox WHERE key = ?1";
    if let Some(conversation) = sql.one(seen, values![new.key.0], |row| row.get(0))? {
        return Ok(Placed::Otherwise(Appended::Duplicate { conversation }));
    }
    if let Some(key) = new.erases {
        unsend(sql, key, new.received_at)?;
    }
    let placed = take_place(sql, new)?;
    // News of an earlier message that belongs to no conversation may be about a customer who was
    // erased. Only its key is kept, and its body for as long as a bot waits for it.
    let is_stray = new.is_follow_up && matches!(placed, Placed::Otherwise(_));
    let blank = is_stray.then(|| blank("unmatched", new.received_at)).transpose()?;
    let body = new.body.as_ref().filter(|_| !is_stray || new.forward.is_some());
    let (conversation, seq) = match placed {
        Placed::At(conversation, seq) => (Some(conversation), Some(seq)),
        Placed::Otherwise(Appended::Full | Appended::Held) => return Ok(placed),
        Placed::Otherwise(_) => (None, None),
    };
    let entry = blank.as_ref().unwrap_or(&new.entry);
    let state = (new.forward == Some(Traffic::Messages)).then_some(ForwardState::Waiting);
    sql.execute(
        "INSERT INTO inbox (key, account, conversation, seq, received_at, entry_json, body, forward, forward_state)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
        values![new.key.0, new.account, conversation, seq, new.received_at, entry, body, new.forward, state],
    )?;
    if let Some(place) = conversation.zip(seq) {
        new.files
            .iter()
            .try_for_each(|file| customer_files::insert(sql, place, new.received_at, file))?;
    }
    Ok(placed)
}

/// An entry that says only why it holds nothing.
pub(super) fn blank(kind: &str, stamp: Timestamp) -> Result<String> {
    to_json(&Entry::Event { event: Event::Other { kind: kind.into() }, stamp })
}

/// Blanks the entries of a message that the customer took back and of its edits, and deletes what
/// quotes them.
fn unsend(sql: &mut dyn Sql, key: EntryKey, now: Timestamp) -> Result<()> {
    let blank = blank("unsent", now)?;
    let select = "SELECT conversation, seq, entry_json FROM inbox WHERE key = ?1";
    let found: Option<(_, Option<i64>, _)> =
        sql.one(select, values![key.0], |row| Ok((row.get(0)?, row.get(1)?, row.json(2).ok())))?;
    if let Some((Some(id), seq @ Some(_), _)) = found {
        customer_files::delete(sql, id, seq)?;
    }
    if let Some((Some(id), seq, Some(Entry::Event { event: Event::Message(message), .. }))) = found
    {
        missed::delete_quoting(sql, id, &message)?;
        let select = r#"SELECT seq, entry_json FROM inbox
                        WHERE conversation = ?1 AND seq > ?2 AND entry_json LIKE '%{"edit":%'"#;
        let edits: Vec<(i64, Option<Entry>)> =
            sql.all(select, values![id, seq], |row| Ok((row.get(0)?, row.json(1).ok())))?;
        for (seq, edit) in edits {
            if let Some(Entry::Event { event: Event::Edit { message_id, .. }, .. }) = edit
                && Some(message_id) == message.id
            {
                let update = "UPDATE inbox SET entry_json = ?1, body = NULL, forward = NULL, forward_state = NULL
                              WHERE conversation = ?2 AND seq = ?3";
                sql.execute(update, values![blank, id, seq])?;
            }
        }
    }
    let update = "UPDATE inbox SET entry_json = ?1, body = NULL, forward = NULL, forward_state = NULL WHERE key = ?2";
    sql.execute(update, values![blank, key.0]).map(drop)
}

/// Takes the next place in the conversation that any of the addresses leads to, or in a new one.
/// From now on all of the addresses lead to that conversation.
fn take_place(sql: &mut dyn Sql, new: &Columns) -> Result<Placed> {
    let Some(first_address) = new.addresses.first() else {
        return Ok(Placed::Otherwise(Appended::StoredWithoutConversation));
    };
    let (mut known, mut unknown) = (None, Vec::new());
    for address in &new.addresses {
        match addresses::find(sql, &new.account, address)? {
            Some(found) => known = known.or(Some(found)),
            None if unknown.contains(&address) => {}
            None => unknown.push(address),
        }
    }
    let is_another_shops = |found: &Found| found.shop.as_ref().is_some_and(|it| *it != new.shop);
    let (target, left_behind) = match known {
        Some(found) if is_another_shops(&found) && !new.is_follow_up => {
            if !addresses::lock_if_current(sql, found.id)? {
                return take_place(sql, new);
            }
            (addresses::former_with_shop(sql, found.id, &new.shop)?, Some(found.id))
        }
        known => (known.map(|found| found.id), None),
    };
    let placed = match target {
        Some(id) => count_entry(sql, new, id)?,
        None if new.is_follow_up => Placed::Otherwise(Appended::StoredWithoutConversation),
        None => open_conversation(sql, new, first_address)?,
    };
    if let Placed::At(id, _) = placed {
        left_behind.into_iter().try_for_each(|former| addresses::redirect(sql, former, id))?;
        unknown.iter().try_for_each(|address| addresses::insert(sql, &new.account, address, id))?;
    }
    Ok(placed)
}

fn count_entry(sql: &mut dyn Sql, new: &Columns, id: ConversationId) -> Result<Placed> {
    let most_waiting = if new.may_be_refused { MOST_WAITING } else { i64::MAX };
    let update = if new.is_talk {
        "UPDATE conversations
         SET last_entry = last_entry + 1, last_entry_at = ?1, last_talk = last_entry + 1, talked_at = ?1
         WHERE id = ?2 AND open_parts + last_entry - cursor < ?3 RETURNING last_entry"
    } else {
        "UPDATE conversations SET last_entry = last_entry + 1, last_entry_at = ?1
         WHERE id = ?2 AND open_parts + last_entry - cursor < ?3 RETURNING last_entry"
    };
    // With entries still unread, one of them may be the hand-back, so the conversation itself judges.
    let held = "SELECT 1 FROM conversations WHERE id = ?1 AND refuses_bots_until > ?2 AND cursor = last_entry";
    if new.may_be_refused
        && !new.is_talk
        && sql.scalar::<i64>(held, values![id, new.received_at])?.is_some()
    {
        return Ok(Placed::Otherwise(Appended::Held));
    }
    if new.name.is_some() {
        let rename =
            "UPDATE conversations SET name = ?2 WHERE id = ?1 AND (name IS NULL OR name <> ?2)";
        sql.execute(rename, values![id, new.name])?;
    }
    match sql.scalar(update, values![new.received_at, id, most_waiting])? {
        Some(seq) => Ok(Placed::At(id, seq)),
        None if new.may_be_refused => Ok(Placed::Otherwise(Appended::Full)),
        None => Err(deleted_meanwhile()),
    }
}

fn open_conversation(sql: &mut dyn Sql, new: &Columns, address: &str) -> Result<Placed> {
    let insert = "INSERT INTO conversations
                      (account, shop, address_json, last_entry, last_entry_at, last_talk, talked_at, name, author)
                  VALUES (?1, ?2, ?3, 1, ?4, 1, ?5, ?6, ?7) RETURNING id";
    // A chat in which only a bot has written is listed after all the others.
    let talked_at = if new.is_talk {
        Some(new.received_at)
    } else {
        new.may_be_refused.then(Timestamp::default)
    };
    let id = sql.scalar(
        insert,
        values![new.account, new.shop, address, new.received_at, talked_at, new.name, new.author],
    )?;
    Ok(Placed::At(id.ok_or_else(deleted_meanwhile)?, 1))
}

fn deleted_meanwhile() -> StoreError {
    StoreError::Unavailable("the conversation was deleted just now".into())
}
