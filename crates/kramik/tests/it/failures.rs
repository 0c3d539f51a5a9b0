//! Damaged rows and unreachable webhooks: nothing is overwritten, and a person is told.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use reqwest::{Method, StatusCode};

use crate::host::{Host, Visit};
use crate::rig::*;

async fn shop_that_alerts(owner: &Host) -> Rig {
    Rig::start("instant", &format!("{SHOP}[shop.alerts]\nwebhook = '{}'", owner.url)).await
}

pub fn database(rig: &Rig) -> rusqlite::Connection {
    rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap()
}

pub fn of_kind(visits: &[Visit], kind: &str) -> Vec<serde_json::Value> {
    visits.iter().map(Visit::json).filter(|alert| alert["kind"] == kind).collect()
}

#[tokio::test]
async fn a_conversation_that_cannot_be_loaded_raises_one_alert_and_carries_on_once_mended() {
    let owner = Host::start(|_| ()).await;
    let mut rig = shop_that_alerts(&owner).await;
    rig.ask("7", "hoodie price?").await;
    rig.stop_server().await;
    let sound: String = database(&rig)
        .query_row("SELECT memo_json FROM conversations", [], |it| it.get(0))
        .unwrap();
    database(&rig).execute("UPDATE conversations SET memo_json = 'damaged'", []).unwrap();
    rig.start_server().await;

    for id in ["one", "two"] {
        rig.post_events(&[rig.text("7", id, "Dhaka Topi price?")]).await;
    }
    let twice = r#"kramik_conversation_failures_total{channel="messenger",kind="stopped"} 2"#;
    eventually(async || rig.metrics().await.contains(twice).then_some(())).await;
    database(&rig).execute("UPDATE conversations SET memo_json = ?1", [sound]).unwrap();
    let is_answered =
        |screen: &kramik_sim::Screen| screen.summary().concat().contains("Dhaka Topi");
    in_time(rig.meta.wait_for(PAGE, "7", is_answered)).await;
    let [alert] = &of_kind(&owner.visits(), "conversation_stopped")[..] else {
        panic!("one alert")
    };
    assert_eq!((&alert["shop"], &alert["account"]), (&"himal".into(), &PAGE.into()));
}

#[tokio::test]
async fn a_chat_state_that_cannot_be_read_is_kept_and_left_to_the_owner_until_handed_back() {
    const DAMAGED: &str = r#"{"held_until": "a cart and a take-over"}"#;
    let owner = Host::start(|_| ()).await;
    let mut rig = shop_that_alerts(&owner).await;
    rig.ask("7", "hoodie price?").await;
    rig.stop_server().await;
    database(&rig).execute("UPDATE conversations SET dialogue = ?1", [DAMAGED]).unwrap();
    rig.start_server().await;
    let stored = || -> String {
        database(&rig).query_row("SELECT dialogue FROM conversations", [], |it| it.get(0)).unwrap()
    };

    rig.post_events(&[rig.text("7", "lost", "is my order ready?")]).await;
    let visits = owner.wait_for(|visits| !of_kind(visits, "person_needed").is_empty()).await;
    let text = of_kind(&visits, "person_needed")[0]["text"].to_string();
    assert!(text.contains("cannot be read") && text.contains("is my order ready?"), "{text}");
    assert_eq!(stored(), DAMAGED);

    let hand_back = serde_json::json!({"account": PAGE, "to": "7", "held": false});
    let answer = rig.api(Method::POST, "/api/v1/holds").json(&hand_back).send().await.unwrap();
    assert_eq!(answer.status(), 204);
    assert_eq!(rig.all_replies("7").await.len(), 1);
    assert!(stored().contains("a cart and a take-over"));
}

#[tokio::test]
async fn an_alert_that_its_webhook_has_not_taken_survives_a_restart() {
    let is_up = Arc::new(AtomicBool::new(false));
    let answer = is_up.clone();
    let owner = Host::start(move |_| match answer.load(Ordering::SeqCst) {
        true => StatusCode::OK,
        false => StatusCode::BAD_GATEWAY,
    });
    let owner = owner.await;
    let mut rig = shop_that_alerts(&owner).await;
    rig.ask("7", "I want to talk to a real person").await;
    owner.wait_for(|visits| !visits.is_empty()).await;
    rig.stop_server().await;

    let refused = owner.visits().len();
    is_up.store(true, Ordering::SeqCst);
    rig.start_server().await;
    let visits = owner.wait_for(|visits| visits.len() > refused).await;
    assert_eq!(visits[refused].json(), visits[0].json());
    let jobs =
        || database(&rig).query_row("SELECT count(*) FROM jobs", [], |it| it.get::<_, i64>(0));
    eventually(async || (jobs() == Ok(0)).then_some(())).await;
}

#[tokio::test]
async fn an_alert_that_is_answered_with_a_redirect_is_posted_again() {
    let owner = Host::start(|_| (StatusCode::FOUND, [("location", "/sign-in")])).await;
    let rig = shop_that_alerts(&owner).await;
    rig.ask("7", "I want to talk to a real person").await;
    let visits = owner.wait_for(|visits| visits.len() > 1).await;
    assert_eq!((visits[1].path.as_str(), visits[1].json()), ("/", visits[0].json()));
}
