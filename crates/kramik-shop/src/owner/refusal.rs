//! Why a change is refused, and the checks that all changes share.

use kramik_commerce::catalog::{Catalog, Product};

/// Why a change was refused, in words for the owner. Nothing was changed.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

pub(super) fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal(problem())) }
}

pub(super) fn require_length(what: &str, text: &str, most: usize) -> Result<(), Refusal> {
    require(!text.is_empty(), || format!("the {what} is empty; fill it in"))?;
    require(text.chars().count() <= most, || {
        format!("the {what} is over {most} characters; shorten it")
    })
}

pub(super) fn require_room(what: &str, count: usize, most: usize) -> Result<(), Refusal> {
    require(count < most, || format!("a shop can add {most} {what}; remove one first"))
}

pub(super) fn gone() -> Refusal {
    Refusal("that item is no longer in the catalogue".into())
}

pub(super) fn find_product<'a>(sheet: &'a Catalog, id: &str) -> Result<&'a Product, Refusal> {
    sheet.products.iter().find(|product| product.id == id).ok_or_else(gone)
}
