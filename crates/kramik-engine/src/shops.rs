//! A shop while the server runs: its current catalogue, and what its orders have used up.

use std::sync::Arc;
use std::time::Duration;

use kramik_commerce::StockLedger;
use kramik_core::ConversationId;
use kramik_core::order::Order;
use kramik_shop::{People, Shop, ShopProfile};
use kramik_store::{OrderQuery, StoreError, StoredOrder};
use parking_lot::RwLock;
use tokio::sync::Notify;

use crate::account::LiveAccount;
use crate::alerts::OwnerAlert;
use crate::conversation::Mail;
use crate::nodes::Note;
use crate::{AlertSettings, Engine, ShopRevision, ShopSettings, until_available};

/// How often the store is asked which sleeping conversations are due.
pub(crate) const TIMER_TICK: Duration = Duration::from_secs(5);
/// How many pending conversations one query lists.
pub(crate) const PAGE: usize = 1000;
/// The note of a cancellation can be lost, and no conflict would ever show that stock is back.
const STOCK_CHECK_INTERVAL: Duration = Duration::from_secs(30);

pub(crate) struct LiveShop {
    pub id: String,
    pub people: People,
    pub alerts: Option<AlertSettings>,
    pub configured: Arc<ShopProfile>,
    edition: RwLock<Arc<ShopRevision>>,
    /// Held while a sheet is read, so that a shop reads one at a time.
    pub revising: tokio::sync::Mutex<()>,
    /// A cache, which runs ahead of the store by the orders being committed. The store has the
    /// last word: it refuses a number that is taken, and stock that is gone.
    pub ledger: RwLock<StockLedger>,
    /// Another node has changed an order.
    pub stock_changed: Notify,
}

impl LiveShop {
    pub fn new(settings: ShopSettings) -> Self {
        Self {
            id: settings.configured.id.clone(),
            people: settings.people,
            alerts: settings.alerts,
            configured: Arc::new(settings.configured),
            edition: RwLock::new(Arc::new(settings.edition)),
            revising: tokio::sync::Mutex::default(),
            ledger: RwLock::default(),
            stock_changed: Notify::new(),
        }
    }

    pub fn current(&self) -> Arc<Shop> {
        self.edition.read().shop.clone()
    }

    pub fn edition(&self) -> Arc<ShopRevision> {
        self.edition.read().clone()
    }

    pub fn serve(&self, edition: ShopRevision) {
        // The old one is freed after the lock, since a large one takes a while.
        let _old = std::mem::replace(&mut *self.edition.write(), Arc::new(edition));
    }

    pub fn is_switched_on(&self) -> bool {
        !self.edition.read().edits.bot_is_off
    }
}

impl Engine {
    pub fn has_shop(&self, id: &str) -> bool {
        self.shops.contains_key(id)
    }

    pub(crate) fn accounts_selling(&self, shop: &str) -> impl Iterator<Item = &Arc<LiveAccount>> {
        self.accounts.values().filter(move |it| it.shop.as_ref().is_some_and(|it| it.id == shop))
    }

    pub fn report_broken_catalog(&self, shop: &str, problem: &str) {
        tracing::error!(shop, "the old catalogue goes on serving: {problem}");
        if let Some(live) = self.shops.get(shop) {
            self.alert_owner(live, None, OwnerAlert::broken_catalog(&live.current(), problem));
        }
    }

    pub(crate) async fn reload_ledger(&self, live: &LiveShop) -> Result<(), StoreError> {
        let sold = self.store.sold(&live.id).await?;
        *live.ledger.write() = StockLedger::new(sold.last_order_number, sold.taken);
        Ok(())
    }

    pub(crate) async fn follow_stock(self: Arc<Self>, live: Arc<LiveShop>) {
        loop {
            let _ = tokio::time::timeout(STOCK_CHECK_INTERVAL, live.stock_changed.notified()).await;
            if let Err(error) = until_available(&self.stopping, || self.reload_ledger(&live)).await
            {
                tracing::warn!("the stock could not be read again: {error}");
            }
        }
    }

    pub async fn orders(&self, query: OrderQuery) -> Result<Vec<StoredOrder>, StoreError> {
        self.store.orders(query).await
    }

    /// Fails with a conflict if the order is no longer as `from` has it.
    pub async fn change_order(&self, from: &StoredOrder, to: Order) -> Result<(), StoreError> {
        let frees_stock = to.status != from.order.status;
        self.store.change_order(from.order.clone(), to.clone()).await?;
        let (conversation, order) = (from.conversation, Box::new(to));
        self.conversations.tell_if_awake(conversation, Mail::OrderChanged(order.clone()));
        self.tell(&Note::OrderChanged { conversation, order });
        if frees_stock {
            self.tell(&Note::StockChanged { shop: from.order.shop.clone() });
        }
        match self.shops.get(&from.order.shop).filter(|_| frees_stock) {
            Some(live) => self.reload_ledger(live).await,
            None => Ok(()),
        }
    }

    /// A conversation that only waits for a reminder has no task. This gives it one in time.
    pub(crate) async fn wake_due_conversations(self: Arc<Self>) {
        let mut after = ConversationId(0);
        loop {
            let due = self.store.due(self.clock.now() + TIMER_TICK, after, PAGE).await;
            let due = due.unwrap_or_else(|error| {
                tracing::warn!("reminders wait for the database: {error}");
                Vec::new()
            });
            for pending in &due {
                after = pending.conversation;
                if let Some(account) = self.accounts.get(&pending.account) {
                    self.post(account, pending.conversation, Mail::Wake);
                }
            }
            if due.len() < PAGE {
                after = ConversationId(0);
                tokio::time::sleep(TIMER_TICK).await;
            }
        }
    }
}
