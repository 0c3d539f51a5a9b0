//! Had the customer seen a reply when they wrote? "Yes" and "this one" depend on it.

use std::time::Duration;

use super::signals::CLOCK_SKEW;
use super::{Lane, MessageTimes, Part, PartState, Proof};
use crate::ReplyId;

/// A message's receipt can arrive this long after the customer's answer to that message.
pub const SIGNAL_RACE: Duration = Duration::from_secs(1);
/// A phone that can write has shown whatever Meta accepted this long before.
const LONGEST_TRIP: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Seen,
    OnItsWay,
    Failed,
}

impl Lane {
    /// Whether the reply was on screen when the customer wrote. `None` while a signal that would
    /// tell is still expected.
    pub fn visibility(&self, reply: &ReplyId, written: MessageTimes) -> Option<Visibility> {
        let Some(index) = self.last_of(reply) else {
            return Some(Visibility::Seen);
        };
        let (last, journey) = (&self.parts[index], &self.parts[index].journey);
        let left_before = journey
            .dispatched_at
            .is_some_and(|left| left <= written.received_at && left <= written.stamp + CLOCK_SKEW);
        match last.state {
            PartState::Failed(_) | PartState::Cancelled(_) => return Some(Visibility::Failed),
            _ if !left_before || journey.meta_stamp.is_some_and(|stamp| written.stamp < stamp) => {
                return Some(Visibility::OnItsWay);
            }
            PartState::Accepted => {}
            _ => return None,
        }
        // Webhooks can lag unevenly, so the order in which they came says less than their stamps.
        let was_shown = |proof: &Proof| match proof.stamp {
            Some(stamp) => stamp <= written.stamp + SIGNAL_RACE,
            None => proof.at <= written.received_at + SIGNAL_RACE,
        };
        if [journey.delivered, journey.read].iter().flatten().any(was_shown) {
            return Some(Visibility::Seen);
        } else if journey.delivered.is_some() || journey.read.is_some_and(|it| it.stamp.is_none()) {
            return Some(Visibility::OnItsWay);
        }
        // The two clocks can differ, so the message must be that much later on both.
        let written_at = written.stamp.min(written.received_at);
        if journey.accepted_at.is_some_and(|accepted| accepted + LONGEST_TRIP <= written_at) {
            return Some(Visibility::Seen);
        }
        // Expect a signal for this part only if the part before it got that kind of signal.
        let before = self.parts[..index]
            .iter()
            .rfind(|part| part.state == PartState::Accepted)
            .map(|part| &part.journey);
        let expected = before.is_some_and(|before| {
            before.delivered.is_some() || before.echoed_at.is_some() && journey.echoed_at.is_none()
        });
        (!expected).then_some(Visibility::Seen)
    }

    /// [`Lane::visibility`] where the screen reports what it has shown, so that only a receipt counts.
    pub fn reported_visibility(&self, reply: &ReplyId, written: MessageTimes) -> Visibility {
        let last = self.last_of(reply).map(|index| &self.parts[index]);
        let is_unreported = last.is_some_and(|part| part.journey.on_screen().is_none());
        match self.visibility(reply, written) {
            Some(Visibility::Failed) => Visibility::Failed,
            Some(visibility) if !is_unreported => visibility,
            _ => Visibility::OnItsWay,
        }
    }

    /// The index of the reply's last part, apart from pictures that it went without.
    fn last_of(&self, reply: &ReplyId) -> Option<usize> {
        let was_left_out = |part: &Part| {
            matches!(part.state, PartState::Failed(_)) && part.fatal_failure().is_none()
        };
        self.parts.iter().rposition(|part| part.reply == *reply && !was_left_out(part))
    }

    /// The ids by which a customer can quote the reply. Empty once the reply is no longer recent.
    pub fn message_ids<'a>(&'a self, reply: &'a ReplyId) -> impl Iterator<Item = &'a String> {
        let parts = self.parts.iter().filter(move |part| part.reply == *reply);
        parts.flat_map(|part| &part.journey.message_ids)
    }

    /// Whether the reply failed on a picture, so that words alone might still get through.
    pub fn lost_its_media(&self, reply: &ReplyId) -> bool {
        let lost = |part: &Part| {
            part.reply == *reply
                && part.fatal_failure().is_some()
                && !part.message.media_needs().is_empty()
        };
        self.parts.iter().any(lost)
    }
}
