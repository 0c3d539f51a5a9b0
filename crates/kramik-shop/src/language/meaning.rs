//! What the word lists can say that a word means.

use serde::Deserialize;

use super::{Intent, OrderRole};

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
