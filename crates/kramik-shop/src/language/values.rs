//! Takes the words that ask for option values, also for values that the product does not come in.

use super::hits::Score;
use super::mask::{self, Mask};
use super::meaning::{Meaning, Role};
use super::measure::Measure;
use super::options::Value;
use super::phrase::Phrase;
use super::search::Search;
use super::word::Word;
use super::{Kind, Reader, Want, numbers};
use crate::tokens::is_number;

const MAX_WANTS: usize = 6;
/// Wants travel in a quick reply's payload, which Meta limits.
const MAX_WANT_BYTES: usize = 60;
/// More values than this are not remembered one by one, but found again by their terms.
const MAX_SPELLINGS: usize = 12;

impl Reader {
    /// Reads the free words of `within` as options of `products`. The words of the name can complete
    /// a value, as the iPhone of an iPhone Cover does.
    pub(super) fn take_wants(
        &self,
        search: &Search<'_>,
        words: &mut [Word],
        within: Mask,
        products: &[usize],
    ) -> Vec<Want> {
        let named = within & mask::of(words, |word| word.is_taken);
        let mut wants: Vec<(usize, Want)> = Vec::new();
        loop {
            let free = within & mask::of(words, |word| !word.is_taken);
            let found = self.listed_want(search, words, (free, named), products);
            let Some((typed, want)) = found.or_else(|| self.unlisted_want(words, free, products))
            else {
                break;
            };
            mask::positions(typed).for_each(|at| words[at].is_taken = true);
            if wants.len() < MAX_WANTS && want.value.len() <= MAX_WANT_BYTES {
                wants.push((mask::extent(typed).start, want));
            }
        }
        wants.sort_by_key(|(at, _)| *at);
        let wants: Vec<_> = wants.into_iter().map(|(_, want)| want).collect();
        let mut wants = match products {
            &[only] => self.options.resolve(only, &wants),
            _ => wants,
        };
        wants.sort_by_key(|want| want.kind);
        wants.dedup();
        wants
    }

    /// The value that explains the most of the free words, and those words.
    fn listed_want<'s>(
        &'s self,
        search: &Search<'_>,
        words: &[Word],
        (free, named): (Mask, Mask),
        products: &[usize],
    ) -> Option<(Mask, Want)> {
        if free == 0 || !search.finds_anything(free | named) {
            return None;
        }
        let (alone, with_name) = (search.scores(free), search.scores(free | named));
        let values = products.iter().flat_map(|&product| self.options.of(product));
        let matched = |value: &'s Value| {
            let id = &value.phrase;
            let phrase = self.index.phrase(*id);
            let score = with_name
                .get(id)
                .filter(|it| it.in_order & free != 0 || !alone.contains_key(id))
                .or(alone.get(id))?;
            let typed = search.in_value(score, phrase);
            let is_whole = score.is_whole(phrase) && typed == score.typed;
            let rank = ((typed & free).count_ones(), is_whole, (score.spelt & typed).count_ones());
            (typed & free != 0).then_some((rank, typed & free, value, *score))
        };
        let mut all: Vec<(_, Mask, &Value, Score)> = values.filter_map(matched).collect();
        let &(top, typed, first, score) = all.iter().rev().max_by_key(|(rank, ..)| *rank)?;
        all.retain(|&(rank, words, ..)| rank == top && words == typed);
        let phrase = self.index.phrase(first.phrase);
        let spelt = |typed: Mask| {
            let mut terms: Vec<_> = mask::positions(typed).map(|at| words[at].term()).collect();
            terms.dedup();
            terms.join(" ")
        };
        let mut want = first.want();
        let beyond = other_model(words, free, typed, phrase, &score);
        if beyond != 0 {
            (want.value, want.spellings) = (spelt(typed | beyond), Vec::new());
            return Some((typed | beyond, want));
        }
        want.spellings = all.iter().map(|(.., value, _)| value.option.value.clone()).collect();
        want.spellings.dedup();
        if all.iter().any(|(.., value, _)| value.terms != first.terms) {
            want.value = spelt(typed);
        }
        if all.iter().any(|(.., value, _)| value.option.name != first.option.name) {
            want.option = None;
        }
        if want.spellings.len() > MAX_SPELLINGS {
            want.spellings.clear();
        }
        Some((typed, want))
    }

    /// A colour, a size or an amount that none of the products is listed with.
    fn unlisted_want(
        &self,
        words: &[Word],
        free: Mask,
        products: &[usize],
    ) -> Option<(Mask, Want)> {
        let want = |kind, value| Want { kind, value, option: None, spellings: Vec::new() };
        let values = || products.iter().flat_map(|&product| self.options.of(product));
        mask::positions(free).find_map(|at| {
            let (word, is_counted) = (&words[at], numbers::is_counted(words, at));
            if let Some(spelt) = Measure::at(words, at).filter(|_| !is_counted) {
                let mut measures = products.iter().flat_map(|&it| self.options.measures(it));
                if measures.any(|measure| measure.unit == spelt.measure.unit) {
                    let typed = mask::span(at..at + spelt.length);
                    return Some((typed, want(Kind::Other, spelt.measure.to_string())));
                }
            }
            let is_same =
                |next: &usize| mask::has(free, *next) && words[*next].meaning == word.meaning;
            let phrase = || mask::span(at..at + (at..words.len()).take_while(is_same).count());
            match word.meaning {
                Some(Meaning::Colour(name)) => Some((phrase(), want(Kind::Colour, name.clone()))),
                Some(Meaning::Size(name)) => Some((phrase(), want(Kind::Size, name.clone()))),
                None if is_number(&word.text) && !is_counted && !word.may_be_chha() => {
                    let next = words.get(at + 1);
                    let follows_size =
                        words[..at].last().is_some_and(|it| it.plays(Role::SizeWord));
                    let is_called_size = (follows_size
                        && word.text.len() < 3
                        && at > 0
                        && !words[..at - 1].last().is_some_and(|it| it.is_taken))
                        || next.is_some_and(|next| {
                            (next.plays(Role::SizeWord)
                                && !words.get(at + 2).is_some_and(|it| it.is_taken))
                                || next.is_cue("number")
                                || (next.text == "no" && word.text.len() == 2)
                        });
                    let has_numbered_sizes = || {
                        values().any(|it| {
                            it.option.is_size() && it.terms.len() == 2 && is_number(&it.terms)
                        })
                    };
                    let is_measured = Measure::at(words, at).is_some();
                    (is_called_size
                        || (word.text.len() == 2 && !is_measured && has_numbered_sizes()))
                    .then(|| (mask::bit(at), want(Kind::Size, word.text.clone())))
                }
                _ => None,
            }
        })
    }
}

/// The word that makes a match another model than the value: the 14 of "iphone 14" where the value
/// is iPhone 15, or the "max" of "15 pro max" where it is iPhone 15 Pro.
fn other_model(words: &[Word], free: Mask, typed: Mask, phrase: &Phrase, score: &Score) -> Mask {
    let (typed, covered) = (mask::extent(typed), mask::extent(score.covered));
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let is_figure_term =
        |at: Option<usize>| at.and_then(|at| phrase.terms.get(at)).is_some_and(|it| has_digit(it));
    let free_at = |at: Option<usize>| {
        at.filter(|&at| mask::has(free, at) && words[at].segment == words[typed.start].segment)
    };
    let is_figure = |&at: &usize| {
        has_digit(&words[at].text)
            && !numbers::is_counted(words, at)
            && Measure::at(words, at).is_none()
    };
    let after = free_at(Some(typed.end)).filter(|at| {
        (is_figure(at) && is_figure_term(Some(covered.end)))
            || (words[*at].is_cue("model_suffix") && phrase.terms.iter().any(|it| has_digit(it)))
    });
    let before = free_at(typed.start.checked_sub(1))
        .filter(|at| is_figure(at) && is_figure_term(covered.start.checked_sub(1)));
    after.into_iter().chain(before).fold(0, |all, at| all | mask::bit(at))
}
