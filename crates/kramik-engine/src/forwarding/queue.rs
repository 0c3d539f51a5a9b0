//! Takes the first event of a queue to its end: delivered, or parked.
//!
//! An event is parked only once the bot has taken another while refusing this one, or once it is too
//! old to answer. So a bot that is down loses nothing, and a bad event holds nothing up.

use std::time::Duration;

use kramik_core::Timestamp;
use kramik_core::conversation::Input;
use kramik_core::event::Event;
use kramik_core::inbox::Entry;
use kramik_core::window::WINDOW;
use kramik_meta::forwarded;
use kramik_store::{Forward, ForwardAttempt, ForwardQueue, ForwardState, StoreError, Traffic};

use super::Forwarding;
use super::bot::{Bot, Outcome, cause};
use crate::mailboxes::Mail;
use crate::runtime::until_available;

const FIRST_RETRY_WAIT: Duration = Duration::from_millis(100);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(4);
/// A failure that lasts no longer than this may be a hiccup.
const HICCUP: Duration = Duration::from_millis(2500);
/// How often an event must get an answer such as 503, while others are taken, before it is parked.
const STRIKES_WHILE_AWAY: u32 = 8;
const MOST_IN_A_BURST: usize = 20;
/// A burst ends after this many times `burst_ms`, however the customer goes on.
const LONGEST_BURST: u32 = 8;
/// As many pictures as Messenger lets a customer send at once, and the text after them.
const MOST_TRIED_AHEAD: usize = 31;
/// A bot can recover during a failure that takes longer, and would then get a later event first.
const QUICK_FAILURE: Duration = Duration::from_secs(1);
/// How long an event that fails slowly holds up the ones behind it.
const PATIENCE_WHEN_SLOW: Duration = Duration::from_mins(1);
const ATTEMPTS_KEPT: usize = 10;
/// After its first few, an event's attempts are stored only this often.
const ATTEMPTS_PER_WRITE: u32 = 15;

/// How one event has fared with the bot, and what to do about it.
#[derive(Default)]
struct Trial {
    failing_since: Option<Timestamp>,
    /// When the latest failure ended.
    failed_at: Option<Timestamp>,
    /// The failures that each came after the bot had taken something else.
    strikes: u32,
    /// The last of the later events that has been tried ahead.
    tried_ahead: i64,
}

fn note(events: &mut [Forward], attempt: &ForwardAttempt) {
    for log in events.iter_mut().map(|it| &mut it.log) {
        log.count += 1;
        log.attempts.push(attempt.clone());
        log.attempts.drain(..log.attempts.len().saturating_sub(ATTEMPTS_KEPT));
    }
}

fn message_id(event: &Forward) -> Option<Option<&String>> {
    let Some(Entry::Event { event: Event::Message(message), .. }) = &event.entry else {
        return None;
    };
    Some(message.id.as_ref())
}

impl Forwarding {
    /// The next event, or the texts that go as one. It waits for a burst to end.
    async fn next_turn(&self, bot: &Bot, queue: &ForwardQueue) -> Result<Vec<Forward>, StoreError> {
        let joins = !bot.burst.is_zero()
            && queue.traffic == Traffic::Messages
            && queue.conversation.is_some();
        loop {
            let mut events = self
                .runtime
                .store
                .next_forwards(queue, if joins { MOST_IN_A_BURST } else { 1 })
                .await?;
            let is_text = |it: &Forward| {
                joins && message_id(it).is_some() && forwarded::plain_text(&it.body).is_some()
            };
            let Some(first) = events.first().filter(|it| is_text(it)).map(|it| it.received_at)
            else {
                events.truncate(1);
                return Ok(events);
            };
            let follows = |pair: &&[Forward]| {
                is_text(&pair[1]) && pair[1].received_at.since(pair[0].received_at) <= bot.burst
            };
            let count = 1 + events.windows(2).take_while(follows).count();
            let ends_at =
                (events[count - 1].received_at + bot.burst).min(first + bot.burst * LONGEST_BURST);
            if count < events.len()
                || count == MOST_IN_A_BURST
                || ends_at <= self.runtime.now()
                || bot.lease.ending.is_cancelled()
            {
                events.truncate(count);
                return Ok(events);
            }
            bot.lease.ending.run_until_cancelled(self.runtime.clock.sleep_until(ends_at)).await;
        }
    }

    /// Offers the events as one webhook, and adds the attempt to their logs.
    async fn offer_turn(
        &self,
        bot: &Bot,
        queue: &ForwardQueue,
        events: &mut [Forward],
    ) -> Result<Option<(Outcome, ForwardAttempt)>, StoreError> {
        let Some(last) = events.last() else { return Ok(None) };
        let mut body = self.translate(&bot.account, queue, last).await?;
        if events.len() > 1 {
            let texts: Vec<_> =
                events.iter().filter_map(|it| forwarded::plain_text(&it.body)).collect();
            body = forwarded::with_text(&body, &texts.join("\n"));
        }
        if let Some(conversation) = queue.conversation.filter(|_| message_id(last).is_some()) {
            if last.held_until > Some(self.runtime.now()) {
                body = forwarded::on_standby(&body);
            }
            let ids = events.iter().filter_map(|it| message_id(it)?.cloned()).collect();
            self.mailboxes.send_if_awake(conversation, Mail::Input(Input::Offered(ids)));
        }
        let offered = self.offer(bot, queue.traffic, &body).await;
        offered.iter().for_each(|(_, attempt)| note(events, attempt));
        Ok(offered)
    }

    /// Waits for the database, since an event that is not marked is offered again.
    async fn record(
        &self,
        bot: &Bot,
        queue: &ForwardQueue,
        events: &[Forward],
        state: ForwardState,
    ) -> Result<(), StoreError> {
        let store = &self.runtime.store;
        match (queue.traffic, state) {
            (Traffic::Signals, ForwardState::Waiting) => return Ok(()),
            (Traffic::Signals, _) => {
                return until_available(&bot.lease.ending, || store.finish_signal(events[0].id))
                    .await;
            }
            (_, ForwardState::Failed) => {
                self.note_parked(bot, &events[0].log.attempts.last().map(cause).unwrap_or_default())
            }
            (_, ForwardState::Delivered) => {
                self.runtime.metrics.by_account.add(&bot.account.id, "forwarded")
            }
            (_, ForwardState::Waiting) => {}
        }
        until_available(&bot.lease.ending, || store.record_forwards(events, state)).await
    }

    /// With no other chat to go by, the events behind a failing one show whether the bot is down.
    /// Each is tried just after a failure, and only once, so a bot that returns still gets them in
    /// order. Returns whether one was taken. Those before it are then offered once more, or parked.
    async fn try_ahead(
        &self,
        bot: &Bot,
        queue: &ForwardQueue,
        failing: &mut [Forward],
        trial: &mut Trial,
    ) -> Result<bool, StoreError> {
        let mut later =
            self.runtime.store.next_forwards(queue, failing.len() + MOST_TRIED_AHEAD).await?;
        later.retain(|it| failing.iter().all(|own| own.id < it.id));
        for at in later.partition_point(|it| it.id <= trial.tried_ahead)..later.len() {
            trial.tried_ahead = later[at].id;
            match self.offer_turn(bot, queue, &mut later[at..=at]).await? {
                Some((Outcome::Taken, _)) => {
                    self.record(bot, queue, &later[at..=at], ForwardState::Delivered).await?;
                    for turn in [failing].into_iter().chain(later[..at].chunks_mut(1)) {
                        let state = match self.offer_turn(bot, queue, turn).await? {
                            Some((Outcome::Taken, _)) => ForwardState::Delivered,
                            Some((Outcome::Failed, _)) => ForwardState::Failed,
                            _ => break,
                        };
                        self.record(bot, queue, turn, state).await?;
                    }
                    return Ok(true);
                }
                Some((Outcome::Failed, attempt)) => {
                    self.record(bot, queue, &later[at..=at], ForwardState::Waiting).await?;
                    if self.runtime.now().since(attempt.at) > QUICK_FAILURE {
                        break;
                    }
                }
                _ => break,
            }
        }
        Ok(false)
    }

    /// Returns false if the queue is empty.
    pub(super) async fn forward_next(
        &self,
        bot: &Bot,
        queue: &ForwardQueue,
    ) -> Result<bool, StoreError> {
        let (mut events, ending) = (self.next_turn(bot, queue).await?, &bot.lease.ending);
        let (mut trial, mut wait) = (Trial::default(), FIRST_RETRY_WAIT);
        while let Some(received_at) = events.last().map(|it| it.received_at) {
            let has_taken_another = trial.failed_at.is_some_and(|at| bot.link.has_taken_since(at));
            let Some((outcome, attempt)) = self.offer_turn(bot, queue, &mut events).await? else {
                ending.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await;
                return Ok(true);
            };
            if outcome == Outcome::Taken {
                return self
                    .record(bot, queue, &events, ForwardState::Delivered)
                    .await
                    .map(|()| true);
            }
            let (now, cause) = (self.runtime.now(), cause(&attempt));
            if trial.failing_since.is_none() {
                tracing::warn!(account = %bot.account.id, "the bot did not take an event, which will be offered again: {cause}");
            }
            let since = *trial.failing_since.get_or_insert(attempt.at);
            (trial.failed_at, trial.strikes) =
                (Some(now), trial.strikes + u32::from(has_taken_another));
            let may_be_its_own_fault = outcome == Outcome::Failed && now.since(since) >= HICCUP;
            if may_be_its_own_fault && trial.strikes > 0
                || trial.strikes >= STRIKES_WHILE_AWAY
                || now.since(received_at) >= WINDOW
            {
                return self.record(bot, queue, &events, ForwardState::Failed).await.map(|()| true);
            } else if may_be_its_own_fault
                && queue.traffic == Traffic::Messages
                && (now.since(attempt.at) <= QUICK_FAILURE
                    || now.since(since) >= PATIENCE_WHEN_SLOW)
                && self.try_ahead(bot, queue, &mut events, &mut trial).await?
            {
                return Ok(true);
            }
            let count = events[0].log.count;
            if count as usize <= ATTEMPTS_KEPT || count.is_multiple_of(ATTEMPTS_PER_WRITE) {
                self.record(bot, queue, &events, ForwardState::Waiting).await?;
            }
            if queue.traffic == Traffic::Messages {
                self.note_failing(bot, since, &cause);
            }
            let taken = bot.link.taken.notified();
            let pause = async {
                tokio::time::sleep(wait.min(Duration::from_secs(1))).await;
                tokio::time::timeout(wait.saturating_sub(Duration::from_secs(1)), taken).await
            };
            if ending.run_until_cancelled(pause).await.is_none() {
                return Ok(true);
            }
            wait = LONGEST_RETRY_WAIT.min(wait * 2);
            // The event may have been erased or taken back meanwhile, or a person may have come.
            let current = self.runtime.store.next_forwards(queue, events.len()).await?;
            if !current.iter().map(|it| it.id).eq(events.iter().map(|it| it.id)) {
                return Ok(true);
            }
            events
                .iter_mut()
                .zip(current)
                .for_each(|(it, current)| it.held_until = current.held_until);
        }
        Ok(false)
    }
}
