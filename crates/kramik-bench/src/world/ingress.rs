//! The ways into a conversation's inbox: Meta's webhooks, and requests to Kramik's API.

use std::time::Duration;

use kramik_core::conversation::{Input, Outcome};
use kramik_core::inbox::{Entry, EntryKey};
use kramik_core::message::{Caller, Outgoing};
use kramik_core::{ReplyId, Timestamp};
use kramik_meta::webhook;
use kramik_meta::wire::Typing;
use kramik_sim::{Webhook, WebhookKind};

use super::node::RunnerId;
use super::{Answerer, CallerEnding, Event, Outage, Received, Reply, Task, World};
use crate::Customer;
use crate::graph::{address, customer_of};

/// How soon a client repeats a request that Kramik did not store.
const REQUEST_AGAIN_AFTER: Duration = Duration::from_millis(500);
/// How long a waiting caller's message may take to leave.
const CALLER_DEADLINE: Duration = Duration::from_secs(15);

pub struct Request {
    /// Stands for an idempotency key.
    key: EntryKey,
    entry: Entry,
    caller_waits: Option<Duration>,
}

struct Appended {
    /// The entry's place in the inbox, and when its conversation hears of it at the latest.
    /// `None` for a duplicate, or if nothing was stored.
    stored: Option<(i64, Timestamp)>,
    /// Whether the sender is told that the entry is stored.
    acknowledged: bool,
}

impl World {
    pub(super) fn on_webhook(&mut self, webhook: Webhook) {
        let customer = customer_of(&webhook.customer);
        let Some(runner) = self.receiving_runner(customer) else {
            return self.graph.model.webhook_failed(self.now.millis(), webhook);
        };
        let events = webhook::read(webhook.body.as_bytes()).expect("the simulator writes JSON");
        let [inbound] = events.try_into().expect("the simulator's webhooks hold one event");
        let now = self.now;
        let key = self.store.key_of(inbound.identity);
        let entry = Entry::Event { event: inbound.event, stamp: inbound.stamp.unwrap_or(now) };
        let message_id = entry.answerable_message(now).and_then(|message| message.id.clone());
        if webhook.kind == WebhookKind::Message {
            self.log.first_message_at.entry(customer).or_insert(now);
        }

        let account = &mut self.node(runner.node).account;
        let typing_ends_at = account
            .allow_typing_on_arrival(now, &address(customer), key, &entry)
            .then(|| self.set_typing(runner, Typing::On(message_id.as_deref())));
        let appended = self.append(runner, key, entry, typing_ends_at);
        if let Some((entry, read_by)) = appended.stored {
            let (kind, reports_on) = (webhook.kind, webhook.reports_on.clone());
            let received = Received { customer, kind, reports_on, entry, stored_at: now, read_by };
            self.log.webhooks.push(received);
            message_id.into_iter().for_each(|id| self.forward_to_bot(customer, &id));
        }
        if !appended.acknowledged {
            self.graph.model.webhook_failed(now.millis(), webhook);
        }
    }

    fn forward_to_bot(&mut self, customer: Customer, message_id: &str) {
        if self.answerer != Answerer::ExternalBot {
            return;
        }
        let awake = self.nodes.iter().filter(|(_, it)| it.runners.contains_key(&customer));
        for node in awake.map(|(&node, _)| node).collect::<Vec<_>>() {
            self.post(
                RunnerId { node, customer },
                vec![Input::Offered(vec![message_id.to_owned()])],
            );
        }
        if let Some(reply) = self.script.reply_to(message_id) {
            let request = self.request_for(&reply);
            self.agenda.add(self.now + reply.thinking, Event::Request(customer, request));
        }
    }

    pub(super) fn request_for(&mut self, reply: &Reply) -> Request {
        let outgoing = Outgoing {
            reply: ReplyId::generate(self.now, self.rng.u64(..)),
            author: reply.author,
            messages: self.messages_of(reply),
            caller: Caller::Detached,
        };
        let entry = Entry::Reply { outgoing, fingerprint: String::new() };
        Request { caller_waits: reply.caller_waits, ..self.request_to_append(entry) }
    }

    pub(super) fn request_to_append(&mut self, entry: Entry) -> Request {
        let key = self.store.key_of(format!("request {}", self.rng.u64(..)));
        Request { key, entry, caller_waits: None }
    }

    pub(super) fn on_request(&mut self, customer: Customer, request: Request) {
        let (now, mut entry) = (self.now, request.entry.clone());
        let mut caller = None;
        if let (Entry::Reply { outgoing, .. }, Some(wait)) = (&mut entry, request.caller_waits) {
            outgoing.caller = Caller::WaitingUntil(now + CALLER_DEADLINE);
            caller = Some((outgoing.reply.clone(), wait));
        }
        let runner = self.receiving_runner(customer);
        let appended = runner.map(|runner| self.append(runner, request.key, entry, None));
        let (is_new, acknowledged) =
            appended.map_or((false, false), |it| (it.stored.is_some(), it.acknowledged));
        if let Some((reply, wait)) = caller.filter(|_| is_new) {
            // A caller that is told of an error is gone, although its entry was stored.
            let hangs_up_at = if acknowledged { now + wait } else { now };
            self.waiting_callers.insert(reply.clone());
            self.agenda.add(hangs_up_at, Event::CallerHangsUp(reply));
        } else if !acknowledged {
            self.agenda.add(now + REQUEST_AGAIN_AFTER, Event::Request(customer, request));
        }
    }

    pub(super) fn hang_up(&mut self, reply: &ReplyId) {
        if self.waiting_callers.remove(reply) {
            self.log.callers.insert(reply.clone(), (self.now, CallerEnding::HungUp));
            self.wake_runners(self.store.lease);
        }
    }

    /// Traffic goes to the oldest node, so one that has lost its lease goes on getting it.
    fn receiving_runner(&self, customer: Customer) -> Option<RunnerId> {
        self.nodes.keys().next().map(|&node| RunnerId { node, customer })
    }

    /// Stores the entry and wakes its conversation. `typing_ends_at` is set if a typing call has
    /// left for it.
    fn append(
        &mut self,
        runner: RunnerId,
        key: EntryKey,
        entry: Entry,
        typing_ends_at: Option<Timestamp>,
    ) -> Appended {
        let now = self.now;
        if self.store.outage_end(now, Outage::Appends).is_some() {
            return Appended { stored: None, acknowledged: false };
        }
        let entry = self.store.append(now, runner.customer, key, entry);
        let seq = entry.as_ref().map(|entry| entry.seq);
        if let Some(end) = self.store.outage_end(now, Outage::AppendAnswers) {
            // The node takes the append for a failure, so only the sweep can find the entry.
            if seq.is_some() {
                self.agenda.add(end, Event::Sweep);
            }
            return Appended { stored: seq.zip(Some(end)), acknowledged: false };
        }
        let written_at = now + Self::WRITE_TIME;
        let typing = typing_ends_at.map(|_| Input::TypingStarted);
        let mail: Vec<_> =
            typing.into_iter().chain(entry.map(Box::new).map(Input::Entry)).collect();
        if !mail.is_empty() {
            self.schedule(written_at, runner, Task::Post(mail));
        }
        if let Some(at) = typing_ends_at {
            self.end_call(at.max(written_at), runner, Outcome::TypingOn);
        }
        // The lease's new holder finds an entry of the old one's only when it sweeps.
        let read_by = written_at.max(self.node(runner.node).stops_at.unwrap_or(now));
        Appended { stored: seq.zip(Some(read_by)), acknowledged: true }
    }
}
