//! The chat on a shop's own website: its script, and the calls that the script makes.
//!
//! All calls are POSTs of plain text with no cookie and no header of their own. So a browser
//! needs no preflight, and the visitor's secret stays out of URLs and logs.

mod script;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{ConnectInfo, Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use kramik_engine::{VisitError, Visitor};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{App, Shared, body};

/// Room for the longest message even if every character of it is escaped.
const MOST_BYTES: usize = 64_000;
/// Room for a picture of 2 MB too. The script shrinks one to far less.
const MOST_BYTES_WITH_PICTURE: usize = 3_000_000;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new().route("/widget.js", get(script::serve)).route("/widget/{shop}/{call}", post(call))
}

#[derive(Deserialize)]
enum Call {
    #[serde(rename = "look")]
    Poll,
    #[serde(rename = "tell")]
    Post,
    #[serde(rename = "picture")]
    Picture,
}

#[derive(Deserialize)]
struct Signed<T> {
    secret: String,
    #[serde(flatten)]
    request: T,
}

struct Refusal {
    status: StatusCode,
    message: String,
    retry_after: Option<u64>,
}

impl Refusal {
    fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), retry_after: None }
    }
}

impl From<VisitError> for Refusal {
    fn from(error: VisitError) -> Self {
        match &error {
            VisitError::UnknownShop => Self::new(StatusCode::NOT_FOUND, error),
            VisitError::Invalid(_) => Self::new(StatusCode::BAD_REQUEST, error),
            VisitError::TooFast(wait) => Self {
                retry_after: Some(wait.as_secs() + 1),
                ..Self::new(StatusCode::TOO_MANY_REQUESTS, &error)
            },
            // The cause goes only to the log, since anybody can call this route.
            VisitError::Store(cause) => {
                kramik_engine::log_store_failure("a visitor was turned away", cause);
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "the database is unavailable")
            }
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body = json!({"error": self.message, "retry_after": self.retry_after});
        let wait = self.retry_after.map(|seconds| [(header::RETRY_AFTER, seconds.to_string())]);
        (self.status, wait, Json(body)).into_response()
    }
}

async fn call(
    State(app): Shared,
    Path((shop, call)): Path<(String, Call)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    body: Body,
) -> Response {
    let answer = async {
        check_origin(&app, &shop, &headers)?;
        let most = if let Call::Post = call { MOST_BYTES_WITH_PICTURE } else { MOST_BYTES };
        let body = body::read(body, most).await.map_err(|error| match error {
            body::BodyError::TooLarge(_) => {
                Refusal::new(error.status(), format!("the body is over {most} bytes"))
            }
            _ => Refusal::new(error.status(), error),
        })?;
        let client = super::client::address(peer.ip(), &headers, app.proxies);
        let admit = |secret: &str| app.engine.website.visitor(&shop, secret, client);
        Ok::<_, Refusal>(match call {
            Call::Poll => {
                let (visitor, request) = read(&body, admit)?;
                Json(app.engine.website.poll(&visitor, request).await?).into_response()
            }
            Call::Post => {
                let (visitor, post) = read(&body, admit)?;
                app.engine.website.receive(&visitor, post).await?;
                Json(json!({})).into_response()
            }
            Call::Picture => {
                let (visitor, request) = read(&body, admit)?;
                let picture = app.engine.website.picture_sent(&visitor, request).await?;
                Json(json!({"picture": picture})).into_response()
            }
        })
    };
    // An unlisted site may read its refusal, so that its developer learns what to fix.
    let fixed = [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*")),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
    ];
    (fixed, answer.await).into_response()
}

fn check_origin(app: &App, shop: &str, headers: &HeaderMap) -> Result<(), Refusal> {
    let allowed = app.engine.registry().widget_origins(shop).ok_or(VisitError::UnknownShop)?;
    match headers.get(header::ORIGIN) {
        Some(origin) if allowed.iter().any(|allowed| origin == allowed) => Ok(()),
        _ => Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "this site is not among `origins` under [shop.widget] in the config",
        )),
    }
}

fn read<T: DeserializeOwned>(
    body: &[u8],
    admit: impl FnOnce(&str) -> Result<Visitor, VisitError>,
) -> Result<(Visitor, T), VisitError> {
    let Signed { secret, request } =
        serde_json::from_slice(body).map_err(|error| VisitError::Invalid(error.to_string()))?;
    Ok((admit(&secret)?, request))
}
