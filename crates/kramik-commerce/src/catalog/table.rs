//! Turns bytes into a header and numbered rows. This module knows nothing about products.

use super::builder::CatalogBuilder;
use super::header::{Column, Header};
use super::row::{Row, trim};
use super::{CatalogError, MAX_BYTES, MAX_ROWS, delimited, workbook};
use crate::Currency;
use crate::text::{shorten, slug};

/// The names that pick a worksheet when several list products.
const PRODUCT_SHEETS: [&str; 3] = ["products", "catalog", "catalogue"];
/// How far down the header can be, under titles and notes.
const HEADER_SEARCH_ROWS: usize = 50;

pub(super) struct Table {
    pub header: Header,
    /// The rows under the header, except empty ones and repeats of the header.
    pub rows: Vec<Row>,
    /// Whether the text stops without a line break.
    lacks_final_newline: bool,
    /// `None` for a workbook.
    delimiter: Option<u8>,
    /// The header's width, or more if every row ends with a spare delimiter.
    usual_width: usize,
}

type Recognise<'a, T> = &'a dyn Fn(&Header) -> Option<T>;

impl Table {
    /// The header is the first row that `recognise` accepts, and the delimiter is the one that
    /// yields such a row.
    pub fn read<T>(
        bytes: &[u8],
        currency: &Currency,
        recognise: impl Fn(&Header) -> Option<T>,
    ) -> Result<(Self, T), CatalogError> {
        if bytes.len() > MAX_BYTES {
            return Err(CatalogError::TooManyBytes);
        }
        if workbook::is_workbook(bytes) {
            Self::from_workbook(workbook::read(bytes, currency)?, &recognise)
        } else {
            Self::from_text(&delimited::text(bytes)?, &recognise)
        }
    }

    fn from_text<T>(text: &str, recognise: Recognise<T>) -> Result<(Self, T), CatalogError> {
        let first_line =
            text.lines().map(trim).find(|line| !line.is_empty()).ok_or(CatalogError::Empty)?;
        let mut first_error = None;
        for delimiter in delimited::delimiters(first_line) {
            let mut rows = delimited::Rows::new(text, delimiter);
            match find_header(&mut rows, recognise) {
                Ok(Some((header, format))) => {
                    let mut table = Self::from_rows(header, rows)?;
                    table.lacks_final_newline = !text.ends_with('\n');
                    table.delimiter = Some(delimiter);
                    return Ok((table, format));
                }
                Ok(None) => {}
                // The error may come from trying the wrong delimiter.
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        Err(first_error.unwrap_or(CatalogError::NoHeader { first_line: shorten(first_line, 80) }))
    }

    /// Where several worksheets list products, one may be last year's, so the first is not
    /// simply taken.
    fn from_workbook<T>(
        sheets: Vec<workbook::Worksheet>,
        recognise: Recognise<T>,
    ) -> Result<(Self, T), CatalogError> {
        let first_row = sheets.iter().find_map(|sheet| sheet.rows.first());
        let first_cells: Vec<_> = first_row.ok_or(CatalogError::Empty)?.filled().collect();
        let first_line = shorten(&first_cells.join(", "), 80);
        let mut found = Vec::new();
        for sheet in sheets {
            let mut rows = sheet.rows.into_iter().map(Ok);
            if let Some((header, format)) = find_header(&mut rows, recognise)? {
                found.push((sheet.name, Self::from_rows(header, rows)?, format));
            }
        }
        if found.iter().any(|(_, table, _)| !table.rows.is_empty()) {
            found.retain(|(_, table, _)| !table.rows.is_empty());
        }
        let is_named = |name: &str| PRODUCT_SHEETS.contains(&slug(name).as_str());
        if found.iter().any(|(name, ..)| is_named(name)) {
            found.retain(|(name, ..)| is_named(name));
        }
        if let [(first, ..), (second, ..), ..] = found.as_slice() {
            return Err(CatalogError::AmbiguousSheets {
                first: first.clone(),
                second: second.clone(),
            });
        }
        let (_, table, format) = found.pop().ok_or(CatalogError::NoHeader { first_line })?;
        Ok((table, format))
    }

    fn from_rows(
        header: Header,
        below: impl Iterator<Item = Result<Row, CatalogError>>,
    ) -> Result<Self, CatalogError> {
        let mut rows = Vec::new();
        for row in below {
            let row = row?;
            let titles = header.titles.iter().filter(|title| !title.is_empty());
            if row.filled().next().is_none() || row.filled().eq(titles) {
                continue;
            }
            if rows.len() == MAX_ROWS {
                return Err(CatalogError::TooManyRows);
            }
            rows.push(row);
        }
        let narrowest = rows.iter().map(Row::width).min().filter(|_| rows.len() > 1);
        let usual_width = narrowest.unwrap_or(0).max(header.titles.len());
        Ok(Self { header, rows, lacks_final_newline: false, delimiter: None, usual_width })
    }

    /// The rows of an export that pass [`Self::check`] and are not cut off. The rest are skipped.
    pub fn valid_rows(&self, prices: &[Column], out: &mut CatalogBuilder) -> Vec<&Row> {
        let mut rows = self.rows.as_slice();
        if let [before @ .., last] = rows
            && self.lacks_final_newline
            && last.width() < before.last().map_or(0, Row::width).min(self.header.titles.len())
        {
            out.skip(last.number, "the file ends in the middle of this row; export it again");
            rows = before;
        }
        let is_valid = |row: &&Row| {
            let checked = prices.iter().try_for_each(|&price| self.check(row, price));
            checked.map_err(|reason| out.skip(row.number, reason)).is_ok()
        };
        rows.iter().filter(is_valid).collect()
    }

    /// Refuses a totals row, and a row whose cells have shifted out of their columns.
    pub fn check(&self, row: &Row, price: Column) -> Result<(), String> {
        let first = slug(row.filled().next().unwrap_or_default());
        if ["total", "totals", "grand-total", "subtotal", "sub-total", "sum", "jamma", "जम्मा", "कुल"]
            .contains(&first.as_str())
        {
            return Err("a totals row".to_owned());
        }
        let titles = &self.header.titles;
        let titled = titles.iter().rposition(|title| !title.is_empty()).map_or(0, |at| at + 1);
        let (amount, after) = (row.cell(price), row.cell(price.map(|at| at + 1)));
        let digits_before = amount.chars().rev().take_while(|c| c.is_numeric()).count();
        let digits_after = after.chars().take_while(|c| c.is_numeric()).count();
        let may_be_split = self.delimiter == Some(b',')
            && (1..=3).contains(&digits_before)
            && !amount.contains(',')
            && (2..=3).contains(&digits_after);
        // In a workbook, a cell beyond the titles is only a note in the margin.
        let spills = self.delimiter.is_some()
            && row.cells.iter().skip(titles.len()).any(|cell| !trim(cell).is_empty());
        let is_wide = row.width() > self.usual_width || price.is_some_and(|at| at + 1 == titled);
        // An unquoted `2,200` pushes the rest of its row one column to the right.
        if may_be_split
            && (spills || after == "000" || (is_wide && digits_after == 3 && digits_before < 3))
        {
            return Err(format!(
                "the price looks split in two, {amount:?} and {after:?}; write it without commas, or in quotation marks"
            ));
        }
        if spills {
            return Err(format!(
                "{} cells under {} titles; put quotation marks around a cell that holds the separator",
                row.width(),
                titles.len()
            ));
        }
        Ok(())
    }
}

fn find_header<T>(
    rows: &mut impl Iterator<Item = Result<Row, CatalogError>>,
    recognise: Recognise<T>,
) -> Result<Option<(Header, T)>, CatalogError> {
    for row in rows.take(HEADER_SEARCH_ROWS) {
        let row = row?;
        let header = Header::new(row.number, row.cells.iter().map(|c| trim(c).into()).collect());
        if let Some(format) = recognise(&header) {
            return Ok(Some((header, format)));
        }
    }
    Ok(None)
}
