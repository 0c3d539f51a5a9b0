//! Every known place, by every name, from the lists in `data/places`.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::key::folded;
use super::{Level, Place};
use crate::tokens::words;

const OFFICIAL: &str = include_str!("../../data/places/official.txt");
const EVERYDAY: &str = include_str!("../../data/places/everyday.txt");
const VALLEY_NAMES: &str =
    "Kathmandu Valley/valley/ktm valley/vally/उपत्यका/काठमाडौं उपत्यका/भ्याली/upatyaka";
/// Folding would make Doti of dhoti and Patan of pathan, so short names must be spelt as listed.
const MAX_UNFOLDED_LETTERS: usize = 5;

pub(super) static GAZETTEER: LazyLock<Gazetteer> = LazyLock::new(Gazetteer::load);

#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub place: Place,
    /// The name is also a person's or a common word, so it counts only where used as a place.
    pub is_ambiguous: bool,
    /// This is the place that people mean when they add no district.
    pub is_usual: bool,
}

#[derive(Default)]
pub(super) struct Gazetteer {
    as_spelt: HashMap<String, Vec<Entry>>,
    folded: HashMap<String, Vec<Entry>>,
}

fn lines(source: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    source.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once(": "))
}

/// An item's marks, and its spellings.
fn marked(item: &'static str) -> (&'static str, &'static str) {
    item.split_at(item.len() - item.trim_start_matches(['+', '?', '=']).len())
}

fn first(names: &'static str) -> &'static str {
    names.split('/').next().unwrap_or(names)
}

impl Gazetteer {
    fn load() -> Self {
        let mut all = Self::default();
        let mut towns = HashMap::default();
        let valley = Place::new(first(VALLEY_NAMES), Level::Valley, "", "", true);
        all.add(VALLEY_NAMES, valley, "", true);
        for (head, list) in lines(OFFICIAL) {
            let (marks, names) = marked(head);
            let district = first(names);
            let place = Place::new(district, Level::District, district, "", marks.contains('+'));
            all.add(names, place, marks, true);
            for (marks, names) in list.split(", ").map(marked) {
                let town = first(names);
                towns.insert((district, town), marks.contains('+'));
                let place = Place::new(town, Level::Town, district, town, marks.contains('+'));
                all.add(names, place, marks, false);
            }
        }
        for (head, list) in lines(EVERYDAY) {
            let (district, town) = head.split_once(" > ").expect("the list is built in and tested");
            let in_valley = *towns.get(&(district, town)).expect("the town is an official one");
            for (marks, names) in list.split(", ").map(marked) {
                let level = if marks.contains('=') { Level::Town } else { Level::Neighbourhood };
                let place = Place::new(first(names), level, district, town, in_valley);
                all.add(names, place, marks, true);
            }
        }
        all
    }

    fn add(&mut self, names: &str, place: Place, marks: &str, is_usual: bool) {
        let entry = Entry { place, is_ambiguous: marks.contains('?'), is_usual };
        for name in names.split('/').map(|name| words(name).concat()) {
            if name.is_ascii() && name.len() <= MAX_UNFOLDED_LETTERS {
                self.as_spelt.entry(name).or_default().push(entry);
            } else {
                self.folded.entry(folded(&name)).or_default().push(entry);
            }
        }
    }

    /// `name` is the text of its tokens, with nothing between them.
    pub fn get(&self, name: &str) -> Option<&[Entry]> {
        self.as_spelt.get(name).or_else(|| self.folded.get(&folded(name))).map(Vec::as_slice)
    }
}
