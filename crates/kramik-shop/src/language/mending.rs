//! Changes what the words mean once products are matched: typos, places, and what a "not" undoes.

use std::sync::LazyLock;

use super::lexicon::LEXICON;
use super::meaning::{Meaning, Role};
use super::word::Word;
use crate::places;

pub(super) fn correct_typos(words: &mut [Word]) {
    let unknown = words.iter_mut().filter(|word| !word.is_taken && word.meaning.is_none());
    unknown.for_each(|word| LEXICON.correct_typo(word));
}

/// Marks the towns and neighbourhoods that only the gazetteer knows. Call this after
/// products have been matched, so that the Ilam of Ilam Tea stays a part of its name.
pub(super) fn mark_places(words: &mut [Word]) {
    static PLACE: LazyLock<Meaning> = LazyLock::new(|| Meaning::Cue("place".into()));
    let is_unknown = |word: &Word| !word.is_taken && word.meaning.is_none();
    if !words.iter().any(is_unknown) {
        return;
    }
    let texts: Vec<_> =
        words.iter().map(|word| if word.is_taken { "" } else { &word.text }).collect();
    for hit in places::hits(&texts) {
        let named = &mut words[hit.words];
        if named.iter().any(is_unknown) {
            named.iter_mut().for_each(|word| word.meaning = Some(&PLACE));
        }
    }
}

/// Removes what "X haina, Y" and "not X" set aside. Goods handle their own negation, and a
/// haina that ends the message is a question.
pub(super) fn drop_negated(words: &mut [Word]) {
    let is_topic = |word: &Word| {
        let asks = matches!(word.meaning, Some(Meaning::Intent(_))) || word.is_cue("bot");
        !word.is_taken && (word.is_content() || asks)
    };
    let before_last = &words[..words.len().saturating_sub(1)];
    if let Some(at) = before_last.iter().position(|word| word.plays(Role::NotPrevious)) {
        let is_refused = |word: &&Word| is_topic(word) && word.clause == words[at].clause;
        let length = words[..at].iter().rev().take(2).take_while(is_refused).count();
        words[at - length..at].iter_mut().for_each(Word::blank);
    }
    if let Some(at) = words.iter().position(|word| word.plays(Role::NotNext)) {
        let after = words[at + 1..].iter_mut().skip_while(|word| word.plays(Role::Filler));
        after.take(1).filter(|word| is_topic(word)).for_each(Word::blank);
    }
}
