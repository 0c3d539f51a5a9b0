//! Decides what each column of a file is: by the owner's word, its title, or its cells.
//!
//! Invariant: a column that may be private reaches no customer unless the owner gives it a role.

mod contents;
mod exports;
mod meaning;
mod stand_ins;
pub(super) mod titles;

use std::collections::HashMap;

use self::contents::Sample;
pub(super) use self::exports::{Export, UNUSED, USUAL};
pub(super) use self::meaning::{Detail, Meaning};
use self::stand_ins::{stand_in_name, stand_in_price};
use self::titles::Listed;
use super::header::{Column, Header, key};
use super::table::Table;
use super::{CatalogError, ColumnRoles, MAX_DETAIL_COLUMNS, ReadOptions, Role, TakenColumn};

const PRIVATE: Meaning = Meaning::LeftOut("private");
const SECOND: Meaning = Meaning::LeftOut("another column says this");
/// The owner's word outranks an export's titles, and those outrank the usual ones.
const CHOSEN: usize = 0;
const EXPORTED: usize = 1;

pub(super) struct Layout {
    pub export: Option<&'static Export>,
    pub titles: Vec<String>,
    pub meanings: Vec<Meaning>,
    /// `Black/White` is two colours, since the sheet parts its lists with slashes. Elsewhere it is
    /// one colour of two tones.
    pub slashes_part_colours: bool,
    /// Two columns with an equal claim to one role.
    rivals: Option<(usize, usize)>,
    positions: HashMap<Meaning, Vec<usize>>,
}

/// What a title says. `None` leaves it to the cells.
fn by_title(title: &str, export: Option<&Export>, chosen: &ColumnRoles) -> Option<Listed> {
    let listed = |meaning, entry| Some(Listed { meaning, rank: (entry, 0) });
    if let Some(role) = chosen.get(title) {
        return listed(Meaning::Is(role), CHOSEN);
    }
    if let Some(meaning) = export.and_then(|export| export.meaning(title)) {
        return listed(meaning, EXPORTED);
    }
    // A lookup passes over brackets, but those of `Price (wholesale)` matter.
    let note = title.split_once(['(', '[']).map_or("", |(_, note)| note);
    let is_private =
        |meaning: Meaning| (meaning.is_price() || meaning.describes()) && titles::is_private(note);
    let meaning = match titles::look_up(title) {
        Some(found) if is_private(found.meaning) => PRIVATE,
        Some(found) if found.meaning.is_price() && titles::says_excluded(note) => Meaning::Unclear,
        Some(Listed { meaning, rank }) => {
            return Some(Listed { meaning, rank: (rank.0 + EXPORTED + 1, rank.1) });
        }
        None if title.trim_matches(['.', ' ']) == "#" => Meaning::LeftOut(titles::SERIAL),
        None if title.is_empty() => Meaning::LeftOut("it has no title"),
        None if titles::is_added_cost(title) => Meaning::Unclear,
        None if titles::is_private(title) => PRIVATE,
        None if titles::may_change_price(title) => Meaning::Unclear,
        None if export.is_some() => UNUSED,
        None if titles::names_an_option(title) => Meaning::Is(Role::Option),
        None => return None,
    };
    listed(meaning, usize::MAX)
}

/// Whether a header has a column for the name, and one for the price.
pub(super) fn essentials(header: &Header, chosen: &ColumnRoles) -> (bool, bool) {
    let (titles, is_plain) = (&header.titles, Export::of(header).is_none());
    let has = |roles: &[Role]| {
        let mut listed = titles.iter().filter_map(|title| by_title(title, None, chosen));
        listed.any(|it| roles.iter().any(|&role| it.meaning == Meaning::Is(role)))
    };
    let (name, price) = (has(&[Role::Name]), has(&[Role::Price, Role::SalePrice, Role::Mrp]));
    // A heading such as `Ram Store, Price list` has a stand-in for both, and is no header.
    let is_header = is_plain
        && (name || price || titles.iter().filter(|it| titles::look_up(it).is_some()).count() > 1);
    (
        name || (is_header
            && (price || stand_in_price(titles, chosen).is_some())
            && stand_in_name(titles, chosen).is_some()),
        price || (is_header && stand_in_price(titles, chosen).is_some()),
    )
}

/// Whether a cell looks like values to choose from, such as `Sweet, Hot` or `14, 16, 18`.
fn is_short_list(cell: &str) -> bool {
    let items = super::values::items(cell);
    items.len() > 1 && items.iter().all(|item| item.split_whitespace().count() <= 2)
}

impl Layout {
    pub fn new(table: &Table, options: &ReadOptions) -> Self {
        let (titles, chosen) = (&table.header.titles, &options.columns);
        let export = Export::of(&table.header);
        let listed: Vec<_> = titles.iter().map(|it| by_title(it, export, chosen)).collect();
        let unlisted = Meaning::Detail(Detail::Unlisted);
        let meanings = listed.iter().map(|it| it.map_or(unlisted, |it| it.meaning));
        let mut layout = Self::unsettled(titles, export, meanings.collect());
        let samples = Sample::of_each(&table.rows, titles.len());
        layout.settle_rivals(&listed, &samples);
        layout.find_stand_ins(&listed, &samples, options);
        layout.find_pack_size(&samples, chosen);
        layout.read_unlisted(&listed, &samples, options);
        layout.settle_doubtful(&samples, chosen);
        let [colours, sizes] =
            [Role::Color, Role::Size].map(|it| layout.position(it).map(|at| &samples[at]));
        layout.slashes_part_colours = colours.is_some_and(|colours| {
            let lists_sizes =
                |cell: &str| cell.contains('/') && super::values::sizes(cell.to_owned()).len() > 1;
            !colours.any(|cell| cell.contains(',') && cell.contains('/'))
                && (colours.any(|cell| cell.matches('/').count() > 1)
                    || (!colours.any(|cell| cell.contains(','))
                        && sizes.is_some_and(|it| it.any(lists_sizes))))
        });
        layout.indexed(&samples)
    }

    /// The columns beside those that a format's own reader has `fixed` roles for. They can give
    /// facts and change prices, but give no options.
    pub fn beside(
        table: &Table,
        export: &'static Export,
        fixed: &[Option<Role>],
        options: &ReadOptions,
    ) -> Self {
        use Role::{Brand, Discount, Fact, Ignore, PercentOff, Surcharge};
        let titles = &table.header.titles;
        let meaning = |(title, fixed): (&String, &Option<Role>)| match by_title(
            title,
            Some(export),
            &options.columns,
        )
        .map_or(UNUSED, |it| it.meaning)
        {
            _ if fixed.is_some() => UNUSED,
            Meaning::Is(Role::Price | Role::SalePrice) => Meaning::Unclear,
            kept @ (Meaning::Is(Brand | Fact | Ignore | Discount | PercentOff | Surcharge)
            | Meaning::Detail(Detail::Fact)
            | Meaning::LeftOut(_)
            | Meaning::Unclear) => kept,
            _ => UNUSED,
        };
        Self::unsettled(titles, Some(export), titles.iter().zip(fixed).map(meaning).collect())
            .indexed(&Sample::of_each(&table.rows, titles.len()))
    }

    fn unsettled(
        titles: &[String],
        export: Option<&'static Export>,
        meanings: Vec<Meaning>,
    ) -> Self {
        Self {
            export,
            titles: titles.to_vec(),
            meanings,
            slashes_part_colours: false,
            rivals: None,
            positions: HashMap::new(),
        }
    }

    fn indexed(mut self, samples: &[Sample]) -> Self {
        let details = self.meanings.iter_mut().zip(samples);
        let details = details.filter(|(meaning, sample)| meaning.describes() && !sample.is_empty());
        for (meaning, _) in details.skip(MAX_DETAIL_COLUMNS) {
            *meaning = Meaning::LeftOut("too many columns describe the goods");
        }
        for (at, (&meaning, sample)) in self.meanings.iter().zip(samples).enumerate() {
            if meaning.is_single() || meaning == Meaning::OnSale || !sample.is_empty() {
                self.positions.entry(meaning).or_default().push(at);
            }
        }
        self
    }

    /// Beside a category, `Type` is an option like any other. `Published` can be a book's year, and
    /// `Handle` what a knife's is made of, where an id would have no capitals.
    fn settle_doubtful(&mut self, samples: &[Sample], chosen: &ColumnRoles) {
        let has_category = self.position(Role::Category).is_some();
        let has_stock = self.position(Role::Stock).or(self.position(Role::InStock)).is_some();
        for ((meaning, sample), title) in self.meanings.iter_mut().zip(samples).zip(&self.titles) {
            let is_word = |cell: &str| {
                cell.starts_with(char::is_uppercase) && cell.chars().all(|c| !c.is_numeric())
            };
            *meaning = match *meaning {
                Meaning::Is(Role::Id)
                    if titles::is_among("handle", title)
                        && chosen.get(title).is_none()
                        && sample.any(is_word) =>
                {
                    Meaning::Is(Role::Option)
                }
                Meaning::Detail(Detail::Type) if has_category => Meaning::Is(Role::Option),
                Meaning::Is(Role::Status)
                    if !has_stock
                        && chosen.get(title).is_none()
                        && sample.tell_availability(false) =>
                {
                    Meaning::Is(Role::InStock)
                }
                Meaning::Visible if !sample.is_empty() && !sample.has_flags() => {
                    Meaning::Detail(Detail::Fact)
                }
                settled => settled,
            };
        }
    }

    fn position(&self, role: Role) -> Column {
        self.meanings.iter().position(|&meaning| meaning == Meaning::Is(role))
    }

    /// Leaves each role that only one column can have with the column that has the best claim.
    fn settle_rivals(&mut self, listed: &[Option<Listed>], samples: &[Sample]) {
        let claims = listed.iter().enumerate().filter_map(|(at, it)| Some((it.as_ref()?, at)));
        let mut claims: Vec<_> = claims.filter(|(it, _)| it.meaning.is_single()).collect();
        claims.sort_by_key(|(it, at)| (it.rank, *at));
        let mut holders = HashMap::new();
        for (claim, at) in claims {
            let (held, holder) = *holders.entry(claim.meaning).or_insert((claim, at));
            let Meaning::Is(role) = claim.meaning else { continue };
            if holder == at {
                continue;
            }
            let (title, holders_title) = (&self.titles[at], &self.titles[holder]);
            let has_unit = self.position(Role::Unit).is_some();
            let is_quantity = role == Role::Stock && titles::is_among(titles::QUANTITY, title);
            let is_pack = is_quantity && (has_unit || samples[at].has_measures());
            // A guess between two of these could change a price, a count or a variant.
            let needs_certainty = claim.meaning.is_price()
                || matches!(role, Role::Stock | Role::Size | Role::Color | Role::Currency)
                || matches!(role, Role::SaleStarts | Role::SaleEnds);
            let is_equal =
                held.rank.0 == claim.rank.0 && (needs_certainty || held.rank.0 == CHOSEN);
            if is_equal || title.eq_ignore_ascii_case(holders_title) {
                self.rivals.get_or_insert((holder.min(at), holder.max(at)));
            }
            self.meanings[at] = match role {
                _ if is_pack => Meaning::Detail(Detail::Pack),
                _ if is_quantity => Meaning::Detail(Detail::Numbers),
                Role::Name if key(title) == key(holders_title) || title.contains("नाम") => {
                    Meaning::Is(Role::Aliases)
                }
                Role::Name | Role::Category => Meaning::Detail(Detail::Unlisted),
                Role::Size | Role::Color => Meaning::Is(Role::Option),
                // Beside a plain rate, a `Sale Rate` that some rows leave empty is the reduced one.
                Role::Price
                    if titles::says_sale(title)
                        && samples[at].len() < samples[holder].len()
                        && self.position(Role::SalePrice).is_none() =>
                {
                    Meaning::Is(Role::SalePrice)
                }
                Role::Price | Role::SalePrice
                    if held.rank.0 != CHOSEN && super::values::per_unit(title).is_none() =>
                {
                    Meaning::Unclear
                }
                _ => SECOND,
            };
        }
    }

    fn find_pack_size(&mut self, samples: &[Sample], chosen: &ColumnRoles) {
        let Some(at) = self.position(Role::Stock) else { return };
        let is_choice = |&at: &usize| {
            let meaning = self.meanings[at];
            meaning.describes() || matches!(meaning, Meaning::Is(Role::Size | Role::Color))
        };
        let others: Vec<_> = (0..self.meanings.len()).filter(is_choice).collect();
        if titles::is_among(titles::QUANTITY, &self.titles[at])
            && chosen.get(&self.titles[at]).is_none()
            && samples[at].is_pack_size(
                self.position(Role::Name),
                self.position(Role::Unit),
                &others,
            )
        {
            self.meanings[at] = Meaning::Detail(Detail::Pack);
        }
    }

    fn read_unlisted(
        &mut self,
        listed: &[Option<Listed>],
        samples: &[Sample],
        options: &ReadOptions,
    ) {
        let selling = self.position(Role::Price).or(self.position(Role::SalePrice));
        let price = selling.or(self.position(Role::Mrp));
        for (at, sample) in samples.iter().enumerate() {
            if listed[at].is_some() || matches!(self.meanings[at], Meaning::Is(_)) {
                continue;
            }
            self.meanings[at] = match sample.meaning(price, &options.currency) {
                _ if super::values::unit_in_title(&self.titles[at]).is_some() => {
                    Meaning::Detail(Detail::Pack)
                }
                Meaning::Detail(Detail::Unlisted) if titles::describes(&self.titles[at]) => {
                    Meaning::Detail(Detail::Fact)
                }
                Meaning::Detail(_)
                    if sample.any(is_short_list) && !titles::is_specification(&self.titles[at]) =>
                {
                    Meaning::Is(Role::Option)
                }
                // Beside a list price alone, these could be what is really charged.
                contents::MONEY if selling.is_none() => Meaning::Unclear,
                meaning => meaning,
            };
        }
    }

    /// Refuses two columns for one figure, and prices in another currency.
    pub fn check(&self, header: &Header, options: &ReadOptions) -> Result<(), CatalogError> {
        if let Some((first, second)) = self.rivals {
            let [first, second] = [first, second].map(|at| self.titles[at].clone());
            return Err(CatalogError::AmbiguousColumns { row: header.row, first, second });
        }
        let mut prices = (0..self.meanings.len()).filter(|&at| self.meanings[at].is_price());
        prices.try_for_each(|at| header.check_currency(at, &options.currency))
    }

    /// The columns with a meaning. Of those that a file can have several of, the empty are left out.
    pub fn all(&self, meaning: Meaning) -> &[usize] {
        self.positions.get(&meaning).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, meaning: Meaning) -> Column {
        self.all(meaning).first().copied()
    }

    pub fn of(&self, role: Role) -> Column {
        self.find(Meaning::Is(role))
    }

    pub fn titled(&self) -> impl Iterator<Item = usize> {
        (0..self.titles.len()).filter(|&at| !self.titles[at].is_empty())
    }

    pub fn account(&self, chosen: &ColumnRoles) -> Vec<TakenColumn> {
        self.titled().map(|at| self.taken(at, chosen)).collect()
    }

    /// How a column is taken before any product's rows are compared.
    pub fn taken(&self, at: usize, chosen: &ColumnRoles) -> TakenColumn {
        let (title, (role, note)) = (self.titles[at].clone(), self.meanings[at].told());
        TakenColumn { role, note, chosen: chosen.get(&title).is_some(), fixed: false, title }
    }
}
