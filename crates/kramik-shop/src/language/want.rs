//! An option value that a customer asked for. Carts and button payloads store these as JSON.

use kramik_commerce::catalog::VariantOption;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Want {
    pub kind: Kind,
    /// Terms separated by spaces: `black`, `XL`, `32` or `heather green`.
    pub value: String,
    /// The option's name in lower case, such as `fit`. Stored carts and old buttons can lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub option: Option<String>,
    /// The values meant, as the catalogue spells them. Terms alone cannot tell A+ from A.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spellings: Vec<String>,
}

impl Want {
    /// The want for the variants that have no value of an option, as a plain cake has no topping.
    pub fn absence(option: &str) -> Self {
        let option = Some(option.to_lowercase());
        Self { kind: Kind::Other, value: String::new(), option, spellings: Vec::new() }
    }

    pub fn is_absence(&self) -> bool {
        self.value.is_empty() && self.spellings.is_empty()
    }

    /// Whether both are values of one option, so that a variant can have only one of them.
    pub fn is_same_option(&self, other: &Self) -> bool {
        match (&self.option, &other.option) {
            (Some(name), Some(other)) => name == other,
            (None, None) => self.kind == other.kind,
            // An amount that the product does not record takes no other option's place.
            _ => self.kind == other.kind && self.kind != Kind::Other,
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
