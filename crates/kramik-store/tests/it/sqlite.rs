//! What is particular to a file: which ones are refused, and its backup.

use kramik_store::*;

use crate::samples::*;
use crate::scratch::Scratch;

async fn refusal_after(change: &str, start_as_ours: bool) -> OpenError {
    let file = Scratch::sqlite();
    if start_as_ours {
        drop(file.open().await);
    }
    file.run(change);
    let before = std::fs::read(file.path()).unwrap();
    let refusal = Store::open(&file.location()).await.err().expect("the file is refused");
    assert!(std::fs::read(file.path()).unwrap() == before, "the file is untouched");
    refusal
}

#[tokio::test]
async fn a_database_from_a_newer_version_is_refused_untouched() {
    let refusal = refusal_after("PRAGMA user_version = 999", true).await;
    assert!(matches!(refusal, OpenError::Newer { found: 999 }));
}

#[tokio::test]
async fn another_programs_database_is_refused_untouched() {
    let refusal = refusal_after("CREATE TABLE recipes (name)", false).await;
    assert!(matches!(refusal, OpenError::Foreign));
}

#[tokio::test]
async fn a_file_has_one_user_at_a_time() {
    let file = Scratch::sqlite();
    let first = file.open().await;
    assert!(matches!(Store::open(&file.location()).await, Err(OpenError::InUse)));
    drop(first);
    assert!(Store::open(&file.location()).await.is_ok());
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_in_use_is_refused_under_any_other_name() {
    let (file, other) = (Scratch::sqlite(), Scratch::sqlite());
    let links: [fn(_, _) -> _; 2] = [std::os::unix::fs::symlink, std::fs::hard_link];
    for link in links {
        let first = file.open().await;
        link(file.path(), other.path()).unwrap();
        assert!(matches!(Store::open(&other.location()).await, Err(OpenError::InUse)));
        drop(first);
        let second = other.open().await;
        assert!(matches!(Store::open(&file.location()).await, Err(OpenError::InUse)));
        drop(second);
        std::fs::remove_file(other.path()).unwrap();
    }
}

#[tokio::test]
async fn a_backup_of_a_running_store_opens_and_overwrites_nothing() {
    let (file, copy) = (Scratch::sqlite(), Scratch::sqlite());
    let back_up = || backup(&file.location(), &copy.path(), &|_, _| {});
    assert!(matches!(back_up(), Err(CopyError::NoSource(_))));

    let store = file.open().await;
    let (id, _) = append(&store, message(1, &["7"])).await;
    store.commit(id, 0, &placing(order(101, 1))).await.unwrap();
    back_up().unwrap();
    assert!(matches!(back_up(), Err(CopyError::Exists(_))));
    let restored = copy.open().await;
    assert_eq!(restored.load(id).await.unwrap(), store.load(id).await.unwrap());
}
