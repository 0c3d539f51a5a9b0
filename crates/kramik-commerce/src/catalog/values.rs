//! Reads the cells that describe goods: lists of choices, measures and units.

use super::cells;
use crate::text::{ascii_digit, slug};

/// Units that stock is never counted in, so a number beside one is the size of a pack.
const SMALL_UNITS: &str = "g gm gms gr gram grams mg ml ग्राम मिलि";
const LARGE_UNITS: &str = "kg kgs kilo kilos kilogram l lt ltr ltrs litre litres liter liters lb \
    lbs pound pounds oz tola pau mana pathi dharni m mtr meter metre meters metres cm mm inch ft \
    feet yard gaj dozen doz darjan केजी किलो लिटर पाउ माना पाथी धार्नी तोला मिटर दर्जन";
const PACKS: &str = "pack packs packet packets pkt box boxes bag bags sack bora bottle bottles \
    jar can tin tube strip roll crate carton tray bundle mutha set sets pair pairs plate cup \
    glass प्याकेट पोका बोरा बोतल मुठा जोर जोडी प्लेट";
const PIECES: &str = "pc pcs piece pieces no nos each ea unit units item ota wota वटा गोटा थान";

pub(super) fn has_word(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

/// Whether the text is a unit of weight, volume or length, or a dozen.
pub(super) fn is_measuring_unit(text: &str) -> bool {
    is_small_unit(text) || has_word(LARGE_UNITS, &slug(text))
}

pub(super) fn is_small_unit(text: &str) -> bool {
    has_word(SMALL_UNITS, &slug(text))
}

/// Whether the text only says that the goods are sold one at a time.
pub(super) fn is_piece(text: &str) -> bool {
    has_word(PIECES, slug(text).trim_start_matches("per-"))
}

pub(super) fn is_unit(text: &str) -> bool {
    is_measuring_unit(text) || is_piece(text) || has_word(PACKS, &slug(text))
}

/// Splits `1/2 kg` into `1/2` and `kg`. Either can be empty.
pub(super) fn number_and_unit(text: &str) -> (&str, &str) {
    let is_of_number = |c: char| ascii_digit(c).is_ascii_digit() || "., /½¼¾".contains(c);
    let (number, unit) = text.split_at(text.find(|c| !is_of_number(c)).unwrap_or(text.len()));
    (number.trim(), unit.trim())
}

pub(super) fn is_number(text: &str) -> bool {
    number_and_unit(text).1.is_empty() && text.chars().any(char::is_numeric)
}

/// Whether the text is like `500 g`.
pub(super) fn is_measure(text: &str) -> bool {
    let (number, unit) = number_and_unit(text);
    is_number(number) && is_measuring_unit(unit)
}

/// Splits `Price per kg`, `Rate (Rs/kg)` or `120/100 g` into what is priced and the unit.
pub(super) fn per_unit(text: &str) -> Option<(String, String)> {
    let lower = text.to_lowercase().replace(['(', ')', '[', ']', '_'], " ");
    let (rest, unit) = [" per ", " प्रति", "/"].iter().find_map(|mark| lower.rsplit_once(mark))?;
    let unit = unit.trim().trim_end_matches(" rs.").trim_end_matches(" rs").trim();
    (is_unit(unit) || is_measure(unit)).then(|| (rest.trim().to_owned(), unit.to_owned()))
}

/// The unit in a title such as `Weight (kg)`, `Volume in ml` or `Pound`.
pub(super) fn unit_in_title(title: &str) -> Option<&str> {
    let last = title.trim_end_matches([')', ']', '.']).rsplit([' ', '(', '[', '_']).next()?;
    // Alone, `M` or `L` is more likely a size.
    (is_measuring_unit(last) && (last.len() > 1 || title.len() > 1)).then_some(last)
}

/// The sizes in one item of a list. `S/M/L` and `S M L` are lists, while `Free Size` and `1/2 kg`
/// are single sizes.
pub(super) fn sizes(item: String) -> Vec<String> {
    let parts: Vec<_> = item.split(['/', ' ']).filter(|part| !part.is_empty()).collect();
    let is_number = |part: &&str| part.bytes().all(|b| b.is_ascii_digit());
    let is_one_kind = parts.iter().all(is_number) || !parts.iter().any(is_number);
    if is_one_kind && parts.iter().all(|part| is_clothing_size(part)) {
        parts.into_iter().map(str::to_owned).collect()
    } else {
        vec![item]
    }
}

pub(super) fn is_clothing_size(text: &str) -> bool {
    let letters = text.trim_start_matches(|c: char| c.is_ascii_digit()).to_lowercase();
    (text.len() == 2 && letters.is_empty())
        || ["s", "m", "l"].contains(&letters.trim_start_matches('x'))
}

/// As [`cells::list`], but the commas of `1,000 ml`, `1,5 kg` and `Set (cup, lid)` part nothing.
pub(super) fn items(cell: &str) -> Vec<String> {
    let digits = |text: &mut dyn Iterator<Item = char>| {
        text.take(4).take_while(char::is_ascii_digit).collect::<String>()
    };
    let mut is_in_brackets = false;
    let is_only_comma = cell.find(',') == cell.rfind(',');
    let last_closing = cell.rfind(')');
    let marked = cell.char_indices().map(|(at, c)| {
        is_in_brackets = (is_in_brackets || (c == '(' && Some(at) < last_closing)) && c != ')';
        if c != ',' {
            return c;
        }
        let before = digits(&mut cell[..at].chars().rev());
        let after = digits(&mut cell[at + 1..].chars());
        let groups_digits =
            (before.len() == 1 && after.len() == 3) || (!before.is_empty() && after == "000");
        let is_decimal =
            before.len() == 1 && ["5", "25", "50", "75"].contains(&after.as_str()) && is_only_comma;
        if is_in_brackets || groups_digits || is_decimal { KEPT_COMMA } else { c }
    });
    let items = cells::list(&marked.collect::<String>());
    items.into_iter().map(|item| item.replace(KEPT_COMMA, ",")).collect()
}

/// A character that Unicode keeps out of all text.
const KEPT_COMMA: char = '\u{fdd0}';

/// The values that a cell offers. A slash parts words (`Veg/Chicken`) and whole measures
/// (`250g/500g`), but not `90/90-17`, `8GB/128GB` or `A/C`. A blend is one value.
pub(super) fn choices(cell: &str) -> Vec<String> {
    if cell.matches('%').count() > 1 || cell.to_lowercase().contains("blend") {
        return Vec::from_iter(cells::optional(cell));
    }
    let split = |item: String| {
        let parts: Vec<_> = item.split('/').map(str::trim).collect();
        let is_word =
            |part: &&str| part.starts_with(char::is_alphabetic) && part.chars().nth(2).is_some();
        let is_figure = |part: &&str| part.starts_with(|c: char| c.is_ascii_digit());
        let ends_alike = |part: &&str| {
            part.contains(' ') && part.rsplit(' ').next() == parts[0].rsplit(' ').next()
        };
        let is_list = parts.iter().all(is_word)
            || parts.iter().all(|part| is_measure(part))
            || parts.iter().all(ends_alike)
            || (parts.len() > 2
                && parts.iter().all(is_figure)
                && parts.is_sorted_by_key(|it| (it.len(), *it)))
            || item.contains(" / ");
        if parts.len() > 1 && is_list && !item.contains('(') {
            parts.into_iter().map(str::to_owned).collect()
        } else if item.contains(char::is_alphabetic) && item.contains('/') {
            sizes(item)
        } else {
            vec![item]
        }
    };
    let mut choices: Vec<String> = items(cell).into_iter().flat_map(split).collect();
    // The unit of `1, 2 kg` is both numbers'.
    if let [numbers @ .., last] = choices.as_mut_slice()
        && is_measure(last)
    {
        let numbers = numbers.iter_mut().filter(|it| is_number(it));
        numbers.for_each(|number| number.extend([" ", number_and_unit(last).1]));
    }
    choices
}
