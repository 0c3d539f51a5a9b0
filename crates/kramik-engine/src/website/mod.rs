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

use base64::prelude::{BASE64_STANDARD, Engine};
use kramik_core::event::{
    Attachment, AttachmentKind, Context, CustomerMessage, Event, Receipt, ReceiptKind, Signal,
};
use kramik_core::inbox::Entry;
use kramik_core::lane::RECENT_PARTS;
use kramik_core::{Address, ConversationId, PartSeq};
use kramik_shop::{SharedShop, Shop};
use kramik_store::{Blob, StoreError};
use limits::{Limits, RequestKind};
use serde::Deserialize;
pub use view::{PollRequest, View};

use crate::cluster::Cluster;
use crate::digest::{digest, entry_key, file_source};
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

impl Visitor {
    /// Tells one of this visitor's chats from the next, as after an erasure. The conversation's own
    /// id would tell anybody how many chats the server has.
    fn chat_name(&self, id: ConversationId) -> String {
        hex::encode(&digest(&[b"chat", self.address.id().as_bytes(), &id.0.to_le_bytes()])[..8])
    }
}

/// What a browser posts: the bubbles that it has shown, and then perhaps a message.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct VisitorPost {
    shown: Vec<PartSeq>,
    /// The chat that those bubbles belong to. Each chat numbers its bubbles from the start.
    chat: Option<String>,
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
    /// A picture's file, in Base64.
    picture: Option<String>,
}

/// Names the picture of the message with this id.
#[derive(Deserialize)]
pub struct PictureRequest {
    id: String,
}

fn upload_link(message_id: &str) -> String {
    format!("upload {message_id}")
}

fn checked_picture(encoded: &str) -> Result<Blob, VisitError> {
    let invalid = |problem: &str| VisitError::Invalid(format!("message.picture: {problem}"));
    let bytes = BASE64_STANDARD.decode(encoded).map_err(|_| invalid("expected Base64"))?;
    let format = image::guess_format(&bytes).ok().filter(|it| it.reading_enabled());
    let content_type =
        format.ok_or_else(|| invalid("not a JPEG, PNG, WebP or GIF picture"))?.to_mime_type();
    Ok(Blob { content_type: content_type.into(), file_name: String::new(), bytes: bytes.into() })
}

fn at_most(field: &str, text: &str, most: usize) -> Result<(), VisitError> {
    match text.chars().nth(most) {
        Some(_) => Err(VisitError::Invalid(format!("{field}: longer than {most} characters"))),
        None => Ok(()),
    }
}

impl VisitorsMessage {
    fn checked(self, shop: &Shop) -> Result<(CustomerMessage, Option<Blob>), VisitError> {
        let Self { id, text, payload, product, picture } = self;
        at_most("message.id", &id, LONGEST_ID)?;
        at_most("message.text", &text, LONGEST_TEXT)?;
        at_most("message.payload", payload.as_deref().unwrap_or_default(), LONGEST_PAYLOAD)?;
        at_most("message.product", product.as_deref().unwrap_or_default(), LONGEST_PRODUCT)?;
        let picture = picture.as_deref().map(checked_picture).transpose()?;
        if id.is_empty() || text.trim().is_empty() && picture.is_none() {
            return Err(VisitError::Invalid(
                "message: needs an id, and a text or a picture".into(),
            ));
        }
        // A page that is no product's leaves the chat's topic as it is.
        let on_page = product.and_then(|name| shop.product_called(&name));
        let context = on_page.map(|product| Context::Link { reference: product.id.clone() });
        let attached =
            picture.iter().map(|_| Attachment::new(AttachmentKind::Image, Some(upload_link(&id))));
        let (attachments, typed) = (attached.collect(), CustomerMessage::typed(text.trim()));
        Ok((CustomerMessage { id: Some(id), payload, context, attachments, ..typed }, picture))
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

    /// A picture that the visitor has sent, in Base64. `None` once it is no longer kept.
    pub async fn picture_sent(
        &self,
        visitor: &Visitor,
        request: PictureRequest,
    ) -> Result<Option<String>, VisitError> {
        let (store, account) = (&self.runtime.store, &visitor.account.id);
        let Some(chat) = store.find(account, &visitor.address).await? else { return Ok(None) };
        let source = file_source(account, &upload_link(&request.id));
        let Some(file) = store.customer_file(source, Some(chat)).await? else { return Ok(None) };
        Ok(store.copy_of_file(file.id).await?.map(|copy| BASE64_STANDARD.encode(copy.bytes)))
    }

    /// Returns once the post is stored. Its receipt is stored before its message, so that the shop
    /// knows which question a "yes" answers.
    pub async fn receive(
        &self,
        visitor: &Visitor,
        VisitorPost { shown, chat, message }: VisitorPost,
    ) -> Result<(), VisitError> {
        let checked =
            message.map(|message| message.checked(&visitor.shop.current())).transpose()?;
        let (message, picture) =
            checked.map_or((None, None), |(message, picture)| (Some(message), picture));
        if picture.is_some() {
            self.spend(visitor, RequestKind::Picture)?;
        }
        if shown.len() > RECENT_PARTS {
            return Err(VisitError::Invalid(format!("shown: more than {RECENT_PARTS} bubbles")));
        }
        self.spend(
            visitor,
            if message.is_some() { RequestKind::Message } else { RequestKind::Receipt },
        )?;
        let known = self.runtime.store.find(&visitor.account.id, &visitor.address).await?;
        let is_same_chat =
            known.is_some_and(|id| chat.is_none_or(|chat| chat == visitor.chat_name(id)));
        let mut events = Vec::new();
        if is_same_chat && !shown.is_empty() {
            let message_ids: Vec<_> = shown.into_iter().map(website_message_id).collect();
            let identity = format!("shown {}", message_ids.join(" "));
            let receipt =
                Receipt { kind: ReceiptKind::Read, message_ids, watermark: None, stamp: None };
            events.push((identity, Event::Signal(Signal::Receipt(receipt))));
        }
        if let Some(message) = message {
            let room = visitor.account.check_capacity(self.runtime.now());
            room.map_err(|_| VisitError::TooFast(WAIT_WHEN_OVERLOADED))?;
            if known.is_none() {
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
                let mut arrival = Arrival::new(account, vec![address.clone()], key, now, entry);
                arrival.entry.files.iter_mut().for_each(|file| file.content.clone_from(&picture));
                arrival
            };
            self.inbox.append(events.into_iter().map(arrival).collect()).await?;
            // The visitor's other tabs would otherwise wait for the shop's commit.
            self.transports.watchers.wake(address);
        }
        Ok(())
    }
}
