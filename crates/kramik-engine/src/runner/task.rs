//! A conversation's loop: give it its inputs, let it advance, commit, and only then call out.

use std::sync::Arc;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use kramik_core::conversation::{
    Action, CommitOutcome, Conversation, Input, Outcome, Snapshot, Writes,
};
use kramik_core::inbox::InboxEntry;
use kramik_core::lane::Part;
use kramik_core::message::{Caller, MediaHandle};
use kramik_core::order::OrderWrite;
use kramik_core::responder::{Answer, Query};
use kramik_core::window::Permission;
use kramik_core::{Address, ConversationId};
use kramik_meta::wire::Typing;
use kramik_store::{ForwardQueue, StoreError, Traffic};
use tokio::task::{JoinError, JoinHandle};
use tokio_util::task::AbortOnDropHandle;

use super::environment::RunnerEnvironment;
use super::reports::report;
use super::{Introduction, Runners, news};
use crate::mailboxes::{Mail, MailReceiver};
use crate::registry::{Lease, LiveAccount};
use crate::runtime::{Runtime, until_available};

const ENTRIES_PER_READ: usize = 256;

pub struct Runner {
    runtime: Arc<Runtime>,
    env: RunnerEnvironment,
    lease: Arc<Lease>,
    id: ConversationId,
    conversation: Conversation,
    /// Calls and media jobs. Each has its own task, so that a commit never holds one up.
    calls: FuturesUnordered<JoinHandle<Outcome>>,
    /// The responder's latest query, if it is still open.
    query: FuturesUnordered<AbortOnDropHandle<Input>>,
}

pub enum Exit {
    /// The conversation has nothing to wait for, and its mailbox is closed.
    Idle,
    /// This node is giving the account up, and the results of all calls are stored.
    LeaseEnded,
}

impl Runner {
    pub fn new(
        runners: Arc<Runners>,
        account: Arc<LiveAccount>,
        lease: Arc<Lease>,
        id: ConversationId,
        snapshot: Snapshot,
    ) -> Self {
        let runtime = runners.runtime.clone();
        let env = RunnerEnvironment { runners, account, customer: snapshot.address.clone() };
        let responder = env.responder(&snapshot);
        let conversation = Conversation::restore(runtime.now(), snapshot, responder);
        let (calls, query) = (FuturesUnordered::new(), FuturesUnordered::new());
        Self { runtime, env, lease, id, conversation, calls, query }
    }

    pub async fn run(
        &mut self,
        first: Option<Box<Mail>>,
        mailbox: &mut MailReceiver,
    ) -> Result<Exit, StoreError> {
        let (runtime, lease) = (self.runtime.clone(), self.lease.clone());
        first.into_iter().for_each(|mail| self.open(*mail));
        loop {
            while let Some(Some(ended)) = self.calls.next().now_or_never() {
                self.on_task_end(ended.map(Input::Ended));
            }
            while let Ok(mail) = mailbox.try_recv() {
                self.open(*mail);
            }
            // Boxed, so that a conversation that waits does not hold room for a step's state.
            Box::pin(async {
                self.read_inbox().await?;
                self.step().await
            })
            .await?;

            let is_ending = lease.ending.is_cancelled();
            if is_ending && !self.conversation.has_open_calls() {
                return Ok(Exit::LeaseEnded);
            }
            if self.conversation.unread_after().is_some() {
                continue;
            }
            let mailboxes = &self.env.runners.mailboxes;
            if self.conversation.is_idle() && mailboxes.close_if_empty(self.id) {
                return Ok(Exit::Idle);
            }
            let wake = self.conversation.next_wake();
            tokio::select! {
                Some(mail) = mailbox.next() => self.open(*mail),
                Some(ended) = self.calls.next() => self.on_task_end(ended.map(Input::Ended)),
                Some(ended) = self.query.next() => self.on_task_end(ended),
                () = runtime.clock.sleep_until(wake.unwrap_or_default()), if wake.is_some() => {}
                () = lease.ending.cancelled(), if !is_ending => {}
            }
        }
    }

    fn handle(&mut self, input: Input) {
        self.conversation.handle(self.runtime.now(), &mut self.env, input);
    }

    fn open(&mut self, mail: Mail) {
        match mail {
            Mail::Appended { entry, typing, .. } => {
                if let Some(call) = typing {
                    self.open(Mail::Typing(Input::TypingStarted, call));
                }
                self.handle_entry(entry);
            }
            Mail::Typing(input, call) => {
                self.calls.push(call);
                self.handle(input);
            }
            Mail::Input(input) => self.handle(input),
            Mail::Wake => {}
        }
    }

    fn handle_entry(&mut self, entry: Box<InboxEntry>) {
        self.env.runners.media.keep_customers_files(&self.env.account, self.id, &entry.entry);
        self.handle(Input::Entry(entry));
    }

    fn on_task_end(&mut self, ended: Result<Input, JoinError>) {
        match ended {
            Ok(input) => self.handle(input),
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // The process is exiting.
            Err(_) => {}
        }
    }

    async fn read_inbox(&mut self) -> Result<(), StoreError> {
        let Some(cursor) = self.conversation.unread_after() else { return Ok(()) };
        let (store, id) = (&self.runtime.store, self.id);
        let read = || store.entries_after(id, cursor, ENTRIES_PER_READ);
        let entries = until_available(&self.lease.ending, read).await?;
        if entries.first().is_none_or(|entry| entry.seq != cursor + 1) {
            return Err(StoreError::Corrupt(format!("inbox entry {} is missing", cursor + 1)));
        }
        entries.into_iter().for_each(|entry| self.handle_entry(Box::new(entry)));
        Ok(())
    }

    async fn step(&mut self) -> Result<(), StoreError> {
        let step = self.conversation.advance(self.runtime.now(), &mut self.env);
        step.typing.into_iter().for_each(|action| self.start(action));
        let Some(mut writes) = step.writes else {
            self.finish_step(CommitOutcome::Stored);
            return Ok(());
        };
        news::announce(&self.env, &mut writes);
        let shop = self.env.account.shop.clone().filter(|_| !writes.orders.is_empty());
        let no_stock_reload = match &shop {
            Some(shop) => Some(shop.stock_lock.read().await),
            None => None,
        };
        let outcome = self.commit(&writes).await?;
        let is_stored = !matches!(outcome, CommitOutcome::Conflict(..));
        self.finish_step(outcome);
        drop(no_stock_reload);

        let Runners { transports, jobs, shops, .. } = &*self.env.runners;
        if is_stored {
            transports.note_commit(&self.env.account, &self.env.customer);
            shop.iter().for_each(|shop| shops.announce_stock(shop));
            if !writes.forwards.is_empty() {
                let (account, conversation) = (self.env.account.id.clone(), Some(self.id));
                self.env.runners.forwarding.drain(ForwardQueue {
                    account,
                    conversation,
                    traffic: Traffic::Messages,
                });
            }
            if !writes.jobs.is_empty() {
                jobs.note_added();
            }
        }
        // A cancellation has given stock back, or a conflict shows that the stock has changed.
        let cancels = writes.orders.iter().any(|write| matches!(write, OrderWrite::Change { from, to } if from.held_items() != to.held_items()));
        match shop.filter(|_| cancels || !is_stored) {
            Some(shop) => until_available(&self.lease.ending, || shops.reload_stock(&shop)).await,
            None => Ok(()),
        }
    }

    /// Takes `&mut self` only because a conversation cannot be shared across an await.
    async fn commit(&mut self, writes: &Writes) -> Result<CommitOutcome, StoreError> {
        let (store, ending) = (&self.runtime.store, &self.lease.ending);
        let (id, epoch) = (self.id, self.conversation.epoch());
        let commit = || store.commit(id, epoch, writes);
        let outcome = match commit().await {
            Err(StoreError::Unavailable(_)) => {
                until_available(ending, commit).await.map(|()| CommitOutcome::StoredAfterOutage)
            }
            first_try => first_try.map(|()| CommitOutcome::Stored),
        };
        let Err(StoreError::Conflict) = outcome else { return outcome };
        let snapshot = until_available(ending, || store.load(id)).await?;
        let responder = self.env.responder(&snapshot);
        self.env.customer = snapshot.address.clone();
        Ok(CommitOutcome::Conflict(Box::new(snapshot), responder))
    }

    fn finish_step(&mut self, outcome: CommitOutcome) {
        for action in self.conversation.committed(self.runtime.now(), &mut self.env, outcome) {
            self.start(action);
        }
    }

    fn start(&mut self, action: Action) {
        if let Action::Report(notice) = action {
            return report(&self.env, self.id, self.conversation.lane(), notice);
        }
        let env = self.env.clone();
        self.calls.push(match action {
            Action::Send { part, media, permission, topic } => {
                tokio::spawn(send(env, part, media, permission, topic))
            }
            Action::ReadHistory { seq } => tokio::spawn(async move {
                env.runners.transports.read_history(&env.account, &env.customer, seq).await
            }),
            Action::TypingOn { answering } => {
                tokio::spawn(
                    async move { set_typing(&env, Typing::On(answering.as_deref())).await },
                )
            }
            Action::TypingOff => tokio::spawn(async move { set_typing(&env, Typing::Off).await }),
            Action::Probe { answering } => tokio::spawn(async move {
                env.runners
                    .transports
                    .probe(&env.account, &env.customer, answering.as_deref())
                    .await
            }),
            Action::PrepareMedia(job) => tokio::spawn(async move {
                let result = env.runners.media.prepare(&env.account, &job).await;
                Outcome::Media { seq: job.seq, result }
            }),
            Action::Ask(query) => {
                self.query.clear();
                return self
                    .query
                    .push(AbortOnDropHandle::new(tokio::spawn(ask(env, self.id, query))));
            }
            Action::Report(_) => return,
        });
    }
}

async fn send(
    RunnerEnvironment { runners, account, customer }: RunnerEnvironment,
    part: Box<Part>,
    media: Vec<MediaHandle>,
    permission: Permission,
    topic: Option<String>,
) -> Outcome {
    let is_awaited = matches!(part.caller, Caller::WaitingUntil(_));
    if is_awaited {
        runners.callers.begin_attempt(&part.reply, &media);
    }
    let (outcome, answer) =
        runners.transports.send(&account, &customer, &part, &media, permission).await;
    if is_awaited {
        runners.callers.note_answer(&part.reply, &media, answer.as_ref());
    }
    if let Some(topic) = topic
        && let Some(author) = answer.and_then(|answer| answer.recipient_id())
    {
        let (comment, customer) = (customer, Address::Customer(author));
        let _ = runners.introductions.send(Introduction { account, comment, customer, topic });
    }
    outcome
}

async fn set_typing(env: &RunnerEnvironment, typing: Typing<'_>) -> Outcome {
    env.runners.transports.set_typing(&env.account, &env.customer, typing).await
}

async fn ask(env: RunnerEnvironment, chat: ConversationId, query: Query) -> Input {
    let answer = match &query {
        Query::LanguageModel { instructions, message } => {
            ask_model(&env, instructions, message).await
        }
        Query::Pictures { links } => Some(Answer::Pictures(
            env.runners.recognition.search_all(&env.account, chat, links).await,
        )),
    };
    Input::Answer(query, answer)
}

async fn ask_model(env: &RunnerEnvironment, instructions: &str, message: &str) -> Option<Answer> {
    let (model, shop) = (env.runners.model.as_ref()?, env.account.shop_id()?);
    let answer = model.read_within_cap(&env.runners.runtime, shop, instructions, message).await;
    if let Err(error) = &answer {
        tracing::info!(shop, "the shop answers without the model: {error}");
    }
    answer.ok().map(Answer::Text)
}
