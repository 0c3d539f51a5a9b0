//! Reads a Graph API call off the wire, does its fetches, and answers when the model says.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use axum::http::{HeaderName, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::{Map, Value};

use super::login;
use super::shared::Shared;
use crate::call::add_form_fields;
use crate::model::{DOWNLOAD_PATH, FILE_BYTES_MAX, Refusal};
use crate::{Fetched, GraphCall, Method, Outcome, Upload};

const BODY_BYTES_MAX: usize = FILE_BYTES_MAX + 1_000_000;
const FETCH_WITHIN: Duration = Duration::from_secs(10);
const FETCHES_PER_CALL_AT_ONCE: usize = 10;
/// How long an unanswered call may keep its connection.
const SILENCE_MAX: Duration = Duration::from_secs(300);

pub(super) fn body_limit() -> DefaultBodyLimit {
    DefaultBodyLimit::max(BODY_BYTES_MAX)
}

pub(super) fn routes() -> Router<Arc<Shared>> {
    Router::new().route(DOWNLOAD_PATH, get(download))
}

/// Stands for the host of WhatsApp's media links, which wants the token too.
async fn download(
    State(shared): State<Arc<Shared>>,
    request: Request,
) -> Result<Bytes, StatusCode> {
    let call = read_call(request).await.map_err(|_| StatusCode::BAD_REQUEST)?;
    let param = |name: &str| call.params[name].as_str().unwrap_or_default();
    let token = call.token.as_deref().ok_or(StatusCode::UNAUTHORIZED)?;
    let expires_at = param("ext").parse().unwrap_or_default();
    let bytes = shared.read(|model| model.download(shared.now(), token, param("mid"), expires_at));
    bytes.ok_or(StatusCode::NOT_FOUND)
}

pub(super) async fn serve(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let host = header(&request, HOST).unwrap_or_default().to_owned();
    let call = match read_call(request).await {
        Ok(call) => call,
        Err(refusal) => return respond(refusal.into_response(false)),
    };
    let answering = answer(shared.clone(), call, host);
    shared.stopping.run_until_cancelled(answering).await.unwrap_or_else(reset)
}

async fn answer(shared: Arc<Shared>, mut call: GraphCall, host: String) -> Response {
    call.parse_nested_json();
    let subscription = (call.method == Method::Post && call.path.ends_with("/subscriptions"))
        .then(|| call.params.clone());
    let fetches = shared.read(|model| model.fetches(&call));
    for url in fetches.card_images {
        tokio::spawn(fetch_card_image(shared.clone(), url));
    }
    let answer = if fetches.attachments.is_empty() {
        shared.change(|model, now| model.call(now, call))
    } else {
        // The call runs in its own task, because Meta carries on with a send whose caller has hung
        // up.
        let shared = shared.clone();
        let fetching = tokio::spawn(async move {
            let results = stream::iter(fetches.attachments).map(|url| async {
                let fetched = fetch(&shared, &url).await;
                (url, fetched)
            });
            call.fetched = results.buffer_unordered(FETCHES_PER_CALL_AT_ONCE).collect().await;
            shared.change(|model, now| model.call(now, call))
        });
        let Ok(answer) = fetching.await else { return reset() };
        answer
    };
    shared.sleep_until(answer.at).await;
    match answer.outcome {
        Outcome::Response(mut response) => {
            if let Some(params) = subscription.filter(|_| response.status == 200)
                && login::adopt_webhook(&shared, &params).await.is_none()
            {
                response =
                    Refusal::new(2200, None, "Callback verification failed").into_response(false);
            }
            if let Some(Value::String(link)) = response.json.get_mut("url") {
                link.insert_str(0, &format!("http://{host}"));
            }
            respond(response)
        }
        Outcome::Reset => reset(),
        Outcome::NeverAnswered => {
            tokio::time::sleep(SILENCE_MAX).await;
            reset()
        }
    }
}

fn respond(response: crate::Response) -> Response {
    let status = StatusCode::from_u16(response.status).unwrap_or(StatusCode::BAD_REQUEST);
    if response.json.is_null() {
        return (status, "The service is unavailable").into_response();
    }
    (status, AppendHeaders(response.headers), Json(response.json)).into_response()
}

/// A body that fails at once makes the server drop the connection before it sends the head.
fn reset() -> Response {
    let failure = std::io::Error::from(std::io::ErrorKind::ConnectionReset);
    Body::from_stream(stream::iter([Err::<Bytes, _>(failure)])).into_response()
}

async fn read_call(request: Request) -> Result<GraphCall, Refusal> {
    let bearer = header(&request, AUTHORIZATION).and_then(|value| value.split_once(' '));
    let bearer = bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let mut call = GraphCall {
        method: Method::named(request.method().as_str()).ok_or_else(Refusal::no_such_object)?,
        path: request.uri().path().into(),
        token: bearer.map(|(_, token)| token.trim().into()),
        ..GraphCall::default()
    };
    let content_type = header(&request, CONTENT_TYPE).unwrap_or_default().to_ascii_lowercase();
    let mut params = Map::new();
    add_form_fields(&mut params, request.uri().query().unwrap_or_default().as_bytes());

    if content_type.starts_with("multipart/form-data") {
        call.file = read_multipart(request, &mut params).await?;
    } else {
        let body =
            Bytes::from_request(request, &()).await.map_err(|why| unreadable(why.status()))?;
        if !content_type.starts_with("application/json") {
            add_form_fields(&mut params, &body);
        } else if !body.is_empty() {
            let fields = serde_json::from_slice::<Map<String, Value>>(&body);
            params.extend(fields.map_err(|_| Refusal::bad_param("The body is not a JSON object"))?);
        }
    }
    call.params = params.into();
    Ok(call)
}

fn header(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

async fn read_multipart(
    request: Request,
    params: &mut Map<String, Value>,
) -> Result<Option<Upload>, Refusal> {
    let parts = Multipart::from_request(request, &()).await;
    let mut parts = parts.map_err(|why| unreadable(why.status()))?;
    let mut file = None;
    while let Some(part) = parts.next_field().await.map_err(|why| unreadable(why.status()))? {
        let name = part.name().unwrap_or_default().to_owned();
        let file_name = part.file_name().map(str::to_owned);
        if let Some(media_type) = part.content_type().filter(|_| name == "file") {
            params.entry("type").or_insert(media_type.into());
        }
        let bytes = part.bytes().await.map_err(|why| unreadable(why.status()))?;
        // Some clients give every part a file name, and some give the file none.
        let is_field = matches!(name.as_str(), "message" | "recipient" | "access_token");
        if name == "filedata" || (file_name.is_some() && !is_field && file.is_none()) {
            file = Some(Upload { file_name: file_name.unwrap_or_default(), bytes });
        } else {
            params.insert(name, String::from_utf8_lossy(&bytes).into());
        }
    }
    Ok(file)
}

fn unreadable(status: StatusCode) -> Refusal {
    match status {
        StatusCode::PAYLOAD_TOO_LARGE => {
            Refusal::bad_param_with(2_018_109, "The body is too large")
        }
        _ => Refusal::bad_param("The body could not be read"),
    }
}

async fn fetch_card_image(shared: Arc<Shared>, url: String) {
    if let Fetched::Body(bytes) = fetch(&shared, &url).await {
        shared.change(|model, _| model.card_picture_fetched(&url, bytes));
    }
}

async fn fetch(shared: &Shared, url: &str) -> Fetched {
    let download = async {
        let _slot = shared.fetch_slots.acquire().await.ok()?;
        let mut response = shared.client.get(url).send().await.ok()?.error_for_status().ok()?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.ok()? {
            if body.len() + chunk.len() > FILE_BYTES_MAX {
                return Some(Fetched::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        Some(Fetched::Body(body.into()))
    };
    tokio::time::timeout(FETCH_WITHIN, download).await.ok().flatten().unwrap_or(Fetched::Failed)
}
