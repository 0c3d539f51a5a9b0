//! What a column can be taken as, and how the owner says so.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::{shorten, single_spaced};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&'static str")]
pub enum Role {
    Name,
    Price,
    Option,
    Color,
    Size,
    Unit,
    Brand,
    Fact,
    Ignore,
    Stock,
    InStock,
    Status,
    SalePrice,
    SaleStarts,
    SaleEnds,
    Mrp,
    Was,
    Discount,
    PercentOff,
    Surcharge,
    Currency,
    Id,
    Code,
    Photo,
    Aliases,
    Category,
    Description,
}

/// Each role's word in settings and flags, and what it means to an owner.
const ROLES: [(Role, &str, &str); 27] = [
    (Role::Name, "name", "The product's name"),
    (Role::Price, "price", "The price"),
    (Role::Option, "option", "A choice for the customer"),
    (Role::Color, "color", "The colour"),
    (Role::Size, "size", "The size"),
    (Role::Unit, "unit", "The unit that it is sold in"),
    (Role::Brand, "brand", "A brand or maker"),
    (Role::Fact, "fact", "A fact to tell customers"),
    (Role::Ignore, "ignore", "Left out, and never told"),
    (Role::Stock, "stock", "The stock count"),
    (Role::InStock, "in_stock", "Whether it is in stock"),
    (Role::Status, "status", "Whether it is for sale"),
    (Role::SalePrice, "sale_price", "A sale price, paid instead"),
    (Role::SaleStarts, "sale_starts", "When the sale starts"),
    (Role::SaleEnds, "sale_ends", "When the sale ends"),
    (Role::Mrp, "mrp", "The list price (MRP)"),
    (Role::Was, "was", "The old price"),
    (Role::Discount, "discount", "A discount to take off"),
    (Role::PercentOff, "percent_off", "A percentage to take off"),
    (Role::Surcharge, "surcharge", "A charge or tax to add"),
    (Role::Currency, "currency", "The currency"),
    (Role::Id, "id", "The product's id"),
    (Role::Code, "code", "The shop's own code"),
    (Role::Photo, "photo", "Photos"),
    (Role::Aliases, "aliases", "Other names"),
    (Role::Category, "category", "The category"),
    (Role::Description, "description", "The description"),
];

impl Role {
    pub fn all() -> impl Iterator<Item = Self> {
        ROLES.iter().map(|&(role, ..)| role)
    }

    pub fn word(self) -> &'static str {
        ROLES[self as usize].1
    }

    pub fn meaning(self) -> &'static str {
        ROLES[self as usize].2
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a column cannot be {0:?}; use one of {words}", words = ROLES.map(|it| it.1).join(", "))]
pub struct BadRole(String);

impl FromStr for Role {
    type Err = BadRole;

    fn from_str(text: &str) -> Result<Self, BadRole> {
        let word = text.trim().to_lowercase().replace([' ', '-'], "_").replace("colour", "color");
        Self::all().find(|role| role.word() == word).ok_or_else(|| BadRole(shorten(text, 40)))
    }
}

impl TryFrom<String> for Role {
    type Error = BadRole;

    fn try_from(text: String) -> Result<Self, BadRole> {
        text.parse()
    }
}

impl From<Role> for &'static str {
    fn from(role: Role) -> Self {
        role.word()
    }
}

/// What the owner says that columns are, by title, whatever its case and spacing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, Role>")]
pub struct ColumnRoles(BTreeMap<String, Role>);

impl ColumnRoles {
    pub fn get(&self, title: &str) -> Option<Role> {
        self.0.get(&Self::key(title)).copied()
    }

    /// `None` leaves the column to be told by its title and its cells.
    pub fn set(&mut self, title: &str, role: Option<Role>) {
        match role {
            Some(role) => self.0.insert(Self::key(title), role),
            None => self.0.remove(&Self::key(title)),
        };
    }

    /// Titles are in lower case.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Role)> {
        self.0.iter().map(|(title, &role)| (title.as_str(), role))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn key(title: &str) -> String {
        single_spaced(title).to_lowercase()
    }
}

/// Of two roles for one title, the later wins.
impl<T: AsRef<str>> FromIterator<(T, Role)> for ColumnRoles {
    fn from_iter<I: IntoIterator<Item = (T, Role)>>(roles: I) -> Self {
        Self(roles.into_iter().map(|(title, role)| (Self::key(title.as_ref()), role)).collect())
    }
}

impl From<BTreeMap<String, Role>> for ColumnRoles {
    fn from(roles: BTreeMap<String, Role>) -> Self {
        roles.into_iter().collect()
    }
}

/// How one column of a file was taken.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TakenColumn {
    pub title: String,
    /// `None` for a column that the owner has to explain.
    pub role: Option<Role>,
    /// What the role alone does not say, such as why the column is left out.
    pub note: Option<&'static str>,
    /// Whether the owner gave the role.
    pub chosen: bool,
    /// Whether the file's format settles the role, so that the owner cannot change it.
    pub fixed: bool,
}

impl TakenColumn {
    pub fn is_titled(&self, title: &str) -> bool {
        ColumnRoles::key(&self.title) == ColumnRoles::key(title)
    }

    /// What the column is taken as, in an owner's words.
    pub fn account(&self) -> String {
        let meaning = self.role.map_or("Not understood", Role::meaning);
        self.note.map_or_else(|| meaning.to_owned(), |note| format!("{meaning}: {note}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_role_has_its_own_word() {
        for (role, word, _) in ROLES {
            assert_eq!((role.word(), word.parse::<Role>().unwrap()), (word, role));
        }
    }
}
