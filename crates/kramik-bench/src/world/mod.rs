//! The real lane, composer and wire formats, joined to the simulated Meta on a virtual clock.
//!
//! It stands in for the engine and keeps the engine's rules: an event is stored before it is acted
//! on, an attempt is stored before its call leaves, and an idle lane is dropped. What a crash
//! destroys is in `Process`; everything else here survives one.

mod calls;
mod driver;
mod ingress;
mod log;
mod media;
mod store;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use kramik_core::account::{Account, Policy};
use kramik_core::compose::{Layout, compose};
use kramik_core::lane::{Input, Part};
use kramik_core::message::{Author, Outgoing};
use kramik_core::reply::ReplyPart;
use kramik_core::{Channel, PartSeq, ReplyId, Timestamp};
use kramik_sim::{Model, Screen};
pub use log::{Log, Sent};
pub use media::{label, photo};

use self::driver::{Driver, Mail};
use self::store::{Entry, Stored};
use crate::Scene;
use crate::agenda::{Agenda, START};
use crate::graph::{ACCOUNT, Graph, TEMPLATE, TOKEN};

/// How long a write to the store takes.
const COMMIT: Duration = Duration::from_millis(2);
/// How soon a bot outside Kramik submits again when Kramik is down.
const RESUBMIT_AFTER: Duration = Duration::from_millis(500);

/// Customers are numbered from zero.
pub type Customer = usize;
type Tamper = Box<dyn FnMut(&mut Input)>;

/// What the responder says to one message.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// With none, the responder stays silent.
    pub parts: Vec<ReplyPart>,
    pub layout: Layout,
    pub author: Author,
    /// With zero the reply is part of the turn, as the shop's is. Otherwise a bot submits it.
    pub thinking: Duration,
}

impl Reply {
    pub fn of(parts: impl IntoIterator<Item = ReplyPart>) -> Self {
        Self { parts: parts.into_iter().collect(), ..Self::default() }
    }
}

/// The two sides of the commit that records an attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    BeforeWrite,
    BeforeCall,
}

struct Process {
    account: Account,
    drivers: BTreeMap<Customer, Driver>,
    typed_for: HashSet<String>,
    uploading: HashMap<String, crate::graph::Ending<String>>,
}

enum Happening {
    CustomerWrites(Customer, Reply),
    Submit(Customer, Outgoing),
    Restart,
    /// Dies with the process.
    Task(Customer, Task),
}

enum Task {
    Post(Mail),
    Timer,
    Commit,
    Uploaded { name: String, id: String },
    ListMessages { seq: PartSeq, thread: String },
}

pub struct World {
    now: Timestamp,
    channel: Channel,
    policy: Policy,
    graph: Graph,
    agenda: Agenda<Happening>,
    process: Option<Process>,
    store: BTreeMap<Customer, Stored>,
    /// The stored attachment id of each photo.
    uploads: HashMap<String, String>,
    /// The photo behind every id that Meta has given out.
    photo_names: HashMap<String, String>,
    /// The reply to each customer's message, by the message's id.
    script: HashMap<String, (Duration, Outgoing)>,
    trap: Option<(Gap, Duration)>,
    tamper: Option<Tamper>,
    log: Log,
}

impl World {
    pub const ACCOUNT: &str = ACCOUNT;
    pub const TEMPLATE: &str = TEMPLATE;

    pub fn new(scene: &Scene, policy: Policy) -> Self {
        let mut world = Self {
            now: START,
            channel: scene.channel,
            policy,
            graph: Graph::new(scene),
            agenda: Agenda::default(),
            process: None,
            store: BTreeMap::new(),
            uploads: HashMap::new(),
            photo_names: HashMap::new(),
            script: HashMap::new(),
            trap: None,
            tamper: None,
            log: Log::default(),
        };
        world.restart();
        world
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub fn channel(&self) -> Channel {
        self.channel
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

    /// Every stored part of the conversation, in order of place.
    pub fn parts(&self, customer: Customer) -> impl Iterator<Item = &Part> {
        self.store.get(&customer).into_iter().flat_map(|stored| stored.parts.values())
    }

    /// The customer writes after `delay`, and the responder answers with `reply`.
    pub fn customer_writes(&mut self, delay: Duration, customer: Customer, reply: Reply) {
        self.agenda.add(self.now + delay, Happening::CustomerWrites(customer, reply));
    }

    /// Submits a reply that answers no message, as the native API allows.
    pub fn submit(&mut self, customer: Customer, reply: &Reply) {
        let outgoing = self.compose(customer, reply);
        self.on_submit(customer, outgoing);
    }

    /// Loses memory and the answers to calls in flight. Webhooks fail until the restart.
    pub fn crash(&mut self, downtime: Duration) {
        if self.process.take().is_some() {
            self.agenda.retain(|happening| !matches!(happening, Happening::Task(..)));
            self.agenda.add(self.now + downtime, Happening::Restart);
            self.log.crashed(self.now);
        }
    }

    /// Crashes during the next commit that records an attempt.
    pub fn crash_in(&mut self, gap: Gap, downtime: Duration) {
        self.trap = Some((gap, downtime));
    }

    /// Lets a test falsify what the lanes are told.
    pub fn tamper(&mut self, change: impl FnMut(&mut Input) + 'static) {
        self.tamper = Some(Box::new(change));
    }

    /// Makes the account's token good again, and tells the process as a SIGHUP does.
    pub fn renew_token(&mut self) {
        self.graph.model.set_token(ACCOUNT, TOKEN).expect("the account exists");
        if self.process.as_mut().is_some_and(|process| process.account.resume()) {
            self.wake_all();
        }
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
            while let Some(happening) = self.agenda.pop_due(self.now) {
                self.happen(happening);
            }
        }
        true
    }

    fn poll_meta(&mut self) {
        for webhook in self.graph.model.poll(self.now.millis()) {
            self.receive(webhook);
        }
        for (account, id) in self.graph.model.take_changed_screens() {
            let lit = self.graph.model.screen(&account, &id).typing;
            self.log.saw_dots(self.now, ingress::customer_of(&id), lit);
        }
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::CustomerWrites(customer, reply) => {
                let id = self.graph.customer_writes(self.now, customer);
                if !reply.parts.is_empty() {
                    let outgoing = self.compose(customer, &reply);
                    self.script.insert(id, (reply.thinking, outgoing));
                }
            }
            Happening::Submit(customer, outgoing) => self.on_submit(customer, outgoing),
            Happening::Restart => self.restart(),
            Happening::Task(customer, Task::Post(mail)) => self.post(customer, mail),
            Happening::Task(customer, Task::Timer) => self.on_timer(customer),
            Happening::Task(customer, Task::Commit) => self.commit(customer),
            Happening::Task(_, Task::Uploaded { name, id }) => drop(self.uploads.insert(name, id)),
            Happening::Task(customer, Task::ListMessages { seq, thread }) => {
                self.list_messages(customer, seq, &thread);
            }
        }
    }

    fn compose(&mut self, customer: Customer, reply: &Reply) -> Outgoing {
        let messages = compose(&reply.parts, reply.layout, self.channel.spec())
            .expect("a scripted reply is valid");
        let id = ReplyId::new(format!("rep_{}", self.log.replies.len()));
        let outgoing =
            Outgoing { reply: id, author: reply.author, messages, caller: Default::default() };
        self.log.replies.push((customer, outgoing.clone()));
        outgoing
    }

    fn on_submit(&mut self, customer: Customer, outgoing: Outgoing) {
        if self.process.is_none() {
            let again = Happening::Submit(customer, outgoing);
            return self.agenda.add(self.now + RESUBMIT_AFTER, again);
        }
        self.store.entry(customer).or_default().inbox.push(Entry::Reply(outgoing));
        self.schedule(self.now + COMMIT, customer, Task::Post(Mail::Wake));
    }

    fn restart(&mut self) {
        self.process = Some(Process {
            account: Account::new(self.channel.spec(), self.policy, self.now),
            drivers: BTreeMap::new(),
            typed_for: HashSet::new(),
            uploading: HashMap::new(),
        });
        for (&customer, _) in self.store.iter().filter(|(_, stored)| stored.is_unfinished()) {
            self.agenda.add(self.now, Happening::Task(customer, Task::Post(Mail::Wake)));
        }
    }

    fn wake_all(&mut self) {
        let busy: Vec<_> = self.process().drivers.keys().copied().collect();
        for customer in busy {
            self.schedule(self.now, customer, Task::Post(Mail::Wake));
        }
    }

    fn schedule(&mut self, at: Timestamp, customer: Customer, task: Task) {
        self.agenda.add(at, Happening::Task(customer, task));
    }

    fn process(&mut self) -> &mut Process {
        self.process.as_mut().expect("a task does not outlive its process")
    }
}
