//! Chat on a shop's own website: takes what a visitor's browser posts, and answers its polls.
//!
//! Invariant: a request reaches only the conversation whose address is the digest of the secret
//! that it brings. The secret is never stored, so no stored or displayed id opens a chat.
//!
//! What the browser has shown comes back as a receipt.

mod limits;
mod view;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use kramik_core::event::{Context, CustomerMessage, Event, Receipt, ReceiptKind, Signal};
use kramik_core::inbox::Entry;
use kramik_core::lane::RECENT_PARTS;
use kramik_core::{Address, PartSeq};
use kramik_shop::{SharedShop, Shop};
use kramik_store::StoreError;
use limits::{Limits, RequestKind};
use serde::Deserialize;
pub use view::{PollRequest, View};

use crate::cluster::Cluster;
use crate::digest::{digest, entry_key};
use crate::inbox::{Arrival, Inbox};
use crate::media::MediaLibrary;
use crate::registry::{LiveAccount, LiveShop, Registry, Transport};
use crate::runner::Runners;
use crate::runtime::Runtime;
use crate::settings::website_account;
use crate::transport::{Transports, website_message_id};

const SECRET_HEX_DIGITS: usize = 64;
const LONGEST_TEXT: usize = 2000;
const LONGEST_PAYLOAD: usize = 1000;
const LONGEST_ID: usize = 64;
const LONGEST_PRODUCT: usize = 500;
const WAIT_WHEN_OVERLOADED: Duration = Duration::from_secs(3);

pub struct Website {
    runtime: Arc<Runtime>,
    registry: Arc<Registry>,
    cluster: Arc<Cluster>,
    transports: Arc<Transports>,
    media: Arc<MediaLibrary>,
    inbox: Arc<Inbox>,
    limits: Limits,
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

/// A browser whose request carries a well-formed secret.
pub struct Visitor {
    account: Arc<LiveAccount>,
    shop: Arc<LiveShop>,
    address: Address,
    client: IpAddr,
}

/// What a browser posts: the bubbles that it has shown, and then perhaps a message.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct VisitorPost {
    shown: Vec<PartSeq>,
    message: Option<VisitorsMessage>,
}

#[derive(Deserialize)]
struct VisitorsMessage {
    /// The id that the browser chose. A message that is posted twice is stored once.
    id: String,
    text: String,
    payload: Option<String>,
    /// What the visitor's page may be about: a product's id, SKU or handle.
    product: Option<String>,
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

impl Website {
    pub(crate) fn new(runners: &Runners, inbox: Arc<Inbox>) -> Self {
        Self {
            runtime: runners.runtime.clone(),
            registry: runners.registry.clone(),
            cluster: runners.cluster.clone(),
            transports: runners.transports.clone(),
            media: runners.media.clone(),
            inbox,
            limits: Limits::default(),
        }
    }

    /// `client` is the network address that the request's limits count against.
    pub fn visitor(&self, shop: &str, secret: &str, client: IpAddr) -> Result<Visitor, VisitError> {
        let account = self.registry.account(&website_account(shop));
        let account = account.filter(|it| matches!(it.transport, Transport::Website));
        let account = account.ok_or(VisitError::UnknownShop)?;
        let live = account.shop.clone().ok_or(VisitError::UnknownShop)?;
        if secret.len() != SECRET_HEX_DIGITS || !secret.bytes().all(|it| it.is_ascii_hexdigit()) {
            let problem = format!("secret: expected {SECRET_HEX_DIGITS} hexadecimal digits");
            return Err(VisitError::Invalid(problem));
        }
        let digest = digest(&[b"visitor", shop.as_bytes(), secret.as_bytes()]);
        let address = Address::Customer(hex::encode(&digest[..16]));
        let visitor = Visitor { account, shop: live, address, client };
        self.spend(&visitor, RequestKind::Any)?;
        Ok(visitor)
    }

    fn spend(&self, visitor: &Visitor, kind: RequestKind) -> Result<(), VisitError> {
        let Visitor { address, client, .. } = visitor;
        let spent = self.limits.spend(self.runtime.now(), kind, address, *client);
        spent.map_err(VisitError::TooFast)
    }

    /// Returns once the post is stored. Its receipt is stored before its message, so that the shop
    /// knows which question a "yes" answers.
    pub async fn receive(
        &self,
        visitor: &Visitor,
        VisitorPost { shown, message }: VisitorPost,
    ) -> Result<(), VisitError> {
        let message =
            message.map(|message| message.checked(&visitor.shop.current())).transpose()?;
        if shown.len() > RECENT_PARTS {
            return Err(VisitError::Invalid(format!("shown: more than {RECENT_PARTS} bubbles")));
        }
        self.spend(
            visitor,
            if message.is_some() { RequestKind::Message } else { RequestKind::Receipt },
        )?;
        let is_known =
            self.runtime.store.find(&visitor.account.id, &visitor.address).await?.is_some();
        let mut events = Vec::new();
        if is_known && !shown.is_empty() {
            let message_ids: Vec<_> = shown.into_iter().map(website_message_id).collect();
            let identity = format!("shown {}", message_ids.join(" "));
            let receipt =
                Receipt { kind: ReceiptKind::Read, message_ids, watermark: None, stamp: None };
            events.push((identity, Event::Signal(Signal::Receipt(receipt))));
        }
        if let Some(message) = message {
            let room = visitor.account.check_capacity(self.runtime.now());
            room.map_err(|_| VisitError::TooFast(WAIT_WHEN_OVERLOADED))?;
            if !is_known {
                self.spend(visitor, RequestKind::NewVisitor)?;
            }
            let identity = format!("message {}", message.id.as_deref().unwrap_or_default());
            events.push((identity, Event::Message(message)));
        }
        if !events.is_empty() {
            let (Visitor { account, address, .. }, now) = (visitor, self.runtime.now());
            let arrival = |(identity, event): (String, Event)| {
                let (key, entry) =
                    (entry_key(address.id(), &identity), Entry::Event { event, stamp: now });
                Arrival::new(account, vec![address.clone()], key, now, entry)
            };
            self.inbox.append(events.into_iter().map(arrival).collect()).await?;
            // The visitor's other tabs would otherwise wait for the shop's commit.
            self.transports.watchers.wake(address);
        }
        Ok(())
    }
}
