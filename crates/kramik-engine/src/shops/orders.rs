//! Orders that the shop makes or changes itself, outside any conversation's turn.

use kramik_core::ConversationId;
use kramik_core::conversation::Input;
use kramik_core::job::Job;
use kramik_core::order::{Order, OrderStatus};
use kramik_shop::owner::Refusal;
use kramik_shop::{OrderRequest, SharedShop, new_order_alert};
use kramik_store::{NO_CONVERSATION, OrderRequestKey, StoreError, StoredOrder};

use super::Shops;
use crate::cluster::NodeMessage;
use crate::digest::digest;
use crate::jobs::events;
use crate::keys::random_token;
use crate::mailboxes::Mail;
use crate::registry::LiveShop;

/// How often an order is tried while other nodes take its number first.
const ATTEMPTS: usize = 20;

/// Nothing was changed.
#[derive(Debug, thiserror::Error)]
pub enum OrderError {
    /// The request must change.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("this Idempotency-Key was used for a different request")]
    KeyReused,
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Gives an order's stock and number back unless it was stored, even if its caller hangs up.
struct Reservation<'a>(&'a LiveShop, u32);

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.0.stock().release(&[self.1]);
    }
}

impl Shops {
    /// Places an order. A repeat under the same `key` gives the first one's order.
    pub async fn create_order(
        &self,
        shop: &str,
        conversation: ConversationId,
        request: &OrderRequest,
        key: Option<&str>,
        alerts_owner: bool,
    ) -> Result<StoredOrder, OrderError> {
        let (live, store) = (self.live_shop(shop)?, &self.runtime.store);
        let hash = |text: &str| hex::encode(&digest(&[shop.as_bytes(), text.as_bytes()])[..16]);
        let key = OrderRequestKey {
            key: key.map_or_else(random_token, hash),
            fingerprint: hash(&format!("{request:?}")),
        };
        for _ in 0..ATTEMPTS {
            if let Some((first, fingerprint)) = store.order_by_request(&key.key).await? {
                return if fingerprint == key.fingerprint {
                    Ok(first)
                } else {
                    Err(OrderError::KeyReused)
                };
            }
            let (no_stock_reload, current, now) =
                (live.stock_lock.read().await, live.current(), self.runtime.now());
            let mut order =
                live.stock().reserve(|ledger| current.manual_order(request, ledger, now))?;
            if conversation != NO_CONVERSATION {
                order.tell_placed(now);
            }
            let reservation = Reservation(&live, order.number);
            let alert = alerts_owner
                .then(|| new_order_alert(&current, &order).to_job(now, fastrand::u64(..)));
            let mut jobs = events::about_order(&self.registry.current(), now, None, &order);
            jobs.extend(alert);
            match store.place_order(conversation, order, key.clone(), jobs).await {
                Ok(stored) => {
                    live.stock().confirm(&[stored.order.number]);
                    self.jobs.note_added();
                    self.announce_stock(&live);
                    self.announce_order(conversation, stored.order.clone());
                    return Ok(stored);
                }
                Err(StoreError::Conflict) => drop((reservation, no_stock_reload)),
                Err(error) => return Err(error.into()),
            }
            self.reload_stock(&live).await?;
        }
        Err(StoreError::Conflict.into())
    }

    pub async fn edit_order(
        &self,
        from: &StoredOrder,
        request: &OrderRequest,
    ) -> Result<(), OrderError> {
        let live = self.live_shop(&from.order.shop)?;
        let to = live
            .stock()
            .read(|ledger| live.current().edited_order(&from.order, request, ledger))?;
        Ok(self.change_order(from, to).await?)
    }

    /// Gives the order the status that it had before, and returns it. A cancelled one takes its
    /// stock again.
    pub async fn undo_status(&self, from: &StoredOrder) -> Result<OrderStatus, OrderError> {
        let mut to =
            from.order.undone().ok_or_else(|| Refusal("there is nothing to undo".into()))?;
        if from.order.held_items().is_empty() {
            let live = self.live_shop(&to.shop)?;
            to.items = live.stock().read(|ledger| live.current().retaken(&to.items, ledger))?;
        }
        let status = to.status;
        self.change_order(from, to).await?;
        Ok(status)
    }

    /// Fails with a conflict if the order is no longer as `from` has it.
    pub async fn change_order(&self, from: &StoredOrder, to: Order) -> Result<(), StoreError> {
        self.commit_order(from, to, Vec::new()).await
    }

    /// Applies `change` to the order as it stands, again if somebody else was first, and commits it
    /// with the jobs that it adds. Returns the order as it then is.
    pub async fn update_order<E: From<StoreError>>(
        &self,
        id: i64,
        change: impl Fn(&mut Order, &mut Vec<Job>) -> Result<(), E>,
    ) -> Result<StoredOrder, E> {
        for _ in 0..ATTEMPTS {
            let from = self.runtime.store.order(id).await?.ok_or(StoreError::Conflict)?;
            let (mut order, mut jobs) = (from.order.clone(), Vec::new());
            change(&mut order, &mut jobs)?;
            order.notices.retain(|_| from.conversation != NO_CONVERSATION);
            if order == from.order && jobs.is_empty() {
                return Ok(from);
            }
            match self.commit_order(&from, order.clone(), jobs).await {
                Err(StoreError::Conflict) => {}
                stored => return Ok(stored.map(|()| StoredOrder { order, ..from })?),
            }
        }
        Err(StoreError::Conflict.into())
    }

    async fn commit_order(
        &self,
        from: &StoredOrder,
        to: Order,
        mut jobs: Vec<Job>,
    ) -> Result<(), StoreError> {
        jobs.extend(events::about_order(
            &self.registry.current(),
            self.runtime.now(),
            Some(&from.order),
            &to,
        ));
        let (moves_stock, has_jobs) =
            (to.held_items() != from.order.held_items(), !jobs.is_empty());
        self.runtime.store.change_order(from.order.clone(), to.clone(), jobs).await?;
        if has_jobs {
            self.jobs.note_added();
        }
        self.announce_order(from.conversation, to);
        if let Some(shop) = self.registry.shop(&from.order.shop).filter(|_| moves_stock) {
            self.announce_stock(&shop);
            self.reload_stock_now_or_later(&shop).await;
        }
        Ok(())
    }

    fn announce_order(&self, conversation: ConversationId, order: Order) {
        if order.has_due_notice() {
            self.cluster.sweep_now.notify_one();
        }
        let order = Box::new(order);
        self.mailboxes.send_if_awake(conversation, Mail::Input(Input::OrderChanged(order.clone())));
        self.cluster.broadcast(&NodeMessage::OrderChanged { conversation, order });
    }
}
