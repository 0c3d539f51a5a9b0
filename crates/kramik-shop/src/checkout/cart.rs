//! What the shop remembers of an order in the making. It is stored with the rest of the state.

use std::time::Duration;

use kramik_commerce::text::shorten;
use kramik_core::order::Order;
use serde::{Deserialize, Serialize};

use super::details::Details;
use super::phone::Phone;
use crate::DialogueState;
use crate::language::Want;
use crate::places::{self, Destination, Found, Zones};

/// After this much silence, a customer who writes again has come about something else.
const LIFETIME: Duration = Duration::from_secs(48 * 60 * 60);
const MAX_NAME_CHARS: usize = 60;
const MAX_TEXT_CHARS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Cart {
    /// The customer has begun to order.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_open: bool,
    /// They said that they would think about it, so the shop does not press.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_paused: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) lines: Vec<Line>,
    /// What was last said of a product that is not in the cart. An order starts from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) interest: Option<Line>,
    /// The ids of the products that an unclear request could mean.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) phones: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) address: Option<String>,
    /// The place that was last asked about. It completes an address that names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) area: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) note: Option<String>,
    /// The field that the last reply asked for first, and how often that has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) asked: Option<(Field, u8)>,
    /// The order as its summary gave it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) shown: Option<Box<Order>>,
    /// Counts the summaries, so that an old one's button confirms nothing.
    pub(super) summaries: u32,
    /// The last reply was the summary, and nothing else.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_summary_last: bool,
    /// The last reply asked where to deliver.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) asked_where: bool,
    /// Messages in a row that were about something else.
    pub(super) asides: u8,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) sent_qr: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) was_reminded: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Line {
    pub product: String,
    pub wants: Vec<Want>,
    /// `None` is one.
    pub quantity: Option<u32>,
}

impl Line {
    /// A new size or colour takes the place of the old one.
    pub fn choose(&mut self, wants: &[Want]) {
        self.wants.retain(|old| wants.iter().all(|new| new.kind != old.kind));
        self.wants.extend_from_slice(wants);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Field {
    Product,
    Option,
    Phone,
    Place,
    Name,
    Address,
}

impl Cart {
    pub(crate) fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    /// Called when the chat's topic has lapsed.
    pub(crate) fn age(&mut self, silence: Duration) {
        self.interest = None;
        if silence > LIFETIME {
            *self = Self { summaries: self.summaries, ..Self::default() };
        }
    }

    pub(crate) fn last_product(&self) -> Option<String> {
        self.lines.last().map(|line| line.product.clone())
    }

    pub(super) fn close(&mut self) {
        let area = self.area.take();
        *self = Self { area, summaries: self.summaries, sent_qr: self.sent_qr, ..Self::default() };
    }

    pub(super) fn fill(&mut self, details: &Details, zones: &Zones) {
        if let Some(name) = &details.name {
            self.name = Some(shorten(name, MAX_NAME_CHARS));
        }
        if let Some(note) = &details.note {
            self.note = Some(shorten(note, MAX_TEXT_CHARS));
        }
        if !details.phones.is_empty() {
            let mobile = |phone: &Phone| match phone {
                Phone::Mobile(digits) => Some(digits.clone()),
                _ => None,
            };
            self.phones = details.phones.iter().filter_map(mobile).take(2).collect();
            self.phones.dedup();
        }
        if !details.address.is_empty() {
            let new = details.address.join(", ");
            let old = self.address.take().filter(|old| !replaces(&new, old, details, zones));
            let whole = old.map_or_else(|| new.clone(), |old| format!("{new}, {old}"));
            self.address = Some(shorten(&whole, MAX_TEXT_CHARS));
        }
    }

    /// The address, with the place that was asked about earlier if it names none itself.
    pub(super) fn full_address(&self, zones: &Zones) -> Option<String> {
        let address = self.address.as_ref()?;
        let own = zones.destination(address);
        Some(match &self.area {
            Some(area) if own.name.is_none() && own.found == Found::Nothing => {
                format!("{address}, {area}")
            }
            _ => address.clone(),
        })
    }

    pub(super) fn destination(&self, zones: &Zones) -> Option<Destination> {
        self.full_address(zones).or_else(|| self.area.clone()).map(|text| zones.destination(&text))
    }
}

/// Whether new words are another address, as against more of the same one.
fn replaces(new: &str, old: &str, details: &Details, zones: &Zones) -> bool {
    let (to, from) = (zones.destination(new), zones.destination(old));
    match (&to.found, &from.found) {
        _ if new.to_lowercase().contains(&old.to_lowercase()) => true,
        (Found::One(to), Found::One(from)) => {
            details.is_whole_address || !(to.contains(from) || from.contains(to))
        }
        (Found::One(to), Found::Several(from)) => {
            from.iter().all(|from| from.district != to.district)
        }
        (Found::One(_), Found::OutsideValley)
        | (Found::Several(_), Found::One(_) | Found::Several(_)) => true,
        (Found::Nothing, Found::One(_)) if to.name.is_none() => {
            details.is_whole_address && !places::is_only_a_town(old)
        }
        _ => details.is_whole_address && from.name.is_some(),
    }
}

impl DialogueState {
    /// Whether an order is in the making.
    pub fn has_cart(&self) -> bool {
        !self.cart.lines.is_empty()
    }

    /// Drops the order in the making, and its reminder.
    pub fn forget_cart(&mut self) {
        self.cart.close();
    }
}
