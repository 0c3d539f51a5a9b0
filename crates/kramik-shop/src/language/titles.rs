//! Gives a meaning to the titles of the sheet's own columns, so that "flavour" asks for the choices
//! and "origin" for a fact.

use std::sync::LazyLock;

use kramik_commerce::catalog::{Catalog, Product};

use super::index::Index;
use super::mask::{self, Mask};
use super::meaning::{Meaning, Role};
use super::phrase::PhraseId;
use super::search::Search;
use super::word::Word;
use super::{Intent, Reader};

/// The cue of a word that is a fact's title. The word's text is then the title's first term.
pub(super) const FACT_CUE: &str = "about_title";

/// Each title's phrase.
pub(super) struct Titles(foldhash::HashMap<String, PhraseId>);

/// A product's titles, each with whether it is an option's.
fn of(product: &Product) -> impl Iterator<Item = (&String, bool)> {
    let variants = || product.variants.iter();
    let facts = product.facts.iter().chain(variants().flat_map(|variant| &variant.facts));
    let options = variants().flat_map(|variant| &variant.options);
    options.map(|option| (&option.name, true)).chain(facts.map(|fact| (&fact.name, false)))
}

impl Titles {
    pub fn new(catalog: &Catalog, index: &mut Index) -> Self {
        let mut titles = foldhash::HashMap::default();
        for (title, _) in catalog.products.iter().flat_map(of) {
            if !titles.contains_key(title) {
                titles.insert(title.clone(), index.add(title));
            }
        }
        Self(titles)
    }
}

pub(super) fn mark(
    reader: &Reader,
    catalog: &Catalog,
    search: &Search<'_>,
    words: &mut [Word],
    within: Mask,
    products: &[usize],
) {
    static OPTION: Meaning = Meaning::Role(Role::ColourWord);
    static FACT: LazyLock<Meaning> = LazyLock::new(|| Meaning::Cue(FACT_CUE.into()));
    let can_change = |word: &Word| match word.meaning {
        Some(Meaning::Role(Role::Filler)) => word.order_role.is_none() && word.text.len() > 3,
        Some(Meaning::Role(_)) => false,
        Some(Meaning::Intent(intent)) => *intent == Intent::SizeChart,
        Some(Meaning::Cue(_)) => word.order_role.is_none(),
        _ => true,
    };
    let free = within & mask::of(words, |word| !word.is_taken && can_change(word));
    if !search.finds_anything(free) {
        return;
    }
    let scores = search.scores(free);
    if !reader.titles.0.values().any(|id| scores.contains_key(id)) {
        return;
    }
    let mut left = free;
    for (title, is_option) in products.iter().flat_map(|&at| of(&catalog.products[at])) {
        let id = reader.titles.0[title];
        let (Some(score), phrase) = (scores.get(&id), reader.index.phrase(id)) else { continue };
        let typed = if score.is_whole(phrase) { score.typed } else { score.typed & search.anchors };
        for at in mask::positions(typed & left & !score.far) {
            // "Warranty" already finds the fact, and its synonyms too.
            if !is_option
                && matches!(words[at].meaning, Some(Meaning::Cue(cue)) if cue.starts_with("about_"))
            {
                continue;
            }
            words[at].meaning = Some(if is_option { &OPTION } else { &FACT });
            words[at].text.clone_from(&phrase.terms[0]);
        }
        left &= !typed;
    }
}
