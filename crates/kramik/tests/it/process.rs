//! The real binary as a process, with signals.

use std::path::Path;
use std::process::{Child, Command};
use std::time::Duration;

use serde_json::{Value, json};

use crate::host::Host;
use crate::rig::*;

pub struct Process {
    child: Child,
}

/// A port that was free a moment ago. A restarted server must come back on the same one.
pub fn free_address() -> String {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

impl Process {
    pub async fn serve(folder: &Path, address: &str) -> Self {
        Self::serve_with(folder, address, &[("KRAMIK_LOG", "debug")]).await
    }

    pub async fn serve_with(folder: &Path, address: &str, variables: &[(&str, &str)]) -> Self {
        let log =
            std::fs::File::options().create(true).append(true).open(folder.join("log")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_kramik"));
        command
            .arg("serve")
            .current_dir(folder)
            .envs(variables.iter().copied())
            .stdout(std::fs::File::create(folder.join("output")).unwrap())
            .stderr(log);
        let process = Self { child: command.spawn().unwrap() };
        let http = http();
        eventually(async || http.get(format!("http://{address}/healthz")).send().await.ok()).await;
        process
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

/// Kills with SIGKILL.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_between_photo_and_words_stops_cleanly_and_loses_nothing() {
    let (meta, folder, address) =
        (simulator("slow").await, tempfile::tempdir().unwrap(), free_address());
    write_sample_shop(folder.path());
    std::fs::write(
        folder.path().join("kramik.toml"),
        config_text(&address, &meta.url(), SHOP_WITHOUT_CARDS),
    )
    .unwrap();
    meta.set_webhook(&format!("http://{address}/webhook")).unwrap();
    let mut first = Process::serve(folder.path(), &address).await;
    meta.customer_says(PAGE, "9779800000001", "maroon hoodie ko photo").unwrap();
    eventually(async || (meta.counters().sends > 0).then_some(())).await;

    first.signal("TERM");
    assert!(eventually(async || first.child.try_wait().unwrap()).await.success());
    let _second = Process::serve(folder.path(), &address).await;
    let screen =
        in_time(meta.wait_for(PAGE, "9779800000001", |screen| screen.received().count() == 2))
            .await;
    assert!(screen.summary()[0].starts_with('['));
    assert_eq!(meta.counters().sends, 2);

    let log = std::fs::read_to_string(folder.path().join("log")).unwrap();
    assert!(log.contains("stopping"));
    for private in ["page-token", SECRET, API_KEY, "9800000001"] {
        assert!(!log.contains(private), "{private} is in the log");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_dead_token_raises_one_alert_and_sighup_resumes_in_order() {
    let alerts = Host::start(|_| ()).await;
    let (meta, folder, address) =
        (simulator("instant").await, tempfile::tempdir().unwrap(), free_address());
    let config =
        config_text(&address, &meta.url(), &format!("[alerts]\nwebhook = '{}'", alerts.url));
    std::fs::write(folder.path().join("kramik.toml"), &config).unwrap();
    meta.set_webhook(&format!("http://{address}/webhook")).unwrap();
    let server = Process::serve(folder.path(), &address).await;

    meta.set_token(OTHER_PAGE, "fresh-token").unwrap();
    for (customer, words) in [("7", "one"), ("8", "other"), ("7", "two"), ("7", "three")] {
        queue(
            &http(),
            &address,
            words,
            &json!({"account": OTHER_PAGE, "to": customer, "parts": [text(words)]}),
        )
        .await;
    }
    let alert = alerts.wait_for(|visits| !visits.is_empty()).await[0].json();
    assert_eq!((&alert["kind"], &alert["account"]), (&json!("account_paused"), &json!(OTHER_PAGE)));

    std::fs::write(folder.path().join("kramik.toml"), config.replace("other-token", "fresh-token"))
        .unwrap();
    server.signal("HUP");
    let screen =
        in_time(meta.wait_for(OTHER_PAGE, "7", |screen| screen.received().count() == 3)).await;
    assert_eq!(screen.summary(), ["one", "two", "three"]);
    assert_eq!(
        alerts.visits().iter().filter(|alert| alert.json()["kind"] == "account_paused").count(),
        1
    );
}

#[cfg(unix)]
#[tokio::test]
async fn sighup_takes_secrets_from_the_environment_file_as_it_now_stands() {
    let (meta, folder, address) =
        (simulator("instant").await, tempfile::tempdir().unwrap(), free_address());
    let config = config_text(&address, &meta.url(), "").replace("token = 'other-token'", "");
    let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("kramik.toml", &config.replace("verify_token = 'verify-me'", ""));
    write("environment", "KRAMIK_TOKEN_3001=other-token\nKRAMIK_VERIFY_TOKEN=old\n");
    // As systemd does, the process is given the file's first values.
    let first = [("KRAMIK_TOKEN_3001", "other-token"), ("KRAMIK_VERIFY_TOKEN", "old")];
    let server = Process::serve_with(folder.path(), &address, &first).await;
    let handshake = format!("http://{address}/webhook?hub.mode=subscribe&hub.verify_token=old");
    let status = async || http().get(&handshake).send().await.unwrap().status();
    assert_eq!(status().await, 200);

    meta.set_token(OTHER_PAGE, "fresh-token").unwrap();
    write("environment", "KRAMIK_TOKEN_3001=\"fresh-token\"\n");
    server.signal("HUP");
    eventually(async || (status().await == 403).then_some(())).await;
    let reply = json!({"account": OTHER_PAGE, "to": "7", "parts": [text("one")]});
    queue(&http(), &address, "one", &reply).await;
    in_time(meta.wait_for(OTHER_PAGE, "7", |screen| screen.received().count() == 1)).await;
}

/// Tries until the server has stored the reply, as a careful client would.
pub async fn queue(http: &reqwest::Client, address: &str, key: &str, reply: &Value) {
    let request = || {
        http.post(format!("http://{address}/api/v1/replies"))
            .bearer_auth(API_KEY)
            .header("idempotency-key", key)
    };
    let answer = in_time(async {
        loop {
            match request().json(reply).send().await {
                Ok(answer) if !answer.status().is_server_error() => return answer,
                _ => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    })
    .await;
    assert_eq!(answer.status(), 202);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes half a minute"]
async fn killed_again_and_again_under_load_it_loses_doubles_and_reorders_nothing() {
    const CUSTOMERS: u64 = 150;
    const REPLIES: usize = 3;
    let photos = Host::start(|_| PICTURE).await;
    let (meta, folder, address) =
        (simulator("async").await, tempfile::tempdir().unwrap(), free_address());
    std::fs::write(
        folder.path().join("kramik.toml"),
        config_text(&address, &meta.url(), LOCAL_MEDIA),
    )
    .unwrap();
    meta.set_webhook(&format!("http://{address}/webhook")).unwrap();
    let mut server = Process::serve(folder.path(), &address).await;

    let http = http();
    let load = (0..CUSTOMERS).map(|customer| {
        let (http, address, photo) = (http.clone(), address.clone(), photos.url.clone());
        async move {
            tokio::time::sleep(Duration::from_millis(customer * 60)).await;
            for round in 0..REPLIES {
                let parts = [image(&photo), text(&format!("caption {round}"))];
                let reply = json!({"account": PAGE, "to": customer.to_string(), "parts": parts});
                queue(&http, &address, &format!("{customer}-{round}"), &reply).await;
            }
        }
    });
    let kills = async {
        for lifetime in [2900, 700, 1100, 450, 1300, 900, 600, 1500] {
            tokio::time::sleep(Duration::from_millis(lifetime)).await;
            drop(server);
            server = Process::serve(folder.path(), &address).await;
        }
        (server, meta.now())
    };
    let (_, (_server, restarted)) = tokio::join!(futures_util::future::join_all(load), kills);

    let mut drained = restarted;
    for customer in (0..CUSTOMERS).map(|customer| customer.to_string()) {
        let screen = in_time(
            meta.wait_for(PAGE, &customer, |screen| screen.received().count() >= 2 * REPLIES),
        )
        .await;
        let texts: Vec<_> =
            screen.received().map(|bubble| bubble.text.as_deref().unwrap_or("photo")).collect();
        assert_eq!(
            texts,
            ["photo", "caption 0", "photo", "caption 1", "photo", "caption 2"],
            "customer {customer}"
        );
        drained = drained.max(screen.bubbles[2 * REPLIES - 1].shown_at);
    }
    assert_eq!(meta.counters().sends, CUSTOMERS * 2 * REPLIES as u64);
    println!("drained {} ms after the last restart", drained - restarted);
}
