//! One conversation: reading it, taking it over, replying and erasing it.

use std::collections::HashMap;
use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use kramik_core::compose::Layout;
use kramik_core::event::AttachmentKind;
use kramik_core::message::Author;
use kramik_core::reply::{MediaSource, ReplyPart};
use kramik_core::{Address, ConversationId, PartSeq};
use kramik_engine::keys::random_token;
use kramik_engine::{MOST_UPLOAD_BYTES, Submission, file_source};
use kramik_shop::Shop;
use kramik_store::{Blob, ChatSummary, ForwardState, StoreError};
use serde::Deserialize;

use super::error::{Outcome, Problem};
use super::filters;
use super::form::{Params, PathParams, Posted};
use super::inbox::Customer;
use super::page::{Page, shop_link};
use super::{in_both_scopes, orders};
use crate::api::ApiError;
use crate::thread::{ENTRIES_PER_PAGE, PARTS_PER_PAGE, Thread};
use crate::{App, Shared};

const MOST_PHOTOS: usize = 10;
const LONGEST_REPLY: usize = 10_000;
const SUPERSEDED: &str = "the account's shop has changed since this chat began";

pub fn routes() -> Router<Arc<App>> {
    in_both_scopes(vec![
        ("/inbox/{chat}", get(show)),
        ("/inbox/{chat}/hold", post(hold)),
        ("/inbox/{chat}/reply", post(reply)),
        ("/inbox/{chat}/erase", get(ask_to_erase).post(erase)),
    ])
}

/// The conversation in the path, once it is known to belong to the scope's accounts and shop.
pub struct ChatPage {
    pub page: Page,
    pub customer: Customer,
    /// The account has passed to another shop, or to none, so new messages go to another chat.
    is_superseded: bool,
}

#[derive(Deserialize)]
struct ChatPath {
    chat: i64,
}

impl FromRequestParts<Arc<App>> for ChatPage {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let page = Page::from_request_parts(request, app).await?;
        let PathParams(ChatPath { chat }) = PathParams::from_request_parts(request, app).await?;
        let mut chat =
            app.engine.store().chat(ConversationId(chat)).await?.ok_or_else(Problem::not_found)?;
        let accounts = page.accounts(app);
        let channel = *accounts.get(&chat.account).ok_or_else(Problem::not_found)?;
        if page.shop_id().is_some_and(|shop| chat.shop.as_deref() != Some(shop)) {
            return Err(Problem::not_found());
        }
        app.engine.names.complete(std::slice::from_mut(&mut chat)).await;
        let current_shop = app.engine.registry().shop_of(&chat.account);
        let is_superseded = chat.shop != current_shop.map(|shop| shop.profile().id.clone());
        Ok(Self { customer: Customer::new(&page, chat, channel), page, is_superseded })
    }
}

impl ChatPage {
    pub fn link(&self) -> String {
        self.page.link(&format!("inbox/{}", self.customer.chat.id.0))
    }

    /// The shop that answers in this chat.
    pub fn shop(&self, app: &App) -> Option<Arc<Shop>> {
        app.engine
            .registry()
            .shop_of(&self.customer.chat.account)
            .filter(|it| !self.is_superseded && self.page.access().has_shop(&it.profile().id))
    }

    /// Waits briefly, so that the page already shows what was just asked for.
    async fn show_again(&self, app: &App) -> Outcome {
        app.engine.replies.catch_up(self.customer.chat.id).await?;
        Ok(Redirect::to(&self.link()).into_response())
    }

    fn why_closed(&self) -> Option<String> {
        let chat = &self.customer.chat;
        let was_answered = chat.parts.iter().any(|part| part.journey.accepted_at.is_some());
        match chat.address {
            _ if self.is_superseded => Some(SUPERSEDED.into()),
            Address::Comment(_) if was_answered => Some("a comment takes one private reply".into()),
            _ => self.customer.closed_to(Author::Person, self.page.now),
        }
    }
}

#[derive(Template)]
#[template(path = "chat.html")]
struct Conversation<'a> {
    page: &'a Page,
    customer: &'a Customer,
    link: String,
    thread: Thread,
    /// The order that the customer has begun and not placed.
    cart: Option<String>,
    /// The id and the name of the product that the chat has come to, for an unmatched picture.
    topic: Option<(String, String)>,
    is_latest: bool,
    can_hold: bool,
    closed: Option<String>,
    /// Part of the reply's idempotency key, so that a form which is posted twice sends one reply.
    nonce: String,
    /// A reply that was refused, and why.
    refused: Option<(&'a str, String)>,
}

#[derive(Default, Deserialize)]
struct Before {
    entry: Option<i64>,
    part: Option<i64>,
}

async fn show(open: ChatPage, State(app): Shared, Params(before): Params<Before>) -> Outcome {
    draw(&open, &app, before, None).await
}

async fn draw(
    open: &ChatPage,
    app: &App,
    before: Before,
    refused: Option<(&str, String)>,
) -> Outcome {
    let ChatPage { page, customer, is_superseded } = open;
    let (entry, part) = (before.entry.unwrap_or(i64::MAX), before.part.unwrap_or(i64::MAX));
    let (entries, parts) = ((entry, ENTRIES_PER_PAGE), (PartSeq(part), PARTS_PER_PAGE));
    let history = app.engine.store().history(customer.chat.id, entries, parts).await?;
    let mut thread = Thread::new(&history, (entry, part));
    let mut copies = HashMap::new();
    for bubble in &mut thread.bubbles {
        for photo in bubble.photos.iter().take(MOST_PHOTOS) {
            if !copies.contains_key(photo) {
                copies.insert(
                    photo.clone(),
                    app.engine.media.fitted_copy(customer.channel, photo).await?,
                );
            }
            bubble.pictures.extend(copies[photo].clone());
        }
    }
    let entries = history.entries.iter().map(|it| it.seq);
    if let (None, Some(range)) = (&customer.chat.shop, entries.clone().min().zip(entries.max())) {
        for forward in app.engine.store().forwards_of_chat(customer.chat.id, range).await? {
            let own = thread.bubbles.iter_mut().find(|it| Some(it.entry) == forward.seq);
            own.into_iter().for_each(|it| it.forward = Some(forward.clone()));
        }
    }
    let shop = open.shop(app);
    if shop.is_some() {
        mark_unmatched(app, &customer.chat, &mut thread).await?;
    }
    let dialogue = shop.as_ref().zip(customer.dialogue.as_ref());
    let topic = dialogue.and_then(|(shop, it)| shop.product(it.topic()?));
    page.render(&Conversation {
        cart: dialogue.and_then(|(shop, it)| shop.describe_cart(it)),
        topic: topic.map(|it| (it.id.clone(), it.name.clone())),
        page,
        customer,
        link: open.link(),
        thread,
        is_latest: before.entry.is_none(),
        can_hold: matches!(customer.chat.address, Address::Customer(_)) && !is_superseded,
        closed: open.why_closed(),
        nonce: random_token(),
        refused,
    })
}

async fn mark_unmatched(
    app: &App,
    chat: &ChatSummary,
    thread: &mut Thread,
) -> Result<(), StoreError> {
    let entries = thread
        .bubbles
        .iter()
        .filter(|it| it.files.iter().any(|it| it.own.is_some()))
        .map(|it| it.entry);
    let Some(range) = entries.clone().min().zip(entries.max()) else { return Ok(()) };
    let stored = app.engine.store().customer_files(chat.id, range).await?;
    for bubble in &mut thread.bubbles {
        for file in &mut bubble.files {
            let Some((AttachmentKind::Image, link)) = &file.own else { continue };
            let own = (bubble.entry, file_source(&chat.account, link));
            file.is_unmatched =
                !stored.iter().any(|it| (it.seq, it.source) == own && it.is_matched == Some(true));
        }
    }
    Ok(())
}

#[derive(Deserialize)]
struct Hold {
    held: bool,
}

async fn hold(open: ChatPage, State(app): Shared, posted: Posted<Hold>) -> Outcome {
    set_held(&open, &app, posted.form.held).await
}

async fn set_held(open: &ChatPage, app: &App, held: bool) -> Outcome {
    if open.is_superseded {
        return Err(Problem::invalid(format!("Nothing was changed: {SUPERSEDED}.")));
    }
    let chat = &open.customer.chat;
    let stored = app.engine.replies.set_held(&chat.account, chat.address.clone(), held).await;
    stored.map_err(ApiError::from)?;
    open.show_again(app).await
}

#[derive(Deserialize)]
struct Reply {
    text: String,
    nonce: String,
}

async fn reply(open: ChatPage, State(app): Shared, posted: Posted<Reply>) -> Outcome {
    let (chat, text, photos) = (&open.customer.chat, posted.form.text.trim(), posted.files);
    let options = chat.shop.as_ref().and_then(|shop| app.engine.registry().shop_options(shop));
    if options
        .is_some_and(|it| !text.is_empty() && text.eq_ignore_ascii_case(&it.people.resume_command))
        && photos.is_empty()
    {
        return set_held(&open, &app, false).await;
    }
    let refuse = async |status: StatusCode, cause: String| {
        let refused = Some((text, format!("Nothing was sent: {cause}.")));
        Ok((status, draw(&open, &app, Before::default(), refused).await?).into_response())
    };
    let refusal = match open.why_closed() {
        Some(reason) => Some(reason),
        None if text.is_empty() && photos.is_empty() => Some("it has no text and no photo".into()),
        None if text.chars().count() > LONGEST_REPLY => {
            Some(format!("a reply can have {LONGEST_REPLY} letters"))
        }
        None if photos.len() > MOST_PHOTOS => {
            Some(format!("a reply can have {MOST_PHOTOS} photos"))
        }
        None => (photos.iter().find(|photo| !(1..=MOST_UPLOAD_BYTES).contains(&photo.bytes.len())))
            .map(|photo| {
                format!(
                    "{:.80} is empty or over {} MB",
                    photo.file_name,
                    MOST_UPLOAD_BYTES / 1_000_000
                )
            }),
    };
    if let Some(cause) = refusal {
        return refuse(StatusCode::BAD_REQUEST, cause).await;
    }
    let mut parts = Vec::new();
    for photo in photos {
        let content_type = "application/octet-stream".into();
        let blob = Blob { content_type, file_name: String::new(), bytes: photo.bytes };
        parts.push(ReplyPart::image(MediaSource::Stored(
            app.engine.media.store_upload(blob).await?,
        )));
    }
    parts.extend((!text.is_empty()).then(|| ReplyPart::text(text)));
    let submission = Submission {
        account: chat.account.clone(),
        to: chat.address.clone(),
        author: Author::Person,
        idempotency_key: Some(format!("console {} {} {parts:?}", chat.id.0, posted.form.nonce)),
        parts,
        layout: Layout::Auto,
        void_after: None,
        request: Vec::new(),
    };
    match app
        .engine
        .replies
        .submit(submission)
        .await
        .map_err(|error| ApiError::from(error).into_parts())
    {
        Ok(_) => open.show_again(&app).await,
        Err((status, cause)) => refuse(status, cause).await,
    }
}

#[derive(Template)]
#[template(path = "erase.html")]
struct Erase<'a> {
    page: &'a Page,
    customer: &'a Customer,
    link: String,
}

async fn ask_to_erase(open: ChatPage) -> Outcome {
    open.page.render(&Erase { page: &open.page, customer: &open.customer, link: open.link() })
}

/// A chat that is gone already counts as erased, so the form can be sent twice.
async fn erase(
    page: Page,
    State(app): Shared,
    PathParams(path): PathParams<ChatPath>,
    open: Result<ChatPage, Problem>,
    _: Posted,
) -> Outcome {
    if app.engine.store().chat(ConversationId(path.chat)).await?.is_some() {
        let chat = open?.customer.chat;
        app.engine.erasure.erase(&chat.account, &chat.address, chat.id).await?;
    }
    page.done("inbox", "The customer's data is erased.")
}
