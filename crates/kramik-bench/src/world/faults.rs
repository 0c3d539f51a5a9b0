//! Starts and stops nodes, and causes the faults that are not in the simulator's profiles.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use kramik_core::account::Account;
use kramik_core::conversation::Input;
use kramik_sim::Downtime;

use super::node::{Node, NodeId, RunnerId};
use super::{Event, Outage, Task, World};
use crate::graph::{ACCOUNT, TOKEN};

/// The two sides of the commit that records an attempt to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CrashPoint {
    BeforeCommit,
    BeforeCall,
}

impl World {
    /// Loses memory, the answers to open calls, and callers' connections. Webhooks fail until the
    /// restart.
    pub fn crash(&mut self, downtime: Duration) {
        if self.nodes.is_empty() {
            return;
        }
        self.nodes.clear();
        for reply in self.waiting_callers.clone() {
            self.hang_up(&reply);
        }
        self.agenda.add(self.now + downtime, Event::StartNode);
        self.log.memory_lost_at.push(self.now);
        self.log.disruptions.push((self.now, self.now + downtime));
    }

    /// Crashes during the next commit that records an attempt.
    pub fn crash_at(&mut self, point: CrashPoint, downtime: Duration) {
        self.planned_crash = Some((point, downtime));
    }

    /// Another node takes the account's lease. The old one carries on until a commit of its own is
    /// refused, or for `unnoticed_for` at the most.
    pub fn move_lease(&mut self, unnoticed_for: Duration) {
        let (old, stops_at) = (self.store.lease, self.now + unnoticed_for);
        let Some(node) = self.nodes.get_mut(&old) else { return };
        node.stops_at = Some(stops_at);
        self.agenda.add(stops_at, Event::StopNode(old));
        self.log.memory_lost_at.push(self.now);
        self.log.disruptions.push((self.now, stops_at));
        self.start_node();
    }

    pub fn fail_store(&mut self, outage: Outage, length: Duration) {
        self.store.outages.push((outage, self.now + length));
        self.log.disruptions.push((self.now, self.now + length));
    }

    /// Starts an outage at Meta. `length` takes the place of the downtime's own end.
    pub fn fail_meta(&mut self, downtime: Downtime, length: Duration) {
        let (now, end) = (self.now, self.now + length);
        let downtime = Downtime { until: end.millis(), ..downtime };
        self.graph.model.start_outage(ACCOUNT, downtime).expect("the account exists");
        for (_, earlier) in &mut self.log.meta_outages {
            earlier.until = earlier.until.min(now.millis());
        }
        self.log.meta_outages.push((now, downtime));
        self.log.disruptions.push((now, end));
    }

    /// For this long, each commit has this chance of being refused as a conflict.
    pub fn cause_conflicts(&mut self, rate: f64, length: Duration) {
        self.store.conflicts = (self.now + length, rate);
    }

    /// Runs for this long with a dead token. Then makes it good again, and tells the nodes as a
    /// SIGHUP does.
    pub fn run_with_dead_token(&mut self, length: Duration) {
        self.graph.model.revoke_token(ACCOUNT).expect("the account exists");
        self.log.disruptions.push((self.now, self.now + length));
        self.run_for(length);
        self.graph.model.set_token(ACCOUNT, TOKEN).expect("the account exists");
        for node in self.nodes.keys().copied().collect::<Vec<_>>() {
            if self.node(node).account.resume() {
                self.wake_runners(node);
            }
        }
    }

    /// Lets a test falsify what the conversations are told.
    pub fn tamper(&mut self, change: impl FnMut(&mut Input) + 'static) {
        self.tamper = Some(Box::new(change));
    }

    pub(super) fn start_node(&mut self) {
        let node = Node {
            account: Account::new(self.channel.spec(), self.policy, self.now),
            runners: BTreeMap::new(),
            uploading: HashMap::new(),
            stops_at: None,
        };
        self.store.lease += 1;
        self.nodes.insert(self.store.lease, node);
        self.sweep();
    }

    pub(super) fn stop_node(&mut self, node: NodeId) {
        if self.nodes.remove(&node).is_some() {
            self.sweep();
        }
    }

    pub(super) fn sweep(&mut self) {
        let node = self.store.lease;
        for (&customer, stored) in &self.store.conversations {
            if stored.is_unfinished() {
                let news =
                    Input::NewEntries { last_entry: stored.last_entry(), owes_typing: false };
                let post = Event::Task(RunnerId { node, customer }, Task::Post(vec![news]));
                self.agenda.add(self.now, post);
            }
        }
    }

    pub(super) fn wake_runners(&mut self, node: NodeId) {
        for &customer in self.nodes.get(&node).into_iter().flat_map(|node| node.runners.keys()) {
            let post = Event::Task(RunnerId { node, customer }, Task::Post(Vec::new()));
            self.agenda.add(self.now, post);
        }
    }
}
