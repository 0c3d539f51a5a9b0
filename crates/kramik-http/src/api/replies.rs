//! Queueing replies, uploading their media, and reading what became of them.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use kramik_core::lint::lint;
use kramik_core::reply::ReplyPart;
use kramik_core::{ReplyId, window};
use kramik_engine::{MOST_UPLOAD_BYTES, Submission};
use kramik_store::{Blob, StoredReply};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::request::NewReply;
use super::status::ReplyStatus;
use super::{ApiError, Caller, Params, customer, idempotency_key, json_body};
use crate::{App, Shared, body};

const MOST_WARNINGS: usize = 20;

#[derive(Serialize, ToSchema)]
pub struct Queued {
    id: String,
    /// Copy that may read as spam. It is sent as it was written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    warnings: Vec<Warning>,
}

#[derive(Serialize, ToSchema)]
struct Warning {
    /// The index in `parts`.
    part: usize,
    rule: &'static str,
    excerpt: String,
    advice: &'static str,
}

/// Queue a reply
///
/// Its place in the conversation is fixed once it is stored, which is before the 202.
#[utoipa::path(
    post,
    path = "/api/v1/replies",
    operation_id = "createReply",
    request_body = NewReply,
    params(("Idempotency-Key" = Option<String>, Header, description = "A repeat with the same key and account gets the same id, and sends nothing more.")),
    responses(
        (status = 202, description = "Stored", body = Queued),
        (status = 400, description = "Nothing was queued; the message names the place", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 409, description = "The key was used for a different request, or a person has the chat", body = ApiError),
        (status = 413, description = "Over 1 MB", body = ApiError),
        (status = 429, description = "1,000 messages already wait for this customer", body = ApiError),
        (status = 503, description = "Not stored; try again", body = ApiError),
    )
)]
pub async fn create(
    caller: Caller,
    State(app): Shared,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Queued>), ApiError> {
    let (reply, mut json): (NewReply, _) = json_body(body).await?;
    if let Some(tag) = &reply.tag {
        window::check_tag(tag, reply.author.into())
            .map_err(|problem| ApiError::invalid(format!("tag: {problem}")))?;
    }
    let convert = |(index, part)| {
        ReplyPart::try_from(part)
            .map_err(|problem| ApiError::invalid(format!("parts[{index}]: {problem}")))
    };
    let parts = reply.parts.into_iter().enumerate().map(convert).collect::<Result<Vec<_>, _>>()?;
    let warnings = warnings(&parts);
    // A client that retries may well write its fields in another order.
    json.sort_all_objects();
    let submission = Submission {
        account: caller.account(&app, reply.account)?,
        void_after: reply.void_after,
        to: customer(reply.to)?,
        author: reply.author.into(),
        parts,
        layout: reply.layout.into(),
        idempotency_key: idempotency_key(&headers)?,
        request: json.to_string().into_bytes(),
    };
    let id = app.engine.replies.submit(submission).await?;
    Ok((StatusCode::ACCEPTED, Json(Queued { id: id.to_string(), warnings })))
}

fn warnings(parts: &[ReplyPart]) -> Vec<Warning> {
    let findings = parts.iter().enumerate().flat_map(|(index, part)| {
        part.copy().into_iter().flat_map(lint).map(move |finding| (index, finding))
    });
    let warning = |(part, finding): (usize, kramik_core::lint::Finding)| Warning {
        part,
        rule: finding.rule.name(),
        excerpt: finding.excerpt,
        advice: finding.rule.advice(),
    };
    findings.take(MOST_WARNINGS).map(warning).collect()
}

/// Read a reply's state
#[utoipa::path(
    get,
    path = "/api/v1/replies/{id}",
    operation_id = "getReply",
    params(("id" = String, Path)),
    responses(
        (status = 200, description = "Each message's state, times and failure reason", body = ReplyStatus),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such reply", body = ApiError),
    )
)]
pub async fn show(
    caller: Caller,
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<Json<ReplyStatus>, ApiError> {
    let reply = find(&app, &caller, &id).await?;
    Ok(Json(ReplyStatus::new(id, reply)))
}

async fn find(app: &App, caller: &Caller, id: &str) -> Result<StoredReply, ApiError> {
    let missing = || ApiError::new(StatusCode::NOT_FOUND, "not_found", "no reply has this id");
    let reply = app.engine.replies.find(&reply_id(id)).await?.ok_or_else(missing)?;
    let is_reached = caller.0.lists_account(&reply.account) || {
        let shop = app.engine.store().chat(reply.conversation).await?.and_then(|it| it.shop);
        caller.0.has_chat(&app.engine.registry(), &reply.account, shop.as_deref())
    };
    if is_reached { Ok(reply) } else { Err(missing()) }
}

/// The id that the queued front gave for a send names its reply too.
fn reply_id(id: &str) -> ReplyId {
    kramik_meta::relayed::reply_of_given_id(id).unwrap_or_else(|| ReplyId::new(id))
}

/// Cancel a reply
///
/// Its messages that have not left are cancelled. The answer says how each one stands.
#[utoipa::path(
    delete,
    path = "/api/v1/replies/{id}",
    operation_id = "cancelReply",
    params(("id" = String, Path)),
    responses(
        (status = 200, description = "The reply as it now stands", body = ReplyStatus),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 404, description = "No such reply", body = ApiError),
    )
)]
pub async fn cancel(
    caller: Caller,
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<Json<ReplyStatus>, ApiError> {
    app.engine.replies.cancel(&reply_id(&id), &find(&app, &caller, &id).await?).await?;
    show(caller, State(app), Path(id)).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UploadOptions {
    /// The name that the customer sees, if it is sent as a file.
    name: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Uploaded {
    /// Goes in a part's `upload`, for any account and any number of times.
    id: String,
}

/// Upload media
///
/// The body is the file itself. It is checked and fitted to the channel when it is first sent.
#[utoipa::path(
    post,
    path = "/api/v1/uploads",
    operation_id = "createUpload",
    params(UploadOptions),
    request_body(content = Vec<u8>, content_type = "application/octet-stream"),
    responses(
        (status = 201, description = "Stored", body = Uploaded),
        (status = 400, description = "The body is empty, or is a form", body = ApiError),
        (status = 401, description = "No valid API key", body = ApiError),
        (status = 413, description = "Over 40 MB", body = ApiError),
    )
)]
pub async fn upload(
    _: Caller,
    State(app): Shared,
    Params(options): Params<UploadOptions>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Uploaded>), ApiError> {
    let bytes = body::read(body, MOST_UPLOAD_BYTES).await?;
    let is_form = headers
        .get("content-type")
        .is_some_and(|value| value.as_bytes().starts_with(b"multipart/"));
    if bytes.is_empty() || is_form {
        return Err(ApiError::invalid(
            "send the file itself as the body, as `curl --data-binary @photo.jpg` does",
        ));
    }
    let blob = Blob {
        content_type: "application/octet-stream".into(),
        file_name: options.name.unwrap_or_default(),
        bytes,
    };
    Ok((StatusCode::CREATED, Json(Uploaded { id: app.engine.media.store_upload(blob).await? })))
}
