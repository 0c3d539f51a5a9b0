//! Advances, parcels and notices, against the simulator's wallets and courier.

use std::time::Duration;

use serde_json::{Value, json};

use crate::host::Host;
use crate::process::{Process, free_address};
use crate::rig::*;
use crate::signed_in::{Visitor, between, client};

fn shop(simulator: &str, alerts: &str) -> String {
    format!(
        "{SHOP}delivery = [{{ places = ['valley'], charge = 100 }}, {{ charge = 250, advance = 250 }}]\nalerts.webhook = '{alerts}'\n\
         checkout.khalti = {{ secret_key = 'test_secret_key', url = '{simulator}', poll_seconds = 1 }}\n\
         checkout.esewa = {{ product_code = 'EPAYTEST', secret_key = '8gBm/:&EnhH.1/q', url = '{simulator}', poll_seconds = 1 }}\n\
         courier.ncm = {{ token = 'test-token', branch = 'Tinkune', url = '{simulator}', poll_seconds = 1 }}\n"
    )
}

/// A shop in which customer 7 has ordered a topi to this address.
async fn ordered_to(address: &str, more: &str) -> (Rig, Host) {
    let (mut rig, alerts) = (Rig::with_shop().await, Host::start(|_| ()).await);
    rig.reload(&(shop(&rig.meta.url(), &alerts.url) + more)).await.unwrap();
    rig.ask("7", "I want to order the dhaka topi").await;
    rig.ask("7", &format!("Sita Rai, 9800000001, {address}")).await;
    assert!(rig.ask("7", "yes").await.contains("#101"));
    (rig, alerts)
}

async fn control(meta: &kramik_sim::Server, control: Value) {
    assert_eq!(
        http()
            .post(format!("{}/sim/services", meta.url()))
            .json(&control)
            .send()
            .await
            .unwrap()
            .status(),
        204
    );
}

async fn services(meta: &kramik_sim::Server) -> Value {
    http().get(format!("{}/sim/services", meta.url())).send().await.unwrap().json().await.unwrap()
}

async fn order_when(rig: &Rig, is_ready: impl Fn(&Value) -> bool) -> Value {
    eventually(async || {
        Some(rig.get("/api/v1/orders").await["orders"][0].clone()).filter(&is_ready)
    })
    .await
}

/// Follows one redirect by hand.
async fn next(request: reqwest::RequestBuilder) -> String {
    let answer = request.send().await.unwrap();
    answer.url().join(answer.headers()["location"].to_str().unwrap()).unwrap().into()
}

async fn khalti_page(pay_url: &str) -> String {
    next(client().get(format!("{pay_url}/khalti"))).await
}

async fn esewa_page(pay_url: &str) -> String {
    let page = client().get(format!("{pay_url}/esewa")).send().await.unwrap().text().await.unwrap();
    let fields = page
        .split("<input ")
        .skip(1)
        .map(|it| (between(it, "name=\"", "\"").unwrap(), between(it, "value=\"", "\"").unwrap()));
    next(
        client().post(between(&page, "action=\"", "\"").unwrap()).form(&fields.collect::<Vec<_>>()),
    )
    .await
}

/// Returns where the wallet sends the browser.
async fn pay(wallet_page: &str) -> String {
    next(client().post(wallet_page).body("pay=yes")).await
}

async fn told(rig: &Rig, words: &str) -> usize {
    rig.all_replies("7").await.iter().filter(|it| it.contains(words)).count()
}

#[tokio::test]
async fn only_the_wallets_own_answer_pays_an_order_and_a_second_payment_is_flagged() {
    let (rig, alerts) = ordered_to("Lakeside, Pokhara", "").await;
    let url = rig.meta.screen(PAGE, "7").bubbles.last().unwrap().buttons[0].url.clone().unwrap();
    assert_eq!(order_when(&rig, |_| true).await["pay_url"], url);
    let page = client().get(&url).send().await.unwrap().text().await.unwrap();
    assert!(
        page.contains("Rs. 250")
            && !["Sita", "9800000001", "Lakeside"].iter().any(|it| page.contains(it))
    );
    assert_eq!(client().get(url.replace("-101-", "-101-0")).send().await.unwrap().status(), 404);

    let (khalti, esewa, short) =
        (khalti_page(&url).await, esewa_page(&url).await, khalti_page(&url).await);
    control(&rig.meta, json!({"service": "khalti", "id": short.rsplit('/').next(), "status": "Completed", "amount": 1000})).await;
    next(client().get(format!(
        "{url}/return?status=Completed&total_amount=25000&pidx={}",
        khalti.rsplit('/').next().unwrap()
    )))
    .await;
    assert_eq!(order_when(&rig, |_| true).await["paid"], "0.00");

    let back = pay(&khalti).await;
    tokio::join!(next(client().get(&back)), next(client().get(&back)));
    let order = order_when(&rig, |_| true).await;
    assert_eq!(
        (&order["paid"], &order["status"], &order["refund_due"]),
        (&json!("250.00"), &json!("placed"), &json!("0.00"))
    );

    control(&rig.meta, json!({"service": "esewa", "fault": "down"})).await;
    control(
        &rig.meta,
        json!({"service": "esewa", "id": esewa.rsplit('/').next(), "status": "COMPLETE"}),
    )
    .await;
    next(client().get(&back)).await;
    control(&rig.meta, json!({"service": "esewa", "fault": "none"})).await;
    let order = order_when(&rig, |it| it["notices"][1]["state"] == "sent").await;
    assert_eq!((&order["paid"], &order["refund_due"]), (&json!("250.00"), &json!("250.00")));
    assert_eq!(told(&rig, "We have received Rs. 250").await, 2);
    let mut kinds: Vec<_> = alerts
        .wait_for(|it| it.len() >= 4)
        .await
        .iter()
        .map(|it| it.json()["kind"].to_string())
        .collect();
    kinds.sort();
    assert_eq!(
        kinds.join(" ").replace('"', ""),
        "order_placed payment_failed payment_received refund_due"
    );
}

#[tokio::test]
async fn a_parcel_is_booked_once_and_one_that_reads_as_delivered_can_be_a_return() {
    let (rig, _alerts) = ordered_to("Jhamsikhel, Lalitpur", "").await;
    let ship = async |body: Value| rig.call("POST", "/orders/ord_1/shipment", &body).await;
    let (status, refusal) = ship(json!({"branch": "Atlantis"})).await;
    assert_eq!((status, &refusal["error"]["message"]), (422, &json!("branch: Invalid Branch")));
    let owner = Visitor::with_key(&rig, API_KEY).await;
    assert!(owner.page("/shops/himal/orders/101/parcel").await.contains("Invalid Branch"));
    rig.call("PATCH", "/orders/ord_1", &json!({"paid": "50", "status": "confirmed"})).await;

    let (first, second) = tokio::join!(ship(json!({})), ship(json!({})));
    assert_eq!((first.0, second.0, &first.1["shipment"]["tracking"]), (200, 200, &json!("701")));
    let parcels = services(&rig.meta).await["parcels"].clone();
    assert_eq!(
        (&parcels[0]["request"]["branch"], &parcels[0]["request"]["cod_charge"], &parcels[1]),
        (&json!("SATDOBATO"), &json!("700"), &Value::Null)
    );

    control(&rig.meta, json!({"service": "ncm", "id": "701", "status": "Arrived"})).await;
    order_when(&rig, |it| it["status"] == "dispatched" && it["notices"][0]["state"] == "sent")
        .await;
    let replies = rig.all_replies("7").await;
    assert_eq!(
        replies[3..],
        [
            "Order #101 is on its way with Nepal Can Move (tracking number 701). Please have Rs. 700 ready."
        ]
    );
    assert!(rig.ask("7", "where is my order?").await.contains("Arrived"));

    control(
        &rig.meta,
        json!({"service": "ncm", "id": "701", "status": "Delivered", "returned": true}),
    )
    .await;
    assert_eq!(order_when(&rig, |it| it["returned"] == true).await["status"], "dispatched");
    assert!(owner.page("/shops/himal/orders/101").await.contains("Put its goods on sale again?"));
    owner.post("/shops/himal/orders/101/settle", &[("action", "restock")]).await;
    assert_eq!(order_when(&rig, |_| true).await["status"], "cancelled");
    let again = json!({"shop": "himal", "name": "Sita", "phone": "9800000001", "address": "Patan", "items": [{"product": "Dhaka Topi"}]});
    assert_eq!(rig.call("POST", "/orders", &again).await.1["earlier_returns"], 1);
}

#[tokio::test]
async fn a_booking_with_no_answer_is_repeated_only_when_the_owner_says_so() {
    let (rig, alerts) = ordered_to("Jhamsikhel, Lalitpur", "").await;
    let ship = async |body: Value| rig.call("POST", "/orders/ord_1/shipment", &body).await.0;
    control(&rig.meta, json!({"service": "ncm", "fault": "bad_gateway"})).await;
    assert_eq!(ship(json!({"branch": "satdobato"})).await, 502);
    control(&rig.meta, json!({"service": "ncm", "fault": "none"})).await;
    assert_eq!(ship(json!({"branch": "satdobato"})).await, 409);
    alerts.wait_for(|all| all.iter().any(|it| it.json()["kind"] == "booking_failed")).await;

    for typo in ["7o1", "99999"] {
        assert_eq!(ship(json!({"tracking": typo})).await, 400);
    }
    assert_eq!(ship(json!({"tracking": "#701"})).await, 200);
    let other = json!({"shop": "himal", "name": "Ram", "phone": "9800000002", "address": "Patan", "items": [{"product": "Dhaka Topi"}]});
    rig.call("POST", "/orders", &other).await;
    let (_, refusal) =
        rig.call("POST", "/orders/ord_2/shipment", &json!({"tracking": "701"})).await;
    assert_eq!(refusal["error"]["message"], "order #101 has that id");
    control(&rig.meta, json!({"service": "ncm", "id": "701", "status": "Delivered"})).await;
    order_when(&rig, |it| it["status"] == "delivered").await;
    assert_eq!(services(&rig.meta).await["parcels"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn the_owner_hears_when_the_courier_and_the_order_disagree() {
    let (rig, alerts) = ordered_to("Jhamsikhel, Lalitpur", "").await;
    let ship = async || rig.call("POST", "/orders/ord_1/shipment", &json!({})).await.1;
    let alerted = async |words: &str| {
        alerts.wait_for(|all| all.iter().any(|it| it.json().to_string().contains(words))).await;
    };
    ship().await;
    control(&rig.meta, json!({"service": "ncm", "id": "701", "status": "Cancelled"})).await;
    alerted("NCM has cancelled the parcel").await;
    assert_eq!(ship().await["shipment"]["tracking"], "702");

    let (_, order) = rig.call("PATCH", "/orders/ord_1", &json!({"paid": "50"})).await;
    assert_eq!(order["shipment"]["to_collect"], "750.00");
    let (owner, page) = (Visitor::with_key(&rig, API_KEY).await, "/shops/himal/orders/101");
    assert!(owner.page(page).await.contains("told to collect Rs. 750. Tell them Rs. 700."));
    owner.post(&format!("{page}/settle"), &[("action", "courier_told"), ("amount", "70000")]).await;
    assert!(!owner.page(page).await.contains("told to collect"));

    rig.call("PATCH", "/orders/ord_1", &json!({"status": "cancelled"})).await;
    for (status, news) in [("Arrived", "Ask NCM to stop it"), ("Delivered", "has delivered it")] {
        control(&rig.meta, json!({"service": "ncm", "id": "702", "status": status})).await;
        alerted(news).await;
    }
}

fn skip_hours(rig: &Rig, hours: u32) {
    rig.clock.skip_ahead(Duration::from_hours(hours.into()));
    rig.meta.skip_ahead(hours * 3_600_000);
}

#[tokio::test]
async fn a_late_notice_waits_for_the_customer_and_a_stale_one_is_dropped() {
    let (rig, _alerts) = ordered_to("Jhamsikhel, Lalitpur", "").await;
    skip_hours(&rig, 25);
    let owner = Visitor::with_key(&rig, API_KEY).await;
    owner.post("/shops/himal/orders/101", &[("was", "placed"), ("status", "confirmed")]).await;
    order_when(&rig, |it| it["notices"][0]["state"] == "held").await;
    owner
        .post("/shops/himal/orders/101/parcel", &[("courier", "Pathao"), ("tracking", "PX9")])
        .await;
    order_when(&rig, |it| it["notices"][1]["state"] == "held").await;
    assert!(owner.page("/shops/himal/orders/101").await.contains("has not been told"));

    assert_eq!(
        rig.ask("7", "hello").await,
        "Order #101 is on its way with Pathao (tracking number PX9). Please have Rs. 750 ready."
    );
    assert_eq!(told(&rig, "is confirmed").await, 0);
}

#[tokio::test]
async fn a_late_notice_goes_by_the_named_template_and_only_when_asked_for() {
    let (rig, _alerts) =
        ordered_to("Jhamsikhel, Lalitpur", "notices.template = 'order_update'").await;
    let body = json!([{"type": "BODY", "text": "News of order {{1}}: {{2}}."}]);
    rig.graph("/v26.0/me/message_templates", &json!({"name": "order_update", "language": "en", "category": "UTILITY", "components": body})).await;
    skip_hours(&rig, 25);
    assert_eq!(
        rig.call("PATCH", "/orders/ord_1", &json!({"status": "confirmed"})).await.1["notices"],
        json!([])
    );
    for _ in 0..2 {
        rig.call("PATCH", "/orders/ord_1", &json!({"status": "cancelled", "notify": true})).await;
    }
    let notice = rig.screen(PAGE, "7", 4).await.summary().pop().unwrap();
    assert!(notice.contains("it is cancelled"), "{notice}");
    rig.ask("7", "hello").await;
    assert_eq!(told(&rig, "cancelled").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes most of a minute"]
async fn killed_at_each_step_it_loses_no_payment_books_no_second_parcel_and_tells_once() {
    let (meta, folder, address) =
        (simulator("instant").await, tempfile::tempdir().unwrap(), free_address());
    let alerts = Host::start(|_| ()).await;
    write_sample_shop(folder.path());
    std::fs::write(
        folder.path().join("kramik.toml"),
        config_text(&address, &meta.url(), &shop(&meta.url(), &alerts.url)),
    )
    .unwrap();
    meta.set_webhook(&format!("http://{address}/webhook")).unwrap();
    let mut server = Some(Process::serve(folder.path(), &address).await);
    let mut kill = async || {
        drop(server.take());
        server = Some(Process::serve(folder.path(), &address).await);
    };
    let orders = format!("http://{address}/api/v1/orders");
    let order_when = async |is_ready: fn(&Value) -> bool| {
        let read = async || {
            http()
                .get(&orders)
                .bearer_auth(API_KEY)
                .send()
                .await
                .unwrap()
                .json::<Value>()
                .await
                .unwrap()["orders"][0]
                .take()
        };
        eventually(async || Some(read().await).filter(is_ready)).await
    };
    for (count, text) in
        ["I want to order the dhaka topi", "Sita Rai, 9800000001, Lakeside, Pokhara", "yes"]
            .into_iter()
            .enumerate()
    {
        meta.customer_says(PAGE, "7", text).unwrap();
        in_time(meta.wait_for(PAGE, "7", |screen| screen.received().count() > count)).await;
    }
    let page = khalti_page(order_when(|_| true).await["pay_url"].as_str().unwrap()).await;
    kill().await;
    pay(&page).await;
    kill().await;
    order_when(|it| it["paid"] == "250.00").await;
    kill().await;

    control(&meta, json!({"service": "ncm", "fault": "silent"})).await;
    let ship = |body: Value| {
        http().post(format!("{orders}/ord_1/shipment")).bearer_auth(API_KEY).json(&body).send()
    };
    let booking = tokio::spawn(ship(json!({"branch": "POKHARA"})));
    eventually(async || services(&meta).await["parcels"][0].as_object().map(drop)).await;
    kill().await;
    booking.abort();
    control(&meta, json!({"service": "ncm", "fault": "none", "parcels_move": true})).await;
    order_when(|it| it["shipment"]["state"] == "unknown").await;
    assert_eq!(ship(json!({"tracking": "701"})).await.unwrap().status(), 200);
    order_when(|it| it["status"] == "dispatched").await;
    kill().await;
    order_when(|it| it["status"] == "delivered").await;

    let screen =
        in_time(meta.wait_for(PAGE, "7", |screen| screen.received().count() >= 5)).await.summary();
    assert!(
        screen.len() == 5 && screen[3].contains("received") && screen[4].contains("on its way"),
        "{screen:?}"
    );
    assert_eq!(services(&meta).await["parcels"].as_array().unwrap().len(), 1);
    let log = std::fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(!["test_secret_key", "test-token", "9800000001"].iter().any(|it| log.contains(it)));
}
