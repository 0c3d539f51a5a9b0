//! Builds a reply: photos first, then all the sentences as one text, then cards and quick replies.

use kramik_commerce::catalog::{Product, Stock, Variant};
use kramik_commerce::text::{devanagari_digit, shorten};
use kramik_commerce::{Money, StockLedger};
use kramik_core::reply::{Button, Card, MediaSource, QuickReply, ReplyPart};

use crate::language::Language;
use crate::photo_card::PhotoCard;
use crate::wording::Facts;
use crate::{Effect, Shop};

/// Meta's limit on the title of a button or a quick reply, in UTF-16 units.
const MAX_TITLE_LENGTH: usize = 20;

pub(crate) fn fits_title(text: &str) -> bool {
    text.encode_utf16().count() <= MAX_TITLE_LENGTH
}

fn title(text: &str) -> String {
    let mut shorter = (1..=MAX_TITLE_LENGTH).rev().map(|chars| shorten(text, chars));
    shorter.find(|it| fits_title(it)).unwrap_or_default()
}

/// Button titles for these names. They are numbered if shortening makes two of them alike.
pub(crate) fn titles(names: &[String]) -> Vec<String> {
    let titles: Vec<_> = names.iter().map(|name| title(name)).collect();
    let is_new = |at: usize| {
        titles[..at].iter().all(|other| other.to_lowercase() != titles[at].to_lowercase())
    };
    if (0..titles.len()).all(is_new) {
        return titles;
    }
    names.iter().zip(1..).map(|(name, place)| title(&format!("{place}. {name}"))).collect()
}

/// Why a part of the message has no answer, and gets the holding line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unanswered {
    /// The rules have no answer, though a language model might.
    Unknown,
    ForOwner,
}

pub(crate) struct ReplyBuilder<'a> {
    pub shop: &'a Shop,
    pub language: Language,
    ledger: &'a StockLedger,
    /// The reply is to a comment, so it must be one text.
    pub is_comment: bool,
    sentences: Vec<String>,
    pub photos: Vec<MediaSource>,
    pub cards: Vec<Card>,
    pub quick_replies: Vec<QuickReply>,
    /// A button under the text.
    pub link: Option<Button>,
    pub effects: Vec<Effect>,
    /// Something is left for a person, and the reply already says so.
    pub needs_owner: bool,
    pub unanswered: Option<Unanswered>,
    /// The reply asks which product is meant, since the words for it matched none.
    pub is_unmatched: bool,
    /// The owner could teach the answer that the reply lacks.
    pub lacks_a_fact: bool,
    /// What was asked for and is not in stock.
    pub unmet: Vec<String>,
    /// The position of the product that the reply is about.
    pub product: Option<usize>,
    /// The id of the product that "this" meant before the reply.
    pub product_before: Option<String>,
    pub told_sold_out: bool,
    pub told_price: bool,
    pub gave_summary: bool,
    pub photo_card: Option<PhotoCard>,
}

impl<'a> ReplyBuilder<'a> {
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
            link: None,
            effects: Vec::new(),
            needs_owner: false,
            unanswered: None,
            is_unmatched: false,
            lacks_a_fact: false,
            unmet: Vec::new(),
            product: None,
            product_before: None,
            told_sold_out: false,
            told_price: false,
            gave_summary: false,
            photo_card: None,
        }
    }

    /// Renders a template without adding it to the reply.
    pub fn render(&self, template: &str, facts: impl Into<Facts>) -> String {
        let facts = Facts { shop: self.shop.profile.name.clone(), ..facts.into() };
        self.shop.wording.render(self.language, template, &facts).trim().to_owned()
    }

    pub fn render_plain(&self, template: &str) -> String {
        self.render(template, Facts::default())
    }

    /// A button's title. `None` if the owner has reworded it to nothing.
    pub fn title(&self, template: &str) -> Option<String> {
        Some(title(&self.render_plain(template))).filter(|title| !title.is_empty())
    }

    /// Adds a sentence, unless the reply already has it.
    pub fn say(&mut self, template: &str, facts: impl Into<Facts>) {
        let sentence = self.render(template, facts);
        // An owner silences a sentence by overriding it with nothing.
        if !sentence.is_empty() && !self.sentences.contains(&sentence) {
            self.sentences.push(sentence);
        }
    }

    pub fn say_plain(&mut self, template: &str) {
        self.say(template, Facts::default());
    }

    /// Opens the text with a greeting, but never adds a bubble for one.
    pub fn greet(&mut self) {
        let said = self.sentences.len();
        if said > 0 {
            self.say_plain("hello");
            self.sentences.rotate_left(said);
        }
    }

    pub fn has_text(&self) -> bool {
        !self.sentences.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_text() && self.photos.is_empty() && self.cards.is_empty()
    }

    /// `reason` completes "A customer …". One alert a turn is enough, so the first is kept.
    pub fn alert_owner(&mut self, reason: impl Into<String>) {
        if !self.effects.iter().any(|effect| matches!(effect, Effect::CallOwner { .. })) {
            self.effects.push(Effect::CallOwner { reason: reason.into() });
        }
    }

    /// Alerts the owner, and marks the turn as one that a person must answer.
    pub fn leave_to_owner(&mut self, reason: impl Into<String>) {
        self.needs_owner = true;
        self.alert_owner(reason);
    }

    pub fn stock(&self, product: &Product, variant: &Variant) -> Stock {
        self.ledger.stock(product, variant)
    }

    /// Those of `variants` that can be sold now.
    pub fn available<'v>(
        &self,
        product: &Product,
        variants: impl IntoIterator<Item = &'v Variant>,
    ) -> Vec<&'v Variant> {
        variants.into_iter().filter(|variant| self.stock(product, variant).is_available()).collect()
    }

    /// Writes an amount in the customer's script.
    pub fn amount(&self, amount: Money) -> String {
        match self.language {
            Language::Devanagari => self.shop.profile.currency.format_devanagari(amount),
            Language::Romanized | Language::English => self.shop.profile.currency.format(amount),
        }
    }

    /// As [`Self::amount`], for the minor units in which an order holds its amounts.
    pub fn minor_amount(&self, minor: u64) -> String {
        self.amount(Money::from_minor(minor))
    }

    /// Writes digits in the customer's script.
    pub fn figure(&self, figure: impl ToString) -> String {
        match self.language {
            Language::Devanagari => figure.to_string().chars().map(devanagari_digit).collect(),
            Language::Romanized | Language::English => figure.to_string(),
        }
    }

    /// `S, M and L`, where `joiner` is the template `and` or `or`.
    pub fn list(&self, items: &[impl AsRef<str>], joiner: &str) -> String {
        let items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
        match items.split_last() {
            Some((last, others @ [_, ..])) => {
                format!("{} {} {last}", others.join(", "), self.render_plain(joiner))
            }
            _ => items.concat(),
        }
    }

    /// The parts of `earlier`, followed by this reply's. A text that ends `earlier` opens this
    /// reply's text, and quick replies in `earlier` replace this reply's.
    pub fn build_after(mut self, earlier: Vec<ReplyPart>) -> Vec<ReplyPart> {
        let is_choice = |part: &ReplyPart| matches!(part, ReplyPart::QuickReplies(_));
        let (mut choices, mut parts): (Vec<_>, Vec<_>) = earlier.into_iter().partition(is_choice);
        if let Some(ReplyPart::Text(text)) = parts.pop_if(|part| matches!(part, ReplyPart::Text(_)))
        {
            // An owner's text may end without a full stop.
            let is_unfinished = text.ends_with(char::is_alphanumeric) && self.has_text();
            self.sentences.insert(0, if is_unfinished { text + "." } else { text });
        }
        parts.extend(self.photos.into_iter().map(ReplyPart::image));
        if !self.sentences.is_empty() {
            parts.push(ReplyPart::Text(self.sentences.join(" ")));
            parts.extend(
                self.link.map(|link| ReplyPart::Buttons { text: None, buttons: vec![link] }),
            );
            if choices.is_empty() && !self.quick_replies.is_empty() && !self.is_comment {
                choices.push(ReplyPart::QuickReplies(self.quick_replies));
            }
        }
        parts.extend((!self.cards.is_empty()).then_some(ReplyPart::Cards(self.cards)));
        parts.extend(choices);
        parts
    }

    pub fn build(self) -> Vec<ReplyPart> {
        self.build_after(Vec::new())
    }
}
