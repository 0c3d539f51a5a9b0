//! The page of everything else: other shops, owners' logins and signing out.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use kramik_shop::Shop;
use kramik_store::{Login, Session};
use serde::Deserialize;

use super::error::Outcome;
use super::form::Posted;
use super::page::{Page, shop_link};
use super::{session, sign_in};
use crate::{App, Shared};

const LONGEST_NAME: usize = 80;
const MOST_LOGINS: usize = 1000;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/more", get(more))
        .route("/shops/{shop}/more", get(more))
        .route("/sign-out", post(sign_out))
        .route("/shops/{shop}/sign-out", post(sign_out))
        .route("/logins", get(logins).post(create))
        .route("/logins/{id}/revoke", post(revoke))
}

#[derive(Template)]
#[template(path = "more.html")]
struct More<'a> {
    page: &'a Page,
    shops: Vec<Arc<Shop>>,
}

async fn more(page: Page, State(app): Shared) -> Outcome {
    let shops = if page.is_operator() { app.engine.registry().shops() } else { Vec::new() };
    page.render(&More { page: &page, shops })
}

async fn sign_out(page: Page, State(app): Shared, headers: HeaderMap, _: Posted) -> Outcome {
    Ok((session::close(&app, &page, &headers).await?, Redirect::to("/")).into_response())
}

#[derive(Template)]
#[template(path = "logins.html")]
struct Logins<'a> {
    page: &'a Page,
    shops: Vec<Arc<Shop>>,
    logins: Vec<Login>,
    /// The name and the key of the login that was just made.
    created: Option<(String, String)>,
}

impl Logins<'_> {
    fn shop_name<'a>(&'a self, id: &'a str) -> &'a str {
        let mut profiles = self.shops.iter().map(|shop| shop.profile());
        profiles.find(|profile| profile.id == id).map_or(id, |profile| &profile.name)
    }
}

async fn logins(page: Page, State(app): Shared) -> Outcome {
    list(&page, &app, None).await
}

async fn list(page: &Page, app: &App, created: Option<(String, String)>) -> Outcome {
    let logins = app.engine.store().logins().await?;
    page.render(&Logins { page, shops: app.engine.registry().shops(), logins, created })
}

#[derive(Deserialize)]
struct NewLogin {
    shop: String,
    name: String,
}

async fn create(page: Page, State(app): Shared, posted: Posted<NewLogin>) -> Outcome {
    let (shop, name) = (posted.form.shop, posted.form.name.trim().to_owned());
    if !app.engine.registry().has_shop(&shop) {
        return page.refused("logins", "Choose one of the configured shops.");
    }
    if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
        return page.refused("logins", format!("Give a name of up to {LONGEST_NAME} letters."));
    }
    if app.engine.store().logins().await?.len() >= MOST_LOGINS {
        return page
            .refused("logins", format!("There are {MOST_LOGINS} logins. Revoke one first."));
    }
    let (id, key) = (hex::encode(session::random::<8>()), sign_in::new_owner_key());
    let login = Login { id, shop, name: name.clone(), created_at: page.now, signed_in_at: None };
    app.engine.store().add_login(login, sign_in::owner_key_hash(&key)).await?;
    list(&page, &app, Some((name, key))).await
}

async fn revoke(page: Page, State(app): Shared, Path(id): Path<String>, _: Posted) -> Outcome {
    app.engine.store().revoke_login(id).await?;
    page.done("logins", "The login is revoked, and signed out everywhere.")
}
