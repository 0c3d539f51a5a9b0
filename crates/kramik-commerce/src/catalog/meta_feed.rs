//! The product feed of Meta's Commerce Manager.
//!
//! Each row is a variant. Rows with one `item_group_id` are one product.

use std::collections::{HashMap, HashSet};

use super::builder::CatalogBuilder;
use super::columns::{Export, UNUSED, USUAL};
use super::extras::Extras;
use super::header::{Column, Header};
use super::offer::{self, Offer};
use super::row::Row;
use super::sale::{Sale, SaleCalendar};
use super::table::Table;
use super::{CatalogError, Format, Product, Role, cells, currency, stock};
use crate::Currency;
use crate::text::{shorten, slug};

/// Columns that feeds fill in for every item. They are options only where a product's rows differ,
/// and facts elsewhere.
const ATTRIBUTES: [(&str, &str); 5] = [
    ("Material", "material"),
    ("Pattern", "pattern"),
    ("Gender", "gender"),
    ("Age group", "age_group"),
    ("Variant", "additional_variant_attribute"),
];

const EXPORT: Export = Export {
    name: "Meta product feed",
    titles: &[(UNUSED, "tax, unit_price")],
    own_parts: &["unit_pric", "custom_"],
    ..USUAL
};

pub(super) const FORMAT: Format = Format {
    name: EXPORT.name,
    recognises: |header, _| {
        let is_listing = header.has(&["availability"]) && header.has(&["condition", "image_link"]);
        header.has(&["title"])
            && ((is_listing && header.has(&["id"]))
                || header.has(&["item_group_id", "sale_price_effective_date"]))
    },
    read,
};

struct Columns {
    id: Column,
    group: Column,
    title: Column,
    description: Column,
    category: [Column; 3],
    status: [Column; 2],
    price: Column,
    currency: Column,
    sale_price: Column,
    sale_period: Column,
    availability: Column,
    quantity: Column,
    colour: Column,
    size: Column,
    attributes: Vec<(&'static str, Column)>,
    link: Column,
    image: Column,
    more_images: Column,
}

impl Columns {
    fn find(header: &Header, currency: &Currency) -> Result<Self, CatalogError> {
        let one = |name| header.unique(&[name]);
        let attributes = ATTRIBUTES.iter().map(|&(name, title)| Ok((name, one(title)?)));
        Ok(Self {
            id: header.required(one("id")?, "id")?,
            group: one("item_group_id")?,
            title: one("title")?,
            description: one("description")?,
            category: [
                one("product_type")?,
                one("google_product_category")?,
                one("fb_product_category")?,
            ],
            status: [one("status")?, one("visibility")?],
            price: header.required(header.price_column(&["price"], currency)?, "price")?,
            currency: one("currency")?,
            sale_price: header.price_column(&["sale_price"], currency)?,
            sale_period: one("sale_price_effective_date")?,
            availability: one("availability")?,
            quantity: header.preferred(&[
                "quantity_to_sell_on_facebook",
                "inventory",
                "quantity",
                "stock",
            ])?,
            colour: header.unique(&["color", "colour"])?,
            size: one("size")?,
            attributes: attributes.collect::<Result<_, CatalogError>>()?,
            link: one("link")?,
            image: one("image_link")?,
            more_images: header.preferred(&["additional_image_link", "additional_image_links"])?,
        })
    }

    fn extras(
        &self,
        table: &Table,
        sales: &SaleCalendar,
        out: &mut CatalogBuilder,
    ) -> Result<Extras, CatalogError> {
        let attributes: Vec<_> = self.attributes.iter().map(|&(_, column)| column).collect();
        let own: [(Role, &[Column]); _] = [
            (Role::Code, &[self.id]),
            (Role::Id, &[self.group]),
            (Role::Name, &[self.title]),
            (Role::Description, &[self.description]),
            (Role::Category, &self.category),
            (Role::Status, &self.status),
            (Role::Price, &[self.price]),
            (Role::Currency, &[self.currency]),
            (Role::SalePrice, &[self.sale_price, self.sale_period]),
            (Role::InStock, &[self.availability]),
            (Role::Stock, &[self.quantity]),
            (Role::Color, &[self.colour]),
            (Role::Size, &[self.size]),
            (Role::Option, &attributes),
            (Role::Photo, &[self.image, self.more_images]),
        ];
        Extras::new(table, &EXPORT, &own, sales.options(), out)
    }
}

fn read(
    table: &Table,
    sales: &mut SaleCalendar,
    out: &mut CatalogBuilder,
) -> Result<(), CatalogError> {
    let columns = Columns::find(&table.header, sales.currency())?;
    let extras = columns.extras(table, sales, out)?;
    let rows = table.valid_rows(&[columns.price, columns.sale_price], out);
    for (id, rows) in groups(rows, &columns, out) {
        let Some(at) = out.add_product_or_skip(product(id, &rows, &columns), rows.iter().copied())
        else {
            continue;
        };
        let differs = |column| rows.iter().any(|row| row.cell(column) != rows[0].cell(column));
        let mut options = vec![("Color", columns.colour), ("Size", columns.size)];
        options.extend(columns.attributes.iter().filter(|&&(_, column)| differs(column)));
        let shared = columns.attributes.iter().filter(|&&(_, column)| !differs(column));
        let fact = |&(name, column)| {
            cells::fact(name, rows[0].cell(column), ["Material", "Pattern"].contains(&name))
        };
        out.product(at).facts =
            extras.facts(&rows).into_iter().chain(shared.filter_map(fact)).collect();
        for row in &rows {
            match offer(row, &options, &columns, &extras, sales) {
                Ok(offer) => {
                    let photos = photos(row, at, &columns, out);
                    out.add_offer(row.number, at, offer, &photos)?;
                }
                Err(reason) => out.skip(row.number, reason),
            }
        }
    }
    Ok(())
}

/// Each product's id and its rows, of which there is at least one.
fn groups<'a>(
    rows: Vec<&'a Row>,
    columns: &Columns,
    out: &mut CatalogBuilder,
) -> Vec<(String, Vec<&'a Row>)> {
    let mut groups: Vec<(String, Vec<&Row>)> = Vec::new();
    let mut by_group = HashMap::new();
    for row in rows {
        let code = |column| cells::id(row.cell(column));
        match (code(columns.group), code(columns.id)) {
            (Some(group), _) => {
                let at = *by_group.entry(group.to_lowercase()).or_insert(groups.len());
                if at == groups.len() {
                    groups.push((group, Vec::new()));
                }
                groups[at].1.push(row);
            }
            (None, Some(id)) => groups.push((id, vec![row])),
            (None, None) => out.skip(row.number, "no id; fill it in"),
        }
    }
    groups
}

fn product(id: String, rows: &[&Row], columns: &Columns) -> Result<Product, String> {
    let titles: Vec<_> =
        rows.iter().filter_map(|row| cells::optional(row.cell(columns.title))).collect();
    let first = |column| rows.iter().map(|row| row.cell(column)).find(|c| !cells::is_blank(c));
    Ok(Product {
        id,
        name: shared_name(&titles).ok_or("no title; fill it in")?,
        description: cells::html_description(first(columns.description).unwrap_or_default()),
        category: columns.category.into_iter().find_map(first).and_then(cells::category),
        ..Product::default()
    })
}

/// `Hoodie - Red` and `Hoodie - Blue` are a `Hoodie`: the words that every title has.
fn shared_name(titles: &[String]) -> Option<String> {
    let first = titles.first()?;
    let mut words: Vec<_> = first.split(' ').map(|word| (word, slug(word))).collect();
    let whole = words.len();
    for title in titles.iter().filter(|title| *title != first) {
        let present: HashSet<_> = title.split(' ').map(slug).collect();
        words.retain(|(_, key)| present.contains(key));
    }
    let name = words.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(" ");
    let name = name.trim_matches([' ', '-', '–', ',', '/', '|', ':']);
    Some(if words.len() == whole || name.is_empty() { first } else { name }.to_owned())
}

fn offer(
    row: &Row,
    options: &[(&str, Column)],
    columns: &Columns,
    extras: &Extras,
    sales: &mut SaleCalendar,
) -> Result<Offer, String> {
    columns.status.iter().try_for_each(|&column| cells::check_status(row.cell(column)))?;
    currency::check(row.cell(columns.currency), sales.currency())?;
    let price = row.cell(columns.sale_price);
    let period = row.cell(columns.sale_period);
    let (starts, ends) = match period.split('/').collect::<Vec<_>>()[..] {
        [starts, ends] => (starts.trim(), ends.trim()),
        _ if cells::is_blank(period) || cells::is_blank(price) => ("", ""),
        _ => {
            return Err(format!(
                "sale period {:?} is not two dates; write it like 2027-01-01/2027-01-31",
                shorten(period, 60)
            ));
        }
    };
    let values = |column| Vec::from_iter(cells::optional(row.cell(column)));
    Ok(Offer {
        sku: offer::sku(row.cell(columns.id)),
        combinations: offer::combinations(options.iter().map(|&(name, at)| (name, values(at))))?,
        prices: extras.adjusted(
            sales.prices(row.cell(columns.price), Sale { price, starts, ends })?,
            row,
            row,
        )?,
        level: stock::level(row.cell(columns.quantity), row.cell(columns.availability), false)?,
        facts: Vec::new(),
        empty_options: Vec::new(),
    })
}

fn photos(row: &Row, at: usize, columns: &Columns, out: &mut CatalogBuilder) -> Vec<usize> {
    let (mut image, link) = (row.cell(columns.image), row.cell(columns.link));
    if cells::has_image_extension(link) && !cells::has_image_extension(image) {
        out.warn(row.number, "`link` and `image_link` look swapped, so `link` is the photo");
        image = link;
    }
    let mut photos = Vec::from_iter(out.add_photo(row.number, at, image, ""));
    photos.extend(out.add_photos(row.number, at, row.cell(columns.more_images)));
    photos
}
