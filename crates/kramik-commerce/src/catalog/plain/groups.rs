//! Sorts a sheet's rows into products.

use std::collections::HashMap;

use super::line::Line;
use crate::catalog::builder::CatalogBuilder;
use crate::catalog::columns::{Detail, Layout, Meaning};
use crate::catalog::row::Row;
use crate::catalog::table::Table;
use crate::catalog::{Role, cells, offer};
use crate::text::{quoted, slug};

pub(super) struct Group<'a> {
    pub id: Option<String>,
    pub name: String,
    /// Never empty.
    pub lines: Vec<Line<'a>>,
}

/// Rows are one product if they have one id, or else one name. A row with neither continues the
/// product above it if it has an option of its own, as under a merged cell.
pub(super) fn groups<'a>(
    table: &'a Table,
    layout: &Layout,
    out: &mut CatalogBuilder,
) -> Vec<Group<'a>> {
    let prices = [Role::SalePrice, Role::Price, Role::Mrp, Role::Was].map(|role| layout.of(role));
    let mut groups: Vec<Group> = Vec::new();
    let (mut by_id, mut by_name) = (HashMap::new(), HashMap::new());
    let mut above: Option<usize> = None;
    // Sorting a sheet can put a variant above its product, whose own row would then be sold.
    let mut rows: Vec<_> = table.rows.iter().collect();
    if let kind @ Some(_) = layout.find(Meaning::RowKind) {
        rows.sort_by_key(|row| !row.cell(kind).eq_ignore_ascii_case("product"));
    }
    for row in rows {
        let id = cells::id(row.cell(layout.of(Role::Id)));
        let name = cells::optional(row.cell(layout.of(Role::Name)));
        if let Err(reason) = prices.iter().try_for_each(|&price| table.check(row, price)) {
            out.skip(row.number, reason);
            above = above.filter(|_| name.is_none());
            continue;
        }
        let joint = id.clone().or_else(|| cells::id(row.cell(layout.find(Meaning::Group))));
        let [joint, name_key] = [&joint, &name].map(|it| it.as_deref().map(str::to_lowercase));
        let known = match (&joint, &name_key) {
            (Some(joint), _) => by_id.get(joint).copied(),
            (None, Some(name)) => by_name.get(name).copied(),
            (None, None) => above.filter(|_| has_an_option(row, layout)),
        };
        above = match (known, name) {
            (Some(at), name) => {
                groups[at].add(row, name, layout, out);
                Some(at)
            }
            (None, Some(name)) => {
                by_id.entry(joint.unwrap_or_else(|| slug(&name))).or_insert(groups.len());
                by_name.entry(name.to_lowercase()).or_insert(groups.len());
                let lines = vec![Line { row, head: None, inherits: false }];
                groups.push(Group { id, name, lines });
                Some(groups.len() - 1)
            }
            (None, None) => {
                out.skip(row.number, "no name; repeat the product's name on each of its rows");
                None
            }
        };
    }
    groups
}

impl<'a> Group<'a> {
    fn add(
        &mut self,
        row: &'a Row,
        name: Option<String>,
        layout: &Layout,
        out: &mut CatalogBuilder,
    ) {
        // One row more than there are variants can be the product's own.
        if let Err(reason) = offer::check_count(self.lines.len()) {
            return out.skip(row.number, reason);
        }
        if name.as_ref().is_some_and(|name| name.to_lowercase() != self.name.to_lowercase()) {
            let reason = format!(
                "this row has the id of {}, and is sold under that name",
                quoted(&self.name)
            );
            out.warn(row.number, reason);
        }
        let inherits = row.cell(layout.find(Meaning::RowKind)).eq_ignore_ascii_case("variant");
        let last = self.lines[self.lines.len() - 1];
        let head = (inherits || name.is_none()).then(|| last.head.unwrap_or(last.row));
        self.lines.push(Line { row, head, inherits });
    }
}

fn has_an_option(row: &Row, layout: &Layout) -> bool {
    let roles = [Role::Color, Role::Size, Role::Option, Role::Unit, Role::Brand].map(Meaning::Is);
    let details = [Detail::Pack, Detail::Type, Detail::Unlisted, Detail::Numbers];
    let exported = [Meaning::OptionValues, Meaning::Combination];
    let meanings = roles.into_iter().chain(details.map(Meaning::Detail)).chain(exported);
    meanings.flat_map(|it| layout.all(it)).any(|&at| !cells::is_blank(row.cell(Some(at))))
}
