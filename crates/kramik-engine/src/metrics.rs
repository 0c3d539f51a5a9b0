//! Prometheus metrics. Labels come from fixed sets and account ids, so their number does not grow with customers.

use std::time::Duration;

use kramik_core::{AccountId, Channel};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

const BUCKETS_SECONDS: [f64; 14] =
    [0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.5, 5.0, 10.0, 30.0, 120.0, 3600.0];

type Labels = [(&'static str, &'static str); 2];

fn labels(channel: Channel, kind: &'static str) -> Labels {
    [("channel", channel.spec().name), ("kind", kind)]
}

pub(crate) struct Timings(Family<Labels, Histogram, fn() -> Histogram>);

impl Timings {
    fn registered(registry: &mut Registry, name: &str, help: &str) -> Self {
        let timings = Self(Family::new_with_constructor(|| Histogram::new(BUCKETS_SECONDS)));
        // An empty family is left out of the page, and a dashboard could not find it.
        drop(timings.0.get_or_create(&labels(Channel::Messenger, "text")));
        registry.register(name, help, timings.0.clone());
        timings
    }

    pub fn record(&self, channel: Channel, kind: &'static str, time: Duration) {
        self.0.get_or_create(&labels(channel, kind)).observe(time.as_secs_f64());
    }
}

pub(crate) struct Counts(Family<Labels, Counter>);

impl Counts {
    fn registered(registry: &mut Registry, name: &str, help: &str) -> Self {
        let counts = Self(Family::default());
        registry.register(name, help, counts.0.clone());
        counts
    }

    pub fn add(&self, channel: Channel, kind: &'static str) {
        self.0.get_or_create(&labels(channel, kind)).inc();
    }
}

#[derive(Default)]
pub(crate) struct AccountCounts(Family<[(&'static str, String); 2], Counter>);

impl AccountCounts {
    pub fn add(&self, account: &AccountId, kind: &str) {
        self.0.get_or_create(&[("account", account.to_string()), ("kind", kind.to_owned())]).inc();
    }
}

pub(crate) struct Metrics {
    registry: Registry,
    busy_conversations: Gauge,
    tasks: Gauge,
    forward_backlog: Family<[(&'static str, String); 1], Gauge>,
    pub by_account: AccountCounts,
    pub delivery: Timings,
    pub lane_wait: Timings,
    pub meta_answer: Timings,
    pub webhook_lag: Timings,
    pub typing: Timings,
    pub thinking: Timings,
    pub customer_wait: Timings,
    pub media_cache: Counts,
    pub releases: Counts,
    pub outcomes: Counts,
    pub events: Counts,
    pub uploads: Counts,
    pub turns: Counts,
    pub conversation_failures: Counts,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("kramik");
        let mut timings = |name, help| Timings::registered(&mut registry, name, help);
        let delivery = timings("delivery_seconds", "From queueing a message to its first receipt");
        let lane_wait =
            timings("lane_wait_seconds", "From queueing a message to the call that Meta accepted");
        let meta_answer = timings("meta_answer_seconds", "From a call to Meta's acceptance");
        let webhook_lag = timings(
            "webhook_lag_seconds",
            "From Meta's stamp on a customer's message to its webhook",
        );
        let typing = timings(
            "typing_seconds",
            "From a webhook to Meta's acceptance of the typing indicator",
        );
        let thinking = timings("thinking_seconds", "From a webhook to queueing its reply");
        let customer_wait = timings(
            "customer_wait_seconds",
            "From a customer's message to the first receipt for its reply",
        );
        let mut counts = |name, help| Counts::registered(&mut registry, name, help);
        let media_cache =
            counts("media_cache", "Messages with media, by whether it was uploaded ahead");
        let releases = counts("releases", "Messages, by what let them leave");
        let outcomes = counts(
            "outcomes",
            "Messages accepted, dropped, resent without proof, or seen doubled or overtaking",
        );
        let events = counts("events", "Webhook events that were stored, duplicate or ignored");
        let uploads = counts("uploads", "Media uploaded to Meta");
        let turns = counts("turns", "The shop's turns, by who answered");
        let conversation_failures = counts(
            "conversation_failures",
            "Times that a conversation stopped on a panic or on data that cannot be used",
        );
        let (by_account, forward_backlog) = (AccountCounts::default(), Family::default());
        let help = "Each account's messages: received, accepted, dropped, forwarded or parked";
        registry.register("account_messages", help, by_account.0.clone());
        registry.register(
            "forward_backlog",
            "Events that wait for each account's bot",
            forward_backlog.clone(),
        );
        let mut gauge = |name, help| {
            let gauge = Gauge::default();
            registry.register(name, help, gauge.clone());
            gauge
        };
        Self {
            busy_conversations: gauge(
                "busy_conversations",
                "Conversations that are held in memory",
            ),
            tasks: gauge("tasks", "Tasks of every kind, one for each connection among them"),
            registry,
            by_account,
            forward_backlog,
            delivery,
            lane_wait,
            meta_answer,
            webhook_lag,
            typing,
            thinking,
            customer_wait,
            media_cache,
            releases,
            outcomes,
            events,
            uploads,
            turns,
            conversation_failures,
        }
    }

    /// The metrics in the OpenMetrics text format.
    pub fn page(&self, busy_conversations: usize, backlogs: Vec<(AccountId, usize)>) -> String {
        self.forward_backlog.clear();
        for (account, count) in backlogs {
            self.forward_backlog
                .get_or_create(&[("account", account.to_string())])
                .set(count as i64);
        }
        let tasks = tokio::runtime::Handle::current().metrics().num_alive_tasks();
        self.tasks.set(tasks as i64);
        self.busy_conversations.set(busy_conversations as i64);
        let mut page = String::new();
        prometheus_client::encoding::text::encode(&mut page, &self.registry)
            .expect("writing to a string cannot fail");
        page
    }
}
