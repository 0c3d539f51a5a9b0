//! Chat on a shop's own website: the wire between a conversation and a visitor's browser.
//!
//! Invariant: a request reaches only the conversation whose address is the digest of the secret
//! that it brings. The secret is never stored, so no stored or displayed id opens a chat.
//!
//! The store is the wire. A part is sent once its attempt is committed, and the browser reads it
//! from there through any node. What the browser has shown comes back as a receipt.

mod limits;
mod view;
mod watchers;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use kramik_core::account::{Ordering, Policy};
use kramik_core::event::{Context, CustomerMessage, Event, Receipt, ReceiptKind, Signal};
use kramik_core::lane::{Call, Input, RECENT_PARTS};
use kramik_core::{AccountId, Address, PartSeq};
use kramik_meta::Route;
use kramik_shop::Shop;
use kramik_store::{Entry, NewEntry, StoreError};
use limits::{Limits, Spend};
use secrecy::SecretString;
use serde::Deserialize;
pub use view::{Look, View};
use watchers::Watchers;

use crate::account::LiveAccount;
use crate::ingress::Admitted;
use crate::nodes::Note;
use crate::shops::LiveShop;
use crate::{AccountSettings, Audience, Engine, FrontMode, Responder, digest, entry_key};

const SECRET_HEX_DIGITS: usize = 64;
const LONGEST_TEXT: usize = 2000;
const LONGEST_PAYLOAD: usize = 1000;
const LONGEST_ID: usize = 64;
const LONGEST_PRODUCT: usize = 500;
const WAIT_WHEN_CROWDED: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(crate) struct Websites {
    limits: Limits,
    pub watchers: Watchers,
}

/// Nothing was stored.
#[derive(Debug, thiserror::Error)]
pub enum VisitError {
    #[error("no shop by this id has [shop.widget] in the config")]
    UnknownShop,
    #[error("{0}")]
    Invalid(String),
    #[error("too many requests; try again in {} s", .0.as_secs() + 1)]
    TooFast(Duration),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Somebody who has brought a secret.
pub struct Visitor {
    account: Arc<LiveAccount>,
    shop: Arc<LiveShop>,
    address: Address,
    client: IpAddr,
}

/// What a browser tells: the bubbles that it has shown, and then perhaps a message.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Telling {
    shown: Vec<PartSeq>,
    message: Option<VisitorsMessage>,
}

#[derive(Deserialize)]
struct VisitorsMessage {
    /// The browser's own. A message that is told twice is stored once.
    id: String,
    text: String,
    payload: Option<String>,
    /// What the visitor's page may be about: a product's id, SKU or handle.
    product: Option<String>,
}

pub fn website_account(shop: &str) -> AccountId {
    AccountId::new(format!("web-{shop}"))
}

/// The account that a shop's widget implies.
pub(crate) fn account_settings(shop: &str) -> AccountSettings {
    // Nothing accepts these. They are random so that a check which forgot that would still fail.
    let unknowable = || {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).expect("the system provides randomness");
        SecretString::from(hex::encode(bytes))
    };
    AccountSettings {
        id: website_account(shop),
        route: Route::Website,
        token: unknowable(),
        app_secret: unknowable(),
        // The browser holds words behind their photo, so waiting here would only add round trips.
        policy: Policy { ordering: Ordering::Accepted, ..Policy::default() },
        responder: Responder::Shop(shop.into()),
        audience: Audience::Everybody,
        front: FrontMode::Direct,
        typing_timeout: Duration::ZERO,
    }
}

fn message_id(seq: PartSeq) -> String {
    format!("web.{}", seq.0)
}

/// The end of a call by the lane. The commit before the call has done all that there is to do.
pub(crate) fn answer(call: &Call) -> Input {
    match call {
        Call::Send { part, .. } => {
            Input::Answered { seq: part.seq, outcome: Ok(Some(message_id(part.seq))) }
        }
        // The part is then sent again, which is harmless: it is the same row.
        Call::ReadHistory { seq } => Input::History { seq: *seq, listed: None },
        Call::TypingOn => Input::TypingAnswered,
        Call::TypingOff => Input::TypingOffAnswered,
    }
}

fn at_most(field: &str, text: &str, most: usize) -> Result<(), VisitError> {
    match text.chars().nth(most) {
        Some(_) => Err(VisitError::Invalid(format!("{field}: longer than {most} characters"))),
        None => Ok(()),
    }
}

impl VisitorsMessage {
    fn checked(self, shop: &Shop) -> Result<CustomerMessage, VisitError> {
        let Self { id, text, payload, product } = self;
        at_most("message.id", &id, LONGEST_ID)?;
        at_most("message.text", &text, LONGEST_TEXT)?;
        at_most("message.payload", payload.as_deref().unwrap_or_default(), LONGEST_PAYLOAD)?;
        at_most("message.product", product.as_deref().unwrap_or_default(), LONGEST_PRODUCT)?;
        if id.is_empty() || text.trim().is_empty() {
            return Err(VisitError::Invalid("message: needs an id and a text".into()));
        }
        // A page that is no product's leaves the chat's topic as it is.
        let on_page = product.and_then(|name| shop.product_called(&name));
        let context = on_page.map(|product| Context::Link { reference: product.id.clone() });
        Ok(CustomerMessage {
            id: Some(id),
            payload,
            context,
            ..CustomerMessage::typed(text.trim())
        })
    }
}

impl Engine {
    /// `client` is the network address that the request's limits count against.
    pub fn visitor(&self, shop: &str, secret: &str, client: IpAddr) -> Result<Visitor, VisitError> {
        let account = self.accounts.get(&website_account(shop)).filter(|it| it.is_website());
        let account = account.ok_or(VisitError::UnknownShop)?.clone();
        let live = account.shop.clone().ok_or(VisitError::UnknownShop)?;
        if secret.len() != SECRET_HEX_DIGITS || !secret.bytes().all(|it| it.is_ascii_hexdigit()) {
            let problem = format!("secret: expected {SECRET_HEX_DIGITS} hexadecimal digits");
            return Err(VisitError::Invalid(problem));
        }
        let digest = digest(&[b"visitor", shop.as_bytes(), secret.as_bytes()]);
        let address = Address::Customer(hex::encode(&digest[..16]));
        let visitor = Visitor { account, shop: live, address, client };
        self.spend(&visitor, Spend::Request)?;
        Ok(visitor)
    }

    fn spend(&self, visitor: &Visitor, spend: Spend) -> Result<(), VisitError> {
        let Visitor { address, client, .. } = visitor;
        let spent = self.websites.limits.spend(self.clock.now(), spend, address, *client);
        spent.map_err(VisitError::TooFast)
    }

    /// Returns once it is stored. The receipt goes first, so that the shop knows what "yes" is to.
    pub async fn hear_visitor(
        self: &Arc<Self>,
        visitor: &Visitor,
        Telling { shown, message }: Telling,
    ) -> Result<(), VisitError> {
        let message =
            message.map(|message| message.checked(&visitor.shop.current())).transpose()?;
        if shown.len() > RECENT_PARTS {
            return Err(VisitError::Invalid(format!("shown: more than {RECENT_PARTS} bubbles")));
        }
        self.spend(visitor, if message.is_some() { Spend::Message } else { Spend::Receipt })?;
        let is_known = self.store.find(visitor.account.id(), &visitor.address).await?.is_some();
        let mut events = Vec::new();
        if is_known && !shown.is_empty() {
            let message_ids: Vec<_> = shown.into_iter().map(message_id).collect();
            let identity = format!("shown {}", message_ids.join(" "));
            let receipt = Receipt { kind: ReceiptKind::Read, message_ids, watermark: None };
            events.push((identity, Event::Signal(Signal::Receipt(receipt))));
        }
        if let Some(message) = message {
            let room = visitor.account.check_room(self.clock.now());
            room.map_err(|_| VisitError::TooFast(WAIT_WHEN_CROWDED))?;
            if !is_known {
                self.spend(visitor, Spend::NewVisitor)?;
            }
            let identity = format!("message {}", message.id.as_deref().unwrap_or_default());
            events.push((identity, Event::Message(message)));
        }
        if !events.is_empty() {
            self.store_visitors_events(visitor, events).await?;
            // For the visitor's other tabs, which would otherwise wait for the shop's commit.
            self.websites.watchers.wake(&visitor.address);
        }
        Ok(())
    }

    async fn store_visitors_events(
        self: &Arc<Self>,
        Visitor { account, address, .. }: &Visitor,
        events: Vec<(String, Event)>,
    ) -> Result<(), StoreError> {
        let now = self.clock.now();
        let admit = |(identity, event): (String, Event)| {
            let entry = NewEntry {
                account: account.id().clone(),
                shop: account.shop_id(),
                addresses: vec![address.clone()],
                key: entry_key(address.id(), &identity),
                received_at: now,
                entry: Entry::Event { event, stamp: now },
                body: None,
                forward: None,
                erases: None,
            };
            (entry, Admitted::plainly(account.clone(), address.clone()))
        };
        let (entries, admitted) = events.into_iter().map(admit).unzip();
        // On its own task, so that a caller who hangs up cannot leave an entry stored but unread.
        let stored = self.tasks.spawn(self.clone().store_and_wake(entries, admitted));
        stored.await.map_err(|error| StoreError::Unavailable(error.to_string()))?
    }

    /// Tells the browsers that wait on this chat, on every node, to look at the store again.
    pub(crate) fn wake_visitor(&self, address: &Address) {
        self.websites.watchers.wake(address);
        self.tell(&Note::VisitorHasNews(address.clone()));
    }
}
