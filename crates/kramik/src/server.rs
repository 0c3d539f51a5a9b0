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
use crate::shops::{ShopSource, Watcher};
use crate::{certificates, doctor, photos};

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

/// Opens the shops that have a file.
async fn open_shops(
    settings: &mut Settings,
    store: &Store,
    now: Timestamp,
) -> Result<Vec<Watcher>> {
    let sources = settings.shops.iter().map(ShopSource::new).filter(ShopSource::has_file);
    let mut watchers = Vec::new();
    for source in sources.collect::<Vec<_>>() {
        let id = source.options.profile.id.clone();
        let (shop, watcher) = source.open(store, now).await?;
        settings.opened.insert(id, shop);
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
        let (start, mut settings) = (config.start_settings()?, config.settings()?);
        let (database, https) = (config.database()?, config.https()?);
        let store = Store::open(&database)
            .await
            .with_context(|| format!("cannot open the database {database}"))?;
        let watchers = open_shops(&mut settings, &store, clock.now()).await?;
        let engine = Engine::start(start, settings, store, clock).await?;

        let (address, stopping) = (listener.local_addr()?, CancellationToken::new());
        let doctor = doctor::for_console(config.start_settings()?, database);
        let routes = kramik_http::routes(engine.clone(), config.proxies(), doctor);
        let start_tls = |(domain, directory)| {
            certificates::start(engine.clone(), domain, directory, stopping.clone())
        };
        let serving = kramik_http::serve(
            listener,
            routes,
            https.map(start_tls).transpose()?,
            stopping.clone(),
        );
        let watchers = watch(&engine, watchers);
        Ok(Self { address, engine, stopping, serving, watchers })
    }

    /// Takes the config's accounts, shops, keys and alerts in place of the running ones. If this
    /// fails, the running ones stay, though a new token is taken even while the database is away.
    pub async fn reload(&mut self, config: &Config) -> Result<()> {
        let (engine, mut settings) = (&self.engine, config.settings()?);
        engine.apply_tokens(&settings.accounts);
        let watchers = open_shops(&mut settings, engine.store(), engine.now()).await?;
        engine.apply(settings).await?;
        self.watchers = watch(engine, watchers);
        Ok(())
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The one-time link by which a server that nobody has set up is claimed.
    pub async fn setup_link(&self) -> Result<Option<String>> {
        let Some(token) = self.engine.management.new_setup_token().await? else { return Ok(None) };
        let path = format!("/setup?token={token}");
        Ok(Some(self.engine.registry().public_link(&path).unwrap_or_else(|| self.url() + &path)))
    }

    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// Ends when every shop's photos are at Meta, or when the server stops.
    pub fn upload_photos(&self) -> impl Future<Output = ()> + use<> {
        self.stopping.clone().run_until_cancelled_owned(photos::upload(&self.engine)).map(drop)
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
