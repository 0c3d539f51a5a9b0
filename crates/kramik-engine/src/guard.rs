//! Keeps calls to addresses that others have typed away from the server's own network.
//!
//! A name is checked by the addresses that the connection will really use, so it cannot pass the
//! check with one address and connect with another.

use std::net::{IpAddr, SocketAddr};
use std::sync::LazyLock;

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

#[derive(Debug, thiserror::Error)]
pub enum Forbidden {
    #[error("it leads to a private address; set media.allow_private_hosts to allow that")]
    PrivateAddress,
    #[error("only http and https links are fetched")]
    Scheme,
}

/// IANA's special-purpose ranges. For IPv6, also all that lies outside global unicast.
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 \
     192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 \
     224.0.0.0/3 ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 2002::/16"
        .split_whitespace()
        .map(|range| range.parse().expect("the ranges are constants"))
        .collect()
});

fn is_public(address: IpAddr) -> bool {
    !NOT_PUBLIC.iter().any(|range| range.contains(&address.to_canonical()))
}

/// Checks what a URL shows of itself. A host name is left to [`guarded_client`].
pub fn check_url(url: &Url, allow_private_hosts: bool) -> Result<(), Forbidden> {
    let literal: Option<IpAddr> = match url.host() {
        Some(Host::Ipv4(address)) => Some(address.into()),
        Some(Host::Ipv6(address)) => Some(address.into()),
        _ => None,
    };
    if !matches!(url.scheme(), "http" | "https") {
        Err(Forbidden::Scheme)
    } else if allow_private_hosts || literal.is_none_or(is_public) {
        Ok(())
    } else {
        Err(Forbidden::PrivateAddress)
    }
}

/// A client that connects only to public addresses by name. Each URL must also pass [`check_url`].
pub fn guarded_client(allow_private_hosts: bool) -> reqwest::ClientBuilder {
    // A proxy would resolve names itself, where the guard cannot check them.
    let builder = kramik_meta::http_client().no_proxy();
    if allow_private_hosts { builder } else { builder.dns_resolver(PublicResolver) }
}

struct PublicResolver;

impl Resolve for PublicResolver {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let public: Vec<SocketAddr> = found.filter(|address| is_public(address.ip())).collect();
            if public.is_empty() {
                return Err(Forbidden::PrivateAddress.into());
            }
            Ok(Box::new(public.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // These are only parsed. Nothing is fetched.
    fn allowed(url: &str) -> bool {
        check_url(&url.parse().unwrap(), false).is_ok()
    }

    #[test]
    fn a_private_address_is_refused_in_any_spelling() {
        for host in [
            "127.0.0.1",
            "2130706433",
            "0x7f.1",
            "0",
            "10.1.2.3",
            "169.254.0.9",
            "100.64.0.1",
            "[::1]",
            "[::ffff:10.0.0.1]",
            "[fd00::1]",
            "[fe80::1]",
            "[64:ff9b::a00:1]",
        ] {
            assert!(!allowed(&format!("http://{host}/a.jpg")), "{host}");
        }
        assert!(!allowed("file:///a.jpg"));
    }

    #[test]
    fn public_addresses_and_names_pass() {
        for host in ["93.184.215.14", "[2606:2800::1]", "shop.example"] {
            assert!(allowed(&format!("https://{host}/a.jpg")), "{host}");
        }
    }
}
