//! The callers that hold a connection open until Meta has answered their send.
//!
//! With several nodes, a caller can wait on one while another makes its call.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use http::{HeaderName, StatusCode};
use kramik_core::ReplyId;
use kramik_core::lane::Part;
use kramik_core::message::{Caller, MediaHandle};
use kramik_meta::Answer;
use lru::LruCache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

const REMEMBERED: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// How a send ended.
pub struct SendResult {
    pub part: Part,
    /// Meta's answer to the last attempt. An echo can prove a send before it comes, or without it.
    pub answer: Option<Answer>,
    pub media: Vec<MediaHandle>,
}

/// Meta's answer and the media of a send's last attempt. The caller needs both, and the store keeps
/// neither.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LastAttempt {
    answer: Option<PlainAnswer>,
    media: Vec<MediaHandle>,
}

/// The status, the headers and the body.
type PlainAnswer = (u16, Vec<(String, String)>, String);

impl LastAttempt {
    fn new(media: &[MediaHandle], answer: Option<&Answer>) -> Self {
        let answer = answer.map(|answer| {
            let headers = answer.headers.iter();
            let headers = headers
                .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())));
            (
                answer.status.as_u16(),
                headers.collect(),
                String::from_utf8_lossy(&answer.body).into(),
            )
        });
        Self { answer, media: media.to_vec() }
    }

    pub fn into_result(self, part: Part) -> SendResult {
        let answer = self.answer.map(|(status, headers, body)| {
            let header = |(name, value): (String, String)| {
                Some((HeaderName::try_from(name).ok()?, value.try_into().ok()?))
            };
            Answer {
                status: StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY),
                headers: headers.into_iter().filter_map(header).collect(),
                body: body.into(),
            }
        });
        SendResult { part, answer, media: self.media }
    }
}

/// How a send ended, as its caller is told. The part is `None` when another node made the call, and
/// is then read from the store.
pub(crate) type SendCompletion = (Option<Part>, LastAttempt);

pub(crate) struct Callers {
    waiting: Mutex<HashMap<ReplyId, oneshot::Sender<SendCompletion>>>,
    attempts: Mutex<LruCache<ReplyId, LastAttempt>>,
    departed: Mutex<LruCache<ReplyId, ()>>,
    is_clustered: bool,
}

impl Callers {
    pub fn new(is_clustered: bool) -> Self {
        Self {
            waiting: Mutex::default(),
            attempts: Mutex::new(LruCache::new(REMEMBERED)),
            departed: Mutex::new(LruCache::new(REMEMBERED)),
            is_clustered,
        }
    }

    pub fn add(&self, reply: ReplyId) -> oneshot::Receiver<SendCompletion> {
        let (caller, ending) = oneshot::channel();
        self.waiting.lock().insert(reply, caller);
        ending
    }

    /// Returns whether the caller was still waiting.
    pub fn remove(&self, reply: &ReplyId) -> bool {
        self.waiting.lock().remove(reply).is_some()
    }

    pub fn note_departure(&self, reply: ReplyId) {
        self.departed.lock().put(reply, ());
    }

    pub fn begin_attempt(&self, reply: &ReplyId, media: &[MediaHandle]) {
        self.attempts.lock().put(reply.clone(), LastAttempt::new(media, None));
    }

    /// Does nothing if the send's echo has resolved the caller before Meta's answer came.
    pub fn note_answer(&self, reply: &ReplyId, media: &[MediaHandle], answer: Option<&Answer>) {
        if let Some(attempt) = self.attempts.lock().get_mut(reply) {
            *attempt = LastAttempt::new(media, answer);
        }
    }

    /// Answers a caller whose send another node made.
    pub fn end(&self, reply: &ReplyId, attempt: LastAttempt) {
        if let Some(caller) = self.waiting.lock().remove(reply) {
            let _ = caller.send((None, attempt));
        }
    }

    /// Whether the reply's caller still waits. No caller outlives the restart of a lone node. In a
    /// cluster, a caller that is not known to have left may be waiting on another node.
    pub fn is_waiting(&self, reply: &ReplyId) -> bool {
        self.waiting.lock().contains_key(reply)
            || self.is_clustered && !self.departed.lock().contains(reply)
    }

    /// Answers the caller of a finished part. If that caller is not on this node, returns what
    /// the other nodes should be told.
    pub fn resolve(&self, part: &Part) -> Option<LastAttempt> {
        let Caller::WaitingUntil(_) = part.caller else { return None };
        let attempt = self.attempts.lock().pop(&part.reply).unwrap_or_default();
        let Some(caller) = self.waiting.lock().remove(&part.reply) else { return Some(attempt) };
        let _ = caller.send((Some(part.clone()), attempt));
        None
    }
}
