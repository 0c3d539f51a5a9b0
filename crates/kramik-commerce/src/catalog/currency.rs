//! Tells when a price is marked with a currency that is not the shop's.

use crate::Currency;

/// ISO 4217 codes, without those that are also English words, such as `ALL`, `CUP` and `TOP`.
const CODES: &str = "AED AFN AMD ARS AUD AZN BDT BGN BHD BND BRL BTN CAD CHF CLP CNY COP CZK DKK \
    DZD EGP ETB EUR GBP GHS HKD HUF IDR ILS INR IQD IRR ISK JOD JPY KES KHR KRW KWD KZT LAK LBP \
    LKR MAD MMK MNT MUR MVR MXN MYR NGN NOK NPR NZD OMR PHP PKR PLN QAR RON RSD RUB SAR SEK SGD \
    THB TND TRY TWD TZS UAH UGX USD UZS VND XAF XOF ZAR";

/// Whether a lower-case word or sign beside a price names another currency.
pub(super) fn is_foreign(mark: &str, shop: &Currency) -> bool {
    shop.matches_mark(mark).map_or_else(|| is_code(mark), |is_own| !is_own)
}

fn is_code(mark: &str) -> bool {
    CODES.split(' ').any(|code| code.eq_ignore_ascii_case(mark))
}

/// The end of an error message about a price in the currency `mark`. It names both fixes.
pub(super) fn mismatch(mark: &str, shop: &Currency) -> String {
    let name = mark.to_uppercase();
    let code = if is_code(mark) { &name } else { "CODE" };
    format!(
        "is in {name}, not in {shop}; convert it, or set the shop's `currency` \
         (`--currency {code}` for a check)"
    )
}

/// The other currency that a workbook's number format shows, as in `"$"0.00` or `[$EUR-407] 0`.
pub(super) fn foreign_in_format(format: &str, shop: &Currency) -> Option<String> {
    let format = format.replace("[$", " ").replace('\\', "").to_lowercase();
    let mut marks = format.split(|c: char| c.is_ascii() && !c.is_alphabetic() && c != '$');
    marks.find(|mark| is_foreign(mark, shop)).map(str::to_uppercase)
}

/// Checks a cell of a column that gives each row's currency.
pub(super) fn check(cell: &str, shop: &Currency) -> Result<(), String> {
    let mark = crate::text::shorten(cell.trim_end_matches('.'), 20).to_lowercase();
    if super::cells::is_blank(cell) || shop.matches_mark(&mark) == Some(true) {
        return Ok(());
    }
    Err(format!("the price {}", mismatch(&mark, shop)))
}
