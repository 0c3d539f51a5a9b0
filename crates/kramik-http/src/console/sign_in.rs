//! Signing in, with the operator's key or an owner's.

use std::net::SocketAddr;
use std::time::Duration;

use askama::Template;
use axum::body::Body;
use axum::extract::{ConnectInfo, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Redirect};
use kramik_core::rate_limit::Rate;
use kramik_engine::keys::key_hash;
use kramik_store::{Login, Session};
use serde::Deserialize;

use super::error::Outcome;
use super::filters;
use super::page::shop_link;
use super::{form, session};
use crate::{App, Shared, body, client};

const MOST_BYTES: usize = 4096;
const GUESSES: Rate = Rate { burst: 5, interval: Duration::from_secs(30) };

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    refusal: Option<&'a str>,
    has_api_key: bool,
}

#[derive(Deserialize)]
struct Form {
    key: String,
}

pub async fn home(State(app): Shared, headers: HeaderMap) -> Outcome {
    match session::authenticate(&app, &headers)
        .await?
        .and_then(|page| first_page(&app, &page.viewer))
    {
        Some(address) => Ok(Redirect::to(&address).into_response()),
        None => ask(&app, StatusCode::OK, None),
    }
}

/// The page to show after signing in. `None` for an owner whose shop has left the config.
fn first_page(app: &App, viewer: &Session) -> Option<String> {
    match (viewer, app.engine.registry().shops().as_slice()) {
        (Session::Owner(Login { reach: Some(reach), .. }), _) => {
            match (&reach.accounts[..], &reach.shops[..]) {
                ([], [shop, ..]) if app.engine.registry().has_shop(shop) => {
                    Some(shop_link(shop, "inbox"))
                }
                _ => Some("/inbox".into()),
            }
        }
        (Session::Owner(login), _) => {
            app.engine.registry().has_shop(&login.shop).then(|| shop_link(&login.shop, "inbox"))
        }
        (Session::Operator, [only]) => Some(shop_link(&only.profile().id, "inbox")),
        (Session::Operator, _) => Some("/inbox".into()),
    }
}

fn ask(app: &App, status: StatusCode, refusal: Option<&str>) -> Outcome {
    let page = SignIn { refusal, has_api_key: app.engine.registry().operator_secret().is_some() };
    Ok((status, Html(page.render()?)).into_response())
}

pub async fn submit(
    State(app): Shared,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    content: Body,
) -> Outcome {
    let Form { key } = form::decode(&body::read(content, MOST_BYTES).await?)?;
    let (source, limit) = (client::address(peer.ip(), &headers, app.proxies), &app.console.guesses);
    // An owner's key needs no limit, so whoever shares an address with an owner cannot lock them out.
    let viewer = match app.engine.store().login_with_key(key_hash(&key)).await? {
        Some(login) => Session::Owner(login),
        None if limit.lock().spend(app.engine.now(), [(source, GUESSES)]).is_err() => {
            let seconds = GUESSES.interval.as_secs();
            let refusal = format!("Too many wrong keys. Try again in {seconds} seconds.");
            return ask(&app, StatusCode::TOO_MANY_REQUESTS, Some(&refusal));
        }
        None if app.engine.registry().is_operator_key(key.trim()) => {
            limit.lock().reset(&source);
            Session::Operator
        }
        None => {
            return ask(&app, StatusCode::FORBIDDEN, Some("That key is wrong, or was revoked."));
        }
    };
    let Some(address) = first_page(&app, &viewer) else {
        return ask(&app, StatusCode::FORBIDDEN, Some("This key's shop is no longer here."));
    };
    Ok((session::open(&app, &viewer, &headers).await?, Redirect::to(&address)).into_response())
}
