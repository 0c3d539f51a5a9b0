//! Keeps each shop's catalogue and stock in step with the store, and changes them.

mod folders;
mod linked;
mod links;
mod orders;
mod posts;
mod revisions;
mod stock;

use std::sync::Arc;

use kramik_core::job::Alert;
use kramik_shop::SharedShop;
pub use orders::OrderError;
pub use posts::SeenPost;
pub use revisions::{Preview, Proposal};
use tokio::sync::Notify;

use crate::cluster::Cluster;
use crate::jobs::Jobs;
use crate::mailboxes::Mailboxes;
use crate::media::MediaLibrary;
use crate::plain_words::plain_words;
use crate::registry::Registry;
use crate::runtime::Runtime;

pub struct Shops {
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) registry: Arc<Registry>,
    pub(crate) cluster: Arc<Cluster>,
    pub(crate) mailboxes: Arc<Mailboxes>,
    pub(crate) jobs: Arc<Jobs>,
    pub(crate) media: Arc<MediaLibrary>,
    /// Another node has stored a new revision of some shop.
    pub(crate) catalogue_changed: Notify,
    /// Some shop's stock has been marked as stale.
    pub(crate) stock_changed: Notify,
}

impl Shops {
    pub fn report_broken_catalog(&self, shop: &str, problem: &str) {
        tracing::error!(shop, "the old catalogue goes on serving: {problem}");
        if let Some(live) = self.registry.shop(shop) {
            let text = format!(
                "{}: the changed product file was not taken up, and the old one goes on serving. {}",
                live.current().profile().name,
                plain_words(problem)
            );
            self.jobs.alert(&Alert::for_owner("catalog_broken", shop, text));
        }
    }
}
