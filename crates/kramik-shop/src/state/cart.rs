//! An order that is not yet placed. It is stored as JSON with the rest of the state.

use std::time::Duration;

use kramik_core::order::Order;
use serde::{Deserialize, Serialize};

use crate::language::Want;
use crate::places::{Destination, Location, Zones};

/// After this much silence, a customer who writes again has come about something else.
const LIFETIME: Duration = Duration::from_secs(48 * 60 * 60);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// The ids of the products that an unclear request could mean.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub phones: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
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
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Line {
    pub product: String,
    pub wants: Vec<Want>,
    /// `None` means one.
    pub quantity: Option<u32>,
}

impl Line {
    /// A new value of an option takes the place of that option's old one.
    pub fn choose(&mut self, wants: &[Want]) {
        self.wants.retain(|old| wants.iter().all(|new| !new.is_same_option(old)));
        self.wants.extend_from_slice(wants);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Field {
    Product,
    Option,
    Phone,
    Place,
    Name,
    Address,
}

impl Cart {
    pub fn is_blank(&self) -> bool {
        *self == Self::default()
    }

    /// Forgets the product last asked about, and after a long silence the whole cart.
    pub fn age(&mut self, silence: Duration) {
        self.interest = None;
        if silence > LIFETIME {
            *self = Self { summaries: self.summaries, ..Self::default() };
        }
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
