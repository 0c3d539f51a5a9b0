//! The stories of the contract that concern the console's tables.

use std::time::Duration;

use kramik_core::conversation::Writes;
use kramik_core::event::{CustomerMessage, Event};
use kramik_core::inbox::{Entry, EntryKey};
use kramik_core::lane::PartState;
use kramik_core::order::{Order, OrderStatus};
use kramik_core::responder::Missed;
use kramik_core::{AccountId, Address, PartSeq};
use kramik_store::*;

use crate::samples::*;
use crate::scratch::{TestStore, on_both_stores};

on_both_stores!(
    an_unsend_deletes_only_the_missed_question_that_quotes_it,
    a_session_ends_with_its_time_or_its_login,
    chats_are_listed_by_when_a_person_wrote_and_paged_through_ties,
    erasing_leaves_the_sale_and_stops_a_lane_from_writing_back,
);

const HOUR: Duration = Duration::from_hours(1);

async fn a_session_ends_with_its_time_or_its_login(store: TestStore) {
    let (id, shop, name) = ("l".to_owned(), "himal".into(), "Sita".into());
    let login =
        Login { id: id.clone(), shop, name, reach: None, created_at: NOW, signed_in_at: Some(NOW) };
    store.add_login(login.clone(), "key".into()).await.unwrap();
    store.open_session("owner".into(), Some(id.clone()), NOW, NOW + HOUR).await.unwrap();
    for count in 1..=21 {
        store.open_session(format!("op{count}"), None, NOW, NOW + HOUR * count).await.unwrap();
    }
    let session = async |hash: &str, at| store.session(hash.into(), at).await.unwrap();
    assert_eq!(store.login_with_key("key".into()).await.unwrap(), Some(login.clone()));
    assert_eq!(session("owner", NOW).await, Some(Session::Owner(login)));
    assert_eq!(session("owner", NOW + HOUR).await, None);
    assert_eq!(
        (session("op1", NOW).await, session("op2", NOW).await),
        (None, Some(Session::Operator))
    );

    store.revoke_login(id.clone()).await.unwrap();
    // A sign-in that raced with the revocation must not leave a session, least of all the operator's.
    store.open_session("late".into(), Some(id), NOW, NOW + HOUR).await.unwrap();
    assert_eq!((session("owner", NOW).await, session("late", NOW).await), (None, None));
    assert_eq!(store.logins().await.unwrap(), []);
}

async fn chats_are_listed_by_when_a_person_wrote_and_paged_through_ties(store: TestStore) {
    for (key, (account, customer)) in
        (1..).zip([("1001", "a"), ("2002", "b"), ("1001", "c"), ("3003", "d")])
    {
        append(&store, NewEntry { account: AccountId::new(account), ..message(key, &[customer]) })
            .await;
    }
    append(&store, NewEntry { received_at: NOW + HOUR, ..message(5, &["a"]) }).await;
    let entry = Entry::Event { event: Event::Other { kind: "receipt".into() }, stamp: NOW };
    append(&store, NewEntry { received_at: NOW + HOUR * 2, entry, ..message(6, &["c"]) }).await;

    let (accounts, mut listed, mut after) =
        (["1001", "2002"].map(AccountId::new), Vec::new(), None);
    while let Some(chat) =
        store.latest_chats(accounts.to_vec(), None, after, 1).await.unwrap().pop()
    {
        after = Some((chat.talked_at, chat.id));
        listed.push(format!("{}{}", chat.address.id(), chat.last_talk.unwrap().seq));
    }
    assert_eq!(listed, ["a2", "c1", "b1"]);
}

async fn erasing_leaves_the_sale_and_stops_a_lane_from_writing_back(store: TestStore) {
    let writes = |number| Writes {
        dialogue: Some("{}".into()),
        parts: vec![part(0, PartState::Queued)],
        open_parts: 1,
        missed: vec![Missed {
            product: None,
            shop: "himal".into(),
            asked_at: NOW,
            question: "?".into(),
            message_ids: Vec::new(),
            model_answered: false,
        }],
        ..placing(Order { name: "Sita".into(), phone: "9800000001".into(), ..order(number, 1) })
    };
    let (id, _) = append(&store, message(1, &["7", "9800000001"])).await;
    let (other, _) = append(&store, message(2, &["8"])).await;
    store.commit(id, 0, &writes(101)).await.unwrap();
    store.commit(other, 0, &writes(102)).await.unwrap();
    store.erase(id).await.unwrap();

    assert!(matches!(store.commit(id, 1, &writes(103)).await, Err(StoreError::Conflict)));
    let erased = store.load(id).await.unwrap();
    assert_eq!((erased.address.id(), erased.dialogue, erased.parts), ("", None, Vec::new()));
    assert_eq!(erased.orders, [order(101, 1)]);
    let history = store.history(id, (i64::MAX, 9), (PartSeq(i64::MAX), 9)).await.unwrap();
    assert!(!format!("{history:?}").contains("pp"), "{history:?}");
    assert!(store.chat(id).await.unwrap().is_none());
    let phone = Address::Customer("9800000001".into());
    assert_eq!(store.find(&account(), &phone).await.unwrap(), None);
    let repeated = store.append(vec![message(1, &["7"])]).await.unwrap();
    assert!(matches!(repeated[..], [Appended::Duplicate { .. }]));

    let placed = store.orders_with_status("himal", OrderStatus::Placed, i64::MAX, 9).await.unwrap();
    assert_eq!(placed.iter().map(|stored| &stored.order.name).collect::<Vec<_>>(), ["Sita", ""]);
    assert_eq!(store.count_orders("himal", OrderStatus::Placed, 9).await.unwrap(), 2);
    assert_eq!(store.latest_talk(vec![account()], None, 9, 9).await.unwrap().len(), 1);
    let [left] = &store.missed("himal", i64::MAX, 9).await.unwrap()[..] else {
        panic!("one is left")
    };
    store.dismiss_missed("another shop", vec![left.id]).await.unwrap();
    assert_eq!(store.missed("himal", i64::MAX, 9).await.unwrap()[0].conversation, other);
    store.forget_before(NOW + HOUR).await.unwrap();
    assert_eq!(store.missed("himal", i64::MAX, 9).await.unwrap(), []);
}

async fn an_unsend_deletes_only_the_missed_question_that_quotes_it(store: TestStore) {
    let mut conversation = None;
    for (key, text) in [(1, "jobs?"), (2, "hi")] {
        let message =
            CustomerMessage { id: Some(format!("m{key}")), ..CustomerMessage::typed(text) };
        conversation = Some(append(&store, event(key, Event::Message(message))).await.0);
    }
    let missed = |question: &str, ids: &[&str]| Missed {
        product: None,
        shop: "himal".into(),
        asked_at: NOW,
        question: question.into(),
        message_ids: ids.iter().map(|id| id.to_string()).collect(),
        model_answered: false,
    };
    // A question with no ids is as format 1 stored it.
    let kept = [missed("jobs?", &["m9"]), missed("shipping to Mars?", &[])];
    let gone = [missed("any\njobs?", &["m0", "m1"]), missed("hi\nwho are you", &[])];
    let writes = Writes { missed: [kept.clone(), gone].concat(), ..Writes::default() };
    store.commit(conversation.unwrap(), 0, &writes).await.unwrap();

    for key in [1_u128, 2] {
        let unsent = event(key + 10, Event::Unsent { message_id: format!("m{key}") });
        append(&store, NewEntry { erases: Some(EntryKey(key.to_be_bytes())), ..unsent }).await;
    }
    let left = store.missed("himal", i64::MAX, 9).await.unwrap();
    assert_eq!(left.into_iter().rev().map(|stored| stored.missed).collect::<Vec<_>>(), kept);
}
