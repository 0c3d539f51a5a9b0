//! The payloads of the shop's buttons and quick replies.
//!
//! A payload carries its whole meaning, because a button can be tapped long after the chat has
//! moved on. Old buttons stay on phones, so a name here never changes.

use serde::{Deserialize, Serialize};

use crate::state::Question;

/// The payload of a button that orders a product. The product's id follows.
pub(crate) const ORDER_PAYLOAD: &str = "order:";
/// The payload of the button under a summary. The summary's number follows.
pub(crate) const CONFIRM_PAYLOAD: &str = "confirm:";
/// The payload of a button whose title is read as if it had been typed.
pub const TITLE_PAYLOAD: &str = "title";
/// A [`Payload`] follows, as JSON.
const PREFIX: &str = "shop:";
/// Meta's limit, in UTF-16 units.
const MAX_LENGTH: usize = 1_000;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Payload {
    /// Answer `question` about the product with this id.
    Pick { product: String, question: Question },
    /// Order the product with these values, by option name. `None` is for the variants that have no
    /// value of that option.
    Choose { product: String, options: Vec<(String, Option<String>)> },
    /// As `Choose`, from a card. A card stays on screen, so it can begin another order.
    Order { product: String, options: Vec<(String, Option<String>)> },
    /// Go on with the order without the thing that the shop could not place.
    Skip,
    /// The customer will collect the order from the shop.
    Pickup,
}

pub(crate) fn is_ours(payload: &str) -> bool {
    payload == TITLE_PAYLOAD
        || [ORDER_PAYLOAD, CONFIRM_PAYLOAD, PREFIX].iter().any(|start| payload.starts_with(start))
}

fn fits(payload: &str) -> bool {
    payload.encode_utf16().nth(MAX_LENGTH).is_none()
}

impl Payload {
    /// A payload that Meta would refuse gives way to one that reads the button's title.
    pub fn encode(mut self) -> String {
        if let Self::Pick { question, .. } = &mut self {
            // The product gives these again.
            question.wants.iter_mut().for_each(|it| (it.option, it.spellings) = Default::default());
        }
        let json =
            serde_json::to_string(&self).expect("a payload has only strings, lists and flags");
        Some(format!("{PREFIX}{json}"))
            .filter(|it| fits(it))
            .unwrap_or_else(|| TITLE_PAYLOAD.into())
    }

    /// `None` for a payload from elsewhere, such as an ice breaker set up in Meta's own tools.
    pub fn decode(payload: &str) -> Option<Self> {
        serde_json::from_str(payload.strip_prefix(PREFIX).filter(|json| fits(json))?).ok()
    }
}
