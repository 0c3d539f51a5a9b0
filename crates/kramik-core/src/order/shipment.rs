//! An order's parcel: its booking with a courier, its progress, and its return.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{NoticeKind, Order, OrderStatus};
use crate::Timestamp;

/// The one courier that Kramik books with, and follows.
pub const NCM: &str = "Nepal Can Move";

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Shipment {
    pub courier: String,
    pub booking: Booking,
    /// The courier's branch that delivers it.
    pub branch: Option<String>,
    pub tracking: Option<String>,
    /// The courier's latest word, as it gave it.
    pub status: Option<String>,
    /// What the courier was told to collect.
    pub to_collect: u64,
    pub started_at: Timestamp,
    /// The courier is asked for its status.
    pub is_followed: bool,
    pub is_coming_back: bool,
    /// The customer is not told when it leaves.
    pub is_quiet: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Booking {
    /// No call has left, so one is safe.
    #[default]
    Queued,
    /// Stored before the call leaves. Whoever finds it so after a crash must not call again.
    Calling,
    /// The courier may or may not have the parcel, and only the owner can find out.
    Unknown {
        cause: String,
    },
    /// Each reason is under the name of the courier's field, or under an empty name.
    Refused {
        reasons: BTreeMap<String, String>,
    },
    Booked,
}

#[derive(Clone, Copy, Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Return {
    pub at: Timestamp,
    /// `None` until the owner has decided. The order is cancelled then.
    pub is_restocked: Option<bool>,
}

/// What a courier's status means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// The shop still has the parcel, or the status is not one that is known.
    Waiting,
    OnItsWay,
    ComingBack,
    Delivered,
    Returned,
    /// The courier has dropped the booking.
    Cancelled,
}

impl Booking {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Queued | Self::Calling => "booking",
            Self::Unknown { .. } => "unknown",
            Self::Refused { .. } => "refused",
            Self::Booked => "booked",
        }
    }
}

impl Order {
    /// The shipment, unless the courier refused it.
    pub fn parcel(&self) -> Option<&Shipment> {
        self.shipment.as_deref().filter(|it| !matches!(it.booking, Booking::Refused { .. }))
    }

    /// What the courier was told to collect, if the order has changed since and can still be put right.
    pub fn outdated_collection(&self) -> Option<u64> {
        let is_over = matches!(self.status, OrderStatus::Delivered | OrderStatus::Cancelled);
        let parcel = self.parcel().filter(|it| it.booking != Booking::Queued)?;
        (parcel.to_collect != self.to_collect() && !is_over && self.returned.is_none())
            .then_some(parcel.to_collect)
    }

    /// Why no parcel can leave for this order, if so.
    pub fn why_unshippable(&self) -> Option<&'static str> {
        match self.status {
            _ if !self.has_customer() => Some("its customer's data is erased"),
            _ if self.is_pickup => Some("the customer picks it up"),
            OrderStatus::AwaitingAdvance => Some("its advance is still due"),
            OrderStatus::Cancelled => Some("it is cancelled"),
            OrderStatus::Delivered => Some("it is delivered"),
            _ if self.returned.is_some() => Some("it has come back"),
            _ => None,
        }
    }

    /// The status only ever moves forward, and a cancelled order stays cancelled.
    pub fn note_progress(&mut self, now: Timestamp, progress: Progress) {
        let Some(parcel) = &mut self.shipment else { return };
        parcel.is_coming_back |= progress == Progress::ComingBack;
        parcel.is_followed &= !matches!(progress, Progress::Delivered | Progress::Returned);
        let is_quiet = parcel.is_quiet;
        let next = match (progress, self.status) {
            (Progress::Returned, _) => return self.note_return(now),
            (Progress::Cancelled, _) => {
                let reasons = [(String::new(), "the courier has cancelled it".into())].into();
                (parcel.booking, parcel.is_followed) = (Booking::Refused { reasons }, false);
                return;
            }
            (Progress::Waiting, _) | (_, OrderStatus::Cancelled | OrderStatus::Delivered) => return,
            (Progress::Delivered, _) => OrderStatus::Delivered,
            (Progress::OnItsWay | Progress::ComingBack, _) => OrderStatus::Dispatched,
        };
        if next != self.status {
            (self.previous_status, self.status, self.updated_at) = (None, next, now);
        }
        if progress == Progress::OnItsWay
            && !is_quiet
            && self.notices.iter().all(|it| it.kind != NoticeKind::Status(next))
        {
            self.tell_status(now);
        }
    }

    /// The order counts as dispatched until the owner has said what becomes of its goods.
    pub fn note_return(&mut self, now: Timestamp) {
        let is_cancelled = self.status == OrderStatus::Cancelled;
        // Cancelling has put the goods back on sale already.
        self.returned.get_or_insert(Return { at: now, is_restocked: is_cancelled.then_some(true) });
        if !is_cancelled {
            (self.previous_status, self.status) = (None, OrderStatus::Dispatched);
        }
    }

    pub fn awaits_restocking(&self) -> bool {
        self.returned.is_some_and(|it| it.is_restocked.is_none())
            && self.status != OrderStatus::Cancelled
    }

    pub fn close_return(&mut self, now: Timestamp, restocks: bool) {
        if self.awaits_restocking() {
            self.returned = self.returned.map(|it| Return { is_restocked: Some(restocks), ..it });
            self.previous_status = Some((self.status, self.updated_at));
            (self.status, self.updated_at) = (OrderStatus::Cancelled, now);
        }
    }
}
