//! Batches. Meta runs a batch's items in parallel; here its sends take their places in its order.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::{Method, StatusCode};
use futures_util::FutureExt;
use futures_util::future::{Shared, join_all};
use kramik_engine::Engine;
use kramik_engine::relay::Bot;
use kramik_meta::{Answer, relayed};
use serde_json::{Value, json};

use super::call::{Call, Payload, pairs};
use super::{Pending, answers, begin, done, pass_through};

const MOST_ITEMS: usize = 50;

pub async fn run(engine: &Arc<Engine>, bot: &Bot, batch: Call) -> Answer {
    let params = Value::Object(batch.params());
    let items = match &params["batch"] {
        Value::String(text) => relayed::loose_json(text).unwrap_or_default(),
        items => items.clone(),
    };
    let Some(items) = items.as_array().filter(|items| items.len() <= MOST_ITEMS) else {
        return answers::invalid(format!(
            "Param batch must be a JSON array of at most {MOST_ITEMS} requests"
        ));
    };
    let calls: Vec<_> = items.iter().map(|item| read_item(&batch, item)).collect();
    if calls.iter().all(|call| {
        call.as_ref()
            .is_ok_and(|call| call.passes_unchanged() && holder(engine, bot, call).is_some())
    }) {
        return pass_through(engine, bot, batch).await;
    }

    let mut named: HashMap<&str, Shared<Pending>> = HashMap::new();
    let mut pending = Vec::new();
    for (item, call) in items.iter().zip(calls) {
        let started = begin_item(engine, bot, item, call, &named).await.shared();
        named.extend(item["name"].as_str().map(|name| (name, started.clone())));
        pending.push(started);
    }
    let with_headers = params["include_headers"] != false && params["include_headers"] != "false";
    let results = join_all(pending).await.into_iter().zip(items).map(|(answer, item)| {
        let omitted = answer.status.is_success() && item["omit_response_on_success"] == true;
        if omitted { Value::Null } else { result(&answer, with_headers) }
    });
    answers::json(StatusCode::OK, &results.collect())
}

/// An item can bring a token of its own.
fn holder(engine: &Engine, bot: &Bot, call: &Call) -> Option<Bot> {
    call.token().map_or_else(|| Some(bot.clone()), |token| engine.relay.authenticate(&token))
}

async fn begin_item(
    engine: &Arc<Engine>,
    bot: &Bot,
    item: &Value,
    call: Result<Call, &str>,
    named: &HashMap<&str, Shared<Pending>>,
) -> Pending {
    let refuse = |problem: &str| done(answers::invalid(problem));
    if let Some(parent) = item["depends_on"].as_str() {
        let Some(parent) = named.get(parent) else {
            return refuse("depends_on must name an earlier request");
        };
        if !parent.clone().await.status.is_success() {
            return refuse("This request was not run, because the one that it depends on failed");
        }
    }
    match call {
        Err(problem) => refuse(problem),
        Ok(call) if Value::Object(call.params()).to_string().contains("{result=") => {
            refuse("Kramik does not fill in {result=…} in a batch that sends messages")
        }
        Ok(call) => match holder(engine, bot, &call) {
            Some(bot) => begin(engine, &bot, call).await,
            None => done(answers::unknown_token()),
        },
    }
}

fn read_item(batch: &Call, item: &Value) -> Result<Call, &'static str> {
    let method = item["method"]
        .as_str()
        .and_then(|method| method.to_ascii_uppercase().parse::<Method>().ok());
    let (method, target) = method
        .zip(item["relative_url"].as_str())
        .ok_or("A request in a batch needs method and relative_url")?;
    let mut call = Call::new(method, target);
    if call.version().is_none() {
        call.path.splice(..0, batch.version().cloned());
    }
    let attached: Vec<_> =
        item["attached_files"].as_str().unwrap_or_default().split(',').map(str::trim).collect();
    let files: Vec<_> = batch
        .files()
        .iter()
        .filter(|file| attached.contains(&file.field.as_str()))
        .cloned()
        .collect();
    match &item["body"] {
        Value::String(form) if files.is_empty() => {
            call.payload = Payload::Form(pairs(form.as_bytes()))
        }
        Value::String(form) => call.payload = Payload::Multipart(pairs(form.as_bytes()), files),
        Value::Object(fields) => call.payload = Payload::Json(fields.clone()),
        _ => {}
    }
    Ok(call)
}

fn result(answer: &Answer, with_headers: bool) -> Value {
    let mut result =
        json!({ "code": answer.status.as_u16(), "body": String::from_utf8_lossy(&answer.body) });
    if with_headers {
        let headers = answers::headers_for_the_bot(answer);
        result["headers"] = headers.iter().map(|(name, value)| json!({ "name": name.as_str(), "value": value.to_str().unwrap_or_default() })).collect();
    }
    result
}
