//! WooCommerce's product export.
//!
//! A `simple` row is a whole product. A `variable` row has the name and the attributes, and its
//! `variation` rows, anywhere in the file, have the prices.

use std::collections::{HashMap, HashSet};

use super::builder::CatalogBuilder;
use super::columns::{Export, USUAL, titles};
use super::extras::Extras;
use super::header::{Column, Header};
use super::offer::{self, Combination, Offer};
use super::row::Row;
use super::sale::{Sale, SaleCalendar};
use super::stock::{self, StockLevel};
use super::table::Table;
use super::{CatalogError, Fact, Format, Product, Role, cells};
use crate::Currency;
use crate::text::{shorten, slug};

const MAX_ATTRIBUTES: usize = 50;

const EXPORT: Export = Export { name: "WooCommerce export", own_parts: &["meta:"], ..USUAL };

pub(super) const FORMAT: Format = Format {
    name: EXPORT.name,
    recognises: |header, _| {
        let own = ["Visibility in catalog", "Attribute 1 name", "Date sale price ends", "Parent"];
        let is_typed = header.has(&["Type"]) && header.has(&["Published"]);
        (header.has(&["Regular price"]) && (is_typed || header.has(&own)))
            || (is_typed && header.has(&own))
    },
    read,
};

struct Columns {
    id: Column,
    kind: Column,
    sku: Column,
    name: Column,
    published: Column,
    visibility: Column,
    descriptions: [Column; 2],
    categories: Column,
    images: Column,
    parent: Column,
    price: Column,
    sale_price: Column,
    sale_starts: Column,
    sale_ends: Column,
    in_stock: Column,
    stock: Column,
    backorders: Column,
    /// The name and the values of each attribute.
    attributes: Vec<(Column, Column)>,
    /// Whether each attribute is shown to customers.
    shown: Vec<Column>,
}

impl Columns {
    fn find(header: &Header, currency: &Currency) -> Result<Self, CatalogError> {
        let one = |name: &str| header.unique(&[name]);
        let (mut attributes, mut shown) = (Vec::new(), Vec::new());
        for n in 1..=MAX_ATTRIBUTES {
            let values = [format!("Attribute {n} value"), format!("Attribute {n} values")];
            if let Some(at) = header.unique(&[&values[0], &values[1]])? {
                attributes.push((one(&format!("Attribute {n} name"))?, Some(at)));
                shown.push(one(&format!("Attribute {n} visible"))?);
            }
        }
        let price = header.price_column(&["Regular price"], currency)?;
        Ok(Self {
            id: one("ID")?,
            kind: one("Type")?,
            sku: one("SKU")?,
            name: header.required(one("Name")?, "Name")?,
            published: one("Published")?,
            visibility: one("Visibility in catalog")?,
            descriptions: [one("Description")?, one("Short description")?],
            categories: one("Categories")?,
            images: one("Images")?,
            parent: one("Parent")?,
            price: header.required(price, "Regular price")?,
            sale_price: header.price_column(&["Sale price"], currency)?,
            sale_starts: one("Date sale price starts")?,
            sale_ends: one("Date sale price ends")?,
            in_stock: one("In stock?")?,
            stock: one("Stock")?,
            backorders: one("Backorders allowed?")?,
            attributes,
            shown,
        })
    }

    fn extras(
        &self,
        table: &Table,
        sales: &SaleCalendar,
        out: &mut CatalogBuilder,
    ) -> Result<Extras, CatalogError> {
        let attributes: Vec<_> =
            self.attributes.iter().flat_map(|&(name, values)| [name, values]).collect();
        let own: [(Role, &[Column]); _] = [
            (Role::Id, &[self.id, self.kind, self.parent]),
            (Role::Code, &[self.sku]),
            (Role::Name, &[self.name]),
            (Role::Status, &[self.published, self.visibility]),
            (Role::Description, &self.descriptions),
            (Role::Category, &[self.categories]),
            (Role::Photo, &[self.images]),
            (Role::Price, &[self.price]),
            (Role::SalePrice, &[self.sale_price]),
            (Role::SaleStarts, &[self.sale_starts]),
            (Role::SaleEnds, &[self.sale_ends]),
            (Role::InStock, &[self.in_stock]),
            (Role::Stock, &[self.stock, self.backorders]),
            (Role::Option, &attributes),
            (Role::Option, &self.shown),
        ];
        Extras::new(table, &EXPORT, &own, sales.options(), out)
    }

    /// The type is a list, such as `simple, downloadable, virtual`.
    fn is(&self, row: &Row, kind: &str) -> bool {
        row.cell(self.kind).split(',').any(|word| word.trim().eq_ignore_ascii_case(kind))
    }

    fn is_variation(&self, row: &Row) -> bool {
        self.is(row, "variation")
            || (row.cell(self.kind).is_empty() && !cells::is_blank(row.cell(self.parent)))
    }

    fn attributes<'a>(&self, row: &'a Row) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.attributes.iter().map(|&(name, values)| (row.cell(name), row.cell(values)))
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
    for (row, variations) in group_by_parent(rows, &columns, out) {
        let own_rows = variations.iter().copied().chain([row]);
        let Some(at) = out.add_product_or_skip(product(row, &variations, &columns), own_rows)
        else {
            continue;
        };
        out.add_photos(row.number, at, row.cell(columns.images));
        if columns.is(row, "virtual") {
            out.warn(row.number, "a virtual product is sold like any other, with delivery");
        }
        out.product(at).facts = extras.facts(&[row]);
        out.product(at).facts.extend(attribute_facts(row, &variations, &columns));
        if !variations.is_empty() {
            add_variations(row, &variations, at, &columns, &extras, sales, out)?;
            continue;
        }
        // A simple product's attributes describe it. They are not choices.
        match offer(row, row, vec![Combination::new()], &columns, &extras, sales) {
            Ok(offer) => out.add_offer(row.number, at, offer, &[])?,
            Err(reason) => out.skip(row.number, reason),
        }
    }
    Ok(())
}

/// Each product's row, with the variations that point to it by SKU or by `id:N`.
fn group_by_parent<'a>(
    rows: Vec<&'a Row>,
    columns: &Columns,
    out: &mut CatalogBuilder,
) -> Vec<(&'a Row, Vec<&'a Row>)> {
    let (variations, parents): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| columns.is_variation(row));
    let code = |row: &Row, column| cells::id(row.cell(column)).unwrap_or_default().to_lowercase();
    let mut by_reference: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, row) in parents.iter().enumerate() {
        for reference in [code(row, columns.sku), format!("id:{}", code(row, columns.id))] {
            let found = by_reference.entry(reference).or_default();
            // A row that is merely repeated is still one parent.
            if found.first().is_none_or(|&first| !parents[first].filled().eq(row.filled())) {
                found.push(at);
            }
        }
    }
    let mut groups: Vec<_> = parents.into_iter().map(|row| (row, Vec::new())).collect();
    for row in variations {
        let reference = code(row, columns.parent);
        let shown = shorten(row.cell(columns.parent), 40);
        let problem = match by_reference.get(&reference).map(Vec::as_slice) {
            _ if reference.is_empty() => "no parent; fill in the product's SKU".to_owned(),
            Some(&[at]) => {
                groups[at].1.push(row);
                continue;
            }
            Some(_) => format!("several products are {shown:?}; give each its own SKU"),
            None => format!("the parent {shown:?} is not in the file; export every product type"),
        };
        out.skip(row.number, problem);
    }
    groups
}

fn product(row: &Row, variations: &[&Row], columns: &Columns) -> Result<Product, String> {
    cells::check_published(row.cell(columns.published))?;
    let is_variable = columns.is(row, "variable");
    let refusals = [
        (row.cell(columns.visibility).eq_ignore_ascii_case("hidden"), "hidden from the catalogue"),
        (columns.is(row, "grouped"), "a grouped product; its members are sold one by one"),
        (columns.is(row, "external"), "an external product, which is sold on another site"),
        (is_variable && variations.is_empty(), "no variations; export them with the product"),
    ];
    if let Some((_, reason)) = refusals.into_iter().find(|(applies, _)| *applies) {
        return Err(reason.to_owned());
    }
    let kind = row.cell(columns.kind);
    if !(is_variable || kind.is_empty() || columns.is(row, "simple")) {
        return Err(format!("type {:?} is not sold; use simple or variable", shorten(kind, 40)));
    }
    let name = cells::optional(&row.cell(columns.name).replace("&amp;", "&"));
    let name = name.ok_or("no name; fill it in")?;
    let code = |column| cells::id(row.cell(column));
    let description = columns.descriptions.iter().map(|&at| row.cell(at)).find(|c| !c.is_empty());
    Ok(Product {
        id: code(columns.id).or_else(|| code(columns.sku)).unwrap_or_else(|| slug(&name)),
        name,
        // The exporter writes a line break as `\n`.
        description: cells::html_description(&description.unwrap_or("").replace("\\n", "\n")),
        category: values(row.cell(columns.categories)).first().and_then(|c| cells::category(c)),
        ..Product::default()
    })
}

/// The attributes that are shown to customers, and that they do not choose from.
fn attribute_facts(row: &Row, variations: &[&Row], columns: &Columns) -> Vec<Fact> {
    let choices =
        if variations.is_empty() { Vec::new() } else { choices(row, variations, columns) };
    let fact = |((name, cell), &shown): ((&str, &str), &Column)| {
        let is_told = cells::flag(row.cell(shown)) != Some(false)
            && !choices.iter().any(|(choice, _)| is_same(choice, name))
            && !titles::is_private(name)
            && !titles::may_change_price(name);
        let all = values(cell);
        cells::fact(name, &all.join(", "), all.len() == 1 && titles::identifies(name))
            .filter(|_| is_told)
    };
    columns.attributes(row).zip(&columns.shown).filter_map(fact).collect()
}

fn add_variations(
    parent: &Row,
    variations: &[&Row],
    at: usize,
    columns: &Columns,
    extras: &Extras,
    sales: &mut SaleCalendar,
    out: &mut CatalogBuilder,
) -> Result<(), CatalogError> {
    let choices = choices(parent, variations, columns);
    let mut rows = Vec::new();
    for row in variations {
        match cells::check_published(row.cell(columns.published)) {
            Ok(()) => rows.push((row, variation_values(row, parent, &choices, columns))),
            Err(reason) => out.skip(row.number, reason),
        }
    }
    // A row for "Red, XL" overrides one for "Red, any size", even if its own price is unreadable.
    rows.sort_by_key(|(_, picks)| picks.iter().filter(|pick| pick.is_none()).count());
    let mut taken = HashSet::new();
    for (row, picks) in rows {
        let options = choices.iter().zip(&picks).map(|((name, all), pick)| {
            (*name, pick.clone().map_or_else(|| all.clone(), |value| vec![value]))
        });
        let offer = offer::combinations(options).and_then(|mut combinations| {
            offer::check_count(taken.len())?;
            let is_open = picks.contains(&None);
            combinations.retain(|combination| taken.insert(combination.clone()) || !is_open);
            if combinations.is_empty() {
                return Err("other variations cover all of its options; remove it".to_owned());
            }
            offer(row, parent, combinations, columns, extras, sales)
        });
        match offer {
            Ok(offer) => {
                if offer.level.has_count && !has_own_count(row, columns) {
                    out.warn(parent.number, SHARED_STOCK);
                }
                let photos = out.add_photos(row.number, at, row.cell(columns.images));
                out.add_offer(row.number, at, offer, &photos)?;
            }
            Err(reason) => out.skip(row.number, reason),
        }
    }
    Ok(())
}

const SHARED_STOCK: &str = "one stock figure for the whole product: each variation is taken to \
                            have it; give each its own to count them apart";

/// The attributes that a customer chooses from, with the values that "any" stands for.
fn choices<'a>(
    parent: &'a Row,
    variations: &[&'a Row],
    columns: &Columns,
) -> Vec<(&'a str, Vec<String>)> {
    let mut named: Vec<&str> = Vec::new();
    for row in variations {
        for (name, _) in own_attributes(row, parent, columns) {
            if named.len() < MAX_ATTRIBUTES && !named.iter().any(|known| is_same(known, name)) {
                named.push(name);
            }
        }
    }
    let mut choices = Vec::new();
    for (name, cell) in columns.attributes(parent) {
        let all = values(cell);
        let is_size_list = all.len() > 1 && name.to_lowercase().contains("size");
        if is_size_list || named.iter().any(|known| is_same(known, name)) {
            named.retain(|known| !is_same(known, name));
            choices.push((name, all));
        }
    }
    choices.extend(named.into_iter().map(|name| (name, Vec::new())));
    choices
}

/// A value with no name beside it belongs to the parent's attribute in the same column.
fn own_attributes<'a>(row: &'a Row, parent: &'a Row, columns: &Columns) -> Vec<(&'a str, &'a str)> {
    let pairs = columns.attributes(row).zip(columns.attributes(parent));
    let named = pairs.map(|((name, value), (inherited, _))| {
        (if name.is_empty() && !value.is_empty() { inherited } else { name }, value)
    });
    named.filter(|(name, _)| !name.is_empty()).collect()
}

/// The variation's value for each choice, in the parent's spelling. `None` means any.
fn variation_values(
    row: &Row,
    parent: &Row,
    choices: &[(&str, Vec<String>)],
    columns: &Columns,
) -> Vec<Option<String>> {
    let own = own_attributes(row, parent, columns);
    let pick = |(name, all): &(&str, Vec<String>)| {
        let (_, value) = own.iter().find(|(own, _)| is_same(own, name))?;
        let value = cells::optional(&cells::code(value).replace("\\,", ","))?;
        Some(all.iter().find(|known| is_same(known, &value)).cloned().unwrap_or(value))
    };
    choices.iter().map(pick).collect()
}

fn is_same(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

/// Splits a list. Items are separated by commas, and `\,` is a comma inside one.
fn values(cell: &str) -> Vec<String> {
    let marked = cells::code(cell).replace("\\,", "\0");
    marked
        .split([',', '|'])
        .filter_map(|item| cells::optional(item.replace('\0', ",").trim()))
        .collect()
}

fn offer(
    row: &Row,
    parent: &Row,
    combinations: Vec<Combination>,
    columns: &Columns,
    extras: &Extras,
    sales: &mut SaleCalendar,
) -> Result<Offer, String> {
    let sale = Sale {
        price: row.cell(columns.sale_price),
        starts: row.cell(columns.sale_starts),
        ends: row.cell(columns.sale_ends),
    };
    Ok(Offer {
        sku: offer::sku(row.cell(columns.sku)),
        combinations,
        prices: extras.adjusted(sales.prices(row.cell(columns.price), sale)?, row, parent)?,
        level: level(row, parent, columns)?,
        facts: Vec::new(),
        empty_options: Vec::new(),
    })
}

fn has_own_count(row: &Row, columns: &Columns) -> bool {
    let count = row.cell(columns.stock);
    !cells::is_blank(count) && !is_same(count, "parent")
}

fn level(row: &Row, parent: &Row, columns: &Columns) -> Result<StockLevel, String> {
    let counted_row = [row, parent].into_iter().find(|row| has_own_count(row, columns));
    let backorders = counted_row.map_or("", |row| row.cell(columns.backorders));
    let sells_at_zero = is_same(backorders, "notify") || cells::flag(backorders) == Some(true);
    // In this column, 1 means yes, and is not a count.
    let in_stock = row.cell(columns.in_stock);
    let in_stock = cells::flag(in_stock).map_or(in_stock, |yes| if yes { "yes" } else { "no" });
    stock::level(counted_row.map_or("", |row| row.cell(columns.stock)), in_stock, sells_at_zero)
}
