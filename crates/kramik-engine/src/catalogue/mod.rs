//! Builds a shop from its sheet, its owner's edits and its settings.

mod opening;
mod revision;

pub use opening::{Opened, Opening, OpeningError};
pub use revision::{CatalogueError, FileCopy, ShopRevision};
pub(crate) use revision::{Step, edits_of, new_sheet, old_catalog, read, take_step};
