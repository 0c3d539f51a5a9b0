//! Calls the Graph API over warm connections.

use std::time::Duration;

use bytes::Bytes;
use http::Method;
use kramik_core::reply::MediaKind;
use kramik_core::send::{Failure, ListedMessage, SendError};
use reqwest::multipart::{Form, Part};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::{Host, Url};

use crate::json::text;
use crate::{Answer, Credentials, Route};

pub const DEFAULT_VERSION: &str = "v26.0";
/// Above the 10 s that Meta allows itself to fetch a link before it answers.
const CALL_TIMEOUT: Duration = Duration::from_secs(15);
/// Above the 75 s that Meta allows itself for a video.
pub const MEDIA_TIMEOUT: Duration = Duration::from_secs(90);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(3);

/// Whether the text has the form of a Graph API version, such as `v26.0`.
pub fn is_version(text: &str) -> bool {
    let is_number = |digits: &str| digits.parse::<u16>().is_ok();
    text.strip_prefix('v')
        .and_then(|rest| rest.split_once('.'))
        .is_some_and(|(major, minor)| is_number(major) && is_number(minor))
}

#[derive(Clone, Debug)]
pub struct Hosts {
    pub(crate) facebook: Url,
    instagram: Url,
}

impl Hosts {
    pub fn meta() -> Self {
        let parse = |url| Url::parse(url).expect("the address is a constant");
        Self {
            facebook: parse("https://graph.facebook.com"),
            instagram: parse("https://graph.instagram.com"),
        }
    }

    /// One URL, such as the simulator's, in place of all of Meta's hosts.
    pub fn stand_in(url: Url) -> Self {
        Self { facebook: url.clone(), instagram: url }
    }

    pub fn is_meta(&self) -> bool {
        self.facebook != self.instagram
    }

    pub fn of(&self, route: Route) -> &Url {
        if route == Route::InstagramLogin { &self.instagram } else { &self.facebook }
    }

    fn is_loopback(&self) -> bool {
        is_loopback(&self.facebook)
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// The builder that every HTTP client in Kramik starts from.
pub fn http_client() -> reqwest::ClientBuilder {
    // reqwest is built without a TLS provider of its own. A second install is refused, harmlessly.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds far faster")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .user_agent(concat!("kramik/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(5))
        .redirect(reqwest::redirect::Policy::none())
}

/// The innermost cause of an HTTP error. The outer ones hold the URL, and a URL can hold a secret.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes =
        std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

#[derive(Debug)]
pub struct Upload {
    pub kind: MediaKind,
    /// Must be ASCII.
    pub file_name: String,
    pub content_type: String,
    pub bytes: Bytes,
}

/// A call with its credentials attached.
pub struct Request {
    builder: reqwest::RequestBuilder,
    token: SecretString,
}

impl Request {
    pub fn with(
        self,
        change: impl FnOnce(reqwest::RequestBuilder) -> reqwest::RequestBuilder,
    ) -> Self {
        Self { builder: change(self.builder), ..self }
    }

    /// An error here is a failure to get any answer. [`Answer::json`] reads Meta's own errors.
    pub async fn send(self) -> Result<Answer, SendError> {
        let classify = |error: reqwest::Error| match (
            error.is_connect() || error.is_builder(),
            error.is_timeout(),
        ) {
            (true, _) => {
                SendError::Unreachable(format!("could not connect to Meta: {}", root_cause(error)))
            }
            (false, true) => SendError::OutcomeUnknown("Meta did not answer in time".into()),
            (false, false) => SendError::OutcomeUnknown(format!(
                "the connection to Meta broke: {}",
                root_cause(error)
            )),
        };
        let mut response = self.builder.send().await.map_err(classify)?;
        let (status, headers) = (response.status(), std::mem::take(response.headers_mut()));
        let mut body = response.bytes().await.map_err(classify)?;
        if !status.is_success() {
            // Meta quotes a malformed token in its error, and errors end up in logs.
            body = String::from_utf8_lossy(&body)
                .replace(&format!(" {}", self.token.expose_secret()), " [token]")
                .into();
        }
        Ok(Answer { status, headers, body })
    }
}

#[derive(Debug)]
pub struct GraphClient {
    pub(crate) http: reqwest::Client,
    pub(crate) hosts: Hosts,
    version: String,
}

impl GraphClient {
    pub fn new(hosts: Hosts, version: String) -> reqwest::Result<Self> {
        // A new connection costs three round trips to Meta, so an idle one is kept and pinged.
        let builder = http_client()
            .timeout(CALL_TIMEOUT)
            .pool_idle_timeout(None)
            .http2_keep_alive_interval(Duration::from_secs(20))
            .http2_keep_alive_timeout(Duration::from_secs(10))
            .http2_keep_alive_while_idle(true);
        let http = if hosts.is_loopback() { builder.no_proxy() } else { builder }.build()?;
        Ok(Self { http, hosts, version })
    }

    pub fn version(&self) -> &str {
        &self.version
    }

    /// `path` is what follows the host, one segment at a time.
    pub fn request(&self, account: &Credentials, method: Method, path: &[&str]) -> Request {
        let token = account.token();
        let request = self.request_as(account.route, &token.value, method, path);
        request.with(|call| call.query(&[("appsecret_proof", token.proof.expose_secret())]))
    }

    /// A call with a token that is not an account's, such as an app's own.
    pub fn request_as(
        &self,
        route: Route,
        token: &SecretString,
        method: Method,
        path: &[&str],
    ) -> Request {
        let mut url = self.hosts.of(route).clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        Request {
            builder: self.http.request(method, url).bearer_auth(token.expose_secret()),
            token: token.clone(),
        }
    }

    pub(crate) fn edge(&self, account: &Credentials, method: Method, edge: &str) -> Request {
        self.request(account, method, &[&self.version, account.node(), edge])
    }

    /// Sends a message or a sender action. `meta_fetches_video` lengthens the timeout for that fetch.
    pub async fn send(
        &self,
        account: &Credentials,
        body: &Value,
        meta_fetches_video: bool,
    ) -> Result<Answer, SendError> {
        let timeout = if meta_fetches_video { MEDIA_TIMEOUT } else { CALL_TIMEOUT };
        self.edge(account, Method::POST, "messages")
            .with(|call| call.json(body).timeout(timeout))
            .send()
            .await
    }

    /// Uploads media, and returns the id by which a send can name it.
    pub async fn upload(&self, account: &Credentials, upload: Upload) -> Result<String, SendError> {
        if account.route == Route::WhatsApp {
            return self.upload_to_whatsapp(account, upload).await;
        }
        let refuse = |reason: &str| SendError::Refused(Failure::new(reason));
        let message = json!({ "attachment": { "type": upload.kind.name(), "payload": { "is_reusable": true } } });
        let length = upload.bytes.len() as u64;
        let file = Part::stream_with_length(upload.bytes, length).file_name(upload.file_name);
        let file = file
            .mime_str(&upload.content_type)
            .map_err(|_| refuse("the media's content type is malformed"))?;
        let mut form = Form::new().text("message", message.to_string());
        if account.route == Route::InstagramViaPage {
            form = form.text("platform", "instagram");
        }
        let request = self.edge(account, Method::POST, "message_attachments");
        let answer = request
            .with(|call| call.multipart(form.part("filedata", file)).timeout(MEDIA_TIMEOUT))
            .send()
            .await?;
        text(&answer.json()?["attachment_id"])
            .ok_or_else(|| refuse("Meta took the upload but gave no attachment id"))
    }

    /// The account's latest messages to a customer, or `None` if Meta does not list them.
    pub async fn history(
        &self,
        account: &Credentials,
        customer: &str,
    ) -> Option<Vec<ListedMessage>> {
        let get = |request: Request, query: &[(&str, &str)]| {
            request.with(|call| call.query(query).timeout(LOOKUP_TIMEOUT)).send()
        };
        let platform = account.route.channel().spec().name;
        let threads = self.edge(account, Method::GET, "conversations");
        let threads = get(threads, &[("platform", platform), ("user_id", customer)])
            .await
            .ok()?
            .json()
            .ok()?;
        let thread = text(&threads["data"][0]["id"])?;
        let messages = self.request(account, Method::GET, &[&self.version, &thread, "messages"]);
        get(messages, &[("fields", "id,message,from,created_time")])
            .await
            .ok()?
            .listed_messages(customer)
    }

    /// Reads the account's own Graph node, which needs only a valid token.
    pub async fn identity(&self, account: &Credentials) -> Result<Answer, SendError> {
        self.request(account, Method::GET, &[&self.version, account.node()]).send().await
    }

    /// The id of the Meta app that the token belongs to.
    pub async fn app_id(&self, account: &Credentials) -> Option<String> {
        let answer = self.request(account, Method::GET, &[&self.version, "app"]).send().await;
        text(&answer.ok()?.json().ok()?["id"]).filter(|id| id != account.id.as_str())
    }

    /// Asks which apps get the account's webhooks. Read it with [`Answer::subscribed_fields`].
    pub async fn subscriptions(&self, account: &Credentials) -> Result<Answer, SendError> {
        self.edge(account, Method::GET, "subscribed_apps").send().await
    }

    pub async fn subscribe(
        &self,
        account: &Credentials,
        fields: &[String],
    ) -> Result<(), SendError> {
        let request = self.edge(account, Method::POST, "subscribed_apps");
        request
            .with(|call| call.query(&[("subscribed_fields", fields.join(","))]))
            .send()
            .await?
            .json()
            .map(drop)
    }

    /// Trades an Instagram Login token for one that lasts another 60 days.
    pub async fn refresh_token(&self, account: &Credentials) -> Result<SecretString, SendError> {
        let token = account.token();
        let query =
            [("grant_type", "ig_refresh_token"), ("access_token", token.value.expose_secret())];
        let request = self.request(account, Method::GET, &["refresh_access_token"]);
        let body = request.with(|call| call.query(&query)).send().await?.json()?;
        let missing = || SendError::Refused(Failure::new("Meta's answer has no token"));
        text(&body["access_token"]).map(SecretString::from).ok_or_else(missing)
    }
}
