//! Cuts text into words, and folds the spellings that Nepali typing treats as one.

use kramik_commerce::text::{ascii_digit, is_invisible, is_word_char};
use unicode_normalization::UnicodeNormalization;

/// Only the start of a huge message is read, so that no message costs more than a long question.
pub(crate) const MAX_CHARS: usize = 600;
pub(crate) const MAX_WORDS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Token {
    /// Lower case, with ASCII digits.
    pub text: String,
    /// Whether a comma, a full stop or the like came before it.
    pub follows_break: bool,
    pub ends_question: bool,
}

pub(super) fn tokens(text: &str) -> Vec<Token> {
    let cleaned =
        text.chars().take(MAX_CHARS).filter(|&c| !is_invisible(c) && c != '\'' && c != '’');
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let chars: Vec<_> = cleaned
        .nfkd()
        .filter(|c| !is_accent(c))
        .flat_map(char::to_lowercase)
        .map(ascii_digit)
        .take(MAX_CHARS)
        .collect();
    let mut tokens: Vec<Token> = Vec::new();
    let (mut in_word, mut follows_break) = (false, false);
    for (at, &c) in chars.iter().enumerate() {
        let is_digit = |at: usize| chars.get(at).is_some_and(char::is_ascii_digit);
        let in_number = matches!(c, '.' | '*') && in_word && is_digit(at - 1) && is_digit(at + 1);
        // The comma of 1,500 parts nothing.
        if c == ',' && in_word && is_digit(at - 1) && (1..=3).all(|ahead| is_digit(at + ahead)) {
            continue;
        }
        match tokens.last_mut() {
            last if !is_word_char(c) && !in_number => {
                if let Some(word) = last {
                    word.ends_question |= c == '?';
                }
                follows_break |= matches!(c, '?' | '!' | ',' | '.' | ';' | '\n' | '।' | '&' | '+');
                in_word = false;
            }
            // The bangle size 2.6 is also written 2*6.
            Some(word) if in_word => word.text.push(if c == '*' { '.' } else { c }),
            // A T-shirt is no shirt, so its two halves must not be matched apart.
            Some(word)
                if word.text == "t" && chars[at..].starts_with(&['s', 'h', 'i', 'r', 't']) =>
            {
                word.text.push(c);
                in_word = true;
            }
            _ => {
                tokens.push(Token { text: c.to_string(), follows_break, ends_question: false });
                (in_word, follows_break) = (true, false);
            }
        }
    }
    tokens.into_iter().flat_map(part_number).take(MAX_WORDS).collect()
}

/// Parts `2k`, `2ota` and `rs1500`, but not `2xl` or `6aina`.
fn part_number(token: Token) -> Vec<Token> {
    const UNITS: [&str; 16] = [
        "k",
        "rs",
        "ota",
        "wota",
        "ta",
        "pc",
        "pcs",
        "hajar",
        "ma",
        "ko",
        "samma",
        "kg",
        "ft",
        "वटा",
        "मा",
        "सम्म",
    ];
    let text = &token.text;
    let digits_end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(0);
    let cut = match text.strip_prefix("rs") {
        Some(rest) if is_number(rest) => 2,
        _ if digits_end > 0 && UNITS.contains(&&text[digits_end..]) => digits_end,
        _ => return vec![token],
    };
    let (first, second) = text.split_at(cut);
    vec![
        Token { text: first.to_owned(), follows_break: token.follows_break, ends_question: false },
        Token { text: second.to_owned(), follows_break: false, ends_question: token.ends_question },
    ]
}

pub(super) fn words(text: &str) -> Vec<String> {
    tokens(text).into_iter().map(|token| token.text).collect()
}

/// One key for chha, cha, xa and 6a, or for मूल्य and मुल्य.
pub(super) fn spelling(word: &str) -> String {
    if is_number(word) {
        return word.to_owned();
    }
    let mut key = String::with_capacity(word.len());
    let mut previous = ' ';
    for c in word.chars() {
        let folded = match (previous, c) {
            ('c', 'h') => replace_last(&mut key, 'x'),
            ('p', 'h') => replace_last(&mut key, 'f'),
            ('b' | 's' | 'x' | 'h' | '6', 'h') | (_, 'ँ' | 'ं' | '़') => continue,
            (_, '6') => 'x',
            (_, 'v') => 'b',
            (_, 'z') => 'j',
            (_, 'ी') => 'ि',
            (_, 'ू') => 'ु',
            (_, 'ई') => 'इ',
            (_, 'श' | 'ष') => 'स',
            (_, 'व') => 'ब',
            _ => c,
        };
        if !key.ends_with(folded) {
            key.push(folded);
        }
        previous = c;
    }
    key.truncate(key.trim_end_matches('्').len());
    key
}

fn replace_last(key: &mut String, with: char) -> char {
    key.pop();
    with
}

pub(super) fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && !word.contains(char::is_alphabetic)
}

/// The word, and what it could be the English plural of.
pub(super) fn singulars(word: &str) -> impl Iterator<Item = &str> {
    let without_s = word.strip_suffix('s').filter(|stem| stem.len() >= 3 && !stem.ends_with('s'));
    let without_es = word
        .strip_suffix("es")
        .filter(|stem| ["ss", "ch", "sh", "x"].iter().any(|end| stem.ends_with(end)));
    [Some(word), without_s, without_es].into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_share_a_key() {
        assert_eq!(["chha", "cha", "xa", "6a", "xaaa"].map(spelling), ["xa"; 5]);
        assert_eq!(spelling("bhayo"), spelling("vayo"));
        assert_eq!(spelling("मूल्य"), spelling("मुल्य"));
        assert_ne!(spelling("cap"), spelling("chap"));
    }

    #[test]
    fn words_keep_conjuncts_and_decimals() {
        assert_eq!(words("T-Shirt, ज्याकेट ७.५।"), ["tshirt", "ज्याकेट", "7.5"]);
    }
}
