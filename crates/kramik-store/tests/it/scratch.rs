//! An empty database of either kind, which a test can also reach behind the store's back.
//!
//! `KRAMIK_POSTGRES` is the URL of a server on loopback that `.ci/postgres` started.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kramik_core::AccountId;
use kramik_store::{Location, PostgresUrl, Store};

pub enum Scratch {
    Folder(tempfile::TempDir),
    Schema { name: String, url_parameters: String },
}

fn server() -> String {
    std::env::var("KRAMIK_POSTGRES").expect("KRAMIK_POSTGRES is set")
}

impl Scratch {
    pub fn sqlite() -> Self {
        Self::Folder(tempfile::tempdir().unwrap())
    }

    pub fn postgres() -> Self {
        Self::postgres_with("")
    }

    pub fn postgres_with(url_parameters: &str) -> Self {
        let name = format!("test_{}", fastrand::u64(..));
        let create = format!("CREATE SCHEMA {name}");
        let scratch = Self::Schema { name, url_parameters: url_parameters.into() };
        scratch.run(&create);
        scratch
    }

    pub fn path(&self) -> PathBuf {
        let Self::Folder(folder) = self else { panic!("only SQLite has a file") };
        folder.path().join("kramik.db")
    }

    pub fn location(&self) -> Location {
        let Self::Schema { name, url_parameters } = self else {
            return Location::Sqlite(self.path());
        };
        let url =
            format!("{}?options=-csearch_path%3D{name}&pool_size=4&{url_parameters}", server());
        Location::Postgres(Box::new(PostgresUrl::parse(&url, None, Path::new("")).unwrap()))
    }

    pub fn run(&self, statements: &str) {
        let Self::Schema { name, .. } = self else {
            let file = rusqlite::Connection::open(self.path()).unwrap();
            return file.execute_batch(statements).unwrap();
        };
        let statements = format!("SET search_path = {name}; {statements}");
        // The blocking client may not run on a thread of the test's runtime.
        let run = move || {
            postgres::Client::connect(&server(), postgres::NoTls)?.batch_execute(&statements)
        };
        std::thread::spawn(run).join().unwrap().unwrap();
    }

    /// On PostgreSQL the new node also leases the sample account, if that is free.
    pub async fn open(&self) -> Arc<Store> {
        let store = Store::open(&self.location()).await.unwrap();
        if let Some(nodes) = store.nodes() {
            nodes.heartbeat().await.unwrap();
            nodes.claim(vec![AccountId::new("1001")]).await.unwrap();
        }
        Arc::new(store)
    }
}

/// What a story of the contract is given.
#[derive(Clone)]
pub struct TestStore {
    store: Arc<Store>,
    pub database: Arc<Scratch>,
}

impl TestStore {
    pub async fn on(database: Scratch) -> Self {
        Self { store: database.open().await, database: Arc::new(database) }
    }
}

impl Deref for TestStore {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

/// Makes two tests of each story, one for each database.
macro_rules! on_both_stores {
    ($($story:ident),* $(,)?) => {$(
        mod $story {
            use $crate::scratch::{Scratch, TestStore};

            #[tokio::test]
            async fn sqlite() {
                super::$story(TestStore::on(Scratch::sqlite()).await).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn postgres() {
                super::$story(TestStore::on(Scratch::postgres()).await).await;
            }
        }
    )*};
}
pub(crate) use on_both_stores;
