//! Lets whoever can read the server's output become its operator, once.

use std::time::Duration;

use kramik_commerce::text::slug;
use kramik_store::StoreError;
use serde_json::json;
use url::Url;

use super::stored::shop_options;
use super::{ManageError, Management};
use crate::keys::{key_hash, random_token, sha256};

const LINK_LASTS: Duration = Duration::from_hours(7 * 24);

fn token_name(token: &str) -> String {
    format!("setup {}", sha256(token))
}

impl Management {
    /// A token for the set-up link. `None` if there is an operator, or a config that declares
    /// anything, since such a server is somebody's already.
    pub async fn new_setup_token(&self) -> Result<Option<String>, StoreError> {
        let (runtime, snapshot) = (&self.runners.runtime, self.runners.registry.current());
        let settings = snapshot.settings();
        let has_config = settings.accounts.iter().any(|it| !it.is_stored)
            || settings.shops.iter().any(|it| !it.is_stored);
        if snapshot.operator_secret().is_some() || has_config {
            return Ok(None);
        }
        let token = random_token();
        runtime.store.put_value(&token_name(&token), "", Some(runtime.now() + LINK_LASTS)).await?;
        Ok(Some(token))
    }

    /// Whether a server printed this token. It claims nothing once there is an operator.
    pub async fn is_setup_token(&self, token: &str) -> Result<bool, StoreError> {
        let runtime = &self.runners.runtime;
        Ok(runtime.store.value(&token_name(token), runtime.now()).await?.is_some())
    }

    /// Makes `key` the operator's, with a first shop. A repeat with the same key changes nothing.
    pub async fn claim(
        &self,
        key: &str,
        shop_name: &str,
        public_url: Option<Url>,
    ) -> Result<(), ManageError> {
        let (hash, id) = (key_hash(key), self.unused_shop_id(shop_name));
        let shop = json!({ "id": id, "name": shop_name.trim() });
        shop_options(&shop).map_err(ManageError::Invalid)?;
        self.change(|stored, all| match (&stored.server.operator_key_hash, &all.api_key) {
            (Some(known), None) if *known == hash => Ok(()),
            (None, None) => {
                stored.server.operator_key_hash = Some(hash.clone());
                stored.server.public_url.clone_from(&public_url);
                stored.server.verify_token.get_or_insert_with(random_token);
                stored.shops.insert(id.clone(), shop.clone());
                Ok(())
            }
            _ => Err(ManageError::Conflict("this server is set up already".into())),
        })
        .await
    }

    /// An id made from a shop's name.
    pub fn unused_shop_id(&self, name: &str) -> String {
        let (snapshot, stem) = (self.runners.registry.current(), slug(name));
        let stem =
            if stem.is_empty() || !stem.is_ascii() { "shop".into() } else { format!("{stem:.40}") };
        let mut ids =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        ids.find(|id| !snapshot.has_shop(id)).expect("the numbers never end")
    }
}
