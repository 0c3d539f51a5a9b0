//! Passes webhooks on to the user's own bot: one event a request, in order, with a log of each.

mod bot;
mod queue;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bot::{Bot, BotLink};
use kramik_core::AccountId;
use kramik_core::event::Event;
use kramik_core::window::WINDOW;
use kramik_store::{Forward, ForwardQueue, StoreError, Traffic};
use parking_lot::Mutex;

use crate::cluster::{Cluster, NodeMessage};
use crate::jobs::Jobs;
use crate::mailboxes::Mailboxes;
use crate::registry::{LiveAccount, Registry};
use crate::runtime::Runtime;
use crate::settings::ResponderSettings;

/// Many bots answer a webhook only after they have thought and replied. Cutting one off would make
/// it handle the event twice.
const BOT_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Forwarding {
    runtime: Arc<Runtime>,
    registry: Arc<Registry>,
    cluster: Arc<Cluster>,
    mailboxes: Arc<Mailboxes>,
    jobs: Arc<Jobs>,
    http: reqwest::Client,
    links: Mutex<HashMap<AccountId, Arc<BotLink>>>,
    /// The queues that have a task, and whether more events came since that task last read its
    /// queue.
    running: Mutex<HashMap<ForwardQueue, bool>>,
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
    pub(crate) fn new(
        runtime: Arc<Runtime>,
        registry: Arc<Registry>,
        cluster: Arc<Cluster>,
        mailboxes: Arc<Mailboxes>,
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
            mailboxes,
            jobs,
            http,
            links: Mutex::default(),
            running: Mutex::default(),
        })
    }

    /// Sends an event to the bot again. `None` if the account has no such event, or no bot now.
    pub async fn replay(
        self: &Arc<Self>,
        account: &AccountId,
        id: i64,
    ) -> Result<Option<Forward>, StoreError> {
        if !self
            .registry
            .account(account)
            .is_some_and(|it| matches!(it.options.responder, ResponderSettings::Bot { .. }))
        {
            return Ok(None);
        }
        let event = self.runtime.store.replay_forward(account, id).await?;
        if let Some(event) = &event {
            self.drain(ForwardQueue {
                account: account.clone(),
                conversation: event.conversation,
                traffic: Traffic::Messages,
            });
        }
        Ok(event)
    }

    /// Makes sure that a task is emptying the queue, on whichever node drives its account.
    pub fn drain(self: &Arc<Self>, queue: ForwardQueue) {
        let Some(account) = self.registry.account(&queue.account) else { return };
        let (ResponderSettings::Bot { url, burst, .. }, Some(meta)) =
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
            let bot = Bot { burst: *burst, account: account.clone(), meta, lease, url, link };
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
}
