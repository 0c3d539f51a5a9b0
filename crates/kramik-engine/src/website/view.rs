//! A visitor's chat as their browser draws it, read from the store.

use std::collections::BTreeMap;
use std::time::Duration;

use kramik_core::event::Event;
use kramik_core::inbox::{Entry, InboxEntry};
use kramik_core::lane::{Part, PartState};
use kramik_core::message::{Author, Content};
use kramik_core::reply::{Button, Media, MediaKind, MediaSource, QuickReply};
use kramik_core::{PartSeq, Timestamp};
use kramik_shop::{Chat, Offer, SharedShop, product_of_card};
use kramik_store::{Latest, StoreError};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::{LONGEST_PRODUCT, VisitError, Visitor, Website, at_most};

const MOST_BUBBLES: usize = 100;
const MOST_PRODUCTS: usize = 100;
/// How long a poll is held open. Some proxies give up on a request after 30 s.
const LONGEST_HOLD: Duration = Duration::from_secs(25);
/// Another node's message that a chat has news can be lost.
const STORE_POLL_INTERVAL: Duration = Duration::from_secs(3);

/// What the browser has already, and what else it wants to know.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct PollRequest {
    after: Cursor,
    /// The chat that `after` is a place in.
    chat: Option<String>,
    typing: bool,
    /// Hold the request open until there is news.
    wait: bool,
    /// The products whose cards the browser shows.
    products: Vec<String>,
    /// What the visitor's page may be about: a product's id, SKU or handle.
    page: Option<String>,
}

/// The last inbox entry and the last part that a browser has.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Cursor(i64, PartSeq);

impl Default for Cursor {
    fn default() -> Self {
        Self(0, PartSeq(-1))
    }
}

#[derive(Default, Serialize)]
pub struct View {
    shop: String,
    after: Cursor,
    /// `None` until the visitor has written.
    chat: Option<String>,
    /// What the browser has drawn is no longer stored. It must clear it, and ask again from `after`.
    restart: bool,
    bubbles: Vec<Bubble>,
    typing: bool,
    /// By product id. `None` for a product that is no longer sold.
    offers: BTreeMap<String, Option<Offer>>,
    /// The id of the page's product.
    product: Option<String>,
    /// The request could not be held, so the next one should come after a pause.
    pause: bool,
}

#[derive(Default, Serialize)]
struct Bubble {
    /// Set on the visitor's bubbles: the id that their browser gave the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    mine: Option<String>,
    /// The visitor's message has a picture, which the browser asks for by itself.
    has_picture: bool,
    /// Set on the shop's bubbles.
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<PartSeq>,
    at: Timestamp,
    shown: bool,
    by_person: bool,
    text: Option<String>,
    media: Vec<Picture>,
    cards: Vec<CardView>,
    buttons: Vec<Button>,
    choices: Vec<QuickReply>,
}

#[derive(Serialize)]
struct Picture {
    kind: MediaKind,
    /// Names the fitted copy under `/media`. `None` once retention has deleted it.
    hash: Option<String>,
}

#[derive(Serialize)]
struct CardView {
    title: String,
    subtitle: Option<String>,
    image: Option<Picture>,
    buttons: Vec<Button>,
    product: Option<String>,
}

fn has_left(part: &Part) -> bool {
    part.retries.attempts > 0
        && !matches!(part.state, PartState::Failed(_) | PartState::Cancelled(_))
}

fn visitors_bubble(entry: &InboxEntry) -> Option<Bubble> {
    let Entry::Event { event: Event::Message(message), .. } = &entry.entry else { return None };
    let (mine, text) = (message.id.clone(), Some(message.text.clone()));
    let has_picture = !message.attachments.is_empty();
    Some(Bubble {
        mine,
        text,
        has_picture,
        at: entry.received_at,
        shown: true,
        ..Bubble::default()
    })
}

/// Merges by time, but keeps each side's own order, which two nodes' clocks could upset.
fn interleave(visitors: Vec<Bubble>, shops: Vec<Bubble>) -> Vec<Bubble> {
    let (mut visitors, mut all) = (visitors.into_iter().peekable(), Vec::new());
    for answer in shops {
        all.extend(std::iter::from_fn(|| visitors.next_if(|asked| asked.at <= answer.at)));
        all.push(answer);
    }
    all.extend(visitors);
    all.split_off(all.len().saturating_sub(MOST_BUBBLES))
}

impl Website {
    /// What is new in the visitor's chat. With `wait`, returns when there is something.
    pub async fn poll(&self, visitor: &Visitor, request: PollRequest) -> Result<View, VisitError> {
        at_most("page", request.page.as_deref().unwrap_or_default(), LONGEST_PRODUCT)?;
        if request.products.len() > MOST_PRODUCTS {
            return Err(VisitError::Invalid(format!("products: more than {MOST_PRODUCTS}")));
        }
        // Start watching before the first read, so that news which comes during it is not missed.
        let watchers = &self.transports.watchers;
        let mut watch =
            request.wait.then(|| watchers.watch(&visitor.address, visitor.client)).flatten();
        let until = Instant::now() + LONGEST_HOLD;
        let reread_after =
            if self.runtime.is_clustered() { STORE_POLL_INTERVAL } else { LONGEST_HOLD };
        loop {
            let Cursor(entry, part) = request.after;
            let (account, address) = (&visitor.account.id, &visitor.address);
            let latest =
                self.runtime.store.latest(account, address, (entry, part), MOST_BUBBLES).await?;
            // Only a poll of an existing chat is held open, since starting a chat is rate limited.
            let may_hold = latest.is_some() && !self.cluster.resigning.is_cancelled();
            let (mut view, chat) = self.read_view(visitor, &request, latest).await?;
            let has_news =
                view.restart || !view.bubbles.is_empty() || view.typing != request.typing;
            match watch.as_mut().filter(|_| may_hold) {
                Some(watch) if !has_news && Instant::now() < until => tokio::select! {
                    () = watch.news() => {}
                    () = tokio::time::sleep_until(until.min(Instant::now() + reread_after)) => {}
                    () = self.cluster.resigning.cancelled() => {}
                },
                held => {
                    view.pause = held.is_none() && !has_news;
                    add_offers(&mut view, visitor, &request, &chat);
                    return Ok(view);
                }
            }
        }
    }

    async fn read_view(
        &self,
        visitor: &Visitor,
        request: &PollRequest,
        latest: Option<Latest>,
    ) -> Result<(View, Chat), StoreError> {
        let name = latest.as_ref().map(|latest| visitor.chat_name(latest.id));
        // An erased chat is followed by another, and a restored one can end before the browser's copy.
        let is_replaced = request.chat.is_some() && request.chat != name;
        if is_replaced || request.after.0 > latest.as_ref().map_or(0, |latest| latest.last_entry) {
            return Ok((View { restart: true, ..View::default() }, Chat::default()));
        }
        let Some(Latest { cursor, dialogue, entries, parts, .. }) = latest else {
            return Ok(Default::default());
        };
        let chat: Chat = dialogue.and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
        let is_unread = |entry: &InboxEntry| cursor < entry.seq && visitors_bubble(entry).is_some();
        let typing = chat.unanswered().is_some()
            || parts.iter().any(|part| part.state == PartState::Queued)
            || chat.held_until(self.runtime.now()).is_none() && entries.iter().any(is_unread);

        let Cursor(mut last_entry, mut last_part) = request.after;
        let asked = entries.iter().filter(|entry| last_entry < entry.seq);
        let asked: Vec<_> = asked.filter_map(visitors_bubble).collect();
        last_entry = entries.last().map_or(last_entry, |entry| entry.seq.max(last_entry));
        let mut answered = Vec::new();
        for part in parts.into_iter().filter(has_left) {
            last_part = part.seq;
            answered.push(self.shops_bubble(visitor, part).await?);
        }
        let (after, bubbles) = (Cursor(last_entry, last_part), interleave(asked, answered));
        Ok((View { after, chat: name, bubbles, typing, ..View::default() }, chat))
    }

    async fn shops_bubble(&self, visitor: &Visitor, part: Part) -> Result<Bubble, StoreError> {
        let mut bubble = Bubble {
            seq: Some(part.seq),
            at: part.journey.dispatched_at.unwrap_or(part.queued_at),
            shown: part.journey.on_screen().is_some(),
            by_person: part.author == Author::Person,
            choices: part.message.quick_replies,
            ..Bubble::default()
        };
        match part.message.content {
            Content::Text(text) => bubble.text = Some(text),
            Content::Buttons { text, buttons } => {
                (bubble.text, bubble.buttons) = (Some(text), buttons)
            }
            Content::Media { kind, sources, caption } => {
                bubble.text = caption;
                for source in sources {
                    bubble.media.push(self.picture(visitor, kind, source).await?);
                }
            }
            Content::MediaTemplate { media, buttons } => {
                bubble.media.push(self.picture(visitor, media.kind, media.source).await?);
                bubble.buttons = buttons;
            }
            Content::Cards(cards) => {
                for card in cards {
                    let product = product_of_card(&card).map(str::to_owned);
                    let image = match card.image {
                        Some(source) => {
                            Some(self.picture(visitor, MediaKind::Image, source).await?)
                        }
                        None => None,
                    };
                    let (title, subtitle, buttons) = (card.title, card.subtitle, card.buttons);
                    bubble.cards.push(CardView { title, subtitle, image, buttons, product });
                }
            }
            // The rest are Meta's own forms, which compose never makes for this channel.
            _ => {}
        }
        Ok(bubble)
    }

    async fn picture(
        &self,
        visitor: &Visitor,
        kind: MediaKind,
        source: MediaSource,
    ) -> Result<Picture, StoreError> {
        Ok(Picture {
            kind,
            hash: self.media.fitted_copy(visitor.account.channel, &Media { kind, source }).await?,
        })
    }
}

/// Prices and stock come from the catalogue as it is now, however old the card is.
fn add_offers(view: &mut View, visitor: &Visitor, request: &PollRequest, chat: &Chat) {
    let shop = visitor.shop.current();
    view.shop.clone_from(&shop.profile().name);
    let on_page = request.page.as_deref().and_then(|name| shop.product_called(name));
    view.product = on_page.map(|product| product.id.clone());
    let cards = view.bubbles.iter().flat_map(|bubble| &bubble.cards);
    let ids = cards.flat_map(|card| &card.product).chain(&request.products).chain(&view.product);
    visitor.shop.stock().read(|ledger| {
        for id in ids {
            let offer = || shop.current_offer(id, &chat.dialogue, ledger);
            view.offers.entry(id.clone()).or_insert_with(offer);
        }
    });
}
