//! Restoring a backup, after the original has gone on working.

use kramik_core::conversation::Writes;
use kramik_core::lane::PartState;
use kramik_store::*;

use crate::samples::*;
use crate::scratch::Scratch;

fn restore_to(backup: &Scratch, target: &Scratch) -> std::result::Result<Restored, CopyError> {
    let (from, to) = (backup.path(), target.location());
    let run = move || {
        let plan = RestorePlan {
            now: NOW,
            shops: vec!["new".into()],
            settle_dialogue: &|_| Some("settled".into()),
            announce: &|_| vec![job("restored")],
        };
        restore(&from, &to, &plan, &|_, _| {})
    };
    std::thread::spawn(run).join().unwrap()
}

/// The backup has order 101, an unsent reply, an unread message, a reminder and a job. The original
/// also has order 5000.
async fn original_and_backup() -> (Scratch, Scratch) {
    let (original, copy) = (Scratch::sqlite(), Scratch::sqlite());
    let store = original.open().await;
    let (id, _) = append(&store, message(1, &["7"])).await;
    let writes = Writes {
        parts: vec![part(0, PartState::Queued)],
        open_parts: 1,
        dialogue: Some("in the middle".into()),
        wake_at: Some(NOW),
        jobs: vec![job("old")],
        ..placing(order(101, 1))
    };
    store.commit(id, 0, &writes).await.unwrap();
    append(&store, message(2, &["8"])).await;
    backup(&original.location(), &copy.path(), &|_, _| {}).unwrap();
    store.commit(id, 1, &placing(order(5000, 1))).await.unwrap();
    assert!(matches!(restore_to(&copy, &original), Err(CopyError::Open(OpenError::InUse))));
    (original, copy)
}

async fn assert_at_rest(database: &Scratch, next_order: u32) {
    let store = database.open().await;
    assert_eq!(pending(&store).await.len(), 0);
    assert_eq!(
        store.claim_jobs(NOW, NOW, 9).await.unwrap()[..]
            .iter()
            .map(|it| &*it.key)
            .collect::<Vec<_>>(),
        ["restored"]
    );
    let (id, _) = append(&store, message(3, &["7"])).await;
    let chat = store.load(id).await.unwrap();
    assert!(matches!(chat.parts[0].state, PartState::Cancelled(_)));
    assert_eq!((chat.dialogue.as_deref(), chat.orders.len()), (Some("settled"), 1));
    assert_eq!(store.sold("himal").await.unwrap().last_order_number, Some(next_order - 1));
    assert_eq!(store.sold("new").await.unwrap().last_order_number, Some(1100));

    store.commit(id, chat.epoch, &placing(order(next_order, 1))).await.unwrap();
    assert!(store.order_numbered("himal", next_order).await.unwrap().unwrap().id > 1000);
}

#[tokio::test]
async fn numbers_go_on_above_those_of_the_replaced_file_which_is_kept() {
    let (original, copy) = original_and_backup().await;
    let before = std::fs::read(copy.path()).unwrap();
    let restored = restore_to(&copy, &original).unwrap();
    assert_eq!(
        (&restored.shops["himal"].missing_orders, restored.interrupted_chats),
        (&vec![5000], 2)
    );
    let replaced = Store::open(&Location::Sqlite(restored.set_aside.unwrap())).await.unwrap();
    assert!(replaced.order_numbered("himal", 5000).await.unwrap().is_some());
    assert!(std::fs::read(copy.path()).unwrap() == before, "the backup is untouched");

    // A second restore knows of order 5000 only through the first.
    let again = RestorePlan {
        now: NOW + std::time::Duration::from_secs(1),
        shops: Vec::new(),
        settle_dialogue: &|_| Some("settled".into()),
        announce: &|_| vec![job("restored")],
    };
    restore(&copy.path(), &original.location(), &again, &|_, _| {}).unwrap();
    assert_at_rest(&original, 5001).await;
}

#[tokio::test]
async fn numbers_are_skipped_when_the_database_is_gone_or_unreadable() {
    let (original, copy) = original_and_backup().await;
    std::fs::write(original.path(), "no longer a database").unwrap();
    for target in [original, Scratch::sqlite()] {
        restore_to(&copy, &target).unwrap();
        assert_at_rest(&target, 1102).await;
    }
}

#[tokio::test]
async fn a_damaged_backup_replaces_nothing() {
    let (original, copy) = original_and_backup().await;
    assert!(matches!(restore_to(&original, &original), Err(CopyError::SameFile)));
    let (before, mut bytes) =
        (std::fs::read(original.path()).unwrap(), std::fs::read(copy.path()).unwrap());
    bytes[4096..][..8].fill(0xff);
    std::fs::write(copy.path(), bytes).unwrap();
    let refusal = restore_to(&copy, &original).unwrap_err().to_string();
    assert!(refusal.contains("damaged"), "{refusal}");
    assert!(std::fs::read(original.path()).unwrap() == before);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_backup_is_restored_to_an_empty_postgres_only() {
    let ((_, copy), database) = (original_and_backup().await, Scratch::postgres());
    restore_to(&copy, &database).unwrap();
    assert!(matches!(restore_to(&copy, &database), Err(CopyError::NotEmpty(_))));
    assert_at_rest(&database, 1102).await;
}
