//! What the console shows beside the catalogue: failed photos, and the posts that customers ask about.

use kramik_core::event::Event;
use kramik_core::inbox::Entry;
use kramik_core::{AccountId, Timestamp};

use crate::sql::values;
use crate::{Result, Store};

/// Only the end of the inbox is searched, so that the search needs no index.
const ENTRIES_SEARCHED: i64 = 20_000;
const MOST_EVENTS: usize = 500;

#[derive(Clone, Debug, PartialEq)]
pub struct PhotoFailure {
    pub account: AccountId,
    /// As in [`Store::put_origin`].
    pub source: String,
    pub failed_at: Timestamp,
    pub reason: String,
}

impl Store {
    pub async fn put_photo_failure(&self, shop: &str, failure: PhotoFailure) -> Result<()> {
        let (shop, PhotoFailure { account, source, failed_at, reason }) =
            (shop.to_owned(), failure);
        let put = "INSERT INTO photo_failures (shop, account, source, failed_at, reason) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (shop, account, source) DO UPDATE SET failed_at = ?4, reason = ?5";
        self.write(move |sql| {
            sql.execute(put, values![shop, account, source, failed_at, reason]).map(drop)
        })
        .await
    }

    /// The failures of photos that have not been fetched since, and uploaded too if `needs_upload`.
    pub async fn photo_failures(
        &self,
        shop: &str,
        needs_upload: bool,
    ) -> Result<Vec<PhotoFailure>> {
        let select = "SELECT account, source, failed_at, reason FROM photo_failures AS failure
                      WHERE shop = ?1 AND NOT EXISTS (
                          SELECT 1 FROM origins
                          LEFT JOIN uploads ON uploads.hash = origins.hash AND uploads.account = failure.account
                          WHERE origins.source = failure.source AND fresh_until > failure.failed_at
                          AND (uploads.id IS NOT NULL OR CAST(?2 AS BIGINT) = 0))";
        let (shop, needs_upload) = (shop.to_owned(), i64::from(needs_upload));
        self.read(move |sql| {
            sql.all(select, values![shop, needs_upload], |row| {
                let (account, source) = (row.get(0)?, row.get(1)?);
                Ok(PhotoFailure { account, source, failed_at: row.get(2)?, reason: row.get(3)? })
            })
        })
        .await
    }

    /// For each account and source, the hash of the content that Meta has for it.
    pub async fn uploaded(&self, sources: Vec<(AccountId, String)>) -> Result<Vec<Option<String>>> {
        let select =
            "SELECT hash FROM origins JOIN uploads USING (hash) WHERE account = ?1 AND source = ?2";
        self.read(move |sql| {
            let look = |(account, source): &(_, _)| sql.scalar(select, values![account, source]);
            sources.iter().map(look).collect()
        })
        .await
    }

    /// The accounts' latest events that may name a post, an ad, a story or a link, the newest first.
    /// Events in other shops' conversations are left out.
    pub async fn events_about_posts(
        &self,
        accounts: Vec<AccountId>,
        shop: &str,
    ) -> Result<Vec<(Timestamp, Event)>> {
        let select = r#"SELECT account, received_at, entry_json FROM inbox
                        WHERE id > (SELECT max(id) FROM inbox) - ?1 AND (entry_json LIKE '%"post_id":"%'
                            OR entry_json LIKE '%"context":{%' OR entry_json LIKE '%"referral":{%'
                            OR entry_json LIKE '%"kind":"share"%')
                          AND NOT EXISTS (SELECT 1 FROM conversations WHERE id = inbox.conversation AND shop <> ?2)
                        ORDER BY id DESC"#;
        let shop = shop.to_owned();
        self.read(move |sql| {
            let mut events = Vec::new();
            sql.each(select, values![ENTRIES_SEARCHED, shop], &mut |row| {
                if events.len() < MOST_EVENTS
                    && accounts.contains(&row.get(0)?)
                    && let Entry::Event { event, .. } = row.json(2)?
                {
                    events.push((row.get(1)?, event));
                }
                Ok(())
            })?;
            Ok(events)
        })
        .await
    }
}
