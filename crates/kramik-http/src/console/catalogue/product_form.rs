//! Adding and editing a product, with its options and its photos.

use askama::Template;
use axum::extract::State;
use kramik_commerce::catalog::{Photo, Product};
use kramik_engine::keys::sha256;
use kramik_engine::{PhotoError, ShopRevision};
use kramik_shop::owner::{Change, ProductDraft};
use serde::Deserialize;

use super::{file_name, photo_link, refusal};
use crate::console::error::{Outcome, Problem};
use crate::console::filters;
use crate::console::form::{Params, Posted, Typed, Upload};
use crate::console::page::{Page, ShopPage, encoded};
use crate::{App, Shared};

const MOST_PHOTOS_AT_ONCE: usize = 30;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Which {
    /// Empty for a new product.
    id: String,
}

#[derive(Template)]
#[template(path = "catalogue/product.html")]
struct Form<'a> {
    page: &'a Page,
    revision: &'a ShopRevision,
    product: Option<&'a Product>,
    draft: ProductDraft,
    problem: Option<String>,
}

impl Form<'_> {
    /// The options as they stand, and room for more.
    fn options(&self) -> Vec<(String, String)> {
        let mut options = self.draft.options.clone();
        options.retain(|(_, values)| !values.is_empty());
        let unused = ["Size", "Colour", ""].into_iter().filter(|name| {
            options
                .iter()
                .all(|it| !it.0.to_lowercase().starts_with(&format!("{:.4}", name.to_lowercase())))
                || name.is_empty()
        });
        let unused: Vec<_> = unused.map(|name| (name.to_owned(), String::new())).collect();
        options.extend(unused);
        options
    }

    /// The options' values, of which a photo can show one.
    fn values(&self) -> Vec<&str> {
        self.draft
            .options
            .iter()
            .flat_map(|it| it.1.split(','))
            .map(str::trim)
            .filter(|it| !it.is_empty())
            .collect()
    }

    /// Only a photo that was added here can be given to an option.
    fn is_own(&self, photo: &Photo) -> bool {
        photo.location.starts_with(kramik_commerce::catalog::UPLOAD_PREFIX)
    }
}

fn find<'a>(revision: &'a ShopRevision, id: &str) -> Result<Option<&'a Product>, Problem> {
    let found =
        || revision.regular().products.iter().find(|it| it.id == id).ok_or_else(Problem::not_found);
    (!id.is_empty()).then(found).transpose()
}

fn version(draft: &ProductDraft) -> String {
    let mut photos: Vec<_> = draft.photos.iter().map(|it| &it.location).collect();
    photos.sort();
    photos.dedup();
    let words = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let mut values: Vec<_> = draft
        .options
        .iter()
        .flat_map(|it| it.1.split(',').map(words))
        .filter(|it| !it.is_empty())
        .collect();
    values.sort();
    let texts =
        [&draft.name, &draft.description, &draft.category, &draft.price].map(|it| words(it));
    format!("{:.16}", sha256(&format!("{texts:?} {values:?} {photos:?}")))
}

pub async fn show(page: ShopPage, State(app): Shared, Params(which): Params<Which>) -> Outcome {
    let (revision, _) = app.engine.shops.latest_revision(&page.shop.profile().id).await?;
    let product = find(&revision, &which.id)?;
    let draft = product.map(ProductDraft::of).unwrap_or_default();
    page.render(&Form { page: &page, revision: &revision, product, draft, problem: None })
}

/// A form can name only the product's own photos, and those that this shop has uploaded.
async fn draft_of(
    app: &App,
    shop: &str,
    product: Option<&Product>,
    typed: &Typed,
) -> Result<ProductDraft, Problem> {
    let uploaded = app.engine.media.shop_photos(shop).await?;
    let photo = |at: usize| {
        let location = typed.nth("photo", at);
        let alt = Some(typed.nth("shows", at).to_owned()).filter(|it| !it.is_empty());
        match uploaded.contains(location) {
            true => Some(Photo { location: location.into(), alt }),
            false => product?.photos.iter().find(|it| it.location == location).cloned(),
        }
    };
    Ok(ProductDraft {
        name: typed.get("name").into(),
        description: typed.get("description").into(),
        category: typed.get("category").into(),
        price: typed.get("price").into(),
        stock: typed.get("stock").into(),
        options: (0..typed.count("option"))
            .map(|at| (typed.nth("option", at).into(), typed.nth("values", at).into()))
            .collect(),
        photos: (0..typed.count("photo"))
            .filter(|at| !typed.has(&format!("remove{at}")))
            .filter_map(photo)
            .collect(),
    })
}

/// Returns why a photo was refused. The others are kept.
async fn add_photos(
    app: &App,
    shop: &str,
    draft: &mut ProductDraft,
    files: Vec<Upload>,
) -> Result<Option<String>, Problem> {
    let mut refusal = (files.len() > MOST_PHOTOS_AT_ONCE).then(|| {
        format!("Not saved: a product can have {MOST_PHOTOS_AT_ONCE} photos; remove some.")
    });
    for file in files.into_iter().take(MOST_PHOTOS_AT_ONCE) {
        match app.engine.media.add_shop_photo(shop, file.bytes).await {
            Ok(location) => draft.photos.push(Photo { location, alt: None }),
            Err(PhotoError::Refused(cause)) => {
                refusal = Some(format!("Not saved: {:.80}: {cause}.", file_name(&file.file_name)))
            }
            Err(PhotoError::Store(error)) => return Err(error.into()),
        }
    }
    Ok(refusal)
}

pub async fn save(
    page: ShopPage,
    State(app): Shared,
    Params(which): Params<Which>,
    posted: Posted<Typed>,
) -> Outcome {
    let (shop, typed) = (&page.shop.profile().id, &posted.form);
    let (revision, _) = app.engine.shops.latest_revision(shop).await?;
    let product = find(&revision, &which.id)?;
    let mut draft = draft_of(&app, shop, product, typed).await?;
    let mut problem = add_photos(&app, shop, &mut draft, posted.files).await?;
    let current = product.map(|it| version(&ProductDraft::of(it)));
    if current.is_some_and(|it| it != typed.get("version") && it != version(&draft)) {
        problem.get_or_insert("Not saved: the product has changed since the page was loaded; save again to replace it.".into());
    }
    if problem.is_none() {
        let change =
            Change::SaveProduct { id: product.map(|it| it.id.clone()), draft: draft.clone() };
        problem =
            app.engine.shops.change_shop(shop, change).await.err().map(refusal).transpose()?;
    }
    match problem {
        Some(_) => {
            page.render_refused(&Form { page: &page, revision: &revision, product, draft, problem })
        }
        None => {
            let search = if page.guide.is_empty() { encoded(&draft.name) } else { String::new() };
            page.done(&format!("catalogue?q={search}"), format!("{} is saved.", draft.name))
        }
    }
}

pub async fn remove(
    page: ShopPage,
    State(app): Shared,
    Posted { form, .. }: Posted<Which>,
) -> Outcome {
    if page.shop.product(&form.id).is_some() {
        app.engine
            .shops
            .change_shop(&page.shop.profile().id, Change::RemoveProduct(form.id))
            .await?;
    }
    page.done("catalogue", "The product is no longer sold.")
}

/// Sells a removed product again, or ends the changes to one that is sold.
pub async fn reset(
    page: ShopPage,
    State(app): Shared,
    Posted { form, .. }: Posted<Typed>,
) -> Outcome {
    let id = form.get("id");
    // Sent twice, "Sell it again" must not go on to end the product's other changes.
    if form.has("changes") || page.shop.product(id).is_none() {
        app.engine
            .shops
            .change_shop(&page.shop.profile().id, Change::ResetProduct(id.into()))
            .await?;
    }
    page.done("catalogue", "Saved.")
}
