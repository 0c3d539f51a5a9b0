//! The posts, ads, stories and links that customers have lately written from.

use std::collections::HashSet;

use kramik_core::Timestamp;
use kramik_core::event::{Attachment, AttachmentKind, Context, Event};
use kramik_store::StoreError;

use super::Shops;

pub struct SeenPost {
    pub id: String,
    pub kind: &'static str,
    /// An ad's title, or a comment under a post, to know it by.
    pub hint: String,
    pub seen_at: Timestamp,
}

fn seen_in((seen_at, event): (Timestamp, Event)) -> Option<SeenPost> {
    let from = |context| match context {
        Context::Ad { id, title, .. } => Some((id, "Ad", title.unwrap_or_default())),
        Context::Story { id } => Some((id, "Story", String::new())),
        Context::Link { reference } => Some((reference, "Link", String::new())),
        Context::Product { id } => Some((id, "Product", String::new())),
        Context::Message { .. } => None,
    };
    let (id, kind, hint) = match event {
        Event::Comment { post_id, text, .. } => (post_id?, "Post", text),
        Event::Message(message) => {
            let shared = |it: Attachment| Some((it.id?, "Post", it.title.unwrap_or_default()));
            let mut shares =
                message.attachments.into_iter().filter(|it| it.kind == AttachmentKind::Share);
            shares.find_map(shared).or_else(|| from(message.context?))?
        }
        Event::Referral(context) => from(context)?,
        _ => return None,
    };
    Some(SeenPost { id, kind, hint, seen_at })
}

impl Shops {
    /// The posts that the shop's customers have written from, the latest first and each once.
    pub async fn posts_seen(&self, shop: &str) -> Result<Vec<SeenPost>, StoreError> {
        let accounts = self.registry.current().accounts_of(Some(shop)).into_keys().collect();
        let (events, mut known) =
            (self.runtime.store.events_about_posts(accounts, shop).await?, HashSet::new());
        Ok(events
            .into_iter()
            .filter_map(seen_in)
            .filter(|it| known.insert(it.id.clone()))
            .collect())
    }
}
