//! Parts that came through the Graph-compatible front, whose caller either waits for Meta's answer
//! or was answered at once and may add more text.

use std::time::Duration;

use super::{Lane, Part, PartState, Pieces, SEQ_STRIDE, WaitReason, Wake};
use crate::channel::ChannelSpec;
use crate::compose::{TEXT_SEPARATOR, ends_a_sentence, last_sentence_end};
use crate::message::{Caller, Content, Message, Outgoing, Verbatim};
use crate::send::Failure;
use crate::{PartSeq, ReplyId, Timestamp};

/// A model can stall in the middle of a sentence, and half of one is not worth sending soon.
const PAUSE_WITHIN_A_SENTENCE: Duration = Duration::from_secs(3);

pub(super) enum Joining {
    Joined,
    /// The reply makes parts of its own. If it goes on from a stream, this is its text as it came.
    Apart(Option<String>),
}

impl Part {
    /// Whether a caller holds its connection open for this part. Such a part is sent even while the
    /// account is paused, so that the caller gets Meta's own error.
    pub(super) fn is_awaited(&self) -> bool {
        matches!(self.caller, Caller::WaitingUntil(_))
    }

    /// Whether the reply is the part's own, or has joined it.
    pub(super) fn is_of(&self, reply: &ReplyId) -> bool {
        self.reply == *reply || self.joined.contains(reply)
    }

    /// The joined part with only these of its replies.
    fn with_texts(&self, texts: &[(&ReplyId, &str)]) -> Self {
        let (replies, texts): (Vec<_>, Vec<_>) =
            texts.iter().map(|it| (it.0.clone(), it.1)).unzip();
        let starts = (1..texts.len()).map(|at| texts[..at].concat().len()).collect();
        let mut part = Self {
            reply: replies[0].clone(),
            joined: replies[1..].to_vec(),
            pieces: Some(Pieces { run_together: texts.concat(), is_stream: false, starts }),
            ..self.clone()
        };
        if let Content::Verbatim(call) = &mut part.message.content {
            call.text = Some(texts.join(TEXT_SEPARATOR));
        }
        part
    }

    /// Starts the wait for more text. `stream` is set if the part goes on from a streamed one.
    pub(super) fn begin_lingering(&mut self, now: Timestamp, stream: Option<String>) {
        self.linger(now);
        let Content::Verbatim(Verbatim { text: Some(text), media_kind: None, .. }) =
            &mut self.message.content
        else {
            return;
        };
        if let Some(run_together) = stream
            .or_else(|| goes_on(text).then(|| text.clone()))
            .filter(|_| self.lingers_until.is_some())
        {
            *text = run_together.trim().to_owned();
            self.pieces = Some(Pieces { run_together, is_stream: true, starts: Vec::new() });
            self.linger(now);
        }
    }

    /// Starts or prolongs the wait for more text, if more could join this part.
    fn linger(&mut self, now: Timestamp) {
        let Caller::Answered { linger_ms, longest_linger_ms } = self.caller else { return };
        let open = matches!(&self.message.content, Content::Verbatim(call) if call.join_key.is_some() && !call.ends_bubble);
        let pause = now + millis(linger_ms);
        self.lingers_until = open.then(|| match self.pieces.as_ref().filter(|it| it.is_stream) {
            Some(stream) if ends_a_sentence(&stream.run_together) => pause,
            Some(_) => pause.max(now + PAUSE_WITHIN_A_SENTENCE),
            None => pause.min(self.queued_at + millis(longest_linger_ms)),
        });
    }
}

impl Lane {
    /// The replies with an open part whose caller is thought to be waiting.
    pub fn awaited_replies(&self, now: Timestamp) -> Vec<ReplyId> {
        let awaited = |part: &&Part| {
            part.is_open() && matches!(part.caller, Caller::WaitingUntil(until) if now < until)
        };
        self.parts.iter().filter(awaited).map(|part| part.reply.clone()).collect()
    }

    /// A caller that has gone may well try again, so its part must not be sent, nor sent again.
    pub(super) fn on_caller_left(&mut self, now: Timestamp, reply: &ReplyId) {
        if let Some(index) =
            self.parts.iter().position(|part| part.reply == *reply && part.is_open())
        {
            self.edit(index).caller = Caller::WaitingUntil(now);
            if self.parts[index].state == PartState::Queued {
                self.drop_part(
                    index,
                    PartState::Cancelled(Failure::new(
                        "the caller hung up before it could be sent",
                    )),
                );
            }
        }
    }

    /// Withdraws the parts whose callers can wait no longer, wherever they stand in the lane.
    pub(super) fn withdraw_overdue(&mut self, now: Timestamp) -> Wake {
        let mut next = None;
        for index in 0..self.parts.len() {
            let part = &self.parts[index];
            let (Caller::WaitingUntil(until), PartState::Queued) = (part.caller, &part.state)
            else {
                continue;
            };
            if now < until {
                next = next.into_iter().chain([(until, WaitReason::Caller)]).min();
                continue;
            }
            let cause = part
                .retries
                .last_error
                .as_deref()
                .unwrap_or("earlier messages were still on their way");
            let state = match part.retries.attempts {
                0 => PartState::Cancelled(Failure::new(format!(
                    "it could not be sent in time, and was withdrawn: {cause}"
                ))),
                _ => PartState::Failed(Failure::new(format!(
                    "it is not known whether this arrived: {cause}"
                ))),
            };
            self.drop_part(index, state);
        }
        next
    }

    /// Gives a reply a part of its own, if its text waits in one bubble with others, so that it can
    /// be cancelled alone. Streamed text, and a picture with its caption, stay one.
    pub(super) fn separate(&mut self, reply: &ReplyId) -> Option<()> {
        let holds_it = |part: &Part| part.is_of(reply) && !part.joined.is_empty();
        let index = self.parts.iter().position(holds_it)?;
        let part = self.parts[index].clone();
        // The quick replies belong to the last text, and cannot be taken off the others.
        let takes_buttons = part.joined.last() == Some(reply)
            && matches!(&part.message.content, Content::Verbatim(call) if call.ends_bubble);
        let Pieces { run_together, starts, .. } =
            part.pieces.as_ref().filter(|it| !it.is_stream && !takes_buttons)?;
        let bounds = [&[0], &starts[..], &[run_together.len()]].concat();
        let replies = [&part.reply].into_iter().chain(&part.joined);
        let texts = bounds.windows(2).map(|it| &run_together[it[0]..it[1]]);
        let (own, others): (Vec<_>, Vec<_>) = replies.zip(texts).partition(|it| it.0 == reply);
        let mut seqs = (part.seq.0 + 1..).take_while(|it| it % SEQ_STRIDE != 0).map(PartSeq);
        let free = seqs.find(|&seq| self.index_of(seq).is_none())?;
        // The store knows a part by its first reply, so that one keeps the place.
        let (first, second) = if part.reply == *reply { (own, others) } else { (others, own) };
        *self.edit(index) = part.with_texts(&first);
        let at = self.parts.partition_point(|it| it.seq < free);
        self.parts.insert(at, Part { seq: free, ..part.with_texts(&second) });
        self.changed.insert(free);
        Some(())
    }

    /// Adds a text to the last part, if that one still waits and the two can be one bubble.
    /// Otherwise the last part stops lingering, since nothing can join it any more.
    pub(super) fn join_last_part(
        &mut self,
        now: Timestamp,
        spec: &ChannelSpec,
        outgoing: &mut Outgoing,
    ) -> Joining {
        let can_grow = |part: &Part| {
            part.lingers_until.is_some()
                && part.state == PartState::Queued
                && part.journey.dispatched_at.is_none()
        };
        let Some(index) =
            self.parts.len().checked_sub(1).filter(|&last| can_grow(&self.parts[last]))
        else {
            return Joining::Apart(None);
        };
        let last = self.edit(index);
        last.lingers_until = None;
        let Some((mut both, pieces)) = joined(last, outgoing) else { return Joining::Apart(None) };
        if let Some(Pieces { run_together: text, is_stream: true, .. }) = &pieces {
            let is_due = matches!(last.caller, Caller::Answered { longest_linger_ms, .. } if now >= last.queued_at + millis(longest_linger_ms));
            let cut = last_sentence_end(text, spec.text)
                .filter(|_| is_due || text.trim().contains("\n\n") || !spec.text.fits(text));
            if let (Some(cut), Content::Verbatim(first), Content::Verbatim(second)) = (
                cut.filter(|&at| spec.text.fits(&text[at..])),
                &mut last.message.content,
                &mut outgoing.messages[0].content,
            ) {
                (first.text, second.text) =
                    (Some(text[..cut].trim().to_owned()), Some(text[cut..].trim().to_owned()));
                return Joining::Apart(Some(text[cut..].to_owned()));
            }
            both.text = Some(text.trim().to_owned());
        }
        let limit = if both.media_kind.is_some() { spec.caption } else { Some(spec.text) };
        if !limit.zip(both.text.as_ref()).is_some_and(|(limit, text)| limit.fits(text)) {
            return Joining::Apart(None);
        }
        (last.message.content, last.pieces) = (Content::Verbatim(both), pieces);
        last.joined.push(outgoing.reply.clone());
        last.linger(now);
        Joining::Joined
    }
}

/// Whether a text is cut from a longer one. A whole message begins with no space or punctuation.
fn goes_on(piece: &str) -> bool {
    piece.starts_with([' ', ',', '।', '，', '。', '、'])
        || [".", "!", "?", "！", "？"].contains(&piece.trim_end())
}

fn millis(count: u16) -> Duration {
    Duration::from_millis(count.into())
}

/// The call with both texts on lines of their own, and the texts as pieces.
fn joined(last: &Part, outgoing: &Outgoing) -> Option<(Verbatim, Option<Pieces>)> {
    let (Content::Verbatim(first), [Message { content: Content::Verbatim(second), .. }]) =
        (&last.message.content, &outgoing.messages[..])
    else {
        return None;
    };
    let piece = second.text.as_deref()?;
    let texts: Vec<_> = first.text.as_deref().into_iter().chain([piece]).collect();
    // After media, the text becomes its caption.
    let call = if first.media_kind.is_some() { first } else { second };
    let before = last
        .pieces
        .as_ref()
        .map(|it| &it.run_together)
        .or(first.text.as_ref())
        .filter(|_| first.media_kind.is_none());
    let pieces = before.map(|before| Pieces {
        run_together: format!("{before}{piece}"),
        is_stream: last.pieces.as_ref().is_some_and(|it| it.is_stream)
            || before.ends_with(' ')
            || goes_on(piece),
        starts: last.pieces.iter().flat_map(|it| it.starts.clone()).chain([before.len()]).collect(),
    });
    (outgoing.caller == last.caller && first.join_key == second.join_key)
        .then(|| (Verbatim { text: Some(texts.join(TEXT_SEPARATOR)), ..call.clone() }, pieces))
}
