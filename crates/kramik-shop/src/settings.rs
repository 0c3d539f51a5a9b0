//! What the owner tells the shop beyond the catalogue.

use kramik_core::order::Wallet;
use std::collections::BTreeMap;

use kramik_commerce::Money;
use kramik_commerce::catalog::Photo;
use serde::Deserialize;

use crate::Language;
use crate::services::WalletSettings;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShopInfo {
    pub location: Option<OwnerText>,
    pub hours: Option<OwnerText>,
    pub returns: Option<OwnerText>,
    /// Given to a customer who asks for the shop's number.
    pub contact: Option<OwnerText>,
    /// A standing offer, told to whoever asks for a discount.
    pub offer: Option<OwnerText>,
    /// A picture: a URL, or a file in the photo folder.
    pub size_chart: Option<String>,
    /// Pictures by category, which win over `size_chart`.
    pub size_charts: BTreeMap<String, String>,
    /// From this many pieces, a request for a discount goes to the owner.
    pub bulk_from: u32,
}

impl Default for ShopInfo {
    fn default() -> Self {
        Self {
            location: None,
            hours: None,
            returns: None,
            contact: None,
            offer: None,
            size_chart: None,
            size_charts: BTreeMap::new(),
            bulk_from: 10,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Faq {
    /// Keywords or phrasings. A message matches when it holds every keyword of one.
    pub questions: Vec<String>,
    pub answer: OwnerText,
    /// The id of the one product that the answer is true of.
    #[serde(default)]
    pub product: Option<String>,
}

impl Faq {
    /// The phrasings to match. An FAQ with a blank answer has none.
    pub(crate) fn phrasings(&self) -> &[String] {
        if self.answer.get(Language::default()).is_some() { &self.questions } else { &[] }
    }
}

/// The owner's own words, sent as written.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a text, or a table of texts under romanized, devanagari or english")]
pub enum OwnerText {
    Same(String),
    ByLanguage(BTreeMap<Language, String>),
}

impl OwnerText {
    pub(crate) fn all(&self) -> Vec<&str> {
        match self {
            Self::Same(text) => vec![text],
            Self::ByLanguage(texts) => texts.values().map(String::as_str).collect(),
        }
    }

    /// Falls back on another language, since the facts matter more. `None` if all are blank.
    pub fn get(&self, language: Language) -> Option<&str> {
        let is_filled = |text: &&str| !text.is_empty();
        match self {
            Self::Same(text) => Some(text.trim()).filter(is_filled),
            Self::ByLanguage(texts) => {
                let texts = texts.get(&language).into_iter().chain(texts.values());
                texts.map(|text| text.trim()).find(is_filled)
            }
        }
    }
}

impl From<&str> for OwnerText {
    fn from(text: &str) -> Self {
        Self::Same(text.to_owned())
    }
}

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
    /// Whether a customer may collect an order from the shop.
    pub pickup: bool,
    pub khalti: Option<WalletSettings>,
    pub esewa: Option<WalletSettings>,
}

impl Default for CheckoutSettings {
    fn default() -> Self {
        Self {
            free_delivery_from: None,
            payment: Vec::new(),
            reminder: true,
            reminder_after_minutes: 120,
            pickup: false,
            khalti: None,
            esewa: None,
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

impl CheckoutSettings {
    pub fn wallet(&self, wallet: Wallet) -> Option<&WalletSettings> {
        match wallet {
            Wallet::Khalti => self.khalti.as_ref(),
            Wallet::Esewa => self.esewa.as_ref(),
        }
    }

    pub fn wallets(&self) -> Vec<Wallet> {
        [Wallet::Khalti, Wallet::Esewa]
            .into_iter()
            .filter(|&it| self.wallet(it).is_some())
            .collect()
    }
}
