//! Matches the words of a message to the catalogue's phrases: names, brands, codes, option values.
//!
//! A word is found by its spelling or its English meaning, joined to its neighbours or split from
//! them, as a measure, by its sound, or with one typo.

use foldhash::HashMap;

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::measure::Measure;
use super::numbers;
use super::sound::Sound;
use super::spelling::singulars;
use super::word::{Role, Word};
use crate::tokens::is_number;

/// Words are joined in runs of up to this many, as `6 x 6` is to `6x6`.
const MAX_JOINED_WORDS: usize = 4;
/// From this many up, "ota" can speak of a pack's size. Below it, it counts packs.
const MIN_PACK_IN_NEPALI: f64 = 4.0;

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

/// An index entry: a phrase, and which of its terms the key covers.
#[derive(Clone, Copy)]
struct Posting {
    phrase: PhraseId,
    first: u8,
    length: u8,
    /// The key says less than the term: shoe for Sneakers, or 400 for 400ml.
    is_vague: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Closeness {
    Spelt,
    /// By sound, or with one typo.
    Near,
    /// By consonants alone, which is enough only beside a closer word.
    Far,
}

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

#[derive(Default)]
pub(super) struct Index {
    phrases: Vec<Phrase>,
    by_text: HashMap<String, PhraseId>,
    by_key: HashMap<String, Vec<Posting>>,
    /// Keys of `by_key`, under their consonants.
    by_sound: HashMap<String, Vec<(Sound, String)>>,
    /// Long keys of `by_key`, under each way of leaving out at most one letter.
    by_deletion: HashMap<String, Vec<String>>,
}

/// Each way to drop one letter of a long word, but not the first.
fn deletions(word: &str) -> impl Iterator<Item = String> {
    let is_long = (6..=24).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_lowercase());
    let positions = if is_long { 1..word.len() + 1 } else { 0..0 };
    positions.map(move |at| [&word[..at], word.get(at + 1..).unwrap_or_default()].concat())
}

/// The words as one, with "6 by 6" as `6x6`.
fn joined(words: &[Word]) -> String {
    words.iter().map(|word| if word.text == "by" { "x" } else { &word.text }).collect()
}

pub(super) fn code_key(code: &str) -> String {
    crate::tokens::words(code).concat()
}

fn has_digit(word: &Word) -> bool {
    word.text.contains(|c: char| c.is_ascii_digit())
}

/// How many words from `at` on are one listed phrase with an English name, as "navy blue" is.
fn listed_length(words: &[Word], at: usize) -> usize {
    let is_same =
        |word: &&Word| word.meaning == words[at].meaning && word.clause == words[at].clause;
    words[at].english().map_or(1, |_| words[at..].iter().take_while(is_same).count())
}

impl Index {
    pub fn phrase(&self, id: PhraseId) -> &Phrase {
        &self.phrases[id as usize]
    }

    /// Whether some phrase has this word, exactly as it is spelt.
    pub fn has_word(&self, word: &str) -> bool {
        word.len() > 2 && singulars(word).any(|form| self.by_key.contains_key(form))
    }

    /// Whether a Devanagari word is surely how some word of a phrase sounds, as फुटबल is Football.
    pub fn has_sound(&self, word: &str) -> bool {
        let typed = Some(word).filter(|it| !it.is_ascii()).and_then(Sound::of);
        typed.filter(|it| it.consonants.len() > 3).is_some_and(|typed| {
            self.by_sound
                .get(&typed.consonants)
                .is_some_and(|all| all.iter().any(|(it, _)| typed.could_be(it)))
        })
    }

    /// Adds a phrase, unless the index has it.
    pub fn add(&mut self, text: &str) -> PhraseId {
        if let Some(&id) = self.by_text.get(text) {
            return id;
        }
        let (phrase, words) = (self.phrases.len() as PhraseId, LEXICON.read(text));
        let measure = Measure::within(&words);
        let mut added =
            Phrase { measure, has_colour: words.iter().any(Word::is_colour), ..Phrase::default() };
        // The term that each word belongs to.
        let mut term_of: Vec<u8> = Vec::new();
        while let Some(word) = words.get(term_of.len()) {
            let (at, first) = (term_of.len(), added.terms.len() as u8);
            let mut post = |key: &str, is_vague| {
                self.post(key, Posting { phrase, first, length: 1, is_vague });
            };
            let spelt = Measure::at(&words, at);
            let length = spelt.map_or_else(|| listed_length(&words, at), |spelt| spelt.length);
            let whole = joined(&words[at..at + length]);
            let term = spelt.map_or_else(|| word.term().to_owned(), |it| it.measure.to_string());
            let english = word.english().filter(|_| spelt.is_none());
            let forms: Vec<_> = singulars(&whole).chain([&*term]).chain(english).collect();
            forms.iter().for_each(|form| post(form, false));
            let kinds = forms.iter().filter_map(|&form| LEXICON.kinds.get(form)).flatten();
            kinds.for_each(|kind| post(kind, true));
            match spelt {
                Some(spelt) => post(&spelt.figure.to_string(), true),
                None if length > 1 => {
                    words[at..at + length].iter().for_each(|it| post(&it.text, true))
                }
                // A column can hold the unit in its title, and only the figure in its cells.
                None if words.len() == 1 && is_number(&word.text) => {
                    post(&format!("#{term}"), false)
                }
                None => {}
            }
            let own = mask::bit(first.into());
            let is_figure = spelt.is_some() || has_digit(word) || word.is_colour_or_size();
            if !(word.plays(Role::Filler) || word.plays(Role::Joiner)) || spelt.is_some() {
                added.needed |= own;
                if added.head == 0 || (!is_figure && word.clause == 0) {
                    added.head = own;
                }
            }
            if words[..at]
                .last()
                .is_some_and(|it| it.clause != word.clause || it.plays(Role::Joiner))
            {
                added.breaks |= own;
            }
            added.terms.push(term);
            term_of.resize(at + length, first);
        }
        if added.needed == 0 {
            added.needed = mask::span(0..added.terms.len());
        }
        for length in 2..=MAX_JOINED_WORDS {
            for (run, terms) in words.windows(length).zip(term_of.windows(length)) {
                let (first, last) = (terms[0], terms[length - 1]);
                if first != last && (length == 2 || run.iter().any(has_digit)) {
                    let posting =
                        Posting { phrase, first, length: last - first + 1, is_vague: false };
                    singulars(&joined(run)).for_each(|key| self.post(key, posting));
                }
            }
        }
        self.phrases.push(added);
        self.by_text.insert(text.to_owned(), phrase);
        phrase
    }

    /// Adds a product's code, which is found only whole, however it is spaced.
    pub fn add_code(&mut self, code: &str) -> PhraseId {
        let (phrase, key) = (self.phrases.len() as PhraseId, code_key(code));
        if let Some(&id) = self.by_text.get(&format!("#{key}")) {
            return id;
        }
        let posting = Posting { phrase, first: 0, length: 1, is_vague: false };
        self.by_key.entry(key.clone()).or_default().push(posting);
        self.by_text.insert(format!("#{key}"), phrase);
        self.phrases.push(Phrase { terms: vec![key], needed: 1, ..Phrase::default() });
        phrase
    }

    fn post(&mut self, key: &str, posting: Posting) {
        if let Some(postings) = self.by_key.get_mut(key) {
            let is_new =
                |last: &Posting| (last.phrase, last.first) != (posting.phrase, posting.first);
            return postings.extend(postings.last().is_none_or(is_new).then_some(posting));
        }
        self.by_key.insert(key.to_owned(), vec![posting]);
        for sound in Sound::of(key).into_iter().chain(Sound::with_soft_g(key)) {
            self.by_sound
                .entry(sound.consonants.clone())
                .or_default()
                .push((sound, key.to_owned()));
        }
        if posting.length == 1 {
            deletions(key)
                .for_each(|it| self.by_deletion.entry(it).or_default().push(key.to_owned()));
        }
    }

    /// Frees what only [`Self::add`] needs.
    pub fn finish(&mut self) {
        self.by_text = HashMap::default();
    }

    /// Everything that the words find, in their order, and the longest first.
    pub fn hits(&self, words: &[Word]) -> Vec<Hit<'_>> {
        let mut hits = Vec::new();
        // Words that are part of a measure, a count or a listed phrase find nothing by themselves.
        let mut bound: Mask = 0;
        for (at, word) in words.iter().enumerate().filter(|(_, word)| !word.text.is_empty()) {
            let mut find = |key: &str, length: usize, closeness| {
                let typed = mask::span(at..at + length);
                let found = self.by_key.get(key).map(|postings| Hit { typed, closeness, postings });
                found.map(|hit| hits.push(hit)).is_some()
            };
            let is_counted = numbers::is_counted(words, at);
            let mut is_found = false;
            for length in (2..=MAX_JOINED_WORDS.min(words.len() - at)).rev() {
                let run = &words[at..at + length];
                let can_join =
                    run.iter().any(|it| has_digit(it) || (length == 2 && it.is_content()))
                        || words[at + 1..at + length].iter().all(|it| it.is_hyphenated);
                let is_one_number = run.iter().all(Word::is_digits);
                if can_join
                    && !is_one_number
                    && run.iter().all(|it| it.segment == word.segment && !it.text.is_empty())
                {
                    let start = joined(&run[..length - 1]);
                    for form in run[length - 1].forms().flat_map(singulars) {
                        is_found |= find(&format!("{start}{form}"), length, Closeness::Spelt);
                    }
                }
            }
            if mask::has(bound, at) {
                continue;
            }
            if let Some(spelt) = Measure::at(words, at) {
                let is_nepali_count = is_counted && !words[at + 1].text.starts_with(['p', 'प']);
                if !is_nepali_count || spelt.figure >= MIN_PACK_IN_NEPALI || spelt.length > 2 {
                    let is_listed =
                        find(&spelt.measure.to_string(), spelt.length, Closeness::Spelt);
                    let is_size = words[at + spelt.length - 1].is_colour_or_size();
                    if !is_listed && !is_counted && !is_size {
                        find(&format!("#{}", spelt.figure), spelt.length, Closeness::Spelt);
                    }
                    // "2 M" can as well be two in size M.
                    bound |= if is_size { 0 } else { mask::span(at..at + spelt.length) };
                }
                if spelt.length == 1 {
                    find(&word.text, 1, Closeness::Spelt);
                }
            }
            if mask::has(bound, at) || is_counted {
                continue;
            }
            let length = listed_length(words, at);
            bound |= mask::span(at..at + length);
            let mut forms: Vec<_> =
                word.forms().flat_map(singulars).filter(|_| length == 1).collect();
            // The size 6x6 is also written 6*6, which is read like 6.6.
            let figures = [
                word.text.replace('.', "x"),
                word.number().map(|n| n.to_string()).unwrap_or_default(),
            ];
            let extra = [word.english(), Some(word.term())].into_iter().flatten();
            for form in extra.chain(figures.iter().map(String::as_str).filter(|it| !it.is_empty()))
            {
                forms.extend((!forms.contains(&form)).then_some(form));
            }
            forms.iter().for_each(|form| is_found |= find(form, length, Closeness::Spelt));
            // फोन asks for a call, but is also the first half of a Phone Cover.
            if !is_found
                && (word.meaning.is_none() || (!word.text.is_ascii() && word.english().is_none()))
            {
                let pair = words.get(at + 1).filter(|next| word.is_content() && next.is_content());
                for form in pair.into_iter().flat_map(Word::forms) {
                    let (keys, closeness) = self.alike(&[&format!("{}{form}", word.text)]);
                    for key in keys.iter().filter(|_| closeness == Closeness::Near) {
                        find(key, 2, closeness);
                    }
                }
                let (keys, closeness) = self.alike(&forms);
                // वटा counts things, however much it sounds like White.
                let is_keyword = (word.meaning.is_some() || word.order_role.is_some())
                    && Sound::of(word.stem.as_ref().unwrap_or(&word.text))
                        .is_none_or(|it| it.consonants.len() < 3);
                let closeness = if is_keyword { Closeness::Far } else { closeness };
                keys.iter().for_each(|key| _ = find(key, 1, closeness));
            }
        }
        hits
    }

    /// The keys that sound like one of the forms or, failing that, are one typo from it.
    fn alike(&self, forms: &[&str]) -> (Vec<&String>, Closeness) {
        let (mut near, mut far): (Vec<&String>, Vec<&String>) = Default::default();
        for (form, typed) in forms.iter().filter_map(|form| Some((form, Sound::of(form)?))) {
            for (sound, key) in self.by_sound.get(&typed.consonants).into_iter().flatten() {
                if typed.could_be(sound) {
                    near.push(key);
                } else if form.is_ascii() != key.is_ascii() {
                    far.push(key);
                }
            }
        }
        if near.is_empty() {
            for &form in forms {
                let keys = deletions(form).chain([form.to_owned()]);
                let alike = keys.filter_map(|deletion| self.by_deletion.get(&deletion)).flatten();
                near.extend(alike.filter(|key| strsim::osa_distance(key, form) == 1));
            }
        }
        let (mut keys, closeness) =
            if near.is_empty() { (far, Closeness::Far) } else { (near, Closeness::Near) };
        keys.sort();
        keys.dedup();
        (keys, closeness)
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

impl Phrase {
    pub fn head_term(&self) -> Option<&str> {
        self.terms.get(mask::extent(self.head).start).map(String::as_str)
    }
}

impl Score {
    pub fn is_whole(&self, phrase: &Phrase) -> bool {
        self.covered & phrase.needed == phrase.needed && !self.is_vague
    }
}
