//! Which of a shop's own photos a customer's picture shows.
//!
//! These types are stored as JSON. A new field needs a default, and a name never changes.

use serde::{Deserialize, Serialize};

/// Both lists have the likeliest first. Both are empty for a picture that could not be read.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct PhotoMatches {
    pub sure: Vec<ShopPhoto>,
    /// In another colour, mostly hidden, or one of many in the picture.
    pub plausible: Vec<ShopPhoto>,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ShopPhoto {
    /// A photo of the catalogue, by the link or the path that the sheet gives.
    Listed(String),
    /// A customer's picture that the owner has tied to the product with this id.
    Tied(String),
}
