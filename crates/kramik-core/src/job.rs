//! Outgoing work other than messages. A job is committed with its cause, so it survives a restart.

use serde::{Deserialize, Serialize};

use crate::{AccountId, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// A job whose key is stored already is not added again.
    pub key: String,
    /// Says how to read the payload.
    pub kind: String,
    pub payload: String,
    pub due: Timestamp,
    /// How often a worker has taken the job.
    pub attempts: u32,
}

/// Tells a person that something needs them. Stored as JSON: a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alert {
    pub kind: String,
    /// Set if the alert is for this shop's owner, and not for the operator.
    pub shop: Option<String>,
    pub account: Option<AccountId>,
    pub customer: Option<String>,
    /// An owner's alert can quote a customer, so its text stays out of logs.
    pub text: String,
    /// Its Web Push messages have been stored as jobs of their own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_pushed: bool,
}

impl Alert {
    pub const JOB_KIND: &str = "alert";

    pub fn for_operator(kind: &str, account: &AccountId, text: String) -> Self {
        Self { kind: kind.into(), account: Some(account.clone()), text, ..Self::default() }
    }

    pub fn for_owner(kind: &str, shop: &str, text: String) -> Self {
        Self { kind: kind.into(), shop: Some(shop.into()), text, ..Self::default() }
    }

    /// `random` makes the job's key unique.
    pub fn to_job(&self, now: Timestamp, random: u64) -> Job {
        Job {
            key: format!("alert_{:012x}{random:016x}", now.millis()),
            kind: Self::JOB_KIND.into(),
            payload: serde_json::to_string(self).expect("an alert holds only text"),
            due: now,
            attempts: 0,
        }
    }
}
