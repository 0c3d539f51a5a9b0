//! A reply in the making: photos first, then all the sentences as one text, then cards or
//! quick replies.

use kramik_commerce::catalog::{Product, Stock, Variant};
use kramik_commerce::{Money, StockLedger};
use kramik_core::reply::{Card, MediaSource, QuickReply, ReplyPart};

use super::wording::Facts;
use crate::language::Language;
use crate::{Effect, Shop};

/// Why a part of the message gets the holding line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gap {
    /// The rules have no answer, though a language model might.
    Unknown,
    ForOwner,
}

pub(super) struct Draft<'a> {
    pub shop: &'a Shop,
    pub language: Language,
    ledger: &'a StockLedger,
    /// The reply must be one text.
    pub is_comment: bool,
    sentences: Vec<String>,
    pub photos: Vec<MediaSource>,
    pub cards: Vec<Card>,
    pub quick_replies: Vec<QuickReply>,
    pub effects: Vec<Effect>,
    /// Something is left for a person, and the reply says so in its own words.
    pub needs_owner: bool,
    pub gap: Option<Gap>,
    /// The position of the product that was answered about.
    pub product: Option<usize>,
    /// The id of what "this" meant before the reply.
    pub product_before: Option<String>,
    pub told_sold_out: bool,
}

impl<'a> Draft<'a> {
    pub fn new(shop: &'a Shop, language: Language, ledger: &'a StockLedger) -> Self {
        Self {
            shop,
            language,
            ledger,
            is_comment: false,
            sentences: Vec::new(),
            photos: Vec::new(),
            cards: Vec::new(),
            quick_replies: Vec::new(),
            effects: Vec::new(),
            needs_owner: false,
            gap: None,
            product: None,
            product_before: None,
            told_sold_out: false,
        }
    }

    pub fn render(&self, template: &str, facts: Facts) -> String {
        let facts = Facts { shop: self.shop.profile.name.clone(), ..facts };
        self.shop.wording.say(self.language, template, &facts)
    }

    pub fn say(&mut self, template: &str, facts: Facts) {
        let sentence = self.render(template, facts).trim().to_owned();
        // An owner silences a sentence by overriding it with nothing.
        if !sentence.is_empty() && !self.sentences.contains(&sentence) {
            self.sentences.push(sentence);
        }
    }

    /// Opens the text with a greeting, but never adds a bubble for one.
    pub fn greet(&mut self) {
        let said = self.sentences.len();
        if said > 0 {
            self.say("hello", Facts::default());
            self.sentences.rotate_left(said);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sentences.is_empty() && self.photos.is_empty() && self.cards.is_empty()
    }

    /// One alert a turn is enough, so the first reason stands.
    pub fn call_owner(&mut self, reason: &str) {
        if !self.effects.iter().any(|effect| matches!(effect, Effect::CallOwner { .. })) {
            self.effects.push(Effect::CallOwner { reason: reason.to_owned() });
        }
    }

    pub fn leave_to_owner(&mut self, reason: &str) {
        self.needs_owner = true;
        self.call_owner(reason);
    }

    pub fn stock(&self, product: &Product, variant: &Variant) -> Stock {
        self.ledger.stock(product, variant)
    }

    pub fn available<'v>(
        &self,
        product: &Product,
        variants: impl IntoIterator<Item = &'v Variant>,
    ) -> Vec<&'v Variant> {
        variants.into_iter().filter(|variant| self.stock(product, variant).is_available()).collect()
    }

    pub fn amount(&self, amount: Money) -> String {
        match self.language {
            Language::Devanagari => self.shop.profile.currency.format_devanagari(amount),
            Language::Romanized | Language::English => self.shop.profile.currency.format(amount),
        }
    }

    /// `S, M and L`, where `joiner` is the template `and` or `or`.
    pub fn list(&self, items: &[impl AsRef<str>], joiner: &str) -> String {
        let items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
        match items.split_last() {
            Some((last, others @ [_, ..])) => {
                let joiner = self.shop.wording.say(self.language, joiner, &Facts::default());
                format!("{} {joiner} {last}", others.join(", "))
            }
            _ => items.concat(),
        }
    }

    pub fn finish(self) -> Vec<ReplyPart> {
        let mut parts: Vec<_> = self.photos.into_iter().map(ReplyPart::image).collect();
        if !self.sentences.is_empty() {
            parts.push(ReplyPart::Text(self.sentences.join(" ")));
            parts.extend(
                (!self.quick_replies.is_empty() && !self.is_comment)
                    .then_some(ReplyPart::QuickReplies(self.quick_replies)),
            );
        }
        parts.extend((!self.cards.is_empty()).then_some(ReplyPart::Cards(self.cards)));
        parts
    }
}
