//! Reads one message: what is asked, about which product, with which options, in which language.
//!
//! Each step takes words that no later step can use. The product's name goes first, so that a
//! Photo Frame asks for no photo; then options; and the rest is the question.

mod candidates;
mod details;
mod doubts;
mod faq;
mod goods;
mod grouping;
mod hits;
mod index;
mod intents;
mod items;
mod lexicon;
mod lists;
pub(crate) mod mask;
mod meaning;
mod measure;
mod mending;
mod narrative;
mod neighbours;
mod numbers;
mod options;
mod order_role;
mod particle;
mod phrase;
mod pieces;
mod pointing;
mod products;
mod quantity;
mod reading;
mod refusal;
mod rules;
mod search;
mod sound;
mod spelling;
mod titles;
mod utterance;
mod values;
mod want;
mod word;

use kramik_commerce::catalog::Catalog;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::details::{sentence_covers, view_words};
use self::faq::{FaqSource, Faqs};
pub(crate) use self::goods::{Goods, Item};
use self::index::Index;
pub use self::intents::Intent;
pub(crate) use self::intents::Signal;
use self::mask::Mask;
use self::meaning::Role;
pub(crate) use self::measure::Measure;
pub(crate) use self::options::Options;
pub(crate) use self::order_role::OrderRole;
pub(crate) use self::particle::Particle;
pub(crate) use self::pointing::only_ordinal;
use self::products::Products;
pub(crate) use self::products::{MAX_CHOICES, Mention};
pub(crate) use self::quantity::Quantity;
pub(crate) use self::reading::Reading;
use self::titles::Titles;
pub(crate) use self::utterance::Utterance;
pub(crate) use self::want::{Kind, Want};
pub(crate) use self::word::Word;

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

/// Understands messages, with indexes of one shop's products, options and FAQs.
pub(crate) struct Reader {
    index: Index,
    products: Products,
    titles: Titles,
    faqs: Faqs,
    pub options: Options,
}

impl Reader {
    pub fn new(catalog: &Catalog, faqs: &[FaqSource<'_>]) -> Self {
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
        let (mut faqs, related_faqs) = self.faqs.find(&words);
        let keywords = mask::of(&words, faq::is_keyword);
        let goods = self.take_goods(catalog, &mut words, context);
        // An FAQ that is only a product's name must not take every question about that product.
        faqs.retain(|it| {
            it.words & !(goods.named | goods.chosen) != 0 || keywords & !it.words == 0
        });
        // Leaving one thing out of an order does not cancel it.
        if goods.wanted().next().is_some() || context.in_cart.len() > 1 {
            let verbs = goods.refusals & !mask::of(&words, |word| word.plays(Role::NotPrevious));
            mask::positions(verbs).for_each(|at| words[at].blank());
        }
        mending::drop_negated(&mut words);
        let named: Vec<_> = (0..words.len()).map(|at| mask::has(goods.named, at)).collect();
        let mut reading = Reading { related_faqs, ..Reading::about(goods, &words, context) };
        let product = match reading.mention {
            Mention::One(at) => Some(at),
            Mention::None => context.product.or((catalog.products.len() == 1).then_some(0)),
            Mention::Unsure(_) => None,
        };
        let faq = faqs
            .iter()
            .find(|it| it.product.is_none() || it.product == product)
            .map(|it| (it.faq, it.words));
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
        // "Aru kun smoothie" asks for the rest of the kind, and not about the one in the chat.
        if reading.has(Signal::Others)
            && reading.matches.len() > 1
            && reading.intents == [Intent::Availability]
        {
            reading.intents = vec![Intent::Browse];
        }
        let is_as_listed = mask::of(&words, |word| self.index.has_word(&word.text));
        reading.describe(&words, reading.goods.named & is_as_listed, has_question_mark);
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
