//! Tells what a column is from its cells, where its title does not say.

use std::collections::{HashMap, HashSet};

use super::meaning::{Detail, MAYBE_PRIVATE, Meaning};
use super::titles::{self, SERIAL};
use crate::Currency;
use crate::catalog::header::Column;
use crate::catalog::model::is_url;
use crate::catalog::row::Row;
use crate::catalog::{cells, number, stock, values};

/// How many of a column's filled cells are looked at.
const SAMPLE: usize = 500;

pub(super) const MONEY: Meaning = Meaning::LeftOut(MAYBE_PRIVATE);

/// The first filled cells of a column, each with its row.
pub(super) struct Sample<'a>(Vec<(&'a Row, &'a str)>);

impl<'a> Sample<'a> {
    /// A sample of each column, in one pass.
    pub fn of_each(rows: &'a [Row], width: usize) -> Vec<Self> {
        let mut samples: Vec<_> = (0..width).map(|_| Self(Vec::new())).collect();
        for row in rows {
            for (at, sample) in samples.iter_mut().enumerate().take(row.width()) {
                if sample.0.len() < SAMPLE && !cells::is_blank(row.cell(Some(at))) {
                    sample.0.push((row, row.cell(Some(at))));
                }
            }
        }
        samples
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the cells are single words, no two of them alike.
    pub fn are_codes(&self) -> bool {
        let distinct: HashSet<_> = self.0.iter().map(|(_, cell)| cell).collect();
        distinct.len() == self.len() && !self.any(|cell| cell.contains(' '))
    }

    /// Whether each cell is an amount above half of the row's price, and not above it.
    pub fn are_reduced(&self, price: Column, currency: &Currency) -> bool {
        let amount =
            |cell: &str| number::parse_amount("", cell, currency).ok().map(|it| it.minor());
        let is_reduced = |(row, cell): &(&Row, &str)| {
            amount(cell)
                .zip(amount(row.cell(price)))
                .is_some_and(|(own, price)| (price / 2 + 1..=price).contains(&own))
        };
        !self.is_empty() && self.0.iter().all(is_reduced)
    }

    pub fn are_counts(&self) -> bool {
        self.most(|_, cell| number::parse_count(cell).is_ok()) && !self.has_measures()
    }

    /// Whether the cells say what is in stock. A bare yes or no could be about anything, so it
    /// counts only if the title `says_stock`.
    pub fn tell_availability(&self, says_stock: bool) -> bool {
        let is_plain = |cell: &str| {
            ["stock", "avail", "sold"].iter().any(|it| cell.to_lowercase().contains(it))
        };
        !self.is_empty()
            && !self.any(|cell| !stock::is_word(cell))
            && (says_stock || self.any(is_plain))
    }

    pub fn any(&self, holds: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|(_, cell)| holds(cell))
    }

    fn most(&self, holds: impl Fn(&Row, &str) -> bool) -> bool {
        !self.is_empty()
            && 2 * self.0.iter().filter(|(row, cell)| holds(row, cell)).count() >= self.0.len()
    }

    /// The meaning of a column whose title is in no list.
    pub fn meaning(&self, price: Column, currency: &Currency) -> Meaning {
        let amount = |cell: &str| {
            let cell = values::per_unit(cell).map_or_else(|| cell.to_owned(), |(rest, _)| rest);
            number::parse_amount("", &cell, currency).ok().map(|amount| amount.minor())
        };
        let is_money = |row: &Row, cell: &str| match (amount(cell), amount(row.cell(price))) {
            (Some(_), _) if !values::is_number(cell) => true,
            (Some(own), Some(price)) => (price / 4..=price * 3).contains(&own),
            _ => cell.contains(['$', '₹', '€', '£', '¥']),
        };
        let counts: Vec<_> = self.0.iter().map(|(_, cell)| cell.parse::<u32>().ok()).collect();
        let is_next = |pair: &[Option<u32>]| pair[0].and_then(|n| n.checked_add(1)) == pair[1];
        if counts.len() > 3 && counts[0] == Some(1) && counts.windows(2).all(is_next) {
            Meaning::LeftOut(SERIAL)
        } else if self.any(has_phone_number) {
            Meaning::LeftOut("it holds phone numbers or codes")
        } else if self.any(titles::names_a_firm) {
            Meaning::LeftOut("it may name suppliers")
        } else if self.most(|_, cell| is_url(cell)) {
            Meaning::LeftOut("it holds links")
        } else if self.most(is_money) {
            MONEY
        } else if self.most(|_, cell| values::is_number(cell.trim_end_matches('%'))) {
            Meaning::Detail(Detail::Numbers)
        } else if self.most(|_, cell| values::is_measure(cell)) {
            Meaning::Detail(Detail::Pack)
        } else {
            Meaning::Detail(Detail::Unlisted)
        }
    }

    /// Whether a column called `Quantity`, in a sheet with no other stock column, gives the size
    /// of a pack. `25 kg` alone could as well be the stock, but `500 g` could not, and nor could
    /// `1 kg` and `5 kg` of one product.
    pub fn is_pack_size(&self, name: Column, unit: Column, others: &[usize]) -> bool {
        let mut first_rows = HashMap::new();
        self.0.iter().any(|&(row, cell)| {
            let (number, own_unit) = values::number_and_unit(cell);
            let unit = if own_unit.is_empty() { row.cell(unit) } else { own_unit };
            let (first, first_cell) =
                *first_rows.entry(row.cell(name).to_lowercase()).or_insert((row, cell));
            let is_alike = |&at: &usize| first.cell(Some(at)) == row.cell(Some(at));
            let alone_differs = first_cell != cell && others.iter().all(is_alike);
            values::is_number(number)
                && (values::is_small_unit(unit)
                    || (values::is_measuring_unit(unit) && alone_differs))
        })
    }

    pub fn has_flags(&self) -> bool {
        self.any(|cell| cells::flag(cell).is_some())
    }

    pub fn has_measures(&self) -> bool {
        self.most(|_, cell| values::is_measure(cell))
    }
}

fn has_phone_number(cell: &str) -> bool {
    let runs = cell.split(|c: char| !c.is_numeric() && c != '-');
    runs.into_iter().any(|run| run.chars().filter(|c| c.is_numeric()).count() > 8)
}
