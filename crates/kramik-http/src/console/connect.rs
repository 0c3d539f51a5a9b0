//! Connecting a shop to Meta: the server's Meta app, Facebook's login, and pasted tokens.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{RawQuery, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use kramik_core::Channel;
use kramik_engine::{AccountSettings, ManageError, Management, PastedToken, ServerSettings};
use secrecy::ExposeSecret;
use serde::Deserialize;
use url::Url;

use super::error::{Outcome, Problem, refusal_of};
use super::filters;
use super::form::{self, Params, Posted, Typed};
use super::page::{Page, ShopPage, shop_link};
use super::session;
use crate::{App, Shared};

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/shops/{shop}/connect", get(show))
        .route("/shops/{shop}/connect/app", post(save_app))
        .route("/shops/{shop}/connect/facebook", get(begin_login))
        .route("/shops/{shop}/connect/pages", get(choose_page).post(connect_page))
        .route("/shops/{shop}/connect/token", post(connect_token))
        .route("/shops/{shop}/connect/remove", post(disconnect))
}

#[derive(Template)]
#[template(path = "connect.html")]
struct Connect<'a> {
    page: &'a Page,
    accounts: Vec<&'a AccountSettings>,
    has_app: bool,
    /// The config gives the app's secret, so the form cannot change it.
    has_fixed_secret: bool,
    /// For the operator: each field of Meta's dashboard, and what goes in it.
    values: Vec<(&'static str, String)>,
    typed: Typed,
    problem: Option<String>,
}

async fn dashboard_values(app: &App) -> Result<Vec<(&'static str, String)>, Problem> {
    let management = &app.engine.management;
    let verify_token = match management.config().await.verify_token {
        Some(_) => "(the verify_token of the config)".to_owned(),
        None => management.verify_token().await?.expose_secret().to_owned(),
    };
    let link = |path| {
        app.engine.registry().public_link(path).unwrap_or_else(|| format!("https://…{path}"))
    };
    Ok(vec![
        ("Valid OAuth Redirect URIs", link(Management::LOGIN_RETURN_PATH)),
        ("Privacy policy URL", link("/privacy")),
        ("Data deletion callback URL", link("/data-deletion")),
        ("Webhook callback URL", link("/webhook")),
        ("Verify token", verify_token),
    ])
}

async fn draw(page: &ShopPage, app: &App, mut typed: Typed, problem: Option<String>) -> Outcome {
    let (registry, management) = (app.engine.registry(), &app.engine.management);
    let settings = registry.settings();
    if !typed.has("app_id") {
        typed.set("app_id", settings.app_id.as_deref().unwrap_or_default());
        typed.set("login_config_id", settings.login_config_id.as_deref().unwrap_or_default());
        typed.set("public_url", registry.public_link("").unwrap_or_default());
    }
    let drawn = Connect {
        page,
        accounts: settings
            .accounts
            .iter()
            .filter(|it| it.options.responder.shop() == page.shop_id())
            .collect(),
        has_app: management.meta_app().is_some(),
        has_fixed_secret: management.config().await.app_secret.is_some(),
        values: if page.is_operator() { dashboard_values(app).await? } else { Vec::new() },
        typed,
        problem,
    };
    if drawn.problem.is_some() { page.render_refused(&drawn) } else { page.render(&drawn) }
}

async fn show(page: ShopPage, State(app): Shared) -> Outcome {
    draw(&page, &app, Typed::default(), None).await
}

async fn store_app(app: &App, typed: &Typed) -> Result<(), ManageError> {
    let (management, registry) = (&app.engine.management, app.engine.registry());
    let invalid = |cause: &str| ManageError::Invalid(cause.into());
    let given = |name| Some(typed.get(name).to_owned()).filter(|it| !it.is_empty());
    let url = Url::parse(typed.get("public_url"))
        .ok()
        .filter(|it| matches!(it.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| invalid("this server's address must begin with https://"))?;
    let id = given("app_id").filter(|it| it.bytes().all(|byte| byte.is_ascii_digit()));
    let id = id.ok_or_else(|| invalid("the App ID is all digits; copy it from Meta again"))?;
    let (config, login_config_id) = (management.config().await, given("login_config_id"));
    if config.public_url.is_some_and(|it| it != url) || config.app_id.is_some_and(|it| it != id) {
        return Err(invalid("the config file sets that, so it can be changed only there"));
    }
    let new_secret = given("app_secret").filter(|_| config.app_secret.is_none());
    let secret = new_secret.clone().map(Into::into).or(registry.settings().app_secret.clone());
    let secret = secret.ok_or_else(|| invalid("the app secret is empty; fill it in"))?;
    management
        .check_meta_app(&kramik_meta::App { id: id.clone(), secret, login_config_id: None })
        .await?;
    let edit = |server: &mut ServerSettings| {
        (server.public_url, server.app_id) = (Some(url.clone()), Some(id.clone()));
        server.app_secret = new_secret.clone().or(server.app_secret.take());
        server.login_config_id.clone_from(&login_config_id);
    };
    management.change_server(edit).await
}

async fn save_app(page: ShopPage, State(app): Shared, posted: Posted<Typed>) -> Outcome {
    if !page.is_operator() {
        return Err(Problem::not_found());
    }
    match store_app(&app, &posted.form).await {
        Ok(()) => page.done("connect", "The Meta app is saved."),
        Err(error) => {
            draw(&page, &app, posted.form, Some(format!("Not saved: {}.", refusal_of(error)?)))
                .await
        }
    }
}

fn not_connected(error: ManageError) -> Result<String, Problem> {
    Ok(format!("Not connected: {}.", refusal_of(error)?))
}

fn outcome(page: &Page, connected: Result<String, ManageError>) -> Outcome {
    match connected {
        Ok(name) => page.done("connect", format!("{name} is connected. Send it a message to try.")),
        Err(error) => page.refused("connect", not_connected(error)?),
    }
}

/// A link and not a form, since the page's policy lets no form lead to another site.
async fn begin_login(page: ShopPage, State(app): Shared) -> Outcome {
    match app.engine.management.begin_login(&page.shop.profile().id, &page.session).await {
        Ok(dialog) => Ok(Redirect::to(dialog.as_str()).into_response()),
        Err(error) => outcome(&page, Err(error)),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Login {
    state: String,
    code: String,
    page: String,
}

/// Facebook sends every shop's owner back to one address.
pub async fn come_back(
    State(app): Shared,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> Outcome {
    let Some(page) = session::authenticate(&app, &headers).await? else {
        return Ok(Redirect::to("/").into_response());
    };
    let query = query.unwrap_or_default();
    let login: Login = form::decode(query.as_bytes())?;
    let shop = app.engine.management.shop_of_login(&login.state, &page.session).await?;
    Ok(Redirect::to(&shop_link(&shop, &format!("connect/pages?{query}"))).into_response())
}

#[derive(Template)]
#[template(path = "pages.html")]
struct Pages<'a> {
    page: &'a Page,
    state: &'a str,
    pages: Vec<(String, String)>,
}

async fn choose_page(page: ShopPage, State(app): Shared, Params(login): Params<Login>) -> Outcome {
    if login.code.is_empty() {
        return page.refused("connect", "Not connected: Facebook's dialog was cancelled.");
    }
    let pages =
        match app.engine.management.finish_login(&login.state, &page.session, &login.code).await {
            Ok(choice) => choice.pages,
            Err(error) => return outcome(&page, Err(error)),
        };
    match &pages[..] {
        [] => page.refused(
            "connect",
            "Not connected: Facebook gave no Page. Try again, and tick your Page.",
        ),
        [(only, _)] => connect(&page, &app, &login.state, only).await,
        _ => page.render(&Pages { page: &page, state: &login.state, pages }),
    }
}

async fn connect(page: &ShopPage, app: &App, state: &str, chosen: &str) -> Outcome {
    outcome(
        page,
        app.engine
            .management
            .connect_page(&page.shop.profile().id, state, &page.session, chosen)
            .await,
    )
}

async fn connect_page(
    page: ShopPage,
    State(app): Shared,
    Posted { form, .. }: Posted<Login>,
) -> Outcome {
    connect(&page, &app, &form.state, &form.page).await
}

async fn connect_token(
    page: ShopPage,
    State(app): Shared,
    Posted { form, .. }: Posted<Typed>,
) -> Outcome {
    let pasted = PastedToken {
        channel: match form.get("channel") {
            "whatsapp" => Channel::WhatsApp,
            "instagram" => Channel::Instagram,
            _ => Channel::Messenger,
        },
        token: form.get("token").into(),
        number_id: form.get("number_id").into(),
        business_id: form.get("business_id").into(),
        app_secret: form.get("own_secret").into(),
    };
    match app.engine.management.connect_token(&page.shop.profile().id, &pasted).await {
        Err(error) => draw(&page, &app, form, Some(not_connected(error)?)).await,
        connected => outcome(&page, connected),
    }
}

async fn disconnect(page: ShopPage, State(app): Shared, posted: Posted<Typed>) -> Outcome {
    let (id, registry) = (posted.form.get("account"), app.engine.registry());
    if registry.account_settings(id).is_some_and(|it| it.options.responder.shop() == page.shop_id())
    {
        match app.engine.management.delete_account(id).await {
            Ok(()) | Err(ManageError::NotFound(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    page.done("connect", "The account is disconnected.")
}
