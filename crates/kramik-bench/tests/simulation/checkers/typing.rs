//! The typing indicator goes off soon after there is nothing left to wait for.

use std::time::Duration;

use kramik_bench::{Answerer, World};
use kramik_core::Timestamp;
use kramik_core::event::Event;
use kramik_core::inbox::Entry;
use kramik_sim::WebhookKind;

use super::chat::{Chat, has_unknown_outcome};
use super::{Broken, Verdict};

/// Time for a `typing_off` to be paced, sent and shown.
const GRACE: Duration = Duration::from_secs(3);
/// Time for a new node to wait for proof of a stored attempt, and then to look it up.
const RECOVERY: Duration = Duration::from_secs(15);
const SAME_ANSWER: Duration = Duration::from_secs(5);

pub fn typing_goes_off(chat: &Chat) -> Verdict {
    let log = chat.world.log();
    let (Some(&Some(off_at)), Some(on_at)) =
        (log.typing_off_at.get(&chat.customer), chat.world.screen(chat.customer).typing_lit_at)
    else {
        return Ok(());
    };
    let on_at = Timestamp::from_millis(on_at);
    // The indicator is not stored, so one that is interrupted is left to lapse.
    let interrupts = |&(from, to): &(Timestamp, Timestamp)| {
        let recovery = if chat.lost_memory(from, from) { RECOVERY } else { GRACE };
        on_at <= to + recovery && from <= off_at
    };
    match finished_at(chat) {
        Some(at) if at + GRACE < off_at && !log.disruptions.iter().any(interrupts) => {
            let what = format_args!("typing stayed on for {:?} too long", off_at.since(at));
            chat.broken(Broken::TypingLeftOn, what)
        }
        _ => Ok(()),
    }
}

/// When nothing more was to come. `None` if the last call got neither an answer nor an echo, since
/// the wait for proof can then outlast the indicator.
fn finished_at(chat: &Chat) -> Option<Timestamp> {
    let (world, log) = (chat.world, chat.world.log());
    // The conversation reads a reply at once, or at the latest when the disruptions have ended.
    let read_by = |at| log.disruptions.iter().map(|it| it.1).fold(at, Timestamp::max);
    let mut replied_at = Timestamp::default();
    let (mut finished_at, mut bot_times_out_at, mut unanswered) = (Timestamp::default(), None, 0);
    for entry in world.inbox(chat.customer) {
        let mut ready_at = entry.received_at;
        match &entry.entry {
            Entry::Event { event: Event::Message(message), .. } => {
                let reply = message.id.as_ref().and_then(|id| world.scripted_reply(id));
                ready_at = ready_at + reply.map(|reply| reply.thinking).unwrap_or_default();
                bot_times_out_at = Some(entry.received_at + World::TYPING_TIMEOUT)
                    .filter(|_| world.answerer() == Answerer::ExternalBot);
                unanswered += 1;
            }
            Entry::Reply { .. } => {
                // Nothing tells which of two waiting messages a reply is for, or whether a reply
                // that closely follows another is more of the same answer.
                let may_be_for_another =
                    unanswered > 1 || entry.received_at.since(replied_at) <= SAME_ANSWER;
                bot_times_out_at = bot_times_out_at.filter(|_| may_be_for_another);
                (unanswered, replied_at) =
                    (if may_be_for_another { unanswered } else { 0 }, read_by(entry.received_at));
            }
            Entry::Event { .. } => continue,
            _ => {}
        }
        finished_at = finished_at.max(ready_at);
    }
    let mut ends = Vec::from_iter(bot_times_out_at);
    ends.extend(
        chat.takeovers().map(|seq| world.inbox(chat.customer)[seq as usize - 1].received_at),
    );
    ends.extend(chat.messages.iter().filter_map(|it| Some(it.caller.as_ref()?.ended_at)));
    ends.extend(
        world.screen(chat.customer).received().map(|it| Timestamp::from_millis(it.shown_at)),
    );
    if let Some(last) = chat.messages.iter().rfind(|message| !message.calls.is_empty()) {
        let call = last.calls.last()?;
        let mut copies = last.copies.iter();
        let echo = copies.find_map(|(_, copy)| chat.signal(WebhookKind::Echo, &copy.message_id));
        let is_answered = !has_unknown_outcome(call) && !chat.lost_memory(call.at, world.now());
        ends.push(if is_answered { call.ended_at } else { echo?.read_by });
    }
    // Each reply gives the bot its time anew.
    ends.extend(bot_times_out_at.map(|_| replied_at + World::TYPING_TIMEOUT + GRACE));
    Some(ends.into_iter().fold(finished_at, Timestamp::max))
}
