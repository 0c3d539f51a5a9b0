//! Advances that are paid by wallet.

use serde::{Deserialize, Serialize};

use super::{NoticeKind, Order, OrderStatus};
use crate::Timestamp;

/// Each open attempt is polled, so their number is bounded.
const MOST_ATTEMPTS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wallet {
    Khalti,
    Esewa,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub wallet: Wallet,
    /// Khalti's `pidx`, or the `transaction_uuid` that eSewa was given.
    pub id: String,
    pub amount: u64,
    pub started_at: Timestamp,
    pub state: AttemptState,
    /// The wallet's own id for the payment, by which the owner finds it there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptState {
    Open,
    /// The wallet says that it was not paid, and will not be.
    Closed,
    /// It counts in the order's `paid`.
    Paid,
    /// It was paid, though nothing was owed.
    Surplus,
    /// The owner has given the money back.
    Refunded,
}

impl Wallet {
    pub fn name(self) -> &'static str {
        match self {
            Self::Khalti => "Khalti",
            Self::Esewa => "eSewa",
        }
    }
}

impl Attempt {
    pub fn was_paid(&self) -> bool {
        !matches!(self.state, AttemptState::Open | AttemptState::Closed)
    }
}

impl Order {
    /// What the customer can pay ahead now.
    pub fn advance_due(&self) -> u64 {
        if self.status.can_be_cancelled() { self.advance.saturating_sub(self.paid) } else { 0 }
    }

    /// Returns false if the order has no room for another attempt.
    pub fn add_attempt(&mut self, attempt: Attempt) -> bool {
        if self.attempts.len() >= MOST_ATTEMPTS {
            self.attempts.retain(|it| it.state != AttemptState::Closed);
        }
        let has_room = self.attempts.len() < MOST_ATTEMPTS;
        self.attempts.extend(has_room.then_some(attempt));
        has_room
    }

    pub fn close_attempt(&mut self, id: &str) {
        let open =
            self.attempts.iter_mut().filter(|it| it.id == id && it.state == AttemptState::Open);
        open.for_each(|it| it.state = AttemptState::Closed);
    }

    /// Records an attempt that its wallet says is paid. Returns it, unless that was known already.
    pub fn record_payment(
        &mut self,
        now: Timestamp,
        id: &str,
        reference: Option<String>,
    ) -> Option<Attempt> {
        let at = self.attempts.iter().position(|it| it.id == id && !it.was_paid())?;
        let amount = self.attempts[at].amount;
        let is_owed = self.status != OrderStatus::Cancelled
            && self.paid < self.advance
            && amount <= self.to_collect();
        if is_owed {
            *self = self.changed(now, None, Some(self.paid + amount)).ok()?;
        }
        self.add_notice(
            now,
            if is_owed { NoticeKind::Paid(amount) } else { NoticeKind::Overpaid(amount) },
        );
        let attempt = &mut self.attempts[at];
        (attempt.state, attempt.reference) =
            (if is_owed { AttemptState::Paid } else { AttemptState::Surplus }, reference);
        Some(attempt.clone())
    }

    /// Whether the owner should give this payment back. A returned parcel's advance is the owner's to keep.
    pub fn owes_refund(&self, attempt: &Attempt) -> bool {
        let is_void = self.status == OrderStatus::Cancelled && self.returned.is_none();
        attempt.state == AttemptState::Surplus || attempt.state == AttemptState::Paid && is_void
    }

    pub fn refund_due(&self) -> u64 {
        self.attempts.iter().filter(|it| self.owes_refund(it)).map(|it| it.amount).sum()
    }

    pub fn mark_refunded(&mut self) {
        for at in 0..self.attempts.len() {
            if self.owes_refund(&self.attempts[at]) {
                let attempt = &mut self.attempts[at];
                if std::mem::replace(&mut attempt.state, AttemptState::Refunded)
                    == AttemptState::Paid
                {
                    self.paid = self.paid.saturating_sub(attempt.amount);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::from_seconds(1_800_000_000);

    fn with_attempts(ids: &[&str]) -> Order {
        let attempt = |id: &&str| Attempt {
            wallet: Wallet::Khalti,
            id: id.to_string(),
            amount: 250,
            started_at: NOW,
            state: AttemptState::Open,
            reference: None,
        };
        Order {
            status: OrderStatus::AwaitingAdvance,
            total: 1000,
            advance: 250,
            attempts: ids.iter().map(attempt).collect(),
            ..Order::default()
        }
    }

    #[test]
    fn a_payment_counts_once_and_a_second_one_is_to_be_refunded() {
        let mut order = with_attempts(&["a", "b"]);
        let recorded = ["a", "a", "b", "c"].map(|id| order.record_payment(NOW, id, None).is_some());
        assert_eq!(recorded, [true, false, true, false]);
        assert_eq!(
            (order.status, order.paid, order.refund_due(), order.notices.len()),
            (OrderStatus::Placed, 250, 250, 2)
        );
        order.mark_refunded();
        assert_eq!((order.paid, order.refund_due()), (250, 0));
    }

    #[test]
    fn a_payment_for_a_cancelled_order_is_to_be_refunded_whichever_came_first() {
        let mut order = with_attempts(&["a", "b"]);
        order.record_payment(NOW, "a", None);
        order.status = OrderStatus::Cancelled;
        order.record_payment(NOW, "b", None);
        assert_eq!((order.status, order.refund_due()), (OrderStatus::Cancelled, 500));
    }
}
