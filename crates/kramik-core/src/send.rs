//! How a call to Meta can end.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Timestamp;

/// Why a call did not succeed, divided by what the lane does next.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SendError {
    /// Wait, without spending an attempt.
    #[error("rate limited")]
    Throttled { scope: ThrottleScope, retry_after: Option<Duration> },
    /// Meta does not have the message, so a retry is safe.
    #[error("{0}")]
    NotSent(String),
    /// As `NotSent`, for want of a connection to Meta. Enough of these are an outage.
    #[error("{0}")]
    Unreachable(String),
    /// Meta answered with a fault of its own, and may have the message all the same.
    #[error("{0}")]
    Fault(String),
    /// Meta may have the message. A blind retry could show it twice.
    #[error("{0}")]
    OutcomeUnknown(String),
    /// Upload the media again, and send once more in the same place.
    #[error("{0}")]
    MediaRefused(Failure),
    /// Go without the media at these places in the message, if the reply can.
    #[error("{cause}")]
    MediaUnusable { places: Vec<usize>, cause: Failure },
    /// Send the images one at a time.
    #[error("{0}")]
    AlbumRefused(Failure),
    /// Give up, and cancel the rest of the reply.
    #[error("{0}")]
    Refused(Failure),
    /// Give up and alert. People who have a role on the app can still be written to.
    #[error("{0}")]
    NotReviewed(Failure),
    /// Nothing will go through until the operator acts. Pause, alert, and keep every place.
    #[error("{0}")]
    AccountBroken(Failure),
}

impl SendError {
    /// Whether the call met what an outage at Meta would give.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Unreachable(_)) || self.leaves_outcome_unknown()
    }

    /// A token or a rate limit can be checked in front of a service that is down.
    pub fn may_hide_an_outage(&self) -> bool {
        matches!(self, Self::Throttled { .. } | Self::AccountBroken(_))
    }

    /// Whether Meta itself turned the message down, and so is not in an outage.
    pub fn is_metas_refusal(&self) -> bool {
        match self {
            Self::Refused(failure) => failure.code.is_some(),
            Self::NotSent(_) | Self::MediaUnusable { .. } => false,
            _ => !self.is_fault() && !self.may_hide_an_outage(),
        }
    }

    pub fn leaves_outcome_unknown(&self) -> bool {
        matches!(self, Self::Fault(_) | Self::OutcomeUnknown(_))
    }

    /// Joins the results of preparing each of a message's media. An error that may pass comes
    /// first, since nothing should be given up while the rest cannot go.
    pub fn gather<T>(results: Vec<Result<T, Self>>) -> Result<Vec<T>, Self> {
        let (mut ready, mut places, mut first_cause) = (Vec::new(), Vec::new(), None);
        for (place, result) in results.into_iter().enumerate() {
            match result {
                Ok(one) => ready.push(one),
                Err(
                    Self::Refused(cause) | Self::MediaRefused(cause) | Self::AlbumRefused(cause),
                ) => {
                    places.push(place);
                    first_cause.get_or_insert(cause);
                }
                Err(error) => return Err(error),
            }
        }
        first_cause.map_or(Ok(ready), |cause| Err(Self::MediaUnusable { places, cause }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThrottleScope {
    Account,
    Conversation,
}

/// Why a message was not sent, for a person to read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}")]
pub struct Failure {
    pub reason: String,
    /// Meta's error code, where the refusal was Meta's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subcode: Option<i64>,
}

impl Failure {
    /// A person has the conversation. The codes are those of Messenger's handover.
    pub fn held() -> Self {
        Self {
            reason: "a person has taken over this conversation".into(),
            code: Some(10),
            subcode: Some(2_018_300),
        }
    }

    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), code: None, subcode: None }
    }
}

/// A message from the account, as the Conversations API lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct ListedMessage {
    pub id: String,
    pub text: Option<String>,
    /// On Meta's clock, to the second.
    pub created: Timestamp,
}
