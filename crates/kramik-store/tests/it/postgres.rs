//! What is particular to a shared store. `KRAMIK_POSTGRES_CA` is the certificate that signed the
//! test server's own.

use kramik_core::conversation::Writes;
use kramik_core::lane::PartState;
use kramik_core::{AccountId, ConversationId};
use kramik_store::*;

use crate::samples::*;
use crate::scratch::Scratch;

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn nodes_that_start_together_migrate_once_and_a_newer_format_is_refused() {
    let database = Scratch::postgres();
    let mut starts = tokio::task::JoinSet::new();
    for location in vec![database.location(); 6] {
        starts.spawn(async move { Store::open(&location).await.map(drop) });
    }
    starts.join_all().await.into_iter().for_each(|started| started.unwrap());
    database.run("UPDATE kramik_format SET version = 999");
    assert!(matches!(
        Store::open(&database.location()).await,
        Err(OpenError::Newer { found: 999 })
    ));
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_that_has_lost_its_lease_commits_nothing() {
    let (database, account) = (Scratch::postgres(), account());
    let (paused, successor) = (database.open().await, database.open().await);
    let (id, _) = append(&successor, message(1, &["7"])).await;
    let writes = Writes { parts: vec![part(0, PartState::InFlight)], ..Writes::default() };
    assert!(matches!(successor.commit(id, 0, &writes).await, Err(StoreError::LeaseLost)));

    let silent = paused.nodes().unwrap().own_id();
    database.run(&format!("UPDATE nodes SET alive_until = 0 WHERE id = '{silent}'"));
    let claimed = successor.nodes().unwrap().claim(vec![account.clone()]).await.unwrap();
    assert_eq!(claimed, [account]);
    assert!(matches!(paused.commit(id, 0, &writes).await, Err(StoreError::LeaseLost)));
    let seen = paused.nodes().unwrap().heartbeat().await.unwrap();
    assert_eq!((seen.live_nodes, seen.ours.len(), seen.others.len()), (2, 0, 1));
    successor.commit(id, 0, &writes).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_node_is_given_the_work_of_its_own_accounts_only() {
    let (database, other) = (Scratch::postgres(), AccountId::new("2002"));
    let nodes = [(database.open().await, account()), (database.open().await, other.clone())];
    nodes[1].0.nodes().unwrap().claim(vec![other]).await.unwrap();
    for (key, (store, account)) in (0..).zip(&nodes) {
        let (account, forward) = (account.clone(), Some(Traffic::Messages));
        let (id, _) = append(store, NewEntry { account, forward, ..message(key, &["7"]) }).await;
        store.commit(id, 0, &Writes { wake_at: Some(NOW), ..Writes::default() }).await.unwrap();
    }
    for (store, account) in nodes {
        let due = store.due(NOW, ConversationId(0), 9).await.unwrap();
        let work = pending(&store).await.into_iter().chain(due).map(|it| it.account);
        let queues = store.forward_queues().await.unwrap().into_iter().map(|it| it.account);
        assert_eq!(work.chain(queues).collect::<Vec<_>>(), vec![account; 3]);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn messages_reach_the_other_nodes_in_order_and_no_other_installation() {
    let database = Scratch::postgres();
    let (speaker, listener) = (database.open().await, database.open().await);
    let mut events = listener.nodes().unwrap().listen().unwrap();
    assert_eq!(events.recv().await, Some(NodeEvent::Connected));
    for bystander in [Scratch::postgres().open().await, listener.clone()] {
        bystander.nodes().unwrap().broadcast("not for the listener".into());
        bystander.nodes().unwrap().flush().await;
    }
    let messages = (0..500).map(|number| format!("{number:0100}"));
    assert!(messages.clone().all(|message| speaker.nodes().unwrap().broadcast(message)));
    for message in messages {
        assert_eq!(events.recv().await, Some(NodeEvent::Message(message)));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn tls_is_verified_only_against_a_certificate_that_signed_the_servers() {
    let authority = std::env::var("KRAMIK_POSTGRES_CA").unwrap();
    let opened = async |parameters: &str| {
        Store::open(&Scratch::postgres_with(parameters).location()).await.map(drop)
    };
    opened("sslmode=require").await.unwrap();
    opened(&format!("sslmode=verify-full&sslrootcert={authority}")).await.unwrap();
    for parameters in ["sslmode=verify-full", "sslrootcert=system"] {
        let refusal = opened(parameters).await.unwrap_err().to_string();
        assert!(refusal.contains("certificate"), "{refusal}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_installation_moves_in_whole_goes_on_counting_and_backs_up_to_a_file() {
    let (source, copy) = (Scratch::sqlite(), Scratch::sqlite());
    let file = source.open().await;
    let (id, _) = append(&file, message(0, &["7"])).await;
    file.append((1..700).map(|key| message(key, &[&key.to_string()])).collect()).await.unwrap();
    let writes =
        Writes { parts: vec![part(0, PartState::Queued)], open_parts: 1, ..placing(order(101, 2)) };
    file.commit(id, 0, &writes).await.unwrap();
    let blob =
        Blob { content_type: "a".into(), file_name: "b".into(), bytes: vec![0; 5000].into() };
    file.put_blob(NOW, "h", blob.clone()).await.unwrap();
    file.add_job(job("before the move")).await.unwrap();
    let order = file.order_numbered("himal", 101).await.unwrap().unwrap();
    file.mark_exported(vec![order], NOW, None).await.unwrap();
    let before = file.load(id).await.unwrap();

    let (database, path) = (Scratch::postgres(), source.path());
    let Location::Postgres(url) = &database.location() else { unreachable!() };
    let move_in = || {
        std::thread::scope(|scope| {
            scope.spawn(|| move_to_postgres(&path, url, &|_, _| {})).join().unwrap()
        })
    };
    assert!(matches!(move_in(), Err(CopyError::Open(OpenError::InUse))));
    drop(file);
    move_in().unwrap();
    assert!(matches!(move_in(), Err(CopyError::NotEmpty(_))));

    let shared = database.open().await;
    let repeat = shared.append(vec![message(5, &["5"])]).await.unwrap();
    assert!(matches!(repeat[..], [Appended::Duplicate { .. }]));
    assert!(append(&shared, message(700, &["new"])).await.0.0 > 699);
    let (from, to) = (database.location(), copy.path());
    tokio::task::spawn_blocking(move || backup(&from, &to, &|_, _| {})).await.unwrap().unwrap();
    for store in [shared, copy.open().await] {
        assert_eq!(store.load(id).await.unwrap(), before);
        assert_eq!(store.blob("h").await.unwrap().as_ref(), Some(&blob));
        assert_eq!(store.sold("himal").await.unwrap().taken[0].quantity, 2);
        assert_eq!(pending(&store).await.len(), 700);
        assert_eq!(store.next_job_due().await.unwrap(), Some(NOW));
        store.add_job(job("after the move")).await.unwrap();
        assert_eq!(store.exports(None, 9).await.unwrap().len(), 1);
        assert_eq!(append(&store, message(701, &["7"])).await.0, id);
    }
}
