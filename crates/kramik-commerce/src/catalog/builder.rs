//! Collects rows into products, and enforces what holds for every format.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::offer::{self, Offer};
use super::row::Row;
use super::{
    Catalog, CatalogError, Import, LeftOutPhoto, MAX_BYTES, MAX_PHOTOS_PER_PRODUCT, MAX_VARIANTS,
    Product, RowIssue, Stock, TakenColumn, Variant, cells,
};
use crate::text::{quoted, shorten};

const MAX_PHOTOS_PER_CELL: usize = 20;
const MAX_QUOTED_LINK_CHARS: usize = 500;

#[derive(Default)]
pub(super) struct CatalogBuilder {
    /// A closer name for the format than its reader's.
    pub format: Option<&'static str>,
    pub columns: Vec<TakenColumn>,
    /// The size of all options and facts. A row's are copied to each variant that it lists.
    text_bytes: usize,
    products: Vec<Product>,
    by_id: HashMap<String, usize>,
    /// The row that gave each (product, variant key).
    variant_rows: HashMap<(usize, String), usize>,
    /// Rows that give no count.
    without_count: HashSet<usize>,
    skipped: Vec<RowIssue>,
    warnings: Vec<RowIssue>,
    left_out_photos: Vec<LeftOutPhoto>,
}

impl CatalogBuilder {
    /// Lists a row as not for sale. A row with many variants keeps only its first reason.
    pub fn skip(&mut self, row: usize, reason: impl Into<String>) {
        if self.skipped.last().is_none_or(|issue| issue.row != row) {
            self.skipped.push(RowIssue { row, reason: reason.into() });
        }
    }

    pub fn warn(&mut self, row: usize, reason: impl Into<String>) {
        self.warnings.push(RowIssue { row, reason: reason.into() });
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        self.by_id.get(&id.to_lowercase()).copied()
    }

    pub fn product(&mut self, at: usize) -> &mut Product {
        &mut self.products[at]
    }

    /// Returns the product's position. [`Self::finish`] drops a product that has no variant.
    pub fn add_product(&mut self, product: Product) -> Result<usize, String> {
        cells::check_length("name", &product.name)?;
        cells::check_length("id", &product.id)?;
        if cells::is_rounded_code(&product.id) {
            return Err(format!(
                "id {:?} was rounded by a spreadsheet; format the column as text and type it again",
                product.id
            ));
        }
        if let Some(at) = self.find(&product.id) {
            return Err(format!(
                "id {:?} already belongs to {:?}; remove one, or give each its own id",
                product.id, self.products[at].name
            ));
        }
        if product.name.contains("??") || product.name.contains('\u{fffd}') {
            return Err(format!(
                "name {:?} lost its letters when it was saved; type it again and save as \"CSV UTF-8\"",
                product.name
            ));
        }
        self.by_id.insert(product.id.to_lowercase(), self.products.len());
        self.products.push(product);
        Ok(self.products.len() - 1)
    }

    /// As [`Self::add_product`]. If the product could not be read or added, this skips its `rows`.
    pub fn add_product_or_skip<'a>(
        &mut self,
        product: Result<Product, String>,
        rows: impl IntoIterator<Item = &'a Row>,
    ) -> Option<usize> {
        let added = product.and_then(|product| self.add_product(product));
        added.map_err(|reason| rows.into_iter().for_each(|row| self.skip(row.number, &reason))).ok()
    }

    /// Returns the photo's position in the product, whether it is new or not.
    pub fn add_photo(&mut self, row: usize, at: usize, location: &str, alt: &str) -> Option<usize> {
        if cells::is_blank(location) {
            return None;
        }
        let photo = match cells::photo(location, alt) {
            Ok(photo) => photo,
            Err(reason) => {
                let location = shorten(location, MAX_QUOTED_LINK_CHARS);
                self.warn(row, format!("photo {location:?} is left out: {reason}"));
                let product = self.products[at].name.clone();
                self.left_out_photos.push(LeftOutPhoto { product, location, reason });
                return None;
            }
        };
        let photos = &mut self.products[at].photos;
        if let Some(known) = photos.iter().position(|known| known.location == photo.location) {
            photos[known].alt = photos[known].alt.take().or(photo.alt);
            return Some(known);
        }
        if photos.len() == MAX_PHOTOS_PER_PRODUCT {
            self.warn(
                row,
                format!("a photo is left out: a product has at most {MAX_PHOTOS_PER_PRODUCT}"),
            );
            return None;
        }
        photos.push(photo);
        Some(photos.len() - 1)
    }

    /// Adds the photos that a cell lists, and returns their positions.
    pub fn add_photos(&mut self, row: usize, at: usize, cell: &str) -> Vec<usize> {
        let locations = cells::photo_list(cell);
        if locations.len() > MAX_PHOTOS_PER_CELL {
            self.warn(row, format!("only {MAX_PHOTOS_PER_CELL} photos of a cell are used"));
        }
        let used = locations.iter().take(MAX_PHOTOS_PER_CELL);
        used.filter_map(|location| self.add_photo(row, at, location, "")).collect()
    }

    /// Adds a variant for each of the offer's combinations, with `photos` as its own.
    pub fn add_offer(
        &mut self,
        row: usize,
        at: usize,
        offer: Offer,
        photos: &[usize],
    ) -> Result<(), CatalogError> {
        let Offer { sku, combinations, prices: (price, was), level, facts, empty_options } = offer;
        if let (listed @ 2.., Stock::Counted(count @ 1..)) = (combinations.len(), level.stock) {
            let reason = format!(
                "one stock figure for {listed} variants: each is taken to have {count}; \
                 give each its own row to count them apart"
            );
            self.warn(row, reason);
        }
        if !level.has_count {
            self.without_count.insert(row);
        }
        combinations.into_iter().try_for_each(|options| {
            let (sku, stock, photos) = (sku.clone(), level.stock, photos.to_vec());
            let (facts, empty_options) = (facts.clone(), empty_options.clone());
            let variant = Variant {
                sku,
                options,
                price,
                was,
                stock,
                photos,
                facts,
                empty_options,
                former_key: None,
            };
            self.add_variant(row, at, variant)
        })
    }

    pub fn add_variant(
        &mut self,
        row: usize,
        at: usize,
        mut variant: Variant,
    ) -> Result<(), CatalogError> {
        if self.variant_rows.len() == MAX_VARIANTS {
            return Err(CatalogError::TooManyVariants { row });
        }
        let key = (at, variant.key());
        let facts = variant.facts.iter().map(|fact| fact.name.len() + fact.value.len());
        self.text_bytes += key.1.len() + facts.sum::<usize>();
        if self.text_bytes > MAX_BYTES {
            return Err(CatalogError::TooMuchText { row });
        }
        let product = &mut self.products[at];
        if let Some(first) = self.variant_rows.get(&key) {
            let item = format!("{} {}", product.name, variant.label());
            let reason = format!(
                "{} is already in row {first}, which is used; remove one, or add a column that tells them apart, such as Size, Model or Code",
                quoted(&item)
            );
            self.skip(row, reason);
        } else if let Err(reason) = offer::check_count(product.variants.len() + 1) {
            self.skip(row, reason);
        } else {
            variant.was = variant.was.filter(|&was| was > variant.price);
            product.variants.push(variant);
            self.variant_rows.insert(key, row);
        }
        Ok(())
    }

    pub fn finish(
        mut self,
        format: &'static str,
        header_row: usize,
        changes_at: Option<Timestamp>,
    ) -> Result<Import, CatalogError> {
        let without_count = (self.variant_rows.into_iter())
            .filter(|(_, row)| self.without_count.contains(row))
            .map(|((at, key), _)| (self.products[at].id.clone(), key))
            .collect();
        self.products.retain(|product| !product.variants.is_empty());
        for issues in [&mut self.skipped, &mut self.warnings] {
            issues.sort_by_key(|issue| issue.row);
            issues.dedup();
        }
        self.left_out_photos.dedup();
        if self.products.is_empty() {
            return Err(CatalogError::NothingToSell { skipped: self.skipped });
        }
        let catalog = Catalog { products: self.products };
        Ok(Import {
            catalog,
            skipped: self.skipped,
            warnings: self.warnings,
            left_out_photos: self.left_out_photos,
            format: self.format.unwrap_or(format),
            columns: self.columns,
            changes_at,
            header_row,
            without_count,
        })
    }
}
