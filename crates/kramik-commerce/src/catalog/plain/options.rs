//! Decides which of a product's aspects are options, and which are facts.
//!
//! Invariant: two rows that differ in anything that a customer may be told are two variants.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::aspects::{Aspect, Kind};
use crate::catalog::offer::{self, Combination};
use crate::catalog::{Fact, MAX_VARIANTS_PER_PRODUCT, cells, model, values};

/// More would not fit on a button or in a question.
const MAX_LAST_RESORT_CHARS: usize = 60;

pub(super) struct Division {
    pub options: Vec<Aspect>,
    pub others: Vec<Aspect>,
}

/// `sold` are the rows that are for sale. The others still count towards what is plainly an
/// option, so that a typo in one row's price does not change the keys of the rest.
pub(super) fn divide(aspects: Vec<Aspect>, sold: &[usize]) -> Division {
    let mut is_option: Vec<_> = aspects.iter().map(is_plainly_an_option).collect();
    let mut waiting: Vec<_> = (0..aspects.len()).filter(|&at| !is_option[at]).collect();
    waiting.retain(|&at| could_be_an_option(&aspects[at]));
    // A remark on one row of two is a worse name for the difference than a code is.
    let has_gaps = |aspect: &Aspect| aspect.texts.iter().any(String::is_empty);
    waiting.sort_by_key(|&at| {
        (aspects[at].kind >= Kind::Fact && has_gaps(&aspects[at]), aspects[at].kind)
    });
    if !waiting.is_empty() {
        let options = aspects.iter().zip(&is_option).filter(|it| *it.1).map(|it| it.0);
        let mut alike = alike_rows(&options.collect::<Vec<_>>(), sold);
        for at in waiting {
            let mut parts = HashMap::new();
            let before: HashSet<_> = alike.iter().copied().collect();
            for (class, &row) in alike.iter_mut().zip(sold) {
                *class = *parts.entry((*class, plain(&aspects[at].texts[row]))).or_insert(row);
            }
            is_option[at] = parts.len() > before.len();
        }
    }
    let mut is_option = is_option.into_iter();
    let (options, others) = aspects.into_iter().partition(|_| is_option.next() == Some(true));
    Division { options, others }
}

fn plain(text: &str) -> String {
    cells::optional(text).unwrap_or_default().to_lowercase()
}

fn differs<'a>(mut texts: impl Iterator<Item = &'a String>) -> bool {
    let Some(first) = texts.next() else { return false };
    let plain_first = LazyCell::new(|| plain(first));
    texts.any(|text| text != first && plain(text) != *plain_first)
}

fn is_plainly_an_option(aspect: &Aspect) -> bool {
    // A date, a yes or a sentence is no name for a variant.
    let is_a_name = |text: &String| {
        text.split_whitespace().count() <= 3
            && text.contains(char::is_alphabetic)
            && cells::flag(text).is_none()
    };
    match aspect.kind {
        Kind::Always => true,
        Kind::Usual => differs(aspect.texts.iter()) || aspect.values(0).len() > 1,
        Kind::Brand => differs(aspect.texts.iter().filter(|text| !text.is_empty())),
        Kind::Unlisted => aspect.texts.iter().all(is_a_name) && differs(aspect.texts.iter()),
        _ => false,
    }
}

fn could_be_an_option(aspect: &Aspect) -> bool {
    let is_short = |text: &String| text.chars().nth(MAX_LAST_RESORT_CHARS).is_none();
    // A description or a category is often typed on a product's first row alone.
    let is_typed_once = matches!(aspect.kind, Kind::Description | Kind::Category)
        && aspect.texts.iter().any(String::is_empty);
    !is_typed_once
        && aspect.kind != Kind::Never
        && aspect.texts.iter().all(is_short)
        && differs(aspect.texts.iter())
}

/// For each sold row, the first row that offers one of the same variants.
fn alike_rows(options: &[&Aspect], sold: &[usize]) -> Vec<usize> {
    let mut first_rows = HashMap::new();
    let first_alike = |&row: &usize| {
        if first_rows.len() > MAX_VARIANTS_PER_PRODUCT {
            return row;
        }
        let offered = combinations(options.iter().copied(), row).unwrap_or_default();
        let keys: Vec<_> = offered.iter().map(|it| model::key(it, &[])).collect();
        let first = keys.iter().find_map(|key| first_rows.get(key).copied()).unwrap_or(row);
        for key in keys {
            first_rows.entry(key).or_insert(first);
        }
        first
    };
    sold.iter().map(first_alike).collect()
}

/// A row sells every combination of the values that it lists.
pub(super) fn combinations<'a>(
    options: impl IntoIterator<Item = &'a Aspect>,
    row: usize,
) -> Result<Vec<Combination>, String> {
    offer::combinations(options.into_iter().map(|it| (it.name.as_str(), it.values(row))))
}

impl Division {
    /// The product's facts, and those of each of the `sold` rows.
    pub fn facts(&self, sold: &[usize]) -> (Vec<Fact>, Vec<Vec<Fact>>) {
        let (mut shared, mut own) = (Vec::new(), vec![Vec::new(); sold.len()]);
        for aspect in &self.others {
            let identifies = match aspect.kind {
                Kind::Usual | Kind::Brand => true,
                Kind::Unlisted | Kind::Fact | Kind::Never => false,
                _ => continue,
            };
            let fact = |text: &String| {
                cells::fact(&aspect.name, text, identifies && !values::is_piece(text))
            };
            let mut texts = sold.iter().map(|&row| &aspect.texts[row]);
            // A brand is often typed on a product's first row alone.
            if aspect.kind == Kind::Brand {
                shared.extend(aspect.texts.iter().find_map(fact));
            } else if differs(texts.clone()) {
                own.iter_mut().zip(texts).for_each(|(own, text)| own.extend(fact(text)));
            } else {
                shared.extend(texts.next().and_then(fact));
            }
        }
        (shared, own)
    }
}
