//! The owner's edits from the console, which override the sheet and the config.
//!
//! Invariant: an edit of a price or a stock figure is deleted when its cell changes in the sheet,
//! so it cannot come back if the cell later returns to its old value.

mod change;
mod difference;
mod keys;
mod products;
mod refusal;
mod variants;

use std::collections::{BTreeMap, HashMap};

use kramik_commerce::catalog::{Catalog, Product, Stock, Variant};
use kramik_commerce::{ColumnRoles, Money};
use kramik_core::order::Taken;
use serde::{Deserialize, Serialize};

pub use self::change::{Change, MAX_ALIAS_CHARS, MAX_ANSWER_CHARS};
pub use self::difference::{Changed, Difference, Item, Loss};
pub use self::products::ProductDraft;
use self::products::ProductEdit;
pub use self::refusal::Refusal;
use crate::{Faq, ShopProfile};

/// Beyond this many, the stock edits of variants that have left the sheet are dropped.
const MAX_EDITS_KEPT_FOR_ABSENT: usize = 10_000;

/// A product's id, and a [`Variant::key`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VariantId {
    pub product: String,
    pub variant: String,
}

/// All of a shop's edits. They are stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edits {
    /// By product id, then by variant key.
    variants: BTreeMap<String, BTreeMap<String, VariantEdit>>,
    /// By product id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    products: BTreeMap<String, ProductEdit>,
    pub faqs: Vec<AddedFaq>,
    last_faq_id: u32,
    /// By product id.
    pub aliases: BTreeMap<String, Vec<String>>,
    /// As [`ShopProfile::posts`], over which these win.
    pub posts: BTreeMap<String, String>,
    pub bot_is_off: bool,
    /// As [`ShopProfile::columns`], over which these win.
    #[serde(skip_serializing_if = "ColumnRoles::is_empty")]
    pub columns: ColumnRoles,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VariantEdit {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Money>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stock: Option<StockEdit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct StockEdit {
    /// The sheet's stock when the edit was made.
    sheet: Stock,
    /// The stock that orders are subtracted from.
    figure: Stock,
    /// Kept apart from the figure, so that clearing this mark restores the earlier stock.
    sold_out: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddedFaq {
    pub id: u32,
    pub questions: Vec<String>,
    pub answer: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub product: Option<String>,
}

/// What a new sheet does to the edits and to the orders' share of the stock.
#[derive(Debug, Default, PartialEq)]
pub struct CarryOver {
    /// Each holds only the part of the edit that has ended.
    pub ended: Vec<(VariantId, VariantEdit)>,
    /// Variants with a fresh count, from which no earlier order is subtracted.
    pub recounted: Vec<VariantId>,
}

impl VariantId {
    pub fn new(product: &str, variant: &str) -> Self {
        Self { product: product.to_owned(), variant: variant.to_owned() }
    }

    pub fn of(product: &Product, variant: &Variant) -> Self {
        Self { product: product.id.clone(), variant: variant.key() }
    }

    /// Every id that the variant's orders can be stored under.
    fn all_of(product: &Product, variant: &Variant) -> Vec<Self> {
        let former = variant.former_key.iter().map(|key| Self::new(&product.id, key));
        former.chain([Self::of(product, variant)]).collect()
    }
}

impl StockEdit {
    pub fn stock(self) -> Stock {
        if self.sold_out { Stock::Counted(0) } else { self.figure }
    }

    /// The figure that a sold-out mark hides.
    pub fn figure(self) -> Stock {
        self.figure
    }
}

type Variants<'a> = HashMap<VariantId, (&'a Product, &'a Variant)>;

fn each_variant(catalog: &Catalog) -> impl Iterator<Item = (&Product, &Variant)> {
    let products = catalog.products.iter();
    products.flat_map(|product| product.variants.iter().map(move |variant| (product, variant)))
}

fn by_id(catalog: &Catalog) -> Variants<'_> {
    each_variant(catalog).map(|found| (VariantId::of(found.0, found.1), found)).collect()
}

impl Edits {
    pub fn of(&self, product: &Product, variant: &Variant) -> VariantEdit {
        let edits = self.variants.get(&product.id);
        edits.and_then(|edits| edits.get(&variant.key())).copied().unwrap_or_default()
    }

    /// The catalogue that is sold: the sheet with these edits applied.
    pub fn catalog(&self, sheet: Catalog) -> Catalog {
        let mut sheet = self.with_products(sheet);
        for product in &mut sheet.products {
            product.aliases.extend(self.aliases.get(&product.id).into_iter().flatten().cloned());
            let Some(edits) = self.variants.get(&product.id) else { continue };
            for variant in &mut product.variants {
                let Some(edit) = edits.get(&variant.key()) else { continue };
                variant.price = edit.price.unwrap_or(variant.price);
                variant.was = variant.was.filter(|&was| was > variant.price);
                variant.stock = edit.stock.map_or(variant.stock, StockEdit::stock);
            }
        }
        sheet
    }

    /// The profile with these edits applied. Added FAQs come first, and so win a tie.
    pub fn profile(&self, mut configured: ShopProfile) -> ShopProfile {
        let added = self.faqs.iter().map(|faq| Faq {
            questions: faq.questions.clone(),
            answer: faq.answer.as_str().into(),
            product: faq.product.clone(),
        });
        configured.faqs.splice(..0, added);
        configured.posts.extend(self.posts.clone());
        for (product, aliases) in &self.aliases {
            configured
                .nicknames
                .extend(aliases.iter().map(|alias| (alias.clone(), product.clone())));
        }
        configured
    }

    /// Ends the edits whose cells differ between two sheets. Both must have been read for the same
    /// moment, so that a sale which has started meanwhile is not taken for a changed cell.
    pub fn carry_over(&mut self, before: &Catalog, after: &Catalog, taken: &[Taken]) -> CarryOver {
        let (before, after) =
            (&self.with_products(before.clone()), &self.with_products(after.clone()));
        self.follow_former_keys(before);
        let (mut recounted, mut renamed) = self.follow_changed_keys(before, after, taken);
        self.follow_former_keys(after);
        let former = keys::by_former_id(after);
        renamed.extend(by_id(before));
        let (before, after) = (renamed, by_id(after));
        let is_outdated = |taken: &&Taken| {
            let id = VariantId::new(&taken.product, &taken.variant);
            let Some((product, variant)) = after.get(&id).or(former.get(&id)) else { return false };
            let counted = Stock::Counted(taken.sheet_stock);
            match self.of(product, variant).stock {
                Some(edit) => edit.sheet != variant.stock || edit.figure != counted,
                None => {
                    variant.stock != counted
                        || before.get(&id).is_some_and(|(_, old)| old.stock != counted)
                }
            }
        };
        let outdated = taken.iter().filter(is_outdated);
        recounted.extend(outdated.map(|it| VariantId::new(&it.product, &it.variant)));
        CarryOver { recounted, ended: self.end_outdated(&before, &after) }
    }

    fn end_outdated(
        &mut self,
        before: &Variants<'_>,
        after: &Variants<'_>,
    ) -> Vec<(VariantId, VariantEdit)> {
        let (mut ended, mut absent) = (Vec::new(), 0);
        for (product, edits) in &mut self.variants {
            for (variant, edit) in edits {
                let id = VariantId::new(product, variant);
                let prices =
                    |sheet: &Variants<'_>| sheet.get(&id).map(|(_, it)| (it.price, it.was));
                let price = edit.price.take_if(|_| prices(before) != prices(after));
                let stock = edit.stock.take_if(|edit| match after.get(&id) {
                    Some((_, variant)) => variant.stock != edit.sheet,
                    // A typo can make the row be skipped. Keep the edit, or a sold-out item returns
                    // with it.
                    None => {
                        absent += 1;
                        absent > MAX_EDITS_KEPT_FOR_ABSENT
                    }
                });
                if price.is_some() || stock.is_some() {
                    ended.push((id, VariantEdit { price, stock }));
                }
            }
        }
        self.drop_empty();
        ended
    }

    fn drop_empty(&mut self) {
        self.variants.retain(|_, edits| {
            edits.retain(|_, edit| *edit != VariantEdit::default());
            !edits.is_empty()
        });
        self.aliases.retain(|_, aliases| !aliases.is_empty());
    }
}
