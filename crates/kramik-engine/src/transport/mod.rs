//! Carries a conversation's calls to the customer: through Meta, or to a website visitor's browser.
//!
//! On a website the store is the wire. A part is sent once its attempt is committed, and the
//! browser reads it from there through any node, so a call has nothing left to do.

mod watchers;

use std::sync::Arc;

use kramik_core::account::TripClass;
use kramik_core::conversation::Outcome;
use kramik_core::lane::Part;
use kramik_core::message::{Content, MediaHandle, Message};
use kramik_core::reply::MediaSource;
use kramik_core::send::SendError;
use kramik_core::window::Permission;
use kramik_core::{Address, PartSeq};
use kramik_meta::wire::{self, Typing};
use kramik_meta::{Answer, Credentials, GraphClient};
use serde_json::Value;
use tokio::sync::Semaphore;
use url::Url;
use watchers::Watchers;

use crate::cluster::{Cluster, NodeMessage};
use crate::registry::{LiveAccount, Transport};
use crate::runtime::Runtime;

/// When Meta is slow, more typing calls would take the sockets and the memory that replies need.
const MOST_OPEN_TYPING_CALLS: usize = 1024;

pub(crate) struct Transports {
    runtime: Arc<Runtime>,
    cluster: Arc<Cluster>,
    pub graph: GraphClient,
    typing_slots: Semaphore,
    /// The visitors' requests that wait on this node for news.
    pub watchers: Watchers,
}

/// The id by which a visitor's browser reports that it has shown a part.
pub(crate) fn website_message_id(seq: PartSeq) -> String {
    format!("web.{}", seq.0)
}

pub(crate) fn file_name(url: &Url) -> String {
    url.path_segments().and_then(Iterator::last).unwrap_or_default().replace("%20", " ")
}

impl Transports {
    pub fn new(runtime: Arc<Runtime>, cluster: Arc<Cluster>, graph: GraphClient) -> Self {
        let typing_slots = Semaphore::new(MOST_OPEN_TYPING_CALLS);
        Self { runtime, cluster, graph, typing_slots, watchers: Watchers::default() }
    }

    /// Tells the customer's end that the stored conversation has changed.
    pub fn note_commit(&self, account: &LiveAccount, customer: &Address) {
        if let Transport::Website = account.transport {
            self.watchers.wake(customer);
            self.cluster.broadcast(&NodeMessage::VisitorHasNews(customer.clone()));
        }
    }

    /// Returns Meta's answer too, if there was one.
    pub async fn send(
        &self,
        account: &LiveAccount,
        to: &Address,
        part: &Part,
        media: &[MediaHandle],
        permission: Permission,
    ) -> (Outcome, Option<Answer>) {
        let seq = part.seq;
        let Transport::Meta(meta) = &account.transport else {
            return (Outcome::Answered { seq, result: Ok(Some(website_message_id(seq))) }, None);
        };
        let mut body = wire::send(account.channel, to, part, media, permission);
        self.name_the_file(&part.message, &mut body).await;
        let is_video_link =
            part.journey.trip == TripClass::Video && matches!(media, [MediaHandle::Link(_)]);
        match self.call_send_api(account, &meta.credentials, &body, is_video_link).await {
            Ok(answer) => (Outcome::Answered { seq, result: answer.message_id() }, Some(answer)),
            Err(error) => (Outcome::Unanswered { seq, error }, None),
        }
    }

    pub async fn read_history(&self, account: &LiveAccount, to: &Address, seq: PartSeq) -> Outcome {
        let listed = match &account.transport {
            Transport::Meta(meta) => self.graph.history(&meta.credentials, to.id()).await,
            // With no history the part is sent again, which only rewrites its row in the store.
            Transport::Website => None,
        };
        Outcome::History { seq, listed }
    }

    pub async fn probe(
        &self,
        account: &LiveAccount,
        to: &Address,
        answering: Option<&str>,
    ) -> Outcome {
        let Transport::Meta(meta) = &account.transport else { return Outcome::Probe(Ok(())) };
        let answer = match wire::probe(account.channel, to, answering) {
            Some(body) => self.call_send_api(account, &meta.credentials, &body, false).await,
            None => self.graph.identity(&meta.credentials).await,
        };
        Outcome::Probe(answer.and_then(|answer| answer.json()).map(drop))
    }

    /// A failure is ignored: the indicator is a courtesy, and the reply will meet the same error.
    pub async fn set_typing(
        &self,
        account: &LiveAccount,
        to: &Address,
        typing: Typing<'_>,
    ) -> Outcome {
        let is_off = matches!(typing, Typing::Off);
        let slot = self.typing_slots.try_acquire();
        if let Transport::Meta(meta) = &account.transport
            && (slot.is_ok() || is_off)
            && let Some(body) = wire::typing(account.channel, to, typing)
            && let Err(error) = self.call_send_api(account, &meta.credentials, &body, false).await
        {
            tracing::debug!(account = %account.id, %error, "the typing call failed");
        }
        if is_off { Outcome::TypingOff } else { Outcome::TypingOn }
    }

    /// Every call to the Send API goes through here, so that its usage headers are heeded.
    pub async fn call_send_api(
        &self,
        account: &LiveAccount,
        credentials: &Credentials,
        body: &Value,
        meta_fetches_video: bool,
    ) -> Result<Answer, SendError> {
        let answer = self.graph.send(credentials, body, meta_fetches_video).await?;
        if let Some(usage) = answer.usage() {
            account.state.lock().note_usage(self.runtime.now(), usage);
        }
        Ok(answer)
    }

    /// Puts a file's name in the send, on a channel that would otherwise show it untitled.
    async fn name_the_file(&self, message: &Message, body: &mut Value) {
        if matches!(message.content, Content::Verbatim(_)) {
            return;
        }
        let Some(place) = wire::missing_file_name(body) else { return };
        let name = match message.media_needs().pop().map(|need| need.media.source) {
            Some(MediaSource::Url(url)) => Url::parse(&url).ok().map(|url| file_name(&url)),
            Some(MediaSource::File(path)) => {
                path.file_name().map(|name| name.display().to_string())
            }
            Some(MediaSource::Stored(hash)) => {
                self.runtime.store.blob(&hash).await.ok().flatten().map(|blob| blob.file_name)
            }
            None => None,
        };
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            *place = name.into();
        }
    }
}
