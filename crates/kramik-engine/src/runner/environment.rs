//! What a conversation may ask of this process, and who answers its customer.

use std::ops::DerefMut;
use std::sync::Arc;

use kramik_core::account::Account;
use kramik_core::conversation::{Environment, PreparedMedia, Snapshot};
use kramik_core::job::Alert;
use kramik_core::lane::MediaJob;
use kramik_core::responder::{BotSettings, ExternalBot, Responder, Unattended};
use kramik_core::{Address, ReplyId};
use kramik_shop::{Chat, ShopResponder};

use super::Runners;
use crate::registry::LiveAccount;
use crate::settings::ResponderSettings;

/// One conversation's view of the process. A call's task takes a copy.
#[derive(Clone)]
pub struct RunnerEnvironment {
    pub runners: Arc<Runners>,
    pub account: Arc<LiveAccount>,
    pub customer: Address,
}

impl RunnerEnvironment {
    pub fn responder(&self, snapshot: &Snapshot) -> Box<dyn Responder> {
        let LiveAccount { shop, channel, options, .. } = &*self.account;
        match shop.clone() {
            _ if snapshot.shop.as_deref() != self.account.shop_id() => {
                Box::new(unattended(snapshot))
            }
            Some(shop) => {
                let has_model = self.runners.model.is_some();
                let has_links = self.runners.registry.current().settings.public_url.is_some();
                Box::new(
                    ShopResponder::restore(shop, snapshot, *channel, has_model)
                        .with_picture_links(has_links),
                )
            }
            None => {
                let is_forwarded = matches!(options.responder, ResponderSettings::Bot { .. });
                let settings = BotSettings {
                    typing_timeout: options.typing_timeout,
                    hold_lasts: options.hold_lasts,
                    is_forwarded,
                };
                Box::new(ExternalBot::restore(settings, snapshot.dialogue.as_deref()))
            }
        }
    }
}

/// For a conversation that began before its account changed shops. It only finishes its sends,
/// since the account's present shop must not see its cart or its orders.
fn unattended(snapshot: &Snapshot) -> Unattended {
    let account = &snapshot.account;
    let text = format!(
        "A customer of account {account} wrote while the account was changing shops, and has had \
         no answer."
    );
    let chat =
        snapshot.dialogue.as_deref().and_then(|json| serde_json::from_str::<Chat>(json).ok());
    // The first commit clears `wake_at`, so the stored message raises its alert only once.
    let is_waiting = snapshot.wake_at.is_some() && chat.is_some_and(|it| it.unanswered().is_some());
    Unattended::new(Alert::for_operator("person_needed", account, text), is_waiting)
}

impl Environment for RunnerEnvironment {
    fn account(&mut self) -> impl DerefMut<Target = Account> {
        self.account.state.lock()
    }

    fn responder_is_on(&self) -> bool {
        self.account.responder_is_on(&self.customer)
    }

    fn media_at_hand(&mut self, job: &MediaJob) -> Option<PreparedMedia> {
        self.runners.media.cached(&self.account, job)
    }

    fn caller_is_waiting(&self, reply: &ReplyId) -> bool {
        self.runners.callers.is_waiting(reply)
    }

    fn random(&mut self) -> u64 {
        fastrand::u64(..)
    }
}
