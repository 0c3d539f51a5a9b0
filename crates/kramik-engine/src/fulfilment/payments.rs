//! Starts a wallet's payment, and asks the wallet about it until it has an end.
//!
//! Invariant: only the wallet's own answer, for that attempt and that amount, marks an order paid.

use std::time::Duration;

use futures_util::future::join_all;
use kramik_core::job::Job;
use kramik_core::order::{Attempt, AttemptState, Order, Wallet};
use kramik_shop::PayLinks;
use kramik_store::{StoreError, StoredOrder};

use super::{Fulfilment, money};
use crate::jobs::JobError;
use crate::keys::random_token;
use crate::pay_links::order_named_by;
use crate::services::{CallError, Verdict};
use crate::settings::ShopOptions;

pub(super) const JOB_KIND: &str = "payment";
/// Both wallets let an attempt be paid for at most this long. After it, polls are rare.
const PAYABLE_FOR: Duration = Duration::from_mins(70);
const LATE_POLL_INTERVAL: Duration = Duration::from_mins(15);
/// An attempt that its wallet still calls unpaid after this long is closed.
const OPEN_FOR: Duration = Duration::from_hours(48);
/// A wallet that has not answered for this long is left to the owner.
const UNANSWERED_FOR: Duration = Duration::from_hours(7 * 24);
const LOOKUPS_ON_RETURN: usize = 5;

/// Where the customer's browser goes to pay.
pub enum Checkout {
    Redirect(String),
    Form { action: String, fields: Vec<(&'static str, String)> },
}

#[derive(Debug, thiserror::Error)]
pub enum PayError {
    /// Show the pay page, which says how the order stands.
    #[error("nothing is due")]
    NothingDue,
    /// The customer can try again later, or use the other wallet.
    #[error("the wallet is not available")]
    Unavailable,
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn poll_interval(shop: Option<&ShopOptions>, wallet: Wallet) -> Duration {
    // eSewa asks to be polled only after five silent minutes.
    let default = if wallet == Wallet::Esewa { 300 } else { 30 };
    let set = shop.and_then(|it| it.profile.checkout.wallet(wallet)?.poll_seconds);
    Duration::from_secs(set.map_or(default, u32::from).into())
}

impl Fulfilment {
    /// `None` unless the order has an advance, its shop a wallet, and the server a public address.
    pub fn pay_url(&self, order: &Order) -> Option<String> {
        let shop = self.shops.registry.shop(&order.shop).filter(|_| order.advance > 0)?;
        let links = shop
            .links
            .read()
            .clone()
            .filter(|_| !shop.options().profile.checkout.wallets().is_empty());
        Some(links?.pay_url(order))
    }

    /// The order whose pay page has this token.
    pub async fn order_to_pay(&self, token: &str) -> Result<Option<StoredOrder>, StoreError> {
        let Some((shop, number)) = order_named_by(token) else { return Ok(None) };
        let Some(links) = self.shops.registry.shop(&shop).and_then(|it| it.links.read().clone())
        else {
            return Ok(None);
        };
        Ok(self
            .runtime
            .store
            .order_numbered(&shop, number)
            .await?
            .filter(|it| links.is_token_of(&it.order, token)))
    }

    /// The attempt and its polling are stored before the customer is given the means to pay.
    pub async fn begin_payment(
        &self,
        stored: &StoredOrder,
        wallet: Wallet,
    ) -> Result<Checkout, PayError> {
        let (order, amount) = (&stored.order, stored.order.advance_due());
        let (shop, page) = self
            .options(&order.shop)
            .zip(self.pay_url(order))
            .filter(|_| amount > 0)
            .ok_or(PayError::NothingDue)?;
        let settings = shop.profile.checkout.wallet(wallet).ok_or(PayError::Unavailable)?;
        let mut attempt = Attempt {
            wallet,
            id: format!("{}-{:.20}", order.number, random_token()),
            amount,
            started_at: self.runtime.now(),
            state: AttemptState::Open,
            reference: None,
        };
        if !order.clone().add_attempt(attempt.clone()) {
            return Err(self.report_unavailable(order, wallet, "they have tried too often").await);
        }
        let back = format!("{page}/return");
        let checkout = match wallet {
            Wallet::Khalti => {
                let site = self.shops.registry.current().public_link("/").unwrap_or_default();
                let (id, url) = match self
                    .services
                    .khalti(&shop, settings)
                    .initiate(order, amount, &site, &back)
                    .await
                {
                    Ok(begun) => begun,
                    Err(error) => {
                        return Err(self
                            .report_unavailable(order, wallet, &error.to_string())
                            .await);
                    }
                };
                attempt.id = id;
                Checkout::Redirect(url.into())
            }
            Wallet::Esewa => {
                let (action, fields) =
                    self.services.esewa_form(&shop, settings, (&attempt.id, amount), &back);
                Checkout::Form { action, fields }
            }
        };
        let poll = self.job(JOB_KIND, format!("{} {}", stored.id, attempt.id));
        let poll = Job { due: poll.due + poll_interval(Some(&shop), wallet), ..poll };
        let add = |order: &mut Order, jobs: &mut Vec<Job>| {
            jobs.push(poll.clone());
            match order.advance_due() == amount {
                true => {
                    order.add_attempt(attempt.clone()).then_some(()).ok_or(PayError::Unavailable)
                }
                false => Err(PayError::NothingDue),
            }
        };
        self.shops.update_order(stored.id, add).await?;
        Ok(checkout)
    }

    /// A buyer who cannot pay may be lost, so the owner hears of it, once an hour for each order.
    async fn report_unavailable(&self, order: &Order, wallet: Wallet, cause: &str) -> PayError {
        let (store, now, name) = (
            &self.runtime.store,
            self.runtime.now(),
            format!("unpayable {} {}", order.number, order.shop),
        );
        if let Ok(None) = store.value(&name, now).await {
            let news = format!(
                "the customer of order #{} could not pay by {}: {cause}",
                order.number,
                wallet.name()
            );
            let _ = store.add_job(self.alert("payment_failed", &order.shop, &news)).await;
            let _ = store.put_value(&name, "", Some(now + Duration::from_hours(1))).await;
            self.shops.jobs.note_added();
        }
        PayError::Unavailable
    }

    /// What the browser brings back proves nothing, so the latest unpaid attempts are looked up.
    pub async fn check_payments(&self, stored: &StoredOrder) {
        let unpaid =
            stored.order.attempts.iter().rev().filter(|it| !it.was_paid()).take(LOOKUPS_ON_RETURN);
        join_all(unpaid.map(|attempt| self.settle(stored, attempt)).collect::<Vec<_>>()).await;
    }

    /// Asks the wallet, and records its answer. Returns whether the attempt has come to an end.
    async fn settle(&self, stored: &StoredOrder, attempt: &Attempt) -> Result<bool, StoreError> {
        let (now, wallet) = (self.runtime.now(), attempt.wallet.name());
        let verdict = match self.options(&stored.order.shop) {
            Some(shop) => self.services.look_up(&shop, attempt).await,
            None => Err(CallError::NotSent("this node does not have the shop".into())),
        };
        let doubt = match (&verdict, now.since(attempt.started_at)) {
            (Ok(Verdict::NotYet), age) if age < OPEN_FOR => return Ok(false),
            (Err(cause), age) if age < UNANSWERED_FOR => {
                tracing::debug!(wallet, "a payment could not be looked up: {cause}");
                return Ok(false);
            }
            (Err(_), _) => Some("has not answered about a payment"),
            (Ok(Verdict::OtherAmount), _) => Some("reports a payment of another amount"),
            (Ok(_), _) => None,
        };
        let record = |order: &mut Order, jobs: &mut Vec<Job>| {
            let was_open = order
                .attempts
                .iter()
                .any(|it| it.id == attempt.id && it.state == AttemptState::Open);
            if let Ok(Verdict::Paid(reference)) = &verdict {
                let paid = order.record_payment(now, &attempt.id, reference.clone());
                jobs.extend(paid.map(|paid| self.payment_alert(order, &paid)));
            } else {
                order.close_attempt(&attempt.id);
                let news = |doubt| {
                    format!(
                        "{wallet} {doubt} for order #{} ({}). It is not counted; look for it in {wallet}.",
                        order.number, attempt.id
                    )
                };
                jobs.extend(
                    doubt
                        .filter(|_| was_open)
                        .map(|it| self.alert("payment_failed", &order.shop, &news(it))),
                );
            }
            Ok::<_, StoreError>(())
        };
        self.shops.update_order(stored.id, record).await.map(|_| true)
    }

    fn payment_alert(&self, order: &Order, paid: &Attempt) -> Job {
        let news = format!(
            "{} was paid by {} for order #{}",
            money(order, paid.amount),
            paid.wallet.name(),
            order.number
        );
        match paid.state {
            AttemptState::Surplus if order.may_be_marked_already(paid.amount) => self.alert(
                "refund_due",
                &order.shop,
                &format!(
                    "{news}, which you had marked as paid. Open it to say if that was this payment."
                ),
            ),
            AttemptState::Surplus => self.alert(
                "refund_due",
                &order.shop,
                &format!("{news}, though nothing was due. Check it, and refund it."),
            ),
            _ if order.parcel().is_some() || order.exported_at.is_some() => self.alert(
                "payment_received",
                &order.shop,
                &format!("{news}. Tell the courier to collect that much less."),
            ),
            _ => self.alert("payment_received", &order.shop, &format!("{news}.")),
        }
    }

    pub(super) async fn poll_payment(&self, job: &Job) -> Result<(), JobError> {
        let (order, id) = job.payload.split_once(' ').ok_or(JobError::Unreadable)?;
        let Some(stored) =
            self.runtime.store.order(order.parse().map_err(|_| JobError::Unreadable)?).await?
        else {
            return Ok(());
        };
        let open =
            stored.order.attempts.iter().find(|it| it.id == id && it.state == AttemptState::Open);
        match open {
            Some(attempt) if !self.settle(&stored, attempt).await? => {
                let interval =
                    poll_interval(self.options(&stored.order.shop).as_deref(), attempt.wallet);
                let is_late = self.runtime.now().since(attempt.started_at) > PAYABLE_FOR;
                Err(JobError::Again(if is_late {
                    LATE_POLL_INTERVAL.min(interval * 30)
                } else {
                    interval
                }))
            }
            _ => Ok(()),
        }
    }
}
