//! The model under its lock, the clock, and the wake-ups that follow each change.

use std::collections::HashMap;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::StartError;
use crate::{ControlError, Millis, Model, Screen, Setup};

const FETCHES_AT_ONCE: usize = 256;

type ScreenKey = (String, String);

pub(super) struct Shared {
    model: Mutex<Model>,
    /// One channel for each watched screen, so that a change wakes only those who care.
    watchers: Mutex<HashMap<ScreenKey, watch::Sender<()>>>,
    webhook: Mutex<Option<Url>>,
    /// By the id of an account that has one of its own.
    pub own_webhooks: HashMap<String, Url>,
    started: Instant,
    /// The simulator's time at `started`. Counting from there keeps it from ever running backwards.
    epoch_ms: AtomicI64,
    pub client: reqwest::Client,
    pub fetch_slots: Semaphore,
    pub wake_pump: Notify,
    pub stopping: CancellationToken,
}

impl Shared {
    pub fn new(setup: Setup) -> Result<Self, StartError> {
        // reqwest is built without a TLS provider of its own. A second install is refused, harmlessly.
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds far faster"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().user_agent("kramik-sim").build();
        let own_webhooks = setup.accounts.iter().filter_map(|account| {
            Some(webhook_url(account.webhook.as_ref()?).map(|url| (account.id.clone(), url)))
        });
        Ok(Self {
            own_webhooks: own_webhooks.collect::<Result<_, _>>()?,
            webhook: Mutex::new(setup.webhook.as_deref().map(webhook_url).transpose()?),
            model: Mutex::new(Model::new(setup)),
            watchers: Mutex::default(),
            started: Instant::now(),
            epoch_ms: jiff::Timestamp::now().as_millisecond().into(),
            client: client.map_err(StartError::Client)?,
            fetch_slots: Semaphore::new(FETCHES_AT_ONCE),
            wake_pump: Notify::new(),
            stopping: CancellationToken::new(),
        })
    }

    pub fn now(&self) -> Millis {
        self.epoch_ms.load(Ordering::Relaxed) + self.started.elapsed().as_millis() as Millis
    }

    pub fn skip_ahead(&self, ms: u32) {
        self.epoch_ms.fetch_add(ms.into(), Ordering::Relaxed);
        self.wake_pump.notify_one();
    }

    pub async fn sleep_until(&self, at: Millis) {
        if let Ok(wait_ms @ 1..) = u64::try_from(at - self.now()) {
            tokio::time::sleep(Duration::from_millis(wait_ms)).await;
        }
    }

    pub fn webhook(&self) -> Option<Url> {
        self.webhook.lock().clone()
    }

    pub fn set_webhook(&self, url: &str) -> Result<(), ControlError> {
        *self.webhook.lock() = Some(webhook_url(url)?);
        self.model.lock().set_callback_url(url);
        self.wake_pump.notify_one();
        Ok(())
    }

    pub fn read<T>(&self, look: impl FnOnce(&Model) -> T) -> T {
        look(&self.model.lock())
    }

    /// Changes the model. Wakes the watchers of each screen that changed, and the pump if something
    /// is now due sooner than it expects.
    pub fn change<T>(&self, action: impl FnOnce(&mut Model, Millis) -> T) -> T {
        let mut model = self.model.lock();
        let due_before = model.next_due().unwrap_or(Millis::MAX);
        let result = action(&mut model, self.now());
        if model.next_due().is_some_and(|due| due < due_before) {
            self.wake_pump.notify_one();
        }
        let changed = model.take_changed_screens();
        drop(model);

        let watchers = self.watchers.lock();
        for watcher in changed.iter().filter_map(|screen| watchers.get(screen)) {
            watcher.send_replace(());
        }
        result
    }

    pub async fn wait_for(
        &self,
        account: &str,
        customer: &str,
        mut is_ready: impl FnMut(&Screen) -> bool,
    ) -> Screen {
        // Watching starts before the first look, so that no change can fall between the two.
        let key = (account.to_owned(), customer.to_owned());
        let changes = self.watchers.lock().entry(key.clone()).or_default().subscribe();
        let mut watch = Watch { shared: self, key, changes };
        loop {
            let ready = self.read(|model| {
                Some(model.screen(account, customer)).filter(|screen| is_ready(screen)).cloned()
            });
            if let Some(screen) = ready {
                return screen;
            }
            watch.changes.changed().await.expect("a sender outlives its last watcher");
        }
    }
}

/// Removes a screen's channel when its last watcher leaves, even by cancellation.
struct Watch<'a> {
    shared: &'a Shared,
    key: ScreenKey,
    changes: watch::Receiver<()>,
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut watchers = self.shared.watchers.lock();
        // The receiver must go while the lock is held, or two leavers could each count the other.
        drop(std::mem::replace(&mut self.changes, watch::channel(()).1));
        if watchers.get(&self.key).is_some_and(|sender| sender.receiver_count() == 0) {
            watchers.remove(&self.key);
        }
    }
}

fn webhook_url(text: &str) -> Result<Url, ControlError> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or(ControlError::Invalid("the webhook must be an http:// or https:// URL"))
}
