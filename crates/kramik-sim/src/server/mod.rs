//! The model behind HTTP, on the real clock.

mod controls;
mod graph;
mod login;
mod page;
mod pump;
mod services;
mod shared;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::serve::ListenerExt;
use bytes::Bytes;
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::JoinHandle;

pub use self::page::file as page_file;
use self::shared::Shared;
use crate::{ControlError, Counters, Image, Millis, Model, Profile, Screen, Setup};

/// Room for a thousand customers' calls to connect at the same moment.
const LISTEN_BACKLOG: u32 = 4096;

/// Why the simulator did not start. None of these is cured by trying again unchanged.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: SocketAddr, cause: std::io::Error },
    #[error("cannot make an HTTP client: {0}")]
    Client(reqwest::Error),
    #[error(transparent)]
    Setup(#[from] ControlError),
}

/// A running simulator. Dropping it stops it.
pub struct Server {
    shared: Arc<Shared>,
    address: SocketAddr,
    tasks: Vec<JoinHandle<()>>,
}

impl Server {
    /// Listens on a free port of the loopback interface.
    pub async fn start_on_loopback(setup: Setup) -> Result<Self, StartError> {
        Self::start(setup, SocketAddr::from(([127, 0, 0, 1], 0))).await
    }

    pub async fn start(setup: Setup, address: SocketAddr) -> Result<Self, StartError> {
        Self::start_behind(Router::new(), setup, address).await
    }

    /// Gives `front` the first look at each request, so that another page can stand at `/` and use
    /// the phone's script and the controls.
    pub async fn start_behind(
        front: Router,
        setup: Setup,
        address: SocketAddr,
    ) -> Result<Self, StartError> {
        let cannot_listen = |cause| StartError::Listen { address, cause };
        let listener = listen(address).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let shared = Arc::new(Shared::new(setup)?);

        let routes = page::routes()
            .merge(controls::routes())
            .merge(graph::routes())
            .merge(login::routes())
            .fallback(graph::serve);
        let routes = routes.layer(graph::body_limit()).with_state(shared.clone());
        let listener = listener.tap_io(|stream| {
            // `TCP_NODELAY` only speeds answers up, so a failure to set it is ignored.
            let _ = stream.set_nodelay(true);
        });
        let stopping = shared.stopping.clone().cancelled_owned();
        let serving =
            axum::serve(listener, front.merge(services::routes()).fallback_service(routes))
                .with_graceful_shutdown(stopping);
        let tasks = vec![
            tokio::spawn(async { serving.await.expect("axum retries failed accepts itself") }),
            tokio::spawn(pump::run(shared.clone())),
        ];
        Ok(Self { shared, address, tasks })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The origin, without a trailing slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The simulator's clock.
    pub fn now(&self) -> Millis {
        self.shared.now()
    }

    /// Moves the simulator's clock forward, to close a window or to age attachment ids.
    pub fn skip_ahead(&self, ms: u32) {
        self.shared.skip_ahead(ms);
    }

    /// Runs any of the model's controls at the current time.
    pub fn with_model<T>(&self, action: impl FnOnce(&mut Model, Millis) -> T) -> T {
        self.shared.change(action)
    }

    /// Sets where webhooks go, including those that have been waiting for an address.
    pub fn set_webhook(&self, url: &str) -> Result<(), ControlError> {
        self.shared.set_webhook(url)
    }

    pub fn customer_says(
        &self,
        account: &str,
        customer: &str,
        text: &str,
    ) -> Result<String, ControlError> {
        self.with_model(|model, now| model.customer_says(now, account, customer, text))
    }

    pub fn screen(&self, account: &str, customer: &str) -> Screen {
        self.shared.read(|model| model.screen(account, customer).clone())
    }

    /// Waits until the screen satisfies `is_ready`, and returns it. It sets no deadline of its own.
    /// `is_ready` runs under the model's lock, so it must not call the server.
    pub async fn wait_for(
        &self,
        account: &str,
        customer: &str,
        is_ready: impl FnMut(&Screen) -> bool,
    ) -> Screen {
        self.shared.wait_for(account, customer, is_ready).await
    }

    /// The bytes that were uploaded or fetched for an image on a screen.
    pub fn picture(&self, image: &Image) -> Option<Bytes> {
        self.shared.read(|model| model.picture(image.picture?))
    }

    pub fn counters(&self) -> Counters {
        self.shared.read(Model::counters)
    }

    pub fn revoke_token(&self, account: &str) -> Result<(), ControlError> {
        self.with_model(|model, _| model.revoke_token(account))
    }

    pub fn set_token(&self, account: &str, token: &str) -> Result<(), ControlError> {
        self.with_model(|model, _| model.set_token(account, token))
    }

    pub fn unsubscribe(&self, account: &str) -> Result<(), ControlError> {
        self.with_model(|model, _| model.unsubscribe(account))
    }

    pub fn expire_attachments(&self) {
        self.with_model(|model, _| model.expire_attachments());
    }

    pub fn set_profile(&self, profile: Profile) {
        self.with_model(|model, _| model.set_profile(profile));
    }

    /// Stops, and returns once the port is free. Calls in progress get a reset.
    pub async fn shutdown(mut self) {
        self.shared.stopping.cancel();
        for task in std::mem::take(&mut self.tasks) {
            // A client that stalls mid-request would hold a graceful stop for ever.
            task.abort();
            let _ = task.await;
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopping.cancel();
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows `SO_REUSEADDR` would let two simulators share a port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(LISTEN_BACKLOG)
}
