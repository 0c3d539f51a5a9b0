//! Posts an alert to the webhook of the operator, or of the shop's owner.

use kramik_core::job::{Alert, Job};
use serde_json::json;

use super::{JobError, Jobs};
use crate::settings::AlertFormat;

/// After these, an alert for a shop that is gone goes to the operator.
const ATTEMPTS_WITHOUT_SHOP: u32 = 4;

impl Jobs {
    /// The webhook is looked up at each attempt, so that correcting it rescues the alerts that wait.
    pub(super) async fn post_alert(&self, job: &Job) -> Result<(), JobError> {
        let snapshot = self.registry.current();
        let Alert { kind, shop, account, customer, text, .. } =
            serde_json::from_str(&job.payload).map_err(|_| JobError::Unreadable)?;
        if shop.is_some() && job.attempts == 1 {
            tracing::info!(shop, kind, "an alert for the owner");
        }
        // During a deploy, the node that claims the job may not have the shop. Another gets its chance.
        let lacks_shop = shop.as_ref().is_some_and(|id| !snapshot.has_shop(id));
        if lacks_shop
            && (job.attempts <= ATTEMPTS_WITHOUT_SHOP || snapshot.settings.alerts.is_none())
        {
            return Err(JobError::Failed("the alert's shop is not configured on this node".into()));
        }
        let owners =
            shop.as_ref().and_then(|id| snapshot.shop_options(id)).filter(|it| it.alerts.is_some());
        let settings = owners.as_ref().map_or(&snapshot.settings.alerts, |it| &it.alerts).clone();
        let Some(settings) = settings else { return Ok(()) };
        let request = match owners.is_some_and(|it| it.is_stored) {
            true => self.guarded(http::Method::POST, settings.webhook)?,
            false => self.http.post(settings.webhook),
        };
        let request = match settings.format {
            AlertFormat::Text => request.body(text),
            AlertFormat::Json => {
                // Slack would turn a customer's `<!channel>` into a summons, and `<url|words>` into a link.
                let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                let mut body = json!({
                    "kind": kind, "shop": shop, "account": account, "customer": customer, "text": text,
                });
                if let (None, Some(fields)) = (shop, body.as_object_mut()) {
                    fields.retain(|name, value| name == "account" || !value.is_null());
                }
                request.json(&body)
            }
        };
        // A redirect is not followed, since most kinds would turn the post into a GET without its text.
        let cause = match request.send().await.map(|answer| answer.status()) {
            Ok(status) if status.is_success() => return Ok(()),
            Ok(status) if status.is_redirection() => {
                format!("it answered {status}; put the address that it leads to in the config")
            }
            Ok(status) => format!("it answered {status}"),
            Err(error) => kramik_meta::root_cause(error),
        };
        Err(JobError::Failed(format!("the alert webhook failed: {cause}")))
    }
}
