//! Runs the core's `Conversation` against the simulated Meta, on a virtual clock.
//!
//! Nothing here decides anything about a conversation. This module supplies what the server
//! supplies: a store, a clock, a mailbox for each conversation and the network. A crash destroys
//! the nodes, and everything else survives it.

mod calls;
mod faults;
mod ingress;
mod log;
mod media;
mod node;
mod runner;
mod script;
mod store;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

pub use faults::CrashPoint;
use kramik_core::account::{Policy, Usage};
use kramik_core::compose::compose;
use kramik_core::conversation::Input;
use kramik_core::inbox::{Entry, InboxEntry};
use kramik_core::lane::Part;
use kramik_core::message::Message;
use kramik_core::{Channel, PartSeq, ReplyId, Timestamp};
use kramik_sim::{Model, Screen};
pub use log::{CallerEnding, Log, Received, Sent};
pub use media::{label, photo};
pub use script::{Answerer, Reply};
pub use store::Outage;

use self::node::{Node, NodeId, RunnerId};
use self::script::Script;
use self::store::Store;
use crate::agenda::{Agenda, START};
use crate::graph::{ACCOUNT, Graph, TEMPLATE, customer_of};
use crate::{Customer, Scene};

/// Stops a conversation that asks for step after step without letting time pass.
const MOST_EVENTS_AT_ONE_INSTANT: u32 = 100_000;

type Tamper = Box<dyn FnMut(&mut Input)>;

/// Something that is due at a time on the virtual clock.
enum Event {
    CustomerWrites(Customer, Reply),
    /// A request to Kramik's API, which is repeated until it is stored.
    Request(Customer, ingress::Request),
    CallerHangsUp(ReplyId),
    StartNode,
    StopNode(NodeId),
    /// The node that holds the lease looks in the store for unfinished conversations.
    Sweep,
    /// Work inside a node. It is lost if that node has stopped.
    Task(RunnerId, Task),
}

enum Task {
    /// Mail for the conversation. With no inputs, it only asks for a step.
    Post(Vec<Input>),
    Timer,
    /// Tries the load or the commit that the conversation is waiting for.
    UseStore,
    /// What the usage headers of one of Meta's answers say.
    NoteUsage(Usage),
    Uploaded {
        name: String,
        id: String,
    },
    ListMessages {
        seq: PartSeq,
        thread: String,
    },
}

pub struct World {
    now: Timestamp,
    channel: Channel,
    policy: Policy,
    answerer: Answerer,
    script: Script,
    rng: fastrand::Rng,
    graph: Graph,
    agenda: Agenda<Event>,
    /// There are two only while a node has lost its lease and does not know it yet.
    nodes: BTreeMap<NodeId, Node>,
    store: Store,
    /// The replies whose callers hold a connection open.
    waiting_callers: HashSet<ReplyId>,
    /// The photo behind every attachment id that Meta has given out.
    photo_names: HashMap<String, String>,
    planned_crash: Option<(CrashPoint, Duration)>,
    tamper: Option<Tamper>,
    log: Log,
}

impl World {
    pub const ACCOUNT: &str = ACCOUNT;
    pub const TEMPLATE: &str = TEMPLATE;
    /// How long a write to the store takes.
    pub const WRITE_TIME: Duration = Duration::from_millis(2);
    /// How long the typing indicator stays on for an external bot that says nothing.
    pub const TYPING_TIMEOUT: Duration = Duration::from_secs(60);

    pub fn new(scene: &Scene, policy: Policy, answerer: Answerer) -> Self {
        let mut world = Self {
            now: START,
            channel: scene.channel,
            policy,
            answerer,
            script: Script::default(),
            rng: fastrand::Rng::with_seed(!scene.seed),
            graph: Graph::new(scene),
            agenda: Agenda::default(),
            nodes: BTreeMap::new(),
            store: Store::default(),
            waiting_callers: HashSet::new(),
            photo_names: HashMap::new(),
            planned_crash: None,
            tamper: None,
            log: Log::default(),
        };
        world.start_node();
        world
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub fn channel(&self) -> Channel {
        self.channel
    }

    pub fn answerer(&self) -> Answerer {
        self.answerer
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    pub fn meta(&mut self) -> &mut Model {
        &mut self.graph.model
    }

    pub fn screen(&self, customer: Customer) -> &Screen {
        self.graph.screen(customer)
    }

    /// The customers who have a stored conversation.
    pub fn customers(&self) -> impl Iterator<Item = Customer> {
        self.store.conversations.keys().copied()
    }

    pub fn inbox(&self, customer: Customer) -> &[InboxEntry] {
        self.store.conversations.get(&customer).map_or(&[], |stored| &stored.inbox)
    }

    /// Every stored part of the conversation, in order.
    pub fn parts(&self, customer: Customer) -> impl Iterator<Item = &Part> {
        self.store.conversations.get(&customer).into_iter().flat_map(|stored| stored.parts.values())
    }

    /// Whether the store has work left for the conversation, or a node still holds it in memory.
    pub fn is_busy(&self, customer: Customer) -> bool {
        self.store.conversations.get(&customer).is_some_and(|stored| stored.is_unfinished())
            || self.nodes.values().any(|node| node.runners.contains_key(&customer))
    }

    /// What the script answers to the customer's message with this id.
    pub fn scripted_reply(&self, message_id: &str) -> Option<Reply> {
        self.script.reply_to(message_id)
    }

    pub fn messages_of(&self, reply: &Reply) -> Vec<Message> {
        compose(&reply.parts, reply.layout, self.channel.spec()).expect("a scripted reply is valid")
    }

    /// The customer writes after `delay`, and is answered with `reply`.
    pub fn customer_writes(&mut self, delay: Duration, customer: Customer, reply: Reply) {
        self.agenda.add(self.now + delay, Event::CustomerWrites(customer, reply));
    }

    /// Submits a reply that answers no message, as the native API allows.
    pub fn submit(&mut self, customer: Customer, reply: &Reply) {
        let request = self.request_for(reply);
        self.on_request(customer, request);
    }

    /// A person takes the chat from the responder in Kramik's console, or hands it back.
    pub fn set_taken_over(&mut self, customer: Customer, taken_over: bool) {
        let entry = if taken_over { Entry::TakeOver } else { Entry::HandBack };
        let request = self.request_to_append(entry);
        self.on_request(customer, request);
    }

    pub fn run_for(&mut self, length: Duration) {
        let end = self.now + length;
        self.run_until_idle(length);
        self.now = end;
        self.poll_meta();
    }

    /// Returns false if something was still due after `limit`.
    pub fn run_until_idle(&mut self, limit: Duration) -> bool {
        let end = self.now + limit;
        while let Some(due) = self.agenda.next_due().into_iter().chain(self.graph.next_due()).min()
        {
            if due > end {
                return false;
            }
            self.now = self.now.max(due);
            self.poll_meta();
            let mut events = 0;
            while let Some(event) = self.agenda.pop_due(self.now) {
                events += 1;
                assert!(events < MOST_EVENTS_AT_ONE_INSTANT, "a conversation never stops stepping");
                self.on_event(event);
            }
        }
        true
    }

    fn poll_meta(&mut self) {
        for webhook in self.graph.model.poll(self.now.millis()) {
            self.on_webhook(webhook);
        }
        for (account, id) in self.graph.model.take_changed_screens() {
            let is_on = self.graph.model.screen(&account, &id).typing;
            self.log.note_typing(self.now, customer_of(&id), is_on);
        }
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::CustomerWrites(customer, reply) => {
                let id = self.graph.customer_writes(self.now, customer);
                self.script.add(id, reply);
            }
            Event::Request(customer, request) => self.on_request(customer, request),
            Event::CallerHangsUp(reply) => self.hang_up(&reply),
            Event::StartNode => self.start_node(),
            Event::StopNode(node) => self.stop_node(node),
            Event::Sweep => self.sweep(),
            Event::Task(runner, _) if !self.nodes.contains_key(&runner.node) => {}
            Event::Task(runner, Task::Post(inputs)) => self.post(runner, inputs),
            Event::Task(runner, Task::Timer) => self.on_timer(runner),
            Event::Task(runner, Task::UseStore) => self.use_store(runner),
            Event::Task(runner, Task::NoteUsage(usage)) => {
                let now = self.now;
                self.node(runner.node).account.note_usage(now, usage);
            }
            Event::Task(_, Task::Uploaded { name, id }) => {
                drop(self.store.uploads.insert(name, id))
            }
            Event::Task(runner, Task::ListMessages { seq, thread }) => {
                self.list_messages(runner, seq, &thread);
            }
        }
    }

    fn schedule(&mut self, at: Timestamp, runner: RunnerId, task: Task) {
        self.agenda.add(at, Event::Task(runner, task));
    }

    fn node(&mut self, id: NodeId) -> &mut Node {
        self.nodes.get_mut(&id).expect("a task does not outlive its node")
    }
}
