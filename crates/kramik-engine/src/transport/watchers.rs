//! The website visitors' requests that are held open on this node until their chat has news.

use std::collections::HashMap;
use std::net::IpAddr;

use kramik_core::Address;
use parking_lot::Mutex;
use tokio::sync::watch;

/// Held requests get a tenth of the server's connections, so they never crowd out Meta's webhooks.
const MOST_HELD: usize = 2000;
const MOST_FOR_A_CLIENT: usize = 32;
const MOST_FOR_A_VISITOR: usize = 4;

#[derive(Default)]
pub(crate) struct Watchers(Mutex<Held>);

#[derive(Default)]
struct Held {
    total: usize,
    chats: HashMap<Address, (usize, watch::Sender<()>)>,
    clients: HashMap<IpAddr, usize>,
}

/// A place among the held requests, given back when dropped.
pub(crate) struct Watch<'a> {
    watchers: &'a Watchers,
    address: Address,
    client: IpAddr,
    news: watch::Receiver<()>,
}

impl Watchers {
    /// `None` when there is no room. The browser then asks again after a pause.
    pub fn watch(&self, address: &Address, client: IpAddr) -> Option<Watch<'_>> {
        let mut held = self.0.lock();
        if held.total >= MOST_HELD
            || held.clients.get(&client).is_some_and(|&count| count >= MOST_FOR_A_CLIENT)
            || held.chats.get(address).is_some_and(|&(count, _)| count >= MOST_FOR_A_VISITOR)
        {
            return None;
        }
        held.total += 1;
        *held.clients.entry(client).or_default() += 1;
        let (count, sender) = held.chats.entry(address.clone()).or_default();
        *count += 1;
        Some(Watch { watchers: self, address: address.clone(), client, news: sender.subscribe() })
    }

    pub fn wake(&self, address: &Address) {
        if let Some((_, sender)) = self.0.lock().chats.get(address) {
            sender.send_replace(());
        }
    }
}

impl Watch<'_> {
    /// Ends at once if there has been news since the last call.
    pub async fn news(&mut self) {
        // The sender lives as long as any watch does.
        let _ = self.news.changed().await;
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let is_last = |count: &mut usize| {
            *count -= 1;
            *count == 0
        };
        let mut held = self.watchers.0.lock();
        held.total -= 1;
        if held.clients.get_mut(&self.client).is_some_and(is_last) {
            held.clients.remove(&self.client);
        }
        if held.chats.get_mut(&self.address).is_some_and(|(count, _)| is_last(count)) {
            held.chats.remove(&self.address);
        }
    }
}

#[test]
fn places_are_limited_three_ways_and_all_come_back() {
    let watchers = Watchers::default();
    let watch = |visitor: usize, client: usize| {
        let client = std::net::Ipv4Addr::from_bits(client as u32);
        watchers.watch(&Address::Customer(visitor.to_string()), client.into())
    };
    let room = |place: fn(usize) -> (usize, usize)| {
        let held: Vec<_> = (0..3000).map(place).filter_map(|(who, at)| watch(who, at)).collect();
        held.len()
    };
    assert_eq!(room(|n| (0, n)), MOST_FOR_A_VISITOR);
    assert_eq!(room(|n| (n, 0)), MOST_FOR_A_CLIENT);
    assert_eq!(room(|n| (n, n)), MOST_HELD);
    let held = watchers.0.lock();
    assert_eq!((held.total, held.chats.len(), held.clients.len()), (0, 0, 0));
}
