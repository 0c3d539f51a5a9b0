//! Folds the spellings that Nepali typing treats as one, and English plurals.

use crate::tokens::is_number;

/// One key for chha, cha, xa and 6a, or for मूल्य and मुल्य.
pub(super) fn spelling(word: &str) -> String {
    if is_number(word) {
        return word.to_owned();
    }
    let mut key = String::with_capacity(word.len());
    let mut previous = ' ';
    let mut chars = word.chars().peekable();
    while let Some(c) = chars.next() {
        let folded = match (previous, c) {
            ('c', 'h') => replace_last(&mut key, 'x'),
            ('p', 'h') => replace_last(&mut key, 'f'),
            ('b' | 's' | 'x' | 'h' | '6', 'h') | (_, 'ँ' | 'ं' | '़') => continue,
            // The virama is often left out. It counts only in a double consonant: लिन्न is not लिन.
            (_, '्') if chars.peek() != Some(&previous) => continue,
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
    key
}

fn replace_last(key: &mut String, with: char) -> char {
    key.pop();
    with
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
        assert_eq!(spelling("नगर्नुस्"), spelling("नगरनुस"));
        assert_ne!(spelling("लिन्न"), spelling("लिन"));
        assert_ne!(spelling("cap"), spelling("chap"));
    }
}
