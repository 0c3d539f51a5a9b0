//! Finds columns by name, whatever their case, spacing and punctuation.

use super::{CatalogError, currency};
use crate::Currency;
use crate::text::is_word_char;

/// A column's position, or `None` if the file lacks it.
pub(super) type Column = Option<usize>;

pub(super) struct Header {
    pub row: usize,
    pub titles: Vec<String>,
    keys: Vec<String>,
}

impl Header {
    pub fn new(row: usize, titles: Vec<String>) -> Self {
        let keys = titles.iter().map(|title| key(title)).collect();
        Self { row, titles, keys }
    }

    /// How many columns have a title.
    pub fn width(&self) -> usize {
        self.titles.iter().filter(|title| !title.is_empty()).count()
    }

    pub fn has(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.keys.contains(&key(name)))
    }

    /// The column with the earliest of `names` that the file has. Of `Name (English)` and
    /// `Name (Nepali)` the first is taken, but the very same title twice is an error.
    pub fn preferred(&self, names: &[&str]) -> Result<Column, CatalogError> {
        let Some(name) = names.iter().find(|name| self.has(&[name])) else { return Ok(None) };
        match self.unique(&[name]) {
            Err(CatalogError::AmbiguousColumns { first, second, .. })
                if !first.eq_ignore_ascii_case(&second) =>
            {
                Ok(self.titles.iter().position(|title| *title == first))
            }
            found => found,
        }
    }

    pub fn required(&self, found: Column, column: &'static str) -> Result<Column, CatalogError> {
        found.map(Some).ok_or(CatalogError::MissingColumn { row: self.row, column })
    }

    /// The column with one of `names`. Two are an error, since a guess could change a price or
    /// count.
    pub fn unique(&self, names: &[&str]) -> Result<Column, CatalogError> {
        let wanted: Vec<_> = names.iter().map(|name| key(name)).collect();
        let mut found = (0..self.keys.len()).filter(|&at| wanted.contains(&self.keys[at]));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) => Err(CatalogError::AmbiguousColumns {
                row: self.row,
                first: self.titles[first].clone(),
                second: self.titles[second].clone(),
            }),
            (first, _) => Ok(first),
        }
    }

    /// As [`Self::unique`], and refuses a title such as `Price (USD)` in a rupee shop.
    pub fn price_column(
        &self,
        names: &[&str],
        currency: &Currency,
    ) -> Result<Column, CatalogError> {
        let Some(at) = self.unique(names)? else { return Ok(None) };
        self.check_currency(at, currency).map(|()| Some(at))
    }

    pub fn check_currency(&self, at: usize, currency: &Currency) -> Result<(), CatalogError> {
        let title = self.titles[at].to_lowercase();
        let mut marks = title.split([' ', '(', ')', '[', ']', '.', '_', '-', '/']);
        if let Some(mark) = marks.find(|mark| currency::is_foreign(mark, currency)) {
            return Err(CatalogError::ForeignCurrency {
                row: self.row,
                column: self.titles[at].clone(),
                mismatch: currency::mismatch(mark, currency),
            });
        }
        Ok(())
    }
}

/// A title's lookup key. A unit is dropped, so that `Price (Rs.)` and `price in NPR` are both
/// `price`.
pub(super) fn key(title: &str) -> String {
    let lower = title.to_lowercase();
    let name = lower.split(['(', '[']).next().unwrap_or_default();
    let mut words: Vec<_> = name.split(|c| !is_word_char(c)).filter(|w| !w.is_empty()).collect();
    let is_unit = |word: &str| word == "in" || Currency::default().matches_mark(word).is_some();
    while words.len() > 1 && words.last().is_some_and(|word| is_unit(word)) {
        words.pop();
    }
    words.concat()
}
