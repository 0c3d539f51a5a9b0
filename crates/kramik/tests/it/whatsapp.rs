//! WhatsApp through the native API and the shop.

use std::time::Duration;

use kramik_sim::Screen;
use reqwest::Method;
use serde_json::{Value, json};

use crate::host::Host;
use crate::rig::*;

pub const PHONE: &str = "9779800000001";
const DAY_MS: u32 = 86_400_000;

pub async fn with_number(profile: &str, extra: &str) -> Rig {
    Rig::start(profile, &format!("{WHATSAPP}{extra}")).await
}

async fn reply(rig: &Rig, to: &str, layout: &str, parts: Value) -> String {
    let (status, answer) = rig
        .post_reply(&json!({"account": NUMBER, "to": to, "layout": layout, "parts": parts}))
        .await;
    assert_eq!(status, 202, "{answer}");
    answer["id"].as_str().unwrap().to_owned()
}

/// Each bubble as its number of pictures, its text and its buttons.
pub fn outline(screen: &Screen) -> Vec<String> {
    let describe = |bubble: &kramik_sim::Bubble| {
        let photos = "[photo]".repeat(bubble.images.len() + bubble.cards.len());
        let buttons = bubble.buttons.iter().map(|button| format!("<{}>", button.title));
        format!(
            "{photos}{}{}",
            bubble.text.as_deref().unwrap_or_default(),
            buttons.collect::<String>()
        )
    };
    screen.received().map(describe).collect()
}

fn skip_days(rig: &Rig, days: u32) {
    rig.meta.skip_ahead(days * DAY_MS);
    rig.clock.skip_ahead(Duration::from_millis((days * DAY_MS).into()));
}

#[tokio::test]
async fn pictures_go_by_id_where_links_would_fail_and_one_upload_serves_everyone() {
    let rig = with_number("whatsapp-bad-links", LOCAL_MEDIA).await;
    let host = Host::start(|_| PICTURE).await;
    let parts = json!([image(&host.url), image(&host.url), text("Both sides.")]);
    for (to, customer) in [("+977 980-0000001", PHONE), ("NP.ENT.77", "NP.ENT.77")] {
        let status = rig.outcome(&reply(&rig, to, "auto", parts.clone()).await).await;
        assert_eq!(outline(&rig.meta.screen(NUMBER, customer)), ["[photo]", "[photo]Both sides."]);
        assert_eq!(
            (&status["to"], &status["messages"][1]["released_by"]),
            (&customer.into(), &"receipt".into())
        );
    }
    assert_eq!((rig.meta.counters().uploads, rig.meta.counters().url_fetches), (1, 0));
}

#[tokio::test]
async fn a_link_that_fails_after_its_200_is_followed_by_an_upload_in_the_same_place() {
    let rig =
        with_number("instant+whatsapp-bad-links", &format!("{LOCAL_MEDIA}send_by_url = true"))
            .await;
    let host = Host::start(|_| PICTURE).await;
    reply(&rig, PHONE, "as_is", json!([image(&host.url), text("This one.")])).await;
    assert_eq!(outline(&rig.screen(NUMBER, PHONE, 2).await), ["[photo]", "This one."]);
    assert_eq!((rig.meta.counters().sends, rig.meta.counters().uploads), (3, 1));
}

#[tokio::test]
async fn an_id_is_renewed_by_age_and_when_it_is_refused() {
    let (rig, host) = (with_number("instant", LOCAL_MEDIA).await, Host::start(|_| PICTURE).await);
    let send_to = async |customer: &str| {
        let status =
            rig.outcome(&reply(&rig, customer, "auto", json!([image(&host.url)])).await).await;
        assert_ne!(status["state"], "failed", "{status}");
        (rig.meta.counters().uploads, rig.meta.counters().sends)
    };
    assert_eq!(send_to("1").await, (1, 1));
    skip_days(&rig, 31);
    assert_eq!(send_to("2").await, (2, 2));
    rig.meta.expire_attachments();
    assert_eq!(send_to("3").await, (3, 4));
}

#[tokio::test]
async fn every_kind_of_part_is_one_that_whatsapp_takes() {
    let rig = with_number("instant", LOCAL_MEDIA).await;
    let host =
        Host::start(|visit| if visit.path.ends_with(".pdf") { b"%PDF-1.7" } else { PICTURE }).await;
    let link = json!({"title": "See", "url": "https://shop.invalid"});
    let card = |title| json!({"title": title, "image": {"url": host.url}, "buttons": [link]});
    let options = |titles: &[&str]| json!({"type": "quick_replies", "options": titles.iter().map(|title| json!({"title": title})).collect::<Value>()});
    for parts in [
        json!([image(&host.url), text("Size?"), options(&["M", "L"])]),
        json!([text("Size?"), options(&["S", "M", "L", "XL"])]),
        json!([image(&host.url), {"type": "buttons", "text": "Pay", "buttons": [link]}]),
        json!([text("We have:"), {"type": "carousel", "cards": [card("Topi"), card("Kurta")]}]),
        json!([{"type": "file", "url": format!("{}/bill%207.pdf", host.url)}, text("Your bill")]),
    ] {
        let status = rig.outcome(&reply(&rig, PHONE, "auto", parts).await).await;
        assert_ne!(status["state"], "failed", "{status}");
    }
    let screen = rig.meta.screen(NUMBER, PHONE);
    assert_eq!(
        outline(&screen),
        [
            "[photo]Size?<M><L>",
            "Size?<S><M><L><XL>",
            "[photo]Pay<See>",
            "[photo][photo]We have:",
            "[photo]Your bill"
        ]
    );
    assert_eq!(screen.bubbles[4].file_name.as_deref(), Some("bill 7.pdf"));
}

#[tokio::test]
async fn a_late_failure_shows_in_the_replys_state() {
    let rig = with_number("instant", "").await;
    rig.meta.customer_says(NUMBER, PHONE, "hi").unwrap();
    // Only Meta's clock moves, so only Meta knows that the window has closed.
    rig.meta.skip_ahead(DAY_MS + 1);
    let status =
        rig.outcome(&reply(&rig, PHONE, "as_is", json!([text("one"), text("two")])).await).await;
    let [first, second] = [0, 1].map(|index| &status["messages"][index]);
    assert_eq!((&first["state"], &first["error_code"]), (&"failed".into(), &131047.into()));
    assert!(first["accepted_at"].is_string() && second["state"] == "cancelled", "{status}");
}

#[tokio::test]
async fn a_payment_screenshot_is_kept_and_a_file_that_was_not_says_expired() {
    let rig = with_number("instant", "").await;
    let send_picture = || {
        rig.meta
            .with_model(|model, now| {
                model.customer_sends_picture(now, NUMBER, PHONE, PICTURE.into())
            })
            .unwrap()
    };
    let kept = send_picture();
    let database = rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap();
    eventually(async || {
        database
            .query_row("SELECT 1 FROM customer_files WHERE bytes IS NOT NULL", [], |_| Ok(()))
            .ok()
    })
    .await;
    rig.meta.unsubscribe(NUMBER).unwrap();
    let missed = send_picture();
    skip_days(&rig, 11);

    let get = |id| rig.api(Method::GET, &format!("/api/v1/accounts/{NUMBER}/files/{id}")).send();
    assert_eq!(get(kept).await.unwrap().bytes().await.unwrap(), PICTURE);
    let gone = get(missed).await.unwrap();
    assert_eq!(gone.status(), 410);
    assert_eq!(gone.json::<Value>().await.unwrap()["error"]["code"], "expired");
}

#[tokio::test]
async fn the_shop_answers_a_customer_with_no_phone_number_and_steps_aside_for_the_owner() {
    let (rig, customer) = (with_number("instant", SHOP).await, "NP.ENT.77");
    let until = async |words: &str| {
        let says =
            |screen: &Screen| outline(screen).last().is_some_and(|last| last.contains(words));
        in_time(rig.meta.wait_for(NUMBER, customer, says)).await
    };
    rig.meta.customer_says(NUMBER, customer, "jacket price?").unwrap();
    let screen = until("<").await;
    let choice = &screen.bubbles.last().unwrap().buttons[0];
    let payload = choice.payload.as_ref().unwrap();
    rig.meta
        .with_model(|model, now| {
            model.customer_taps_button(now, NUMBER, customer, &choice.title, payload)
        })
        .unwrap();
    until("Rs.").await;
    rig.meta.customer_says(NUMBER, customer, "Dhaka Topi photo?").unwrap();
    let screen = until("Dhaka Topi").await;
    assert!(outline(&screen).last().unwrap().starts_with("[photo]"), "{screen:?}");
    in_time(rig.meta.wait_for(NUMBER, customer, |screen| screen.typing_lit_at.is_some())).await;
    assert_eq!(rig.meta.counters().refused, 0);

    let owner_says = |words| {
        rig.meta.with_model(|model, now| model.person_replies(now, NUMBER, customer, words))
    };
    // Any sooner, it would be taken for an instant reply.
    rig.meta.skip_ahead(3000);
    owner_says("I will take it from here").unwrap();
    until("from here").await;
    let database = rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap();
    let held =
        "SELECT 1 FROM conversations WHERE json_extract(dialogue, '$.held_until') IS NOT NULL";
    eventually(async || database.query_row(held, [], |_| Ok(())).ok()).await;
}
