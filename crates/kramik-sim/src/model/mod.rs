//! The simulated Meta, with no clock and no I/O.
//!
//! Invariant: a run depends only on the setup and the inputs. All chance comes from one seeded
//! generator, events due at the same time keep the order in which they were scheduled, and hash
//! maps are only ever looked up, never walked.

mod account;
mod app;
mod batch;
mod conversations;
mod customer;
mod delivery;
mod events;
mod graph;
mod login;
mod media;
mod message;
mod pictures;
mod refusal;
mod schedule;
mod send;
mod settings;
mod shapes;
mod thread;
mod trouble;
mod whatsapp;

use bytes::Bytes;
use serde::Serialize;

use self::account::AccountState;
pub(crate) use self::media::{FILE_BYTES_MAX, image_type};
use self::pictures::Pictures;
pub(crate) use self::refusal::Refusal;
use self::schedule::{Schedule, Scheduled};
pub use self::shapes::Shape;
use self::thread::Thread;
pub use self::trouble::{Ban, Downtime, Symptom};
pub(crate) use self::whatsapp::DOWNLOAD_PATH;
use crate::{Channel, Millis, Profile, Screen, Setup, Span, Webhook};

const THREADS_MAX: usize = 200_000;
/// With this much scheduled or uncollected, new messages are refused.
const BACKLOG_MAX: usize = 1_000_000;

static BLANK_SCREEN: Screen =
    Screen { bubbles: Vec::new(), typing: false, typing_lit_at: None, on_the_way: 0, version: 0 };

/// Why the simulation could not do what a test or a developer asked.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ControlError {
    /// Name an account from the setup.
    #[error("the simulator has no account {0:?}")]
    UnknownAccount(String),
    /// Correct the input.
    #[error("{0}")]
    Invalid(&'static str),
    /// Let the simulation drain, or start a new one.
    #[error("the simulator holds as many {0} as it can")]
    Full(&'static str),
}

/// What the bot has asked for. Refused calls count too, and so does each item of a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counters {
    pub calls: u64,
    pub sends: u64,
    /// Sender actions: typing on and off, seen, reactions.
    pub typing: u64,
    pub uploads: u64,
    /// URLs fetched for attachments and for cards.
    pub url_fetches: u64,
    /// GET calls.
    pub lookups: u64,
    pub refused: u64,
    /// The part of `refused` that is due to a rate limit.
    pub throttled: u64,
    /// Attempts to post a webhook.
    pub webhooks: u64,
    pub webhook_failures: u64,
}

/// Meta, its customers and their phones.
///
/// Give it inputs with the time at which they happen, and call [`Model::poll`] when
/// [`Model::next_due`] says. Screens show the state at the latest time that it has been told.
pub struct Model {
    setup: Setup,
    rng: fastrand::Rng,
    now: Millis,
    accounts: Vec<AccountState>,
    threads: Vec<Thread>,
    changed_threads: Vec<usize>,
    schedule: Schedule,
    due_webhooks: Vec<Webhook>,
    pictures: Pictures,
    logins: login::Logins,
    counters: Counters,
    last_serial: u64,
}

impl Model {
    pub fn new(setup: Setup) -> Self {
        Self {
            rng: fastrand::Rng::with_seed(setup.seed),
            now: Millis::MIN,
            accounts: setup.accounts.iter().map(|one| AccountState::new(one, &setup)).collect(),
            setup,
            threads: Vec::new(),
            changed_threads: Vec::new(),
            schedule: Schedule::default(),
            due_webhooks: Vec::new(),
            pictures: Pictures::default(),
            logins: login::Logins::default(),
            counters: Counters::default(),
            last_serial: 0,
        }
    }

    /// When `poll` next has work to do. `None` once everything has played out.
    pub fn next_due(&self) -> Option<Millis> {
        if self.due_webhooks.is_empty() { self.schedule.next_due() } else { Some(self.now) }
    }

    /// Plays everything up to `now`, and returns the webhooks that have reached the bot. Each counts
    /// as taken unless it is handed back to [`Model::webhook_failed`].
    pub fn poll(&mut self, now: Millis) -> Vec<Webhook> {
        self.advance(now);
        self.counters.webhooks += self.due_webhooks.len() as u64;
        std::mem::take(&mut self.due_webhooks)
    }

    /// A customer's screen, which is blank if they have never written.
    pub fn screen(&self, account: &str, customer: &str) -> &Screen {
        let thread = self.account_index(account).ok().and_then(|at| self.find_thread(at, customer));
        thread.map_or(&BLANK_SCREEN, |thread| &self.threads[thread].screen)
    }

    /// The account and customer of each screen that has changed since this was last called.
    pub fn take_changed_screens(&mut self) -> Vec<(String, String)> {
        let changed = std::mem::take(&mut self.changed_threads).into_iter().map(|index| {
            let thread = &mut self.threads[index];
            thread.changed = false;
            (self.accounts[thread.account].id.clone(), thread.customer.clone())
        });
        changed.collect()
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// The setup as it was given, with the current profile.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// Changes timings and faults from now on. What is on its way keeps its times.
    pub fn set_profile(&mut self, profile: Profile) {
        self.setup.profile = profile;
    }

    /// The bytes behind [`Image::picture`](crate::Image::picture), unless newer ones pushed them out.
    pub fn picture(&self, key: u64) -> Option<Bytes> {
        self.pictures.by_key(key)
    }

    /// The bytes of a card's image, once [`Model::card_picture_fetched`] has supplied them.
    pub fn card_picture(&self, url: &str) -> Option<Bytes> {
        self.pictures.by_url(url)
    }

    pub fn card_picture_fetched(&mut self, url: &str, bytes: Bytes) {
        if image_type(&bytes).is_some() {
            self.pictures.keep(bytes, Some(url));
        }
    }

    fn advance(&mut self, now: Millis) {
        self.now = self.now.max(now);
        while let Some((at, scheduled)) = self.schedule.pop_due(self.now) {
            match scheduled {
                Scheduled::Land { thread, bubble } => self.land(at, thread, *bubble),
                Scheduled::PhoneBack { thread } => self.phone_back(at, thread),
                Scheduled::Typing { thread, on } => self.set_typing(at, thread, on),
                Scheduled::TypingLapses { thread } => self.typing_lapses(at, thread),
                Scheduled::Post(webhook) => self.due_webhooks.push(*webhook),
            }
        }
    }

    fn account_index(&self, id: &str) -> Result<usize, ControlError> {
        let found = self.accounts.iter().position(|account| account.id == id);
        found.ok_or_else(|| ControlError::UnknownAccount(id.into()))
    }

    fn find_thread(&self, account: usize, customer: &str) -> Option<usize> {
        self.accounts[account].threads.get(customer).copied()
    }

    fn open_thread(&mut self, account: usize, customer: &str) -> Result<usize, ControlError> {
        if let Some(thread) = self.find_thread(account, customer) {
            return Ok(thread);
        }
        if customer.is_empty() || customer.len() > 64 {
            return Err(ControlError::Invalid("a customer's id is 1 to 64 bytes long"));
        }
        if self.threads.len() >= THREADS_MAX {
            return Err(ControlError::Full("customers"));
        }
        self.accounts[account].threads.insert(customer.into(), self.threads.len());
        self.threads.push(Thread::new(account, customer));
        Ok(self.threads.len() - 1)
    }

    fn account_of(&self, thread: usize) -> &AccountState {
        &self.accounts[self.threads[thread].account]
    }

    fn is_whatsapp(&self, thread: usize) -> bool {
        self.account_of(thread).channel == Channel::WhatsApp
    }

    fn is_backlogged(&self) -> bool {
        self.schedule.len() + self.due_webhooks.len() >= BACKLOG_MAX
    }

    /// A number that this run has not used. The time is mixed in so that a bot's database, kept
    /// from an earlier run, does not take new messages for duplicates.
    fn new_id(&mut self) -> String {
        self.last_serial += 1;
        format!("{}{:06}", self.now.max(1), self.last_serial % 1_000_000)
    }

    fn new_message_id(&mut self, thread: usize) -> String {
        format!("{}{}", if self.is_whatsapp(thread) { "wamid." } else { "m_" }, self.new_id())
    }

    fn draw(&mut self, span: Span) -> Millis {
        span.draw(&mut self.rng)
    }

    fn chance(&mut self, rate: f64) -> bool {
        rate > 0.0 && self.rng.f64() < rate
    }
}
