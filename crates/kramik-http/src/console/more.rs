//! The page of everything else: settings, other shops and signing out.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use kramik_shop::Shop;
use kramik_store::Session;
use serde::Deserialize;
use serde_json::json;

use super::error::{Outcome, refusal_of};
use super::filters;
use super::form::Posted;
use super::page::{Page, shop_link};
use super::{in_both_scopes, session};
use crate::{App, Shared};

pub fn routes() -> Router<Arc<App>> {
    in_both_scopes(vec![("/more", get(more)), ("/sign-out", post(sign_out))])
        .route("/shops", post(add_shop))
}

#[derive(Template)]
#[template(path = "more.html")]
struct More<'a> {
    page: &'a Page,
    shops: Vec<Arc<Shop>>,
    push_key: String,
}

async fn more(page: Page, State(app): Shared) -> Outcome {
    let mut shops = app.engine.registry().shops();
    shops.retain(|it| page.access().has_shop(&it.profile().id));
    page.render(&More { page: &page, shops, push_key: app.engine.jobs.push_public_key().await? })
}

async fn sign_out(page: Page, State(app): Shared, headers: HeaderMap, _: Posted) -> Outcome {
    Ok((session::close(&app, &page, &headers).await?, Redirect::to("/")).into_response())
}

#[derive(Deserialize)]
struct NewShop {
    name: String,
}

/// A name that a shop has already leads to that shop, so the form can be sent twice.
async fn add_shop(page: Page, State(app): Shared, posted: Posted<NewShop>) -> Outcome {
    let (name, management) = (posted.form.name.trim(), &app.engine.management);
    let unused = management.unused_shop_id(name);
    let id = match app.engine.registry().shops().iter().find(|it| it.profile().name == name) {
        Some(known) => known.profile().id.clone(),
        None => match management.put_shop(&unused, json!({ "name": name })).await {
            Ok(()) => unused,
            Err(error) => {
                return page.refused_field(
                    "more",
                    format!("Not saved: {}.", refusal_of(error)?),
                    ("shop", name),
                );
            }
        },
    };
    Ok(Redirect::to(&shop_link(&id, "catalogue")).into_response())
}
