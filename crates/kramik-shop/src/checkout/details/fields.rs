//! The fields of an order that one message gave, and how they change the cart.

use std::ops::Range;

use kramik_commerce::text::shorten;

use crate::checkout::phone::Phone;
use crate::language::mask::Mask;
use crate::places::{self, Location, Zones};
use crate::state::Cart;

const MAX_NAME_CHARS: usize = 60;
const MAX_ADDRESS_CHARS: usize = 600;

#[derive(Debug, Default)]
pub(in crate::checkout) struct Details {
    pub phones: Vec<Phone>,
    pub name: Option<String>,
    pub address: Vec<String>,
    /// The address was labelled or corrected, so it replaces any earlier one.
    pub is_whole_address: bool,
    /// The words for the order's note.
    pub wishes: Vec<Range<usize>>,
    /// The words that ask for goods or change them.
    pub goods: Mask,
}

impl Details {
    pub fn has_contact(&self) -> bool {
        !self.phones.is_empty() || self.name.is_some() || !self.address.is_empty()
    }

    /// Stores the contact details.
    pub fn apply_to(&self, cart: &mut Cart, zones: &Zones) {
        if let Some(name) = &self.name {
            cart.name = Some(shorten(name, MAX_NAME_CHARS));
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
            let whole = match old {
                Some(old) if old.to_lowercase().contains(&new.to_lowercase()) => old,
                Some(old) => format!("{new}, {old}"),
                None => new,
            };
            cart.address = Some(shorten(&whole, MAX_ADDRESS_CHARS));
        }
    }
}

/// Whether `new` is another address, and not more of the `old` one.
fn replaces(new: &str, old: &str, details: &Details, zones: &Zones) -> bool {
    let (to, from) = (zones.destination(new), zones.destination(old));
    match (&to.found, &from.found) {
        _ if new.to_lowercase().contains(&old.to_lowercase()) => true,
        _ if old.to_lowercase().contains(&new.to_lowercase()) && !details.is_whole_address => false,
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
