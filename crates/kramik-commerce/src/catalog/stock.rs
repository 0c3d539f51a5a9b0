//! Reads stock from a count, a yes-or-no cell, or both.

use super::{Stock, number};
use crate::text::slug;

#[derive(Clone, Copy)]
pub(super) struct StockLevel {
    pub stock: Stock,
    /// Whether the file gives a count. "Sold out" alone is `Counted(0)` without one.
    pub has_count: bool,
}

enum StockCell {
    Available,
    SoldOut,
    OnBackorder,
    Count(u32),
}

fn parse_cell(cell: &str) -> Result<StockCell, String> {
    Ok(match slug(cell).as_str() {
        "" if cell.is_empty() => StockCell::Available,
        "yes" | "y" | "true" | "in-stock" | "instock" | "available" | "unlimited" | "n-a"
        | "na" | "null" | "cha" | "chha" | "xa" | "छ" | "ready" | "ok" | "avl" | "upalabdha"
        | "उपलब्ध" => StockCell::Available,
        "no" | "n" | "false" | "nil" | "out" | "out-of-stock" | "outofstock" | "sold-out"
        | "sold" | "discontinued" | "soldout" | "not-available" | "unavailable" | "finished"
        | "sakiyo" | "xaina" | "chaina" | "chhaina" | "छैन" | "सकियो" => {
            StockCell::SoldOut
        }
        "backorder"
        | "onbackorder"
        | "on-backorder"
        | "available-for-order"
        | "preorder"
        | "pre-order" => StockCell::OnBackorder,
        _ => StockCell::Count(number::parse_count(cell)?),
    })
}

/// A "no" in either cell wins. A number under `in_stock` counts only if `count` has none.
pub(super) fn level(
    count: &str,
    in_stock: &str,
    sells_at_zero: bool,
) -> Result<StockLevel, String> {
    let (count, flag) = (parse_cell(count)?, parse_cell(in_stock)?);
    let sells_at_zero = sells_at_zero || matches!(flag, StockCell::OnBackorder);
    let has_count = matches!(count, StockCell::Count(_)) || matches!(flag, StockCell::Count(_));
    let stock = match (count, flag) {
        (StockCell::SoldOut, _) | (_, StockCell::SoldOut | StockCell::Count(0)) => {
            Stock::Counted(0)
        }
        (StockCell::Count(count), _) if sells_at_zero => Stock::Backorder(count),
        (StockCell::Count(count), _) | (_, StockCell::Count(count)) => Stock::Counted(count),
        _ => Stock::Uncounted,
    };
    Ok(StockLevel { stock, has_count })
}

/// Whether a cell says in words that goods are in stock, or that they are not.
pub(super) fn is_word(cell: &str) -> bool {
    matches!(
        parse_cell(cell),
        Ok(StockCell::Available | StockCell::SoldOut | StockCell::OnBackorder)
    )
}
