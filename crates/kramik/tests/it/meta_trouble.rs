//! Meta's bad hours, caused through the simulator's controls: who is told, and what still arrives.

use std::time::Duration;

use serde_json::{Value, json};

use crate::host::{Host, Visit};
use crate::rig::*;

const HOUR_MS: u32 = 3_600_000;

async fn shop_with_alerts(profile: &str) -> (Rig, Host) {
    let alerts = Host::start(|_| ()).await;
    let extra = format!("{WHATSAPP}{SHOP}[alerts]\nwebhook = '{}'", alerts.url);
    (Rig::start(profile, &extra).await, alerts)
}

async fn control(rig: &Rig, name: &str, fields: Value) {
    let answer = rig.http.post(format!("{}/sim/{name}", rig.meta.url())).json(&fields).send();
    assert_eq!(answer.await.unwrap().status(), 200);
}

fn texts_of(visits: &[Visit], kind: &str) -> Vec<String> {
    let alerts = visits.iter().map(Visit::json).filter(|alert| alert["kind"] == kind);
    alerts.map(|alert| alert["text"].as_str().unwrap().to_owned()).collect()
}

async fn alerts_of(host: &Host, kind: &str, count: usize) -> Vec<String> {
    texts_of(&host.wait_for(|visits| texts_of(visits, kind).len() >= count).await, kind)
}

#[tokio::test]
async fn replies_and_queued_calls_to_the_front_outlast_an_outage_and_a_restart() {
    let alerts = Host::start(|_| ()).await;
    let extra = format!("front = 'queued'\nlinger_ms = 0\n[alerts]\nwebhook = '{}'", alerts.url);
    let mut rig = Rig::start("instant", &extra).await;
    control(&rig, "outage", json!({"account": PAGE, "ms": HOUR_MS, "symptom": "unavailable"}))
        .await;
    let customers = ["1", "2", "3", "4"];
    for customer in customers {
        rig.reply(customer, json!([text("one")])).await;
        assert!(rig.send(customer, json!({"text": "two"})).await["message_id"].is_string());
    }
    assert!(alerts_of(&alerts, "meta_outage", 1).await[0].contains("HTTP 503"));
    rig.stop_server().await;
    rig.clock.skip_ahead(Duration::from_millis(HOUR_MS.into()));
    rig.meta.skip_ahead(HOUR_MS);
    rig.start_server().await;
    for customer in customers {
        assert_eq!(rig.screen(PAGE, customer, 2).await.summary(), ["one", "two"]);
    }
}

#[tokio::test]
async fn the_owner_is_told_when_a_reply_about_an_order_fails() {
    let (rig, alerts) = shop_with_alerts("instant").await;
    for customer in ["7", "8"] {
        rig.ask(customer, "I want to order the Dhaka Topi").await;
    }
    rig.ask("7", "Sita Rai, 9800000001, naya baneshwor sankhamul").await;
    control(&rig, "refuse", json!({"account": PAGE, "ms": HOUR_MS, "code": 551})).await;
    rig.meta.customer_says(PAGE, "9", "hoodie price?").unwrap();
    rig.meta.customer_says(PAGE, "7", "yes").unwrap();
    let told = &alerts_of(&alerts, "reply_failed", 1).await[0];
    assert!(
        told.contains("order #") && told.contains("9800000001") && told.contains("551"),
        "{told}"
    );
    rig.meta.customer_says(PAGE, "8", "Ram Rai, 9800000002, naya baneshwor").unwrap();
    let told = &alerts_of(&alerts, "reply_failed", 2).await[1];
    assert!(told.contains("Dhaka Topi"), "{told}");
}

#[tokio::test]
async fn an_unreviewed_app_fails_only_its_strangers_and_says_so_once() {
    let (rig, alerts) = shop_with_alerts("instant").await;
    let ban =
        json!({"account": PAGE, "ms": HOUR_MS, "code": 200, "subcode": 2018028, "customer": "7"});
    control(&rig, "refuse", ban).await;
    for _ in 0..2 {
        assert_eq!(
            rig.outcome(&rig.reply("7", json!([text("hello")])).await).await["state"],
            "failed"
        );
    }
    assert!(rig.ask("8", "Dhaka Topi price?").await.contains("Rs."));
    let [told] = &alerts_of(&alerts, "app_not_reviewed", 1).await[..] else { panic!("one alert") };
    assert!(told.contains("Advanced Access"), "{told}");
}

#[tokio::test]
async fn the_operator_hears_of_a_run_of_refusals_and_of_a_locked_number() {
    let (rig, alerts) = shop_with_alerts("instant").await;
    let ban = json!({"account": INSTAGRAM_LOGIN, "ms": HOUR_MS, "code": 100, "subcode": 2534037});
    control(&rig, "refuse", ban).await;
    control(
        &rig,
        "refuse",
        json!({"account": NUMBER, "ms": HOUR_MS, "code": 131031, "in_status": true}),
    )
    .await;
    for customer in 0..6 {
        for account in [INSTAGRAM_LOGIN, NUMBER] {
            rig.meta
                .customer_says(account, &format!("977980000000{customer}"), "hoodie price?")
                .unwrap();
        }
    }
    assert!(alerts_of(&alerts, "sends_refused", 1).await[0].contains("another app owns"));
    assert!(alerts_of(&alerts, "account_paused", 1).await[0].contains("131031"));
}

#[tokio::test]
async fn standby_tells_the_operator_how_to_mend_it() {
    let (rig, alerts) = shop_with_alerts("instant").await;
    for account in [PAGE, INSTAGRAM_LOGIN] {
        control(&rig, "other-app", json!({"account": account, "customer": "7"})).await;
        rig.meta.customer_says(account, "7", "hoodie price?").unwrap();
    }
    assert!(
        alerts_of(&alerts, "standby", 2).await.iter().all(|it| it.contains("Conversation Routing"))
    );
}

#[tokio::test]
async fn each_policy_notice_raises_one_alert_with_its_reason() {
    let (rig, alerts) = shop_with_alerts("instant").await;
    let notice = json!({"action": "warning", "reason": "Slow answers"});
    let older_spelling =
        json!({"recipient": {"id": PAGE}, "timestamp": 1, "policy-enforcement": notice});
    for _ in 0..2 {
        rig.post_events(std::slice::from_ref(&older_spelling)).await;
    }
    control(&rig, "policy", json!({"account": PAGE, "reason": "Spam"})).await;
    control(&rig, "policy", json!({"account": NUMBER, "reason": "ALCOHOL"})).await;
    let told = alerts_of(&alerts, "policy_notice", 3).await.concat();
    assert_eq!(["Slow answers", "Spam", "ALCOHOL"].map(|it| told.matches(it).count()), [1; 3]);
}

#[tokio::test]
async fn a_business_accounts_events_reach_its_own_bot_even_after_a_restart() {
    let (bot, other_bot) = (Host::start(|_| ()).await, Host::start(|_| ()).await);
    let own = format!("{WHATSAPP}forward_to = '{}'\n", bot.url);
    let mut rig = Rig::start("instant", &own).await;
    let review = |event| json!({"account": NUMBER, "name": "parcel_left", "event": event});
    let has = |words: &'static str| {
        move |visits: &[Visit]| visits.iter().any(|it| it.json().to_string().contains(words))
    };
    control(&rig, "template-status", review("APPROVED")).await;
    bot.wait_for(has("APPROVED")).await;
    rig.meta.customer_says(NUMBER, "9779800000001", "hello").unwrap();
    bot.wait_for(has("hello")).await;

    let other = WHATSAPP.replace(NUMBER, "2999");
    rig.extra = format!("{own}{other}forward_to = '{}'\n", other_bot.url);
    rig.restart().await;
    control(&rig, "template-status", review("PAUSED")).await;
    bot.wait_for(has("PAUSED")).await;
    assert!(other_bot.visits().is_empty());
}
