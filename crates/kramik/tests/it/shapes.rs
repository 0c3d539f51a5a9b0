//! What customers really send, from the simulator's webhook to the shop's answer.

use kramik_sim::Screen;
use serde_json::{Value, json};

use crate::host::Host;
use crate::rig::*;
use crate::whatsapp::PHONE;

const CHANNELS: [&str; 3] = [PAGE, INSTAGRAM_LOGIN, NUMBER];
const DETAILS: &str = "Maya Lo, 9800000001, kalanki chowk";
const TOPI: &str = "Dhaka Topi ko price";
const JACKET: &str = "Denim Jacket ko price";

struct Shop {
    rig: Rig,
    owner: Host,
}

struct Customer<'a> {
    rig: &'a Rig,
    account: &'a str,
    id: String,
}

impl Shop {
    async fn open() -> Self {
        let owner = Host::start(|_| ()).await;
        let settings = format!(
            "{WHATSAPP}{SHOP}[shop.alerts]\nwebhook = '{}'\n[shop.posts]\n77 = 'denim-jacket'\n",
            owner.url
        );
        Self { rig: Rig::start("instant", &settings).await, owner }
    }

    /// A new customer, who has just been answered about the topi.
    async fn customer<'a>(&'a self, account: &'a str, number: u8, opening: &str) -> Customer<'a> {
        let customer = Customer { rig: &self.rig, account, id: format!("{PHONE}{number}") };
        customer.say(opening).await;
        customer
    }

    async fn last_order(&self) -> Value {
        let orders = self.rig.get("/api/v1/orders?shop=himal").await;
        orders["orders"].as_array().unwrap().last().unwrap().clone()
    }

    async fn alert_with(&self, words: &str) {
        let has_words =
            |visit: &crate::host::Visit| String::from_utf8_lossy(&visit.body).contains(words);
        self.owner.wait_for(|visits| visits.iter().any(has_words)).await;
    }
}

impl Customer<'_> {
    fn screen(&self) -> Screen {
        self.rig.meta.screen(self.account, &self.id)
    }

    /// The ids of the customer's last message and of the shop's.
    fn last_ids(&self) -> [String; 2] {
        let bubbles = self.screen().bubbles;
        let last = |is_own| {
            let mut all = bubbles.iter().rev();
            all.find(|it| (it.author == kramik_sim::Author::Customer) == is_own)
                .unwrap()
                .message_id
                .clone()
        };
        [last(true), last(false)]
    }

    fn post(&self, shape: Value) {
        let shape = serde_json::from_value(shape).unwrap();
        let send = |model: &mut kramik_sim::Model, now| {
            model.send_shape(now, self.account, &self.id, &shape)
        };
        self.rig.meta.with_model(send).unwrap();
    }

    /// The first answer after `act`, which is the next one that the shop gives.
    async fn answer_to(&self, act: impl FnOnce()) -> String {
        let before = self.screen().received().count();
        act();
        let screen = self.rig.screen(self.account, &self.id, before + 1).await;
        screen.received().nth(before).unwrap().text.clone().unwrap_or_default()
    }

    async fn send(&self, shape: Value) -> String {
        self.answer_to(|| self.post(shape)).await
    }

    async fn say(&self, text: &str) -> String {
        self.answer_to(|| drop(self.rig.meta.customer_says(self.account, &self.id, text))).await
    }
}

#[track_caller]
fn assert_has(answer: String, words: &str) {
    assert!(answer.contains(words), "{answer:?} lacks {words:?}");
}

#[track_caller]
fn assert_no_price(answer: String) {
    assert!(!answer.contains("Rs."), "{answer}");
}

#[tokio::test]
async fn this_means_the_quoted_messages_product() {
    let shop = Shop::open().await;
    for account in CHANNELS {
        let customer = shop.customer(account, 1, "denim jacket kati ho?").await;
        let quote =
            |message: &str, text| json!({"kind": "quote", "message": message, "text": text});
        for earlier in customer.last_ids() {
            customer.say("dhaka topi kati ho?").await;
            assert_has(customer.send(quote(&earlier, "yo kati ho?")).await, JACKET);
        }
        assert_no_price(customer.send(quote("of-the-owner", "yo kati ho?")).await);

        let buyer = shop.customer(account, 2, "dhaka topi kati ho?").await;
        let [_, about_topi] = buyer.last_ids();
        buyer.say("fleece hoodie black L euta order garne").await;
        let answer = buyer.send(quote(&about_topi, "yo pani 2 ota order garne")).await;
        assert!(answer.contains("(Black L) x 1") && answer.contains("Dhaka Topi x 2"), "{answer}");
    }
}

#[tokio::test]
async fn a_share_gives_its_own_product_or_none() {
    let shop = Shop::open().await;
    let link =
        |url| json!({"kind": "link", "url": url, "title": "Himal Threads", "text": "yo kati?"});
    let shapes = [
        (INSTAGRAM_LOGIN, json!({"kind": "post", "id": "77", "title": "New stock!"}), true),
        (PAGE, json!({"kind": "post", "id": "77", "title": "New stock!"}), true),
        (INSTAGRAM_LOGIN, json!({"kind": "story", "id": "77"}), true),
        (INSTAGRAM_LOGIN, json!({"kind": "story", "id": "78"}), false),
        (PAGE, json!({"kind": "reel", "id": "78", "title": "Denim Jacket is back #ootd"}), true),
        (INSTAGRAM_LOGIN, json!({"kind": "view-once"}), false),
        (NUMBER, json!({"kind": "view-once"}), false),
        (PAGE, json!({"kind": "product", "id": "denim-jacket", "title": "Jacket"}), true),
        (PAGE, json!({"kind": "product", "id": "gone", "title": "Denim Jacket"}), true),
        (NUMBER, json!({"kind": "product", "id": "denim-jacket", "title": "yesko price?"}), true),
        (NUMBER, json!({"kind": "product", "id": "gone", "title": "yesko price?"}), false),
        (NUMBER, link("https://shop.example/products/denim-jacket?x=1"), true),
        (NUMBER, link("https://shop.example/p/4471"), false),
        (PAGE, link("https://shop.example/p/4471"), false),
    ];
    let shop = &shop;
    let play = |((account, shape, is_jacket), number): ((_, Value, bool), u8)| async move {
        let customer = shop.customer(account, number, "dhaka topi kati ho?").await;
        for answer in [customer.send(shape.clone()).await, customer.say("yo kati?").await] {
            assert_eq!(
                (answer.contains(JACKET), answer.contains("Rs.")),
                (is_jacket, is_jacket),
                "{shape}: {answer}"
            );
        }
    };
    futures_util::future::join_all(shapes.into_iter().zip(0..).map(play)).await;
}

#[tokio::test]
async fn an_edit_changes_the_order_and_brings_a_new_summary() {
    let shop = Shop::open().await;
    for account in CHANNELS {
        let customer = shop.customer(account, 1, "fleece hoodie black L euta order garne").await;
        let [goods, _] = customer.last_ids();
        customer.say(DETAILS).await;
        let [details, _] = customer.last_ids();
        let edit = |message: &str, text| json!({"kind": "edit", "message": message, "text": text});
        let new_details = "Mira Lo, 9800000002, balkhu chowk";
        assert_has(customer.send(edit(&details, new_details)).await, "Mira Lo, 9800000002");
        customer.send(edit(&goods, "dhaka topi 2 ota order garne")).await;
        assert_has(customer.say("ok").await, "#");
        let order = shop.last_order().await;
        assert_eq!(
            [&order["phone"], &order["address"], &order["total"]],
            ["9800000002", "balkhu chowk", "1300.00"]
        );

        customer.send(edit(&details, "Mira Lo, 9800000003, balkhu chowk")).await;
        shop.alert_with(&format!("edited a message of order #{}", order["number"])).await;
    }
}

#[tokio::test]
async fn a_revoked_message_and_its_edits_are_erased_without_a_word() {
    let shop = Shop::open().await;
    let customer = shop.customer(NUMBER, 1, "secret: denim jacket kati ho?").await;
    let [id, _] = customer.last_ids();
    customer.send(json!({"kind": "edit", "message": id, "text": "secret: hoodie kati ho?"})).await;
    customer.post(json!({"kind": "unsend", "message": id}));
    customer.post(json!({"kind": "group", "text": "denim jacket kati ho?"}));
    assert_has(customer.say("dhaka topi kati ho?").await, TOPI);
    let database = rusqlite::Connection::open(shop.rig.folder.path().join("kramik.db")).unwrap();
    let count = |words: &str| -> u32 {
        let select = "SELECT count(*) FROM inbox WHERE instr(entry_json || coalesce(body, ''), ?1)";
        database.query_row(select, [words], |row| row.get(0)).unwrap()
    };
    assert_eq!((count("secret"), count("group_id"), shop.owner.visits().len()), (0, 1, 0));
}

#[tokio::test]
async fn a_cart_a_contact_and_a_pin_make_an_order_at_the_sheets_prices() {
    let shop = Shop::open().await;
    let customer = shop.customer(NUMBER, 1, "denim jacket kati ho?").await;
    let cart = json!({"kind": "cart", "items": [["dhaka-topi", 2]]});
    for _ in 0..2 {
        assert_has(customer.send(cart.clone()).await, "Dhaka Topi x 2");
    }
    customer.send(json!({"kind": "contact", "name": "Maya Lo", "phone": "+977 980-0000003"})).await;
    let mut pin = json!({"kind": "location", "latitude": 27.69, "longitude": 85.28});
    assert_has(customer.send(pin.clone()).await, "pin");
    (pin["name"], pin["address"]) = ("Bus park".into(), "Kalanki, Kathmandu 44600".into());
    customer.send(pin).await;
    customer.say("ok").await;
    let order = shop.last_order().await;
    assert_eq!(
        [&order["name"], &order["phone"], &order["address"], &order["total"]],
        ["Maya Lo", "9800000003", "Bus park, Kalanki, Kathmandu 44600", "1300.00"]
    );

    let unknown = json!({"kind": "cart", "items": [["dhaka-topi", 1], ["sku-9", 3]]});
    assert_no_price(customer.send(unknown).await);
    shop.alert_with("sku-9 x 3").await;
}

#[tokio::test]
async fn a_form_gives_details_at_checkout_and_otherwise_goes_to_the_owner() {
    let shop = Shop::open().await;
    let customer = shop.customer(NUMBER, 1, "dhaka topi kati ho?").await;
    customer
        .send(json!({"kind": "form", "answers": {"flow_token": "t", "rating": "very good"}}))
        .await;
    shop.alert_with("rating: very good").await;
    customer.say("dhaka topi euta order garne").await;
    let answers = json!({"Full_Name_0": "Maya Lo", "mobile": 9800000004_u64, "address": "kalanki chowk", "wrap": "yes"});
    let summary = customer.send(json!({"kind": "form", "answers": answers})).await;
    assert_has(summary, "Maya Lo, 9800000004\nkalanki chowk\nNote: wrap: yes");
}

#[tokio::test]
async fn opening_the_chat_gets_the_welcome() {
    let shop = Shop::open().await;
    for account in CHANNELS {
        let customer = Customer { rig: &shop.rig, account, id: PHONE.into() };
        assert_has(customer.send(json!({"kind": "get-started"})).await, "Himal Threads");
    }
    assert_eq!(shop.owner.visits().len(), 0);
}

#[tokio::test]
async fn a_message_that_was_unavailable_is_answered_when_it_comes() {
    let shop = Shop::open().await;
    let customer = shop.customer(NUMBER, 1, "dhaka topi kati ho?").await;
    let answer =
        customer.send(json!({"kind": "unavailable", "text": "denim jacket kati ho?"})).await;
    assert!(answer.starts_with(JACKET) && answer.lines().count() == 1, "{answer}");
}

#[tokio::test]
async fn metas_own_messages_are_nobodys() {
    let shop = Shop::open().await;
    let customer = shop.customer(INSTAGRAM_LOGIN, 1, "dhaka topi euta order garne").await;
    customer.say(DETAILS).await;
    customer.post(json!({"kind": "empty-card"}));
    shop.rig.meta.skip_ahead(5000);
    shop.rig.clock.skip_ahead(std::time::Duration::from_secs(5));
    customer.post(json!({"kind": "empty-card-echo"}));
    assert_has(customer.say("ok").await, "#101");

    let rig = &shop.rig;
    let instant = rig.event(
        "7",
        "message",
        json!({"mid": "e", "is_echo": true, "app_id": 263902037430900_u64, "text": "Hi"}),
    );
    let echo = json!({"sender": {"id": PAGE}, "recipient": {"id": "7"}, "message": instant["message"], "timestamp": rig.clock.now().millis() + 800});
    rig.post_events(&[rig.text("7", "m1", "denim jacket kati ho?"), echo]).await;
    assert_eq!(rig.all_replies("7").await.len(), 1);
}

#[tokio::test]
async fn half_an_emoji_does_not_cost_the_answer() {
    let rig = Rig::with_shop().await;
    let body = webhook(PAGE, &[rig.text("7", "m1", "denim jacket kati ho? HALF")]);
    assert_eq!(rig.post_signed(SECRET, &body.replace("HALF", r"\ud83d\\ud83d\udc4d")).await, 200);
    assert_has(rig.all_replies("7").await.remove(0), JACKET);
}
