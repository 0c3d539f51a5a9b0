//! One row of a sheet, seen as a part of its product.

use crate::catalog::header::Column;
use crate::catalog::row::Row;

#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub row: &'a Row,
    /// The row that names the product, if this one does not.
    pub head: Option<&'a Row>,
    /// Whether the head's cells stand in for empty ones.
    pub inherits: bool,
}

impl<'a> Line<'a> {
    pub fn cell(&self, column: Column) -> &'a str {
        if self.inherits { self.own_or_heads(column) } else { self.row.cell(column) }
    }

    pub fn own_or_heads(&self, column: Column) -> &'a str {
        self.row.cell_or(self.head.unwrap_or(self.row), column)
    }
}
