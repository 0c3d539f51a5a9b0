//! The sheet that an owner types: a row for each variant, with at least a name and a price.
//! The exports that [`Export`](super::columns::Export) describes are read the same way.

mod aspects;
mod former;
mod groups;
mod line;
mod options;
mod prices;

use std::collections::HashMap;

use self::aspects::{Aspect, Kind};
use self::former::FormerColumns;
use self::groups::Group;
use self::line::Line;
use self::options::Division;
use self::prices::Terms;
use super::builder::CatalogBuilder;
use super::columns::{self, Detail, Layout, Meaning, titles};
use super::model::is_url;
use super::offer::{self, Offer};
use super::sale::SaleCalendar;
use super::table::Table;
use super::{CatalogError, Fact, Format, Product, Role, TakenColumn, cells};
use crate::text::slug;

const MAX_ALIASES: usize = 20;

pub(super) const FORMAT: Format = Format {
    name: "plain sheet",
    recognises: |header, chosen| columns::essentials(header, chosen) == (true, true),
    read,
};

/// A product's rows, with the terms of those that are for sale.
struct Listing<'a> {
    group: Group<'a>,
    /// The rows that stand for variants. An export can have others for the product or its photos.
    lines: Vec<Line<'a>>,
    /// Positions in `lines`.
    sold: Vec<usize>,
    terms: Vec<Terms>,
}

struct Reader<'a> {
    layout: &'a Layout,
    former: FormerColumns,
    /// Whether each column, though in no list, is an option of some product.
    is_usual: Vec<bool>,
    /// Whether each column has given an option.
    gave_option: Vec<bool>,
}

fn read(
    table: &Table,
    sales: &mut SaleCalendar,
    out: &mut CatalogBuilder,
) -> Result<(), CatalogError> {
    let layout = &Layout::new(table, sales.options());
    out.columns = layout.account(&sales.options().columns);
    layout.check(&table.header, sales.options())?;
    let groups = groups::groups(table, layout, out).into_iter();
    let mut listings: Vec<_> =
        groups.map(|group| Listing::new(group, layout, sales, out)).collect();
    listings.retain(|listing| !listing.sold.is_empty());
    // Of two names with one slug, the first to be for sale has it as its id.
    listings.sort_by_key(|listing| listing.lines[listing.sold[0]].row.number);

    let none = vec![false; layout.titles.len()];
    let former = FormerColumns::find(&table.header);
    let mut reader = Reader { layout, former, is_usual: none.clone(), gave_option: none };
    for listing in listings.iter().filter(|listing| listing.lines.len() > 1) {
        for option in reader.divide(listing).options {
            // What one product fits is a fact, until another's rows show it to be a choice.
            let is_open = matches!(option.kind, Kind::Unlisted | Kind::Numbers)
                || titles::says_fit(&option.name);
            if let Some(at) = option.column.filter(|_| is_open) {
                reader.is_usual[at] = true;
            }
        }
    }
    listings.into_iter().try_for_each(|listing| reader.add(listing, out))?;
    out.format = layout.export.map(|export| export.name);
    let columns = layout.titled().zip(std::mem::take(&mut out.columns));
    out.columns = columns.map(|(at, column)| reader.taken(at, column)).collect();
    Ok(())
}

impl<'a> Listing<'a> {
    fn new(
        group: Group<'a>,
        layout: &Layout,
        sales: &mut SaleCalendar,
        out: &mut CatalogBuilder,
    ) -> Self {
        let has_variant_rows = group.lines.iter().any(|line| line.inherits);
        let is_photo = |line: &Line| {
            line.row.cell(layout.find(Meaning::RowKind)).eq_ignore_ascii_case("media")
        };
        let mut lines = group.lines.clone();
        lines.retain(|line| line.inherits == has_variant_rows && !is_photo(line));
        let (mut sold, mut terms) = (Vec::new(), Vec::new());
        for (at, &line) in lines.iter().enumerate() {
            match prices::terms(line, layout, sales) {
                Ok(found) => {
                    sold.push(at);
                    terms.push(found);
                }
                Err(reason) => out.skip(line.row.number, reason),
            }
        }
        Self { group, lines, sold, terms }
    }
}

impl Reader<'_> {
    fn divide(&self, listing: &Listing) -> Division {
        options::divide(
            aspects::aspects(&listing.lines, self.layout, &self.is_usual),
            &listing.sold,
        )
    }

    fn add(&mut self, listing: Listing, out: &mut CatalogBuilder) -> Result<(), CatalogError> {
        let mut division = self.divide(&listing);
        let Listing { group, lines, sold, terms } = listing;
        let category = self.category(&group, &mut division);
        let (facts, own_facts) = division.facts(&sold);
        let id = group.id.clone().unwrap_or_else(|| id_from_name(&group.name, out));
        let product =
            Product { id, name: group.name.clone(), category, facts, ..Product::default() };
        let rows = sold.iter().map(|&at| lines[at].row);
        let Some(at) = out.add_product_or_skip(Ok(product), rows) else { return Ok(()) };
        let photos: HashMap<_, _> = group
            .lines
            .iter()
            .map(|&line| (line.row.number, self.describe(line, at, out)))
            .collect();
        for column in division.options.iter().filter_map(|option| option.column) {
            self.gave_option[column] = true;
        }
        let mut former_owners = HashMap::new();
        for ((&position, terms), facts) in sold.iter().zip(terms).zip(own_facts) {
            let row = lines[position].row;
            let offer = match self.offer(lines[position], position, &division.options, terms, facts)
            {
                Ok(offer) => offer,
                Err(reason) => {
                    out.skip(row.number, reason);
                    continue;
                }
            };
            if let (2.., Some(caution)) =
                (offer.combinations.len(), self.layout.export.and_then(|it| it.caution))
            {
                out.warn(row.number, caution);
            }
            // A row of several colours does not say which photo shows which.
            let is_listed = |it: &Aspect| it.name != "Size" && it.values(position).len() > 1;
            let own =
                if division.options.iter().any(is_listed) { &[][..] } else { &photos[&row.number] };
            let known = out.product(at).variants.len();
            out.add_offer(row.number, at, offer, own)?;
            self.former.mark(row, &mut out.product(at).variants[known..], &mut former_owners);
        }
        Ok(())
    }

    fn offer(
        &self,
        line: Line,
        position: usize,
        options: &[Aspect],
        Terms { prices, level }: Terms,
        facts: Vec<Fact>,
    ) -> Result<Offer, String> {
        let combinations = options::combinations(options, position)?;
        let code = line.cell(self.layout.of(Role::Code));
        // A list of codes does not say which variant has which.
        let sku = offer::sku(code).filter(|_| combinations.len() == 1 || !code.contains(','));
        let is_empty =
            |it: &&Aspect| it.texts[position].is_empty() && !["Color", "Size"].contains(&&*it.name);
        let empty_options = options.iter().filter(is_empty).map(|it| it.name.clone()).collect();
        Ok(Offer { sku, combinations, prices, level, facts, empty_options })
    }

    /// A `Type` that is no option is the category of a product that has no other.
    fn category(&self, group: &Group, division: &mut Division) -> Option<String> {
        let is_option = |column| division.options.iter().any(|option| option.column == column);
        let first =
            |column| group.lines.iter().find_map(|line| cells::optional(line.row.cell(column)));
        let named = self.layout.of(Role::Category).filter(|&at| !is_option(Some(at)));
        if let Some(category) = first(named) {
            let is_path = self.layout.export.is_some();
            let first = category.split([';', ',']).next().and_then(|it| it.rsplit('/').next());
            return if is_path { first.and_then(cells::category) } else { Some(category) };
        }
        let kind =
            self.layout.find(Meaning::Detail(Detail::Type)).filter(|&at| !is_option(Some(at)))?;
        division.others.retain(|it| it.column != Some(kind) || it.kind == Kind::Usual);
        first(Some(kind))
    }

    /// Adds what a row says of its whole product, even if the row is not sold. Returns its photos.
    fn describe(&self, line: Line, at: usize, out: &mut CatalogBuilder) -> Vec<usize> {
        let (row, export, product) = (line.row, self.layout.export, out.product(at));
        let cells_of =
            |role| self.layout.all(Meaning::Is(role)).iter().map(|&at| row.cell(Some(at)));
        let description = row.cell(self.layout.of(Role::Description));
        if product.description.is_empty() && !cells::is_blank(description) {
            let read = if export.is_some() { cells::html_description } else { cells::description };
            product.description = read(description);
        }
        let mut is_over_limit = false;
        for alias in cells_of(Role::Aliases).flat_map(cells::list) {
            if product.aliases.contains(&alias) {
                continue;
            }
            is_over_limit |= product.aliases.len() == MAX_ALIASES;
            product.aliases.extend((!is_over_limit).then_some(alias));
        }
        if is_over_limit {
            out.warn(row.number, format!("only {MAX_ALIASES} aliases of a product are used"));
        }
        let hosted = |cell: &str| match export.and_then(|export| export.photo_host) {
            Some(host) => {
                let address = |it: String| if is_url(&it) { it } else { format!("{host}{it}") };
                cells::photo_list(cell).into_iter().map(address).collect::<Vec<_>>().join("\n")
            }
            None => cell.to_owned(),
        };
        cells_of(Role::Photo)
            .flat_map(|cell| out.add_photos(row.number, at, &hosted(cell)))
            .collect()
    }

    /// Corrects a column's account by what the products made of it.
    fn taken(&self, at: usize, column: TakenColumn) -> TakenColumn {
        let (role, note) = match (column.role, self.layout.meanings[at], self.gave_option[at]) {
            (Some(Role::Option), Meaning::Is(_) | Meaning::Detail(_), false) => {
                (Role::Option, "no product has two values, so each is told as a fact")
            }
            (_, Meaning::Detail(Detail::Type | Detail::Unlisted | Detail::Numbers), true) => {
                return TakenColumn { role: Some(Role::Option), note: None, ..column };
            }
            (
                Some(
                    role @ (Role::Brand
                    | Role::Code
                    | Role::Fact
                    | Role::Category
                    | Role::Description),
                ),
                _,
                true,
            ) => (role, "also a choice, where it tells a product's rows apart"),
            (Some(Role::Stock), ..)
                if self.layout.of(Role::Unit).is_some()
                    && titles::is_among(titles::QUANTITY, &column.title) =>
            {
                (Role::Stock, "if it is the size of a pack, make it an option")
            }
            _ => return column,
        };
        TakenColumn { role: Some(role), note: Some(note), ..column }
    }
}

/// `Tee` and `Tee+` have one slug, so the second keeps its whole name as its id.
fn id_from_name(name: &str, out: &CatalogBuilder) -> String {
    let candidates = [slug(name), name.to_lowercase()];
    let free = candidates.into_iter().find(|id| !id.is_empty() && out.find(id).is_none());
    free.unwrap_or_else(|| format!("name:{}", name.to_lowercase()))
}
