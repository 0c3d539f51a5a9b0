//! Short messages from one node to all the others, by LISTEN and NOTIFY.
//!
//! A node message can be lost, so it must only hasten what a query of the tables would also find.
//! Messages are sent apart from the writes that they announce, because PostgreSQL lets only one
//! transaction that notifies commit at a time. A payload is the sender's id, then a message a line.

use std::time::Duration;

use postgres::fallible_iterator::FallibleIterator;
use tokio::sync::{mpsc, oneshot};

use super::errors::store_error;
use super::pool::LazySession;
use super::{PostgresUrl, Session};
use crate::Result;
use crate::sql::{Sql, values};

/// Under PostgreSQL's 8,000 bytes, with room for the sender's id.
const LONGEST_PAYLOAD: usize = 7900;
const QUEUE_LENGTH: usize = 16_384;
const RECONNECT_WAIT: Duration = Duration::from_millis(200);
/// How long the listener waits for a message before it checks its connection.
const LISTEN_TIMEOUT: Duration = Duration::from_secs(1);
const TRIAL_WAIT: Duration = Duration::from_secs(2);
/// Installations in different schemas of one database must not get each other's messages.
const CHANNEL: &str = "'kramik_' || md5(current_schema())";

/// What a node's listener reports.
#[derive(Debug, PartialEq)]
pub enum NodeEvent {
    /// The listener has connected, or reconnected. Any earlier message may have been missed.
    Connected,
    Message(String),
}

enum Queued {
    Message(String),
    Flush(oneshot::Sender<()>),
}

/// The queue of a thread that packs waiting messages into as few notifications as it can.
pub(super) struct Outbox(mpsc::Sender<Queued>);

impl Outbox {
    pub fn start(url: &PostgresUrl, sender: &str) -> std::io::Result<Self> {
        let (outbox, mut queue) = mpsc::channel(QUEUE_LENGTH);
        let (mut connection, sender) = (LazySession::new(url), sender.to_owned());
        let notify = format!("SELECT pg_notify({CHANNEL}, ?1)");
        std::thread::Builder::new().name("kramik-notifier".into()).spawn(move || {
            let mut send = |lines: &mut String| {
                let payload = format!("{sender}{}", std::mem::take(lines));
                let _ =
                    connection.with_reconnect(|session| session.execute(&notify, values![payload]));
            };
            let (mut batch, mut lines) = (Vec::new(), String::new());
            while queue.blocking_recv_many(&mut batch, QUEUE_LENGTH) > 0 {
                let mut flushes = Vec::new();
                for queued in batch.drain(..) {
                    match queued {
                        Queued::Message(message) => {
                            if lines.len() + message.len() >= LONGEST_PAYLOAD {
                                send(&mut lines);
                            }
                            lines.extend(["\n", &message]);
                        }
                        Queued::Flush(waiter) => flushes.push(waiter),
                    }
                }
                send(&mut lines);
                flushes.into_iter().for_each(|waiter| waiter.send(()).unwrap_or_default());
            }
        })?;
        Ok(Self(outbox))
    }

    pub fn push(&self, message: String) -> bool {
        message.len() < LONGEST_PAYLOAD && self.0.try_send(Queued::Message(message)).is_ok()
    }

    pub async fn flush(&self) {
        let (waiter, flushed) = oneshot::channel();
        if self.0.send(Queued::Flush(waiter)).await.is_ok() {
            let _ = flushed.await;
        }
    }
}

pub(super) fn start_listener(
    url: PostgresUrl,
    own_id: String,
) -> std::io::Result<mpsc::Receiver<NodeEvent>> {
    let (events, receiver) = mpsc::channel(QUEUE_LENGTH);
    std::thread::Builder::new().name("kramik-listener".into()).spawn(move || {
        while listen(&url, &own_id, &events).is_err() && !events.is_closed() {
            std::thread::sleep(RECONNECT_WAIT);
        }
    })?;
    Ok(receiver)
}

fn listen(url: &PostgresUrl, own_id: &str, events: &mpsc::Sender<NodeEvent>) -> Result<()> {
    let mut session = Session::connect(url)?;
    let channel: Option<String> =
        (&mut session as &mut dyn Sql).scalar(&format!("SELECT {CHANNEL}"), values![])?;
    session.script(&format!("LISTEN {}", channel.unwrap_or_default()))?;
    let _ = events.blocking_send(NodeEvent::Connected);
    while !events.is_closed() {
        let next = session.client.notifications().timeout_iter(LISTEN_TIMEOUT).next();
        let Some(notification) = next.map_err(|error| store_error(&error))? else {
            // A dead connection is silent too, and only a statement reveals it.
            session.script("")?;
            continue;
        };
        let mut lines = notification.payload().split('\n');
        if lines.next() != Some(own_id) {
            lines.for_each(|line| drop(events.blocking_send(NodeEvent::Message(line.to_owned()))));
        }
    }
    Ok(())
}

/// Whether a listening connection hears what another one announces. Behind a pooler that lends a
/// server connection for one transaction at a time, it does not. This blocks.
pub fn notifications_arrive(url: &PostgresUrl) -> Result<bool> {
    // Nothing is prepared here, since such a pooler can break prepared statements too.
    let channel = format!("kramik_trial_{:016x}", fastrand::u64(..));
    let (mut listener, mut sender) = (Session::connect(url)?, Session::connect(url)?);
    listener.script(&format!("LISTEN {channel}"))?;
    sender.script(&format!("NOTIFY {channel}"))?;
    let heard = listener.client.notifications().timeout_iter(TRIAL_WAIT).next();
    listener.script(&format!("UNLISTEN {channel}"))?;
    Ok(heard.map_err(|error| store_error(&error))?.is_some())
}
