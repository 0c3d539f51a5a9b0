//! One row of a product file, whether it came from text or from a workbook.

use super::cells;
use super::header::Column;

pub(super) const MAX_REPEATED_BYTES: usize = 2_000;

pub(super) struct Row {
    /// As a spreadsheet numbers rows, from 1.
    pub number: usize,
    pub cells: csv::StringRecord,
}

impl Row {
    pub fn new(number: usize, cells: csv::StringRecord) -> Self {
        Self { number, cells }
    }

    /// The trimmed cell, or nothing if the column or the cell is absent.
    pub fn cell(&self, column: Column) -> &str {
        column.and_then(|at| self.cells.get(at)).map_or("", trim)
    }

    /// The cell, or where it is blank, that of the product's own row. One that is too long to be a
    /// figure or a list of options is not repeated for every variant.
    pub fn cell_or<'a>(&'a self, head: &'a Self, column: Column) -> &'a str {
        let (own, heads) = (self.cell(column), head.cell(column));
        if cells::is_blank(own) && heads.len() <= MAX_REPEATED_BYTES { heads } else { own }
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(trim).filter(|cell| !cell.is_empty())
    }
}

pub(super) fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}
