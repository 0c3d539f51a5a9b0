//! The shop's sentences: templates from `data/wording`, with the owner's overrides on top.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use crate::language::Language;

macro_rules! wording {
    ($language:literal) => {
        concat!(
            include_str!(concat!("../data/wording/", $language, ".toml")),
            include_str!(concat!("../data/wording/checkout/", $language, ".toml")),
        )
    };
}

const FILES: [(Language, &str); 3] = [
    (Language::Romanized, wording!("romanized")),
    (Language::Devanagari, wording!("devanagari")),
    (Language::English, wording!("english")),
];
/// A limit on a template's instructions. It is far above any sentence's, and stops a loop.
const FUEL: u64 = 5_000;

/// An owner's own templates, by language and then by name.
pub type WordingOverrides = BTreeMap<Language, BTreeMap<String, String>>;

/// An override that the owner must correct before the shop can start.
#[derive(Debug, thiserror::Error)]
pub enum WordingError {
    #[error("wording {name}: there is no such reply; the names are {known}")]
    UnknownName { name: String, known: String },
    #[error("wording {name}: {{{{ {fact} }}}} is not a fact that replies are given")]
    UnknownFact { name: String, fact: String },
    #[error("wording {name}: {cause}")]
    BadTemplate { name: String, cause: minijinja::Error },
}

/// What a template can say. Facts that do not apply to it are empty.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Facts {
    pub shop: String,
    pub product: String,
    /// The product with the options asked for. Empty when the sentence before has just named it.
    pub item: String,
    pub asked: String,
    pub price: String,
    pub was: String,
    pub low: String,
    pub high: String,
    pub prices: Vec<PriceRow>,
    pub left: String,
    pub choices: String,
    /// Whether the rest of the message was answered.
    pub partly: bool,
    /// The owner's own words, or a sentence of a description.
    pub text: String,
    pub count: String,
    pub order: OrderFacts,
}

impl Facts {
    pub fn text(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }
}

/// Facts about an order, which a template reads as `order.total` and so on.
#[derive(Clone, Default, Serialize)]
pub(crate) struct OrderFacts {
    pub number: String,
    pub status: String,
    pub date: String,
    pub item: String,
    pub items: String,
    /// The name of the option asked about, unless it is a size or a colour.
    pub option: String,
    pub choices: String,
    pub count: String,
    pub is_many: bool,
    pub missing: String,
    pub goods: String,
    /// Empty when the charge is not known, or when `is_free`.
    pub charge: String,
    pub is_free: bool,
    pub is_pickup: bool,
    pub total: String,
    pub advance: String,
    pub rest: String,
    pub days: String,
    pub place: String,
    pub name: String,
    pub phone: String,
    pub address: String,
    pub note: String,
    pub method: String,
    pub account: String,
    pub has_qr: bool,
    pub courier: String,
    pub tracking: String,
    /// The latest status of the parcel, as its courier words it.
    pub courier_status: String,
    pub is_returned: bool,
    /// What is left to pay on delivery. Empty if nothing is.
    pub to_collect: String,
}

impl From<OrderFacts> for Facts {
    fn from(order: OrderFacts) -> Self {
        Self { order, ..Self::default() }
    }
}

#[derive(Clone, Default, Serialize)]
pub(crate) struct PriceRow {
    pub options: String,
    pub price: String,
    pub was: String,
    /// What sets this row apart in a comparison.
    pub details: String,
}

pub(crate) struct Wording {
    overrides: Environment<'static>,
}

/// By names such as `english.price`.
static SOURCES: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let named = |(language, source): (Language, &str)| {
        let prefixed = move |(name, text)| (format!("{}.{name}", language.name()), text);
        templates(source).into_iter().map(prefixed)
    };
    FILES.into_iter().flat_map(named).collect()
});

/// Shared by all shops. A template is compiled at its first use, since all of them take 5 MB.
static BUILT_IN: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut built_in = environment();
    built_in.set_loader(|name| Ok(SOURCES.get(name).cloned()));
    built_in
});

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(FUEL));
    environment
}

fn templates(source: &str) -> BTreeMap<String, String> {
    toml::from_str(source).expect("the wording is built in and tested")
}

impl Wording {
    pub fn new(overrides: &WordingOverrides) -> Result<Self, WordingError> {
        let mut own = environment();
        for (language, source) in FILES {
            for (name, text) in overrides.get(&language).into_iter().flatten() {
                let name = format!("{}.{name}", language.name());
                if !SOURCES.contains_key(&name) {
                    let known = templates(source).into_keys().collect::<Vec<_>>().join(", ");
                    return Err(WordingError::UnknownName { name, known });
                }
                add(&mut own, name, text)?;
            }
        }
        Ok(Self { overrides: own })
    }

    /// Renders a template. If the owner's override fails on these facts, the built-in one is used.
    pub(crate) fn render(&self, language: Language, name: &str, facts: &Facts) -> String {
        let name = format!("{}.{name}", language.name());
        let render =
            |environment: &Environment<'_>| environment.get_template(&name)?.render(Serde(facts));
        render(&self.overrides)
            .or_else(|_| render(&BUILT_IN))
            .expect("built-in wording renders with any facts")
    }

    pub fn sources(&self) -> Vec<(String, String)> {
        let own = self.overrides.templates().map(|(name, it)| (name.into(), it.source().into()));
        let mut in_force = SOURCES.clone();
        in_force.extend(own);
        in_force.into_iter().collect()
    }
}

/// Adds a template and renders it once, so that an error stops start-up and not a conversation.
fn add(
    environment: &mut Environment<'static>,
    name: String,
    text: &str,
) -> Result<(), WordingError> {
    let bad = |cause| WordingError::BadTemplate { name: name.clone(), cause };
    environment.add_template_owned(name.clone(), text.to_owned()).map_err(bad)?;
    let template = environment.get_template(&name).map_err(bad)?;
    let facts = Facts { prices: vec![PriceRow::default()], ..Facts::default() };
    let known = serde_json::to_value(&facts).unwrap_or_default();
    let is_unknown = |fact: &String| {
        known.get(fact).is_none() && environment.globals().all(|(global, _)| global != fact)
    };
    if let Some(fact) = template.undeclared_variables(false).into_iter().filter(is_unknown).min() {
        return Err(WordingError::UnknownFact { name, fact });
    }
    template.render(Serde(&facts)).map(drop).map_err(bad)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_wording_passes_the_checks_that_an_owners_must() {
        for (name, text) in SOURCES.iter() {
            add(&mut environment(), name.clone(), text).unwrap();
        }
    }

    #[test]
    fn every_language_has_the_same_replies() {
        let [romanized, devanagari, english] =
            FILES.map(|(_, source)| templates(source).into_keys().collect::<Vec<_>>());
        // Meta has no templates in Nepali.
        let english: Vec<_> =
            english.into_iter().filter(|name| name != "notice_in_template").collect();
        assert_eq!(romanized, english);
        assert_eq!(devanagari, english);
    }
}
