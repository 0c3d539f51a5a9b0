//! Keeps each linked catalogue up to date, and tells the owner when its link stops working.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use kramik_commerce::ColumnRoles;
use kramik_core::job::Alert;
use kramik_shop::ShopProfile;
use kramik_shop::owner::Refusal;
use kramik_store::{Sheet, StoreError};
use url::Url;

use super::{Shops, links};
use crate::catalogue::{CatalogueError, CatalogueUpdate, new_sheet, read};
use crate::plain_words::plain_words;
use crate::runtime::run_blocking;
use crate::settings::CatalogSource;

const READ_EVERY: Duration = Duration::from_mins(3);
const READS_AT_ONCE: usize = 4;

fn problem_name(shop: &str) -> String {
    format!("link problem {shop}")
}

impl Shops {
    /// The sheet behind a link, if the shop could sell from it.
    pub(crate) async fn read_link(
        &self,
        profile: Arc<ShopProfile>,
        picked: ColumnRoles,
        link: &Url,
    ) -> Result<Sheet, CatalogueError> {
        let sheet = self.fetch_link(&profile, link).await?;
        let now = self.runtime.now();
        run_blocking(move || read(&profile, &picked, &sheet, now).map(|_| sheet)).await?
    }

    async fn fetch_link(&self, profile: &ShopProfile, link: &Url) -> Result<Sheet, CatalogueError> {
        let bytes = links::fetch(&self.media.fetcher, link, &profile.currency).await;
        let bytes = bytes.map_err(|cause| Refusal(format!("the link cannot be read: {cause}")))?;
        let (name, now) =
            (format!("{}.csv", link.host_str().unwrap_or("link")), self.runtime.now());
        Ok(run_blocking(move || new_sheet(name, bytes, false, now)).await?)
    }

    /// Returns once the sheet serves. One that is serving already changes nothing.
    pub(crate) async fn serve_linked_sheet(
        &self,
        shop: &str,
        sheet: Sheet,
    ) -> Result<(), CatalogueError> {
        if self.latest_revision(shop).await?.0.sheet.hash != sheet.hash {
            self.revise(shop, CatalogueUpdate::Upload(sheet, Vec::new())).await?;
        }
        if self.link_problem(shop).await?.is_some() {
            self.runtime.store.delete_value(&problem_name(shop)).await?;
        }
        Ok(())
    }

    /// Reads the shop's link now. If that fails, the old catalogue goes on serving.
    pub async fn refresh_link(&self, shop: &str) -> Result<(), CatalogueError> {
        let options = self.live_shop(shop)?.options();
        let CatalogSource::Link(link) = &options.catalog else {
            return Err(Refusal("the shop's catalogue is not a link".into()).into());
        };
        let refresh = async {
            self.serve_linked_sheet(shop, self.fetch_link(&options.profile, link).await?).await
        };
        let error = match refresh.await {
            Err(error) if !matches!(error, CatalogueError::Store(_)) => error,
            outcome => return outcome,
        };
        // Only the first node to meet the problem tells of it.
        let problem = plain_words(&error.to_string());
        if self.runtime.store.add_value(&problem_name(shop), &problem).await? {
            let text = format!(
                "{}: the linked catalogue is not updating, and the old one goes on serving: {problem}",
                options.profile.name
            );
            self.jobs.alert(&Alert::for_owner("catalog_broken", shop, text));
        }
        Err(error)
    }

    /// Why the shop's link has not been read lately, if so.
    pub async fn link_problem(&self, shop: &str) -> Result<Option<String>, StoreError> {
        self.runtime.store.value(&problem_name(shop), self.runtime.now()).await
    }

    /// With `only_new`, reads only the links that have never given a sheet.
    pub(crate) async fn refresh_links(&self, only_new: bool) {
        let snapshot = self.registry.current();
        let linked = snapshot.shops.values().filter(|shop| {
            matches!(shop.options().catalog, CatalogSource::Link(_))
                && !(only_new && shop.revision().has_sheet())
        });
        let ids: Vec<_> = linked.map(|shop| shop.id.clone()).collect();
        stream::iter(ids)
            .for_each_concurrent(READS_AT_ONCE, async |id| drop(self.refresh_link(&id).await))
            .await;
    }

    pub(crate) async fn follow_links(self: Arc<Self>) {
        loop {
            let next = self.runtime.now() + READ_EVERY;
            self.refresh_links(false).await;
            self.runtime.clock.sleep_until(next).await;
        }
    }
}
