//! A word of a message, with all that the lexicon says of it.

use super::meaning::{Meaning, Role};
use super::particle::{GRAMMAR, VerbForm};
use super::{Intent, Language, OrderRole, Particle};
use crate::tokens::is_number;

/// Every word of a phrase carries the phrase's meaning and order role.
#[derive(Clone, Debug)]
pub(crate) struct Word {
    /// The token's normalised text.
    pub text: String,
    /// The word without an ending such as -ko, if it could have one.
    pub(super) stem: Option<String>,
    pub(super) meaning: Option<&'static Meaning>,
    pub order_role: Option<OrderRole>,
    /// The language of the list that gave the meaning.
    pub(super) language: Option<Language>,
    /// Counts up at punctuation and at each joiner.
    pub(super) clause: usize,
    /// This field and the next three are copied from the token.
    pub segment: usize,
    pub in_question: bool,
    pub(super) ends_question: bool,
    pub(super) is_hyphenated: bool,
    /// The word has been used for a product's name, an option or a field of the order.
    pub is_taken: bool,
}

impl Word {
    /// Whether the word has one of these order roles.
    pub fn is(&self, roles: &[OrderRole]) -> bool {
        self.order_role.is_some_and(|role| roles.contains(&role))
    }

    /// Whether the word is one of these particles.
    pub fn marks(&self, particles: &[Particle]) -> bool {
        GRAMMAR.is_particle(&self.text, particles)
    }

    /// Whether one of these particles is joined to the word's end, as in "guitarko".
    pub fn ends_with_particle(&self, particles: &[Particle]) -> bool {
        self.stem.as_ref().is_some_and(|it| GRAMMAR.is_particle(&self.text[it.len()..], particles))
    }

    /// Whether the word is a 6, which is also how chha ("is") is typed.
    pub(super) fn may_be_chha(&self) -> bool {
        self.text == "6"
    }

    pub fn is_digits(&self) -> bool {
        self.text.bytes().all(|b| b.is_ascii_digit())
    }

    /// Whether the word is a number, a quantity or a figure such as `400ml`.
    pub fn is_numeric(&self) -> bool {
        use OrderRole::{Figure, Number, Quantity};
        matches!(self.order_role, Some(Number(_) | Quantity(_) | Figure))
    }

    pub fn number(&self) -> Option<u32> {
        match self.order_role {
            Some(OrderRole::Number(number)) => Some(number),
            _ => None,
        }
    }

    pub(super) fn forms(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.text.as_str()).chain(self.stem.as_deref())
    }

    pub(super) fn plays(&self, role: Role) -> bool {
        !self.is_taken && self.meaning == Some(&Meaning::Role(role))
    }

    /// Whether the word points at a thing. The "it" of "make it two" only refers back.
    pub(super) fn is_demonstrative(&self) -> bool {
        self.plays(Role::This) && !matches!(&*self.text, "it" | "its")
    }

    pub fn is_cue(&self, name: &str) -> bool {
        !self.is_taken && matches!(self.meaning, Some(Meaning::Cue(cue)) if cue == name)
    }

    /// Whether the word could name a thing, as against asking about one.
    pub(super) fn is_content(&self) -> bool {
        matches!(self.meaning, None | Some(Meaning::Goods(_) | Meaning::Material(_)))
            && !is_number(&self.text)
    }

    /// Whether the word is free, unlisted or the name of some goods, and no verb by its look.
    pub fn could_be_a_name(&self) -> bool {
        !self.is_taken
            && self.is_content()
            && self.order_role.is_none_or(|it| {
                it == OrderRole::Figure && self.text.starts_with(char::is_alphabetic)
            })
            && self.text.chars().nth(2).is_some()
            && (self.meaning.is_some() || !self.looks_like_a_verb())
    }

    /// Whether an order that ignored this word might lose something: it is unknown, or a detail.
    pub(super) fn is_unaccounted(&self) -> bool {
        let is_detail = matches!(self.meaning, Some(Meaning::Cue(cue)) if cue.starts_with("about_") || cue == "date");
        let is_unknown =
            self.is_content() && self.order_role.is_none_or(|it| it == OrderRole::Figure);
        !self.is_taken
            && (is_detail
                || (is_unknown
                    && self.text.chars().nth(2).is_some()
                    && !self.ends_in(VerbForm::Statement)))
    }

    pub fn names_intent(&self, intent: Intent) -> bool {
        self.meaning == Some(&Meaning::Intent(intent))
    }

    /// Whether the word asks for less, which can be of the price or of the count.
    pub fn lessens(&self) -> bool {
        ["ghat", "घटा", "reduce", "less", "fewer"].iter().any(|start| self.text.starts_with(start))
    }

    pub fn is_about_delivery(&self) -> bool {
        self.names_intent(Intent::Delivery) || self.is_cue("call")
    }

    pub fn looks_like_a_verb(&self) -> bool {
        self.looks_like_a_request()
            || self.ends_in(VerbForm::Statement)
            || self.looks_like_a_participle()
    }

    pub(super) fn looks_like_a_participle(&self) -> bool {
        self.ends_in(VerbForm::Participle)
    }

    /// Whether the word has the "not" that Nepali puts inside a verb.
    pub fn looks_negative(&self) -> bool {
        (self.text.starts_with("na") || self.text.starts_with('न')) && self.looks_like_a_request()
            || self.ends_in(VerbForm::Negative)
    }

    /// Whether the word ends as a Nepali request does, as "katidinu" (please cut) does.
    pub fn looks_like_a_request(&self) -> bool {
        self.ends_in(VerbForm::Request)
    }

    fn ends_in(&self, form: VerbForm) -> bool {
        GRAMMAR.has_verb_ending(&self.text, form)
    }

    pub(super) fn is_colour(&self) -> bool {
        matches!(self.meaning, Some(Meaning::Colour(_)))
    }

    pub(super) fn is_colour_or_size(&self) -> bool {
        matches!(self.meaning, Some(Meaning::Colour(_) | Meaning::Size(_)))
    }

    /// The word's canonical form, which is the same for kalo and black, or for L and Large.
    pub(super) fn term(&self) -> &str {
        self.english().filter(|_| self.is_colour_or_size()).unwrap_or(&self.text)
    }

    pub(super) fn english(&self) -> Option<&'static str> {
        use Meaning::*;
        match self.meaning? {
            Colour(name) | Size(name) | Goods(name) | Material(name) | View(name) => Some(name),
            Intent(_) | Role(_) | Cue(_) => None,
        }
    }

    /// Empties the word but keeps its place.
    pub(super) fn blank(&mut self) {
        static FILLER: Meaning = Meaning::Role(Role::Filler);
        (self.text, self.stem, self.meaning) = (String::new(), None, Some(&FILLER));
        (self.order_role, self.language) = (None, None);
    }
}
