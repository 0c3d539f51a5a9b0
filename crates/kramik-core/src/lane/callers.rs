//! Parts that came through the Graph-compatible front, whose caller either waits for Meta's answer
//! or was answered at once and may add more text.

use std::time::Duration;

use super::{Lane, Part, PartState, WaitReason, Wake};
use crate::channel::ChannelSpec;
use crate::compose::TEXT_SEPARATOR;
use crate::message::{Caller, Content, Message, Outgoing, Verbatim};
use crate::send::Failure;
use crate::{ReplyId, Timestamp};

impl Part {
    /// Whether a caller holds its connection open for this part. Such a part is sent even while the
    /// account is paused, so that the caller gets Meta's own error.
    pub(super) fn is_awaited(&self) -> bool {
        matches!(self.caller, Caller::WaitingUntil(_))
    }

    /// Starts or prolongs the wait for more text, if more could join this part.
    pub(super) fn linger(&mut self, now: Timestamp) {
        let Caller::Answered { linger_ms, longest_linger_ms } = self.caller else { return };
        let open = matches!(&self.message.content, Content::Verbatim(call) if call.join_key.is_some() && !call.ends_bubble);
        let after = |start: Timestamp, millis: u16| start + Duration::from_millis(millis.into());
        self.lingers_until =
            open.then(|| after(now, linger_ms).min(after(self.queued_at, longest_linger_ms)));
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

    /// Adds a text to the last part, if that one still waits and the two can be one bubble.
    /// Otherwise the last part stops lingering, since nothing can join it any more.
    pub(super) fn join_last_part(
        &mut self,
        now: Timestamp,
        spec: &ChannelSpec,
        outgoing: &Outgoing,
    ) -> bool {
        let can_grow = |part: &Part| {
            part.lingers_until.is_some()
                && part.state == PartState::Queued
                && part.journey.dispatched_at.is_none()
        };
        let Some(index) =
            self.parts.len().checked_sub(1).filter(|&last| can_grow(&self.parts[last]))
        else {
            return false;
        };
        let last = self.edit(index);
        let fits = |both: &Verbatim| {
            let limit = if both.media_kind.is_some() { spec.caption } else { Some(spec.text) };
            limit.zip(both.text.as_ref()).is_some_and(|(limit, text)| limit.fits(text))
        };
        let Some(both) = joined(last, outgoing).filter(fits) else {
            last.lingers_until = None;
            return false;
        };
        last.message.content = Content::Verbatim(both);
        last.joined.push(outgoing.reply.clone());
        last.linger(now);
        true
    }
}

fn joined(last: &Part, outgoing: &Outgoing) -> Option<Verbatim> {
    let (Content::Verbatim(first), [Message { content: Content::Verbatim(second), .. }]) =
        (&last.message.content, &outgoing.messages[..])
    else {
        return None;
    };
    let texts: Vec<_> =
        first.text.as_deref().into_iter().chain([second.text.as_deref()?]).collect();
    // After media, the text becomes its caption.
    let call = if first.media_kind.is_some() { first } else { second };
    (outgoing.caller == last.caller && first.join_key == second.join_key)
        .then(|| Verbatim { text: Some(texts.join(TEXT_SEPARATOR)), ..call.clone() })
}
