//! Keeps the model up with the clock, and posts its webhooks.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use url::Url;

use super::shared::Shared;
use crate::{HOUR_MS, Webhook};

const POSTS_AT_ONCE: usize = 256;
/// Beyond this many waiting to be posted, new webhooks are dropped.
const WAITING_MAX: usize = 200_000;
const ANSWER_WITHIN: Duration = Duration::from_secs(5);

pub(super) async fn run(shared: Arc<Shared>) {
    let mut queue = Queue::default();
    let mut posts = JoinSet::new();
    loop {
        let (webhooks, due) = shared.change(|model, now| (model.poll(now), model.next_due()));
        webhooks.into_iter().for_each(|webhook| queue.add(webhook));
        if let Some(url) = shared.webhook() {
            while posts.len() < POSTS_AT_ONCE
                && let Some(webhook) = queue.take()
            {
                let url = shared.own_webhooks.get(&webhook.account).unwrap_or(&url);
                posts.spawn(post(shared.clone(), url.clone(), webhook));
            }
        }
        tokio::select! {
            () = shared.stopping.cancelled() => return,
            () = shared.wake_pump.notified() => {}
            () = shared.sleep_until(due.unwrap_or(shared.now() + HOUR_MS)) => {}
            Some(Ok((webhook, taken))) = posts.join_next() => {
                queue.finish(&webhook);
                if !taken {
                    shared.change(|model, now| model.webhook_failed(now, webhook));
                }
            }
        }
    }
}

/// Returns the webhook, and whether the bot took it.
async fn post(shared: Arc<Shared>, url: Url, webhook: Webhook) -> (Webhook, bool) {
    let mut request = shared.client.post(url).header("content-type", "application/json");
    for (name, value) in webhook.signature_headers() {
        request = request.header(name, value);
    }
    let Ok(mut response) = request.body(webhook.body.clone()).timeout(ANSWER_WITHIN).send().await
    else {
        return (webhook, false);
    };
    // The connection is reused only once its body has been read.
    while let Ok(Some(_)) = response.chunk().await {}
    (webhook, response.status() == reqwest::StatusCode::OK)
}

/// Webhooks that are due. One customer's own actions are posted one at a time, because parallel
/// connections would otherwise reorder what the model had in order.
#[derive(Default)]
struct Queue {
    ready: VecDeque<Webhook>,
    /// For each customer with a webhook in `ready` or being posted, their later webhooks.
    behind: HashMap<(String, String), VecDeque<Webhook>>,
    waiting: usize,
}

impl Queue {
    fn add(&mut self, webhook: Webhook) {
        if self.waiting >= WAITING_MAX {
            return;
        }
        self.waiting += 1;
        if !webhook.kind.is_signal() {
            match self.behind.entry(customer_of(&webhook)) {
                Entry::Occupied(mut line) => return line.get_mut().push_back(webhook),
                Entry::Vacant(line) => line.insert(VecDeque::new()),
            };
        }
        self.ready.push_back(webhook);
    }

    fn take(&mut self) -> Option<Webhook> {
        self.ready.pop_front().inspect(|_| self.waiting -= 1)
    }

    fn finish(&mut self, webhook: &Webhook) {
        if !webhook.kind.is_signal()
            && let Entry::Occupied(mut line) = self.behind.entry(customer_of(webhook))
        {
            match line.get_mut().pop_front() {
                Some(next) => self.ready.push_back(next),
                None => drop(line.remove()),
            }
        }
    }
}

fn customer_of(webhook: &Webhook) -> (String, String) {
    (webhook.account.clone(), webhook.customer.clone())
}
