//! Finds the places in a message, and decides which one an address is in.
//!
//! Invariant: a name that could be in several districts is never settled by a guess.

mod gazetteer;
mod key;
mod zones;

use std::ops::Range;

use self::gazetteer::{Entry, GAZETTEER};
pub use self::zones::DeliveryZone;
pub(crate) use self::zones::{Destination, Zones};
use crate::tokens::words;

const MAX_NAME_WORDS: usize = 3;
/// Short words run together spell too many names by accident.
const MIN_JOINED_BYTES: usize = 7;
const AT: &[&str] = &["samma", "tira", "bhitra", "vitra", "ma", "सम्म", "तिर", "भित्र", "मा"];
const FROM: &[&str] = &["bata", "dekhi", "बाट", "देखि"];
const OUTSIDE: &[&str] = &["bahira", "baira", "bahir", "बाहिर"];
const OTHER_ENDINGS: &[&str] = &["ko", "lai", "को", "लाई"];
const UNITS: &[&str] = &[
    "jilla",
    "district",
    "gaupalika",
    "nagarpalika",
    "municipality",
    "जिल्ला",
    "गाउँपालिका",
    "नगरपालिका",
];

/// From the widest to the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Valley,
    District,
    Town,
    Neighbourhood,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub name: &'static str,
    pub level: Level,
    /// Empty for the valley as a whole.
    pub district: &'static str,
    /// The official name of the local level. Empty for a district.
    town: &'static str,
    pub in_valley: bool,
}

impl Place {
    fn new(
        name: &'static str,
        level: Level,
        district: &'static str,
        town: &'static str,
        in_valley: bool,
    ) -> Self {
        Self { name, level, district, town, in_valley }
    }

    pub fn contains(&self, other: &Self) -> bool {
        let same_district = self.district == other.district;
        match self.level {
            Level::Valley => other.in_valley,
            // Lalitpur's hill villages are not what a shop means by "Lalitpur".
            Level::District => same_district && self.in_valley == other.in_valley,
            Level::Town => same_district && self.town == other.town,
            // Naya Baneshwor is in Baneshwor.
            Level::Neighbourhood => same_district && other.name.ends_with(self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Location {
    Nothing,
    One(Place),
    /// One place for each district that could be meant.
    Several(Vec<Place>),
    OutsideValley,
}

/// A place's name, found in a list of words.
#[derive(Clone, Debug)]
pub(crate) struct NameMatch {
    pub words: Range<usize>,
    entries: Vec<Entry>,
    is_outside: bool,
    is_origin: bool,
}

impl NameMatch {
    fn is_neighbourhood(&self) -> bool {
        self.entries.iter().any(|entry| entry.place.level == Level::Neighbourhood)
    }

    /// How strongly the name points to a district. Many towns have a New Road, so a
    /// neighbourhood counts for less than a town.
    fn weight(&self, district: &str) -> usize {
        let has_usual = self.entries.iter().any(|entry| entry.is_usual);
        let weigh = |entry: &Entry| match entry.place.level {
            _ if has_usual && !entry.is_usual => 1,
            Level::Neighbourhood => 2,
            Level::District => 6,
            Level::Town | Level::Valley => 5,
        };
        let there = self.entries.iter().filter(|entry| entry.place.district == district);
        there.map(weigh).max().unwrap_or(0)
    }

    /// The usual place of this name that `accepts` allows. Kathmandu is the district, not the city.
    fn place(&self, accepts: impl Fn(&Place) -> bool) -> Option<Place> {
        let entries = self.entries.iter().filter(|entry| accepts(&entry.place));
        entries.min_by_key(|entry| !entry.is_usual).map(|entry| entry.place)
    }
}

/// A word as it stands, and then without each ending that it could have.
fn stems(word: &str) -> impl Iterator<Item = (&str, &'static str)> {
    let endings = [&[""], AT, FROM, OUTSIDE, OTHER_ENDINGS].into_iter().flatten();
    endings.filter_map(move |&ending| Some((word.strip_suffix(ending)?, ending)))
}

/// The known names among lower-case words. An empty word is never part of a name.
pub(crate) fn hits(words: &[impl AsRef<str>]) -> Vec<NameMatch> {
    let words: Vec<_> = words.iter().map(AsRef::as_ref).collect();
    let mut hits = Vec::new();
    let mut supported = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let reach = words[at..].iter().take(MAX_NAME_WORDS).take_while(|word| !word.is_empty());
        let found = (1..=reach.count()).rev().find_map(|length| {
            let joined = words[at..at + length].concat();
            let mut stems = stems(&joined);
            stems.find_map(|(stem, ending)| {
                let is_fit = length == 1
                    || (stem.len() >= MIN_JOINED_BYTES && ending != words[at + length - 1]);
                Some((length, GAZETTEER.get(stem).filter(|_| is_fit)?, ending))
            })
        });
        let Some((length, entries, ending)) = found else {
            at += 1;
            continue;
        };
        let end = at + length;
        let next = words.get(end).copied().unwrap_or_default();
        let ends_in = |list: &[&str]| list.contains(&ending) || list.contains(&next);
        let before = &words[at.saturating_sub(3)..at];
        let is_outside = ends_in(OUTSIDE)
            || (["bhanda", "vanda", "भन्दा"].contains(&next)
                && words.get(end + 1).is_some_and(|word| OUTSIDE.contains(word)))
            || before.contains(&"outside")
            || before.ends_with(&["out", "of"]);
        let is_origin = ends_in(FROM) || before.last() == Some(&"from");
        supported.push(AT.contains(&next) || UNITS.contains(&next) || AT.contains(&ending));
        hits.push(NameMatch { words: at..end, entries: entries.to_vec(), is_outside, is_origin });
        at = end;
    }
    without_ambiguous(hits, &supported)
}

/// Keeps a name such as Rupa only where it is used as a place, or beside another of its district.
fn without_ambiguous(mut hits: Vec<NameMatch>, supported: &[bool]) -> Vec<NameMatch> {
    let entries = hits.iter().flat_map(|hit| &hit.entries);
    let sure: Vec<_> =
        entries.filter(|entry| !entry.is_ambiguous).map(|entry| entry.place.district).collect();
    let starts: Vec<_> = hits.iter().map(|hit| hit.words.clone()).collect();
    for (hit, &is_supported) in hits.iter_mut().zip(supported) {
        let has_neighbour =
            starts.iter().any(|other| other.start == hit.words.end || other.end == hit.words.start);
        hit.entries.retain(|entry| {
            !entry.is_ambiguous
                || is_supported
                || (has_neighbour && sure.contains(&entry.place.district))
        });
    }
    hits.retain(|hit| !hit.entries.is_empty());
    hits
}

/// The narrowest place that an address or a question names.
pub(crate) fn locate(text: &str) -> Location {
    let words = words(text);
    let mut hits = hits(&words);
    if let ([word], []) = (words.as_slice(), hits.as_slice()) {
        // With nothing beside it, even Bara is an answer to "where?".
        hits = self::hits(&[word, "ma"]);
    }
    let leaves_valley = |hit: &NameMatch| hit.is_outside && hit.entries[0].place.in_valley;
    let is_outside = hits.iter().any(leaves_valley);
    hits.retain(|hit| !hit.is_outside);
    if hits.iter().any(|hit| !hit.is_origin) {
        hits.retain(|hit| !hit.is_origin);
    }
    let places = || hits.iter().flat_map(|hit| &hit.entries).map(|entry| entry.place);
    let mut districts: Vec<_> = places().map(|place| place.district).collect();
    districts.retain(|district| !district.is_empty());
    districts.sort_unstable();
    districts.dedup();
    let score = |district: &str| hits.iter().map(|hit| hit.weight(district)).sum::<usize>();
    let best = districts.iter().map(|district| score(district)).max();
    let narrowest = |district: &str| {
        // People say Kathmandu for all of the valley, as in "Patan, Kathmandu".
        let accepts = |place: &Place| {
            place.district == district || (district == "Kathmandu" && place.in_valley)
        };
        hits.iter().rev().filter_map(|hit| hit.place(accepts)).max_by_key(|place| place.level)
    };
    districts.retain(|district| Some(score(district)) == best);
    let found: Vec<_> = districts.into_iter().filter_map(narrowest).collect();
    match found.as_slice() {
        [] if is_outside => Location::OutsideValley,
        [] => places().next().map_or(Location::Nothing, Location::One),
        [only] => Location::One(*only),
        [first, ..] if found.iter().all(|place| place.in_valley) => Location::One(*first),
        _ => Location::Several(found),
    }
}

/// Whether an address names only a town: enough to set the charge, but not to find the door.
pub(crate) fn is_only_a_town(text: &str) -> bool {
    let words = words(text);
    let hits = hits(&words);
    let towns = hits.iter().filter(|hit| !hit.is_neighbourhood());
    towns.map(|hit| hit.words.len()).sum::<usize>() == words.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(text: &str) -> String {
        match locate(text) {
            Location::One(place) => format!("{}, {}", place.name, place.district),
            Location::Several(places) => {
                places.iter().map(|place| place.district).collect::<Vec<_>>().join(" or ")
            }
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn names_are_read_as_people_mean_them() {
        for (text, expected) in [
            ("naya baneswar sankhamul pul nira", "Naya Baneshwor, Kathmandu"),
            ("patan", "Patan, Lalitpur"),
            ("Patan, Kathmandu", "Patan, Lalitpur"),
            ("patan baitadi", "Patan, Baitadi"),
            ("kalimati", "Kalimati, Kathmandu"),
            ("godawari", "Kailali or Lalitpur"),
            ("godavari, lalitpur", "Godawari, Lalitpur"),
            ("nawalparasi", "Nawalpur or Parasi"),
            ("new road pokhara", "Pokhara, Kaski"),
            ("ktm bata pkr samma", "Pokhara, Kaski"),
            ("पोखरामा", "Pokhara, Kaski"),
            ("ललितपुरसम्म", "Lalitpur, Lalitpur"),
            ("काठमाण्डौं", "Kathmandu, Kathmandu"),
            ("Butwal-11", "Butwal, Rupandehi"),
            ("nepalganj", "Nepalgunj, Banke"),
            ("rupa, kaski", "Rupa, Kaski"),
            ("ktm bahira", "OutsideValley"),
            ("outside the valley", "OutsideValley"),
            ("Arun Modi", "Nothing"),
            ("dhaka topi ra dhoti kati parsa thaha chaina", "Nothing"),
        ] {
            assert_eq!(place(text), expected, "{text}");
        }
    }

    #[test]
    fn every_district_is_known_in_both_scripts() {
        let lines = include_str!("../../data/places/official.txt").lines();
        let lines: Vec<_> = lines.filter(|line| !line.starts_with('#')).collect();
        assert_eq!(lines.len(), 77);
        assert_eq!(lines.iter().map(|line| line.split(", ").count()).sum::<usize>(), 753);
        for line in lines {
            let head = line.split(':').next().unwrap().trim_start_matches(['+', '?']);
            let names: Vec<_> = head.split('/').collect();
            for name in names
                .iter()
                .filter(|name| !["Nawalparasi", "नवलपरासी", "Rukum", "रुकुम"].contains(name))
            {
                assert_eq!(place(name), format!("{0}, {0}", names[0]), "{name}");
            }
        }
    }
}
