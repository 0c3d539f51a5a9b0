//! The list of what is for sale, where a price or a stock figure is two taps away.

use askama::Template;
use axum::extract::{RawQuery, State};
use kramik_commerce::catalog::{Product, Stock, Variant};
use kramik_commerce::{Money, StockLedger};
use kramik_engine::CatalogSource;
use kramik_engine::ShopRevision;
use kramik_shop::owner::{Change, VariantEdit, VariantId};
use serde::Deserialize;

use super::{Paging, counted, item_name, read_query, refusal, stock_words};
use crate::Shared;
use crate::console::error::Outcome;
use crate::console::filters;
use crate::console::form::Posted;
use crate::console::form::whole_number;
use crate::console::page::{Page, ShopPage, encoded};

/// Pages count variants, since one product can have thousands.
const VARIANTS_PER_PAGE: usize = 60;
const MOST_SEARCH_WORDS: usize = 40;
const MOST_HIDDEN_SHOWN: usize = 50;
const FILTERS: [(&str, &str); 3] =
    [("", "Everything"), ("sold-out", "Sold out"), ("edited", "Edited here")];

/// Where in the list the owner is. A change comes back to the same place.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Place {
    q: String,
    show: String,
    page: usize,
}

impl Place {
    fn at_page(&self, number: usize) -> String {
        format!("catalogue?q={}&show={}&page={number}", encoded(&self.q), encoded(&self.show))
    }
}

struct Row<'a> {
    /// The row's position in the list, for its HTML anchor.
    number: usize,
    product: &'a Product,
    variant: &'a Variant,
    left: Stock,
    edit: VariantEdit,
    /// What "Back in stock" would bring back.
    left_unmarked: Stock,
    /// The price without the shop's sale.
    regular: Money,
}

#[derive(Template)]
#[template(path = "catalogue/products.html")]
struct Products<'a> {
    page: &'a Page,
    revision: &'a ShopRevision,
    place: Place,
    paging: Paging,
    found: usize,
    products: Vec<&'a [Row<'a>]>,
    failed_photos: usize,
    has_broken_link: bool,
}

impl Products<'_> {
    fn money(&self, amount: &Money) -> String {
        self.revision.shop.profile().currency.format(*amount)
    }

    fn typed(&self, field: &str, row: &Row<'_>) -> Option<&str> {
        self.page.typed(&format!("{field} {}", row.number))
    }

    fn page_link(&self, number: usize) -> String {
        self.page.link(&self.place.at_page(number))
    }
}

/// An amount as the owner would type it.
fn plain(amount: &Money) -> String {
    amount.to_string().trim_end_matches(".00").to_owned()
}

/// A short word matches only as a whole word, so that "M" finds the size and not "Maroon".
fn mentions(text: &str, word: &str) -> bool {
    match word.len() {
        ..=2 => text
            .split([' ', '-', '/', '(', ')', ','])
            .chain(text.split(' '))
            .any(|whole| whole == word),
        _ => text.contains(word),
    }
}

pub fn search<'a>(products: &'a [Product], query: &str) -> Vec<(&'a Product, &'a Variant)> {
    let query = query.to_lowercase();
    let words: Vec<_> =
        query.split([' ', ',', '\t']).filter(|it| !it.is_empty()).take(MOST_SEARCH_WORDS).collect();
    let mut found = Vec::new();
    for product in products {
        let names = [&product.name, &product.id].into_iter().chain(&product.aliases);
        let names: Vec<_> = names.chain(&product.category).map(String::as_str).collect();
        let (names, mut rest) = (names.join(" ").to_lowercase(), words.clone());
        rest.retain(|word| !mentions(&names, word));
        let has_the_rest = |variant: &&Variant| {
            rest.is_empty() || {
                let sku = variant.sku.as_deref().unwrap_or_default();
                let text = format!("{} {sku}", variant.label()).to_lowercase();
                rest.iter().all(|word| mentions(&text, word))
            }
        };
        found.extend(product.variants.iter().filter(has_the_rest).map(|it| (product, it)));
    }
    found
}

impl<'a> Row<'a> {
    fn new(
        number: usize,
        found: (&'a Product, &'a Variant),
        revision: &ShopRevision,
        ledger: &StockLedger,
    ) -> Self {
        let (product, variant) = found;
        let edit = revision.edits.of(product, variant);
        let stock = edit.stock.map_or(variant.stock, |edit| edit.figure());
        let left_unmarked = ledger.stock(product, &Variant { stock, ..variant.clone() });
        let regular = revision.regular().products.iter().find(|it| it.id == product.id);
        let regular = regular
            .and_then(|it| it.variants.iter().find(|it| it.options == variant.options))
            .map_or(variant.price, |it| it.price);
        Self {
            regular,
            number,
            product,
            variant,
            left: ledger.stock(product, variant),
            edit,
            left_unmarked,
        }
    }
}

pub async fn list(page: ShopPage, State(app): Shared, query: RawQuery) -> Outcome {
    let (shop, place) = (&page.shop.profile().id, read_query::<Place>(query)?);
    let (revision, ledger) = app.engine.shops.latest_revision(shop).await?;
    let failed_photos = app.engine.media.failed_photos(shop).await?.len();
    let options = app.engine.registry().shop_options(shop);
    let has_broken_link = options.is_some_and(|it| matches!(it.catalog, CatalogSource::Link(_)))
        && app.engine.shops.link_problem(shop).await?.is_some();
    let mut found = search(&revision.shop.catalog().products, &place.q);
    found.retain(|(product, variant)| match place.show.as_str() {
        "sold-out" => !ledger.stock(product, variant).is_available(),
        "edited" => revision.edits.of(product, variant) != VariantEdit::default(),
        _ => true,
    });
    let paging = Paging::new(place.page, found.len(), VARIANTS_PER_PAGE);
    let rows: Vec<_> =
        paging.rows.clone().map(|at| Row::new(at, found[at], &revision, &ledger)).collect();
    page.render(&Products {
        products: rows.chunk_by(|a, b| a.product.id == b.product.id).collect(),
        page: &page,
        revision: &revision,
        found: found.len(),
        place,
        paging,
        failed_photos,
        has_broken_link,
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Price,
    PriceForAll,
    SheetPrice,
    SoldOut,
    BackInStock,
    Count,
}

#[derive(Deserialize)]
pub struct Edit {
    action: Action,
    product: String,
    variant: String,
    #[serde(default)]
    typed: String,
    #[serde(default)]
    row: usize,
    /// The count that the page showed.
    #[serde(default)]
    was: String,
}

pub async fn change(
    page: ShopPage,
    State(app): Shared,
    query: RawQuery,
    posted: Posted<Edit>,
) -> Outcome {
    let (shop, place) = (&page.shop.profile().id, read_query::<Place>(query)?);
    let Edit { action, product, variant, typed, row, was } = posted.form;
    let (id, kept) = (VariantId::new(&product, &variant), typed.clone());
    let change = match action {
        Action::Price => Change::Price { product, variant: Some(variant), typed },
        Action::PriceForAll => Change::Price { product, variant: None, typed },
        Action::SheetPrice => Change::SheetPrice(id.clone()),
        Action::SoldOut => Change::SoldOut(id.clone()),
        Action::BackInStock => Change::BackInStock(id.clone()),
        Action::Count => Change::Count { of: id.clone(), typed },
    };
    let back = format!("{}#row-{row}", place.at_page(place.page));
    let (revision, ledger) = app.engine.shops.latest_revision(shop).await?;
    let left = find(&revision, &id).and_then(|it| ledger.stock(it.0, it.1).count());
    if !was.is_empty()
        && left.is_some()
        && ![whole_number(&was), whole_number(&kept)].contains(&left)
    {
        let cause = "the count has changed since the page was loaded; save again to replace it";
        return page.refused_field(
            &back,
            format!("Not saved: {cause}."),
            (&format!("count {row}"), &kept),
        );
    }
    if let Err(error) = app.engine.shops.change_shop(shop, change).await {
        let field = if matches!(action, Action::Count) { "count" } else { "price" };
        return page.refused_field(&back, refusal(error)?, (&format!("{field} {row}"), &kept));
    }
    let (revision, ledger) = app.engine.shops.latest_revision(shop).await?;
    page.done(&back, outcome(&revision, &ledger, &id, &action).unwrap_or("Saved.".into()))
}

fn find<'a>(revision: &'a ShopRevision, id: &VariantId) -> Option<(&'a Product, &'a Variant)> {
    let product = revision.shop.product(&id.product)?;
    Some((product, product.variants.iter().find(|variant| variant.key() == id.variant)?))
}

/// Says what customers are now told, so that the owner sees a typing mistake at once.
fn outcome(
    revision: &ShopRevision,
    ledger: &StockLedger,
    id: &VariantId,
    action: &Action,
) -> Option<String> {
    let (product, variant) = find(revision, id)?;
    let name = item_name(&product.name, &variant.label());
    let price = revision.shop.profile().currency.format(variant.price);
    Some(match action {
        Action::PriceForAll => format!("{}: every option is now {price}.", product.name),
        Action::Price | Action::SheetPrice => format!("{name} is now {price}."),
        _ => format!("{name}: {}.", stock_words(&ledger.stock(product, variant)).to_lowercase()),
    })
}
