//! Finds the words that take goods back: "M haina L", "no shampoo", "take the hook off".

use std::ops::Range;

use super::meaning::{Meaning, Role};
use super::search::Search;
use super::word::Word;
use super::{Language, OrderRole, mask};

/// Which side of a word is taken back by it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Refuses {
    Before,
    After,
}

/// The words at `at` that take something back, if they do. Their piece began at `start`.
pub(super) fn at(
    search: &Search<'_>,
    words: &[Word],
    start: usize,
    at: usize,
) -> Option<(Refuses, Range<usize>)> {
    let word = words.get(at)?;
    let is_same = |it: &&Word| {
        (it.meaning, it.order_role, it.clause) == (word.meaning, word.order_role, word.clause)
    };
    let typed = at..at + words[at..].iter().take_while(is_same).count();
    let rest = words[typed.end..].iter().take_while(|it| it.clause == word.clause).count();
    let side = side(search, words, start..at, typed.end..typed.end + rest)?;
    // "Without Stand" can be an option's value.
    let scores = search.scores(mask::span(at..typed.end + 1));
    scores.values().all(|score| !mask::has(score.in_order, at)).then_some((side, typed))
}

/// What the phrase between `before` and `after`, the rest of its clause, takes back.
fn side(
    search: &Search<'_>,
    words: &[Word],
    before: Range<usize>,
    after: Range<usize>,
) -> Option<Refuses> {
    let at = before.end;
    let (word, previous) = (&words[at], words[..at].last());
    let has_goods = |range: &Range<usize>| search.finds_goods(mask::span(range.clone()));
    let is_removal = word.is(&[OrderRole::Remove, OrderRole::Cancel])
        || ["remove", "refuse", "dont_send"].iter().any(|cue| word.is_cue(cue));
    // "Cancel garera" is Nepali, whose verbs follow what they act on.
    let is_english = word.language != Some(Language::Romanized)
        && word.text.is_ascii()
        && !words.get(after.start).is_some_and(|next| next.text.starts_with("gar"));
    let has_object =
        || has_goods(&after) || words[after.clone()].iter().any(|it| it.plays(Role::This));
    let is_negative_verb =
        || word.meaning.is_none() && word.looks_negative() && !word.looks_like_a_request();

    if word.is(&[OrderRole::NotPrevious]) {
        // A haina that ends the message is a question, and "photo haina" takes back no goods.
        let is_request = |it: &Word| matches!(it.meaning, Some(Meaning::Intent(_)));
        (!word.ends_question && !previous.is_some_and(is_request)).then_some(Refuses::Before)
    } else if word.is(&[OrderRole::NotNext]) {
        Some(Refuses::After)
    } else if word.lessens() {
        // "Euta ghataidinu" and "one less" lower the count, and not the price.
        words[before].last().is_some_and(is_small_count).then_some(Refuses::Before)
    } else if ends_phrasal_verb(&words[before.clone()], word) {
        Some(Refuses::Before)
    } else if is_leading_no(words, at) {
        let names_next = search.finds_goods(mask::bit(at + 1)) && after.end > at + 1;
        (names_next && (at > 0 || after.end < words.len())).then_some(Refuses::After)
    } else if is_removal && is_english && has_object() {
        Some(Refuses::After)
    } else if word.is_cue("dislike") && word.language == Some(Language::English) {
        has_goods(&after).then_some(Refuses::After)
    } else if (word.is_cue("dislike") || is_negative_verb()) && !word.in_question {
        // "Buff ta khadaina" (we do not eat buff) orders no buff.
        has_goods(&before).then_some(Refuses::Before)
    } else {
        (is_removal && !before.is_empty()).then_some(Refuses::Before)
    }
}

fn is_small_count(word: &Word) -> bool {
    use OrderRole::{Counter, Number, Quantity};
    matches!(word.order_role, Some(Counter | Quantity(_) | Number(..10)))
}

/// Whether `word` is the "off" of "take it off", or the "out" of "leave it out".
fn ends_phrasal_verb(before: &[Word], word: &Word) -> bool {
    matches!(&*word.text, "off" | "out")
        && before.iter().any(|it| matches!(&*it.text, "take" | "leave"))
}

/// Whether the word is a "no" that opens a phrase, and is not short for "number".
fn is_leading_no(words: &[Word], at: usize) -> bool {
    let ends_phrase = |it: &Word| {
        it.clause != words[at].clause
            || (it.order_role.is_some() && !it.is_numeric() && !it.plays(Role::SizeWord))
    };
    words[at].text == "no"
        && words[..at].last().is_none_or(ends_phrase)
        && !words.get(at + 1).is_some_and(Word::is_numeric)
}
