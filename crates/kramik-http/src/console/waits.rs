//! Times each of a customer's messages until its whole answer has arrived.

use std::time::Duration;

use kramik_core::event::Event;
use kramik_core::inbox::Entry;
use kramik_core::lane::{MessageTimes, Part, PartState};
use kramik_core::message::Author;
use kramik_core::{Channel, Timestamp};
use kramik_store::Talk;

/// A message with no reply of its own is answered by the reply to one that followed within this.
const SAME_TURN: Duration = Duration::from_mins(1);

/// The best sign that a message has reached the phone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Receipt,
    Echo,
    /// Only Meta's answer, so the real wait was longer.
    Accepted,
    /// A person answered in Meta's own inbox.
    Inbox,
}

impl Sign {
    pub const ALL: [Self; 4] = [Self::Receipt, Self::Echo, Self::Accepted, Self::Inbox];

    pub fn label(self) -> &'static str {
        match self {
            Self::Receipt => "by receipt",
            Self::Echo => "by echo",
            Self::Accepted => "by Meta's answer alone",
            Self::Inbox => "in Meta's inbox",
        }
    }
}

/// A read receipt waits for the customer, so it counts only on the website, where it has no other.
pub fn arrival(part: &Part, channel: Channel) -> Option<(Timestamp, Sign)> {
    let journey = &part.journey;
    let receipt = journey.delivered.or(journey.read.filter(|_| channel == Channel::Website));
    let sign = |at: Option<Timestamp>, sign| Some((at?, sign));
    sign(receipt.map(|it| it.at), Sign::Receipt)
        .or(sign(journey.echoed_at, Sign::Echo))
        .or(sign(journey.accepted_at, Sign::Accepted))
        .filter(|_| part.state == PartState::Accepted)
}

pub struct Wait {
    pub channel: Channel,
    pub whole: Duration,
    /// From the webhook until the last message of the answer left.
    pub ours: Duration,
    pub sign: Sign,
}

/// The parts in runs that each answer one message, or nobody.
pub fn answers(parts: &[Part]) -> Vec<&[Part]> {
    let continues = |part: &Part| part.journey.turn.as_ref().is_some_and(|it| it.is_continued);
    parts.chunk_by(|one, next| one.reply == next.reply || continues(next)).collect()
}

fn question(answer: &[Part]) -> Option<MessageTimes> {
    Some(answer[0].journey.turn.as_ref()?.written)
}

/// One for each of the customer's messages. `None` for one that has had no answer.
pub fn waits(talk: &Talk, channel: Channel) -> Vec<Option<Wait>> {
    let answers = answers(&talk.parts);
    let wait = |(written, is_parked): (MessageTimes, bool)| {
        let (from, came) = (written.stamp.min(written.received_at), written.received_at);
        let covers = |answer: &&&[Part]| match question(answer) {
            _ if answer[0].queued_at < came => false,
            Some(own) => !is_parked && own.received_at.since(came) <= SAME_TURN,
            None => answer[0].author == Author::Person,
        };
        let answer = answers
            .iter()
            .find(|it| !is_parked && question(it) == Some(written))
            .or_else(|| answers.iter().find(covers));
        let last = answer
            .filter(|it| it.iter().all(|part| !part.is_open()))
            .and_then(|it| it.iter().rev().find_map(|part| Some((part, arrival(part, channel)?))));
        let Some((part, (at, sign))) = last else {
            let by_hand = talk.entries.iter().find(|it| {
                it.received_at > came
                    && matches!(it.entry, Entry::Event { event: Event::Signal(_), .. })
            })?;
            return Some(Wait {
                channel,
                whole: by_hand.received_at.since(from),
                ours: by_hand.received_at.since(came),
                sign: Sign::Inbox,
            });
        };
        Some(Wait {
            channel,
            whole: at.since(from),
            ours: part.journey.dispatched_at?.since(came),
            sign,
        })
    };
    let written = talk.entries.iter().filter_map(|it| match it.entry {
        Entry::Event { event: Event::Message(_), stamp } => Some((
            MessageTimes { stamp, received_at: it.received_at },
            talk.parked.contains(&it.seq),
        )),
        _ => None,
    });
    written.map(wait).collect()
}
