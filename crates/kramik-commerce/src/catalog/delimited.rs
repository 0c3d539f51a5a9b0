//! Turns the bytes of a CSV or TSV file into rows of text.

use charset_normalizer_rs::entity::NormalizerSettings;

use super::row::{Row, trim};
use super::{CatalogError, MAX_COLUMNS};

/// The file's text, with `\n` for every line break.
pub(super) fn text(bytes: &[u8]) -> Result<String, CatalogError> {
    let text = decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
    if text.contains('\0') { Err(CatalogError::NotText) } else { Ok(text) }
}

/// The separators to try, starting with one that a `sep=` line declares.
pub(super) fn delimiters(first_line: &str) -> impl Iterator<Item = u8> {
    let declared = match trim(first_line).to_ascii_lowercase().trim_matches('"').as_bytes() {
        [b's', b'e', b'p', b'=', delimiter] => Some(*delimiter),
        _ => None,
    };
    declared.into_iter().chain(*b",;\t|")
}

fn decode(bytes: &[u8]) -> Result<String, CatalogError> {
    // These are what Excel, Google Sheets and Notepad write for English and Nepali.
    let settings = NormalizerSettings {
        include_encodings: ["utf-8", "utf-16le", "utf-16be", "windows-1252"]
            .map(String::from)
            .into(),
        // A description's `<meta charset>` says nothing about the file that holds it.
        preemptive_behaviour: false,
        // Rows of figures and separators look like noise to a test that is tuned for prose.
        threshold: 10.0.into(),
        ..NormalizerSettings::default()
    };
    let matches = charset_normalizer_rs::from_bytes(bytes, Some(settings))
        .map_err(|_| CatalogError::NotText)?;
    let best = matches.get_best().ok_or(CatalogError::NotText)?;
    Ok(best.decoded_payload().unwrap_or_default().to_owned())
}

pub(super) struct Rows<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    number: usize,
}

impl<'a> Rows<'a> {
    pub fn new(text: &'a str, delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { text, reader: builder.from_reader(text.as_bytes()), number: 0 }
    }

    fn next_row(&mut self) -> Result<Option<Row>, CatalogError> {
        let start = self.reader.position().byte() as usize;
        let mut cells = csv::StringRecord::new();
        if !self.reader.read_record(&mut cells).map_err(|_| CatalogError::NotText)? {
            return Ok(None);
        }
        let raw = self.text.get(start..self.reader.position().byte() as usize).unwrap_or_default();
        // The parser passes over blank lines, but a spreadsheet gives each a number.
        self.number += 1 + raw.bytes().take_while(|&b| b == b'\n').count();
        if cells.len() > MAX_COLUMNS {
            return Err(CatalogError::TooManyColumns { row: self.number });
        }
        // The parser also lets an open quote swallow the rows after it. An inch mark does not.
        let last = cells.iter().next_back().unwrap_or_default();
        let runs_on = || {
            cells.as_slice().contains('\n')
                || (!last.is_empty() && raw.ends_with(&format!("\"{last}")))
        };
        if raw.matches('"').count() % 2 == 1 && runs_on() {
            return Err(CatalogError::UnclosedQuote { row: self.number });
        }
        Ok(Some(Row::new(self.number, cells)))
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row, CatalogError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().transpose()
    }
}
