//! News of an order for its customer.
//!
//! A notice is stored in its order by the change that causes it, and marked as sent by the commit
//! that queues its message. So it is told once, whatever crashes between the two.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Order, OrderStatus};
use crate::{ReplyId, Timestamp};

const STALE_AFTER: Duration = Duration::from_hours(3 * 24);

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub at: Timestamp,
    pub state: NoticeState,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    Status(OrderStatus),
    Paid(u64),
    /// A payment came that was not owed.
    Overpaid(u64),
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NoticeState {
    Due,
    /// The messaging window is closed, so it waits for the customer to write.
    Held,
    Sent {
        reply: ReplyId,
        by_template: bool,
    },
    /// It went stale, or its message failed.
    Dropped,
}

impl NoticeKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Status(status) => status.name(),
            Self::Paid(_) => "paid",
            Self::Overpaid(_) => "overpaid",
        }
    }
}

impl Order {
    pub(super) fn add_notice(&mut self, now: Timestamp, kind: NoticeKind) {
        self.notices.push(Notice { kind, at: now, state: NoticeState::Due });
    }

    /// Has the customer told of the order's status, if it is news and they have not been told of it.
    pub fn tell_status(&mut self, now: Timestamp) {
        use OrderStatus::{Cancelled, Confirmed, Dispatched};
        let kind = NoticeKind::Status(self.status);
        let is_told =
            self.notices.iter().any(|it| it.kind == kind && it.state != NoticeState::Dropped);
        if matches!(self.status, Confirmed | Dispatched | Cancelled)
            && self.has_customer()
            && !is_told
        {
            self.add_notice(now, kind);
        }
    }

    /// Has the customer told of an order that the shop has written down for them.
    pub fn tell_placed(&mut self, now: Timestamp) {
        self.add_notice(now, NoticeKind::Status(OrderStatus::Placed));
    }

    pub fn was_told(&self, status: OrderStatus) -> bool {
        self.notices.iter().any(|it| {
            it.kind == NoticeKind::Status(status) && matches!(it.state, NoticeState::Sent { .. })
        })
    }

    pub(super) fn withdraw_notice_of(&mut self, status: OrderStatus) {
        self.notices.retain(|it| {
            it.kind != NoticeKind::Status(status) || matches!(it.state, NoticeState::Sent { .. })
        });
    }

    pub fn has_due_notice(&self) -> bool {
        self.notices.iter().any(|it| it.state == NoticeState::Due)
    }

    /// Whether the notice is too old to send, or was held while the order moved on.
    pub fn is_stale(&self, notice: &Notice, now: Timestamp) -> bool {
        let is_outdated =
            matches!(notice.kind, NoticeKind::Status(status) if status != self.status);
        now.since(notice.at) > STALE_AFTER || notice.state == NoticeState::Held && is_outdated
    }
}
