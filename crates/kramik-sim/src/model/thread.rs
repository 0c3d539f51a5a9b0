//! One customer's conversation with one account.

use std::collections::VecDeque;

use crate::{Author, Bubble, DAY_MS, Millis, Screen};

/// The Conversations API gives details of this many messages.
pub(super) const HISTORY_LISTED: usize = 20;
/// More than is listed, since the newest may not have been processed yet.
const HISTORY_MAX: usize = 3 * HISTORY_LISTED;

pub(super) struct Thread {
    pub account: usize,
    pub customer: String,
    pub screen: Screen,
    /// Whether the model's list of changed screens already names this one.
    pub changed: bool,
    /// When the customer last did something that opens the messaging window.
    pub window_opened_at: Option<Millis>,
    pub last_sent_at: Option<Millis>,
    /// When the webhook for the customer's last action is due; the next does not overtake it.
    pub last_inbound_due: Millis,
    pub typing_until: Millis,
    pub offline_until: Option<Millis>,
    /// Messages that wait for the phone to come back.
    pub held: Vec<Bubble>,
    pub history: VecDeque<Record>,
    /// Another app that owns the thread, and when it took it.
    pub other_owner: Option<(u64, Millis)>,
    /// Whether this WhatsApp customer keeps the chat open. Drawn with the first message to them.
    pub chat_open: Option<bool>,
    /// How far ahead the messages sent so far have used up WhatsApp's limit for one customer.
    pub pair_quota_used_until: Millis,
}

/// A message as the Conversations API knows it.
pub(super) struct Record {
    pub message_id: String,
    pub text: String,
    pub from_customer: bool,
    pub timestamp: Millis,
}

impl Thread {
    pub fn new(account: usize, customer: &str) -> Self {
        Self {
            account,
            customer: customer.into(),
            screen: Screen::default(),
            changed: false,
            window_opened_at: None,
            last_sent_at: None,
            last_inbound_due: Millis::MIN,
            typing_until: Millis::MIN,
            offline_until: None,
            held: Vec::new(),
            history: VecDeque::new(),
            other_owner: None,
            chat_open: None,
            pair_quota_used_until: Millis::MIN,
        }
    }

    pub fn record(&mut self, bubble: &Bubble) {
        let place = self.history.partition_point(|record| record.timestamp <= bubble.timestamp);
        let record = Record {
            message_id: bubble.message_id.clone(),
            text: bubble.text.clone().unwrap_or_default(),
            from_customer: bubble.author == Author::Customer,
            timestamp: bubble.timestamp,
        };
        self.history.insert(place, record);
        if self.history.len() > HISTORY_MAX {
            self.history.pop_front();
        }
    }

    /// The other app that owns the thread. A day without activity ends its hold.
    pub fn owner_at(&self, now: Millis) -> Option<u64> {
        let (app, taken_at) = self.other_owner?;
        let active_at = self.history.back().map_or(taken_at, |last| last.timestamp.max(taken_at));
        (now - active_at < DAY_MS).then_some(app)
    }
}
