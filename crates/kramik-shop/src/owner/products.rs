//! Products that the owner has added in the console, and changes to the sheet's own.
//!
//! Only what was changed is kept, so a later sheet still sets everything else.

use kramik_commerce::catalog::{Catalog, MAX_NAME_CHARS, Photo, Product, Variant, parse_price};
use kramik_commerce::text::{single_spaced, slug};
use kramik_commerce::{Currency, Money, StockLedger};
use serde::{Deserialize, Serialize};

use super::refusal::{find_product, require, require_length, require_room};
use super::variants::{Choices, NewValues, VariantChanges, choices_of, is_same, values_in};
use super::{Edits, Refusal, VariantId};

const MAX_EDITED_PRODUCTS: usize = 2_000;
const MAX_PHOTOS: usize = 30;
const MAX_DESCRIPTION_CHARS: usize = 8_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ProductEdit {
    /// The product is in no sheet.
    is_own: bool,
    is_hidden: bool,
    name: Option<String>,
    description: Option<String>,
    /// Empty for no category.
    category: Option<String>,
    added_variants: Vec<Variant>,
    /// Their keys.
    removed_variants: Vec<String>,
    /// These come first. One whose `alt` is an option's value is that option's own photo.
    added_photos: Vec<Photo>,
    /// Their locations.
    removed_photos: Vec<String>,
}

/// A product as the console's form has it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProductDraft {
    pub name: String,
    pub description: String,
    pub category: String,
    /// Of every option. Where their prices differ, only of the options that are new.
    pub price: String,
    /// Of each option that is new. Empty if it is not counted.
    pub stock: String,
    /// Each option's name, and its values with commas between them.
    pub options: Vec<(String, String)>,
    pub photos: Vec<Photo>,
}

fn only_price(variants: &[Variant]) -> Option<Money> {
    Some(variants.first()?.price).filter(|&price| variants.iter().all(|it| it.price == price))
}

impl ProductDraft {
    pub fn of(product: &Product) -> Self {
        let price = only_price(&product.variants).map(|it| it.to_string()).unwrap_or_default();
        Self {
            name: product.name.clone(),
            description: product.description.clone(),
            category: product.category.clone().unwrap_or_default(),
            price: price.trim_end_matches(".00").to_owned(),
            stock: String::new(),
            options: choices_of(&product.variants)
                .into_iter()
                .map(|(name, values)| (name, values.join(", ")))
                .collect(),
            photos: product.photos.clone(),
        }
    }

    fn choices(&self, before: &Choices) -> Result<Choices, Refusal> {
        let mut choices = Choices::new();
        for (name, listed) in self.options.iter().filter(|(_, listed)| !listed.trim().is_empty()) {
            let name = single_spaced(name);
            require_length("option's name", &name, 60)?;
            require(choices.iter().all(|(known, _)| !is_same(known, &name)), || {
                format!("two options are called {name}")
            })?;
            // A value of the sheet's can itself hold a comma.
            let unchanged = before.iter().find(|(_, values)| values.join(", ") == *listed);
            let mut values = unchanged.map(|it| it.1.clone()).unwrap_or_default();
            for value in values_in(listed).into_iter().filter(|_| unchanged.is_none()) {
                require_length("option", &value, MAX_NAME_CHARS)?;
                if !values.iter().any(|known| is_same(known, &value)) {
                    values.push(value);
                }
            }
            choices.extend((!values.is_empty()).then_some((name, values)));
        }
        Ok(choices)
    }
}

impl ProductEdit {
    /// Returns the keys of the variants that it adds.
    fn change_variants(
        &mut self,
        current: &Product,
        draft: &ProductDraft,
        price: Option<Money>,
        ledger: &StockLedger,
    ) -> Result<Vec<String>, Refusal> {
        let choices = draft.choices(&choices_of(&current.variants))?;
        let VariantChanges { added, removed } =
            NewValues { price, stock: &draft.stock }.changes(current, &choices, ledger)?;
        for gone in removed {
            if self.added_variants.extract_if(.., |it| it.key() == gone).count() == 0 {
                self.removed_variants.push(gone);
            }
        }
        let keys = added.iter().map(Variant::key).collect();
        self.added_variants.extend(added);
        Ok(keys)
    }

    fn apply(&self, product: &mut Product) {
        product.name = self.name.clone().unwrap_or_else(|| product.name.clone());
        product.description =
            self.description.clone().unwrap_or_else(|| product.description.clone());
        if let Some(category) = &self.category {
            product.category = Some(category.clone()).filter(|it| !it.is_empty());
        }
        product.variants.retain(|it| !self.removed_variants.contains(&it.key()));
        let keys: Vec<_> = product.variants.iter().map(Variant::key).collect();
        product
            .variants
            .extend(self.added_variants.iter().filter(|it| !keys.contains(&it.key())).cloned());
        product.remove_photos(|it| self.removed_photos.contains(&it.location));
        product.photos.splice(..0, self.added_photos.iter().cloned());
        for Variant { photos, options, .. } in &mut product.variants {
            photos.iter_mut().for_each(|at| *at += self.added_photos.len());
            let shows_it = |&at: &usize| {
                options.iter().any(|it| Some(&it.value) == self.added_photos[at].alt.as_ref())
            };
            photos.splice(..0, (0..self.added_photos.len()).filter(shows_it));
        }
    }
}

impl Edits {
    /// The sheet with the owner's products and changes, but without edits of prices and stock.
    pub(super) fn with_products(&self, mut sheet: Catalog) -> Catalog {
        if self.products.is_empty() {
            return sheet;
        }
        sheet
            .products
            .retain(|it| self.products.get(&it.id).is_none_or(|it| !it.is_hidden && !it.is_own));
        sheet
            .products
            .extend(self.own_products().map(|id| Product { id: id.clone(), ..Product::default() }));
        sheet.products.retain_mut(|product| {
            self.products.get(&product.id).inspect(|edit| edit.apply(product));
            !product.variants.is_empty()
        });
        sheet
    }

    /// The ids of the products that are in no sheet.
    pub fn own_products(&self) -> impl Iterator<Item = &String> {
        self.products.iter().filter(|(_, edit)| edit.is_own).map(|(id, _)| id)
    }

    /// The ids of the sheet's products that are not sold.
    pub fn hidden_products(&self) -> impl Iterator<Item = &String> {
        self.products.iter().filter(|(_, edit)| edit.is_hidden).map(|(id, _)| id)
    }

    pub fn has_changed_product(&self, id: &str) -> bool {
        self.products.get(id).is_some_and(|edit| !edit.is_own)
    }

    /// Where the owner's own photos are, those of hidden products included.
    pub fn added_photos(&self) -> impl Iterator<Item = &String> {
        self.products.values().flat_map(|edit| &edit.added_photos).map(|photo| &photo.location)
    }

    pub(super) fn remove_product(&mut self, id: &str) {
        if self.products.get(id).is_some_and(|edit| edit.is_own) {
            self.products.remove(id);
            self.variants.remove(id);
            self.aliases.remove(id);
        } else {
            self.products.entry(id.to_owned()).or_default().is_hidden = true;
        }
    }

    pub(super) fn reset_product(&mut self, id: &str) {
        match self.products.get_mut(id) {
            Some(edit) if edit.is_hidden => edit.is_hidden = false,
            Some(edit) if !edit.is_own => drop(self.products.remove(id)),
            _ => {}
        }
    }

    /// Returns the new variants, whose stock is a fresh count.
    pub(super) fn save_product(
        &mut self,
        id: Option<&str>,
        draft: &ProductDraft,
        sheet: &Catalog,
        ledger: &StockLedger,
        currency: &Currency,
    ) -> Result<Vec<VariantId>, Refusal> {
        let (name, sold) = (single_spaced(&draft.name), self.catalog(sheet.clone()));
        require_length("name", &name, MAX_NAME_CHARS)?;
        require(draft.description.chars().count() <= MAX_DESCRIPTION_CHARS, || {
            format!("the description is over {MAX_DESCRIPTION_CHARS} characters; shorten it")
        })?;
        let current = id.map(|id| find_product(&sold, id)).transpose()?;
        let is_renamed = current.is_none_or(|it| !is_same(&it.name, &name));
        let namesake = sold.products.iter().find(|it| is_renamed && is_same(&it.name, &name));
        let blank = Product { id: self.unused_id(&name, sheet), ..Product::default() };
        let current = current.unwrap_or(&blank);
        let mut edit = self
            .products
            .get(&current.id)
            .cloned()
            .unwrap_or(ProductEdit { is_own: id.is_none(), ..ProductEdit::default() });
        // A later sheet can have a row with an own product's id, and that row is passed over.
        let row = sheet.products.iter().find(|it| it.id == current.id && !edit.is_own);
        let base = row.unwrap_or(&blank);
        let changed = |typed: &str, own: &str| (typed != own).then(|| typed.to_owned());
        edit.name = changed(&name, &base.name);
        edit.description = changed(draft.description.trim(), base.description.trim());
        edit.category =
            changed(&single_spaced(&draft.category), base.category.as_deref().unwrap_or_default());
        let is_in =
            |photos: &[Photo], photo: &Photo| photos.iter().any(|it| it.location == photo.location);
        edit.added_photos.clear();
        for photo in draft.photos.iter().filter(|it| !is_in(&base.photos, it)) {
            edit.added_photos.extend((!is_in(&edit.added_photos, photo)).then(|| photo.clone()));
        }
        require(edit.added_photos.len() <= MAX_PHOTOS, || {
            format!("a product can have {MAX_PHOTOS} photos; remove some")
        })?;
        edit.removed_photos = base
            .photos
            .iter()
            .filter(|it| !is_in(&draft.photos, it))
            .map(|it| it.location.clone())
            .collect();
        let price = Some(draft.price.trim()).filter(|it| !it.is_empty());
        let price = price.map(|it| parse_price(it, currency)).transpose().map_err(Refusal)?;
        let added = edit.change_variants(current, draft, price, ledger)?;
        match namesake {
            // The form of a new product was sent twice.
            Some(other) if id.is_none() && self.products.get(&other.id) == Some(&edit) => {
                return Ok(Vec::new());
            }
            Some(_) => {
                return Err(Refusal(
                    "another product has that name; add a word that tells them apart".into(),
                ));
            }
            None => require_room(
                "products",
                self.products.len() - usize::from(self.products.contains_key(&current.id)),
                MAX_EDITED_PRODUCTS,
            )?,
        }
        let added: Vec<_> = added.iter().map(|key| VariantId::new(&current.id, key)).collect();
        added.iter().for_each(|id| *self.edit(id) = Default::default());
        if price.is_some() && only_price(&current.variants).is_some_and(|old| Some(old) != price) {
            edit.added_variants.iter_mut().for_each(|it| it.price = price.unwrap_or(it.price));
            for variant in &current.variants {
                let is_the_sheets = base
                    .variants
                    .iter()
                    .any(|it| it.key() == variant.key() && Some(it.price) != price);
                self.edit(&VariantId::of(current, variant)).price = price.filter(|_| is_the_sheets);
            }
        }
        match edit == ProductEdit::default() {
            true => self.products.remove(&current.id),
            false => self.products.insert(current.id.clone(), edit),
        };
        Ok(added)
    }

    fn unused_id(&self, name: &str, sheet: &Catalog) -> String {
        let stem = Some(slug(name)).filter(|it| !it.is_empty()).unwrap_or("product".into());
        let is_free = |id: &String| {
            !self.products.contains_key(id) && sheet.products.iter().all(|it| it.id != *id)
        };
        let mut ids =
            [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        ids.find(is_free).expect("the numbers never end")
    }
}
