//! The sheet that an owner types: a row for each variant, with at least a name and a price.
//! Lists copied from Daraz have the same shape under other titles.

use std::collections::HashMap;

use super::builder::CatalogBuilder;
use super::header::{Column, Header};
use super::offer::{self, Offer};
use super::row::Row;
use super::sale::{Sale, SaleCalendar};
use super::table::Table;
use super::{CatalogError, Format, Product, cells, currency, number, stock};
use crate::text::{shorten, slug};
use crate::{Currency, Money};

const NAME: &[&str] = &[
    "name",
    "product name",
    "item name",
    "title",
    "product title",
    "product",
    "products",
    "item",
    "items",
    "particulars",
    "naam",
    "saman",
    "नाम",
    "सामान",
    "सामानको नाम",
];
const PRICE: &[&str] = &[
    "price",
    "prices",
    "rate",
    "selling price",
    "current price",
    "unit price",
    "retail price",
    "sp",
    "mulya",
    "मूल्य",
    "मुल्य",
    "दर",
    "रेट",
];
const SALE_PRICE: &[&str] =
    &["sale price", "sales price", "offer price", "discounted price", "special price", "new price"];
const SALE_STARTS: &[&str] =
    &["sale starts", "sale start", "sale start date", "special price start", "special from date"];
const SALE_ENDS: &[&str] =
    &["sale ends", "sale end", "sale end date", "special price end", "special to date"];
const CURRENCY: &[&str] = &["currency", "currency code"];
const LIST_PRICE: &[&str] = &["mrp", "regular price", "list price", "marked price"];
const WAS: &[&str] =
    &["was", "was price", "old price", "original price", "compare at price", "पुरानो मूल्य"];
const ID: &[&str] = &["id", "product id", "item id", "handle"];
const SKU: &[&str] = &["sku", "seller sku", "code", "product code", "item code"];
const SIZE: &[&str] = &["size", "sizes", "available sizes", "साइज"];
const COLOUR: &[&str] =
    &["color", "colour", "colors", "colours", "color family", "rang", "रङ", "रंग", "रङ्ग"];
const STOCK: &[&str] = &[
    "stock",
    "qty",
    "quantity",
    "stock qty",
    "stock quantity",
    "available qty",
    "qty in stock",
    "inventory",
    "स्टक",
    "मौज्दात",
    "संख्या",
    "परिमाण",
];
const IN_STOCK: &[&str] = &["in stock", "available", "availability", "stock status"];
const IMAGES: &[&str] = &[
    "images",
    "image",
    "photos",
    "photo",
    "picture",
    "pictures",
    "pic",
    "img",
    "product image",
    "product images",
    "main image",
    "image url",
    "image urls",
    "photo url",
    "image link",
    "photo link",
    "फोटो",
];
const ALIASES: &[&str] = &["aliases", "alias", "nicknames", "nickname", "other names"];
const CATEGORY: &[&str] = &["category", "categories", "type", "वर्ग"];
const DESCRIPTION: &[&str] = &["description", "details", "desc", "विवरण"];

/// An owner's status column can hold anything, so only these words take a row off sale.
const OFF_SALE: &[&str] = &[
    "inactive",
    "draft",
    "archived",
    "deleted",
    "hidden",
    "discontinued",
    "sold-out",
    "out-of-stock",
];
const MAX_ALIASES: usize = 20;

pub(super) const FORMAT: Format = Format {
    name: "plain sheet",
    recognises: |header| {
        header.has(NAME) && [PRICE, SALE_PRICE, LIST_PRICE].iter().any(|names| header.has(names))
    },
    read,
};

struct Columns {
    id: Column,
    name: Column,
    /// Sale price, price, list price and old price. The customer pays the first that a row fills
    /// in, but never the old price. The next one filled in is shown as the earlier price.
    prices: [Column; 4],
    sale_dates: [Column; 2],
    currency: Column,
    status: Column,
    sku: Column,
    size: Column,
    colour: Column,
    stock: Column,
    in_stock: Column,
    images: Vec<Column>,
    aliases: Column,
    category: Column,
    description: Column,
}

impl Columns {
    fn find(header: &Header, currency: &Currency) -> Result<Self, CatalogError> {
        let amounts = |names| header.price_column(names, currency);
        Ok(Self {
            id: header.preferred(ID)?,
            name: header.preferred(NAME)?,
            prices: [amounts(SALE_PRICE)?, amounts(PRICE)?, amounts(LIST_PRICE)?, amounts(WAS)?],
            sale_dates: [header.unique(SALE_STARTS)?, header.unique(SALE_ENDS)?],
            currency: header.unique(CURRENCY)?,
            status: header.preferred(&["status"])?,
            sku: header.preferred(SKU)?,
            size: header.unique(SIZE)?,
            colour: header.unique(COLOUR)?,
            stock: header.unique(STOCK)?,
            in_stock: header.preferred(IN_STOCK)?,
            images: header.numbered(IMAGES),
            aliases: header.preferred(ALIASES)?,
            category: header.preferred(CATEGORY)?,
            description: header.preferred(DESCRIPTION)?,
        })
    }

    fn unread<'a>(&self, header: &'a Header) -> Vec<&'a str> {
        let naming = [self.id, self.name, self.sku, self.aliases, self.category, self.description];
        let selling =
            [self.size, self.colour, self.stock, self.in_stock, self.currency, self.status];
        let read = [&naming[..], &selling, &self.prices, &self.sale_dates, &self.images].concat();
        let is_read = |at| read.contains(&Some(at));
        let titles = header.titles.iter().enumerate();
        titles
            .filter(|(at, title)| !is_read(*at) && !title.is_empty())
            .map(|(_, title)| title.as_str())
            .collect()
    }
}

fn read(
    table: &Table,
    sales: &mut SaleCalendar,
    out: &mut CatalogBuilder,
) -> Result<(), CatalogError> {
    let columns = Columns::find(&table.header, sales.currency())?;
    let unread = columns.unread(&table.header);
    if !unread.is_empty() {
        out.warn(
            table.header.row,
            format!("these columns are not read: {}", shorten(&unread.join(", "), 300)),
        );
    }
    let mut by_name = HashMap::new();
    for row in &table.rows {
        let read =
            columns.prices.iter().try_for_each(|&price| table.check(row, price)).and_then(|()| {
                let offer = offer(row, &columns, sales)?;
                Ok((product_of(row, &columns, &mut by_name, out)?, offer))
            });
        match read {
            Ok((at, offer)) => add_row(row, &columns, at, offer, out)?,
            Err(reason) => out.skip(row.number, reason),
        }
    }
    Ok(())
}

/// Finds the row's product by id, or else by name, and adds it if it is new.
fn product_of(
    row: &Row,
    columns: &Columns,
    by_name: &mut HashMap<String, usize>,
    out: &mut CatalogBuilder,
) -> Result<usize, String> {
    let id = cells::id(row.cell(columns.id));
    let name = cells::optional(row.cell(columns.name));
    let name_key = name.as_deref().map(str::to_lowercase);
    let known = match &id {
        Some(id) => out.find(id),
        None => name_key.as_ref().and_then(|key| by_name.get(key).copied()),
    };
    if let Some(at) = known {
        let first_name = out.product(at).name.clone();
        if name_key.is_some_and(|key| key != first_name.to_lowercase()) {
            out.warn(
                row.number,
                format!("this row has the id of {first_name:?}, and is sold under that name"),
            );
        }
        return Ok(at);
    }
    let name = name.ok_or("no name; repeat the product's name on each of its rows")?;
    let id = id.unwrap_or_else(|| id_from_name(&name, out));
    let at = out.add_product(Product { id, name, ..Product::default() })?;
    by_name.entry(name_key.unwrap_or_default()).or_insert(at);
    Ok(at)
}

/// `Tee` and `Tee+` have one slug, so the second keeps its whole name as its id.
fn id_from_name(name: &str, out: &CatalogBuilder) -> String {
    let candidates = [slug(name), name.to_lowercase()];
    let free = candidates.into_iter().find(|id| !id.is_empty() && out.find(id).is_none());
    free.unwrap_or_else(|| format!("name:{}", name.to_lowercase()))
}

fn add_row(
    row: &Row,
    columns: &Columns,
    at: usize,
    offer: Offer,
    out: &mut CatalogBuilder,
) -> Result<(), CatalogError> {
    let product = out.product(at);
    if product.description.is_empty() && !cells::is_blank(row.cell(columns.description)) {
        product.description = cells::description(row.cell(columns.description));
    }
    product.category =
        product.category.take().or_else(|| cells::optional(row.cell(columns.category)));
    let mut is_over_limit = false;
    for alias in cells::list(row.cell(columns.aliases)) {
        if product.aliases.contains(&alias) {
            continue;
        }
        is_over_limit |= product.aliases.len() == MAX_ALIASES;
        product.aliases.extend((!is_over_limit).then_some(alias));
    }
    if is_over_limit {
        out.warn(row.number, format!("only {MAX_ALIASES} aliases of a product are used"));
    }
    let cells = columns.images.iter().map(|&column| row.cell(column));
    let photos: Vec<_> = cells.flat_map(|cell| out.add_photos(row.number, at, cell)).collect();
    // A row of several colours does not say which photo shows which.
    let is_one_colour = cells::list(row.cell(columns.colour)).len() <= 1;
    out.add_offer(row.number, at, offer, if is_one_colour { &photos } else { &[] })
}

/// A row sells each colour that it lists in each size that it lists.
fn offer(row: &Row, columns: &Columns, sales: &mut SaleCalendar) -> Result<Offer, String> {
    let status = row.cell(columns.status);
    if OFF_SALE.contains(&slug(status).as_str()) {
        cells::check_status(status)?;
    }
    currency::check(row.cell(columns.currency), sales.currency())?;
    let options =
        [("Color", cells::list(row.cell(columns.colour))), ("Size", sizes(row.cell(columns.size)))];
    Ok(Offer {
        sku: offer::sku(row.cell(columns.sku)),
        prices: prices(row, columns, sales)?,
        level: stock::level(row.cell(columns.stock), row.cell(columns.in_stock), false)?,
        combinations: offer::combinations(options)?,
    })
}

/// `S/M/L` and `S M L` are lists, while `Free Size` and `1/2 kg` are single sizes.
fn sizes(cell: &str) -> Vec<String> {
    let is_size = |part: &&str| {
        let letters = part.trim_start_matches(|c: char| c.is_ascii_digit()).to_lowercase();
        (part.len() == 2 && letters.is_empty())
            || ["s", "m", "l"].contains(&letters.trim_start_matches('x'))
    };
    let split = |item: String| {
        let parts: Vec<_> = item.split(['/', ' ']).filter(|part| !part.is_empty()).collect();
        let is_number = |part: &&str| part.bytes().all(|b| b.is_ascii_digit());
        let is_one_kind = parts.iter().all(is_number) || !parts.iter().any(is_number);
        if is_one_kind && parts.iter().all(is_size) {
            parts.into_iter().map(str::to_owned).collect()
        } else {
            vec![item]
        }
    };
    cells::list(cell).into_iter().flat_map(split).collect()
}

fn prices(
    row: &Row,
    columns: &Columns,
    sales: &mut SaleCalendar,
) -> Result<(Money, Option<Money>), String> {
    let [sale, usual, list, old] = columns.prices.map(|column| row.cell(column));
    let [starts, ends] = columns.sale_dates.map(|column| row.cell(column));
    let is_on_sale = sales.current(Sale { price: sale, starts, ends })?.is_some();
    let currency = sales.currency();
    // A list price stands in for the price only in a sheet that has no price column.
    let usual = if columns.prices[1].is_some() { usual } else { list };
    let (pays, earlier) =
        if is_on_sale { (sale, [usual, list, old]) } else { (usual, [old, list, ""]) };
    let was = earlier.into_iter().find(|cell| !cells::is_blank(cell));
    Ok((
        number::parse_price(pays, currency)?,
        was.map(|was| number::parse_amount("old price", was, currency)).transpose()?,
    ))
}
