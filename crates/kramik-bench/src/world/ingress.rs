//! Takes a webhook: fire typing, store, wake.

use kramik_core::Timestamp;
use kramik_core::event::{Event, Signal};
use kramik_core::window::WINDOW;
use kramik_meta::webhook::{self, Inbound};
use kramik_meta::wire::Typing;
use kramik_sim::Webhook;

use super::driver::Mail;
use super::store::Entry;
use super::{COMMIT, Customer, Happening, Task, World};

pub fn customer_of(id: &str) -> Customer {
    id.parse().expect("a customer's id is their number")
}

impl World {
    pub(super) fn receive(&mut self, webhook: Webhook) {
        if self.process.is_none() {
            return self.graph.model.webhook_failed(self.now.millis(), webhook);
        }
        for inbound in webhook::read(webhook.body.as_bytes()).expect("the simulator writes JSON") {
            self.admit(inbound);
        }
    }

    fn admit(&mut self, inbound: Inbound) {
        let Some(address) = inbound.addresses.first() else { return };
        let (customer, now) = (customer_of(address.id()), self.now);
        let stamp = inbound.stamp.unwrap_or(now).min(now);
        if let Event::Message(message) = &inbound.event {
            self.log.heard.entry(customer).or_insert((now, now)).1 = now;
            self.fire_typing(customer, &inbound.identity, message.id.as_deref(), stamp);
        }
        let stored = self.store.entry(customer).or_default();
        if !stored.identities.insert(inbound.identity) {
            return;
        }
        match &inbound.event {
            Event::Signal(Signal::Echo(echo)) => {
                self.log.echoed.insert(echo.message_id.clone(), now + COMMIT);
            }
            Event::Message(message) => {
                let scripted = message.id.as_ref().and_then(|id| self.script.get(id));
                if let Some((thinking, reply)) = scripted.filter(|(wait, _)| !wait.is_zero()) {
                    self.agenda.add(now + *thinking, Happening::Submit(customer, reply.clone()));
                }
            }
            _ => {}
        }
        stored.inbox.push(Entry::Event { event: inbound.event, stamp, received_at: now });
        self.schedule(now + COMMIT, customer, Task::Post(Mail::Wake));
    }

    fn fire_typing(
        &mut self,
        customer: Customer,
        identity: &str,
        id: Option<&str>,
        stamp: Timestamp,
    ) {
        let now = self.now;
        let process = self.process();
        let fresh = now.since(stamp) < WINDOW && process.typed_for.insert(identity.into());
        if fresh && process.account.allow_typing(now) {
            let told_at = now + COMMIT;
            self.schedule(told_at, customer, Task::Post(Mail::Typing));
            let (answered_at, ending) = self.set_typing(customer, Typing::On(id));
            self.schedule(answered_at.max(told_at), customer, Task::Post(ending));
        }
    }
}
