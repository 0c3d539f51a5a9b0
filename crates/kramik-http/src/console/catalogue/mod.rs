//! The pages on which an owner changes what the shop sells and says.

mod answers;
mod columns;
mod link;
mod photos;
mod product_form;
mod products;
mod sheet;

use std::ops::Range;
use std::sync::Arc;

use axum::Router;
use axum::extract::RawQuery;
use axum::http::StatusCode;
use axum::routing::{get, post};
use kramik_commerce::catalog::Stock;
use kramik_engine::{CatalogueError, plain_words};
pub use photos::{location_of, photo_link};
pub use products::search;
use serde::de::DeserializeOwned;

use super::error::Problem;
use super::form;
use crate::App;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/shops/{shop}/catalogue", get(products::list).post(products::change))
        .route("/shops/{shop}/catalogue/product", get(product_form::show).post(product_form::save))
        .route("/shops/{shop}/catalogue/product/remove", post(product_form::remove))
        .route("/shops/{shop}/catalogue/product/reset", post(product_form::reset))
        .route("/shops/{shop}/catalogue/link", post(link::change))
        .route("/shops/{shop}/catalogue/link/refresh", post(link::refresh))
        .route("/shops/{shop}/catalogue/photo", get(photos::serve))
        .route("/shops/{shop}/catalogue/photos", get(photos::list).post(photos::retry))
        .route("/shops/{shop}/catalogue/sheet", get(sheet::show).post(sheet::upload))
        .route("/shops/{shop}/catalogue/sheet/review", post(sheet::review))
        .route("/shops/{shop}/catalogue/sheet/columns", post(sheet::correct))
        .route("/shops/{shop}/catalogue/sheet/apply", post(sheet::apply))
        .route("/shops/{shop}/catalogue/sheet/discard", post(sheet::discard))
        .route("/shops/{shop}/catalogue/sheet/download", get(sheet::download))
        .route("/shops/{shop}/answers", get(answers::show).post(answers::change))
}

fn read_query<T: DeserializeOwned>(RawQuery(query): RawQuery) -> Result<T, Problem> {
    form::decode(query.unwrap_or_default().as_bytes())
}

/// One page of a long list. A number past the end gives the last page.
struct Paging {
    number: usize,
    last: usize,
    rows: Range<usize>,
}

impl Paging {
    fn new(asked: usize, total: usize, size: usize) -> Self {
        let last = total.div_ceil(size).max(1);
        let number = asked.clamp(1, last);
        Self { number, last, rows: (number - 1) * size..total.min(number * size) }
    }
}

/// The error in words for the owner, unless it is a fault that the owner cannot put right.
fn refusal(error: CatalogueError) -> Result<String, Problem> {
    match error {
        CatalogueError::Store(error) => Err(error.into()),
        error => Ok(in_words(&error)),
    }
}

fn in_words(error: &CatalogueError) -> String {
    plain_words(&match error {
        CatalogueError::BadSheet { name, cause } => format!("{}: {cause}.", file_name(name)),
        error => format!("Not changed: {error}."),
    })
}

impl From<CatalogueError> for Problem {
    fn from(error: CatalogueError) -> Self {
        refusal(error).map_or_else(|problem| problem, |text| Self::new(StatusCode::CONFLICT, text))
    }
}

/// The last part of a path, since the owner must not see the server's folders.
fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn item_name(name: &str, label: &str) -> String {
    if label.is_empty() { name.to_owned() } else { format!("{name}, {label}") }
}

fn stock_words(stock: &Stock) -> String {
    match stock {
        Stock::Counted(0) => "Sold out".into(),
        Stock::Counted(count) => format!("{count} left"),
        Stock::Backorder(count) => format!("{count}, backorders"),
        Stock::Uncounted => "In stock".into(),
        Stock::Unknown => "No count".into(),
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
