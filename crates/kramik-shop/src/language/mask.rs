//! Sets of words, as one bit for each word of a message or a name.

use std::ops::Range;

pub(crate) type Mask = u128;

/// Intents and products are sought in this many words.
pub(super) const MAX_WORDS: usize = Mask::BITS as usize;

pub(crate) fn bit(at: usize) -> Mask {
    if at < MAX_WORDS { 1 << at } else { 0 }
}

pub(crate) fn span(range: Range<usize>) -> Mask {
    range.fold(0, |mask, at| mask | bit(at))
}

pub(crate) fn has(mask: Mask, at: usize) -> bool {
    mask & bit(at) != 0
}

pub(crate) fn of<T>(items: &[T], is_set: impl Fn(&T) -> bool) -> Mask {
    (0..items.len()).filter(|&at| is_set(&items[at])).fold(0, |mask, at| mask | bit(at))
}

/// From the first word of the set to its last.
pub(crate) fn extent(mask: Mask) -> Range<usize> {
    mask.checked_ilog2().map_or(0..0, |last| mask.trailing_zeros() as usize..last as usize + 1)
}

pub(crate) fn positions(mask: Mask) -> impl DoubleEndedIterator<Item = usize> {
    extent(mask).filter(move |&at| has(mask, at))
}

/// `seeds`, and the words of `within` that reach one of them without a gap.
pub(super) fn grown(mut seeds: Mask, within: Mask) -> Mask {
    loop {
        let next = seeds | (seeds << 1 | seeds >> 1) & within;
        if next == seeds {
            return seeds;
        }
        seeds = next;
    }
}
