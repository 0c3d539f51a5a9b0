//! Accepts connections, within limits of number and time.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use hyper::rt::Timer;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_util::sync::CancellationToken;

/// Past this many connections, callers wait in the system's listen backlog.
const MOST_CONNECTIONS: usize = 20_000;
/// How long to wait for a request's headers, and so also between requests. A proxy must close an
/// idle connection first, or its next request races our closing. Caddy keeps one for 120 s.
const LONGEST_IDLE: Duration = Duration::from_secs(135);
const MOST_HEADER_BYTES: usize = 64 * 1024;
const LONGEST_HANDSHAKE: Duration = Duration::from_secs(15);
const WAIT_AFTER_FAILED_ACCEPT: Duration = Duration::from_millis(100);

/// The task ends once `stopping` is cancelled and the requests in progress have their answers.
// Spawned here, since a future is compiled where it is polled, and the caller is not optimised.
pub fn serve(
    listener: TcpListener,
    routes: Router,
    tls: Option<Arc<ServerConfig>>,
    stopping: CancellationToken,
) -> JoinHandle<()> {
    tokio::spawn(accept_connections(
        listener,
        routes,
        tls.map(TlsAcceptor::from),
        TokioTimer::new(),
        stopping,
    ))
}

async fn accept_connections(
    listener: TcpListener,
    routes: Router,
    tls: Option<TlsAcceptor>,
    timer: impl Timer + Send + Sync + 'static,
    stopping: CancellationToken,
) {
    let (places, connections) =
        (Arc::new(Semaphore::new(MOST_CONNECTIONS)), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(timer).header_read_timeout(LONGEST_IDLE).max_buf_size(MOST_HEADER_BYTES);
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
        let (http, tls, watcher) = (http.clone(), tls.clone(), connections.watcher());
        tokio::spawn(async move {
            match tls {
                None => {
                    drop(watcher.watch(http.serve_connection(TokioIo::new(stream), service)).await)
                }
                Some(tls) => {
                    Box::pin(async {
                        if let Ok(Ok(stream)) =
                            tokio::time::timeout(LONGEST_HANDSHAKE, tls.accept(stream)).await
                        {
                            let _ = watcher
                                .watch(http.serve_connection(TokioIo::new(stream), service))
                                .await;
                        }
                    })
                    .await
                }
            }
            drop(place);
        });
    }
    drop(listener);
    connections.shutdown().await;
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::pin::Pin;
    use std::time::Instant;

    use hyper::rt::Sleep;
    use tokio::sync::mpsc;

    use super::*;

    /// Reports each deadline that it is given.
    struct Watched(mpsc::UnboundedSender<Instant>);

    impl Timer for Watched {
        fn sleep(&self, wait: Duration) -> Pin<Box<dyn Sleep>> {
            self.sleep_until(Instant::now() + wait)
        }

        fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn Sleep>> {
            let _ = self.0.send(deadline);
            TokioTimer::new().sleep_until(deadline)
        }
    }

    #[tokio::test]
    async fn an_idle_connection_outlasts_the_two_minutes_for_which_caddy_keeps_it() {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut proxy = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (started, (timer, mut deadlines)) = (Instant::now(), mpsc::unbounded_channel());
        let stopping = CancellationToken::new();
        tokio::spawn(accept_connections(listener, Router::new(), None, Watched(timer), stopping));
        proxy.write_all(b"GET / HTTP/1.1\r\nhost: kramik\r\n\r\n").unwrap();
        // One is for the first request's headers, and one for the wait after its answer.
        for _ in 0..2 {
            assert!(deadlines.recv().await.unwrap() > started + Duration::from_secs(130));
        }
    }
}
