//! Reads each `[shop.widget]`.

use kramik_engine::website_account;
use serde::{Deserialize, Deserializer, de};
use url::Url;

use super::Config;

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

impl Config {
    /// The sites that may show the shop's widget.
    pub(super) fn widget_origins(
        &self,
        shop: &str,
        widget: &Widget,
    ) -> Result<Vec<String>, String> {
        let account = website_account(shop);
        if widget.origins.is_empty() {
            Err("widget.origins is empty; list the sites that may show the chat".into())
        } else if self.file.accounts.iter().any(|it| it.get_ref().id.0 == account.as_str()) {
            Err(format!("its widget is the account {account}, and an [[account]] has that id"))
        } else {
            Ok(widget.origins.iter().map(|origin| origin.0.clone()).collect())
        }
    }
}

#[test]
fn origins_are_spelt_as_browsers_spell_them_and_mistakes_are_named() {
    let read = |origins: &str| {
        let text = format!(
            "[[shop]]\nid = 'a'\nname = 'A'\ncatalog = 'p.csv'\nwidget.origins = [{origins}]"
        );
        let config = Config::parse(std::path::Path::new("k.toml"), text)?;
        config.shop_sources().map(|mut shops| shops.remove(0).options.widget_origins.unwrap())
    };
    let origins = read("'https://Shop.Example:443/', 'http://localhost:3000'").unwrap();
    assert_eq!(origins, ["https://shop.example", "http://localhost:3000"]);
    for mistake in ["'shop.example'", "'https://shop.example/hats'", "'https://*.example'", "'*'"] {
        let refusal = read(mistake).unwrap_err().to_string();
        assert!(refusal.contains("line 5") && refusal.contains("no path"), "{refusal}");
    }
    assert!(read("").unwrap_err().to_string().contains("origins is empty"));
}
