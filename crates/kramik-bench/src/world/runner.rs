//! Takes a conversation round its loop: mail, step, commit, and then the actions.

use std::collections::{HashMap, HashSet};
use std::ops::DerefMut;
use std::time::Duration;

use kramik_core::account::Account;
use kramik_core::conversation::{
    CommitOutcome, Conversation, Environment, Input, PreparedMedia, Snapshot, WAKE_POLL_INTERVAL,
    Writes,
};
use kramik_core::lane::{MediaJob, PartState};
use kramik_core::responder::{BotSettings, ExternalBot, Responder};
use kramik_core::{ReplyId, Timestamp};

use super::node::{Runner, RunnerId, StoreCall};
use super::script::ScriptedResponder;
use super::store::CommitError;
use super::{Answerer, CrashPoint, Event, Outage, Task, World, media};

/// What a conversation may ask of its node.
struct NodeView<'a> {
    account: &'a mut Account,
    uploads: &'a HashMap<String, String>,
    waiting_callers: &'a HashSet<ReplyId>,
    rng: &'a mut fastrand::Rng,
}

impl Environment for NodeView<'_> {
    fn account(&mut self) -> impl DerefMut<Target = Account> {
        &mut *self.account
    }

    fn responder_is_on(&self) -> bool {
        true
    }

    fn media_at_hand(&mut self, job: &MediaJob) -> Option<PreparedMedia> {
        let handles = job.needs.iter().map(|need| media::at_hand(self.uploads, need, &job.refused));
        Some(PreparedMedia { handles: handles.collect::<Option<_>>()?, uploaded_at: None })
    }

    fn caller_is_waiting(&self, reply: &ReplyId) -> bool {
        self.waiting_callers.contains(reply)
    }

    fn random(&mut self) -> u64 {
        self.rng.u64(..)
    }
}

impl World {
    pub(super) fn post(&mut self, id: RunnerId, inputs: Vec<Input>) {
        let runner = self.node(id.node).runners.entry(id.customer).or_default();
        runner.mailbox.extend(inputs);
        runner.has_mail = true;
        if runner.waits_for.is_none() {
            self.step(id);
        }
    }

    pub(super) fn on_timer(&mut self, id: RunnerId) {
        let now = self.now;
        let runner = self.node(id.node).runners.get_mut(&id.customer);
        if runner.and_then(|runner| runner.timer.take_if(|at| *at <= now)).is_some() {
            self.post(id, Vec::new());
        }
    }

    pub(super) fn use_store(&mut self, id: RunnerId) {
        match self.runner(id).waits_for.take().expect("the task is scheduled with its call") {
            StoreCall::Load => self.step(id),
            StoreCall::Commit { writes, is_retry } => self.commit(id, writes, is_retry),
            StoreCall::Reload => self.reload(id),
        }
    }

    fn step(&mut self, id: RunnerId) {
        let now = self.now;
        if self.runner(id).conversation.is_none() {
            let Some((snapshot, responder)) = self.load(id, StoreCall::Load) else { return };
            let conversation = Conversation::restore(now, snapshot, responder);
            self.runner(id).conversation = Some(Box::new(conversation));
        }
        self.runner(id).has_mail = false;
        for input in std::mem::take(&mut self.runner(id).mailbox) {
            self.handle(id, input);
        }
        if let Some(cursor) = self.conversation(id).unread_after() {
            if let Some(end) = self.store.outage_end(now, Outage::Loads) {
                return self.wait_for_store(id, end, StoreCall::Load);
            }
            for index in cursor as usize..self.inbox(id.customer).len() {
                self.handle(id, Input::Entry(Box::new(self.inbox(id.customer)[index].clone())));
            }
        }
        let step = self.with_conversation(id, |conversation, node| conversation.advance(now, node));
        step.typing.into_iter().for_each(|action| self.start(id, action));
        match step.writes {
            Some(writes) => {
                let commit = StoreCall::Commit { writes: Box::new(writes), is_retry: false };
                self.wait_for_store(id, now + Self::WRITE_TIME, commit);
            }
            None => self.finish_step(id, CommitOutcome::Stored),
        }
    }

    /// During an outage this returns `None`, and `retry` is made once the store is back.
    fn load(&mut self, id: RunnerId, retry: StoreCall) -> Option<(Snapshot, Box<dyn Responder>)> {
        if let Some(end) = self.store.outage_end(self.now, Outage::Loads) {
            self.wait_for_store(id, end, retry);
            return None;
        }
        let snapshot = self.store.load(id.customer);
        let dialogue = snapshot.dialogue.as_deref();
        let responder: Box<dyn Responder> = match self.answerer {
            Answerer::Script => Box::new(ScriptedResponder::restore(self.script.clone(), dialogue)),
            Answerer::ExternalBot => Box::new(ExternalBot::restore(
                BotSettings {
                    typing_timeout: Self::TYPING_TIMEOUT,
                    hold_lasts: Duration::from_mins(2),
                    is_forwarded: true,
                },
                dialogue,
            )),
        };
        Some((snapshot, responder))
    }

    fn commit(&mut self, id: RunnerId, writes: Box<Writes>, is_retry: bool) {
        let has_attempt = writes.parts.iter().any(|part| part.state == PartState::InFlight);
        let crash = self.planned_crash.take_if(|_| has_attempt);
        if let Some((CrashPoint::BeforeCommit, downtime)) = crash {
            return self.crash(downtime);
        }
        let epoch = self.conversation(id).epoch();
        let result = self.store.commit(self.now, &mut self.rng, id, epoch, &writes);
        if let Some((_, downtime)) = crash {
            return self.crash(downtime);
        }
        match result {
            Ok(()) if is_retry => self.finish_step(id, CommitOutcome::StoredAfterOutage),
            Ok(()) => self.finish_step(id, CommitOutcome::Stored),
            Err(CommitError::Unavailable(end)) => {
                self.log.delayed_commits += 1;
                self.wait_for_store(id, end, StoreCall::Commit { writes, is_retry: true });
            }
            Err(CommitError::Conflict) => {
                self.log.conflicts += 1;
                self.reload(id);
            }
            Err(CommitError::LeaseLost) => self.stop_node(id.node),
        }
    }

    fn reload(&mut self, id: RunnerId) {
        if let Some((snapshot, responder)) = self.load(id, StoreCall::Reload) {
            self.finish_step(id, CommitOutcome::Conflict(Box::new(snapshot), responder));
        }
    }

    fn finish_step(&mut self, id: RunnerId, outcome: CommitOutcome) {
        let now = self.now;
        let actions = self
            .with_conversation(id, |conversation, node| conversation.committed(now, node, outcome));
        actions.into_iter().for_each(|action| self.start(id, action));
        if self.runner(id).has_mail {
            return self.step(id);
        }
        if self.conversation(id).is_idle() {
            self.node(id.node).runners.remove(&id.customer);
            if let Some(at) = self.store.conversations[&id.customer].wake_at {
                self.agenda.add(at - WAKE_POLL_INTERVAL, Event::Sweep);
            }
            return;
        }
        let wake = self.conversation(id).next_wake();
        let earlier = std::mem::replace(&mut self.runner(id).timer, wake);
        if let Some(at) = wake.filter(|&at| wake != earlier || at <= now) {
            self.schedule(at, id, Task::Timer);
        }
    }

    fn wait_for_store(&mut self, id: RunnerId, until: Timestamp, call: StoreCall) {
        self.runner(id).waits_for = Some(call);
        self.schedule(until, id, Task::UseStore);
    }

    fn handle(&mut self, id: RunnerId, mut input: Input) {
        if let Some(tamper) = &mut self.tamper {
            tamper(&mut input);
        }
        let now = self.now;
        self.with_conversation(id, |conversation, node| conversation.handle(now, node, input));
    }

    fn with_conversation<T>(
        &mut self,
        id: RunnerId,
        act: impl FnOnce(&mut Conversation, &mut NodeView) -> T,
    ) -> T {
        let node = self.nodes.get_mut(&id.node).expect("a task does not outlive its node");
        let runner = node.runners.get_mut(&id.customer);
        let conversation = runner.and_then(|runner| runner.conversation.as_mut());
        let mut view = NodeView {
            account: &mut node.account,
            uploads: &self.store.uploads,
            waiting_callers: &self.waiting_callers,
            rng: &mut self.rng,
        };
        act(conversation.expect("a step begins with a load"), &mut view)
    }

    pub(super) fn conversation(&mut self, id: RunnerId) -> &Conversation {
        self.runner(id).conversation.as_ref().expect("a step begins with a load")
    }

    fn runner(&mut self, id: RunnerId) -> &mut Runner {
        self.node(id.node).runners.get_mut(&id.customer).expect("a runner stays while it has work")
    }
}
