//! Stand-ins for Khalti, eSewa and Nepal Can Move, all at the simulator's own address.

mod esewa;
mod khalti;
mod ncm;

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Past this many payments or parcels, a stand-in refuses more.
const MOST_KEPT: usize = 100_000;

type Shared = State<Arc<Mutex<Services>>>;

#[derive(Default, Serialize)]
struct Services {
    faults: HashMap<String, Fault>,
    khalti: HashMap<String, Payment>,
    esewa: HashMap<String, Payment>,
    parcels: Vec<ncm::Parcel>,
    /// Each read of a parcel's status moves it one step nearer to its customer.
    parcels_move: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fault {
    #[default]
    None,
    /// Every call is answered as in an outage, and changes nothing.
    Down,
    /// Every call takes effect, and is answered with a proxy's error.
    BadGateway,
    /// Every call takes effect, and is never answered.
    Silent,
}

#[derive(Serialize)]
struct Payment {
    /// In paisa.
    amount: u64,
    /// In the wallet's own words.
    status: String,
    #[serde(skip)]
    success_url: String,
    #[serde(skip)]
    failure_url: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Control {
    /// `khalti`, `esewa` or `ncm`.
    service: String,
    fault: Option<Fault>,
    id: Option<String>,
    status: Option<String>,
    /// For a wallet, the paisa that it reports.
    amount: Option<u64>,
    returned: Option<bool>,
    parcels_move: Option<bool>,
}

pub(super) fn routes() -> Router {
    let state = Arc::new(Mutex::new(Services::default()));
    let faulty = |name: &'static str, routes: Router<_>| {
        routes.route_layer(from_fn_with_state((state.clone(), name), misbehave))
    };
    Router::new()
        .route(
            "/sim/services",
            get(async |State(state): Shared| Json(json!(*state.lock()))).post(control),
        )
        .merge(faulty("khalti", khalti::routes()))
        .merge(faulty("esewa", esewa::routes()))
        .merge(faulty("ncm", ncm::routes()))
        .with_state(state)
}

async fn control(
    State(state): Shared,
    Json(control): Json<Control>,
) -> Result<StatusCode, (StatusCode, &'static str)> {
    let (state, missing) = (&mut *state.lock(), (StatusCode::NOT_FOUND, "no such service or id"));
    match (control.service.as_str(), &control.id) {
        ("khalti" | "esewa" | "ncm", None) => {}
        ("ncm", Some(id)) => {
            let parcel =
                state.parcels.iter_mut().find(|it| it.id.to_string() == *id).ok_or(missing)?;
            parcel.statuses.extend(control.status);
            parcel.is_return = control.returned.unwrap_or(parcel.is_return);
        }
        (wallet @ ("khalti" | "esewa"), Some(id)) => {
            let payment = if wallet == "khalti" { &mut state.khalti } else { &mut state.esewa }
                .get_mut(id)
                .ok_or(missing)?;
            payment.status = control.status.unwrap_or(payment.status.clone());
            payment.amount = control.amount.unwrap_or(payment.amount);
        }
        _ => return Err(missing),
    }
    state.parcels_move = control.parcels_move.unwrap_or(state.parcels_move);
    state.faults.extend(control.fault.map(|fault| (control.service, fault)));
    Ok(StatusCode::NO_CONTENT)
}

async fn misbehave(
    State((state, name)): State<(Arc<Mutex<Services>>, &'static str)>,
    request: Request,
    next: Next,
) -> Response {
    let fault = state.lock().faults.get(name).copied().unwrap_or_default();
    match fault {
        Fault::None => next.run(request).await,
        Fault::Down if name == "esewa" => {
            Json(json!({"code": 0, "error_message": "Service is currently unavailable"}))
                .into_response()
        }
        Fault::Down => refusal(500, json!({"detail": "Server Error"})),
        Fault::BadGateway | Fault::Silent => {
            next.run(request).await;
            if fault == Fault::Silent {
                tokio::time::sleep(std::time::Duration::from_secs(30)).await;
            }
            (StatusCode::BAD_GATEWAY, Html("<h1>502 Bad Gateway</h1>")).into_response()
        }
    }
}

fn refusal(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_REQUEST), Json(body)).into_response()
}

fn has_key(headers: &HeaderMap, authorization: &str) -> bool {
    headers.get("authorization").is_some_and(|it| it == authorization)
}

/// The page on which the simulated customer pays, or gives up.
fn wallet_page(wallet: &str, paisa: u64) -> Response {
    Html(format!(
        "<!doctype html><meta name=viewport content='width=device-width'><title>Simulated {wallet}</title>\
         <h1>Simulated {wallet}</h1><p>Rs. {}<form method=post><button name=pay value=yes>Pay</button> <button>Cancel</button></form>",
        paisa as f64 / 100.0
    ))
    .into_response()
}
