//! How each of the shop's photos stands at Meta, the failed ones first.

use std::collections::HashMap;

use askama::Template;
use axum::extract::{RawQuery, State};
use axum::response::{IntoResponse, Redirect};
use kramik_commerce::catalog::{LeftOutPhoto, UPLOAD_PREFIX};
use kramik_core::reply::MediaSource;
use kramik_engine::PhotoState;
use kramik_shop::Shop;
use serde::Deserialize;

use super::{Paging, counted, read_query};
use crate::Shared;
use crate::console::error::{Outcome, Problem};
use crate::console::filters;
use crate::console::form::{Params, Posted};
use crate::console::page::{Page, ShopPage, encoded};

const PHOTOS_PER_PAGE: usize = 24;
const MOST_LEFT_OUT_SHOWN: usize = 50;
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
    /// Those that the sheet names and that could never be sent.
    left_out: &'a [LeftOutPhoto],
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
        location: if matches!(source, MediaSource::Stored(_)) {
            String::new()
        } else {
            location_of(shop, source)
        },
        failure: failures.get(source),
        state,
    };
    let photos = shown.iter().zip(states).map(photo).collect();
    let (revision, _) = app.engine.shops.latest_revision(&shop.profile().id).await?;
    let left_out =
        &revision.left_out_photos[..revision.left_out_photos.len().min(MOST_LEFT_OUT_SHOWN)];
    page.render(&Photos {
        page: &page,
        left_out,
        paging,
        total: all.len(),
        failed: failures.len(),
        photos,
    })
}

pub async fn retry(page: ShopPage, State(app): Shared, _: Posted) -> Outcome {
    let shop = &page.shop.profile().id;
    let failed = app.engine.media.failed_photos(shop).await?.into_keys().take(MOST_RETRIED_AT_ONCE);
    let failed: Vec<_> = failed.collect();
    let text = format!("Trying {} again. Reload in a moment.", counted(failed.len(), "photo"));
    app.engine.media.retry_photos(shop, failed);
    page.done("catalogue/photos", text)
}

/// A photo's URL or path as a sheet would give it, without the server's folders.
pub fn location_of(shop: &Shop, source: &MediaSource) -> String {
    match source {
        MediaSource::File(path) => {
            path.strip_prefix(&shop.profile().photo_folder).unwrap_or(path).display().to_string()
        }
        MediaSource::Url(url) => url.clone(),
        MediaSource::Stored(hash) => format!("{UPLOAD_PREFIX}{hash}"),
    }
}

/// Where a browser gets the photo. Pages load pictures only from this server.
pub fn photo_link(page: &Page, location: &str) -> String {
    match location.strip_prefix(UPLOAD_PREFIX) {
        Some(hash) => format!("/media/{}", encoded(hash)),
        None => page.link(&format!("catalogue/photo?at={}", encoded(location))),
    }
}

#[derive(Deserialize)]
pub struct Location {
    at: String,
}

/// Only a photo that the shop already has can be named.
pub async fn serve(
    page: ShopPage,
    State(app): Shared,
    Params(Location { at }): Params<Location>,
) -> Outcome {
    let (shop, source) = (&page.shop, page.shop.source_at(&at));
    let is_listed =
        shop.catalog().products.iter().flat_map(|it| &it.photos).any(|it| it.location == at);
    if !is_listed && !shop.photos().contains(&source) {
        return Err(Problem::not_found());
    }
    let hash = app.engine.media.browser_copy(&source).await.ok_or_else(Problem::not_found)?;
    Ok(Redirect::to(&format!("/media/{hash}")).into_response())
}
