//! The console's forms, also when they are sent twice or from a stale page.

use reqwest::header::COOKIE;
use reqwest::multipart::{Form, Part};
use serde_json::json;

use crate::management::{ask, new_order, with_stored_shop};
use crate::rig::*;
use crate::signed_in::{Visitor, between, client, said};

#[tokio::test]
async fn each_order_form_is_safe_to_send_twice_and_a_stale_one_overwrites_nothing() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let mut owner = Visitor::with_key(&rig, API_KEY).await;
    let buyer = [("name", "Sita Rai"), ("phone", "९८००००००००"), ("address", "Patan")];
    let order = [&buyer[..], &[("item0", "kurta l"), ("quantity0", "2")]].concat();
    let twice = async |owner: &Visitor<'_>, path: &str, fields: &[(&str, &str)]| {
        let path = format!("/shops/kala/orders/{path}");
        let (first, second) =
            tokio::join!(owner.outcome(&path, fields), owner.outcome(&path, fields));
        assert_eq!((&first, &first), (&second, &owner.outcome(&path, fields).await));
        first
    };
    assert_eq!(twice(&owner, "new", &order).await, "Order #101 is saved, for Rs. 3,100.");
    assert_eq!(
        twice(&owner, "101", &[("was", "placed"), ("status", "confirmed")]).await,
        "Order #101 is confirmed."
    );
    let export = [("format", "csv"), ("columns", "plain"), ("only_new", "true")];
    assert!(twice(&owner, "export", &export).await.contains("Sita Rai"));
    let page = owner.open("/shops/kala/orders/101/edit").await;
    assert!(twice(&owner, "export", &export).await.starts_with("There is nothing new"));

    let version = between(&page, r#"name="version" value=""#, "\"").unwrap();
    let variant = between(&page, r#"name="variant0" value=""#, "\"").unwrap();
    let lines = [
        ("version", version),
        ("product0", "kurta"),
        ("variant0", variant),
        ("kept0", "1"),
        ("item0", "Shawl"),
        ("quantity0", "1"),
    ];
    let edited = twice(&owner, "101/edit", &[&buyer[..], &lines].concat()).await;
    assert!(edited.contains("Rs. 2,500") && edited.contains("tell the courier"), "{edited}");

    let payment = |paid| [("was", "confirmed"), ("was_paid", "0"), ("paid", paid)];
    assert!(twice(&owner, "101", &payment("500")).await.contains("Rs. 500 paid"));
    assert!(
        twice(&owner, "101", &payment("100"))
            .await
            .contains("was not changed: Rs. 500 has been marked")
    );
    twice(&owner, "101", &[("was", "confirmed"), ("status", "cancelled")]).await;
    assert_eq!(
        twice(&owner, "101/undo", &[("was", "cancelled")]).await,
        "Order #101 is confirmed."
    );
    assert_eq!(rig.get("/api/v1/orders").await["orders"].as_array().unwrap().len(), 1);
    assert_eq!(owner.new_key("kala").await, owner.new_key("kala").await);

    let refused = owner
        .outcome(
            "/shops/kala/orders/new",
            &[&buyer[..], &[("item0", "kurta"), ("quantity0", "1")]].concat(),
        )
        .await;
    assert!(refused.contains("fits several items") && refused.contains(r#"value="Sita Rai""#));
}

#[tokio::test]
async fn settings_change_at_once_and_a_refusal_keeps_what_was_typed() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let owner = Visitor::with_key(&rig, API_KEY).await;
    let version =
        between(&owner.page("/shops/kala/settings/shop").await, r#"name="version" value=""#, "\"")
            .unwrap()
            .to_owned();
    let save = async |hours, zone| {
        owner
            .outcome(
                "/shops/kala/settings/shop",
                &[
                    ("version", &version),
                    ("name", "Kala"),
                    ("info.hours", hours),
                    ("timezone", zone),
                ],
            )
            .await
    };
    let refused = save("10 to 7", "Mars").await;
    assert!(refused.contains("is not a time zone") && refused.contains(">10 to 7<"));
    assert_eq!([save("10 to 7", "").await, save("10 to 7", "").await], ["Saved."; 2]);
    assert!(save("never", "").await.contains("have changed since"));
    assert!(ask(&rig, "9779800000001", "opening hours?").await.contains("10 to 7"));

    let zones = [
        ("rows", "2"),
        ("places.0", "Pokhara, Butwal"),
        ("charge.0", "Rs. १५०"),
        ("cod.0", "on"),
        ("cod.1", "on"),
    ];
    assert_eq!(owner.outcome("/shops/kala/settings/delivery", &zones).await, "Saved.");
    assert_eq!(rig.call("POST", "/orders", &new_order("Butwal")).await.1["total"], "3150.00");
    assert!(!owner.page("/shops/kala/settings/alerts").await.contains("127.0.0.1"));
}

#[tokio::test]
async fn a_product_with_a_photo_is_sold_and_another_shop_cannot_name_that_photo() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let owner = Visitor::with_key(&rig, API_KEY).await;
    for _ in 0..2 {
        let fields = [
            ("csrf", &*owner.csrf),
            ("name", "Pashmina"),
            ("price", "4,000"),
            ("option0", "Colour"),
            ("values0", "Red, Blue"),
        ];
        let form = fields
            .iter()
            .fold(Form::new(), |form, (name, value)| form.text(*name, value.to_string()));
        let form = form.part("photos", Part::bytes(PICTURE).file_name("IMG_1.png"));
        let request =
            client().post(rig.url("/shops/kala/catalogue/product")).header(COOKIE, &owner.cookie);
        assert_eq!(said(request.multipart(form).send().await.unwrap()).await, "Pashmina is saved.");
    }
    rig.meta.customer_says(NUMBER, "9779800000001", "red pashmina photo").unwrap();
    let screen = rig.screen(NUMBER, "9779800000001", 1).await.summary();
    assert!(screen[0].starts_with('['), "{screen:?}");
    assert!(ask(&rig, "9779800000002", "blue pashmina price").await.contains("4,000"));

    let page = owner.page("/shops/kala/catalogue/product?id=pashmina").await;
    let photo = between(&page, r#"name="photo0" value=""#, "\"").unwrap();
    assert_eq!(
        rig.call("PUT", "/shops/other", &json!({"name": "Other", "info": {"size_chart": photo}}))
            .await
            .0,
        400
    );
    assert_eq!(rig.call("PUT", "/shops/other", &json!({"name": "Other"})).await.0, 200);
    owner
        .post(
            "/shops/other/catalogue/product",
            &[("name", "Copy"), ("price", "1"), ("photo0", photo), ("photo1", "kramik.db")],
        )
        .await;
    assert!(!owner.page("/shops/other/catalogue/product?id=copy").await.contains("photo0"));
    assert_eq!(owner.get("/shops/other/catalogue/photo?at=kramik.db").await.status(), 404);
}

#[tokio::test]
async fn what_is_taught_matches_and_an_answer_about_one_product_is_not_given_for_another() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let owner = Visitor::with_key(&rig, API_KEY).await;
    for (at, alias) in ["tiktok wala", "305"].into_iter().enumerate() {
        owner
            .post(
                "/shops/kala/answers",
                &[("action", "add_alias"), ("alias", alias), ("product", "shawl")],
            )
            .await;
        assert!(
            ask(&rig, &format!("977980000001{at}"), &format!("{alias} kati?"))
                .await
                .contains("900"),
            "{alias}"
        );
    }
    owner
        .post(
            "/shops/kala/answers",
            &[
                ("action", "save_faq"),
                ("question", "handmade"),
                ("answer", "Yes, by hand."),
                ("product", "shawl"),
            ],
        )
        .await;
    assert!(ask(&rig, "9779800000002", "is the shawl handmade?").await.contains("by hand"));
    assert!(!ask(&rig, "9779800000003", "is the kurta handmade?").await.contains("by hand"));
}

#[tokio::test]
async fn needs_you_lasts_until_the_owner_comes_and_the_hand_back_command_is_not_sent() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let (owner, customer) = (Visitor::with_key(&rig, API_KEY).await, "9779800000001");
    ask(&rig, customer, "kurta ko warranty kati cha?").await;
    ask(&rig, customer, "shawl price").await;
    let inbox = owner.page("/shops/kala/inbox?q=Warranty").await;
    assert!(
        inbox.contains("Needs you")
            && owner.page("/shops/kala/inbox?q=nothing").await.contains("Nothing found")
    );
    assert!(owner.page("/shops/kala/missed").await.contains("warranty"));

    let chat = format!(
        "/shops/kala/inbox/{}",
        between(&inbox, r#"href="/shops/kala/inbox/"#, "\"").unwrap()
    );
    owner.post(&format!("{chat}/reply"), &[("text", "/bot"), ("nonce", "1")]).await;
    assert!(!owner.page("/shops/kala/inbox").await.contains("Needs you"));
    assert!(ask(&rig, customer, "shawl price").await.contains("900"));
}

#[tokio::test]
async fn erased_words_leave_the_database_files() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let (owner, customer) = (Visitor::with_key(&rig, API_KEY).await, "9779800000077");
    ask(&rig, customer, "I want to order the shawl").await;
    ask(&rig, customer, "Zarina Quereshi, 9800000066, naya baneshwor xylophone galli").await;
    ask(&rig, customer, "yes").await;
    let is_stored = || {
        let files = ["kramik.db", "kramik.db-wal"]
            .map(|it| std::fs::read(rig.folder.path().join(it)).unwrap_or_default());
        let bytes = String::from_utf8_lossy(&files.concat()).into_owned();
        ["Quereshi", "9800000066", "9800000077", "xylophone"].iter().any(|it| bytes.contains(it))
    };
    assert!(is_stored());

    for _ in 0..2 {
        assert_eq!(
            owner.outcome("/shops/kala/inbox/1/erase", &[]).await,
            "The customer's data is erased."
        );
    }
    eventually(async || (!is_stored()).then_some(())).await;
}

#[tokio::test]
async fn sales_count_what_was_ordered_and_what_was_missed_in_either_language() {
    let (rig, _host, _) = with_stored_shop(json!({})).await;
    let owner = Visitor::with_key(&rig, API_KEY).await;
    let mut order = new_order("Patan");
    order["items"] = json!([{"product": "Shawl", "quantity": 2}]);
    rig.call("POST", "/orders", &order).await;
    ask(&rig, "9779800000001", "shawl cha?").await;

    let page = owner.page("/shops/kala/sales").await;
    assert!(page.contains("Rs. 1,900") && page.matches(">Shawl<").count() == 2, "{page}");
    assert!(owner.page("/shops/kala/orders?q=sita+patan").await.contains("#101"));
    let nepali = Visitor {
        cookie: format!("{}; kramik_language=ne", owner.cookie),
        csrf: String::new(),
        rig: &rig,
    };
    assert!(nepali.page("/shops/kala/sales").await.contains("यो महिना"));
}

#[tokio::test]
async fn a_subscribed_phone_gets_a_push_for_a_new_order() {
    let (rig, host, _) = with_stored_shop(json!({})).await;
    let (owner, endpoint) = (Visitor::with_key(&rig, API_KEY).await, format!("{}/push", host.url));
    // The browser's keys in RFC 8291's example.
    let key =
        "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4";
    let said = owner
        .outcome(
            "/shops/kala/push",
            &[("endpoint", &endpoint), ("p256dh", key), ("auth", "BTBZMqHH6r4Tts7J_aSIgg")],
        )
        .await;
    assert_eq!(said, "Notifications are on for this phone.");
    rig.call("POST", "/orders", &new_order("Patan")).await;

    let visits = host.wait_for(|visits| visits.iter().any(|it| it.path == "/push")).await;
    let push = visits.iter().find(|it| it.path == "/push").unwrap();
    assert_eq!(push.headers["content-encoding"], "aes128gcm");
    assert!(push.headers["authorization"].as_bytes().starts_with(b"vapid t="));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn neither_a_check_up_nor_a_photos_name_drops_the_lock_on_the_database() {
    use std::os::unix::fs::MetadataExt;
    let mut rig = Rig::with_shop().await;
    std::fs::write(rig.folder.path().join("products.csv"), "name,price,photo\nTopi,650,kramik.db")
        .unwrap();
    rig.restart().await;
    rig.ask("7", "topi photo").await;
    let file = format!(":{} ", rig.folder.path().join("kramik.db").metadata().unwrap().ino());
    Visitor::with_key(&rig, API_KEY).await.page("/shops/himal/checkup").await;
    // The list is read in pieces while other tests change it, so one reading can miss a line.
    eventually(async || std::fs::read_to_string("/proc/locks").unwrap().find(&file)).await;
}

#[tokio::test]
async fn an_order_from_a_chat_is_told_to_its_customer_and_saved_once_after_back() {
    let rig = Rig::with_shop().await;
    rig.ask("7", "I want to order the dhaka topi").await;
    let owner = Visitor::with_key(&rig, API_KEY).await;
    let form = [
        ("item0", "Dhaka Topi"),
        ("quantity0", "1"),
        ("name", "Sita"),
        ("phone", "9800000001"),
        ("address", "Patan"),
    ];
    for _ in 0..2 {
        owner.post("/shops/himal/inbox/1/order", &form).await;
    }
    assert_eq!(rig.get("/api/v1/orders").await["orders"].as_array().unwrap().len(), 1);
    let told = rig.screen(PAGE, "7", 2).await.summary().pop().unwrap();
    assert!(told.starts_with("Order #101 is placed: Dhaka Topi x 1."), "{told}");
    assert!(owner.page("/shops/himal/orders?q=%2B977+980-0000001").await.contains("#101"));
}

#[tokio::test]
async fn a_customer_who_waits_for_the_owners_next_reply_is_marked_and_then_reported() {
    let (mut rig, alerts) = (Rig::with_shop().await, crate::host::Host::start(|_| ()).await);
    rig.reload(&format!("{SHOP}alerts.webhook = '{}'", alerts.url)).await.unwrap();
    let owner = Visitor::with_key(&rig, API_KEY).await;
    for (customer, text) in [("8", "ok thanks"), ("7", "topi order garne")] {
        rig.ask(customer, "Dhaka Topi price?").await;
        rig.call("POST", "/holds", &json!({"account": PAGE, "to": customer, "held": true})).await;
        rig.post_events(&[rig.text(customer, customer, text)]).await;
    }
    let marks = async || owner.page("/shops/himal/inbox").await.matches("Needs you").count();
    assert_eq!(eventually(async || Some(marks().await).filter(|&it| it > 0)).await, 1);
    rig.clock.skip_ahead(std::time::Duration::from_mins(6));
    let alert = alerts.wait_for(|it| !it.is_empty()).await[0].json();
    assert_eq!((&alert["kind"], &alert["customer"]), (&json!("person_needed"), &json!("7")));
}
