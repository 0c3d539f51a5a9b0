//! Reads the word lists in `data/lexicon`. The top of `neutral.toml` describes their layout.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::meaning::Meaning;
use super::{Language, OrderRole, from_name};

const SOURCES: [(Option<Language>, &str); 4] = [
    (None, include_str!("../../data/lexicon/neutral.toml")),
    (Some(Language::English), include_str!("../../data/lexicon/english.toml")),
    (Some(Language::Romanized), include_str!("../../data/lexicon/romanized.toml")),
    (Some(Language::Devanagari), include_str!("../../data/lexicon/devanagari.toml")),
];

/// Comma-separated phrases by key.
type Section = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    #[serde(skip)]
    pub language: Option<Language>,
    pub endings: String,
    pub narrative: String,
    pub given_names: String,
    pub surnames: String,
    pub containers: String,
    pub units: Section,
    pub kinds: Section,
    pub particles: Section,
    pub verb_endings: Section,
    intents: Section,
    roles: Section,
    cues: Section,
    views: Section,
    materials: Section,
    colours: Section,
    sizes: Section,
    goods: Section,
    order_roles: Section,
}

/// Phrases that share a meaning, an order role or both.
pub(super) struct List<'a> {
    pub meaning: Option<Meaning>,
    pub order_role: Option<OrderRole>,
    pub phrases: &'a str,
}

static FILES: LazyLock<[File; 4]> = LazyLock::new(|| {
    SOURCES.map(|(language, source)| File {
        language,
        ..toml::from_str(source).expect("the word lists are built in and tested")
    })
});

pub(super) fn files() -> &'static [File; 4] {
    &FILES
}

pub(super) fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

impl File {
    /// The file's lists in the order of their meanings, which settles a clash of spellings.
    pub fn lists(&self) -> Vec<List<'_>> {
        type Parse = fn(String) -> Meaning;
        let sections: [(&Section, Parse); 8] = [
            (&self.intents, |name| Meaning::Intent(from_name(&name).expect("a known intent"))),
            (&self.roles, |name| Meaning::Role(from_name(&name).expect("a known role"))),
            (&self.cues, Meaning::Cue),
            (&self.views, Meaning::View),
            (&self.materials, Meaning::Material),
            (&self.colours, Meaning::Colour),
            (&self.sizes, Meaning::Size),
            (&self.goods, Meaning::Goods),
        ];
        let order_role = |name: &str| OrderRole::named(name).expect("a known order role");
        let mut lists = Vec::new();
        for (section, parse) in sections {
            for (key, phrases) in section {
                let (name, role) = key
                    .split_once(" +")
                    .map_or((&**key, None), |(name, role)| (name, Some(order_role(role))));
                let meaning = parse(name.to_owned());
                let order_role = role.or(meaning.default_order_role());
                lists.push(List { meaning: Some(meaning), order_role, phrases });
            }
        }
        lists.sort_by(|a, b| a.meaning.cmp(&b.meaning));
        lists.extend(self.order_roles.iter().map(|(name, phrases)| List {
            meaning: None,
            order_role: Some(order_role(name)),
            phrases,
        }));
        lists
    }
}
