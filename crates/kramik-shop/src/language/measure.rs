//! Amounts with a unit, so that `0.5 kg`, `500gm` and "aadha kilo" are one and the same.

use std::fmt;

use super::lexicon::LEXICON;
use super::mask::{self, Mask};
use super::meaning::Role;
use super::numbers;
use super::word::Word;

const PIECES: &str = "pcs";
/// Units that goods are sold by. Two cakes of a pound are two pounds, but two 64 GB cards are no
/// 128 GB one.
const SOLD_BY: [&str; 6] = ["g", "ml", "lb", "cm", "tola", PIECES];
/// Each base unit that has a larger one, with the larger one's name and size.
const LARGER: [(&str, &str, f64); 3] = [("g", "kg", 1e3), ("ml", "l", 1e3), ("cm", "m", 1e2)];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Measure {
    /// The base unit, as `[units]` in the word lists names it.
    pub unit: &'static str,
    amount: f64,
}

/// A measure among words.
#[derive(Clone, Copy)]
pub(super) struct Spelt {
    pub measure: Measure,
    /// The number as it was written: the 5 of `5 kg`.
    pub figure: f64,
    pub length: usize,
}

impl Measure {
    /// The words of every measure among `words`.
    pub(super) fn words(words: &[Word]) -> Mask {
        let spans = (0..words.len()).filter_map(|at| Some(at..at + Self::at(words, at)?.length));
        spans.fold(0, |all, span| all | mask::span(span))
    }

    /// The measure that begins at this word.
    pub(super) fn at(words: &[Word], at: usize) -> Option<Spelt> {
        let clause = words[at].clause;
        let word = |offset: usize| words.get(at + offset).filter(|word| word.clause == clause);
        let spelt = |figure: f64, unit: &str, length: usize| {
            let (unit, size) = LEXICON.unit(unit)?;
            Some(Spelt { measure: Self { unit, amount: figure * size }, figure, length })
        };
        let text = words[at].text.as_str();
        if ["pack", "set", "box", "packet"].contains(&text) && word(1)?.text == "of" {
            return spelt(numbers::value(word(2)?)?, PIECES, 3);
        }
        let unit_start = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(0);
        if unit_start > 0 {
            let figure = text[..unit_start].parse().ok()?;
            return words[at].forms().find_map(|form| spelt(figure, form.get(unit_start..)?, 1));
        }
        let is_article = ["a", "euta", "एउटा"].contains(&text);
        let mut figure = numbers::value(&words[at]).or(is_article.then_some(1.0))?;
        let mut unit = word(1)?;
        let mut length = 2;
        // As in "1 1/2 kg" and "half a kilo".
        let fraction = numbers::value(unit).filter(|&fraction| fraction < 1.0 && figure < 10.0);
        if fraction.is_some() || (figure < 1.0 && unit.text == "a") {
            (figure, unit, length) = (figure + fraction.unwrap_or(0.0), word(2)?, 3);
        }
        if is_article && unit.text.len() < 2 {
            return None;
        }
        unit.forms().find_map(|form| spelt(figure, form, length))
    }

    /// The measure in a text of the catalogue, where `per kg` is one kilogram.
    pub(super) fn within(words: &[Word]) -> Option<Self> {
        let counted = (0..words.len()).find_map(|at| Self::at(words, at));
        counted.map(|spelt| spelt.measure).or_else(|| {
            let mut rest = words.iter().filter(|it| it.text != "per" && !it.plays(Role::Filler));
            let word = rest.next().filter(|word| word.text.len() > 1 && rest.next().is_none())?;
            LEXICON.unit(&word.text).map(|(unit, amount)| Self { unit, amount })
        })
    }

    /// Reads back what `Display` wrote.
    pub fn parse(text: &str) -> Option<Self> {
        let (figure, unit) = text.split_at(text.find(char::is_alphabetic)?);
        let (unit, size) = LEXICON.unit(unit)?;
        Some(Self { unit, amount: figure.parse::<f64>().ok()? * size })
    }

    pub fn is_pieces(self) -> bool {
        self.unit == PIECES
    }

    pub fn is_sold_by(self) -> bool {
        SOLD_BY.contains(&self.unit) && self.unit != "cm" || self.in_larger_unit().1 == "m"
    }

    /// The whole number of kilograms, litres, pounds or pieces.
    pub fn count(self) -> Option<u32> {
        let (amount, unit) = self.in_larger_unit();
        (amount.fract() == 0.0 && LARGER.iter().all(|it| it.0 != unit)).then_some(amount as u32)
    }

    /// How many of `pack` make this amount, if a whole number of them does.
    pub fn packs_of(self, pack: Self) -> Option<u32> {
        let count = self.amount / pack.amount;
        let is_whole = count >= 1.0 && count.fract() == 0.0;
        (self.unit == pack.unit && SOLD_BY.contains(&self.unit) && is_whole).then_some(count as u32)
    }

    /// Whether this is a unit that prices are quoted by, such as one kilogram or a dozen.
    pub fn is_one_unit(self) -> bool {
        self.in_larger_unit().0 == 1.0 || (self.is_pieces() && self.amount == 12.0)
    }

    fn in_larger_unit(self) -> (f64, &'static str) {
        let larger =
            LARGER.iter().find(|(unit, _, size)| *unit == self.unit && self.amount >= *size);
        larger.map_or((self.amount, self.unit), |&(_, name, size)| (self.amount / size, name))
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, unit) = self.in_larger_unit();
        write!(f, "{}{unit}", (amount * 1e3).round() / 1e3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_amount_is_one_measure() {
        for (expected, spellings) in [
            ("500g", "500gm|500 gram|0.5 kg|1/2 kg|½kg|aadha kilo|half a kilo|आधा केजी|500gko"),
            ("1.5kg", "1500g|dedh kilo|1 1/2 kg|१.५ किलो"),
            ("1l", "1 litre|1000ml|1L|ek liter|a litre|per litre"),
            ("2lb", "2 pound|2lbs|dui pound|२ पाउन्ड"),
            ("64gb", "64GB|64 gb|६४ जीबी"),
            ("12pcs", "12 pcs|pack of 12|1 dozen|ek darjan|Dozen"),
        ] {
            for text in spellings.split('|') {
                let measure = Measure::within(&LEXICON.read(text));
                assert_eq!(measure.map(|it| it.to_string()).as_deref(), Some(expected), "{text}");
                assert_eq!(measure, Measure::parse(expected));
            }
        }
    }
}
