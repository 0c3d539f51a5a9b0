//! Checkout through the real server: stock, orders, reminders and a changing catalogue.

use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::host::Host;
use crate::rig::*;

const DETAILS: &str = "Sita Rai, 9800000001, naya baneshwor sankhamul";

pub async fn shop_with_stock(stock: u32, extra: &str) -> Rig {
    let zones = "[[shop.delivery]]\nplaces = ['valley']\ncharge = 100\ndays = '1-2'\n";
    let mut rig = Rig::start("instant", &format!("{SHOP}{zones}{extra}")).await;
    write_sheet(&rig, 950, stock);
    rig.restart().await;
    rig
}

fn write_sheet(rig: &Rig, price: u32, stock: u32) {
    std::fs::write(
        rig.folder.path().join("products.csv"),
        format!("name,price,stock\nSteel Thermos,{price},{stock}\nDhaka Topi,600,\n"),
    )
    .unwrap();
}

pub async fn reach_summary(rig: &Rig, customer: &str) {
    rig.ask(customer, "I want to order the steel thermos").await;
    let summary = rig.ask(customer, DETAILS).await;
    assert!(summary.contains("Rs. 1,050"), "{summary}");
}

async fn orders(rig: &Rig) -> Vec<Value> {
    rig.get("/api/v1/orders?shop=&after=&limit=").await["orders"].as_array().unwrap().clone()
}

#[tokio::test]
async fn a_sale_makes_one_order_that_the_owner_hears_of_and_exports_once() {
    let owner = Host::start(|_| ()).await;
    let mut rig = shop_with_stock(5, &format!("[shop.alerts]\nwebhook = '{}'", owner.url)).await;
    reach_summary(&rig, "7").await;
    rig.restart().await;
    assert!(rig.ask("7", "yes").await.contains("#101"));
    rig.meta.customer_says(PAGE, "7", "yes").unwrap();
    rig.all_replies("7").await;

    let [order] = &orders(&rig).await[..] else { panic!("exactly one order") };
    for (field, expected) in [
        ("number", json!(101)),
        ("total", json!("1050.00")),
        ("phone", json!("9800000001")),
        ("status", json!("placed")),
    ] {
        assert_eq!(order[field], expected, "{order}");
    }
    assert!(
        owner.wait_for(|visits| !visits.is_empty()).await[0].json()["text"]
            .as_str()
            .unwrap()
            .contains("#101, Rs. 1,050")
    );

    let change = |body: Value| {
        rig.api(Method::PATCH, &format!("/api/v1/orders/{}", order["id"].as_str().unwrap()))
            .json(&body)
            .send()
    };
    assert_eq!(change(json!({"paid": "2000"})).await.unwrap().status(), 400);
    assert_eq!(
        change(json!({"paid": "100.5", "status": "confirmed"})).await.unwrap().status(),
        200
    );
    let export = async || {
        rig.api(Method::POST, "/api/v1/orders/export?columns=number,to_collect")
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    };
    assert_eq!(export().await.lines().skip(1).collect::<Vec<_>>(), ["101,949.50"]);
    assert_eq!(export().await.lines().count(), 1);
}

#[tokio::test]
async fn an_export_that_fails_marks_nothing_and_one_that_was_lost_can_be_fetched_again() {
    let rig = shop_with_stock(5, "").await;
    for customer in ["7", "8"] {
        reach_summary(&rig, customer).await;
        rig.ask(customer, "yes").await;
    }
    let call = async |method, path: &str| rig.api(method, path).send().await.unwrap();
    let numbers = async |answer: reqwest::Response| {
        assert_eq!(answer.status(), 200);
        answer.text().await.unwrap().lines().skip(1).collect::<Vec<_>>().join(" ")
    };
    // An Excel cell holds 32,767 letters, so this file cannot be written.
    let too_long = format!("/api/v1/orders/export?format=xlsx&columns={}:name", "a".repeat(33_000));
    assert!(!call(Method::POST, &too_long).await.status().is_success());
    assert!(orders(&rig).await.iter().all(|order| order["exported_at"].is_null()));

    let export = || call(Method::POST, "/api/v1/orders/export?columns=number");
    let (one, other) = tokio::join!(export(), export());
    let link = [&one, &other].iter().find_map(|it| it.headers().get("content-location")).cloned();
    assert_eq!(numbers(one).await + &numbers(other).await, "101 102");

    let listed = rig.get("/api/v1/exports?shop=himal").await;
    let [batch] = &listed["exports"].as_array().unwrap()[..] else { panic!("{listed}") };
    assert_eq!(batch["orders"], 2);
    assert_eq!(batch["exported_at"], orders(&rig).await[0]["exported_at"]);
    let again = format!("/api/v1/exports/{}?columns=number", batch["id"].as_str().unwrap());
    assert_eq!(link.unwrap(), again);
    assert_eq!(numbers(call(Method::GET, &again).await).await, "101 102");

    let cancel =
        rig.api(Method::PATCH, "/api/v1/orders/ord_1").json(&json!({"status": "cancelled"}));
    assert_eq!(cancel.send().await.unwrap().status(), 200);
    assert_eq!(numbers(call(Method::GET, &again).await).await, "102");
    assert_eq!(call(Method::GET, "/api/v1/exports/exp_99").await.status(), 404);
}

pub fn store_20_001_ready_orders(rig: &Rig) {
    let fill = "WITH RECURSIVE n (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 20001)
                INSERT INTO orders SELECT id, 'himal', id, 1, 'placed',
                    json_object('shop', 'himal', 'number', id, 'phone', '9800000001') FROM n";
    crate::failures::database(rig).execute(fill, []).unwrap();
}

#[tokio::test]
async fn more_ready_orders_than_a_file_holds_are_exported_in_turn() {
    let rig = Rig::with_shop().await;
    store_20_001_ready_orders(&rig);
    for method in [Method::GET, Method::POST] {
        let (mut next, mut files) =
            (Some("/api/v1/orders/export?columns=number".to_owned()), Vec::new());
        while let Some(path) = next.take() {
            let file = rig.api(method.clone(), &path).send().await.unwrap();
            let header = |name| file.headers().get(name).map(|it| it.to_str().unwrap().to_owned());
            next = header("link").map(|link| link.split(['<', '>']).nth(1).unwrap().to_owned());
            assert_eq!(header("content-disposition").unwrap().contains("more"), next.is_some());
            let text = file.text().await.unwrap();
            files.push(text.lines().skip(1).map(|it| it.parse().unwrap()).collect::<Vec<u32>>());
        }
        assert!(files == [(1..=20_000).collect(), vec![20_001]], "{method}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn of_many_who_say_yes_at_once_only_as_many_as_there_is_stock_get_an_order() {
    let rig = shop_with_stock(3, "").await;
    let customers: Vec<_> = (0..12).map(|customer| customer.to_string()).collect();
    futures_util::future::join_all(customers.iter().map(|customer| reach_summary(&rig, customer)))
        .await;
    let answers =
        futures_util::future::join_all(customers.iter().map(|customer| rig.ask(customer, "yes")))
            .await;
    assert_eq!(answers.iter().filter(|answer| answer.contains("#10")).count(), 3, "{answers:#?}");

    let first = rig.get("/api/v1/orders?shop=himal&limit=2").await;
    let second =
        rig.get(&format!("/api/v1/orders?after={}", first["next"].as_str().unwrap())).await;
    let mut numbers: Vec<_> = [&first, &second]
        .iter()
        .flat_map(|page| page["orders"].as_array().unwrap())
        .map(|order| order["number"].as_u64())
        .collect();
    numbers.sort();
    assert_eq!((numbers, &second["next"]), (vec![Some(101), Some(102), Some(103)], &Value::Null));
}

#[tokio::test]
async fn stock_taken_survives_a_reload_until_the_owner_counts_again() {
    let owner = Host::start(|_| ()).await;
    let mut rig = shop_with_stock(1, &format!("[shop.alerts]\nwebhook = '{}'", owner.url)).await;
    reach_summary(&rig, "7").await;
    rig.ask("7", "yes").await;
    let answer_with = async |rig: &Rig, expected: &str| {
        eventually(async || {
            Some(rig.ask("8", "What is the price of the thermos, and is it in stock?").await)
                .filter(|answer| answer.contains(expected))
        })
        .await
    };
    write_sheet(&rig, 1200, 1);
    assert!(answer_with(&rig, "1,200").await.contains("sold out"));
    rig.restart().await;
    assert!(answer_with(&rig, "1,200").await.contains("sold out"));

    std::fs::write(rig.folder.path().join("products.csv"), "not a catalogue").unwrap();
    owner
        .wait_for(|visits| visits.iter().any(|visit| visit.json()["kind"] == "catalog_broken"))
        .await;
    answer_with(&rig, "1,200").await;
    write_sheet(&rig, 1300, 4);
    assert!(!answer_with(&rig, "1,300").await.contains("sold out"));
}

#[tokio::test]
async fn a_yes_to_a_summary_that_is_still_on_its_way_places_no_order() {
    let rig = shop_with_stock(5, "").await;
    rig.ask("7", "I want to order the steel thermos").await;
    rig.post_events(&[rig.text("7", "details", DETAILS), rig.text("7", "early", "yes")]).await;
    rig.screen(PAGE, "7", 3).await;
    assert_eq!(orders(&rig).await, [Value::Null; 0]);
    assert!(rig.ask("7", "yes").await.contains("#101"));
}

#[tokio::test]
async fn reactions_and_voice_notes_fill_in_no_address() {
    let rig = shop_with_stock(5, "").await;
    rig.ask("7", "I want to order the steel thermos").await;
    rig.ask("7", "Sita Rai 9800000001").await;
    let react =
        |action| rig.event("7", "reaction", json!({"mid": "x", "action": action, "emoji": "👍"}));
    let voice = json!({"mid": "voice", "attachments": [{"type": "audio", "payload": {"url": "https://cdn.example/a"}}]});
    rig.post_events(&[react("react"), react("unreact"), rig.event("7", "message", voice)]).await;
    let asked_to_type = rig.screen(PAGE, "7", 3).await.summary().remove(2);
    assert!(!asked_to_type.contains("1,050"), "{asked_to_type}");
    assert!(rig.ask("7", "naya baneshwor sankhamul").await.contains("1,050"));
    assert_eq!(rig.meta.counters().sends, 4);
}

#[tokio::test]
async fn an_abandoned_cart_gets_one_reminder_even_across_a_restart() {
    let mut rig = shop_with_stock(5, "").await;
    // To 10:00 in Kathmandu, which is 04:15 UTC.
    let to_morning = (255 * 60_000 - rig.clock.now().millis()).rem_euclid(86_400_000) as u32;
    let skip = |rig: &Rig, millis: u32| {
        rig.meta.skip_ahead(millis);
        rig.clock.skip_ahead(Duration::from_millis(millis.into()));
    };
    skip(&rig, to_morning);
    reach_summary(&rig, "7").await;
    for _ in 0..2 {
        rig.stop_server().await;
        skip(&rig, 4 * 3_600_000);
        rig.start_server().await;
        assert!(rig.screen(PAGE, "7", 3).await.summary()[2].contains("Thermos"));
    }
    assert_eq!(rig.all_replies("7").await.len(), 3);
}
