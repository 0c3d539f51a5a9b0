//! Limits how fast each of many callers may ask. Nothing is global, so a stranger uses up only
//! their own allowance.

use std::hash::Hash;
use std::time::Duration;

use lru::LruCache;

use crate::Timestamp;

/// `burst` at once, and then one in each `interval`.
#[derive(Clone, Copy, Debug)]
pub struct Rate {
    pub burst: u32,
    pub interval: Duration,
}

pub struct RateLimiter<K> {
    /// When each caller will have its whole burst again.
    full_at: LruCache<K, Timestamp>,
    most_callers: usize,
}

impl<K: Eq + Hash> RateLimiter<K> {
    /// Past `most_callers`, the one that has been idle longest is forgotten.
    pub fn new(most_callers: usize) -> Self {
        Self { full_at: LruCache::unbounded(), most_callers }
    }

    /// Counts one request against every one of these callers, or against none. A refusal costs
    /// nothing, and says how long to wait.
    pub fn spend(
        &mut self,
        now: Timestamp,
        callers: impl IntoIterator<Item = (K, Rate)>,
    ) -> Result<(), Duration> {
        let mut charges = Vec::new();
        for (caller, Rate { burst, interval }) in callers {
            let full_at = self.full_at.get(&caller).map_or(now, |&at| at.max(now)) + interval;
            match full_at.since(now).saturating_sub(interval * burst) {
                Duration::ZERO => charges.push((caller, full_at)),
                wait => return Err(wait),
            }
        }
        for (caller, full_at) in charges {
            self.full_at.put(caller, full_at);
            if self.full_at.len() > self.most_callers {
                self.full_at.pop_lru();
            }
        }
        Ok(())
    }

    /// Gives the caller its whole burst back.
    pub fn reset(&mut self, caller: &K) {
        self.full_at.pop(caller);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::from_seconds(1_800_000_000);
    const RATE: Rate = Rate { burst: 5, interval: Duration::from_secs(30) };

    #[test]
    fn a_caller_gets_a_burst_and_then_a_steady_rate_without_harming_a_neighbour() {
        let mut limiter = RateLimiter::new(10);
        let mut ask = |who, at| limiter.spend(at, [(who, RATE)]);
        assert_eq!((0..1000).filter(|_| ask("a", NOW).is_ok()).count(), 5);
        assert_eq!(ask("a", NOW), Err(RATE.interval));
        assert_eq!(ask("b", NOW), Ok(()));
        let later = NOW + RATE.interval;
        assert!(ask("a", later).is_ok() && ask("a", later).is_err());
    }

    #[test]
    fn a_refusal_by_one_limit_spends_nothing_of_another() {
        let mut limiter = RateLimiter::new(10);
        let both = [("visitor", RATE), ("network", Rate { burst: 1, ..RATE })];
        assert_eq!((0..100).filter(|_| limiter.spend(NOW, both).is_ok()).count(), 1);
        assert_eq!((0..100).filter(|_| limiter.spend(NOW, [both[0]]).is_ok()).count(), 4);
    }

    #[test]
    fn memory_is_bounded() {
        let mut limiter = RateLimiter::new(100);
        (0..300).for_each(|caller| limiter.spend(NOW, [(caller, RATE)]).unwrap());
        assert_eq!(limiter.full_at.len(), 100);
    }
}
