//! Three real processes on one PostgreSQL, behind a balancer that picks a node at random.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::IntoResponse;
use futures_util::future::join_all;
use kramik_sim::Screen;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::host::{Host, Visit};
use crate::process::{Process, free_address, queue};
use crate::rig::*;

const ROUNDS: usize = 3;
/// How long the balancer waits for a node before it tries another.
const BALANCER_PATIENCE: Duration = Duration::from_secs(4);

/// A server of the test's own, since the test restarts it.
struct Database {
    folder: tempfile::TempDir,
    port: String,
}

impl Database {
    fn start() -> Self {
        let port = free_address().rsplit(':').next().unwrap().to_owned();
        let database = Self { folder: tempfile::tempdir().unwrap(), port };
        assert!(database.order("start"));
        database
    }

    fn order(&self, action: &str) -> bool {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/postgres");
        let mut command = Command::new(script);
        command.arg(action).arg(self.folder.path()).arg(&self.port).status().unwrap().success()
    }

    fn ask(&self, query: &str) -> String {
        let output = Command::new("psql").args([&self.url(), "-Atc", query]).output().unwrap();
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn url(&self) -> String {
        format!("postgres://kramik@127.0.0.1:{}/postgres?sslmode=disable", self.port)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.order("stop");
    }
}

struct Node {
    address: String,
    folder: tempfile::TempDir,
    process: Option<Process>,
}

impl Node {
    fn log(&self) -> PathBuf {
        self.folder.path().join("log")
    }

    fn drives(&self, account: &str) -> bool {
        let log = std::fs::read_to_string(self.log()).unwrap();
        let about = format!("driving this account account={account}");
        self.process.is_some()
            && log
                .lines()
                .rfind(|line| line.contains(&about))
                .is_some_and(|line| !line.contains("no longer"))
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let log = std::fs::read_to_string(self.log()).unwrap_or_default();
            let mut last: Vec<_> = log.lines().rev().take(20).collect();
            last.reverse();
            println!("{}:\n{}", self.address, last.join("\n"));
        }
    }
}

struct Cluster {
    nodes: Vec<Node>,
    balancer: Host,
    meta: kramik_sim::Server,
    database: Database,
}

async fn pass_on(
    http: reqwest::Client,
    nodes: Vec<String>,
    visit: Visit,
) -> axum::response::Response {
    let first = fastrand::usize(..nodes.len());
    for node in nodes.iter().cycle().skip(first).take(nodes.len()) {
        let request = http.post(format!("http://{node}{}", visit.path)).timeout(BALANCER_PATIENCE);
        let sent = request.headers(visit.headers.clone()).body(visit.body.clone()).send().await;
        if let Some(response) = sent.ok().filter(|response| !response.status().is_server_error()) {
            return (response.status(), response.bytes().await.unwrap_or_default()).into_response();
        }
    }
    StatusCode::BAD_GATEWAY.into_response()
}

impl Cluster {
    async fn start(profile: &str, extra: &str) -> Self {
        let (database, meta) = (Database::start(), simulator(profile).await);
        let start_node = async || {
            let (folder, address) = (tempfile::tempdir().unwrap(), free_address());
            write_sample_shop(folder.path());
            let config = config_text(&address, &meta.url(), extra);
            let config = format!("database = '{}'\n{config}", database.url());
            std::fs::write(folder.path().join("kramik.toml"), config).unwrap();
            Node { process: Some(Process::serve(folder.path(), &address).await), address, folder }
        };
        let nodes = join_all([start_node(), start_node(), start_node()]).await;
        let (http, addresses) = (http(), nodes.iter().map(|node| node.address.clone()));
        let addresses: Vec<_> = addresses.collect();
        let balancer =
            Host::start_async(move |visit| pass_on(http.clone(), addresses.clone(), visit)).await;
        meta.set_webhook(&format!("{}/webhook", balancer.url)).unwrap();
        let shares = "SELECT sum(held) = 4 AND max(held) = 2
                      FROM (SELECT count(*) AS held FROM leases GROUP BY node) AS shares";
        eventually(async || (database.ask(shares) == "t").then_some(())).await;
        Self { nodes, balancer, meta, database }
    }

    /// The one node that drives the account, leaving out a node that cannot know that it does not.
    async fn driver_of(&self, account: &str, apart_from: Option<usize>) -> usize {
        let drives =
            |&index: &usize| Some(index) != apart_from && self.nodes[index].drives(account);
        eventually(async || (0..self.nodes.len()).find(drives)).await
    }

    /// Each customer gets a photo and its caption, three times over.
    fn load(
        &self,
        customers: u64,
        every: Duration,
        photo: &str,
    ) -> tokio::task::JoinHandle<Vec<()>> {
        let (http, balancer) = (http(), self.balancer.url.trim_start_matches("http://"));
        tokio::spawn(join_all((0..customers).map(|customer| {
            let (http, balancer, photo) = (http.clone(), balancer.to_owned(), photo.to_owned());
            async move {
                sleep(every * customer as u32).await;
                for round in 0..ROUNDS {
                    let parts = [image(&photo), text(&format!("caption {round}"))];
                    let reply =
                        json!({"account": PAGE, "to": customer.to_string(), "parts": parts});
                    queue(&http, &balancer, &format!("{customer}-{round}"), &reply).await;
                }
            }
        })))
    }

    async fn screens(&self, customers: u64) -> Vec<Vec<String>> {
        let has_all = |screen: &Screen| {
            let shown = outline(screen);
            shown.len() >= 2 * ROUNDS && shown.contains(&format!("caption {}", ROUNDS - 1))
        };
        let mut screens = Vec::new();
        for customer in 0..customers {
            screens.push(outline(
                &in_time(self.meta.wait_for(PAGE, &customer.to_string(), has_all)).await,
            ));
        }
        screens
    }

    async fn post(&self, node: usize, path: &str, body: &Value) -> (StatusCode, Value) {
        let url = format!("http://{}{path}", self.nodes[node].address);
        let response = http().post(url).bearer_auth("page-token").json(body).send().await.unwrap();
        (response.status(), response.json().await.unwrap())
    }
}

fn outline(screen: &Screen) -> Vec<String> {
    screen.received().map(|bubble| bubble.text.clone().unwrap_or("photo".into())).collect()
}

const IN_ORDER: [&str; 6] = ["photo", "caption 0", "photo", "caption 1", "photo", "caption 2"];

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn a_killed_node_a_database_restart_and_a_deploy_lose_double_and_reorder_nothing() {
    const CUSTOMERS: u64 = 120;
    let photos = Host::start(|_| PICTURE).await;
    let mut cluster = Cluster::start("async", LOCAL_MEDIA).await;
    let load = cluster.load(CUSTOMERS, Duration::from_millis(200), &photos.url);

    sleep(Duration::from_secs(4)).await;
    let first = cluster.driver_of(PAGE, None).await;
    cluster.nodes[first].process = None;
    let killed_at = Instant::now();
    let second = cluster.driver_of(PAGE, None).await;
    println!("moved {} ms after kill -9", killed_at.elapsed().as_millis());

    sleep(Duration::from_secs(3)).await;
    assert!(tokio::task::block_in_place(|| cluster.database.order("restart")));

    sleep(Duration::from_secs(6)).await;
    cluster.nodes[second].process.as_ref().unwrap().signal("TERM");
    let stopped_at = Instant::now();
    cluster.driver_of(PAGE, Some(second)).await;
    println!("moved {} ms after SIGTERM", stopped_at.elapsed().as_millis());

    load.await.unwrap();
    for (customer, screen) in cluster.screens(CUSTOMERS).await.iter().enumerate() {
        assert_eq!(screen, &IN_ORDER, "customer {customer}");
    }
    assert_eq!(cluster.meta.counters().sends, CUSTOMERS * IN_ORDER.len() as u64);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL, and takes a minute"]
async fn a_node_paused_for_thirty_seconds_loses_nothing_and_sends_only_what_it_had_recorded() {
    const CUSTOMERS: u64 = 80;
    let photos = Host::start(|_| PICTURE).await;
    let cluster = Cluster::start("async", LOCAL_MEDIA).await;
    let load = cluster.load(CUSTOMERS, Duration::from_millis(100), &photos.url);

    sleep(Duration::from_secs(4)).await;
    let paused = &cluster.nodes[cluster.driver_of(PAGE, None).await];
    paused.process.as_ref().unwrap().signal("STOP");
    let in_flight = r#"SELECT count(*) FROM parts WHERE part_json LIKE '%"state":"in_flight"%'"#;
    let recorded: u64 = cluster.database.ask(in_flight).parse().unwrap();
    sleep(Duration::from_secs(30)).await;
    paused.process.as_ref().unwrap().signal("CONT");
    load.await.unwrap();
    let noticed = || {
        std::fs::read_to_string(paused.log())
            .unwrap()
            .contains(&format!("no longer driving this account account={PAGE}"))
    };
    eventually(async || noticed().then_some(())).await;

    for screen in cluster.screens(CUSTOMERS).await {
        let mut rest = screen.iter();
        assert!(IN_ORDER.iter().all(|expected| rest.any(|shown| shown == expected)), "{screen:?}");
        assert!(screen.len() <= IN_ORDER.len() + 1, "{screen:?}");
    }
    let doubles = cluster.meta.counters().sends - CUSTOMERS * IN_ORDER.len() as u64;
    println!("{doubles} doubled, of {recorded} attempts recorded at the pause");
    assert!(doubles <= recorded);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn any_node_serves_the_front_and_the_shop_and_all_wait_for_the_database() {
    let cluster = Cluster::start("instant", SHOP).await;
    let other = (cluster.driver_of(PAGE, None).await + 1) % cluster.nodes.len();
    let send = |message| json!({"recipient": {"id": "7"}, "message": message});
    let (status, answer) =
        cluster.post(other, "/v26.0/me/messages", &send(json!({"text": "hi"}))).await;
    assert!(status == 200 && answer["message_id"].as_str().unwrap().starts_with("m_"), "{answer}");
    let too_long = send(json!({"text": "x".repeat(3000)}));
    let (status, answer) = cluster.post(other, "/v26.0/me/messages", &too_long).await;
    assert!(
        status == 400 && answer["error"]["fbtrace_id"] != "kramik",
        "Meta's own error: {answer}"
    );

    let node = format!("http://{}", cluster.nodes[other].address);
    cluster.meta.set_webhook(&format!("{node}/webhook")).unwrap();
    cluster.meta.customer_says(PAGE, "9", "Dhaka Topi price?").unwrap();
    eventually(async || (cluster.meta.counters().typing > 0).then_some(())).await;
    let health = async || http().get(format!("{node}/healthz")).send().await.unwrap().status();
    assert!(tokio::task::block_in_place(|| cluster.database.order("stop")));
    cluster.meta.customer_says(PAGE, "8", "Dhaka Topi price?").unwrap();
    eventually(async || (health().await == 503).then_some(())).await;
    assert!(tokio::task::block_in_place(|| cluster.database.order("start")));
    let screen =
        in_time(cluster.meta.wait_for(PAGE, "8", |screen| screen.received().count() > 0)).await;
    assert!(screen.summary()[0].contains("Dhaka Topi"));
    assert_eq!(health().await, StatusCode::OK);
}
