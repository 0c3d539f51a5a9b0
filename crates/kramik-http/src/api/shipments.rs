//! Booking an order's parcel.

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use kramik_core::order::Booking;
use kramik_engine::ParcelRequest;
use serde::Deserialize;
use utoipa::ToSchema;

use super::orders::{Order, answer, find};
use super::{ApiError, Caller, json_body};
use crate::Shared;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewShipment {
    /// NCM's branch. If it is left out, the one that fits the address.
    branch: Option<String>,
    /// Records a parcel with another courier, and dispatches the order.
    courier: Option<String>,
    /// Without `courier`, the id of a parcel that NCM has already.
    tracking: Option<String>,
    /// Books again after a booking whose outcome is `unknown`.
    #[serde(default)]
    retry: bool,
    /// `false` keeps the customer from being told when the parcel leaves.
    notify: Option<bool>,
}

/// Book a parcel
///
/// An order is booked once. A repeat gives the same parcel.
#[utoipa::path(
    post,
    path = "/api/v1/orders/{id}/shipment",
    operation_id = "shipOrder",
    params(("id" = String, Path)),
    request_body = NewShipment,
    responses(
        (status = 200, description = "It is booked", body = Order),
        (status = 202, description = "The booking is still being tried", body = Order),
        (status = 400, description = "The request is wrong", body = ApiError),
        (status = 404, description = "No such order", body = ApiError),
        (status = 409, description = "The order cannot be shipped, or may have been", body = ApiError),
        (status = 422, description = "NCM refused it", body = ApiError),
        (status = 502, description = "NCM gave no answer, and may have it. It is not tried again", body = ApiError),
    )
)]
pub async fn create(
    caller: Caller,
    State(app): Shared,
    Path(id): Path<String>,
    body: Body,
) -> Result<(StatusCode, Json<Order>), ApiError> {
    let ((new, _), stored): ((NewShipment, _), _) =
        (json_body(body).await?, find(&app, &caller, &id).await?);
    let request = ParcelRequest {
        branch: new.branch.unwrap_or_default(),
        courier: new.courier.unwrap_or_default(),
        tracking: new.tracking.unwrap_or_default(),
        replaces: stored.order.shipment.as_ref().filter(|_| new.retry).map(|it| it.started_at),
        is_quiet: new.notify == Some(false),
    };
    let fulfilment = &app.engine.fulfilment;
    let stored = fulfilment.outcome(fulfilment.ship(&stored, &request).await?).await?;
    let status = match stored.order.shipment.as_ref().map(|it| &it.booking) {
        Some(Booking::Booked) => StatusCode::OK,
        Some(Booking::Refused { reasons }) => {
            let reasons: Vec<_> = reasons
                .iter()
                .map(
                    |(field, it)| {
                        if field.is_empty() { it.clone() } else { format!("{field}: {it}") }
                    },
                )
                .collect();
            return Err(ApiError::new(
                StatusCode::UNPROCESSABLE_ENTITY,
                "refused",
                reasons.join("; "),
            ));
        }
        Some(Booking::Unknown { cause }) => {
            return Err(ApiError::new(
                StatusCode::BAD_GATEWAY,
                "unknown",
                format!("it is unknown whether NCM has the parcel: {cause}"),
            ));
        }
        _ => StatusCode::ACCEPTED,
    };
    Ok((status, answer(&app, stored).await?))
}
