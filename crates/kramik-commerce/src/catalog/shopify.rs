//! Shopify's product export, with its older and its newer column titles.
//!
//! A product is all the rows with one handle. Only one of them has the title, the option names
//! and the published flag; the others are further variants or further images.

use std::collections::HashMap;

use super::builder::CatalogBuilder;
use super::cells::check_length;
use super::columns::{Export, Meaning, UNUSED, USUAL};
use super::extras::Extras;
use super::header::{Column, Header};
use super::row::Row;
use super::sale::SaleCalendar;
use super::table::Table;
use super::{CatalogError, Format, Product, Role, Stock, Variant, VariantOption, cells, number};
use crate::Currency;
use crate::text::single_spaced;

const HANDLE: &[&str] = &["Handle", "URL handle"];

const EXPORT: Export = Export {
    name: "Shopify export",
    titles: &[(Meaning::Is(Role::Brand), "Vendor"), (UNUSED, "Charge tax, Variant Tax Code")],
    // A title with a slash is for one market or sales channel, as `Price / International` is.
    own_parts: &["/", "metafield", "unit price "],
    ..USUAL
};

pub(super) const FORMAT: Format = Format {
    name: EXPORT.name,
    recognises: |header, _| {
        header.has(&["Variant Price", "Option1 Value", "URL handle"])
            || (header.has(HANDLE) && header.has(&["Image Src", "Product image URL", "Vendor"]))
    },
    read,
};

struct Columns {
    handle: Column,
    title: Column,
    description: Column,
    category: Column,
    published: Column,
    status: Column,
    /// The name and the value of each option.
    options: Vec<(Column, Column)>,
    sku: Column,
    price: Column,
    was: Column,
    tracker: Column,
    quantity: Column,
    policy: Column,
    image: Column,
    image_position: Column,
    image_alt: Column,
    variant_image: Column,
}

impl Columns {
    fn find(header: &Header, currency: &Currency) -> Result<Self, CatalogError> {
        let option = |n| {
            Ok((
                header.unique(&[&format!("Option{n} Name")])?,
                header.unique(&[&format!("Option{n} Value")])?,
            ))
        };
        Ok(Self {
            handle: header.required(header.unique(HANDLE)?, "Handle")?,
            title: header.required(header.unique(&["Title"])?, "Title")?,
            description: header.preferred(&["Body (HTML)", "Body HTML", "Description"])?,
            category: header.preferred(&["Type"])?,
            published: header.unique(&["Published", "Published on online store"])?,
            status: header.unique(&["Status"])?,
            options: (1..=3).map(option).collect::<Result<_, _>>()?,
            sku: header.preferred(&["Variant SKU", "SKU"])?,
            price: header.required(
                header.price_column(&["Variant Price", "Price"], currency)?,
                "Variant Price",
            )?,
            was: header
                .price_column(&["Variant Compare At Price", "Compare-at price"], currency)?,
            tracker: header.unique(&["Variant Inventory Tracker", "Inventory tracker"])?,
            quantity: header.unique(&["Variant Inventory Qty", "Inventory quantity"])?,
            policy: header
                .unique(&["Variant Inventory Policy", "Continue selling when out of stock"])?,
            image: header.preferred(&["Image Src", "Product image URL"])?,
            image_position: header.preferred(&["Image Position"])?,
            image_alt: header.preferred(&["Image Alt Text"])?,
            variant_image: header.preferred(&["Variant Image", "Variant image URL"])?,
        })
    }

    fn extras(
        &self,
        table: &Table,
        sales: &SaleCalendar,
        out: &mut CatalogBuilder,
    ) -> Result<Extras, CatalogError> {
        let options: Vec<_> =
            self.options.iter().flat_map(|&(name, value)| [name, value]).collect();
        let own: [(Role, &[Column]); _] = [
            (Role::Id, &[self.handle]),
            (Role::Name, &[self.title]),
            (Role::Description, &[self.description]),
            (Role::Category, &[self.category]),
            (Role::Status, &[self.published, self.status]),
            (Role::Option, &options),
            (Role::Code, &[self.sku]),
            (Role::Price, &[self.price]),
            (Role::Was, &[self.was]),
            (Role::Stock, &[self.tracker, self.quantity, self.policy]),
            (Role::Photo, &[self.image, self.image_position, self.image_alt, self.variant_image]),
        ];
        Extras::new(table, &EXPORT, &own, sales.options(), out)
    }

    fn is_variant(&self, row: &Row) -> bool {
        !cells::is_blank(row.cell(self.price))
            || self.options.iter().any(|&(_, value)| !cells::is_blank(row.cell(value)))
    }
}

fn read(
    table: &Table,
    sales: &mut SaleCalendar,
    out: &mut CatalogBuilder,
) -> Result<(), CatalogError> {
    let columns = Columns::find(&table.header, sales.currency())?;
    let extras = columns.extras(table, sales, out)?;
    if columns.quantity.is_none()
        && table.rows.iter().any(|row| !cells::is_blank(row.cell(columns.tracker)))
    {
        out.warn(
            table.header.row,
            "the export has no quantity column, so tracked stock is unknown and is not promised",
        );
    }
    for rows in group_by_handle(table, &columns, out) {
        let first =
            rows.iter().find(|row| !cells::is_blank(row.cell(columns.title))).unwrap_or(&rows[0]);
        let Some(at) = out.add_product_or_skip(product(first, &columns), rows.iter().copied())
        else {
            continue;
        };
        out.product(at).facts = extras.facts(&rows);
        let mut by_position = rows.clone();
        by_position.sort_by_cached_key(|row| {
            number::parse_count(row.cell(columns.image_position)).unwrap_or(u32::MAX)
        });
        for row in by_position {
            out.add_photo(row.number, at, row.cell(columns.image), row.cell(columns.image_alt));
        }
        if !rows.iter().any(|row| columns.is_variant(row)) {
            out.skip(first.number, "no price; fill it in");
        }
        for row in rows.iter().filter(|row| columns.is_variant(row)) {
            match variant(row, first, &columns, &extras, sales.currency()) {
                Ok(mut variant) => {
                    variant.photos.extend(out.add_photo(
                        row.number,
                        at,
                        row.cell(columns.variant_image),
                        "",
                    ));
                    out.add_variant(row.number, at, variant)?;
                }
                Err(reason) => out.skip(row.number, reason),
            }
        }
    }
    Ok(())
}

/// Groups are in the file's order and never empty. A sorted sheet can scatter a handle's rows.
fn group_by_handle<'a>(
    table: &'a Table,
    columns: &Columns,
    out: &mut CatalogBuilder,
) -> Vec<Vec<&'a Row>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    let mut by_handle = HashMap::new();
    for row in table.valid_rows(&[columns.price], out) {
        let handle = cells::code(row.cell(columns.handle)).to_lowercase();
        if handle.is_empty() {
            out.skip(row.number, "no handle; fill in the product's handle");
        } else {
            let group = *by_handle.entry(handle).or_insert(groups.len());
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(row);
        }
    }
    groups
}

fn product(row: &Row, columns: &Columns) -> Result<Product, String> {
    let name = cells::optional(row.cell(columns.title))
        .ok_or("no row with this handle has a title; fill it in")?;
    cells::check_published(row.cell(columns.published))?;
    cells::check_status(row.cell(columns.status))?;
    Ok(Product {
        id: cells::code(row.cell(columns.handle)).to_owned(),
        name,
        description: cells::html_description(row.cell(columns.description)),
        category: cells::optional(row.cell(columns.category)),
        ..Product::default()
    })
}

fn variant(
    row: &Row,
    first: &Row,
    columns: &Columns,
    extras: &Extras,
    currency: &Currency,
) -> Result<Variant, String> {
    let mut options = Vec::new();
    for (n, &(name, value)) in columns.options.iter().enumerate() {
        let Some(value) = cells::optional(row.cell(value)) else { continue };
        // An option that is called `Title` can hold real values; only this value means none.
        if !value.eq_ignore_ascii_case("Default Title") {
            check_length("option", &value)?;
            check_length("option", first.cell(name))?;
            let name =
                cells::optional(first.cell(name)).unwrap_or_else(|| format!("Option{}", n + 1));
            options.push(VariantOption { name, value });
        }
    }
    let was = cells::optional(row.cell(columns.was));
    let price = number::parse_price(&single_spaced(row.cell(columns.price)), currency)?;
    let was =
        was.map(|was| number::parse_amount("compare-at price", &was, currency)).transpose()?;
    let (price, was) = extras.adjusted((price, was), row, first)?;
    Ok(Variant {
        sku: cells::optional(cells::code(row.cell(columns.sku))),
        options,
        price,
        was,
        stock: stock(row, columns)?,
        photos: Vec::new(),
        facts: Vec::new(),
        empty_options: Vec::new(),
        former_key: None,
    })
}

fn stock(row: &Row, columns: &Columns) -> Result<Stock, String> {
    // Shopify writes a quantity even where it tracks nothing, and then the figure means nothing.
    let is_tracked = match columns.tracker {
        Some(_) => !cells::is_blank(row.cell(columns.tracker)),
        None => !cells::is_blank(row.cell(columns.quantity)),
    };
    let policy = row.cell(columns.policy).to_lowercase();
    let sells_at_zero = matches!(policy.as_str(), "continue" | "true" | "yes");
    Ok(match (is_tracked, cells::optional(row.cell(columns.quantity))) {
        (false, _) => Stock::Uncounted,
        (true, None) if sells_at_zero => Stock::Uncounted,
        (true, None) => Stock::Unknown,
        (true, Some(quantity)) if sells_at_zero => {
            Stock::Backorder(number::parse_count(&quantity)?)
        }
        (true, Some(quantity)) => Stock::Counted(number::parse_count(&quantity)?),
    })
}
