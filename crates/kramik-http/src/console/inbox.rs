//! The list of conversations, and what the console says about one.

use std::sync::Arc;
use std::time::Duration;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use kramik_core::lane::{Part, PartState};
use kramik_core::message::{Author, Content};
use kramik_core::window::{self, WINDOW};
use kramik_core::{Address, Channel, ConversationId, Timestamp};
use kramik_shop::{AnsweredBy, Chat, DialogueState};
use kramik_store::ChatSummary;
use serde::Deserialize;

use super::error::Outcome;
use super::filters;
use super::form::Params;
use super::form::search_words;
use super::in_both_scopes;
use super::language::translate;
use super::page::Page;
use crate::badge::Badge;
use crate::{App, Shared, thread};

const CHATS_PER_PAGE: usize = 30;
const LONGEST_PREVIEW: usize = 140;
const STUCK_AFTER: Duration = Duration::from_secs(30);

pub fn routes() -> Router<Arc<App>> {
    in_both_scopes(vec![("/inbox", get(list))])
}

/// A conversation as it stands now.
pub struct Customer {
    pub chat: ChatSummary,
    pub channel: Channel,
    pub held_until: Option<Timestamp>,
    /// The shop cannot read its stored state of this chat, and is silent until handed the chat back.
    pub is_unreadable: bool,
    /// The shop's state of this chat.
    pub dialogue: Option<DialogueState>,
    /// `None` for a chat that has stood still since format 1.
    needs_owner: Option<bool>,
    now: Timestamp,
}

impl Customer {
    pub fn new(page: &Page, mut chat: ChatSummary, channel: Channel) -> Self {
        // A conversation from format 1 can hold the orders of several shops.
        chat.orders.retain(|order| {
            page.shop_id().is_none_or(|shop| shop == order.shop)
                && page.access().has_shop(&order.shop)
        });
        let state = chat.dialogue.as_deref().map(serde_json::from_str::<Chat>).transpose();
        let is_unreadable = state.is_err();
        let state = state.ok().flatten();
        let held_until = state.as_ref().and_then(|state| state.held_until(page.now));
        let needs_owner = state.as_ref().and_then(|state| state.needs_owner);
        let dialogue = state.map(|state| state.dialogue);
        Self { chat, channel, held_until, is_unreadable, dialogue, needs_owner, now: page.now }
    }

    /// The name in the latest order, or else the one that Meta gives.
    pub fn name(&self) -> String {
        let id = self.chat.address.id();
        let tail = &id[id.floor_char_boundary(id.len().saturating_sub(4))..];
        let names = self.chat.orders.first().map(|it| &it.name).into_iter().chain(&self.chat.name);
        match (names.into_iter().find(|it| !it.is_empty()), &self.chat.address) {
            (Some(name), _) => name.clone(),
            (None, Address::Comment(_)) => translate(format!("Comment {tail}")),
            (None, _) => translate(format!("Customer {tail}")),
        }
    }

    /// Why this author may not write at that moment, if so.
    pub fn closed_to(&self, author: Author, at: Timestamp) -> Option<String> {
        let (text, heard) = (Content::Text(String::new()).into(), self.chat.lane_state.last_heard);
        window::judge(self.channel.spec(), &text, author, heard, at).err().map(|why| why.reason)
    }

    /// The state of the 24-hour messaging window. `None` if the chat has no window.
    pub fn window(&self) -> Option<Badge> {
        let closes_at = self.chat.lane_state.last_heard? + WINDOW;
        self.closed_to(Author::Bot, closes_at)?;
        Some(match closes_at.since(self.now).as_secs().div_ceil(60) {
            0 if self.closed_to(Author::Person, self.now).is_some() => {
                Badge::new("", "Window closed")
            }
            0 => Badge::new("warn", "Only a person may reply"),
            minutes @ 1..60 => Badge::new("warn", format!("{minutes} min left")),
            minutes => Badge::new("", format!("{} h left", (minutes / 60).min(24))),
        })
    }

    fn last_reply(&self) -> impl Iterator<Item = &Part> {
        let last = self.chat.parts.first();
        self.chat
            .parts
            .iter()
            .take_while(move |part| last.is_some_and(|last| last.reply == part.reply))
    }

    /// Whether something was left for the owner, who has not come since.
    pub fn needs_owner(&self) -> bool {
        let calls_owner = |part: &Part| {
            let answerer = part.journey.turn.as_ref().and_then(|turn| turn.answered_by.as_deref());
            answerer == Some(AnsweredBy::Owner.name())
        };
        self.needs_owner.unwrap_or_else(|| self.last_reply().any(calls_owner))
    }

    /// Whether a reply has waited for far longer than any should.
    pub fn is_stuck(&self) -> bool {
        self.chat.parts.iter().any(|part| {
            matches!(
                part.state,
                PartState::Queued | PartState::InFlight | PartState::Unknown { .. }
            ) && self.now.since(part.queued_at) > STUCK_AFTER
        })
    }

    fn attention(&self) -> Option<Badge> {
        if self.last_reply().any(|part| matches!(part.state, PartState::Failed(_))) {
            Some(Badge::new("bad", "Not sent"))
        } else if self.is_stuck() {
            Some(Badge::new("bad", "Reply stuck"))
        } else if self.is_unreadable || self.needs_owner() {
            Some(Badge::new("warn", "Needs you"))
        } else if self.held_until.is_none()
            && self.dialogue.as_ref().is_some_and(DialogueState::has_stuck_order)
        {
            Some(Badge::new("warn", "Unfinished order"))
        } else {
            self.held_until.map(|_| Badge::new("accent", "With a person"))
        }
    }

    /// A chat in which only a bot has written has no time of its own in the list.
    fn last_active(&self) -> Timestamp {
        let sent = self
            .chat
            .parts
            .first()
            .map(|it| it.queued_at)
            .filter(|_| self.chat.talked_at == Timestamp::default());
        sent.unwrap_or(self.chat.talked_at)
    }

    fn preview(&self) -> String {
        let words = self.chat.last_talk.as_ref().map(|talk| thread::preview(&talk.entry));
        words.unwrap_or_default().chars().take(LONGEST_PREVIEW).collect()
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox<'a> {
    page: &'a Page,
    customers: Vec<Customer>,
    /// The query of the next page.
    older: Option<String>,
    search: &'a str,
}

#[derive(Deserialize)]
struct Place {
    #[serde(default)]
    q: String,
    at: Option<i64>,
    id: Option<i64>,
}

async fn list(page: Page, State(app): Shared, Params(place): Params<Place>) -> Outcome {
    let accounts = page.accounts(&app);
    let (after, search) =
        (place.at.map(Timestamp::from_millis).zip(place.id.map(ConversationId)), place.q.trim());
    let (ids, shop) = (accounts.keys().cloned().collect(), page.shop_id().map(Into::into));
    let mut chats = match search {
        "" => app.engine.store().latest_chats(ids, shop, after, CHATS_PER_PAGE + 1).await?,
        _ => {
            app.engine
                .store()
                .search_chats(ids, shop, &search_words(search), CHATS_PER_PAGE)
                .await?
        }
    };
    let has_more = chats.len() > CHATS_PER_PAGE;
    chats.truncate(CHATS_PER_PAGE);
    app.engine.names.complete(&mut chats).await;
    let older = (chats.last().filter(|_| has_more))
        .map(|last| format!("at={}&id={}", last.talked_at.millis(), last.id.0));
    let customer = |chat: ChatSummary| {
        let channel = *accounts.get(&chat.account)?;
        Some(Customer::new(&page, chat, channel))
    };
    let customers = chats.into_iter().filter_map(customer).collect();
    page.render(&Inbox { page: &page, customers, older, search })
}
