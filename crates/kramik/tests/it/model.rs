//! A language model behind stand-ins for its endpoints, as the server and the commands use it.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::commands::{Run, kramik};
use crate::host::{Host, Visit};
use crate::rig::*;

const UNKNOWN: &str = "Does the Fleece Hoodie survive a monsoon?";
const FIRST_FACT: &str = r#"{"intent": "fact", "fact": 1}"#;
const QUOTE: &str =
    "About Fleece Hoodie: Brushed fleece with a lined hood and a mountain print on the back.";
const KEY: &str = "sk-made-up-key";

fn says(content: impl Into<Value>) -> Response {
    Json(json!({"choices": [{"message": {"content": content.into()}, "finish_reason": "stop"}]}))
        .into_response()
}

fn refuses(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

async fn with_model(answer: Option<&'static str>, extra: &str) -> (Rig, Host, Host) {
    let model = Host::start_async(move |_| async move {
        match answer {
            Some(answer) => says(answer),
            None => std::future::pending().await,
        }
    });
    let (model, owner) = (model.await, Host::start(|_| ()).await);
    let config = format!(
        "{SHOP}[shop.alerts]\nwebhook = '{}'\n[llm]\nurl = '{}/v1'\nmodel = 'small'\n{extra}",
        owner.url, model.url
    );
    (Rig::start("instant", &config).await, model, owner)
}

/// Runs a command on the sample shop, with the model at `url`.
async fn run(arguments: &'static [&str], url: &str, input: String) -> Run {
    let meta = Host::start(|_| ()).await;
    let config = format!(
        "meta.graph_url = '{}'\n{SHOP}\
         [llm]\nurl = '{url}'\nmodel = 'small'\napi_key = '{KEY}'\ndeadline_ms = 60000\n",
        meta.url
    );
    let run = tokio::task::spawn_blocking(move || {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("kramik.toml"), config).unwrap();
        std::fs::write(folder.path().join("products.csv"), kramik_shop::sample::PRODUCTS_CSV)
            .unwrap();
        kramik(folder.path(), arguments, &input)
    });
    let run = run.await.unwrap();
    assert!(!run.stdout.contains(KEY) && !run.stderr.contains(KEY));
    run
}

/// Asks twice, and returns who answered each time.
async fn ask_twice(url: &str) -> (Vec<String>, Run) {
    let run = run(&["ask", "--json"], url, format!("{UNKNOWN}\n{UNKNOWN}\n")).await;
    let answered_by = |line| {
        let answer: Value = serde_json::from_str(line).unwrap();
        assert_eq!(answer["reply"] == QUOTE, answer["answered_by"] == "llm", "{answer}");
        answer["answered_by"].as_str().unwrap().to_owned()
    };
    (run.stdout.lines().map(answered_by).collect(), run)
}

#[tokio::test]
async fn the_model_gets_only_what_rules_cannot_answer_and_only_up_to_its_cap() {
    let (mut rig, model, _owner) =
        with_model(Some(FIRST_FACT), "daily_cap = 1\ndeadline_ms = 60000").await;
    rig.ask("7", "Fleece Hoodie ko price kati ho?").await;
    assert_eq!(rig.ask("7", UNKNOWN).await, QUOTE);
    rig.restart().await;
    assert_ne!(rig.ask("8", UNKNOWN).await, QUOTE);

    let [visit] = &model.visits()[..] else { panic!("one call") };
    let messages = &visit.json()["messages"];
    assert_eq!(visit.path, "/v1/chat/completions");
    assert!(!messages[0].to_string().contains("monsoon"));
    assert_eq!(messages[1], json!({"role": "user", "content": UNKNOWN}));
}

#[tokio::test]
async fn a_model_that_writes_its_own_answer_or_is_late_calls_the_owner() {
    let invented = r#"{"intent": "fact", "fact": "Yes, it is waterproof."}"#;
    for answer in [Some("Yes, it is waterproof."), Some(invented), None] {
        let deadline = if answer.is_some() { "deadline_ms = 60000" } else { "deadline_ms = 300" };
        let (rig, _model, owner) = with_model(answer, deadline).await;
        assert_eq!(
            rig.ask("7", UNKNOWN).await,
            "I can't answer that myself, so I'm leaving it for the shop to reply here."
        );
        let alerts = owner.wait_for(|visits| !visits.is_empty()).await;
        assert_eq!(alerts[0].json()["kind"], "person_needed");
    }
}

#[tokio::test]
async fn a_reading_fills_the_cart_that_the_server_keeps() {
    let answer =
        r#"{"intent": "order", "product": 1, "options": {"color": "Maroon", "size": "L"}}"#;
    let (rig, _model, _owner) = with_model(Some(answer), "deadline_ms = 60000").await;
    rig.ask("7", "I want to order the Fleece Hoodie").await;
    assert!(rig.ask("7", "the roomier claret").await.contains("Fleece Hoodie (Maroon L) x 1"));
    let summary = rig.ask("7", "Sita Rai, 9841234567, Baneshwor Kathmandu").await;
    assert!(summary.contains("Maroon L"), "{summary}");
}

/// OpenAI's refusal of the first of `fields` that the request has.
fn openai(request: &Value, fields: &[&str]) -> Option<Response> {
    let field = fields.iter().find(|field| request.get(field).is_some())?;
    let message = format!("Unsupported parameter: '{field}' is not supported with this model.");
    let error = json!({"message": message, "type": "invalid_request_error", "param": field});
    Some(refuses(400, json!({"error": error})))
}

fn without_none(request: &Value) -> Option<Response> {
    openai(request, &["reasoning_effort"]).filter(|_| request["reasoning_effort"] == "none")
}

fn is_small(request: &Value) -> bool {
    request["max_completion_tokens"].as_u64().is_some_and(|limit| limit < 2000)
}

#[tokio::test]
async fn each_endpoint_is_learnt_once() {
    type Endpoint = fn(&Value) -> Option<Response>;
    let endpoints: [(&str, usize, Endpoint); 9] = [
        ("no reasoning", 2, |request| openai(request, &["reasoning_effort"])),
        ("always reasons", 2, |request| {
            openai(request, &["max_tokens", "temperature"]).or(without_none(request))
        }),
        ("a temperature only without reasoning", 0, |request| {
            let reasons = request["reasoning_effort"] != "none";
            openai(request, if reasons { &["max_tokens", "temperature"] } else { &["max_tokens"] })
        }),
        ("Claude", 1, |request| {
            let error = json!({"message": "`temperature` is deprecated for this model."});
            request.get("temperature").map(|_| refuses(400, json!({"error": error})))
        }),
        ("Mistral", 1, |request| {
            let detail =
                json!([{"type": "extra_forbidden", "loc": ["body", "max_completion_tokens"]}]);
            let thinking = json!({"type": "thinking", "thinking": [{"type": "text", "text": "{"}]});
            Some(match request.get("max_tokens") {
                None => refuses(422, json!({"object": "error", "message": {"detail": detail}})),
                Some(_) => says(json!([thinking, {"type": "text", "text": FIRST_FACT}])),
            })
        }),
        ("Gemini", 1, |request| {
            let error = json!({"code": 400, "message": "Request contains an invalid argument."});
            (request["reasoning_effort"] != "low").then(|| refuses(400, json!([{"error": error}])))
        }),
        ("cut short", 1, |request| {
            let choice = json!({"message": {"content": ""}, "finish_reason": "length"});
            is_small(request).then(|| Json(json!({"choices": [choice]})).into_response())
        }),
        ("cut short with an error", 1, |request| {
            let message = "Could not finish the message because max_tokens was reached.";
            is_small(request).then(|| refuses(400, json!({"error": {"message": message}})))
        }),
        ("fences", 0, |_| Some(says(format!("```json\n{FIRST_FACT}\n```")))),
    ];
    for (name, retries, endpoint) in endpoints {
        let answer =
            move |visit: &Visit| endpoint(&visit.json()).unwrap_or_else(|| says(FIRST_FACT));
        let host = Host::start(answer).await;
        let (answered_by, run) = ask_twice(&host.url).await;
        assert_eq!(answered_by, ["llm", "llm"], "{name}: {}", run.stderr);
        assert_eq!(host.visits().len(), retries + 2, "{name}");
    }
}

#[tokio::test]
async fn an_endpoint_with_no_answer_is_given_up_on_and_its_error_is_told() {
    for (status, body, calls, told) in [
        (200, json!({"choices": []}), 2, "sent no answer"),
        (200, json!({"choices": [{"finish_reason": "length"}]}), 3, "used up its tokens"),
        (200, json!({"error": {"message": "Provider is down"}}), 2, "Provider is down"),
        (429, json!({"error": "No temperature left"}), 2, "HTTP 429 with an error: No temp"),
        // Each message tries every field, since a failed guess is not kept.
        (400, json!([{"error": {"message": "API key not valid"}}]), 12, "API key not valid"),
    ] {
        let host = Host::start(move |_| refuses(status, body.clone())).await;
        let (answered_by, run) = ask_twice(&host.url).await;
        assert_eq!(answered_by, ["owner", "owner"]);
        assert!(run.stderr.contains(told), "{}", run.stderr);
        assert_eq!(host.visits().len(), calls, "{told}");
    }
}

#[tokio::test]
async fn azure_keeps_its_query_and_gets_the_key_in_its_own_header() {
    let (bearer, query) = (format!("Bearer {KEY}"), "?api-version=2024-10-21");
    for (base, ending, query, header, key) in [
        ("/openai/deployments/small", "/chat/completions", query, "api-key", KEY),
        ("/openai/deployments/small", "", query, "api-key", KEY),
        ("/openai/v1", "/", "", "authorization", &bearer),
    ] {
        let host = Host::start(|_| says(FIRST_FACT)).await;
        assert_eq!(ask_twice(&format!("{}{base}{ending}{query}", host.url)).await.0, ["llm"; 2]);
        let visit = &host.visits()[0];
        assert_eq!(visit.path, format!("{base}/chat/completions{query}"));
        assert_eq!(visit.headers[header], key);
    }
}

#[tokio::test]
async fn the_doctor_shows_the_endpoints_own_error_without_the_key() {
    let completion = |content| json!({"choices": [{"message": {"content": content}}]});
    for (status, body, told) in [
        (401, json!({"error": {"message": format!("Wrong key:\n{KEY}.")}}), "Wrong key: [hidden]."),
        (200, completion("It costs Rs. 5."), "not the JSON object"),
        (200, completion(r#"{"intent": "price", "product": 1}"#), "small read a message in"),
    ] {
        let host = Host::start(move |_| refuses(status, body.clone())).await;
        let run = run(&["doctor"], &host.url, String::new()).await;
        let words = run.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words.contains(told), "{}{}", run.stdout, run.stderr);
    }
}
