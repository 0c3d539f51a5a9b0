//! Turns each `[[shop]]`, and `[llm]`, into what the engine runs.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use kramik_engine::declared::Shop;
use kramik_engine::{ModelSettings, ShopOptions, website_account};

use super::Config;

const DEFAULT_DEADLINE_MS: u16 = 4000;
const DEFAULT_DAILY_CAP: u32 = 200;

impl Config {
    pub(super) fn shops(&self) -> Result<Vec<ShopOptions>> {
        let mut ids = HashSet::new();
        let options = |(at, spanned): (usize, &toml::Spanned<Shop>)| {
            let shop = spanned.get_ref();
            let website = website_account(&shop.id);
            let is_taken =
                self.file.accounts.iter().any(|it| it.get_ref().id.0 == website.as_str());
            let options = if shop.id.trim().is_empty() || !ids.insert(shop.id.clone()) {
                Err("every shop needs an id of its own".into())
            } else if shop.widget.is_some() && is_taken {
                Err(format!("its widget is the account {website}, and an [[account]] has that id"))
            } else {
                shop.options(&self.untyped["shop"][at], Some(self.folder()))
            };
            options.map_err(|problem| {
                self.refuse(spanned.span(), format!("shop {:?}: {problem}", shop.id))
            })
        };
        self.file.shops.iter().enumerate().map(options).collect()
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

#[test]
fn origins_are_spelt_as_browsers_spell_them_and_mistakes_are_named() {
    let read = |origins: &str| {
        let text = format!(
            "[[shop]]\nid = 'a'\nname = 'A'\ncatalog = 'p.csv'\nwidget.origins = [{origins}]"
        );
        let config = Config::parse(std::path::Path::new("k.toml"), text)?;
        config.shops().map(|mut shops| shops.remove(0).widget_origins.unwrap())
    };
    let origins = read("'https://Shop.Example:443/', 'http://localhost:3000'").unwrap();
    assert_eq!(origins, ["https://shop.example", "http://localhost:3000"]);
    for mistake in ["'shop.example'", "'https://shop.example/hats'", "'https://*.example'", "'*'"] {
        let refusal = read(mistake).unwrap_err().to_string();
        assert!(refusal.contains("line 5") && refusal.contains("no path"), "{refusal}");
    }
    assert!(read("").unwrap_err().to_string().contains("origins is empty"));
}
