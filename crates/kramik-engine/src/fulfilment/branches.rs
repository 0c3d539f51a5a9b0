//! NCM's branches and rates, kept for a day so that they use little of its limit on reads.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::order::Order;
use parking_lot::Mutex;

use super::Fulfilment;
use crate::keys::sha256;
use crate::services::{Branch, CallError, Ncm, suggest_branch};

const KEPT_FOR: Duration = Duration::from_hours(24);
const WAIT_AFTER_FAILURE: Duration = Duration::from_secs(30);
const MOST_KEPT: usize = 10_000;
/// NCM allows 20,000 reads and 1,000 bookings a day. Some reads are left for the owner's own use.
const READS_A_DAY: u32 = 19_000;
const BOOKINGS_A_DAY: u32 = 1_000;

/// By NCM's address, each with when it expires.
type Cache<T> = Mutex<HashMap<String, (T, Timestamp)>>;

#[derive(Default)]
pub(super) struct Directory {
    branches: Cache<Arc<[Branch]>>,
    rates: Cache<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Allowance {
    Reads,
    Bookings,
}

fn keep<T>(cache: &Mutex<HashMap<String, (T, Timestamp)>>, key: String, value: (T, Timestamp)) {
    let mut cache = cache.lock();
    if cache.len() >= MOST_KEPT {
        cache.clear();
    }
    cache.insert(key, value);
}

impl Fulfilment {
    /// Counts one call against the token's daily limit, on every node.
    pub(super) async fn spend(&self, ncm: &Ncm<'_>, allowance: Allowance) -> Result<(), CallError> {
        let (kind, most) = match allowance {
            Allowance::Reads => ("reads", READS_A_DAY),
            Allowance::Bookings => ("bookings", BOOKINGS_A_DAY),
        };
        let name = format!("ncm {kind} {:.16}", sha256(ncm.settings.token.expose()));
        // NCM does not say when its day begins. Midnight in Nepal is assumed.
        let day = (self.runtime.now() + Duration::from_mins(345)).millis() / 86_400_000;
        match self.runtime.store.count_call(&name, day).await {
            Ok(count) if count <= most => Ok(()),
            Ok(_) => Err(CallError::Refused(
                [(String::new(), format!("today's limit on {kind} is used up"))].into(),
            )),
            Err(error) => Err(CallError::NotSent(error.to_string())),
        }
    }

    /// Empty if the shop has no courier, or NCM has never answered.
    pub async fn branches(&self, shop: &str) -> Arc<[Branch]> {
        let (options, now) = (self.options(shop), self.runtime.now());
        let Some(ncm) = options.as_deref().and_then(|it| self.services.ncm(it)) else {
            return Arc::default();
        };
        let (known, expires_at) =
            self.directory.branches.lock().get(ncm.base()).cloned().unwrap_or_default();
        if now < expires_at {
            return known;
        }
        let (branches, lasts) = match async {
            self.spend(&ncm, Allowance::Reads).await?;
            ncm.branches().await
        }
        .await
        {
            Ok(branches) => (branches.into(), KEPT_FOR),
            Err(_) => (known, WAIT_AFTER_FAILURE),
        };
        keep(&self.directory.branches, ncm.base().into(), (Arc::clone(&branches), now + lasts));
        branches
    }

    pub fn suggested_branch(branches: &[Branch], order: &Order) -> Option<String> {
        suggest_branch(branches, order).map(|it| it.name.clone())
    }

    /// What NCM charges the shop to deliver by that branch, if it says.
    pub async fn rate(&self, shop: &str, branch: &str) -> Option<u64> {
        let (options, now) = (self.options(shop)?, self.runtime.now());
        let ncm = self.services.ncm(&options)?;
        let key = format!("{shop} {} {} {branch}", ncm.base(), ncm.origin());
        if let Some(&(rate, _)) = self.directory.rates.lock().get(&key).filter(|it| now < it.1) {
            return Some(rate);
        }
        self.spend(&ncm, Allowance::Reads).await.ok()?;
        let rate = ncm.rate(branch).await.ok()??;
        keep(&self.directory.rates, key, (rate, now + KEPT_FOR));
        Some(rate)
    }
}
