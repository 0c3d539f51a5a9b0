//! Erases a customer's data when the shop's owner or Meta asks for it.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::{AccountId, Address, ConversationId, Timestamp};
use kramik_meta::signature;
use kramik_store::StoreError;
use secrecy::SecretString;
use tokio::sync::Notify;

use crate::mailboxes::{Mail, Mailboxes};
use crate::registry::Registry;
use crate::runtime::Runtime;
use crate::transport::Transports;

/// Erasures that come this close together share one cleaning of the database's files.
const SCRUB_AFTER: Duration = Duration::from_millis(500);
const SCRUB_RETRY_WAIT: Duration = Duration::from_secs(10);

pub struct Erasure {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) mailboxes: Arc<Mailboxes>,
    pub(crate) transports: Arc<Transports>,
    pub(crate) erased: Notify,
}

/// How one of Meta's deletion requests ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deletion {
    pub at: Timestamp,
    pub found_data: bool,
}

impl Deletion {
    /// The code holds the outcome under a signature, so that nothing about the request is stored.
    fn code(self, secret: &SecretString) -> String {
        let outcome = format!("{:012x}{}", self.at.millis(), u8::from(self.found_data));
        let proof = signature::appsecret_proof(secret, &format!("deletion {outcome}"));
        format!("{outcome}{proof:.16}")
    }
}

impl Erasure {
    /// Erases one conversation, and its customer's comments. Its unsent replies never leave, whichever node holds them, because
    /// that node's next commit fails.
    pub async fn erase(
        &self,
        account: &AccountId,
        address: &Address,
        id: ConversationId,
    ) -> Result<(), StoreError> {
        self.forget(account, address, &self.runtime.store.erase(id).await?);
        Ok(())
    }

    /// Erases the buyer of an order that was taken by phone.
    pub async fn erase_order(&self, id: i64) -> Result<(), StoreError> {
        self.runtime.store.erase_order(id).await?;
        self.erased.notify_one();
        Ok(())
    }

    /// Clears the database's files of what was erased, also before the last stop.
    pub(crate) async fn scrub(self: Arc<Self>) {
        let store = &self.runtime.store;
        loop {
            while let Err(error) = store.scrub(self.runtime.now()).await {
                crate::runtime::log_store_failure(
                    "erased text is still in the database's files",
                    &error,
                );
                tokio::time::sleep(SCRUB_RETRY_WAIT).await;
            }
            self.erased.notified().await;
            tokio::time::sleep(SCRUB_AFTER).await;
            // The last cleaning may have cleared the mark of an erasure that came just after it.
            let _ = store.owe_scrub().await;
        }
    }

    fn forget(&self, account: &AccountId, address: &Address, ids: &[ConversationId]) {
        if let Some(account) = self.registry.account(account) {
            account.state.lock().note_bot_paused(address, None);
            self.transports.note_commit(&account, address);
        }
        for &id in ids {
            self.mailboxes.send_if_awake(id, Mail::Wake);
            self.erased.notify_one();
            tracing::info!(conversation = id.0, "erased a customer's data");
        }
    }

    /// Returns the confirmation code, or `None` if no configured app signed the request.
    pub async fn erase_for_meta(&self, signed_request: &str) -> Result<Option<String>, StoreError> {
        let signer = |secret| Some((secret, signature::signed_user(secret, signed_request)?));
        let snapshot = self.registry.current();
        let Some((secret, user)) = snapshot.app_secrets.iter().find_map(signer) else {
            return Ok(None);
        };
        let (address, mut found_data) = (Address::Customer(user), false);
        for (id, account) in &snapshot.accounts {
            if snapshot.may_sign_for(secret, account) {
                let erased = self.runtime.store.erase_with_every_shop(id, &address).await?;
                self.forget(id, &address, &erased);
                found_data |= !erased.is_empty();
            }
        }
        if !found_data {
            tracing::info!("Meta asked to delete the data of an id that no conversation has");
        }
        Ok(Some(Deletion { at: self.runtime.now(), found_data }.code(secret)))
    }

    pub fn deletion(&self, code: &str) -> Option<Deletion> {
        let at = Timestamp::from_millis(i64::from_str_radix(code.get(..12)?, 16).ok()?);
        let deletion = Deletion { at, found_data: code.get(12..13)? == "1" };
        let signed = |secret| signature::is_secret(&deletion.code(secret).into(), code);
        self.registry.current().app_secrets.iter().any(signed).then_some(deletion)
    }
}
