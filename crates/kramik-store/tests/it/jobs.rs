//! The stories of the contract that concern jobs.

use std::time::Duration;

use kramik_core::conversation::Writes;
use kramik_core::job::Job;
use kramik_store::*;

use crate::samples::*;
use crate::scratch::{TestStore, on_both_stores};

const MINUTE: Duration = Duration::from_mins(1);

on_both_stores!(
    a_claimed_job_comes_due_again_until_it_is_finished,
    workers_that_race_never_claim_the_same_job,
    a_conversations_job_is_committed_with_its_step_and_erased_with_its_customer,
);

async fn a_claimed_job_comes_due_again_until_it_is_finished(store: TestStore) {
    assert_eq!(store.next_job_due().await.unwrap(), None);
    for (key, due) in [("b", NOW), ("a", NOW), ("old", NOW - MINUTE), ("b", NOW - MINUTE * 9)] {
        store.add_job(Job { due, ..job(key) }).await.unwrap();
    }
    assert_eq!(store.next_job_due().await.unwrap(), Some(NOW - MINUTE));
    let claim = async |now, limit| store.claim_jobs(now, now + MINUTE, limit).await.unwrap();
    let claimed = |key, attempts, due| Job { attempts, due, ..job(key) };
    let next = NOW + MINUTE;
    assert_eq!(claim(NOW, 2).await, [claimed("old", 1, next), claimed("b", 1, next)]);
    assert_eq!(claim(NOW, 2).await, [claimed("a", 1, next)]);
    assert_eq!(claim(NOW, 2).await, []);

    store.finish_job("old").await.unwrap();
    store.postpone_job("b", NOW + MINUTE * 9).await.unwrap();
    assert_eq!(claim(next, 9).await, [claimed("a", 2, next + MINUTE)]);
    store.finish_job("a").await.unwrap();
    assert_eq!(store.next_job_due().await.unwrap(), Some(NOW + MINUTE * 9));
}

async fn workers_that_race_never_claim_the_same_job(store: TestStore) {
    let keys: Vec<_> = (10..50).map(|number| number.to_string()).collect();
    for key in &keys {
        store.add_job(job(key)).await.unwrap();
    }
    let mut workers = tokio::task::JoinSet::new();
    for store in vec![store; 8] {
        workers.spawn(async move { store.claim_jobs(NOW, NOW + MINUTE, 40).await.unwrap() });
    }
    let claimed = workers.join_all().await.concat();
    let mut claimed: Vec<_> = claimed.into_iter().map(|job| job.key).collect();
    claimed.sort();
    assert_eq!(claimed, keys);
}

async fn a_conversations_job_is_committed_with_its_step_and_erased_with_its_customer(
    store: TestStore,
) {
    let with_job = |key| Writes { cursor: 1, jobs: vec![job(key)], ..Writes::default() };
    let (erased, _) = append(&store, message(1, &["7"])).await;
    let (other, _) = append(&store, message(2, &["8"])).await;
    store.commit(erased, 0, &with_job("erased")).await.unwrap();
    store.commit(other, 0, &with_job("kept")).await.unwrap();
    assert!(matches!(store.commit(other, 0, &with_job("stale")).await, Err(StoreError::Conflict)));

    store.forget_before(NOW + MINUTE).await.unwrap();
    store.erase(store.find(&account(), &customer("7")).await.unwrap().unwrap()).await.unwrap();
    let left = store.claim_jobs(NOW, NOW + MINUTE, 9).await.unwrap();
    assert_eq!(left.iter().map(|job| &job.key).collect::<Vec<_>>(), ["kept"]);
}
