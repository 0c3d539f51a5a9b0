//! What passed over the network during a run, and which faults were caused. Measurements and
//! checkers read this, and not what a conversation says of itself.

use std::collections::BTreeMap;

use kramik_core::lane::{Notice, PartState};
use kramik_core::send::SendError;
use kramik_core::{ReplyId, Timestamp};
use kramik_sim::{Downtime, WebhookKind};

use crate::Customer;

#[derive(Debug, Default)]
pub struct Log {
    pub sends: Vec<Sent>,
    /// Each webhook that was stored, without its duplicates.
    pub webhooks: Vec<Received>,
    /// When the first webhook with a message of each customer came.
    pub first_message_at: BTreeMap<Customer, Timestamp>,
    /// Each message id that the Conversations API listed, and when its answer came.
    pub listed: Vec<(String, Timestamp)>,
    /// When each upload that failed ended.
    pub failed_uploads: Vec<Timestamp>,
    /// When and how each waiting caller's connection ended.
    pub callers: BTreeMap<ReplyId, (Timestamp, CallerEnding)>,
    /// When each screen's typing indicator last went off, or `None` while it is on.
    pub typing_off_at: BTreeMap<Customer, Option<Timestamp>>,
    /// Crashes and moves of the lease. Each loses whatever was not committed.
    pub memory_lost_at: Vec<Timestamp>,
    /// The start and end of each crash, move of the lease, outage and dead token.
    pub disruptions: Vec<(Timestamp, Timestamp)>,
    /// Each outage at Meta, with its start. A later one cuts an earlier one short.
    pub meta_outages: Vec<(Timestamp, Downtime)>,
    pub conflicts: usize,
    pub delayed_commits: usize,
    /// What the operator would be told. Stories assert on these, and no checker relies on them.
    pub notices: Vec<(Customer, Notice)>,
}

/// A call that carried a message.
#[derive(Clone, Debug)]
pub struct Sent {
    pub customer: Customer,
    /// See [`label`](crate::label).
    pub label: String,
    pub at: Timestamp,
    /// How far the store had the conversation's inbox as read when the call left.
    pub stored_cursor: i64,
    pub ended_at: Timestamp,
    /// Success holds Meta's message id.
    pub result: Result<Option<String>, SendError>,
}

#[derive(Clone, Debug)]
pub struct Received {
    pub customer: Customer,
    pub kind: WebhookKind,
    /// The simulator's own record of the message that an echo, a receipt or a failure is about.
    pub reports_on: Option<String>,
    /// The webhook's place in the conversation's inbox.
    pub entry: i64,
    pub stored_at: Timestamp,
    /// No step of the conversation after this time can be unaware of the webhook.
    pub read_by: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallerEnding {
    HungUp,
    Told(PartState),
}

impl Log {
    pub(super) fn note_typing(&mut self, now: Timestamp, customer: Customer, is_on: bool) {
        if is_on {
            self.typing_off_at.insert(customer, None);
        } else if let Some(off_at) = self.typing_off_at.get_mut(&customer) {
            off_at.get_or_insert(now);
        }
    }
}
