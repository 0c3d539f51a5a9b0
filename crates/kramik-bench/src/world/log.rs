//! What an observer outside the process saw, for measuring and checking a run.

use std::collections::BTreeMap;

use kramik_core::lane::Notice;
use kramik_core::message::Outgoing;
use kramik_core::{PartSeq, Timestamp};

use super::{COMMIT, Customer};

#[derive(Debug, Default)]
pub struct Log {
    /// Everything that the responder has meant to say.
    pub replies: Vec<(Customer, Outgoing)>,
    pub sends: Vec<Sent>,
    /// When the first and the latest webhook with a message of each customer came.
    pub heard: BTreeMap<Customer, (Timestamp, Timestamp)>,
    /// When a lane could first know of a message id from its echo.
    pub echoed: BTreeMap<String, Timestamp>,
    /// When the Conversations API told a lane of a message id.
    pub listed: Vec<(String, Timestamp)>,
    pub notices: Vec<(Customer, Notice)>,
    /// The customers for whom Meta refused a `typing_off`.
    pub typing_off_refused: Vec<Customer>,
    pub crashes: Vec<Timestamp>,
    /// When each conversation last stored a part as finished.
    pub finished: BTreeMap<Customer, Timestamp>,
    /// When each screen's typing dots last went out, or `None` while they are lit.
    pub dots_out: BTreeMap<Customer, Option<Timestamp>>,
}

/// A call that carried a message.
#[derive(Clone, Copy, Debug)]
pub struct Sent {
    pub customer: Customer,
    pub seq: PartSeq,
    /// When the lane decided on it, one commit before it left.
    pub at: Timestamp,
}

impl Log {
    pub(super) fn saw_dots(&mut self, now: Timestamp, customer: Customer, lit: bool) {
        if lit {
            self.dots_out.insert(customer, None);
        } else if let Some(out) = self.dots_out.get_mut(&customer) {
            out.get_or_insert(now);
        }
    }

    pub(super) fn crashed(&mut self, now: Timestamp) {
        self.crashes.push(now);
        // Unlike an echo, a listing is not stored until the lane has acted on it.
        self.listed.retain(|(_, at)| *at + COMMIT * 2 < now);
    }
}
