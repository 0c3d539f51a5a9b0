//! Works out whether a row is for sale, and at what price.

use super::line::Line;
use crate::catalog::columns::{Layout, Meaning};
use crate::catalog::sale::{Sale, SaleCalendar};
use crate::catalog::stock::{self, StockLevel};
use crate::catalog::{Role, cells, currency, number, unclear, values};
use crate::text::{shorten, slug};
use crate::{Currency, Money};

/// An owner's status column can hold anything, so only these words take a row off sale.
const OFF_SALE: &str = "inactive draft archived deleted hidden discontinued sold-out out-of-stock \
    blocked inactivated-by-flipkart";

#[derive(Clone, Copy)]
pub(super) struct Terms {
    /// The price to pay, and the price before a sale.
    pub prices: (Money, Option<Money>),
    pub level: StockLevel,
}

pub(super) fn terms(
    line: Line,
    layout: &Layout,
    sales: &mut SaleCalendar,
) -> Result<Terms, String> {
    let cell = |role| line.cell(layout.of(role));
    if values::has_word(OFF_SALE, &slug(cell(Role::Status))) {
        cells::check_status(cell(Role::Status))?;
    }
    let mut rows = line.head.into_iter().chain([line.row]);
    if rows.any(|row| cells::flag(row.cell(layout.find(Meaning::Visible))) == Some(false)) {
        return Err("not published".to_owned());
    }
    currency::check(cell(Role::Currency), sales.currency())?;
    let prices = adjusted(listed(line, layout, sales)?, line, layout, sales.currency())?;
    for row in line.head.filter(|_| line.inherits).into_iter().chain([line.row]) {
        unclear::check(row, layout, prices, sales.currency())?;
    }
    let level = stock::level(count(line, layout), cell(Role::InStock), false)?;
    Ok(Terms { prices, level })
}

/// The unit that the row's price is for, if the price's cell or title names one.
pub(super) fn priced_unit(line: Line, layout: &Layout) -> Option<String> {
    let at = layout.of(Role::Price).or(layout.of(Role::SalePrice)).or(layout.of(Role::Mrp))?;
    let found =
        values::per_unit(line.cell(Some(at))).or_else(|| values::per_unit(&layout.titles[at]));
    found.map(|(_, unit)| unit).filter(|unit| !values::is_piece(unit))
}

/// The stock cell. `40 kg` is 40 of something that is sold by the kilo.
fn count<'a>(line: Line<'a>, layout: &Layout) -> &'a str {
    let cell = line.cell(layout.of(Role::Stock));
    let (number, unit) = values::number_and_unit(cell);
    if unit.is_empty() || !values::is_number(number) {
        return cell;
    }
    let sold_by =
        priced_unit(line, layout).unwrap_or_else(|| line.cell(layout.of(Role::Unit)).into());
    let is_sold_by_it = slug(&sold_by).trim_start_matches("per-") == slug(unit);
    if is_sold_by_it || (values::is_unit(unit) && !values::is_measuring_unit(unit)) {
        number
    } else {
        cell
    }
}

/// The customer pays the first that a row fills in of the sale price, the price and the list
/// price. The next one filled in is shown as the earlier price.
fn listed(
    line: Line,
    layout: &Layout,
    sales: &mut SaleCalendar,
) -> Result<(Money, Option<Money>), String> {
    let cell = |role| line.cell(layout.of(role));
    let amounts = [Role::SalePrice, Role::Price, Role::Mrp, Role::Was]
        .map(|role| values::per_unit(cell(role)).map_or_else(|| cell(role).to_owned(), |it| it.0));
    let [sale, usual, list, old] = amounts.each_ref().map(String::as_str);
    let is_switched_on = layout
        .find(Meaning::OnSale)
        .is_none_or(|at| cells::flag(line.cell(Some(at))) == Some(true));
    let dated = Sale { price: sale, starts: cell(Role::SaleStarts), ends: cell(Role::SaleEnds) };
    let is_on_sale = is_switched_on && sales.current(dated)?.is_some();
    let currency = sales.currency();
    // A list price stands in for the price only in a sheet that has no price column.
    let usual = if layout.of(Role::Price).is_some() { usual } else { list };
    let (pays, earlier) =
        if is_on_sale { (sale, [usual, list, old]) } else { (usual, [old, list, ""]) };
    let was = earlier.into_iter().find(|cell| !cells::is_blank(cell));
    Ok((
        number::parse_price(pays, currency)?,
        was.map(|was| number::parse_amount("old price", was, currency)).transpose()?,
    ))
}

/// Adds the row's surcharges, and then takes off its discount.
fn adjusted(
    (mut price, mut was): (Money, Option<Money>),
    line: Line,
    layout: &Layout,
    currency: &Currency,
) -> Result<(Money, Option<Money>), String> {
    let kind = line.cell(layout.find(Meaning::DiscountKind)).to_lowercase();
    for role in [Role::Surcharge, Role::Discount, Role::PercentOff] {
        for &at in layout.all(Meaning::Is(role)) {
            let (title, cell) = (layout.titles[at].to_lowercase(), line.cell(Some(at)));
            if cells::is_blank(cell) {
                continue;
            }
            let figure = cell.trim_start_matches(['-', '+']).replace('%', "").to_lowercase();
            let figure =
                number::parse_amount(role.word(), figure.trim_end_matches("off").trim(), currency)?;
            let is_discount = role != Role::Surcharge;
            if is_discount && figure != Money::ZERO && !["", "percent", "amount"].contains(&&*kind)
            {
                return Err(format!(
                    "discount mode {:?} is unclear; write PERCENT or AMOUNT",
                    shorten(&kind, 40)
                ));
            }
            let is_percent = role == Role::PercentOff
                || (is_discount && kind == "percent")
                || cell.contains('%')
                || title.contains('%')
                || title.contains("percent");
            let change = |amount: Money| {
                let (amount, figure) = (i128::from(amount.minor()), i128::from(figure.minor()));
                let by = if is_percent { (amount * figure + 5_000) / 10_000 } else { figure };
                let changed =
                    if is_discount || cell.starts_with('-') { amount - by } else { amount + by };
                u64::try_from(changed).ok().map(Money::from_minor).filter(|&it| it > Money::ZERO)
            };
            was = if is_discount { was.max(Some(price)) } else { was.and_then(change) };
            price = change(price).ok_or_else(|| {
                format!("{} {:?} leaves no price; correct it", role.word(), shorten(cell, 40))
            })?;
        }
    }
    Ok((price, was))
}
