//! Remembers the tokens that have been replaced, so that a bot can go on while its own is changed.

use std::collections::{BTreeMap, HashMap};

use kramik_core::{AccountId, Timestamp};
use kramik_store::{Store, StoreError};
use serde::{Deserialize, Serialize};

use crate::digest::token_fingerprint;
use crate::settings::AccountSettings;

const NAME: &str = "token fingerprints";
const MOST_FOR_AN_ACCOUNT: usize = 5;

/// Stored as JSON.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Fingerprints {
    current: String,
    /// Each with when it was replaced.
    old: Vec<(String, Timestamp)>,
}

/// Notes each account's token, and returns the old ones with when they end. An account that is gone
/// is forgotten, so its tokens do not return with it.
pub(super) async fn follow(
    store: &Store,
    now: Timestamp,
    accounts: &[AccountSettings],
) -> Result<HashMap<AccountId, Vec<(String, Timestamp)>>, StoreError> {
    let stored = store.value(NAME, now).await?;
    let before: BTreeMap<String, Fingerprints> =
        stored.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
    let (mut after, mut ends) = (BTreeMap::new(), HashMap::new());
    for account in accounts {
        let (mut known, current) = (
            before.get(account.id.as_str()).cloned().unwrap_or_default(),
            token_fingerprint(&account.token),
        );
        if known.current != current {
            known.old.insert(0, (std::mem::replace(&mut known.current, current), now));
        }
        known.old.retain(|(token, at)| !token.is_empty() && now < *at + account.old_token_lasts);
        known.old.truncate(MOST_FOR_AN_ACCOUNT);
        if !known.old.is_empty() {
            ends.insert(
                account.id.clone(),
                known
                    .old
                    .iter()
                    .map(|(token, at)| (token.clone(), *at + account.old_token_lasts))
                    .collect(),
            );
        }
        after.insert(account.id.to_string(), known);
    }
    if after != before {
        store.put_value(NAME, &serde_json::json!(after).to_string(), None).await?;
    }
    Ok(ends)
}
