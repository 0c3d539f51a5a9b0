//! The owner's delivery zones, and which of them an address falls in.

use kramik_commerce::Money;
use serde::Deserialize;

use super::key::folded;
use super::{Level, Location, MAX_NAME_WORDS, OUTSIDE, Place, hits, locate, stems};
use crate::tokens::words;

/// One `[[shop.delivery]]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeliveryZone {
    /// Districts, towns, neighbourhoods or `valley`. With none, the zone is everywhere else.
    #[serde(default)]
    pub places: Vec<String>,
    #[serde(deserialize_with = "Money::deserialize_major")]
    pub charge: Money,
    /// Such as `1-2`. Without it, no time is promised.
    #[serde(default)]
    pub days: Option<String>,
    /// Whether the rider takes cash. If not, the whole total is paid before dispatch.
    #[serde(default = "on")]
    pub cod: bool,
    /// The part of the total that is paid before dispatch.
    #[serde(default, deserialize_with = "Money::deserialize_optional_major")]
    pub advance: Option<Money>,
}

fn on() -> bool {
    true
}

/// Where a parcel would go.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Destination {
    pub found: Location,
    /// The place's name: the owner's own, or else the known one.
    pub name: Option<String>,
    /// A position in the profile's zones. `None` when the charge is not known.
    pub zone: Option<usize>,
}

impl Destination {
    pub fn district(&self) -> Option<&'static str> {
        match self.found {
            Location::One(place) if place.level != Level::Valley => Some(place.district),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Zones {
    known: Vec<(Place, usize)>,
    /// Names that only the owner knows: as written, as a key, and their zone.
    own: Vec<(String, String, usize)>,
    outside_valley: Option<usize>,
    elsewhere: Option<usize>,
    count: usize,
}

/// Whether nothing in a configured name is left over once the known names are taken out.
fn is_wholly_known(name: &str) -> bool {
    const PADDING: &[&str] =
        &["inside", "outside", "out", "of", "the", "district", "city", "bhitra", "bahira"];
    let words = words(name);
    let hits = hits(&words);
    let is_known = |at: usize| hits.iter().any(|hit| hit.words.contains(&at));
    words.len() == 1 || (0..words.len()).all(|at| is_known(at) || PADDING.contains(&&*words[at]))
}

/// Whether a zone's "place" is a way to say all the others.
fn means_elsewhere(name: &str) -> bool {
    const REST: &str = "everywhere anywhere elsewhere nepal nepalbhari other others rest remaining \
        all aru baki sabai अरू अरु बाँकी सबै नेपाल नेपालभरि";
    const PADDING: &str = "else over in of the whole place places area areas city cities district \
        districts thau bhari ठाउँ";
    let words = words(name);
    let is_in = |list: &str, word: &String| list.split(' ').any(|it| it == word);
    words.iter().any(|it| is_in(REST, it))
        && words.iter().all(|it| is_in(REST, it) || is_in(PADDING, it))
}

/// The places of a list that was typed without commas. "Baneshwor Kathmandu" is one place.
fn names_in(name: &str) -> Vec<String> {
    let mut words = words(name);
    words.retain(|it| !["and", "ra", "र"].contains(&it.as_str()));
    let place =
        |word: &String| if let Location::One(place) = locate(word) { Some(place) } else { None };
    let places: Vec<_> = words.iter().map(place).collect::<Option<_>>().unwrap_or_default();
    let is_apart = |one: &Place| places.iter().filter(|it| it.contains(one)).count() == 1;
    let is_one_name = hits(&words).iter().any(|hit| hit.words.len() > 1);
    if places.len() > 1 && !is_one_name && places.iter().all(is_apart) {
        words
    } else {
        vec![name.into()]
    }
}

impl Zones {
    pub fn new(zones: &[DeliveryZone]) -> Self {
        let mut index = Self { count: zones.len(), ..Self::default() };
        for (at, zone) in zones.iter().enumerate() {
            if zone.places.is_empty() || zone.places.iter().any(|it| means_elsewhere(it)) {
                index.elsewhere.get_or_insert(at);
            }
            let listed = zone.places.iter().filter(|it| !means_elsewhere(it));
            for name in &listed.flat_map(|it| names_in(it)).collect::<Vec<_>>() {
                match if is_wholly_known(name) { locate(name) } else { Location::Nothing } {
                    Location::One(place) => index.known.push((place, at)),
                    Location::Several(mut places) => {
                        // Godawari in a shop's settings is the valley's, not Kailali's as well.
                        if places.iter().any(|place| place.in_valley) {
                            places.retain(|place| place.in_valley);
                        }
                        index.known.extend(places.into_iter().map(|place| (place, at)));
                    }
                    Location::OutsideValley => index.outside_valley = Some(at),
                    Location::Nothing => {
                        index.own.push((name.clone(), folded(&words(name).concat()), at));
                    }
                }
            }
        }
        index
    }

    pub fn destination(&self, text: &str) -> Destination {
        let found = locate(text);
        let place = if let Location::One(place) = found { Some(place) } else { None };
        if let Some((name, zone)) = self.own_name(&words(text), place) {
            return Destination { found, name: Some(name.to_owned()), zone: Some(zone) };
        }
        let zone = match &found {
            Location::One(place) => self.zone_of(place),
            Location::Several(_) | Location::Nothing | Location::OutsideValley => {
                self.elsewhere.filter(|_| self.count == 1)
            }
        };
        Destination { found, name: place.map(|place| place.name.to_owned()), zone }
    }

    pub fn first_own_name(&self) -> Option<&str> {
        self.own.first().map(|(name, ..)| name.as_str())
    }

    /// Whether a lower-case word is one of the owner's own place names.
    pub fn is_own_name(&self, word: &str) -> bool {
        !self.own.is_empty() && self.own_name(&[word.to_owned()], None).is_some()
    }

    /// Whether the zone lists only places in the valley.
    pub fn is_in_valley(&self, zone: usize) -> bool {
        let mut places = self.known.iter().filter(|(_, at)| *at == zone).peekable();
        places.peek().is_some() && places.all(|(place, _)| place.in_valley)
    }

    /// The narrowest listed place wins, and of two alike the first.
    fn zone_of(&self, place: &Place) -> Option<usize> {
        let around = self.known.iter().rev().filter(|(listed, _)| listed.contains(place));
        let listed = around.max_by_key(|(listed, _)| (listed.level, listed.name == place.name));
        let outside = self.outside_valley.filter(|_| !place.in_valley);
        listed.map(|&(_, zone)| zone).or(outside).or(self.elsewhere)
    }

    fn own_name(&self, words: &[String], place: Option<Place>) -> Option<(&str, usize)> {
        let is_named = |key: &str| {
            (0..words.len()).any(|at| {
                (at + 1..=words.len().min(at + MAX_NAME_WORDS + 1)).any(|end| {
                    let is_outside = words.get(end).is_some_and(|next| OUTSIDE.contains(&&**next))
                        || words[..at].last().is_some_and(|word| word == "outside");
                    !is_outside
                        && stems(&words[at..end].concat())
                            .any(|(stem, ending)| !OUTSIDE.contains(&ending) && folded(stem) == key)
                })
            })
        };
        // A Ring Road listed among the valley's places is not the one in Pokhara.
        let fits = |zone| place.is_none_or(|place| place.in_valley || !self.is_in_valley(zone));
        let mut own = self.own.iter();
        own.find(|(_, key, zone)| !key.is_empty() && fits(*zone) && is_named(key))
            .map(|(name, _, zone)| (name.as_str(), *zone))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_read_as_owners_type_them() {
        let zone = |name: &str| {
            serde_json::from_value(serde_json::json!({"places": [name], "charge": 100})).unwrap()
        };
        for rest in ["everywhere else", "All Nepal", "other districts"] {
            let zones = Zones::new(&[zone("Kathmandu Lalitpur and Bhaktapur"), zone(rest)]);
            let found = ["Baneshwor", "Thimi", "Pokhara"].map(|it| zones.destination(it).zone);
            assert_eq!(found, [Some(0), Some(0), Some(1)], "{rest}");
        }
        assert_eq!(names_in("Baneshwor Kathmandu").len(), 1);
    }
}
