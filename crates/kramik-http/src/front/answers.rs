//! Answers in Meta's shapes, for what Meta did not answer itself.

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use kramik_core::Channel;
use kramik_core::lane::PartState;
use kramik_core::message::{Content, MediaHandle};
use kramik_core::send::{Failure, SendError};
use kramik_engine::SubmitError;
use kramik_engine::relay::SendResult;
use kramik_meta::{Answer, relayed};
use serde_json::{Value, json};

const INVALID_PARAMETER: i64 = 100;
const INVALID_TOKEN: i64 = 190;
const TEMPORARY_FAULT: i64 = 2;
const RATE_LIMITED: i64 = 613;

pub fn json(status: StatusCode, body: &Value) -> Answer {
    let headers = HeaderMap::from_iter([(
        header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    )]);
    Answer { status, headers, body: body.to_string().into() }
}

fn error(status: StatusCode, code: i64, subcode: Option<i64>, message: &str) -> Answer {
    let mut error = json!({
        "message": format!("(#{code}) {message}"),
        "type": "OAuthException",
        "code": code,
        "is_transient": matches!(code, TEMPORARY_FAULT | RATE_LIMITED),
        // Tells whoever reads the error that this one is not in Meta's logs.
        "fbtrace_id": "kramik",
    });
    if let Some(subcode) = subcode {
        error["error_subcode"] = subcode.into();
    }
    json(status, &json!({ "error": error }))
}

pub fn invalid(message: impl ToString) -> Answer {
    error(StatusCode::BAD_REQUEST, INVALID_PARAMETER, None, &message.to_string())
}

pub fn bad_call(problem: relayed::BadCall) -> Answer {
    let subcode = (problem == relayed::BadCall::Both).then_some(2018014);
    error(StatusCode::BAD_REQUEST, INVALID_PARAMETER, subcode, &problem.to_string())
}

pub fn unknown_token() -> Answer {
    error(
        StatusCode::UNAUTHORIZED,
        INVALID_TOKEN,
        None,
        "The access token is missing, or is not one of those in Kramik's config",
    )
}

pub fn transient(message: impl ToString) -> Answer {
    error(StatusCode::SERVICE_UNAVAILABLE, TEMPORARY_FAULT, None, &message.to_string())
}

/// What Meta answers while another app has the thread.
fn held(channel: Channel) -> Answer {
    let held = Failure::held();
    match channel {
        Channel::Instagram => {
            error(StatusCode::BAD_REQUEST, INVALID_PARAMETER, Some(2_534_037), &held.reason)
        }
        _ => error(
            StatusCode::BAD_REQUEST,
            held.code.unwrap_or_default(),
            held.subcode,
            &held.reason,
        ),
    }
}

pub fn not_queued(channel: Channel, problem: SubmitError) -> Answer {
    match problem {
        SubmitError::Held => held(channel),
        SubmitError::Full | SubmitError::Overloaded(_) => {
            error(StatusCode::TOO_MANY_REQUESTS, RATE_LIMITED, None, &problem.to_string())
        }
        SubmitError::Store(_) => transient(problem),
        _ => invalid(problem),
    }
}

pub fn from_meta(outcome: Result<Answer, SendError>) -> Answer {
    outcome.unwrap_or_else(transient)
}

pub fn verdict(channel: Channel, SendResult { part, answer, media }: SendResult) -> Answer {
    let Content::Verbatim(call) = &part.message.content else {
        return transient("The send was lost track of");
    };
    let metas_error =
        answer.clone().filter(|answer| answer.json().is_err() && answer.body.starts_with(b"{"));
    match &part.state {
        PartState::Failed(failure) => {
            metas_error.unwrap_or_else(|| match (failure.code, part.retries.attempts) {
                (Some(code), _) => {
                    error(StatusCode::BAD_REQUEST, code, failure.subcode, &failure.reason)
                }
                (None, 0) => invalid(failure),
                (None, _) => transient(failure),
            })
        }
        PartState::Cancelled(failure) if *failure == Failure::held() => held(channel),
        PartState::Cancelled(failure) => transient(failure),
        _ => {
            let success = answer.and_then(|answer| {
                Some((answer.json().ok().filter(Value::is_object)?, answer.headers))
            });
            let by_echo = || {
                let id = part.journey.message_ids.first().map(String::as_str);
                (relayed::accepted(channel, &call.body, id), HeaderMap::new())
            };
            let (mut body, headers) = success.unwrap_or_else(by_echo);
            if let ([MediaHandle::Id(id)], true) =
                (&media[..], relayed::asks_for_attachment_id(call))
            {
                body["attachment_id"] = id.as_str().into();
            }
            let mut answer = json(StatusCode::OK, &body);
            answer.headers.extend(headers);
            answer
        }
    }
}

/// The headers of Meta's answer to pass on. The rest describe Kramik's own connection to Meta.
pub fn headers_for_the_bot(answer: &Answer) -> HeaderMap {
    let is_metas = |name: &str| {
        name.starts_with("x-")
            || ["content-type", "facebook-api-version", "location", "retry-after", "etag"]
                .contains(&name)
    };
    answer
        .headers
        .iter()
        .filter(|(name, _)| is_metas(name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

pub fn response(answer: Answer) -> Response {
    (answer.status, headers_for_the_bot(&answer), answer.body).into_response()
}
