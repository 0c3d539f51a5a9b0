//! The real server and a naive bot, each with the sample shop, on one simulated Meta.
//! Nothing leaves the machine.

mod after_order;
mod naive;
mod once;
mod page;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use kramik_engine::Clock;
use kramik_shop::sample;
use kramik_sim::{Account, Profile, Setup};
use tokio_util::task::AbortOnDropHandle;

use self::naive::NaiveBot;
pub use self::once::play;
use crate::config::Config;
use crate::server::{Server, listen};
use crate::shops::ShopSource;
use crate::starter::{fresh_secret, write_sample_catalogue};

const PAGE: &str = "1001";
const CUSTOMER: &str = "7001";
const NAIVE_PAGE: &str = "1002";

/// The messages that place the sample order. The customer is made up.
const ORDER: [&str; 2] =
    ["I want to order the maroon hoodie in L", "Sita Rai, 9800000001, Lakeside, Pokhara"];

fn conversation() -> impl Iterator<Item = &'static str> {
    sample::QUESTIONS.iter().copied().chain(ORDER)
}

/// The photos come first, since they set the two bots apart. The black hoodie has two, and so no card.
fn suggestions() -> Vec<String> {
    let mut suggestions: Vec<_> =
        conversation().chain(["black hoodie ko photo"]).map(str::to_owned).collect();
    suggestions.sort_by_key(|text| !text.contains("photo"));
    suggestions
}

pub struct Demo {
    pub meta: kramik_sim::Server,
    pub server: Server,
    pub api_key: String,
    _naive_bot: AbortOnDropHandle<std::io::Result<()>>,
    _folder: tempfile::TempDir,
}

impl Demo {
    /// The page and the simulator listen at `address`. Both bots take free ports on loopback.
    pub async fn start(profile: Profile, address: SocketAddr) -> Result<Self> {
        let folder = tempfile::tempdir().context("cannot make a temporary folder")?;
        write_sample_catalogue(folder.path())?;
        let loopback = ([127, 0, 0, 1], 0).into();
        let (listener, naive_listener) = (listen(loopback)?, listen(loopback)?);
        let url = format!("http://{}", listener.local_addr()?);
        let naive_url = format!("http://{}", naive_listener.local_addr()?);

        let account = |id| {
            let (token, app_secret) = (fresh_secret()?, fresh_secret()?);
            anyhow::Ok(Account { app_secret, ..Account::messenger(id, &token) })
        };
        let ours = account(PAGE)?;
        let theirs =
            Account { webhook: Some(format!("{naive_url}/webhook")), ..account(NAIVE_PAGE)? };
        let setup = Setup {
            profile,
            accounts: vec![ours.clone(), theirs.clone()],
            title: sample::NAME.into(),
            suggestions: suggestions(),
            ..Setup::default()
        };
        let engine = Arc::new(OnceLock::new());
        let meta =
            kramik_sim::Server::start_behind(page::routes(&url, engine.clone()), setup, address)
                .await?;

        let api_key = fresh_secret()?;
        let config = format!(
            "public_url = '{url}'\napi_key = '{api_key}'\n\
             meta = {{ graph_url = '{}', app_secret = '{}' }}\n\
             account = [{{ channel = 'messenger', id = '{PAGE}', token = '{}' }}]\n{}",
            meta.url(),
            ours.app_secret,
            ours.token,
            include_str!("shop.toml").replace("SIMULATOR", &meta.url()),
        );
        let config = Config::parse(&folder.path().join("kramik.toml"), config)?;
        let server = Server::start(&config, listener, Clock::default()).await?;
        engine.get_or_init(|| Arc::downgrade(server.engine()));

        let source =
            ShopSource::new(config.settings()?.shops.first().context("the demo has no shop")?);
        let catalog = source.import(jiff::Timestamp::now())?.catalog;
        let shop = kramik_shop::Shop::new((*source.options.profile).clone(), catalog)?;
        let naive_bot = NaiveBot::routes(shop, theirs, &meta.url(), naive_url)?;
        let naive_bot = tokio::spawn(axum::serve(naive_listener, naive_bot).into_future());
        meta.set_webhook(&format!("{url}/webhook"))?;
        let moving = serde_json::json!({ "service": "ncm", "parcels_move": true });
        kramik_meta::http_client()
            .no_proxy()
            .build()?
            .post(format!("{}/sim/services", meta.url()))
            .json(&moving)
            .send()
            .await?;
        Ok(Self {
            meta,
            server,
            api_key,
            _naive_bot: AbortOnDropHandle::new(naive_bot),
            _folder: folder,
        })
    }

    pub async fn stop(self) {
        self.server.stop().await;
        self.meta.shutdown().await;
    }
}
