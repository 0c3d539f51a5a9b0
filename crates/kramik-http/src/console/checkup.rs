//! Shows the doctor's findings about one shop.

use std::sync::Arc;

use askama::Template;
use axum::extract::State;
use futures_util::future::BoxFuture;
use kramik_engine::Settings;

use super::error::Outcome;
use super::filters;
use super::page::{Page, ShopPage};
use crate::Shared;

pub struct Diagnosis {
    pub subject: String,
    /// `good`, `warn` or `bad`.
    pub tone: &'static str,
    pub text: &'static str,
    pub detail: String,
}

/// Examines the accounts and shops of the settings that it is given.
pub type Doctor = Arc<dyn Fn(Settings) -> BoxFuture<'static, Vec<Diagnosis>> + Send + Sync>;

#[derive(Template)]
#[template(path = "checkup.html")]
struct Checkup<'a> {
    page: &'a Page,
    has_accounts: bool,
    subjects: Vec<&'a [Diagnosis]>,
}

pub async fn show(page: ShopPage, State(app): Shared) -> Outcome {
    let mut settings = app.engine.registry().settings().clone();
    settings.accounts.retain(|it| it.options.responder.shop() == page.shop_id());
    settings.shops.retain(|it| it.profile.id == page.shop.profile().id);
    let has_accounts = !settings.accounts.is_empty();
    let found = (app.console.doctor)(settings).await;
    let subjects = found.chunk_by(|one, next| one.subject == next.subject).collect();
    page.render(&Checkup { page: &page, has_accounts, subjects })
}
