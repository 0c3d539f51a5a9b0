//! Turns an xlsx workbook into rows of text.
//!
//! Invariant: sizes are checked before memory is allocated. A small archive can unpack to
//! gigabytes, name one long string in every cell, or hold two cells a million rows apart, so the
//! archive is measured first, and cells are then streamed against a budget.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::row::Row;
use super::{
    CatalogError, MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES, currency,
};
use crate::Currency;
use crate::text::shorten;

const ZIP: &[u8] = b"PK\x03\x04";
/// The container of .xls files, and of any workbook that has a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;
/// Cells by row, both counted from 0. Empty rows are absent.
type Grid = BTreeMap<u32, Vec<String>>;

pub(super) struct Worksheet {
    pub name: String,
    pub rows: Vec<Row>,
}

pub(super) fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(ZIP) || bytes.starts_with(COMPOUND_FILE)
}

/// The worksheets that are not hidden, in order.
pub(super) fn read(bytes: &[u8], shop: &Currency) -> Result<Vec<Worksheet>, CatalogError> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(CatalogError::UnsupportedWorkbook { kind: "an .xls file, or has a password" });
    }
    check_archive(bytes)?;
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut budget = Budget { cells: MAX_CELLS, text_bytes: MAX_BYTES };
    let mut sheets = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
            let mut grid = cells(&mut workbook, &sheet.name, shop, &mut budget)?;
            fill_merged(&mut workbook, &sheet.name, &mut grid, &mut budget)?;
            let rows = grid.into_iter().map(|(at, cells)| Row::new(at as usize + 1, cells.into()));
            sheets.push(Worksheet { name: sheet.name, rows: rows.collect() });
        }
    }
    Ok(sheets)
}

fn damaged(cause: impl ToString) -> CatalogError {
    CatalogError::DamagedWorkbook { cause: shorten(&cause.to_string(), 120) }
}

/// Measures the archive by unpacking and discarding it, because its declared sizes can be false.
fn check_archive(bytes: &[u8]) -> Result<(), CatalogError> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    for (part, kind) in [("content.xml", "an .ods file"), ("xl/workbook.bin", "an .xlsb file")] {
        if archive.index_for_name(part).is_some() {
            return Err(CatalogError::UnsupportedWorkbook { kind });
        }
    }
    let mut left = MAX_UNPACKED_BYTES as u64;
    for at in 0..archive.len() {
        let mut part = archive.by_index(at).map_err(damaged)?.take(left + 1);
        let size = io::copy(&mut part, &mut io::sink()).map_err(damaged)?;
        left = left.checked_sub(size).ok_or(CatalogError::WorkbookTooLarge)?;
    }
    Ok(())
}

struct Budget {
    cells: usize,
    text_bytes: usize,
}

impl Budget {
    /// Stores a cell, and charges the budget for it and for the empty cells to its left.
    fn put(&mut self, grid: &mut Grid, at: (u32, u32), text: String) -> Result<(), CatalogError> {
        let (row, column) = (at.0, at.1 as usize);
        if column >= MAX_COLUMNS {
            return Err(CatalogError::TooManyColumns { row: row as usize + 1 });
        }
        if grid.len() > MAX_ROWS {
            return Err(CatalogError::TooManyRows);
        }
        let cells = grid.entry(row).or_default();
        let added = (column + 1).saturating_sub(cells.len());
        let pay = |left: usize, cost| left.checked_sub(cost).ok_or(CatalogError::WorkbookTooLarge);
        self.cells = pay(self.cells, added.max(1))?;
        self.text_bytes = pay(self.text_bytes, text.len())?;
        cells.resize(cells.len() + added, String::new());
        cells[column] = text;
        Ok(())
    }
}

/// A number that is shown in another currency than the shop's keeps that mark, as in a CSV file.
fn cells(
    workbook: &mut Workbook,
    sheet: &str,
    shop: &Currency,
    budget: &mut Budget,
) -> Result<Grid, CatalogError> {
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut grid = Grid::new();
    let mut marks = HashMap::new();
    while let Some((cell, style)) = reader.next_cell_with_style_id().map_err(damaged)? {
        let mut text = text(cell.get_value());
        if matches!(cell.get_value(), DataRef::Int(_) | DataRef::Float(_)) {
            let mark = marks.entry(style).or_insert_with(|| {
                let format = reader.styles().get(style)?.number_format.as_ref()?;
                currency::foreign_in_format(&format.format_code, shop)
            });
            text.extend(mark.iter().flat_map(|mark| [" ", mark]));
        }
        if !text.is_empty() {
            budget.put(&mut grid, cell.get_position(), text)?;
        }
    }
    Ok(grid)
}

/// Copies a cell that is merged down several rows, such as a name beside its sizes, into each.
fn fill_merged(
    workbook: &mut Workbook,
    sheet: &str,
    grid: &mut Grid,
    budget: &mut Budget,
) -> Result<(), CatalogError> {
    for area in workbook.merge_cells_by_sheet_name(sheet).map_err(damaged)? {
        let (top, column) = area.start;
        let cell = grid.get(&top).and_then(|cells| cells.get(column as usize));
        let Some(text) = cell.filter(|_| top < area.end.0).cloned() else { continue };
        let below: Vec<_> = grid.range(top + 1..=area.end.0).map(|(&row, _)| row).collect();
        below.into_iter().try_for_each(|row| budget.put(grid, (row, column), text.clone()))?;
    }
    Ok(())
}

fn text(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::Error(error) => error.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(moment) => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
    }
}
