//! Reads a language model's answer, and checks it against the list and the catalogue.

use std::collections::BTreeMap;

use kramik_commerce::catalog::{Product, VariantOption};
use kramik_commerce::text::single_spaced;
use serde::Deserialize;
use serde_json::Value;

use super::listing::Listing;
use crate::dialogue::Quote;
use crate::{Intent, Shop};

const MAX_QUANTITY: u32 = 999;

/// Why a model's answer is not used. The rules' own turn is taken in its place. No variant holds
/// the model's words, so none can reach a log.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RejectedAnswer {
    #[error("the model's answer is not the JSON object that was asked for")]
    Malformed,
    #[error("the model could not read the message either")]
    NoReading,
    #[error("the model gave an intent that it was not offered")]
    UnknownIntent,
    #[error("the model picked no listed product")]
    UnknownProduct,
    #[error("the model picked an option that the product does not have")]
    UnknownOption,
    #[error("the model picked no listed fact, or one about another product")]
    UnknownFact,
    #[error("the model gave a quantity that is not from 1 to {MAX_QUANTITY}")]
    BadQuantity,
    #[error("the model's reading does not settle what the rules left open")]
    SettlesNothing,
}

/// The answer as the model wrote it. Models write numbers as `2` and as `"2"`.
#[derive(Deserialize)]
struct Written {
    intent: String,
    #[serde(default)]
    product: Value,
    options: Option<BTreeMap<String, Value>>,
    #[serde(default)]
    quantity: Value,
    #[serde(default)]
    fact: Value,
}

/// A reading in which everything is the catalogue's or the owner's.
pub(super) enum Checked<'a> {
    Fact(&'a Quote),
    Question(Intent, Option<Goods<'a>>),
    Order(Goods<'a>),
}

pub(super) struct Goods<'a> {
    pub product: &'a Product,
    pub options: Vec<&'a VariantOption>,
    pub quantity: Option<u32>,
}

/// Whether an answer has the form that the instructions ask for.
pub fn check_form(answer: &str) -> Result<(), RejectedAnswer> {
    parse(answer).map(drop)
}

/// Finds the object among the code fences, remarks and spoken reasoning that models put round it.
fn parse(answer: &str) -> Result<Written, RejectedAnswer> {
    let answer = answer.rsplit_once("</think>").map_or(answer, |(_, after)| after);
    let object = || answer.get(answer.find('{')?..=answer.rfind('}')?);
    object().and_then(|json| serde_json::from_str(json).ok()).ok_or(RejectedAnswer::Malformed)
}

pub(super) fn check<'a>(
    answer: &str,
    listing: &'a Listing,
    shop: &'a Shop,
) -> Result<Checked<'a>, RejectedAnswer> {
    let written = parse(answer)?;
    let name = written.intent.trim().to_lowercase();
    if name == "none" {
        return Err(RejectedAnswer::NoReading);
    }
    let goods = goods(&written, listing, shop)?;
    let intent = match name.as_str() {
        "order" => return goods.map(Checked::Order).ok_or(RejectedAnswer::UnknownProduct),
        "fact" => {
            let is_about_goods = |quote: &&Quote| match (&quote.product, &goods) {
                (Some(id), Some(goods)) => *id == goods.product.id,
                _ => true,
            };
            let quote = picked(&written.fact, &listing.facts).filter(is_about_goods);
            return quote.map(Checked::Fact).ok_or(RejectedAnswer::UnknownFact);
        }
        "price" => Intent::Price,
        "availability" => Intent::Availability,
        "photo" => Intent::Photo,
        "size_chart" => Intent::SizeChart,
        "browse" if goods.is_some() => Intent::Availability,
        "browse" => Intent::Browse,
        "discount" => Intent::Discount,
        "delivery" => Intent::Delivery,
        "payment" => Intent::Payment,
        _ => return Err(RejectedAnswer::UnknownIntent),
    };
    if goods.is_none() && (intent.is_about_product() || intent == Intent::SizeChart) {
        return Err(RejectedAnswer::UnknownProduct);
    }
    Ok(Checked::Question(intent, goods))
}

fn goods<'a>(
    written: &Written,
    listing: &Listing,
    shop: &'a Shop,
) -> Result<Option<Goods<'a>>, RejectedAnswer> {
    if text(&written.product).is_none() {
        return Ok(None);
    }
    let product = picked(&written.product, &listing.products).and_then(|id| shop.product(id));
    let product = product.ok_or(RejectedAnswer::UnknownProduct)?;
    let mut options: Vec<&VariantOption> = Vec::new();
    for (name, value) in written.options.iter().flatten() {
        let Some(value) = text(value) else { continue };
        let is_new = |found: &&VariantOption| options.iter().all(|it| it.name != found.name);
        let found = option(product, name, &value).filter(is_new);
        options.push(found.ok_or(RejectedAnswer::UnknownOption)?);
    }
    let count = |text: String| {
        let count = text.parse().ok().filter(|count| (1..=MAX_QUANTITY).contains(count));
        count.ok_or(RejectedAnswer::BadQuantity)
    };
    let quantity = text(&written.quantity).map(count).transpose()?;
    Ok(Some(Goods { product, options, quantity }))
}

/// The option as the catalogue spells it. Letter case counts only where it tells two values apart.
fn option<'a>(product: &'a Product, name: &str, value: &str) -> Option<&'a VariantOption> {
    let plain = |text: &str| single_spaced(text).to_lowercase();
    let given = VariantOption { name: plain(name), value: plain(value) };
    let is_named = |it: &&VariantOption| {
        plain(&it.name) == given.name || (it.is_colour() && given.is_colour())
    };
    let all = product.variants.iter().flat_map(|variant| &variant.options).filter(is_named);
    all.filter(|it| plain(&it.value) == given.value).min_by_key(|it| it.value != value)
}

/// `None` for a field that was left empty.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

fn picked<'a, T>(number: &Value, listed: &'a [T]) -> Option<&'a T> {
    listed.get(text(number)?.parse::<usize>().ok()?.checked_sub(1)?)
}
