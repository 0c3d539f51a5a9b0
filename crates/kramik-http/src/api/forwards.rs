//! The log of what was forwarded to an account's bot, and replaying from it.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use kramik_core::AccountId;
use kramik_store::{ForwardAttempt, ForwardState};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::auth::forbidden;
use super::status::rfc3339;
use super::{ApiError, Caller, Params, no_such_account, page_size};
use crate::{App, Shared, thread};

const ID_PREFIX: &str = "fwd_";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// `waiting`, `delivered` or `failed`. All of them, if it is left out.
    state: Option<String>,
    /// The `next` of the page before.
    #[serde(alias = "before")]
    after: Option<String>,
    /// From 1 to 1,000; 100 by default.
    limit: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Forwards {
    /// The newest first.
    forwards: Vec<Forward>,
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Forward {
    id: String,
    customer: Option<String>,
    /// `waiting`, `delivered`, or `failed` once it is parked.
    state: &'static str,
    /// The event in a line.
    text: String,
    received_at: Option<String>,
    attempt_count: u32,
    /// The latest ten, the oldest first.
    attempts: Vec<Attempt>,
}

#[derive(Serialize, ToSchema)]
struct Attempt {
    at: Option<String>,
    took_ms: u32,
    /// The bot's HTTP status, if it gave one.
    status: Option<u16>,
    /// The start of the bot's answer, or why there was none.
    answer: String,
}

impl From<kramik_store::Forward> for Forward {
    fn from(event: kramik_store::Forward) -> Self {
        let attempt = |ForwardAttempt { at, took_ms, status, answer }| Attempt {
            at: rfc3339(Some(at)),
            took_ms,
            status,
            answer,
        };
        Self {
            id: format!("{ID_PREFIX}{}", event.id),
            customer: event.customer.map(|it| it.id().to_owned()),
            state: event.state.name(),
            text: event.entry.as_ref().map(thread::preview).unwrap_or_default(),
            received_at: rfc3339(Some(event.received_at)),
            attempt_count: event.log.count,
            attempts: event.log.attempts.into_iter().map(attempt).collect(),
        }
    }
}

/// A log is from when a bot answered the account, so a key to a shop does not reach it.
fn account_of(app: &App, caller: &Caller, id: String) -> Result<AccountId, ApiError> {
    let account = Some(AccountId::new(id))
        .filter(|it| caller.0.lists_account(it))
        .ok_or_else(|| forbidden("that account"))?;
    app.engine.registry().channel_of(&account).map(|_| account).ok_or_else(no_such_account)
}

fn stored_id(id: &str) -> Option<i64> {
    id.strip_prefix(ID_PREFIX)?.parse().ok()
}

/// List what was forwarded
#[utoipa::path(
    get,
    path = "/api/v1/accounts/{account}/forwards",
    operation_id = "listForwards",
    params(("account" = String, Path), Filter),
    responses(
        (status = 200, description = "One page", body = Forwards),
        (status = 400, description = "A parameter is wrong", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such account", body = ApiError),
    )
)]
pub async fn list(
    caller: Caller,
    State(app): Shared,
    Path(account): Path<String>,
    Params(filter): Params<Filter>,
) -> Result<Json<Forwards>, ApiError> {
    let (account, limit) = (account_of(&app, &caller, account)?, page_size(filter.limit)?);
    let mut states = vec![ForwardState::Waiting, ForwardState::Delivered, ForwardState::Failed];
    states.retain(|it| {
        filter.state.as_deref().is_none_or(|name| name.is_empty() || name == it.name())
    });
    if states.is_empty() {
        return Err(ApiError::invalid("state: expected waiting, delivered or failed"));
    }
    let before =
        filter.after.filter(|it| !it.is_empty()).map_or(Some(i64::MAX), |it| stored_id(&it));
    let before = before.ok_or_else(|| ApiError::invalid("after: expected a page's `next`"))?;
    let found = app.engine.store().forwards(&account, states, before, limit + 1).await?;
    let has_more = found.len() > limit;
    let forwards: Vec<Forward> = found.into_iter().take(limit).map(Forward::from).collect();
    Ok(Json(Forwards {
        next: forwards.last().filter(|_| has_more).map(|it| it.id.clone()),
        forwards,
    }))
}

/// Send an event to the bot again
#[utoipa::path(
    post,
    path = "/api/v1/accounts/{account}/forwards/{id}/replay",
    operation_id = "replayForward",
    params(("account" = String, Path), ("id" = String, Path)),
    responses(
        (status = 202, description = "It is waiting again", body = Forward),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such event, or the account has no bot", body = ApiError),
    )
)]
pub async fn replay(
    caller: Caller,
    State(app): Shared,
    Path((account, id)): Path<(String, String)>,
) -> Result<(StatusCode, Json<Forward>), ApiError> {
    let missing =
        || ApiError::new(StatusCode::NOT_FOUND, "not_found", "the account's bot has no such event");
    let event = app
        .engine
        .forwarding
        .replay(&account_of(&app, &caller, account)?, stored_id(&id).ok_or_else(missing)?)
        .await?;
    Ok((StatusCode::ACCEPTED, Json(event.ok_or_else(missing)?.into())))
}
