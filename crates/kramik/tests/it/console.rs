//! The console through the real server. The stories that need a browser are in `console.cjs`.

use std::time::Duration;

use reqwest::Response;
use reqwest::header::SET_COOKIE;
use serde_json::Value;

use crate::browser;
use crate::rig::*;
use crate::signed_in::*;

/// The first Page answers for Himal. The other accounts have no shop.
const TWO_SHOPS: &str = "shop = 'himal'\n\
    [[shop]]\nid = 'himal'\nname = 'Himal Threads'\ncatalog = 'products.csv'\n\
    [[shop.delivery]]\ncharge = 100\ndays = '1-2'\n\
    [[shop]]\nid = 'tarai'\nname = 'Tarai Looms'\ncatalog = 'products.csv'\n";
const UNKNOWN: &str = "do you sponsor football teams";
/// For the user 7, made with Python's `hmac` under each of the rig's two app secrets.
const DELETION: &str = "UFL0Acsass-2ctZKR28c-a-eR4-iqteUTKNYYn1b4Xg.eyJhbGdvcml0aG0iOiJITUFDLVNIQTI1NiIsImlzc3VlZF9hdCI6MTI5MTgzNjgwMCwidXNlcl9pZCI6IjcifQ";
const DELETION_BY_OTHER_APP: &str = "Mb4giXEWpfD2amonlMTwfK79JkBuHGyuH2qWFsjmKeo.eyJhbGdvcml0aG0iOiJITUFDLVNIQTI1NiIsImlzc3VlZF9hdCI6MTI5MTgzNjgwMCwidXNlcl9pZCI6IjcifQ";

async fn place_order(rig: &Rig, customer: &str) {
    rig.ask(customer, "I want to order the dhaka topi").await;
    rig.ask(customer, "Sita Rai, 9800000001, naya baneshwor sankhamul").await;
    assert!(rig.ask(customer, "yes").await.contains("#101"));
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_owner_runs_the_shop_from_a_phone() {
    let mut rig = Rig::start("instant", TWO_SHOPS).await;
    let sheet = "name,price,stock\n=1+1 Steel Thermos,950,5\n";
    std::fs::write(rig.folder.path().join("products.csv"), sheet).unwrap();
    rig.restart().await;
    let (console, meta, folder) =
        (rig.url(""), rig.meta.url(), rig.folder.path().to_str().unwrap());
    let settings =
        [("CONSOLE", &*console), ("META", &meta), ("API_KEY", API_KEY), ("FOLDER", folder)];
    browser::run("console.cjs", &settings).await;
}

#[tokio::test]
async fn no_route_shows_or_changes_another_shops_data() {
    let rig = Rig::start("instant", TWO_SHOPS).await;
    place_order(&rig, "7").await;
    let operator = Visitor::with_key(&rig, API_KEY).await;
    let owner = Visitor::with_key(&rig, &operator.new_key("himal").await).await;
    let other = Visitor::with_key(&rig, &operator.new_key("tarai").await).await;
    let stranger = Visitor { rig: &rig, cookie: "kramik_session=op-0".into(), csrf: String::new() };
    let chat = owner.page("/shops/himal/inbox/1").await;
    let turn = format!("timings/1/{}", between(&chat, "/timings/1/", "\"").unwrap());

    let lists = ["inbox", "missed", "orders", "timings", "more"];
    let records = ["inbox/1", "inbox/1/erase", "orders/101", &turn];
    for path in lists.iter().chain(&records) {
        owner.page(&format!("/shops/himal/{path}")).await;
        assert_eq!(other.get(&format!("/shops/himal/{path}")).await.status(), 404, "{path}");
        assert_eq!(owner.get(&format!("/{path}")).await.status(), 404, "{path}");
        assert_eq!(stranger.get(&format!("/shops/himal/{path}")).await.status(), 303, "{path}");
    }
    for path in records {
        assert_eq!(other.get(&format!("/shops/tarai/{path}")).await.status(), 404, "{path}");
    }
    for path in lists {
        let page = other.page(&format!("/shops/tarai/{path}")).await;
        assert!(!["Himal", "Sita Rai", "Topi"].iter().any(|word| page.contains(word)), "{path}");
    }
    let fields = [
        ("held", "true"),
        ("text", "hi"),
        ("nonce", "1"),
        ("was", "placed"),
        ("status", "cancelled"),
        ("ids", "1"),
        ("format", "csv"),
        ("columns", "plain"),
        ("only_new", "false"),
        ("shop", "himal"),
        ("name", "Me"),
    ];
    let sheet = other.post("/shops/tarai/orders/export", &fields).await.text().await.unwrap();
    assert_eq!(sheet, "");
    assert_eq!(other.post("/logins", &fields).await.status(), 404);
    for path in
        ["orders/export", "missed", "orders/101", "inbox/1/hold", "inbox/1/reply", "inbox/1/erase"]
    {
        let mut scopes = vec!["/shops/himal"];
        scopes.extend(path.starts_with("inbox").then_some(""));
        scopes.extend(path.contains('1').then_some("/shops/tarai"));
        for scope in scopes {
            assert_eq!(
                other.post(&format!("{scope}/{path}"), &fields).await.status(),
                404,
                "{path}"
            );
        }
        let path = format!("/shops/himal/{path}");
        let with_others_token =
            Visitor { rig: &rig, cookie: owner.cookie.clone(), csrf: other.csrf.clone() };
        assert_eq!(with_others_token.post(&path, &fields).await.status(), 403, "{path}");
        let from_elsewhere = owner.form(&path, &fields).header("sec-fetch-site", "same-site");
        assert_eq!(from_elsewhere.send().await.unwrap().status(), 403, "{path}");
        assert!(owner.post(&path, &fields).await.status().as_u16() < 400, "{path}");
    }
}

#[tokio::test]
async fn an_account_given_to_another_shop_shows_its_owner_nothing_of_the_earlier_one() {
    let mut rig = Rig::start("instant", TWO_SHOPS).await;
    place_order(&rig, "7").await;
    rig.ask("8", "I want to order the dhaka topi").await;
    rig.ask("8", "Ram Thapa, 9800000002, patan dhoka").await;
    rig.extra = TWO_SHOPS.replacen("shop = 'himal'", "shop = 'tarai'", 1);
    rig.restart().await;
    assert!(rig.ask("7", "denim jacket price").await.contains("3,100"));
    let afresh = rig.ask("8", "I want to order the dhaka topi").await;
    assert!(afresh.contains("your name"), "{afresh}");

    let operator = Visitor::with_key(&rig, API_KEY).await;
    let owner = Visitor::with_key(&rig, &operator.new_key("tarai").await).await;
    let earlier = operator.page("/inbox/1").await;
    let reply = between(&earlier, "/timings/1/", "\"").unwrap();
    for path in ["inbox", "inbox/3", "inbox/4", "timings", "orders", "missed"] {
        let page = owner.page(&format!("/shops/tarai/{path}")).await;
        for word in ["Sita Rai", "Ram Thapa", "sankhamul", "/inbox/1", "/inbox/2", "/timings/1/"] {
            assert!(!page.contains(word), "{word} in {path}");
        }
    }
    let turns = [format!("timings/1/{reply}"), format!("timings/3/{reply}")];
    for path in ["inbox/1", "inbox/1/erase", &turns[0], &turns[1]] {
        assert_eq!(owner.get(&format!("/shops/tarai/{path}")).await.status(), 404, "{path}");
    }
    let fields = [("held", "true"), ("text", "hi"), ("nonce", "1")];
    for action in ["hold", "reply", "erase"] {
        let path = format!("/shops/tarai/inbox/1/{action}");
        assert_eq!(owner.post(&path, &fields).await.status(), 404, "{path}");
    }

    // The operator reads the earlier chat, but a reply from it would land in the later one.
    assert!(earlier.contains("Sita Rai") && operator.page("/inbox").await.contains("/inbox/1"));
    for path in ["/inbox/1/hold", "/inbox/1/reply"] {
        assert_eq!(operator.post(path, &fields).await.status(), 400, "{path}");
    }
    let deletion = rig.http.post(rig.url("/data-deletion")).form(&[("signed_request", DELETION)]);
    assert_eq!(deletion.send().await.unwrap().status(), 200);
    assert_eq!(rig.get("/api/v1/orders").await["orders"][0]["phone"], "");
}

#[tokio::test]
async fn an_owner_downloads_an_export_again_and_another_shops_owner_cannot() {
    let rig = Rig::start("instant", TWO_SHOPS).await;
    place_order(&rig, "7").await;
    let operator = Visitor::with_key(&rig, API_KEY).await;
    let owner = Visitor::with_key(&rig, &operator.new_key("himal").await).await;
    let other = Visitor::with_key(&rig, &operator.new_key("tarai").await).await;
    let fields = |which| [("format", "csv"), ("columns", "name"), ("only_new", which)];
    let first = owner.post("/shops/himal/orders/export", &fields("true")).await;
    let first = first.text().await.unwrap();
    assert!(first.contains("Sita Rai"));

    let page = owner.page("/shops/himal/orders").await;
    let batch = between(&page, r#"<option value="exp_"#, "\"").expect("the batch is offered");
    let batch = format!("exp_{batch}");
    let again = owner.post("/shops/himal/orders/export", &fields(&batch)).await;
    assert_eq!(again.text().await.unwrap(), first);
    assert!(!other.page("/shops/tarai/orders").await.contains(&batch));
    assert_eq!(other.post("/shops/tarai/orders/export", &fields(&batch)).await.status(), 404);
}

#[tokio::test]
async fn orders_that_the_first_file_cannot_hold_are_offered_as_a_second_part() {
    let rig = Rig::start("instant", TWO_SHOPS).await;
    crate::orders::store_20_001_ready_orders(&rig);
    let operator = Visitor::with_key(&rig, API_KEY).await;
    let page = operator.page("/shops/himal/orders").await;
    assert!(page.contains(r#"<option value="20000">All of them, part 2<"#));
    let fields = [("format", "csv"), ("columns", "number"), ("only_new", "20000")];
    let file = operator.post("/shops/himal/orders/export", &fields).await.text().await.unwrap();
    assert_eq!(file.lines().skip(1).collect::<Vec<_>>(), ["20001"]);
}

#[tokio::test]
async fn guessing_slows_only_the_guesser_and_never_an_owner() {
    let rig = Rig::with_shop().await;
    let owners_key = Visitor::with_key(&rig, API_KEY).await.new_key("himal").await;
    let from = async |address: &str, key: &str| {
        signing_in(&rig, key).header("x-forwarded-for", address).send().await.unwrap().status()
    };
    for _ in 0..5 {
        assert_eq!(from("192.0.2.1", "wrong").await, 403);
    }
    assert_eq!(from("192.0.2.1", API_KEY).await, 429);
    assert_eq!(from("192.0.2.1", &owners_key.to_uppercase().replace('-', " ")).await, 303);
    assert_eq!(from("192.0.2.2", API_KEY).await, 303);
    rig.clock.skip_ahead(Duration::from_secs(30));
    assert_eq!(from("192.0.2.1", API_KEY).await, 303);

    let behind_https = signing_in(&rig, API_KEY).header("origin", "https://shop.example");
    let answer = behind_https.header("host", "shop.example").send().await.unwrap();
    let cookie = answer.headers()[SET_COOKIE].to_str().unwrap();
    assert!(cookie.ends_with("; HttpOnly; SameSite=Lax; Secure"), "{cookie}");
    assert_eq!(answer.headers()["cache-control"], "no-store");
    let from_elsewhere = signing_in(&rig, API_KEY).header("origin", "https://other.example");
    assert_eq!(from_elsewhere.send().await.unwrap().status(), 403);
}

#[tokio::test]
async fn metas_deletion_request_erases_that_customer_from_every_table() {
    let mut rig = Rig::start("instant", TWO_SHOPS).await;
    rig.ask("7", UNKNOWN).await;
    place_order(&rig, "7").await;
    rig.ask("8", "denim jacket price").await;
    let id = rig.reply("7", serde_json::json!([text("Thanks, Sita Rai")])).await;
    rig.outcome(&id).await;
    // So that no echo is still on its way.
    rig.restart().await;
    let personal = ["Sita Rai", "9800000001", "sankhamul", "football", r#"{"customer":"7"}"#];
    let stored = || {
        let (database, mut all) = (
            rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap(),
            String::new(),
        );
        let mut tables =
            database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
        for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap() {
            let mut select =
                database.prepare(&format!("SELECT * FROM {}", table.unwrap())).unwrap();
            let (width, mut rows) = (select.column_count(), select.query([]).unwrap());
            while let Some(row) = rows.next().unwrap() {
                all.extend((0..width).filter_map(|column| row.get::<_, String>(column).ok()));
            }
        }
        all
    };
    let request = async |signed: &str| {
        rig.http
            .post(rig.url("/data-deletion"))
            .form(&[("signed_request", signed)])
            .send()
            .await
            .unwrap()
    };
    let status_page = async |answer: Response| {
        let answer: Value = answer.json().await.unwrap();
        let (url, code) =
            (answer["url"].as_str().unwrap(), answer["confirmation_code"].as_str().unwrap());
        assert!(url.ends_with(code) && code.chars().all(char::is_alphanumeric));
        assert_eq!(rig.http.get(format!("{url}0")).send().await.unwrap().status(), 404);
        rig.http.get(url).send().await.unwrap().text().await.unwrap()
    };

    assert_eq!(request(&format!("AAAA{}", &DELETION[4..])).await.status(), 401);
    assert!(status_page(request(DELETION_BY_OTHER_APP).await).await.contains("nothing was stored"));
    personal.iter().for_each(|word| assert!(stored().contains(word), "{word}"));
    assert!(status_page(request(DELETION).await).await.contains("was erased"));
    personal.iter().for_each(|word| assert!(!stored().contains(word), "{word}"));
    assert!(stored().contains("denim jacket price"));
    assert_eq!(rig.get("/api/v1/orders").await["orders"][0]["total"], "750.00");
    assert!(rig.ask("7", "denim jacket price").await.contains("3,100"));
}

#[tokio::test]
async fn paging_back_shows_every_message_once() {
    let rig = Rig::start("instant", "").await;
    for count in 0..70 {
        rig.post_events(&[rig.text("7", &format!("m{count}"), &format!("[asked {count}]"))]).await;
        rig.reply("7", serde_json::json!([text(&format!("[said {count}]"))])).await;
    }
    rig.screen(PAGE, "7", 70).await;
    let operator = Visitor::with_key(&rig, API_KEY).await;
    let mut pages = vec![operator.page("/inbox/1").await];
    while let Some(query) = between(&pages[0], "href=\"?entry=", "\"") {
        let path = format!("/inbox/1?entry={}", query.replace("&amp;", "&"));
        pages.insert(0, operator.page(&path).await);
    }
    assert!(pages.len() > 1);
    let all = pages.concat();
    for words in (0..70).flat_map(|count| [format!("[asked {count}]"), format!("[said {count}]")]) {
        assert_eq!(all.matches(&words).count(), 1, "{words}");
    }
}

#[tokio::test]
async fn turns_reach_the_timings_the_metrics_and_the_missed_questions() {
    let rig = Rig::start("instant", SHOP_WITHOUT_CARDS).await;
    rig.server().upload_photos().await;
    // Long enough that the file is looked at again, which is no miss.
    rig.clock.skip_ahead(Duration::from_secs(3));
    rig.ask("7", "dhaka topi photo").await;
    rig.ask("8", UNKNOWN).await;
    rig.ask("9", UNKNOWN).await;
    let operator = Visitor::with_key(&rig, API_KEY).await;
    let timings = operator.page("/shops/himal/timings").await;
    for words in ["1 of 3 replies", "1 of 1 with media", "Webhook lag", "left to the owner"] {
        assert!(timings.contains(words), "{words}");
    }
    let missed = operator.page("/shops/himal/missed").await;
    assert!(
        missed.contains("Asked 2 times") && missed.contains("answers?question=do%20you%20sponsor")
    );
    operator.post("/shops/himal/missed", &[("ids", "2 1")]).await;
    assert!(operator.page("/shops/himal/missed").await.contains("Nothing was missed"));
    for name in ["webhook_lag", "thinking", "customer_wait"] {
        let line = format!("kramik_{name}_seconds_count{{channel=\"messenger\",kind=\"text\"}} 2");
        eventually(async || rig.metrics().await.contains(&line).then_some(())).await;
    }
}
