//! Writes what a Shopify or WooCommerce shop lists publicly as a sheet in Shopify's export format.
//!
//! A linked shop is then stored, checked and reported on exactly as a file is.

use std::collections::HashMap;

use serde_json::Value;

use super::{MAX_VARIANTS_PER_PRODUCT, cells};
use crate::Currency;

const HEADER: &str = "Handle,Title,Body (HTML),Type,Option1 Name,Option1 Value,Option2 Name,\
    Option2 Value,Option3 Name,Option3 Value,Variant SKU,Variant Price,Variant Compare At Price,\
    Variant Inventory Tracker,Variant Inventory Qty,Variant Image,Image Src";
const OPTION_COLUMNS: usize = 3;

struct Listing {
    handle: String,
    title: String,
    description: String,
    category: String,
    option_names: Vec<String>,
    offers: Vec<Offer>,
    images: Vec<String>,
}

#[derive(Clone, Default)]
struct Offer {
    values: Vec<String>,
    sku: String,
    price: String,
    was: String,
    /// `None` for something in stock, of which the shop does not say how many.
    count: Option<u64>,
    image: String,
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn each(list: &Value, field: &str) -> Vec<String> {
    items(list).iter().map(|item| text(&item[field])).collect()
}

/// `products` are the items of a shop's `products.json`.
pub fn shopify_sheet(products: &[Value]) -> Vec<u8> {
    let offer = |variant: &Value| Offer {
        values: ["option1", "option2", "option3"].map(|name| text(&variant[name])).into(),
        sku: text(&variant["sku"]),
        price: text(&variant["price"]),
        was: text(&variant["compare_at_price"]),
        count: (variant["available"] == false).then_some(0),
        image: text(&variant["featured_image"]["src"]),
    };
    write(products.iter().map(|product| Listing {
        handle: text(product.get("handle").unwrap_or(&product["id"])),
        title: text(&product["title"]),
        description: text(&product["body_html"]),
        category: text(&product["product_type"]),
        option_names: each(&product["options"], "name"),
        offers: items(&product["variants"]).iter().map(offer).collect(),
        images: each(&product["images"], "src"),
    }))
}

/// The products and the variations of a shop's Store API. The error completes "the shop …".
pub fn woocommerce_sheet(
    products: &[Value],
    variations: &[Value],
    currency: &Currency,
) -> Result<Vec<u8>, String> {
    let mut codes = products.iter().filter_map(|it| it["prices"]["currency_code"].as_str());
    if let Some(other) = codes.find(|code| !code.eq_ignore_ascii_case(currency.code())) {
        return Err(format!("has its prices in {other:.3}, not in {currency}"));
    }
    let by_id: HashMap<_, _> = variations.iter().map(|it| (text(&it["id"]), it)).collect();
    let is_sold = |product: &&Value| {
        !matches!(product["type"].as_str(), Some("grouped" | "external" | "variation"))
    };
    Ok(write(products.iter().filter(is_sold).map(|product| {
        let listed = items(&product["variations"]);
        let option_names = listed.first().map_or(Vec::new(), |it| each(&it["attributes"], "name"));
        let offers_of = |listed: &Value| {
            let offer = woocommerce_offer(by_id.get(&text(&listed["id"]))?);
            let all = combinations(product, listed, &option_names).into_iter();
            Some(all.map(move |values| Offer { values, ..offer.clone() }))
        };
        let plain = |value| cells::html_description(&text(value));
        Listing {
            handle: text(&product["id"]),
            title: plain(&product["name"]),
            description: text(&product["short_description"]) + &text(&product["description"]),
            category: plain(&product["categories"][0]["name"]),
            offers: match listed {
                [] => vec![Offer { image: String::new(), ..woocommerce_offer(product) }],
                _ => listed.iter().filter_map(offers_of).flatten().collect(),
            },
            images: each(&product["images"], "src"),
            option_names,
        }
    })))
}

fn woocommerce_offer(item: &Value) -> Offer {
    let prices = &item["prices"];
    let places = prices["currency_minor_unit"].as_u64().unwrap_or(2).min(9) as u32;
    let amount = |minor: &Value| {
        let decimal = |minor| rust_decimal::Decimal::new(minor, places).normalize().to_string();
        text(minor).parse().map(decimal).unwrap_or_default()
    };
    let is_gone = item["is_in_stock"] == false || item["is_purchasable"] == false;
    Offer {
        sku: text(&item["sku"]),
        price: amount(&prices["price"]),
        was: amount(&prices["regular_price"]),
        count: if is_gone { Some(0) } else { item["low_stock_remaining"].as_u64() },
        image: text(&item["images"][0]["src"]),
        ..Offer::default()
    }
}

/// A variation names each value by its slug, and leaves it empty where any value will do.
fn combinations(product: &Value, variation: &Value, names: &[String]) -> Vec<Vec<String>> {
    let named = |list: &Value, name: &String| {
        items(list).iter().find(|it| it["name"] == **name).cloned().unwrap_or_default()
    };
    names.iter().fold(vec![Vec::new()], |so_far, name| {
        let slug = text(&named(&variation["attributes"], name)["value"]);
        let attribute = named(&product["attributes"], name);
        let terms =
            items(&attribute["terms"]).iter().filter(|it| slug.is_empty() || it["slug"] == slug);
        let mut values: Vec<_> =
            terms.map(|it| cells::html_description(&text(&it["name"]))).collect();
        if values.is_empty() {
            values.push(slug);
        }
        let longer = so_far.iter().flat_map(|start: &Vec<String>| {
            values.iter().map(move |value| [&start[..], std::slice::from_ref(value)].concat())
        });
        longer.take(MAX_VARIANTS_PER_PRODUCT).collect()
    })
}

/// Options past the last column share it.
fn in_columns(all: &[String]) -> [String; OPTION_COLUMNS] {
    std::array::from_fn(|at| match all.get(at..) {
        Some(rest) if at + 1 == OPTION_COLUMNS => rest.join(" / "),
        _ => all.get(at).cloned().unwrap_or_default(),
    })
}

fn write(listings: impl Iterator<Item = Listing>) -> Vec<u8> {
    let mut sheet = csv::Writer::from_writer(format!("\u{feff}{HEADER}\n").into_bytes());
    for listing in listings {
        for row in 0..listing.offers.len().max(listing.images.len()).max(1) {
            let once = |text: &String| if row == 0 { text.clone() } else { String::new() };
            let offer = listing.offers.get(row).cloned().unwrap_or_default();
            let mut cells = vec![listing.handle.clone()];
            cells.extend([&listing.title, &listing.description, &listing.category].map(once));
            for (name, value) in
                in_columns(&listing.option_names).iter().zip(in_columns(&offer.values))
            {
                cells.extend([once(name), value]);
            }
            let (tracker, count) =
                offer.count.map(|it| ("shopify".into(), it.to_string())).unwrap_or_default();
            cells.extend([offer.sku, offer.price, offer.was, tracker, count, offer.image]);
            cells.push(listing.images.get(row).cloned().unwrap_or_default());
            sheet.write_record(cells).expect("rows of one length fit in memory");
        }
    }
    sheet.into_inner().expect("memory takes every write")
}
