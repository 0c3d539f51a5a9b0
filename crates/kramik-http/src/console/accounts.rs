//! The accounts that a bot of one's own answers: adding them, and their forwarding logs.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use kramik_core::AccountId;
use kramik_engine::{AccountSettings, ManageError};
use kramik_store::{Forward, ForwardState};
use serde::Deserialize;
use serde_json::json;

use super::error::{Outcome, Problem, refusal_of};
use super::filters;
use super::form::{Params, PathParams, Posted, Typed};
use super::page::Page;
use super::settings::{self, ACCOUNT};
use crate::{App, Shared, thread};

const PER_PAGE: usize = 40;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/accounts", get(list))
        .route("/accounts/edit", get(show).post(save))
        .route("/accounts/{account}/remove", post(remove))
        .route("/accounts/{account}/forwards", get(log))
        .route("/accounts/{account}/forwards/{id}", post(replay))
}

#[derive(Template)]
#[template(path = "accounts.html")]
struct List<'a> {
    page: &'a Page,
    /// Each with how many events wait for its bot, and how many are parked.
    accounts: Vec<(&'a AccountSettings, usize, usize)>,
}

async fn list(page: Page, State(app): Shared) -> Outcome {
    let (registry, store, access) = (app.engine.registry(), app.engine.store(), page.access());
    let own: Vec<_> =
        registry.settings().accounts.iter().filter(|it| access.lists_account(&it.id)).collect();
    let count = |state| store.count_forwards(own.iter().map(|it| it.id.clone()).collect(), state);
    let counts =
        count(ForwardState::Waiting).await?.into_iter().zip(count(ForwardState::Failed).await?);
    let accounts = own
        .iter()
        .zip(counts)
        .map(|(&account, (waiting, failed))| (account, waiting.1, failed.1))
        .collect();
    page.render(&List { page: &page, accounts })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Which {
    /// Empty for a new account.
    id: String,
}

fn operator_only(page: &Page) -> Result<(), Problem> {
    if page.is_operator() { Ok(()) } else { Err(Problem::not_found()) }
}

async fn show(page: Page, State(app): Shared, Params(which): Params<Which>) -> Outcome {
    operator_only(&page)?;
    let (registry, blank) = (app.engine.registry(), json!({}));
    let account = registry.account_settings(&which.id);
    let table = account.map_or(&blank, |it| &it.declaration);
    page.render(&settings::Form::new(
        &page,
        &ACCOUNT,
        table,
        account.is_none_or(|it| it.is_stored),
        None,
    ))
}

async fn save(
    page: Page,
    State(app): Shared,
    Params(which): Params<Which>,
    posted: Posted<Typed>,
) -> Outcome {
    operator_only(&page)?;
    let (registry, id, blank) =
        (app.engine.registry(), posted.form.get("id").to_owned(), json!({}));
    let known = registry.account_settings(&id).map(|it| &*it.declaration);
    let form =
        settings::Form::new(&page, &ACCOUNT, known.unwrap_or(&blank), true, Some(posted.form));
    let refusal = match form.new_table() {
        _ if !which.id.is_empty() && which.id != id => {
            Some("an account's id cannot change; add another".into())
        }
        Ok(table) => {
            app.engine.management.put_account(&id, table).await.err().map(refusal_of).transpose()?
        }
        Err(cause) => Some(cause),
    };
    match refusal {
        Some(cause) => page.render_refused(&form.refused(cause)),
        None => page.done("accounts", "Saved."),
    }
}

async fn remove(
    page: Page,
    State(app): Shared,
    PathParams(id): PathParams<String>,
    _: Posted,
) -> Outcome {
    operator_only(&page)?;
    match app.engine.management.delete_account(&id).await {
        Ok(()) | Err(ManageError::NotFound(_)) => {
            page.done("accounts", "The account is disconnected.")
        }
        Err(error) => Err(error.into()),
    }
}

fn own_account(page: &Page, app: &App, id: String) -> Result<AccountId, Problem> {
    Some(AccountId::new(id))
        .filter(|id| page.accounts(app).contains_key(id))
        .ok_or_else(Problem::not_found)
}

#[derive(Template)]
#[template(path = "forwards.html")]
struct Log<'a> {
    page: &'a Page,
    account: AccountId,
    state: ForwardState,
    forwards: Vec<Forward>,
}

#[derive(Deserialize)]
struct Filter {
    state: Option<ForwardState>,
    before: Option<i64>,
}

async fn log(
    page: Page,
    State(app): Shared,
    PathParams(id): PathParams<String>,
    Params(filter): Params<Filter>,
) -> Outcome {
    let (account, state) =
        (own_account(&page, &app, id)?, filter.state.unwrap_or(ForwardState::Failed));
    let forwards = app
        .engine
        .store()
        .forwards(&account, vec![state], filter.before.unwrap_or(i64::MAX), PER_PAGE)
        .await?;
    page.render(&Log { page: &page, account, state, forwards })
}

async fn replay(
    page: Page,
    State(app): Shared,
    PathParams((account, id)): PathParams<(String, i64)>,
    _: Posted,
) -> Outcome {
    let account = own_account(&page, &app, account)?;
    let event = app.engine.forwarding.replay(&account, id).await?.ok_or_else(Problem::not_found)?;
    let back = event
        .conversation
        .map_or(format!("accounts/{account}/forwards"), |it| format!("inbox/{}", it.0));
    page.done(&back, "It is being sent to the bot again.")
}
