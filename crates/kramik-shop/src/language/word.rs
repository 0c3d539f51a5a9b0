//! A word of a message, with all that the lexicon says of it.

use serde::Deserialize;

use super::{Intent, Language, OrderRole};
use crate::tokens::is_number;

/// The job of a function word in a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    /// Asks a price, unless the clause is about something else.
    HowMuch,
    /// Asks about stock, unless the clause asks something else.
    IsThere,
    This,
    Joiner,
    NotPrevious,
    NotNext,
    Acknowledge,
    /// Makes the number before it a quantity.
    Counter,
    SizeWord,
    ColourWord,
    First,
    Second,
    Third,
    Filler,
}

/// What a word means in a question.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    Intent(Intent),
    Role(Role),
    /// A notion that `data/rules.toml` combines with others.
    Cue(String),
    /// This variant and those below it hold the English name.
    View(String),
    Material(String),
    Colour(String),
    Size(String),
    Goods(String),
}

impl Meaning {
    /// The order role of a word with this meaning, unless the word is listed with another.
    pub fn default_order_role(&self) -> Option<OrderRole> {
        match self {
            Self::Role(Role::Joiner) => Some(OrderRole::Joiner),
            Self::Role(Role::NotPrevious) => Some(OrderRole::NotPrevious),
            Self::Role(Role::NotNext) => Some(OrderRole::NotNext),
            Self::Role(Role::Counter) => Some(OrderRole::Counter),
            _ => None,
        }
    }
}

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
    /// This field and the next two are copied from the token.
    pub segment: usize,
    pub in_question: bool,
    pub(super) ends_question: bool,
    /// The word has been used for a product's name, an option or a field of the order.
    pub is_taken: bool,
}

impl Word {
    /// Whether the word has one of these order roles.
    pub fn is(&self, roles: &[OrderRole]) -> bool {
        self.order_role.is_some_and(|role| roles.contains(&role))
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

    pub(super) fn is_cue(&self, name: &str) -> bool {
        !self.is_taken && matches!(self.meaning, Some(Meaning::Cue(cue)) if cue == name)
    }

    /// Whether the word could name a thing, as against asking about one.
    pub(super) fn is_content(&self) -> bool {
        matches!(self.meaning, None | Some(Meaning::Goods(_) | Meaning::Material(_)))
            && !is_number(&self.text)
    }

    /// Empties the word but keeps its place.
    pub(super) fn blank(&mut self) {
        static FILLER: Meaning = Meaning::Role(Role::Filler);
        (self.text, self.stem, self.meaning) = (String::new(), None, Some(&FILLER));
    }
}
