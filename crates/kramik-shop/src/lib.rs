//! Kramik's shop assistant: catalogue, understanding and dialogue, with no network and no clock.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise.
//!
//! [`Catalog::read`] turns a product file into products, [`Shop::new`] indexes them, and
//! [`Shop::respond`] maps a chat's state and a message to the next state and a reply.

pub mod catalog;
mod chat;
mod checkout;
mod dialogue;
pub mod model;
mod money;
pub mod owner;
mod places;
pub mod sample;
mod settings;
mod shop;
mod situation;
mod text;
mod understand;

pub use catalog::{Catalog, CatalogError, CheckReport, Import, Note, ReadOptions};
pub use chat::{Chat, Next, People, Speaker};
pub use checkout::{CheckoutSettings, PaymentMethod};
pub use dialogue::{
    AnsweredBy, DialogueState, Offer, Turn, WordingError, WordingOverrides, product_of_card,
};
pub use money::{BadCurrency, Currency, Money};
pub use places::DeliveryZone;
pub use settings::{Faq, OwnerText, ShopInfo};
pub use shop::{Shop, ShopError, ShopProfile};
pub use situation::{Effect, Situation, StockLedger, Visibility};
pub use understand::{Intent, Language};
