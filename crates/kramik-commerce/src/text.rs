//! Character rules that product files and messages share.

use unicode_normalization::UnicodeNormalization;

pub fn is_devanagari(c: char) -> bool {
    ('\u{900}'..='\u{963}').contains(&c)
}

/// Whether `c` can be part of a word. Unlike `is_alphanumeric`, this includes the virama, which
/// joins Devanagari consonants.
pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || is_devanagari(c)
}

/// Joiners and direction marks, which keyboards and copying leave inside words.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}')
}

const DEVANAGARI_DIGITS: [char; 10] = ['०', '१', '२', '३', '४', '५', '६', '७', '८', '९'];

pub fn ascii_digit(c: char) -> char {
    match c {
        '०'..='९' => char::from_digit(c as u32 - '०' as u32, 10).unwrap_or(c),
        '０'..='９' => char::from_digit(c as u32 - '０' as u32, 10).unwrap_or(c),
        _ => c,
    }
}

pub fn devanagari_digit(c: char) -> char {
    c.to_digit(10).map_or(c, |digit| DEVANAGARI_DIGITS[digit as usize])
}

/// Collapses white space and applies NFC, so that ids and keys do not depend on the editor used.
pub fn single_spaced(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").nfc().collect()
}

/// Lower-case words joined by hyphens, in any script.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower.split(|c| !is_word_char(c)).filter(|w| !w.is_empty()).collect();
    words.join("-")
}

/// At most `max_chars` characters, the last being an ellipsis if any were cut.
pub fn shorten(text: &str, max_chars: usize) -> String {
    if text.chars().nth(max_chars).is_none() {
        return text.to_owned();
    }
    let kept: String = text.chars().take(max_chars - 1).collect();
    format!("{}…", kept.trim_end())
}

/// A cell or a title for an error message. `{:?}` would print Devanagari vowel signs as escapes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", single_spaced(&shorten(text, 80)))
}
