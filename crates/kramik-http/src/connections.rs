//! Accepts connections, within limits of number and time.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// Past this many connections, callers wait in the system's listen backlog.
const MOST_CONNECTIONS: usize = 20_000;
/// How long to wait for a request's headers, and so also between requests. Load balancers keep an
/// idle connection for 60 s, so they close it first and never race our closing.
const LONGEST_IDLE: Duration = Duration::from_secs(75);
const MOST_HEADER_BYTES: usize = 64 * 1024;
const WAIT_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// The task ends once `stopping` is cancelled and the requests in progress have their answers.
// Spawned here, since a future is compiled where it is polled, and the caller is not optimised.
pub fn serve(listener: TcpListener, routes: Router, stopping: CancellationToken) -> JoinHandle<()> {
    tokio::spawn(accept_connections(listener, routes, stopping))
}

async fn accept_connections(listener: TcpListener, routes: Router, stopping: CancellationToken) {
    let (places, connections) =
        (Arc::new(Semaphore::new(MOST_CONNECTIONS)), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(LONGEST_IDLE).max_buf_size(MOST_HEADER_BYTES);
    let accept = async || (places.clone().acquire_owned().await, listener.accept().await);
    while let Some((place, accepted)) = stopping.run_until_cancelled(accept()).await {
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(error) => {
                tracing::warn!("a connection could not be accepted: {error}");
                tokio::time::sleep(WAIT_AFTER_FAILED_ACCEPT).await;
                continue;
            }
        };
        // If this fails, answers are only slower.
        let _ = stream.set_nodelay(true);
        let routes = TowerToHyperService::new(routes.clone());
        let service = service_fn(move |mut request| {
            request.extensions_mut().insert(ConnectInfo(peer));
            routes.call(request)
        });
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move {
            let _ = connection.await;
            drop(place);
        });
    }
    drop(listener);
    connections.shutdown().await;
}
