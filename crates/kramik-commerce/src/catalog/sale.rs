//! Decides whether a dated sale is on, and remembers when that next changes.

use jiff::Timestamp;
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;

use super::{ReadOptions, cells, number};
use crate::text::{ascii_digit, shorten};
use crate::{Currency, Money};

/// Read as Gregorian, these years would put off a sale, or prolong it, by 57 years.
const BIKRAM_SAMBAT_YEARS: std::ops::RangeInclusive<i16> = 2070..=2095;

const NAMED_MONTHS: [&str; 5] = ["%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"];

/// A row's sale, as written. Either date can be blank.
#[derive(Clone, Copy)]
pub(super) struct Sale<'a> {
    pub price: &'a str,
    pub starts: &'a str,
    pub ends: &'a str,
}

pub(super) struct SaleCalendar {
    options: ReadOptions,
    /// The earliest start or end after `now` among the sales seen so far.
    pub changes_at: Option<Timestamp>,
}

impl SaleCalendar {
    pub fn new(options: &ReadOptions) -> Self {
        Self { options: options.clone(), changes_at: None }
    }

    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    pub fn currency(&self) -> &Currency {
        &self.options.currency
    }

    /// The sale price, if the sale is on. A price of 0 means that there is no sale.
    pub fn current(&mut self, sale: Sale) -> Result<Option<Money>, String> {
        if cells::is_blank(sale.price) {
            return Ok(None);
        }
        let price = number::parse_amount("sale price", sale.price, self.currency())?;
        if price == Money::ZERO {
            return Ok(None);
        }
        let starts = parse_timestamp(sale.starts, Time::midnight(), &self.options.timezone)?;
        let last_second =
            parse_timestamp(sale.ends, Time::constant(23, 59, 59, 0), &self.options.timezone)?;
        let over = last_second.and_then(|last| Timestamp::from_second(last.as_second() + 1).ok());
        if starts.zip(over).is_some_and(|(starts, over)| over <= starts) {
            return Err("the sale ends before it starts; correct its dates".to_owned());
        }
        let now = self.options.now;
        let coming = [starts, over, self.changes_at].into_iter().flatten();
        self.changes_at = coming.filter(|&at| at > now).min();
        let is_on = starts.is_none_or(|at| at <= now) && over.is_none_or(|at| now < at);
        Ok(is_on.then_some(price))
    }

    /// The price to pay and the price before the sale. A sale must be below the regular price.
    pub fn prices(&mut self, regular: &str, sale: Sale) -> Result<(Money, Option<Money>), String> {
        let usual = number::parse_price(regular, self.currency());
        Ok(match (self.current(sale), usual) {
            (Ok(Some(price)), _) if regular.is_empty() => (price, None),
            (_, Err(reason)) | (Err(reason), _) => return Err(reason),
            (Ok(Some(price)), Ok(usual)) if price < usual => (price, Some(usual)),
            (Ok(_), Ok(usual)) => (usual, None),
        })
    }
}

/// A date with no time is taken at `default_time`, and one with no offset in `zone`.
fn parse_timestamp(
    cell: &str,
    default_time: Time,
    zone: &TimeZone,
) -> Result<Option<Timestamp>, String> {
    if cells::is_blank(cell) {
        return Ok(None);
    }
    let refuse = |problem: &str| {
        format!("sale date {:?} {problem}; write it like 2027-01-31", shorten(cell, 40))
    };
    let text: String = cells::code(cell).chars().map(ascii_digit).collect();
    let (day, clock) = text.split_once(['T', ' ']).unwrap_or((&text, ""));
    let (day, clock) = match NAMED_MONTHS.iter().find_map(|form| Date::strptime(form, &text).ok()) {
        Some(day) if day.year() >= 1000 => (day, ""),
        _ => (parse_date(day).map_err(refuse)?, clock),
    };
    if BIKRAM_SAMBAT_YEARS.contains(&day.year()) {
        return Err(refuse("looks like Bikram Sambat"));
    }
    let clock = clock.trim();
    // WooCommerce writes the hour without a leading zero.
    let padded = if clock.find(':') == Some(1) { format!("0{clock}") } else { clock.to_owned() };
    if let Ok(exact) = format!("{day}T{padded}").parse() {
        return Ok(Some(exact));
    }
    let twelve_hour = |format| Time::strptime(format, &padded).ok();
    let time = if clock.is_empty() { Some(default_time) } else { padded.parse().ok() };
    let time = time.or_else(|| ["%I:%M %p", "%I:%M:%S %p"].into_iter().find_map(twelve_hour));
    let at = time.and_then(|time| zone.to_timestamp(day.to_datetime(time)).ok());
    at.map(Some).ok_or_else(|| refuse("has a time that cannot be read"))
}

/// Accepts the year first, or the year last if day and month can be told apart.
fn parse_date(text: &str) -> Result<Date, &'static str> {
    const NOT_A_DATE: &str = "is not a date";
    let parts: Result<Vec<i16>, _> = text.split(['-', '/', '.']).map(str::parse).collect();
    let (year, month, day) = match parts.map_err(|_| NOT_A_DATE)?[..] {
        [year @ 1000..=9999, month, day] => (year, month, day),
        [a, b, year @ 1000..=9999] if a == b || a.max(b) > 12 => (year, a.min(b), a.max(b)),
        [_, _, 1000..=9999] => return Err("could have the day or the month first"),
        _ => return Err(NOT_A_DATE),
    };
    let narrow = |part| i8::try_from(part).map_err(|_| NOT_A_DATE);
    Date::new(year, narrow(month)?, narrow(day)?).map_err(|_| NOT_A_DATE)
}
