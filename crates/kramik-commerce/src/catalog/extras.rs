//! The columns that a format's own reader does not know: a brand, or whatever the owner has added.

use super::adjust::{self, Prices};
use super::builder::CatalogBuilder;
use super::columns::{Detail, Export, Layout, Meaning};
use super::header::Column;
use super::row::Row;
use super::table::Table;
use super::{CatalogError, Fact, ReadOptions, Role, TakenColumn, cells};
use crate::Currency;

pub(super) struct Extras {
    layout: Layout,
    currency: Currency,
}

impl Extras {
    /// `own` are the columns that the reader takes. The owner cannot give those another role.
    pub fn new(
        table: &Table,
        export: &'static Export,
        own: &[(Role, &[Column])],
        options: &ReadOptions,
        out: &mut CatalogBuilder,
    ) -> Result<Self, CatalogError> {
        let mut fixed = vec![None; table.header.titles.len()];
        for &(role, columns) in own {
            columns.iter().flatten().for_each(|&at| fixed[at] = Some(role));
        }
        let layout = Layout::beside(table, export, &fixed, options);
        let taken = |at: usize| match (fixed[at], layout.taken(at, &options.columns)) {
            (None, column) => column,
            (role, column) => TakenColumn { role, note: None, fixed: true, ..column },
        };
        out.columns = layout.titled().map(taken).collect();
        for column in &out.columns {
            match options.columns.get(&column.title) {
                Some(role) if column.role != Some(role) => {
                    let (row, column) = (table.header.row, column.title.clone());
                    return Err(CatalogError::FixedRole { row, column, role, format: export.name });
                }
                _ => {}
            }
        }
        Ok(Self { layout, currency: options.currency.clone() })
    }

    /// `head` is the product's own row, whose cells hold for each of its variants.
    pub fn adjusted(&self, prices: Prices, row: &Row, head: &Row) -> Result<Prices, String> {
        adjust::adjusted(prices, |column| row.cell_or(head, column), &self.layout, &self.currency)
    }

    /// What all of a product's rows that say anything say alike.
    pub fn facts(&self, rows: &[&Row]) -> Vec<Fact> {
        let kinds =
            [Meaning::Is(Role::Brand), Meaning::Is(Role::Fact), Meaning::Detail(Detail::Fact)];
        let columns = kinds.into_iter().flat_map(|kind| self.layout.all(kind));
        let fact = |&at: &usize| {
            let mut filled =
                rows.iter().map(|row| row.cell(Some(at))).filter(|it| !cells::is_blank(it));
            let value =
                filled.next().filter(|first| filled.all(|it| it.eq_ignore_ascii_case(first)))?;
            cells::fact(&self.layout.titles[at], value, self.layout.meanings[at] == kinds[0])
        };
        columns.filter_map(fact).collect()
    }
}
