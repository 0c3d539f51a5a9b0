//! Reads Meta's answer to a call.

use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use kramik_core::Timestamp;
use kramik_core::account::Usage;
use kramik_core::send::{ListedMessage, SendError};
use serde_json::Value;

use crate::errors::classify;
use crate::json::{integer, items, text};

/// Meta's limits run over a day at most, so a longer wait in a header is cut to this.
const LONGEST_WAIT_MINUTES: i64 = 24 * 60;

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Answer {
    pub fn json(&self) -> Result<Value, SendError> {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        if self.status.is_success() && !body.is_null() && body["error"].is_null() {
            return Ok(body);
        }
        let retry_after = self.usage().and_then(|usage| usage.regain_access_in).or_else(|| {
            let seconds: u64 = self.header("retry-after")?.parse().ok()?;
            Some(Duration::from_secs(seconds.min(3600)))
        });
        Err(classify(&body["error"], self.status.as_u16(), retry_after))
    }

    /// The id of the message that was sent, or Meta's error. A success sometimes has no id.
    pub fn message_id(&self) -> Result<Option<String>, SendError> {
        let body = self.json()?;
        Ok(text(&body["message_id"]).or_else(|| text(&body["messages"][0]["id"])))
    }

    /// The recipient's id. For a private reply to a comment, nothing else gives it.
    pub fn recipient_id(&self) -> Option<String> {
        text(&self.json().ok()?["recipient_id"])
    }

    /// The API version that served the call. Meta silently replaces an expired version with a later one.
    pub fn api_version(&self) -> Option<&str> {
        self.header("facebook-api-version")
    }

    pub fn usage(&self) -> Option<Usage> {
        let parse =
            |name| self.header(name).and_then(|text| serde_json::from_str::<Value>(text).ok());
        let (app, business) = (parse("x-app-usage"), parse("x-business-use-case-usage"));
        let by_object =
            business.iter().filter_map(Value::as_object).flat_map(|objects| objects.values());
        let reports: Vec<&Value> = by_object.flat_map(items).chain(&app).collect();
        let highest = |names: &[&str]| {
            reports
                .iter()
                .flat_map(|report| names.iter().filter_map(|&name| integer(&report[name])))
                .max()
        };
        let percent = highest(&["call_count", "total_cputime", "total_time"])?;
        let minutes = highest(&["estimated_time_to_regain_access"]).filter(|&minutes| minutes > 0);
        Some(Usage {
            percent: percent.clamp(0, 100) as u32,
            regain_access_in: minutes
                .map(|minutes| Duration::from_mins(minutes.min(LONGEST_WAIT_MINUTES) as u64)),
        })
    }

    /// Reads a conversation's messages, leaving out the customer's own.
    pub fn listed_messages(&self, customer: &str) -> Option<Vec<ListedMessage>> {
        let body = self.json().ok()?;
        let ours = body["data"]
            .as_array()?
            .iter()
            .filter(|message| text(&message["from"]["id"]).as_deref() != Some(customer));
        let read = |message: &Value| {
            let created: jiff::Timestamp = message["created_time"].as_str()?.parse().ok()?;
            Some(ListedMessage {
                id: text(&message["id"])?,
                text: text(&message["message"]),
                created: Timestamp::from_millis(created.as_millisecond()),
            })
        };
        Some(ours.filter_map(read).collect())
    }

    /// The webhook fields that an app is subscribed to, or that any app is if `app_id` is unknown.
    /// `None` if the answer is not a list of subscriptions.
    pub fn subscribed_fields(
        &self,
        app_id: Option<&str>,
    ) -> Result<Option<Vec<String>>, SendError> {
        let is_ours =
            |app: &&Value| text(&app["id"]).zip(app_id).is_none_or(|(id, ours)| id == ours);
        Ok(self.json()?["data"].as_array().map(|apps| {
            apps.iter()
                .filter(is_ours)
                .flat_map(|app| items(&app["subscribed_fields"]))
                .filter_map(text)
                .collect()
        }))
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

#[cfg(test)]
mod tests {
    use kramik_core::send::ThrottleScope;

    use super::*;

    fn answer(status: u16, body: &'static str) -> Answer {
        Answer {
            status: StatusCode::from_u16(status).unwrap(),
            headers: HeaderMap::new(),
            body: body.into(),
        }
    }

    #[test]
    fn a_throttle_lasts_as_many_minutes_as_the_usage_header_says() {
        let mut throttled = answer(400, r#"{"error":{"code":80006}}"#);
        let usage = r#"{"1001":[{"type":"messenger","call_count":100,"total_time":3,"estimated_time_to_regain_access":2}]}"#;
        throttled.headers.insert("x-business-use-case-usage", usage.parse().unwrap());
        let retry_after = Some(Duration::from_secs(120));
        assert_eq!(throttled.usage(), Some(Usage { percent: 100, regain_access_in: retry_after }));
        assert_eq!(
            throttled.message_id(),
            Err(SendError::Throttled { scope: ThrottleScope::Account, retry_after })
        );
    }

    #[test]
    fn success_may_lack_an_id_but_must_be_json() {
        assert_eq!(answer(200, r#"{"success":"true"}"#).message_id(), Ok(None));
        assert!(matches!(answer(200, "<html>").message_id(), Err(SendError::OutcomeUnknown(_))));
    }

    #[test]
    fn history_leaves_out_the_customer() {
        let history = answer(
            200,
            r#"{"data":[
            {"id":"m2","message":"Rs. 950","from":{"id":"1001"},"created_time":"2027-01-15T08:00:00+0000"},
            {"id":"m1","message":"pp","from":{"id":"7"},"created_time":"2027-01-15T07:59:59+0000"}]}"#,
        );
        let created = Timestamp::from_seconds(1_800_000_000);
        let expected = ListedMessage { id: "m2".into(), text: Some("Rs. 950".into()), created };
        assert_eq!(history.listed_messages("7"), Some(vec![expected]));
    }
}
