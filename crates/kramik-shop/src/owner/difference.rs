//! What customers would see change if a new sheet were applied.

use std::collections::{HashMap, HashSet};

use kramik_commerce::catalog::{Catalog, Product, Stock, Variant};
use kramik_commerce::{Money, StockLedger};
use kramik_core::order::Taken;

use super::{Edits, VariantEdit, VariantId, by_id, each_variant};

/// A variant as a customer sees it: with the owner's edits, and less what has been ordered.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub name: String,
    pub label: String,
    pub price: Money,
    pub was: Option<Money>,
    pub left: Stock,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Changed {
    pub before: Item,
    pub after: Item,
}

/// Each list is in the order of its sheet.
#[derive(Debug, Default, PartialEq)]
pub struct Difference {
    pub new: Vec<Item>,
    pub gone: Vec<Item>,
    pub prices: Vec<Changed>,
    pub stock: Vec<Changed>,
    /// Products whose name, words or photos differ.
    pub changed_descriptions: Vec<String>,
    /// Each holds only the part of the edit that would end.
    pub ended_edits: Vec<(Item, VariantEdit)>,
    /// What the owner set here for products that would go, as by a change of name.
    pub losses: Vec<(String, Loss)>,
    /// Items with the sheet's figure for them. It has not changed, so it restocks nothing.
    pub same_figures: Vec<(Item, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    SoldOutMark,
    PostTie,
    Nickname,
    Answer,
    ProductEdit,
    /// The sheet's row is passed over for a product that was added here.
    SheetRow,
}

impl Item {
    fn new((product, variant): (&Product, &Variant), ledger: &StockLedger) -> Self {
        Self {
            name: product.name.clone(),
            label: variant.label(),
            price: variant.price,
            was: variant.was,
            left: ledger.stock(product, variant),
        }
    }
}

impl Difference {
    /// Both sheets must have been read for the same moment.
    pub fn between(before: Catalog, after: Catalog, edits: &Edits, taken: Vec<Taken>) -> Self {
        let mut edits = edits.clone();
        edits.follow_former_keys(&before);
        let mut kept = edits.clone();
        let carried = kept.carry_over(&before, &after, &taken);
        let recounted: HashSet<_> = carried.recounted.into_iter().collect();
        let mut still_taken = taken.clone();
        still_taken.retain(|it| !recounted.contains(&VariantId::new(&it.product, &it.variant)));
        let (old_ledger, new_ledger) =
            (StockLedger::new(None, taken), StockLedger::new(None, still_taken));
        let count = |(product, variant): (&Product, &Variant)| {
            Some((VariantId::of(product, variant), variant.stock.count()?))
        };
        let old_counts: HashSet<_> = each_variant(&before).filter_map(count).collect();
        let same_counts: HashMap<_, _> =
            each_variant(&after).filter_map(count).filter(|it| old_counts.contains(it)).collect();
        let own: HashSet<_> = edits.own_products().collect();
        let passed_over = after.products.iter().filter(|it| own.contains(&it.id));
        let passed_over: Vec<_> = passed_over.map(|it| (it.name.clone(), Loss::SheetRow)).collect();
        let (before, after) = (edits.catalog(before), kept.catalog(after));
        let (old, new) = (by_id(&before), by_id(&after));

        let mut difference =
            Self { changed_descriptions: changed_descriptions(&before, &after), ..Self::default() };
        for found in each_variant(&after) {
            let after = Item::new(found, &new_ledger);
            let figure = same_counts.get(&VariantId::of(found.0, found.1));
            let figure =
                figure.filter(|&&figure| after.left.count().is_some_and(|left| left < figure));
            difference.same_figures.extend(figure.map(|&figure| (after.clone(), figure)));
            match old.get(&VariantId::of(found.0, found.1)) {
                Some(&was) => difference.compare(Item::new(was, &old_ledger), after),
                None => difference.new.push(after),
            }
        }
        let gone = each_variant(&before).filter(|it| !new.contains_key(&VariantId::of(it.0, it.1)));
        difference.gone = gone.map(|found| Item::new(found, &old_ledger)).collect();
        difference.losses = [losses(&before, &after, &edits), passed_over].concat();
        for (id, edit) in carried.ended {
            let found = old.get(&id).or_else(|| new.get(&id));
            difference.ended_edits.extend(found.map(|&it| (Item::new(it, &old_ledger), edit)));
        }
        difference
    }

    fn compare(&mut self, before: Item, after: Item) {
        let changed = || Changed { before: before.clone(), after: after.clone() };
        if (before.price, before.was) != (after.price, after.was) {
            self.prices.push(changed());
        }
        if before.left != after.left {
            self.stock.push(changed());
        }
    }
}

fn losses(before: &Catalog, after: &Catalog, edits: &Edits) -> Vec<(String, Loss)> {
    let (staying, variants): (HashSet<_>, _) =
        (after.products.iter().map(|it| &it.id).collect(), by_id(after));
    let mut losses = Vec::new();
    for product in &before.products {
        let (id, is_gone) = (&product.id, !staying.contains(&product.id));
        let loses_mark = |it: &Variant| {
            edits.of(product, it).stock.is_some_and(|it| it.sold_out)
                && !variants.contains_key(&VariantId::of(product, it))
        };
        let kinds = [
            (Loss::SoldOutMark, product.variants.iter().any(loses_mark)),
            (Loss::PostTie, is_gone && edits.posts.values().any(|it| it == id)),
            (Loss::Nickname, is_gone && edits.aliases.contains_key(id)),
            (Loss::Answer, is_gone && edits.faqs.iter().any(|it| it.product.as_ref() == Some(id))),
            (Loss::ProductEdit, is_gone && edits.has_changed_product(id)),
        ];
        losses.extend(kinds.iter().filter(|it| it.1).map(|it| (product.name.clone(), it.0)));
    }
    losses
}

fn changed_descriptions(before: &Catalog, after: &Catalog) -> Vec<String> {
    let old: HashMap<_, _> = before.products.iter().map(|it| (&it.id, it)).collect();
    let differs = |new: &&Product| {
        old.get(&new.id).is_some_and(|old| {
            (&old.name, &old.description, &old.category, &old.aliases, &old.photos)
                != (&new.name, &new.description, &new.category, &new.aliases, &new.photos)
                || old.facts != new.facts
        })
    };
    after.products.iter().filter(differs).map(|product| product.name.clone()).collect()
}
