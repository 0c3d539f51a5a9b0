//! The list of conversations, and what the console says about one.

use std::sync::Arc;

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

use super::badge::Badge;
use super::error::Outcome;
use super::form::Params;
use super::page::Page;
use super::{in_both_scopes, thread};
use crate::{App, Shared};

const CHATS_PER_PAGE: usize = 30;
const LONGEST_PREVIEW: usize = 140;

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
    now: Timestamp,
}

impl Customer {
    pub fn new(page: &Page, mut chat: ChatSummary, channel: Channel) -> Self {
        // A conversation from format 1 can hold the orders of several shops.
        chat.orders.retain(|order| page.shop_id().is_none_or(|shop| shop == order.shop));
        let state = chat.dialogue.as_deref().map(serde_json::from_str::<Chat>).transpose();
        let is_unreadable = state.is_err();
        let state = state.ok().flatten();
        let held_until = state.as_ref().and_then(|state| state.held_until(page.now));
        let dialogue = state.map(|state| state.dialogue);
        Self { chat, channel, held_until, is_unreadable, dialogue, now: page.now }
    }

    /// Kramik asks Meta for no profile, so a name is known only from an order.
    pub fn name(&self) -> String {
        let id = self.chat.address.id();
        let tail = &id[id.floor_char_boundary(id.len().saturating_sub(4))..];
        match (self.chat.orders.first(), &self.chat.address) {
            (Some(order), _) => order.name.clone(),
            (None, Address::Comment(_)) => format!("Comment {tail}"),
            (None, _) => format!("Customer {tail}"),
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

    fn attention(&self) -> Option<Badge> {
        let last = self.chat.parts.first();
        let mut last_reply = (self.chat.parts.iter())
            .take_while(|part| last.is_some_and(|last| last.reply == part.reply));
        let has_failed = |part: &Part| matches!(part.state, PartState::Failed(_));
        let calls_owner = |part: &Part| {
            let answerer = part.journey.turn.as_ref().and_then(|turn| turn.answered_by.as_deref());
            answerer == Some(AnsweredBy::Owner.name())
        };
        if last_reply.clone().any(has_failed) {
            Some(Badge::new("bad", "Not sent"))
        } else if self.is_unreadable || last_reply.any(calls_owner) {
            Some(Badge::new("warn", "Needs you"))
        } else if self.held_until.is_none()
            && self.dialogue.as_ref().is_some_and(DialogueState::has_stuck_order)
        {
            Some(Badge::new("warn", "Unfinished order"))
        } else {
            self.held_until.map(|_| Badge::new("accent", "With a person"))
        }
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
}

#[derive(Deserialize)]
struct After {
    at: Option<i64>,
    id: Option<i64>,
}

async fn list(page: Page, State(app): Shared, Params(after): Params<After>) -> Outcome {
    let accounts = app.engine.registry().accounts_of(page.shop_id());
    let after = after.at.map(Timestamp::from_millis).zip(after.id.map(ConversationId));
    let (ids, shop) = (accounts.keys().cloned().collect(), page.shop_id().map(Into::into));
    let mut chats = app.engine.store().latest_chats(ids, shop, after, CHATS_PER_PAGE + 1).await?;
    let has_more = chats.len() > CHATS_PER_PAGE;
    chats.truncate(CHATS_PER_PAGE);
    let older = (chats.last().filter(|_| has_more))
        .map(|last| format!("at={}&id={}", last.talked_at.millis(), last.id.0));
    let customer = |chat: ChatSummary| {
        let channel = *accounts.get(&chat.account)?;
        Some(Customer::new(&page, chat, channel))
    };
    let customers = chats.into_iter().filter_map(customer).collect();
    page.render(&Inbox { page: &page, customers, older })
}
