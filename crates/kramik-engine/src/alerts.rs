//! Tells the operator and the shops' owners what needs a person, through their webhooks.

use std::sync::Arc;
use std::time::Duration;

use kramik_commerce::Money;
use kramik_core::order::Order;
use kramik_core::{AccountId, Address};
use kramik_shop::Shop;
use serde_json::json;
use tokio::sync::Semaphore;

use crate::shops::LiveShop;
use crate::{AlertFormat, AlertSettings, Engine};

const RETRY_WAITS_SECONDS: [u64; 5] = [1, 5, 30, 120, 600];
const MOST_PENDING: usize = 1024;
const LONGEST_QUOTE: usize = 200;

pub(crate) struct Alert {
    pub kind: &'static str,
    pub account: AccountId,
    pub text: String,
}

/// Its text holds a customer's words or details, so only its kind is logged.
pub(crate) struct OwnerAlert {
    kind: &'static str,
    text: String,
}

impl OwnerAlert {
    pub fn placed(shop: &Shop, order: &Order) -> Self {
        let Order { number, name, phone, address, .. } = order;
        let total = shop.profile().currency.format(Money::from_minor(order.total));
        let text = format!(
            "{}: new order #{number}, {total}. {}. {name}, {phone}, {address}",
            shop.profile().name,
            order.contents()
        );
        Self { kind: "order_placed", text }
    }

    pub fn cancelled(shop: &Shop, order: &Order) -> Self {
        Self {
            kind: "order_cancelled",
            text: format!(
                "{}: the customer cancelled order #{}.",
                shop.profile().name,
                order.number
            ),
        }
    }

    pub fn broken_catalog(shop: &Shop, problem: &str) -> Self {
        Self {
            kind: "catalog_broken",
            text: format!(
                "{}: the changed product file was not taken up, and the old one goes on serving. {problem}",
                shop.profile().name
            ),
        }
    }

    pub fn needed(shop: &Shop, reason: &str, words: &str) -> Self {
        let quote =
            if words.is_empty() { String::new() } else { format!(": \"{words:.LONGEST_QUOTE$}\"") };
        Self {
            kind: "person_needed",
            text: format!("{}: a customer {reason}{quote}", shop.profile().name),
        }
    }
}

pub(crate) struct Alerts {
    http: reqwest::Client,
    operator: Option<AlertSettings>,
    pending: Arc<Semaphore>,
}

impl Alerts {
    pub fn new(operator: Option<AlertSettings>) -> reqwest::Result<Self> {
        let http = kramik_meta::http_client().timeout(Duration::from_secs(10)).build()?;
        Ok(Self { http, operator, pending: Arc::new(Semaphore::new(MOST_PENDING)) })
    }
}

impl Engine {
    pub(crate) fn alert(&self, alert: Alert) {
        tracing::warn!(kind = alert.kind, "{}", alert.text);
        let about = json!({ "kind": alert.kind, "account": alert.account });
        self.post_alert(self.alerts.operator.as_ref(), about, alert.text);
    }

    pub(crate) fn alert_owner(
        &self,
        shop: &LiveShop,
        chat: Option<(&AccountId, &Address)>,
        alert: OwnerAlert,
    ) {
        tracing::info!(shop = shop.id, kind = alert.kind, "an alert for the owner");
        let (account, customer) = chat.map(|(account, customer)| (account, customer.id())).unzip();
        let about = json!({ "kind": alert.kind, "shop": shop.id, "account": account, "customer": customer });
        self.post_alert(shop.alerts.as_ref().or(self.alerts.operator.as_ref()), about, alert.text);
    }

    fn post_alert(
        &self,
        settings: Option<&AlertSettings>,
        mut about: serde_json::Value,
        text: String,
    ) {
        let Some(settings) = settings.cloned() else { return };
        let Ok(place) = self.alerts.pending.clone().try_acquire_owned() else {
            return tracing::warn!(
                "an alert was dropped, since {MOST_PENDING} are waiting for their webhook"
            );
        };
        // Slack would turn a customer's `<!channel>` into a summons, and `<url|words>` into a link.
        about["text"] = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").into();
        let http = self.alerts.http.clone();
        self.in_background(async move {
            let _place = place;
            for wait in RETRY_WAITS_SECONDS {
                let request = http.post(settings.webhook.clone());
                let request = match settings.format {
                    AlertFormat::Json => request.json(&about),
                    AlertFormat::Text => request.body(text.clone()),
                };
                let Err(error) = request.send().await.and_then(reqwest::Response::error_for_status)
                else {
                    return;
                };
                tracing::warn!("the alert webhook failed: {}", kramik_meta::root_cause(error));
                tokio::time::sleep(Duration::from_secs(wait)).await;
            }
        });
    }
}
