//! The keys that variants had when a sheet's only options were its colour and its size.
//!
//! Orders and stock edits from then hold these keys. Of the rows with one such key, the first was
//! sold and the others were skipped.

use std::collections::HashMap;

use crate::catalog::columns::titles;
use crate::catalog::header::{Column, Header};
use crate::catalog::row::Row;
use crate::catalog::{Variant, VariantOption, cells, model, values};

#[derive(Clone, Copy)]
pub(super) struct FormerColumns([Column; 2]);

impl FormerColumns {
    pub fn find(header: &Header) -> Self {
        let find = |known| header.titles.iter().position(|title| titles::is_among(known, title));
        Self([titles::COLOUR, titles::SIZE].map(find))
    }

    /// Gives a row's variants their former keys. `owners` has the row that took each key of the
    /// product.
    pub fn mark(self, row: &Row, variants: &mut [Variant], owners: &mut HashMap<String, usize>) {
        let [colours, sizes] = self.0.map(|column| cells::list(row.cell(column)));
        let sizes: Vec<_> = sizes.into_iter().flat_map(values::sizes).collect();
        for variant in variants {
            let former = [("Color", &colours), ("Size", &sizes)].map(|(name, listed)| {
                let value = match listed.as_slice() {
                    [] => return None,
                    [only] => only,
                    _ => variant
                        .options
                        .iter()
                        .find(|it| it.name == name)
                        .map_or(&listed[0], |it| &it.value),
                };
                Some(VariantOption { name: name.to_owned(), value: value.clone() })
            });
            let key = model::key(&former.into_iter().flatten().collect::<Vec<_>>(), &[]);
            if *owners.entry(key.clone()).or_insert(row.number) == row.number
                && key != variant.key()
            {
                variant.former_key = Some(key);
            }
        }
    }
}
