//! Connects a shop to Meta: through Facebook Login, or with a token that is pasted.

use std::time::Duration;

use kramik_core::send::SendError;
use kramik_core::{AccountId, Channel};
use kramik_meta::{App, Credentials, ManagedPage, Route};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::edits::put_account;
use super::{ManageError, Management};
use crate::account_monitor::{PAGE_FIELDS, fields_for};
use crate::keys::{random_token, sha256};

const LOGIN_LASTS: Duration = Duration::from_mins(30);

/// A Facebook login between its dialog and the choice of a Page.
#[derive(Serialize, Deserialize)]
struct PendingLogin {
    shop: String,
    /// Only the browser that began the login may finish it.
    session: String,
    pages: Option<Vec<ManagedPage>>,
}

/// The Pages that a login gave, each as its id and its name.
pub struct PageChoice {
    pub shop: String,
    pub pages: Vec<(String, String)>,
}

pub struct PastedToken {
    pub channel: Channel,
    pub token: String,
    /// For WhatsApp: the phone number's id, and its business account's if that is to be subscribed.
    pub number_id: String,
    pub business_id: String,
    /// Empty for the server's own app.
    pub app_secret: String,
}

fn invalid(problem: &str) -> ManageError {
    ManageError::Invalid(problem.into())
}

fn from_meta(error: SendError) -> ManageError {
    ManageError::Invalid(format!("Meta did not take it: {error}"))
}

fn login_name(state: &str) -> String {
    format!("login {}", sha256(state))
}

impl Management {
    /// Where Facebook's dialog sends the browser back to.
    pub const LOGIN_RETURN_PATH: &str = "/connect/facebook";

    /// The server's Meta app, once its id and secret are known.
    pub fn meta_app(&self) -> Option<App> {
        let snapshot = self.runners.registry.current();
        let settings = snapshot.settings();
        Some(App {
            id: settings.app_id.clone()?,
            secret: settings.app_secret.clone()?,
            login_config_id: settings.login_config_id.clone(),
        })
    }

    pub async fn check_meta_app(&self, app: &App) -> Result<(), ManageError> {
        self.runners.transports.graph.check_app(app).await.map_err(from_meta)
    }

    fn app_and_link(&self, path: &str) -> Result<(App, String), ManageError> {
        let link = self.runners.registry.current().public_link(path);
        self.meta_app().zip(link).ok_or_else(|| {
            invalid("the Meta app's id and secret, or this server's address, are missing")
        })
    }

    async fn save_login(&self, state: &str, login: &PendingLogin) -> Result<(), ManageError> {
        let (runtime, json) = (&self.runners.runtime, json!(login).to_string());
        Ok(runtime
            .store
            .put_value(&login_name(state), &json, Some(runtime.now() + LOGIN_LASTS))
            .await?)
    }

    async fn pending_login(&self, state: &str, session: &str) -> Result<PendingLogin, ManageError> {
        let runtime = &self.runners.runtime;
        let stored = runtime.store.value(&login_name(state), runtime.now()).await?;
        let login = stored.and_then(|json| serde_json::from_str::<PendingLogin>(&json).ok());
        login
            .filter(|it| it.session == session)
            .ok_or_else(|| invalid("that login has expired; begin again"))
    }

    /// Returns the address of Facebook's dialog.
    pub async fn begin_login(&self, shop: &str, session: &str) -> Result<Url, ManageError> {
        let ((app, return_to), state) =
            (self.app_and_link(Self::LOGIN_RETURN_PATH)?, random_token());
        self.save_login(
            &state,
            &PendingLogin { shop: shop.into(), session: session.into(), pages: None },
        )
        .await?;
        Ok(self.runners.transports.graph.login_dialog(&app, &return_to, &state))
    }

    /// The shop that a login is for.
    pub async fn shop_of_login(&self, state: &str, session: &str) -> Result<String, ManageError> {
        Ok(self.pending_login(state, session).await?.shop)
    }

    /// Trades the dialog's code for the Pages. A code works once, so a repeat gets the same Pages.
    pub async fn finish_login(
        &self,
        state: &str,
        session: &str,
        code: &str,
    ) -> Result<PageChoice, ManageError> {
        let mut login = self.pending_login(state, session).await?;
        if login.pages.is_none() {
            let (app, return_to) = self.app_and_link(Self::LOGIN_RETURN_PATH)?;
            let pages = self.runners.transports.graph.pages_for_code(&app, &return_to, code).await;
            login.pages = Some(pages.map_err(from_meta)?);
            self.save_login(state, &login).await?;
        }
        let pages = login.pages.into_iter().flatten().map(|it| (it.id, it.name)).collect();
        Ok(PageChoice { shop: login.shop, pages })
    }

    /// Connects a Page and its linked Instagram account, and subscribes them. Returns the Page's name.
    pub async fn connect_page(
        &self,
        shop: &str,
        state: &str,
        session: &str,
        page: &str,
    ) -> Result<String, ManageError> {
        let pages = Some(self.pending_login(state, session).await?)
            .filter(|it| it.shop == shop)
            .and_then(|it| it.pages);
        let page = pages
            .into_iter()
            .flatten()
            .find(|it| it.id == page)
            .ok_or(ManageError::NotFound("Page"))?;
        let ((app, callback), graph) =
            (self.app_and_link("/webhook")?, &self.runners.transports.graph);
        let account = |channel: &str, id: &str| json!({ "channel": channel, "id": id, "token": page.token, "name": page.name });
        let mut accounts = vec![account("messenger", &page.id)];
        accounts.extend(page.instagram_id.iter().map(|id| account("instagram", id)));
        self.check_free(shop, &accounts)?;
        let verify_token = self.verify_token().await?;
        let subscribed =
            graph.subscribe_app(&app, &callback, verify_token.expose_secret(), PAGE_FIELDS).await;
        subscribed.map_err(|error| {
            ManageError::Invalid(format!("Meta could not reach {callback}: {error}"))
        })?;
        let credentials = Credentials::new(
            AccountId::new(&page.id),
            Route::Messenger,
            app.secret,
            page.token.as_str().into(),
        );
        self.subscribe(&credentials).await?;
        self.add_accounts(shop, accounts).await?;
        Ok(page.name)
    }

    /// Checks the token with Meta, and connects the account that it serves. Returns that account's name.
    pub async fn connect_token(
        &self,
        shop: &str,
        pasted: &PastedToken,
    ) -> Result<String, ManageError> {
        let (token, own_secret) =
            (pasted.token.trim(), Some(pasted.app_secret.trim()).filter(|it| !it.is_empty()));
        let is_id = |id: &str| id.bytes().all(|byte| byte.is_ascii_digit());
        let route = match pasted.channel {
            _ if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(invalid("the token is not whole; copy it from Meta again"));
            }
            Channel::WhatsApp
                if pasted.number_id.trim().is_empty()
                    || !is_id(pasted.number_id.trim())
                    || !is_id(pasted.business_id.trim()) =>
            {
                return Err(invalid(
                    "give the phone number id, in digits, as Meta's dashboard shows it",
                ));
            }
            Channel::WhatsApp => Route::WhatsApp,
            Channel::Instagram if token.starts_with("EA") => Route::InstagramViaPage,
            Channel::Instagram => Route::InstagramLogin,
            _ => Route::Messenger,
        };
        let secret = own_secret.map(SecretString::from).or(self
            .runners
            .registry
            .current()
            .settings()
            .app_secret
            .clone());
        let secret = secret.ok_or_else(|| invalid("the app secret is empty; fill it in"))?;
        let credentials =
            |id: &str| Credentials::new(AccountId::new(id), route, secret.clone(), token.into());
        let graph = &self.runners.transports.graph;
        let (id, name) = graph
            .describe_account(&credentials(pasted.number_id.trim()))
            .await
            .map_err(from_meta)?;
        let mut account = json!({ "channel": pasted.channel, "id": id, "token": token, "name": name, "app_secret": own_secret });
        if route == Route::InstagramLogin {
            account["route"] = "instagram_login".into();
        }
        self.check_free(shop, std::slice::from_ref(&account))?;
        match (route, pasted.business_id.trim()) {
            (Route::WhatsApp, "") => {}
            (Route::WhatsApp, business) => {
                graph.subscribe_business(&credentials(&id), business).await.map_err(from_meta)?
            }
            _ => self.subscribe(&credentials(&id)).await?,
        }
        self.add_accounts(shop, vec![account]).await?;
        Ok(if name.is_empty() { id } else { name })
    }

    /// The token for Meta's handshake, made now if there is none.
    pub async fn verify_token(&self) -> Result<SecretString, ManageError> {
        let known = || self.runners.registry.current().settings().verify_token.clone();
        if known().is_none() {
            self.change_server(|server| _ = server.verify_token.get_or_insert_with(random_token))
                .await?;
        }
        known().ok_or(ManageError::NotFound("verify token"))
    }

    async fn subscribe(&self, account: &Credentials) -> Result<(), ManageError> {
        self.runners
            .transports
            .graph
            .subscribe(account, &fields_for(account.route))
            .await
            .map_err(from_meta)
    }

    fn check_free(&self, shop: &str, accounts: &[Value]) -> Result<(), ManageError> {
        let snapshot = self.runners.registry.current();
        let mut known =
            accounts.iter().filter_map(|it| snapshot.account_settings(it["id"].as_str()?));
        match known.any(|it| !it.is_stored || it.options.responder.shop() != Some(shop)) {
            true => Err(ManageError::Conflict(
                "that account is connected elsewhere on this server".into(),
            )),
            false => Ok(()),
        }
    }

    /// An account that is connected again keeps its other settings.
    async fn add_accounts(&self, shop: &str, accounts: Vec<Value>) -> Result<(), ManageError> {
        self.change(|stored, all| {
            for account in &accounts {
                let id = account["id"].as_str().unwrap_or_default();
                let mut table = stored.accounts.get(id).cloned().unwrap_or(json!({ "shop": shop }));
                account
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| table[key] = value.clone());
                put_account(stored, all, id, table)?;
            }
            Ok(())
        })
        .await
    }
}
