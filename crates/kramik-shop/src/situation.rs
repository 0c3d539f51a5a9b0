//! What a turn knows of the world beyond its own state, and what it may do to it.

use kramik_commerce::StockLedger;
use kramik_core::Timestamp;
pub use kramik_core::lane::Visibility;
use kramik_core::order::Order;

#[derive(Clone, Copy, Debug)]
pub struct Situation<'a> {
    pub now: Timestamp,
    /// How the shop's last reply stood when the customer wrote.
    pub last_reply: Visibility,
    /// This chat's latest orders, the newest first. No other chat's are ever shown.
    pub orders: &'a [Order],
    pub ledger: &'a StockLedger,
}

impl<'a> Situation<'a> {
    /// A chat with no orders, in which everything sent has been seen.
    pub fn plain(now: Timestamp, ledger: &'a StockLedger) -> Self {
        Self { now, last_reply: Visibility::Seen, orders: &[], ledger }
    }
}

/// It takes effect together with the turn's state and reply, or not at all.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Its number must be [`StockLedger::next_order_number`].
    PlaceOrder(Box<Order>),
    CancelOrder {
        number: u32,
    },
    /// Alerts the owner. `reason` completes "A customer …", and holds none of the customer's words.
    CallOwner {
        reason: String,
    },
    /// The shop says no more in this chat until a person hands it back.
    HandOver,
}
