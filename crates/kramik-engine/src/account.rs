//! A configured account while the server runs, and the calls made on its behalf.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use kramik_core::account::Account;
use kramik_core::send::{Failure, SendError};
use kramik_core::{AccountId, Address, Channel, Timestamp};
use kramik_meta::wire::Typing;
use kramik_meta::{Answer, Credentials, wire};
use lru::LruCache;
use parking_lot::{Mutex, RwLock};
use secrecy::SecretString;
use serde_json::Value;
use tokio::sync::Notify;

use crate::alerts::Alert;
use crate::forwarding::BotLink;
use crate::nodes::Tenure;
use crate::shops::LiveShop;
use crate::{AccountSettings, Audience, Engine, FrontMode, Responder};

const REMEMBERED: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

pub(crate) struct LiveAccount {
    pub credentials: Credentials,
    pub state: Mutex<Account>,
    /// Set while this node drives the account.
    pub tenure: RwLock<Option<Arc<Tenure>>>,
    pub crowded_elsewhere_until: Mutex<Timestamp>,
    pub responder: Responder,
    pub shop: Option<Arc<LiveShop>>,
    pub audience: Audience,
    /// The chats that a person holds, and until when, as far as memory knows.
    pub held_chats: Mutex<LruCache<Address, Timestamp>>,
    /// The texts of recent private replies to comments.
    pub private_replies: Mutex<LruCache<String, ()>>,
    pub front: FrontMode,
    pub bot: BotLink,
    pub typing_timeout: Duration,
    /// The token in the config. The one in use can be a renewal of it.
    pub configured_token: Mutex<SecretString>,
    /// Asks the keeper to look the account over now.
    pub check_now: Notify,
}

impl LiveAccount {
    pub fn new(
        settings: AccountSettings,
        shops: &HashMap<String, Arc<LiveShop>>,
        now: Timestamp,
    ) -> Self {
        Self {
            shop: if let Responder::Shop(id) = &settings.responder {
                shops.get(id).cloned()
            } else {
                None
            },
            tenure: RwLock::default(),
            crowded_elsewhere_until: Mutex::default(),
            audience: settings.audience,
            held_chats: Mutex::new(LruCache::new(REMEMBERED)),
            private_replies: Mutex::new(LruCache::new(REMEMBERED)),
            state: Mutex::new(Account::new(settings.route.channel().spec(), settings.policy, now)),
            configured_token: Mutex::new(settings.token.clone()),
            credentials: Credentials::new(
                settings.id,
                settings.route,
                settings.app_secret,
                settings.token,
            ),
            responder: settings.responder,
            front: settings.front,
            bot: BotLink::default(),
            typing_timeout: settings.typing_timeout,
            check_now: Notify::new(),
        }
    }

    pub fn id(&self) -> &AccountId {
        &self.credentials.id
    }

    pub fn shop_id(&self) -> Option<String> {
        self.shop.as_ref().map(|shop| shop.id.clone())
    }

    /// Whether neither the config nor the owner's switch silences the responder for this customer.
    pub fn serves(&self, address: &Address) -> bool {
        self.audience.includes(address)
            && self.shop.as_ref().is_none_or(|shop| shop.is_switched_on())
    }

    /// Whether a message from this customer is likely to be answered by anything but a person.
    pub fn may_answer(&self, address: &Address, now: Timestamp) -> bool {
        self.serves(address)
            && self.held_chats.lock().peek(address).is_none_or(|&until| until <= now)
    }

    /// Meta knows nothing of such an account, and its credentials open nothing.
    pub fn is_website(&self) -> bool {
        self.credentials.route == kramik_meta::Route::Website
    }

    pub fn channel(&self) -> Channel {
        self.credentials.route.channel()
    }
}

impl Engine {
    /// Every call to the Send API goes through here, so that its usage headers are heeded.
    pub(crate) async fn call_send_api(
        &self,
        account: &LiveAccount,
        body: &Value,
        meta_fetches_video: bool,
    ) -> Result<Answer, SendError> {
        let answer = self.graph.send(&account.credentials, body, meta_fetches_video).await?;
        if let Some(usage) = answer.usage() {
            account.state.lock().note_usage(self.clock.now(), usage);
        }
        Ok(answer)
    }

    /// A failure is ignored: the indicator is a courtesy, and the reply meets the same error.
    pub(crate) async fn set_typing(&self, account: &LiveAccount, to: &Address, typing: Typing<'_>) {
        let place = self.typing_places.try_acquire();
        if place.is_err() && !matches!(typing, Typing::Off) {
            return;
        }
        let Some(body) = wire::typing(account.channel(), to, typing) else { return };
        if let Err(error) = self.call_send_api(account, &body, false).await {
            tracing::debug!(account = %account.id(), %error, "the typing call failed");
        }
    }

    pub(crate) fn announce_pause(&self, account: &LiveAccount, cause: &Failure) {
        let text = format!(
            "Account {} is paused: {cause}. Replies wait in order. Put it right, or put a new token \
             in the config, and send Kramik a SIGHUP.",
            account.id()
        );
        self.alert(Alert { kind: "account_paused", account: account.id().clone(), text });
    }

    pub(crate) fn announce_resumption(self: &Arc<Self>, account: &Arc<LiveAccount>) {
        let text = format!("Account {} is sending again.", account.id());
        self.alert(Alert { kind: "account_resumed", account: account.id().clone(), text });
        self.conversations.wake_all_of(account.id());
    }
}
