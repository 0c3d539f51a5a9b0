//! Reads one message: what is asked, about which product, with which options, in which language.
//!
//! Each step takes words that no later step can use. The product's name goes first, so that a
//! Photo Frame asks for no photo; then options; and the rest is the question.

mod details;
mod faq;
mod grouping;
mod index;
mod intents;
mod items;
mod lexicon;
mod lists;
pub(crate) mod mask;
mod measure;
mod narrative;
mod numbers;
mod options;
mod order_role;
mod pieces;
mod pointing;
mod products;
mod quantity;
mod rules;
mod search;
mod sound;
mod spelling;
mod titles;
mod utterance;
mod values;
mod want;
mod word;

use std::sync::LazyLock;

use kramik_commerce::Money;
use kramik_commerce::catalog::Catalog;
use kramik_commerce::text::is_devanagari;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::details::{sentence_covers, view_words};
use self::faq::Faqs;
use self::index::Index;
pub use self::intents::Intent;
pub(crate) use self::intents::Signal;
pub(crate) use self::items::{Goods, Item};
use self::lexicon::LEXICON;
use self::mask::Mask;
pub(crate) use self::measure::Measure;
pub(crate) use self::options::Options;
pub(crate) use self::order_role::OrderRole;
pub(crate) use self::pointing::only_ordinal;
use self::products::Products;
pub(crate) use self::products::{MAX_CHOICES, Mention};
pub(crate) use self::quantity::Quantity;
use self::titles::Titles;
pub(crate) use self::utterance::Utterance;
pub(crate) use self::want::{Kind, Want};
pub(crate) use self::word::Word;
use self::word::{Meaning, Role};
use crate::places;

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
#[derive(Clone, Copy, Default)]
pub(crate) struct ChatContext<'a> {
    /// The product that "this" means.
    pub product: Option<usize>,
    /// The last list or cards, in their order.
    pub offered: &'a [usize],
    pub in_cart: &'a [usize],
    /// The products asked about lately, the latest last.
    pub recent: &'a [usize],
    /// What is already settled of `product`, within which "the cheap one" picks.
    pub wants: &'a [Want],
    pub asked: Option<Asked>,
}

/// What the shop has just asked about `product`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Asked {
    Option,
    Quantity,
}

impl ChatContext<'_> {
    fn is_choosing(&self) -> bool {
        self.asked == Some(Asked::Option)
    }

    fn is_familiar(&self, product: usize) -> bool {
        self.offered.contains(&product) || self.in_cart.contains(&product)
    }
}

/// What was understood of a message.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    pub intents: Vec<Intent>,
    /// The words that gave each intent.
    pub sources: Vec<(Intent, Mask)>,
    /// `None` when nothing in the message tells, as with "ok" or a number.
    pub language: Option<Language>,
    /// Each thing that is spoken of. The next four fields sum them up, for an answer.
    pub goods: Goods,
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
    /// Sums up the things spoken of. One that leaves a doubt comes first, since it needs a question.
    fn about(goods: Goods, words: &[Word], context: &ChatContext<'_>) -> Self {
        let mut each: Vec<(Mention, Vec<Want>)> = Vec::new();
        for item in goods.wanted() {
            match each.iter_mut().find(|(mention, _)| *mention == item.mention) {
                Some((_, wants)) => {
                    let new: Vec<_> =
                        item.wants.iter().filter(|it| !it.is_among(wants)).cloned().collect();
                    wants.extend(new);
                    wants.sort_by_key(|want| want.kind);
                }
                None => each.push((item.mention.clone(), item.wants.clone())),
            }
        }
        each.sort_by_key(|(mention, _)| match mention {
            Mention::Unsure(_) => 0,
            Mention::One(_) => 1,
            Mention::None => 2,
        });
        let mut each = each.into_iter();
        let (mut mention, wants) = each.next().unwrap_or_default();
        if let ([word], &[only], Mention::None) = (words, context.offered, &mention)
            && ["yes", "ho", "हो", "hajur", "हजुर"].contains(&word.text.as_str())
        {
            mention = Mention::One(only);
        }
        let sure = |(mention, wants)| {
            if let Mention::One(at) = mention { Some((at, wants)) } else { None }
        };
        let mut matches: Vec<_> = goods.wanted().flat_map(|item| &item.matches).copied().collect();
        matches.sort_unstable();
        matches.dedup();
        Self {
            mention,
            wants,
            also: each.filter_map(sure).collect(),
            matches,
            goods,
            ..Self::default()
        }
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.signals.contains(&signal)
    }

    pub fn intents_in(&self, words: Mask) -> impl Iterator<Item = Intent> {
        self.sources.iter().filter(move |(_, used)| used & words != 0).map(|&(intent, _)| intent)
    }

    /// The intents that still need an answer.
    pub fn open_intents(&self) -> impl Iterator<Item = Intent> {
        self.intents.iter().copied().filter(|intent| !self.settled.contains(intent))
    }
}

/// Understands messages, with indexes of one shop's products, options and FAQs.
pub(crate) struct Reader {
    index: Index,
    products: Products,
    titles: Titles,
    faqs: Faqs,
    pub options: Options,
}

impl Reader {
    /// `faqs` holds the phrasings of each FAQ.
    pub fn new(catalog: &Catalog, faqs: &[&[String]]) -> Self {
        let mut index = Index::default();
        let products = Products::new(catalog, &mut index);
        let (options, titles) =
            (Options::new(catalog, &mut index), Titles::new(catalog, &mut index));
        index.finish();
        Self { index, products, titles, faqs: Faqs::new(faqs), options }
    }

    pub fn utterance(&self, text: &str) -> Utterance {
        Utterance::new(text, |word| self.index.has_word(word) || self.index.has_sound(word))
    }

    /// Whether two products are the same kind of thing, as two serums are.
    pub fn are_kin(&self, catalog: &Catalog, one: usize, other: usize) -> bool {
        let [a, b] = [one, other].map(|at| &catalog.products[at].category);
        self.products.kinship(&self.index, one, other) > 0 || (a.is_some() && a == b)
    }

    pub fn read(
        &self,
        catalog: &Catalog,
        message: &Utterance,
        context: &ChatContext<'_>,
    ) -> Reading {
        self.read_words(catalog, message.only(Mask::MAX), message.has_question_mark(), context)
    }

    /// The things that some of a message's words speak of, read as if they were all of it.
    pub fn read_goods(
        &self,
        catalog: &Catalog,
        message: &Utterance,
        part: Mask,
        context: &ChatContext<'_>,
    ) -> Goods {
        self.take_goods(catalog, &mut message.only(part), context)
    }

    fn read_words(
        &self,
        catalog: &Catalog,
        mut words: Vec<Word>,
        has_question_mark: bool,
        context: &ChatContext<'_>,
    ) -> Reading {
        let (faq, related_faqs) = self.faqs.find(&words);
        let goods = self.take_goods(catalog, &mut words, context);
        // Leaving one thing out of an order does not cancel it.
        if goods.wanted().next().is_some() || context.in_cart.len() > 1 {
            let verbs = goods.refusals & !mask::of(&words, |word| word.plays(Role::NotPrevious));
            mask::positions(verbs).for_each(|at| words[at].blank());
        }
        drop_negated(&mut words);
        let named: Vec<_> = (0..words.len()).map(|at| mask::has(goods.named, at)).collect();
        let mut reading = Reading { related_faqs, ..Reading::about(goods, &words, context) };
        reading.budget = numbers::budget(&words);
        reading.quantity = numbers::quantity(&words);

        let outcome = rules::read(&words, &named, &reading, faq.map_or(0, |(_, mask)| mask));
        if let Some((at, mask)) = faq {
            (reading.faq, reading.settled) = (Some(at), outcome.settled);
            reading.settled.push(Intent::Other);
            words.iter_mut().enumerate().for_each(|(at, it)| it.is_taken |= mask >> at & 1 == 1);
        }
        (reading.intents, reading.signals) = (outcome.intents, outcome.signals);
        reading.sources = outcome.sources;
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
        reading.is_name_only = reading.mention != Mention::None
            && faq.is_none()
            && words.iter().all(|word| {
                word.is_taken
                    || is_idle(word)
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

fn correct_typos(words: &mut [Word]) {
    let unknown = words.iter_mut().filter(|word| !word.is_taken && word.meaning.is_none());
    unknown.for_each(|word| LEXICON.correct_typo(word));
}

/// Marks the towns and neighbourhoods that only the gazetteer knows. Call this after
/// products have been matched, so that the Ilam of Ilam Tea stays a part of its name.
fn mark_places(words: &mut [Word]) {
    static PLACE: LazyLock<Meaning> = LazyLock::new(|| Meaning::Cue("place".into()));
    let is_unknown = |word: &Word| !word.is_taken && word.meaning.is_none();
    if !words.iter().any(is_unknown) {
        return;
    }
    let texts: Vec<_> =
        words.iter().map(|word| if word.is_taken { "" } else { &word.text }).collect();
    for hit in places::hits(&texts) {
        let named = &mut words[hit.words];
        if named.iter().any(is_unknown) {
            named.iter_mut().for_each(|word| word.meaning = Some(&PLACE));
        }
    }
}

/// Removes what "X haina, Y" and "not X" set aside. Goods handle their own negation, and a
/// haina that ends the message is a question.
fn drop_negated(words: &mut [Word]) {
    let is_topic = |word: &Word| {
        let asks = matches!(word.meaning, Some(Meaning::Intent(_))) || word.is_cue("bot");
        !word.is_taken && (word.is_content() || asks)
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
