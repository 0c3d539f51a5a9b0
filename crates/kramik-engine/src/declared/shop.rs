//! A `[[shop]]` table, and the options that it gives.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;
use kramik_commerce::catalog::{Photo, UPLOAD_PREFIX};
use kramik_commerce::{ColumnRoles, Currency};
use kramik_shop::{
    CheckoutSettings, Couriers, DeliveryZone, Faq, Holiday, NoticeTemplate, People, Sale, ShopInfo,
    ShopProfile, WordingOverrides,
};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;
use url::Url;

use super::Alerts;
use crate::settings::{CatalogSource, ShopOptions};

const DEFAULT_TIMEZONE: &str = "Asia/Kathmandu";
/// Meta's limits on ice breakers.
const MOST_ICE_BREAKERS: usize = 4;
const LONGEST_ICE_BREAKER: usize = 80;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shop {
    pub id: String,
    pub name: String,
    pub catalog: Option<String>,
    #[serde(default)]
    pub currency: Currency,
    pub timezone: Option<String>,
    pub photo_cards: Option<bool>,
    #[serde(default)]
    pub columns: ColumnRoles,
    #[serde(default)]
    pub delivery: Vec<DeliveryZone>,
    #[serde(default)]
    pub checkout: CheckoutSettings,
    #[serde(default)]
    pub info: ShopInfo,
    #[serde(default, rename = "faq")]
    pub faqs: Vec<Faq>,
    #[serde(default)]
    pub posts: BTreeMap<String, String>,
    pub widget: Option<Widget>,
    #[serde(default)]
    pub wording: WordingOverrides,
    #[serde(default)]
    pub people: People,
    pub alerts: Option<Alerts>,
    pub holiday: Option<Holiday>,
    pub sale: Option<Sale>,
    #[serde(default)]
    pub courier: Couriers,
    pub notices: Option<NoticeTemplate>,
    #[serde(default)]
    pub ice_breakers: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Widget {
    origins: Vec<Origin>,
}

/// A site, spelt as a browser spells it in the `Origin` header.
struct Origin(String);

impl<'de> Deserialize<'de> for Origin {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let is_bare = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && url.as_str() == format!("{}/", url.origin().ascii_serialization())
        };
        match Url::parse(text.trim()).ok().filter(|url| is_bare(url) && !text.contains('*')) {
            Some(url) => Ok(Self(url.origin().ascii_serialization())),
            None => Err(de::Error::custom(
                "expected a site such as \"https://shop.example\", with no path and no wildcard",
            )),
        }
    }
}

impl Shop {
    /// `table` is this same declaration, untyped. `folder` is what the config's paths are relative
    /// to. A stored shop has none, and can name no file on the server.
    pub fn options(&self, table: &Value, folder: Option<&Path>) -> Result<ShopOptions, String> {
        let catalog = self.catalog_source(folder)?;
        let zone = self.timezone.as_deref().unwrap_or(DEFAULT_TIMEZONE);
        let photo_folder = match &catalog {
            CatalogSource::File(file) => Some(file.parent().unwrap_or(Path::new(""))),
            _ => folder,
        };
        // Stored replies name photos by path, and must find them from any working directory.
        let photo_folder = photo_folder.map(|it| std::path::absolute(it.join(".")));
        let profile = ShopProfile {
            id: self.id.clone(),
            name: self.name.clone(),
            currency: self.currency.clone(),
            columns: self.columns.clone(),
            has_photo_folder: matches!(catalog, CatalogSource::File(_)),
            photo_folder: photo_folder
                .transpose()
                .map_err(|error| format!("catalog: {error}"))?
                .map(|it| it.components().collect())
                .unwrap_or_default(),
            timezone: TimeZone::get(zone)
                .map_err(|_| format!("{zone:?} is not a time zone such as {DEFAULT_TIMEZONE:?}"))?,
            delivery: self.delivery.clone(),
            checkout: self.checkout.clone(),
            info: self.info.clone(),
            faqs: self.faqs.clone(),
            posts: self.posts.clone(),
            wording: self.wording.clone(),
            holiday: self.holiday.clone(),
            sale: self.sale.clone(),
            courier: self.courier.clone(),
            notices: self.notices.clone(),
            nicknames: Vec::new(),
            photo_cards: self.photo_cards.unwrap_or(true),
        };
        profile.check_seasons()?;
        self.check_services()?;
        self.check(&profile, folder.is_none())?;
        Ok(ShopOptions {
            profile: Arc::new(profile),
            people: Arc::new(self.people.clone()),
            alerts: self.alerts.as_ref().map(Alerts::settings),
            widget_origins: self
                .widget
                .as_ref()
                .map(|it| it.origins.iter().map(|it| it.0.clone()).collect()),
            ice_breakers: self.ice_breakers.clone(),
            catalog,
            declaration: Arc::new(table.clone()),
            is_stored: folder.is_none(),
        })
    }

    fn catalog_source(&self, folder: Option<&Path>) -> Result<CatalogSource, String> {
        let link = |text: &str| {
            Url::parse(text.trim()).ok().filter(|it| matches!(it.scheme(), "http" | "https"))
        };
        match (self.catalog.as_deref(), folder) {
            (Some(text), _) if let Some(url) = link(text) => Ok(CatalogSource::Link(url)),
            (Some(path), Some(folder)) => Ok(CatalogSource::File(folder.join(path))),
            (None, Some(_)) => Err("missing field `catalog`".into()),
            (None, None) => Ok(CatalogSource::Console),
            (Some(_), None) => Err("catalog: expected a link that begins with https://".into()),
        }
    }

    fn check_services(&self) -> Result<(), String> {
        let (checkout, ncm) = (&self.checkout, self.courier.ncm.as_ref());
        let wallets = [("checkout.khalti", &checkout.khalti), ("checkout.esewa", &checkout.esewa)];
        let wallets = wallets
            .into_iter()
            .filter_map(|(key, it)| it.as_ref().map(|it| (key, &it.secret_key, &it.url)));
        for (key, secret, url) in wallets.chain(ncm.map(|it| ("courier.ncm", &it.token, &it.url))) {
            let is_web = |url: &String| {
                Url::parse(url).is_ok_and(|it| matches!(it.scheme(), "http" | "https"))
            };
            if secret.expose().is_empty()
                || !secret.expose().bytes().all(|byte| byte.is_ascii_graphic())
            {
                return Err(format!("{key}: the key is empty or has a space in it; copy it again"));
            } else if !url.iter().all(is_web) {
                return Err(format!(
                    "{key}.url: expected a URL that begins with http:// or https://"
                ));
            } else if self.currency.code() != "NPR" {
                return Err(format!(
                    "{key}: it works only in NPR, and the shop sells in {}",
                    self.currency.code()
                ));
            }
        }
        if checkout.esewa.as_ref().is_some_and(|it| it.product_code.trim().is_empty()) {
            Err("checkout.esewa.product_code: give the merchant code that eSewa issued".into())
        } else if ncm.is_some_and(|it| it.branch.trim().is_empty()) {
            Err("courier.ncm.branch: give the branch where parcels start".into())
        } else {
            Ok(())
        }
    }

    fn check(&self, profile: &ShopProfile, is_stored: bool) -> Result<(), String> {
        let is_path = |location: &&String| {
            !Photo { location: location.to_string(), alt: None }.is_url()
                && !location.starts_with(UPLOAD_PREFIX)
        };
        let is_unfit = |question: &String| {
            !(1..=LONGEST_ICE_BREAKER).contains(&question.trim().chars().count())
        };
        if is_stored && !(1..=100).contains(&self.name.trim().chars().count()) {
            Err("name: expected 1 to 100 characters".into())
        } else if let Some(path) = profile.pictures().find(is_path).filter(|_| is_stored) {
            Err(format!("the picture {path:.80?} is no link; give one that begins with https://"))
        } else if self.widget.as_ref().is_some_and(|it| it.origins.is_empty()) {
            Err("widget.origins is empty; list the sites that may show the chat".into())
        } else if self.ice_breakers.len() > MOST_ICE_BREAKERS
            || self.ice_breakers.iter().any(is_unfit)
        {
            Err(format!(
                "ice_breakers: Meta takes {MOST_ICE_BREAKERS} questions of up to {LONGEST_ICE_BREAKER} characters"
            ))
        } else {
            Ok(())
        }
    }
}
