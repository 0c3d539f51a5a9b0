//! What a key or a login may reach. The API and the console both ask here.

use std::collections::HashMap;

use kramik_core::{AccountId, Channel};
use kramik_engine::RegistrySnapshot;
use kramik_engine::keys::{key_hash, sha256};
use kramik_store::{Login, Reach, Session, StoreError};

use crate::App;

const LONGEST_NAME: usize = 80;
const MOST_LOGINS: usize = 1000;

#[derive(Clone)]
pub enum Access {
    Operator,
    Only(Reach),
}

impl Access {
    pub fn of(viewer: &Session) -> Self {
        match viewer {
            Session::Operator => Self::Operator,
            Session::Owner(login) => Self::Only(
                login
                    .reach
                    .clone()
                    .unwrap_or(Reach { accounts: Vec::new(), shops: vec![login.shop.clone()] }),
            ),
        }
    }

    pub fn has_shop(&self, shop: &str) -> bool {
        match self {
            Self::Operator => true,
            Self::Only(reach) => reach.shops.iter().any(|it| it == shop),
        }
    }

    /// Whether the account itself was granted, and not only through a shop.
    pub fn lists_account(&self, account: &AccountId) -> bool {
        match self {
            Self::Operator => true,
            Self::Only(reach) => reach.accounts.iter().any(|it| it == account.as_str()),
        }
    }

    pub fn has_account(&self, registry: &RegistrySnapshot, account: &AccountId) -> bool {
        self.lists_account(account)
            || registry.shop_of(account).is_some_and(|it| self.has_shop(&it.profile().id))
    }

    /// `shop` is the one that answered the chat. A shop's key sees none of another shop's chats,
    /// even on an account that has passed to it since.
    pub fn has_chat(
        &self,
        registry: &RegistrySnapshot,
        account: &AccountId,
        shop: Option<&str>,
    ) -> bool {
        self.lists_account(account)
            || self.has_account(registry, account) && shop.is_some_and(|it| self.has_shop(it))
    }

    pub fn listed_accounts(&self, registry: &RegistrySnapshot) -> HashMap<AccountId, Channel> {
        let mut all = registry.accounts_of(None);
        all.retain(|id, _| self.lists_account(id));
        all
    }
}

/// Stores a shop owner's login, or with `reach` a client's key. Returns its id, or why it cannot be made.
pub async fn add_login(
    app: &App,
    key: &str,
    name: &str,
    shop: &str,
    reach: Option<Reach>,
) -> Result<Result<String, String>, StoreError> {
    let (registry, store) = (app.engine.registry(), app.engine.store());
    let asked =
        reach.clone().unwrap_or(Reach { accounts: Vec::new(), shops: vec![shop.to_owned()] });
    let known = registry.accounts_of(None);
    let refusal =
        if !(1..=LONGEST_NAME).contains(&name.chars().count()) || name.contains(char::is_control) {
            format!("give a name of up to {LONGEST_NAME} letters")
        } else if let Some(id) =
            asked.accounts.iter().find(|it| !known.contains_key(&AccountId::new(*it)))
        {
            format!("there is no account {id:.80?}")
        } else if let Some(id) = asked.shops.iter().find(|it| !registry.has_shop(it)) {
            format!("there is no shop {id:.80?}")
        } else if asked == Reach::default() {
            "it would reach nothing; give it an account or a shop".into()
        } else if store.logins().await?.len() >= MOST_LOGINS {
            format!("there are {MOST_LOGINS} keys and logins; revoke one first")
        } else {
            let id = format!("{:.16}", sha256(&format!("login {key}")));
            let login = Login {
                id: id.clone(),
                shop: shop.into(),
                name: name.into(),
                created_at: app.engine.now(),
                signed_in_at: None,
                reach,
            };
            return store.add_login(login, key_hash(key)).await.map(|()| Ok(id));
        };
    Ok(Err(refusal))
}
