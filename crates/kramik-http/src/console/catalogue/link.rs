//! Linking a Google Sheet, a Shopify shop or a WooCommerce shop in place of a file.

use axum::extract::State;
use serde::Deserialize;

use super::{counted, refusal, sheet};
use crate::console::error::{Outcome, Problem, refusal_of};
use crate::console::form::Posted;
use crate::console::page::ShopPage;
use crate::{App, Shared};

#[derive(Deserialize)]
pub struct Link {
    /// Empty to end the link. The catalogue then stays as it was last read.
    link: String,
}

fn is_read(page: &ShopPage, app: &App) -> Outcome {
    let products = app
        .engine
        .registry()
        .shop(&page.shop.profile().id)
        .map_or(0, |it| it.catalog().products.len());
    page.done("catalogue", format!("The link was read: {}.", counted(products, "product")))
}

pub async fn change(page: ShopPage, State(app): Shared, posted: Posted<Link>) -> Outcome {
    let (id, typed) = (&page.shop.profile().id, posted.form.link.trim());
    let mut table =
        (*app.engine.registry().shop_options(id).ok_or_else(Problem::not_found)?.declaration)
            .clone();
    let link = if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") };
    table["catalog"] = (!typed.is_empty()).then_some(link).into();
    match app.engine.management.put_shop(id, table).await {
        Ok(()) if typed.is_empty() => {
            page.done("catalogue/sheet", "The link has ended. The products stay as they are.")
        }
        Ok(()) => is_read(&page, &app),
        Err(error) => {
            sheet::refuse_link(&page, &app, typed, format!("Not saved: {}.", refusal_of(error)?))
                .await
        }
    }
}

pub async fn refresh(page: ShopPage, State(app): Shared, _: Posted) -> Outcome {
    match app.engine.shops.refresh_link(&page.shop.profile().id).await {
        Ok(()) => is_read(&page, &app),
        Err(error) => page.refused("catalogue/sheet", refusal(error)?),
    }
}
