//! Matches a message to the owner's FAQs.

use super::Intent;
use super::lexicon::LEXICON;
use super::mask::Mask;
use super::meaning::{Meaning, Role};
use super::sound::Sound;
use super::spelling::{singulars, spelling};
use super::word::Word;

const MAX_RELATED: usize = 3;

/// A word, in the forms by which it is compared.
struct Key {
    spellings: Vec<String>,
    sounds: Vec<Sound>,
    /// Set only if words of this meaning are synonyms. eSewa and Khalti, for one, are not.
    meaning: Option<&'static Meaning>,
}

impl Key {
    fn of(word: &Word) -> Self {
        let forms = || word.forms().flat_map(singulars);
        let is_synonym = |meaning: &&Meaning| match meaning {
            Meaning::Intent(intent) => {
                matches!(intent, Intent::Price | Intent::Photo | Intent::Delivery)
            }
            Meaning::Cue(cue) => ["about_wash", "about_warranty", "shop"].contains(&cue.as_str()),
            _ => true,
        };
        let sounds = forms().filter_map(Sound::of).filter(|sound| sound.consonants.len() >= 3);
        Self {
            spellings: forms().map(spelling).collect(),
            sounds: sounds.collect(),
            meaning: word.meaning.filter(is_synonym),
        }
    }

    fn could_be(&self, written: &Self) -> bool {
        let sounds_alike = |typed: &Sound| {
            written.sounds.iter().any(|it| it.consonants == typed.consonants && typed.could_be(it))
        };
        (self.meaning.is_some() && self.meaning == written.meaning)
            || self.spellings.iter().any(|spelling| written.spellings.contains(spelling))
            || self.sounds.iter().any(sounds_alike)
    }
}

/// The keywords of each phrasing, with its FAQ's position.
pub(super) struct Faqs(Vec<(usize, Vec<Key>)>);

fn is_keyword(word: &Word) -> bool {
    let idle = [Role::Filler, Role::This, Role::IsThere, Role::Joiner, Role::Acknowledge];
    !idle.iter().any(|&role| word.plays(role)) && !word.is_cue("verb") && !word.is_cue("do")
}

impl Faqs {
    pub fn new(faqs: &[&[String]]) -> Self {
        let mut phrasings = Vec::new();
        for (at, questions) in faqs.iter().enumerate() {
            for question in *questions {
                let words = LEXICON.read(question);
                let keys: Vec<_> = words.iter().filter(|it| is_keyword(it)).map(Key::of).collect();
                if !keys.is_empty() {
                    phrasings.push((at, keys));
                }
            }
        }
        Self(phrasings)
    }

    /// The FAQ with the longest phrasing that is wholly in the message, with a bit for each word
    /// that it used; and the FAQs that are there in part.
    pub fn find(&self, words: &[Word]) -> (Option<(usize, Mask)>, Vec<usize>) {
        if self.0.is_empty() {
            return (None, Vec::new());
        }
        let typed: Vec<_> = words.iter().map(Key::of).collect();
        let (mut best, mut related): (Option<(usize, Mask)>, _) = (None, Vec::new());
        for (faq, keys) in &self.0 {
            let places = keys.iter().filter_map(|key| typed.iter().position(|it| it.could_be(key)));
            let (found, mask) =
                places.fold((0, 0 as Mask), |(n, mask), at| (n + 1, mask | 1 << at));
            if found == keys.len() && best.is_none_or(|(_, it)| it.count_ones() < mask.count_ones())
            {
                best = Some((*faq, mask));
            }
            if found > 0 && related.len() < MAX_RELATED && !related.contains(faq) {
                related.push(*faq);
            }
        }
        (best, related)
    }
}
