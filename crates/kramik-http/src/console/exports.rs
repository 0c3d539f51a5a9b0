//! Downloading the courier's sheet.

use std::time::Duration;

use axum::extract::State;
use kramik_core::Timestamp;
use kramik_engine::keys::sha256;
use serde::Deserialize;

use super::error::Outcome;
use super::form::Posted;
use super::page::ShopPage;
use crate::Shared;
use crate::api::export;
use crate::courier::Format;

/// A browser drops the first download when its button is tapped again, so for this long the same
/// form gets the same orders.
const SAME_EXPORT_FOR: Duration = Duration::from_mins(2);

#[derive(Deserialize)]
pub struct Download {
    format: Format,
    columns: String,
    /// `true` for the new orders, `false` for all that are ready, the id after which a further file
    /// of those begins, or the id of an earlier export.
    #[serde(rename = "only_new")]
    which: String,
}

pub async fn download(
    page: ShopPage,
    State(app): Shared,
    Posted { form, nonce, .. }: Posted<Download>,
) -> Outcome {
    let shop = Some(page.shop.profile().id.clone());
    let options = export::Options { shop, format: form.format, columns: Some(form.columns) };
    let after = match form.which.as_str() {
        "true" => {
            let request = sha256(&format!("{} {nonce}", page.session));
            let new = export::export_new(&app, options.clone(), Some(request.clone())).await?;
            let since =
                Timestamp::from_millis(page.now.millis() - SAME_EXPORT_FOR.as_millis() as i64);
            return match app.engine.store().export_by(request, since).await? {
                _ if new.batch.is_some() => Ok(new.file),
                Some(batch) => Ok(export::export_again(&app, options, &format!("{}{batch}", export::ID_PREFIX), true).await?),
                None => page.refused("orders", "There is nothing new to export. Earlier files are under Export, Download again."),
            };
        }
        "false" => 0,
        id if let Ok(after) = id.parse() => after,
        batch => return Ok(export::export_again(&app, options, batch, false).await?),
    };
    match export::export_all(&app, options, after).await? {
        Some(file) => Ok(file),
        None => page.refused("orders", "There are no new or confirmed orders to export."),
    }
}
