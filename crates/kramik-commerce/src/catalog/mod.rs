//! Reads a product file into a [`Catalog`].
//!
//! Invariant: every row is sold as written, or is listed in [`Import::skipped`] with the reason.
//! An ambiguous value is never guessed, and nothing is sold at 0.
//!
//! To add a format, describe its titles in `columns/exports.rs`. One that this cannot express
//! needs a reader beside `shopify.rs`, listed in [`FORMATS`].

mod adjust;
mod builder;
mod cells;
mod columns;
mod currency;
mod delimited;
mod error;
mod extras;
mod header;
mod meta_feed;
mod model;
mod number;
mod offer;
mod plain;
mod report;
mod role;
mod row;
mod sale;
mod shopify;
mod stock;
mod storefronts;
mod table;
mod values;
mod woocommerce;
mod workbook;

use std::collections::HashSet;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use self::builder::CatalogBuilder;
use self::columns::Layout;
pub use self::error::CatalogError;
use self::header::Header;
pub use self::model::{
    Catalog, Fact, Photo, Product, Stock, UPLOAD_PREFIX, Variant, VariantOption,
};
pub use self::number::{parse_count, parse_price};
pub use self::report::{CheckReport, CheckedProduct, CheckedVariant};
pub use self::role::{BadRole, ColumnRoles, Role, TakenColumn};
use self::sale::SaleCalendar;
pub use self::storefronts::{shopify_sheet, woocommerce_sheet};
use self::table::Table;
use crate::Currency;
use crate::text::quoted;

pub const MAX_BYTES: usize = 32 * 1024 * 1024;
/// The limit on a workbook's unpacked size, pictures included.
pub const MAX_UNPACKED_BYTES: usize = 64 * 1024 * 1024;
/// The limit on all of a workbook's visible sheets. An empty cell counts if a filled one follows
/// it.
pub const MAX_CELLS: usize = 4_000_000;
pub const MAX_ROWS: usize = 200_000;
pub const MAX_COLUMNS: usize = 1_000;
pub const MAX_VARIANTS: usize = 100_000;
/// Shopify's own limit. It also bounds the work of answering about one product.
pub const MAX_VARIANTS_PER_PRODUCT: usize = 2_048;
pub const MAX_PHOTOS_PER_PRODUCT: usize = 250;
/// The limit on ids, names and option values, which have to fit into messages and payloads.
pub const MAX_NAME_CHARS: usize = 255;
/// A longer fact is cut.
pub const MAX_FACT_CHARS: usize = 500;
/// The limit on columns that hold options and facts. Those beyond it are left out.
pub const MAX_DETAIL_COLUMNS: usize = 50;

#[derive(Clone, Debug)]
pub struct ReadOptions {
    /// A price marked with another currency is refused.
    pub currency: Currency,
    /// Decides which dated sales are on. The default is 1970, so a live shop must set this.
    pub now: Timestamp,
    /// The time zone of sale dates that have no offset. The default is Kathmandu's.
    pub timezone: TimeZone,
    pub columns: ColumnRoles,
}

impl Default for ReadOptions {
    fn default() -> Self {
        let timezone = TimeZone::get("Asia/Kathmandu").expect("the time zones are bundled");
        let (currency, columns) = Default::default();
        Self { currency, now: Timestamp::UNIX_EPOCH, timezone, columns }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Import {
    pub catalog: Catalog,
    /// Rows that are not for sale.
    pub skipped: Vec<RowIssue>,
    /// Rows that are for sale, but that the owner should look at.
    pub warnings: Vec<RowIssue>,
    pub left_out_photos: Vec<LeftOutPhoto>,
    /// The name of the format that the header showed.
    pub format: &'static str,
    /// The columns that have a title, in the file's order.
    pub columns: Vec<TakenColumn>,
    /// When a sale next starts or ends. From then on these prices are stale: read the file again.
    pub changes_at: Option<Timestamp>,
    /// The product id and variant key of each variant that the file gives no count for.
    /// [`Stock`] alone cannot tell "sold out" from a count of 0.
    without_count: HashSet<(String, String)>,
    header_row: usize,
}

/// A photo that the file names, and that cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftOutPhoto {
    /// The name of its product.
    pub product: String,
    pub location: String,
    pub reason: String,
}

/// Why a row was skipped, or what the owner should check in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RowIssue {
    /// The row's number in a spreadsheet: the first is 1, and line breaks in a cell add none.
    pub row: usize,
    pub reason: String,
}

type Reader = fn(&Table, &mut SaleCalendar, &mut CatalogBuilder) -> Result<(), CatalogError>;

struct Format {
    name: &'static str,
    recognises: fn(&Header, &ColumnRoles) -> bool,
    read: Reader,
}

/// The first format to recognise a header reads the file, so the least demanding comes last.
const FORMATS: &[Format] =
    &[shopify::FORMAT, woocommerce::FORMAT, meta_feed::FORMAT, plain::FORMAT];

impl Catalog {
    /// Reads delimited text or an xlsx workbook. The first bytes tell which it is.
    pub fn read(bytes: &[u8], options: &ReadOptions) -> Result<Import, CatalogError> {
        let (table, format) = match recognise(bytes, options) {
            Err(error @ CatalogError::NoHeader { .. }) => {
                let missing = |(table, role): (Table, Role)| CatalogError::MissingRole {
                    row: table.header.row,
                    role,
                };
                return Err(half_header(bytes, options).map_or(error, missing));
            }
            found => found?,
        };
        let (mut sales, mut builder) = (SaleCalendar::new(options), CatalogBuilder::default());
        (format.read)(&table, &mut sales, &mut builder)?;
        builder.finish(format.name, table.header.row, sales.changes_at)
    }

    /// How the columns are taken, as far as that can be told of a file that is refused.
    pub fn columns(bytes: &[u8], options: &ReadOptions) -> Vec<TakenColumn> {
        if let Ok((table, format)) = recognise(bytes, options) {
            let mut builder = CatalogBuilder::default();
            // A reader notes the columns before it can refuse their rows.
            let _ = (format.read)(&table, &mut SaleCalendar::new(options), &mut builder);
            return builder.columns;
        }
        let any_header =
            || Table::read(bytes, &options.currency, |it| (it.width() > 1).then_some(()));
        let table =
            half_header(bytes, options).map(|it| it.0).or_else(|| Some(any_header().ok()?.0));
        table.map_or_else(Vec::new, |table| Layout::new(&table, options).account(&options.columns))
    }
}

impl Import {
    /// For a shop that has no folder on the server, and so can only link to its photos.
    pub fn leave_out_local_photos(&mut self) {
        for product in &mut self.catalog.products {
            let left_out = product.remove_photos(|photo| !photo.is_url());
            self.left_out_photos.extend(left_out.into_iter().map(|photo| LeftOutPhoto {
                product: product.name.clone(),
                location: photo.location,
                reason: "it is not a link; give an https:// address, or add the photo to the product here".into(),
            }));
        }
    }

    /// Warns of each title that the file lacks, since a mistyped one would do nothing.
    pub fn warn_of_absent(&mut self, roles: &ColumnRoles) {
        let absent =
            roles.iter().filter(|(title, _)| !self.columns.iter().any(|it| it.is_titled(title)));
        let warning = |(title, role): (&str, Role)| RowIssue {
            row: self.header_row,
            reason: format!(
                "there is no column {} to take as `{}`; check its spelling",
                quoted(title),
                role.word()
            ),
        };
        self.warnings.splice(..0, absent.map(warning));
    }
}

fn recognise(
    bytes: &[u8],
    options: &ReadOptions,
) -> Result<(Table, &'static Format), CatalogError> {
    Table::read(bytes, &options.currency, |header| {
        FORMATS.iter().find(|format| (format.recognises)(header, &options.columns))
    })
}

/// Looks for a header that has only one of the name and the price, and gives the role that it
/// lacks. A row of one cell is tried last, since it is usually the sheet's title.
fn half_header(bytes: &[u8], options: &ReadOptions) -> Option<(Table, Role)> {
    let lacks = |header: &Header| match columns::essentials(header, &options.columns) {
        (true, _) => Some(Role::Price),
        (_, true) => Some(Role::Name),
        _ => None,
    };
    [2, 1].into_iter().find_map(|least| {
        Table::read(bytes, &options.currency, |it| lacks(it).filter(|_| it.width() >= least)).ok()
    })
}
