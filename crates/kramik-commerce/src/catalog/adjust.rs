//! Applies the columns that change a price, and holds back a row that an unexplained one could
//! change.

use super::columns::{Layout, Meaning, titles};
use super::error::HOW_TO_SAY;
use super::header::Column;
use super::{Role, cells, number, values};
use crate::text::{quoted, shorten, slug};
use crate::{Currency, Money};

/// The price to pay, and the price before a sale.
pub(super) type Prices = (Money, Option<Money>);

/// Cells that leave the price as it is.
const NO_CHANGE: &str = "no n none nil false free exempt included inclusive incl inc chaina छैन";

/// Adds a row's surcharges, and then takes off its discount.
pub(super) fn adjusted<'a>(
    mut prices: Prices,
    cell: impl Fn(Column) -> &'a str,
    layout: &Layout,
    currency: &Currency,
) -> Result<Prices, String> {
    let filled = |meaning| {
        let found = layout.all(meaning).iter().map(|&at| (&layout.titles[at], cell(Some(at))));
        found.filter(|(_, cell)| !cells::is_blank(cell))
    };
    let mode = cell(layout.find(Meaning::DiscountKind));
    for role in [Role::Surcharge, Role::Discount, Role::PercentOff] {
        for (title, cell) in filled(Meaning::Is(role)) {
            let figure = figure(role.word(), cell, currency)?;
            if figure == Money::ZERO {
                continue;
            }
            let is_percent = match (role, slug(mode).as_str()) {
                (Role::PercentOff, _) | (Role::Discount, "percent") => true,
                (Role::Surcharge, _) | (_, "" | "amount") => {
                    cell.contains('%') || title.contains('%') || slug(title).contains("percent")
                }
                _ => {
                    let mode = shorten(mode, 40);
                    return Err(format!(
                        "discount mode {mode:?} is unclear; write PERCENT or AMOUNT"
                    ));
                }
            };
            let is_added = role == Role::Surcharge && !cell.starts_with('-');
            let change = |amount| changed(amount, figure, is_percent, is_added);
            let (price, was) = prices;
            let was =
                if role == Role::Surcharge { was.and_then(change) } else { was.max(Some(price)) };
            let no_price =
                || format!("{} {:?} leaves no price; correct it", role.word(), shorten(cell, 40));
            prices = (change(price).ok_or_else(no_price)?, was);
        }
    }
    match filled(Meaning::Unclear).find(|(title, cell)| !is_harmless(title, cell, prices, currency))
    {
        Some((title, cell)) => Err(format!(
            "column {} holds {}, which could change the price; say whether it is a discount, \
             surcharge, sale_price, price or fact, or one to ignore, {HOW_TO_SAY}",
            quoted(title),
            quoted(cell)
        )),
        None => Ok(prices),
    }
}

/// The number in `-50`, `13%` or `Rs. 100 off`.
fn figure(what: &str, cell: &str, currency: &Currency) -> Result<Money, String> {
    let text = cells::code(cell).trim_start_matches(['-', '+']).replace('%', "").to_lowercase();
    number::parse_amount(what, text.trim_end_matches("off").trim(), currency)
}

fn changed(amount: Money, figure: Money, is_percent: bool, is_added: bool) -> Option<Money> {
    let (amount, figure) = (amount.minor(), figure.minor());
    let by =
        if is_percent { amount.checked_mul(figure)?.checked_add(5_000)? / 10_000 } else { figure };
    let changed = if is_added { amount.checked_add(by) } else { amount.checked_sub(by) };
    changed.filter(|&minor| minor > 0).map(Money::from_minor)
}

fn is_harmless(title: &str, cell: &str, prices: Prices, currency: &Currency) -> bool {
    let says_included = |text: &str| slug(text).contains("inclu") && !titles::says_excluded(text);
    match (figure("", cell, currency), cells::flag(cell)) {
        (Err(_), Some(yes)) if says_included(title) => yes,
        (Err(_), _) => values::has_word(NO_CHANGE, &slug(cell)) || says_included(cell),
        (Ok(Money::ZERO), _) => true,
        (Ok(discount), _) if titles::is_discount(title) => is_already_off(discount, prices),
        (Ok(amount), _) => amount == prices.0,
    }
}

/// Whether a discount, as an amount or a percentage, is the gap between the two prices.
fn is_already_off(discount: Money, (price, was): Prices) -> bool {
    let Some(was) = was.filter(|&was| was > price) else { return false };
    let (gap, discount) = (was.minor() - price.minor(), discount.minor());
    // Owners round both the price and the percentage.
    let percent = gap.saturating_mul(10_000) / was.minor();
    gap.abs_diff(discount) <= 100 || percent.abs_diff(discount) <= 150
}
