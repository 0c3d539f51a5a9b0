//! Takes a running lane back to what the store holds, after a commit conflict.

use super::{Lane, LaneState, MediaState, Part, PartState};
use crate::{Address, PartSeq, Timestamp};

impl Lane {
    /// Unlike [`Lane::restore`], this keeps what the process still knows. `last_attempt` is the
    /// latest send that it made, and when: its result is known or coming, so the part stays in
    /// flight. `media_jobs` are the parts whose media is still being prepared.
    pub(crate) fn reload(
        &mut self,
        now: Timestamp,
        state: LaneState,
        parts: Vec<Part>,
        last_attempt: Option<(PartSeq, Timestamp)>,
        media_jobs: &[PartSeq],
    ) {
        let is_ours = |part: &&Part| {
            part.state == PartState::InFlight
                && part.journey.dispatched_at.map(|at| (part.seq, at)) == last_attempt
        };
        let in_flight = parts.iter().find(is_ours).cloned();
        let restored = Self::restore(now, &Address::Customer(String::new()), state, parts);
        let mut before = std::mem::replace(self, restored);
        (self.typing, self.is_private_reply) = (before.typing, before.is_private_reply);
        (self.key, self.doubt) = (before.key, before.doubt);
        for &seq in media_jobs {
            let refused = match before.media.remove(&seq) {
                Some(MediaState::Preparing(refused)) => refused,
                _ => Vec::new(),
            };
            self.media.insert(seq, MediaState::Preparing(refused));
        }
        if let Some((index, part)) = in_flight.and_then(|it| Some((self.index_of(it.seq)?, it))) {
            self.probe = before.probe.filter(|&seq| seq == part.seq);
            self.changed.remove(&part.seq);
            self.media.insert(part.seq, MediaState::Ready(part.journey.media.clone()));
            self.parts[index] = part;
        }
    }
}
