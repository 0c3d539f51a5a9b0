//! Writes orders in a courier's columns.

use kramik_commerce::Money;
use kramik_core::order::Order;
use rust_xlsxwriter::Workbook;
use serde::Deserialize;

/// The names of Nepal Can Move's fields come from a third party's SDK, and Pathao's from shops in
/// Bangladesh. Neither is confirmed by its courier, which is why a list can be given instead.
const PRESETS: [(&str, &str); 3] = [
    (
        "plain",
        "Order:number,Shop:shop,Name:name,Phone:phone,Other phone:other_phone,Address:address,Area:place,\
         District:district,Items:items,Quantity:quantity,Total:total,Paid:paid,To collect:to_collect,Note:note,\
         Exported before:exported",
    ),
    (
        "ncm",
        "name:name,phone:phone,cod_charge:to_collect,address:address,fbranch:,branch:,package:items,\
         vref_id:number,instruction:note,delivery_type:,weight:",
    ),
    (
        "pathao",
        "ItemType:,StoreName:,MerchantOrderId:number,RecipientName(*):name,RecipientPhone(*):phone,\
         RecipientAddress(*):address,RecipientCity(*):district,RecipientZone(*):place,RecipientArea:,\
         AmountToCollect(*):to_collect,ItemQuantity:quantity,ItemWeight:,ItemDesc:items,SpecialInstruction:note",
    ),
];
const MOST_COLUMNS: usize = 50;

enum Cell {
    Text(String),
    Count(u32),
    Amount(u64),
}

type Field = fn(&Order) -> Cell;

fn optional(text: &Option<String>) -> Cell {
    Cell::Text(text.clone().unwrap_or_default())
}

const FIELDS: [(&str, Field); 16] = [
    ("", |_| Cell::Text(String::new())),
    ("number", |order| Cell::Count(order.number)),
    ("shop", |order| Cell::Text(order.shop.clone())),
    ("name", |order| Cell::Text(order.name.clone())),
    ("phone", |order| Cell::Text(order.phone.clone())),
    ("other_phone", |order| optional(&order.other_phone)),
    ("address", |order| Cell::Text(order.address.clone())),
    ("place", |order| optional(&order.place)),
    ("district", |order| optional(&order.district)),
    ("items", |order| Cell::Text(order.contents())),
    ("quantity", |order| Cell::Count(order.items.iter().map(|item| item.quantity).sum())),
    ("total", |order| Cell::Amount(order.total)),
    ("paid", |order| Cell::Amount(order.paid)),
    ("to_collect", |order| Cell::Amount(order.to_collect())),
    ("note", |order| optional(&order.note)),
    ("exported", |order| Cell::Text(if order.exported_at.is_some() { "yes" } else { "" }.into())),
];

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Csv,
    Xlsx,
}

pub struct Sheet {
    columns: Vec<(String, Field)>,
}

impl Sheet {
    /// Takes a preset's name, or `Title:field` pairs with commas between them.
    pub fn with_columns(columns: &str) -> Result<Self, String> {
        let list =
            PRESETS.iter().find(|(name, _)| *name == columns).map_or(columns, |(_, list)| list);
        let column = |pair: &str| {
            let (title, name) = pair.rsplit_once(':').unwrap_or((pair, pair));
            let known = FIELDS.map(|(name, _)| name)[1..].join(", ");
            let field = FIELDS.iter().find(|(field, _)| *field == name.trim());
            field
                .map(|&(_, field)| (title.trim().to_owned(), field))
                .ok_or(format!("{name:?} is not plain, ncm or pathao, nor one of {known}"))
        };
        match list.split(',').count() {
            ..=MOST_COLUMNS => {
                Ok(Self { columns: list.split(',').map(column).collect::<Result<_, _>>()? })
            }
            _ => Err(format!("a sheet has at most {MOST_COLUMNS} columns")),
        }
    }

    pub fn write(&self, orders: &[Order], format: Format) -> anyhow::Result<Vec<u8>> {
        let titles: Vec<_> =
            self.columns.iter().map(|(title, _)| Cell::Text(title.clone())).collect();
        let rows =
            orders.iter().map(|order| self.columns.iter().map(|(_, field)| field(order)).collect());
        let rows = std::iter::once(titles).chain(rows);
        match format {
            Format::Csv => csv(rows),
            Format::Xlsx => xlsx(rows),
        }
    }
}

fn csv(rows: impl Iterator<Item = Vec<Cell>>) -> anyhow::Result<Vec<u8>> {
    // Without the byte-order mark Excel garbles Devanagari. With every text quoted, a semicolon in
    // an address cannot begin a new cell where Excel splits on semicolons.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer("\u{feff}".as_bytes().to_vec());
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| match cell {
            // A spreadsheet would run these as formulas.
            Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{text}")
            }
            Cell::Text(text) => text,
            Cell::Count(count) => count.to_string(),
            Cell::Amount(minor) => {
                Money::from_minor(minor).to_string().trim_end_matches(".00").to_owned()
            }
        }))?;
    }
    Ok(writer.into_inner()?)
}

fn xlsx(rows: impl Iterator<Item = Vec<Cell>>) -> anyhow::Result<Vec<u8>> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, cells) in (0..).zip(rows) {
        for (column, cell) in (0..).zip(cells) {
            match cell {
                Cell::Text(text) => sheet.write_string(row, column, text),
                Cell::Count(count) => sheet.write_number(row, column, count),
                Cell::Amount(minor) => sheet.write_number(row, column, minor as f64 / 100.0),
            }?;
        }
    }
    sheet.autofit();
    Ok(workbook.save_to_buffer()?)
}

#[cfg(test)]
mod tests {
    use calamine::{Data, Reader};

    use super::*;

    fn written(format: Format) -> Vec<u8> {
        let order = Order {
            name: "=HYPERLINK(\"x\")".into(),
            phone: "9800000001".into(),
            address: "पोखरा, 5".into(),
            total: 305_000,
            paid: 25_000,
            ..Order::default()
        };
        Sheet::with_columns("Who:name,phone,address,COD:to_collect")
            .unwrap()
            .write(&[order], format)
            .unwrap()
    }

    #[test]
    fn in_csv_a_formula_stays_text_and_the_advance_is_not_collected_again() {
        let expected = "\u{feff}\"Who\",\"phone\",\"address\",\"COD\"\n\"'=HYPERLINK(\"\"x\"\")\",9800000001,\"पोखरा, 5\",2800\n";
        assert_eq!(String::from_utf8(written(Format::Csv)).unwrap(), expected);
    }

    #[test]
    fn in_xlsx_a_formula_and_a_phone_number_are_text() {
        let mut workbook =
            calamine::Xlsx::new(std::io::Cursor::new(written(Format::Xlsx))).unwrap();
        let sheet = workbook.worksheet_range_at(0).unwrap().unwrap();
        let text = |text: &str| Data::String(text.into());
        assert_eq!(
            sheet.rows().nth(1).unwrap(),
            [text("=HYPERLINK(\"x\")"), text("9800000001"), text("पोखरा, 5"), Data::Float(2800.0)]
        );
    }

    #[test]
    fn every_preset_names_real_fields() {
        assert!(PRESETS.iter().all(|(name, _)| Sheet::with_columns(name).is_ok()));
        assert!(Sheet::with_columns("dhl").is_err());
    }
}
