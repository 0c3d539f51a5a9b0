//! The wallets and the courier that a shop has accounts with, and its template for notices.

use std::num::NonZeroU32;

use serde::Deserialize;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.trim()
    }
}

impl std::fmt::Debug for Secret {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("(secret)")
    }
}

/// `[shop.checkout.khalti]` or `[shop.checkout.esewa]`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WalletSettings {
    pub secret_key: Secret,
    /// Only eSewa has one.
    #[serde(default)]
    pub product_code: String,
    /// Stands in for all of the wallet's hosts.
    pub url: Option<String>,
    /// Uses the wallet's sandbox.
    #[serde(default)]
    pub test: bool,
    pub poll_seconds: Option<NonZeroU32>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Couriers {
    pub ncm: Option<NcmSettings>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NcmSettings {
    pub token: Secret,
    /// Where parcels start.
    pub branch: String,
    pub url: Option<String>,
    #[serde(default)]
    pub test: bool,
    pub poll_seconds: Option<NonZeroU32>,
}

/// `[shop.notices]`: an approved utility template. Its body takes the order's number and the news.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoticeTemplate {
    pub template: String,
    pub language: Option<String>,
}
