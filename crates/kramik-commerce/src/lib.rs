//! What a shop sells: catalogue readers, money and stock. There is no I/O and no clock.
//!
//! This crate is internal. Kramik offers a command, a config file and HTTP routes; nothing here
//! is covered by its compatibility promise.
//!
//! [`Catalog::read`] turns the bytes of a product file into products, and a [`StockLedger`]
//! subtracts what has been ordered from their stock.

pub mod catalog;
mod ledger;
mod money;
pub mod text;

pub use catalog::{Catalog, CatalogError, CheckReport, ColumnRoles, Import, ReadOptions, RowIssue};
pub use ledger::StockLedger;
pub use money::{BadCurrency, Currency, Money};
