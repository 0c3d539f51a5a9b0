//! Reading a conversation, taking it from the shop or the bot, and handing it back.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use kramik_core::PartSeq;
use kramik_meta::wire;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::status::{self, rfc3339};
use super::{ApiError, Caller, Params, customer, json_body, page_size};
use crate::Shared;
use crate::thread::{Bubble, ENTRIES_PER_PAGE, PARTS_PER_PAGE, Thread};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Hold {
    account: String,
    /// The customer's id.
    to: String,
    /// `true` silences the shop or the bot, and cancels its unsent replies. `false` hands the chat back.
    held: bool,
}

/// Take over or hand back
#[utoipa::path(
    post,
    path = "/api/v1/holds",
    operation_id = "setHold",
    request_body = Hold,
    responses(
        (status = 204, description = "Stored"),
        (status = 400, description = "The message names the place", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
    )
)]
pub async fn hold(caller: Caller, State(app): Shared, body: Body) -> Result<StatusCode, ApiError> {
    let (hold, _): (Hold, _) = json_body(body).await?;
    app.engine
        .replies
        .set_held(&caller.account(&app, hold.account)?, customer(hold.to)?, hold.held)
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The `next` of the page before.
    #[serde(alias = "before")]
    after: Option<String>,
    /// At most this many, and 100 by default. A page can hold fewer though more follow.
    limit: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Messages {
    /// The newest first.
    messages: Vec<PastMessage>,
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct PastMessage {
    /// `in` or `out`.
    direction: &'static str,
    /// `customer`, `bot` or `person`.
    author: &'static str,
    text: String,
    /// What else it holds, such as `Photo`.
    attachments: Vec<&'static str>,
    /// Meta's id.
    message_id: Option<String>,
    /// Set for what Kramik sent. The customer has not seen one that failed or was cancelled.
    state: Option<status::State>,
    reply: Option<String>,
    at: Option<String>,
}

/// Read a conversation
#[utoipa::path(
    get,
    path = "/api/v1/accounts/{account}/customers/{id}/messages",
    operation_id = "listMessages",
    params(("account" = String, Path), ("id" = String, Path), Paging),
    responses(
        (status = 200, description = "One page. It is empty for a customer who is not known", body = Messages),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such account", body = ApiError),
    )
)]
pub async fn messages(
    caller: Caller,
    State(app): Shared,
    Path((account, id)): Path<(String, String)>,
    Params(paging): Params<Paging>,
) -> Result<Json<Messages>, ApiError> {
    let (account, registry, store) =
        (caller.account(&app, account)?, app.engine.registry(), app.engine.store());
    let channel = registry.channel_of(&account).ok_or_else(super::no_such_account)?;
    let cursor = |text: &str| {
        text.split_once('_').and_then(|(entry, part)| entry.parse().ok().zip(part.parse().ok()))
    };
    let before = paging
        .after
        .filter(|it| !it.is_empty())
        .map_or(Some((i64::MAX, i64::MAX)), |it| cursor(&it));
    let (before, limit) = (
        before.ok_or_else(|| ApiError::invalid("after: expected a page's `next`"))?,
        page_size(paging.limit)?,
    );
    let found = store.find(&account, &wire::canonical(channel, customer(id)?)).await?;
    app.engine.replies.catch_up(found).await?;
    let chat = match found {
        Some(id) => store
            .chat(id)
            .await?
            .filter(|it| caller.0.has_chat(&registry, &account, it.shop.as_deref())),
        None => None,
    };
    let Some(chat) = chat else { return Ok(Json(Messages { messages: Vec::new(), next: None })) };
    let history = store
        .history(chat.id, (before.0, ENTRIES_PER_PAGE), (PartSeq(before.1), PARTS_PER_PAGE))
        .await?;
    let Thread { mut bubbles, mut older } = Thread::new(&history, before);
    bubbles.retain(|it| it.side != "note");
    if bubbles.len() > limit {
        bubbles.drain(..bubbles.len() - limit);
        let first_entry = bubbles.iter().filter(|it| it.part.is_none()).map(|it| it.entry).min();
        older = Some((
            first_entry.unwrap_or(before.0),
            bubbles.iter().filter_map(|it| it.part).min().map_or(before.1, |it| it.0),
        ));
    }
    let message = |bubble: Bubble| {
        let part = history.parts.iter().find(|it| Some(it.seq) == bubble.part);
        PastMessage {
            direction: if bubble.side == "customer" { "in" } else { "out" },
            author: bubble.side,
            attachments: bubble
                .photos
                .iter()
                .map(|_| "Photo")
                .chain(bubble.files.iter().map(|it| it.label))
                .collect(),
            message_id: part
                .and_then(|it| it.journey.message_ids.first().cloned())
                .or(bubble.message_id),
            state: part.map(status::state_of),
            reply: part.map(|it| it.reply.to_string()),
            at: rfc3339(Some(bubble.at)),
            text: bubble.text,
        }
    };
    Ok(Json(Messages {
        messages: bubbles.into_iter().rev().map(message).collect(),
        next: older.map(|(entry, part)| format!("{entry}_{part}")),
    }))
}
