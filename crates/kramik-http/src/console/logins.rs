//! The keys that the operator gives to owners and to clients.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, post};
use kramik_engine::keys::key_from;
use kramik_shop::Shop;
use kramik_store::{Login, Reach};

use super::error::Outcome;
use super::filters;
use super::form::{Posted, Typed};
use super::page::Page;
use crate::access::add_login;
use crate::{App, Shared};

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
    accounts: &'a [kramik_engine::AccountSettings],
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
    let registry = app.engine.registry();
    page.render(&Logins {
        page,
        shops: registry.shops(),
        accounts: &registry.settings().accounts,
        logins,
        created,
    })
}

/// With any account ticked, it is a client's key. Otherwise it is the login of the shop's owner.
async fn create(
    page: Page,
    State(app): Shared,
    Posted { form, nonce, .. }: Posted<Typed>,
) -> Outcome {
    let (shop, name) = (form.get("shop"), form.get("name"));
    let all = app.engine.registry().accounts_of(None).into_keys().map(|it| it.to_string());
    let mut accounts: Vec<_> = all.filter(|it| form.has(&format!("account {it}"))).collect();
    accounts.sort();
    // The session's own secret goes into the key, and a form that is sent twice makes one login.
    let key = key_from(&format!("{} {nonce} {shop} {accounts:?} {name}", page.csrf_token()));
    let made = match accounts.is_empty() && !shop.is_empty() {
        true => add_login(&app, &key, name, shop, None).await?,
        false => {
            add_login(
                &app,
                &key,
                name,
                "",
                Some(Reach {
                    accounts,
                    shops: Vec::from_iter(Some(shop.to_owned()).filter(|it| !it.is_empty())),
                }),
            )
            .await?
        }
    };
    match made {
        Ok(_) => list(&page, &app, Some((name.to_owned(), key))).await,
        Err(cause) => page.refused_field("logins", format!("Not saved: {cause}."), ("name", name)),
    }
}

async fn revoke(page: Page, State(app): Shared, Path(id): Path<String>, _: Posted) -> Outcome {
    app.engine.store().revoke_login(id).await?;
    page.done("logins", "The login is revoked, and signed out everywhere.")
}
