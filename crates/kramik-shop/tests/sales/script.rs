//! The files of a batch: `sales.json`, and each shop's sheet as a person reads it.

use std::collections::BTreeMap;

use kramik_shop::ShopInfo;
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Batch {
    pub shops: BTreeMap<String, Trade>,
    pub conversations: Vec<Script>,
}

#[derive(Deserialize)]
pub struct Trade {
    pub sheet: String,
    pub columns: Columns,
    #[serde(default)]
    pub info: ShopInfo,
}

/// The shop is never told these.
#[derive(Deserialize)]
pub struct Columns {
    name: String,
    code: Option<String>,
    #[serde(default)]
    options: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Script {
    pub id: String,
    pub shop: String,
    /// The opening messages.
    pub says: Vec<Said>,
    /// Empty for somebody who does not buy.
    pub wants: Vec<Wanted>,
    /// What is wanted until a change of mind in `before_details` or `at_summary`.
    pub first_wants: Option<Vec<Wanted>>,
    pub name: String,
    pub phone: String,
    pub address: String,
    pub district: String,
    pub before_details: Vec<Said>,
    pub details: Vec<Said>,
    pub at_summary: Vec<Said>,
    /// Without it, the buyer taps the button.
    pub yes: Option<String>,
    /// The buyer taps no quick replies.
    pub types: bool,
    /// The buyer has pointed at something, and will not name it.
    pub impatient: bool,
    pub after: Vec<Said>,
    /// Words that the order's note must hold.
    pub note: Vec<String>,
    pub total: f64,
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Said {
    One(String),
    Burst(Vec<String>),
}

#[derive(Deserialize)]
pub struct Wanted {
    /// Cells that pick out one thing in the sheet.
    pub is: Vec<String>,
    pub quantity: u32,
    /// The buyer's own name for it.
    pub calls: String,
}

/// One thing that a packer could take from the shelf. Its texts are [`plain`].
#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub name: String,
    pub code: Option<String>,
    pub options: Vec<String>,
    /// The row's other cells and the columns' titles, which a line may also hold.
    pub others: Vec<String>,
}

pub fn plain(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// `1/2 inch` is one value, and no list.
fn is_fraction(cell: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit());
    let figure = cell.split(' ').next().and_then(|word| word.split_once('/'));
    figure.is_some_and(|(above, below)| is_number(above) && is_number(below))
}

impl Thing {
    fn cells(&self) -> impl Iterator<Item = &String> {
        self.options.iter().chain(&self.code)
    }

    /// Whether `text` is made of this thing's cells, and nothing else.
    pub fn is_described_by(&self, text: &str) -> bool {
        let text = text.trim_start_matches([' ', ',', '/', '·']).trim_start_matches("per ");
        let continues =
            |rest: &str| !rest.starts_with(char::is_alphanumeric) && self.is_described_by(rest);
        text.is_empty()
            || self
                .cells()
                .chain(&self.others)
                .any(|cell| text.strip_prefix(cell).is_some_and(continues))
    }
}

pub struct Shelf(Vec<Thing>);

impl Shelf {
    /// `named` holds the cells that buyers ask for, which are never taken for lists.
    pub fn read(sheet: &[u8], columns: &Columns, named: &[String]) -> Self {
        let mut reader = csv::ReaderBuilder::new();
        let rows = reader.has_headers(false).flexible(true).from_reader(sheet).into_records();
        let rows: Vec<Vec<_>> = rows.map(|row| row.unwrap().iter().map(plain).collect()).collect();
        let top = rows.iter().position(|row| row.contains(&plain(&columns.name))).unwrap();
        let mut things: Vec<Thing> = Vec::new();
        for row in &rows[top + 1..] {
            let cell = |title: &String| {
                let at = rows[top].iter().position(|it| *it == plain(title)).unwrap();
                row.get(at).filter(|cell| !cell.is_empty()).cloned()
            };
            let above = || things.last().map(|thing| thing.name.clone());
            let Some(name) = cell(&columns.name).or_else(above) else { continue };
            let code = columns.code.as_ref().and_then(cell);
            let listed: Vec<_> = columns.options.iter().filter_map(cell).collect();
            let others = row
                .iter()
                .chain(&rows[top])
                .filter(|it| !it.is_empty() && !listed.contains(it))
                .cloned()
                .collect();
            let mut all = vec![Thing { name, code, options: Vec::new(), others }];
            for cell in listed {
                let values: Vec<_> = match cell.split([',', ';', '/', '|']) {
                    _ if named.contains(&cell) || is_fraction(&cell) => vec![cell.clone()],
                    values => values.map(plain).collect(),
                };
                let with = |thing: &Thing, value: &String| Thing {
                    options: thing.options.iter().chain([value]).cloned().collect(),
                    ..thing.clone()
                };
                all = all.iter().flat_map(|it| values.iter().map(|v| with(it, v))).collect();
            }
            things.extend(all);
        }
        Self(things)
    }

    /// The thing that these cells pick out. Of several, it is the one with the fewest options.
    pub fn wanted(&self, wanted: &Wanted) -> &Thing {
        let fits = |thing: &&Thing| {
            let mut cells = wanted.is.iter().map(|cell| plain(cell));
            cells.all(|cell| cell == thing.name || thing.cells().any(|it| *it == cell))
        };
        let thing = self.0.iter().filter(fits).min_by_key(|thing| thing.options.len());
        thing.unwrap_or_else(|| panic!("the sheet has no {:?}", wanted.is))
    }

    /// What a packer would take for an order's line, if the line leaves no doubt.
    pub fn packed(&self, name: &str, label: &str, code: Option<&str>) -> Option<&Thing> {
        let fits = |thing: &&Thing| {
            thing.name == plain(name)
                && thing.is_described_by(&plain(label))
                && code.zip(thing.code.as_ref()).is_none_or(|(code, own)| plain(code) == *own)
        };
        let fitting: Vec<_> = self.0.iter().filter(fits).collect();
        // A line that does not say "eggless" is the plain cake.
        let is_plainest = |thing: &&&Thing| {
            let is_within =
                |other: &&Thing| thing.options.iter().all(|it| other.options.contains(it));
            fitting.iter().all(is_within)
        };
        fitting.iter().find(is_plainest).copied()
    }
}
