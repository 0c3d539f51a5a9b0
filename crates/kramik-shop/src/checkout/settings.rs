//! The owner's settings for payment, free delivery and reminders.

use kramik_commerce::Money;
use kramik_commerce::catalog::Photo;
use serde::Deserialize;

/// The `[shop.checkout]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CheckoutSettings {
    /// Delivery is free when the goods come to this much.
    #[serde(deserialize_with = "Money::deserialize_optional_major")]
    pub free_delivery_from: Option<Money>,
    /// The ways to pay other than cash. The first is offered for an advance.
    pub payment: Vec<PaymentMethod>,
    /// Whether an abandoned cart gets its one reminder.
    pub reminder: bool,
    pub reminder_after_minutes: u32,
}

impl Default for CheckoutSettings {
    fn default() -> Self {
        Self {
            free_delivery_from: None,
            payment: Vec::new(),
            reminder: true,
            reminder_after_minutes: 120,
        }
    }
}

/// One `[[shop.checkout.payment]]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PaymentMethod {
    /// As customers read it, such as `eSewa` or `Nabil Bank`.
    pub name: String,
    /// A URL, or a file in the shop's photo folder.
    #[serde(default)]
    pub qr: Option<String>,
    /// A wallet id or an account number.
    #[serde(default)]
    pub account: Option<String>,
}

impl PaymentMethod {
    pub(crate) fn photo(&self) -> Option<Photo> {
        self.qr.clone().map(|location| Photo { location, alt: None })
    }
}
