//! Facebook Login: from the dialog to the Pages' lasting tokens, and the app's own webhook.

use http::Method;
use kramik_core::send::{Failure, SendError};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::json::{items, text};
use crate::signature::appsecret_proof;
use crate::{Credentials, GraphClient, Route};

/// Messenger, the linked Instagram account, and comments on both.
const SCOPES: &str = "pages_show_list,pages_manage_metadata,pages_messaging,pages_read_engagement,\
    instagram_basic,instagram_manage_messages,business_management";
const PAGES_PER_READ: &str = "100";
const MOST_READS: usize = 10;

/// A Meta app.
#[derive(Clone, Debug)]
pub struct App {
    pub id: String,
    pub secret: SecretString,
    /// Set for Facebook Login for Business, whose configuration names the permissions.
    pub login_config_id: Option<String>,
}

/// A Page that the person who logged in may manage.
#[derive(Clone, Serialize, Deserialize)]
pub struct ManagedPage {
    pub id: String,
    pub name: String,
    pub token: String,
    pub instagram_id: Option<String>,
}

fn lacking(what: &str) -> SendError {
    SendError::Refused(Failure::new(format!("Meta's answer has no {what}")))
}

impl GraphClient {
    pub fn login_dialog(&self, app: &App, return_to: &str, state: &str) -> Url {
        let mut url = self.hosts.facebook.clone();
        if self.hosts.is_meta() {
            url.set_host(Some("www.facebook.com")).expect("the host is a constant");
        }
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend([self.version(), "dialog", "oauth"]);
        }
        let asked = match &app.login_config_id {
            Some(id) => {
                vec![("config_id", id.as_str()), ("override_default_response_type", "true")]
            }
            None => vec![("scope", SCOPES)],
        };
        let own = [
            ("client_id", &*app.id),
            ("redirect_uri", return_to),
            ("state", state),
            ("response_type", "code"),
        ];
        url.query_pairs_mut().extend_pairs(own).extend_pairs(asked);
        url
    }

    async fn as_app(
        &self,
        app: &App,
        method: Method,
        path: &[&str],
        query: &[(&str, &str)],
    ) -> Result<Value, SendError> {
        let token = format!("{}|{}", app.id, app.secret.expose_secret()).into();
        let request =
            self.request_as(Route::Messenger, &token, method, &[&[self.version()], path].concat());
        request.with(|call| call.query(query)).send().await?.json()
    }

    /// Succeeds if Meta takes the app's id and secret.
    pub async fn check_app(&self, app: &App) -> Result<(), SendError> {
        self.as_app(app, Method::GET, &[&app.id, "subscriptions"], &[]).await.map(drop)
    }

    /// Points the app's webhook for Pages at `callback`. Meta makes its handshake meanwhile.
    pub async fn subscribe_app(
        &self,
        app: &App,
        callback: &str,
        verify_token: &str,
        fields: &[&str],
    ) -> Result<(), SendError> {
        let fields = fields.join(",");
        let query = [
            ("object", "page"),
            ("callback_url", callback),
            ("verify_token", verify_token),
            ("fields", &fields),
        ];
        self.as_app(app, Method::POST, &[&app.id, "subscriptions"], &query).await.map(drop)
    }

    /// The Pages behind the dialog's `code`. Their tokens do not expire, since they come from a
    /// long-lived token of the person's.
    pub async fn pages_for_code(
        &self,
        app: &App,
        return_to: &str,
        code: &str,
    ) -> Result<Vec<ManagedPage>, SendError> {
        let exchange = async |grant: [(&str, &str); 2]| {
            let query =
                [[("client_id", &*app.id), ("client_secret", app.secret.expose_secret())], grant]
                    .concat();
            let answer = self.as_app(app, Method::GET, &["oauth", "access_token"], &query).await?;
            text(&answer["access_token"]).ok_or_else(|| lacking("token"))
        };
        let short = exchange([("redirect_uri", return_to), ("code", code)]).await?;
        let long =
            exchange([("grant_type", "fb_exchange_token"), ("fb_exchange_token", &short)]).await?;
        let (proof, token) = (appsecret_proof(&app.secret, &long), long.into());
        let (mut pages, mut after) = (Vec::new(), None);
        for _ in 0..MOST_READS {
            let fields = "id,name,access_token,instagram_business_account";
            let mut query =
                vec![("fields", fields), ("limit", PAGES_PER_READ), ("appsecret_proof", &proof)];
            query.extend(after.as_deref().map(|after| ("after", after)));
            let request = self.request_as(
                Route::Messenger,
                &token,
                Method::GET,
                &[self.version(), "me", "accounts"],
            );
            let answer = request.with(|call| call.query(&query)).send().await?.json()?;
            pages.extend(items(&answer["data"]).iter().filter_map(|page| {
                Some(ManagedPage {
                    id: text(&page["id"])?,
                    name: text(&page["name"]).unwrap_or_default(),
                    token: text(&page["access_token"])?,
                    instagram_id: text(&page["instagram_business_account"]["id"]),
                })
            }));
            after = text(&answer["paging"]["cursors"]["after"]);
            if answer["paging"]["next"].is_null() {
                break;
            }
        }
        Ok(pages)
    }

    /// The id under which webhooks name the token's account, and its name. A WhatsApp token serves
    /// many numbers, so there the credentials' own id is asked for.
    pub async fn describe_account(
        &self,
        account: &Credentials,
    ) -> Result<(String, String), SendError> {
        let (node, id_field, name_field) = match account.route {
            Route::Messenger => ("me", "id", "name"),
            Route::InstagramViaPage => ("me", "instagram_business_account", "name"),
            Route::InstagramLogin => ("me", "user_id", "username"),
            Route::WhatsApp => (account.node(), "id", "verified_name"),
        };
        let request = self.request(account, Method::GET, &[self.version(), node]);
        let query = [("fields", format!("{id_field},{name_field}"))];
        let answer = request.with(|call| call.query(&query)).send().await?.json()?;
        let id = text(&answer[id_field]).or_else(|| text(&answer[id_field]["id"]));
        Ok((
            id.ok_or_else(|| lacking("account of that kind"))?,
            text(&answer[name_field]).unwrap_or_default(),
        ))
    }

    /// Has Meta send a WhatsApp business account's webhooks to the token's app.
    pub async fn subscribe_business(
        &self,
        account: &Credentials,
        business: &str,
    ) -> Result<(), SendError> {
        let path = [self.version(), business, "subscribed_apps"];
        self.request(account, Method::POST, &path).send().await?.json().map(drop)
    }
}
