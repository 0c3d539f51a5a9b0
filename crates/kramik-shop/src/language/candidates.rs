//! Finds the product that some words name.
//!
//! The product that explains the most words wins, by its name, brand, category, code and options.
//! Next comes one whose whole name was given, then the closer spelling, then what the chat was
//! about. What is still tied is a choice for the customer, never a guess.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::hits::Score;
use super::mask::Mask;
use super::phrase::{Phrase, PhraseId};
use super::products::{Found, Use};
use super::search::Search;
use super::want::Kind;
use super::{ChatContext, Mention, Reader};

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

/// How well a candidate fits the words. An earlier field outweighs all later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    has_code: bool,
    anchors: u32,
    answers_question: bool,
    is_whole: bool,
    words: u32,
    is_topic: bool,
    spelt_words: u32,
    anchors_in_name: u32,
}

impl Rank {
    fn whatever_the_chat(self) -> Self {
        Self { answers_question: false, is_topic: false, ..self }
    }
}

/// How close a candidate is to the chat. This settles ties of [`Rank`].
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Familiarity {
    is_topic: bool,
    is_in_cart: bool,
    was_offered: bool,
    kinship: usize,
}

/// One search among the words of `within`.
struct Finder<'a> {
    reader: &'a Reader,
    search: &'a Search<'a>,
    context: &'a ChatContext<'a>,
    within: Mask,
    scores: HashMap<PhraseId, Score>,
}

pub(super) fn find(
    reader: &Reader,
    search: &Search<'_>,
    within: Mask,
    context: &ChatContext<'_>,
) -> Found {
    if !search.finds_anything(within) {
        return Found::default();
    }
    Finder { reader, search, context, within, scores: search.scores(within) }.best()
}

impl Finder<'_> {
    fn best(&self) -> Found {
        let ranked: Vec<_> = self.candidates().map(|it| (self.rank(&it), it)).collect();
        let Some(top) = ranked.iter().map(|&(rank, _)| rank).max() else { return Found::default() };
        let mut tied: Vec<_> = ranked.iter().filter(|it| it.0 == top).map(|it| it.1).collect();
        // Products that other words name are no reading of the same words.
        let first = tied[0].explained;
        if tied.len() > 1 && tied.iter().all(|it| it.explained & first != 0) {
            let closest = tied.iter().map(|it| self.familiarity(it)).max();
            tied.retain(|it| Some(self.familiarity(it)) == closest);
        }
        let best = tied[0];
        let Candidate { named, explained, code, is_whole, has_head, .. } = best;
        if self.is_topic(&best) && code.is_none() && named & self.search.anchors == 0 {
            return Found { explained, named, ..Found::default() };
        }
        let is_rival = |rank: Rank| {
            rank != top && (rank.anchors, rank.is_whole) == (top.anchors, top.is_whole)
        };
        let won_by_silence = self.unrecorded(&best) != 0 && ranked.iter().any(|it| is_rival(it.0));
        let is_known = self.familiarity(&best) > Familiarity::default();
        let is_weak = best.is_weak && !is_known;
        // A brand or a value that the chat's product lacks is no order for another that has it.
        let strays = best.by_name == 0 && code.is_none() && self.context.product.is_some();
        let same_words = tied.iter().filter(|it| it.explained & explained != 0);
        let mention = match Mention::among(&same_words.map(|it| it.product).collect::<Vec<_>>()) {
            Mention::One(at) if is_weak || ((won_by_silence || strays) && !is_known) => {
                Mention::Unsure(vec![at])
            }
            mention => mention,
        };
        let as_good =
            ranked.iter().filter(|it| it.0.whatever_the_chat() == top.whatever_the_chat());
        let matches = as_good.map(|it| it.1.product).collect();
        Found { mention, matches, named, explained, code, is_whole, has_head, is_weak }
    }

    /// Whether the words speak of the chat's product without naming it.
    fn is_topic(&self, candidate: &Candidate) -> bool {
        Some(candidate.product) == self.context.product && candidate.by_name == 0
    }

    /// The colours and sizes that a named product might have, since its sheet records none.
    fn unrecorded(&self, candidate: &Candidate) -> Mask {
        let kinds = [(Kind::Colour, self.search.colours), (Kind::Size, self.search.sizes)];
        let open = if candidate.by_name == 0 { 0 } else { self.within & !candidate.explained };
        let lacking = kinds.into_iter().filter(|&(kind, words)| {
            words & open != 0 && !self.reader.options.records(candidate.product, kind)
        });
        lacking.fold(0, |all, (_, words)| all | words & open)
    }

    fn rank(&self, it: &Candidate) -> Rank {
        let (anchors, unrecorded) = (self.search.anchors, self.unrecorded(it));
        Rank {
            has_code: it.code.is_some(),
            anchors: (it.explained & anchors).count_ones(),
            answers_question: self.context.is_choosing() && self.is_topic(it) && it.explained != 0,
            is_whole: it.is_whole,
            words: (it.explained | unrecorded).count_ones(),
            is_topic: self.is_topic(it),
            spelt_words: (it.spelt & it.explained | unrecorded).count_ones(),
            anchors_in_name: (it.by_name & anchors).count_ones(),
        }
    }

    fn kinship_with_topic(&self, product: usize) -> usize {
        let Reader { products, index, .. } = self.reader;
        self.context.product.map_or(0, |topic| products.kinship(index, topic, product))
    }

    fn familiarity(&self, it: &Candidate) -> Familiarity {
        Familiarity {
            is_topic: Some(it.product) == self.context.product,
            is_in_cart: self.context.in_cart.contains(&it.product),
            was_offered: self.context.offered.contains(&it.product),
            kinship: if it.has_head { 0 } else { self.kinship_with_topic(it.product) },
        }
    }

    /// The products that the words could mean, in the catalogue's order.
    fn candidates(&self) -> impl Iterator<Item = Candidate> {
        let Self { reader, search, context, .. } = self;
        let mut reached: Vec<(usize, Option<PhraseId>)> = Vec::new();
        for (&id, score) in &self.scores {
            let is_anchored = score.typed & search.anchors != 0;
            for &(product, role) in reader.products.uses(id) {
                match role {
                    Use::Value if !is_anchored => {}
                    Use::Code if !search.is_code(score, reader.index.phrase(id)) => {}
                    _ => reached.push((product as usize, (role == Use::Code).then_some(id))),
                }
            }
        }
        let familiar = context.product.iter().chain(context.in_cart).chain(context.offered);
        reached.extend(familiar.map(|&product| (product, None)));
        reached.sort_unstable_by_key(|&(product, code)| (product, Reverse(code)));
        reached.dedup_by_key(|(product, _)| *product);
        reached.into_iter().filter_map(|(product, code)| self.candidate(product, code))
    }

    fn candidate(&self, product: usize, code: Option<PhraseId>) -> Option<Candidate> {
        let Self { search, context, .. } = self;
        let mut it = self.explain(product);
        if let Some(code) = code {
            let typed = self.scores[&code].typed;
            it.named |= typed;
            it.explained |= typed;
            it.spelt |= typed;
            (it.code, it.has_head, it.is_weak) = (Some(code), true, false);
        }

        let is_at_hand = || {
            Some(product) == context.product
                || context.in_cart.contains(&product)
                || self.may_be_picked(product)
        };
        let is_named = it.named != 0 || it.explained & search.anchors != 0;
        (is_named || (it.explained != 0 && is_at_hand())).then_some(it)
    }

    /// A colour alone picks among what was offered, but does not lead away from the topic.
    fn may_be_picked(&self, product: usize) -> bool {
        let Self { search, context, .. } = self;
        (context.product.is_none() || (search.has_picker && context.in_cart.is_empty()))
            && context.offered.contains(&product)
    }

    /// Which words one product accounts for.
    fn explain(&self, product: usize) -> Candidate {
        let Self { reader, search, .. } = self;
        let mut it = Candidate { product, ..Candidate::default() };
        let (mut name, mut labels, mut is_sure) = (0 as Mask, 0, false);
        for &(id, role) in reader.products.phrases(product) {
            let Some(score) = self.scores.get(&id) else { continue };
            let phrase = reader.index.phrase(id);
            let (is_whole, has_head) = (score.is_whole(phrase), score.has_head(phrase));
            let (typed, is_doubtful) = match role {
                Use::Value => (search.in_value(score, phrase), false),
                _ => match search.in_name(score, phrase) {
                    0 if role != Use::Label => self.loosely_named(product, role, score, phrase),
                    typed => (typed, false),
                },
            };
            if typed == 0 {
                labels |= if role == Use::Label { search.in_value(score, phrase) } else { 0 };
                it.spelt |= score.spelt & labels;
                continue;
            }
            it.spelt |= score.spelt & typed;
            is_sure |= !is_doubtful && self.is_no_accident(typed, role, score, phrase);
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
        if it.named != 0
            || it.explained != 0
            || Some(product) == self.context.product
            || self.may_be_picked(product)
        {
            it.named |= labels & !it.explained;
        }
        it.explained |= it.named;
        it.is_weak = !is_sure && (it.explained & search.anchors).count_ones() < 2;
        it
    }

    /// The words that may be of a name though none anchors it, and whether that is doubtful.
    fn loosely_named(
        &self,
        product: usize,
        role: Use,
        score: &Score,
        phrase: &Phrase,
    ) -> (Mask, bool) {
        let Self { search, context, .. } = self;
        let (is_whole, has_head) = (score.is_whole(phrase), score.has_head(phrase));
        let noun = score.spelt & search.nouns;
        let is_colour = noun & search.colours != 0;
        let is_last = is_colour && score.covered >> (phrase.terms.len() - 1) != 0;
        let stands_alone = context.product.is_none() && search.anchors & self.within == 0;
        let is_near = || context.offered.contains(&product) || self.kinship_with_topic(product) > 0;
        if (has_head || is_last) && noun != 0 && (is_whole || stands_alone) {
            // Face Cream is found by "cream", unless that could be the chat's product in cream.
            (noun, !is_whole && is_colour)
        } else if role == Use::Name && is_near() {
            // After Red Rose, "white" is White Rose.
            (search.firm(score) & (search.qualifiers | search.anchors), false)
        } else if has_head && phrase.head_term().is_some_and(|it| it.len() > 4) {
            (score.far & search.anchors, true)
        } else {
            (0, false)
        }
    }

    /// Some Nepali word will always sound like some word of some name, so that is not enough.
    fn is_no_accident(&self, typed: Mask, role: Use, score: &Score, phrase: &Phrase) -> bool {
        let is_whole = score.is_whole(phrase);
        if role == Use::Value {
            return is_whole && typed & self.search.anchors & !score.far != 0;
        }
        let has_long_head = || phrase.head_term().is_some_and(|it| it.len() > 3);
        score.spelt & typed != 0
            || typed.count_ones() > 1
            || (score.has_head(phrase) && (is_whole || has_long_head()))
    }
}
