//! What a bot that thinks for seconds needs: bursts, holds, cancelling, history, streaming and events.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::forwarding::{event, forwarding_to};
use crate::host::{Host, Visit};
use crate::rig::*;
use crate::signed_in::{Visitor, between};

fn has(visits: &[Visit], word: &str) -> bool {
    visits.iter().any(|it| String::from_utf8_lossy(&it.body).contains(word))
}

/// A photo that never comes, so that what is queued behind it waits.
async fn stuck_photo() -> Host {
    Host::start_async(|_| std::future::pending()).await
}

#[tokio::test]
async fn quick_texts_are_one_turn_and_a_tap_is_never_joined() {
    let bot = Host::start(|_| ()).await;
    let rig = forwarding_to(&bot, "burst_ms = 1200").await;
    rig.post_events(&[
        rig.text("7", "m1", "hi"),
        rig.text("7", "m2", "hoodie"),
        rig.text("7", "m3", "kati?"),
    ])
    .await;
    let tap = rig.event("7", "postback", json!({"mid": "m4", "title": "Buy", "payload": "BUY"}));
    rig.post_events(&[tap.clone(), rig.text("7", "m5", "ok")]).await;
    let events: Vec<_> = bot.wait_for(|it| it.len() >= 3).await.iter().map(event).collect();
    assert_eq!(events[0]["message"], json!({"mid": "m3", "text": "hi\nhoodie\nkati?"}));
    assert_eq!((&events[1], &events[2]["message"]["text"]), (&tap, &json!("ok")));
}

#[tokio::test]
async fn a_hold_cancels_and_refuses_the_bots_sends_and_the_bot_hears_of_both_its_ends() {
    for mode in ["direct", "queued"] {
        let (bot, photo) = (Host::start(|_| ()).await, stuck_photo().await);
        let rig = forwarding_to(&bot, &format!("front = '{mode}'\n{LOCAL_MEDIA}")).await;
        rig.post_events(&[rig.text("7", "m1", "hi")]).await;
        let waiting = rig.reply("7", json!([image(&photo.url), text("stale")])).await;
        let hold = async |held: bool| {
            rig.call("POST", "/holds", &json!({"account": PAGE, "to": "7", "held": held})).await.0
        };
        assert_eq!(hold(true).await, 204);
        assert_eq!(rig.status(&waiting).await["state"], "cancelled");
        assert_eq!(
            rig.send("7", json!({"text": "refused"})).await["error"]["error_subcode"],
            2018300
        );
        let reply =
            |author| json!({"account": PAGE, "to": "7", "author": author, "parts": [text(author)]});
        assert_eq!(rig.post_reply(&reply("bot")).await.0, 409);
        assert_eq!(rig.post_reply(&reply("person")).await.0, 202);
        rig.post_events(&[rig.text("7", "m2", "while held")]).await;
        let visits =
            bot.wait_for(|it| has(it, "take_thread_control") && has(it, "while held")).await;
        assert!(
            visits.iter().any(|it| it.json()["entry"][0]["standby"][0]["message"]["mid"] == "m2")
        );

        hold(false).await;
        bot.wait_for(|it| has(it, "pass_thread_control")).await;
        rig.send("7", json!({"text": "back"})).await;
        assert_eq!(rig.screen(PAGE, "7", 2).await.summary(), ["person", "back"]);
    }
}

#[tokio::test]
async fn a_reply_is_cancelled_or_made_void_and_history_says_what_the_customer_saw() {
    let photo = stuck_photo().await;
    let rig = forwarding_to(&Host::start(|_| ()).await, LOCAL_MEDIA).await;
    rig.post_events(&[rig.text("7", "m1", "red one")]).await;
    let cancelled = rig.reply("7", json!([image(&photo.url)])).await;
    assert_eq!(
        rig.call("DELETE", &format!("/replies/{cancelled}"), &json!({})).await.1["state"],
        "cancelled"
    );

    let answer = async |to: &str, parts: Value| {
        rig.post_reply(&json!({"account": PAGE, "to": "7", "void_after": to, "parts": parts}))
            .await
            .1["id"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let overtaken = answer("m1", json!([image(&photo.url), text("Red it is")])).await;
    rig.post_events(&[rig.text("7", "m2", "no, blue")]).await;
    let late = answer("m1", json!([text("Red, then")])).await;
    rig.outcome(&answer("m2", json!([text("Blue it is")])).await).await;
    for id in [overtaken, late] {
        assert_eq!(rig.status(&id).await["state"], "cancelled");
    }
    assert_eq!(rig.meta.screen(PAGE, "7").summary(), ["Blue it is"]);

    let (mut seen, mut next) = (Vec::new(), json!(""));
    while let Some(after) = next.as_str() {
        let page = rig
            .get(&format!("/api/v1/accounts/{PAGE}/customers/7/messages?limit=2&after={after}"))
            .await;
        seen.extend(
            page["messages"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["state"] != "cancelled")
                .map(|it| json!([it["direction"], it["text"]])),
        );
        next = page["next"].clone();
    }
    assert_eq!(json!(seen), json!([["out", "Blue it is"], ["in", "no, blue"], ["in", "red one"]]));
}

#[tokio::test]
async fn one_of_several_joined_texts_is_cancelled_alone_and_each_reports_its_own_state() {
    let settings = "front = 'queued'\nlinger_ms = 4000\nlinger_max_ms = 9000";
    let rig = forwarding_to(&Host::start(|_| ()).await, settings).await;
    let mut ids = Vec::new();
    for text in ["A", "B", "C", "D"] {
        let sent = rig.send("7", json!({"text": text})).await;
        ids.push(sent["message_id"].as_str().unwrap().to_owned());
    }
    for id in [&ids[0], &ids[2]] {
        let (_, status) = rig.call("DELETE", &format!("/replies/{id}"), &json!({})).await;
        assert_eq!(status["state"], "cancelled");
    }
    assert_eq!(rig.screen(PAGE, "7", 1).await.summary(), ["B\n\nD"]);
    for id in [&ids[1], &ids[3]] {
        assert!(rig.outcome(id).await["messages"][0]["message_id"].is_string());
    }
}

#[tokio::test]
async fn a_bot_cannot_type_during_a_hold_and_ends_it_by_taking_the_thread() {
    let rig = forwarding_to(&Host::start(|_| ()).await, "").await;
    rig.send("7", json!({"text": "Namaste"})).await;
    rig.call("POST", "/holds", &json!({"account": PAGE, "to": "7", "held": true})).await;
    let (to, typing) = (json!({"id": "7"}), "typing_on");
    rig.graph("/v26.0/me/messages", &json!({"recipient": to, "sender_action": typing})).await;
    assert!(!rig.meta.screen(PAGE, "7").typing);
    rig.graph("/v26.0/me/take_thread_control", &json!({"recipient": to})).await;
    assert!(rig.send("7", json!({"text": "back"})).await["message_id"].is_string());
}

#[tokio::test]
async fn streamed_words_leave_as_paragraphs_and_whole_messages_keep_their_lines() {
    let rig = forwarding_to(
        &Host::start(|_| ()).await,
        "front = 'queued'\nlinger_ms = 2000\nlinger_max_ms = 9000",
    )
    .await;
    for piece in
        ["Nam", "aste", ",", " Sita", ".", "\n\nIt", " costs", " Rs", ".", " 1", ",", "800", "."]
    {
        assert!(rig.send("7", json!({"text": piece})).await["error"].is_null());
    }
    for whole in ["Namaste", "Which size?"] {
        rig.send("8", json!({"text": whole})).await;
    }
    assert_eq!(rig.screen(PAGE, "7", 2).await.summary(), ["Namaste, Sita.", "It costs Rs. 1,800."]);
    assert_eq!(rig.screen(PAGE, "8", 1).await.summary(), ["Namaste\n\nWhich size?"]);
}

#[tokio::test]
async fn typing_comes_back_after_a_send_while_a_later_message_is_unanswered() {
    let bot = Host::start_async(async |visit| match event(&visit)["message"]["mid"] == "m2" {
        true => std::future::pending().await,
        false => axum::response::Response::default(),
    })
    .await;
    let rig = Rig::start("async", &format!("forward_to = '{}'", bot.url)).await;
    rig.post_events(&[rig.text("7", "m1", "one")]).await;
    rig.send("7", json!({"text": "A moment"})).await;
    rig.graph(
        "/v26.0/me/messages",
        &json!({"recipient": {"id": "7"}, "sender_action": "typing_on"}),
    )
    .await;
    rig.screen(PAGE, "7", 1).await;
    // The indicator's own renewal would come only after 15 s, and the simulated phone knows when it lit.
    let screen = in_time(rig.meta.wait_for(PAGE, "7", |it| it.typing)).await;
    assert!(rig.meta.now() - screen.received().next().unwrap().shown_at < 12_000);
}

#[tokio::test]
async fn events_are_signed_and_outlast_a_receiver_that_is_down_and_a_restart() {
    static IS_UP: AtomicBool = AtomicBool::new(false);
    let receiver = Host::start(|_| {
        if IS_UP.load(Ordering::Relaxed) { StatusCode::OK } else { StatusCode::BAD_GATEWAY }
    })
    .await;
    let (secret, missing) =
        (b"a secret of twenty-four b", Host::start(|_| StatusCode::NOT_FOUND).await);
    let keys = format!(
        "events_url = '{}'\nevents_secret = 'whsec_{}'\n{LOCAL_MEDIA}\n{SHOP}",
        receiver.url,
        STANDARD.encode(secret)
    );
    let mut rig = Rig::start("instant", &keys).await;
    rig.ask("7", "Dhaka Topi price?").await;
    let failed = rig.reply("7", json!([{"type": "file", "url": missing.url}])).await;
    assert_eq!(rig.outcome(&failed).await["state"], "failed");
    rig.call("POST", "/holds", &json!({"account": PAGE, "to": "7", "held": true})).await;
    let order = json!({"shop": "himal", "name": "Sita", "phone": "9800000001", "address": "Patan, Lalitpur", "items": [{"product": "Dhaka Topi"}]});
    assert_eq!(rig.call("POST", "/orders", &order).await.0, 201);
    rig.stop_server().await;
    let refused = receiver.visits().len();
    IS_UP.store(true, Ordering::Relaxed);
    rig.start_server().await;

    let kinds = ["message.delivered", "message.failed", "hold.started", "order.placed"];
    let visits = receiver.wait_for(|it| kinds.iter().all(|kind| has(&it[refused..], kind))).await;
    assert!(
        visits.iter().any(
            |it| it.json()["type"] == "message.failed" && it.json()["data"]["reply"] == *failed
        )
    );
    assert!(!has(&visits, "9800000001"));
    for visit in visits {
        let header = |name| visit.headers[name].to_str().unwrap();
        let signed = format!(
            "{}.{}.{}",
            header("webhook-id"),
            header("webhook-timestamp"),
            String::from_utf8_lossy(&visit.body)
        );
        let signature =
            STANDARD.decode(header("webhook-signature").strip_prefix("v1,").unwrap()).unwrap();
        ring::hmac::verify(
            &ring::hmac::Key::new(ring::hmac::HMAC_SHA256, secret),
            signed.as_bytes(),
            &signature,
        )
        .unwrap();
    }
}

#[tokio::test]
async fn a_late_answer_is_timed_from_its_question_and_a_missing_one_is_counted() {
    let bot = Host::start(|_| ()).await;
    let rig = forwarding_to(&bot, "").await;
    rig.post_events(&[rig.text("7", "m1", "hi"), rig.text("8", "m2", "anyone?")]).await;
    bot.wait_for(|it| it.len() == 2).await;
    rig.clock.skip_ahead(Duration::from_mins(10));
    rig.meta.skip_ahead(600_000);
    rig.outcome(&rig.reply("7", json!([text("Sorry for the wait")])).await).await;
    let page = Visitor::with_key(&rig, API_KEY).await.page("/timings").await;
    let tile =
        |label: &str| between(&page, &format!("{label}</small><b>"), "</p>").unwrap().to_owned();
    assert!(
        tile("The customer waits").starts_with("10 min")
            && tile("The customer waits").contains("1 by receipt"),
        "{}",
        tile("The customer waits")
    );
    assert!(tile("Got no answer").starts_with("1<"));
}
