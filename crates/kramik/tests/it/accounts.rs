//! Accounts that stay alive.

use serde_json::json;

use crate::host::Host;
use crate::rig::*;

#[tokio::test]
async fn a_subscription_dropped_during_an_outage_is_restored() {
    let alerts = Host::start(|_| ()).await;
    let mut rig = Rig::start(
        "instant",
        &format!("{SHOP}[alerts]\nwebhook = '{}'\nformat = 'text'", alerts.url),
    )
    .await;
    rig.stop_server().await;
    rig.meta.unsubscribe(OTHER_PAGE).unwrap();
    rig.start_server().await;
    let alert = alerts.wait_for(|visits| !visits.is_empty()).await.remove(0);
    assert!(alert.body.starts_with(b"Account 3001 had no webhook subscription"));
    rig.meta.customer_says(OTHER_PAGE, "7", "hoodie ko photo").unwrap();
    assert_eq!(rig.screen(OTHER_PAGE, "7", 2).await.summary().len(), 2);
}

#[tokio::test]
async fn an_instagram_token_renews_itself_and_outlives_the_configured_one() {
    const DAYS_40: u32 = 40 * 24 * 3_600_000;
    let mut rig = Rig::start("instant", "").await;
    let stored_token = |rig: &Rig| {
        let database = rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap();
        database.query_row("SELECT token FROM tokens", [], |row| row.get::<_, String>(0)).ok()
    };
    for _ in 0..2 {
        rig.stop_server().await;
        let before = stored_token(&rig);
        rig.meta.skip_ahead(DAYS_40);
        rig.clock.skip_ahead(std::time::Duration::from_millis(DAYS_40.into()));
        rig.start_server().await;
        eventually(async || (stored_token(&rig) != before).then_some(())).await;
    }
    rig.restart().await;
    rig.post_reply(&json!({"account": INSTAGRAM_LOGIN, "to": "7", "parts": [text("still here")]}))
        .await;
    assert_eq!(rig.screen(INSTAGRAM_LOGIN, "7", 1).await.summary(), ["still here"]);
}

#[tokio::test]
async fn a_reload_adds_changes_and_removes_accounts_and_shops_while_the_server_runs() {
    let mut rig = Rig::start("instant", "").await;
    let on_whatsapp = json!({"account": NUMBER, "to": "9779800000001", "parts": [text("hello")]});
    assert_eq!(rig.post_reply(&on_whatsapp).await.0, 400);

    rig.reload(&format!("{WHATSAPP}{SHOP}")).await.unwrap();
    assert_eq!(rig.post_reply(&on_whatsapp).await.0, 202);
    assert!(rig.ask("7", "I want to order the Dhaka Topi").await.contains("Dhaka Topi"));

    let refusal = rig.reload(&format!("shop = 'gone'\n{SHOP}")).await.unwrap_err();
    assert!(refusal.to_string().contains("no [[shop]] has that id"), "{refusal}");

    let zone = "[[shop.delivery]]\ncharge = 123\n";
    rig.reload(&format!("typing_timeout_seconds = 9\n{SHOP}{zone}")).await.unwrap();
    assert_eq!(rig.post_reply(&on_whatsapp).await.0, 400);
    let summary = rig.ask("7", "Sita Rai, 9800000001, naya baneshwor sankhamul").await;
    assert!(summary.contains("Dhaka Topi") && summary.contains("Rs. 123"), "{summary}");
}

#[tokio::test]
async fn replies_keep_their_order_while_their_account_is_replaced_again_and_again() {
    let mut rig = Rig::start("instant", "").await;
    let words: Vec<_> = (0..12).map(|count| count.to_string()).collect();
    for (seconds, words) in (1..).zip(words.chunks(3)) {
        for word in words {
            rig.reply("7", json!([text(word)])).await;
        }
        rig.reload(&format!("typing_timeout_seconds = {seconds}\n")).await.unwrap();
    }
    assert_eq!(rig.screen(PAGE, "7", words.len()).await.summary(), words);
}

#[tokio::test]
async fn the_operator_hears_of_a_question_left_unanswered_when_its_account_changes_shops() {
    let (alerts, model) =
        (Host::start(|_| ()).await, Host::start_async(|_| std::future::pending()).await);
    let config = |shop: &str| {
        let tarai = SHOP.replace("himal", "tarai");
        let llm = format!("[llm]\nurl = '{}'\nmodel = 'm'\ndeadline_ms = 60000\n", model.url);
        format!("shop = '{shop}'\n{SHOP}{tarai}{llm}[alerts]\nwebhook = '{}'", alerts.url)
    };
    let mut rig = Rig::start("instant", &config("himal")).await;
    rig.meta.customer_says(PAGE, "7", "Is the Fleece Hoodie machine washable?").unwrap();
    model.wait_for(|visits| !visits.is_empty()).await;

    rig.reload(&config("tarai")).await.unwrap();
    let alert = alerts.wait_for(|visits| !visits.is_empty()).await[0].json();
    assert_eq!((&alert["kind"], &alert["customer"]), (&json!("person_needed"), &json!("7")));
}
