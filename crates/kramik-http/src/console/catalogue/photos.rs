//! How each of the shop's photos stands at Meta, the failed ones first.

use std::collections::HashMap;

use askama::Template;
use axum::extract::{RawQuery, State};
use kramik_core::reply::MediaSource;
use kramik_engine::PhotoState;
use serde::Deserialize;

use super::{Paging, counted, read_query};
use crate::Shared;
use crate::console::error::Outcome;
use crate::console::form::Posted;
use crate::console::page::{Page, ShopPage};

const PHOTOS_PER_PAGE: usize = 24;
const MOST_RETRIED_AT_ONCE: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Place {
    page: usize,
}

struct Photo<'a> {
    shows: &'a str,
    /// The photo's URL or path, as the sheet or the config gives it.
    location: String,
    state: PhotoState,
    failure: Option<&'a String>,
}

#[derive(Template)]
#[template(path = "catalogue/photos.html")]
struct Photos<'a> {
    page: &'a Page,
    paging: Paging,
    total: usize,
    failed: usize,
    photos: Vec<Photo<'a>>,
}

impl Photos<'_> {
    fn page_link(&self, number: usize) -> String {
        self.page.link(&format!("catalogue/photos?page={number}"))
    }
}

pub async fn list(page: ShopPage, State(app): Shared, query: RawQuery) -> Outcome {
    let (shop, place) = (&page.shop, read_query::<Place>(query)?);
    let failures = app.engine.media.failed_photos(&shop.profile().id).await?;
    let mut products = HashMap::new();
    for (at, product) in shop.catalog().products.iter().enumerate().rev() {
        products.extend(shop.photos_of(product).map(|photo| (photo, (at, product.name.as_str()))));
    }
    let mut all = shop.photos();
    all.sort_by_cached_key(|photo| (!failures.contains_key(photo), products.get(photo).copied()));
    let paging = Paging::new(place.page, all.len(), PHOTOS_PER_PAGE);
    let shown = &all[paging.rows.clone()];
    let states = app.engine.media.photo_states(&shop.profile().id, shown).await?;
    let photo = |(source, state): (&MediaSource, _)| Photo {
        shows: products.get(source).map_or("Size chart or payment QR", |found| found.1),
        location: match source {
            MediaSource::File(path) => path
                .strip_prefix(&shop.profile().photo_folder)
                .unwrap_or(path)
                .display()
                .to_string(),
            MediaSource::Url(text) | MediaSource::Stored(text) => text.clone(),
        },
        failure: failures.get(source),
        state,
    };
    let photos = shown.iter().zip(states).map(photo).collect();
    page.render(&Photos { page: &page, paging, total: all.len(), failed: failures.len(), photos })
}

pub async fn retry(page: ShopPage, State(app): Shared, _: Posted) -> Outcome {
    let shop = &page.shop.profile().id;
    let failed = app.engine.media.failed_photos(shop).await?.into_keys().take(MOST_RETRIED_AT_ONCE);
    let failed: Vec<_> = failed.collect();
    let text = format!("Trying {} again. Reload in a moment.", counted(failed.len(), "photo"));
    app.engine.media.retry_photos(shop, failed);
    page.done("catalogue/photos", text)
}
