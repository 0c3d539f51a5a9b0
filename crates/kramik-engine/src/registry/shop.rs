//! A shop while the server runs: its settings, its current catalogue and its stock.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use kramik_shop::{PayLinks, People, SharedShop, SharedStock, Shop};
use parking_lot::RwLock;

use crate::catalogue::ShopRevision;
use crate::pay_links::SignedLinks;
use crate::settings::{OpenedShop, ShopOptions};

pub(crate) struct LiveShop {
    pub id: String,
    options: RwLock<Arc<ShopOptions>>,
    revision: RwLock<Arc<ShopRevision>>,
    /// Held while a revision is made, so that an older one never replaces a newer one.
    pub revising: tokio::sync::Mutex<()>,
    stock: SharedStock,
    /// `None` while the server has no public address.
    pub links: RwLock<Option<Arc<SignedLinks>>>,
    /// A commit that places an order holds this to read, and a reload of the stock holds it to
    /// write. So a reload finds each order either stored or still pending, never both or neither.
    pub stock_lock: tokio::sync::RwLock<()>,
    /// The stored stock may have changed since it was last read.
    pub stock_is_stale: AtomicBool,
}

impl LiveShop {
    pub(super) fn new(options: ShopOptions, OpenedShop { revision, ledger }: OpenedShop) -> Self {
        let stock = SharedStock::default();
        stock.reload(ledger);
        Self {
            id: options.profile.id.clone(),
            options: RwLock::new(Arc::new(options)),
            revision: RwLock::new(revision),
            revising: tokio::sync::Mutex::default(),
            links: RwLock::default(),
            stock,
            stock_lock: tokio::sync::RwLock::default(),
            stock_is_stale: AtomicBool::new(false),
        }
    }

    /// The opened shop's ledger is passed over, since orders may have been placed since it was read.
    pub(super) async fn update(
        self: &Arc<Self>,
        options: ShopOptions,
        opened: OpenedShop,
    ) -> Arc<Self> {
        let _revising = self.revising.lock().await;
        *self.options.write() = Arc::new(options);
        // The owner may have made an edit since the settings' revision was read. The revision that
        // has it goes on serving until it has been rebuilt with the new settings.
        if opened.revision.number >= self.revision().number {
            self.serve(opened.revision);
        }
        self.clone()
    }

    pub fn options(&self) -> Arc<ShopOptions> {
        self.options.read().clone()
    }

    pub fn revision(&self) -> Arc<ShopRevision> {
        self.revision.read().clone()
    }

    pub fn serve(&self, revision: Arc<ShopRevision>) {
        // The old revision is freed after the lock, since a large one takes a while.
        let _old = std::mem::replace(&mut *self.revision.write(), revision);
    }

    pub fn is_switched_on(&self) -> bool {
        !self.revision.read().edits.bot_is_off
    }
}

impl SharedShop for LiveShop {
    fn current(&self) -> Arc<Shop> {
        self.revision.read().shop.clone()
    }

    fn people(&self) -> Arc<People> {
        self.options.read().people.clone()
    }

    fn pay_links(&self) -> Option<Arc<dyn PayLinks>> {
        Some(self.links.read().clone()?)
    }

    fn stock(&self) -> &SharedStock {
        &self.stock
    }
}
