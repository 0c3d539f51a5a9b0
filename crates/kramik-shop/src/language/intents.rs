//! What a message can ask for, and what else it can signal.

use serde::{Deserialize, Serialize};

/// What a message asks for. The serialised names are a public promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Greeting,
    Thanks,
    Price,
    Availability,
    Photo,
    SizeChart,
    Browse,
    Delivery,
    Payment,
    Order,
    OrderStatus,
    Cancel,
    Returns,
    Location,
    Hours,
    Discount,
    Human,
    Other,
}

impl Intent {
    pub(crate) fn is_about_product(self) -> bool {
        matches!(self, Self::Price | Self::Availability | Self::Photo)
    }

    pub(crate) fn is_courtesy(self) -> bool {
        matches!(self, Self::Greeting | Self::Thanks)
    }
}

/// Something that affects the answer but is not an intent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Signal {
    Greets,
    /// A complaint or a claim, which only a person should answer.
    Complaint,
    AsksBot,
    /// Asks for the shop's number.
    Contact,
    Later,
    Declines,
    Bulk,
    /// Asks when something sold out comes back.
    Restock,
    /// Asks when "it" comes, which may be a parcel or new stock.
    When,
    /// Asks how many are left.
    Count,
    /// Asks about fabric, washing or the like.
    Detail,
    Cheap,
    /// Asks how the things just listed differ.
    Compare,
    /// Asks to see others than those just shown.
    Others,
    /// Only calls for attention, as "?" does.
    Nudge,
}
