//! Asks NCM for the statuses of a shop's parcels, in batches. A shop has one such job, for good.

use std::time::Duration;

use kramik_core::job::Job;
use kramik_core::order::{Order, OrderStatus, Progress};
use kramik_store::{StoreError, StoredOrder};

use super::Fulfilment;
use super::branches::Allowance;
use crate::jobs::JobError;
use crate::services::{CallError, Ncm, progress_of};

pub(super) const JOB_KIND: &str = "parcels";
const DEFAULT_POLL_SECONDS: u32 = 900;
const PARCELS_PER_CALL: usize = 100;
const FOLLOWED_FOR: Duration = Duration::from_hours(60 * 24);

fn ncm_id(stored: &StoredOrder) -> Option<u64> {
    stored.order.shipment.as_ref()?.tracking.as_ref()?.parse().ok()
}

impl Fulfilment {
    pub(super) async fn poll_parcels(&self, shop: &str) -> Result<(), JobError> {
        let options = self.options(shop);
        let ncm = options.as_deref().and_then(|it| self.services.ncm(it));
        if let Some(ncm) = &ncm {
            for batch in self.runtime.store.followed_parcels(shop).await?.chunks(PARCELS_PER_CALL) {
                let outcome = self.poll_batch(ncm, batch).await?;
                if self.note_outcome(shop, outcome).await? {
                    break;
                }
            }
        }
        let seconds =
            ncm.and_then(|it| it.settings.poll_seconds).map_or(DEFAULT_POLL_SECONDS, u32::from);
        Err(JobError::Again(Duration::from_secs(seconds.into())))
    }

    /// Tells the owner, once, of a refusal that waiting will not end. Returns whether the call failed.
    async fn note_outcome(
        &self,
        shop: &str,
        outcome: Result<(), CallError>,
    ) -> Result<bool, StoreError> {
        let (store, name) = (&self.runtime.store, format!("courier problem {shop}"));
        match &outcome {
            Ok(()) if store.value(&name, self.runtime.now()).await?.is_some() => {
                _ = store.delete_value(&name).await?
            }
            Ok(()) => {}
            Err(cause @ CallError::Refused(_)) if store.add_value(&name, "").await? => {
                store
                    .add_job(self.alert(
                        "courier_failed",
                        shop,
                        &format!("parcels' statuses are not coming from NCM: {cause}"),
                    ))
                    .await?;
            }
            Err(cause) => tracing::warn!(shop, "NCM gave no statuses: {cause}"),
        }
        Ok(outcome.is_err())
    }

    async fn poll_batch(
        &self,
        ncm: &Ncm<'_>,
        batch: &[StoredOrder],
    ) -> Result<Result<(), CallError>, StoreError> {
        let ids: Vec<_> = batch.iter().filter_map(ncm_id).collect();
        let statuses = match async {
            self.spend(ncm, Allowance::Reads).await?;
            ncm.statuses(&ids).await
        }
        .await
        {
            Ok(statuses) => statuses,
            Err(error) => return Ok(Err(error)),
        };
        for stored in batch {
            let Some((id, parcel)) = ncm_id(stored).zip(stored.order.shipment.as_deref()) else {
                continue;
            };
            let status = statuses.get(&id);
            let progress = match status.map_or(Progress::Waiting, |it| progress_of(it)) {
                Progress::Delivered => match async {
                    self.spend(ncm, Allowance::Reads).await?;
                    ncm.is_return(id).await
                }
                .await
                {
                    Ok(said) if said.unwrap_or(parcel.is_coming_back) => Progress::Returned,
                    Ok(_) => Progress::Delivered,
                    // Until NCM says which it was, the parcel stays as it is.
                    Err(_) => continue,
                },
                _ if status == parcel.status.as_ref()
                    && self.runtime.now().since(parcel.started_at) < FOLLOWED_FOR =>
                {
                    continue;
                }
                progress => progress,
            };
            self.shops
                .update_order(stored.id, |order, jobs| {
                    self.note_status(order, jobs, (id, status), progress)
                })
                .await?;
        }
        Ok(Ok(()))
    }

    fn note_status(
        &self,
        order: &mut Order,
        jobs: &mut Vec<Job>,
        (id, status): (u64, Option<&String>),
        progress: Progress,
    ) -> Result<(), StoreError> {
        let (now, number) = (self.runtime.now(), order.number);
        let Some(parcel) = order
            .shipment
            .as_mut()
            .filter(|it| it.is_followed && it.tracking == Some(id.to_string()))
        else {
            return Ok(());
        };
        let had_left =
            parcel.status.as_deref().is_some_and(|it| progress_of(it) != Progress::Waiting);
        parcel.status = status.cloned().or(parcel.status.take());
        parcel.is_followed = now.since(parcel.started_at) < FOLLOWED_FOR;
        let (is_cancelled, is_coming_back) =
            (order.status == OrderStatus::Cancelled, parcel.is_coming_back);
        let mut alert = |kind, news: String| jobs.push(self.alert(kind, &order.shop, &news));
        match progress {
            Progress::Returned => alert(
                "parcel_returned",
                format!(
                    "order #{number} has come back. Open it to say whether its goods go back on sale."
                ),
            ),
            Progress::ComingBack if !is_coming_back => {
                alert("parcel_returned", format!("NCM is sending order #{number} back to you."))
            }
            Progress::Cancelled if !is_cancelled => {
                alert("booking_failed", format!("NCM has cancelled the parcel of order #{number}."))
            }
            Progress::OnItsWay if is_cancelled && !had_left => alert(
                "courier_failed",
                format!(
                    "order #{number} is cancelled, but NCM has sent it on its way. Ask NCM to stop it."
                ),
            ),
            Progress::Delivered if is_cancelled => alert(
                "courier_failed",
                format!(
                    "order #{number} is cancelled, but NCM has delivered it. Undo the cancellation, and refund nothing."
                ),
            ),
            _ => {}
        }
        order.note_progress(now, progress);
        Ok(())
    }
}
