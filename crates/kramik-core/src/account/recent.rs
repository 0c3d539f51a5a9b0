//! What an account remembers of its recent chats, so that it can decide before the store is read.

use std::hash::Hash;

use lru::LruCache;

use super::Account;
use crate::inbox::{Entry, EntryKey};
use crate::{Address, Timestamp};

/// Forgetting a message costs one needless typing call: the store decides what is a duplicate.
const MOST_MESSAGES: usize = 4096;
const MOST_CHATS: usize = 1024;

#[derive(Debug)]
pub(super) struct Recent {
    messages: LruCache<EntryKey, ()>,
    /// The chats in which a person has paused the bot, and until when.
    paused_chats: LruCache<Address, Timestamp>,
    /// The texts of private replies to comments.
    private_replies: LruCache<String, ()>,
}

impl Default for Recent {
    /// A bounded cache would take its full size at once, even for an account that is never used.
    fn default() -> Self {
        Self {
            messages: LruCache::unbounded(),
            paused_chats: LruCache::unbounded(),
            private_replies: LruCache::unbounded(),
        }
    }
}

/// Returns whether the key is new.
fn remember<K: Eq + Hash, V>(cache: &mut LruCache<K, V>, most: usize, key: K, value: V) -> bool {
    let is_new = cache.put(key, value).is_none();
    if cache.len() > most {
        cache.pop_lru();
    }
    is_new
}

impl Account {
    /// Whether an entry that has just arrived, and is not stored yet, gets a typing indicator.
    pub fn allow_typing_on_arrival(
        &mut self,
        now: Timestamp,
        to: &Address,
        key: EntryKey,
        entry: &Entry,
    ) -> bool {
        entry.answerable_message(now).is_some()
            && remember(&mut self.recent.messages, MOST_MESSAGES, key, ())
            && self.allow_typing_to(now, to)
    }

    pub fn allow_typing_to(&mut self, now: Timestamp, to: &Address) -> bool {
        self.recent.paused_chats.peek(to).is_none_or(|&until| until <= now)
            && self.allow_typing(now)
    }

    /// `None` if the bot is not paused in that chat.
    pub fn note_bot_paused(&mut self, chat: &Address, until: Option<Timestamp>) {
        let chats = &mut self.recent.paused_chats;
        match until {
            Some(until) => drop(remember(chats, MOST_CHATS, chat.clone(), until)),
            None => drop(chats.pop(chat)),
        }
    }

    pub(crate) fn note_private_reply(&mut self, text: &str) {
        remember(&mut self.recent.private_replies, MOST_CHATS, text.to_owned(), ());
    }

    pub(crate) fn sent_private_reply(&self, text: &str) -> bool {
        self.recent.private_replies.contains(text)
    }
}
