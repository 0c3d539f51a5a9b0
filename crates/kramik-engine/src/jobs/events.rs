//! Posts an account's events to its `events_url`, signed as Standard Webhooks.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kramik_commerce::Money;
use kramik_core::job::{Alert, Job};
use kramik_core::order::Order;
use kramik_core::{AccountId, Timestamp};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use super::{JobError, Jobs};
use crate::keys::random_token;
use crate::registry::RegistrySnapshot;

pub(super) const JOB_KIND: &str = "event";
const TRIED_FOR: Duration = Duration::from_hours(3 * 24);
const LONGEST_WAIT: Duration = Duration::from_mins(10);
const FAILING_BEFORE_ALERT: Duration = Duration::from_mins(5);
/// One slow receiver must not take the workers that every other job needs.
const POSTS_AT_ONCE: usize = 8;
const WAIT_FOR_TURN: Duration = Duration::from_millis(300);

pub(super) type Receivers = Mutex<HashMap<AccountId, Arc<Receiver>>>;

pub(super) struct Receiver {
    turns: Semaphore,
    /// Since when every post has failed, and whether the operator has been told.
    failing: Mutex<Option<(Timestamp, bool)>>,
}

pub(crate) fn rfc3339(at: Timestamp) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(at.millis()).unwrap_or_default())
}

pub(crate) fn job(account: &AccountId, now: Timestamp, kind: &str, mut data: Value) -> Job {
    data["account"] = account.as_str().into();
    let payload = json!({ "type": kind, "timestamp": rfc3339(now), "data": data }).to_string();
    Job {
        key: format!("evt_{}", random_token()),
        kind: JOB_KIND.into(),
        payload,
        due: now,
        attempts: 0,
    }
}

/// One event for each address among the shop's accounts, if the order is new or has changed in a way
/// that shows. It names no customer.
pub(crate) fn about_order(
    registry: &RegistrySnapshot,
    now: Timestamp,
    from: Option<&Order>,
    to: &Order,
) -> Vec<Job> {
    let data = |order: &Order| {
        let amount = |minor| Money::from_minor(minor).to_string();
        json!({
            "shop": order.shop, "number": order.number, "status": order.status, "currency": order.currency, "total": amount(order.total),
            "paid": amount(order.paid), "returned": order.returned.is_some(), "tracking": order.parcel().and_then(|it| it.tracking.as_ref()),
        })
    };
    let accounts = registry
        .settings()
        .accounts
        .iter()
        .filter(|it| it.options.responder.shop() == Some(&to.shop));
    let receivers: HashMap<_, _> =
        accounts.rev().filter_map(|it| Some((&it.events.as_ref()?.url, &it.id))).collect();
    let kind = if from.is_some() { "order.changed" } else { "order.placed" };
    receivers
        .into_values()
        .filter(|_| from.map(data) != Some(data(to)))
        .map(|account| job(account, now, kind, data(to)))
        .collect()
}

impl Jobs {
    /// The address and the secret are looked up at each attempt, so that correcting them rescues the
    /// events that wait.
    pub(super) async fn post_event(self: &Arc<Self>, job: &Job) -> Result<(), JobError> {
        let mut event: Value =
            serde_json::from_str(&job.payload).map_err(|_| JobError::Unreadable)?;
        let id = AccountId::new(event["data"]["account"].as_str().unwrap_or_default());
        let at = event["timestamp"]
            .as_str()
            .and_then(|it| it.parse::<jiff::Timestamp>().ok())
            .ok_or(JobError::Unreadable)?;
        let (now, age) = (
            self.runtime.now(),
            self.runtime.now().since(Timestamp::from_millis(at.as_millisecond())),
        );
        let again = JobError::Again((age / 2).clamp(Duration::from_secs(1), LONGEST_WAIT));
        let settings = match self.registry.account(&id).map(|it| it.events.lock().clone()) {
            _ if age > TRIED_FOR => {
                self.runtime.metrics.by_account.add(&id, "event_dropped");
                return Ok(());
            }
            Some(Some(settings)) => settings,
            Some(None) => return Ok(()),
            None => return Err(again),
        };
        let new = || {
            Arc::new(Receiver { turns: Semaphore::new(POSTS_AT_ONCE), failing: Mutex::default() })
        };
        let receiver = self.receivers.lock().entry(id.clone()).or_insert_with(new).clone();
        let Ok(_turn) = tokio::time::timeout(WAIT_FOR_TURN, receiver.turns.acquire()).await else {
            return Err(again);
        };
        if let Some((shop, number)) =
            event["data"]["shop"].as_str().zip(event["data"]["number"].as_u64())
        {
            let stored = self.runtime.store.order_numbered(shop, number as u32).await?;
            event["data"]["order"] = stored.map(|it| format!("ord_{}", it.id)).into();
        }
        let (body, seconds) = (event.to_string(), now.millis() / 1000);
        let signature = STANDARD.encode(ring::hmac::sign(
            &settings.key,
            format!("{}.{seconds}.{body}", job.key).as_bytes(),
        ));
        let request = self
            .http
            .post(settings.url.clone())
            .header("content-type", "application/json")
            .header("webhook-id", &job.key)
            .header("webhook-timestamp", seconds)
            .header("webhook-signature", format!("v1,{signature}"));
        let cause = match request.body(body).send().await.map(|it| it.status()) {
            Ok(status) if status.is_success() => {
                receiver.failing.lock().take();
                return Ok(());
            }
            Ok(status) => format!("it answered {status}"),
            Err(error) => kramik_meta::root_cause(error),
        };
        let mut failing = receiver.failing.lock();
        let (since, is_told) = failing.get_or_insert((now, false));
        if now.since(*since) >= FAILING_BEFORE_ALERT && !std::mem::replace(is_told, true) {
            let text = format!(
                "The events_url of account {id} is not taking its events: {cause}. They are tried for three days."
            );
            self.alert(&Alert::for_operator("events_failing", &id, text));
        }
        Err(again)
    }
}
