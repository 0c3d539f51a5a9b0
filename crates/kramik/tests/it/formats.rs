//! A database that each released format wrote. These files are never edited or made again.

use std::path::Path;

use kramik_core::Timestamp;
use kramik_core::inbox::Entry;
use kramik_core::lane::{LaneState, Part};
use kramik_core::order::Order;
use kramik_core::responder::Missed;
use kramik_shop::Chat;
use kramik_shop::owner::Edits;
use kramik_store::{Format, Location, PostgresUrl};
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::rig::*;

/// Customer 7 has placed an order, 8 has been shown a summary, a person holds the chat with 9, and
/// a reply to 99 is unsent.
const FORMAT_1: &str = include_str!("../formats/1.sql");
const FORMAT_1_ON_POSTGRES: &str = include_str!("../formats/1.postgres.sql");
/// The last time in those files.
const WRITTEN_AT: i64 = 1_798_214_901_000;
/// The shop as it was configured then.
const ZONE: &str = "[[shop.delivery]]\ncharge = 100\ndays = '1-2'\n";
const SHEET: &str = "name,price,size,color,stock,images\n\
                     Fleece Hoodie,2200,L,Maroon,5,dot.png\nDhaka Topi,650,,,,\n";

/// Whether all that was stored is still there. New fields may stand beside it.
fn keeps(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, it)| keeps(&read[name], it)),
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(a, b)| keeps(a, b))
        }
        _ => read == stored,
    }
}

fn assert_read_whole<T: DeserializeOwned + Serialize>(file: &rusqlite::Connection, select: &str) {
    let mut select = file.prepare(select).unwrap();
    let rows: Vec<String> =
        select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert!(!rows.is_empty());
    for stored in rows {
        let read = serde_json::to_value(serde_json::from_str::<T>(&stored).unwrap()).unwrap();
        assert!(keeps(&read, &serde_json::from_str(&stored).unwrap()), "{stored} became {read}");
    }
}

/// Moves every time in a dump forward, as if it had been written a minute ago. Otherwise its cart
/// and its hold would have expired, since the server's clock cannot be set back.
fn freshened(dump: &str, now: Timestamp) -> String {
    let shift = |run: &[u8]| {
        let run = str::from_utf8(run).unwrap();
        match run.parse::<i64>() {
            Ok(time) if run.len() == 13 && time.abs_diff(WRITTEN_AT) < 86_400_000 => {
                (time - WRITTEN_AT + now.millis() - 60_000).to_string()
            }
            _ => run.to_owned(),
        }
    };
    let runs = dump.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit());
    runs.map(shift).collect()
}

/// For the store's blocking functions, which may not run on a thread of the test's runtime.
fn off_runtime<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}

async fn stopped_rig() -> Rig {
    let mut rig = Rig::start("instant", &format!("{SHOP}{ZONE}")).await;
    rig.stop_server().await;
    rig.folder = tempfile::tempdir().unwrap();
    std::fs::write(rig.folder.path().join("products.csv"), SHEET).unwrap();
    std::fs::write(rig.folder.path().join("dot.png"), PICTURE).unwrap();
    rig
}

/// What `doctor`, `ask` and `backup` do before an upgrade must leave the format as it is.
fn assert_readable_without_upgrade(database: &Location) {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("backup.db");
    off_runtime(|| kramik_store::backup(database, &copy, &|_, _| {})).unwrap();
    for database in [database, &Location::Sqlite(copy)] {
        let (catalogue, sold) =
            off_runtime(|| kramik_store::peek_at_shop(database, "himal")).unwrap().unwrap();
        assert_eq!((catalogue.revision, sold.last_order_number), (2, Some(101)));
        assert_eq!(off_runtime(|| kramik_store::inspect(database)).unwrap().format, Format::Older);
    }
}

async fn assert_everything_carries_on(mut rig: Rig) {
    rig.start_server().await;
    assert_eq!(rig.screen(PAGE, "99", 1).await.summary(), ["Still to be sent"]);
    let repeat = json!({"account": PAGE, "to": "99", "parts": [text("Another")]});
    let request = rig.api(Method::POST, "/api/v1/replies").header("idempotency-key", "unsent");
    assert_eq!(request.json(&repeat).send().await.unwrap().status(), 409, "the key is remembered");

    rig.ask("8", "yes").await;
    let orders = rig.get("/api/v1/orders").await;
    let summary = |order: &Value| json!([order["number"], order["name"], order["total"]]);
    let orders: Value = orders["orders"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(orders, json!([[101, "Sita Rai", "2300.00"], [102, "Ram Thapa", "750.00"]]));

    rig.post_events(&[rig.text("9", "while-held", "Fleece Hoodie ko price kati ho?")]).await;
    let hand_back = json!({"account": PAGE, "to": "9", "held": false});
    let hand_back = rig.api(Method::POST, "/api/v1/holds").json(&hand_back);
    assert_eq!(hand_back.send().await.unwrap().status(), 204);
    assert_eq!(rig.all_replies("9").await, [""; 0]);
    assert!(!rig.meta.screen(PAGE, "9").summary()[0].contains("Hoodie"));
    rig.stop_server().await;
}

#[test]
fn format_1_json_is_read_whole() {
    let file = rusqlite::Connection::open_in_memory().unwrap();
    file.execute_batch(FORMAT_1).unwrap();
    assert_read_whole::<Entry>(&file, "SELECT entry_json FROM inbox");
    assert_read_whole::<Part>(&file, "SELECT part_json FROM parts");
    assert_read_whole::<Order>(&file, "SELECT order_json FROM orders");
    assert_read_whole::<Missed>(&file, "SELECT missed_json FROM missed");
    assert_read_whole::<Edits>(&file, "SELECT edits FROM catalogues");
    assert_read_whole::<LaneState>(&file, "SELECT memo_json FROM conversations");
    assert_read_whole::<Chat>(&file, "SELECT dialogue FROM conversations WHERE dialogue NOT NULL");
}

#[tokio::test]
async fn format_1_carries_on_its_cart_its_hold_and_its_unsent_reply_on_sqlite() {
    let rig = stopped_rig().await;
    let path = rig.folder.path().join("kramik.db");
    let dump = freshened(FORMAT_1, rig.clock.now());
    rusqlite::Connection::open(&path).unwrap().execute_batch(&dump).unwrap();
    let before = std::fs::read(&path).unwrap();
    assert_readable_without_upgrade(&Location::Sqlite(path.clone()));
    assert!(std::fs::read(&path).unwrap() == before, "the file is untouched");
    assert_everything_carries_on(rig).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn format_1_carries_on_its_cart_its_hold_and_its_unsent_reply_on_postgres() {
    let mut rig = stopped_rig().await;
    let server = std::env::var("KRAMIK_POSTGRES").expect("KRAMIK_POSTGRES is set");
    let (schema, dump) =
        (format!("test_{}", fastrand::u64(..)), freshened(FORMAT_1_ON_POSTGRES, rig.clock.now()));
    let load = format!("CREATE SCHEMA {schema}; SET search_path = {schema};\n{dump}");
    off_runtime(|| postgres::Client::connect(&server, postgres::NoTls)?.batch_execute(&load))
        .unwrap();
    let url = format!("{server}?options=-csearch_path%3D{schema}");
    let parsed = PostgresUrl::parse(&url, None, Path::new("")).unwrap();
    assert_readable_without_upgrade(&Location::Postgres(parsed.into()));
    rig.database = Some(url);
    assert_everything_carries_on(rig).await;
}
