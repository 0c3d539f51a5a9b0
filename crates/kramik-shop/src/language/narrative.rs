//! Finds the clauses that only give background, so that they are not read as requests.
//!
//! "My friend recommended you. How much is the serum?" asks a price, and for no recommendation.

use super::Intent;
use super::lexicon::LEXICON;
use super::mask::Mask;
use super::meaning::{Meaning, Role};
use super::word::Word;

/// A shorter clause is a terse request, as "photo too" is.
const MIN_WORDS: usize = 4;
const REQUEST_CUES: [&str; 10] =
    ["send", "give", "keep", "show", "when", "where", "what", "how", "how_many", "if"];

/// One bit for each word of a background clause. The last clause never counts.
pub(super) fn words(words: &[Word], named: &[bool]) -> Mask {
    let (mut mask, mut start) = (0, 0);
    for clause in words.chunk_by(|a, b| a.clause == b.clause) {
        let range = start..start + clause.len();
        start = range.end;
        if start < words.len() && only_tells(clause, named[range.clone()].contains(&true)) {
            mask = range.fold(mask, |mask, at| mask | 1 << at);
        }
    }
    mask
}

fn only_tells(clause: &[Word], names_product: bool) -> bool {
    let has = |test: &dyn Fn(&Word) -> bool| clause.iter().any(test);
    let asks = has(&|word| {
        word.ends_question
            || word.plays(Role::HowMuch)
            || REQUEST_CUES.iter().any(|cue| word.is_cue(cue))
    });
    let wants =
        has(&|word| word.is_cue("want") || word.meaning == Some(&Meaning::Intent(Intent::Order)));
    let is_specific = names_product
        || has(&|word| word.is_taken || word.plays(Role::This) || word.is_cue("piece"));
    let unknown = clause
        .iter()
        .filter(|word| !word.is_taken && word.meaning.is_none() && word.is_content())
        .count();
    let has_verb = has(&|word| word.plays(Role::IsThere) || word.is_cue("verb"));
    let is_long = clause.len() >= MIN_WORDS;
    // Nepali asks "is there" and "can you" with no question mark.
    let is_small_talk = is_long && !names_product && unknown > usize::from(has_verb);
    !(asks || (wants && is_specific)) && (is_small_talk || has(&|word| LEXICON.is_narrative(word)))
}
