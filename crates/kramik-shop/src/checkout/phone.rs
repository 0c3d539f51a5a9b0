//! Reads Nepali mobile numbers, however they are spaced, and says what is wrong with the others.

use std::ops::Range;

use crate::language::Utterance;
use crate::tokens::MIN_PHONE_DIGITS;

const MOBILE_DIGITS: usize = 10;
const MAX_DIGITS: usize = 15;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Phone {
    /// Ten ASCII digits.
    Mobile(String),
    Landline,
    WrongLength(usize),
    NotMobile,
}

fn parse(digits: &str) -> Phone {
    let has_code = digits.len() > MOBILE_DIGITS;
    let local = ["00977", "977"].iter().find_map(|code| digits.strip_prefix(code));
    let local = local.filter(|_| has_code).unwrap_or(digits);
    let local =
        if local.len() == MOBILE_DIGITS + 1 { local.trim_start_matches('0') } else { local };
    let is_mobile = ["96", "97", "98", "900"].iter().any(|start| local.starts_with(start));
    match local.len() {
        MOBILE_DIGITS if is_mobile => Phone::Mobile(local.to_owned()),
        length if is_mobile => Phone::WrongLength(length),
        length if local.starts_with('0') || length < MOBILE_DIGITS - 1 => Phone::Landline,
        _ => Phone::NotMobile,
    }
}

/// The phone numbers in a message, each with the words that it covers.
pub(super) fn find(utterance: &Utterance) -> Vec<(Range<usize>, Phone)> {
    let mut phones = Vec::new();
    let mut at = 0;
    while at < utterance.words.len() {
        let found = starting_at(utterance, at);
        let end = found.as_ref().map_or(at + 1, |(end, _)| *end);
        phones.extend(found.map(|(_, phone)| (at..end, phone)));
        at = end;
    }
    phones
}

pub(crate) fn has_phone(utterance: &Utterance) -> bool {
    !find(utterance).is_empty()
}

/// Joins groups of digits until they make a mobile number. Returns where the number ends.
fn starting_at(utterance: &Utterance, start: usize) -> Option<(usize, Phone)> {
    let first = &utterance.words[start];
    if !first.is_digits() {
        return None;
    }
    let can_continue = first.text.starts_with(['9', '0']) && first.text.len() > 1;
    let (mut digits, mut found) = (String::new(), None);
    for (at, word) in utterance.words.iter().enumerate().skip(start) {
        // The last group can have a word joined to it, as in "98000 00001ho".
        let group = word.text.split(|c: char| !c.is_ascii_digit()).next().unwrap_or_default();
        let is_joined = can_continue
            && !group.is_empty()
            && utterance.gap_before(at).chars().all(|c| " -.()".contains(c))
            && digits.len() + group.len() <= MAX_DIGITS
            // A number that is one digit short must not borrow the 2 of "2 ota".
            && (group.len() > 1 || digits.len() < MIN_PHONE_DIGITS);
        if at > start && !is_joined {
            break;
        }
        digits += group;
        if digits.len() >= MIN_PHONE_DIGITS {
            found = Some((at + 1, parse(&digits)));
        }
        let is_whole = matches!(found, Some((_, Phone::Mobile(_)))) && !digits.starts_with("977");
        if is_whole || !word.is_digits() {
            break;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<Phone> {
        find(&Utterance::new(text, |_| false)).into_iter().map(|(_, phone)| phone).collect()
    }

    #[test]
    fn mobiles_are_read_in_every_form() {
        let mobile = |digits: &str| Phone::Mobile(digits.to_owned());
        for text in [
            "980-000-0001",
            "+977 98000 00001",
            "009779800000001",
            "ph९८०००००००१",
            "980.000.0001",
            "98000 00001ho",
            "ward 9 9800000001 32",
        ] {
            assert_eq!(read(text), [mobile("9800000001")], "{text}");
        }
        assert_eq!(read("9800000001 9700000002"), [mobile("9800000001"), mobile("9700000002")]);
        assert_eq!(read("980000004 2 ota"), [Phone::WrongLength(9)]);
        assert_eq!(read("01-4412345"), [Phone::Landline]);
        assert_eq!(read("2200 3000"), []);
    }
}
