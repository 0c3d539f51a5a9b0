//! A text of the catalogue as the index holds it, and how words are joined into its keys.

use super::mask::{self, Mask};
use super::meaning::Role;
use super::measure::Measure;
use super::word::Word;

/// Words are joined in runs of up to this many, as `6 x 6` is to `6x6`.
pub(super) const MAX_JOINED_WORDS: usize = 4;

pub(super) type PhraseId = u32;

/// A text of the catalogue. Its masks have a bit for each term.
#[derive(Default)]
pub(super) struct Phrase {
    /// The words in canonical form, which is the same for kalo and black, or 0.5 kg and 500gm.
    pub terms: Vec<String>,
    pub measure: Option<Measure>,
    pub has_colour: bool,
    /// The terms that make the phrase whole: all but the likes of "the".
    pub needed: Mask,
    /// The last term that is no figure or colour, which in English says what kind of thing it is.
    pub head: Mask,
    /// The terms that follow punctuation or "and".
    pub breaks: Mask,
}

impl Phrase {
    /// Adds the term that begins at the word `at`.
    pub fn push(&mut self, term: String, words: &[Word], at: usize, is_measure: bool) {
        let (word, own) = (&words[at], mask::bit(self.terms.len()));
        let is_figure = is_measure || has_digit(word) || word.is_colour_or_size();
        if is_measure || !(word.plays(Role::Filler) || word.plays(Role::Joiner)) {
            self.needed |= own;
            if self.head == 0 || (!is_figure && word.clause == 0) {
                self.head = own;
            }
        }
        if words[..at].last().is_some_and(|it| it.clause != word.clause || it.plays(Role::Joiner)) {
            self.breaks |= own;
        }
        self.terms.push(term);
    }

    pub fn head_term(&self) -> Option<&str> {
        self.terms.get(mask::extent(self.head).start).map(String::as_str)
    }
}

/// The words as one, with "6 by 6" as `6x6`.
pub(super) fn joined(words: &[Word]) -> String {
    words.iter().map(|word| if word.text == "by" { "x" } else { &word.text }).collect()
}

pub(super) fn code_key(code: &str) -> String {
    crate::tokens::words(code).concat()
}

pub(super) fn has_digit(word: &Word) -> bool {
    word.text.contains(|c: char| c.is_ascii_digit())
}

/// How many words from `at` on are one listed phrase with an English name, as "navy blue" is.
pub(super) fn listed_length(words: &[Word], at: usize) -> usize {
    let is_same =
        |word: &&Word| word.meaning == words[at].meaning && word.clause == words[at].clause;
    words[at].english().map_or(1, |_| words[at..].iter().take_while(is_same).count())
}
