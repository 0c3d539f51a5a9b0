//! A database that each released format wrote. These files are never edited or made again.

use kramik_core::lane::{LaneState, Part};
use kramik_core::order::Order;
use kramik_shop::Chat;
use kramik_shop::owner::Edits;
use kramik_store::Entry;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::rig::*;

const FORMAT_1: &str = include_str!("../formats/1.sql");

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

#[tokio::test]
async fn format_1_opens_whole_and_its_unsent_reply_goes_out() {
    let mut rig = Rig::with_shop().await;
    rig.stop_server().await;
    rig.folder = tempfile::tempdir().unwrap();
    write_sample_shop(rig.folder.path());
    let file = rusqlite::Connection::open(rig.folder.path().join("kramik.db")).unwrap();
    file.execute_batch(FORMAT_1).unwrap();
    assert_read_whole::<Entry>(&file, "SELECT entry_json FROM inbox");
    assert_read_whole::<Part>(&file, "SELECT part_json FROM parts");
    assert_read_whole::<Order>(&file, "SELECT order_json FROM orders");
    assert_read_whole::<Edits>(&file, "SELECT edits FROM catalogues");
    assert_read_whole::<LaneState>(&file, "SELECT memo_json FROM conversations");
    assert_read_whole::<Chat>(&file, "SELECT dialogue FROM conversations WHERE dialogue NOT NULL");
    drop(file);

    rig.start_server().await;
    assert_eq!(rig.screen(PAGE, "99", 1).await.summary(), ["Still to be sent"]);
    let order = &rig.get("/api/v1/orders").await["orders"][0];
    assert_eq!((&order["number"], &order["total"]), (&json!(101), &json!("2300.00")));

    let repeat = json!({"account": PAGE, "to": "99", "parts": [text("Another")]});
    let request =
        rig.api(reqwest::Method::POST, "/api/v1/replies").header("idempotency-key", "unsent");
    assert_eq!(request.json(&repeat).send().await.unwrap().status(), 409, "the key is remembered");
}
