//! The questions that the rules missed, each a step away from an FAQ or a nickname.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::routing::get;
use kramik_commerce::StockLedger;
use kramik_core::event::CustomerMessage;
use kramik_core::reply::ReplyPart;
use kramik_shop::{AnsweredBy, DialogueState, Situation};
use kramik_store::StoredMissed;
use serde::Deserialize;

use super::error::{Outcome, Problem};
use super::filters;
use super::form::{Params, Posted};
use super::page::{Page, ShopPage, encoded};
use crate::{App, Shared};

const PER_PAGE: usize = 50;
/// The most of a question that is copied into the link to the form for answers.
const LONGEST_QUESTION: usize = 200;

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/shops/{shop}/missed", get(list).post(dismiss))
}

/// A question that one or more customers asked in the same words.
struct Question {
    latest: StoredMissed,
    ids: Vec<String>,
    is_answered_now: bool,
}

impl Question {
    fn query(&self) -> String {
        let words = self.latest.missed.question.replace('\n', " ");
        let product =
            self.latest.missed.product.as_deref().map(|id| format!("&product={}", encoded(id)));
        encoded(&words.chars().take(LONGEST_QUESTION).collect::<String>())
            + &product.unwrap_or_default()
    }
}

#[derive(Template)]
#[template(path = "missed.html")]
struct List<'a> {
    page: &'a Page,
    questions: Vec<Question>,
    older: Option<i64>,
}

#[derive(Deserialize)]
struct Before {
    before: Option<i64>,
}

async fn list(page: ShopPage, State(app): Shared, Params(query): Params<Before>) -> Outcome {
    let before = query.before.unwrap_or(i64::MAX);
    let mut found =
        app.engine.store().missed(&page.shop.profile().id, before, PER_PAGE + 1).await?;
    let older = (found.len() > PER_PAGE).then(|| found[PER_PAGE - 1].id);
    found.truncate(PER_PAGE);
    let words =
        |stored: &StoredMissed| stored.missed.question.trim_end_matches(['?', ' ']).to_lowercase();
    let mut questions = Vec::<Question>::new();
    for stored in found {
        let id = stored.id.to_string();
        match questions.iter_mut().find(|known| words(&known.latest) == words(&stored)) {
            Some(known) => known.ids.push(id),
            None => questions.push(Question {
                is_answered_now: rules_answer(&page, &stored.missed.question),
                latest: stored,
                ids: vec![id],
            }),
        }
    }
    page.render(&List { page: &page, questions, older })
}

/// Whether the shop's rules now answer the question, taken as a new customer's first message.
fn rules_answer(page: &ShopPage, question: &str) -> bool {
    let ledger = &StockLedger::default();
    let situation = Situation::plain(page.now, ledger);
    let message = CustomerMessage::typed(question);
    let turn = page.shop.respond(&DialogueState::default(), &message, &situation);
    // Asking which product is meant is no answer.
    let asks_back = turn.product.is_none()
        && turn.reply.iter().any(|part| matches!(part, ReplyPart::QuickReplies(_)));
    turn.answered_by == AnsweredBy::Rules && !asks_back
}

#[derive(Deserialize)]
struct Dismissal {
    ids: String,
}

async fn dismiss(page: ShopPage, State(app): Shared, posted: Posted<Dismissal>) -> Outcome {
    let ids: Result<_, _> = posted.form.ids.split(' ').take(PER_PAGE).map(str::parse).collect();
    let ids = ids.map_err(|_| Problem::invalid("The form names no question."))?;
    app.engine.store().dismiss_missed(&page.shop.profile().id, ids).await?;
    page.done("missed", "The question is off the list.")
}
