//! Webhooks on their way to the user's own bot.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use kramik_meta::signature;
use serde_json::{Value, json};

use crate::host::{Host, Visit};
use crate::rig::*;
use crate::signed_in::{Visitor, between};

pub fn event(visit: &Visit) -> Value {
    let entries = &visit.json()["entry"];
    assert!(entries[1].is_null() && entries[0]["messaging"][1].is_null(), "one event a request");
    entries[0]["messaging"][0].clone()
}

pub async fn forwarding_to(bot: &Host, extra: &str) -> Rig {
    Rig::start("instant", &format!("forward_to = '{}'\n{extra}\n{SHOP}", bot.url)).await
}

#[tokio::test]
async fn events_go_singly_once_and_signed_both_ways() {
    let bot = Host::start(|_| ()).await;
    let rig = forwarding_to(&bot, "").await;
    let mut stale = rig.text("7", "m0", "three days old");
    stale["timestamp"] = (rig.clock.now().millis() - 72 * 3_600_000).into();
    let events = [
        rig.text("7", "m1", "नमस्ते"),
        rig.event("7", "invented", json!({"x": 1})),
        rig.text("7", "m2", "hoodie price?"),
    ];
    rig.post_events(&[stale, events[0].clone()]).await;
    rig.post_events(&events).await;

    let visits = bot.wait_for(|visits| visits.len() >= 3).await;
    assert_eq!(visits.iter().map(event).collect::<Vec<_>>(), events);
    for visit in visits {
        assert_eq!(visit.headers[signature::HEADER], signature::sign(&SECRET.into(), &visit.body));
        assert_eq!(
            visit.headers[signature::SHA1_HEADER],
            signature::sign_sha1(&SECRET.into(), &visit.body)
        );
    }
    assert_eq!(rig.meta.counters().sends, 0, "the shop stays out of it");
}

#[tokio::test]
async fn events_wait_in_order_while_the_bot_is_down_even_across_a_restart() {
    let is_up = Arc::new(AtomicBool::new(false));
    let seen_up = is_up.clone();
    let bot = Host::start(move |_| {
        if seen_up.load(Ordering::Relaxed) { StatusCode::OK } else { StatusCode::BAD_GATEWAY }
    })
    .await;
    let mut rig = forwarding_to(&bot, "").await;
    for id in ["one", "two", "three"] {
        rig.post_events(&[rig.text("7", id, id)]).await;
    }
    bot.wait_for(|visits| visits.len() >= 2).await;
    rig.stop_server().await;
    let refused = bot.visits().len();
    is_up.store(true, Ordering::Relaxed);
    rig.start_server().await;

    let texts: Vec<_> = bot
        .wait_for(|visits| visits.len() >= refused + 3)
        .await
        .iter()
        .map(|visit| event(visit)["message"]["text"].clone())
        .collect();
    assert!(texts[..refused].iter().all(|text| text == "one"));
    assert_eq!(texts[refused..], ["one", "two", "three"]);
}

#[tokio::test]
async fn a_receipt_reaches_a_handler_that_is_still_busy_with_its_message() {
    let bot = Host::start_async(async |visit| match event(&visit)["message"]["mid"] == "m1" {
        true => std::future::pending().await,
        false => ().into_response(),
    })
    .await;
    let rig = forwarding_to(&bot, "").await;
    rig.post_events(&[rig.text("7", "m1", "hi"), rig.text("7", "m2", "anyone?")]).await;
    let sent = rig.send("7", json!({"text": "Namaste", "metadata": "mine"})).await;
    let events: Vec<_> = bot.wait_for(|visits| visits.len() >= 4).await.iter().map(event).collect();
    assert!(events.iter().any(|event| event["delivery"]["mids"][0] == sent["message_id"]));
    assert!(events.iter().any(|event| event["message"]["metadata"] == "mine"));
    assert!(events.iter().all(|event| event["message"]["mid"] != "m2"));
}

#[tokio::test]
async fn typing_starts_at_once_and_stops_if_the_bot_never_replies() {
    let rig = forwarding_to(&Host::start(|_| ()).await, "typing_timeout_seconds = 1").await;
    rig.meta.customer_says(PAGE, "7", "hi").unwrap();
    in_time(
        rig.meta.wait_for(PAGE, "7", |screen| screen.typing_lit_at.is_some() && !screen.typing),
    )
    .await;
    assert_eq!(rig.meta.counters().typing, 2);
}

async fn log(rig: &Rig, state: &str, count: usize) -> Vec<Value> {
    let path = format!("/api/v1/accounts/{PAGE}/forwards?state={state}");
    eventually(async || {
        rig.get(&path).await["forwards"].as_array().cloned().filter(|it| it.len() == count)
    })
    .await
}

#[tokio::test]
async fn an_event_that_only_it_fails_on_is_parked_and_can_be_replayed() {
    // The bot's health shows in the same chat, or in another.
    for next_customer in ["7", "8"] {
        let is_mended = Arc::new(AtomicBool::new(false));
        let seen_mended = is_mended.clone();
        let bot = Host::start(move |visit| {
            match event(visit)["message"]["text"] == "bad" && !seen_mended.load(Ordering::Relaxed) {
                true => (StatusCode::INTERNAL_SERVER_ERROR, "TypeError"),
                false => (StatusCode::OK, ""),
            }
        })
        .await;
        let rig = forwarding_to(&bot, "").await;
        rig.post_events(&[rig.text("7", "m1", "bad")]).await;
        bot.wait_for(|visits| visits.len() >= 2).await;
        rig.post_events(&[rig.text(next_customer, "m2", "good")]).await;
        let parked = log(&rig, "failed", 1).await.remove(0);
        assert_eq!((&parked["customer"], &parked["text"]), (&json!("7"), &json!("bad")));
        assert_eq!(
            (&parked["attempts"][0]["status"], &parked["attempts"][0]["answer"]),
            (&json!(500), &json!("TypeError"))
        );
        assert_eq!(log(&rig, "delivered", 1).await[0]["text"], "good");

        is_mended.store(true, Ordering::Relaxed);
        let replay = |account| {
            format!("/accounts/{account}/forwards/{}/replay", parked["id"].as_str().unwrap())
        };
        assert_eq!(rig.call("POST", &replay(OTHER_PAGE), &json!({})).await.0, 404);
        assert_eq!(rig.call("POST", &replay(PAGE), &json!({})).await.0, 202);
        log(&rig, "delivered", 2).await;
        log(&rig, "failed", 0).await;
    }
}

#[tokio::test]
async fn a_run_of_bad_events_is_parked_but_one_that_met_only_the_bots_bad_moment_is_not() {
    let has_seen_good = AtomicBool::new(false);
    let bot = Host::start(move |visit| {
        let text = event(visit)["message"]["text"].clone();
        let is_up = has_seen_good.fetch_or(text == "good", Ordering::Relaxed) || text == "good";
        if is_up && text != "bad" { StatusCode::OK } else { StatusCode::INTERNAL_SERVER_ERROR }
    })
    .await;
    let rig = forwarding_to(&bot, "").await;
    let texts = ["unlucky", "bad", "bad", "bad", "bad", "bad", "bad", "good"].iter().enumerate();
    let events: Vec<_> = texts.map(|(at, text)| rig.text("7", &format!("m{at}"), text)).collect();
    rig.post_events(&events).await;
    assert!(log(&rig, "failed", 6).await.iter().all(|it| it["text"] == "bad"));
    log(&rig, "delivered", 2).await;

    rig.outcome(&rig.reply("7", json!([text("Namaste")])).await).await;
    let page = Visitor::with_key(&rig, API_KEY).await.page("/timings").await;
    let unanswered = between(&page, "Got no answer</small><b>", "<").unwrap();
    assert!(unanswered.parse::<u8>().unwrap() >= 6, "a parked message counts as answered");
}

#[tokio::test]
async fn a_bot_that_fails_on_everything_for_hours_loses_nothing_and_its_return_is_told() {
    let (is_up, operator) = (Arc::new(AtomicBool::new(false)), Host::start(|_| ()).await);
    let seen_up = is_up.clone();
    let bot = Host::start(move |_| {
        if seen_up.load(Ordering::Relaxed) {
            StatusCode::OK
        } else {
            StatusCode::INTERNAL_SERVER_ERROR
        }
    })
    .await;
    let rig = forwarding_to(&bot, &format!("[alerts]\nwebhook = '{}'", operator.url)).await;
    rig.post_events(&[
        rig.text("7", "m1", "one"),
        rig.text("7", "m2", "two"),
        rig.text("7", "m3", "three"),
    ])
    .await;
    bot.wait_for(|visits| visits.len() >= 2).await;
    rig.clock.skip_ahead(Duration::from_hours(5));
    let is_told = |kind: &'static str| {
        move |visits: &[Visit]| visits.iter().any(|it| it.json()["kind"] == kind)
    };
    operator.wait_for(is_told("bot_down")).await;
    assert!(rig.metrics().await.contains(&format!("forward_backlog{{account=\"{PAGE}\"}} 3")));
    let refused = bot.visits().len();
    is_up.store(true, Ordering::Relaxed);
    log(&rig, "delivered", 3).await;
    let mut texts: Vec<_> =
        bot.visits()[refused..].iter().map(|it| event(it)["message"]["text"].clone()).collect();
    texts.dedup();
    assert_eq!(texts, ["one", "two", "three"]);
    operator.wait_for(is_told("bot_recovered")).await;
}

#[tokio::test]
async fn a_bot_that_sets_its_own_subscription_keeps_the_signals_and_is_told_of_a_bypass() {
    let operator = Host::start(|_| ()).await;
    let rig = forwarding_to(
        &Host::start(|_| ()).await,
        &format!("[alerts]\nwebhook = '{}'", operator.url),
    )
    .await;
    let path = format!("/v26.0/{PAGE}/subscribed_apps");
    assert_eq!(
        rig.graph(&path, &json!({"subscribed_fields": "messages, messaging_optins"})).await.0,
        200
    );
    let now = rig
        .http
        .get(rig.url(&path))
        .bearer_auth("page-token")
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    assert!(
        ["messaging_optins", "message_echoes", "message_reads", "message_deliveries"]
            .iter()
            .all(|it| now.contains(it)),
        "{now}"
    );

    let elsewhere = json!({"object": "page", "callback_url": "http://127.0.0.1:1/hook", "verify_token": "x", "fields": "messages"});
    rig.graph("/v26.0/9000/subscriptions", &elsewhere).await;
    assert_eq!(operator.wait_for(|it| !it.is_empty()).await[0].json()["kind"], "webhook_bypassed");
}
