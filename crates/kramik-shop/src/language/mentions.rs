//! Settles which products a message names, and with which options.

use std::sync::LazyLock;

use kramik_commerce::catalog::Catalog;

use super::index::{Index, SearchResult};
use super::lexicon::LEXICON;
use super::word::{Meaning, Word};
use super::{ChatContext, Kind, MAX_CHOICES, Mention, ORDINALS, Reader, Reading, Want};
use crate::places;

const MAX_PRODUCTS_NAMED: usize = 4;

impl Reader {
    /// Takes the words that name products and options. Returns which of them name products.
    pub(super) fn read_products(
        &self,
        catalog: &Catalog,
        words: &mut [Word],
        context: &ChatContext<'_>,
        reading: &mut Reading,
    ) -> Vec<bool> {
        let untouched = words.to_vec();
        let mut found = self.index.find(words, context);
        if found.mention == Mention::None || found.is_weak {
            let mut again = untouched.clone();
            let by_category = self.categories.find(&mut again, context);
            if by_category.mention != Mention::None && !by_category.is_weak {
                words.clone_from_slice(&again);
                found = by_category;
            }
        }
        let named: Vec<_> = words.iter().map(|word| word.is_taken).collect();
        let SearchResult { mut mention, matches, is_weak, is_tie } = found;
        if mention == Mention::None {
            mention = picked_by_ordinal(words, context.offered).map_or(mention, Mention::One);
        }
        let products = match &mention {
            Mention::One(product) => std::slice::from_ref(product),
            Mention::Unsure(products) => products,
            Mention::None => context.product.as_slice(),
        };
        reading.wants = self.options.read(words, products);
        mark_places(words);
        correct_typos(words);
        if matches!(mention, Mention::Unsure(_)) && !is_weak {
            let mut each = self.product_per_clause(catalog, untouched);
            if each.len() > 1 {
                let (first, wants) = each.remove(0);
                (reading.mention, reading.wants) = (Mention::One(first), wants);
                (reading.also, reading.matches) = (each, matches);
                return named;
            }
            if is_tie {
                mention = self.narrowed(&matches, &reading.wants).unwrap_or(mention);
            }
            // Under one jacket's post, "the jacket" is that one.
            let is_meant = |at: &usize| {
                is_tie && matches.contains(at) && self.options.offers(*at, &reading.wants)
            };
            mention = context.product.filter(is_meant).map_or(mention, Mention::One);
        }
        if let Mention::One(product) = mention
            && Index::is_partial_match(words, &named, &catalog.products[product])
        {
            mention = Mention::Unsure(vec![product]);
        }
        (reading.mention, reading.matches) = (mention, matches);
        named
    }

    /// Narrows the matches by colour: of two jackets, "the blue one" is the one that comes in blue.
    fn narrowed(&self, matches: &[usize], wants: &[Want]) -> Option<Mention> {
        let colours: Vec<_> = wants.iter().filter(|it| it.kind == Kind::Colour).cloned().collect();
        let first = colours.first()?;
        // A product whose colour is not recorded might be that colour too.
        let could_be =
            |&at: &usize| self.options.offers(at, &colours) || !self.options.knows(at, first);
        let left: Vec<_> = matches.iter().copied().filter(could_be).take(MAX_CHOICES).collect();
        match left[..] {
            [] => None,
            [only] if self.options.offers(only, &colours) => Some(Mention::One(only)),
            _ => Some(Mention::Unsure(left)),
        }
    }

    /// The product of each clause, or none at all if any clause leaves a doubt.
    fn product_per_clause(
        &self,
        catalog: &Catalog,
        mut words: Vec<Word>,
    ) -> Vec<(usize, Vec<Want>)> {
        let mut clauses: Vec<_> = words.chunk_by_mut(|a, b| a.clause == b.clause).collect();
        clauses.retain(|clause| clause.iter().any(Word::is_content));
        if !(2..=MAX_PRODUCTS_NAMED).contains(&clauses.len()) {
            return Vec::new();
        }
        let mut each: Vec<(usize, Vec<Want>)> = Vec::new();
        for clause in clauses {
            let found = self.index.find(clause, &ChatContext::default());
            let named: Vec<_> = clause.iter().map(|word| word.is_taken).collect();
            let wants =
                self.options.read(clause, &found.matches[..found.matches.len().min(MAX_CHOICES)]);
            correct_typos(clause);
            let narrowed = self.narrowed(&found.matches, &wants).filter(|_| !found.is_weak);
            match narrowed.filter(|_| found.matches.len() > 1).unwrap_or(found.mention) {
                Mention::None => {}
                Mention::One(at) if each.iter().any(|(known, _)| *known == at) => {}
                Mention::One(at)
                    if !Index::is_partial_match(clause, &named, &catalog.products[at]) =>
                {
                    each.push((at, wants));
                }
                _ => return Vec::new(),
            }
        }
        each
    }
}

fn correct_typos(words: &mut [Word]) {
    let unknown = words.iter_mut().filter(|word| !word.is_taken && word.meaning.is_none());
    unknown.for_each(|word| LEXICON.correct_typo(word));
}

/// Marks the towns and neighbourhoods that only the gazetteer knows. Call this after
/// products have been matched, so that the Ilam of Ilam Tea stays a part of its name.
fn mark_places(words: &mut [Word]) {
    static PLACE: LazyLock<Meaning> = LazyLock::new(|| Meaning::Cue("place".into()));
    let is_unknown = |word: &Word| !word.is_taken && word.meaning.is_none();
    if !words.iter().any(is_unknown) {
        return;
    }
    let texts: Vec<_> =
        words.iter().map(|word| if word.is_taken { "" } else { &word.text }).collect();
    for hit in places::hits(&texts) {
        let named = &mut words[hit.words];
        if named.iter().any(is_unknown) {
            named.iter_mut().for_each(|word| word.meaning = Some(&PLACE));
        }
    }
}

/// The offered product that "the second one" picks, or a yes if only one was offered.
fn picked_by_ordinal(words: &[Word], offered: &[usize]) -> Option<usize> {
    let says_yes = || matches!(words, [word] if ["yes", "ho", "हो", "hajur", "हजुर"].contains(&word.text.as_str()));
    match ORDINALS.iter().position(|&place| words.iter().any(|word| word.plays(place))) {
        Some(place) => offered.get(place).copied(),
        None => offered.first().copied().filter(|_| offered.len() == 1 && says_yes()),
    }
}
