//! Real client libraries and the example bots, with only their address changed. `.ci/run`
//! installs them.

use std::process::Stdio;
use std::time::Duration;

use kramik_sim::Screen;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::host::Host;
use crate::process::free_address;
use crate::rig::*;

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const CAPTION: &str = "Only this colour is left.";

pub fn script(interpreter: &str, path: &str) -> Command {
    let mut command = Command::new(interpreter);
    command.arg(format!("{ROOT}/{path}")).kill_on_drop(true);
    command.env("NODE_PATH", format!("{ROOT}/.ci/node_modules")).env("no_proxy", "127.0.0.1");
    command
}

fn outline(screen: &Screen) -> Vec<&str> {
    screen.received().map(|bubble| bubble.text.as_deref().unwrap_or("photo")).collect()
}

/// Starts an example, and checks that it will call `origin` and nothing else.
pub async fn example(mut bot: Command, address: &str, origin: &str, photo: &str) -> Child {
    let settings = [
        ("GRAPH_ORIGIN", origin),
        ("KRAMIK_URL", origin),
        ("KRAMIK_API_KEY", API_KEY),
        ("PHOTO_URL", photo),
    ];
    let port = address.rsplit(':').next().unwrap();
    let mut bot = bot.envs(settings).env("PORT", port).stdout(Stdio::piped()).spawn().unwrap();
    let mut said = String::new();
    in_time(BufReader::new(bot.stdout.as_mut().unwrap()).read_line(&mut said)).await.unwrap();
    assert!(
        origin.starts_with("http://127.0.0.1:") && said.starts_with(&format!("calling {origin}")),
        "{said}"
    );
    bot
}

#[tokio::test]
#[ignore = "needs Node and its packages"]
async fn messaging_api_messenger_works_through_the_front() {
    let (rig, host) = (Rig::start("async", LOCAL_MEDIA).await, Host::start(|_| PICTURE).await);
    let mut client = script("node", "crates/kramik/tests/clients/messaging-api.cjs");
    client.args([&rig.server().url(), &host.url]).arg(rig.folder.path().join("hoodie-black.png"));
    assert!(in_time(client.status()).await.unwrap().success());
    assert_eq!(
        outline(&rig.screen(PAGE, "7", 6).await),
        ["photo", "one", "photo", "photo", "two", "three"]
    );
}

#[tokio::test]
#[ignore = "needs Python and its packages"]
async fn fbmessenger_and_pymessenger_work_through_the_front() {
    let (rig, host) = (Rig::start("async", LOCAL_MEDIA).await, Host::start(|_| PICTURE).await);
    let mut clients = script(
        &format!("{ROOT}/.ci/venv/bin/python"),
        "crates/kramik/tests/clients/python_clients.py",
    );
    assert!(
        in_time(clients.args([&rig.server().url(), &host.url]).status()).await.unwrap().success()
    );
    assert_eq!(
        outline(&rig.screen(PAGE, "7", 4).await),
        ["photo", "from fbmessenger", "photo", "from pymessenger"]
    );
}

#[tokio::test]
#[ignore = "needs Node"]
async fn the_native_example_answers_with_photo_then_words() {
    let (address, host) = (free_address(), Host::start(|_| PICTURE).await);
    let rig = Rig::start("async", &format!("forward_to = 'http://{address}'\n{LOCAL_MEDIA}")).await;
    let _bot = example(
        script("node", "examples/native/bot.mjs"),
        &address,
        &rig.server().url(),
        &host.url,
    )
    .await;
    rig.meta.customer_says(PAGE, "7", "नमस्ते").unwrap();
    assert_eq!(outline(&rig.screen(PAGE, "7", 2).await), ["photo", CAPTION]);
}

#[tokio::test]
#[ignore = "needs Node and its packages"]
async fn metas_business_sdk_works_through_the_front() {
    let rig = Rig::start("instant", "").await;
    assert!(
        in_time(
            script("node", "crates/kramik/tests/clients/business-sdk.cjs")
                .arg(rig.server().url())
                .status()
        )
        .await
        .unwrap()
        .success()
    );
    assert_eq!(outline(&rig.screen(PAGE, "7", 1).await), ["from the Business SDK"]);
}

#[tokio::test]
#[ignore = "needs Python, Node and their packages"]
async fn the_docs_examples_fit_the_openapi_file_and_clients_made_from_it_work() {
    let (rig, host) = (Rig::start("instant", LOCAL_MEDIA).await, Host::start(|_| PICTURE).await);
    let folder = rig.folder.path();
    std::fs::write(folder.join("openapi.json"), rig.get("/api/v1/openapi.json").await.to_string())
        .unwrap();
    std::fs::write(folder.join("generator.json"), r#"{"post_hooks": []}"#).unwrap();
    std::fs::copy(
        format!("{ROOT}/crates/kramik/tests/clients/generated-client.cts"),
        folder.join("client.cts"),
    )
    .unwrap();
    std::os::unix::fs::symlink(format!("{ROOT}/.ci/node_modules"), folder.join("node_modules"))
        .unwrap();
    let steps = r#"set -e
"$0/.ci/venv/bin/openapi-python-client" generate --path openapi.json --config generator.json --meta none --fail-on-warning
"$0/.ci/venv/bin/python" "$0/crates/kramik/tests/clients/generated_client.py" "$@" . "$0/docs"
node_modules/.bin/openapi-typescript openapi.json --output schema.d.ts
node_modules/.bin/tsc --strict --skipLibCheck --module node16 --types node client.cts
node client.cjs "$@""#;
    let mut clients = Command::new("sh");
    clients
        .args(["-c", steps, ROOT, &rig.server().url(), API_KEY, &host.url])
        .current_dir(folder)
        .env("no_proxy", "127.0.0.1");
    assert!(in_time(clients.status()).await.unwrap().success());
    assert_eq!(
        outline(&rig.screen(PAGE, "7", 4).await),
        ["photo", "from Python", "photo", "from TypeScript"]
    );
}

#[tokio::test]
#[ignore = "needs Node"]
async fn the_language_model_example_takes_a_burst_streams_sentences_and_hands_over() {
    const ANSWER: &str = "Yes, the hoodie is in stock. It costs Rs. 1,800 in every size.";
    let model = Host::start(|visit| {
        let deltas: Vec<_> = match String::from_utf8_lossy(&visit.body).contains("manager") {
            true => vec![json!({"tool_calls": [{"function": {"name": "hand_over"}}]})],
            false => ANSWER
                .replace(' ', "| ")
                .replace(',', "|,")
                .split('|')
                .map(|it| json!({"content": it}))
                .collect(),
        };
        deltas
            .iter()
            .map(|it| format!("data: {}\n\n", json!({"choices": [{"delta": it}]})))
            .chain(["data: [DONE]\n\n".into()])
            .collect::<String>()
    })
    .await;
    let address = free_address();
    let rig = Rig::start(
        "instant",
        &format!("forward_to = 'http://{address}'\nfront = 'queued'\nburst_ms = 1000"),
    )
    .await;
    let mut bot = script("node", "examples/llm/bot.mjs");
    bot.env("MODEL_URL", &model.url);
    let _bot = example(bot, &address, &rig.server().url(), "").await;
    rig.post_events(&[rig.text("7", "m1", "hi"), rig.text("7", "m2", "hoodie cha?")]).await;
    let screen = in_time(rig.meta.wait_for(PAGE, "7", |it| outline(it).join(" ") == ANSWER)).await;
    assert!(outline(&screen).iter().all(|it| it.ends_with("stock.") || it.ends_with("size.")));

    rig.post_events(&[rig.text("7", "m3", "call the manager")]).await;
    let asked = model.wait_for(|visits| visits.len() == 2).await[1].json();
    let said: Vec<_> = asked["messages"].as_array().unwrap()[1..]
        .iter()
        .map(|it| it["content"].as_str().unwrap())
        .collect();
    assert_eq!(said.join(" "), format!("hi hoodie cha? {ANSWER} call the manager"));
    eventually(async || rig.send("7", json!({"text": "late"})).await.get("error").cloned()).await;
}

/// The share of customers who saw the caption first, and the median wait for both bubbles.
async fn serve_customers(meta: &kramik_sim::Server) -> (usize, i64) {
    let customers = (0..100).map(async |customer| {
        tokio::time::sleep(Duration::from_millis(customer * 80)).await;
        let (customer, asked_at) = (customer.to_string(), meta.now());
        meta.customer_says(PAGE, &customer, "photo?").unwrap();
        let screen =
            in_time(meta.wait_for(PAGE, &customer, |screen| screen.received().count() == 2)).await;
        (screen.bubbles[2].shown_at - asked_at, outline(&screen) != ["photo", CAPTION])
    });
    let mut outcomes = futures_util::future::join_all(customers).await;
    outcomes.sort_unstable();
    (outcomes.iter().filter(|(_, out_of_order)| *out_of_order).count(), outcomes[50].0)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Node and its packages"]
async fn a_naive_bottender_bot_goes_from_nearly_all_out_of_order_to_none() {
    let (address, host, meta) =
        (free_address(), Host::start(|_| PICTURE).await, simulator("async").await);
    let _alone =
        example(script("node", "examples/front/bot.cjs"), &address, &meta.url(), &host.url).await;
    meta.set_webhook(&format!("http://{address}/")).unwrap();
    let alone = serve_customers(&meta).await;

    let address = free_address();
    let rig =
        Rig::start("async", &format!("forward_to = 'http://{address}/'\n{LOCAL_MEDIA}")).await;
    let _behind =
        example(script("node", "examples/front/bot.cjs"), &address, &rig.server().url(), &host.url)
            .await;
    let behind = serve_customers(&rig.meta).await;

    println!(
        "out of order (%) and median (ms) on the simulator: alone {alone:?}, behind Kramik {behind:?}"
    );
    assert!(alone.0 >= 95, "{alone:?}");
    assert_eq!(behind.0, 0);
}
