//! Passes webhooks on to the user's own bot: one event a request, in order, until it takes them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use http::{StatusCode, header};
use kramik_core::AccountId;
use kramik_core::event::Event;
use kramik_core::job::Alert;
use kramik_core::lane::{Part, PartState};
use kramik_core::message::Caller;
use kramik_core::window::WINDOW;
use kramik_meta::{forwarded, relayed, signature};
use kramik_store::{Forward, ForwardQueue, Nodes, StoreError, Traffic};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use url::Url;

use crate::cluster::{Cluster, NodeMessage};
use crate::jobs::Jobs;
use crate::registry::{Lease, LiveAccount, MetaAccess, Registry};
use crate::runtime::{Runtime, until_available};
use crate::settings::{FrontMode, ResponderSettings};

/// Many bots answer a webhook only after they have thought and replied. Cutting one off would make
/// it handle the event twice.
const BOT_TIMEOUT: Duration = Duration::from_secs(120);
const FIRST_RETRY_WAIT: Duration = Duration::from_millis(100);
const LONGEST_RETRY_WAIT: Duration = Duration::from_secs(5);
/// How long an event that the bot fails on may hold up the rest of its conversation.
const PATIENCE_WITH_ONE_EVENT: Duration = Duration::from_mins(5);
const DOWN_BEFORE_ALERT: Duration = Duration::from_secs(60);
/// How long a receipt waits for the send's answer, which has the id needed to translate it.
const WAIT_FOR_ID: Duration = Duration::from_secs(5);
const REQUESTS_AT_ONCE: usize = 512;

pub(crate) struct Forwarding {
    runtime: Arc<Runtime>,
    registry: Arc<Registry>,
    cluster: Arc<Cluster>,
    jobs: Arc<Jobs>,
    http: reqwest::Client,
    links: Mutex<HashMap<AccountId, Arc<BotLink>>>,
    /// The queues that have a task, and whether more events came since that task last read its
    /// queue.
    running: Mutex<HashMap<ForwardQueue, bool>>,
}

impl Forwarding {
    pub fn new(
        runtime: Arc<Runtime>,
        registry: Arc<Registry>,
        cluster: Arc<Cluster>,
        jobs: Arc<Jobs>,
    ) -> reqwest::Result<Self> {
        // Shorter than Node's 5 s, so that a request never races the bot's closing of a connection.
        let idle = Duration::from_secs(2);
        let http = kramik_meta::http_client()
            .no_proxy()
            .timeout(BOT_TIMEOUT)
            .pool_idle_timeout(idle)
            .build()?;
        Ok(Self {
            runtime,
            registry,
            cluster,
            jobs,
            http,
            links: Mutex::default(),
            running: Mutex::default(),
        })
    }
}

/// What the queues of one account share.
struct BotLink {
    message_slots: Semaphore,
    signal_slots: Semaphore,
    alerted: AtomicBool,
}

impl Default for BotLink {
    fn default() -> Self {
        Self {
            message_slots: Semaphore::new(REQUESTS_AT_ONCE),
            signal_slots: Semaphore::new(REQUESTS_AT_ONCE),
            alerted: AtomicBool::new(false),
        }
    }
}

/// An account's bot, for as long as one lease on the account lasts.
struct Bot {
    account: Arc<LiveAccount>,
    meta: Arc<MetaAccess>,
    lease: Arc<Lease>,
    url: Url,
    link: Arc<BotLink>,
}

/// Why the bot did not take an event.
enum ForwardError {
    /// The bot is away or set up wrongly. Any event would fare the same.
    BotIsDown(String),
    /// The bot is there, and failed on this event.
    EventFailed(String),
    /// The event was not offered, since this node's lease may have passed to another node.
    NotOurs,
}

/// The queue that an event joins, if the account's bot should see it.
pub(crate) fn traffic(account: &LiveAccount, event: &Event, age: Duration) -> Option<Traffic> {
    let ResponderSettings::Bot { gets_signals, .. } = account.options.responder else {
        return None;
    };
    match event {
        Event::Standby(event) => traffic(account, event, age),
        Event::Signal(_) => gets_signals.then_some(Traffic::Signals),
        Event::Malformed { .. } => None,
        // The bot would answer it as if it were new.
        Event::Message(_) if age >= WINDOW => None,
        _ => Some(Traffic::Messages),
    }
}

impl Forwarding {
    /// Makes sure that a task is emptying the queue, on whichever node drives its account.
    pub fn drain(self: &Arc<Self>, queue: ForwardQueue) {
        let Some(account) = self.registry.account(&queue.account) else { return };
        let (ResponderSettings::Bot { url, .. }, Some(meta)) =
            (&account.options.responder, account.meta())
        else {
            return;
        };
        let Some(lease) = account.lease() else {
            return self.cluster.broadcast(&NodeMessage::Forward(queue));
        };
        if self.running.lock().insert(queue.clone(), true).is_none() {
            let link = self.links.lock().entry(account.id.clone()).or_default().clone();
            let (meta, url, tasks) = (meta.clone(), url.clone(), lease.tasks.clone());
            let bot = Bot { account, meta, lease, url, link };
            self.runtime.tasks.spawn(tasks.track_future(self.clone().run(bot, queue)));
        }
    }

    async fn run(self: Arc<Self>, bot: Bot, queue: ForwardQueue) {
        while !bot.lease.ending.is_cancelled() {
            self.running.lock().insert(queue.clone(), false);
            match self.forward_next(&bot, &queue).await {
                Ok(true) => {}
                Ok(false) => {
                    let mut running = self.running.lock();
                    if running.get(&queue) == Some(&false) {
                        running.remove(&queue);
                        return;
                    }
                }
                Err(error) => {
                    crate::runtime::log_store_failure("forwarding waits for the database", &error);
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
        self.running.lock().remove(&queue);
        // If this node has leased the account again, the sweep found this task still running and
        // started no other.
        if self.registry.driven_account(&queue.account).is_some() {
            self.drain(queue);
        }
    }

    /// Returns false if the queue is empty.
    async fn forward_next(&self, bot: &Bot, queue: &ForwardQueue) -> Result<bool, StoreError> {
        let (account, ending) = (&bot.account, &bot.lease.ending);
        let Some(next) = self.runtime.store.next_forward(queue).await? else { return Ok(false) };
        let body = self.translate(account, queue, &next).await?;
        let (started, mut wait, mut failing_since) = (self.runtime.now(), FIRST_RETRY_WAIT, None);
        while let Err(error) = self.post_each(bot, queue.traffic, &body).await {
            let now = self.runtime.now();
            let (cause, give_up) = match error {
                ForwardError::NotOurs => {
                    ending.run_until_cancelled(tokio::time::sleep(Duration::from_secs(1))).await;
                    return Ok(true);
                }
                ForwardError::BotIsDown(cause) => (cause, now.since(next.received_at) >= WINDOW),
                ForwardError::EventFailed(cause) => {
                    (cause, now.since(*failing_since.get_or_insert(now)) >= PATIENCE_WITH_ONE_EVENT)
                }
            };
            if give_up {
                self.runtime.metrics.events.add(account.channel, "not_forwarded");
                tracing::error!(account = %account.id, "gave up forwarding an event: {cause}");
                break;
            }
            self.report_bot_trouble(bot, &cause, wait == FIRST_RETRY_WAIT, now.since(started));
            if ending.run_until_cancelled(tokio::time::sleep(wait)).await.is_none() {
                return Ok(true);
            }
            wait = LONGEST_RETRY_WAIT.min(wait * 2);
        }
        // Wait for the database, since an event that is not marked as forwarded is offered again.
        until_available(ending, || self.runtime.store.finish_forward(next.id)).await?;
        Ok(true)
    }

    fn report_bot_trouble(
        &self,
        bot: &Bot,
        cause: &str,
        is_first_failure: bool,
        down_for: Duration,
    ) {
        let account = &bot.account;
        if is_first_failure {
            tracing::warn!(account = %account.id, "the bot did not take an event, which will be offered again: {cause}");
        }
        if down_for >= DOWN_BEFORE_ALERT && !bot.link.alerted.swap(true, Ordering::Relaxed) {
            let text = format!(
                "The bot of account {} is not taking its webhooks: {cause}. They wait in order.",
                account.id
            );
            self.jobs.alert(&Alert::for_operator("bot_down", &account.id, text));
        }
    }

    async fn post_each(&self, bot: &Bot, traffic: Traffic, body: &str) -> Result<(), ForwardError> {
        for body in forwarded::one_event_each(body) {
            self.post_to_bot(bot, traffic, &body).await?;
        }
        Ok(())
    }

    async fn post_to_bot(
        &self,
        bot: &Bot,
        traffic: Traffic,
        body: &str,
    ) -> Result<(), ForwardError> {
        let slots = if traffic == Traffic::Signals {
            &bot.link.signal_slots
        } else {
            &bot.link.message_slots
        };
        let _slot = slots.acquire().await;
        if bot.lease.ending.is_cancelled()
            || self.runtime.store.nodes().is_some_and(Nodes::leases_may_have_run_out)
        {
            return Err(ForwardError::NotOurs);
        }
        let secret = &bot.meta.credentials.app_secret;
        let request = self
            .http
            .post(bot.url.clone())
            .header(header::CONTENT_TYPE, "application/json")
            .header(signature::HEADER, signature::sign(secret, body.as_bytes()))
            .header(signature::SHA1_HEADER, signature::sign_sha1(secret, body.as_bytes()));
        let response = request.body(body.to_owned()).send().await.map_err(|error| {
            match error.is_connect() {
                true => ForwardError::BotIsDown(kramik_meta::root_cause(error)),
                false => ForwardError::EventFailed(kramik_meta::root_cause(error)),
            }
        })?;
        match response.status() {
            status if status.is_success() => {
                bot.link.alerted.store(false, Ordering::Relaxed);
                Ok(())
            }
            status @ (StatusCode::BAD_REQUEST
            | StatusCode::UNPROCESSABLE_ENTITY
            | StatusCode::INTERNAL_SERVER_ERROR) => {
                Err(ForwardError::EventFailed(format!("it answered {status}")))
            }
            status => Err(ForwardError::BotIsDown(format!("it answered {status}"))),
        }
    }

    /// The event's body, with Meta's message ids replaced by those that the queued front gave out.
    async fn translate(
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
