//! An order's payments, parcel and notices, as the API gives them.

use std::collections::BTreeMap;

use kramik_commerce::Money;
use kramik_core::order::{Attempt, AttemptState, Booking, NoticeState, Order, Wallet};
use serde::Serialize;
use utoipa::ToSchema;

use super::status::rfc3339;

#[derive(Serialize, ToSchema)]
pub struct AfterOrder {
    /// What the wallets have vouched for.
    payments: Vec<Payment>,
    /// What was paid by wallet twice, or for an order that is cancelled, and has not been given back.
    refund_due: String,
    shipment: Option<Shipment>,
    /// The parcel came back. The status stays `dispatched` until `restock` is given, and is `cancelled` then.
    returned: bool,
    restocked: Option<bool>,
    /// How many of this shop's other parcels to the same phone came back.
    earlier_returns: usize,
    notices: Vec<Notice>,
}

#[derive(Serialize, ToSchema)]
struct Payment {
    /// `khalti` or `esewa`.
    #[schema(value_type = String)]
    wallet: Wallet,
    amount: String,
    reference: Option<String>,
    refund_due: bool,
    refunded: bool,
}

#[derive(Serialize, ToSchema)]
struct Shipment {
    courier: String,
    /// `booking`, `booked`, `refused`, or `unknown` if the courier gave no answer.
    state: &'static str,
    branch: Option<String>,
    tracking: Option<String>,
    /// What the courier was told to collect. Later changes to the order do not reach it.
    to_collect: String,
    /// The courier's latest word.
    status: Option<String>,
    /// Why it was refused, by the courier's own field names.
    errors: BTreeMap<String, String>,
}

#[derive(Serialize, ToSchema)]
struct Notice {
    /// `placed`, `confirmed`, `dispatched`, `cancelled`, `paid` or `overpaid`.
    kind: &'static str,
    /// `due`, `sent`, `dropped`, or `held` until the customer writes.
    state: &'static str,
    at: Option<String>,
}

pub fn earlier_returns(order: &Order, returns: &[(u32, String)]) -> usize {
    let is_theirs =
        |phone: &String| *phone == order.phone || Some(phone) == order.other_phone.as_ref();
    returns.iter().filter(|(number, phone)| *number != order.number && is_theirs(phone)).count()
}

impl AfterOrder {
    pub fn new(order: &Order, returns: &[(u32, String)]) -> Self {
        let payment = |it: &Attempt| Payment {
            wallet: it.wallet,
            amount: Money::from_minor(it.amount).to_string(),
            reference: it.reference.clone(),
            refund_due: order.owes_refund(it),
            refunded: it.state == AttemptState::Refunded,
        };
        let state = |state: &NoticeState| match state {
            NoticeState::Due => "due",
            NoticeState::Held => "held",
            NoticeState::Sent { .. } => "sent",
            NoticeState::Dropped => "dropped",
        };
        Self {
            payments: order.attempts.iter().filter(|it| it.was_paid()).map(payment).collect(),
            refund_due: Money::from_minor(order.refund_due()).to_string(),
            shipment: order.shipment.clone().map(|it| Shipment {
                state: it.booking.name(),
                errors: if let Booking::Refused { reasons } = it.booking {
                    reasons
                } else {
                    BTreeMap::new()
                },
                courier: it.courier,
                branch: it.branch,
                tracking: it.tracking,
                to_collect: Money::from_minor(it.to_collect).to_string(),
                status: it.status,
            }),
            returned: order.returned.is_some(),
            restocked: order.returned.and_then(|it| it.is_restocked),
            earlier_returns: earlier_returns(order, returns),
            notices: order
                .notices
                .iter()
                .map(|it| Notice {
                    kind: it.kind.name(),
                    state: state(&it.state),
                    at: rfc3339(Some(it.at)),
                })
                .collect(),
        }
    }
}
