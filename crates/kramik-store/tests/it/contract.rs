//! What every store must do, whatever it is built on.

use std::time::Duration;

use kramik_core::conversation::{Snapshot, Writes};
use kramik_core::event::{CustomerMessage, Event};
use kramik_core::inbox::Entry;
use kramik_core::lane::{PartState, RECENT_PARTS};
use kramik_core::order::{Order, OrderStatus};
use kramik_core::{AccountId, Address, ConversationId, ReplyId, Timestamp};
use kramik_store::*;

use crate::samples::*;
use crate::scratch::{TestStore, on_both_stores};

on_both_stores!(
    of_many_copies_that_race_exactly_one_is_stored,
    every_address_of_a_customer_leads_to_one_conversation,
    a_stale_commit_changes_nothing,
    a_conversation_is_pending_until_it_is_read_and_drained,
    pending_conversations_come_in_pages_each_once,
    loading_brings_every_open_part_but_only_recent_history,
    a_full_conversation_refuses_replies_but_never_events,
    a_reply_can_be_looked_up_before_and_after_its_lane_takes_it,
    media_and_tokens_come_back_as_they_went_in,
    webhooks_wait_for_the_bot_in_order_with_signals_apart,
    two_buyers_cannot_take_the_same_stock_or_number_and_a_cancellation_gives_stock_back,
    a_conversation_is_due_from_its_wake_time_and_model_calls_count_by_day,
    first_messages_that_race_open_one_conversation_with_no_gap,
    of_many_buyers_who_race_only_as_many_win_as_there_is_stock,
    a_commit_whose_answer_was_lost_can_be_made_again,
    any_text_comes_back_whole,
    the_latest_of_a_chat_is_its_own_and_starts_where_the_reader_stopped,
    retention_spares_orders_unfinished_work_and_media_in_use,
);

async fn of_many_copies_that_race_exactly_one_is_stored(store: TestStore) {
    let mut copies = tokio::task::JoinSet::new();
    for _ in 0..20 {
        let store = store.clone();
        copies
            .spawn(async move { store.append(vec![message(1, &["7"])]).await.unwrap().remove(0) });
    }
    let outcomes = copies.join_all().await;
    assert_eq!(
        outcomes.iter().filter(|outcome| matches!(outcome, Appended::Stored { .. })).count(),
        1
    );
}

async fn every_address_of_a_customer_leads_to_one_conversation(store: TestStore) {
    let (id, _) = append(&store, message(1, &["user-id"])).await;
    assert_eq!(
        store.load(id).await.unwrap(),
        Snapshot { shop: Some("himal".into()), ..Snapshot::opened(account(), customer("user-id")) }
    );
    assert_eq!(append(&store, message(2, &["phone", "user-id"])).await, (id, 2));
    assert_eq!(append(&store, message(3, &["phone"])).await, (id, 3));
    let on_another_account = NewEntry { account: AccountId::new("2002"), ..message(4, &["phone"]) };
    assert_ne!(append(&store, on_another_account).await.0, id);
    let unread = store.entries_after(id, 1, 10).await.unwrap();
    assert_eq!(unread.iter().map(|entry| entry.seq).collect::<Vec<_>>(), [2, 3]);
}

async fn a_stale_commit_changes_nothing(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    store
        .commit(id, 0, &Writes { cursor: 1, dialogue: Some("first".into()), ..Writes::default() })
        .await
        .unwrap();
    let stale = Writes {
        dialogue: Some("stale".into()),
        parts: vec![part(0, PartState::Queued)],
        ..Writes::default()
    };
    assert!(matches!(store.commit(id, 0, &stale).await, Err(StoreError::Conflict)));
    let loaded = store.load(id).await.unwrap();
    assert_eq!(
        (loaded.epoch, loaded.cursor, loaded.dialogue.as_deref(), loaded.parts.len()),
        (1, 1, Some("first"), 0)
    );
}

async fn a_conversation_is_pending_until_it_is_read_and_drained(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    let unread = Pending { account: account(), conversation: id, last_entry: 1 };
    assert_eq!(pending(&store).await, [unread]);
    let writes = |state, open_parts| Writes {
        cursor: 1,
        parts: vec![part(0, state)],
        open_parts,
        ..Writes::default()
    };
    store.commit(id, 0, &writes(PartState::InFlight, 1)).await.unwrap();
    assert_eq!(pending(&store).await.len(), 1);
    store.commit(id, 1, &writes(PartState::Accepted, 0)).await.unwrap();
    assert_eq!(pending(&store).await, []);
}

async fn pending_conversations_come_in_pages_each_once(store: TestStore) {
    let (mut expected, later) = (Vec::new(), NOW + Duration::from_secs(1));
    let states = [(0, None), (1, Some(NOW)), (1, None), (0, Some(NOW)), (1, Some(later))];
    for (key, &(cursor, wake_at)) in (0..15).zip(states.iter().cycle()) {
        let (id, _) = append(&store, message(key, &[&key.to_string()])).await;
        store.commit(id, 0, &Writes { cursor, wake_at, ..Writes::default() }).await.unwrap();
        expected.extend((cursor == 0 || wake_at == Some(NOW)).then_some(id));
    }
    let mut after = ConversationId(0);
    for ids in expected.chunks(2) {
        let page = store.pending(NOW, after, 2).await.unwrap();
        assert_eq!(page.iter().map(|pending| pending.conversation).collect::<Vec<_>>(), ids);
        after = ids[ids.len() - 1];
    }
    assert_eq!(store.pending(NOW, after, 2).await.unwrap(), []);
}

async fn loading_brings_every_open_part_but_only_recent_history(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    let parts: Vec<_> = (0..200)
        .map(|seq| part(seq, if seq < 150 { PartState::Accepted } else { PartState::Queued }))
        .collect();
    store
        .commit(id, 0, &Writes { parts: parts.clone(), open_parts: 50, ..Writes::default() })
        .await
        .unwrap();
    assert_eq!(store.load(id).await.unwrap().parts, parts[150 - RECENT_PARTS..]);
}

async fn a_full_conversation_refuses_replies_but_never_events(store: TestStore) {
    let mut outcomes = Vec::new();
    for keys in (0..=MOST_WAITING as u128).collect::<Vec<_>>().chunks(100) {
        outcomes.extend(store.append(keys.iter().copied().map(reply).collect()).await.unwrap());
    }
    assert_eq!(
        outcomes.iter().position(|outcome| *outcome == Appended::Full),
        Some(MOST_WAITING as usize)
    );
    assert_eq!(append(&store, message(u128::MAX, &["7"])).await.1, MOST_WAITING + 1);
}

async fn a_reply_can_be_looked_up_before_and_after_its_lane_takes_it(store: TestStore) {
    let (reply_id, key) = (ReplyId::new("r"), reply(1).key);
    assert!(store.reply(&reply_id, key).await.unwrap().is_none());
    let (id, _) = append(&store, reply(1)).await;
    assert_eq!(
        store.reply(&reply_id, key).await.unwrap().unwrap().submission.unwrap().entry,
        reply(1).entry
    );
    store
        .commit(id, 0, &Writes { parts: vec![part(0, PartState::Accepted)], ..Writes::default() })
        .await
        .unwrap();
    assert_eq!(
        store.reply(&reply_id, key).await.unwrap().unwrap().parts,
        [part(0, PartState::Accepted)]
    );
}

async fn media_and_tokens_come_back_as_they_went_in(store: TestStore) {
    let (account, other) = (account(), AccountId::new("2002"));
    let blob = Blob {
        content_type: "image/png".into(),
        file_name: "a.png".into(),
        bytes: vec![0, 1, 255].into(),
    };
    let origin = Origin {
        hash: "h".into(),
        fresh_until: NOW,
        etag: Some("\"1\"".into()),
        last_modified: None,
    };
    let upload = Uploaded { id: "55".into(), at: NOW };
    let token = RenewedToken { replaces: "digest".into(), token: "fresh".into(), renewed_at: NOW };
    store.put_blob(NOW, "h", blob.clone()).await.unwrap();
    store.put_origin("url", origin.clone()).await.unwrap();
    store.put_upload(&account, "h", upload.clone()).await.unwrap();
    store.put_token(&account, token.clone()).await.unwrap();
    assert!(store.has_blob("h").await.unwrap() && !store.has_blob("x").await.unwrap());
    assert_eq!(store.blob("h").await.unwrap(), Some(blob));
    assert_eq!(store.origin("url").await.unwrap(), Some(origin));
    assert_eq!(store.upload(&account, "h").await.unwrap(), Some(upload));
    assert_eq!(store.upload(&other, "h").await.unwrap(), None);
    assert!(store.token(&account).await.unwrap() == Some(token));
}

async fn webhooks_wait_for_the_bot_in_order_with_signals_apart(store: TestStore) {
    let entry = |key, addresses, traffic| NewEntry {
        body: Some(format!("body {key}")),
        forward: Some(traffic),
        ..message(key, addresses)
    };
    let (id, _) = append(&store, entry(1, &["7"], Traffic::Messages)).await;
    let rest = vec![
        entry(2, &["7"], Traffic::Signals),
        entry(3, &["7"], Traffic::Messages),
        entry(4, &[], Traffic::Messages),
    ];
    store.append(rest).await.unwrap();
    assert_eq!(store.find(&account(), &Address::Customer("7".into())).await.unwrap(), Some(id));

    let mut drained = Vec::new();
    let mut queues = store.forward_queues().await.unwrap();
    queues.sort_by_key(|queue| (queue.conversation, queue.traffic == Traffic::Signals));
    for queue in queues {
        let waiting = store.next_forwards(&queue, 9).await.unwrap();
        match queue.traffic {
            Traffic::Signals => store.finish_signal(waiting[0].id).await.unwrap(),
            Traffic::Messages => store
                .record_forwards(&waiting, kramik_store::ForwardState::Delivered)
                .await
                .unwrap(),
        }
        drained.extend(waiting.into_iter().map(|it| (queue.conversation, it.body)));
    }
    let expected =
        [(None, "body 4"), (Some(id), "body 1"), (Some(id), "body 3"), (Some(id), "body 2")];
    assert_eq!(drained, expected.map(|(conversation, body)| (conversation, body.to_owned())));
    assert_eq!(store.forward_queues().await.unwrap(), []);
}

async fn two_buyers_cannot_take_the_same_stock_or_number_and_a_cancellation_gives_stock_back(
    store: TestStore,
) {
    let (first, second) =
        (append(&store, message(1, &["7"])).await.0, append(&store, message(2, &["8"])).await.0);
    store.commit(first, 0, &placing(order(101, 2))).await.unwrap();
    for conflicting in [order(102, 2), order(101, 1)] {
        assert!(matches!(
            store.commit(second, 0, &placing(conflicting)).await,
            Err(StoreError::Conflict)
        ));
    }
    assert_eq!(
        (
            store.load(second).await.unwrap().cursor,
            store.sold("himal").await.unwrap().taken[0].quantity
        ),
        (0, 2)
    );

    let cancelled = Order { status: OrderStatus::Cancelled, ..order(101, 2) };
    store.change_order(order(101, 2), cancelled.clone(), Vec::new()).await.unwrap();
    assert!(matches!(
        store.change_order(order(101, 2), cancelled.clone(), Vec::new()).await,
        Err(StoreError::Conflict)
    ));
    store.commit(second, 0, &placing(order(102, 3))).await.unwrap();
    assert_eq!(store.load(first).await.unwrap().orders, [cancelled]);
    let page =
        store.orders(OrderQuery { shop: Some("himal".into()), after: 1, limit: 10 }).await.unwrap();
    assert_eq!(page, [StoredOrder { id: 2, conversation: second, order: order(102, 3) }]);

    let recounted = vec![("hoodie".into(), "size=l".into())];
    let recount = CatalogueWrite { revision: 1, recounted, ..CatalogueWrite::default() };
    store.save_catalogue("himal", recount).await.unwrap();
    assert_eq!(
        store.sold("himal").await.unwrap(),
        Sold { last_order_number: Some(102), taken: Vec::new() }
    );
}

async fn a_conversation_is_due_from_its_wake_time_and_model_calls_count_by_day(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    store.commit(id, 0, &Writes { wake_at: Some(NOW), ..Writes::default() }).await.unwrap();
    let due = async |by| store.due(by, ConversationId(0), 9).await.unwrap();
    assert_eq!(due(Timestamp::default()).await, []);
    assert_eq!(due(NOW).await, [Pending { account: account(), conversation: id, last_entry: 1 }]);
    for (day, calls) in [(1, 1), (1, 2), (2, 1)] {
        assert_eq!(store.count_call("himal", day).await.unwrap(), calls);
    }
}

async fn first_messages_that_race_open_one_conversation_with_no_gap(store: TestStore) {
    let mut messages = tokio::task::JoinSet::new();
    for key in 0..40 {
        let store = store.clone();
        messages.spawn(async move { append(&store, message(key, &["7"])).await });
    }
    let mut places = messages.join_all().await;
    places.sort();
    assert_eq!(places, (1..=40).map(|seq| (places[0].0, seq)).collect::<Vec<_>>());
}

async fn of_many_buyers_who_race_only_as_many_win_as_there_is_stock(store: TestStore) {
    let mut buyers = tokio::task::JoinSet::new();
    for buyer in 0..12_u32 {
        let (id, _) = append(&store, message(buyer.into(), &[&buyer.to_string()])).await;
        let store = store.clone();
        buyers.spawn(async move { store.commit(id, 0, &placing(order(101 + buyer, 1))).await });
    }
    let refusals: Vec<_> = buyers.join_all().await.into_iter().filter_map(|it| it.err()).collect();
    assert!(refusals.iter().all(|refusal| matches!(refusal, StoreError::Conflict)), "{refusals:?}");
    let orders = store.orders(OrderQuery { limit: 20, ..OrderQuery::default() }).await.unwrap();
    assert_eq!((refusals.len(), orders.iter().map(|it| it.id).collect()), (9, vec![1, 2, 3]));
}

async fn a_commit_whose_answer_was_lost_can_be_made_again(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    let writes = Writes { id: Some(5), ..placing(order(101, 1)) };
    store.commit(id, 0, &writes).await.unwrap();
    store.commit(id, 0, &writes).await.unwrap();
    assert_eq!(store.load(id).await.unwrap().epoch, 1);
    assert_eq!(store.sold("himal").await.unwrap().taken[0].quantity, 1);
}

async fn the_latest_of_a_chat_is_its_own_and_starts_where_the_reader_stopped(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    append(&store, message(2, &["8"])).await;
    append(&store, message(3, &["7"])).await;
    let state = |seq| if seq < 4 { PartState::Accepted } else { PartState::Queued };
    let parts = (0..5).map(|seq| part(seq, state(seq))).collect();
    let writes = Writes { cursor: 1, parts, open_parts: 1, ..Writes::default() };
    store.commit(id, 0, &writes).await.unwrap();

    let latest = async |who: &str, entry, part, most| {
        let (account, who) = (account(), Address::Customer(who.into()));
        let after = (entry, kramik_core::PartSeq(part));
        let latest = store.latest(&account, &who, after, most).await.unwrap()?;
        let entries: Vec<_> = latest.entries.iter().map(|entry| entry.seq).collect();
        Some((entries, latest.parts.iter().map(|part| part.seq.0).collect::<Vec<_>>()))
    };
    assert_eq!(latest("7", 0, -1, 2).await, Some((vec![1, 2], vec![2, 3, 4])));
    assert_eq!(latest("7", 2, 3, 9).await, Some((vec![2], vec![4])), "entry 2 is unread");
    assert_eq!(latest("8", 0, -1, 9).await, Some((vec![1], vec![])));
    assert_eq!(latest("9", 0, -1, 9).await, None);
}

async fn any_text_comes_back_whole(store: TestStore) {
    let text = "नमस्ते \0 '?1' $2 😀";
    let entry = Entry::Event { event: Event::Message(CustomerMessage::typed(text)), stamp: NOW };
    let (id, _) = append(&store, NewEntry { entry: entry.clone(), ..message(1, &[text]) }).await;
    assert_eq!(store.entries_after(id, 0, 1).await.unwrap()[0].entry, entry);
    assert_eq!(store.load(id).await.unwrap().address.id(), text);
    assert_eq!(store.blob(text).await.unwrap(), None);
}

async fn retention_spares_orders_unfinished_work_and_media_in_use(store: TestStore) {
    let (account, tomorrow) = (account(), NOW + Duration::from_hours(24));
    let done = |state, open_parts| Writes {
        cursor: 1,
        parts: vec![part(0, state)],
        open_parts,
        ..Writes::default()
    };
    let mut ids = Vec::new();
    for (key, customer) in (0..).zip(["done", "unread", "unsent", "buyer"]) {
        ids.push(append(&store, message(key, &[customer])).await.0);
    }
    store.commit(ids[0], 0, &done(PartState::Accepted, 0)).await.unwrap();
    store.commit(ids[2], 0, &done(PartState::Queued, 1)).await.unwrap();
    store.commit(ids[3], 0, &placing(order(101, 1))).await.unwrap();
    for keys in (10..1200).collect::<Vec<_>>().chunks(100) {
        store.append(keys.iter().map(|&key| message(key, &[])).collect()).await.unwrap();
    }
    let blob = Blob { content_type: "a".into(), file_name: "a".into(), bytes: vec![1].into() };
    for (hash, fresh_until) in [("in use", tomorrow), ("stale", NOW)] {
        store.put_blob(NOW, hash, blob.clone()).await.unwrap();
        let origin = Origin { hash: hash.into(), fresh_until, etag: None, last_modified: None };
        store.put_origin(hash, origin).await.unwrap();
    }

    assert_eq!(store.forget_before(NOW).await.unwrap(), 0);
    // 1,193 entries, a part, a conversation, an origin and a blob.
    assert_eq!(store.forget_before(tomorrow).await.unwrap(), 1197);
    assert_eq!(store.find(&account, &Address::Customer("done".into())).await.unwrap(), None);
    assert_eq!(store.entries_after(ids[1], 0, 5).await.unwrap().len(), 1);
    assert_eq!(store.load(ids[2]).await.unwrap().parts.len(), 1);
    assert_eq!(store.load(ids[3]).await.unwrap().orders.len(), 1);
    assert!(store.has_blob("in use").await.unwrap() && !store.has_blob("stale").await.unwrap());
}
