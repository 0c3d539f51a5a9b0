//! Kramik's shop assistant: language, dialogue and checkout, with no network and no clock.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise.
//!
//! [`Shop::new`] indexes a catalogue, and [`Shop::respond`] maps a chat's state and a message to
//! the next state and a reply.

mod chat;
mod checkout;
mod dialogue;
mod holiday;
mod language;
mod memory;
pub mod model;
mod nicknames;
mod notices;
pub mod owner;
mod payload;
mod photo_card;
mod pipeline;
mod places;
mod reply;
mod responder;
pub mod sample;
mod seasons;
mod services;
mod settings;
mod shop;
mod state;
mod tokens;
mod turn;
mod wording;

pub use chat::{Chat, People};
pub use checkout::{OrderLine, OrderRequest};
pub use dialogue::{Offer, product_of_card};
pub use language::{Intent, Language};
pub use notices::PayPage;
pub use payload::TITLE_PAYLOAD;
pub use places::DeliveryZone;
pub use responder::alerts::order_placed as new_order_alert;
pub use responder::{SharedShop, SharedStock, ShopResponder};
pub use seasons::{Holiday, Sale};
pub use services::{Couriers, NcmSettings, NoticeTemplate, WalletSettings};
pub use settings::{CheckoutSettings, Faq, OwnerText, PaymentMethod, ShopInfo};
pub use shop::{Shop, ShopError, ShopProfile};
pub use state::DialogueState;
pub use turn::{AnsweredBy, Effect, PayLinks, Situation, Turn, Visibility};
pub use wording::{WordingError, WordingOverrides};
