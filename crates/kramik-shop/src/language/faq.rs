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

/// An FAQ's phrasings, and the position of the one product that it is about.
pub(crate) type FaqSource<'a> = (&'a [String], Option<usize>);

/// The keywords of each phrasing, with its FAQ's position and product.
pub(super) struct Faqs(Vec<(usize, Option<usize>, Vec<Key>)>);

/// An FAQ whose phrasing is wholly in a message.
pub(super) struct FaqMatch {
    pub faq: usize,
    pub product: Option<usize>,
    /// A bit for each word that it used.
    pub words: Mask,
}

/// A phrasing made only of such words would take every question about any product's price or stock.
fn asks_the_catalogue(word: &Word) -> bool {
    let intents = [Intent::Price, Intent::Availability, Intent::Photo, Intent::Order];
    word.plays(Role::HowMuch)
        || word.is_cue("what")
        || intents.iter().any(|&it| word.meaning == Some(&Meaning::Intent(it)))
}

pub(super) fn is_keyword(word: &Word) -> bool {
    let idle = [Role::Filler, Role::This, Role::IsThere, Role::Joiner, Role::Acknowledge];
    !idle.iter().any(|&role| word.plays(role)) && !word.is_cue("verb") && !word.is_cue("do")
}

impl Faqs {
    pub fn new(faqs: &[FaqSource<'_>]) -> Self {
        let mut phrasings = Vec::new();
        for (at, (questions, product)) in faqs.iter().enumerate() {
            for question in *questions {
                let mut words = LEXICON.read(question);
                words.retain(is_keyword);
                if !words.iter().all(asks_the_catalogue) {
                    phrasings.push((at, *product, words.iter().map(Key::of).collect()));
                }
            }
        }
        Self(phrasings)
    }

    /// The FAQs that are wholly in the message, those about one product and the longest first; and
    /// the FAQs that are there in part and are true of every product.
    pub fn find(&self, words: &[Word]) -> (Vec<FaqMatch>, Vec<usize>) {
        if self.0.is_empty() {
            return Default::default();
        }
        let typed: Vec<_> = words.iter().map(Key::of).collect();
        let (mut whole, mut related) = (Vec::new(), Vec::new());
        for &(faq, product, ref keys) in &self.0 {
            let places = keys.iter().filter_map(|key| typed.iter().position(|it| it.could_be(key)));
            let (found, words) =
                places.fold((0, 0 as Mask), |(n, mask), at| (n + 1, mask | 1 << at));
            if found == keys.len() {
                whole.push(FaqMatch { faq, product, words });
            }
            if found > 0
                && product.is_none()
                && related.len() < MAX_RELATED
                && !related.contains(&faq)
            {
                related.push(faq);
            }
        }
        whole.sort_by_key(|it| (it.product.is_none(), std::cmp::Reverse(it.words.count_ones())));
        (whole, related)
    }
}
