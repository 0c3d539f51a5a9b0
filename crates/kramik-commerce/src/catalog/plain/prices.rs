//! Works out whether a row is for sale, and at what price.

use super::line::Line;
use crate::catalog::adjust::{self, Prices};
use crate::catalog::columns::{Detail, Layout, Meaning};
use crate::catalog::sale::{Sale, SaleCalendar};
use crate::catalog::stock::{self, StockLevel};
use crate::catalog::{Role, cells, currency, number, values};
use crate::text::{shorten, slug};

/// An owner's status column can hold anything, so only these words take a row off sale.
const OFF_SALE: &str = "inactive draft archived deleted hidden discontinued sold-out out-of-stock \
    blocked inactivated-by-flipkart";

#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub prices: Prices,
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
    check_pack(line, layout)?;
    let prices = listed(line, layout, sales)?;
    let prices = adjust::adjusted(prices, |column| line.cell(column), layout, sales.currency())?;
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
fn listed(line: Line, layout: &Layout, sales: &mut SaleCalendar) -> Result<Prices, String> {
    let cell = |role| line.cell(layout.of(role));
    let amounts = [Role::SalePrice, Role::Price, Role::Mrp, Role::Was]
        .map(|role| values::per_unit(cell(role)).map_or_else(|| cell(role).to_owned(), |it| it.0));
    let [sale, usual, list, old] = amounts.each_ref().map(String::as_str);
    // An export leaves the switch empty for no. An owner may just not have filled it in.
    let is_on = |at| cells::flag(line.cell(Some(at))).unwrap_or(layout.export.is_none());
    let is_switched_on = layout.find(Meaning::OnSale).is_none_or(is_on);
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

/// A price for each kilo is not the price of a pack of 500 g.
fn check_pack(line: Line, layout: &Layout) -> Result<(), String> {
    let Some(unit) = priced_unit(line, layout) else { return Ok(()) };
    let columns =
        layout.all(Meaning::Detail(Detail::Pack)).iter().copied().chain(layout.of(Role::Size));
    let joined = |text: &str| slug(text).replace('-', "");
    let is_another = |pack: &&str| {
        values::is_measure(pack)
            && ![joined(&unit), joined(&format!("1{unit}"))].contains(&joined(pack))
    };
    match columns.map(|at| line.cell(Some(at))).find(is_another) {
        Some(pack) if values::is_measuring_unit(values::number_and_unit(&unit).1) => Err(format!(
            "the price is per {unit}, but the row is for {}; give the price of that much, under the title \"Price\"",
            shorten(pack, 40)
        )),
        _ => Ok(()),
    }
}
