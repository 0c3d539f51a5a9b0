//! The stories of the contract in which one write fails for good.

use kramik_core::ConversationId;
use kramik_core::conversation::Writes;
use kramik_core::lane::PartState;
use kramik_core::order::Order;
use kramik_store::*;

use crate::samples::*;
use crate::scratch::{Scratch, TestStore, on_both_stores};

on_both_stores!(
    a_write_that_breaks_a_constraint_is_refused_and_its_neighbours_are_made,
    an_erasure_that_meets_an_unreadable_order_changes_nothing,
    a_missing_table_is_unhealthy_and_refuses_messages_until_it_is_back,
    a_table_of_unreadable_rows_is_unhealthy_but_one_such_row_is_not,
);

async fn a_write_that_breaks_a_constraint_is_refused_and_its_neighbours_are_made(store: TestStore) {
    // Nothing that Kramik writes breaks its own constraints, so the test adds one.
    store.database.run("CREATE UNIQUE INDEX one_job_for_a_payload ON jobs (payload)");
    store.add_job(job("first")).await.unwrap();
    let mut ids = Vec::new();
    for key in 0..60 {
        ids.push(append(&store, message(key, &[&key.to_string()])).await.0);
    }
    // All at once, so that SQLite takes good, refused and conflicting writes in one batch.
    let mut commits = tokio::task::JoinSet::new();
    for (&id, turn) in ids.iter().zip((0..4).cycle()) {
        let good =
            Writes { cursor: 1, parts: vec![part(0, PartState::Queued)], ..Writes::default() };
        let (epoch, writes) = match turn {
            0 => (0, good),
            1 => (0, Writes { jobs: vec![job("second")], ..good }),
            2 => (7, good),
            _ => (0, placing(order(101, 9))),
        };
        let store = store.clone();
        commits.spawn(async move { (id, turn, store.commit(id, epoch, &writes).await) });
    }
    for (id, turn, outcome) in commits.join_all().await {
        match (turn, &outcome) {
            (0, Ok(())) | (1, Err(StoreError::Refused(_))) | (2.., Err(StoreError::Conflict)) => {}
            _ => panic!("write {turn} ended in {outcome:?}"),
        }
        let stored = store.load(id).await.unwrap();
        let expected = if turn == 0 { (1, 1, 1) } else { (0, 0, 0) };
        assert_eq!((stored.epoch, stored.cursor, stored.parts.len()), expected, "write {turn}");
    }
    assert_eq!(store.sold("himal").await.unwrap(), Sold::default());
    store.check_health().await.unwrap();
}

async fn an_erasure_that_meets_an_unreadable_order_changes_nothing(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    let order = Order { phone: "9800000001".into(), ..order(101, 1) };
    store.commit(id, 0, &placing(order)).await.unwrap();
    store.database.run("UPDATE orders SET order_json = order_json || ','");
    assert!(matches!(store.erase(id).await, Err(StoreError::Corrupt(_))));
    assert_eq!(store.find(&account(), &customer("7")).await.unwrap(), Some(id));
    assert_eq!(store.entries_after(id, 0, 1).await.unwrap()[0].entry, message(1, &[]).entry);
}

async fn a_missing_table_is_unhealthy_and_refuses_messages_until_it_is_back(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    for (table, stops_answers) in [("missed", false), ("parts", true)] {
        store.database.run(&format!("ALTER TABLE {table} RENAME TO elsewhere"));
        store.look_for_damage().await;
        let fault = store.check_health().await.unwrap_err().to_string();
        assert!(fault.contains(&format!("damaged: the table {table}")), "{fault}");
        assert_eq!(store.append(vec![message(2, &["7"])]).await.is_err(), stops_answers);
        assert_eq!(store.load(id).await.is_err(), stops_answers);

        store.database.run(&format!("ALTER TABLE elsewhere RENAME TO {table}"));
        store.look_for_damage().await;
        assert_eq!(store.needs_page_check(), stops_answers);
        store.check_pages().await;
        store.check_health().await.unwrap();
    }
    assert_eq!(store.load(id).await.unwrap().parts, []);
}

async fn a_table_of_unreadable_rows_is_unhealthy_but_one_such_row_is_not(store: TestStore) {
    let (id, _) = append(&store, message(1, &["7"])).await;
    let parts = vec![part(0, PartState::Queued), part(1, PartState::Queued)];
    store.commit(id, 0, &Writes { parts, ..Writes::default() }).await.unwrap();
    for (seq, is_healthy) in [(0, true), (1, false)] {
        store.database.run(&format!("UPDATE parts SET part_json = '?' WHERE seq = {seq}"));
        store.look_for_damage().await;
        assert_eq!(store.check_health().await.is_ok(), is_healthy);
        let location = store.location().clone();
        let found = std::thread::spawn(move || check_for_damage(&location)).join().unwrap();
        assert!(found.unwrap_err().to_string().contains("of its newest 2 rows"));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_key_too_long_for_postgres_is_refused() {
    let store = Scratch::postgres().open().await;
    let mut random = fastrand::Rng::with_seed(1);
    let key: String = (0..9000).map(|_| random.alphanumeric()).collect();
    assert!(matches!(store.add_job(job(&key)).await, Err(StoreError::Refused(_))));
    store.add_job(job("short")).await.unwrap();
}

#[tokio::test]
async fn a_damaged_page_fails_only_the_writes_that_need_it() {
    let file = Scratch::sqlite();
    drop(file.open().await);
    let place = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size
                 WHERE name = 'jobs'";
    let reader = rusqlite::Connection::open(file.path()).unwrap();
    let offset: u32 = reader.query_row(place, [], |row| row.get(0)).unwrap();
    drop(reader);
    let mut bytes = std::fs::read(file.path()).unwrap();
    bytes[offset as usize..][..8].fill(0xff);
    std::fs::write(file.path(), bytes).unwrap();

    let store = file.open().await;
    let (before, damaged, after) = tokio::join!(
        append(&store, message(1, &["7"])),
        store.add_job(job("lost")),
        append(&store, message(2, &["7"])),
    );
    assert!(matches!(damaged, Err(StoreError::Damaged(_))), "{damaged:?}");
    assert_eq!([before, after], [(ConversationId(1), 1), (ConversationId(1), 2)]);
}
