//! Once Meta has a copy of a message, another may be sent only if Kramik had no way to know.

use std::time::Duration;

use kramik_bench::Sent;
use kramik_core::lane::PartState;
use kramik_sim::{Bubble, WebhookKind};

use super::chat::{Chat, Intended, decided_at};
use super::{Broken, Verdict};

const PROOF_WAIT: Duration = Duration::from_secs(10);

pub fn nothing_doubled(chat: &Chat) -> Verdict {
    for (index, message) in chat.messages.iter().enumerate() {
        // The Conversations API lists all pictures alike, so it cannot tell this one from an
        // earlier one that was given up with its id unknown.
        let is_picture = |message: &Intended| message.label.starts_with('[');
        let was_given_up = |it: &Intended| {
            matches!(it.stored, Some(PartState::Failed(_) | PartState::Cancelled(_)))
        };
        let listing_is_proof = !(is_picture(message)
            && chat.messages[..index].iter().any(|it| is_picture(it) && was_given_up(it)));
        for (_, copy) in &message.copies {
            let own = message.call_of(copy);
            for again in &message.calls[own + 1..] {
                if let Some(why) =
                    why_needless(chat, copy, message.calls[own], again, listing_is_proof)
                {
                    let what = format_args!("{:?} was sent again {why}", message.label);
                    return chat.broken(Broken::Doubled, what);
                }
            }
        }
    }
    Ok(())
}

/// `first` is the call that made `copy`.
fn why_needless(
    chat: &Chat,
    copy: &Bubble,
    first: &Sent,
    again: &Sent,
    listing_is_proof: bool,
) -> Option<&'static str> {
    let (id, decided_at) = (&copy.message_id, decided_at(again));
    // Unlike an echo, an answer is not in the inbox, so a node that stops can take it along.
    let is_remembered = |at| at <= decided_at && !chat.lost_memory(first.at, decided_at);
    if again.at < first.at + PROOF_WAIT {
        Some("before the wait for proof was over")
    } else if chat.signal(WebhookKind::Echo, id).is_some_and(|echo| echo.read_by < decided_at) {
        Some("after its echo")
    } else if first.result.is_ok() && is_remembered(first.ended_at) {
        Some("after Meta had accepted it")
    } else if listing_is_proof
        && chat.world.log().listed.iter().any(|(listed, at)| listed == id && is_remembered(*at))
    {
        Some("after the Conversations API had listed it")
    } else {
        None
    }
}
