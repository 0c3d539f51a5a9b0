//! The nightly backup, and a restore after the shop has gone on selling.

use std::time::Duration;

use serde_json::json;

use crate::commands::{Run, kramik};
use crate::failures::{database, of_kind};
use crate::host::Host;
use crate::orders::{reach_summary, shop_with_stock};
use crate::rig::*;

async fn run(rig: &Rig, command: &'static str) -> Run {
    let folder = rig.folder.path().to_owned();
    std::fs::write(folder.join("kramik.toml"), SHOP).unwrap();
    tokio::task::spawn_blocking(move || kramik(&folder, &[command, "copy.db"], "")).await.unwrap()
}

#[tokio::test]
async fn a_restore_repeats_no_reply_no_cart_and_no_order_number() {
    let owner = Host::start(|_| ()).await;
    let mut rig = shop_with_stock(5, &format!("[shop.alerts]\nwebhook = '{}'", owner.url)).await;
    reach_summary(&rig, "7").await;
    // A reply that is unsent at the backup, and sent after it.
    rig.meta.set_token(PAGE, "another-token").unwrap();
    let reply = rig.reply("9", json!([text("Only once")])).await;
    let is_stored = "SELECT 1 FROM parts WHERE reply = ?1";
    eventually(async || database(&rig).query_row(is_stored, [&reply], |_| Ok(())).ok()).await;
    assert!(run(&rig, "backup").await.succeeded);
    rig.meta.set_token(PAGE, "page-token").unwrap();
    rig.restart().await;
    rig.screen(PAGE, "9", 1).await;
    assert!(rig.ask("7", "yes").await.contains("#101"));

    assert!(run(&rig, "restore").await.stderr.contains("another Kramik process is using it"));
    rig.stop_server().await;
    let restored =
        eventually(async || Some(run(&rig, "restore").await).filter(|it| it.succeeded)).await;
    assert!(restored.stdout.contains("among them order #101"), "{}", restored.stdout);
    rig.start_server().await;

    assert_eq!(rig.status(&reply).await["state"], "cancelled");
    assert_eq!(rig.all_replies("9").await, ["Only once"]);
    rig.meta.customer_says(PAGE, "7", "yes").unwrap();
    rig.all_replies("7").await;
    reach_summary(&rig, "8").await;
    rig.ask("8", "yes").await;
    let orders = rig.get("/api/v1/orders?after=ord_1").await;
    let [order] = &orders["orders"].as_array().unwrap()[..] else { panic!("{orders}") };
    assert!(order["number"].as_u64().unwrap() > 1100);
    let visits = owner.wait_for(|visits| !of_kind(visits, "database_restored").is_empty()).await;
    let news = of_kind(&visits, "database_restored")[0]["text"].to_string();
    assert!(news.contains(&format!("next order is #{}", order["number"])), "{news}");
}

#[tokio::test]
async fn each_night_has_a_backup_the_oldest_go_and_a_failure_is_told() {
    let operator = Host::start(|_| ()).await;
    let config = format!("[backup]\nkeep = 2\n[alerts]\nwebhook = '{}'\n{SHOP}", operator.url);
    let rig = Rig::start("instant", &config).await;
    rig.ask("7", "hoodie price?").await;
    let folder = rig.folder.path().join("backups");
    std::fs::write(&folder, "a file in the folder's place").unwrap();
    rig.clock.skip_ahead(Duration::from_mins(2));
    operator.wait_for(|visits| !of_kind(visits, "backup_failed").is_empty()).await;

    std::fs::remove_file(&folder).unwrap();
    std::fs::create_dir(&folder).unwrap();
    let old = ["2001-01-01.db", "2001-01-02.db", "2001-01-03.db.partial", "mine.db"];
    let old = old.map(|end| folder.join(format!("kramik-nightly-{end}")));
    old.iter().for_each(|file| std::fs::write(file, "").unwrap());
    for (gone, left) in [(0, [false, true, false, true]), (1, [false, false, false, true])] {
        rig.clock.skip_ahead(Duration::from_hours(24));
        eventually(async || (!old[gone].exists()).then_some(())).await;
        assert_eq!(old.each_ref().map(|file| file.exists()), left);
    }
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let chats = |file| {
        let backup = rusqlite::Connection::open(file).unwrap();
        backup.query_row("SELECT count(*) FROM conversations", [], |row| row.get(0)).unwrap()
    };
    assert_eq!(files.filter(|file| *file != old[3]).map(chats).collect::<Vec<u32>>(), [1, 1]);
}
