//! Books a parcel with NCM, or records one that the owner has handed to any courier.
//!
//! Invariant: NCM has no idempotency key, so a call that may have reached it is never made again
//! unless the owner asks.

use std::time::Duration;

use kramik_commerce::text::{ascii_digit, single_spaced};
use kramik_core::job::Job;
use kramik_core::order::{Booking, NCM, Order, Progress, Shipment};
use kramik_store::{StoreError, StoredOrder};

use super::branches::Allowance;
use super::{Fulfilment, tracking};
use crate::jobs::{JobError, retry_wait};
use crate::keys::random_token;
use crate::services::CallError;

pub(super) const JOB_KIND: &str = "booking";
const LONGEST_TEXT: usize = 60;
/// How often NCM is tried while it cannot be reached at all, which is for about a quarter of an hour.
const MOST_ATTEMPTS: u32 = 6;
/// A little longer than one call can take.
const WAIT_FOR_OUTCOME: Duration = Duration::from_secs(12);

#[derive(Clone, Debug, Default)]
pub struct ParcelRequest {
    /// NCM's branch. It is suggested from the address if this is empty.
    pub branch: String,
    /// With either of these, the parcel is only recorded. An empty courier is NCM.
    pub courier: String,
    pub tracking: String,
    /// Books again after a booking whose outcome is unknown, if that is the one that began then.
    pub replaces: Option<kramik_core::Timestamp>,
    pub is_quiet: bool,
}

/// Nothing was changed.
#[derive(Debug, thiserror::Error)]
pub enum ShipError {
    /// The request must change.
    #[error("{0}")]
    Invalid(String),
    /// The order's state forbids it.
    #[error("{0}")]
    Conflict(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn is_under_way(order: &Order) -> bool {
    order
        .shipment
        .as_ref()
        .is_some_and(|it| matches!(it.booking, Booking::Queued | Booking::Calling))
}

impl Fulfilment {
    /// Returns once the request is stored. A repeat changes nothing.
    pub async fn ship(
        &self,
        stored: &StoredOrder,
        request: &ParcelRequest,
    ) -> Result<StoredOrder, ShipError> {
        let [branch, courier, tracking] =
            [&request.branch, &request.courier, &request.tracking].map(|it| single_spaced(it));
        if [&branch, &courier, &tracking].iter().any(|it| it.chars().count() > LONGEST_TEXT) {
            return Err(ShipError::Invalid(format!(
                "a branch, a courier or a tracking number can have {LONGEST_TEXT} characters"
            )));
        }
        let has_ncm =
            self.options(&stored.order.shop).is_some_and(|it| it.profile.courier.ncm.is_some());
        let is_ncm = ["", "ncm", NCM].iter().any(|it| courier.eq_ignore_ascii_case(it));
        let new = Shipment {
            courier: if is_ncm { NCM.into() } else { courier.clone() },
            branch: Some(branch.to_uppercase()).filter(|it| !it.is_empty()),
            tracking: Some(tracking.clone()).filter(|it| !it.is_empty()),
            started_at: self.runtime.now(),
            is_quiet: request.is_quiet,
            ..Shipment::default()
        };
        match (is_ncm, tracking.is_empty()) {
            (true, true) if has_ncm => self.queue_booking(stored, new, request).await,
            _ if courier.is_empty() && !has_ncm => Err(ShipError::Invalid(
                "the shop has no account with NCM; give the courier's name".into(),
            )),
            (true, false) if has_ncm => {
                let tracking = Some(self.checked_ncm_id(&stored.order, &tracking).await?);
                let new = Shipment { booking: Booking::Booked, is_followed: true, tracking, ..new };
                self.record_parcel(stored.id, new).await
            }
            _ => self.record_parcel(stored.id, Shipment { booking: Booking::Booked, ..new }).await,
        }
    }

    /// A mistyped id would give the order another parcel's fate. If NCM is away, the id is believed.
    async fn checked_ncm_id(&self, order: &Order, typed: &str) -> Result<String, ShipError> {
        let invalid = |cause: &str| ShipError::Invalid(cause.into());
        let digits: String =
            typed.trim_start_matches(['#', ' ']).chars().map(ascii_digit).collect();
        let id: u64 = digits.parse().map_err(|_| invalid("NCM's id for a parcel is a number"))?;
        let holders = self.runtime.store.orders_tracked_as(&order.shop, id).await?;
        let is_another = |it: &&StoredOrder| {
            it.order.number != order.number && it.order.parcel().is_some_and(|it| it.courier == NCM)
        };
        if let Some(holder) = holders.iter().find(is_another) {
            return Err(invalid(&format!("order #{} has that id", holder.order.number)));
        }
        let options = self.options(&order.shop);
        if let Some(ncm) = options.as_deref().and_then(|it| self.services.ncm(it))
            && self.spend(&ncm, Allowance::Reads).await.is_ok()
            && ncm.statuses(&[id]).await.is_ok_and(|known| !known.contains_key(&id))
        {
            return Err(invalid("NCM has no parcel with that id"));
        }
        Ok(id.to_string())
    }

    async fn record_parcel(&self, id: i64, new: Shipment) -> Result<StoredOrder, ShipError> {
        let record = |order: &mut Order, jobs: &mut Vec<Job>| {
            let old = order.parcel().filter(|it| it.booking == Booking::Booked);
            if old.is_some_and(|it| (&it.courier, &it.tracking) == (&new.courier, &new.tracking)) {
                return Ok(());
            } else if let Some(cause) = order
                .why_unshippable()
                .or(is_under_way(order).then_some("it is being booked with NCM"))
            {
                return Err(ShipError::Conflict(cause.into()));
            }
            let branch = new
                .branch
                .clone()
                .or(order.parcel().filter(|_| new.is_followed).and_then(|it| it.branch.clone()));
            order.shipment =
                Some(Box::new(Shipment { to_collect: order.to_collect(), branch, ..new.clone() }));
            match new.is_followed {
                true => jobs.push(self.job(tracking::JOB_KIND, order.shop.clone())),
                false => order.note_progress(new.started_at, Progress::OnItsWay),
            }
            Ok(())
        };
        self.shops.update_order(id, record).await
    }

    async fn queue_booking(
        &self,
        stored: &StoredOrder,
        mut new: Shipment,
        request: &ParcelRequest,
    ) -> Result<StoredOrder, ShipError> {
        let asked = new.branch.clone();
        if asked.is_none() {
            new.branch =
                Self::suggested_branch(&self.branches(&stored.order.shop).await, &stored.order);
        }
        let queue = |order: &mut Order, jobs: &mut Vec<Job>| {
            match order.parcel() {
                Some(old @ Shipment { booking: Booking::Unknown { .. }, .. })
                    if request.replaces == Some(old.started_at) => {}
                Some(Shipment { booking: Booking::Unknown { .. }, .. }) => {
                    return Err(ShipError::Conflict(
                        "NCM may have it already; look there before you book it again".into(),
                    ));
                }
                Some(old) if old.courier == NCM && (asked.is_none() || old.branch == asked) => {
                    return Ok(());
                }
                Some(_) => return Err(ShipError::Conflict("it has a parcel already".into())),
                None => {}
            }
            if let Some(cause) = order.why_unshippable() {
                return Err(ShipError::Conflict(cause.into()));
            } else if new.branch.is_none() {
                return Err(ShipError::Invalid("no one branch fits the address; choose it".into()));
            }
            order.shipment = Some(Box::new(new.clone()));
            jobs.push(self.job(
                JOB_KIND,
                format!("{} {} {:.8}", stored.id, new.started_at.millis(), random_token()),
            ));
            Ok(())
        };
        self.shops.update_order(stored.id, queue).await
    }

    /// The order once its booking has an outcome, or as it stands after a wait for one.
    pub async fn outcome(&self, mut stored: StoredOrder) -> Result<StoredOrder, StoreError> {
        let (until, mut wait) =
            (tokio::time::Instant::now() + WAIT_FOR_OUTCOME, Duration::from_millis(10));
        while is_under_way(&stored.order) && tokio::time::Instant::now() < until {
            tokio::time::sleep(wait).await;
            wait = Duration::from_millis(250).min(wait * 2);
            stored = self.runtime.store.order(stored.id).await?.unwrap_or(stored);
        }
        Ok(stored)
    }

    /// Moves the booking on, if it is still the one that began at `began`.
    async fn set_booking(
        &self,
        (id, began): (i64, i64),
        change: impl Fn(&mut Order, &mut Shipment, &mut Vec<Job>),
    ) -> Result<StoredOrder, StoreError> {
        let edit = |order: &mut Order, jobs: &mut Vec<Job>| {
            if let Some(mut parcel) = order.shipment.take_if(|it| it.started_at.millis() == began) {
                change(order, &mut parcel, jobs);
                order.shipment = Some(parcel);
            }
            Ok(())
        };
        self.shops.update_order(id, edit).await
    }

    fn end_booking(
        &self,
        order: &Order,
        parcel: &mut Shipment,
        jobs: &mut Vec<Job>,
        outcome: Result<String, CallError>,
    ) {
        let (number, mut alert) = (order.number, |news: String| {
            jobs.push(self.alert("booking_failed", &order.shop, &news))
        });
        match outcome {
            Ok(id) => {
                (parcel.booking, parcel.tracking, parcel.is_followed) =
                    (Booking::Booked, Some(id), true);
                jobs.push(self.job(tracking::JOB_KIND, order.shop.clone()));
            }
            Err(CallError::NoVerdict(cause)) => {
                alert(format!(
                    "NCM did not answer when order #{number} was booked, and may or may not have it. Look in NCM's portal before you book it again."
                ));
                parcel.booking = Booking::Unknown { cause };
            }
            Err(CallError::NotSent(cause)) => {
                alert(format!("order #{number} is not booked, since NCM cannot be reached."));
                parcel.booking = Booking::Refused {
                    reasons: [(String::new(), format!("NCM cannot be reached: {cause}"))].into(),
                };
            }
            Err(CallError::Refused(reasons)) => {
                alert(format!("order #{number} is not booked. Its page says why."));
                parcel.booking = Booking::Refused { reasons };
            }
        }
    }

    pub(super) async fn make_booking(&self, job: &Job) -> Result<(), JobError> {
        let mut numbers = job.payload.split(' ').map_while(|it| it.parse().ok());
        let which = numbers.next().zip(numbers.next()).ok_or(JobError::Unreadable)?;
        let is_ours_to_call = std::sync::atomic::AtomicBool::new(false);
        let begin = |order: &mut Order, parcel: &mut Shipment, jobs: &mut Vec<Job>| {
            let calls = parcel.booking == Booking::Queued && order.why_unshippable().is_none();
            is_ours_to_call.store(calls, std::sync::atomic::Ordering::Relaxed);
            match (&parcel.booking, order.why_unshippable()) {
                (Booking::Queued, None) => {
                    (parcel.booking, parcel.to_collect) = (Booking::Calling, order.to_collect())
                }
                (Booking::Queued, Some(cause)) => {
                    parcel.booking =
                        Booking::Refused { reasons: [(String::new(), cause.into())].into() }
                }
                (Booking::Calling, _) => self.end_booking(
                    order,
                    parcel,
                    jobs,
                    Err(CallError::NoVerdict("the server stopped during the call".into())),
                ),
                _ => {}
            }
        };
        let order = self.set_booking(which, begin).await?.order;
        if !is_ours_to_call.into_inner() {
            return Ok(());
        }
        let outcome = self.call_ncm(&order).await;
        let retry = retry_wait(job.attempts).filter(|_| {
            matches!(outcome, Err(CallError::NotSent(_))) && job.attempts < MOST_ATTEMPTS
        });
        let record = |order: &mut Order, parcel: &mut Shipment, jobs: &mut Vec<Job>| match retry {
            Some(_) => parcel.booking = Booking::Queued,
            None => self.end_booking(order, parcel, jobs, outcome.clone()),
        };
        // NCM's id exists nowhere else, so this waits out trouble with the database.
        crate::runtime::until_available(&self.runtime.stopping, || self.set_booking(which, record))
            .await?;
        retry.map_or(Ok(()), |wait| Err(JobError::Again(wait)))
    }

    async fn call_ncm(&self, order: &Order) -> Result<String, CallError> {
        let options = self.options(&order.shop);
        let ncm = options.as_deref().and_then(|it| self.services.ncm(it));
        let ncm =
            ncm.ok_or_else(|| CallError::NotSent("the shop has no account with it".into()))?;
        self.spend(&ncm, Allowance::Bookings).await?;
        ncm.create(
            order,
            order.shipment.as_ref().and_then(|it| it.branch.as_deref()).unwrap_or_default(),
        )
        .await
    }
}
