//! Finds orders and chats by what is written in them.
//!
//! The database narrows the rows down by their JSON, in which a word can also match a field's name.
//! Each row that it gives is then checked here.

use std::collections::BTreeSet;

use kramik_core::event::Event;
use kramik_core::inbox::Entry;
use kramik_core::order::Order;
use kramik_core::{AccountId, ConversationId};

use super::history::{self, ChatSummary};
use super::orders::stored_order;
use crate::sql::{Sql, values};
use crate::{Result, Store, StoredOrder};

const ROWS_CHECKED: usize = 500;
/// Only the end of the inbox is searched, so that the search needs no index.
const ENTRIES_SEARCHED: i64 = 100_000;
const MOST_WORDS: usize = 8;

#[derive(Clone)]
struct Words(Vec<String>);

impl Words {
    fn of(query: &str) -> Self {
        Self(query.split_whitespace().take(MOST_WORDS).map(str::to_lowercase).collect())
    }

    /// A `LIKE` pattern for the longest word. JSON escapes quotes, so they match anything.
    fn pattern(&self) -> String {
        let longest = self.0.iter().max_by_key(|word| word.len()).map_or("", String::as_str);
        format!("%{}%", longest.replace(['"', '\\', '\0'], "%"))
    }

    fn are_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.0.iter().all(|word| text.contains(word))
    }
}

fn searchable(order: &Order) -> String {
    let Order { number, name, phone, address, .. } = order;
    let optional = [&order.other_phone, &order.note, &order.district].into_iter().flatten();
    let optional: Vec<_> = optional.map(String::as_str).collect();
    format!("{number} {name} {phone} {address} {} {}", optional.join(" "), order.contents())
}

fn orders(sql: &mut dyn Sql, shop: &str, words: &Words) -> Result<Vec<StoredOrder>> {
    let select = "SELECT id, conversation, order_json FROM orders
        WHERE shop = ?1 AND order_json ILIKE ?2 ORDER BY id DESC LIMIT ?3";
    let mut found = sql.all(select, values![shop, words.pattern(), ROWS_CHECKED], stored_order)?;
    found.retain(|stored| words.are_in(&searchable(&stored.order)));
    Ok(found)
}

impl Store {
    /// The newest orders that hold every word of the query.
    pub async fn search_orders(&self, shop: &str, query: &str) -> Result<Vec<StoredOrder>> {
        let (shop, words) = (shop.to_owned(), Words::of(query));
        self.read(move |sql| orders(sql, &shop, &words)).await
    }

    /// The accounts' chats in whose name, id, messages or orders the query stands, the latest first.
    pub async fn search_chats(
        &self,
        accounts: Vec<AccountId>,
        shop: Option<String>,
        query: &str,
        limit: usize,
    ) -> Result<Vec<ChatSummary>> {
        let words = Words::of(query);
        self.read(move |sql| {
            let mut ids = BTreeSet::new();
            for account in &accounts {
                ids.extend(by_name(sql, account, &words)?);
            }
            ids.extend(by_message(sql, &accounts, &words)?);
            if let Some(shop) = &shop {
                ids.extend(orders(sql, shop, &words)?.iter().map(|it| it.conversation));
            }
            let is_in_scope = |chat: &ChatSummary| {
                accounts.contains(&chat.account) && (shop.is_none() || chat.shop == shop)
            };
            let mut chats = Vec::new();
            for id in ids.into_iter().rev() {
                if chats.len() < limit {
                    chats.extend(history::summary(sql, id)?.filter(is_in_scope));
                }
            }
            chats.sort_by_key(|chat| std::cmp::Reverse(chat.talked_at));
            Ok(chats)
        })
        .await
    }
}

fn by_name(sql: &mut dyn Sql, account: &AccountId, words: &Words) -> Result<Vec<ConversationId>> {
    let select = "SELECT id, name, address_json FROM conversations
        WHERE account = ?1 AND talked_at IS NOT NULL AND (name ILIKE ?2 OR address_json LIKE ?2)
        ORDER BY talked_at DESC LIMIT ?3";
    let rows = sql.all(select, values![account, words.pattern(), ROWS_CHECKED], |row| {
        let (name, address): (Option<String>, kramik_core::Address) = (row.get(1)?, row.json(2)?);
        Ok(words
            .are_in(&format!("{} {}", name.unwrap_or_default(), address.id()))
            .then_some(row.get(0)?))
    })?;
    Ok(rows.into_iter().flatten().collect())
}

fn by_message(
    sql: &mut dyn Sql,
    accounts: &[AccountId],
    words: &Words,
) -> Result<Vec<ConversationId>> {
    let select = "SELECT account, conversation, entry_json FROM inbox
        WHERE id > (SELECT max(id) FROM inbox) - ?1 AND conversation IS NOT NULL AND entry_json ILIKE ?2
        ORDER BY id DESC";
    let (mut ids, mut checked) = (Vec::new(), 0);
    sql.each(select, values![ENTRIES_SEARCHED, words.pattern()], &mut |row| {
        if checked < ROWS_CHECKED && accounts.contains(&row.get(0)?) {
            checked += 1;
            let text = match row.json(2) {
                Ok(Entry::Event { event: Event::Message(message), .. }) => message.words(),
                Ok(Entry::Event {
                    event: Event::Comment { text, .. } | Event::Edit { text, .. },
                    ..
                }) => text,
                _ => return Ok(()),
            };
            ids.extend(words.are_in(&text).then_some(row.get::<ConversationId>(1)?));
        }
        Ok(())
    })?;
    Ok(ids)
}
