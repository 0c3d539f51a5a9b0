//! Reads one message: what is asked, about which product, with which options, in which language.
//!
//! Each step takes words that no later step can use. The product's name goes first, so that a
//! Photo Frame asks for no photo; then options; and the rest is the question.

mod details;
mod faq;
mod index;
mod intents;
mod lexicon;
mod lists;
mod mentions;
mod narrative;
mod numbers;
mod options;
mod order_role;
mod rules;
mod sound;
mod spelling;
mod utterance;
mod want;
mod word;

use std::ops::Range;

use kramik_commerce::Money;
use kramik_commerce::catalog::Catalog;
use kramik_commerce::text::is_devanagari;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::details::{sentence_covers, view_words};
use self::faq::Faqs;
use self::index::Index;
pub(crate) use self::index::{MAX_CHOICES, Mention};
pub use self::intents::Intent;
pub(crate) use self::intents::Signal;
pub(crate) use self::options::Options;
pub(crate) use self::order_role::OrderRole;
pub(crate) use self::utterance::Utterance;
pub(crate) use self::want::{Kind, Want};
pub(crate) use self::word::Word;
use self::word::{Meaning, Role};

/// Intents and products are sought in this many words, so that a `u64` has a bit for each.
const MAX_WORDS: usize = 64;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Language {
    /// Nepali in Latin letters.
    #[default]
    Romanized,
    /// Nepali in Devanagari.
    Devanagari,
    English,
}

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Romanized => "romanized",
            Self::Devanagari => "devanagari",
            Self::English => "english",
        }
    }
}

/// What the chat so far adds to a message. Products are positions in the catalogue.
#[derive(Default)]
pub(crate) struct ChatContext<'a> {
    pub product: Option<usize>,
    pub offered: &'a [usize],
}

/// What was understood of a message.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    pub intents: Vec<Intent>,
    /// `None` when nothing in the message tells, as with "ok" or a number.
    pub language: Option<Language>,
    pub mention: Mention,
    pub wants: Vec<Want>,
    /// Further products that were clearly named, each with its own options.
    pub also: Vec<(usize, Vec<Want>)>,
    /// Every product of the kind or category named.
    pub matches: Vec<usize>,
    pub signals: Vec<Signal>,
    /// The views, details and unknown words asked about: `back`, `about_fabric`, `zip`.
    pub about: Vec<String>,
    pub quantity: Option<u32>,
    /// The lowest and the highest price wanted.
    pub budget: Option<(Money, Money)>,
    /// The position of the owner's FAQ that answers the message.
    pub faq: Option<usize>,
    /// FAQs that share a word with the message.
    pub related_faqs: Vec<usize>,
    /// The intents that need no further answer.
    pub settled: Vec<Intent>,
    /// The message names a kind of goods that no product's name accounts for.
    pub names_goods: bool,
    /// The message names a product or an option, and asks nothing.
    pub is_name_only: bool,
    /// The next message will probably complete this one.
    pub is_fragment: bool,
    /// Some word was not understood, and might name a product that the shop lacks.
    pub has_unknown_words: bool,
    /// The message says "this" with no name of a thing beside it.
    pub refers_to_topic: bool,
    /// The message is nothing but "ok", emoji or the like.
    pub is_acknowledgement: bool,
}

impl Reading {
    pub fn has(&self, signal: Signal) -> bool {
        self.signals.contains(&signal)
    }

    /// The intents that still need an answer.
    pub fn open_intents(&self) -> impl Iterator<Item = Intent> {
        self.intents.iter().copied().filter(|intent| !self.settled.contains(intent))
    }
}

/// Understands messages, with indexes of one shop's products, options and FAQs.
pub(crate) struct Reader {
    index: Index,
    categories: Index,
    faqs: Faqs,
    pub options: Options,
}

impl Reader {
    /// `faqs` holds the phrasings of each FAQ.
    pub fn new(catalog: &Catalog, faqs: &[&[String]]) -> Self {
        let products = || catalog.products.iter().enumerate();
        let names = products().flat_map(|(at, product)| {
            std::iter::once(&product.name).chain(&product.aliases).map(move |name| (at, name))
        });
        let categories = products().filter_map(|(at, it)| Some((at, it.category.as_ref()?)));
        Self {
            index: Index::new(names),
            categories: Index::new(categories),
            faqs: Faqs::new(faqs),
            options: Options::new(catalog),
        }
    }

    pub fn read(
        &self,
        catalog: &Catalog,
        message: &Utterance,
        context: &ChatContext<'_>,
    ) -> Reading {
        self.read_words(catalog, message.words.clone(), message.has_question_mark(), context)
    }

    /// Reads some of a message's words as if they were all of it.
    pub fn read_part(
        &self,
        catalog: &Catalog,
        message: &Utterance,
        part: Range<usize>,
        context: &ChatContext<'_>,
    ) -> Reading {
        self.read_words(catalog, message.in_isolation(part), false, context)
    }

    fn read_words(
        &self,
        catalog: &Catalog,
        mut words: Vec<Word>,
        has_question_mark: bool,
        context: &ChatContext<'_>,
    ) -> Reading {
        words.truncate(MAX_WORDS);
        let (faq, related_faqs) = self.faqs.find(&words);
        drop_negated(&mut words);
        let mut reading = Reading { related_faqs, ..Reading::default() };
        reading.budget = numbers::budget(&words);
        reading.quantity = numbers::quantity(&words);
        let named = self.read_products(catalog, &mut words, context, &mut reading);

        let outcome = rules::read(&words, &named, &reading, faq.map_or(0, |(_, mask)| mask));
        if let Some((at, mask)) = faq {
            (reading.faq, reading.settled) = (Some(at), outcome.settled);
            reading.settled.push(Intent::Other);
            words.iter_mut().enumerate().for_each(|(at, it)| it.is_taken |= mask >> at & 1 == 1);
        }
        (reading.intents, reading.signals) = (outcome.intents, outcome.signals);
        reading.has_unknown_words = words.iter().any(|word| !word.is_taken && word.is_content());
        reading.names_goods = names_goods(&words);
        reading.refers_to_topic = refers_to_topic(&words);
        reading.about = details::about(&words);
        reading.language = language(&words);
        let is_idle = |word: &Word| word.plays(Role::Filler) || word.plays(Role::This);
        let is_approval = |word: &Word| word.plays(Role::Acknowledge) || word.is_cue("praise");
        let is_glue =
            |word: &Word| word.is_cue("verb") || word.is_cue("what") || word.plays(Role::IsThere);
        reading.is_acknowledgement =
            words.iter().all(|it| is_idle(it) || is_approval(it) || is_glue(it))
                && (words.len() <= 1 || words.iter().any(is_approval));
        let is_ordinal = |word: &Word| ORDINALS.iter().any(|&ordinal| word.plays(ordinal));
        reading.is_name_only = reading.mention != Mention::None
            && faq.is_none()
            && words.iter().all(|word| {
                word.is_taken
                    || is_idle(word)
                    || is_ordinal(word)
                    || word.plays(Role::Acknowledge)
                    || word.is_cue("verb")
                    || word.meaning == Some(&Meaning::Intent(Intent::Greeting))
            });
        let only_calls = words.iter().all(is_idle) && has_question_mark;
        if only_calls
            && !words.is_empty()
            && reading.intents.is_empty()
            && !words.iter().any(|it| it.plays(Role::This))
        {
            reading.intents.push(Intent::Greeting);
        } else if only_calls
            || (!words.is_empty() && words.iter().all(|word| word.plays(Role::This)))
        {
            reading.signals.push(Signal::Nudge);
        }
        if reading.intents.is_empty() && faq.is_some() {
            reading.intents.push(Intent::Other);
        }
        reading
    }
}

/// The variant of an enum that the data files call `name`.
fn from_name<T: DeserializeOwned>(name: &str) -> Option<T> {
    serde_json::from_value(name.into()).ok()
}

const ORDINALS: [Role; 3] = [Role::First, Role::Second, Role::Third];

/// Removes what "X haina, Y" and "not X" set aside. Options handle their own negation, and a
/// haina that ends the message is a question.
fn drop_negated(words: &mut [Word]) {
    let is_topic = |word: &Word| {
        word.is_content() || matches!(word.meaning, Some(Meaning::Intent(_))) || word.is_cue("bot")
    };
    let before_last = &words[..words.len().saturating_sub(1)];
    if let Some(at) = before_last.iter().position(|word| word.plays(Role::NotPrevious)) {
        let is_refused = |word: &&Word| is_topic(word) && word.clause == words[at].clause;
        let length = words[..at].iter().rev().take(2).take_while(is_refused).count();
        words[at - length..at].iter_mut().for_each(Word::blank);
    }
    if let Some(at) = words.iter().position(|word| word.plays(Role::NotNext)) {
        let after = words[at + 1..].iter_mut().skip_while(|word| word.plays(Role::Filler));
        after.take(1).filter(|word| is_topic(word)).for_each(Word::blank);
    }
}

fn refers_to_topic(words: &[Word]) -> bool {
    let stands_alone = |pair: &[Word]| {
        pair[0].plays(Role::This)
            && matches!(
                pair[1].meaning,
                Some(Meaning::Intent(_) | Meaning::Role(Role::HowMuch | Role::IsThere))
            )
    };
    words.windows(2).any(stands_alone) && !names_goods(words)
}

fn names_goods(words: &[Word]) -> bool {
    words.iter().any(|word| !word.is_taken && matches!(word.meaning, Some(Meaning::Goods(_))))
}

fn language(words: &[Word]) -> Option<Language> {
    if words.iter().any(|word| word.text.chars().any(is_devanagari)) {
        return Some(Language::Devanagari);
    }
    // Catalogues are in English whatever their customers speak, so English names get no vote.
    let votes = |language, with_names: bool| {
        let is_vote =
            |word: &&Word| word.language == Some(language) && (with_names || !word.is_taken);
        words.iter().filter(is_vote).count()
    };
    let english = votes(Language::English, false);
    // A Nepali name, as in "is the Dhaka Topi in stock?", votes only where little else tells.
    match (votes(Language::Romanized, english < 2), english) {
        (0, 0) => None,
        // Nepali borrows English words freely, and English borrows none back.
        (nepali, english) if nepali * 2 >= english => Some(Language::Romanized),
        _ => Some(Language::English),
    }
}
