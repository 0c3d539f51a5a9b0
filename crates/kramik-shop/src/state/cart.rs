//! An order that is not yet placed. It is stored as JSON with the rest of the state.

use std::time::Duration;

use kramik_commerce::text::shorten;
use kramik_core::order::Order;
use serde::{Deserialize, Serialize};

use crate::language::{Quantity, Want};
use crate::places::{Destination, Location, Zones};

/// After this much silence, a customer who writes again has come about something else.
const LIFETIME: Duration = Duration::from_secs(48 * 60 * 60);
pub(crate) const TRIES_BEFORE_OWNER: u8 = 2;
const MAX_EARLIER_INTERESTS: usize = 9;
const MAX_NOTE_CHARS: usize = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Cart {
    /// The customer has begun to order.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_open: bool,
    /// The customer wants to think about it, so the shop does not ask for the next detail.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_paused: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<Line>,
    /// The product and options last asked about, if not in the cart. An order starts from them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interest: Option<Line>,
    /// Those asked about before it, the latest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_interests: Vec<Line>,
    /// The id of the product whose page the customer wrote from, while the chat stays on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    /// How many of the latest interests one message asked about.
    #[serde(skip_serializing_if = "is_zero")]
    pub asked_together: usize,
    /// Things that were ordered, and that are not yet one product each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unclear: Vec<Request>,
    /// Format 1 kept one unclear request, here and in an `interest` with no product.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub phones: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// The customer will collect the order, so it needs no address.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_pickup: bool,
    /// The place that was last asked about. It completes an address that names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub area: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The field that the last reply asked for first, and how often that has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<(Field, u8)>,
    /// The order as the last summary showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<Box<Order>>,
    /// Counts the summaries, so that an old one's button confirms nothing.
    pub summaries: u32,
    /// The last reply was the summary, and nothing else.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_summary_last: bool,
    /// The last reply asked where to deliver.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub asked_where: bool,
    /// How many messages in a row were about something else.
    pub asides: u8,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sent_qr: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_reminded: bool,
    /// The owner has been told that this order is not getting finished.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_reported: bool,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// An ordered thing that could be several products, or is none that the shop knows.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    /// The customer's words for it, if they name no product.
    pub said: String,
    /// The ids of the products that it could be.
    pub choices: Vec<String>,
    /// Its options and its count. The product is empty.
    pub line: Line,
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Line {
    pub product: String,
    pub wants: Vec<Want>,
    /// `None` means one.
    pub quantity: Option<u32>,
    /// The customer must be asked how many.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_count_open: bool,
    /// The customer gave this count when asked, so it stands however large it is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_count_confirmed: bool,
    /// What the customer chose is not to be had, so even a last variant is theirs to accept.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub must_choose: bool,
}

impl Line {
    /// A new value of an option takes the place of that option's old one.
    pub fn choose(&mut self, wants: &[Want]) {
        self.wants.retain(|old| wants.iter().all(|new| !new.is_same_option(old)));
        self.wants.extend_from_slice(wants);
        self.must_choose &= wants.is_empty();
    }

    /// Sets the count, if one is given.
    pub fn count(&mut self, quantity: Option<Quantity>) {
        let Some(Quantity { count, is_sure, .. }) = quantity else { return };
        let is_same = self.quantity == Some(count);
        self.is_count_confirmed =
            is_sure && (self.is_count_open || (self.is_count_confirmed && is_same));
        (self.quantity, self.is_count_open) = (Some(count), !is_sure);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Field {
    Product,
    Option,
    Quantity,
    Phone,
    Place,
    Name,
    Address,
    Confirmation,
}

impl Cart {
    pub fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    /// Forgets the product last asked about, and after a long silence the whole cart.
    pub fn age(&mut self, silence: Duration) {
        (self.interest, self.earlier_interests) = Default::default();
        self.note.take_if(|_| !self.is_open);
        if silence > LIFETIME {
            *self = Self { summaries: self.summaries, ..Self::default() };
        }
    }

    /// Moves an unclear request of format 1 to where it is kept now.
    pub fn upgrade(&mut self) {
        let line = self.interest.take_if(|line| line.product.is_empty());
        if line.is_some() || !self.choices.is_empty() {
            let (choices, line) = (std::mem::take(&mut self.choices), line.unwrap_or_default());
            self.unclear.push(Request { choices, line, ..Request::default() });
        }
    }

    pub fn has_goods(&self) -> bool {
        !self.lines.is_empty() || !self.unclear.is_empty()
    }

    pub fn is_asking(&self, field: Field) -> bool {
        self.is_open && !self.is_paused && self.asked.is_some_and(|(asked, _)| asked == field)
    }

    /// Whether the owner has been told that the order is getting nowhere.
    pub fn is_stuck(&self) -> bool {
        let has_failed = self.asked.is_some_and(|(_, tries)| tries >= TRIES_BEFORE_OWNER);
        self.is_open && (self.was_reported || has_failed)
    }

    pub fn is_asking_about_goods(&self) -> bool {
        [Field::Product, Field::Option, Field::Quantity]
            .into_iter()
            .any(|field| self.is_asking(field))
    }

    /// Whether the two would make the same order.
    pub fn holds_the_same(&self, other: &Self) -> bool {
        (&self.lines, &self.unclear, &self.name) == (&other.lines, &other.unclear, &other.name)
            && (&self.phones, &self.address, &self.note)
                == (&other.phones, &other.address, &other.note)
            && self.is_pickup == other.is_pickup
    }

    pub fn remember(&mut self, interest: Line) {
        self.earlier_interests.extend(self.interest.replace(interest));
        let excess = self.earlier_interests.len().saturating_sub(MAX_EARLIER_INTERESTS);
        self.earlier_interests.drain(..excess);
    }

    /// Takes out what was asked about a product.
    pub fn forget_interest(&mut self, product: &str) -> Option<Line> {
        let earlier = self.earlier_interests.extract_if(.., |line| line.product == product).last();
        self.interest.take_if(|line| line.product == product).or(earlier)
    }

    /// Adds to the note, unless it has these words already.
    pub fn add_note(&mut self, words: &str) {
        self.note = match self.note.take() {
            old if words.is_empty() => old,
            Some(old) if old.to_lowercase().contains(&words.to_lowercase()) => Some(old),
            Some(old) => Some(shorten(&format!("{old}; {words}"), MAX_NOTE_CHARS)),
            None => Some(words.to_owned()),
        };
    }

    /// Removes the parts of the note that hold these words.
    pub fn drop_from_note(&mut self, words: &str) {
        let note = self.note.take().unwrap_or_default();
        let kept = note.split("; ").filter(|part| words.is_empty() || !part.contains(words));
        self.note = Some(kept.collect::<Vec<_>>().join("; ")).filter(|note| !note.is_empty());
    }

    /// Keeps the order, but presses for nothing and takes no yes until it has been shown again.
    pub fn pause(&mut self) {
        (self.is_paused, self.shown) = (self.is_open, None);
    }

    pub fn last_product(&self) -> Option<String> {
        self.lines.last().map(|line| line.product.clone())
    }

    pub fn close(&mut self) {
        let area = self.area.take();
        *self = Self { area, summaries: self.summaries, sent_qr: self.sent_qr, ..Self::default() };
    }

    /// The address, with the place that was asked about earlier if it names none itself.
    pub fn full_address(&self, zones: &Zones) -> Option<String> {
        let address = self.address.as_ref()?;
        let own = zones.destination(address);
        Some(match &self.area {
            Some(area) if own.name.is_none() && own.found == Location::Nothing => {
                format!("{address}, {area}")
            }
            _ => address.clone(),
        })
    }

    pub fn destination(&self, zones: &Zones) -> Option<Destination> {
        self.full_address(zones).or_else(|| self.area.clone()).map(|text| zones.destination(&text))
    }
}
