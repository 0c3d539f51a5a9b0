//! An option value that a customer asked for. Carts and button payloads store these as JSON.

use kramik_commerce::catalog::VariantOption;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Kind {
    Colour,
    Size,
    Other,
}

impl Kind {
    pub fn of(option: &VariantOption) -> Self {
        match (option.is_colour(), option.is_size()) {
            (true, _) => Self::Colour,
            (_, true) => Self::Size,
            _ => Self::Other,
        }
    }
}

/// A value that the customer asked for, which the product may not have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Want {
    pub kind: Kind,
    /// Terms separated by spaces: `black`, `XL`, `32` or `heather green`.
    pub value: String,
    /// The option's name in lower case, such as `fit`. It is left out where `kind` is enough to
    /// tell the product's options apart, and stored carts and old buttons can lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
}

impl Want {
    /// Whether both are values of one option, so that a variant can have only one of them.
    pub fn is_same_option(&self, other: &Self) -> bool {
        match (&self.option, &other.option) {
            (Some(name), Some(other)) => name == other,
            _ => self.kind == other.kind,
        }
    }

    pub fn is_among(&self, wants: &[Self]) -> bool {
        wants.iter().any(|other| self.value == other.value && self.is_same_option(other))
    }

    /// The values wanted of each option, in the order given.
    pub fn by_option(wants: &[Self]) -> Vec<Vec<&Self>> {
        let mut groups: Vec<Vec<&Self>> = Vec::new();
        for want in wants {
            match groups.iter_mut().find(|group| group[0].is_same_option(want)) {
                Some(group) => group.push(want),
                None => groups.push(vec![want]),
            }
        }
        groups
    }
}
