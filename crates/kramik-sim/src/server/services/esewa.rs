//! eSewa's ePay v2, with the merchant code and the secret that eSewa publishes for tests.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use parking_lot::Mutex;
use serde_json::json;
use sha2::Sha256;

use super::{MOST_KEPT, Payment, Services, Shared, refusal, wallet_page};

const CODE: &str = "EPAYTEST";
const SECRET: &str = "8gBm/:&EnhH.1/q";

pub(super) fn routes() -> Router<Arc<Mutex<Services>>> {
    Router::new()
        .route("/api/epay/main/v2/form", post(take_form))
        .route("/api/epay/transaction/status/", get(status))
        .route("/epay/{id}", get(show).post(decide))
}

fn sign<'a>(names: &str, value: impl Fn(&str) -> &'a str) -> String {
    let signed: Vec<_> = names.split(',').map(|name| format!("{name}={}", value(name))).collect();
    let mac = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes()).expect("a key can have any length");
    STANDARD.encode(mac.chain_update(signed.join(",")).finalize().into_bytes())
}

fn paisa(rupees: &str) -> Option<u64> {
    Some((rupees.parse::<f64>().ok()? * 100.0).round() as u64)
}

async fn take_form(State(state): Shared, form: String) -> Response {
    let fields: HashMap<String, String> =
        url::form_urlencoded::parse(form.as_bytes()).into_owned().collect();
    let field = |name: &str| fields.get(name).map_or("", String::as_str);
    let parts = ["amount", "tax_amount", "product_service_charge", "product_delivery_charge"]
        .map(|it| paisa(field(it)));
    let (id, payments) = (field("transaction_uuid"), &mut state.lock().esewa);
    let is_whole = !id.is_empty()
        && id.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
        && ["success_url", "failure_url"]
            .iter()
            .all(|it| url::Url::parse(field(it)).is_ok_and(|url| url.as_str() == field(it)));
    let Some(amount) =
        paisa(field("total_amount")).filter(|&it| is_whole && Some(it) == parts.into_iter().sum())
    else {
        return refusal(400, json!({"code": "ES705", "message": "Invalid request."}));
    };
    if field("product_code") != CODE
        || field("signature") != sign(field("signed_field_names"), field)
    {
        return refusal(400, json!({"code": "ES104", "message": "Invalid payload signature."}));
    } else if payments.contains_key(id) || payments.len() >= MOST_KEPT {
        return refusal(400, json!({"error_message": "Duplicate transaction UUID.", "code": 0}));
    }
    let (success_url, failure_url) = (field("success_url").into(), field("failure_url").into());
    payments
        .insert(id.into(), Payment { amount, status: "PENDING".into(), success_url, failure_url });
    (StatusCode::FOUND, [(header::LOCATION, format!("/epay/{id}"))]).into_response()
}

/// A cancelled payment, an unknown one and one of another amount all read as not found.
async fn status(State(state): Shared, Query(query): Query<HashMap<String, String>>) -> Response {
    let (state, field) = (state.lock(), |name: &str| query.get(name).map_or("", String::as_str));
    let (id, amount) = (field("transaction_uuid"), paisa(field("total_amount")));
    let found =
        state.esewa.get(id).filter(|it| Some(it.amount) == amount && field("product_code") == CODE);
    let status = found.map_or("NOT_FOUND", |it| &it.status);
    let (total, reference) =
        (amount.unwrap_or(0) as f64 / 100.0, (status == "COMPLETE").then(|| format!("R{id:.10}")));
    Json(json!({"product_code": field("product_code"), "transaction_uuid": id, "total_amount": total, "status": status, "ref_id": reference})).into_response()
}

async fn show(State(state): Shared, Path(id): Path<String>) -> Response {
    state
        .lock()
        .esewa
        .get(&id)
        .map_or(StatusCode::NOT_FOUND.into_response(), |it| wallet_page("eSewa", it.amount))
}

async fn decide(State(state): Shared, Path(id): Path<String>, form: String) -> Response {
    let payments = &mut state.lock().esewa;
    let Some(payment) = payments.get_mut(&id) else { return StatusCode::NOT_FOUND.into_response() };
    if payment.status == "PENDING" {
        payment.status = if form == "pay=yes" { "COMPLETE" } else { "NOT_FOUND" }.into();
    }
    if payment.status != "COMPLETE" {
        return Redirect::to(&payment.failure_url).into_response();
    }
    let names =
        "transaction_code,status,total_amount,transaction_uuid,product_code,signed_field_names";
    let mut data = json!({
        "transaction_code": format!("R{id:.10}"), "status": "COMPLETE", "total_amount": format!("{:.1}", payment.amount as f64 / 100.0),
        "transaction_uuid": id, "product_code": CODE, "signed_field_names": names,
    });
    data["signature"] = sign(names, |name| data[name].as_str().unwrap_or_default()).into();
    // eSewa adds a second question mark even to an address that has a query.
    Redirect::to(&format!("{}?data={}", payment.success_url, STANDARD.encode(data.to_string())))
        .into_response()
}
