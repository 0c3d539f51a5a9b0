//! Meta's notices that it has warned, restricted or released an account.

use kramik_core::event::Event;
use serde_json::Value;

use super::Inbound;
use crate::json::{items, text};

const LONGEST_REASON: usize = 300;

/// Both fields are in Meta's own words.
#[derive(Debug, PartialEq)]
pub struct Enforcement {
    /// Such as `warning`, `block`, `unblock` or `ACCOUNT_RESTRICTION`.
    pub action: String,
    pub reason: Option<String>,
}

impl Inbound {
    pub fn enforcement(&self) -> Option<Enforcement> {
        let Event::Other { kind } = &self.event else { return None };
        let entry = || Some(serde_json::from_str::<Value>(&self.body).ok()?["entry"][0].clone());
        let (action, reason) = match kind.as_str() {
            "policy_enforcement" | "policy-enforcement" => {
                let notice = &entry()?["messaging"][0][kind];
                (text(&notice["action"])?, text(&notice["reason"]))
            }
            "account_update" => read_account_update(&entry()?["changes"][0]["value"])?,
            _ => return None,
        };
        Some(Enforcement {
            action: format!("{action:.LONGEST_REASON$}"),
            reason: reason.map(|reason| format!("{reason:.LONGEST_REASON$}")),
        })
    }
}

/// Most of WhatsApp's account updates, such as a new partner, enforce nothing.
fn read_account_update(update: &Value) -> Option<(String, Option<String>)> {
    let event = text(&update["event"])?;
    let reason = match event.as_str() {
        "ACCOUNT_VIOLATION" => text(&update["violation_info"]["violation_type"]),
        "DISABLED_UPDATE" => text(&update["ban_info"]["waba_ban_state"]),
        "ACCOUNT_RESTRICTION" => {
            let restrictions = items(&update["restriction_info"]).iter();
            let names = restrictions.filter_map(|one| text(&one["restriction_type"]));
            names.reduce(|all, next| format!("{all}, {next}"))
        }
        _ => return None,
    };
    Some((event, reason))
}
