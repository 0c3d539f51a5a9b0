//! The selects with which the owner says what a sheet's columns are.

use std::collections::BTreeMap;

use kramik_commerce::catalog::{Role, TakenColumn};
use kramik_engine::{Corrections, Proposal};
use serde::Deserialize;

use crate::console::error::Problem;

/// The form under a preview. A column's select is named `role:` and its title, and the hidden
/// `shown:` beside it holds the role that the preview was drawn with.
#[derive(Deserialize)]
pub struct Decision {
    pub hash: String,
    #[serde(flatten)]
    fields: BTreeMap<String, String>,
}

impl Decision {
    fn selects(&self) -> impl Iterator<Item = (&str, &String)> {
        self.fields.iter().filter_map(|(name, word)| Some((name.strip_prefix("role:")?, word)))
    }

    pub fn corrections(&self) -> Result<Corrections, Problem> {
        let correction = |(title, word): (&str, &String)| {
            let role = (!word.is_empty()).then(|| word.parse::<Role>()).transpose();
            Ok((title.to_owned(), role.map_err(|error| Problem::invalid(format!("{error}.")))?))
        };
        self.selects().map(correction).collect()
    }

    /// Whether the owner has seen what these roles do.
    pub fn was_shown(&self) -> bool {
        self.selects().all(|(title, word)| self.fields.get(&format!("shown:{title}")) == Some(word))
    }
}

pub struct Select<'a> {
    pub column: &'a TakenColumn,
    /// The word of the role that the owner has picked, or nothing.
    pub picked: &'static str,
}

impl Select<'_> {
    /// The label of the choice that leaves the role to Kramik or to the config.
    pub fn unpicked(&self) -> &'static str {
        match self.column.role {
            _ if !self.picked.is_empty() => "Let Kramik decide",
            Some(role) => role.meaning(),
            None => "Choose what this is",
        }
    }
}

/// A select for each column, those that the owner must explain first.
pub fn selects<'a>(proposal: &'a Proposal) -> Vec<Select<'a>> {
    let select = |column: &'a TakenColumn| Select {
        column,
        picked: proposal.picked.get(&column.title).map_or("", Role::word),
    };
    let mut selects: Vec<_> = proposal.columns.iter().map(select).collect();
    selects.sort_by_key(|select| select.column.role.is_some());
    selects
}
