//! The main job: a customer asks, and the photo and the answer arrive in order.

use std::time::Duration;

use kramik_sim::BubbleKind;
use serde_json::{Value, json};

use crate::host::Host;
use crate::rig::*;

const PHOTO: &str = "maroon hoodie ko photo pathaidinu na";

#[tokio::test]
async fn the_photo_comes_before_the_words_on_every_route() {
    let rig = Rig::start("async", SHOP_WITHOUT_CARDS).await;
    let accounts =
        [(PAGE, "1"), (INSTAGRAM_LOGIN, "2"), (INSTAGRAM_VIA_PAGE, "3"), (OTHER_PAGE, "4")];
    for (account, customer) in accounts {
        rig.meta.customer_says(account, customer, PHOTO).unwrap();
    }
    for (account, customer) in accounts {
        let screen = rig.screen(account, customer, 2).await;
        let kinds: Vec<_> = screen.received().map(|bubble| bubble.kind).collect();
        assert_eq!(kinds, [BubbleKind::Image, BubbleKind::Text], "{account}");
        assert!(screen.typing_lit_at.is_some(), "{account}");
    }
    assert_eq!(rig.meta.counters().refused, 0);
}

#[tokio::test]
async fn the_catalogue_is_uploaded_ahead_and_not_again_after_a_restart() {
    let mut rig = Rig::start("instant", SHOP_WITHOUT_CARDS).await;
    rig.server().upload_photos().await;
    let uploads = rig.meta.counters().uploads;
    assert_eq!(uploads as usize, 4 * kramik_shop::sample::PHOTOS.len());
    rig.restart().await;
    rig.server().upload_photos().await;
    rig.meta.customer_says(PAGE, "7", PHOTO).unwrap();
    rig.screen(PAGE, "7", 2).await;
    assert_eq!(rig.meta.counters().uploads, uploads);
}

#[tokio::test]
async fn the_chat_remembers_its_product_across_a_restart() {
    let mut rig = Rig::with_shop().await;
    rig.meta.customer_says(PAGE, "7", "Is the Fleece Hoodie in stock?").unwrap();
    rig.screen(PAGE, "7", 1).await;
    rig.restart().await;
    rig.meta.customer_says(PAGE, "7", "how much is it?").unwrap();
    assert!(rig.screen(PAGE, "7", 2).await.summary()[1].contains("Rs. 2,200"));
}

#[tokio::test]
async fn on_messenger_the_photo_is_one_uncropped_card_whose_button_orders_what_it_shows() {
    let rig = Rig::with_shop().await;
    let tall = image::RgbImage::from_fn(300, 600, |_, y| {
        image::Rgb(if y < 590 { [250; 3] } else { [200, 0, 0] })
    });
    tall.save(rig.folder.path().join("hoodie-maroon.png")).unwrap();
    rig.clock.skip_ahead(Duration::from_secs(3));
    rig.meta.customer_says(PAGE, "7", PHOTO).unwrap();
    let card = rig.screen(PAGE, "7", 1).await.received().next().unwrap().cards[0].clone();
    assert!(
        card.square
            && card.title.contains("Fleece Hoodie")
            && card.subtitle.unwrap().contains("Rs. 2,200")
    );
    let fetch = async |url: &str| {
        image::load_from_memory(&rig.http.get(url).send().await.unwrap().bytes().await.unwrap())
            .unwrap()
            .into_rgb8()
    };
    let link = card.image_url.unwrap();
    let shown = fetch(&link).await;
    assert_eq!(
        (shown.dimensions(), shown[(300, 599)].0, shown[(10, 599)].0),
        ((600, 600), [200, 0, 0], [250; 3])
    );
    assert_eq!(fetch(link.strip_suffix("/square").unwrap()).await, tall);

    // The card still works after the first order has been placed.
    for (tap, number) in [("t1", "#101"), ("t2", "#102")] {
        let before = rig.meta.screen(PAGE, "7").received().count();
        rig.post_events(&[rig.event(
            "7",
            "postback",
            json!({"mid": tap, "title": "Order", "payload": card.buttons[0].payload}),
        )])
        .await;
        rig.screen(PAGE, "7", before + 1).await;
        rig.ask("7", "L").await;
        let summary = rig.ask("7", "Sita Rai, 9800000001, naya baneshwor sankhamul").await;
        assert!(summary.contains("Maroon") && summary.contains("9800000001"), "{summary}");
        assert!(rig.ask("7", "yes").await.contains(number));
    }
}

#[tokio::test]
async fn a_photo_stays_a_message_of_its_own_where_a_card_would_be_worse() {
    let mut rig = Rig::with_shop().await;
    let first_kind = async |rig: &Rig, account, customer, text| {
        rig.meta.customer_says(account, customer, text).unwrap();
        rig.screen(account, customer, 2).await.received().next().unwrap().kind
    };
    assert_eq!(first_kind(&rig, INSTAGRAM_LOGIN, "1", PHOTO).await, BubbleKind::Image);
    assert_eq!(first_kind(&rig, PAGE, "2", "hoodie ko photo").await, BubbleKind::Image);
    rig.has_public_url = false;
    rig.restart().await;
    assert_eq!(first_kind(&rig, PAGE, "3", PHOTO).await, BubbleKind::Image);
}

/// What let the words follow the photo.
async fn release_of_words(rig: &Rig, customer: &str) -> Value {
    let photo = rig
        .api(reqwest::Method::POST, "/api/v1/uploads")
        .body(PICTURE)
        .send()
        .await
        .unwrap()
        .json::<Value>()
        .await
        .unwrap();
    rig.ask(customer, "Dhaka Topi price?").await;
    let id = rig
        .reply(customer, json!([{"type": "image", "upload": photo["id"]}, text("This one")]))
        .await;
    eventually(async || {
        Some(rig.status(&id).await["messages"][1]["released_by"].clone()).filter(Value::is_string)
    })
    .await
}

#[tokio::test]
async fn the_first_send_waits_for_no_signal_that_the_subscription_lacks() {
    for (profile, release) in
        [("no-signals", "trip"), ("no-receipts", "echo"), ("async", "receipt")]
    {
        assert_eq!(release_of_words(&Rig::start(profile, SHOP).await, "7").await, release);
    }
}

#[tokio::test]
async fn signals_that_never_came_are_not_waited_for_after_a_restart() {
    let meta =
        Host::start(|_| axum::Json(json!({"message_id": format!("m_{}", fastrand::u64(..))})))
            .await;
    let mut rig = Rig::against(&meta.url, "").await;
    for customer in 0..5 {
        rig.post_events(&[rig.text(&customer.to_string(), &format!("m{customer}"), "hi")]).await;
        rig.send(&customer.to_string(), json!({"text": "Namaste"})).await;
    }
    rig.clock.skip_ahead(Duration::from_secs(11));
    let database = rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap();
    let stored = "SELECT 1 FROM named_values WHERE name = 'missing signals 1001' AND value NOT LIKE '%false%'";
    eventually(async || database.query_row(stored, [], |_| Ok(())).ok()).await;
    drop(database);
    rig.restart().await;
    rig.post_events(&[rig.text("7", "m7", "hi")]).await;
    let (_, reply) = rig.post_reply(&json!({"account": PAGE, "to": "7", "layout": "as_is", "parts": [text("one"), text("two")]})).await;
    let id = reply["id"].as_str().unwrap();
    assert_eq!(
        eventually(async || Some(rig.status(id).await["messages"][1]["released_by"].clone())
            .filter(Value::is_string))
        .await,
        "trip"
    );
}
