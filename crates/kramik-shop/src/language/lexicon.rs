//! Looks up the words of a message: what each means, and what it does in an order.

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::lists::{self, List, items};
use super::mask::MAX_WORDS;
use super::meaning::{Meaning, Role};
use super::spelling::{singulars, spelling};
use super::word::Word;
use super::{Language, OrderRole};
use crate::tokens::{Token, tokenise, words};

const MAX_PHRASE_WORDS: usize = 4;
/// The folded key of a word that must not be folded. No entry has it.
const GUARDED: &str = "_";

pub(super) static LEXICON: LazyLock<Lexicon> = LazyLock::new(Lexicon::load);

/// All that the lists say of one phrase.
#[derive(Debug, Default)]
struct Entry {
    meaning: Option<Meaning>,
    /// The language of the list that gave the meaning.
    language: Option<Language>,
    order_role: Option<OrderRole>,
}

/// Tells whether an entry has what a lookup is for.
type Test = fn(&Entry) -> bool;

impl Entry {
    /// Where two phrases fold to one key, the first meaning and the first order role are kept.
    fn add(&mut self, list: &List<'_>, language: Option<Language>) {
        if self.meaning.is_none() {
            (self.meaning, self.language) = (list.meaning.clone(), language);
        }
        self.order_role = self.order_role.or(list.order_role);
    }

    fn has_meaning(&self) -> bool {
        self.meaning.is_some()
    }

    fn has_order_role(&self) -> bool {
        self.order_role.is_some()
    }
}

#[derive(Default)]
pub(super) struct Lexicon {
    /// Every phrase, exactly as listed. This wins over `folded`, so that "too" is not "to".
    as_spelt: HashMap<String, Entry>,
    /// Phrases by their [`spelling`] key, except those that folding would confuse: XXL with XL.
    folded: HashMap<String, Entry>,
    /// Entries that end in `*`, by their folded beginning.
    stems: HashMap<String, Entry>,
    /// Keys of `folded` that are long enough to recognise with a typo, by their first letter.
    long_keys: HashMap<u8, Vec<String>>,
    /// The wider kinds that a word belongs to: a sneaker is a shoe.
    pub kinds: HashMap<String, Vec<String>>,
    /// The English words for each view, as file names have them.
    pub views: HashMap<String, Vec<String>>,
    /// Case endings, longest first.
    endings: Vec<String>,
    narrative: HashSet<String>,
    given_names: HashSet<String>,
    surnames: HashSet<String>,
    containers: HashSet<String>,
    /// The folded keys of the single words that say yes.
    yeses: Vec<String>,
    /// The base unit and the size of each unit's word.
    units: HashMap<String, (String, f64)>,
}

/// Words joined by spaces, so that any phrase among them is a slice and needs no allocation.
#[derive(Default)]
struct Joined {
    text: String,
    spans: Vec<Range<usize>>,
}

impl Joined {
    fn push(&mut self, word: &str) {
        self.spans.push(self.text.len()..self.text.len() + word.len());
        self.text.extend([word, " "]);
    }

    fn phrase(&self, words: Range<usize>) -> &str {
        &self.text[self.spans[words.start].start..self.spans[words.end - 1].end]
    }
}

impl Lexicon {
    fn load() -> Self {
        let mut lexicon = Self::default();
        for file in lists::files() {
            lexicon.endings.extend(items(&file.endings).map(str::to_owned));
            lexicon.narrative.extend(items(&file.narrative).map(spelling));
            lexicon.given_names.extend(items(&file.given_names).map(str::to_owned));
            lexicon
                .surnames
                .extend(items(&file.surnames).flat_map(|it| [it.to_owned(), spelling(it)]));
            lexicon.containers.extend(items(&file.containers).map(str::to_owned));
            for (unit, list) in &file.units {
                let (size, base) = unit.split_once(' ').unwrap_or(("1", unit));
                let unit = (base.to_owned(), size.parse().expect("a unit's size is a number"));
                lexicon.units.extend(items(list).map(|word| (word.to_owned(), unit.clone())));
            }
            for (kind, list) in &file.kinds {
                for word in items(list) {
                    lexicon.kinds.entry(word.to_owned()).or_default().push(kind.clone());
                }
            }
            for list in file.lists() {
                if let (Some(Meaning::View(view)), None) = (&list.meaning, file.language) {
                    let words = items(list.phrases).map(str::to_owned);
                    lexicon.views.entry(view.clone()).or_default().extend(words);
                }
                items(list.phrases).for_each(|phrase| lexicon.add(phrase, &list, file.language));
            }
        }
        lexicon.endings.sort_by_key(|ending| std::cmp::Reverse(ending.len()));
        lexicon
    }

    fn add(&mut self, phrase: &str, list: &List<'_>, language: Option<Language>) {
        let words = words(phrase);
        let key = words.iter().map(|word| spelling(word)).collect::<Vec<_>>().join(" ");
        if phrase.ends_with('*') {
            return self.stems.entry(key).or_default().add(list, language);
        }
        if words.len() == 1 && matches!(list.order_role, Some(OrderRole::Yes | OrderRole::Confirm))
        {
            self.yeses.push(key.clone());
        }
        self.as_spelt.entry(words.join(" ")).or_default().add(list, language);
        let is_exact = phrase.starts_with('=')
            || matches!(
                list.meaning,
                Some(Meaning::Size(_) | Meaning::Goods(_) | Meaning::Material(_))
            );
        if is_exact {
            return;
        }
        if list.meaning.is_some() && words.len() == 1 && key.len() >= 4 && key.is_ascii() {
            self.long_keys.entry(key.as_bytes()[0]).or_default().push(key.clone());
        }
        self.folded.entry(key).or_default().add(list, language);
    }

    /// The first [`MAX_WORDS`] words of a text that is not a message, such as a product's name.
    pub fn read(&'static self, text: &str) -> Vec<Word> {
        let mut tokens = tokenise(text);
        tokens.truncate(MAX_WORDS);
        self.look_up(&tokens, |_| false)
    }

    /// Gives each token the meaning of the longest phrase that has one, and likewise its order
    /// role. So "is it" opens a question, while its "it" still points at a product.
    ///
    /// A word for which `is_name` holds is looked up only as it is spelt, so a Vest is not "best".
    pub fn look_up(&'static self, tokens: &[Token], is_name: impl Fn(&str) -> bool) -> Vec<Word> {
        let (mut spelt, mut keys) = (Joined::default(), Joined::default());
        for token in tokens {
            let mut forms = std::iter::once(&*token.text).chain(self.stem(&token.text));
            let is_guarded =
                forms.clone().all(|it| !self.as_spelt.contains_key(it)) && forms.any(&is_name);
            spelt.push(&token.text);
            keys.push(&if is_guarded { GUARDED.to_owned() } else { spelling(&token.text) });
        }
        let longest_phrase = |at: usize, continues: &dyn Fn(&Token) -> bool, is_wanted: Test| {
            let after = tokens[at + 1..].iter().take(MAX_PHRASE_WORDS - 1);
            let last = at + 1 + after.take_while(|token| continues(token)).count();
            (at + 2..=last).rev().find_map(|end| {
                Some((end, self.entry(spelt.phrase(at..end), keys.phrase(at..end), is_wanted)?))
            })
        };
        let mut words: Vec<Word> = Vec::with_capacity(tokens.len());
        let (mut meaning, mut meaning_end) = (None, 0);
        let (mut order_role, mut role_end) = (None, 0);
        let mut clause = 0;
        for (at, token) in tokens.iter().enumerate() {
            let (stem, key) = (self.stem(&token.text), keys.phrase(at..at + 1));
            if at == meaning_end {
                (meaning_end, meaning) =
                    match longest_phrase(at, &|next| !next.follows_break, Entry::has_meaning) {
                        Some((end, entry)) => (end, Some(entry)),
                        None => (at + 1, self.inflected(&token.text, stem, key)),
                    };
                let joins =
                    meaning.is_some_and(|it| it.meaning == Some(Meaning::Role(Role::Joiner)));
                clause += usize::from(token.follows_break || joins);
            }
            if at == role_end {
                (role_end, order_role) = match longest_phrase(
                    at,
                    &|next| next.segment == token.segment,
                    Entry::has_order_role,
                ) {
                    Some((end, entry)) => (end, entry.order_role),
                    None => (at + 1, self.order_role(&token.text, key)),
                };
            }
            words.push(Word {
                text: token.text.clone(),
                stem: stem.map(str::to_owned),
                meaning: meaning.and_then(|entry| entry.meaning.as_ref()),
                order_role,
                language: meaning.and_then(|entry| entry.language),
                clause,
                segment: token.segment,
                in_question: token.in_question,
                ends_question: token.ends_question,
                is_hyphenated: token.is_hyphenated,
                is_taken: false,
            });
        }
        words
    }

    pub fn is_narrative(&self, word: &Word) -> bool {
        !word.is_taken && self.narrative.contains(&spelling(&word.text))
    }

    pub fn is_given_name(&self, word: &Word) -> bool {
        self.given_names.contains(&word.text)
    }

    /// Whether an unlisted word is a yes typed loosely: "oks", "hss" or "hunxaa".
    pub fn sounds_like_yes(&self, word: &Word) -> bool {
        let key = spelling(&word.text);
        let is_near = |yes: &String| {
            (yes.len() > 1
                && key.starts_with(yes.as_str())
                && (yes == "ok" || yes.len() > 3)
                && key.len() <= yes.len() + 3)
                || (yes.len() > 2 && yes.replace(['a', 'e', 'i', 'o', 'u'], "") == key)
                || (yes.len() > 4 && strsim::osa_distance(yes, &key) == 1)
        };
        word.meaning.is_none()
            && word.order_role.is_none()
            && key.len() > 1
            && self.yeses.iter().any(is_near)
    }

    pub fn is_surname(&self, word: &Word) -> bool {
        // Folded, Bhatta is "bata" (from).
        let is_listed = word.meaning.is_some() && self.as_spelt.contains_key(&word.text);
        (!is_listed && self.surnames.contains(&spelling(&word.text)))
            || (word.text.len() > 4 && self.surnames.contains(&word.text))
    }

    /// Whether the word counts things after a number, as "bottle" does.
    pub fn is_container(&self, word: &Word) -> bool {
        singulars(&word.text).any(|form| self.containers.contains(form))
    }

    /// The base unit that a word measures in, and how many of that it is.
    pub fn unit(&'static self, word: &str) -> Option<(&'static str, f64)> {
        self.units.get(word).map(|(base, size)| (base.as_str(), *size))
    }

    #[cfg(test)]
    pub fn has_cue(&self, name: &str) -> bool {
        let mut entries = self.as_spelt.values().chain(self.stems.values());
        entries.any(|entry| entry.meaning == Some(Meaning::Cue(name.to_owned())))
    }

    fn entry(&self, spelt: &str, key: &str, is_wanted: Test) -> Option<&Entry> {
        let exact = self.as_spelt.get(spelt).filter(|entry| is_wanted(entry));
        exact.or_else(|| self.folded.get(key).filter(|entry| is_wanted(entry)))
    }

    /// The entry that gives one word its meaning, whatever its ending.
    fn inflected(&self, word: &str, stem: Option<&str>, key: &str) -> Option<&Entry> {
        if key == GUARDED {
            let goods = singulars(word).filter_map(|form| self.as_spelt.get(form));
            return goods.into_iter().find(|it| matches!(it.meaning, Some(Meaning::Goods(_))));
        }
        let singular_or_plural = |word| {
            singulars(word).find_map(|form| self.entry(form, &spelling(form), Entry::has_meaning))
        };
        let by_beginning = || {
            let mut ends = key.char_indices().rev().map(|(at, c)| at + c.len_utf8());
            let entry = ends.find_map(|end| self.stems.get(&key[..end]))?;
            // "Bigridaina?" (will it not spoil?) asks about quality, and complains of nothing.
            let is_to_come = ["daina", "inxa", "txa", "ne", "दैन", "नछ", "टछ", "ने"]
                .iter()
                .any(|end| key.ends_with(end));
            let is_damage = matches!(&entry.meaning, Some(Meaning::Cue(cue)) if cue == "damage");
            if is_damage && is_to_come { self.as_spelt.get("quality") } else { Some(entry) }
        };
        // Listed stems go before endings: pathaiyeko is a form of its own, not pathaiye with -ko.
        singular_or_plural(word).or_else(by_beginning).or_else(|| singular_or_plural(stem?))
    }

    /// One word's order role. No ending is removed, or the name Rama would be "ra" with -ma.
    fn order_role(&self, word: &str, key: &str) -> Option<OrderRole> {
        use OrderRole::*;
        // Too much folds to one letter: "ch" would be the x of "x 2".
        let listed = |word: &str, key: &str| {
            let key = if key.len() > 1 { key } else { "" };
            self.entry(word, key, Entry::has_order_role)?.order_role
        };
        let is_digit = |c: char| c.is_ascii_digit();
        let role = listed(word, key).or_else(|| word.parse().ok().map(Number));
        if role.is_some() || !word.contains(is_digit) {
            return role;
        }
        // The number is joined to a word, as in `2wata`, `x2` or `ward9`.
        let letters = word.trim_matches(is_digit);
        let number = word.strip_prefix(letters).or(word.strip_suffix(letters));
        Some(match (listed(letters, &spelling(letters)), number.and_then(|it| it.parse().ok())) {
            (Some(Counter | QuantityLabel), Some(count)) => Quantity(count),
            (None, Some(count)) if self.containers.contains(letters) => Quantity(count),
            (Some(role @ (Near | Landmark | Instruction)), _) => role,
            _ => Figure,
        })
    }

    fn stem<'a>(&self, word: &'a str) -> Option<&'a str> {
        let is_size = |entry: &Entry| matches!(entry.meaning, Some(Meaning::Size(_)));
        let is_word = |stem: &&str| {
            stem.len() >= 3 || !stem.is_ascii() || self.as_spelt.get(*stem).is_some_and(is_size)
        };
        self.endings.iter().filter_map(|ending| word.strip_suffix(ending.as_str())).find(is_word)
    }

    /// Gives a meaning to `availabel` or `dlvry`. Call this after products have been matched, so
    /// that a name is never taken for a misspelt question.
    pub fn correct_typo(&'static self, word: &mut Word) {
        let typed = spelling(&word.text);
        let Some(keys) = typed.bytes().next().and_then(|first| self.long_keys.get(&first)) else {
            return;
        };
        let is_nepali = |key: &str| self.folded[key].language == Some(Language::Romanized);
        let is_shortened = |key: &&String| {
            let mut rest = typed.bytes().peekable();
            // Nepali typing also drops the h of pathaunu and the y of chahiyo.
            let is_long_nepali = typed.len() >= 5 && is_nepali(key);
            let droppable: &[u8] = if is_long_nepali { b"aeiouhy" } else { b"aeiou" };
            let is_kept_or_vowel = |b: u8| rest.next_if_eq(&b).is_some() || droppable.contains(&b);
            let has_no_vowel = !typed.contains(['a', 'e', 'i', 'o', 'u']);
            // With a vowel left in, a short English word is too often a thing: pad is not paid.
            let is_safe = has_no_vowel || typed.len() >= 5 || is_nepali(key);
            key.bytes().all(is_kept_or_vowel) && rest.next().is_none() && is_safe
        };
        let is_typo = |key: &&String| {
            // Nepali verbs differ by a letter: banauna is to make, and bhanaula "I will say".
            key.len() >= 7
                && (key.len() >= 9 || !is_nepali(key))
                && key.len().abs_diff(typed.len()) <= 1
                && strsim::osa_distance(key, &typed) == 1
        };
        if typed.len() >= 3
            && let Some(key) = keys.iter().find(is_shortened).or_else(|| keys.iter().find(is_typo))
            && let Some(entry) = self.folded.get(key)
            // "Leaving" is one letter from "leaking", and a guess must not end in a hand-over.
            && !matches!(&entry.meaning, Some(Meaning::Cue(cue)) if cue == "damage" || cue == "angry")
        {
            (word.meaning, word.language) = (entry.meaning.as_ref(), entry.language);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A phrase can be hidden by another that is spelt alike, and would then silently be lost.
    #[test]
    fn every_phrase_reads_as_what_it_is_listed_under() {
        let mut lost = Vec::new();
        for file in lists::files() {
            for list in file.lists() {
                for phrase in items(list.phrases) {
                    let word = LEXICON.read(phrase).remove(0);
                    if (list.meaning.is_some() && word.meaning != list.meaning.as_ref())
                        || (list.order_role.is_some() && word.order_role != list.order_role)
                    {
                        lost.push(format!("{phrase}: {:?}, {:?}", word.meaning, word.order_role));
                    }
                }
            }
        }
        assert_eq!(lost, [""; 0]);
    }

    #[test]
    fn no_phrase_is_listed_twice() {
        let mut seen = HashSet::default();
        for file in lists::files() {
            for phrase in file.lists().iter().flat_map(|list| items(list.phrases)) {
                assert!(seen.insert(phrase.trim_start_matches('=').to_owned()), "{phrase}");
            }
        }
    }

    #[test]
    fn a_phrase_with_only_an_order_role_hides_no_meaning() {
        let word = LEXICON.read("is it").remove(1);
        assert!(word.plays(Role::This) && word.is(&[OrderRole::Question]));
    }
}
