//! The keys that the operator gives to owners.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use kramik_engine::keys::{key_from, key_hash, sha256};
use kramik_shop::Shop;
use kramik_store::Login;
use serde::Deserialize;

use super::error::Outcome;
use super::filters;
use super::form::Posted;
use super::page::Page;
use crate::{App, Shared};

const LONGEST_NAME: usize = 80;
const MOST_LOGINS: usize = 1000;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/logins", get(logins).post(create))
        .route("/logins/{id}/revoke", post(revoke))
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
        return page.refused_field(
            "logins",
            "Choose one of the configured shops.",
            ("name", &name),
        );
    }
    if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
        return page.refused_field(
            "logins",
            format!("Give a name of up to {LONGEST_NAME} letters."),
            ("name", &name),
        );
    }
    if app.engine.store().logins().await?.len() >= MOST_LOGINS {
        return page
            .refused("logins", format!("There are {MOST_LOGINS} logins. Revoke one first."));
    }
    // The session's own secret goes into the key, and a form that is sent twice makes one login.
    let key = key_from(&format!("{} {} {shop} {name}", page.csrf_token(), posted.nonce));
    let id = format!("{:.16}", sha256(&format!("login {key}")));
    let login = Login { id, shop, name: name.clone(), created_at: page.now, signed_in_at: None };
    app.engine.store().add_login(login, key_hash(&key)).await?;
    list(&page, &app, Some((name, key))).await
}

async fn revoke(page: Page, State(app): Shared, Path(id): Path<String>, _: Posted) -> Outcome {
    app.engine.store().revoke_login(id).await?;
    page.done("logins", "The login is revoked, and signed out everywhere.")
}
