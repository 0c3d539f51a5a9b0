//! Reloads the stock that orders have used up.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use kramik_commerce::StockLedger;
use kramik_shop::SharedShop;
use kramik_store::StoreError;
use tokio::time::Instant;

use super::Shops;
use crate::cluster::NodeMessage;
use crate::registry::LiveShop;
use crate::runtime::until_available;

/// Another node's message about a cancellation can be lost, and no commit conflict would ever show
/// that the stock is back.
const RELOAD_INTERVAL: Duration = Duration::from_secs(30);

impl Shops {
    /// Tells the other nodes to read the shop's stock again.
    pub(crate) fn announce_stock(&self, shop: &LiveShop) {
        self.cluster.broadcast(&NodeMessage::StockChanged { shop: shop.id.clone() });
    }

    /// Reloads run one at a time, so an older read never replaces a newer one.
    pub(crate) async fn reload_stock(&self, shop: &LiveShop) -> Result<(), StoreError> {
        let _no_order_commits = shop.stock_lock.write().await;
        let sold = self.runtime.store.sold(&shop.id).await?;
        shop.stock().reload(StockLedger::new(sold.last_order_number, sold.taken));
        Ok(())
    }

    pub(crate) async fn reload_stock_now_or_later(&self, shop: &LiveShop) {
        if self.reload_stock(shop).await.is_err() {
            self.reload_stock_later(shop);
        }
    }

    pub(crate) fn reload_stock_later(&self, shop: &LiveShop) {
        shop.stock_is_stale.store(true, Ordering::Relaxed);
        self.stock_changed.notify_one();
    }

    pub(crate) async fn follow_stock(self: Arc<Self>) {
        let mut full_reload_at = Instant::now() + RELOAD_INTERVAL;
        loop {
            let marked = tokio::time::timeout_at(full_reload_at, self.stock_changed.notified());
            let is_full_reload = marked.await.is_err();
            if is_full_reload {
                full_reload_at = Instant::now() + RELOAD_INTERVAL;
            }
            for shop in self.registry.current().shops.values() {
                if (shop.stock_is_stale.swap(false, Ordering::Relaxed) || is_full_reload)
                    && let Err(error) =
                        until_available(&self.runtime.stopping, || self.reload_stock(shop)).await
                {
                    crate::runtime::log_store_failure(
                        &format!("the stock of {} could not be read again", shop.id),
                        &error,
                    );
                }
            }
        }
    }
}
