//! Gathers what one product's rows say of the goods, column by column.

use std::collections::HashSet;

use super::line::Line;
use super::prices::priced_unit;
use crate::catalog::columns::{Detail, Layout, Meaning, titles};
use crate::catalog::header::Column;
use crate::catalog::row::MAX_REPEATED_BYTES;
use crate::catalog::{MAX_DETAIL_COLUMNS, Role, cells, values};
use crate::text::{shorten, slug};

const COLOUR_WORDS: &str = "black white red blue green yellow pink purple orange brown grey gray \
    maroon navy beige cream gold golden silver multicolor multicolour";
const SIZE_WORDS: &str = "small medium large single double queen king free int eu uk us";

/// How readily an aspect becomes an option, the readiest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// Even with one value.
    Always,
    /// Wherever a product has several values.
    Usual,
    Brand,
    /// From here on, only to tell two rows apart.
    Unlisted,
    Numbers,
    Category,
    Fact,
    Code,
    Description,
    /// The owner has said that it is a fact.
    Never,
}

/// One thing that a product's rows can differ in, such as the colour or the warranty.
pub(super) struct Aspect {
    pub name: String,
    pub kind: Kind,
    pub column: Column,
    /// What each row says, which is empty if it says nothing.
    pub texts: Vec<String>,
    split: Split,
}

#[derive(Clone, Copy)]
enum Split {
    Never,
    Colours,
    Sizes,
    Choices,
    At(char),
}

impl Aspect {
    /// The values that a row offers.
    pub fn values(&self, row: usize) -> Vec<String> {
        let text = &self.texts[row];
        match self.split {
            Split::Never => Vec::from_iter(cells::optional(text)),
            Split::Colours => values::items(text),
            Split::Sizes => values::items(text).into_iter().flat_map(values::sizes).collect(),
            Split::Choices => values::choices(text),
            Split::At(separator) => text
                .split(separator)
                .filter_map(|it| cells::optional(without_swatch(it.trim())))
                .collect(),
        }
    }
}

/// `Black` of `#000000:Black`.
fn without_swatch(value: &str) -> &str {
    value.split_once(':').filter(|_| value.starts_with('#')).map_or(value, |(_, name)| name)
}

/// `usual` marks the unlisted columns that another product has shown to be options.
pub(super) fn aspects(lines: &[Line], layout: &Layout, usual: &[bool]) -> Vec<Aspect> {
    use Meaning::{Detail as Describes, Is};
    let columns = [
        (
            Is(Role::Color),
            Kind::Always,
            if layout.slashes_part_colours { Split::Choices } else { Split::Colours },
        ),
        (Is(Role::Size), Kind::Always, Split::Sizes),
        (Is(Role::Option), Kind::Usual, Split::Choices),
        (Describes(Detail::Pack), Kind::Usual, Split::Choices),
        (Is(Role::Unit), Kind::Usual, Split::Never),
        (Is(Role::Brand), Kind::Brand, Split::Never),
        (Describes(Detail::Type), Kind::Unlisted, Split::Never),
        (Describes(Detail::Unlisted), Kind::Unlisted, Split::Never),
        (Describes(Detail::Numbers), Kind::Numbers, Split::Never),
        (Is(Role::Category), Kind::Category, Split::Never),
        (Describes(Detail::Fact), Kind::Fact, Split::Never),
        (Is(Role::Code), Kind::Code, Split::Never),
        (Is(Role::Description), Kind::Description, Split::Never),
        (Is(Role::Fact), Kind::Never, Split::Never),
    ];
    let mut aspects = Vec::new();
    for (meaning, kind, split) in columns {
        for &at in layout.all(meaning) {
            let (kind, split) =
                if usual[at] { (Kind::Usual, Split::Choices) } else { (kind, split) };
            let name = match meaning {
                Is(Role::Color) => "Color".to_owned(),
                Is(Role::Size) => "Size".to_owned(),
                _ => shorten(&cells::optional(&layout.titles[at]).unwrap_or_default(), 60),
            };
            let texts = texts(lines, at, kind, layout);
            let is_choice = kind == Kind::Unlisted
                && titles::is_specification(&name)
                && texts.iter().all(|it| are_alternatives(it));
            let is_choice = is_choice
                || (matches!(kind, Kind::Fact | Kind::Unlisted)
                    && texts.iter().all(|it| are_sizes(it)));
            let (kind, split) =
                if is_choice { (Kind::Usual, Split::Choices) } else { (kind, split) };
            let is_prose = titles::says_material(&name) && texts.iter().any(|it| describes(it));
            let split =
                if is_prose && matches!(split, Split::Choices) { Split::Never } else { split };
            aspects.push(Aspect { name, kind, column: Some(at), texts, split });
        }
    }
    add_units(&mut aspects, lines, layout);
    // A label reads as the row does, but with the colour before the size.
    let [colour, size] = [Role::Color, Role::Size].map(|role| layout.of(role));
    let place = |at: Column| if at == colour { at.min(size.or(at)) } else { at };
    aspects.sort_by_key(|it| (it.column.is_none(), place(it.column), it.column != colour));
    add_exported(&mut aspects, lines, layout);
    aspects.retain(|aspect| aspect.texts.iter().any(|text| !text.is_empty()));
    // Two options of one name could not be told apart in a key.
    let mut names = HashSet::new();
    for (at, aspect) in aspects.iter_mut().enumerate() {
        if !names.insert(aspect.name.to_lowercase()) {
            aspect.name = format!("{} {}", aspect.name, at + 1);
        }
    }
    aspects
}

/// Whether a list is of one kind, as `Red Switch, Blue Switch` and `4 inch, 6 inch` are.
fn are_alternatives(cell: &str) -> bool {
    let items = values::items(cell);
    let kind =
        |item: &String| item.rsplit(|c: char| !c.is_alphabetic()).next().map(str::to_lowercase);
    items.len() > 1
        && items.iter().all(|item| {
            kind(item).is_some_and(|it| !it.is_empty()) && kind(item) == kind(&items[0])
        })
}

/// Whether a list is a run of sizes, as `36, 38, 40` is.
fn are_sizes(cell: &str) -> bool {
    let sizes: Result<Vec<u8>, _> = values::items(cell).iter().map(|it| it.parse()).collect();
    let is_next = |pair: &[u8]| matches!(pair[1].checked_sub(pair[0]), Some(1 | 2));
    sizes.is_ok_and(|sizes| sizes.len() > 2 && sizes.windows(2).all(is_next))
}

/// Whether a list goes on to describe its first item, as `Velvet, dry clean only` does.
fn describes(cell: &str) -> bool {
    let is_lower = |item: &String| item.starts_with(char::is_lowercase);
    matches!(&values::items(cell)[..], [first, rest @ ..] if !is_lower(first) && rest.iter().any(is_lower))
}

/// A merged cell is saved in its first row alone, so it is carried down the rows with no name.
fn texts<'a>(lines: &[Line<'a>], at: usize, kind: Kind, layout: &Layout) -> Vec<String> {
    let is_continued = |line: &&Line| line.head.is_some();
    let is_own = |line: &Line| !cells::is_blank(line.row.cell(Some(at)));
    let is_merged = kind <= Kind::Brand || !lines.iter().filter(is_continued).any(is_own);
    let unit = values::unit_in_title(&layout.titles[at]).filter(|_| kind != Kind::Always);
    let mut above = "";
    let text = |line: &Line<'a>| {
        let is_carried = kind != Kind::Code
            && is_merged
            && line.head.is_some_and(|head| !cells::is_blank(head.cell(Some(at))));
        let cell = if is_carried && !is_own(line) { above } else { line.row.cell(Some(at)) };
        let cell = if line.inherits && kind != Kind::Code { line.cell(Some(at)) } else { cell };
        above = if cell.len() <= MAX_REPEATED_BYTES { cell } else { "" };
        match unit {
            _ if cells::is_blank(cell) => String::new(),
            Some(unit) if values::is_number(cell) => format!("{cell} {unit}"),
            _ if kind == Kind::Always => cell.to_owned(),
            _ => cells::code(cell).to_owned(),
        }
    };
    lines.iter().map(text).collect()
}

/// Joins a number to the unit beside it, and takes the unit of `Price per kg` as a unit column's.
fn add_units(aspects: &mut Vec<Aspect>, lines: &[Line], layout: &Layout) {
    let column = layout.of(Role::Unit);
    let mut unit = match aspects.iter().position(|it| column.is_some() && it.column == column) {
        Some(at) => aspects.remove(at),
        None => {
            let texts = vec![String::new(); lines.len()];
            Aspect { name: "Unit".into(), kind: Kind::Usual, column, texts, split: Split::Never }
        }
    };
    for (row, text) in unit.texts.iter_mut().enumerate() {
        let takes_it = |aspect: &&mut Aspect| match aspect.column.map(|at| layout.meanings[at]) {
            _ if !values::is_number(&aspect.texts[row]) => false,
            Some(Meaning::Detail(Detail::Pack)) => values::is_unit(text),
            Some(Meaning::Is(Role::Size)) => values::is_measuring_unit(text),
            _ => false,
        };
        if let Some(number) = aspects.iter_mut().find(takes_it) {
            number.texts[row] = format!("{} {}", number.texts[row], std::mem::take(text));
        } else if text.is_empty() {
            text.extend(priced_unit(lines[row], layout).map(|unit| format!("per {unit}")));
        }
    }
    aspects.push(unit);
}

/// Adds the options that an export names in cells, and not in titles.
fn add_exported(aspects: &mut Vec<Aspect>, lines: &[Line], layout: &Layout) {
    let first_added = aspects.len();
    let split = layout.export.and_then(|it| it.separator).map_or(Split::Never, Split::At);
    let mut set = |name: &str, at: usize, row: usize, text: &str| {
        let known = aspects[first_added..].iter().position(|it| it.name.eq_ignore_ascii_case(name));
        let position = known.map_or(aspects.len(), |known| first_added + known);
        if known.is_none() && position < first_added + MAX_DETAIL_COLUMNS {
            let (name, texts) = (name.to_owned(), vec![String::new(); lines.len()]);
            aspects.push(Aspect { name, kind: Kind::Always, column: Some(at), texts, split });
        }
        if let Some(aspect) = aspects.get_mut(position) {
            text.clone_into(&mut aspect.texts[row]);
        }
    };
    let number = |at: usize| layout.titles[at].replace(|c: char| !c.is_ascii_digit(), "");
    for &at in layout.all(Meaning::OptionValues).iter().take(MAX_DETAIL_COLUMNS) {
        let names = layout.all(Meaning::OptionName).iter().take(2 * MAX_DETAIL_COLUMNS);
        let mut names: Vec<_> = names.filter(|&&name| number(name) == number(at)).collect();
        // An option's type stands in only for a missing name.
        names.sort_by_key(|&&name| !slug(&layout.titles[name]).contains("name"));
        for (row, line) in
            lines.iter().enumerate().filter(|(_, it)| !cells::is_blank(it.cell(Some(at))))
        {
            let name =
                names.iter().find_map(|&&name| cells::optional(line.own_or_heads(Some(name))));
            set(
                &name.unwrap_or_else(|| format!("Option {}", number(at))),
                at,
                row,
                line.cell(Some(at)),
            );
        }
    }
    let Some(at) = layout.find(Meaning::Combination) else { return };
    let parts: Vec<_> = lines.iter().map(|line| values::items(line.cell(Some(at)))).collect();
    let mut names: Vec<String> = Vec::new();
    for place in 0..parts.iter().map(Vec::len).max().unwrap_or(0).min(MAX_DETAIL_COLUMNS) {
        let found = || parts.iter().enumerate().filter_map(|(row, it)| Some((row, it.get(place)?)));
        let guessed = found().find_map(|(_, part)| name_of(part)).filter(|it| !names.contains(it));
        let name = guessed.unwrap_or_else(|| format!("Option {}", place + 1));
        for (row, part) in found() {
            let value = part.strip_prefix(labelled(part).unwrap_or_default()).unwrap_or(part);
            set(&name, at, row, value.trim_start_matches([':', ' ']));
        }
        names.push(name);
    }
}

/// The `Size` of `Size:M`.
fn labelled(part: &str) -> Option<&str> {
    let is_name = |name: &&str| name.len() > 3 && !name.contains(char::is_numeric);
    part.split_once(':').map(|(name, _)| name).filter(is_name)
}

/// The option that a value shows itself to be of.
fn name_of(part: &str) -> Option<String> {
    let mentions = |words| slug(part).split('-').any(|word| values::has_word(words, word));
    let is_size =
        mentions(SIZE_WORDS) || values::is_clothing_size(part) || values::is_measure(part);
    match labelled(part) {
        Some(name) if !slug(name).starts_with("colo") => Some(name.trim().to_owned()),
        name if name.is_some() || mentions(COLOUR_WORDS) => Some("Color".to_owned()),
        _ => is_size.then(|| "Size".to_owned()),
    }
}
