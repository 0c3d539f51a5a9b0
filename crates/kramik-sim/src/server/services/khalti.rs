//! Khalti's ePayment API. Its secret key is `test_secret_key`.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::Url;

use super::{MOST_KEPT, Payment, Services, Shared, has_key, refusal, wallet_page};

const AUTHORIZATION: &str = "Key test_secret_key";

pub(super) fn routes() -> Router<Arc<Mutex<Services>>> {
    Router::new()
        .route("/api/v2/epayment/initiate/", post(initiate))
        .route("/api/v2/epayment/lookup/", post(look_up))
        .route("/khalti/{pidx}", get(show).post(decide))
}

fn bad_key() -> Response {
    refusal(401, json!({"detail": "Invalid token.", "status_code": 401}))
}

fn not_found() -> Response {
    refusal(404, json!({"detail": "Not found.", "error_key": "validation_error"}))
}

async fn initiate(
    State(state): Shared,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let invalid = |field: &str, reason| {
        refusal(400, json!({field: [reason], "error_key": "validation_error"}))
    };
    let text = |field: &str| request[field].as_str().unwrap_or_default();
    let (payments, amount) = (&mut state.lock().khalti, request["amount"].as_u64().unwrap_or(0));
    if !has_key(&headers, AUTHORIZATION) {
        return bad_key();
    } else if let Some(field) =
        ["return_url", "website_url"].into_iter().find(|it| Url::parse(text(it)).is_err())
    {
        return invalid(field, "Enter a valid URL.");
    } else if let Some(field) =
        ["purchase_order_id", "purchase_order_name"].into_iter().find(|it| text(it).is_empty())
    {
        return invalid(field, "This field may not be blank.");
    } else if amount < 1000 || payments.len() >= MOST_KEPT {
        return invalid("amount", "Amount should be greater than Rs. 10, that is 1000 paisa.");
    }
    let (pidx, back): (String, String) = (
        std::iter::repeat_with(fastrand::alphanumeric).take(22).collect(),
        text("return_url").into(),
    );
    payments.insert(
        pidx.clone(),
        Payment {
            amount,
            status: "Initiated".into(),
            success_url: back.clone(),
            failure_url: back,
        },
    );
    let host = headers.get("host").and_then(|it| it.to_str().ok()).unwrap_or_default();
    Json(json!({"pidx": pidx, "payment_url": format!("http://{host}/khalti/{pidx}"), "expires_in": 1800})).into_response()
}

async fn look_up(State(state): Shared, headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let (state, pidx) = (state.lock(), request["pidx"].as_str().unwrap_or_default());
    match state.khalti.get(pidx) {
        _ if !has_key(&headers, AUTHORIZATION) => bad_key(),
        None => not_found(),
        Some(Payment { amount, status, .. }) => {
            let transaction = (status == "Completed").then(|| format!("T{pidx}"));
            let body = json!({"pidx": pidx, "total_amount": amount, "status": status, "transaction_id": transaction, "fee": 0, "refunded": status == "Refunded"});
            refusal(
                if matches!(status.as_str(), "Expired" | "User canceled") { 400 } else { 200 },
                body,
            )
        }
    }
}

async fn show(State(state): Shared, Path(pidx): Path<String>) -> Response {
    state.lock().khalti.get(&pidx).map_or_else(not_found, |it| wallet_page("Khalti", it.amount))
}

async fn decide(State(state): Shared, Path(pidx): Path<String>, form: String) -> Response {
    let payments = &mut state.lock().khalti;
    let Some((Ok(mut back), payment)) =
        payments.get_mut(&pidx).map(|it| (Url::parse(&it.success_url), it))
    else {
        return not_found();
    };
    if payment.status == "Initiated" {
        payment.status = if form == "pay=yes" { "Completed" } else { "User canceled" }.into();
    }
    back.query_pairs_mut().extend_pairs([
        ("pidx", &pidx),
        ("status", &payment.status),
        ("total_amount", &payment.amount.to_string()),
    ]);
    Redirect::to(back.as_str()).into_response()
}
