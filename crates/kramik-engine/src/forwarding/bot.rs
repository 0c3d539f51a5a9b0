//! Offers one webhook to an account's bot, and keeps track of how the bot is doing.

use std::sync::Arc;
use std::time::Duration;

use http::header;
use kramik_core::Timestamp;
use kramik_core::job::Alert;
use kramik_core::lane::{Part, PartState};
use kramik_core::message::Caller;
use kramik_meta::{forwarded, relayed, signature};
use kramik_store::{Forward, ForwardAttempt, ForwardQueue, Nodes, StoreError, Traffic};
use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};
use url::Url;

use super::Forwarding;
use crate::registry::{Lease, LiveAccount, MetaAccess};
use crate::settings::FrontMode;

const REQUESTS_AT_ONCE: usize = 512;
const DOWN_BEFORE_ALERT: Duration = Duration::from_secs(60);
const BETWEEN_PARKING_ALERTS: Duration = Duration::from_mins(10);
/// How long a receipt waits for the send's answer, which has the id needed to translate it.
const WAIT_FOR_ID: Duration = Duration::from_secs(5);
const LONGEST_ANSWER: usize = 300;

/// What the queues of one account share.
pub(super) struct BotLink {
    message_slots: Semaphore,
    signal_slots: Semaphore,
    health: Mutex<Health>,
    /// The bot has taken a message.
    pub taken: Notify,
}

#[derive(Default)]
struct Health {
    /// When the latest message that the bot took was offered.
    last_taken: Option<Timestamp>,
    is_reported_down: bool,
    parking_reported_at: Option<Timestamp>,
}

impl Default for BotLink {
    fn default() -> Self {
        let slots = || Semaphore::new(REQUESTS_AT_ONCE);
        Self {
            message_slots: slots(),
            signal_slots: slots(),
            health: Mutex::default(),
            taken: Notify::new(),
        }
    }
}

impl BotLink {
    /// Whether the bot has taken a message that was offered since then. A bot that cannot answer
    /// may still take every receipt, so those do not count.
    pub fn has_taken_since(&self, at: Timestamp) -> bool {
        self.health.lock().last_taken >= Some(at)
    }
}

/// An account's bot, for as long as one lease on the account lasts.
pub(super) struct Bot {
    pub account: Arc<LiveAccount>,
    pub meta: Arc<MetaAccess>,
    pub lease: Arc<Lease>,
    pub url: Url,
    pub burst: Duration,
    pub link: Arc<BotLink>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Taken,
    /// The bot is away or set up wrongly. Any event would likely fare the same.
    Away,
    /// The bot is there, and failed, perhaps only on this event.
    Failed,
}

pub(super) fn cause(attempt: &ForwardAttempt) -> String {
    attempt.status.map_or_else(|| attempt.answer.clone(), |status| format!("it answered {status}"))
}

impl Forwarding {
    /// `None` if the event was not offered, since this node's lease may have passed to another.
    pub(super) async fn offer(
        &self,
        bot: &Bot,
        traffic: Traffic,
        body: &str,
    ) -> Option<(Outcome, ForwardAttempt)> {
        let _slot = if traffic == Traffic::Signals {
            &bot.link.signal_slots
        } else {
            &bot.link.message_slots
        }
        .acquire()
        .await;
        if bot.lease.ending.is_cancelled()
            || self.runtime.store.nodes().is_some_and(Nodes::leases_may_have_run_out)
        {
            return None;
        }
        let (at, mut last) = (self.runtime.now(), (Outcome::Taken, None, String::new()));
        for body in forwarded::one_event_each(body) {
            if last.0 == Outcome::Taken {
                last = self.post(bot, body).await;
            }
        }
        let (outcome, status, answer) = last;
        if (outcome, traffic) == (Outcome::Taken, Traffic::Messages) {
            self.note_taken(bot, at);
        }
        Some((
            outcome,
            ForwardAttempt {
                at,
                took_ms: self.runtime.now().since(at).as_millis() as u32,
                status,
                answer,
            },
        ))
    }

    async fn post(&self, bot: &Bot, body: String) -> (Outcome, Option<u16>, String) {
        let secret = &bot.meta.credentials.app_secret;
        let request = (self.http.post(bot.url.clone()))
            .header(header::CONTENT_TYPE, "application/json")
            .header(signature::HEADER, signature::sign(secret, body.as_bytes()))
            .header(signature::SHA1_HEADER, signature::sign_sha1(secret, body.as_bytes()));
        let mut response = match request.body(body).send().await {
            Ok(response) => response,
            Err(error) => {
                return (
                    if error.is_connect() { Outcome::Away } else { Outcome::Failed },
                    None,
                    kramik_meta::root_cause(error),
                );
            }
        };
        let (status, start) = (
            response.status().as_u16(),
            tokio::time::timeout(Duration::from_millis(200), response.chunk()).await,
        );
        let start = start.ok().and_then(Result::ok).flatten().unwrap_or_default();
        let outcome = match status {
            200..300 => Outcome::Taken,
            400 | 413 | 415 | 422 | 500 | 501 => Outcome::Failed,
            _ => Outcome::Away,
        };
        (
            outcome,
            Some(status),
            String::from_utf8_lossy(&start[..start.len().min(LONGEST_ANSWER)]).replace('\0', ""),
        )
    }

    fn alert(&self, bot: &Bot, kind: &str, news: &str) {
        self.jobs.alert(&Alert::for_operator(
            kind,
            &bot.account.id,
            format!("The bot of account {} {news}", bot.account.id),
        ));
    }

    fn note_taken(&self, bot: &Bot, offered_at: Timestamp) {
        let mut health = bot.link.health.lock();
        health.last_taken = health.last_taken.max(Some(offered_at));
        bot.link.taken.notify_waiters();
        if std::mem::take(&mut health.is_reported_down) {
            self.alert(bot, "bot_recovered", "is taking its webhooks again.");
        }
    }

    pub(super) fn note_failing(&self, bot: &Bot, since: Timestamp, cause: &str) {
        let (mut health, now) = (bot.link.health.lock(), self.runtime.now());
        if now.since(since.max(health.last_taken.unwrap_or_default())) >= DOWN_BEFORE_ALERT
            && !std::mem::replace(&mut health.is_reported_down, true)
        {
            self.alert(
                bot,
                "bot_down",
                &format!("is not taking its webhooks: {cause}. They wait in order."),
            );
        }
    }

    pub(super) fn note_parked(&self, bot: &Bot, cause: &str) {
        let (mut health, now) = (bot.link.health.lock(), self.runtime.now());
        self.runtime.metrics.events.add(bot.account.channel, "not_forwarded");
        self.runtime.metrics.by_account.add(&bot.account.id, "parked");
        tracing::warn!(account = %bot.account.id, "parked an event that the bot did not take: {cause}");
        if health.parking_reported_at.is_none_or(|at| now.since(at) >= BETWEEN_PARKING_ALERTS) {
            health.parking_reported_at = Some(now);
            self.alert(
                bot,
                "forward_failed",
                &format!("did not take a message: {cause}. It is parked, and can be replayed."),
            );
        }
    }

    /// The event's body, with Meta's message ids replaced by those that the queued front gave out.
    pub(super) async fn translate(
        &self,
        account: &LiveAccount,
        queue: &ForwardQueue,
        next: &Forward,
    ) -> Result<String, StoreError> {
        let mut parts = Vec::new();
        if let (FrontMode::Queued { .. }, Some(conversation)) =
            (account.options.front, queue.conversation)
        {
            loop {
                parts = self.runtime.store.load(conversation).await?.parts;
                let left_before =
                    |part: &Part| part.journey.dispatched_at <= Some(next.received_at);
                let id_is_coming =
                    parts.iter().any(|part| part.state == PartState::InFlight && left_before(part));
                if !id_is_coming
                    || queue.traffic == Traffic::Messages
                    || self.runtime.now().since(next.received_at) >= WAIT_FOR_ID
                {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
        Ok(forwarded::as_the_bot_knows_it(&next.body, |id| {
            let answered_early = |part: &&Part| matches!(part.caller, Caller::Answered { .. });
            let part = parts.iter().filter(answered_early).find(|part| part.has_id(id))?;
            Some([&part.reply].into_iter().chain(&part.joined).map(relayed::given_id).collect())
        }))
    }
}
