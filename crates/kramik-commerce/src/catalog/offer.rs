//! What one row sells: a price and a stock level, for one or more combinations of options.

use super::cells::check_length;
use super::stock::StockLevel;
use super::{Fact, MAX_VARIANTS_PER_PRODUCT, VariantOption, cells};
use crate::Money;
use crate::text::shorten;

pub(super) type Combination = Vec<VariantOption>;

pub(super) struct Offer {
    pub sku: Option<String>,
    pub combinations: Vec<Combination>,
    /// The price to pay, and the price before a sale.
    pub prices: (Money, Option<Money>),
    pub level: StockLevel,
    pub facts: Vec<Fact>,
    /// As [`Variant::empty_options`](super::Variant::empty_options).
    pub empty_options: Vec<String>,
}

/// Every way to pick one value of each option. An option with no values is left out.
pub(super) fn combinations<'a>(
    options: impl IntoIterator<Item = (&'a str, Vec<String>)>,
) -> Result<Vec<Combination>, String> {
    let mut all = vec![Combination::new()];
    for (name, values) in options.into_iter().filter(|(_, values)| !values.is_empty()) {
        check_count(all.len() * values.len())?;
        check_length("option", name)?;
        values.iter().try_for_each(|value| check_value(&name.to_lowercase(), value))?;
        let extend = |start: &Combination, value: &String| {
            let option = VariantOption { name: name.to_owned(), value: value.clone() };
            start.iter().cloned().chain([option]).collect()
        };
        all = all.iter().flat_map(|start| values.iter().map(|v| extend(start, v))).collect();
    }
    Ok(all)
}

pub(super) fn check_count(variants: usize) -> Result<(), String> {
    if variants > MAX_VARIANTS_PER_PRODUCT {
        return Err(format!("a product has at most {MAX_VARIANTS_PER_PRODUCT} variants; split it"));
    }
    Ok(())
}

fn check_value(option: &str, value: &str) -> Result<(), String> {
    // Excel turns the size `3-4` into a day in March.
    if option == "size" && value.contains('-') && value.parse::<jiff::civil::Date>().is_ok() {
        return Err(format!("size {value:?} has become a date; format it as text and retype it"));
    }
    check_length(option, value)
}

/// A code that a spreadsheet has rounded is no longer the seller's code, so it is dropped.
pub(super) fn sku(cell: &str) -> Option<String> {
    let sku = cells::id(cell).filter(|sku| !cells::is_rounded_code(sku));
    sku.map(|sku| shorten(&sku, 100))
}
