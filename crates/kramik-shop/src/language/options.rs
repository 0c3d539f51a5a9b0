//! Reads sizes, colours and other options from a message, and finds the variants that have them.

use foldhash::HashMap;
use kramik_commerce::catalog::{Catalog, Product, Variant, VariantOption};

use super::lexicon::LEXICON;
use super::want::{Kind, Want};
use super::word::{Meaning, Role, Word};
use crate::tokens::is_number;

const MAX_WANTS: usize = 6;
/// Wants travel in a quick reply's payload, which Meta limits.
const MAX_WANT_BYTES: usize = 40;

/// The words of every option value in the catalogue, read once.
pub(crate) struct Options {
    terms: HashMap<String, Vec<String>>,
    /// The distinct options of each product.
    by_product: Vec<Vec<VariantOption>>,
    /// Each product's option names in lower case, in the order of its labels. Empty for a product
    /// with one option, or with just a colour and a size, which [`Kind`] tells apart.
    names: Vec<Vec<String>>,
    /// The colours in each product's name.
    named_colours: Vec<Vec<String>>,
}

/// A word's canonical form, which is the same for kalo and black, or for L and Large.
fn term(word: &Word) -> &str {
    match word.meaning {
        Some(Meaning::Colour(name) | Meaning::Size(name)) => name,
        _ => &word.text,
    }
}

/// The option names of a product whose options [`Kind`] cannot tell apart. Otherwise none.
fn names_to_tell_apart(options: &[VariantOption]) -> Vec<String> {
    let mut named: Vec<(String, Kind)> = Vec::new();
    for option in options {
        let entry = (option.name.to_lowercase(), Kind::of(option));
        if !named.contains(&entry) {
            named.push(entry);
        }
    }
    match named[..] {
        [_] | [(_, Kind::Colour), (_, Kind::Size)] | [(_, Kind::Size), (_, Kind::Colour)] => {
            Vec::new()
        }
        _ => named.into_iter().map(|(name, _)| name).collect(),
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
        let by_product: Vec<_> = catalog.products.iter().map(&mut distinct).collect();
        let names = by_product.iter().map(|options| names_to_tell_apart(options)).collect();
        let colours = |product: &Product| {
            let words = LEXICON.read(&product.name);
            let colours =
                words.iter().filter(|word| matches!(word.meaning, Some(Meaning::Colour(_))));
            colours.map(|word| term(word).to_owned()).collect()
        };
        Self {
            terms,
            by_product,
            names,
            named_colours: catalog.products.iter().map(colours).collect(),
        }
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
            let Some((length, mut want)) = self.want_at(words, at, &options) else {
                at += 1;
                continue;
            };
            want.option =
                products.iter().find_map(|&product| self.option_name(product, &want, &wants));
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
            return Some((
                terms.len(),
                Want { kind: Kind::of(option), value: terms.join(" "), option: None },
            ));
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
        Some((1, Want { kind, value: term(word).to_owned(), option: None }))
    }

    /// The name of the product's option that has this value. If several do, as with the shell and
    /// the lining of "Cotton Cotton", it is the first that `earlier` has no value for.
    fn option_name(&self, product: usize, want: &Want, earlier: &[Want]) -> Option<String> {
        let names = Some(&self.names[product]).filter(|names| !names.is_empty())?;
        let values = self.values(product, want);
        let has_value = |name: &&String| values.iter().any(|it| it.name.to_lowercase() == **name);
        let is_given = |name: &&String| earlier.iter().any(|it| it.option.as_ref() == Some(name));
        names.iter().filter(has_value).min_by_key(is_given).cloned()
    }

    /// The wants with this product's option names. A want can have none, or another product's.
    pub fn resolve(&self, product: usize, wants: &[Want]) -> Vec<Want> {
        let mut resolved = Vec::with_capacity(wants.len());
        for want in wants {
            let option = self.option_name(product, want, &resolved);
            resolved.push(Want { option, ..want.clone() });
        }
        resolved
    }

    /// The variants that have one wanted value of every option asked about.
    pub fn matching<'a>(
        &self,
        at: usize,
        product: &'a Product,
        wants: &[Want],
    ) -> Vec<&'a Variant> {
        let wants = self.resolve(at, wants);
        let accepted: Vec<Vec<_>> = (Want::by_option(&wants).into_iter())
            .map(|group| group.into_iter().flat_map(|want| self.values(at, want)).collect())
            .collect();
        let fits = |variant: &&Variant| {
            accepted
                .iter()
                .all(|values| values.iter().any(|&value| variant.options.contains(value)))
        };
        product.variants.iter().filter(fits).collect()
    }

    /// As [`Self::matching`], ignoring wants of a kind that the catalogue does not record.
    pub fn matching_recorded<'a>(
        &self,
        at: usize,
        product: &'a Product,
        wants: &[Want],
    ) -> Vec<&'a Variant> {
        let recorded: Vec<_> = wants.iter().filter(|want| self.knows(at, want)).cloned().collect();
        self.matching(at, product, &recorded)
    }

    /// The product's options that a want names. "Green" is Heather Green only if no plain Green is.
    pub fn values(&self, product: usize, want: &Want) -> Vec<&VariantOption> {
        let options = self.by_product[product].iter();
        let mut values: Vec<_> = options
            .clone()
            .filter(|option| self.terms(option).iter().eq(want.value.split(' ')))
            .collect();
        if values.is_empty() {
            values.extend(options.filter(|option| self.terms(option).contains(&want.value)));
        }
        let is_named = |option: &&VariantOption| {
            want.option.as_ref().is_some_and(|name| *name == option.name.to_lowercase())
        };
        if values.iter().any(is_named) {
            values.retain(is_named);
        }
        values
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
