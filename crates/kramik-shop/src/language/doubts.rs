//! Finds signs that a customer means goods that the shop does not have, so that it asks.

use kramik_commerce::catalog::Catalog;

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::meaning::{Meaning, Role};
use super::pieces::Piece;
use super::search::Search;
use super::word::Word;
use super::{OrderRole, Particle, Reader};

/// More unknown words than this in a piece are a remark, and not the name of a thing.
const MAX_UNKNOWN_NAME_WORDS: u32 = 4;

impl Reader {
    /// Whether the piece names only a part of the product at `at`, with another word in place of
    /// the rest: "leather jacket" or "denim shorts" in a shop that has a Denim Jacket.
    pub(super) fn is_partial_match(
        &self,
        catalog: &Catalog,
        search: &Search<'_>,
        words: &[Word],
        piece: &Piece,
        at: usize,
    ) -> bool {
        let (product, found) = (&catalog.products[at], &piece.found);
        // The description can confirm a material, but it also names goods that go well with it.
        let is_described = |word: &Word| {
            let Some(Meaning::Material(material)) = word.meaning else { return false };
            let facts = product.facts.iter().map(|fact| &fact.value);
            facts.chain([&product.description]).any(|text| text.to_lowercase().contains(material))
        };
        let is_unknown = |word: &Word| word.could_be_a_name() && !is_described(word);
        if found.named == 0 && words[piece.words.clone()].iter().any(is_unknown) {
            return true;
        }
        let has_other_head = |head: usize| {
            let is_purpose = |it: &Word| it.marks(&[Particle::For, Particle::Of]);
            let is_other_goods = !words[head].is_taken
                && matches!(words[head].meaning, Some(Meaning::Goods(_)))
                && !words.get(head + 1).is_some_and(is_purpose);
            is_other_goods || (!found.is_whole && !found.has_head && is_unknown(&words[head]))
        };
        let has_other_modifier = |modifier: usize| {
            let is_other_brand =
                || self.products.is_anothers_label(&search.scores(mask::bit(modifier)), at);
            is_unknown(&words[modifier]) && (!found.is_whole || is_other_brand())
        };
        let has_ending = |word: &Word| word.stem.is_some() && !self.index.has_word(&word.text);
        let is_compound = |right: &usize| {
            words[right - 1].clause == words[*right].clause && !has_ending(&words[right - 1])
        };
        found.code.is_none()
            && (1..words.len()).filter(is_compound).any(|right| {
                (mask::has(found.named, right - 1) && has_other_head(right))
                    || (mask::has(found.named, right) && has_other_modifier(right - 1))
            })
    }
}

/// The words of a piece that stand where a product's name would: beside a quantity or an option,
/// after "and", or before "chaiyo".
pub(super) fn unknown_name(words: &[Word], free: Mask, counted: Mask, chosen: Mask) -> Mask {
    let has_purpose = |at: usize| {
        let is_marker = |word: &Word| {
            word.marks(&[Particle::For, Particle::Of, Particle::In, Particle::By, Particle::With])
        };
        words.get(at + 1).is_some_and(is_marker)
            || (words[at].meaning.is_none() && words[at].ends_with_particle(&[Particle::For]))
            || words[..at].iter().rev().take(2).any(|word| word.marks(&[Particle::Recipient]))
    };
    let candidates =
        mask::positions(free).filter(|&at| words[at].could_be_a_name() && !has_purpose(at));
    let unknown = candidates.fold(0, |all, at| all | mask::bit(at));
    let is = |roles: &[OrderRole]| free & mask::of(words, |word| word.is(roles));
    let is_wish = mask::positions(free).any(|at| {
        words[at].is(&[OrderRole::Instruction, OrderRole::Landmark, OrderRole::Near])
            || LEXICON.is_narrative(&words[at])
            || words[at].plays(Role::This)
    });
    let asks = is(&[OrderRole::Order, OrderRole::Want, OrderRole::Add])
        | free & mask::of(words, |word| word.is_cue("want"));
    let is_listed = mask::positions(free).all(|at| {
        mask::has(unknown, at)
            || words[at].is(&[
                OrderRole::Joiner,
                OrderRole::Padding,
                OrderRole::Add,
                OrderRole::Want,
                OrderRole::Order,
            ])
    });
    let colours = chosen & mask::of(words, Word::is_colour);
    let is_goods =
        unknown & mask::of(words, |word| matches!(word.meaning, Some(Meaning::Goods(_))));
    // Beside an option of the chat's product, most unknown words are only remarks.
    let asks = if chosen == 0 { asks } else { 0 };
    let marks = counted
        | colours << 1 & unknown
        | is_goods & (chosen << 1 | chosen >> 1)
        | asks
        | if is_listed { is(&[OrderRole::Joiner]) } else { 0 };
    let links =
        free & mask::of(words, |word| word.marks(&[Particle::Article, Particle::Describer]));
    let name = mask::grown(marks, unknown | links) & unknown;
    if is_wish || name.count_ones() > MAX_UNKNOWN_NAME_WORDS { 0 } else { name }
}
