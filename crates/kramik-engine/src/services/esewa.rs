//! eSewa's ePay v2: a signed form that the browser posts, and a status that anybody can ask for.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::Method;
use kramik_core::order::Attempt;
use kramik_shop::WalletSettings;
use ring::hmac;

use super::{CallError, Host, Services, Verdict, rupees, rupees_in, send, text};
use crate::keys::random_token;
use crate::settings::ShopOptions;

const FORM_PATH: &str = "/api/epay/main/v2/form";

fn signature(secret: &str, total: &str, id: &str, code: &str) -> String {
    let signed = format!("total_amount={total},transaction_uuid={id},product_code={code}");
    STANDARD.encode(hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()),
        signed.as_bytes(),
    ))
}

impl Services {
    fn form_host<'a>(&'a self, shop: &ShopOptions, settings: &'a WalletSettings) -> Host<'a> {
        self.wallet_host(
            shop,
            settings,
            ["https://epay.esewa.com.np", "https://rc-epay.esewa.com.np"],
        )
    }

    /// The form's address and its fields. `return_url` must have no query, since eSewa adds `?data=`.
    pub(crate) fn esewa_form(
        &self,
        shop: &ShopOptions,
        settings: &WalletSettings,
        (id, amount): (&str, u64),
        return_url: &str,
    ) -> (String, Vec<(&'static str, String)>) {
        let (total, code) = (rupees(amount), settings.product_code.trim());
        let fields = [
            ("amount", total.as_str()),
            ("tax_amount", "0"),
            ("product_service_charge", "0"),
            ("product_delivery_charge", "0"),
            ("total_amount", &total),
            ("transaction_uuid", id),
            ("product_code", code),
            ("success_url", return_url),
            ("failure_url", return_url),
            ("signed_field_names", "total_amount,transaction_uuid,product_code"),
            ("signature", &signature(settings.secret_key.expose(), &total, id, code)),
        ];
        (
            format!("{}{FORM_PATH}", self.form_host(shop, settings).base.trim_end_matches('/')),
            fields.map(|(name, value)| (name, value.to_owned())).into(),
        )
    }

    pub(super) async fn look_up_at_esewa(
        &self,
        shop: &ShopOptions,
        settings: &WalletSettings,
        attempt: &Attempt,
    ) -> Result<Verdict, CallError> {
        let (host, code) = (
            self.wallet_host(shop, settings, ["https://esewa.com.np", "https://rc.esewa.com.np"]),
            settings.product_code.trim(),
        );
        let query = [
            ("product_code", code),
            ("total_amount", &rupees(attempt.amount)),
            ("transaction_uuid", &attempt.id),
        ];
        let answer = host.get("/api/epay/transaction/status/", &query).await?;
        let json = &answer.json;
        let is_ours = answer.status.is_success()
            && json["transaction_uuid"] == *attempt.id
            && json["product_code"] == code;
        Ok(match json["status"].as_str().ok_or_else(|| answer.unexpected())? {
            "COMPLETE" if !is_ours => return Err(answer.unexpected()),
            "COMPLETE" if rupees_in(&json["total_amount"]) == Some(attempt.amount) => {
                Verdict::Paid(text(&json["ref_id"]))
            }
            "COMPLETE" | "PARTIAL_REFUND" => Verdict::OtherAmount,
            "CANCELED" | "FULL_REFUND" => Verdict::Never,
            // A form that has not been posted yet is NOT_FOUND too, so that ends nothing.
            _ => Verdict::NotYet,
        })
    }

    /// The status takes no key, so this posts a form that nobody pays.
    pub(super) async fn check_esewa_key(
        &self,
        shop: &ShopOptions,
        settings: &WalletSettings,
    ) -> Result<(), CallError> {
        let (_, fields) = self.esewa_form(
            shop,
            settings,
            (&format!("check-{}", random_token()), 1000),
            "https://example.com/",
        );
        let answer =
            send(self.form_host(shop, settings).request(Method::POST, FORM_PATH)?.form(&fields))
                .await?;
        match answer.json["message"].as_str().or(answer.json["error_message"].as_str()) {
            _ if answer.status.is_redirection() => Ok(()),
            Some(reason) => Err(CallError::refused(format!("{reason:.200}"))),
            None => Err(answer.unexpected()),
        }
    }
}

#[test]
fn the_signature_is_the_one_in_esewas_example() {
    assert_eq!(
        signature("8gBm/:&EnhH.1/q", "110", "241028", "EPAYTEST"),
        "i94zsd3oXF6ZsSr/kGqT4sSzYQzjj1W/waxjWyRwaME="
    );
}
