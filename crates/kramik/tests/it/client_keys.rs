//! A key for one client reaches that client alone, on every route and page.

use std::path::Path;
use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::clients::ROOT;
use crate::host::Host;
use crate::orders::{reach_summary, shop_with_stock};
use crate::rig::*;
use crate::signed_in::{Visitor, between, signing_in};

/// Words that only the other clients' data holds.
const THEIRS: [&str; 5] = ["Thermos", "Himal Threads", "9800000001", "their-words", OTHER_PAGE];

/// The console's routes, read from its source so that a new one cannot be left out.
fn console_routes(folder: &Path) -> Vec<String> {
    let of_file = |path: &Path| {
        let source = std::fs::read_to_string(path).unwrap().replace(char::is_whitespace, "");
        let is_route = |rest: &str| ["get(", "post(", "any("].iter().any(|it| rest.starts_with(it));
        source
            .split("(\"/")
            .filter_map(|it| it.split_once("\","))
            .filter(|it| is_route(it.1))
            .flat_map(|(path, _)| [format!("/{path}"), format!("/shops/{{shop}}/{path}")])
            .collect()
    };
    let paths = std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path());
    paths
        .flat_map(|it| {
            if it.is_dir() {
                console_routes(&it)
            } else if it.extension().is_some_and(|it| it == "rs") {
                of_file(&it)
            } else {
                Vec::new()
            }
        })
        .collect()
}

fn filled(route: &str, values: &[(&str, &str)]) -> String {
    let value = |part| {
        values.iter().find(|it| route.contains(it.0) && it.0.ends_with(part)).map_or("1", |it| it.1)
    };
    route
        .split('/')
        .map(|it| if it.starts_with('{') { value(it) } else { it })
        .collect::<Vec<_>>()
        .join("/")
}

#[tokio::test]
async fn no_route_shows_or_changes_what_belongs_to_another_client() {
    let (bot, mut rig) = (Host::start(|_| ()).await, shop_with_stock(5, "").await);
    for (id, channel, token) in
        [(NUMBER, "whatsapp", "number-token"), ("4001", "messenger", "mine")]
    {
        assert_eq!(
            rig.call(
                "PUT",
                &format!("/accounts/{id}"),
                &json!({"channel": channel, "token": token, "forward_to": bot.url})
            )
            .await
            .0,
            200
        );
    }
    assert_eq!(rig.call("PUT", "/shops/mine", &json!({"name": "Mine"})).await.0, 200);
    rig.extra = format!("shop = 'himal'\n{}", rig.extra);
    rig.restart().await;
    reach_summary(&rig, "7").await;
    rig.ask("7", "yes").await;
    rig.meta.customer_says(NUMBER, "9779800000001", "their-words").unwrap();
    bot.wait_for(|it| !it.is_empty()).await;
    let reply = rig.reply("7", json!([text("their-words")])).await;
    let (orders, log) = (
        rig.get("/api/v1/orders").await,
        rig.get(&format!("/api/v1/accounts/{NUMBER}/forwards")).await,
    );
    let (order, forward) =
        (orders["orders"][0]["id"].as_str().unwrap(), log["forwards"][0]["id"].as_str().unwrap());
    let operator = Visitor::with_key(&rig, API_KEY).await;
    let inbox = operator.page("/inbox").await;
    let chats: Vec<_> =
        inbox.split("href=\"/inbox/").skip(1).filter_map(|it| between(it, "", "\"")).collect();
    assert_eq!(chats.len(), 2);

    let description = rig.get("/api/v1/openapi.json").await;
    let console = console_routes(Path::new(&format!("{ROOT}/crates/kramik-http/src/console")));
    assert!(console.len() > 120);
    let mut shown_to_the_operator = 0;
    for shops in [json!([]), json!(["mine"])] {
        let (_, made) = rig
            .call("POST", "/keys", &json!({"name": "Client", "accounts": ["4001"], "shops": shops}))
            .await;
        let key = made["key"].as_str().unwrap();
        let client = Visitor::with_key(&rig, key).await;
        for (account, customer, chat, shop) in [
            (PAGE, "7", chats[0], "himal"),
            (NUMBER, "9779800000001", chats[1], "himal"),
            (PAGE, "7", chats[0], "mine"),
            (PAGE, "7", chats[1], "mine"),
        ] {
            let values = [
                ("{account}", account),
                ("accounts/{id}", account),
                ("customers/{id}", customer),
                ("{shop}", shop),
                ("shops/{id}", "himal"),
                ("{chat}", chat),
                ("{number}", "101"),
                ("{reply}", &reply),
                ("replies/{id}", &reply),
                ("orders/{id}", order),
                ("forwards/{id}", forward),
                ("keys/{id}", made["id"].as_str().unwrap()),
            ];
            let is_theirs = |page: &str| THEIRS.iter().any(|it| page.contains(it));
            for (route, operations) in
                description["paths"].as_object().unwrap().iter().filter(|_| shop == "himal")
            {
                for (method, operation) in operations.as_object().unwrap() {
                    let body = match operation["operationId"].as_str().unwrap() {
                        "createReply" => {
                            json!({"account": account, "to": customer, "parts": [text("intruder")]})
                        }
                        "setHold" => json!({"account": account, "to": customer, "held": true}),
                        "createOrder" => {
                            json!({"shop": shop, "name": "X", "phone": "9800000002", "address": "Patan", "items": [{"product": "Dhaka Topi"}]})
                        }
                        _ if route.ends_with("orders/{id}") => json!({"status": "cancelled"}),
                        _ => json!({}),
                    };
                    let url = rig.url(&format!("{}?shop={shop}", filled(route, &values)));
                    let answer = rig
                        .http
                        .request(method.to_uppercase().parse().unwrap(), url)
                        .bearer_auth(key)
                        .json(&body)
                        .send()
                        .await
                        .unwrap();
                    let (status, said) = (answer.status().as_u16(), answer.text().await.unwrap());
                    let is_for_anyone = route.ends_with("/uploads")
                        || method == "get"
                            && ["/api/v1/accounts", "/api/v1/shops"].contains(&route.as_str());
                    assert!(
                        (is_for_anyone || [403, 404].contains(&status)) && !is_theirs(&said),
                        "{method} {route}: {status} {said}"
                    );
                }
            }
            for route in console.iter().filter(|it| {
                !it.ends_with("{shop}/") && !it.contains("sign-out") && !it.contains("privacy")
            }) {
                let path = format!("{}?account={account}&id={account}", filled(route, &values));
                let names_theirs = route.contains("{chat}")
                    || route.contains("{account}")
                    || path.contains("himal");
                shown_to_the_operator +=
                    usize::from(is_theirs(&operator.get(&path).await.text().await.unwrap()));
                for answer in [
                    client.get(&path).await,
                    client
                        .post(
                            &path,
                            &[("text", "intruder"), ("status", "cancelled"), ("id", account)],
                        )
                        .await,
                ] {
                    let status = answer.status().as_u16();
                    assert!(!names_theirs || [403, 404, 405].contains(&status), "{path}: {status}");
                    assert!(!is_theirs(&answer.text().await.unwrap()), "{path}");
                }
            }
        }
        let own = |path: &str| rig.http.get(rig.url(path)).bearer_auth(key).send();
        assert_eq!(own("/api/v1/accounts/4001/forwards").await.unwrap().status(), 200);
        assert_eq!(own("/metrics").await.unwrap().status(), 403);
        client.page("/accounts/4001/forwards").await;
        assert_eq!(
            rig.call("DELETE", &format!("/keys/{}", made["id"].as_str().unwrap()), &json!({}))
                .await
                .0,
            204
        );
        assert_eq!(own("/api/v1/accounts/4001/forwards").await.unwrap().status(), 401);
        assert!(!signing_in(&rig, key).send().await.unwrap().status().is_redirection());
    }
    assert!(shown_to_the_operator > 50, "{shown_to_the_operator}");
    assert_eq!(rig.get("/api/v1/orders").await, orders);
    assert!(!rig.all_replies("7").await.concat().contains("intruder"));
}

#[tokio::test]
async fn wrong_keys_slow_the_guesser_and_nobody_else() {
    let rig = Rig::with_shop().await;
    let ask = async |key: &str, from: &str| {
        rig.http
            .request(Method::GET, rig.url("/api/v1/orders"))
            .bearer_auth(key)
            .header("x-forwarded-for", from)
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    assert_eq!(ask(API_KEY, "192.0.2.1").await, 200);
    for from in ["192.0.2.1", "192.0.2.2"] {
        let mut statuses = Vec::new();
        for _ in 0..25 {
            statuses.push(ask("guess", from).await);
        }
        assert_eq!((statuses[0], statuses[24]), (401, 429));
    }
    assert_eq!(
        [
            ask(API_KEY, "192.0.2.1").await,
            ask(API_KEY, "192.0.2.2").await,
            ask(API_KEY, "192.0.2.3").await
        ],
        [200, 429, 200]
    );
}

#[tokio::test]
async fn a_bots_old_token_is_taken_for_the_stated_time_even_across_a_restart() {
    let mut rig = Rig::start("instant", "").await;
    let account =
        |token: &str| json!({"channel": "whatsapp", "token": token, "old_token_minutes": 30});
    rig.call("PUT", &format!("/accounts/{NUMBER}"), &account("number-token")).await;
    rig.meta.set_token(NUMBER, "new-token").unwrap();
    assert_eq!(rig.call("PUT", &format!("/accounts/{NUMBER}"), &account("new-token")).await.0, 200);
    let error = async |rig: &Rig| -> Value {
        let answer = rig
            .http
            .get(rig.url(&format!("/v26.0/{NUMBER}")))
            .bearer_auth("number-token")
            .send()
            .await
            .unwrap();
        answer.json::<Value>().await.unwrap()["error"]["code"].clone()
    };
    assert!(error(&rig).await.is_null());
    rig.restart().await;
    assert!(error(&rig).await.is_null());
    rig.clock.skip_ahead(Duration::from_mins(31));
    assert_eq!(error(&rig).await, 190);
}

#[tokio::test]
async fn a_removed_clients_key_does_not_reach_the_next_holder_of_its_id() {
    let mut rig = Rig::with_shop().await;
    let shop = json!({"name": "First"});
    rig.call("PUT", "/shops/third", &shop).await;
    let (_, made) = rig.call("POST", "/keys", &json!({"name": "first", "shops": ["third"]})).await;
    let orders = async |rig: &Rig| {
        let request = rig.http.get(rig.url("/api/v1/orders?shop=third"));
        request.bearer_auth(made["key"].as_str().unwrap()).send().await.unwrap().status()
    };
    assert_eq!(orders(&rig).await, 200);
    rig.call("DELETE", "/shops/third", &json!({})).await;
    rig.call("PUT", "/shops/third", &shop).await;
    assert_eq!(orders(&rig).await, 401);

    rig.restart().await;
    while orders(&rig).await != 429 {}
    assert_eq!(rig.call("GET", "/keys", &json!({})).await.0, 200, "the operator is locked out");
}
