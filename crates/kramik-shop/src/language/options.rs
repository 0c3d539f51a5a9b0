//! Reads sizes, colours and other options from a message, and finds the variants that have them.

use foldhash::HashMap;
use kramik_commerce::catalog::{Catalog, Product, Variant, VariantOption};
use serde::{Deserialize, Serialize};

use super::lexicon::LEXICON;
use super::word::{Meaning, Role, Word};
use crate::tokens::is_number;

const MAX_WANTS: usize = 6;
/// Wants travel in a quick reply's payload, which Meta limits.
const MAX_WANT_BYTES: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Colour,
    Size,
    Other,
}

impl Kind {
    pub fn of(option: &VariantOption) -> Self {
        match (option.is_colour(), option.is_size()) {
            (true, _) => Self::Colour,
            (_, true) => Self::Size,
            _ => Self::Other,
        }
    }
}

/// An option that the customer asked for, which the product may not have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Want {
    pub kind: Kind,
    /// Terms parted by spaces: `black`, `XL`, `32` or `heather green`.
    pub value: String,
}

/// The words of every option value in the catalogue, read once.
pub(crate) struct Options {
    terms: HashMap<String, Vec<String>>,
    /// The distinct options of each product.
    by_product: Vec<Vec<VariantOption>>,
    /// The colours in each product's name.
    named_colours: Vec<Vec<String>>,
}

/// One term for kalo and black, or for L and Large.
fn term(word: &Word) -> &str {
    match word.meaning {
        Some(Meaning::Colour(name) | Meaning::Size(name)) => name,
        _ => &word.text,
    }
}

impl Options {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let mut terms = HashMap::default();
        let mut distinct = |product: &Product| {
            let mut seen = std::collections::HashSet::new();
            let all = product.variants.iter().flat_map(|variant| &variant.options);
            let options: Vec<_> = all.filter(|&option| seen.insert(option)).cloned().collect();
            for option in &options {
                terms.entry(option.value.clone()).or_insert_with(|| {
                    let mut terms: Vec<_> = LEXICON
                        .read(&option.value)
                        .iter()
                        .map(|word| term(word).to_owned())
                        .collect();
                    terms.dedup();
                    terms
                });
            }
            options
        };
        let by_product = catalog.products.iter().map(&mut distinct).collect();
        let colours = |product: &Product| {
            let words = LEXICON.read(&product.name);
            let colours =
                words.iter().filter(|word| matches!(word.meaning, Some(Meaning::Colour(_))));
            colours.map(|word| term(word).to_owned()).collect()
        };
        Self { terms, by_product, named_colours: catalog.products.iter().map(colours).collect() }
    }

    fn terms(&self, option: &VariantOption) -> &[String] {
        self.terms.get(&option.value).map_or(&[], Vec::as_slice)
    }

    /// Takes the words that ask for an option of one of `products`.
    pub(super) fn read(&self, words: &mut [Word], products: &[usize]) -> Vec<Want> {
        let options: Vec<_> =
            products.iter().flat_map(|&product| &self.by_product[product]).collect();
        let mut wants = Vec::new();
        let mut at = 0;
        while at < words.len() {
            let Some((length, want)) = self.want_at(words, at, &options) else {
                at += 1;
                continue;
            };
            let is_refused =
                words.get(at + length).is_some_and(|next| next.plays(Role::NotPrevious))
                    || words[..at].last().is_some_and(|previous| previous.plays(Role::NotNext));
            if !is_refused
                && !wants.contains(&want)
                && wants.len() < MAX_WANTS
                && want.value.len() <= MAX_WANT_BYTES
            {
                wants.push(want);
            }
            words[at..at + length].iter_mut().for_each(|word| word.is_taken = true);
            at += length;
        }
        wants.sort_by_key(|want| want.kind);
        wants
    }

    fn want_at(
        &self,
        words: &[Word],
        at: usize,
        options: &[&VariantOption],
    ) -> Option<(usize, Want)> {
        let (word, next) = (&words[at], words.get(at + 1));
        if word.is_taken
            || (is_number(&word.text) && next.is_some_and(|next| next.plays(Role::Counter)))
        {
            return None;
        }
        let is_spelt_out = |option: &&&VariantOption| {
            let terms = self.terms(option);
            terms.len() > 1 && terms.iter().eq(words[at..].iter().take(terms.len()).map(term))
        };
        if let Some(option) =
            options.iter().filter(is_spelt_out).max_by_key(|option| self.terms(option).len())
        {
            let terms = self.terms(option);
            return Some((terms.len(), Want { kind: Kind::of(option), value: terms.join(" ") }));
        }
        let listed = || {
            options.iter().find(|option| self.terms(option).iter().any(|known| known == term(word)))
        };
        let kind = match word.meaning {
            Some(Meaning::Colour(_)) => Kind::Colour,
            Some(Meaning::Size(_)) => Kind::Size,
            None if is_number(&word.text) => {
                let follows_size =
                    words[..at].last().is_some_and(|previous| previous.plays(Role::SizeWord));
                let is_called_size = (follows_size && word.text != "6" && word.text.len() < 3)
                    || next.is_some_and(|next| {
                        next.plays(Role::SizeWord)
                            || next.is_cue("number")
                            || (next.text == "no" && word.text.len() == 2)
                    });
                let has_numbered_sizes =
                    || options.iter().any(|option| option.is_size() && is_number(&option.value));
                // A bare 6 is chha.
                let could_be_size = word.text != "6"
                    && (listed().is_some() || (word.text.len() == 2 && has_numbered_sizes()));
                (is_called_size || could_be_size).then_some(Kind::Size)?
            }
            None | Some(Meaning::Goods(_) | Meaning::Material(_) | Meaning::Cue(_)) => {
                Kind::of(listed()?)
            }
            Some(_) => return None,
        };
        Some((1, Want { kind, value: term(word).to_owned() }))
    }

    /// The variants that have one wanted value of every wanted kind.
    pub fn matching<'a>(
        &self,
        at: usize,
        product: &'a Product,
        wants: &[Want],
    ) -> Vec<&'a Variant> {
        let accepted: Vec<_> =
            wants.iter().map(|want| (want.kind, self.values(at, want))).collect();
        let has = |variant: &Variant, kind: Kind| {
            let mut values = accepted
                .iter()
                .filter(|(wanted, _)| *wanted == kind)
                .flat_map(|(_, values)| values);
            values.any(|&value| variant.options.contains(value))
        };
        product
            .variants
            .iter()
            .filter(|variant| wants.iter().all(|want| has(variant, want.kind)))
            .collect()
    }

    /// The product's options that a want names. "Green" is Heather Green only if no plain Green is.
    pub fn values(&self, product: usize, want: &Want) -> Vec<&VariantOption> {
        let options = self.by_product[product].iter();
        let whole: Vec<_> = options
            .clone()
            .filter(|option| self.terms(option).iter().eq(want.value.split(' ')))
            .collect();
        if whole.is_empty() {
            options.filter(|option| self.terms(option).contains(&want.value)).collect()
        } else {
            whole
        }
    }

    /// Whether the product comes with every option wanted, or has that colour in its name.
    pub fn offers(&self, product: usize, wants: &[Want]) -> bool {
        wants
            .iter()
            .all(|want| self.is_named(product, want) || !self.values(product, want).is_empty())
    }

    pub fn is_named(&self, product: usize, want: &Want) -> bool {
        self.named_colours[product].contains(&want.value)
    }

    /// Whether the catalogue says anything of this kind of option for the product.
    pub fn knows(&self, product: usize, want: &Want) -> bool {
        self.by_product[product].iter().any(|option| Kind::of(option) == want.kind)
            || !self.values(product, want).is_empty()
    }
}
