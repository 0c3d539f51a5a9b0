//! The routes under `/sim/`, which play the customer and cause faults.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::shared::Shared;
use crate::{Ban, ControlError, Counters, Downtime, Millis, Model, Profile, Shape, Symptom};

const BODY_BYTES_MAX: usize = 256 * 1024;
const LONG_POLL_MAX: Duration = Duration::from_secs(25);

pub(super) fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/sim/setup", get(setup))
        .route("/sim/screen", get(screen))
        .route("/sim/counters", get(counters))
        .route("/sim/{control}", post(control).layer(DefaultBodyLimit::max(BODY_BYTES_MAX)))
}

/// A mistake in a control request, for its sender to correct.
struct BadRequest(StatusCode, String);

impl IntoResponse for BadRequest {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

impl From<ControlError> for BadRequest {
    fn from(error: ControlError) -> Self {
        let status = match error {
            ControlError::UnknownAccount(_) => StatusCode::NOT_FOUND,
            ControlError::Invalid(_) => StatusCode::BAD_REQUEST,
            ControlError::Full(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, error.to_string())
    }
}

fn bad_request(reason: impl ToString) -> BadRequest {
    BadRequest(StatusCode::BAD_REQUEST, reason.to_string())
}

async fn setup(State(shared): State<Arc<Shared>>) -> Json<Value> {
    let has_webhook = shared.webhook().is_some();
    shared.read(|model| {
        let setup = model.setup();
        let accounts = (setup.accounts.iter())
            .map(|account| json!({"id": account.id, "channel": account.channel}));
        Json(json!({
            "title": setup.title,
            "suggestions": setup.suggestions,
            "accounts": accounts.collect::<Vec<_>>(),
            "profile": setup.profile.name,
            "profiles": Profile::NAMES,
            "has_webhook": has_webhook,
        }))
    })
}

async fn counters(State(shared): State<Arc<Shared>>) -> Json<Counters> {
    Json(shared.read(Model::counters))
}

#[derive(Deserialize)]
struct ScreenQuery {
    account: String,
    customer: String,
    /// Wait until the screen's version is no longer this one.
    after: Option<u64>,
}

async fn screen(
    State(shared): State<Arc<Shared>>,
    query: Result<Query<ScreenQuery>, QueryRejection>,
) -> Result<Json<Value>, BadRequest> {
    let Query(ScreenQuery { account, customer, after }) =
        query.map_err(|why| bad_request(why.body_text()))?;
    if !shared.read(|model| model.setup().accounts.iter().any(|known| known.id == account)) {
        return Err(ControlError::UnknownAccount(account).into());
    }
    let change = shared.wait_for(&account, &customer, |screen| Some(screen.version) != after);
    // Whichever way the wait ends, the answer is the screen as it then stands.
    shared.stopping.run_until_cancelled(tokio::time::timeout(LONG_POLL_MAX, change)).await;
    let mut screen = shared.read(|model| json!(model.screen(&account, &customer)));
    screen["now"] = shared.now().into();
    Ok(Json(screen))
}

/// The JSON body of a control request.
struct Fields(Value);

impl Fields {
    fn text(&self, name: &str) -> Result<&str, BadRequest> {
        self.0[name].as_str().ok_or_else(|| bad_request(format!("{name} must be a string")))
    }

    /// A field that may be left out.
    fn optional<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, BadRequest> {
        serde_json::from_value(self.0[name].clone())
            .map_err(|why| bad_request(format!("{name}: {why}")))
    }

    fn downtime(&self, until: Millis) -> Result<Downtime, BadRequest> {
        let symptom = match self.optional::<String>("symptom")?.as_deref() {
            None | Some("error") => Symptom::Error,
            Some("unavailable") => Symptom::Unavailable,
            Some("reset") => Symptom::Reset,
            Some("silence") => Symptom::Silence,
            Some(_) => {
                return Err(bad_request("symptom must be error, unavailable, reset or silence"));
            }
        };
        let delivers = self.optional("delivers")?.unwrap_or(false);
        let only_messages = self.optional("only_messages")?.unwrap_or(false);
        Ok(Downtime { until, symptom, delivers, only_messages })
    }

    fn ban(&self, until: Millis) -> Result<Ban, BadRequest> {
        Ok(Ban {
            until,
            code: self.optional("code")?.ok_or_else(|| bad_request("code must be a number"))?,
            subcode: self.optional("subcode")?,
            customer: self.optional("customer")?,
            in_status: self.optional("in_status")?.unwrap_or(false),
        })
    }

    fn ms(&self) -> Result<u32, BadRequest> {
        let ms = self.0["ms"].as_u64().and_then(|ms| ms.try_into().ok());
        ms.ok_or_else(|| bad_request(format!("ms must be a number from 0 to {}", u32::MAX)))
    }
}

/// Insisting on the JSON content type keeps other sites' pages from posting here.
async fn control(
    State(shared): State<Arc<Shared>>,
    Path(control): Path<String>,
    body: Result<Json<Value>, JsonRejection>,
) -> Result<Json<Value>, BadRequest> {
    let fields = Fields(body.map_err(|why| BadRequest(why.status(), why.body_text()))?.0);
    match control.as_str() {
        "webhook" => shared.set_webhook(fields.text("url")?)?,
        "skip" => shared.skip_ahead(fields.ms()?),
        _ => {
            if let Some(id) = shared.change(|model, now| act(model, now, &control, &fields))? {
                return Ok(Json(json!({"id": id})));
            }
        }
    }
    Ok(Json(json!({"success": true})))
}

/// Returns the id of the message or comment, for the controls that make one.
fn act(
    model: &mut Model,
    now: Millis,
    control: &str,
    fields: &Fields,
) -> Result<Option<String>, BadRequest> {
    let field = |name| fields.text(name);
    let (account, customer) = (field("account"), field("customer"));
    let until = fields.ms().map(|ms| now + Millis::from(ms));
    let mut id = None;
    match control {
        "say" => id = Some(model.customer_says(now, account?, customer?, field("text")?)?),
        "image" => {
            id = Some(model.customer_sends_image(now, account?, customer?, field("url")?)?)
        }
        "send" => {
            let shape = Shape::deserialize(&fields.0).map_err(bad_request)?;
            id = Some(model.send_shape(now, account?, customer?, &shape)?);
        }
        "quick-reply" => {
            let (title, payload) = (field("title")?, field("payload")?);
            id = Some(model.customer_taps_quick_reply(now, account?, customer?, title, payload)?);
        }
        "button" => {
            let (title, payload) = (field("title")?, field("payload")?);
            id = Some(model.customer_taps_button(now, account?, customer?, title, payload)?);
        }
        "comment" => {
            let (post, text) = (field("post")?, field("text")?);
            id = Some(model.customer_comments(now, account?, customer?, post, text)?);
        }
        "inbox-reply" => {
            id = Some(model.person_replies(now, account?, customer?, field("text")?)?)
        }
        "hand-back" => model.person_hands_back(now, account?, customer?)?,
        "offline" => model.phone_offline_until(now, account?, customer?, until?)?,
        "throttle" => model.throttle_until(account?, until?)?,
        "outage" => model.start_outage(account?, fields.downtime(until?)?)?,
        "refuse" => model.ban(account?, fields.ban(until?)?)?,
        "other-app" => model.other_app_takes_thread(now, account?, customer?)?,
        "policy" => model.enforce_policy(now, account?, field("reason")?)?,
        "template-status" => {
            model.review_template(now, account?, field("name")?, field("event")?)?
        }
        "token" => model.set_token(account?, field("token")?)?,
        "revoke-token" => model.revoke_token(account?)?,
        "unsubscribe" => model.unsubscribe(account?)?,
        "expire-attachments" => model.expire_attachments(),
        "profile" => model.set_profile(Profile::named(field("name")?).map_err(bad_request)?),
        _ => {
            return Err(BadRequest(
                StatusCode::NOT_FOUND,
                format!("no control is named {control:?}"),
            ));
        }
    }
    Ok(id)
}
