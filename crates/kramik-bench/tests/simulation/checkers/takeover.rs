//! Once a take-over is stored as read, no call leaves for the responder's earlier messages. The
//! exception is a message that WhatsApp had accepted, and then failed in a way that a retry mends.

use kramik_bench::Answerer;
use kramik_core::Channel;
use kramik_core::event::{Event, Signal};
use kramik_core::inbox::{Entry, InboxEntry};

use super::chat::Chat;
use super::{Broken, Verdict};

pub fn responder_falls_silent(chat: &Chat) -> Verdict {
    // Instagram's echoes do not name their sender, so one whose id a part has adopted looks like ours.
    if chat.world.channel() == Channel::Instagram && chat.has_lookalike_receipt() {
        return Ok(());
    }
    for takeover in chat.takeovers().filter(|&it| !may_be_no_person(chat, it)) {
        for (index, message) in chat.messages.iter().enumerate() {
            // A caption that goes without its failed photo is a retry of that message.
            let replaced = chat.messages[..index].last().filter(|it| it.was_replaced);
            let calls = [replaced.map_or(&[][..], |it| &it.calls), &message.calls].concat();
            let before = calls.partition_point(|call| call.stored_cursor < takeover);
            let was_accepted = calls[..before].last().is_some_and(|it| it.result.is_ok());
            let is_earlier = message.is_responders && message.entry < takeover;
            if is_earlier && before < calls.len() && !was_accepted {
                let what = format_args!("{:?} left after entry {takeover}", message.label);
                return chat.broken(Broken::TalkedOver, what);
            }
        }
    }
    Ok(())
}

/// The script takes every foreign echo for a person. For an outside bot, one may be Meta's instant
/// reply, or on Instagram, whose echoes name no sender, a message that the bot sent past Kramik.
fn may_be_no_person(chat: &Chat, takeover: i64) -> bool {
    let inbox = chat.world.inbox(chat.customer);
    let Entry::Event { event: Event::Signal(Signal::Echo(echo)), .. } =
        &inbox[takeover as usize - 1].entry
    else {
        return false;
    };
    let is_instant = |it: &InboxEntry| matches!(it.entry, Entry::Event { event: Event::Message(_), stamp } if (0..=2000).contains(&(echo.stamp.millis() - stamp.millis())));
    chat.world.answerer() == Answerer::ExternalBot
        && (chat.world.channel() == Channel::Instagram || inbox.iter().any(is_instant))
}
