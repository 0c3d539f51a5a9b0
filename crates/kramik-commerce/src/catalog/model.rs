//! What a shop sells, whichever file it came from.

use serde::{Deserialize, Serialize};

use crate::Money;

/// Begins the location of a photo that was uploaded in the console. No sheet can name one.
pub const UPLOAD_PREFIX: &str = "upload:";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub products: Vec<Product>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Product {
    /// The file's handle or id, which survives a rename. Without one, the name's slug is used.
    pub id: String,
    pub name: String,
    /// Plain text.
    pub description: String,
    pub category: Option<String>,
    pub aliases: Vec<String>,
    /// What the file says of every variant alike.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    /// In display order, variants' own photos included.
    pub photos: Vec<Photo>,
    /// Never empty in a catalogue that was read from a file.
    pub variants: Vec<Variant>,
}

impl Product {
    /// Takes photos out and returns them. The variants keep those that are left.
    pub fn remove_photos(&mut self, is_unwanted: impl Fn(&Photo) -> bool) -> Vec<Photo> {
        let unwanted: Vec<_> = self.photos.iter().map(&is_unwanted).collect();
        for photos in self.variants.iter_mut().map(|variant| &mut variant.photos) {
            photos.retain(|&at| !unwanted[at]);
            photos
                .iter_mut()
                .for_each(|at| *at -= unwanted[..*at].iter().filter(|it| **it).count());
        }
        self.photos.extract_if(.., |photo| is_unwanted(photo)).collect()
    }
}

/// A cell that the shop can quote, such as a warranty. It is never a cost or a supplier.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// The column's title.
    pub name: String,
    pub value: String,
    /// Customers call the product by this value, as they do by its brand or its one model.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub identifies: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Photo {
    /// An http(s) URL, an upload, or a relative path that stays inside the shop's photo folder.
    pub location: String,
    pub alt: Option<String>,
}

impl Photo {
    pub fn is_url(&self) -> bool {
        is_url(&self.location)
    }
}

pub(super) fn is_url(text: &str) -> bool {
    ["http://", "https://"].iter().any(|scheme| {
        text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variant {
    pub sku: Option<String>,
    pub options: Vec<VariantOption>,
    /// Above zero.
    pub price: Money,
    /// The price before a sale. Always above `price`.
    pub was: Option<Money>,
    pub stock: Stock,
    /// This variant's own photos, as positions in [`Product::photos`].
    pub photos: Vec<usize>,
    /// What the file says of this variant and not of all the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Fact>,
    /// The options, other than colour and size, that only its siblings have a value for. They are
    /// in its key, which could otherwise be a sibling's former key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub empty_options: Vec<String>,
    /// Its key when a sheet's only options were colour and size, if it was sold then under another
    /// key than now. Variants that one row lists can share it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub former_key: Option<String>,
}

impl Variant {
    pub fn new(options: Vec<VariantOption>, price: Money, stock: Stock) -> Self {
        let (photos, facts, empty_options) = Default::default();
        Self {
            sku: None,
            options,
            price,
            was: None,
            stock,
            photos,
            facts,
            empty_options,
            former_key: None,
        }
    }

    /// Names the variant within its product, such as `color=black;size=l`. Orders and stock refer
    /// to this key, so it ignores row order, column order, letter case, price and SKU.
    pub fn key(&self) -> String {
        key(&self.options, &self.empty_options)
    }

    /// Whether a stored key, of now or of [`Self::former_key`]'s time, means this variant.
    pub fn answers_to(&self, key: &str) -> bool {
        self.former_key.as_deref() == Some(key) || self.key() == key
    }

    /// The option values, such as `Black L`. Empty if there are none.
    pub fn label(&self) -> String {
        self.options.iter().map(|option| option.value.as_str()).collect::<Vec<_>>().join(" ")
    }
}

pub(super) fn key(options: &[VariantOption], empty_options: &[String]) -> String {
    let escape = |text: &str| {
        text.to_lowercase().replace('%', "%25").replace(';', "%3b").replace('=', "%3d")
    };
    let pair = |option: &VariantOption| {
        let name = if option.is_colour() { "color" } else { &option.name };
        format!("{}={}", escape(name), escape(&option.value))
    };
    let empty = empty_options.iter().map(|name| format!("{}=", escape(name)));
    let mut pairs: Vec<_> = options.iter().map(pair).chain(empty).collect();
    pairs.sort();
    if pairs.is_empty() { "default".to_owned() } else { pairs.join(";") }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VariantOption {
    pub name: String,
    pub value: String,
}

impl VariantOption {
    pub fn is_colour(&self) -> bool {
        let names = ["color", "colour", "colors", "colours", "rang"];
        let is_name = |part: &str| names.iter().any(|name| part.trim().eq_ignore_ascii_case(name));
        self.name.split('/').any(is_name)
    }

    pub fn is_size(&self) -> bool {
        self.name.as_bytes().windows(4).any(|part| part.eq_ignore_ascii_case(b"size"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stock {
    /// The shop keeps no count, and sells without limit.
    Uncounted,
    Counted(u32),
    /// Counted, but still sold at zero.
    Backorder(u32),
    /// The shop keeps a count, but the file lacks it. The variant is offered but not promised.
    Unknown,
}

impl Stock {
    pub fn is_available(self) -> bool {
        self != Self::Counted(0)
    }

    pub fn count(self) -> Option<u32> {
        match self {
            Self::Counted(count) | Self::Backorder(count) => Some(count),
            Self::Uncounted | Self::Unknown => None,
        }
    }
}
