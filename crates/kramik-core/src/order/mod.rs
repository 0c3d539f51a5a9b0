//! The record of an order. It keeps the names and prices of the moment, whatever the catalogue
//! says later. Amounts are in hundredths of the currency.
//!
//! These types are stored as JSON. A new field needs a default, and a name never changes.

mod notice;
mod payment;
mod shipment;

pub use notice::{Notice, NoticeKind, NoticeState};
pub use payment::{Attempt, AttemptState, Wallet};
use serde::{Deserialize, Serialize};
pub use shipment::{Booking, NCM, Progress, Return, Shipment};

use crate::Timestamp;

pub const FIRST_ORDER_NUMBER: u32 = 101;

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Order {
    pub shop: String,
    /// Counts up within the shop.
    pub number: u32,
    pub status: OrderStatus,
    pub currency: String,
    pub items: Vec<OrderItem>,
    pub delivery_charge: u64,
    /// The items and the delivery charge.
    pub total: u64,
    /// The part of the total that must be paid before dispatch.
    pub advance: u64,
    /// What the owner has seen arrive, or a wallet has vouched for. Nothing that a customer says or sends changes it.
    pub paid: u64,
    pub name: String,
    /// Ten ASCII digits.
    pub phone: String,
    pub other_phone: Option<String>,
    /// As the customer typed it.
    pub address: String,
    /// The town or neighbourhood that was recognised in the address.
    pub place: Option<String>,
    pub district: Option<String>,
    pub delivery_days: Option<String>,
    pub note: Option<String>,
    pub placed_at: Timestamp,
    /// When the status last changed.
    pub updated_at: Timestamp,
    pub exported_at: Option<Timestamp>,
    /// The customer collects the order from the shop.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_pickup: bool,
    /// The shop wrote the order down, in the console or by API.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_manual: bool,
    /// The status before the latest change, and since when it had held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_status: Option<(OrderStatus, Timestamp)>,
    /// The customer's tries at paying by wallet, the oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shipment: Option<Box<Shipment>>,
    /// The parcel came back to the shop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Return>,
    /// What the customer has been told, or is to be told, the oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct OrderItem {
    pub product: String,
    /// The variant's key within its product.
    pub variant: String,
    pub name: String,
    /// The variant's options, such as `Black L`.
    pub label: String,
    pub sku: Option<String>,
    pub quantity: u32,
    pub unit_price: u64,
    /// `None` where the shop does not count stock, or sells past zero.
    pub sheet_stock: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OrderStatus {
    AwaitingAdvance,
    /// The customer said yes. The shop has yet to call and confirm.
    #[default]
    Placed,
    Confirmed,
    Dispatched,
    Delivered,
    Cancelled,
}

impl OrderStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::AwaitingAdvance => "awaiting_advance",
            Self::Placed => "placed",
            Self::Confirmed => "confirmed",
            Self::Dispatched => "dispatched",
            Self::Delivered => "delivered",
            Self::Cancelled => "cancelled",
        }
    }

    pub fn can_be_cancelled(self) -> bool {
        matches!(self, Self::AwaitingAdvance | Self::Placed | Self::Confirmed)
    }
}

/// A change to the stored orders, made together with the turn that causes it.
#[derive(Clone, Debug)]
pub enum OrderWrite {
    /// A conflict if the order's number is taken or its stock is gone.
    Place(Box<Order>),
    /// A conflict unless the order still stands as `from`. Cancelling gives its stock back.
    Change { from: Box<Order>, to: Box<Order> },
}

impl Order {
    /// What the courier must collect.
    pub fn to_collect(&self) -> u64 {
        self.total.saturating_sub(self.paid)
    }

    /// The sale without its buyer.
    pub fn without_customer(self) -> Self {
        let (name, phone, address) = Default::default();
        // A courier's refusal can quote what it refuses.
        let shipment = self.shipment.filter(|it| !matches!(it.booking, Booking::Refused { .. }));
        Self {
            name,
            phone,
            address,
            other_phone: None,
            place: None,
            note: None,
            shipment,
            notices: Vec::new(),
            ..self
        }
    }

    pub fn has_customer(&self) -> bool {
        !self.phone.is_empty()
    }

    /// The items in a line, such as `Fleece Hoodie (Black L) x 2`.
    pub fn contents(&self) -> String {
        let line = |OrderItem { name, label, quantity, .. }: &OrderItem| match label.as_str() {
            "" => format!("{name} x {quantity}"),
            label => format!("{name} ({label}) x {quantity}"),
        };
        self.items.iter().map(line).collect::<Vec<_>>().join(", ")
    }

    /// The order after the owner's change, or why it cannot be made.
    pub fn changed(
        &self,
        now: Timestamp,
        status: Option<OrderStatus>,
        paid: Option<u64>,
    ) -> Result<Self, &'static str> {
        let paid = paid.unwrap_or(self.paid);
        let status = status.unwrap_or(match self.status {
            OrderStatus::AwaitingAdvance if paid >= self.advance => OrderStatus::Placed,
            OrderStatus::Placed if paid < self.advance.min(self.paid) => {
                OrderStatus::AwaitingAdvance
            }
            unchanged => unchanged,
        });
        if paid > self.total {
            return Err("more cannot be paid than the order's total");
        }
        if self.status == OrderStatus::Cancelled && status != self.status {
            return Err("a cancelled order stays cancelled, since its stock is on sale again");
        }
        let mut order = Self { paid, ..self.clone() };
        if status != self.status {
            // A status that follows from a payment is put right by correcting the payment.
            order.previous_status = (paid == self.paid).then_some((self.status, self.updated_at));
            (order.status, order.updated_at) = (status, now);
        }
        Ok(order)
    }

    /// The order with the status that it had before its latest change.
    pub fn undone(&self) -> Option<Self> {
        let (status, updated_at) = self.previous_status?;
        let returned = self.returned.map(|it| Return { is_restocked: None, ..it });
        let mut order =
            Self { status, updated_at, previous_status: None, returned, ..self.clone() };
        order.withdraw_notice_of(self.status);
        Some(order)
    }

    /// The items whose stock the order holds.
    pub fn held_items(&self) -> &[OrderItem] {
        let is_written_off = self.returned.is_some_and(|it| it.is_restocked == Some(false));
        if self.status == OrderStatus::Cancelled && !is_written_off { &[] } else { &self.items }
    }
}

/// How much of one variant has been ordered since the sheet last gave a new figure for it.
///
/// A changed figure is the owner's fresh count, so what was taken before it no longer applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Taken {
    pub product: String,
    pub variant: String,
    pub sheet_stock: u32,
    pub quantity: u32,
}
