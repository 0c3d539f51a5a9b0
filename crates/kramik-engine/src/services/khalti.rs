//! Khalti's ePayment API. Its amounts are in paisa.

use http::StatusCode;
use kramik_core::order::{Attempt, Order};
use kramik_shop::WalletSettings;
use serde_json::json;
use url::Url;

use super::{Answer, CallError, Host, Services, Verdict, text};
use crate::settings::ShopOptions;

pub(crate) struct Khalti<'a>(Host<'a>);

impl Services {
    pub(crate) fn khalti<'a>(
        &'a self,
        shop: &ShopOptions,
        settings: &'a WalletSettings,
    ) -> Khalti<'a> {
        let host =
            self.wallet_host(shop, settings, ["https://khalti.com", "https://dev.khalti.com"]);
        let base = host.base.trim_end_matches('/').trim_end_matches("/api/v2");
        Khalti(Host {
            base,
            authorization: Some(format!("Key {}", settings.secret_key.expose())),
            ..host
        })
    }
}

impl Khalti<'_> {
    /// Returns the attempt's id, and the page on which it is paid.
    pub async fn initiate(
        &self,
        order: &Order,
        amount: u64,
        site: &str,
        return_url: &str,
    ) -> Result<(String, Url), CallError> {
        let request = json!({
            "return_url": return_url, "website_url": site, "amount": amount,
            "purchase_order_id": format!("{}-{}", order.shop, order.number),
            "purchase_order_name": format!("Order #{}", order.number),
        });
        let answer = self.0.post("/api/v2/epayment/initiate/", &request).await?;
        let page = answer.json["payment_url"].as_str().and_then(|it| Url::parse(it).ok());
        let page =
            page.filter(|it| answer.status.is_success() && matches!(it.scheme(), "http" | "https"));
        text(&answer.json["pidx"]).zip(page).ok_or_else(|| {
            match answer.json["amount"][0].as_str() {
                Some(reason) => CallError::refused(format!("{reason:.200}")),
                None => answer.unexpected(),
            }
        })
    }

    async fn ask(&self, id: &str) -> Result<Answer, CallError> {
        self.0.post("/api/v2/epayment/lookup/", &json!({ "pidx": id })).await
    }

    pub async fn look_up(&self, attempt: &Attempt) -> Result<Verdict, CallError> {
        let answer = self.ask(&attempt.id).await?;
        let json = &answer.json;
        // An attempt that has expired or was cancelled is answered with 400, and the usual body.
        let status = json["status"]
            .as_str()
            .filter(|_| json["pidx"] == *attempt.id)
            .ok_or_else(|| answer.unexpected())?;
        Ok(match status.to_lowercase().as_str() {
            "completed" if answer.status != StatusCode::OK || json["refunded"] == true => {
                Verdict::NotYet
            }
            "completed" if text(&json["total_amount"]) == Some(attempt.amount.to_string()) => {
                Verdict::Paid(text(&json["transaction_id"]))
            }
            "completed" | "partially refunded" => Verdict::OtherAmount,
            "expired" | "user canceled" | "refunded" => Verdict::Never,
            _ => Verdict::NotYet,
        })
    }

    pub(super) async fn check_key(&self) -> Result<(), CallError> {
        let answer = self.ask("kramik-check").await?;
        let is_about_the_id =
            matches!(answer.status.as_u16(), 400 | 404) && answer.json.is_object();
        if is_about_the_id { Ok(()) } else { Err(answer.unexpected()) }
    }
}
