//! What became of a reply, as callers read it.

use kramik_core::Timestamp;
use kramik_core::inbox::{Entry, InboxEntry};
use kramik_core::lane::{Part, PartState};
use kramik_core::message::Message;
use kramik_store::StoredReply;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct ReplyStatus {
    id: String,
    account: String,
    to: String,
    /// `failed` if any message failed, and otherwise the state of the one that is least far along.
    state: State,
    /// One for each bubble, in order. Parts that were joined or split are not one to one with them.
    messages: Vec<MessageStatus>,
}

/// `accepted` means that Meta has the message. Only `delivered` and `read` speak for the phone, and
/// Instagram never reports `delivered`. `unknown` lasts while Kramik looks for proof of a send.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Failed,
    Cancelled,
    #[default]
    Queued,
    Sending,
    Unknown,
    Accepted,
    Delivered,
    Read,
}

/// Times are RFC 3339, on Kramik's clock.
#[derive(Default, Serialize, ToSchema)]
struct MessageStatus {
    #[serde(rename = "type")]
    kind: &'static str,
    state: State,
    /// Why the message failed or was cancelled, or the last error while it is still being tried.
    /// A delivered message has one if Meta also reported it as failed, or if a picture was left out.
    reason: Option<String>,
    /// Meta's error code, where the refusal was Meta's.
    error_code: Option<i64>,
    error_subcode: Option<i64>,
    /// Meta's id.
    message_id: Option<String>,
    /// What let it leave: `free`, `receipt`, `watermark`, `echo`, `trip`, `deadline`, `accepted` or `sleep`.
    released_by: Option<&'static str>,
    attempts: u32,
    queued_at: Option<String>,
    sent_at: Option<String>,
    accepted_at: Option<String>,
    echoed_at: Option<String>,
    delivered_at: Option<String>,
    read_at: Option<String>,
}

pub fn rfc3339(at: Option<Timestamp>) -> Option<String> {
    Some(format!("{:.3}", jiff::Timestamp::from_millisecond(at?.millis()).ok()?))
}

impl ReplyStatus {
    pub fn new(id: String, reply: StoredReply) -> Self {
        let messages: Vec<_> = match &reply.submission {
            Some(InboxEntry { entry: Entry::Reply { outgoing, .. }, received_at, .. })
                if reply.parts.is_empty() =>
            {
                outgoing
                    .messages
                    .iter()
                    .map(|message| MessageStatus::queued(message, *received_at))
                    .collect()
            }
            _ => reply.parts.iter().map(MessageStatus::of).collect(),
        };
        let state = messages.iter().map(|message| message.state).min().unwrap_or_default();
        Self {
            id,
            account: reply.account.to_string(),
            to: reply.address.id().to_owned(),
            state,
            messages,
        }
    }
}

pub fn state_of(part: &Part) -> State {
    MessageStatus::of(part).state
}

impl MessageStatus {
    fn queued(message: &Message, at: Timestamp) -> Self {
        Self { kind: message.kind_name(), queued_at: rfc3339(Some(at)), ..Self::default() }
    }

    fn of(part: &Part) -> Self {
        let journey = &part.journey;
        let (state, failure) = match &part.state {
            PartState::Failed(failure) => (State::Failed, Some(failure)),
            PartState::Cancelled(failure) => (State::Cancelled, Some(failure)),
            PartState::Queued => (State::Queued, None),
            PartState::InFlight => (State::Sending, None),
            PartState::Unknown { .. } => (State::Unknown, None),
            PartState::Accepted if journey.read.is_some() => (State::Read, None),
            PartState::Accepted if journey.delivered.is_some() => (State::Delivered, None),
            PartState::Accepted => (State::Accepted, None),
        };
        let last_error = || part.retries.last_error.clone().filter(|_| part.is_open());
        let failure =
            failure.or(part.retries.overruled.as_ref()).or(part.retries.left_out.as_ref());
        Self {
            state,
            reason: failure.map(|failure| failure.reason.clone()).or_else(last_error),
            error_code: failure.and_then(|failure| failure.code),
            error_subcode: failure.and_then(|failure| failure.subcode),
            message_id: journey.message_ids.first().cloned(),
            released_by: journey.released_by.map(|release| release.name()),
            attempts: part.retries.attempts,
            sent_at: rfc3339(journey.dispatched_at),
            accepted_at: rfc3339(journey.accepted_at),
            echoed_at: rfc3339(journey.echoed_at),
            delivered_at: rfc3339(journey.on_screen().map(|proof| proof.at)),
            read_at: rfc3339(journey.read.map(|proof| proof.at)),
            ..Self::queued(&part.message, part.queued_at)
        }
    }
}
