//! `kramik doctor`, beside a running server and against the simulator.

use std::path::Path;

use kramik_sim::{Account, GraphCall, Profile, Setup};
use serde_json::json;

use crate::commands::{Run, kramik};
use crate::process::free_address;
use crate::rig::*;

const SECRETS: [&str; 8] = [
    "page-token",
    "IG-token",
    "other-token",
    "wa-token",
    "refreshed-",
    SECRET,
    OTHER_SECRET,
    "verify-me",
];

pub async fn doctor(folder: &Path, config: &str, timeout: &'static str) -> Run {
    std::fs::write(folder.join("doctor.toml"), config).unwrap();
    let (folder, arguments) =
        (folder.to_owned(), ["doctor", "--config", "doctor.toml", "--timeout", timeout]);
    let run = tokio::task::spawn_blocking(move || kramik(&folder, &arguments, "")).await.unwrap();
    assert!(SECRETS.iter().all(|secret| !run.stdout.contains(secret)), "{}", run.stdout);
    assert_eq!(run.stderr, "");
    run
}

pub fn config_of(rig: &Rig) -> String {
    config_text(rig.url("").trim_start_matches("http://"), &rig.meta.url(), SHOP)
}

pub fn one_account(graph_url: &str, channel: &str, id: &str, token: &str) -> String {
    format!(
        "public_url = 'https://shop.invalid'\n\
         meta = {{ graph_url = '{graph_url}', app_secret = '{SECRET}', verify_token = 'verify-me' }}\n\
         account = [{{ channel = '{channel}', id = '{id}', token = '{token}' }}]\n"
    )
}

#[track_caller]
pub fn assert_says(run: &Run, succeeded: bool, phrases: &[&str]) {
    for phrase in phrases {
        assert!(run.stdout.contains(phrase), "no {phrase:?} in\n{}", run.stdout);
    }
    assert_eq!(run.succeeded, succeeded, "{}", run.stdout);
}

#[tokio::test]
async fn a_running_server_passes_with_the_token_that_it_renewed() {
    let rig = Rig::with_shop().await;
    let database = kramik_store::Location::Sqlite(rig.folder.path().join("kramik.db"));
    let renewed =
        eventually(async || kramik_store::inspect(&database).unwrap().renewed_tokens.pop()).await;
    // The token in the config dies, as it does after 60 days.
    rig.meta.set_token(INSTAGRAM_LOGIN, &renewed.1.token).unwrap();

    let run = doctor(rig.folder.path(), &config_of(&rig), "60").await;
    let passes =
        ["7 products", "up to date", "answers Meta's handshake", "in 59 days", "v26.0, as asked"];
    assert_says(&run, true, &passes);
    assert_eq!(run.stdout.matches("valid, and for this account").count(), 4, "{}", run.stdout);
}

#[tokio::test]
async fn every_fault_is_reported_in_one_run() {
    let rig = Rig::with_shop().await;
    rig.meta.revoke_token(OTHER_PAGE).unwrap();
    let fields = json!({"subscribed_fields": "messages,messaging_postbacks,message_reads"});
    let proof = Some(kramik_sim::appsecret_proof(SECRET, "page-token"));
    let call = GraphCall { proof, ..GraphCall::post("/me/subscribed_apps", "page-token", fields) };
    rig.meta.with_model(|model, now| model.call(now, call));
    let config = config_of(&rig)
        .replace("verify-me'", "verify-me-now'\napi_version = 'v20.0'")
        .replace("products.csv", "gone.csv");

    let run = doctor(rig.folder.path(), &config, "60").await;
    let faults = [
        "gone.csv",
        "HTTP 403",
        "error 190",
        "lacks message_echoes, message_deliveries",
        "serves v21.0",
    ];
    assert_says(&run, false, &faults);
}

#[tokio::test]
async fn a_far_server_is_told_to_move_and_no_database_is_made() {
    let profile = Profile { host_distance_ms: 110, ..Profile::named("instant").unwrap() };
    let webhook = Some(format!("http://{}/webhook", free_address()));
    let meta =
        kramik_sim::Server::start_on_loopback(Setup { profile, webhook, ..Setup::default() })
            .await
            .unwrap();
    let folder = tempfile::tempdir().unwrap();
    write_sample_shop(folder.path());
    std::fs::remove_file(folder.path().join("kurta-red.png")).unwrap();

    let config = one_account(&meta.url(), "messenger", PAGE, "page-token") + SHOP;
    let run = doctor(folder.path(), &config, "60").await;
    assert_says(&run, true, &["Singapore", "kurta-red.png", "was not tried", "holds nothing yet"]);
    assert!(
        !folder.path().join("kramik.db").exists() && !folder.path().join("kramik.db.lock").exists()
    );

    let run = doctor(folder.path(), &config.replace(SECRET, OTHER_SECRET), "60").await;
    assert_says(&run, false, &["does not accept the app secret"]);
}

#[tokio::test]
async fn a_whatsapp_number_is_checked_by_its_own_id_and_webhook() {
    let setup = Setup { accounts: vec![Account::whatsapp("4001", "wa-token")], ..Setup::default() };
    let meta = kramik_sim::Server::start_on_loopback(setup).await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let check = async |id| {
        doctor(folder.path(), &one_account(&meta.url(), "whatsapp", id, "wa-token"), "60").await
    };
    assert_says(&check("4001").await, false, &["no webhook for `whatsapp_business_account`"]);
    meta.set_webhook(&format!("http://{}/webhook", free_address())).unwrap();
    assert_says(&check("4001").await, true, &["whatsapp_business_messaging"]);
    assert_says(&check("9779800000001").await, false, &["and not the number"]);
}

#[tokio::test]
async fn a_host_that_never_answers_costs_one_deadline() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let config = one_account(
        &format!("http://{}", silent.local_addr().unwrap()),
        "messenger",
        PAGE,
        "page-token",
    );
    let run = in_time(doctor(tempfile::tempdir().unwrap().path(), &config, "1")).await;
    assert_says(&run, false, &["no answer within 1 s", "not checked"]);
}

#[tokio::test]
async fn a_token_that_meta_quotes_is_not_printed() {
    let error =
        json!({"error": {"code": 190, "message": "Malformed:page-token,\u{1b}[2J app-secret"}});
    let quoting = axum::Router::new().fallback(axum::routing::get(axum::Json(error)));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let config = one_account(
        &format!("http://{}", listener.local_addr().unwrap()),
        "messenger",
        PAGE,
        "page-token",
    );
    tokio::spawn(axum::serve(listener, quoting).into_future());
    let run = doctor(tempfile::tempdir().unwrap().path(), &config, "60").await;
    assert_says(&run, false, &["Malformed:[hidden], [2J [hidden]"]);
}
