//! Splits a long text at the largest break that fits: paragraph, line, sentence, word, grapheme.

use unicode_segmentation::UnicodeSegmentation;

use crate::channel::TextLimit;

/// Words whose full stop does not end a sentence. `Rs.` must stay with its amount.
const ABBREVIATIONS: [&str; 10] = ["rs", "nrs", "रु", "रू", "no", "mr", "mrs", "dr", "e.g", "i.e"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Break {
    Grapheme,
    Word,
    Sentence,
    Line,
    Paragraph,
}

/// Splits `text` into pieces within `limit`. Only the white space at each cut is dropped.
pub fn split(text: &str, limit: TextLimit) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let (piece, tail) = rest.split_at(first_cut(rest, limit));
        pieces.push(piece.trim_end());
        rest = tail.trim_start();
    }
    pieces
}

pub(crate) fn ends_a_sentence(text: &str) -> bool {
    let end = text.trim_end().len();
    break_at(&format!("{text} "), end) >= Break::Sentence
}

/// Where the last whole sentence within `limit` ends, if words come before and after that.
pub(crate) fn last_sentence_end(text: &str, limit: TextLimit) -> Option<usize> {
    let (start, end) = (text.len() - text.trim_start().len(), text.trim_end().len());
    let mut spaces = text[..longest_prefix(text, limit).min(end)]
        .rmatch_indices(char::is_whitespace)
        .map(|it| it.0);
    // A number with a full stop begins an item of a list.
    let is_item = |at: usize| {
        text[..at]
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.trim().trim_end_matches('.').parse::<u8>().is_ok())
    };
    spaces.find(|&at| at > start && break_at(text, at) >= Break::Sentence && !is_item(at))
}

fn first_cut(text: &str, limit: TextLimit) -> usize {
    let room = longest_prefix(text, limit);
    if room == text.len() {
        return room;
    }
    // One character more tells whether a grapheme ends at the limit, and bounds the work.
    let scanned = &text[..text.ceil_char_boundary(room + 1)];
    scanned
        .grapheme_indices(true)
        .filter(|&(at, _)| at > 0 && at <= room)
        .map(|(at, _)| {
            let kind = break_at(text, at);
            // Prefer no paragraph or sentence break near the start, where it would cost an extra
            // bubble.
            let early = at < room / 3;
            (if early { kind.min(Break::Word) } else { kind }, at)
        })
        .max()
        // Only a single grapheme longer than the limit has no break at all.
        .map_or(room, |(_, at)| at)
}

fn longest_prefix(text: &str, limit: TextLimit) -> usize {
    let mut used = 0;
    let over = text.char_indices().find(|&(at, letter)| {
        used += limit.measure(&text[at..at + letter.len_utf8()]);
        used > limit.max() && at > 0
    });
    over.map_or(text.len(), |(at, _)| at)
}

fn break_at(text: &str, at: usize) -> Break {
    let (before, after) = text.split_at(at);
    if after.starts_with("\n\n") || after.starts_with("\r\n\r\n") {
        return Break::Paragraph;
    }
    if after.starts_with(['\n', '\r']) {
        return Break::Line;
    }
    if !after.starts_with(char::is_whitespace) || after.starts_with('\u{a0}') {
        return Break::Grapheme;
    }
    let word = before.rsplit(char::is_whitespace).next().unwrap_or(before);
    match word.strip_suffix('.') {
        Some(stem) if ABBREVIATIONS.contains(&stem.to_lowercase().as_str()) => Break::Grapheme,
        Some(_) => Break::Sentence,
        None if word.ends_with(['!', '?', '।', '॥']) => Break::Sentence,
        None => Break::Word,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const INSTAGRAM: TextLimit = TextLimit::Utf8Bytes(1000);

    #[test]
    fn a_paragraph_break_beats_a_later_sentence_break() {
        let text = "The hoodie is warm.\n\nIt is cotton. It ships today.";
        assert_eq!(
            split(text, TextLimit::Utf16Units(40)),
            ["The hoodie is warm.", "It is cotton. It ships today."]
        );
    }

    #[test]
    fn a_price_stays_with_its_currency() {
        let text = "राम्रो छ। यसको दाम Rs. 2,500 हो।";
        assert_eq!(split(text, TextLimit::Utf16Units(25)), ["राम्रो छ।", "यसको दाम Rs. 2,500 हो।"]);
    }

    #[test]
    fn instagram_counts_bytes() {
        for text in ["a".repeat(1200), "क".repeat(400)] {
            let pieces = split(&text, INSTAGRAM);
            assert_eq!((pieces.len(), pieces.concat()), (2, text.clone()));
            assert!(pieces[0].len() >= 999 && pieces[0].len() <= 1000);
        }
    }

    #[test]
    fn a_joined_emoji_across_the_limit_stays_whole() {
        let family = "👨‍👩‍👧‍👦";
        let text = "a".repeat(990) + family;
        assert_eq!(split(&text, INSTAGRAM), ["a".repeat(990).as_str(), family]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn pieces_fit_and_nothing_but_space_is_lost(
            text in "([a-z .\n।]|क्षि|👩‍👧|\u{301}|Rs\\. ){0,200}",
            max in 8_usize..60,
        ) {
            let limit = TextLimit::Utf8Bytes(max);
            let pieces = split(&text, limit);
            prop_assert!(pieces.iter().all(|piece| !piece.is_empty() && limit.fits(piece)));
            let letters = |text: &str| text.replace(char::is_whitespace, "");
            prop_assert_eq!(letters(&pieces.concat()), letters(&text));
        }
    }
}
