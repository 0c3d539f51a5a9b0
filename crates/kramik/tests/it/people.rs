//! When the shop keeps quiet, and who answers in its place.

use std::time::Duration;

use reqwest::Method;
use serde_json::json;

use crate::rig::*;

const PRICE: &str = "Fleece Hoodie ko price kati ho?";

#[tokio::test]
async fn the_owners_reply_drops_queued_parts_and_silences_the_shop_until_it_is_handed_back() {
    let mut rig = Rig::with_shop().await;
    rig.meta.with_model(|model, now| model.throttle_until(PAGE, now + 3_600_000)).unwrap();
    rig.post_events(&[rig.text("7", "m1", "maroon hoodie ko photo")]).await;
    let from_page = |id: &str, text: &str| {
        json!({"sender": {"id": PAGE}, "recipient": {"id": "7"}, "timestamp": rig.clock.now().millis() + 9000,
            "message": {"mid": id, "is_echo": true, "text": text}})
    };
    let (owner, hand_back) = (from_page("e1", "Ma herchhu"), from_page("e2", "/bot"));
    rig.post_events(&[owner]).await;
    rig.post_events(&[rig.text("7", "m2", PRICE)]).await;
    rig.restart().await;
    rig.meta.with_model(|model, now| model.throttle_until(PAGE, now)).unwrap();
    rig.post_events(&[rig.text("7", "m3", PRICE)]).await;
    rig.post_events(&[hand_back]).await;
    assert_eq!(rig.all_replies("7").await, [""; 0]);
}

#[tokio::test]
async fn a_hold_ends_with_time_and_can_be_set_through_the_api() {
    let rig =
        Rig::start("instant", &format!("{SHOP}[shop.people]\nresume_after_minutes = 15")).await;
    let hold = rig
        .api(Method::POST, "/api/v1/holds")
        .json(&json!({"account": PAGE, "to": "7", "held": true}));
    assert_eq!(hold.send().await.unwrap().status(), 204);
    rig.post_events(&[rig.text("7", "m1", PRICE)]).await;
    let person = json!({"account": PAGE, "to": "7", "author": "person", "parts": [text("Hajur")]});
    rig.post_reply(&person).await;
    rig.screen(PAGE, "7", 1).await;
    rig.clock.skip_ahead(Duration::from_mins(16));
    assert_eq!(rig.all_replies("7").await, ["Hajur"]);
}

#[tokio::test]
async fn in_testers_mode_others_get_neither_typing_nor_an_answer() {
    let rig = Rig::start("instant", &format!("mode = 'testers'\ntesters = [7]\n{SHOP}")).await;
    rig.post_events(&[rig.text("8", "m1", PRICE)]).await;
    assert_eq!(rig.all_replies("7").await, [""; 0]);
    assert_eq!((rig.meta.screen(PAGE, "8"), rig.meta.counters().sends), (Default::default(), 1));
}

#[tokio::test]
async fn a_burst_gets_one_answer() {
    let rig = Rig::with_shop().await;
    let fragments = ["hi", "black hoodie", "size L?"].map(|text| rig.text("7", text, text));
    rig.post_events(&fragments).await;
    assert!(matches!(&rig.all_replies("7").await[..], [answer] if answer.contains("Black L")));
}

#[tokio::test]
async fn an_unsent_message_is_erased_and_its_unsent_answer_cancelled() {
    let rig = Rig::with_shop().await;
    let message = rig.text("7", "m1", "hello, my secret: hoodie ko photo pathaunu");
    let unsend = rig.event("7", "message", json!({"mid": "m1", "is_deleted": true}));
    rig.post_events(&[message, unsend]).await;
    assert_eq!(rig.all_replies("7").await, [""; 0]);
    let database = rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap();
    let sql = "SELECT (SELECT group_concat(entry_json) FROM inbox) || (SELECT group_concat(dialogue) FROM conversations)";
    assert!(
        !database.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap().contains("secret")
    );
}

#[tokio::test]
async fn a_story_says_what_this_is_and_a_mention_is_kept_as_a_link() {
    let rig = Rig::start("instant", &format!("{SHOP}posts = {{ s1 = 'fleece-hoodie' }}")).await;
    let mention = json!({"mid": "m0", "attachments": [{"type": "story_mention", "payload": {"url": "https://cdn.example/story"}}]});
    rig.post_events(&[rig.event("8", "message", mention)]).await;
    rig.post_events(&[rig.event(
        "7",
        "message",
        json!({"mid": "m1", "text": "how much?", "reply_to": {"story": {"id": "s1"}}}),
    )])
    .await;
    assert!(rig.screen(PAGE, "7", 1).await.summary()[0].contains("Rs. 2,200"));
    let database = rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap();
    assert_eq!(
        database
            .query_row("SELECT count(*) FROM customer_files", [], |row| row.get::<_, u32>(0))
            .unwrap(),
        0
    );
}

#[tokio::test]
async fn pp_under_a_post_gets_one_private_reply_and_the_chat_goes_on_from_it() {
    let rig = Rig::start("async", &format!("{SHOP}posts = {{ p1 = 'fleece-hoodie' }}")).await;
    for account in [PAGE, INSTAGRAM_LOGIN] {
        for (customer, text) in [("8", "@Gita"), ("7", "pp")] {
            rig.meta
                .with_model(|model, now| {
                    model.customer_comments(now, account, customer, "p1", text)
                })
                .unwrap();
        }
        assert!(rig.screen(account, "7", 1).await.summary()[0].contains("Rs. 2,200"));
        rig.meta.customer_says(account, "7", "black L chha?").unwrap();
        assert!(
            rig.screen(account, "7", 2).await.summary()[1].contains("Fleece Hoodie"),
            "{account}"
        );
    }
    assert_eq!(rig.meta.counters().sends, 4);
}

#[tokio::test]
async fn when_the_photo_fails_the_words_do_not_point_at_it() {
    for shop in [SHOP, SHOP_WITHOUT_CARDS] {
        let rig = Rig::start("instant", shop).await;
        rig.server().upload_photos().await;
        std::fs::write(rig.folder.path().join("jacket-denim.png"), "broken").unwrap();
        rig.clock.skip_ahead(Duration::from_secs(3));
        assert!(rig.ask("7", "Denim Jacket ko photo pathaunu").await.contains("pathauna sakina"));
        assert_eq!(rig.all_replies("7").await.len(), 1);
    }
}
