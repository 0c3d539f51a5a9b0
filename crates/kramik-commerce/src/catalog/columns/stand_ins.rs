//! Finds the columns that a sheet needs, where no title is listed for them.
//!
//! Each takes evidence from both the title and the cells, and the report tells the owner of it.

use super::contents::Sample;
use super::titles::{self, Listed};
use super::{Layout, Meaning, by_title};
use crate::catalog::header::Column;
use crate::catalog::{ColumnRoles, ReadOptions, Role};

/// Titles that name the goods in a sheet that has no better column for it.
const STAND_IN_NAMES: [&str; 2] =
    ["description, item description, product description, विवरण", "model, model name"];

/// Titles that hold the price in a sheet that has no better column for it.
const STAND_IN_PRICES: &str =
    "amount, amt, paisa, rakam, रकम, पैसा, charge, fee, each, per piece, per pc";

/// The column that names the goods where no title is listed for it: `Shoe Name`, else one of
/// [`STAND_IN_NAMES`], else the first whose title is in no list, such as `Perfume`.
pub(super) fn stand_in_name(titles: &[String], chosen: &ColumnRoles) -> Column {
    let find = |test: &dyn Fn(&str) -> bool| {
        titles.iter().position(|title| chosen.get(title).is_none() && test(title))
    };
    let is_unlisted = |title: &str| by_title(title, None, chosen).is_none();
    let listed = || STAND_IN_NAMES.iter().find_map(|names| find(&|it| titles::is_among(names, it)));
    find(&|title| is_unlisted(title) && titles::says_name(title))
        .or_else(listed)
        .or_else(|| find(&|title| is_unlisted(title) && titles::is_a_noun(title)))
}

/// The price in a sheet that lists no title for it: its one column such as `Aaja ko rate`.
pub(super) fn stand_in_price(titles: &[String], chosen: &ColumnRoles) -> Column {
    let meaning = |at: usize| by_title(&titles[at], None, chosen).map(|listed| listed.meaning);
    let is_candidate = |&at: &usize| {
        (meaning(at) == Some(Meaning::Unclear) && titles::says_price(&titles[at]))
            || (meaning(at).is_none() && titles::says_selling(&titles[at]))
            || (titles::is_among(STAND_IN_PRICES, &titles[at]) && chosen.get(&titles[at]).is_none())
    };
    let mut candidates = (0..titles.len()).filter(is_candidate);
    candidates.next().filter(|_| candidates.next().is_none())
}

impl Layout {
    pub(super) fn find_stand_ins(
        &mut self,
        listed: &[Option<Listed>],
        samples: &[Sample],
        options: &ReadOptions,
    ) {
        self.find_name_and_price(&options.columns);
        self.find_sale_price(samples, &options.columns);
        self.find_reduced_price(samples, options);
        self.find_code(samples, &options.columns);
        self.find_stock(listed, samples, &options.columns);
    }

    fn find_name_and_price(&mut self, chosen: &ColumnRoles) {
        let stand_in = || stand_in_name(&self.titles, chosen);
        if let Some(at) = self.position(Role::Name).is_none().then(stand_in).flatten() {
            self.meanings[at] = Meaning::Is(Role::Name);
        }
        let has_price = self.meanings.iter().any(|meaning| meaning.is_price());
        if let Some(at) = stand_in_price(&self.titles, chosen).filter(|_| !has_price) {
            self.meanings[at] = Meaning::Is(Role::Price);
        }
    }

    /// A price that many rows leave empty beside their MRP is a reduced one, and the MRP is paid
    /// elsewhere. A few empty cells are more likely a slip, and their rows are skipped.
    fn find_sale_price(&mut self, samples: &[Sample], chosen: &ColumnRoles) {
        if let (Some(price), Some(mrp), None) =
            (self.position(Role::Price), self.position(Role::Mrp), self.position(Role::SalePrice))
            && chosen.get(&self.titles[price]).is_none()
            && samples[price].len() + 2 < samples[mrp].len()
            && samples[price].len() * 4 < samples[mrp].len() * 3
        {
            self.meanings[price] = Meaning::Is(Role::SalePrice);
        }
    }

    /// A `Model No` that is different on every row is the shop's own code.
    fn find_code(&mut self, samples: &[Sample], chosen: &ColumnRoles) {
        let is_it = |&at: &usize| {
            titles::is_among("model no, model number", &self.titles[at])
                && chosen.get(&self.titles[at]).is_none()
                && samples[at].are_codes()
        };
        if let Some(at) =
            (0..self.titles.len()).find(is_it).filter(|_| self.position(Role::Code).is_none())
        {
            self.meanings[at] = Meaning::Is(Role::Code);
        }
    }

    /// A column such as `Sale` whose amounts are each a little under the row's price.
    fn find_reduced_price(&mut self, samples: &[Sample], options: &ReadOptions) {
        let price = self.position(Role::Price).or(self.position(Role::Mrp));
        let is_it = |&at: &usize| {
            self.meanings[at] == Meaning::Unclear
                && titles::says_sale(&self.titles[at])
                && samples[at].are_reduced(price, &options.currency)
        };
        if let Some(at) =
            (0..self.titles.len()).find(is_it).filter(|_| self.position(Role::SalePrice).is_none())
        {
            self.meanings[at] = Meaning::Is(Role::SalePrice);
        }
    }

    /// Counts under a title such as `Bal Qty`, or words such as `cha` and `sold out` under any.
    fn find_stock(&mut self, listed: &[Option<Listed>], samples: &[Sample], chosen: &ColumnRoles) {
        if self.position(Role::Stock).or(self.position(Role::InStock)).is_some() {
            return;
        }
        let price = self.meanings.iter().position(|meaning| meaning.is_price());
        let role = |at: usize| {
            let (title, sample) = (&self.titles[at], &samples[at]);
            // `Pcs` before the price is the size of a pack.
            let counts_pieces = titles::is_among("unit, units, pcs, pc, nos, pieces, count", title)
                && Some(at) > price;
            let says_stock = listed[at].is_none() && titles::says_stock(title);
            match () {
                () if chosen.get(title).is_some() => None,
                () if (counts_pieces || says_stock) && sample.are_counts() => {
                    Some((at, Role::Stock))
                }
                () if listed[at].is_none() && sample.tell_availability(says_stock) => {
                    Some((at, Role::InStock))
                }
                () => None,
            }
        };
        if let Some((at, role)) = (0..self.titles.len()).find_map(role) {
            self.meanings[at] = Meaning::Is(role);
        }
    }
}
