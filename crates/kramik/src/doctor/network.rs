//! Observes the way to Meta, and the way from outside to the webhook.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use kramik_meta::{http_client, is_loopback, root_cause};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::Deadline;
use super::judge::local::Handshake;
use super::judge::network::{Calls, Link};

/// Only the fastest sample counts, since a busy moment only ever adds time.
const SAMPLES: usize = 3;

fn client(url: &Url) -> reqwest::Result<reqwest::Client> {
    if is_loopback(url) { http_client().no_proxy() } else { http_client() }.build()
}

fn below(base: &Url, path: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    url
}

pub fn webhook_url(public_url: &Url) -> Url {
    below(public_url, &["webhook"])
}

async fn timed<T>(step: impl Future<Output = Result<T, String>>) -> Result<Duration, String> {
    let started = Instant::now();
    step.await.map(|_| started.elapsed())
}

async fn fastest(step: impl AsyncFn() -> Result<(), String>) -> Result<Duration, String> {
    let mut fastest = Duration::MAX;
    for _ in 0..SAMPLES {
        fastest = fastest.min(timed(step()).await?);
    }
    Ok(fastest)
}

pub async fn probe(host: &Url, version: &str, deadline: Deadline) -> reqwest::Result<Link> {
    let (name, started) = (host.clone(), Instant::now());
    let resolve = move || name.socket_addrs(|| None).map_err(|error| error.to_string());
    let addresses = deadline.run_blocking(resolve).await;
    let dns = addresses.as_ref().map(|_| started.elapsed()).map_err(String::clone);
    let connect = match addresses {
        Ok(addresses) => deadline.run(connect(addresses)).await,
        Err(cause) => Err(cause),
    };

    // With no token, Meta refuses the call at once, which leaves mostly the trip.
    let (client, url) = (client(host)?, below(host, &[version, "me"]));
    let call = async || {
        let response = client.get(url.clone()).send().await.map_err(root_cause)?;
        response.bytes().await.map(drop).map_err(root_cause)
    };
    let calls = async { Ok(Calls { first: timed(call()).await?, warm: fastest(call).await? }) };
    Ok(Link { is_https: host.scheme() == "https", dns, connect, calls: deadline.run(calls).await })
}

/// Takes the first address to answer, as the HTTP client does where IPv6 is broken.
async fn connect(addresses: Vec<SocketAddr>) -> Result<Duration, String> {
    if addresses.is_empty() {
        return Err("the name has no address".into());
    }
    fastest(async || {
        let attempts =
            addresses.iter().map(|address| Box::pin(tokio::net::TcpStream::connect(address)));
        futures_util::future::select_ok(attempts).await.map(drop).map_err(|error| error.to_string())
    })
    .await
}

/// Makes Meta's handshake with each token. With a stand-in for Meta, only a loopback URL is tried.
pub async fn handshake(
    webhook: Option<&Url>,
    tokens: &[SecretString],
    is_stand_in: bool,
    deadline: Deadline,
) -> Handshake {
    let url = match webhook {
        _ if tokens.is_empty() => return Handshake::NoVerifyToken,
        None => return Handshake::NoPublicUrl,
        Some(url) if is_stand_in && !is_loopback(url) => return Handshake::NotTried,
        Some(url) if !is_stand_in && (url.scheme() != "https" || is_loopback(url)) => {
            return Handshake::NotPublicHttps;
        }
        Some(url) => url,
    };
    let shake = async {
        let client = client(url).map_err(root_cause)?;
        for token in tokens {
            match shake(&client, url, token).await.map_err(root_cause)? {
                Handshake::Answered => {}
                fault => return Ok(fault),
            }
        }
        Ok(Handshake::Answered)
    };
    deadline.run(shake).await.unwrap_or_else(Handshake::Unreachable)
}

async fn shake(
    client: &reqwest::Client,
    url: &Url,
    token: &SecretString,
) -> reqwest::Result<Handshake> {
    // The challenge is new each time, so that no cache can answer.
    let challenge = jiff::Timestamp::now().as_microsecond().to_string();
    let query = [
        ("hub.mode", "subscribe"),
        ("hub.challenge", &challenge),
        ("hub.verify_token", token.expose_secret()),
    ];
    let mut response = client.get(url.clone()).query(&query).send().await?;
    if response.status() != 200 {
        return Ok(Handshake::Status(response.status().as_u16()));
    }
    let mut body = Vec::new();
    while body.len() <= challenge.len()
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    Ok(if body == challenge.as_bytes() { Handshake::Answered } else { Handshake::WrongAnswer })
}

/// The status with which a bot's webhook answers a GET. That hands it no event.
pub async fn ask_bot(url: &Url, deadline: Deadline) -> Result<u16, String> {
    deadline
        .run(async {
            let answer =
                http_client().no_proxy().build().map_err(root_cause)?.get(url.clone()).send().await;
            Ok(answer.map_err(root_cause)?.status().as_u16())
        })
        .await
}
