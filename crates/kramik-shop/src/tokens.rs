//! Cuts text into tokens. Messages, product names, word lists and addresses are all cut here.
//!
//! Each token keeps its span in the source, so that a name or an address can be stored as typed.

use std::ops::Range;

use kramik_commerce::text::{ascii_digit, is_invisible, is_word_char};
use unicode_normalization::char::decompose_compatible;

/// Only the start of a huge message is read, so that no message costs more than a long question.
pub(crate) const MAX_CHARS: usize = 600;
/// Fewer digits than this are a price, a ward or a postcode.
pub(crate) const MIN_PHONE_DIGITS: usize = 7;
/// With more digits than `1,25,000.00` has, dots and commas separate the groups of a phone number.
const MAX_AMOUNT_DIGITS: usize = 8;

/// Words that are split from a number before them, as in `2ota`.
const NUMBER_SUFFIXES: &str =
    "k rs ota wota ta pc pcs hajar ma ko samma kg ft wala no x वटा मा सम्म को";
const FRACTIONS: [(char, char, &str); 3] =
    [('1', '2', "0.5"), ('1', '4', "0.25"), ('3', '4', "0.75")];
/// Words that are split from a number after them, as in `rs1500`.
const NUMBER_PREFIXES: [&str; 2] = ["rs", "order"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Token {
    /// Lower case, with ASCII digits and without accents or apostrophes.
    pub text: String,
    /// Byte offsets in the source.
    pub span: Range<usize>,
    /// Punctuation that can end a clause comes before this token.
    pub follows_break: bool,
    /// Counts up at each comma, sentence or line. Unlike a clause, a segment runs on past `&` and
    /// past the dot of an initial, so that it holds a whole name or a whole line of an address.
    pub segment: usize,
    /// A question mark follows this token.
    pub ends_question: bool,
    /// A question mark ends this token's segment.
    pub in_question: bool,
    /// Only a hyphen stands between this token and the one before it, as in a product's code.
    pub is_hyphenated: bool,
}

/// A normalised character, and the span of the source character that it came from.
type Letter = (char, Range<usize>);

fn normalise(source: &str) -> Vec<Letter> {
    let mut letters: Vec<Letter> = Vec::with_capacity(source.len().min(MAX_CHARS));
    for (at, typed) in source.char_indices().take(MAX_CHARS) {
        if is_invisible(typed) || matches!(typed, '\'' | '’') {
            continue;
        }
        let span = at..at + typed.len_utf8();
        decompose_compatible(if typed == '×' { 'x' } else { typed }, |c| {
            match (c, letters.last_mut()) {
                ('\u{300}'..='\u{36f}', Some((_, accented))) => accented.end = span.end,
                _ => letters.extend(c.to_lowercase().map(|c| (ascii_digit(c), span.clone()))),
            }
        });
    }
    letters.truncate(MAX_CHARS);
    letters
}

pub(crate) fn tokenise(source: &str) -> Vec<Token> {
    let letters = normalise(source);
    let mut tokens: Vec<Token> = Vec::new();
    let (mut at, mut segment, mut follows_break) = (0, 0, false);
    while let Some((c, span)) = letters.get(at) {
        if is_word_char(*c) {
            let (length, text) = first_word(&letters[at..], is_in_phone_number(&letters, at));
            let span = span.start..letters[at + length - 1].1.end;
            let (ends_question, in_question) = (false, false);
            let is_hyphenated = tokens
                .last()
                .is_some_and(|last| source.get(last.span.end..span.start) == Some("-"));
            tokens.push(Token {
                text,
                span,
                follows_break,
                segment,
                ends_question,
                in_question,
                is_hyphenated,
            });
            (at, follows_break) = (at + length, false);
            continue;
        }
        if *c == '?' {
            tokens.iter_mut().rev().take(1).for_each(|last| last.ends_question = true);
            let asked = tokens.iter_mut().rev().take_while(|token| token.segment == segment);
            asked.for_each(|token| token.in_question = true);
        }
        let ends_initial = || {
            tokens.last().is_some_and(|token| token.text.len() <= 2)
                && (source[span.end..].starts_with(is_word_char)
                    || source[..span.start].ends_with(char::is_uppercase))
        };
        segment += usize::from(",;\n?!।|".contains(*c) || (*c == '.' && !ends_initial()));
        follows_break |= ",;\n?!।.&+".contains(*c);
        at += 1;
    }
    tokens
}

/// The text of each token.
pub(crate) fn words(source: &str) -> Vec<String> {
    tokenise(source).into_iter().map(|token| token.text).collect()
}

pub(crate) fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && !word.contains(char::is_alphabetic)
}

/// Whether the digits, dots and commas around `at` are too many for one amount.
fn is_in_phone_number(letters: &[Letter], at: usize) -> bool {
    let is_numeric = |(c, _): &&Letter| matches!(c, '0'..='9' | '.' | ',');
    let before = letters[..at].iter().rev().take_while(is_numeric);
    let around = before.chain(letters[at..].iter().take_while(is_numeric));
    around.filter(|(c, _)| c.is_ascii_digit()).count() > MAX_AMOUNT_DIGITS
}

/// The word that `letters` begins with, and how many of them it covers.
fn first_word(letters: &[Letter], is_phone: bool) -> (usize, String) {
    let rest = |at: usize| letters[at..].iter().map(|(c, _)| *c);
    let digits_at = |at: usize| rest(at).take_while(char::is_ascii_digit).count();
    let word_at = |at: usize| rest(at).take_while(|&c| is_word_char(c));
    // The digits of a number that may be written as `980-000-0001`.
    let hyphenated_digits_at = |at: usize| {
        rest(at).take_while(|c| matches!(c, '0'..='9' | '-')).filter(char::is_ascii_digit).count()
    };
    let is_fraction = |(top, bottom, _): &&(char, char, &str)| {
        matches!(letters, [(a, _), ('/' | '⁄', _), (b, _), ..] if (a, b) == (top, bottom))
            && digits_at(2) == 1
    };
    let (mut at, mut text) = match FRACTIONS.iter().find(is_fraction) {
        Some((.., decimal)) => (3, (*decimal).to_owned()),
        None => (0, String::new()),
    };
    while let Some(&(c, _)) = letters.get(at) {
        let after_digit = text.ends_with(|c: char| c.is_ascii_digit());
        let is_in_amount =
            || after_digit && !is_phone && hyphenated_digits_at(at + 1) <= MAX_AMOUNT_DIGITS;
        match c {
            // The bangle size 2.6 is also written 2*6.
            '.' | '*' if is_in_amount() && digits_at(at + 1) > 0 => text.push('.'),
            ',' if is_in_amount() && digits_at(at + 1) == 3 => {}
            _ if !is_word_char(c) => {
                // A T-shirt is no shirt, so its two halves must not be matched apart.
                let gap = rest(at).take_while(|&c| !is_word_char(c)).count();
                if text != "t" || !word_at(at + gap).take(5).eq("shirt".chars()) {
                    break;
                }
            }
            '0'..='9' if at > 0 && !after_digit && !text.ends_with('.') => {
                let is_prefixed = NUMBER_PREFIXES.contains(&text.as_str())
                    && word_at(at).all(|c| c.is_ascii_digit());
                if is_prefixed
                    || is_in_phone_number(letters, at)
                    || hyphenated_digits_at(at) >= MIN_PHONE_DIGITS
                {
                    break;
                }
                text.push(c);
            }
            _ if after_digit && !c.is_ascii_digit() && is_number(&text) => {
                let is_suffix = |suffix: &str| word_at(at).eq(suffix.chars());
                if text.len() >= MIN_PHONE_DIGITS || NUMBER_SUFFIXES.split(' ').any(is_suffix) {
                    break;
                }
                text.push(c);
            }
            _ => text.push(c),
        }
        at += 1;
    }
    (at, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_keep_conjuncts_and_decimals() {
        assert_eq!(words("T-Shirt, ज्याकेट ७.५।"), ["tshirt", "ज्याकेट", "7.5"]);
    }

    #[test]
    fn a_number_is_split_only_from_a_unit_or_when_it_is_a_phone() {
        assert_eq!(words("2ota 1.5k rs1,500"), ["2", "ota", "1.5", "k", "rs", "1500"]);
        assert_eq!(words("2xl 6aina 400ml"), ["2xl", "6aina", "400ml"]);
        assert_eq!(words("Sita9800000001ho"), ["sita", "9800000001", "ho"]);
        assert_eq!(words("14,9800000001 980.000.0001"), ["14", "9800000001", "980", "000", "0001"]);
    }

    #[test]
    fn a_span_gives_back_what_was_typed() {
        let source = "Jose\u{301} D'Souza, वडा-९";
        let typed: Vec<_> = tokenise(source).into_iter().map(|token| &source[token.span]).collect();
        assert_eq!(typed, ["Jose\u{301}", "D'Souza", "वडा", "९"]);
    }

    #[test]
    fn a_segment_runs_past_an_initial_and_knows_if_it_asks() {
        let tokens = tokenise("B.K. Rai. kati ho?");
        let read: Vec<_> = tokens.iter().map(|token| (token.segment, token.in_question)).collect();
        assert_eq!(read, [(0, false), (0, false), (0, false), (1, true), (1, true)]);
    }
}
