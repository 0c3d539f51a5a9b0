//! Holds back a row whose price an unexplained column could change.

use super::columns::{Layout, Meaning};
use super::error::HOW_TO_SAY;
use super::row::Row;
use super::{cells, number, values};
use crate::text::{shorten, slug};
use crate::{Currency, Money};

/// Cells that leave the price as it is.
const NO_CHANGE: &str = "no n none nil false free exempt included inclusive incl inc chaina छैन";

/// `prices` are what the row is sold at, and its earlier price.
pub(super) fn check(
    row: &Row,
    layout: &Layout,
    prices: (Money, Option<Money>),
    currency: &Currency,
) -> Result<(), String> {
    for &at in layout.all(Meaning::Unclear) {
        let (title, cell) = (&layout.titles[at], row.cell(Some(at)));
        let figure = cell.trim_start_matches('-').replace('%', "").to_lowercase();
        let figure = number::parse_amount("", figure.trim_end_matches("off").trim(), currency).ok();
        let is_harmless = cells::is_blank(cell)
            || values::has_word(NO_CHANGE, &slug(cell))
            || cell.to_lowercase().contains("inclu") && !cell.to_lowercase().contains("no")
            || figure.is_some_and(|figure| {
                figure == Money::ZERO
                    || figure == prices.0 && !layout.is_discount(at)
                    || layout.is_discount(at) && is_already_off(figure, prices)
            });
        if !is_harmless {
            return Err(format!(
                "column {:?} holds {:?}, which could change the price; say whether it is a \
                 discount, surcharge, sale_price, price or fact, or one to ignore, {HOW_TO_SAY}",
                shorten(title, 60),
                shorten(cell, 40)
            ));
        }
    }
    Ok(())
}

/// Whether a discount, as an amount or a percentage, is the gap between the two prices.
fn is_already_off(discount: Money, (price, was): (Money, Option<Money>)) -> bool {
    let Some(was) = was.filter(|&was| was > price) else { return false };
    let (gap, discount) = (was.minor() - price.minor(), discount.minor());
    // Owners round both the price and the percentage.
    gap.abs_diff(discount) <= 100 || (gap * 10_000 / was.minor()).abs_diff(discount) <= 150
}
