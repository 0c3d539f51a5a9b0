//! Nepal Can Move's vendor API, with a few branches. Its token is `test-token`.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::middleware::{Next, from_fn};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{MOST_KEPT, Services, Shared, has_key, refusal};

/// Each name, district, covered areas and rate. The rates are made up.
const BRANCHES: [(&str, &str, &str, u32); 6] = [
    ("TINKUNE", "Kathmandu", "Baneshwor, Koteshwor, Sinamangal", 100),
    ("KALANKI", "Kathmandu", "Kalanki, Kirtipur, Swayambhu", 100),
    ("SATDOBATO", "Lalitpur", "Patan, Jhamsikhel, Imadol", 100),
    ("POKHARA", "Kaski", "Lakeside, Chipledhunga", 170),
    ("BUTWAL", "Rupandehi", "Golpark, Tilottama", 170),
    ("DHARAN", "Sunsari", "Bhanu Chowk", 200),
];
const JOURNEY: [&str; 6] = [
    "Pickup Order Created",
    "Pickup Complete",
    "Dispatched",
    "Arrived",
    "Sent for Delivery",
    "Delivered",
];
const FIRST_ID: usize = 701;

type Params = Query<HashMap<String, String>>;

#[derive(Serialize)]
pub(super) struct Parcel {
    pub id: usize,
    request: Value,
    /// The oldest first.
    pub statuses: Vec<String>,
    pub is_return: bool,
}

pub(super) fn routes() -> Router<Arc<Mutex<Services>>> {
    let admit =
        async |request: Request, next: Next| match has_key(request.headers(), "Token test-token") {
            true => next.run(request).await,
            false => refusal(401, json!({"detail": "Invalid token."})),
        };
    let branch = |(name, district, areas, _): &(&str, &str, &str, u32)| json!({"name": name, "district_name": district, "areas_covered": areas});
    Router::new()
        .route("/api/v1/shipping-rate", get(rate))
        .route("/api/v1/order/create", post(create))
        .route("/api/v1/order", get(details))
        .route("/api/v1/orders/statuses", post(statuses))
        .route_layer(from_fn(admit))
        .route("/api/v2/branches", get(Json(BRANCHES.iter().map(branch).collect::<Value>())))
}

fn rate_to(branch: Option<&str>) -> Option<u32> {
    BRANCHES.iter().find(|it| Some(it.0) == branch).map(|it| it.3)
}

/// A bad query is answered with 200, as NCM does.
async fn rate(Query(query): Params) -> Response {
    let field = |name: &str| query.get(name).map(String::as_str);
    let Some(rate) = rate_to(field("creation")).and(rate_to(field("destination"))) else {
        return Html("<html>Not found</html>").into_response();
    };
    let charge = match field("type") {
        Some("Pickup/Collect" | "Send") => rate,
        Some("D2B" | "B2B") => rate - 50,
        _ => 0,
    };
    Json(json!({"charge": charge.to_string()})).into_response()
}

async fn create(State(state): Shared, Json(request): Json<Value>) -> Response {
    let text = |field: &str| request[field].as_str().unwrap_or_default();
    let faults = [
        ("name", text("name").is_empty(), "Invalid Name"),
        ("address", text("address").is_empty(), "Invalid Address"),
        (
            "phone",
            text("phone").len() != 10 || !text("phone").starts_with('9'),
            "Invalid Phone Number",
        ),
        ("cod_charge", text("cod_charge").parse::<f64>().is_err(), "Invalid COD Amount"),
        ("fbranch", rate_to(Some(text("fbranch"))).is_none(), "Invalid Branch"),
        ("branch", rate_to(Some(text("branch"))).is_none(), "Invalid Branch"),
    ];
    let errors: Map<_, _> =
        faults.iter().filter(|it| it.1).map(|it| (it.0.into(), it.2.into())).collect();
    let parcels = &mut state.lock().parcels;
    if !errors.is_empty() || parcels.len() >= MOST_KEPT {
        return refusal(400, json!({"Error": errors}));
    }
    let id = FIRST_ID + parcels.len();
    parcels.push(Parcel { id, request, statuses: vec![JOURNEY[0].into()], is_return: false });
    Json(json!({"Message": "Order Successfully Created", "orderid": id})).into_response()
}

async fn details(State(state): Shared, Query(query): Params) -> Response {
    let state = state.lock();
    let Some(parcel) = state.parcels.iter().find(|it| query.get("id") == Some(&it.id.to_string()))
    else {
        return refusal(404, json!({"detail": "Not found."}));
    };
    let is_return = if parcel.is_return { "True" } else { "False" };
    Json(json!({"orderid": parcel.id, "cod_charge": parcel.request["cod_charge"], "last_delivery_status": parcel.statuses.last(), "vendor_return": is_return})).into_response()
}

async fn statuses(State(state): Shared, Json(request): Json<Value>) -> Json<Value> {
    let (state, mut result, mut errors) = (&mut *state.lock(), Map::new(), Vec::new());
    for id in request["orders"].as_array().into_iter().flatten() {
        match id.as_u64().and_then(|id| state.parcels.get_mut((id as usize).checked_sub(FIRST_ID)?))
        {
            Some(parcel) => {
                let next = JOURNEY.get(parcel.statuses.len()).filter(|_| state.parcels_move);
                parcel.statuses.extend(next.map(|it| it.to_string()));
                result.insert(id.to_string(), json!(parcel.statuses.last()));
            }
            None => errors.push(id),
        }
    }
    Json(json!({"result": result, "errors": errors}))
}
