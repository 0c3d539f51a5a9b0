//! Reads amounts and counts as people type them. An error is the row's reason for being skipped.

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::currency::{is_foreign, mismatch};
use crate::text::{ascii_digit, is_invisible, shorten};
use crate::{Currency, Money};

/// Anything larger is a barcode or a phone number in the wrong column.
const MAX_MAJOR_UNITS: i64 = 999_999_999;

#[derive(Debug)]
enum NumberError {
    NotANumber,
    /// `2.200` is 2200 in some countries and 2.2 in others.
    Ambiguous,
}

/// Reads a selling price, which is never zero.
pub fn parse_price(cell: &str, currency: &Currency) -> Result<Money, String> {
    if cell.is_empty() {
        return Err("no price; fill it in".to_owned());
    }
    match parse_amount("price", cell, currency)? {
        Money::ZERO => Err("the price is 0; fill in what the customer pays".to_owned()),
        price => Ok(price),
    }
}

pub(super) fn parse_amount(what: &str, cell: &str, currency: &Currency) -> Result<Money, String> {
    let refuse = |problem: &str| format!("{what} {:?} {problem}", shorten(cell, 40));
    let not_an_amount = || refuse("is not an amount; write one number, such as 2200");
    if super::cells::is_rounded_code(cell) {
        return Err(refuse("may have been rounded by a spreadsheet; write it in full"));
    }
    let text = normalise(cell);
    let (before, digits, after) = split_at_digits(&text).ok_or_else(not_an_amount)?;
    if before.contains(['-', '−', '(']) {
        return Err(refuse("is negative; write what the customer pays"));
    }
    if before == "." || before == "," {
        return Err(not_an_amount());
    }
    let marks = before.split([' ', '.', ':']).chain(after.split([' ', '.', ',', '/', '-', '=']));
    for mark in marks.filter(|mark| !["", "only", "each", "pc", "piece"].contains(mark)) {
        if is_foreign(mark, currency) {
            return Err(refuse(&mismatch(mark, currency)));
        }
        if currency.matches_mark(mark).is_none() {
            return Err(not_an_amount());
        }
    }
    let value = parse_decimal(digits).map_err(|error| match error {
        NumberError::NotANumber => not_an_amount(),
        NumberError::Ambiguous => refuse(&describe_ambiguity(digits)),
    })?;
    if value > Decimal::from(MAX_MAJOR_UNITS) {
        return Err(refuse("is too large; check that it is in the right column"));
    }
    // Rounding at six places removes only a spreadsheet's noise, as in 19.989999999999998.
    let minor = value.round_dp(6) * Decimal::ONE_HUNDRED;
    if !minor.is_integer() {
        return Err(refuse("has more than two decimals; round it"));
    }
    minor.to_u64().map(Money::from_minor).ok_or_else(not_an_amount)
}

/// Reads a stock count. An oversold, negative count is zero.
pub fn parse_count(cell: &str) -> Result<u32, String> {
    const UNITS: &[&str] = &[
        "",
        "pc",
        "pcs",
        "piece",
        "pieces",
        "unit",
        "units",
        "pair",
        "pairs",
        "nos",
        "left",
        "ota",
        "wota",
        "वटा",
        "थान",
    ];
    let refuse = |problem: &str| format!("stock {:?} {problem}", shorten(cell, 40));
    let not_a_count =
        || refuse("is not a count; write a whole number, or leave it empty if it is not counted");
    let text = normalise(cell);
    let (sign, digits, unit) = split_at_digits(&text).ok_or_else(not_a_count)?;
    if !["", "+", "-", "−"].contains(&sign) || !UNITS.contains(&unit.trim_matches([' ', '.'])) {
        return Err(not_a_count());
    }
    let value = parse_decimal(digits).map_err(|error| match error {
        NumberError::NotANumber => not_a_count(),
        NumberError::Ambiguous => refuse(&describe_ambiguity(digits)),
    })?;
    let count = value.to_u32().filter(|_| value.is_integer()).ok_or_else(not_a_count)?;
    Ok(if matches!(sign, "" | "+") { count } else { 0 })
}

fn describe_ambiguity(digits: &str) -> String {
    let decimal = digits.trim_end_matches('0').trim_end_matches('.');
    format!("could be {} or {decimal}; write the one that is meant", digits.replace('.', ""))
}

fn normalise(cell: &str) -> String {
    let cell = super::cells::code(cell);
    let plain = |c: char| if c.is_whitespace() { ' ' } else { ascii_digit(c) };
    cell.chars().filter(|&c| !is_invisible(c)).map(plain).collect::<String>().to_lowercase()
}

/// Splits at the first and last digit, so that the dot of `Rs.120` stays out of the number.
fn split_at_digits(text: &str) -> Option<(&str, &str, &str)> {
    let start = text.find(|c: char| c.is_ascii_digit())?;
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    Some((&text[..start], &text[start..end], &text[end..]))
}

fn parse_decimal(digits: &str) -> Result<Decimal, NumberError> {
    let (whole, fraction) = match digits.rfind(['.', ',']) {
        None => (digits, "0"),
        Some(at) => {
            let (whole, mark, tail) = (&digits[..at], &digits[at..=at], &digits[at + 1..]);
            let could_group = tail.len() == 3 && whole.len() <= 3 && !whole.starts_with('0');
            if whole.contains(mark) || (could_group && mark == ",") {
                (digits, "0")
            } else if could_group {
                return Err(NumberError::Ambiguous);
            } else if mark == "," && tail.len() > 2 {
                return Err(NumberError::NotANumber);
            } else {
                (whole, tail)
            }
        }
    };
    let groups: Vec<_> = whole.split([',', '.', ' ', '\'', '’']).collect();
    let well_grouped = match groups.as_slice() {
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && middle.iter().all(|g| (2..=3).contains(&g.len()))
                && last.len() == 3
        }
        _ => true,
    };
    let all_digits =
        groups.iter().chain([&fraction]).all(|g| g.bytes().all(|b| b.is_ascii_digit()));
    if !well_grouped || !all_digits || digits.len() > 28 {
        return Err(NumberError::NotANumber);
    }
    format!("{}.{fraction}", groups.concat()).parse().map_err(|_| NumberError::NotANumber)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prices_as_people_type_them() {
        for (cell, expected) in [
            ("Rs. 2,200", "2200.00"),
            ("1,25,000", "125000.00"),
            ("2200/-", "2200.00"),
            ("Rs.120", "120.00"),
            ("रु. २,२००", "2200.00"),
            ("49,5", "49.50"),
            ("1.250,75", "1250.75"),
            ("1,250.75", "1250.75"),
            ("2\u{a0}200 NPR", "2200.00"),
            ("19.989999999999998", "19.99"),
            ("'950", "950.00"),
        ] {
            assert_eq!(
                parse_price(cell, &Currency::default()).unwrap().to_string(),
                expected,
                "{cell}"
            );
        }
    }

    #[test]
    fn doubtful_prices_are_refused_with_the_cause() {
        for (cell, cause) in [
            ("2.200", "could be 2200 or 2.2"),
            ("0.00", "is 0"),
            ("-5", "negative"),
            ("$20", "not in NPR"),
            ("49,00 TND", "--currency TND"),
            ("1200-1500", "not an amount"),
            ("1200,1500", "not an amount"),
            ("2 for 500", "not an amount"),
            ("1.5k", "not an amount"),
            ("1.25E+05", "rounded"),
            ("9800000001", "too large"),
            ("0.125", "two decimals"),
            (".5", "not an amount"),
        ] {
            let reason = parse_price(cell, &Currency::default()).unwrap_err();
            assert!(reason.contains(cause), "{cell}: {reason}");
        }
    }

    #[test]
    fn counts_are_whole_and_never_negative() {
        assert_eq!(
            ["४", "4.0", "4 pcs", "1,000", "-2"].map(|cell| parse_count(cell).unwrap()),
            [4, 4, 4, 1000, 0]
        );
        assert!(["2.5", "few", "2,3,4"].iter().all(|cell| parse_count(cell).is_err()));
    }
}
