//! Watches the database, and tells a person once when it fails and once when it is back.
//!
//! While the database is away or damaged, every call fails alike. So the callers log those failures
//! only at debug level, and this logs their count.

use std::sync::Arc;
use std::time::{Duration, Instant};

use kramik_core::job::Alert;
use kramik_store::{Failures, Location, StoreError};

use crate::jobs::Jobs;
use crate::registry::Registry;
use crate::runtime::Runtime;

const CHECK_INTERVAL: Duration = Duration::from_secs(1);
/// How often to look for damage while no call fails.
const LOOK_INTERVAL: Duration = Duration::from_secs(10);
const LOG_INTERVAL: Duration = Duration::from_mins(1);
/// A shorter outage, such as a restart of PostgreSQL, wakes nobody.
const OUTAGE_BEFORE_ALERT: Duration = Duration::from_secs(2);
/// A nearly full disk fails by fits, which must not count as one outage after another.
const HEALTHY_BEFORE_ALL_CLEAR: Duration = Duration::from_secs(5);
/// A larger file takes too long to be read whole at every start.
const MOST_BYTES_CHECKED_AT_START: u64 = 256_000_000;
/// After reading the whole database, wait this many times as long before doing it again.
const REST_AFTER_PAGE_CHECK: u32 = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Healthy,
    Unavailable,
    Damaged,
}

/// Decides which changes of state are news.
#[derive(Default)]
struct Announcer {
    announced: State,
    /// Since when the state has differed from the announced one.
    differs_since: Option<Instant>,
}

impl Announcer {
    fn is_news(&mut self, now: Instant, state: State) -> bool {
        let must_last = match (self.announced, state) {
            (before, _) if before == state => None,
            (State::Damaged, State::Unavailable) => None,
            (_, State::Damaged) => Some(Duration::ZERO),
            (_, State::Unavailable) => Some(OUTAGE_BEFORE_ALERT),
            (_, State::Healthy) => Some(HEALTHY_BEFORE_ALL_CLEAR),
        };
        self.differs_since = must_last.and(self.differs_since.or(Some(now)));
        let is_news =
            must_last.zip(self.differs_since).is_some_and(|(it, since)| now - since >= it);
        if is_news {
            *self = Self { announced: state, differs_since: None };
        }
        is_news
    }
}

pub(crate) struct DatabaseMonitor {
    pub runtime: Arc<Runtime>,
    pub registry: Arc<Registry>,
    pub jobs: Arc<Jobs>,
}

impl DatabaseMonitor {
    pub async fn run(self) {
        tokio::join!(self.watch(), self.check_pages());
    }

    async fn watch(&self) {
        let (store, mut announcer) = (&self.runtime.store, Announcer::default());
        let (mut look_at, mut log_at) = (Instant::now() + LOOK_INTERVAL, Instant::now());
        let (mut unlogged, mut was_damaged) = (None::<Failures>, false);
        loop {
            let failures = store.take_failures();
            let is_suspect = was_damaged
                || failures
                    .as_ref()
                    .is_some_and(|it| !matches!(it.latest, StoreError::Unavailable(_)));
            if is_suspect || Instant::now() >= look_at {
                store.look_for_damage().await;
                look_at = Instant::now() + LOOK_INTERVAL;
            }
            if let Some(Failures { count, latest }) = failures {
                let count = count + unlogged.map_or(0, |earlier| earlier.count);
                unlogged = Some(Failures { count, latest });
            }
            if let Some(Failures { count, latest }) = unlogged.take_if(|_| Instant::now() >= log_at)
            {
                tracing::warn!(count, "database calls have failed, the latest because {latest}");
                log_at = Instant::now() + LOG_INTERVAL;
            }
            let fault = store.check_health().await.err();
            let state = match fault {
                None => State::Healthy,
                Some(StoreError::Unavailable(_)) => State::Unavailable,
                Some(_) => State::Damaged,
            };
            was_damaged = state == State::Damaged;
            if announcer.is_news(Instant::now(), state) {
                self.announce(state, fault);
            }
            tokio::time::sleep(CHECK_INTERVAL).await;
        }
    }

    async fn check_pages(&self) {
        let store = &self.runtime.store;
        let mut is_owed = match store.location() {
            Location::Sqlite(path) => {
                path.metadata().is_ok_and(|file| file.len() <= MOST_BYTES_CHECKED_AT_START)
            }
            Location::Postgres(_) => false,
        };
        loop {
            let started = Instant::now();
            if std::mem::take(&mut is_owed) || store.needs_page_check() {
                store.check_pages().await;
            }
            tokio::time::sleep(CHECK_INTERVAL.max(started.elapsed() * REST_AFTER_PAGE_CHECK)).await;
        }
    }

    fn announce(&self, state: State, fault: Option<StoreError>) {
        let (kind, news, advice) = match state {
            State::Healthy => ("database_recovered", "Kramik's database works again.", ""),
            State::Unavailable => (
                "database_unavailable",
                "Kramik cannot use its database, so no customer is answered.",
                "Meta offers their messages again, and Kramik resumes by itself.",
            ),
            State::Damaged => (
                "database_damaged",
                "Kramik's database is damaged, so customers may go unanswered.",
                "Run `kramik doctor`, and mend it or use `kramik restore`.",
            ),
        };
        let text = fault.map_or(news.into(), |fault| format!("{news} {advice} Cause: {fault}"));
        tracing::warn!(kind, "{text}");
        let snapshot = self.registry.current();
        if snapshot.settings.alerts.is_some() {
            return self.jobs.post_unstored(&Alert { kind: kind.into(), text, ..Alert::default() });
        }
        // With no webhook for the operator, the owners are the only people who can be told.
        for shop in snapshot.shops.values().filter(|shop| shop.options().alerts.is_some()) {
            self.jobs.post_unstored(&Alert::for_owner(kind, &shop.id, news.into()));
        }
    }
}

#[test]
fn a_blip_is_no_news_and_an_outage_that_comes_by_fits_is_one() {
    let news = |seconds: &str| {
        let (start, mut announcer) = (Instant::now(), Announcer::default());
        let is_news = |&(second, letter): &(u64, char)| {
            let state = match letter {
                'u' => State::Unavailable,
                'd' => State::Damaged,
                _ => State::Healthy,
            };
            announcer.is_news(start + Duration::from_secs(second), state)
        };
        (0..).zip(seconds.chars()).filter(is_news).map(|(_, letter)| letter).collect::<String>()
    };
    assert_eq!(news(".uu..u.uu......"), "");
    assert_eq!(news(".uuuu...uuuu..u......"), "u.");
    assert_eq!(news("uuuduuuudd......"), "ud.");
}
