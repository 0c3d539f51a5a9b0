//! The queries, by subject. Each runs unchanged on both databases.

mod addresses;
mod businesses;
pub(crate) mod catalogues;
mod conversations;
pub mod customer_files;
mod erasure;
pub mod exports;
pub mod fingerprints;
mod forwards;
pub mod history;
mod inbox;
pub(crate) mod jobs;
pub(crate) mod latest;
pub mod logins;
mod media;
pub mod missed;
pub(crate) mod orders;
mod pending;
mod retention;
pub(crate) mod shop_front;
mod shops;
pub mod tokens;
