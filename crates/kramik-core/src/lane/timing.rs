//! Records where a turn's time went. No decision depends on these records. Most do not mark their
//! part as changed and are stored with its next write, so measuring adds no write.

use std::time::Duration;

use super::{Lane, MessageTimes, Notice, PartState, TurnTimes, WaitReason, Wake};
use crate::{PartSeq, Timestamp};

/// A typing call that ends later than this after a reply was accepted was for something else.
const LATE_TYPING: Duration = Duration::from_secs(2);

impl Lane {
    /// The next reply is timed from this message of the customer's.
    pub fn note_question(&mut self, written: MessageTimes) {
        self.question = Some(TurnTimes { written, ..TurnTimes::default() });
    }

    /// The next reply answers this, which need not be the latest message.
    pub(crate) fn set_question(&mut self, turn: Option<TurnTimes>) {
        let same = self.question.take().filter(|known| {
            turn.as_ref().is_some_and(|it| it.written == known.written && !it.is_continued)
        });
        self.question = same.or(turn);
    }

    /// Records what answered the customer's message. `None` if it gets no reply.
    pub fn note_answerer(&mut self, name: Option<&str>) {
        self.question = (self.question.take().zip(name))
            .map(|(turn, name)| TurnTimes { answered_by: Some(name.into()), ..turn });
    }

    pub fn note_media_cache(&mut self, seq: PartSeq, was_cached: bool) {
        if let Some(index) = self.index_of(seq) {
            *self.parts[index].journey.media_was_cached.get_or_insert(true) &= was_cached;
        }
    }

    /// Records when Meta took the typing indicator. A fast reply is queued before then, so the time
    /// may belong to a part already.
    pub(super) fn note_typing(&mut self, now: Timestamp) {
        let mut latest_reply = self.parts.iter_mut().rev().filter(|part| {
            part.is_open() || part.journey.accepted_at.is_some_and(|at| now.since(at) < LATE_TYPING)
        });
        let turn = (self.question.as_mut())
            .or_else(|| latest_reply.find_map(|part| part.journey.turn.as_mut()));
        if let Some(turn) = turn.filter(|turn| turn.typing_at.is_none()) {
            turn.typing_at = Some(now);
            self.notices.extend(turn.typing().map(Notice::TypingShown));
        }
    }

    pub(super) fn note_wait(&mut self, now: Timestamp, index: usize, wake: Wake) {
        let part = &mut self.parts[index];
        let reason = match wake {
            Some((until, reason)) if now < until => reason,
            None if part.state == PartState::Queued => WaitReason::Media,
            _ => return,
        };
        if !part.journey.waited_for.contains(&reason) {
            part.journey.waited_for.push(reason);
        }
    }

    /// Marks parts that overtook an earlier one. Echoes come in any order, so the part that was
    /// just echoed can be either of the two.
    pub(super) fn note_inversions(&mut self, echoed: usize) {
        for other in 0..self.parts.len() {
            let (earlier, later) = (other.min(echoed), other.max(echoed));
            let stamp = |index: usize| self.parts[index].journey.meta_stamp;
            // A second copy's echo says nothing of where the first one landed.
            let is_inverted = stamp(later).is_some()
                && stamp(later) < stamp(earlier)
                && self.parts[earlier].retries.blind_resends == 0;
            if is_inverted && !self.parts[later].journey.overtook {
                self.edit(later).journey.overtook = true;
                self.notices.push(Notice::Overtook(self.parts[later].seq));
            }
        }
    }
}
