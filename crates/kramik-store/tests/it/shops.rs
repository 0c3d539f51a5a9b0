//! The stories of the contract in which an account passes from one shop to another.

use std::time::Duration;

use kramik_core::conversation::Writes;
use kramik_core::event::{Context, Echo, Event, Signal};
use kramik_core::order::Order;
use kramik_core::{AccountId, ConversationId};
use kramik_store::*;

use crate::samples::*;
use crate::scratch::{TestStore, on_both_stores};

on_both_stores!(
    a_customer_has_one_conversation_with_each_shop_of_an_account,
    messages_that_race_to_a_new_shop_open_one_conversation,
    erasure_reaches_the_conversation_with_an_earlier_shop,
    conversations_from_format_1_are_assigned_once,
);

fn for_tarai(entry: NewEntry) -> NewEntry {
    NewEntry { shop: Some("tarai".into()), ..entry }
}

async fn listed(store: &Store, shop: Option<&str>) -> Vec<ConversationId> {
    let chats = store.latest_chats(vec![account()], shop.map(Into::into), None, 9).await.unwrap();
    chats.iter().map(|chat| chat.id).collect()
}

async fn a_customer_has_one_conversation_with_each_shop_of_an_account(store: TestStore) {
    let (himal, _) = append(&store, message(1, &["7", "phone"])).await;
    append(&store, event(2, Event::Referral(Context::Link { reference: "sale".into() }))).await;
    let echo = |from_inbox| Event::Signal(Signal::Echo(Echo { from_inbox, ..Echo::default() }));
    assert_eq!(append(&store, for_tarai(event(3, echo(false)))).await, (himal, 3));

    let (tarai, seq) = append(&store, for_tarai(message(4, &["7"]))).await;
    assert!(tarai != himal && seq == 1);
    assert_eq!(append(&store, for_tarai(message(5, &["phone"]))).await, (tarai, 2));
    assert_eq!(store.load(himal).await.unwrap().shop.as_deref(), Some("himal"));
    assert_eq!(store.load(tarai).await.unwrap().shop.as_deref(), Some("tarai"));
    assert_eq!(listed(&store, Some("tarai")).await, [tarai]);
    assert_eq!(listed(&store, None).await, [tarai, himal]);
    assert_eq!(store.events_about_posts(vec![account()], "tarai").await.unwrap(), []);

    let (no_shop, _) = append(&store, NewEntry { shop: None, ..message(6, &["7"]) }).await;
    assert!(![himal, tarai].contains(&no_shop));
    assert_eq!(store.load(no_shop).await.unwrap().shop, None);
    assert_eq!(append(&store, message(7, &["7"])).await, (himal, 4));
    assert_eq!(append(&store, for_tarai(event(8, echo(true)))).await, (tarai, 3));
}

async fn messages_that_race_to_a_new_shop_open_one_conversation(store: TestStore) {
    let (earlier, _) = append(&store, message(0, &["7"])).await;
    let mut messages = tokio::task::JoinSet::new();
    for (key, store) in (1..).zip(vec![store; 20]) {
        messages.spawn(async move { append(&store, for_tarai(message(key, &["7"]))).await });
    }
    let mut places = messages.join_all().await;
    places.sort();
    assert_ne!(places[0].0, earlier);
    assert_eq!(places, (1..=20).map(|seq| (places[0].0, seq)).collect::<Vec<_>>());
}

async fn erasure_reaches_the_conversation_with_an_earlier_shop(store: TestStore) {
    let mut pairs = Vec::new();
    for (number, who) in [(101, "7"), (102, "8"), (103, "9")] {
        let (earlier, _) = append(&store, message(number.into(), &[who])).await;
        let order = Order { phone: "9800000001".into(), ..order(number, 1) };
        store.commit(earlier, 0, &placing(order)).await.unwrap();
        let (later, _) = append(&store, for_tarai(message((number + 9).into(), &[who]))).await;
        store.commit(later, 0, &Writes { cursor: 1, ..Writes::default() }).await.unwrap();
        pairs.push((earlier, later));
    }
    // Only the orders keep these conversations now.
    store.forget_before(NOW + Duration::from_hours(1)).await.unwrap();

    let erase_everywhere = async |who| {
        store.erase_with_every_shop(&account(), &customer(who)).await.unwrap();
    };
    let orders_with_a_buyer = async || {
        let orders = store.orders(OrderQuery { limit: 9, ..OrderQuery::default() }).await.unwrap();
        orders.iter().map(|stored| stored.order.has_customer()).collect::<Vec<_>>()
    };
    erase_everywhere("7").await;
    // The later shop's owner must not reach into the earlier shop's orders.
    store.erase(pairs[1].1).await.unwrap();
    assert_eq!(orders_with_a_buyer().await, [false, true, true]);
    erase_everywhere("8").await;
    assert_eq!(orders_with_a_buyer().await, [false, false, true]);
    assert_eq!(listed(&store, None).await, [pairs[2].1, pairs[2].0]);
}

async fn conversations_from_format_1_are_assigned_once(store: TestStore) {
    let no_shop = AccountId::new("2002");
    let insert_as_format_1 = |account: &AccountId, first: i64, last: i64| {
        store.database.run(&format!(
            r#"WITH RECURSIVE ids (id) AS (SELECT {first} UNION ALL SELECT id + 1 FROM ids WHERE id < {last})
               INSERT INTO conversations (id, account, address_json, last_entry_at)
               SELECT id, '{account}', '{{"customer":"7"}}', 0 FROM ids"#
        ));
    };
    let assign = async |shop: &str, other: Option<&str>| {
        let shops = vec![(account(), Some(shop.into())), (no_shop.clone(), other.map(Into::into))];
        store.assign_shops(shops).await.unwrap();
    };
    let shop_of = async |id| store.load(ConversationId(id)).await.unwrap().shop;
    insert_as_format_1(&account(), 1, 4500);
    insert_as_format_1(&no_shop, 5000, 5000);
    assign("himal", None).await;

    // A node of the previous release can still be running.
    insert_as_format_1(&account(), 6000, 6000);
    assert_eq!(shop_of(6000).await.as_deref(), Some("himal"));

    assign("tarai", Some("tarai")).await;
    for (id, shop) in [(1, Some("himal")), (4500, Some("himal")), (5000, None)] {
        assert_eq!(shop_of(id).await.as_deref(), shop, "{id}");
    }
}
