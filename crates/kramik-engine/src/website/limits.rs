//! How fast one visitor, and one network address, may ask. Each node counts for itself.

use std::net::IpAddr;
use std::time::Duration;

use kramik_core::rate_limit::{Rate, RateLimiter};
use kramik_core::{Address, Timestamp};
use parking_lot::Mutex;

const MOST_CALLERS: usize = 32_768;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum RequestKind {
    Any,
    Message,
    Picture,
    Receipt,
    NewVisitor,
}

#[derive(PartialEq, Eq, Hash)]
enum Caller {
    Visitor(Address),
    Client(IpAddr),
}

const fn rate(burst: u32, interval_ms: u64) -> Rate {
    Rate { burst, interval: Duration::from_millis(interval_ms) }
}

impl RequestKind {
    /// The rates for one visitor and for one network address. A mobile network puts many people
    /// behind one address.
    fn rates(self) -> (Option<Rate>, Rate) {
        match self {
            Self::Any => (None, rate(1000, 20)),
            Self::Message => (Some(rate(20, 3000)), rate(200, 500)),
            Self::Picture => (Some(rate(10, 15_000)), rate(60, 10_000)),
            Self::Receipt => (Some(rate(100, 1000)), rate(600, 200)),
            Self::NewVisitor => (None, rate(30, 60_000)),
        }
    }
}

pub(super) struct Limits(Mutex<RateLimiter<(RequestKind, Caller)>>);

impl Default for Limits {
    fn default() -> Self {
        Self(Mutex::new(RateLimiter::new(MOST_CALLERS)))
    }
}

impl Limits {
    /// A refusal says how long to wait.
    pub fn spend(
        &self,
        now: Timestamp,
        kind: RequestKind,
        visitor: &Address,
        client: IpAddr,
    ) -> Result<(), Duration> {
        let (own, shared) = kind.rates();
        let own = own.map(|rate| ((kind, Caller::Visitor(visitor.clone())), rate));
        self.0.lock().spend(now, own.into_iter().chain([((kind, Caller::Client(client)), shared)]))
    }
}

#[test]
fn a_visitor_has_a_limit_of_their_own_behind_a_shared_address() {
    let (limits, client) = (Limits::default(), IpAddr::from([192, 0, 2, 1]));
    let say = |who: &str| {
        limits.spend(
            Timestamp::default(),
            RequestKind::Message,
            &Address::Customer(who.into()),
            client,
        )
    };
    assert_eq!((0..500).filter(|_| say("a").is_ok()).count(), 20);
    assert_eq!((say("a"), say("b")), (Err(Duration::from_secs(3)), Ok(())));
}
