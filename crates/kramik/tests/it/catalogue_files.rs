//! Which catalogue serves, across restarts, changed files, uploads and several nodes.

use std::path::Path;
use std::time::{Duration, SystemTime};

use kramik::config::Config;
use kramik::server::{Server, listen};
use kramik_engine::Clock;

use crate::commands::kramik;
use crate::owner::Owner;
use crate::rig::*;

fn sheet(price: u32) -> String {
    format!("name,price,stock\nDhaka Topi,{price},12\nMug,300,2\n")
}

fn save(folder: &Path, contents: &str) {
    std::fs::write(folder.join("products.csv"), contents).unwrap();
}

/// In rupees, from the node's memory, so that no page view helps it catch up.
fn price(server: &Server, product: &str) -> u64 {
    let revision = server.engine().shops.revision("himal").unwrap();
    revision.shop.product(product).unwrap().variants[0].price.minor() / 100
}

async fn comes_to(server: &Server, product: &str, rupees: u64) {
    eventually(async || (price(server, product) == rupees).then_some(())).await;
}

#[tokio::test]
async fn an_upload_and_its_edits_stand_until_the_file_really_changes() {
    let mut rig = Rig::with_shop().await;
    let (owner, folder) = (Owner::at(&rig.url("")).await, rig.folder.path().to_owned());
    owner.applies(&sheet(700)).await;
    owner.edits("mug", "price", "333").await;
    save(&folder, kramik_shop::sample::PRODUCTS_CSV);
    rig.restart().await;
    assert!(rig.ask("7", "Dhaka Topi price?").await.contains("Rs. 700"));

    save(&folder, "not a catalogue");
    rig.restart().await;
    assert_eq!(price(rig.server(), "dhaka-topi"), 700);
    save(&folder, &sheet(800));
    comes_to(rig.server(), "dhaka-topi", 800).await;
    assert!(rig.ask("7", "mug price?").await.contains("Rs. 333"));

    // With one process there is no stale copy, so an earlier version is taken up like any other.
    rig.stop_server().await;
    save(&folder, kramik_shop::sample::PRODUCTS_CSV);
    rig.start_server().await;
    assert_eq!(price(rig.server(), "dhaka-topi"), 650);
}

#[tokio::test]
async fn a_sale_in_an_uploaded_sheet_starts_by_itself() {
    let rig = Rig::with_shop().await;
    let starts = jiff::Timestamp::now() + Duration::from_hours(48);
    let sale =
        format!("name,price,sale price,sale starts\nMug,300,250,{}\n", starts.strftime("%F"));
    Owner::at(&rig.url("")).await.applies(&sale).await;
    assert_eq!(price(rig.server(), "mug"), 300);
    rig.clock.skip_ahead(Duration::from_hours(72));
    comes_to(rig.server(), "mug", 250).await;
}

#[tokio::test]
async fn ask_answers_as_the_server_does_and_leaves_no_trace() {
    let mut rig = Rig::with_shop().await;
    let folder = rig.folder.path().to_owned();
    std::fs::write(folder.join("kramik.toml"), SHOP).unwrap();
    let ask = || kramik(&folder, &["ask"], "Dhaka Topi price?\n").stdout;
    Owner::at(&rig.url("")).await.edits("dhaka-topi", "price", "675").await;
    assert!(ask().contains("Rs. 675"));

    rig.stop_server().await;
    eventually(async || (!folder.join("kramik.db-wal").exists()).then_some(())).await;
    let stored = std::fs::read(folder.join("kramik.db")).unwrap();
    assert!(ask().contains("Rs. 675"));
    save(&folder, &sheet(900));
    assert!(ask().contains("Rs. 900"));
    assert!(std::fs::read(folder.join("kramik.db")).unwrap() == stored);
    assert!(!folder.join("kramik.db-wal").exists());
}

fn empty_database() -> String {
    let server = std::env::var("KRAMIK_POSTGRES").expect("KRAMIK_POSTGRES is set");
    let schema = format!("test_{}", fastrand::u64(..));
    let url = format!("{server}?options=-csearch_path%3D{schema}&pool_size=3");
    let create = move || {
        postgres::Client::connect(&server, postgres::NoTls)?
            .batch_execute(&format!("CREATE SCHEMA {schema}"))
    };
    std::thread::spawn(create).join().unwrap().unwrap();
    url
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn two_nodes_serve_one_catalogue_and_a_stale_copy_undoes_nothing() {
    let (meta, database) = (simulator("instant").await, empty_database());
    let start = async |folder: &Path| {
        let listener = listen(([127, 0, 0, 1], 0).into()).unwrap();
        let rest = config_text(&listener.local_addr().unwrap().to_string(), &meta.url(), SHOP);
        let text = format!("database = '{database}'\n{rest}");
        std::fs::write(folder.join("kramik.toml"), &text).unwrap();
        let config = Config::parse(&folder.join("kramik.toml"), text).unwrap();
        Server::start(&config, listener, Clock::default()).await.unwrap()
    };
    let folders = [tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap()];
    let (here, there) = (folders[0].path(), folders[1].path());
    [here, there].iter().for_each(|folder| save(folder, &sheet(600)));
    let (first, mut second) = tokio::join!(start(here), start(there));

    let (one, other) = (Owner::at(&first.url()).await, Owner::at(&second.url()).await);
    tokio::join!(one.edits("mug", "price", "333"), other.edits("dhaka-topi", "price", "666"));
    comes_to(&first, "dhaka-topi", 666).await;
    comes_to(&second, "mug", 333).await;
    save(here, &sheet(700));
    comes_to(&second, "dhaka-topi", 700).await;

    // A version that was once served, with a new time; then one that never was, with an old time.
    for (copy, modified) in [(600, SystemTime::now()), (500, SystemTime::UNIX_EPOCH)] {
        second.stop().await;
        save(there, &sheet(copy));
        let file = std::fs::File::options().write(true).open(there.join("products.csv")).unwrap();
        file.set_modified(modified).unwrap();
        second = start(there).await;
        assert_eq!((price(&second, "dhaka-topi"), price(&second, "mug")), (700, 333));
    }
    assert!(kramik(there, &["ask"], "Dhaka Topi price?\n").stdout.contains("Rs. 700"));

    one.applies(&sheet(750)).await;
    comes_to(&second, "dhaka-topi", 750).await;
    second.stop().await;
    save(there, &sheet(700));
    second = start(there).await;
    assert_eq!(price(&second, "dhaka-topi"), 750);
    one.posts("answers", &[("action", "off")]).await;
    eventually(async || {
        second.engine().shops.revision("himal").unwrap().edits.bot_is_off.then_some(())
    })
    .await;
    tokio::join!(first.stop(), second.stop());
}
