//! Advances that are paid by wallet.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{NoticeKind, Order, OrderStatus};
use crate::Timestamp;

/// Each open attempt is polled, so their number is bounded.
const MOST_ATTEMPTS: usize = 120;
const MOST_ATTEMPTS_IN_AN_HOUR: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wallet {
    Khalti,
    Esewa,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
        let is_recent =
            |it: &&Attempt| attempt.started_at.since(it.started_at) < Duration::from_hours(1);
        let has_room = self.attempts.len() < MOST_ATTEMPTS
            && self.attempts.iter().filter(is_recent).count() < MOST_ATTEMPTS_IN_AN_HOUR;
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
        let notice = match is_owed || self.may_be_marked_already(amount) {
            true => NoticeKind::Paid(amount),
            false => NoticeKind::Overpaid(amount),
        };
        self.add_notice(now, notice);
        let attempt = &mut self.attempts[at];
        (attempt.state, attempt.reference) =
            (if is_owed { AttemptState::Paid } else { AttemptState::Surplus }, reference);
        Some(attempt.clone())
    }

    /// Whether the owner has marked as much by hand, perhaps from a screenshot of this very payment.
    pub fn may_be_marked_already(&self, amount: u64) -> bool {
        let counted = self.attempts.iter().filter(|it| it.state == AttemptState::Paid);
        self.status != OrderStatus::Cancelled
            && self.paid >= amount + counted.map(|it| it.amount).sum::<u64>()
    }

    /// A payment that was not owed, unless it is the one that the owner has marked by hand.
    pub fn payment_in_doubt(&self) -> Option<&Attempt> {
        let mut surplus = self.attempts.iter().filter(|it| it.state == AttemptState::Surplus);
        surplus.find(|it| self.may_be_marked_already(it.amount))
    }

    /// The owner says that this payment is the one that they had marked by hand.
    pub fn match_with_marked(&mut self, id: &str) {
        if self.payment_in_doubt().is_some_and(|it| it.id == id) {
            let matched = self.attempts.iter_mut().filter(|it| it.id == id);
            matched.for_each(|it| it.state = AttemptState::Paid);
        }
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
    fn a_payment_that_the_owner_may_have_marked_promises_no_refund() {
        let mut order = with_attempts(&["a", "b"]).changed(NOW, None, Some(250)).unwrap();
        order.record_payment(NOW, "a", None);
        assert_eq!((order.notices[0].kind, order.refund_due()), (NoticeKind::Paid(250), 250));
        order.match_with_marked("a");
        assert_eq!((order.paid, order.refund_due()), (250, 0));

        order.record_payment(NOW, "b", None);
        order.match_with_marked("b");
        assert_eq!((order.notices[1].kind, order.refund_due()), (NoticeKind::Overpaid(250), 250));
    }

    #[test]
    fn a_customer_who_tries_too_often_can_try_again_in_an_hour() {
        let mut order = with_attempts(&["a"; MOST_ATTEMPTS_IN_AN_HOUR]);
        let next = order.attempts[0].clone();
        assert!(!order.add_attempt(next.clone()));
        assert!(order.add_attempt(Attempt { started_at: NOW + Duration::from_hours(1), ..next }));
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
