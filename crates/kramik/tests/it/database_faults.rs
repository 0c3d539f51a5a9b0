//! A database that is damaged, away, or behind the wrong kind of pooler.

use std::process::{Command, Stdio};

use kramik_meta::signature;
use serde_json::json;

use crate::doctor::{assert_says, config_of, doctor, one_account};
use crate::failures::{database, of_kind};
use crate::host::Host;
use crate::process::{Process, free_address};
use crate::rig::*;

async fn health(rig: &Rig) -> u16 {
    rig.http.get(rig.url("/healthz")).send().await.unwrap().status().into()
}

#[tokio::test]
async fn a_damaged_page_fails_health_doctor_and_webhooks_and_raises_one_alert() {
    let operator = Host::start(|_| ()).await;
    let mut rig =
        Rig::start("instant", &format!("[alerts]\nwebhook = '{}'\n{SHOP}", operator.url)).await;
    rig.ask("7", "hoodie price?").await;
    rig.stop_server().await;
    let (path, file) = (rig.folder.path().join("kramik.db"), database(&rig));
    let busy =
        || file.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0));
    eventually(async || (busy() == Ok(false)).then_some(())).await;
    let place = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size
                 WHERE name = 'parts'";
    let offset: u32 = file.query_row(place, [], |row| row.get(0)).unwrap();
    drop(file);
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[offset as usize..][..64].fill(0xff);
    std::fs::write(&path, bytes).unwrap();
    rig.start_server().await;

    assert_eq!(health(&rig).await, 503);
    let question = webhook(PAGE, &[rig.text("8", "unanswerable", "hoodie price?")]);
    assert_eq!(rig.post_signed(SECRET, &question).await, 503);
    let run = doctor(rig.folder.path(), &config_of(&rig), "60").await;
    assert_says(&run, false, &["damage in the table parts", "kramik restore"]);
    let visits = operator.wait_for(|visits| !visits.is_empty()).await;
    let [alert] = &visits[..] else { panic!("one alert") };
    assert_eq!(alert.json()["kind"], "database_damaged");
}

#[tokio::test]
async fn damage_under_a_running_server_is_told_to_the_owner_if_the_operator_has_no_webhook() {
    let owner = Host::start(|_| ()).await;
    let rig =
        Rig::start("instant", &format!("{SHOP}[shop.alerts]\nwebhook = '{}'", owner.url)).await;
    database(&rig).execute_batch("ALTER TABLE parts RENAME TO elsewhere").unwrap();
    rig.meta.customer_says(PAGE, "7", "Dhaka Topi price?").unwrap();
    owner.wait_for(|visits| !of_kind(visits, "database_damaged").is_empty()).await;
    assert_eq!(health(&rig).await, 503);

    database(&rig).execute_batch("ALTER TABLE elsewhere RENAME TO parts").unwrap();
    assert!(rig.screen(PAGE, "7", 1).await.summary()[0].contains("Dhaka Topi"));
    eventually(async || (health(&rig).await == 200).then_some(())).await;
}

#[tokio::test]
async fn an_outage_raises_one_alert_and_few_log_lines_however_many_requests_fail() {
    let operator = Host::start(|_| ()).await;
    let (meta, folder, address) =
        (simulator("instant").await, tempfile::tempdir().unwrap(), free_address());
    let config =
        config_text(&address, &meta.url(), &format!("[alerts]\nwebhook = '{}'", operator.url));
    std::fs::write(folder.path().join("kramik.toml"), config).unwrap();
    let _server = Process::serve_with(folder.path(), &address, &[("KRAMIK_LOG", "warn")]).await;

    let obstacle = rusqlite::Connection::open(folder.path().join("kramik.db")).unwrap();
    obstacle.execute_batch("BEGIN IMMEDIATE").unwrap();
    let http = http();
    let post = async |id: u32| {
        let message = json!({"mid": id.to_string(), "text": "hi"});
        let event = json!({"sender": {"id": "7"}, "recipient": {"id": PAGE}, "timestamp": 1, "message": message});
        let body = webhook(PAGE, &[event]);
        let signed = signature::sign(&SECRET.into(), body.as_bytes());
        let request =
            http.post(format!("http://{address}/webhook")).header(signature::HEADER, signed);
        assert_eq!(request.body(body).send().await.unwrap().status(), 503);
    };
    futures_util::future::join_all((0..100).map(post)).await;
    operator.wait_for(|visits| !visits.is_empty()).await;
    drop(obstacle);

    let visits = operator.wait_for(|visits| visits.len() > 1).await;
    let kinds: Vec<_> = visits.iter().map(|visit| visit.json()["kind"].clone()).collect();
    assert_eq!(kinds, ["database_unavailable", "database_recovered"]);
    let log = std::fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.contains("database is locked") && log.lines().count() < 10, "{log}");
}

/// Stops its process when dropped.
struct Pooler(std::process::Child);

impl Drop for Pooler {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[cfg(unix)]
#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer"]
async fn doctor_tells_a_transaction_pooler_from_a_session_pooler() {
    use std::os::unix::fs::MetadataExt;

    let server: url::Url = std::env::var("KRAMIK_POSTGRES").unwrap().parse().unwrap();
    let (meta, folder, address) =
        (simulator("instant").await, tempfile::tempdir().unwrap(), free_address());
    let target =
        format!("host=127.0.0.1 port={} dbname=postgres user=kramik", server.port().unwrap());
    let settings = format!(
        "[databases]\nsession = {target} pool_mode=session\n\
         transaction = {target} pool_mode=transaction\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nauth_type = any\nunix_socket_dir =\n",
        address.rsplit(':').next().unwrap()
    );
    std::fs::write(folder.path().join("pooler.ini"), settings).unwrap();
    let mut command = Command::new("/usr/sbin/pgbouncer");
    // PgBouncer refuses to run as root.
    if folder.path().metadata().unwrap().uid() == 0 {
        command.args(["--user", "postgres"]);
    }
    command.arg("pooler.ini").current_dir(folder.path()).stderr(Stdio::null());
    let _pooler = Pooler(command.spawn().unwrap());
    eventually(async || std::net::TcpStream::connect(&address).ok()).await;

    let account = one_account(&meta.url(), "messenger", PAGE, "page-token");
    for (mode, phrase) in [
        ("session", "ok    notifications"),
        ("transaction", "FAIL  notifications LISTEN hears nothing"),
    ] {
        let config = format!("database = 'postgres://kramik@{address}/{mode}'\n{account}");
        let report = doctor(folder.path(), &config, "60").await.stdout;
        assert!(report.contains(phrase), "{report}");
    }
}
