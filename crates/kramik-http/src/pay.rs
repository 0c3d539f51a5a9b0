//! The page on which a customer pays an order's advance. It shows nothing about the customer.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{Path, RawQuery, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use kramik_core::order::Wallet;
use kramik_engine::{Checkout, PayError};
use kramik_shop::{Chat, Language, PayPage};
use kramik_store::{StoreError, StoredOrder};

use crate::{App, Shared};

/// It has no `form-action`, since eSewa's form redirects to hosts of its own choosing.
const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; base-uri 'none'; frame-ancestors 'none'";

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/pay/{token}", get(show))
        .route("/pay/{token}/return", get(come_back))
        .route("/pay/{token}/{wallet}", get(begin))
        .layer(axum::middleware::map_response(async |response: Response| {
            let fixed = [
                (header::CONTENT_SECURITY_POLICY, POLICY),
                (header::CACHE_CONTROL, "no-store"),
                (header::REFERRER_POLICY, "strict-origin"),
            ];
            (fixed, response)
        }))
}

#[derive(Template)]
#[template(path = "pay.html")]
struct Drawn<'a> {
    shop: &'a str,
    language: &'static str,
    address: String,
    words: PayPage,
    /// eSewa's address, and the signed fields.
    form: Option<(String, Vec<(&'static str, String)>)>,
}

struct Failure(StatusCode, &'static str);

const NOT_FOUND: Failure =
    Failure(StatusCode::NOT_FOUND, "This link is not whole. Open it again from the chat.\n");

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, self.1).into_response()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        kramik_engine::log_store_failure("a pay page failed", &error);
        Self(StatusCode::SERVICE_UNAVAILABLE, "Please try again in a moment. No payment is lost.\n")
    }
}

async fn find(app: &App, token: &str) -> Result<StoredOrder, Failure> {
    app.engine.fulfilment.order_to_pay(token).await?.ok_or(NOT_FOUND)
}

async fn draw(
    app: &App,
    stored: &StoredOrder,
    (failed, is_back): (Option<Wallet>, bool),
    form: Option<(String, Vec<(&'static str, String)>)>,
) -> Result<Response, Failure> {
    let shop = app.engine.registry().shop(&stored.order.shop).ok_or(NOT_FOUND)?;
    let dialogue = app.engine.store().chat(stored.conversation).await?.and_then(|it| it.dialogue);
    let language = dialogue
        .and_then(|it| serde_json::from_str::<Chat>(&it).ok())
        .map_or(Language::English, |it| it.dialogue.language);
    let page = Drawn {
        shop: &shop.profile().name,
        language: match language {
            Language::English => "en",
            Language::Devanagari => "ne",
            Language::Romanized => "ne-Latn",
        },
        address: app.engine.fulfilment.pay_url(&stored.order).unwrap_or_default(),
        words: shop.pay_page(&stored.order, language, failed, is_back),
        form,
    };
    let status = if failed.is_some() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK };
    Ok((status, Html(page.render().unwrap_or_default())).into_response())
}

async fn show(
    State(app): Shared,
    Path(token): Path<String>,
    RawQuery(query): RawQuery,
) -> Result<Response, Failure> {
    draw(&app, &find(&app, &token).await?, (None, query.as_deref() == Some("back")), None).await
}

async fn come_back(State(app): Shared, Path(token): Path<String>) -> Result<Redirect, Failure> {
    let stored = find(&app, &token).await?;
    app.engine.fulfilment.check_payments(&stored).await;
    Ok(Redirect::to(&format!("../{token}?back")))
}

async fn begin(
    State(app): Shared,
    Path((token, wallet)): Path<(String, String)>,
) -> Result<Response, Failure> {
    let wallet = [Wallet::Khalti, Wallet::Esewa]
        .into_iter()
        .find(|it| it.name().eq_ignore_ascii_case(&wallet))
        .ok_or(NOT_FOUND)?;
    let stored = find(&app, &token).await?;
    match app.engine.fulfilment.begin_payment(&stored, wallet).await {
        Ok(Checkout::Redirect(address)) => Ok(Redirect::to(&address).into_response()),
        Ok(Checkout::Form { action, fields }) => {
            draw(&app, &stored, (None, false), Some((action, fields))).await
        }
        Err(PayError::NothingDue) => {
            draw(&app, &find(&app, &token).await?, (None, false), None).await
        }
        Err(PayError::Unavailable) => draw(&app, &stored, (Some(wallet), false), None).await,
        Err(PayError::Store(error)) => Err(error.into()),
    }
}
