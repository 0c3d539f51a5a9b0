//! The public pages about customers' data, and Meta's data deletion callback.

use askama::Template;
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse};
use serde::Deserialize;
use serde_json::json;

use super::error::{Outcome, Problem};
use super::filters;
use super::form::{self, PathParams};
use super::text;
use crate::{Shared, body};

const MOST_BYTES: usize = 16_000;

#[derive(Deserialize)]
struct Callback {
    signed_request: String,
}

pub async fn request(State(app): Shared, headers: HeaderMap, content: Body) -> Outcome {
    let Callback { signed_request } = form::decode(&body::read(content, MOST_BYTES).await?)?;
    let Some(code) = app.engine.erasure.erase_for_meta(&signed_request).await? else {
        let refusal =
            "signed_request has no user_id, or is not signed with a configured app secret\n";
        return Ok((StatusCode::UNAUTHORIZED, refusal).into_response());
    };
    let base = match app.engine.registry().public_link("") {
        Some(link) => link,
        // Meta calls only over HTTPS.
        None => format!("https://{}", text(&headers, "host").unwrap_or_default()),
    };
    let answer = json!({"url": format!("{base}/data-deletion/{code}"), "confirmation_code": code});
    Ok(Json(answer).into_response())
}

#[derive(Template)]
#[template(path = "deletion.html")]
struct Status {
    code: String,
    day: String,
    found_data: bool,
}

pub async fn status(State(app): Shared, PathParams(code): PathParams<String>) -> Outcome {
    let unknown = || Problem::new(StatusCode::NOT_FOUND, "No deletion request has this code.");
    let deletion = app.engine.erasure.deletion(&code).ok_or_else(unknown)?;
    let at = jiff::Timestamp::from_millisecond(deletion.at.millis()).unwrap_or_default();
    let day = at.strftime("%-d %B %Y").to_string();
    Ok(Html(Status { code, day, found_data: deletion.found_data }.render()?).into_response())
}

#[derive(Template)]
#[template(path = "privacy.html")]
struct Privacy {
    days_kept: Option<u64>,
    uses_model: bool,
}

pub async fn privacy(State(app): Shared) -> Outcome {
    let (retention, uses_model) = (app.engine.retention, app.engine.uses_model);
    let days_kept = retention.map(|it| it.as_secs() / (24 * 3600));
    Ok(Html(Privacy { days_kept, uses_model }.render()?).into_response())
}
