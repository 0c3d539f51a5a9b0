//! The Graph-compatible front. Sends enter the lanes, and every other call passes through.
//!
//! It is no open relay: a call must carry one of the configured tokens. Nothing here logs a URL,
//! since clients put tokens and even the app secret in the query.

mod answers;
mod batch;
mod call;
mod subscriptions;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use call::{Call, Payload};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kramik_core::message::Author;
use kramik_core::reply::MediaSource;
use kramik_core::window;
use kramik_engine::relay::{Bot, Relayed};
use kramik_engine::{Engine, MOST_UPLOAD_BYTES};
use kramik_meta::Answer;
use kramik_meta::relayed::{self, SendCall};
use kramik_store::Blob;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::{App, Shared, bearer_token, body};

const MOST_BYTES_WITHOUT_A_FILE: usize = 1_000_000;
/// The token can be an upload's last field, so these uploads are read before it is checked.
const ANONYMOUS_UPLOADS_AT_ONCE: usize = 4;

pub struct Front {
    anonymous_uploads: Semaphore,
}

impl Default for Front {
    fn default() -> Self {
        Self { anonymous_uploads: Semaphore::new(ANONYMOUS_UPLOADS_AT_ONCE) }
    }
}

/// The answer to a call that has begun.
type Pending = BoxFuture<'static, Answer>;

fn done(answer: Answer) -> Pending {
    std::future::ready(answer).boxed()
}

pub async fn serve(State(app): Shared, request: Request) -> Response {
    let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
    let call = Call::new(request.method().clone(), target);
    let token = bearer_token(request.headers()).map(str::to_owned).or_else(|| call.token());
    if call.version().is_none() && token.is_none() && call.method != Method::POST {
        return (StatusCode::NOT_FOUND, "no such page\n").into_response();
    }
    answers::response(match admit(&app, call, token, request).await {
        Ok((bot, call)) if call.route().is_empty() && call.params().contains_key("batch") => {
            batch::run(&app.engine, &bot, call).await
        }
        Ok((bot, call)) => begin(&app.engine, &bot, call).await.await,
        Err(refusal) => *refusal,
    })
}

/// Checks the token and reads the body, in that order wherever the token's place allows it.
async fn admit(
    app: &App,
    mut call: Call,
    token: Option<String>,
    request: Request,
) -> Result<(Bot, Call), Box<Answer>> {
    let authenticate = |token: &str| {
        app.engine.relay.authenticate(token).ok_or_else(|| Box::new(answers::unknown_token()))
    };
    let known = token.as_deref().map(authenticate).transpose()?;
    let (head, body) = request.into_parts();
    let content_type =
        head.headers.get(header::CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
    let has_file = content_type.is_some_and(|name| {
        [&b"multipart/"[..], b"application/octet-stream"].iter().any(|kind| name.starts_with(kind))
    });
    let limit = if has_file { MOST_UPLOAD_BYTES } else { MOST_BYTES_WITHOUT_A_FILE };
    let slot = (has_file && known.is_none())
        .then(|| app.front.anonymous_uploads.try_acquire())
        .transpose();
    let _slot = slot.map_err(|_| {
        answers::transient("Too many uploads at once; put the token in the query or the header")
    })?;

    let bytes = body::read(body, limit)
        .await
        .map_err(|error| Answer { status: error.status(), ..answers::invalid(error) })?;
    call.payload = Payload::read(&head.headers, bytes, limit).await.map_err(answers::invalid)?;
    let bot = known.map_or_else(|| authenticate(&call.token().unwrap_or_default()), Ok)?;
    Ok((bot, call))
}

/// Returns once a send has its place in its conversation.
async fn begin(engine: &Arc<Engine>, bot: &Bot, call: Call) -> Pending {
    if call.takes_thread() {
        return take_thread(engine, bot, call).await.unwrap_or_else(|refusal| done(*refusal));
    } else if !call.is_send() {
        return pass_through(engine, bot, call);
    }
    begin_send(engine, bot, call).await.unwrap_or_else(|refusal| done(*refusal))
}

fn pass_through(engine: &Engine, bot: &Bot, mut call: Call) -> Pending {
    subscriptions::protect(engine, bot, &mut call);
    let path: Vec<_> = call.path.iter().map(String::as_str).collect();
    let request = engine.relay.pass_through(bot, call.method.clone(), &path);
    call.onto(request).send().map(answers::from_meta).boxed()
}

/// Meta knows nothing of a hold that is Kramik's own, so a bot that takes the thread ends that too.
async fn take_thread(engine: &Engine, bot: &Bot, call: Call) -> Result<Pending, Box<Answer>> {
    let (node, to) = (call.route()[0].clone(), relayed::customer_of(&call.params()));
    let answer = pass_through(engine, bot, call).await;
    if let Some(to) = to.filter(|_| answer.status.is_success())
        && let Some(sender) =
            engine.relay.sender(bot, &node, &to).await.map_err(answers::transient)?
    {
        engine.relay.take_back(&sender, to).await.map_err(answers::transient)?;
    }
    Ok(done(answer))
}

async fn begin_send(engine: &Arc<Engine>, bot: &Bot, call: Call) -> Result<Pending, Box<Answer>> {
    let Some(channel) = engine.relay.dialect(bot, &call.route()[0]) else {
        return Ok(pass_through(engine, bot, call));
    };
    let mut file = None;
    if let Some(first) = call.files().first() {
        let blob = Blob {
            content_type: "application/octet-stream".into(),
            file_name: first.name.clone(),
            bytes: first.bytes.clone(),
        };
        file = Some(MediaSource::Stored(
            engine.media.store_upload(blob).await.map_err(answers::transient)?,
        ));
    }
    let send = relayed::read(channel, call.params(), file).map_err(answers::bad_call)?;
    let (SendCall::Message { to, .. } | SendCall::Action { to, .. }) = &send else {
        return Ok(pass_through(engine, bot, call));
    };
    let Some(sender) =
        engine.relay.sender(bot, &call.route()[0], to).await.map_err(answers::transient)?
    else {
        return Ok(pass_through(engine, bot, call));
    };
    let (to, mut message) = match send {
        SendCall::Message { to, call } => (to, call),
        SendCall::PassThrough => return Ok(pass_through(engine, bot, call)),
        SendCall::Action { to, mut body } => {
            restore_real_ids(engine, &mut body).await;
            let dropped = answers::json(StatusCode::OK, &relayed::accepted(channel, &body, None));
            return Ok(match engine.relay.send_action(&sender, &to, body).await {
                Some(answer) => answer
                    .map(|answer| answer.map_or_else(answers::transient, answers::from_meta))
                    .boxed(),
                None => done(dropped),
            });
        }
    };
    // Check the tag here, since Meta's refusal would come after the caller had its answer.
    if let Some(tag) = message.body["tag"]
        .as_str()
        .filter(|tag| sender.answers_early() && window::is_retired_tag(tag))
    {
        window::check_tag(tag, Author::Bot).map_err(answers::invalid)?;
    }
    restore_real_ids(engine, &mut message.body).await;
    let body = message.body.clone();
    Ok(
        match engine
            .relay
            .send(&sender, to, message)
            .await
            .map_err(|problem| answers::not_queued(channel, problem))?
        {
            Relayed::Queued(id) => {
                done(answers::json(StatusCode::OK, &relayed::accepted(channel, &body, Some(&id))))
            }
            Relayed::Waiting(waiting) => waiting
                .result()
                .map(move |verdict| match verdict {
                    Some(verdict) => answers::verdict(channel, verdict),
                    None => answers::transient("Kramik is stopping"),
                })
                .boxed(),
        },
    )
}

/// A bot may quote, or react to, a message by the id that the queued mode gave it.
async fn restore_real_ids(engine: &Engine, body: &mut Value) {
    for place in relayed::ID_PLACES {
        if let Some(Value::String(id)) = body.pointer_mut(place)
            && let Some(real) = engine.relay.real_message_id(id).await
        {
            *id = real;
        }
    }
}
