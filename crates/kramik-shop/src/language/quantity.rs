//! Reads how many of a thing are wanted, and whether that is beyond doubt.

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::meaning::Role;
use super::measure::Measure;
use super::word::Word;
use super::{OrderRole, Particle, numbers};

/// A larger number with no "ota" or "pcs" after it could as well be a size or a model.
const MAX_BARE: u32 = 5;
/// From this up, a bare number is a price.
const MIN_PRICE: u32 = 100;
/// Cues that make the number before them a time, an age or an amount.
const NOT_COUNTED: [&str; 7] = ["day", "oclock", "thousand", "hundred", "body", "date", "money"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quantity {
    pub count: u32,
    /// If not, the customer is asked.
    pub is_sure: bool,
    /// It is the count of every thing named: "euta euta" or "two each".
    pub is_each: bool,
}

impl Quantity {
    pub const fn of(count: u32) -> Self {
        Self { count, is_sure: true, is_each: false }
    }

    pub const fn doubted(self) -> Self {
        Self { is_sure: false, ..self }
    }
}

/// Each quantity among the `free` words, with its words. `goods` are the words of names and options.
pub(super) fn all(words: &[Word], free: Mask, goods: Mask) -> Vec<(Mask, Quantity)> {
    let mut found: Vec<(Mask, Quantity, bool)> = Vec::new();
    for at in mask::positions(free) {
        let Some((typed, quantity, is_bare)) = at_word(words, at, goods) else { continue };
        match found.last_mut() {
            Some((earlier, ..)) if mask::has(*earlier, at) => {}
            Some((earlier, last, was_bare))
                if last.count == quantity.count && mask::extent(*earlier).end == at =>
            {
                (*earlier, *last, *was_bare) =
                    (*earlier | typed, Quantity { is_each: true, ..quantity }, is_bare);
            }
            _ => found.push((typed, quantity, is_bare)),
        }
    }
    let says_each = mask::positions(free).any(|at| words[at].is_cue("each"));
    // Beside "2 ota", a number that may be anything is no second quantity.
    let has_counted = found.iter().any(|&(.., is_bare)| !is_bare);
    found.retain(|&(_, quantity, is_bare)| {
        quantity.count > 0 && (quantity.is_sure || !is_bare || !has_counted)
    });
    let each = |it: Quantity| Quantity { is_each: it.is_each || says_each, ..it };
    found.into_iter().map(|(typed, quantity, _)| (typed, each(quantity))).collect()
}

/// The quantity that begins at a word, its words, and whether it is a bare number.
fn at_word(words: &[Word], at: usize, goods: Mask) -> Option<(Mask, Quantity, bool)> {
    let word = &words[at];
    let near =
        |at: Option<usize>| at.and_then(|at| words.get(at)).filter(|it| it.segment == word.segment);
    let (before, after) = (near(at.checked_sub(1)), near(Some(at + 1)));
    let spelt = Measure::at(words, at)
        .filter(|it| !words[at + it.length - 1].is_colour_or_size() || it.length == 1);
    if let Some(OrderRole::Quantity(count)) =
        word.order_role.filter(|_| spelt.is_none_or(|it| it.length == 1))
    {
        let is_sure = count == 1 || !counts_another_thing(words, at..at + 1, goods);
        let length =
            1 + usize::from(after.is_some_and(|it| !it.is_taken && LEXICON.is_container(it)));
        return Some((
            mask::span(at..at + length),
            Quantity { is_sure, ..Quantity::of(count) },
            false,
        ));
    }
    if numbers::is_counted(words, at) {
        let count = numbers::value(word).filter(|count| count.fract() == 0.0)? as u32;
        // "6 pcs wala" and "6 piece set" describe one thing.
        let describes = near(Some(at + 2)).is_some_and(|it| it.marks(&[Particle::Describer]));
        let is_sure = !describes && !counts_another_thing(words, at..at + 2, goods);
        return Some((mask::span(at..at + 2), Quantity { is_sure, ..Quantity::of(count) }, false));
    }
    if let Some(spelt) = spelt {
        // The catalogue gives no amount for the product, so nothing says how many make two kilos.
        let count = spelt.measure.count().unwrap_or(1);
        return spelt.measure.is_sold_by().then(|| {
            (
                mask::span(at..at + spelt.length),
                Quantity { is_sure: spelt.measure.is_pieces(), ..Quantity::of(count) },
                true,
            )
        });
    }
    if ["a", "an"].contains(&&*word.text) && mask::has(goods, at + 1) {
        return Some((mask::bit(at), Quantity::of(1), true));
    }
    let count = word.number()?;
    if before.is_some_and(|it| it.text == "x" || it.is(&[OrderRole::QuantityLabel])) {
        return Some((mask::bit(at), Quantity::of(count), false));
    }
    let precedes_goods = after.is_some() && mask::has(goods, at + 1);
    let is_pronoun = word.text == "one"
        && !precedes_goods
        && before.is_some_and(|it| {
            mask::has(goods, at - 1)
                || !it.is(&[
                    OrderRole::Want,
                    OrderRole::Order,
                    OrderRole::Add,
                    OrderRole::Change,
                    OrderRole::Joiner,
                ]) && !["only", "just", "it", "me", "to"].contains(&&*it.text)
        });
    let is_chha = word.may_be_chha()
        && !precedes_goods
        && (word.in_question
            || (after.is_none() && before.is_some_and(|it| it.is_colour_or_size())));
    let is_other_figure = after
        .is_some_and(|it| !precedes_goods && NOT_COUNTED.iter().any(|cue| it.is_cue(cue)))
        || before
            .is_some_and(|it| it.is(&[OrderRole::Near]) || it.text == "rs" || it.is_cue("body"));
    if is_pronoun || is_chha || is_other_figure || count >= MIN_PRICE {
        return None;
    }
    // In "3 layer cake" or "mark 2", the number belongs to a word that the catalogue does not have.
    let is_unknown =
        |it: &Word| it.is_content() && it.order_role.is_none() && !it.looks_like_a_verb();
    let is_qualified = (after.is_some_and(|it| is_unknown(it) || it.plays(Role::SizeWord))
        && !precedes_goods)
        || (before.is_some_and(is_unknown) && !mask::has(goods, at - 1) && !precedes_goods);
    let is_sure = count == 1 || (count <= MAX_BARE && !is_qualified);
    Some((mask::bit(at), Quantity { is_sure, ..Quantity::of(count) }, true))
}

/// Whether a count in a piece about some goods stands by another noun, as in "cake ma 5 ota
/// mainbatti", or divides them, as in "2 piece ma".
fn counts_another_thing(words: &[Word], count: std::ops::Range<usize>, goods: Mask) -> bool {
    let [before, after] = [count.start.checked_sub(1), Some(count.end)].map(|at| {
        at.and_then(|at| words.get(at)).filter(|it| it.clause == words[count.start].clause)
    });
    let touches_goods = goods & (mask::span(count.clone()) << 1 | mask::span(count) >> 1) != 0;
    let divides = before.is_some_and(|it| ["in", "into"].contains(&&*it.text))
        || after.is_some_and(|it| it.marks(&[Particle::In, Particle::Among]));
    divides
        || (goods != 0
            && !touches_goods
            && before.into_iter().chain(after).any(Word::could_be_a_name))
}
