//! A real server, a simulated Meta and a scratch folder.

use std::path::Path;
use std::time::Duration;

use kramik::config::Config;
use kramik::server::{Server, listen};
use kramik_engine::Clock;
use kramik_meta::signature;
use kramik_shop::sample;
use kramik_sim::{Account, Profile, Screen, Setup};
use reqwest::StatusCode;
use serde_json::{Value, json};

pub const PAGE: &str = "1001";
pub const INSTAGRAM_LOGIN: &str = "2001";
pub const INSTAGRAM_VIA_PAGE: &str = "2002";
/// Belongs to another Meta app.
pub const OTHER_PAGE: &str = "3001";
/// A WhatsApp number. The simulator always has it, and a config only with [`WHATSAPP`].
pub const NUMBER: &str = "3000";
pub const WHATSAPP: &str =
    "[[account]]\nchannel = 'whatsapp'\nid = '3000'\ntoken = 'number-token'\n";
pub const SECRET: &str = "app-secret";
pub const OTHER_SECRET: &str = "other-secret";
pub const API_KEY: &str = "test-api-key";
pub const LOCAL_MEDIA: &str = "[media]\nallow_private_hosts = true\n";
pub const PICTURE: &[u8] = sample::PHOTOS[0].1;
pub const SHOP: &str = "[[shop]]\nid = 'himal'\nname = 'Himal Threads'\ncatalog = 'products.csv'\n";
/// The same shop, which sends a photo and its words as two messages on Messenger too.
pub const SHOP_WITHOUT_CARDS: &str = "[[shop]]\nid = 'himal'\nname = 'Himal Threads'\ncatalog = 'products.csv'\nphoto_cards = false\n";

/// Only a hang takes this long. No test asserts on time.
const PATIENCE: Duration = Duration::from_secs(90);

pub async fn in_time<T>(work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.expect("the test hung")
}

/// For what can only be seen by asking again.
pub async fn eventually<T>(mut look: impl AsyncFnMut() -> Option<T>) -> T {
    in_time(async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    })
    .await
}

pub fn http() -> reqwest::Client {
    kramik_meta::http_client().no_proxy().build().unwrap()
}

pub async fn simulator(profile: &str) -> kramik_sim::Server {
    let setup = Setup {
        profile: Profile { calls_per_second: None, ..Profile::named(profile).unwrap() },
        accounts: vec![
            Account::messenger(PAGE, "page-token"),
            Account::instagram(INSTAGRAM_LOGIN, "IG-token"),
            Account::instagram(INSTAGRAM_VIA_PAGE, "page-token"),
            Account::whatsapp(NUMBER, "number-token"),
            Account {
                app_secret: OTHER_SECRET.into(),
                ..Account::messenger(OTHER_PAGE, "other-token")
            },
        ],
        require_proof: true,
        accept_any_recipient: true,
        ..Setup::default()
    };
    kramik_sim::Server::start_on_loopback(setup).await.unwrap()
}

/// `extra` comes straight after the first Page's keys, so it can add to them or begin new tables.
pub fn config_text(listen: &str, meta: &str, extra: &str) -> String {
    format!(
        "listen = '{listen}'\npublic_url = 'http://{listen}'\napi_key = '{API_KEY}'\n\
         [meta]\ngraph_url = '{meta}'\napp_secret = '{SECRET}'\nverify_token = 'verify-me'\n\
         [[account]]\nchannel = 'instagram'\nid = '{INSTAGRAM_LOGIN}'\ntoken = 'IG-token'\n\
         [[account]]\nchannel = 'instagram'\nid = '{INSTAGRAM_VIA_PAGE}'\ntoken = 'page-token'\n\
         [[account]]\nchannel = 'messenger'\nid = '{OTHER_PAGE}'\ntoken = 'other-token'\napp_secret = '{OTHER_SECRET}'\n\
         [[account]]\nchannel = 'messenger'\nid = '{PAGE}'\ntoken = 'page-token'\ncalls_per_second = 100000\n{extra}"
    )
}

pub fn write_sample_shop(folder: &Path) {
    std::fs::write(folder.join("products.csv"), sample::PRODUCTS_CSV).unwrap();
    for (name, bytes) in sample::PHOTOS {
        std::fs::write(folder.join(name), bytes).unwrap();
    }
}

pub struct Rig {
    pub meta: kramik_sim::Server,
    pub folder: tempfile::TempDir,
    pub clock: Clock,
    pub http: reqwest::Client,
    graph_url: String,
    /// The config's last lines, and its `database`. A change applies from the next start.
    pub extra: String,
    pub database: Option<String>,
    pub has_public_url: bool,
    server: Option<Server>,
}

impl Rig {
    pub async fn with_shop() -> Self {
        Self::start("instant", SHOP).await
    }

    pub async fn start(profile: &str, extra: &str) -> Self {
        let meta = simulator(profile).await;
        Self::assemble(meta.url(), meta, extra).await
    }

    /// Calls go to `graph_url`, and not to the simulator.
    pub async fn against(graph_url: &str, extra: &str) -> Self {
        Self::assemble(graph_url.into(), simulator("instant").await, extra).await
    }

    async fn assemble(graph_url: String, meta: kramik_sim::Server, extra: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        write_sample_shop(folder.path());
        let mut rig = Self {
            graph_url,
            meta,
            folder,
            clock: Clock::default(),
            http: http(),
            extra: extra.into(),
            database: None,
            has_public_url: true,
            server: None,
        };
        rig.start_server().await;
        rig
    }

    pub async fn stop_server(&mut self) {
        self.server.take().unwrap().stop().await;
    }

    pub async fn start_server(&mut self) {
        // The last server's store is closed only when the last of its tasks has gone.
        let lock = std::fs::File::create(self.folder.path().join("kramik.db.lock")).unwrap();
        eventually(async || lock.try_lock().ok()).await;
        lock.unlock().unwrap();

        let listener = listen(([127, 0, 0, 1], 0).into()).unwrap();
        let config = self.config(&listener.local_addr().unwrap().to_string());
        self.server = Some(Server::start(&config, listener, self.clock.clone()).await.unwrap());
        self.meta.set_webhook(&self.url("/webhook")).unwrap();
    }

    fn config(&self, listen: &str) -> Config {
        let database = self.database.iter().map(|url| format!("database = '{url}'\n"));
        let mut keys = config_text(listen, &self.graph_url, &self.extra);
        if !self.has_public_url {
            keys = keys.replacen("public_url", "# public_url", 1);
        }
        let text = database.chain([keys]).collect();
        Config::parse(&self.folder.path().join("kramik.toml"), text).unwrap()
    }

    /// What a SIGHUP does, with these last lines in the config.
    pub async fn reload(&mut self, extra: &str) -> anyhow::Result<()> {
        self.extra = extra.into();
        let config = self.config(self.server().url().trim_start_matches("http://"));
        self.server.as_mut().unwrap().reload(&config).await
    }

    pub async fn restart(&mut self) {
        self.stop_server().await;
        self.start_server().await;
    }

    pub fn server(&self) -> &Server {
        self.server.as_ref().unwrap()
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.server().url())
    }

    pub async fn post_signed(&self, secret: &str, body: &str) -> StatusCode {
        let signature = signature::sign(&secret.into(), body.as_bytes());
        let request = self.http.post(self.url("/webhook")).header(signature::HEADER, signature);
        request.body(body.to_owned()).send().await.unwrap().status()
    }

    pub async fn post_events(&self, events: &[Value]) {
        assert_eq!(self.post_signed(SECRET, &webhook(PAGE, events)).await, 200);
    }

    /// A customer's event on the first Page, stamped now.
    pub fn event(&self, customer: &str, key: &str, content: Value) -> Value {
        json!({"sender": {"id": customer}, "recipient": {"id": PAGE}, "timestamp": self.clock.now().millis(), key: content})
    }

    pub fn text(&self, customer: &str, id: &str, text: &str) -> Value {
        self.event(customer, "message", json!({"mid": id, "text": text}))
    }

    /// Waits until the customer has received `count` bubbles.
    pub async fn screen(&self, account: &str, customer: &str, count: usize) -> Screen {
        in_time(self.meta.wait_for(account, customer, |screen| screen.received().count() >= count))
            .await
    }

    /// Every reply that the customer's events so far have caused. A lane keeps its order, so once
    /// one more question has its answer, no earlier reply can still be coming.
    pub async fn all_replies(&self, customer: &str) -> Vec<String> {
        self.post_events(&[self.text(
            customer,
            &format!("last-of-{customer}"),
            "Dhaka Topi price?",
        )])
        .await;
        let ends_with_topi = |screen: &Screen| {
            screen.summary().last().is_some_and(|last| last.contains("Dhaka Topi"))
        };
        let mut replies =
            in_time(self.meta.wait_for(PAGE, customer, ends_with_topi)).await.summary();
        replies.pop();
        replies
    }

    pub fn api(&self, method: reqwest::Method, path: &str) -> reqwest::RequestBuilder {
        self.http.request(method, self.url(path)).bearer_auth(API_KEY)
    }

    /// Posts to the Graph-compatible front with the first Page's token.
    pub async fn graph(&self, path: &str, body: &Value) -> (StatusCode, Value) {
        let response = self
            .http
            .post(self.url(path))
            .bearer_auth("page-token")
            .json(body)
            .send()
            .await
            .unwrap();
        (response.status(), response.json().await.unwrap())
    }

    pub async fn send(&self, customer: &str, message: Value) -> Value {
        self.graph(
            "/v26.0/me/messages",
            &json!({"recipient": {"id": customer}, "message": message}),
        )
        .await
        .1
    }

    pub async fn post_reply(&self, body: &Value) -> (StatusCode, Value) {
        let response =
            self.api(reqwest::Method::POST, "/api/v1/replies").json(body).send().await.unwrap();
        (response.status(), response.json().await.unwrap())
    }

    /// Queues a reply on the first Page, and returns its id.
    pub async fn reply(&self, customer: &str, parts: Value) -> String {
        let (status, answer) =
            self.post_reply(&json!({"account": PAGE, "to": customer, "parts": parts})).await;
        assert_eq!(status, 202, "{answer}");
        answer["id"].as_str().unwrap().to_owned()
    }

    pub async fn status(&self, id: &str) -> Value {
        self.get(&format!("/api/v1/replies/{id}")).await
    }

    /// The reply's status once it has failed or reached the phone.
    pub async fn outcome(&self, id: &str) -> Value {
        let is_final = |status: &Value| {
            ["failed", "delivered", "read"].iter().any(|state| status["state"] == *state)
        };
        eventually(async || Some(self.status(id).await).filter(is_final)).await
    }

    /// Writes on the first Page as a customer who has read everything so far, and returns the
    /// words of the answer.
    pub async fn ask(&self, customer: &str, text: &str) -> String {
        let words = |screen: &Screen| {
            screen.received().filter_map(|bubble| bubble.text.clone()).collect::<Vec<_>>()
        };
        let before = words(&self.meta.screen(PAGE, customer)).len();
        self.meta.customer_says(PAGE, customer, text).unwrap();
        words(
            &in_time(self.meta.wait_for(PAGE, customer, |screen| words(screen).len() > before))
                .await,
        )
        .remove(before)
    }

    pub async fn get(&self, path: &str) -> Value {
        self.api(reqwest::Method::GET, path).send().await.unwrap().json().await.unwrap()
    }

    pub async fn call(&self, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let answer = self
            .api(method.parse().unwrap(), &format!("/api/v1{path}"))
            .json(body)
            .send()
            .await
            .unwrap();
        (answer.status().as_u16(), answer.json().await.unwrap_or_default())
    }

    pub async fn metrics(&self) -> String {
        self.api(reqwest::Method::GET, "/metrics").send().await.unwrap().text().await.unwrap()
    }

    pub fn stored_events(&self) -> u32 {
        let database = rusqlite::Connection::open(self.folder.path().join("kramik.db")).unwrap();
        database.query_row("SELECT count(*) FROM inbox", [], |row| row.get(0)).unwrap()
    }
}

pub fn webhook(account: &str, events: &[Value]) -> String {
    json!({"object": "page", "entry": [{"id": account, "time": 1, "messaging": events}]})
        .to_string()
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn image(url: &str) -> Value {
    json!({"type": "image", "url": url})
}
