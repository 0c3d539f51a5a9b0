//! Amounts, and how they are written for customers.

use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::text::devanagari_digit;

/// An amount in hundredths of the shop's currency: paisa, for rupees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Money(u64);

impl Money {
    pub const ZERO: Self = Self(0);

    pub const fn from_minor(minor: u64) -> Self {
        Self(minor)
    }

    pub const fn minor(self) -> u64 {
        self.0
    }

    /// Reads an amount as settings write it, in major units: `150` is 150 rupees.
    pub fn deserialize_major<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = f64::deserialize(deserializer)?;
        let minor = Decimal::try_from(number).ok().and_then(|major| major.checked_mul(100.into()));
        minor.and_then(|minor| minor.round().to_u64()).map(Self).ok_or_else(|| {
            de::Error::custom(format!("{number} is not an amount; write one like 150"))
        })
    }

    /// As [`Self::deserialize_major`], for a setting that can be left out.
    pub fn deserialize_optional_major<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Self>, D::Error> {
        Self::deserialize_major(deserializer).map(Some)
    }
}

/// The machine-readable form: `2200.00`.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:02}", self.0 / 100, self.0 % 100)
    }
}

/// A three-letter currency code. The default is NPR.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Currency(String);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a currency code; use three letters, such as NPR")]
pub struct BadCurrency(String);

impl Currency {
    pub fn code(&self) -> &str {
        &self.0
    }

    /// `Rs. 1,25,000`, or `$59.90`.
    pub fn format(&self, amount: Money) -> String {
        let number = self.grouped(amount);
        match self.code() {
            "NPR" => format!("Rs. {number}"),
            "INR" => format!("₹{number}"),
            "USD" => format!("${number}"),
            "EUR" => format!("€{number}"),
            "GBP" => format!("£{number}"),
            code => format!("{code} {number}"),
        }
    }

    /// `रु. १,२५,०००`. Other currencies keep their sign.
    pub fn format_devanagari(&self, amount: Money) -> String {
        self.format(amount).replace("Rs.", "रु.").chars().map(devanagari_digit).collect()
    }

    /// Whether a lower-case word or sign beside a number means this currency. `None` if the
    /// mark is no known currency.
    pub(crate) fn matches_mark(&self, mark: &str) -> Option<bool> {
        let codes: &[&str] = match mark {
            _ if mark.eq_ignore_ascii_case(self.code()) => return Some(true),
            "rs" | "re" | "ru" | "₨" | "रु" | "रू" | "rupee" | "rupees" | "रुपैयाँ" => {
                &["NPR", "INR", "PKR", "LKR"]
            }
            "nrs" | "नेरु" => &["NPR"],
            "₹" => &["INR"],
            "$" => &["USD", "AUD", "CAD", "NZD", "SGD", "HKD"],
            "€" => &["EUR"],
            "£" => &["GBP"],
            "¥" => &["JPY", "CNY"],
            "npr" | "inr" | "usd" | "eur" | "gbp" | "aud" | "cad" | "jpy" | "cny" | "aed"
            | "bdt" | "pkr" | "lkr" => &[],
            _ => return None,
        };
        Some(codes.contains(&self.code()))
    }

    fn grouped(&self, amount: Money) -> String {
        let counts_in_lakhs = matches!(self.code(), "NPR" | "INR" | "BDT" | "PKR");
        let step = if counts_in_lakhs { 2 } else { 3 };
        let digits = (amount.0 / 100).to_string();
        let mut text = String::new();
        for (at, digit) in digits.chars().enumerate() {
            let remaining = digits.len() - at;
            if at > 0 && remaining >= 3 && (remaining - 3).is_multiple_of(step) {
                text.push(',');
            }
            text.push(digit);
        }
        match amount.0 % 100 {
            0 => text,
            minor => format!("{text}.{minor:02}"),
        }
    }
}

impl Default for Currency {
    fn default() -> Self {
        Self("NPR".to_owned())
    }
}

impl FromStr for Currency {
    type Err = BadCurrency;

    fn from_str(code: &str) -> Result<Self, BadCurrency> {
        let code = code.trim();
        if code.len() == 3 && code.bytes().all(|b| b.is_ascii_alphabetic()) {
            Ok(Self(code.to_ascii_uppercase()))
        } else {
            Err(BadCurrency(code.to_owned()))
        }
    }
}

impl TryFrom<String> for Currency {
    type Error = BadCurrency;

    fn try_from(code: String) -> Result<Self, BadCurrency> {
        code.parse()
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_grouped_as_their_currency_is() {
        let rupees = Currency::default();
        assert_eq!(rupees.format(Money(95_000)), "Rs. 950");
        assert_eq!(rupees.format(Money(12_500_000)), "Rs. 1,25,000");
        assert_eq!(rupees.format_devanagari(Money(12_500_000)), "रु. १,२५,०००");
        assert_eq!("usd".parse::<Currency>().unwrap().format(Money(12_500_090)), "$125,000.90");
        assert_eq!("AED".parse::<Currency>().unwrap().format(Money(500)), "AED 5");
        assert!("Rs.".parse::<Currency>().is_err());
    }
}
