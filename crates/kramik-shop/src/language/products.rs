//! Finds the product that some words name.
//!
//! The product that explains the most words wins, by its name, brand, category, code and options.
//! Next comes one whose whole name was given, then the closer spelling, then what the chat was
//! about. What is still tied is a choice for the customer, never a guess.

use foldhash::HashMap;
use kramik_commerce::catalog::Catalog;

use super::ChatContext;
use super::index::{Index, PhraseId, Score};
use super::mask::Mask;
use super::options::Options;
use super::search::Search;
use super::want::Kind;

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

/// What a phrase is to a product.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Use {
    /// Its name or an alias.
    Name,
    Category,
    /// Its brand, or another fact that it is called by.
    Label,
    Code,
    Value,
}

#[derive(Clone, Copy, Default)]
struct Candidate {
    product: usize,
    named: Mask,
    /// The part of `named` that is of a name or the category.
    by_name: Mask,
    explained: Mask,
    spelt: Mask,
    code: Option<PhraseId>,
    is_whole: bool,
    has_head: bool,
    is_weak: bool,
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
        let uses = scores.keys().filter_map(|&phrase| self.uses.get(phrase as usize)).flatten();
        uses.clone().any(|&(_, role)| role == Use::Label)
            && uses.into_iter().all(|&(at, _)| at as usize != product)
    }

    pub fn find(
        &self,
        (index, options): (&Index, &Options),
        search: &Search<'_>,
        within: Mask,
        context: &ChatContext<'_>,
    ) -> Found {
        let scores = search.scores(within);
        let candidates = self.candidates(index, search, &scores, within, context);
        let is_topic = |it: &Candidate| Some(it.product) == context.product && it.by_name == 0;
        // A product whose colour is not recorded might be that colour too.
        let unrecorded = |it: &Candidate| {
            let if_lacking = |kind, words: Mask| {
                if words & within != 0 && !options.records(it.product, kind) { words } else { 0 }
            };
            (if_lacking(Kind::Colour, search.colours) | if_lacking(Kind::Size, search.sizes))
                & within
                & !it.explained
                & if it.named == 0 { 0 } else { Mask::MAX }
        };
        let rank = |it: &Candidate| {
            (
                it.code.is_some(),
                (it.explained & search.anchors).count_ones(),
                context.is_choosing() && is_topic(it) && it.explained != 0,
                it.is_whole,
                (it.explained | unrecorded(it)).count_ones(),
                is_topic(it),
                ((it.spelt | unrecorded(it)) & (it.explained | unrecorded(it))).count_ones(),
                (it.by_name & search.anchors).count_ones(),
            )
        };
        let ranks: Vec<_> = candidates.iter().map(rank).collect();
        let Some(top) = ranks.iter().max() else { return Found::default() };
        let mut tied: Vec<_> = candidates
            .iter()
            .zip(&ranks)
            .filter(|(_, rank)| *rank == top)
            .map(|(it, _)| *it)
            .collect();
        let is_as_good = |rank: &(_, _, _, _, _, _, _, _)| {
            (rank.0, rank.1, rank.3, rank.4, rank.6, rank.7)
                == (top.0, top.1, top.3, top.4, top.6, top.7)
        };
        let matches = candidates.iter().zip(&ranks).filter(|(_, rank)| is_as_good(rank));
        let matches: Vec<_> = matches.map(|(it, _)| it.product).collect();
        let familiarity = |it: &Candidate| {
            let kin = context.product.filter(|_| !it.has_head);
            (
                Some(it.product) == context.product,
                context.in_cart.contains(&it.product),
                context.offered.contains(&it.product),
                kin.map_or(0, |topic| self.kinship(index, topic, it.product)),
            )
        };
        // Products that other words name are no reading of the same words.
        let first = tied[0].explained;
        if tied.len() > 1 && tied.iter().all(|it| it.explained & first != 0) {
            let best = tied.iter().map(familiarity).max();
            tied.retain(|it| Some(familiarity(it)) == best);
        }
        let best = tied[0];
        tied.retain(|it| it.explained & best.explained != 0);
        if is_topic(&best) && best.code.is_none() && best.named & search.anchors == 0 {
            return Found { explained: best.explained, named: best.named, ..Found::default() };
        }
        let had_rival = ranks.iter().any(|rank| rank != top && (rank.1, rank.3) == (top.1, top.3));
        let is_known = familiarity(&best) > (false, false, false, 0);
        let is_weak = best.is_weak && !is_known;
        let products: Vec<_> = tied.iter().map(|it| it.product).collect();
        let mention = match Mention::among(&products) {
            Mention::One(at) if is_weak || (had_rival && unrecorded(&best) != 0 && !is_known) => {
                Mention::Unsure(vec![at])
            }
            mention => mention,
        };
        let Candidate { named, explained, code, is_whole, has_head, .. } = best;
        Found { mention, matches, named, explained, code, is_whole, has_head, is_weak }
    }

    /// The products that the words could mean, in the catalogue's order.
    fn candidates(
        &self,
        index: &Index,
        search: &Search<'_>,
        scores: &HashMap<PhraseId, Score>,
        within: Mask,
        context: &ChatContext<'_>,
    ) -> Vec<Candidate> {
        let mut reached: Vec<(usize, Option<PhraseId>)> = Vec::new();
        for (&id, score) in scores {
            let is_anchored = score.typed & search.anchors != 0;
            for &(product, role) in self.uses.get(id as usize).into_iter().flatten() {
                match role {
                    Use::Value if !is_anchored => {}
                    Use::Code if !search.is_code(score, index.phrase(id)) => {}
                    _ => reached.push((product as usize, (role == Use::Code).then_some(id))),
                }
            }
        }
        let familiar = context.product.iter().chain(context.in_cart).chain(context.offered);
        reached.extend(familiar.map(|&product| (product, None)));
        reached.sort_unstable_by_key(|&(product, code)| (product, std::cmp::Reverse(code)));
        reached.dedup_by_key(|(product, _)| *product);
        let candidate = |(product, code): (usize, Option<PhraseId>)| {
            let mut it = self.explain(index, search, scores, within, context, product);
            if let Some(code) = code {
                let typed = scores[&code].typed;
                (it.named, it.explained, it.spelt) =
                    (it.named | typed, it.explained | typed, it.spelt | typed);
                (it.code, it.has_head, it.is_weak) = (Some(code), true, false);
            }
            // A colour alone picks among what was offered, but does not lead away from the chat's product.
            let is_at_hand = Some(product) == context.product
                || context.in_cart.contains(&product)
                || (context.offered.contains(&product)
                    && (context.product.is_none()
                        || (search.has_picker && context.in_cart.is_empty())));
            (it.named != 0
                || it.explained & search.anchors != 0
                || (is_at_hand && it.explained != 0))
                .then_some(it)
        };
        reached.into_iter().filter_map(candidate).collect()
    }

    /// Which words one product accounts for.
    fn explain(
        &self,
        index: &Index,
        search: &Search<'_>,
        scores: &HashMap<PhraseId, Score>,
        within: Mask,
        context: &ChatContext<'_>,
        product: usize,
    ) -> Candidate {
        let mut it = Candidate { product, ..Candidate::default() };
        let (mut name, mut labels, mut is_sure) = (0 as Mask, 0, false);
        for &(id, role) in &self.phrases[product] {
            let Some(score) = scores.get(&id) else { continue };
            let phrase = index.phrase(id);
            let (is_whole, has_head) = (score.is_whole(phrase), score.covered & phrase.head != 0);
            let mut typed = match role {
                Use::Value => search.in_value(score, phrase),
                _ => search.in_name(score, phrase),
            };
            let mut is_doubtful = false;
            if typed == 0 && matches!(role, Use::Name | Use::Category) {
                let is_alone = search.anchors & within == 0;
                let noun = score.spelt & search.nouns;
                let is_kin = |topic| self.kinship(index, topic, product) > 0;
                let is_last =
                    score.covered >> (phrase.terms.len() - 1) != 0 && noun & search.colours != 0;
                if (has_head || is_last)
                    && noun != 0
                    && (is_whole || context.product.is_none())
                    && (is_alone || is_whole)
                {
                    // Face Cream is found by "cream", unless that could be the chat's product in cream.
                    (typed, is_doubtful) = (noun, !is_whole && noun & search.colours != 0);
                } else if role == Use::Name
                    && (context.offered.contains(&product) || context.product.is_some_and(is_kin))
                {
                    // After Red Rose, "white" is White Rose.
                    typed = search.firm(score) & (search.qualifiers | search.anchors);
                } else if has_head
                    && score.far & search.anchors != 0
                    && phrase.head_term().is_some_and(|it| it.len() > 4)
                {
                    (typed, is_doubtful) = (score.far & search.anchors, true);
                }
            } else if typed == 0 && role == Use::Label {
                labels |= search.in_value(score, phrase);
            }
            if typed == 0 {
                it.spelt |= score.spelt & labels;
                continue;
            }
            it.spelt |= score.spelt & typed;
            // Some Nepali word will always sound like some word of some name.
            is_sure |= !is_doubtful
                && match role {
                    Use::Value => is_whole && typed & search.anchors & !score.far != 0,
                    _ => {
                        score.spelt & typed != 0
                            || typed.count_ones() > 1
                            || (has_head
                                && (is_whole || phrase.head_term().is_some_and(|it| it.len() > 3)))
                    }
                };
            match role {
                Use::Name => {
                    if (typed.count_ones(), is_whole) > (name.count_ones(), it.is_whole) {
                        (name, it.is_whole) = (typed, is_whole && typed == score.typed);
                    }
                    (it.by_name, it.has_head) = (it.by_name | typed, it.has_head || has_head);
                }
                Use::Category => (it.by_name, it.has_head) = (it.by_name | typed, true),
                Use::Label => it.named |= typed,
                Use::Value | Use::Code => it.explained |= typed,
            }
        }
        it.named |= it.by_name;
        if it.named != 0 || it.explained != 0 || Some(product) == context.product {
            it.named |= labels & !it.explained;
        }
        it.explained |= it.named;
        it.is_weak = !is_sure && (it.explained & search.anchors).count_ones() < 2;
        it
    }
}
