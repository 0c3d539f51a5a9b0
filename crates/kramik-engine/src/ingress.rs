//! Takes one of Meta's webhooks: verify it, fire typing, and append its events.

use std::collections::HashSet;
use std::sync::Arc;

use kramik_core::event::Event;
use kramik_core::inbox::Entry;
use kramik_core::{Address, Timestamp};
use kramik_meta::signature;
use kramik_meta::webhook::{self, Inbound, NotAWebhook};
use kramik_meta::wire::Typing;
use kramik_store::{NewEntry, StoreError};
use secrecy::SecretString;

use crate::businesses::{Businesses, numbers_of};
use crate::digest::entry_key;
use crate::forwarding;
use crate::health::AccountHealth;
use crate::inbox::{Admission, Arrival, ArrivalTyping, Inbox};
use crate::registry::{AccountOverloaded, LiveAccount, Registry, RegistrySnapshot};
use crate::runtime::Runtime;
use crate::transport::Transports;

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
    /// Meta should try again. The webhook's other events are stored, and will then be duplicates.
    #[error(transparent)]
    Overloaded(#[from] AccountOverloaded),
}

pub struct Ingress {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) transports: Arc<Transports>,
    pub(crate) inbox: Arc<Inbox>,
    pub(crate) health: Arc<AccountHealth>,
    pub(crate) businesses: Businesses,
}

impl Ingress {
    /// Returns once every event is stored.
    pub async fn receive(&self, body: &[u8], signature: &str) -> Result<(), WebhookError> {
        let snapshot = self.registry.current();
        let signs = |secret: &&SecretString| signature::verify(secret, body, signature);
        let secret = snapshot.app_secrets.iter().find(signs).ok_or(WebhookError::BadSignature)?;
        let mut events = self.name_numbers(&snapshot, secret, webhook::read(body)?).await?;
        // After an outage Meta can batch events out of order.
        events.sort_by_key(|inbound| inbound.stamp);

        let now = self.runtime.now();
        let (mut arrivals, mut typing_to, mut overloaded) =
            (Vec::new(), HashSet::new(), Vec::new());
        let (mut is_signed_by_another_app, mut notices) = (false, Vec::new());
        for inbound in events {
            let Some(account) = self.account_of(&snapshot, &inbound) else { continue };
            if !snapshot.may_sign_for(secret, account) {
                is_signed_by_another_app = true;
                continue;
            }
            // An overloaded account still takes echoes and receipts, since they release its waiting
            // messages. Once one of its events is refused, its later ones must not overtake it.
            if !matches!(inbound.event, Event::Signal(_))
                && (overloaded.contains(&&account.id) || account.check_capacity(now).is_err())
            {
                overloaded.push(&account.id);
                continue;
            }
            notices.extend(inbound.enforcement().map(|notice| (arrivals.len(), account, notice)));
            let mut arrival = arrival(account, inbound, now);
            arrival.typing = self.fire_typing(account, &arrival.entry, &mut typing_to);
            arrivals.push(arrival);
        }
        if !arrivals.is_empty() {
            let admissions = self.inbox.append(arrivals).await?;
            for (place, account, notice) in notices {
                if admissions[place] != Admission::Duplicate {
                    self.health.report_enforcement(account, &notice);
                }
            }
        } else if is_signed_by_another_app && overloaded.is_empty() {
            return Err(WebhookError::BadSignature);
        }
        if overloaded.is_empty() { Ok(()) } else { Err(AccountOverloaded.into()) }
    }

    /// Learns each WhatsApp number's business account, and turns an event that names only the
    /// business account into one event for each of its numbers.
    async fn name_numbers(
        &self,
        snapshot: &RegistrySnapshot,
        secret: &SecretString,
        events: Vec<Inbound>,
    ) -> Result<Vec<Inbound>, StoreError> {
        let (store, mut named) = (&self.runtime.store, Vec::with_capacity(events.len()));
        for inbound in events {
            match (&inbound.business_id, inbound.account_ids.first()) {
                (Some(business), Some(number))
                    if snapshot
                        .accounts
                        .get(number)
                        .is_some_and(|it| snapshot.may_sign_for(secret, it)) =>
                {
                    self.businesses.note(store, number, business).await?;
                }
                (Some(business), None) => {
                    let numbers = numbers_of(store, snapshot, secret, business).await?;
                    named.extend(numbers.iter().map(|number| inbound.for_number(&number.id)));
                    if !numbers.is_empty() {
                        continue;
                    }
                }
                _ => {}
            }
            named.push(inbound);
        }
        Ok(named)
    }

    fn account_of<'a>(
        &self,
        snapshot: &'a RegistrySnapshot,
        inbound: &Inbound,
    ) -> Option<&'a Arc<LiveAccount>> {
        let mut named = inbound.account_ids.iter().filter_map(|id| snapshot.accounts.get(id));
        let account = named.find(|account| account.channel == inbound.channel);
        if account.is_none() {
            self.runtime.metrics.events.add(inbound.channel, "ignored");
            let id = inbound.account_ids.first().map(ToString::to_string).unwrap_or_default();
            tracing::warn!(channel = inbound.channel.spec().name, account = ?id, "ignored an event for an account that is not configured");
        }
        account
    }

    /// `typing_to` holds the customers for whom this webhook has started a call already.
    fn fire_typing(
        &self,
        account: &Arc<LiveAccount>,
        NewEntry { entry, key, addresses, received_at: now, .. }: &NewEntry,
        typing_to: &mut HashSet<Address>,
    ) -> ArrivalTyping {
        let (Some(message), Some(customer)) = (entry.answerable_message(*now), addresses.first())
        else {
            return ArrivalTyping::None;
        };
        if account.lease().is_none() {
            return ArrivalTyping::Owed;
        }
        if !(account.responder_is_on(customer)
            && !typing_to.contains(customer)
            && account.state.lock().allow_typing_on_arrival(*now, customer, *key, entry))
        {
            return ArrivalTyping::None;
        }
        typing_to.insert(customer.clone());
        let (transports, account) = (self.transports.clone(), account.clone());
        let (customer, answering) = (customer.clone(), message.id.clone());
        ArrivalTyping::Started(tokio::spawn(async move {
            transports.set_typing(&account, &customer, Typing::On(answering.as_deref())).await
        }))
    }
}

fn arrival(account: &Arc<LiveAccount>, inbound: Inbound, now: Timestamp) -> Arrival {
    if let Event::Malformed { problem } = &inbound.event {
        tracing::warn!(account = %account.id, "stored a malformed event: {problem}");
    }
    let is_unread = matches!(inbound.event, Event::Other { .. } | Event::Malformed { .. });
    let stamp = inbound.stamp.unwrap_or(now);
    let forward = forwarding::traffic(account, &inbound.event, now.since(stamp));
    let key = |identity: &str| entry_key(account.id.as_str(), identity);
    let erases = inbound.unsends().map(|identity| key(&identity));
    let entry = Entry::Event { event: inbound.event, stamp };
    let mut arrival = Arrival::new(account, inbound.addresses, key(&inbound.identity), now, entry);
    arrival.entry.body = (is_unread || forward.is_some()).then_some(inbound.body);
    (arrival.entry.forward, arrival.entry.erases) = (forward, erases);
    (arrival.entry.name, arrival.entry.author) = (inbound.name, inbound.author);
    arrival
}
