//! Orders the replies of one conversation.
//!
//! Invariant: a part leaves only after the part before it has settled. Acceptance by Meta does
//! not settle a part, because a later text can still overtake a photo on the way to the phone.
//!
//! A driver tells the lane facts with [`Lane::observe`], starts what [`Lane::media_to_prepare`]
//! returns, and then calls [`Lane::advance`]. It must store [`Step::writes`] before it makes
//! [`Step::calls`], so that a crash never hides an attempt.

mod callers;
mod dispatch;
mod failure;
mod late_failure;
mod outage;
mod part;
mod pictures;
mod release;
mod reload;
mod signals;
mod timing;
mod turn;
mod typing;
mod unknown;
mod visibility;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub use part::{
    Journey, Part, PartState, Pieces, Proof, Release, Retries, TAG_PREFIX, UnknownCause,
};
use serde::{Deserialize, Serialize};
pub use turn::{MessageTimes, TurnTimes};
pub use visibility::{SIGNAL_RACE, Visibility};

use crate::account::{Account, SignalLevel, Trouble};
use crate::event::{Echo, Signal};
use crate::message::{Author, MediaHandle, MediaNeed, Outgoing};
use crate::send::{Failure, ListedMessage, SendError};
use crate::window::Permission;
use crate::{Address, PartSeq, ReplyId, Timestamp};

/// How many finished parts a lane keeps in view for late echoes and receipts.
pub const RECENT_PARTS: usize = 32;
/// Sequence numbers are this far apart, so that an album or a carousel can be split in place.
const SEQ_STRIDE: i64 = 32;

#[derive(Debug)]
pub struct Lane {
    /// Sorted by sequence number: recent finished parts, then open ones.
    parts: Vec<Part>,
    state: LaneState,
    /// Tells the conversation from the account's others.
    key: u64,
    is_private_reply: bool,
    media: BTreeMap<PartSeq, MediaState>,
    booking: Option<dispatch::Booking>,
    lookup: unknown::Lookup,
    /// Accepted parts whose signals will tell the account what it can rely on.
    watched: BTreeSet<PartSeq>,
    /// The part that is testing whether a paused account works again.
    probe: Option<PartSeq>,
    doubt: outage::Doubt,
    /// The last photo of an album that Meta refused, and that now goes one photo at a time.
    last_of_album: Option<PartSeq>,
    typing: typing::Typing,
    /// The customer's message that the next reply answers.
    question: Option<TurnTimes>,
    changed: BTreeSet<PartSeq>,
    notices: Vec<Notice>,
}

/// What a lane stores besides its parts. A new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaneState {
    next_seq: i64,
    /// When the customer last opened the window, on Meta's clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_heard: Option<Timestamp>,
    /// The id of the customer's latest message. Some channels show typing only in answer to one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_message_id: Option<String>,
    /// How far ahead this conversation has used up the channel's rate limit for one customer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pair_quota_used_until: Option<Timestamp>,
    /// The best signal that this conversation still waits for. It is lowered when a wait runs out,
    /// so that each later part does not wait as long.
    ceiling: SignalLevel,
    #[serde(skip_serializing_if = "Option::is_none")]
    delivered_watermark: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    read_watermark: Option<Timestamp>,
    /// The latest watermark that came with message ids. It only tells whether a later one is new.
    #[serde(skip_serializing_if = "Option::is_none")]
    named_watermark: Option<Timestamp>,
    /// Signals that came before the HTTP answer whose message id would match them to a part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    held: Vec<(Timestamp, Signal)>,
    /// The id and stamp of the latest messages that somebody else sent from the account. Their
    /// receipts prove nothing about a part.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    foreign_messages: Vec<(String, Timestamp)>,
    /// The ids of the echoes that were held when a person last handed the chat back, each with the
    /// place that the next part was to get.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    held_at_hand_back: Vec<(String, PartSeq)>,
    /// A person had the conversation at the last step, so that only a change is announced.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_with_a_person: bool,
}

#[derive(Debug)]
enum MediaState {
    /// Holds the handles that are being replaced, if any.
    Preparing(Vec<MediaHandle>),
    Ready(Vec<MediaHandle>),
    /// Meta refused these handles.
    Refused(Vec<MediaHandle>),
}

#[derive(Clone, Debug)]
pub enum Input {
    Enqueue(Outgoing),
    /// The customer opened the 24-hour messaging window, at this time on Meta's clock.
    WindowOpened(Timestamp),
    /// The id of the customer's latest message.
    LatestMessageId(String),
    Signal(Signal),
    MediaPrepared {
        seq: PartSeq,
        outcome: Result<Vec<MediaHandle>, SendError>,
    },
    /// The end of a [`Call::Send`]. Success holds Meta's message id, if it gave one.
    Answered {
        seq: PartSeq,
        outcome: Result<Option<String>, SendError>,
    },
    /// The end of a [`Call::ReadHistory`]. `None` if the Conversations API is not open to us.
    History {
        seq: PartSeq,
        listed: Option<Vec<ListedMessage>>,
    },
    /// The end of a [`Call::Probe`].
    Probed(Result<(), SendError>),
    /// Cancels parts that have not left. One that has left is not sent again.
    Cancel {
        which: Cancellation,
        reason: Failure,
    },
    /// The caller that was waiting for this reply has hung up.
    CallerLeft(ReplyId),
    /// Somebody other than the lane has turned the typing indicator on.
    TypingStarted,
    /// A `typing_on` call has ended, whoever made it.
    TypingAnswered,
    TypingOffAnswered,
    /// Somebody other than the lane has turned the typing indicator off.
    TypingStopped,
    /// A responder is thinking. Keep the typing indicator on until then, or until a reply leaves.
    ExpectReplyUntil(Timestamp),
}

#[derive(Clone, Debug)]
pub enum Cancellation {
    Reply(ReplyId),
    By(Author),
}

#[derive(Debug)]
pub struct MediaJob {
    pub seq: PartSeq,
    pub needs: Vec<MediaNeed>,
    /// Handles that Meta refused, and that must not be offered again.
    pub refused: Vec<MediaHandle>,
}

#[derive(Debug)]
#[must_use]
pub struct Step {
    pub writes: Vec<Part>,
    pub calls: Vec<Call>,
    pub notices: Vec<Notice>,
    /// When the lane next needs [`Lane::advance`] even if nothing happens, and why.
    pub wake: Option<(Timestamp, WaitReason)>,
}

#[derive(Debug)]
pub enum Call {
    Send {
        part: Box<Part>,
        media: Vec<MediaHandle>,
        permission: Permission,
    },
    ReadHistory {
        seq: PartSeq,
    },
    /// A call that leaves nothing on the screen, to learn whether Meta answers.
    Probe,
    TypingOn,
    TypingOff,
}

/// Something that the operator or the responder may want to know. No notice needs an answer.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Released(Release),
    Accepted(PartSeq),
    OnScreen(PartSeq),
    Read(PartSeq),
    /// The part failed or was cancelled.
    Dropped(PartSeq),
    ResentBlind(PartSeq),
    Doubled(PartSeq),
    /// Echoes show that Meta sent the part ahead of an earlier one.
    Overtook(PartSeq),
    /// Meta took the typing indicator this long after the customer's message reached us.
    TypingShown(std::time::Duration),
    /// Meta took a message with these handles, and then could not use them.
    MediaRefused(Vec<MediaHandle>),
    /// An echo that no send of ours explains.
    ForeignEcho(Echo),
    /// A part goes on without a picture.
    PictureLeftOut(Failure),
    AccountPaused(Failure),
    /// A pause or a reported outage has ended. The account's other lanes should take a step.
    AccountResumed,
    /// Meta has answered during an outage. The account's other lanes should take a step.
    HoldEased,
    Trouble(Trouble),
    SignalsLost(SignalLevel),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitReason {
    /// The part's media is being fetched or uploaded.
    Media,
    PartBefore,
    Pace,
    Throttled,
    AccountPaused,
    /// Meta has failed a call, and has answered none since.
    Outage,
    Retry,
    Proof,
    /// More text may come to join the part.
    Linger,
    /// The part is withdrawn then, because its caller stops waiting.
    Caller,
    /// Nothing is held up. The lane waits only to learn whether a signal comes.
    Watching,
    Typing,
}

type Wake = Option<(Timestamp, WaitReason)>;

impl Lane {
    /// Builds the lane from what was stored. A stored attempt with no answer becomes unknown, and
    /// its wait for proof starts again, since no echo could be read while the lane was not loaded.
    pub fn restore(
        now: Timestamp,
        address: &Address,
        state: LaneState,
        mut parts: Vec<Part>,
    ) -> Self {
        parts.sort_by_key(|part| part.seq);
        let mut changed = BTreeSet::new();
        for part in &mut parts {
            match &mut part.state {
                PartState::InFlight => {
                    part.lose_verdict(now, UnknownCause::Restart);
                    changed.insert(part.seq);
                }
                PartState::Unknown { since, .. } => *since = now,
                _ => {}
            }
        }
        Self {
            parts,
            state,
            key: BuildHasherDefault::<DefaultHasher>::default().hash_one(address),
            is_private_reply: matches!(address, Address::Comment(_)),
            media: BTreeMap::new(),
            booking: None,
            lookup: unknown::Lookup::default(),
            watched: BTreeSet::new(),
            probe: None,
            doubt: outage::Doubt::default(),
            last_of_album: None,
            typing: typing::Typing::default(),
            question: None,
            changed,
            notices: Vec::new(),
        }
    }

    pub fn observe(&mut self, now: Timestamp, account: &mut Account, input: Input) {
        match input {
            Input::Enqueue(outgoing) => self.enqueue(now, account, outgoing),
            Input::CallerLeft(reply) => self.on_caller_left(now, &reply),
            Input::WindowOpened(stamp) => {
                self.state.last_heard = self.state.last_heard.max(Some(stamp))
            }
            Input::LatestMessageId(message_id) => {
                self.state.last_message_id = Some(message_id);
                self.cancel_void_parts();
            }
            Input::Signal(signal) => self.on_signal(now, account, signal),
            Input::MediaPrepared { seq, outcome } => self.on_media(now, account, seq, outcome),
            Input::Answered { seq, outcome } => self.on_answer(now, account, seq, outcome),
            Input::History { seq, listed } => self.on_history(now, account, seq, listed),
            Input::Probed(outcome) => self.on_probe(now, account, outcome),
            Input::Cancel { which, reason } => self.cancel(&which, &reason),
            Input::TypingStarted => self.typing.started(now),
            Input::TypingAnswered => {
                self.typing.answered(now);
                self.note_typing(now);
            }
            Input::TypingStopped => self.typing.stopped(),
            Input::TypingOffAnswered => self.typing.off_answered(now),
            Input::ExpectReplyUntil(until) => self.typing.expect_reply_until(until),
        }
    }

    pub fn advance(&mut self, now: Timestamp, account: &mut Account) -> Step {
        let mut calls = Vec::new();
        let held = self.replay_held(now, account);
        self.resume_after_delivery(account);
        let watching = self.report_missed_signals(now, account);
        let head = self.advance_head(now, account, &mut calls);
        let callers = self.withdraw_overdue(now);
        let typing = self.advance_typing(now, account, head, &mut calls);

        let changed = std::mem::take(&mut self.changed);
        let writes =
            self.parts.iter().filter(|part| changed.contains(&part.seq)).cloned().collect();
        Step {
            writes,
            calls,
            notices: std::mem::take(&mut self.notices),
            wake: [held, watching, head, callers, typing].into_iter().flatten().min(),
        }
    }

    /// Takes the [`Notice::ForeignEcho`]s ahead of the next step, for a responder that must know
    /// of them before it answers.
    pub fn take_foreign_echoes(&mut self) -> Vec<Echo> {
        let foreign =
            self.notices.extract_if(.., |notice| matches!(notice, Notice::ForeignEcho(_)));
        foreign
            .filter_map(
                |notice| if let Notice::ForeignEcho(echo) = notice { Some(echo) } else { None },
            )
            .collect()
    }

    pub fn state(&self) -> &LaneState {
        &self.state
    }

    pub fn part(&self, seq: PartSeq) -> Option<&Part> {
        self.index_of(seq).map(|index| &self.parts[index])
    }

    pub fn open_parts(&self) -> usize {
        self.parts.iter().filter(|part| part.is_open()).count()
    }

    /// Whether a signal is unmatched, or has shown more than that a message has arrived.
    pub(crate) fn has_news_or_doubt(&self) -> bool {
        !self.state.held.is_empty()
            || self.notices.iter().any(|it| !matches!(it, Notice::OnScreen(_) | Notice::Read(_)))
    }

    /// Returns `until` if a person has taken or left the conversation since the last call.
    pub(crate) fn note_hold(&mut self, until: Option<Timestamp>) -> Option<Option<Timestamp>> {
        (std::mem::replace(&mut self.state.is_with_a_person, until.is_some()) != until.is_some())
            .then_some(until)
    }

    /// Records a reply that may not be sent, so that its sender can learn why.
    pub(crate) fn refuse(&mut self, now: Timestamp, outgoing: Outgoing, reason: &Failure) {
        let which = Cancellation::Reply(outgoing.reply.clone());
        self.push(now, outgoing, None);
        self.cancel(&which, reason);
    }

    fn enqueue(&mut self, now: Timestamp, account: &Account, mut outgoing: Outgoing) {
        let turn = self.question.take().filter(|_| outgoing.author == Author::Bot);
        let stream = match self.join_last_part(now, &account.spec, &mut outgoing) {
            callers::Joining::Joined => return,
            callers::Joining::Apart(stream) => stream,
        };
        self.push(now, outgoing, turn);
        if let Some(last) = self.parts.last_mut() {
            last.begin_lingering(now, stream);
        }
        self.typing.reply_queued(now);
        self.cancel_void_parts();
    }

    fn push(&mut self, now: Timestamp, outgoing: Outgoing, mut turn: Option<TurnTimes>) {
        self.forget_old_parts();
        // A part is large, and most lanes hold one or two.
        self.parts.reserve_exact(outgoing.messages.len());
        for message in outgoing.messages {
            let seq = PartSeq(self.state.next_seq);
            self.state.next_seq += SEQ_STRIDE;
            self.changed.insert(seq);
            self.parts.push(Part {
                seq,
                reply: outgoing.reply.clone(),
                author: outgoing.author,
                message,
                state: PartState::Queued,
                queued_at: now,
                journey: Journey { turn: turn.take(), ..Journey::default() },
                retries: Retries::default(),
                caller: outgoing.caller,
                joined: Vec::new(),
                lingers_until: None,
                pieces: None,
            });
        }
    }

    /// Cancels the replies that were to go only if the customer had written nothing newer.
    fn cancel_void_parts(&mut self) {
        let latest = self.state.last_message_id.as_ref();
        let is_void = |part: &&Part| {
            part.is_open()
                && latest.is_some()
                && part.message.void_after.is_some()
                && part.message.void_after.as_ref() != latest
        };
        for reply in
            self.parts.iter().filter(is_void).map(|it| it.reply.clone()).collect::<Vec<_>>()
        {
            self.cancel(
                &Cancellation::Reply(reply),
                &Failure::new("it is void, since it does not answer the customer's latest message"),
            );
        }
    }

    fn forget_old_parts(&mut self) {
        let finished = self.head().unwrap_or(self.parts.len());
        let stored = self.parts.iter().take_while(|part| !self.changed.contains(&part.seq)).count();
        let last_accepted = self.parts.iter().rposition(|part| part.state == PartState::Accepted);
        let surplus = finished.saturating_sub(RECENT_PARTS).min(stored);
        self.parts.drain(..surplus.min(last_accepted.unwrap_or(usize::MAX)));
    }

    /// The index of the first open part, which is the only one that can be in flight.
    fn head(&self) -> Option<usize> {
        self.parts.iter().position(Part::is_open)
    }

    fn index_of(&self, seq: PartSeq) -> Option<usize> {
        self.parts.binary_search_by_key(&seq, |part| part.seq).ok()
    }

    /// Every change to a part goes through here, so that none is left unstored.
    fn edit(&mut self, index: usize) -> &mut Part {
        self.changed.insert(self.parts[index].seq);
        &mut self.parts[index]
    }
}
