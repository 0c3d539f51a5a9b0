//! What comes in at the webhook.

use std::time::Duration;

use kramik_core::event::{CustomerMessage, Event};
use kramik_core::inbox::{Entry, EntryKey};
use kramik_core::{AccountId, Address};
use kramik_store::{Location, NewEntry, Store};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::rig::*;

const PRICE: &str = "Fleece Hoodie ko price kati ho?";

#[tokio::test]
async fn the_handshake_needs_the_verify_token() {
    let rig = Rig::with_shop().await;
    let ask = async |token: &str| {
        let url = rig.url(&format!(
            "/webhook?hub.mode=subscribe&hub.challenge=1158201444&hub.verify_token={token}"
        ));
        rig.http.get(url).send().await.unwrap()
    };
    assert_eq!(ask("verify-me").await.text().await.unwrap(), "1158201444");
    assert_eq!(ask("guess").await.status(), 403);
    assert_eq!(ask("").await.status(), 403);
}

#[tokio::test]
async fn a_wrong_or_missing_signature_has_no_effect() {
    let rig = Rig::with_shop().await;
    let body = webhook(PAGE, &[rig.text("7", "m1", PRICE)]);
    assert_eq!(rig.post_signed("wrong", &body).await, 401);
    assert_eq!(
        rig.post_signed(OTHER_SECRET, &body).await,
        401,
        "another app cannot speak for this Page"
    );
    assert_eq!(rig.http.post(rig.url("/webhook")).body(body).send().await.unwrap().status(), 401);
    assert_eq!((rig.stored_events(), rig.meta.counters().typing), (0, 0));
}

#[tokio::test]
async fn an_oversize_body_is_refused_before_it_is_sent() {
    let rig = Rig::with_shop().await;
    let mut socket =
        tokio::net::TcpStream::connect(rig.server().url().trim_start_matches("http://"))
            .await
            .unwrap();
    let head = "POST /webhook HTTP/1.1\r\nHost: k\r\nX-Hub-Signature-256: sha256=00\r\nContent-Length: 900000000\r\n\r\n";
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut answer = [0; 12];
    in_time(socket.read_exact(&mut answer)).await.unwrap();
    assert_eq!(&answer, b"HTTP/1.1 413");
}

#[tokio::test]
async fn a_repeated_message_gets_one_reply_even_across_a_restart() {
    let mut rig = Rig::with_shop().await;
    let question = [rig.text("7", "m1", PRICE)];
    tokio::join!(rig.post_events(&question), rig.post_events(&question));
    rig.screen(PAGE, "7", 1).await;
    rig.clock.skip_ahead(Duration::from_secs(20));
    rig.post_events(&question).await;
    rig.restart().await;
    rig.post_events(&question).await;
    assert_eq!(rig.all_replies("7").await.len(), 1);
}

#[tokio::test]
async fn a_message_three_days_old_is_stored_and_not_answered() {
    let rig = Rig::with_shop().await;
    let mut old = rig.text("7", "m1", "Is the red one in stock?");
    old["timestamp"] = (rig.clock.now() - Duration::from_hours(72)).millis().into();
    rig.post_events(&[old]).await;
    assert_eq!((rig.stored_events(), rig.meta.counters().typing), (1, 0));
    assert_eq!(rig.all_replies("7").await, [""; 0]);
}

#[tokio::test]
async fn a_message_stored_before_a_crash_is_answered_after_it() {
    let mut rig = Rig::with_shop().await;
    rig.stop_server().await;
    let file = Location::Sqlite(rig.folder.path().join("kramik.db"));
    let store = eventually(async || Store::open(&file).await.ok()).await;
    let unread = NewEntry {
        account: AccountId::new(PAGE),
        shop: Some("himal".into()),
        addresses: vec![Address::Customer("7".into())],
        key: EntryKey([1; 16]),
        received_at: rig.clock.now(),
        entry: Entry::Event {
            event: Event::Message(CustomerMessage::typed(PRICE)),
            stamp: rig.clock.now(),
        },
        body: None,
        forward: None,
        erases: None,
        name: None,
        author: None,
        files: Vec::new(),
    };
    store.append(vec![unread]).await.unwrap();
    drop(store);
    rig.start_server().await;
    assert!(rig.screen(PAGE, "7", 1).await.summary()[0].contains("Rs. 2,200"));
}

#[tokio::test]
async fn the_bot_never_answers_its_own_echoes() {
    let rig = Rig::with_shop().await;
    for account in [PAGE, INSTAGRAM_LOGIN] {
        for (asked, question) in (1..).zip([PRICE, "Denim Jacket price?", "Dhaka Topi price?"]) {
            rig.meta.customer_says(account, "7", question).unwrap();
            assert_eq!(rig.screen(account, "7", asked).await.summary().len(), asked);
        }
    }
    assert_eq!(rig.meta.counters().sends, 6);
}

#[tokio::test]
async fn receipts_reactions_and_standby_never_start_a_turn() {
    let rig = Rig::with_shop().await;
    let now = rig.clock.now().millis();
    rig.post_events(&[rig.text("7", "m1", PRICE)]).await;
    for (key, content) in [
        ("delivery", json!({"mids": ["x"], "watermark": now})),
        ("read", json!({"watermark": now})),
        ("reaction", json!({"mid": "m1", "action": "react", "emoji": "❤"})),
    ] {
        rig.post_events(&[rig.event("7", key, content)]).await;
    }
    let standby = webhook(PAGE, &[rig.text("7", "m2", PRICE)]).replace("messaging", "standby");
    assert_eq!(rig.post_signed(SECRET, &standby).await, 200);
    assert_eq!(rig.all_replies("7").await.len(), 1);
}

#[tokio::test]
async fn escaped_and_plain_non_ascii_text_both_verify_and_read_alike() {
    let rig = Rig::with_shop().await;
    let body = |customer| webhook(PAGE, &[rig.text(customer, customer, "café नमस्ते 🙏")]);
    let escaped = body("8")
        .replace("café नमस्ते 🙏", r"caf\u00e9 \u0928\u092e\u0938\u094d\u0924\u0947 \ud83d\ude4f");
    assert!(escaped.is_ascii());
    assert_eq!(rig.post_signed(SECRET, &body("7")).await, 200);
    assert_eq!(rig.post_signed(SECRET, &escaped).await, 200);
    let reply = rig.screen(PAGE, "8", 1).await.summary();
    assert_eq!(rig.screen(PAGE, "7", 1).await.summary(), reply);
    assert!(!reply[0].is_ascii(), "it is answered in Devanagari");
}

#[tokio::test]
async fn strange_events_cost_their_neighbours_nothing() {
    let rig = Rig::with_shop().await;
    let link = json!({"url": "https://cdn.example/s.png"});
    let attached =
        |id, attachments| rig.event("7", "message", json!({"mid": id, "attachments": attachments}));
    rig.post_events(&[
        attached(
            "a",
            json!([{"type": "sticker", "payload": link}, {"type": "image", "payload": link}]),
        ),
        attached("b", json!([{"type": "never_seen"}])),
        json!({"message": 5}),
        rig.event("7", "invented_yesterday", json!({})),
        rig.text("7", "c", PRICE),
    ])
    .await;
    assert!(rig.all_replies("7").await.last().unwrap().contains("Rs. 2,200"));
}

#[tokio::test]
async fn every_event_of_every_entry_is_answered() {
    let rig = Rig::with_shop().await;
    let entry = |account: &str, customers: [&str; 2]| {
        let events = customers.map(|customer| {
            let mut event = rig.text(customer, customer, PRICE);
            event["recipient"]["id"] = account.into();
            event
        });
        json!({"id": account, "messaging": events})
    };
    let entries = [
        entry(INSTAGRAM_LOGIN, ["1", "2"]),
        entry("404", ["3", "4"]),
        entry(INSTAGRAM_VIA_PAGE, ["5", "6"]),
    ];
    for (account, customer) in [(INSTAGRAM_VIA_PAGE, "5"), (INSTAGRAM_VIA_PAGE, "6")] {
        // A Page's token serves two channels, and Meta tells them apart by who the customer is.
        rig.meta.customer_says(account, customer, "👍").unwrap();
    }
    assert_eq!(
        rig.post_signed(SECRET, &json!({"object": "instagram", "entry": entries}).to_string())
            .await,
        200
    );
    for (account, customer) in [
        (INSTAGRAM_LOGIN, "1"),
        (INSTAGRAM_LOGIN, "2"),
        (INSTAGRAM_VIA_PAGE, "5"),
        (INSTAGRAM_VIA_PAGE, "6"),
    ] {
        assert!(rig.screen(account, customer, 1).await.summary()[0].contains("Rs. 2,200"));
    }
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn every_public_sample_gets_its_200_and_no_answer() {
    let accounts = [
        ("messenger", "12345654332"),
        ("messenger", "100000000000001"),
        ("instagram", "17841400000000000"),
    ];
    let accounts = accounts.map(|(channel, id)| {
        format!("[[account]]\nchannel = '{channel}'\nid = '{id}'\ntoken = 't'\n")
    });
    let rig = Rig::start("instant", &(accounts.concat() + SHOP)).await;
    let corpus = std::path::PathBuf::from(std::env::var("KRAMIK_CORPUS").unwrap()).join("webhooks");
    let files: Vec<_> = ["messenger", "instagram", "whatsapp"]
        .iter()
        .flat_map(|channel| corpus.join(channel).read_dir().unwrap())
        .collect();
    assert_eq!(files.len(), 72);
    for file in files {
        let path = file.unwrap().path();
        assert_eq!(
            rig.post_signed(SECRET, &std::fs::read_to_string(&path).unwrap()).await,
            200,
            "{path:?}"
        );
    }
    assert!(rig.stored_events() > 20);
    assert_eq!(rig.meta.counters().sends, 0, "they are all older than the window");
}
