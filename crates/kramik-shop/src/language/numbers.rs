//! Reads budgets and counts. They select what to show, and are never repeated as prices.

use kramik_commerce::Money;

use super::OrderRole;
use super::lexicon::LEXICON;
use super::meaning::{Meaning, Role};
use super::word::Word;

/// Below this a number is a size, a count or an age.
const MIN_AMOUNT: f64 = 100.0;
/// From this up, a number is a phone number or the like.
const MAX_AMOUNT: f64 = 10_000_000.0;

/// Number words are the cues named `n_2`, `n_1.5` and so on.
pub(super) fn value(word: &Word) -> Option<f64> {
    match word.meaning {
        Some(Meaning::Cue(cue)) => cue.strip_prefix("n_")?.parse().ok(),
        _ if word.text.starts_with(|c: char| c.is_ascii_digit()) => word.text.parse().ok(),
        _ => word.number().map(f64::from),
    }
}

/// Whether the word is a number that counts things: the 2 of "2 ota" or "2 bottles".
pub(super) fn is_counted(words: &[Word], at: usize) -> bool {
    let counts = |next: &Word| {
        let is_times = next.text == "x" && words.get(at + 2).is_some_and(Word::is_numeric);
        // In "cover 1 glass 2", the glass is a thing to count.
        let has_own_count = words.get(at + 2).is_some_and(|it| {
            it.clause == next.clause
                && it.is_numeric()
                && words.get(at + 3).is_none_or(|after| {
                    after.clause != it.clause || after.is(&[OrderRole::Counter])
                })
        });
        // In "101 tin ota", tin is three.
        let is_a_count = value(next).is_some()
            && words.get(at + 2).is_some_and(|it| it.is(&[OrderRole::Counter]));
        next.segment == words[at].segment
            && !is_a_count
            && !is_times
            && (next.is(&[OrderRole::Counter]) || (LEXICON.is_container(next) && !has_own_count))
    };
    value(&words[at]).is_some() && words.get(at + 1).is_some_and(counts)
}

/// `1500`, `rs1500`, `1.5k`, `2 hajar`, `dedh hajar` or `15 sae`, starting at this word.
pub(super) fn amount_at(words: &[Word], at: usize) -> Option<f64> {
    let (word, next) = (&words[at], words.get(at + 1));
    if word.is_taken || next.is_some_and(|next| next.plays(Role::Counter) || next.is_cue("measure"))
    {
        return None;
    }
    let scale = |word: &Word| match () {
        () if word.is_cue("thousand") || word.text == "k" => 1_000.0,
        () if word.is_cue("hundred") => 100.0,
        () => 1.0,
    };
    let is_alone = words[..at].last().and_then(value).is_none();
    let amount = match value(word) {
        Some(number) if number < MIN_AMOUNT => number * next.map_or(1.0, scale),
        Some(number) => number,
        None if word.is_cue("thousand") && is_alone => 1_000.0,
        None => return None,
    };
    (MIN_AMOUNT..MAX_AMOUNT).contains(&amount).then_some(amount)
}

pub(super) fn budget(words: &[Word]) -> Option<(Money, Money)> {
    let money = |amount: f64| Money::from_minor((amount * 100.0).round() as u64);
    let amounts: Vec<_> = (0..words.len()).filter_map(|at| amount_at(words, at)).collect();
    match amounts[..] {
        [] => None,
        [low] if words.iter().any(|word| word.is_cue("above")) => {
            Some((money(low), money(MAX_AMOUNT)))
        }
        [high] => Some((Money::ZERO, money(high))),
        [a, b, ..] => Some((money(a.min(b)), money(a.max(b)))),
    }
}

pub(super) fn quantity(words: &[Word]) -> Option<u32> {
    let counted = words.windows(2).filter(|pair| !pair[0].is_taken && pair[1].plays(Role::Counter));
    counted.filter_map(|pair| value(&pair[0])).map(|count| count as u32).next()
}
