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
pub(crate) const TITLE_PAYLOAD: &str = "title";
/// A [`Payload`] follows, as JSON.
const PREFIX: &str = "shop:";
/// Meta's limit.
const MAX_CHARS: usize = 1_000;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Payload {
    /// Answer `question` about the product with this id.
    Pick { product: String, question: Question },
}

pub(crate) fn is_choice_payload(payload: &str) -> bool {
    payload.starts_with(PREFIX)
}

impl Payload {
    pub fn encode(mut self) -> String {
        // Option names could exceed Meta's limit, and the product gives them again.
        let Self::Pick { question, .. } = &mut self;
        question.wants.iter_mut().for_each(|want| want.option = None);
        let json =
            serde_json::to_string(&self).expect("a payload has only strings, lists and flags");
        format!("{PREFIX}{json}")
    }

    /// `None` for a payload from elsewhere, such as an ice breaker set up in Meta's own tools.
    pub fn decode(payload: &str) -> Option<Self> {
        let json =
            payload.strip_prefix(PREFIX).filter(|json| json.chars().nth(MAX_CHARS).is_none())?;
        serde_json::from_str(json).ok()
    }
}
