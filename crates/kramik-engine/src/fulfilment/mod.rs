//! What follows an order: its advance by wallet, and its parcel.
//!
//! Each step is a change to the order, committed with the job that makes the next call.

mod bookings;
mod branches;
mod payments;
mod tracking;

use std::sync::Arc;

pub use bookings::{ParcelRequest, ShipError};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use kramik_commerce::{Currency, Money};
use kramik_core::job::{Alert, Job};
use kramik_core::order::Order;
pub use payments::{Checkout, PayError};

use crate::jobs::{JobError, Worker};
use crate::runtime::Runtime;
use crate::services::Services;
use crate::settings::ShopOptions;
use crate::shops::Shops;

pub struct Fulfilment {
    runtime: Arc<Runtime>,
    shops: Arc<Shops>,
    services: Services,
    directory: branches::Directory,
}

fn money(order: &Order, minor: u64) -> String {
    order.currency.parse::<Currency>().unwrap_or_default().format(Money::from_minor(minor))
}

impl Fulfilment {
    pub(crate) fn new(shops: Arc<Shops>) -> reqwest::Result<Self> {
        let services = Services::new(shops.jobs.allows_private_hosts)?;
        Ok(Self { runtime: shops.runtime.clone(), shops, services, directory: Default::default() })
    }

    fn options(&self, shop: &str) -> Option<Arc<ShopOptions>> {
        Some(self.shops.registry.shop(shop)?.options())
    }

    /// `subject` is the job's payload, and with `kind` its key.
    fn job(&self, kind: &str, subject: String) -> Job {
        Job {
            key: format!("{kind} {subject}"),
            kind: kind.into(),
            payload: subject,
            due: self.runtime.now(),
            attempts: 0,
        }
    }

    /// `news` names no customer, so the job need not go when one is erased.
    fn alert(&self, kind: &str, shop: &str, news: &str) -> Job {
        let name = self.options(shop).map_or(shop.to_owned(), |it| it.profile.name.clone());
        Alert::for_owner(kind, shop, format!("{name}: {news}"))
            .to_job(self.runtime.now(), fastrand::u64(..))
    }
}

impl Worker for Fulfilment {
    fn attempt<'a>(&'a self, job: &'a Job) -> BoxFuture<'a, Result<(), JobError>> {
        async {
            let outcome = match job.kind.as_str() {
                payments::JOB_KIND => self.poll_payment(job).await,
                bookings::JOB_KIND => self.make_booking(job).await,
                tracking::JOB_KIND => self.poll_parcels(&job.payload).await,
                _ => return Err(JobError::Unreadable),
            };
            // These jobs count their polls as attempts, and must outlast any trouble.
            outcome.map_err(|error| match error {
                JobError::Failed(cause) => {
                    tracing::warn!(kind = job.kind, "a job will be tried again: {cause}");
                    JobError::Again(std::time::Duration::from_secs(10))
                }
                other => other,
            })
        }
        .boxed()
    }
}
