//! Takes a webhook: verify, fire typing, store, wake.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use kramik_core::event::Event;
use kramik_core::lane::Input;
use kramik_core::window::WINDOW;
use kramik_core::{Address, Timestamp};
use kramik_meta::webhook::{self, Inbound, NotAWebhook};
use kramik_meta::wire::Typing;
use kramik_meta::{Route, signature};
use kramik_store::{Appended, Entry, EntryKey, ForwardQueue, NewEntry, StoreError, Traffic};
use lru::LruCache;
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use tokio::task::JoinHandle;

use crate::account::LiveAccount;
use crate::conversation::Mail;
use crate::{Crowded, Engine, Settings, entry_key, forwarding};

/// How many messages memory knows as duplicates. This only spares a typing call: the store decides.
const REMEMBERED_MESSAGES: NonZeroUsize = NonZeroUsize::new(16_384).unwrap();
/// Meta batches up to 1,000. If a later write fails, the retry finds the earlier ones duplicates.
const EVENTS_PER_WRITE: usize = 100;

#[derive(Debug, thiserror::Error)]
pub enum WebhookError {
    #[error(
        "the signature does not match the body; check the app secret, and that no proxy in front \
         of Kramik rewrites request bodies"
    )]
    BadSignature,
    #[error(transparent)]
    Unreadable(#[from] NotAWebhook),
    /// Meta should try again.
    #[error(transparent)]
    NotStored(#[from] StoreError),
    /// Meta should try again.
    #[error(transparent)]
    Crowded(#[from] Crowded),
}

pub(crate) struct Ingress {
    /// One for each Meta app.
    pub secrets: Vec<SecretString>,
    default_secret: Option<SecretString>,
    recent_messages: Mutex<LruCache<EntryKey, ()>>,
}

fn same(one: &SecretString, other: &SecretString) -> bool {
    one.expose_secret() == other.expose_secret()
}

impl Ingress {
    pub fn new(settings: &Settings) -> Self {
        let mut secrets: Vec<SecretString> = Vec::new();
        for secret in settings
            .app_secret
            .iter()
            .chain(settings.accounts.iter().map(|account| &account.app_secret))
        {
            if !secrets.iter().any(|known| same(known, secret)) {
                secrets.push(secret.clone());
            }
        }
        Self {
            secrets,
            default_secret: settings.app_secret.clone(),
            recent_messages: Mutex::new(LruCache::new(REMEMBERED_MESSAGES)),
        }
    }

    /// One app must not speak for another app's account. Instagram Login has a secret of its own
    /// beside the app's, and Meta does not say which of the two signs.
    pub fn may_sign_for(&self, secret: &SecretString, account: &LiveAccount) -> bool {
        same(secret, &account.credentials.app_secret)
            || account.credentials.route == Route::InstagramLogin
                && self.default_secret.as_ref().is_some_and(|default| same(secret, default))
    }
}

/// What to do with an entry once the store has taken it.
pub(crate) struct Admitted {
    account: Arc<LiveAccount>,
    address: Option<Address>,
    typing: Option<JoinHandle<Input>>,
    /// Another node drives the account, and only it knows whether there is room for the call.
    typing_elsewhere: bool,
    forward: Option<Traffic>,
}

impl Admitted {
    /// With no typing call, and nothing to forward.
    pub fn plainly(account: Arc<LiveAccount>, address: Address) -> Self {
        Self {
            account,
            address: Some(address),
            typing: None,
            typing_elsewhere: false,
            forward: None,
        }
    }
}

impl Engine {
    /// Returns once every event is stored.
    pub async fn receive_webhook(
        self: &Arc<Self>,
        body: &[u8],
        signature: &str,
    ) -> Result<(), WebhookError> {
        let signs = |secret: &&SecretString| signature::verify(secret, body, signature);
        let secret = self.ingress.secrets.iter().find(signs).ok_or(WebhookError::BadSignature)?;
        let mut events = webhook::read(body)?;
        // After an outage Meta can batch events out of order.
        events.sort_by_key(|inbound| inbound.stamp);

        let now = self.clock.now();
        let (mut entries, mut admitted) = (Vec::new(), Vec::new());
        let (mut typing_for, mut signed_by_another_app) = (HashSet::new(), false);
        for inbound in events {
            let Some(account) = self.account_of(&inbound) else { continue };
            if !self.ingress.may_sign_for(secret, account) {
                signed_by_another_app = true;
                continue;
            }
            // Echoes and receipts are what empties the lanes, so they always get in.
            if !matches!(inbound.event, Event::Signal(_)) {
                account.check_room(now)?;
            }
            let entry = new_entry(account, inbound, now);
            let driven_here = account.tenure().is_some();
            let typing =
                driven_here.then(|| self.fire_typing(account, &entry, &mut typing_for)).flatten();
            admitted.push(Admitted {
                account: account.clone(),
                address: entry.addresses.first().cloned(),
                typing,
                typing_elsewhere: !driven_here && is_fresh_message(&entry),
                forward: entry.forward,
            });
            entries.push(entry);
        }
        if entries.is_empty() {
            return if signed_by_another_app { Err(WebhookError::BadSignature) } else { Ok(()) };
        }
        // On its own task, so that a caller who hangs up cannot leave an entry stored but unread.
        let stored = self.tasks.spawn(self.clone().store_and_wake(entries, admitted));
        Ok(stored.await.map_err(|error| StoreError::Unavailable(error.to_string()))??)
    }

    fn account_of(&self, inbound: &Inbound) -> Option<&Arc<LiveAccount>> {
        let mut named = inbound.account_ids.iter().filter_map(|id| self.accounts.get(id));
        let account = named.find(|account| account.channel() == inbound.channel);
        if account.is_none() {
            self.metrics.events.add(inbound.channel, "ignored");
            let id = inbound.account_ids.first().map(ToString::to_string).unwrap_or_default();
            tracing::warn!(channel = inbound.channel.spec().name, account = ?id, "ignored an event for an account that is not configured");
        }
        account
    }

    fn fire_typing(
        self: &Arc<Self>,
        account: &Arc<LiveAccount>,
        entry: &NewEntry,
        typing_for: &mut HashSet<Address>,
    ) -> Option<JoinHandle<Input>> {
        let Entry::Event { event: Event::Message(message), .. } = &entry.entry else {
            return None;
        };
        let address = entry.addresses.first()?.clone();
        let fresh = is_fresh_message(entry)
            && account.may_answer(&address, entry.received_at)
            && self.ingress.recent_messages.lock().put(entry.key, ()).is_none();
        if !(fresh
            && typing_for.insert(address.clone())
            && account.state.lock().allow_typing(entry.received_at))
        {
            return None;
        }
        let (engine, account, answering) = (self.clone(), account.clone(), message.id.clone());
        Some(tokio::spawn(async move {
            engine.set_typing(&account, &address, Typing::On(answering.as_deref())).await;
            Input::TypingAnswered
        }))
    }

    pub(crate) async fn store_and_wake(
        self: Arc<Self>,
        entries: Vec<NewEntry>,
        admitted: Vec<Admitted>,
    ) -> Result<(), StoreError> {
        let (mut entries, mut admitted) = (entries.into_iter(), admitted.into_iter());
        while entries.len() > 0 {
            let outcomes = self.store.append(entries.by_ref().take(EVENTS_PER_WRITE).collect());
            self.wake(outcomes.await?, &mut admitted);
        }
        Ok(())
    }

    fn wake(self: &Arc<Self>, outcomes: Vec<Appended>, admitted: impl Iterator<Item = Admitted>) {
        for (outcome, Admitted { account, address, typing, typing_elsewhere, forward }) in
            outcomes.into_iter().zip(admitted)
        {
            let duplicate = matches!(outcome, Appended::Duplicate { .. });
            self.metrics
                .events
                .add(account.channel(), if duplicate { "duplicate" } else { "stored" });
            if let Some(traffic) = forward.filter(|_| !duplicate) {
                let conversation = if let Appended::Stored { conversation, .. } = outcome {
                    Some(conversation)
                } else {
                    None
                };
                self.forward(ForwardQueue { account: account.id().clone(), conversation, traffic });
            }
            match (outcome, address, typing) {
                (Appended::Stored { conversation, entry }, ..) if typing_elsewhere => {
                    let mail = Mail::Grown { last_entry: entry.seq, owes_typing: true };
                    self.post(&account, conversation, mail);
                }
                (Appended::Stored { conversation, entry }, Some(address), typing) => {
                    self.post(&account, conversation, Mail::Appended { address, entry, typing });
                }
                // Memory did not know the duplicate, so the lane must take the indicator back.
                (Appended::Duplicate { conversation: Some(conversation) }, _, Some(typing)) => {
                    self.post(&account, conversation, Mail::Typing(typing));
                }
                _ => {}
            }
        }
    }
}

fn is_fresh_message(entry: &NewEntry) -> bool {
    matches!(&entry.entry, Entry::Event { event: Event::Message(_), stamp } if entry.received_at.since(*stamp) < WINDOW)
}

fn new_entry(account: &LiveAccount, inbound: Inbound, now: Timestamp) -> NewEntry {
    if let Event::Malformed { problem } = &inbound.event {
        tracing::warn!(account = %account.id(), "stored a malformed event: {problem}");
    }
    let unread = matches!(inbound.event, Event::Other { .. } | Event::Malformed { .. });
    let stamp = inbound.stamp.unwrap_or(now);
    let forward = forwarding::traffic(account, &inbound.event, now.since(stamp));
    NewEntry {
        erases: inbound.unsends().map(|identity| entry_key(account.id().as_str(), &identity)),
        account: account.id().clone(),
        shop: account.shop_id(),
        addresses: inbound.addresses,
        key: entry_key(account.id().as_str(), &inbound.identity),
        received_at: now,
        entry: Entry::Event { event: inbound.event, stamp },
        body: (unread || forward.is_some()).then_some(inbound.body),
        forward,
    }
}
