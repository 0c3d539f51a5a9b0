//! Every message appears, or is stored as failed or cancelled for a reason that really occurred.

use kramik_bench::Sent;
use kramik_core::lane::PartState;
use kramik_core::send::SendError;
use kramik_sim::WebhookKind;

use super::chat::{Chat, Intended, has_unknown_outcome};
use super::{Broken, Verdict};

pub fn nothing_invented(chat: &Chat) -> Verdict {
    let mut calls = chat.world.log().sends.iter().filter(|sent| sent.customer == chat.customer);
    match calls.find(|sent| chat.messages.iter().all(|message| message.label != sent.label)) {
        Some(sent) => chat.broken(Broken::Invented, &sent.label),
        None => Ok(()),
    }
}

pub fn nothing_lost(chat: &Chat) -> Verdict {
    for reply in chat.messages.chunk_by(|one, next| one.entry == next.entry) {
        let mut follows_failure = false;
        for message in reply.iter().filter(|message| !message.was_replaced) {
            // A message that was given up counts, even if a late echo then proved it.
            let may_fail = went_unanswered_twice(chat, message) || was_refused(chat, message);
            let is_excused = match message.stored {
                _ if !message.copies.is_empty() => true,
                Some(PartState::Accepted) => {
                    failed_unreported(chat, message)
                        || last_id(message).is_none() && chat.has_lookalike_receipt()
                }
                Some(PartState::Failed(_)) => {
                    may_fail
                        || follows_failure
                        || ends_with_its_caller(message)
                        || chat.was_taken_over(message)
                }
                Some(PartState::Cancelled(_)) => {
                    follows_failure || ends_with_its_caller(message) || chat.was_taken_over(message)
                }
                Some(_) => false,
                None => chat.was_taken_over(message),
            };
            if !is_excused {
                return chat
                    .broken(Broken::Lost, format_args!("{:?} never appeared", message.label));
            }
            follows_failure |= may_fail;
        }
    }
    Ok(())
}

/// A message may be given up as unknown only once it has been sent again.
fn went_unanswered_twice(chat: &Chat, message: &Intended) -> bool {
    let next_calls = message.calls.iter().skip(1).map(|next| next.at).chain([chat.world.now()]);
    let calls = message.calls.iter().zip(next_calls);
    calls
        .filter(|(call, next)| {
            has_unknown_outcome(call) && !met_long_outage(chat, call)
                || chat.lost_memory(call.at, *next)
        })
        .count()
        >= 2
}

/// The call met an outage of all calls, which went on for long enough that no other fault can have
/// kept Kramik from noticing it. Such a call must not count as an attempt.
fn met_long_outage(chat: &Chat, call: &Sent) -> bool {
    const TIME_TO_NOTICE_MS: i64 = 180_000;
    chat.world.log().meta_outages.iter().any(|(start, downtime)| {
        !(downtime.only_messages || downtime.delivers)
            && *start <= call.at
            && call.at.millis() + TIME_TO_NOTICE_MS < downtime.until
    })
}

/// Meta refused the message, or its attachment id and the replacement, or sent a `failed` status.
fn was_refused(chat: &Chat, message: &Intended) -> bool {
    let results = message.calls.iter().map(|call| &call.result);
    let is_final = |result: &Result<_, _>| {
        matches!(result, Err(SendError::Refused(_) | SendError::NotReviewed(_)))
    };
    let refusals = results.filter(|result| matches!(result, Err(SendError::MediaRefused(_))));
    refusals.count() >= 2
        || message.calls.last().is_some_and(|call| is_final(&call.result))
        || last_id(message).is_some_and(|id| chat.signal(WebhookKind::Failed, id).is_some())
}

/// WhatsApp accepted the message and then failed it, and the status that said so was lost.
fn failed_unreported(chat: &Chat, message: &Intended) -> bool {
    last_id(message).is_some_and(|id| chat.signal(WebhookKind::Failed, id).is_none())
}

fn last_id<'a>(message: &Intended<'a>) -> Option<&'a str> {
    message.calls.last()?.result.as_ref().ok()?.as_deref()
}

/// A waiting caller retries for itself. `callers_are_not_misled` checks what it was told.
fn ends_with_its_caller(message: &Intended) -> bool {
    message.caller.is_some()
}
