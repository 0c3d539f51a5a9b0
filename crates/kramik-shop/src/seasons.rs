//! Settings that hold between two dates: a holiday notice and a shop-wide sale.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use kramik_commerce::{Catalog, Money};
use kramik_core::Timestamp;
use kramik_core::reply::ReplyPart;
use serde::{Deserialize, Deserializer, de};

use crate::reply::ReplyBuilder;
use crate::wording::Facts;
use crate::{Effect, Intent, OwnerText, Shop, ShopProfile, Situation, Turn};

const MOST_PERCENT_OFF: u8 = 90;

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
    fn start(self, zone: &TimeZone) -> Timestamp {
        let at = zone.to_timestamp(self.0.at(0, 0, 0, 0)).unwrap_or_default();
        Timestamp::from_millis(at.as_millisecond())
    }

    fn end(self, zone: &TimeZone) -> Timestamp {
        Self(self.0.tomorrow().unwrap_or(self.0)).start(zone)
    }

    pub(crate) fn spoken(self) -> String {
        self.0.strftime("%b %-d").to_string()
    }
}

impl ShopProfile {
    /// What is wrong with the holiday or the sale, if anything.
    pub fn check_seasons(&self) -> Result<(), String> {
        let holiday = self.holiday.iter().map(|it| ("holiday", it.from, it.until));
        let mut all = holiday.chain(self.sale.iter().map(|it| ("sale", it.from, it.until)));
        if let Some((name, ..)) = all.find(|&(_, from, until)| from > Some(until)) {
            return Err(format!("the {name} ends before it starts"));
        }
        match self.sale.as_ref().map(|sale| sale.percent) {
            None | Some(1..=MOST_PERCENT_OFF) => Ok(()),
            Some(_) => Err(format!("a sale takes off 1 to {MOST_PERCENT_OFF} percent")),
        }
    }

    /// Drops the holiday and the sale unless they are on, and returns when that next changes.
    pub fn keep_to(&mut self, now: Timestamp) -> Option<Timestamp> {
        let (zone, mut changes) = (&self.timezone, Vec::new());
        let mut is_on = |from: Option<Day>, until: Day| {
            let (start, end) = (from.map(|day| day.start(zone)), until.end(zone));
            changes.extend(start.into_iter().chain([end]).filter(|&at| at > now));
            start <= Some(now) && now < end
        };
        self.holiday.take_if(|it| !is_on(it.from, it.until));
        self.sale.take_if(|it| !is_on(it.from, it.until));
        changes.into_iter().min()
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

impl Shop {
    /// Opens the reply with the holiday notice: once in a chat, and whenever times are at stake.
    pub(crate) fn mention_holiday(&self, turn: &mut Turn, situation: &Situation<'_>) {
        let Some(holiday) = self.profile.holiday.as_ref().filter(|_| !turn.reply.is_empty()) else {
            return;
        };
        let is_about_times = turn.effects.iter().any(|it| matches!(it, Effect::PlaceOrder(_)))
            || turn.intents.iter().any(|it| {
                matches!(
                    it,
                    Intent::Hours | Intent::Location | Intent::Delivery | Intent::OrderStatus
                )
            });
        if std::mem::replace(&mut turn.state.told_holiday, true) && !is_about_times {
            return;
        }
        let language = turn.state.language;
        let notice = match holiday.notice.as_ref().and_then(|it| it.get(language)) {
            Some(own) => own.to_owned(),
            None => ReplyBuilder::new(self, language, situation.ledger)
                .render("holiday", Facts::text(&holiday.until.spoken())),
        };
        match turn.reply.iter_mut().find(|part| matches!(part, ReplyPart::Text(_))) {
            Some(ReplyPart::Text(text)) => *text = format!("{notice}\n{text}"),
            _ => turn.reply.insert(0, ReplyPart::Text(notice)),
        }
    }
}
