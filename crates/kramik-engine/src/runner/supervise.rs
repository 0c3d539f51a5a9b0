//! Loads a conversation and runs it. If it fails, tells a person and tries again after a wait.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use kramik_core::conversation::Snapshot;
use kramik_core::job::Alert;
use kramik_core::{Address, ConversationId};
use kramik_shop::SharedShop;
use kramik_store::StoreError;

use super::Runners;
use super::task::{Exit, Runner};
use crate::mailboxes::{Mail, MailReceiver};
use crate::registry::{Lease, LiveAccount};
use crate::runtime::until_available;

const FIRST_RETRY_WAIT: Duration = Duration::from_secs(1);
const LONGEST_RETRY_WAIT: Duration = Duration::from_mins(5);

pub async fn run(
    runners: Arc<Runners>,
    account: Arc<LiveAccount>,
    lease: Arc<Lease>,
    id: ConversationId,
    first: Box<Mail>,
    mut mailbox: MailReceiver,
) {
    let mut customer = match &*first {
        Mail::Appended { address, .. } => Some(address.clone()),
        _ => None,
    };
    let (mut first, mut retry_wait) = (Some(first), FIRST_RETRY_WAIT);
    let mut has_alerted = false;
    while !lease.ending.is_cancelled() || first.is_some() {
        let attempt = async {
            let mut runner = Box::pin(async {
                let snapshot = match first.as_ref().and_then(|mail| just_opened(&account, mail)) {
                    Some(snapshot) => snapshot,
                    None => {
                        until_available(&lease.ending, || runners.runtime.store.load(id)).await?
                    }
                };
                customer = Some(snapshot.address.clone());
                Ok::<_, StoreError>(Box::new(Runner::new(
                    runners.clone(),
                    account.clone(),
                    lease.clone(),
                    id,
                    snapshot,
                )))
            })
            .await?;
            runner.run(first.take(), &mut mailbox).await
        };
        let cause = match AssertUnwindSafe(attempt).catch_unwind().await {
            Ok(Ok(Exit::Idle)) => return,
            // The store is unavailable only if the lease ended while the runner waited for it.
            Ok(Ok(Exit::LeaseEnded) | Err(StoreError::LeaseLost | StoreError::Unavailable(_))) => {
                break;
            }
            Ok(Err(error)) => error.to_string(),
            Err(_) => "Kramik met an internal error, which is in its log".to_owned(),
        };
        first = None;
        runners.runtime.metrics.conversation_failures.add(account.channel, "stopped");
        // Damage that stops every conversation has one alert of its own.
        if runners.runtime.store.check_can_answer().is_ok() {
            tracing::error!(conversation = id.0, "the conversation has stopped: {cause}");
            if !std::mem::replace(&mut has_alerted, true) {
                runners.jobs.alert(&stopped_alert(&account, customer.as_ref(), &cause));
            }
        }
        // The mailbox stays open, so that new mail does not start a runner that fails in turn. The
        // mail itself can go, since it stands for what the store holds.
        let discard_mail = async { while mailbox.recv().await.is_ok() {} };
        lease.ending.run_until_cancelled(tokio::time::timeout(retry_wait, discard_mail)).await;
        retry_wait = LONGEST_RETRY_WAIT.min(retry_wait * 2);
    }
    runners.mailboxes.close(id);
    if lease.ending.is_cancelled() {
        // If this node has leased the account again, this task may have taken the new lease's mail.
        runners.post_if_driven(&account.id, id, Mail::Wake);
    }
}

/// The snapshot of a new conversation, built from its first entry to spare a read. If a later entry
/// has been committed already, the first commit is a conflict, which loads the stored state.
fn just_opened(account: &LiveAccount, mail: &Mail) -> Option<Snapshot> {
    let Mail::Appended { address, entry, .. } = mail else { return None };
    (entry.seq == 1).then(|| Snapshot {
        shop: account.shop_id().map(str::to_owned),
        ..Snapshot::opened(account.id.clone(), address.clone())
    })
}

fn stopped_alert(account: &LiveAccount, customer: Option<&Address>, cause: &str) -> Alert {
    let (kind, id) = ("conversation_stopped", &account.id);
    let news = format!(
        "chat on account {id} has stopped, and nothing can be sent in it through Kramik: {cause}. \
         Kramik keeps trying."
    );
    let alert = match &account.shop {
        Some(shop) => {
            let text = format!("{}: a customer's {news}", shop.current().profile().name);
            Alert { account: Some(id.clone()), ..Alert::for_owner(kind, &shop.id, text) }
        }
        None => Alert::for_operator(kind, id, format!("A {news}")),
    };
    Alert { customer: customer.map(|address| address.id().to_owned()), ..alert }
}
