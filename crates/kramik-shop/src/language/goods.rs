//! The things that a message speaks of, each with its own options and quantity.

use super::mask::Mask;
use super::{Mention, Quantity, Want};

/// One thing that a message speaks of.
#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    /// The words of the pieces that speak of it.
    pub words: Mask,
    /// `None` for the chat's own product, or for one that the shop does not know.
    pub mention: Mention,
    /// Every product of the kind or category named.
    pub matches: Vec<usize>,
    pub wants: Vec<Want>,
    pub quantity: Option<Quantity>,
    /// Its own words name the product, which otherwise is a neighbour's or the chat's.
    pub is_named: bool,
    /// It was picked from a list, by its place or its price.
    pub is_pointed: bool,
    /// It is taken back: the "M" of "M haina L", or the "hoodie" of "remove the hoodie".
    pub is_refused: bool,
    /// It is "the big one", and nothing says which that is.
    pub is_size_unclear: bool,
    /// It is "the other one", and nothing says which that is.
    pub is_another: bool,
    /// Words that seem to name a product, and name none that the shop has.
    pub unknown_name: Mask,
}

/// The things in a message. The masks are of its words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Goods {
    pub items: Vec<Item>,
    /// The words of names, brands and codes.
    pub named: Mask,
    /// The words that pick options, or point into a list.
    pub chosen: Mask,
    /// The words of quantities that are beyond doubt.
    pub counted: Mask,
    /// Words that may say something of the goods, and that nothing else accounts for.
    pub unexplained: Mask,
    /// The words that take a thing back.
    pub refusals: Mask,
}

impl Item {
    pub(super) fn says_something(&self) -> bool {
        self.is_named
            || !self.wants.is_empty()
            || self.quantity.is_some()
            || self.unknown_name != 0
            || self.is_another
    }
}

impl Goods {
    pub fn wanted(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| !item.is_refused)
    }
}
