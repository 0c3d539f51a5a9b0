//! Turns each `[[shop]]`, and `[llm]`, into what the engine runs.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use jiff::tz::TimeZone;
use kramik_engine::{ModelSettings, ShopOptions};
use kramik_shop::ShopProfile;

use super::{Config, file};
use crate::shops::ShopSource;

const DEFAULT_TIMEZONE: &str = "Asia/Kathmandu";
const DEFAULT_DEADLINE_MS: u16 = 4000;
const DEFAULT_DAILY_CAP: u32 = 200;

impl Config {
    pub(crate) fn shop_sources(&self) -> Result<Vec<ShopSource>> {
        let mut ids = HashSet::new();
        let source = |spanned: &toml::Spanned<file::Shop>| {
            let shop = spanned.get_ref();
            let source = match !shop.id.trim().is_empty() && ids.insert(shop.id.clone()) {
                true => self.shop_source(shop),
                false => Err("every shop needs an id of its own".into()),
            };
            source.map_err(|problem| {
                self.refuse(spanned.span(), format!("shop {:?}: {problem}", shop.id))
            })
        };
        self.file.shops.iter().map(source).collect()
    }

    fn shop_source(&self, shop: &file::Shop) -> Result<ShopSource, String> {
        let catalog = self.beside(&shop.catalog);
        // Stored replies name photos by path, and must find them from any working directory.
        let absolute =
            std::path::absolute(&catalog).map_err(|error| format!("catalog: {error}"))?;
        let zone = shop.timezone.as_deref().unwrap_or(DEFAULT_TIMEZONE);
        let profile = ShopProfile {
            id: shop.id.clone(),
            name: shop.name.clone(),
            currency: shop.currency.clone(),
            columns: shop.columns.clone(),
            photo_folder: absolute.parent().map(Path::to_owned).unwrap_or_default(),
            timezone: TimeZone::get(zone)
                .map_err(|_| format!("{zone:?} is not a time zone such as {DEFAULT_TIMEZONE:?}"))?,
            delivery: shop.delivery.clone(),
            checkout: shop.checkout.clone(),
            info: shop.info.clone(),
            faqs: shop.faqs.clone(),
            posts: shop.posts.clone(),
            wording: shop.wording.clone(),
        };
        let origins = shop.widget.as_ref().map(|widget| self.widget_origins(&shop.id, widget));
        let options = ShopOptions {
            profile: Arc::new(profile),
            people: Arc::new(shop.people.clone()),
            alerts: shop.alerts.as_ref().map(file::Alerts::settings),
            widget_origins: origins.transpose()?,
        };
        Ok(ShopSource { options, catalog })
    }

    pub(crate) fn model(&self) -> Option<ModelSettings> {
        self.file.llm.as_ref().map(|llm| ModelSettings {
            url: llm.url.0.clone(),
            model: llm.model.clone(),
            api_key: self.secret(&llm.api_key, "KRAMIK_LLM_API_KEY"),
            deadline: Duration::from_millis(llm.deadline_ms.unwrap_or(DEFAULT_DEADLINE_MS).into()),
            daily_cap: llm.daily_cap.unwrap_or(DEFAULT_DAILY_CAP),
        })
    }
}
