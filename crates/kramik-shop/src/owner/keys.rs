//! Keeps edits and ordered stock with their variant when its key changes.
//!
//! A key changes when a product gains or loses an option: a second pack size is added, a column is
//! given another role, or the sheet was stored when only colour and size were options.

use std::collections::{HashMap, HashSet};

use kramik_commerce::StockLedger;
use kramik_commerce::catalog::{Catalog, Product, Variant};
use kramik_core::order::Taken;

use super::{Edits, StockEdit, VariantEdit, VariantId, Variants, each_variant};

pub(super) fn by_former_id(catalog: &Catalog) -> Variants<'_> {
    let renamed = each_variant(catalog).filter_map(|it| Some((it.1.former_key.as_ref()?, it)));
    renamed.map(|(key, found)| (VariantId::new(&found.0.id, key), found)).collect()
}

impl Edits {
    /// Moves the edits that are stored under former keys to the variants that those keys mean.
    pub fn follow_former_keys(&mut self, sheet: &Catalog) {
        for product in &sheet.products {
            let Some(edits) = self.variants.get_mut(&product.id) else { continue };
            let renamed =
                || product.variants.iter().filter_map(|it| Some((it.former_key.as_ref()?, it)));
            for (former, variant) in renamed() {
                if let Some(&edit) = edits.get(former) {
                    edits.entry(variant.key()).or_insert(edit);
                }
            }
            renamed().for_each(|(former, _)| _ = edits.remove(former));
        }
    }

    /// Moves each edit to its variant's key in the new sheet. Orders keep their keys, so where one
    /// no longer means its variant, what is left becomes the variant's count.
    ///
    /// Returns the ids whose orders are then in a count, and the old variants by their new ids.
    pub(super) fn follow_changed_keys<'a>(
        &mut self,
        before: &'a Catalog,
        after: &Catalog,
        taken: &[Taken],
    ) -> (Vec<VariantId>, Variants<'a>) {
        let ledger = StockLedger::new(None, taken.to_vec());
        let ordered: HashSet<_> =
            taken.iter().map(|it| VariantId::new(&it.product, &it.variant)).collect();
        let products: HashMap<_, _> = after.products.iter().map(|it| (&it.id, it)).collect();
        let (mut recounted, mut renamed) = (Vec::new(), Variants::new());
        for product in &before.products {
            let Some(new_product) = products.get(&product.id) else { continue };
            let by_key: HashMap<_, _> =
                new_product.variants.iter().map(|it| (it.key(), it)).collect();
            for old in &product.variants {
                let mut edit = self.of(product, old);
                let mut orders = VariantId::all_of(product, old);
                orders.retain(|id| ordered.contains(id));
                if edit == VariantEdit::default() && orders.is_empty() {
                    continue;
                }
                let same = by_key.get(&old.key()).copied();
                let Some(new) = same.or_else(|| successor((product, old), new_product)) else {
                    continue;
                };
                if orders.iter().any(|id| !new.answers_to(&id.variant)) {
                    let unedited =
                        StockEdit { sheet: old.stock, figure: old.stock, sold_out: false };
                    let count = edit.stock.get_or_insert(unedited);
                    count.figure =
                        ledger.stock(product, &Variant { stock: count.figure, ..old.clone() });
                    edit.stock.take_if(|count| *count == unedited);
                    recounted.extend(orders);
                }
                let id = VariantId::of(product, new);
                self.variants.entry(product.id.clone()).or_default().remove(&old.key());
                *self.edit(&id) = edit;
                renamed.insert(id, (product, old));
            }
        }
        (recounted, renamed)
    }
}

/// The one variant of `product` that is the old one under other options: whatever either has as an
/// option, the other has as an option or a fact.
fn successor<'a>(old: (&Product, &Variant), product: &'a Product) -> Option<&'a Variant> {
    let says_all_of = |(product, variant): (&Product, &Variant), other: &Variant| {
        let facts = product.facts.iter().chain(&variant.facts).map(|fact| &fact.value);
        let said = variant.options.iter().map(|it| &it.value).chain(facts).chain(&variant.sku);
        other
            .options
            .iter()
            .all(|option| said.clone().any(|it| it.eq_ignore_ascii_case(&option.value)))
    };
    let mut fitting = (product.variants.iter())
        .filter(|new| says_all_of(old, new) && says_all_of((product, new), old.1));
    fitting.next().filter(|_| fitting.next().is_none())
}
