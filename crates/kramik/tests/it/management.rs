//! Shops, accounts and orders that are made by API while the server runs.

use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use serde_json::{Value, json};

use crate::host::Host;
use crate::rig::*;

const SHEET: &str = "name,price,size,stock\nKurta,1500,\"M, L\",5\nShawl,900,,2\n";

/// A server whose WhatsApp number sells from a linked sheet, both added by API.
pub async fn with_stored_shop(settings: Value) -> (Rig, Host, Arc<Mutex<(StatusCode, String)>>) {
    let served = Arc::new(Mutex::new((StatusCode::OK, SHEET.to_owned())));
    let shared = served.clone();
    let host = Host::start(move |visit| match visit.path.as_str() {
        "/sheet.csv" => shared.lock().unwrap().clone(),
        _ => (StatusCode::OK, String::new()),
    })
    .await;
    let rig = Rig::start("instant", LOCAL_MEDIA).await;
    let mut shop = json!({"name": "Kala", "catalog": format!("{}/sheet.csv", host.url), "alerts": {"webhook": format!("{}/alerts", host.url)},
        "delivery": [{"places": ["valley"], "charge": 100}, {"charge": 250, "advance": 250}]});
    settings.as_object().unwrap().iter().for_each(|(key, value)| shop[key] = value.clone());
    let (status, answer) = rig.call("PUT", "/shops/kala", &shop).await;
    assert_eq!(status, 200, "{answer}");
    let account = json!({"channel": "whatsapp", "token": "number-token", "shop": "kala"});
    assert_eq!(rig.call("PUT", &format!("/accounts/{NUMBER}"), &account).await.0, 200);
    (rig, host, served)
}

pub async fn ask(rig: &Rig, customer: &str, text: &str) -> String {
    let before = rig.meta.screen(NUMBER, customer).received().count();
    rig.meta.customer_says(NUMBER, customer, text).unwrap();
    rig.screen(NUMBER, customer, before + 1)
        .await
        .received()
        .nth(before)
        .unwrap()
        .text
        .clone()
        .unwrap()
}

pub fn new_order(address: &str) -> Value {
    json!({"shop": "kala", "name": "Sita Rai", "phone": "9800000001", "address": address, "items": [{"product": "kurta", "options": {"Size": "L"}, "quantity": 2}]})
}

#[tokio::test]
async fn a_stored_shop_answers_at_once_and_after_a_restart_and_gives_no_secret_back() {
    let (mut rig, host, _) = with_stored_shop(json!({})).await;
    assert!(ask(&rig, "9779800000001", "shawl price").await.contains("900"));
    rig.restart().await;
    assert!(ask(&rig, "9779800000002", "shawl price").await.contains("900"));

    let listed =
        format!("{} {}", rig.get("/api/v1/accounts").await, rig.get("/api/v1/shops").await);
    assert!(listed.contains(NUMBER) && listed.contains("Kala"));
    assert!(!listed.contains("-token") && !listed.contains(&format!("{}/alerts", host.url)));
    assert_eq!(rig.call("DELETE", "/shops/kala", &json!({})).await.0, 409);
    assert_eq!(rig.call("DELETE", &format!("/accounts/{PAGE}"), &json!({})).await.0, 409);
    for catalog in ["/etc/passwd", "products.csv", "file:///etc/passwd"] {
        assert_eq!(
            rig.call("PUT", "/shops/other", &json!({"name": "Other", "catalog": catalog})).await.0,
            400
        );
    }
}

#[tokio::test]
async fn a_link_that_stops_working_keeps_the_old_catalogue_and_alerts_once() {
    let (rig, host, served) = with_stored_shop(json!({})).await;
    let refresh = async || rig.call("POST", "/shops/kala/catalog/refresh", &json!({})).await.0;
    served.lock().unwrap().1 = SHEET.replace("900", "950");
    assert_eq!(refresh().await, 200);
    for broken in
        [(StatusCode::NOT_FOUND, ""), (StatusCode::OK, "<!doctype html><html>Sign in</html>")]
    {
        *served.lock().unwrap() = (broken.0, broken.1.into());
        assert_eq!(refresh().await, 502);
    }

    assert!(ask(&rig, "9779800000001", "shawl price").await.contains("950"));
    let visits = host.wait_for(|visits| visits.iter().any(|it| it.path == "/alerts")).await;
    assert_eq!(visits.iter().filter(|it| it.path == "/alerts").count(), 1);
}

#[tokio::test]
async fn a_link_to_a_private_address_is_refused() {
    let (rig, host) = (Rig::start("instant", "").await, Host::start(|_| SHEET).await);
    let (status, _) =
        rig.call("PUT", "/shops/kala", &json!({"name": "Kala", "catalog": host.url})).await;
    assert_eq!((status, host.visits().len()), (400, 0));
}

#[tokio::test]
async fn an_order_by_api_is_priced_from_the_shop_and_made_once() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let post = async |order: &Value| {
        let request =
            rig.api(reqwest::Method::POST, "/api/v1/orders").header("idempotency-key", "one");
        let answer = request.json(order).send().await.unwrap();
        (answer.status().as_u16(), answer.json::<Value>().await.unwrap())
    };
    let (status, order) = post(&new_order("Lakeside, Pokhara")).await;
    assert_eq!(
        (status, &order["total"], &order["status"]),
        (201, &json!("3250.00"), &json!("awaiting_advance"))
    );
    assert_eq!(post(&new_order("Lakeside, Pokhara")).await.1["id"], order["id"]);
    assert_eq!(post(&new_order("Patan")).await.0, 409);

    assert_eq!(rig.call("POST", "/orders", &new_order("Patan")).await.1["total"], "3100.00");
    let (status, refusal) = rig.call("POST", "/orders", &new_order("Patan")).await;
    assert!(status == 400 && refusal.to_string().contains("has 1 left"), "{refusal}");
}

#[tokio::test]
async fn a_holiday_a_sale_and_pick_up_reach_the_customer() {
    let settings = json!({"holiday": {"until": "2060-01-05", "notice": "Dashain bida"}, "sale": {"percent": 10, "until": "2060-01-05"},
        "checkout": {"pickup": true}, "info": {"location": "New Road"}});
    let (rig, _host, _) = with_stored_shop(settings).await;
    let customer = "9779800000001";
    let answer = ask(&rig, customer, "shawl price").await;
    assert!(answer.starts_with("Dashain bida") && answer.contains("810"), "{answer}");

    ask(&rig, customer, "I want to order the shawl").await;
    let summary = ask(&rig, customer, "Sita Rai, 9800000001, I will pick up from the shop").await;
    assert!(ask(&rig, customer, "yes").await.contains("#101"), "{summary}");
    let order = &rig.get("/api/v1/orders").await["orders"][0];
    assert_eq!((&order["total"], &order["pickup"]), (&json!("810.00"), &json!(true)));
}
