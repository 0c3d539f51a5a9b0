//! A caller that waits for Meta's answer will retry if it gets none. So nothing may be sent for it
//! once it has gone, and what it is told must be true.

use kramik_bench::CallerEnding;
use kramik_core::lane::PartState;
use kramik_sim::WebhookKind;

use super::chat::{Chat, Intended, WaitingCaller, decided_at};
use super::{Broken, Verdict};

pub fn callers_are_not_misled(chat: &Chat) -> Verdict {
    for message in &chat.messages {
        if let Some(fault) = message.caller.as_ref().and_then(|caller| fault(chat, message, caller))
        {
            return chat.broken(Broken::CallerMisled, format_args!("{:?} {fault}", message.label));
        }
    }
    Ok(())
}

fn fault(chat: &Chat, message: &Intended, caller: &WaitingCaller) -> Option<&'static str> {
    let gone_at = caller.ended_at.min(caller.deadline);
    let any_call_failed =
        message.calls.iter().any(|call| match &call.result {
            Ok(id) => id.as_ref().is_some_and(|id| chat.signal(WebhookKind::Failed, id).is_some()),
            Err(_) => true,
        }) || chat.world.log().failed_uploads.iter().any(|&at| at <= caller.ended_at);
    match caller.ending {
        _ if message.calls.iter().any(|call| gone_at < decided_at(call)) => {
            Some("left after its caller had gone")
        }
        CallerEnding::Told(PartState::Accepted)
            if message.copies.is_empty()
                && message.calls.iter().all(|it| it.result.is_err())
                && !chat.has_lookalike_receipt() =>
        {
            Some("was reported as accepted, and Meta never had it")
        }
        CallerEnding::Told(PartState::Cancelled(_)) if !message.copies.is_empty() => {
            Some("was reported as never sent, and appeared")
        }
        CallerEnding::Told(PartState::Failed(_) | PartState::Cancelled(_))
            if caller.ended_at < caller.deadline
                && !any_call_failed
                && !chat.was_taken_over(message) =>
        {
            Some("was given up early, though no call had failed")
        }
        _ => None,
    }
}
