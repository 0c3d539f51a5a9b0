//! Finds the products that a message names.
//!
//! The product that explains the most words wins, then one whose whole name was given, then the
//! closer spelling. What is still tied is a choice for the customer, never a guess.

use std::cmp::Reverse;

use foldhash::HashMap;
use kramik_commerce::catalog::Product;

use super::lexicon::LEXICON;
use super::sound::Sound;
use super::spelling::singulars;
use super::word::{Meaning, Role, Word};
use super::{ChatContext, Intent, MAX_WORDS};

pub(crate) const MAX_CHOICES: usize = 6;

/// One bit for each word of a message or a name.
type Mask = u64;
const _: () = assert!(MAX_WORDS <= Mask::BITS as usize);

/// The product that a message names.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Mention {
    #[default]
    None,
    /// A position in the catalogue.
    One(usize),
    /// Candidates to offer. A single one is a match that is too weak to give a price for.
    Unsure(Vec<usize>),
}

/// What a search found.
#[derive(Default)]
pub(super) struct SearchResult {
    pub mention: Mention,
    /// Every product that ties for the best, however many.
    pub matches: Vec<usize>,
    /// The words only sound like a minor part of the names.
    pub is_weak: bool,
    /// The same words fit all the matches, so the message names one product and not several.
    pub is_tie: bool,
}

/// A product's name, or one of its aliases.
struct Name {
    product: usize,
    /// The words that make the name whole: all but the likes of "the".
    needed: Mask,
    /// The last needed word, which in English says what kind of thing it is.
    head: Mask,
}

/// An index entry: a name, and which of its words the key covers.
#[derive(Clone, Copy)]
struct Posting {
    name: u32,
    covers: Mask,
    /// The word is only the wider kind, as shoe is of Sneakers.
    is_kind: bool,
}

/// How a message matches one name.
/// `typed` and `exact` are words of the message, `covered` of the name.
#[derive(Clone, Copy, Default)]
struct Score {
    typed: Mask,
    exact: Mask,
    covered: Mask,
    is_by_kind: bool,
}

#[derive(Default)]
pub(super) struct Index {
    names: Vec<Name>,
    by_word: HashMap<String, Vec<Posting>>,
    /// Two neighbours written as one, so that `lunchbag` finds `Lunch Bag`.
    by_pair: HashMap<String, Vec<Posting>>,
    /// Keys of `by_word`, under their consonants.
    by_sound: HashMap<String, Vec<(Sound, String)>>,
    /// Long keys of `by_word`, under each way of leaving out at most one letter.
    by_deletion: HashMap<String, Vec<String>>,
}

fn english(word: &Word) -> Option<&'static str> {
    match word.meaning? {
        Meaning::Colour(name) | Meaning::Goods(name) | Meaning::Material(name) => Some(name),
        _ => None,
    }
}

/// Each way to drop one letter of a long word, but not the first.
fn deletions(word: &str) -> impl Iterator<Item = String> {
    let is_long = (7..=24).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_lowercase());
    let positions = if is_long { 1..word.len() + 1 } else { 0..0 };
    positions.map(move |at| [&word[..at], word.get(at + 1..).unwrap_or_default()].concat())
}

impl Index {
    /// Each name comes with its product's position.
    pub fn new<'a>(names: impl Iterator<Item = (usize, &'a String)>) -> Self {
        let mut index = Self::default();
        names.for_each(|(at, name)| index.add(at, &LEXICON.read(name)));
        for word in index.by_word.keys() {
            if let Some(sound) = Sound::of(word) {
                index
                    .by_sound
                    .entry(sound.consonants.clone())
                    .or_default()
                    .push((sound, word.clone()));
            }
            deletions(word).for_each(|deletion| {
                index.by_deletion.entry(deletion).or_default().push(word.clone())
            });
        }
        index
    }

    fn add(&mut self, product: usize, words: &[Word]) {
        let name = self.names.len() as u32;
        for (at, word) in words.iter().enumerate() {
            let forms = || singulars(&word.text).chain(english(word).filter(|&it| it != word.text));
            let kinds = forms().filter_map(|form| LEXICON.kinds.get(form)).flatten();
            let kinds = kinds.map(|kind| (kind.as_str(), true));
            for (form, is_kind) in forms().map(|form| (form, false)).chain(kinds) {
                self.by_word.entry(form.to_owned()).or_default().push(Posting {
                    name,
                    covers: 1 << at,
                    is_kind,
                });
            }
            if let Some(next) = words.get(at + 1).filter(|next| next.is_content()) {
                let pair = format!("{}{}", word.text, next.text);
                self.by_pair.entry(pair).or_default().push(Posting {
                    name,
                    covers: 0b11 << at,
                    is_kind: false,
                });
            }
        }
        let needed = mask(words, |word| !word.plays(Role::Filler));
        let head = needed.checked_ilog2().map_or(0, |at| 1 << at);
        self.names.push(Name { product, needed, head });
    }

    /// Marks the words that name the products as taken. What was last offered settles a tie, for
    /// a customer who answers a choice by typing.
    pub fn find(&self, words: &mut [Word], context: &ChatContext<'_>) -> SearchResult {
        let content = mask(words, Word::is_content) & !asked_materials(words);
        let colours = mask(words, |word| matches!(word.meaning, Some(Meaning::Colour(_))));
        let details = mask(
            words,
            |word| matches!(word.meaning, Some(Meaning::Cue(cue)) if cue.starts_with("about_")),
        );
        let mut candidates: Vec<(&Name, Score)> = Vec::new();
        for (name, mut score) in
            self.names.iter().zip(self.scores(words)).filter(|(_, score)| score.typed != 0)
        {
            // "Photo" or "red" counts only beside the rest of the name, or as a whole name.
            let is_whole_name = is_whole(name, score) && name.needed.count_ones() > 1;
            // Face Cream is found by "cream", unless that could be the chat's product in cream.
            let is_named_like_colour = score.typed & colours != 0
                && score.covered & name.head != 0
                && content == 0
                && (context.product.is_none() || is_whole(name, score));
            // A shop that sells a Battery is not being asked how long one lasts.
            let is_named_like_detail = score.exact & details != 0
                && score.covered & name.head != 0
                && content == 0
                && context.product.is_none();
            if !is_whole_name && !is_named_like_colour && !is_named_like_detail {
                let anchors = score.typed & content;
                score.typed &=
                    if anchors == 0 { 0 } else { anchors | anchors << 1 | anchors >> 1 | colours };
            }
            candidates.extend((score.typed != 0).then_some((name, score)));
        }
        let rank = |&(name, score): &(&Name, Score)| {
            (
                score.typed.count_ones(),
                is_whole(name, score),
                (score.exact & score.typed).count_ones(),
                context.offered.contains(&name.product),
            )
        };
        let Some(&(best_name, best)) =
            candidates.iter().min_by_key(|candidate| Reverse(rank(candidate)))
        else {
            return SearchResult::default();
        };
        let top = rank(&(best_name, best));
        let (mut products, mut taken) = (vec![best_name.product], best.typed);
        let mut matches = Vec::new();
        for candidate @ &(name, score) in &candidates {
            // Another product, named by other words: "the hoodie and the cap".
            let is_second =
                score.typed & best.typed == 0 && score.exact != 0 && score.covered & name.head != 0;
            if rank(candidate) == top || is_second {
                taken |= score.typed;
                matches.push(name.product);
                if products.len() < MAX_CHOICES && !products.contains(&name.product) {
                    products.push(name.product);
                }
            }
        }
        for (at, word) in words.iter_mut().enumerate() {
            word.is_taken |= taken >> at & 1 == 1;
        }
        // Names repeat words, as Wai Wai does.
        for at in 1..words.len() {
            words[at].is_taken |= words[at - 1].is_taken && words[at - 1].text == words[at].text;
        }
        // Some Nepali word will always sound like some word of some name.
        let is_weak =
            best.exact == 0 && best.typed.count_ones() == 1 && best.covered & best_name.head == 0;
        let is_weak = (is_weak && !context.offered.contains(&best_name.product))
            || (best.typed & !colours == 0 && !is_whole(best_name, best));
        matches.dedup();
        let mention = match products.as_slice() {
            &[product] if !is_weak => Mention::One(product),
            _ => Mention::Unsure(products),
        };
        SearchResult { mention, matches, is_weak, is_tie: taken == best.typed }
    }

    /// Whether the words name only a part of the product, with an unknown word in place of the
    /// rest: "leather jacket" or "denim shorts" in a shop that has a Denim Jacket.
    pub fn is_partial_match(words: &[Word], named: &[bool], product: &Product) -> bool {
        let name = LEXICON.read(&product.name);
        let given = named.iter().filter(|&&named| named).count();
        // The description can confirm a material, but it also names goods that go well with it.
        let is_in_description = |word: &Word| {
            matches!(word.meaning, Some(Meaning::Material(material))
                if product.description.to_lowercase().contains(material))
        };
        let is_unknown =
            |word: &Word| !word.is_taken && word.is_content() && !is_in_description(word);
        let is_beside = words.windows(2).enumerate().any(|(at, pair)| {
            let has_ending =
                pair[0].stem.is_some() && !name.iter().any(|word| word.text == pair[0].text);
            pair[0].clause == pair[1].clause
                && !has_ending
                && ((named[at + 1] && is_unknown(&pair[0])) || (named[at] && is_unknown(&pair[1])))
        });
        let is_other_goods = words.windows(2).enumerate().any(|(at, pair)| {
            named[at]
                && pair[0].clause == pair[1].clause
                && !pair[1].is_taken
                && matches!(pair[1].meaning, Some(Meaning::Goods(_)))
        });
        is_other_goods
            || is_beside && given < name.iter().filter(|word| !word.plays(Role::Filler)).count()
    }

    fn scores(&self, words: &[Word]) -> Vec<Score> {
        let mut scores = vec![Score::default(); self.names.len()];
        let mut credit = |postings: &[Posting], typed: Mask, is_exact: bool| {
            for posting in postings {
                let score = &mut scores[posting.name as usize];
                // A word typed twice explains no more than it did once.
                let is_spent = posting.is_kind && score.typed & typed != 0;
                if score.covered & posting.covers != posting.covers && !is_spent {
                    score.is_by_kind |= posting.is_kind;
                    score.typed |= typed;
                    score.exact |= if is_exact { typed } else { 0 };
                    score.covered |= posting.covers;
                }
            }
        };
        for (at, word) in words.iter().enumerate() {
            // In "photo frame ko photo", the second photo is the question.
            if words[..at].iter().any(|earlier| earlier.text == word.text) {
                continue;
            }
            if let Some(next) =
                words.get(at + 1).filter(|next| word.is_content() || next.is_content())
            {
                let joined = next
                    .forms()
                    .flat_map(singulars)
                    .find_map(|form| self.by_word.get(&format!("{}{form}", word.text)));
                credit(joined.map_or(&[], Vec::as_slice), 0b11 << at, true);
            }
            let (postings, is_exact) = self.postings(word);
            postings.into_iter().for_each(|postings| credit(postings, 1 << at, is_exact));
        }
        scores
    }

    /// Looks a word up by spelling, then by sound, then with one typo. A looser way is tried only
    /// if the stricter finds nothing. The flag tells whether the spelling matched.
    fn postings(&self, word: &Word) -> (Vec<&Vec<Posting>>, bool) {
        let forms: Vec<_> = word.forms().flat_map(singulars).collect();
        let spelt = forms.iter().copied().chain(english(word));
        let exact: Vec<_> = spelt
            .flat_map(|form| [self.by_word.get(form), self.by_pair.get(form)])
            .flatten()
            .collect();
        // बैंक asks about payment, but is also the second half of a Power Bank.
        let is_loan =
            !word.text.is_ascii() && word.meaning == Some(&Meaning::Intent(Intent::Payment));
        if !exact.is_empty() || (word.meaning.is_some() && !is_loan) {
            return (exact, true);
        }
        let mut near: Vec<&String> = Vec::new();
        for typed in forms.iter().filter_map(|form| Sound::of(form)) {
            let alike = self.by_sound.get(&typed.consonants).into_iter().flatten();
            near.extend(alike.filter(|(sound, _)| typed.could_be(sound)).map(|(_, word)| word));
        }
        if near.is_empty() {
            for form in forms {
                let keys = deletions(form).chain([form.to_owned()]);
                let alike = keys.filter_map(|deletion| self.by_deletion.get(&deletion)).flatten();
                near.extend(alike.filter(|word| strsim::osa_distance(word, form) == 1));
            }
        }
        near.sort();
        near.dedup();
        (near.into_iter().filter_map(|word| self.by_word.get(word)).collect(), false)
    }
}

/// The materials that are asked about, as in "is it cotton?", and so name no Cotton Kurta.
fn asked_materials(words: &[Word]) -> Mask {
    let is_asked = |&at: &usize| {
        matches!(words[at].meaning, Some(Meaning::Material(_)))
            && match words.get(at + 1) {
                Some(next) => ["ho", "हो"].contains(&&*next.text),
                None => words[..at].last().is_some_and(|word| word.text == "it"),
            }
    };
    (0..words.len()).filter(is_asked).fold(0, |mask, at| mask | 1 << at)
}

fn is_whole(name: &Name, score: Score) -> bool {
    score.covered & name.needed == name.needed && !score.is_by_kind
}

fn mask(words: &[Word], is_set: impl Fn(&Word) -> bool) -> Mask {
    words.iter().enumerate().fold(0, |mask, (at, word)| mask | Mask::from(is_set(word)) << at)
}
