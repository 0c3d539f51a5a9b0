//! Finds the network address that a client's limits count against.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use axum::http::HeaderMap;

/// Each proxy adds the address of its caller to `X-Forwarded-For`. Whatever stands before those
/// is the caller's own claim. With `proxies` unset, a caller on a private network is taken for one
/// proxy. An IPv6 client counts as its /64, all of which it holds.
pub fn address(peer: IpAddr, headers: &HeaderMap, proxies: Option<u8>) -> IpAddr {
    let is_private = match peer.to_canonical() {
        IpAddr::V4(peer) => peer.is_loopback() || peer.is_private(),
        IpAddr::V6(peer) => peer.is_loopback() || peer.is_unique_local(),
    };
    let proxies = proxies.unwrap_or(is_private.into());
    let lines = headers.get_all("x-forwarded-for").iter().rev();
    let mut hops = lines.flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    let read = |hop: &[u8]| {
        let hop = str::from_utf8(hop).ok()?.trim();
        hop.parse().ok().or_else(|| Some(hop.parse::<SocketAddr>().ok()?.ip()))
    };
    let named = proxies.checked_sub(1).and_then(|skipped| read(hops.nth(skipped.into())?));
    match named.unwrap_or(peer).to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[test]
fn only_what_the_operators_own_proxies_wrote_is_believed() {
    let found = |peer: &str, lines: &[&str], proxies| {
        let mut headers = HeaderMap::new();
        for line in lines {
            headers.append("x-forwarded-for", line.parse().unwrap());
        }
        address(peer.parse().unwrap(), &headers, proxies).to_string()
    };
    assert_eq!(found("127.0.0.1", &["192.0.2.66, 192.0.2.1"], None), "192.0.2.1");
    assert_eq!(found("10.0.0.5", &["2001:db8::1:2"], None), "2001:db8::");
    assert_eq!(found("127.0.0.1", &["192.0.2.1"], Some(0)), "127.0.0.1");
    assert_eq!(found("192.0.2.9", &["192.0.2.66"], None), "192.0.2.9");
    assert_eq!(found("192.0.2.9", &["x, 192.0.2.1:5000", "192.0.2.2"], Some(2)), "192.0.2.1");
    assert_eq!(found("192.0.2.9", &["nonsense"], Some(1)), "192.0.2.9");
}
