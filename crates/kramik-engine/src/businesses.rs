//! Finds the numbers that a WhatsApp event concerns when it names only their business account, as
//! news of templates, quality and restrictions does.

use std::collections::HashMap;
use std::sync::Arc;

use kramik_core::{AccountId, Channel};
use kramik_store::{Store, StoreError};
use parking_lot::Mutex;
use secrecy::SecretString;

use crate::registry::{LiveAccount, RegistrySnapshot};
use crate::settings::ResponderSettings;

#[derive(Default)]
pub(crate) struct Businesses {
    /// What this node has stored, so that only a change costs a write.
    stored: Mutex<HashMap<AccountId, String>>,
}

impl Businesses {
    pub async fn note(
        &self,
        store: &Store,
        number: &AccountId,
        business: &str,
    ) -> Result<(), StoreError> {
        if self.stored.lock().get(number).is_none_or(|known| known != business) {
            store.put_business(number, business).await?;
            self.stored.lock().insert(number.clone(), business.to_owned());
        }
        Ok(())
    }
}

/// The business's numbers on the app with this secret, and of those that share a bot only the first.
///
/// A number that has had no webhook yet counts only if it is the app's one number. Among several, a
/// guess could give one business's news to another's bot.
pub(crate) async fn numbers_of<'a>(
    store: &Store,
    snapshot: &'a RegistrySnapshot,
    secret: &SecretString,
    business: &str,
) -> Result<Vec<&'a Arc<LiveAccount>>, StoreError> {
    let known: HashMap<_, _> = store.businesses().await?.into_iter().collect();
    let mut numbers: Vec<_> = snapshot.accounts.values().collect();
    numbers.retain(|it| it.channel == Channel::WhatsApp && snapshot.may_sign_for(secret, it));
    let is_alone = numbers.len() == 1;
    numbers.retain(|it| known.get(&it.id).map_or(is_alone, |known| known == business));
    numbers.sort_by_key(|&it| it.id.as_str());
    let mut bots = Vec::new();
    numbers.retain(|it| match &it.options.responder {
        ResponderSettings::Bot { url, .. } if bots.contains(url) => false,
        ResponderSettings::Bot { url, .. } => {
            bots.push(url.clone());
            true
        }
        _ => true,
    });
    Ok(numbers)
}
