//! Tests that reach inside a running engine. The server's own tests cover the rest from outside.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use kramik_core::inbox::Entry;
use kramik_core::{AccountId, Address};
use kramik_meta::{DEFAULT_VERSION, Hosts, Route, signature};
use kramik_store::{Blob, Location, Store};
use serde_json::json;
use tempfile::TempDir;

use super::*;

async fn open_store() -> (Store, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Store::open(&Location::Sqlite(folder.path().join("kramik.db"))).await.unwrap(), folder)
}

fn pages(ids: &[&str]) -> Settings {
    let page = |id| AccountSettings {
        id: AccountId::new(id),
        route: Route::Messenger,
        token: "token".into(),
        renewed_token: None,
        app_secret: "secret".into(),
        options: AccountOptions::default(),
        verify_token: None,
        declaration: Arc::default(),
        is_stored: false,
        events: None,
        old_token_lasts: std::time::Duration::ZERO,
    };
    Settings { accounts: ids.iter().map(page).collect(), ..Settings::default() }
}

/// Its stand-in for Meta takes connections and never answers.
async fn start(settings: Settings) -> (Arc<Engine>, impl Sized) {
    let meta = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let start = StartSettings {
        hosts: Hosts::stand_in(format!("http://{}", meta.local_addr().unwrap()).parse().unwrap()),
        api_version: DEFAULT_VERSION.into(),
        model: None,
        media: MediaSettings::default(),
        retention: None,
        backup: None,
    };
    let (store, folder) = open_store().await;
    (Engine::start(start, settings, store, Clock::default()).await.unwrap(), (folder, meta))
}

#[tokio::test]
async fn an_overloaded_account_does_not_keep_out_receipts_or_other_accounts_events() {
    let (engine, _around) = start(pages(&["1", "2"])).await;
    let full = engine.registry().accounts[&AccountId::new("1")].clone();
    let reader = Address::Customer("reads".into());
    engine.replies.inbox.append_command(&full, reader.clone(), Entry::HandBack).await.unwrap();
    let reader = engine.store().find(&full.id, &reader).await.unwrap().unwrap();
    let lease = full.lease().unwrap();
    let busy: Vec<_> = (0..50_000).map(|_| lease.tasks.token()).collect();

    let entry = |page: &str, customer: &str, key: &str, content| {
        let (sender, recipient) = (json!({"id": customer}), json!({"id": page}));
        let timestamp = engine.now().millis();
        json!({"id": page, "messaging": [{"sender": sender, "recipient": recipient, "timestamp": timestamp, key: content}]})
    };
    let body = json!({"object": "page", "entry": [
        entry("1", "writes", "message", json!({"mid": "a", "text": "hi"})),
        entry("1", "reads", "read", json!({"watermark": 1})),
        entry("2", "writes", "message", json!({"mid": "b", "text": "hi"})),
    ]});
    let (body, secret) = (body.to_string().into_bytes(), "secret".into());
    let signature = signature::sign(&secret, &body);
    let is_stored = async |page: &str, customer: &str| {
        let customer = Address::Customer(customer.into());
        engine.store().find(&AccountId::new(page), &customer).await.unwrap().is_some()
    };

    let refusal = engine.ingress.receive(&body, &signature).await;
    assert!(matches!(refusal, Err(WebhookError::Overloaded(_))), "{refusal:?}");
    assert_eq!(engine.store().load(reader).await.unwrap().last_entry, 2);
    assert!(is_stored("2", "writes").await);
    assert!(!is_stored("1", "writes").await);
    drop(busy);
    engine.ingress.receive(&body, &signature).await.unwrap();
    assert!(is_stored("1", "writes").await);
}

#[tokio::test]
async fn new_settings_leave_an_unchanged_account_alone_and_bad_ones_change_nothing() {
    let (engine, _around) = start(pages(&["1", "2"])).await;
    let account = |id| engine.registry().accounts.get(&AccountId::new(id)).cloned();
    let (kept, removed) = (account("1").unwrap().lease().unwrap(), account("2").unwrap());

    engine.apply(pages(&["1", "3"])).await.unwrap();
    assert!(Arc::ptr_eq(&kept, &account("1").unwrap().lease().unwrap()));
    assert!(account("2").is_none() && removed.lease().is_none());
    assert!(account("3").unwrap().lease().is_some());

    let refusal = engine.apply(pages(&["4", "4"])).await.unwrap_err();
    assert_eq!(refusal.to_string(), "two accounts have the id 4");
    assert!(account("3").is_some() && account("4").is_none());
}

/// How often `work` waits for a blocking thread. The runtime must have only one.
async fn waits(work: impl Future) -> usize {
    let (mut work, mut waits) = (pin!(work), 0);
    loop {
        let (release, released) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        if work.as_mut().now_or_never().is_some() {
            return waits;
        }
        waits += 1;
        drop(release);
        // The pool keeps its order, so whatever `work` started has ended after this.
        tokio::task::spawn_blocking(|| ()).await.unwrap();
    }
}

#[test]
fn hashing_an_upload_and_reading_a_sheet_are_done_off_the_runtime() {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_all().max_blocking_threads(1).build().unwrap().block_on(async {
        let (engine, _around) = start(Settings::default()).await;
        let (store, now) = (engine.store(), engine.now());

        let blob = Blob { content_type: "a/b".into(), file_name: "a".into(), bytes: "a".into() };
        let (release, released) = std::sync::mpsc::channel::<()>();
        tokio::task::spawn_blocking(move || released.recv());
        let mut upload = pin!(engine.media.store_upload(blob));
        for _ in 0..2 {
            assert!(upload.as_mut().now_or_never().is_none(), "it needed no blocking thread");
            store.finish_job("none").await.unwrap();
        }
        drop(release);
        upload.await.unwrap();

        let file = Some(Ok(FileCopy::new("products.csv".into(), b"no sheet".into(), now)));
        let loader = ShopLoader { profile: Arc::default(), file, is_shared: false, now };
        let reads = waits(async { (store.catalogue("").await, store.sold("").await) }).await;
        assert_eq!(waits(loader.open(store)).await, reads + 1);
    });
}

#[tokio::test]
async fn an_entry_stored_for_an_account_that_was_replaced_meanwhile_is_still_taken_in() {
    let (engine, _around) = start(pages(&["1"])).await;
    let before = engine.registry().accounts[&AccountId::new("1")].clone();
    let mut changed = pages(&["1"]);
    changed.accounts[0].options.typing_timeout = Duration::from_secs(1);
    engine.apply(changed).await.unwrap();
    // The new lease's sweep must be over, or it would find the entry.
    tokio::time::sleep(Duration::from_millis(200)).await;

    let customer = Address::Customer("7".into());
    engine.replies.inbox.append_command(&before, customer.clone(), Entry::HandBack).await.unwrap();
    let id = engine.store().find(&before.id, &customer).await.unwrap().unwrap();
    let is_read = async {
        while engine.store().load(id).await.unwrap().cursor == 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(90), is_read).await.expect("the entry was stranded");
}
