//! Chat on the shop's own website, over HTTP and in a real browser.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use kramik_shop::sample;
use serde_json::{Value, json};

use crate::browser;
use crate::host::Host;
use crate::owner::Owner;
use crate::rig::*;
use crate::site::*;

const DETAILS: &str = "Sita Rai, 9800000001, naya baneshwor sankhamul";

async fn reach_summary(visitor: &mut Visitor) {
    visitor.ask("I want to order the dhaka topi").await;
    let summary = visitor.ask(DETAILS).await;
    assert!(summary.contains("Rs. 750"), "{summary}");
}

#[tokio::test]
async fn the_script_is_under_20_kb_as_a_browser_gets_it() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let request = || http().get(format!("{}/widget.js", server.url()));
    let script = request().send().await.unwrap().text().await.unwrap();
    assert!(script.contains("attachShadow") && script.contains(":host{"));
    let zipped = request().header("accept-encoding", "gzip").send().await.unwrap();
    assert_eq!(zipped.headers()["content-encoding"], "gzip");
    let size = zipped.bytes().await.unwrap().len();
    assert!(size < 20_000, "{size} bytes");
}

#[tokio::test]
async fn a_photo_comes_from_our_own_media_before_its_words_and_history_keeps_both() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let mut sita = Visitor::new(&server);
    let question = json!({"message": {"id": "1", "text": "maroon hoodie ko photo pathaidinu na"}});
    for _ in 0..2 {
        assert_eq!(sita.call("tell", question.clone()).await.0, 200);
    }
    let [photo, text] = &sita.answer().await[..] else { panic!("a photo and a text") };
    assert!(text["text"].as_str().unwrap().contains("Fleece Hoodie"), "{text}");
    let url = format!("{}/media/{}", server.url(), photo["media"][0]["hash"].as_str().unwrap());
    image::load_from_memory(&http().get(url).send().await.unwrap().bytes().await.unwrap()).unwrap();

    let history = sita.history().await;
    let [asked, first, second] = &history["bubbles"].as_array().unwrap()[..] else {
        panic!("a message that is told twice is stored once: {history}")
    };
    assert_eq!(
        [&asked["mine"], &first["media"], &second["text"]],
        [&json!("1"), &photo["media"], &text["text"]]
    );
    assert!(site.outside.visits().is_empty(), "no call goes to Meta");
}

#[tokio::test]
async fn yes_counts_only_for_a_summary_that_the_browser_has_shown() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let mut sita = Visitor::new(&server);
    reach_summary(&mut sita).await;
    // Twice, since on other channels a second missing receipt means that none will ever come.
    for _ in 0..2 {
        sita.shown.clear();
        assert!(!sita.ask("yes").await.contains("#101"));
    }
    assert!(orders(&server).await.is_empty());
    assert!(sita.ask("yes").await.contains("#101"));
    assert_eq!(orders(&server).await.len(), 1);
}

#[tokio::test]
async fn a_browser_that_holds_another_chat_starts_again_and_its_receipts_do_not_count() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let mut sita = Visitor::new(&server);
    reach_summary(&mut sita).await;
    let old = sita.history().await;
    let held = json!({"after": old["after"], "chat": old["chat"]});
    assert_eq!(sita.call("look", held.clone()).await.1["restart"], false);
    // A database that was restored from a backup ends before the browser's copy does.
    let ahead = json!({"after": [99, 99], "chat": old["chat"]});
    assert_eq!(sita.call("look", ahead).await.1["restart"], true);

    Owner::at(&server.url()).await.posts("inbox/1/erase", &[]).await;
    assert_eq!(sita.call("look", held.clone()).await.1["restart"], true);
    let secret = sita.secret;
    let mut sita = Visitor::new(&server);
    sita.secret = secret;
    reach_summary(&mut sita).await;
    assert_eq!(sita.call("look", held).await.1["restart"], true);

    let receipt = json!({"shown": std::mem::take(&mut sita.shown), "chat": old["chat"]});
    assert_eq!(sita.call("tell", receipt).await.0, 200);
    assert!(!sita.ask("yes").await.contains("#101"));
    assert!(sita.ask("yes").await.contains("#101"));
}

#[tokio::test]
async fn nobody_else_reads_a_chat_and_the_owner_can_answer_after_any_silence() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let (mut sita, mut other) = (Visitor::new(&server), Visitor::new(&server));
    reach_summary(&mut sita).await;
    sita.ask("yes").await;
    let alert = site.outside.wait_for(|visits| !visits.is_empty()).await[0].json();
    assert_eq!((&alert["kind"], &alert["account"]), (&json!("order_placed"), &json!("web-himal")));
    let id = alert["customer"].as_str().unwrap();

    assert!(!other.ask("where is my order #101?").await.contains("Topi"));
    assert!(!other.history().await.to_string().contains("Sita"));
    for secret in [id.to_owned(), id.repeat(2), format!("{id:0>64}")] {
        other.secret = secret;
        assert!(!other.history().await.to_string().contains("Sita"));
    }
    for token in [id, &sita.secret, "web-himal", "|", "1|"] {
        let call = http().post(format!("{}/v26.0/web-himal/messages", server.url()));
        let body = json!({"recipient": {"id": id}, "message": {"text": "hi"}});
        let answer: Value =
            call.bearer_auth(token).json(&body).send().await.unwrap().json().await.unwrap();
        assert_eq!(answer["error"]["code"], 190, "{answer}");
    }

    site.clock.skip_ahead(Duration::from_hours(10 * 24));
    let reply = json!({"account": "web-himal", "to": id, "author": "person", "parts": [text("It left today.")]});
    let request = http().post(format!("{}/api/v1/replies", server.url())).bearer_auth(API_KEY);
    assert_eq!(request.json(&reply).send().await.unwrap().status(), 202);
    let [bubble] = &sita.answer().await[..] else { panic!("one bubble") };
    assert_eq!((&bubble["text"], &bubble["by_person"]), (&json!("It left today."), &json!(true)));
    sita.tell(json!({"text": "hoodie price?"})).await;
    assert_eq!(sita.history().await["typing"], false, "a person holds the chat now");
}

#[tokio::test]
async fn this_means_the_product_of_the_page_and_another_page_does_not_change_the_cart() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let mut sita = Visitor::new(&server);
    for (page, product) in [("Down_Jacket", json!("down-jacket")), ("about-us", Value::Null)] {
        assert_eq!(sita.call("look", json!({"page": page})).await.1["product"], product);
    }
    sita.tell(json!({"text": "how much is this?", "product": "Down_Jacket"})).await;
    assert!(words(&sita.answer().await).contains("Rs. 5,400"));

    reach_summary(&mut sita).await;
    sita.tell(json!({"text": "yes", "product": "denim-jacket"})).await;
    assert!(words(&sita.answer().await).contains("#101"));
    let order = orders(&server).await[0].to_string();
    assert!(order.contains("Dhaka Topi") && !order.contains("Jacket"), "{order}");
}

#[tokio::test]
async fn ordering_this_on_another_page_is_about_that_page_even_with_an_order_open() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let (topi, hoodie) = ("I want to order the dhaka topi", "I want to order the fleece hoodie");
    for (first, then, expected) in [
        (topi, "I want to order this", "Which Denim Jacket"),
        (topi, "यो अर्डर गर्छु", "Denim Jacket"),
        (topi, "I'll take this", "Which Denim Jacket"),
        (topi, "yo order garchu", "Denim Jacket"),
        (topi, "I want this too, size L", "Denim Jacket (Blue L) x 1"),
        (topi, "I want to order this in M", "Total: Rs. 3,850"),
        (hoodie, "I want to order this", "Which Denim Jacket"),
        (hoodie, "I want to order this in L", "Total: Rs. 3,200"),
    ] {
        let mut sita = Visitor::new(&server);
        sita.ask(first).await;
        sita.ask(DETAILS).await;
        sita.tell(json!({"text": then, "product": "denim-jacket"})).await;
        let answer = words(&sita.answer().await);
        assert!(answer.contains(expected), "{first} / {then}: {answer}");
    }
    for opening in ["hi", "how much is this?"] {
        let mut sita = Visitor::new(&server);
        reach_summary(&mut sita).await;
        sita.tell(json!({"text": opening, "product": "denim-jacket"})).await;
        sita.answer().await;
        let answer = sita.ask("I want to order this").await;
        assert!(answer.contains("Which Denim Jacket"), "{opening}: {answer}");
    }
    assert!(orders(&server).await.is_empty());

    // A product that was named on the page outranks the page's own.
    let mut sita = Visitor::new(&server);
    sita.tell(json!({"text": topi, "product": "denim-jacket"})).await;
    sita.answer().await;
    sita.ask(DETAILS).await;
    assert!(sita.ask("I want to order this").await.contains("#101"));
}

#[tokio::test]
async fn an_old_card_shows_the_price_and_stock_of_today() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let mut sita = Visitor::new(&server);
    sita.ask("what do you sell?").await;
    assert_eq!(sita.history().await["offers"]["dhaka-topi"]["price"], "Rs. 650");

    let sheet =
        sample::PRODUCTS_CSV.replace(",650,,12,", ",700,,1,").replace("down-jacket,", "parka,");
    std::fs::write(site.folder.path().join("products.csv"), sheet).unwrap();
    let offers = async || sita.history().await["offers"].clone();
    let changed =
        eventually(async || Some(offers().await).filter(|it| it["dhaka-topi"]["left"] == 1)).await;
    assert_eq!(changed["dhaka-topi"]["price"], "Rs. 700");
    assert_eq!(changed.get("down-jacket"), Some(&Value::Null));

    let mut rival = Visitor::new(&server);
    for text in ["I want to order the dhaka topi", DETAILS, "yes"] {
        rival.ask(text).await;
    }
    assert_eq!(offers().await["dhaka-topi"]["left"], 0);
}

#[tokio::test]
async fn other_sites_long_messages_and_floods_are_refused_with_the_cause() {
    let site = Site::new().await;
    let server = site.serve(ORIGIN, "").await;
    let mut sita = Visitor::new(&server);
    let long = json!({"message": {"id": "1", "text": "क".repeat(2001)}});
    assert_eq!(
        sita.call("tell", long).await.1["error"],
        "message.text: longer than 2000 characters"
    );
    assert_eq!(sita.tell(json!({"text": "क".repeat(2000)})).await, 200);
    for origin in ["https://himal.example.test", "http://himal.example", "null"] {
        sita.origin = origin;
        assert_eq!(sita.call("look", json!({})).await.0, 403);
    }
    sita.origin = ORIGIN;

    let mut accepted = 1;
    while sita.tell(json!({"text": "ok"})).await == 200 && accepted < 200 {
        accepted += 1;
    }
    assert!((20..200).contains(&accepted), "{accepted}");

    let mut newcomer = Visitor::new(&server);
    let mut statuses = Vec::new();
    for _ in 0..40 {
        newcomer.secret = format!("{:064x}", fastrand::u128(..));
        statuses.push(newcomer.tell(json!({"text": "ok"})).await.as_u16());
    }
    assert!(statuses[..29] == [200; 29] && statuses.contains(&429), "{statuses:?}");
    newcomer.client = "192.0.2.2";
    assert_eq!(newcomer.tell(json!({"text": "ok"})).await, 200);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_visitor_buys_through_two_nodes_in_turn() {
    let url = std::env::var("KRAMIK_POSTGRES").expect("KRAMIK_POSTGRES is set");
    let schema = format!("test_{}", fastrand::u64(..));
    let database = format!("database = '{url}?options=-csearch_path%3D{schema}&pool_size=4'");
    let create = move || {
        postgres::Client::connect(&url, postgres::NoTls)?
            .batch_execute(&format!("CREATE SCHEMA {schema}"))
    };
    std::thread::spawn(create).join().unwrap().unwrap();
    let site = Site::new().await;
    let nodes = [site.serve(ORIGIN, &database).await, site.serve(ORIGIN, &database).await];

    let (mut sita, mut answer) = (Visitor::new(&nodes[0]), Vec::new());
    let texts = ["dhaka topi photo?", "I want to order the dhaka topi", DETAILS, "yes"];
    for (turn, text) in texts.into_iter().enumerate() {
        sita.server = nodes[turn % 2].url();
        sita.tell(json!({"text": text})).await;
        sita.server = nodes[(turn + 1) % 2].url();
        answer = sita.answer().await;
        assert!(turn > 0 || answer[0]["media"][0]["hash"].is_string(), "{answer:?}");
    }
    assert!(words(&answer).contains("#101"), "{answer:?}");
    for node in nodes {
        node.stop().await;
    }
}

/// Its styles and its Content-Security-Policy are as unkind as a real site's can be.
async fn in_chromium(script: &str) -> Vec<Value> {
    let (server_url, known) = tokio::sync::watch::channel(String::new());
    let pages = Host::start(move |_| {
        let server = known.borrow().clone();
        let policy = format!(
            "default-src {server}; style-src 'nonce-own'; require-trusted-types-for 'script'"
        );
        let page = include_str!("../browser/shop-page.html").replace("KRAMIK", &server);
        ([("content-security-policy", policy)], axum::response::Html(page))
    })
    .await;
    let site = Site::new().await;
    let server = site.serve(&pages.url, "").await;
    server_url.send_replace(server.url());
    let screenshot = BASE64_STANDARD.encode(crate::screenshots::of_topi());
    let settings = [
        ("SITE", &*pages.url),
        ("CONSOLE", &server.url()),
        ("API_KEY", API_KEY),
        ("SCREENSHOT", &screenshot),
    ];
    browser::run(script, &settings).await;
    orders(&server).await
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_buys_on_a_phone_and_sees_each_slow_photo_before_its_words() {
    let [order] = &in_chromium("widget-buy.cjs").await[..] else { panic!("exactly one order") };
    assert_eq!((&order["total"], &order["phone"]), (&json!("2300.00"), &json!("9800000001")));
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_chats_by_keyboard_through_lost_photos_and_lost_answers() {
    in_chromium("widget-trouble.cjs").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_keeps_what_was_written_offline_and_sends_it_once() {
    in_chromium("widget-offline.cjs").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_places_no_order_from_a_summary_that_was_not_seen() {
    let [order] = &in_chromium("widget-taps.cjs").await[..] else { panic!("exactly one order") };
    assert_eq!(order["total"], "2300.00");
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_means_the_product_of_the_page_after_back_and_in_a_second_tab() {
    in_chromium("widget-pages.cjs").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_keeps_a_readers_place_and_chats_on_after_an_erasure() {
    in_chromium("widget-reading.cjs").await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn chromium_attaches_a_screenshot_and_gets_its_price() {
    in_chromium("widget-picture.cjs").await;
}
