//! Builds a shop from its sheet, its owner's edits and its settings.

mod loader;
mod revision;

pub use loader::{LoadError, LoadedShop, ShopLoader};
pub use revision::{CatalogueError, Corrections, FileCopy, ShopRevision};
pub(crate) use revision::{
    CatalogueUpdate, apply_update, corrected, edits_of, new_sheet, no_sheet, old_catalog, read,
    read_options,
};
