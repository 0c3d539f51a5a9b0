//! A conversation's loop: take in facts, advance the lane, commit, and only then call Meta.

use std::sync::Arc;

use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use kramik_core::lane::{Call, Input, Lane, LaneState, Notice, Part};
use kramik_core::send::SendError;
use kramik_core::{Address, ConversationId, Timestamp};
use kramik_shop::{Chat, Turn};
use kramik_store::{Conversation, OrderWrite, StoreError, Writes};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::{JoinError, JoinHandle};
use tokio_util::sync::CancellationToken;

use super::Mail;
use super::counter::Counter;
use crate::account::LiveAccount;
use crate::nodes::Note;
use crate::shops::TIMER_TICK;
use crate::{Engine, until_available};

const ENTRIES_PER_READ: usize = 256;

pub(super) struct Driver {
    pub engine: Arc<Engine>,
    pub account: Arc<LiveAccount>,
    pub id: ConversationId,
    pub address: Address,
    pub lane: Lane,
    /// `None` unless a shop answers this account.
    pub counter: Option<Counter>,
    /// Calls to Meta. They run on their own tasks, so that a commit never holds one up.
    pub calls: FuturesUnordered<JoinHandle<Input>>,
    pub preparations: FuturesUnordered<JoinHandle<Input>>,
    /// This node is giving the account up.
    ending: CancellationToken,
    owes_typing: bool,
    cursor: i64,
    last_entry: i64,
    stored: Stored,
}

/// What the store holds, so that a step which changes nothing costs no write.
struct Stored {
    epoch: i64,
    cursor: i64,
    lane_state: LaneState,
    chat: Option<Chat>,
    wake_at: Option<Timestamp>,
}

pub(super) async fn run(
    engine: &Arc<Engine>,
    account: &Arc<LiveAccount>,
    ending: &CancellationToken,
    id: ConversationId,
    first: Mail,
    mut mail: UnboundedReceiver<Mail>,
) {
    // A conversation's first entry tells all there is to know about it. If a later entry overtook
    // this one and has been committed, the epoch says so, and the second round loads.
    let mut known = match &first {
        Mail::Appended { address, entry, .. } if entry.seq == 1 => {
            let opened = Conversation::opened(account.id().clone(), address.clone());
            Some(Conversation { shop: account.shop_id(), ..opened })
        }
        _ => None,
    };
    let mut first = Some(first);
    loop {
        let round = async {
            let conversation = match known.take() {
                Some(conversation) => conversation,
                None => until_available(ending, || engine.store.load(id)).await?,
            };
            Driver::new(engine.clone(), account.clone(), ending.clone(), id, conversation)
                .drive(first.take(), &mut mail)
                .await
        };
        match round.await {
            Ok(()) | Err(StoreError::LeaseLost) => return,
            // It may have been an order that conflicted, and then the ledger is behind.
            Err(StoreError::Conflict) => {
                if let Some(shop) = &account.shop
                    && let Err(error) = engine.reload_ledger(shop).await
                {
                    tracing::warn!("the stock could not be read again: {error}");
                }
            }
            Err(error) => {
                return tracing::error!(
                    conversation = id.0,
                    "the conversation has stopped: {error}"
                );
            }
        }
    }
}

/// The turn that a language model was asked about, once it has answered or failed.
async fn consultation(counter: &mut Option<Counter>) -> Option<Turn> {
    let slot = &mut counter.as_mut()?.consultation;
    let turn = slot.as_mut()?.await;
    *slot = None;
    turn.ok()
}

impl Driver {
    fn new(
        engine: Arc<Engine>,
        account: Arc<LiveAccount>,
        ending: CancellationToken,
        id: ConversationId,
        stored: Conversation,
    ) -> Self {
        let counter = account
            .shop
            .clone()
            .filter(|shop| stored.shop.as_ref() == Some(&shop.id))
            .map(|shop| Counter::new(shop, stored.dialogue.as_deref(), stored.orders));
        let chat = counter.as_ref().map(|counter| counter.chat.clone());
        Self {
            lane: Lane::restore(
                engine.clock.now(),
                &stored.address,
                stored.lane_state.clone(),
                stored.parts,
            ),
            address: stored.address,
            counter,
            calls: FuturesUnordered::new(),
            preparations: FuturesUnordered::new(),
            ending,
            owes_typing: false,
            cursor: stored.cursor,
            last_entry: stored.last_entry,
            stored: Stored {
                epoch: stored.epoch,
                cursor: stored.cursor,
                lane_state: stored.lane_state,
                chat,
                wake_at: stored.wake_at,
            },
            engine,
            account,
            id,
        }
    }

    async fn drive(
        mut self,
        first: Option<Mail>,
        mail: &mut UnboundedReceiver<Mail>,
    ) -> Result<(), StoreError> {
        first.into_iter().for_each(|first| self.open(first));
        loop {
            while let Some(Some(ended)) = self.calls.next().now_or_never() {
                self.on_task_end(ended);
            }
            while let Ok(next) = mail.try_recv() {
                self.open(next);
            }
            self.read_inbox().await?;
            self.type_if_owed();
            let wake = self.step().await?;

            let (engine, ending) = (self.engine.clone(), self.ending.clone());
            let stopping = ending.is_cancelled();
            if self.calls.is_empty() && stopping {
                return Ok(());
            }
            let idle = wake.is_none() && self.calls.is_empty() && self.preparations.is_empty();
            if self.cursor < self.last_entry {
                continue;
            }
            if idle && engine.conversations.retire(self.id, mail) {
                return Ok(());
            }
            tokio::select! {
                Some(next) = mail.recv() => self.open(next),
                Some(ended) = self.calls.next() => self.on_task_end(ended),
                Some(ended) = self.preparations.next() => self.on_task_end(ended),
                Some(turn) = consultation(&mut self.counter) => self.carry_out(turn),
                () = engine.clock.sleep_until(wake.unwrap_or_default()), if wake.is_some() => {}
                () = ending.cancelled(), if !stopping => {}
            }
        }
    }

    pub fn observe(&mut self, input: Input) {
        if let Input::MediaPrepared { seq, outcome: Ok(_) } = input {
            self.note_media_cache(seq);
        }
        self.lane.observe(self.engine.clock.now(), &mut self.account.state.lock(), input);
    }

    fn on_task_end(&mut self, ended: Result<Input, JoinError>) {
        match ended {
            Ok(input) => self.observe(input),
            Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            Err(_) => {}
        }
    }

    fn open(&mut self, mail: Mail) {
        match mail {
            Mail::Appended { entry, typing, .. } => {
                typing.into_iter().for_each(|call| self.open(Mail::Typing(call)));
                self.last_entry = self.last_entry.max(entry.seq);
                if entry.seq == self.cursor + 1 {
                    self.cursor = entry.seq;
                    self.act_on(*entry);
                }
            }
            Mail::Grown { last_entry, owes_typing } => {
                self.last_entry = self.last_entry.max(last_entry);
                // A note can come after the sweep has had its message answered.
                self.owes_typing |= owes_typing && self.cursor < last_entry;
            }
            Mail::Typing(call) => {
                self.observe(Input::TypingStarted);
                self.calls.push(call);
            }
            Mail::OrderChanged(order) => {
                if let Some(counter) =
                    self.counter.as_mut().filter(|counter| counter.shop.id == order.shop)
                {
                    counter.note_order(*order);
                }
            }
            Mail::BotTyping(Some(call)) => {
                self.open(Mail::Typing(call));
                self.expect_bots_reply();
            }
            Mail::BotAsksForTyping => {
                self.owes_typing = true;
                self.expect_bots_reply();
            }
            Mail::BotTyping(None) => self.observe(Input::TypingStopped),
            Mail::Wake => {}
        }
    }

    fn expect_bots_reply(&mut self) {
        let until = self.engine.clock.now() + self.account.typing_timeout;
        self.observe(Input::ExpectReplyUntil(until));
    }

    fn type_if_owed(&mut self) {
        let now = self.engine.clock.now();
        if std::mem::take(&mut self.owes_typing)
            && self.account.may_answer(&self.address, now)
            && self.account.state.lock().allow_typing(now)
        {
            self.observe(Input::TypingStarted);
            self.start(Call::TypingOn);
        }
    }

    async fn read_inbox(&mut self) -> Result<(), StoreError> {
        if self.cursor < self.last_entry {
            let read = || self.engine.store.entries_after(self.id, self.cursor, ENTRIES_PER_READ);
            let entries = until_available(&self.ending, read).await?;
            if entries.is_empty() {
                return Err(StoreError::Corrupt(format!(
                    "inbox entry {} is missing",
                    self.cursor + 1
                )));
            }
            for entry in entries {
                self.cursor = entry.seq;
                self.act_on(entry);
            }
        }
        Ok(())
    }

    /// Returns when the lane next needs a step.
    async fn step(&mut self) -> Result<Option<Timestamp>, StoreError> {
        for reply in self.lane.awaited_replies(self.engine.clock.now()) {
            if !self.engine.caller_is_waiting(&reply) {
                self.observe(Input::CallerLeft(reply));
            }
        }
        self.attend();
        self.prepare_media();
        let step = self.lane.advance(self.engine.clock.now(), &mut self.account.state.lock());
        let came_late = self.commit(step.writes).await?;
        for call in step.calls {
            match call {
                // Its window, its pace and its caller were judged before the outage.
                Call::Send { part, .. } if came_late => {
                    let outcome = Err(SendError::NotSent("the database was away".into()));
                    let answer = Input::Answered { seq: part.seq, outcome };
                    self.calls.push(tokio::spawn(std::future::ready(answer)));
                }
                call => self.start(call),
            }
        }
        // The shop may have something to say about these, so it gets another step at once.
        let stirs = |notice: &Notice| matches!(notice, Notice::Dropped(_) | Notice::ForeignEcho(_));
        let now = self.engine.clock.now();
        let again = step.notices.iter().any(stirs).then_some(now);
        step.notices.into_iter().for_each(|notice| self.report(notice));
        self.publish_hold();
        // A later wake is left to the store, so that waiting for a reminder takes no memory.
        let soon = self.stored.wake_at.filter(|at| at.since(now) <= 2 * TIMER_TICK);
        Ok([step.wake.map(|(at, _)| at), again, soon].into_iter().flatten().min())
    }

    /// Returns whether it had to wait for the database to come back.
    async fn commit(&mut self, parts: Vec<Part>) -> Result<bool, StoreError> {
        let (stored, lane_state) = (&self.stored, self.lane.state());
        let orders = self
            .counter
            .as_mut()
            .map(|counter| std::mem::take(&mut counter.order_writes))
            .unwrap_or_default();
        let missed = self.counter.as_mut().map(|counter| std::mem::take(&mut counter.missed));
        let chat = self
            .counter
            .as_ref()
            .map(|counter| &counter.chat)
            .filter(|&chat| Some(chat) != stored.chat.as_ref());
        let wake_at = self.counter.as_ref().and_then(|counter| counter.wake_at);
        if parts.is_empty()
            && orders.is_empty()
            && chat.is_none()
            && (self.cursor, lane_state, wake_at)
                == (stored.cursor, &stored.lane_state, stored.wake_at)
        {
            return Ok(false);
        }
        let dialogue = chat
            .map(serde_json::to_string)
            .transpose()
            .map_err(|error| StoreError::Corrupt(error.to_string()))?;
        let writes = Writes {
            id: Some(fastrand::i64(..)),
            cursor: self.cursor,
            lane_state: lane_state.clone(),
            dialogue,
            open_parts: self.lane.open_parts(),
            parts,
            wake_at,
            orders,
            missed: missed.unwrap_or_default(),
            jobs: Vec::new(),
        };
        let chat = chat.cloned();
        let commit = || self.engine.store.commit(self.id, stored.epoch, &writes);
        let came_late = match commit().await {
            Err(StoreError::Unavailable(_)) => {
                until_available(&self.ending, commit).await.map(|()| true)
            }
            first_try => first_try.map(|()| false),
        }?;
        self.stored = Stored {
            epoch: stored.epoch + 1,
            cursor: self.cursor,
            lane_state: writes.lane_state,
            chat: chat.or(self.stored.chat.take()),
            wake_at,
        };
        if self.account.is_website() {
            self.engine.wake_visitor(&self.address);
        }

        let Some(counter) = &mut self.counter else { return Ok(came_late) };
        for alert in counter.alerts.drain(..) {
            self.engine.alert_owner(&counter.shop, Some((self.account.id(), &self.address)), alert);
        }
        if !writes.orders.is_empty() {
            self.engine.tell(&Note::StockChanged { shop: counter.shop.id.clone() });
        }
        if writes.orders.iter().any(|write| matches!(write, OrderWrite::Change { .. })) {
            until_available(&self.ending, || self.engine.reload_ledger(&counter.shop)).await?;
        }
        Ok(came_late)
    }
}
