//! The fields of an order that one message gave, and how they change the cart.

use std::ops::Range;

use kramik_commerce::text::shorten;

use crate::checkout::phone::Phone;
use crate::places::{self, Location, Zones};
use crate::state::Cart;

const MAX_NAME_CHARS: usize = 60;
const MAX_TEXT_CHARS: usize = 200;

#[derive(Debug, Default)]
pub(in crate::checkout) struct Details {
    pub phones: Vec<Phone>,
    pub name: Option<String>,
    pub address: Vec<String>,
    /// The address was labelled or corrected, so it replaces any earlier one.
    pub is_whole_address: bool,
    pub note: Option<String>,
    /// The words that ask for goods or change them.
    pub goods: Vec<Range<usize>>,
}

impl Details {
    pub fn has_contact(&self) -> bool {
        !self.phones.is_empty() || self.name.is_some() || !self.address.is_empty()
    }

    /// Stores the contact details and the note.
    pub fn apply_to(&self, cart: &mut Cart, zones: &Zones) {
        if let Some(name) = &self.name {
            cart.name = Some(shorten(name, MAX_NAME_CHARS));
        }
        if let Some(note) = &self.note {
            cart.note = Some(shorten(note, MAX_TEXT_CHARS));
        }
        if !self.phones.is_empty() {
            let mobile = |phone: &Phone| match phone {
                Phone::Mobile(digits) => Some(digits.clone()),
                _ => None,
            };
            cart.phones = self.phones.iter().filter_map(mobile).take(2).collect();
            cart.phones.dedup();
        }
        if !self.address.is_empty() {
            let new = self.address.join(", ");
            let old = cart.address.take().filter(|old| !replaces(&new, old, self, zones));
            let whole = old.map_or_else(|| new.clone(), |old| format!("{new}, {old}"));
            cart.address = Some(shorten(&whole, MAX_TEXT_CHARS));
        }
    }
}

/// Whether `new` is another address, and not more of the `old` one.
fn replaces(new: &str, old: &str, details: &Details, zones: &Zones) -> bool {
    let (to, from) = (zones.destination(new), zones.destination(old));
    match (&to.found, &from.found) {
        _ if new.to_lowercase().contains(&old.to_lowercase()) => true,
        (Location::One(to), Location::One(from)) => {
            details.is_whole_address || !(to.contains(from) || from.contains(to))
        }
        (Location::One(to), Location::Several(from)) => {
            from.iter().all(|from| from.district != to.district)
        }
        (Location::One(_), Location::OutsideValley)
        | (Location::Several(_), Location::One(_) | Location::Several(_)) => true,
        (Location::Nothing, Location::One(_)) if to.name.is_none() => {
            details.is_whole_address && !places::is_only_a_town(old)
        }
        _ => details.is_whole_address && from.name.is_some(),
    }
}
