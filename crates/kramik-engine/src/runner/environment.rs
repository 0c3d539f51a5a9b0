//! What a conversation may ask of this process, and who answers its customer.

use std::ops::DerefMut;
use std::sync::Arc;

use kramik_core::account::Account;
use kramik_core::conversation::{Environment, PreparedMedia, Snapshot};
use kramik_core::lane::MediaJob;
use kramik_core::responder::{ExternalBot, Responder};
use kramik_core::{Address, ReplyId};
use kramik_shop::ShopResponder;

use super::Runners;
use crate::registry::LiveAccount;

/// One conversation's view of the process. A call's task takes a copy.
#[derive(Clone)]
pub struct Host {
    pub runners: Arc<Runners>,
    pub account: Arc<LiveAccount>,
    pub customer: Address,
}

impl Host {
    /// A conversation that began under another shop is left to finish its sends. The account's
    /// present shop must not see its cart or its orders.
    pub fn responder(&self, snapshot: &Snapshot) -> Box<dyn Responder> {
        let LiveAccount { shop, channel, options, .. } = &*self.account;
        match shop.clone().filter(|shop| snapshot.shop.as_ref() == Some(&shop.id)) {
            Some(shop) => {
                let has_model = self.runners.model.is_some();
                Box::new(ShopResponder::restore(shop, snapshot, *channel, has_model))
            }
            None => Box::new(ExternalBot::new(options.typing_timeout)),
        }
    }
}

impl Environment for Host {
    fn account(&mut self) -> impl DerefMut<Target = Account> {
        self.account.state.lock()
    }

    fn responder_is_on(&self) -> bool {
        self.account.responder_is_on(&self.customer)
    }

    fn media_at_hand(&mut self, job: &MediaJob) -> Option<PreparedMedia> {
        self.runners.media.at_hand(&self.account, job)
    }

    fn caller_is_waiting(&self, reply: &ReplyId) -> bool {
        self.runners.callers.is_waiting(reply)
    }

    fn random(&mut self) -> u64 {
        fastrand::u64(..)
    }
}
