//! The files in a chat: showing a customer's picture, playing a voice note, and tying a picture to
//! a product.

use std::ops::Bound;
use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use bytes::Bytes;
use headers::HeaderMapExt;
use kramik_commerce::catalog::Product;
use kramik_engine::{CustomerFileError, TieError};
use serde::Deserialize;

use super::chat::ChatPage;
use super::error::{Outcome, Problem};
use super::filters;
use super::form::{Params, PathParams, Posted};
use super::in_both_scopes;
use super::page::Page;
use crate::{App, Shared};

const MOST_LISTED: usize = 60;

pub fn routes() -> Router<Arc<App>> {
    in_both_scopes(vec![
        ("/inbox/{chat}/files/{entry}/{place}", get(serve)),
        ("/inbox/{chat}/files/{entry}/{place}/tie", get(choose).post(tie)),
    ])
    .route("/shops/{shop}/tied/{name}", get(thumbnail).post(untie))
}

/// An attachment, by its inbox entry and its place among the entry's.
#[derive(Deserialize)]
struct Attached {
    entry: i64,
    place: usize,
}

impl Attached {
    async fn link(&self, open: &ChatPage, app: &App) -> Result<String, Problem> {
        let entries = app
            .engine
            .store()
            .entries_after(open.customer.chat.id, self.entry.saturating_sub(1), 1)
            .await?;
        let entry = entries.iter().find(|it| it.seq == self.entry);
        let link = entry.and_then(|it| it.entry.attachments().get(self.place)?.own_file());
        link.map(str::to_owned).ok_or_else(Problem::not_found)
    }
}

async fn serve(
    open: ChatPage,
    State(app): Shared,
    PathParams(file): PathParams<Attached>,
    headers: HeaderMap,
) -> Outcome {
    let (chat, link) = (&open.customer.chat, file.link(&open, &app).await?);
    match app.engine.media.customers_file(&chat.account, Some(chat.id), &link).await {
        Ok(file) => Ok(untrusted(file.bytes, &headers)),
        Err(CustomerFileError::UnknownAccount) => Err(Problem::not_found()),
        Err(_) => Err(Problem::new(
            StatusCode::GONE,
            "No copy of this file was kept, and Meta does not give it now.",
        )),
    }
}

/// A customer chose the content, so its type is told from its bytes, and it never runs as a page.
fn untrusted(bytes: Bytes, request: &HeaderMap) -> Response {
    let sniffed = infer::get(&bytes);
    let is_media =
        |kind: &&str| ["image/", "audio/", "video/"].iter().any(|it| kind.starts_with(it));
    let (kind, disposition) = match sniffed.map(|it| it.mime_type()).filter(is_media) {
        // These are the names that browsers know.
        Some("audio/m4a") => ("audio/mp4", "inline".into()),
        Some("audio/opus") => ("audio/ogg", "inline".into()),
        Some(kind) => (kind, "inline".into()),
        None => {
            let extension = sniffed.map_or("bin", |it| it.extension());
            ("application/octet-stream", format!("attachment; filename=file.{extension}"))
        }
    };
    let fixed = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_DISPOSITION, &disposition),
        (
            header::CONTENT_SECURITY_POLICY,
            "default-src 'none'; media-src 'self'; sandbox allow-same-origin",
        ),
        (header::CACHE_CONTROL, "private, max-age=600"),
        (header::ACCEPT_RANGES, "bytes"),
    ];
    // Safari plays sound only from a server that gives ranges.
    let length = bytes.len() as u64;
    let range =
        request.typed_get::<headers::Range>().and_then(|it| it.satisfiable_ranges(length).next());
    match range {
        Some((Bound::Included(first), last)) if first < length => {
            let last = if let Bound::Included(last) = last {
                last.clamp(first, length - 1)
            } else {
                length - 1
            };
            let range = [(header::CONTENT_RANGE, format!("bytes {first}-{last}/{length}"))];
            (StatusCode::PARTIAL_CONTENT, fixed, range, bytes.slice(first as usize..=last as usize))
                .into_response()
        }
        _ => (fixed, bytes).into_response(),
    }
}

async fn thumbnail(
    _: Page,
    State(app): Shared,
    PathParams((_, name)): PathParams<(String, String)>,
    headers: HeaderMap,
) -> Outcome {
    Ok(untrusted(
        app.engine.recognition.thumbnail(&name).await?.ok_or_else(Problem::not_found)?,
        &headers,
    ))
}

async fn untie(
    page: Page,
    State(app): Shared,
    PathParams((shop, name)): PathParams<(String, String)>,
    _: Posted,
) -> Outcome {
    app.engine.recognition.untie(&shop, &name).await?;
    page.done("answers#pictures", "The picture is no longer tied.")
}

#[derive(Template)]
#[template(path = "tie.html")]
struct Choose<'a> {
    page: &'a Page,
    chat: String,
    file: String,
    search: String,
    products: Vec<&'a Product>,
    has_more: bool,
}

#[derive(Deserialize)]
struct Search {
    #[serde(default)]
    q: String,
}

async fn choose(
    open: ChatPage,
    State(app): Shared,
    PathParams(file): PathParams<Attached>,
    Params(search): Params<Search>,
) -> Outcome {
    file.link(&open, &app).await?;
    let (shop, words) = (open.shop(&app).ok_or_else(Problem::not_found)?, search.q.to_lowercase());
    let fits = |it: &&Product| {
        let name = format!("{} {}", it.name.to_lowercase(), it.id.to_lowercase());
        words.split_whitespace().all(|word| name.contains(word))
    };
    let mut found = shop.catalog().products.iter().filter(fits);
    open.page.render(&Choose {
        page: &open.page,
        chat: open.link(),
        file: format!("{}/files/{}/{}", open.link(), file.entry, file.place),
        products: found.by_ref().take(MOST_LISTED).collect(),
        has_more: found.next().is_some(),
        search: search.q.clone(),
    })
}

#[derive(Deserialize)]
struct Tie {
    product: String,
}

async fn tie(
    open: ChatPage,
    State(app): Shared,
    PathParams(file): PathParams<Attached>,
    posted: Posted<Tie>,
) -> Outcome {
    let (chat, link) = (&open.customer.chat, file.link(&open, &app).await?);
    let (shop, back) =
        (open.shop(&app).ok_or_else(Problem::not_found)?, format!("inbox/{}", chat.id.0));
    let Some(product) = shop.product(&posted.form.product) else {
        return open.page.refused(&back, "Not tied: that product is no longer in the catalogue.");
    };
    match app
        .engine
        .recognition
        .tie(&shop.profile().id, (&chat.account, chat.id), &link, &product.id)
        .await
    {
        Ok(()) => {
            open.page.done(&back, format!("From now on this picture means {}.", product.name))
        }
        Err(TieError::Store(error)) => Err(error.into()),
        Err(error) => open.page.refused(&back, format!("Not tied: {error}.")),
    }
}
