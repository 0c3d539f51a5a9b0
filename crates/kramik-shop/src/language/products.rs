//! Which of the index's phrases belong to which products, and what a search for one can give.

use foldhash::HashMap;
use kramik_commerce::catalog::Catalog;

use super::hits::Score;
use super::index::Index;
use super::mask::Mask;
use super::phrase::PhraseId;

pub(crate) const MAX_CHOICES: usize = 6;

/// The product that a message names.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Mention {
    #[default]
    None,
    /// A position in the catalogue.
    One(usize),
    /// Candidates to offer. A single one is a match that is too weak to give a price for.
    Unsure(Vec<usize>),
}

impl Mention {
    pub fn among(products: &[usize]) -> Self {
        match products {
            [] => Self::None,
            &[only] => Self::One(only),
            _ => Self::Unsure(products.iter().copied().take(MAX_CHOICES).collect()),
        }
    }

    pub fn products(&self) -> &[usize] {
        match self {
            Self::None => &[],
            Self::One(product) => std::slice::from_ref(product),
            Self::Unsure(products) => products,
        }
    }
}

/// What a search found. The masks are of the message's words.
#[derive(Clone, Default)]
pub(super) struct Found {
    /// `None` also when the words only pick options of the chat's product.
    pub mention: Mention,
    /// Every product that the words fit equally well, however many, and whatever the chat.
    pub matches: Vec<usize>,
    /// The words of the name, brand, category or code.
    pub named: Mask,
    /// `named`, and the words that pick options.
    pub explained: Mask,
    pub code: Option<PhraseId>,
    pub is_whole: bool,
    /// The words say what kind of thing it is: "serum", and not just "niacinamide".
    pub has_head: bool,
    /// The words only sound like a minor part of the name.
    pub is_weak: bool,
}

impl Found {
    /// Two readings of some words, as a choice for the customer.
    pub fn or(&self, other: &Self) -> Self {
        let (own, others) = (self.mention.products(), other.mention.products());
        let matches: Vec<_> =
            own.iter().chain(others.iter().filter(|it| !own.contains(it))).copied().collect();
        Self {
            mention: Mention::among(&matches),
            matches,
            named: self.named | other.named,
            explained: self.explained | other.explained,
            has_head: true,
            ..Self::default()
        }
    }
}

/// What a phrase is to a product.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Use {
    /// Its name or an alias.
    Name,
    Category,
    /// Its brand, or another fact that it is called by.
    Label,
    Code,
    Value,
}

#[derive(Default)]
pub(super) struct Products {
    /// The products that each phrase leads to.
    uses: Vec<Vec<(u32, Use)>>,
    /// Each product's phrases, its name first. Codes are left out.
    phrases: Vec<Vec<(PhraseId, Use)>>,
}

impl Products {
    pub fn new(catalog: &Catalog, index: &mut Index) -> Self {
        let mut products = Self::default();
        for (product, at) in catalog.products.iter().zip(0..) {
            let variants = || product.variants.iter();
            let names = std::iter::once(&product.name).chain(&product.aliases);
            let labels = product.facts.iter().filter(|fact| fact.identifies);
            let texts = (names.map(|name| (name, Use::Name)))
                .chain(product.category.iter().map(|category| (category, Use::Category)))
                .chain(labels.map(|fact| (&fact.value, Use::Label)))
                .chain(variants().flat_map(|it| &it.options).map(|it| (&it.value, Use::Value)))
                .chain(variants().flat_map(|it| &it.sku).map(|code| (code, Use::Code)));
            let mut own = Vec::new();
            for (text, role) in texts {
                let phrase = if role == Use::Code { index.add_code(text) } else { index.add(text) };
                let count = products.uses.len().max(phrase as usize + 1);
                products.uses.resize_with(count, Vec::new);
                let uses = &mut products.uses[phrase as usize];
                if !uses.iter().rev().take_while(|(it, _)| *it == at).any(|it| it.1 == role) {
                    uses.push((at, role));
                    own.extend((role != Use::Code).then_some((phrase, role)));
                }
            }
            products.phrases.push(own);
        }
        products
    }

    /// How alike two products are in name. Zero unless they are the same kind of thing.
    pub fn kinship(&self, index: &Index, one: usize, other: usize) -> usize {
        let [a, b] = [one, other].map(|at| index.phrase(self.phrases[at][0].0));
        if a.head_term().is_none() || a.head_term() != b.head_term() {
            return 0;
        }
        a.terms.iter().filter(|term| b.terms.contains(term)).count()
    }

    /// Whether some other product is called by this word, and this one is not.
    pub fn is_anothers_label(&self, scores: &HashMap<PhraseId, Score>, product: usize) -> bool {
        let uses = scores.keys().flat_map(|&phrase| self.uses(phrase));
        uses.clone().any(|&(_, role)| role == Use::Label)
            && uses.into_iter().all(|&(at, _)| at as usize != product)
    }

    pub fn uses(&self, phrase: PhraseId) -> &[(u32, Use)] {
        self.uses.get(phrase as usize).map_or(&[], Vec::as_slice)
    }

    pub fn phrases(&self, product: usize) -> &[(PhraseId, Use)] {
        &self.phrases[product]
    }
}
