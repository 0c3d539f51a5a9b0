//! Settings that hold between two dates: a holiday notice and a shop-wide sale.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use kramik_commerce::{Catalog, Money};
use kramik_core::Timestamp;
use serde::{Deserialize, Deserializer, de};

use crate::OwnerText;

pub(crate) const MOST_PERCENT_OFF: u8 = 90;

/// A day in the shop's time zone.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Day(Date);

/// The `[shop.holiday]` table. Both days count.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Holiday {
    pub from: Option<Day>,
    pub until: Day,
    /// Said in place of the built-in sentence.
    pub notice: Option<OwnerText>,
}

/// The `[shop.sale]` table. Both days count.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sale {
    pub percent: u8,
    pub from: Option<Day>,
    pub until: Day,
}

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // TOML gives a date without quotes as a table with one text in it.
        let value = serde_json::Value::deserialize(deserializer)?;
        let text = value.as_object().and_then(|it| it.values().next()).unwrap_or(&value).as_str();
        match text.and_then(|text| text.trim().parse::<Date>().ok()) {
            Some(date) if date.year() < 2070 => Ok(Self(date)),
            Some(_) => Err(de::Error::custom("that looks like Bikram Sambat; give the AD date")),
            None => Err(de::Error::custom("expected a date such as 2027-10-24")),
        }
    }
}

impl Day {
    pub(crate) fn start(self, zone: &TimeZone) -> Timestamp {
        let at = zone.to_timestamp(self.0.at(0, 0, 0, 0)).unwrap_or_default();
        Timestamp::from_millis(at.as_millisecond())
    }

    pub(crate) fn end(self, zone: &TimeZone) -> Timestamp {
        Self(self.0.tomorrow().unwrap_or(self.0)).start(zone)
    }

    pub(crate) fn spoken(self) -> String {
        self.0.strftime("%b %-d").to_string()
    }
}

impl Sale {
    /// The percentage comes off the regular price. What is reduced already keeps the lower price.
    pub fn reduce(&self, mut catalog: Catalog) -> Catalog {
        for variant in catalog.products.iter_mut().flat_map(|it| &mut it.variants) {
            let regular = variant.was.unwrap_or(variant.price);
            let exact = u128::from(regular.minor()) * u128::from(100 - self.percent.min(100)) / 100;
            // A price in whole rupees stays one, rounded in the customer's favour.
            let step = if regular.minor().is_multiple_of(100) { 100 } else { 1 };
            let reduced = Money::from_minor((exact / step * step) as u64);
            if Money::ZERO < reduced && reduced < variant.price {
                (variant.price, variant.was) = (reduced, Some(regular));
            }
        }
        catalog
    }
}
