//! Indexes the catalogue's phrases: names, brands, codes and option values.

use foldhash::HashMap;

use super::lexicon::LEXICON;
use super::mask;
use super::measure::Measure;
use super::phrase::{
    MAX_JOINED_WORDS, Phrase, PhraseId, code_key, has_digit, joined, listed_length,
};
use super::sound::Sound;
use super::spelling::singulars;
use super::word::Word;
use crate::tokens::is_number;

/// An index entry: a phrase, and which of its terms the key covers.
#[derive(Clone, Copy)]
pub(super) struct Posting {
    pub phrase: PhraseId,
    pub first: u8,
    pub length: u8,
    /// The key says less than the term: shoe for Sneakers, or 400 for 400ml.
    pub is_vague: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Closeness {
    Spelt,
    /// By sound, or with one typo.
    Near,
    /// By consonants alone, which is enough only beside a closer word.
    Far,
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

impl Index {
    pub fn phrase(&self, id: PhraseId) -> &Phrase {
        &self.phrases[id as usize]
    }

    pub fn postings(&self, key: &str) -> Option<&[Posting]> {
        self.by_key.get(key).map(Vec::as_slice)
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
        while term_of.len() < words.len() {
            let (at, first) = (term_of.len(), added.terms.len() as u8);
            let posting = Posting { phrase, first, length: 1, is_vague: false };
            let (term, length) = self.post_term(&words, at, posting);
            added.push(term, &words, at, Measure::at(&words, at).is_some());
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

    /// Posts every key of the term that begins at the word `at`. Returns it, and its words' count.
    fn post_term(&mut self, words: &[Word], at: usize, posting: Posting) -> (String, usize) {
        let mut post = |key: &str, is_vague| self.post(key, Posting { is_vague, ..posting });
        let (word, spelt) = (&words[at], Measure::at(words, at));
        let length = spelt.map_or_else(|| listed_length(words, at), |spelt| spelt.length);
        let whole = joined(&words[at..at + length]);
        let term = spelt.map_or_else(|| word.term().to_owned(), |it| it.measure.to_string());
        let english = word.english().filter(|_| spelt.is_none());
        let forms: Vec<_> = singulars(&whole).chain([&*term]).chain(english).collect();
        forms.iter().for_each(|form| post(form, false));
        let kinds = forms.iter().filter_map(|&form| LEXICON.kinds.get(form)).flatten();
        kinds.for_each(|kind| post(kind, true));
        match spelt {
            Some(spelt) => post(&spelt.figure.to_string(), true),
            None if length > 1 => words[at..at + length].iter().for_each(|it| post(&it.text, true)),
            // A column can hold the unit in its title, and only the figure in its cells.
            None if words.len() == 1 && is_number(&word.text) => post(&format!("#{term}"), false),
            None => {}
        }
        (term, length)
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

    /// The keys that sound like one of the forms or, failing that, are one typo from it.
    pub fn alike(&self, forms: &[&str]) -> (Vec<&String>, Closeness) {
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
