use super::{
    MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES, MAX_VARIANTS, Role, RowIssue,
};
use crate::text::quoted;

/// Where an owner gives a column its role.
pub(super) const HOW_TO_SAY: &str =
    "in the console's preview, under [shop.columns] in the config, or with --column";

/// Why a whole file is refused. Nothing of it is sold, and only a changed file can help, so each
/// message gives the place and the fix. The caller adds the file's name.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum CatalogError {
    #[error("the file is over {} MiB; remove unused columns or products", MAX_BYTES >> 20)]
    TooManyBytes,
    #[error("the file has over {MAX_ROWS} rows; remove products that are not for sale")]
    TooManyRows,
    #[error("row {row}: over {MAX_COLUMNS} columns; remove the unused ones")]
    TooManyColumns { row: usize },
    #[error("row {row}: over {MAX_VARIANTS} variants; remove products that are not for sale")]
    TooManyVariants { row: usize },
    #[error("the file is empty; it needs a header such as `name,price` and a row for each product")]
    Empty,
    #[error(
        "the file is neither a workbook nor text in a known encoding; save it as .xlsx or \"CSV UTF-8\""
    )]
    NotText,
    #[error(
        "no header was found: one of the first rows must name a `name` and a `price` column, \
         or be the header of a shop system's export, but the file starts with {}", quoted(.first_line)
    )]
    NoHeader { first_line: String },
    #[error("the workbook is {kind}; save it as a plain .xlsx or as \"CSV UTF-8\"")]
    UnsupportedWorkbook { kind: &'static str },
    #[error("the file is not a whole xlsx workbook ({cause}); save it again")]
    DamagedWorkbook { cause: String },
    #[error(
        "the workbook unpacks to over {} MiB, {MAX_CELLS} cells or {} MiB of text; remove pictures and other sheets",
        MAX_UNPACKED_BYTES >> 20, MAX_BYTES >> 20
    )]
    WorkbookTooLarge,
    #[error(
        "worksheets {first:?} and {second:?} both list products; name the one to sell from \"Products\", or hide the others"
    )]
    AmbiguousSheets { first: String, second: String },
    #[error("row {row}: a quotation mark is never closed; close it or remove it")]
    UnclosedQuote { row: usize },
    #[error("row {row}: the header has no {column:?} column; add it, or export the file again")]
    MissingColumn { row: usize, column: &'static str },
    #[error("row {row}: the header has no `{}` column; add one, or say which column it is {HOW_TO_SAY}", .role.word())]
    MissingRole { row: usize, role: Role },
    #[error("row {row}: in a {format}, column {} cannot be `{}`; take that back {HOW_TO_SAY}", quoted(.column), .role.word())]
    FixedRole { row: usize, column: String, role: Role, format: &'static str },
    #[error("row {row}: options and facts come to over {} MiB; remove long columns", MAX_BYTES >> 20)]
    TooMuchText { row: usize },
    #[error(
        "row {row}: columns {} and {} mean the same; remove one, or say what each is {HOW_TO_SAY}", quoted(.first), quoted(.second)
    )]
    AmbiguousColumns { row: usize, first: String, second: String },
    #[error("row {row}: column {column:?} {mismatch}")]
    ForeignCurrency { row: usize, column: String, mismatch: String },
    #[error("nothing in the file can be sold{}", first_reasons(.skipped))]
    NothingToSell { skipped: Vec<RowIssue> },
}

fn first_reasons(skipped: &[RowIssue]) -> String {
    const SHOWN: usize = 5;
    if skipped.is_empty() {
        return ": there are no rows under the header".to_owned();
    }
    let mut text: String = skipped
        .iter()
        .take(SHOWN)
        .map(|issue| format!("\n  row {}: {}", issue.row, issue.reason))
        .collect();
    if skipped.len() > SHOWN {
        text += &format!("\n  and {} more", skipped.len() - SHOWN);
    }
    text
}
