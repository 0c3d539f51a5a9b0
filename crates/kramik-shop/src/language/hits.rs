//! Looks a message's words up in the index, and scores the phrases that they find.
//!
//! A word is found by its spelling or its English meaning, joined to its neighbours or split from
//! them, as a measure, by its sound, or with one typo.

use foldhash::HashMap;

use super::index::{Closeness, Index, Posting};
use super::mask::{self, Mask};
use super::measure::Measure;
use super::numbers;
use super::phrase::{MAX_JOINED_WORDS, Phrase, PhraseId, has_digit, joined, listed_length};
use super::sound::Sound;
use super::spelling::singulars;
use super::word::Word;

/// From this many up, "ota" can speak of a pack's size. Below it, it counts packs.
const MIN_PACK_IN_NEPALI: f64 = 4.0;

/// Words of a message, and the index entries that they find.
pub(super) struct Hit<'a> {
    typed: Mask,
    closeness: Closeness,
    postings: &'a [Posting],
}

/// How a message matches one phrase. `covered` is of the phrase, and the rest of the message.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub typed: Mask,
    pub spelt: Mask,
    pub far: Mask,
    /// The words that stand beside the same neighbour as in the phrase.
    pub in_order: Mask,
    pub covered: Mask,
    pub is_vague: bool,
    last_typed: Mask,
    last_covered: Mask,
}

/// Everything that the words find, in their order, and the longest first.
pub(super) fn find<'a>(index: &'a Index, words: &[Word]) -> Vec<Hit<'a>> {
    let mut lookup = Lookup { index, words, hits: Vec::new() };
    // Words that are part of a measure, a count or a listed phrase find nothing by themselves.
    let mut bound: Mask = 0;
    for at in (0..words.len()).filter(|&at| !words[at].text.is_empty()) {
        let is_joined = lookup.joined(at);
        if mask::has(bound, at) {
            continue;
        }
        bound |= lookup.measure(at);
        if mask::has(bound, at) || numbers::is_counted(words, at) {
            continue;
        }
        let length = listed_length(words, at);
        bound |= mask::span(at..at + length);
        lookup.word(at, length, is_joined);
    }
    lookup.hits
}

struct Lookup<'a, 'w> {
    index: &'a Index,
    words: &'w [Word],
    hits: Vec<Hit<'a>>,
}

impl Lookup<'_, '_> {
    /// Records what `key` finds, for `length` words from `at`. Returns whether it finds anything.
    fn key(&mut self, key: &str, at: usize, length: usize, closeness: Closeness) -> bool {
        let Some(postings) = self.index.postings(key) else { return false };
        self.hits.push(Hit { typed: mask::span(at..at + length), closeness, postings });
        true
    }

    /// Looks up each run of words from `at` as one word: "power bank", "k-103".
    fn joined(&mut self, at: usize) -> bool {
        let (words, mut is_found) = (self.words, false);
        for length in (2..=MAX_JOINED_WORDS.min(words.len() - at)).rev() {
            let run = &words[at..at + length];
            let can_join = run.iter().any(|it| has_digit(it) || (length == 2 && it.is_content()))
                || run[1..].iter().all(|it| it.is_hyphenated);
            let is_unbroken =
                run.iter().all(|it| it.segment == run[0].segment && !it.text.is_empty());
            if can_join && is_unbroken && !run.iter().all(Word::is_digits) {
                let start = joined(&run[..length - 1]);
                for form in run[length - 1].forms().flat_map(singulars) {
                    is_found |= self.key(&format!("{start}{form}"), at, length, Closeness::Spelt);
                }
            }
        }
        is_found
    }

    /// Looks up a measure such as "5 kg". Returns its words, if they can be nothing else.
    fn measure(&mut self, at: usize) -> Mask {
        let words = self.words;
        let Some(spelt) = Measure::at(words, at) else { return 0 };
        let (is_counted, mut bound) = (numbers::is_counted(words, at), 0);
        let is_nepali_count = is_counted && !words[at + 1].text.starts_with(['p', 'प']);
        if !is_nepali_count || spelt.figure >= MIN_PACK_IN_NEPALI || spelt.length > 2 {
            let is_listed =
                self.key(&spelt.measure.to_string(), at, spelt.length, Closeness::Spelt);
            // "2 M" can as well be two in size M.
            if !words[at + spelt.length - 1].is_colour_or_size() {
                bound = mask::span(at..at + spelt.length);
                if !is_listed && !is_counted {
                    self.key(&format!("#{}", spelt.figure), at, spelt.length, Closeness::Spelt);
                }
            }
        }
        if spelt.length == 1 {
            self.key(&words[at].text, at, 1, Closeness::Spelt);
        }
        bound
    }

    /// Looks up one word, or one listed phrase of `length` words.
    fn word(&mut self, at: usize, length: usize, mut is_found: bool) {
        let word = &self.words[at];
        let mut forms: Vec<_> = word.forms().flat_map(singulars).filter(|_| length == 1).collect();
        // The size 6x6 is also written 6*6, which is read like 6.6.
        let (size, number) = (word.text.replace('.', "x"), word.number().map(|it| it.to_string()));
        let others = [word.english(), Some(word.term()), Some(&size), number.as_deref()];
        for form in others.into_iter().flatten() {
            forms.extend((!forms.contains(&form)).then_some(form));
        }
        forms.iter().for_each(|form| is_found |= self.key(form, at, length, Closeness::Spelt));
        // फोन asks for a call, but is also the first half of a Phone Cover.
        let may_be_borrowed = !word.text.is_ascii() && word.english().is_none();
        if !is_found && (word.meaning.is_none() || may_be_borrowed) {
            self.by_sound(at, &forms);
        }
    }

    fn by_sound(&mut self, at: usize, forms: &[&str]) {
        let (index, words) = (self.index, self.words);
        let word = &words[at];
        let next = words.get(at + 1).filter(|next| word.is_content() && next.is_content());
        for form in next.into_iter().flat_map(Word::forms) {
            if let (keys, Closeness::Near) = index.alike(&[&format!("{}{form}", word.text)]) {
                keys.iter().for_each(|key| _ = self.key(key, at, 2, Closeness::Near));
            }
        }
        let (keys, closeness) = index.alike(forms);
        // वटा counts things, however much it sounds like White.
        let is_keyword = (word.meaning.is_some() || word.order_role.is_some())
            && Sound::of(word.stem.as_ref().unwrap_or(&word.text))
                .is_none_or(|it| it.consonants.len() < 3);
        let closeness = if is_keyword { Closeness::Far } else { closeness };
        keys.iter().for_each(|key| _ = self.key(key, at, 1, closeness));
    }
}

/// How each phrase matches the words of `within`. Phrases that no word finds are left out.
pub(super) fn scores(hits: &[Hit<'_>], within: Mask) -> HashMap<PhraseId, Score> {
    let hits = hits.iter().filter(|hit| hit.is_within(within));
    let mut scores = HashMap::<PhraseId, Score>::default();
    scores.reserve(hits.clone().map(|hit| hit.postings.len()).sum());
    for hit in hits {
        for posting in hit.postings {
            let covers = (Mask::MAX >> (Mask::BITS - u32::from(posting.length))) << posting.first;
            let score = scores.entry(posting.phrase).or_default();
            // A word explains one term, and a term is explained once.
            if score.covered & covers != 0 || score.typed & hit.typed != 0 {
                continue;
            }
            if score.last_typed << 1 & hit.typed != 0 && score.last_covered << 1 & covers != 0 {
                score.in_order |= score.last_typed | hit.typed;
            } else if posting.length > 1 {
                score.in_order |= hit.typed;
            }
            match hit.closeness {
                Closeness::Spelt => score.spelt |= hit.typed,
                Closeness::Near => {}
                Closeness::Far => score.far |= hit.typed,
            }
            (score.last_typed, score.last_covered) = (hit.typed, covers);
            score.typed |= hit.typed;
            score.covered |= covers;
            score.is_vague |= posting.is_vague;
        }
    }
    scores
}

impl Hit<'_> {
    pub fn is_within(&self, words: Mask) -> bool {
        self.typed & !words == 0
    }
}

impl Score {
    pub fn has_head(&self, phrase: &Phrase) -> bool {
        self.covered & phrase.head != 0
    }

    pub fn is_whole(&self, phrase: &Phrase) -> bool {
        self.covered & phrase.needed == phrase.needed && !self.is_vague
    }
}
