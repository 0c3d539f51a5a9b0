//! Puts the store, the engine and the routes together, and takes them down in order.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use kramik_core::Timestamp;
use kramik_engine::{Clock, Engine, Settings};
use kramik_store::Store;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::config::Config;
use crate::photos;
use crate::shops::{ShopSource, Watcher};

/// Room for a boosted post's webhooks to connect at once.
const LISTEN_BACKLOG: u32 = 4096;
/// How long requests in progress get to finish once the server is told to stop.
const REQUEST_GRACE: Duration = Duration::from_secs(2);

pub struct Server {
    address: SocketAddr,
    engine: Arc<Engine>,
    stopping: CancellationToken,
    serving: JoinHandle<()>,
    /// One for each shop's catalogue file.
    watchers: Vec<AbortOnDropHandle<()>>,
}

pub fn listen(address: SocketAddr) -> Result<TcpListener> {
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(LISTEN_BACKLOG)
    };
    bind().with_context(|| format!("cannot listen on {address}"))
}

async fn open_shops(
    sources: Vec<ShopSource>,
    settings: &mut Settings,
    store: &Store,
    now: Timestamp,
) -> Result<Vec<Watcher>> {
    if settings.accounts.is_empty() && sources.iter().all(|it| it.options.widget_origins.is_none())
    {
        tracing::warn!("no [[account]] is configured, so no customer can be answered yet");
    }
    let mut watchers = Vec::new();
    for source in sources {
        let (shop, watcher) = source.open(store, now).await?;
        settings.shops.push(shop);
        watchers.push(watcher);
    }
    Ok(watchers)
}

fn watch(engine: &Arc<Engine>, watchers: Vec<Watcher>) -> Vec<AbortOnDropHandle<()>> {
    let start =
        |watcher: Watcher| AbortOnDropHandle::new(tokio::spawn(watcher.run(engine.clone())));
    watchers.into_iter().map(start).collect()
}

impl Server {
    pub async fn start(config: &Config, listener: TcpListener, clock: Clock) -> Result<Self> {
        let sources = config.shop_sources()?;
        let (start, mut settings) = (config.start_settings()?, config.settings()?);
        let database = config.database()?;
        let store = Store::open(&database)
            .await
            .with_context(|| format!("cannot open the database {database}"))?;
        let watchers = open_shops(sources, &mut settings, &store, clock.now()).await?;
        let engine = Engine::start(start, settings, store, clock).await?;

        let (address, stopping) = (listener.local_addr()?, CancellationToken::new());
        let routes = kramik_http::routes(engine.clone(), config.public_url(), config.proxies());
        let serving = kramik_http::serve(listener, routes, stopping.clone());
        let watchers = watch(&engine, watchers);
        Ok(Self { address, engine, stopping, serving, watchers })
    }

    /// Takes the config's accounts, shops, keys and alerts in place of the running ones. If this
    /// fails, the running ones stay, though a new token is taken even while the database is away.
    pub async fn reload(&mut self, config: &Config) -> Result<()> {
        let (engine, mut settings) = (&self.engine, config.settings()?);
        engine.apply_tokens(&settings.accounts);
        let sources = config.shop_sources()?;
        let watchers = open_shops(sources, &mut settings, engine.store(), engine.now()).await?;
        engine.apply(settings).await?;
        self.watchers = watch(engine, watchers);
        Ok(())
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// Ends when every shop's photos are at Meta, or when the server stops.
    pub fn upload_photos(&self) -> impl Future<Output = ()> + use<> {
        self.stopping
            .clone()
            .run_until_cancelled_owned(photos::upload(&self.engine, None))
            .map(drop)
    }

    /// Whatever is unsent stays in the store, and goes out after the next start.
    pub async fn stop(mut self) {
        // Hand the accounts over first, so that waiting callers are answered by the node that takes
        // them.
        self.engine.resign().await;
        self.watchers.clear();
        self.stopping.cancel();
        if tokio::time::timeout(REQUEST_GRACE, &mut self.serving).await.is_err() {
            self.serving.abort();
        }
        self.engine.stop().await;
    }
}
