//! Claiming a new server with the link that it printed.

use askama::Template;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse};
use kramik_engine::ManageError;
use kramik_engine::keys::{key_from, random_token};
use kramik_store::Session;
use serde::Deserialize;
use url::Url;

use super::error::{Outcome, Problem, refusal_of};
use super::filters;
use super::form::{self, Params};
use super::page::shop_link;
use super::{cookie, session, text};
use crate::{App, Shared, body};

/// A secret of this browser's. The key is made from it, so that only the browser which claimed the
/// server can send the form again and be shown the same key.
const COOKIE: &str = "kramik_claim";
const MOST_BYTES: usize = 4096;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Form {
    token: String,
    name: String,
}

#[derive(Template)]
#[template(path = "setup.html")]
struct Setup {
    form: Form,
    problem: Option<String>,
    /// The operator's key, and the address of the next step.
    claimed: Option<(String, String)>,
}

fn used_up() -> Problem {
    Problem::new(StatusCode::FORBIDDEN, "This server is set up already. Sign in with your key.")
}

async fn check(app: &App, token: &str) -> Result<(), Problem> {
    let message = "This link is not whole, or has expired. Start the server again for a new one.";
    let is_known = app.engine.management.is_setup_token(token).await?;
    if is_known { Ok(()) } else { Err(Problem::new(StatusCode::FORBIDDEN, message)) }
}

pub async fn show(State(app): Shared, headers: HeaderMap, Params(form): Params<Form>) -> Outcome {
    if app.engine.registry().operator_secret().is_some() {
        return Err(used_up());
    }
    check(&app, &form.token).await?;
    let secret = cookie(&headers, COOKIE).map_or_else(random_token, str::to_owned);
    let line = format!("{COOKIE}={secret}; Path=/setup; Max-Age=900; HttpOnly; SameSite=Lax");
    let page = Setup { form, problem: None, claimed: None };
    Ok(([(header::SET_COOKIE, line)], Html(page.render()?)).into_response())
}

pub async fn claim(State(app): Shared, headers: HeaderMap, content: Body) -> Outcome {
    let form: Form = form::decode(&body::read(content, MOST_BYTES).await?)?;
    check(&app, &form.token).await?;
    let secret = cookie(&headers, COOKIE).map_or_else(random_token, str::to_owned);
    let key = key_from(&format!("{secret} {}", form.token));
    let by_host = || Some(format!("http://{}", text(&headers, "host")?));
    let origin = text(&headers, "origin").map(str::to_owned).or_else(by_host);
    match app
        .engine
        .management
        .claim(&key, &form.name, origin.and_then(|it| Url::parse(&it).ok()))
        .await
    {
        Ok(()) => {}
        Err(ManageError::Conflict(_)) => return Err(used_up()),
        Err(error) => {
            let page = Setup { form, problem: Some(refusal_of(error)?), claimed: None };
            return Ok((StatusCode::UNPROCESSABLE_ENTITY, Html(page.render()?)).into_response());
        }
    }
    let shops = app.engine.registry().shops();
    let next = shops.first().map_or("/".into(), |it| shop_link(&it.profile().id, "catalogue"));
    let page = Setup { form, problem: None, claimed: Some((key, next)) };
    Ok((session::open(&app, &Session::Operator, &headers).await?, Html(page.render()?))
        .into_response())
}
