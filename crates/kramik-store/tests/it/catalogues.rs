//! The contract's stories about a shop's catalogue.

use std::time::Duration;

use kramik_core::AccountId;
use kramik_core::event::{Context, Event};
use kramik_core::inbox::Entry;
use kramik_store::*;

use crate::samples::*;
use crate::scratch::{TestStore, on_both_stores};

on_both_stores!(
    of_two_changes_to_one_revision_of_a_catalogue_only_one_is_made,
    a_photos_failure_stands_until_a_later_upload_and_recent_posts_are_found,
);

fn sheet(hash: &str) -> Sheet {
    let bytes = vec![0, 255, 10].into();
    Sheet {
        name: "पसल.xlsx".into(), hash: hash.into(), is_uploaded: true, stored_at: NOW, bytes
    }
}

async fn of_two_changes_to_one_revision_of_a_catalogue_only_one_is_made(store: TestStore) {
    let file = |hash: &str| SeenFile { hash: hash.into(), modified_at: NOW };
    let write = |revision, hash: &str| CatalogueWrite {
        revision,
        edits: hash.into(),
        sheet: Some(sheet(hash)),
        file: Some(file(hash)),
        recounted: Vec::new(),
    };
    assert_eq!(store.catalogue("himal").await.unwrap(), None);
    store.propose_sheet("himal", sheet("b")).await.unwrap();
    store.discard_proposed_sheet("himal", "another").await.unwrap();
    for (revision, hash) in [(1, "a"), (2, "b")] {
        assert_eq!(store.proposed_sheet("himal").await.unwrap(), Some(sheet("b")));
        store.save_catalogue("himal", write(revision, hash)).await.unwrap();
        let late = store.save_catalogue("himal", write(revision, "late")).await;
        assert!(matches!(late, Err(StoreError::Conflict)));
    }
    let files = vec![file("b"), file("a")];
    let expected = StoredCatalogue { revision: 2, edits: "b".into(), sheet: sheet("b"), files };
    assert_eq!(store.catalogue("himal").await.unwrap(), Some(expected));
    assert_eq!(store.proposed_sheet("himal").await.unwrap(), None);
    assert_eq!(store.catalogue_revisions().await.unwrap(), [("himal".to_owned(), 2)]);
}

async fn a_photos_failure_stands_until_a_later_upload_and_recent_posts_are_found(store: TestStore) {
    let (account, source) = (account(), "front".to_owned());
    let failure = PhotoFailure {
        account: account.clone(),
        source: source.clone(),
        failed_at: NOW,
        reason: "404".into(),
    };
    store.put_photo_failure("himal", failure.clone()).await.unwrap();
    let fresh_until = NOW + Duration::from_secs(1);
    let origin = Origin { hash: "h".into(), fresh_until, etag: None, last_modified: None };
    store.put_origin(&source, origin).await.unwrap();
    assert_eq!(store.photo_failures("himal", true).await.unwrap(), [failure]);
    assert_eq!(store.photo_failures("himal", false).await.unwrap(), []);
    store.put_upload(&account, "h", Uploaded { id: "1".into(), at: NOW }).await.unwrap();
    assert_eq!(store.photo_failures("himal", true).await.unwrap(), []);
    let asked = vec![(account.clone(), source.clone()), (AccountId::new("2"), source)];
    assert_eq!(store.uploaded(asked).await.unwrap(), [Some("h".to_owned()), None]);

    let event = Event::Referral(Context::Link { reference: "dashain".into() });
    let entry = Entry::Event { event: event.clone(), stamp: NOW };
    store.append(vec![NewEntry { entry, ..message(1, &["7"]) }, message(2, &["7"])]).await.unwrap();
    assert_eq!(store.events_about_posts(vec![account], "himal").await.unwrap(), [(NOW, event)]);
    assert_eq!(store.events_about_posts(vec![AccountId::new("2")], "himal").await.unwrap(), []);
}
