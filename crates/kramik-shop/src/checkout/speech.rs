//! Checkout's part of a reply, and the facts that its templates are given.

use kramik_commerce::Money;
use kramik_commerce::text::devanagari_digit;
use kramik_core::reply::{MediaSource, QuickReply, ReplyPart};
use serde::Serialize;

use crate::dialogue::Facts;
use crate::{Effect, Language, Shop};

/// A template reads these as `order.total` and so on. Those that do not apply are empty.
#[derive(Clone, Default, Serialize)]
pub(crate) struct OrderFacts {
    pub number: String,
    pub status: String,
    pub date: String,
    pub item: String,
    pub items: String,
    pub choices: String,
    pub count: String,
    pub is_many: bool,
    pub missing: String,
    pub goods: String,
    /// Empty when the charge is not known, or when `is_free`.
    pub charge: String,
    pub is_free: bool,
    pub total: String,
    pub advance: String,
    pub rest: String,
    pub days: String,
    pub place: String,
    pub name: String,
    pub phone: String,
    pub address: String,
    pub note: String,
    pub method: String,
    pub account: String,
    pub has_qr: bool,
}

pub(super) struct Speech<'a> {
    shop: &'a Shop,
    pub language: Language,
    sentences: Vec<String>,
    pub photos: Vec<MediaSource>,
    pub quick_replies: Vec<QuickReply>,
    pub effects: Vec<Effect>,
    pub needs_owner: bool,
    pub gave_summary: bool,
}

impl<'a> Speech<'a> {
    pub fn new(shop: &'a Shop, language: Language) -> Self {
        Self {
            shop,
            language,
            sentences: Vec::new(),
            photos: Vec::new(),
            quick_replies: Vec::new(),
            effects: Vec::new(),
            needs_owner: false,
            gave_summary: false,
        }
    }

    pub fn phrase(&self, template: &str, order: OrderFacts) -> String {
        let facts = Facts { shop: self.shop.profile.name.clone(), order, ..Facts::default() };
        self.shop.wording.say(self.language, template, &facts).trim().to_owned()
    }

    pub fn word(&self, template: &str) -> String {
        self.phrase(template, OrderFacts::default())
    }

    pub fn say(&mut self, template: &str, facts: OrderFacts) {
        let sentence = self.phrase(template, facts);
        if !sentence.is_empty() && !self.sentences.contains(&sentence) {
            self.sentences.push(sentence);
        }
    }

    pub fn say_plain(&mut self, template: &str) {
        self.say(template, OrderFacts::default());
    }

    pub fn is_silent(&self) -> bool {
        self.sentences.is_empty()
    }

    /// `reason` completes "A customer …". One alert a turn is enough, so the first stands.
    pub fn call_owner(&mut self, reason: impl Into<String>) {
        if !std::mem::replace(&mut self.needs_owner, true) {
            self.effects.push(Effect::CallOwner { reason: reason.into() });
        }
    }

    pub fn amount(&self, minor: u64) -> String {
        let (currency, amount) = (&self.shop.profile.currency, Money::from_minor(minor));
        match self.language {
            Language::Devanagari => currency.format_devanagari(amount),
            Language::Romanized | Language::English => currency.format(amount),
        }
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
                format!("{} {} {last}", others.join(", "), self.word(joiner))
            }
            _ => items.concat(),
        }
    }

    /// Adds these words to the answer to the rest of the message: pictures first, then one text.
    pub fn after(&mut self, answer: Vec<ReplyPart>) -> Vec<ReplyPart> {
        let is_choice = |part: &ReplyPart| matches!(part, ReplyPart::QuickReplies(_));
        let (mut choices, mut parts): (Vec<_>, Vec<_>) = answer.into_iter().partition(is_choice);
        if let Some(ReplyPart::Text(text)) = parts.pop_if(|part| matches!(part, ReplyPart::Text(_)))
        {
            // An owner's text may end without a full stop.
            let is_unfinished = text.ends_with(char::is_alphanumeric) && !self.sentences.is_empty();
            self.sentences.insert(0, if is_unfinished { text + "." } else { text });
        }
        parts.extend(self.photos.drain(..).map(ReplyPart::image));
        if !self.sentences.is_empty() {
            parts.push(ReplyPart::Text(self.sentences.join(" ")));
            if choices.is_empty() && !self.quick_replies.is_empty() {
                choices.push(ReplyPart::QuickReplies(std::mem::take(&mut self.quick_replies)));
            }
        }
        parts.extend(choices);
        parts
    }
}
