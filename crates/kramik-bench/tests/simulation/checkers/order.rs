//! Calls always leave in order. Of two messages in a row, the earlier must also appear first if:
//!
//! 1. The channel has delivery receipts, and the earlier message's came within its deadline: 10 s
//!    from its call, and 5 s from its echo where an echo means that Meta has finished with it.
//! 2. The conversation had not stopped waiting for receipts. It may stop when a message misses its
//!    deadline, and must start again at the first receipt after the next message has left.
//! 3. The account had not stopped either, which it may after five sends in a row with no receipt.
//! 4. The earlier message had not been reported to its waiting caller as failed.
//! 5. No watermark for a message from Meta's own inbox could pass for the earlier message's.

use std::ops::AddAssign;
use std::time::Duration;

use kramik_bench::{CallerEnding, Received, Sent};
use kramik_core::lane::PartState;
use kramik_core::{Channel, Timestamp};
use kramik_sim::{Bubble, WebhookKind};

use super::chat::{Chat, Intended, decided_at, has_unknown_outcome};
use super::{Broken, Verdict};

const DEADLINE_AFTER_CALL: Duration = Duration::from_secs(10);
const DEADLINE_AFTER_ECHO: Duration = Duration::from_secs(5);
const SENDS_BEFORE_ACCOUNT_STOPS: usize = 5;

/// Counts pairs of messages in a row that both appeared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pairs {
    pub all: u64,
    /// Those whose order was promised, and so was checked.
    pub judged: u64,
}

impl AddAssign for Pairs {
    fn add_assign(&mut self, more: Self) {
        self.all += more.all;
        self.judged += more.judged;
    }
}

pub fn calls_leave_in_order(chat: &Chat) -> Verdict {
    // A call that Meta refused has no place in the order, and a retry of an earlier one may follow.
    let calls = chat.messages.iter().flat_map(|message| &message.calls);
    if calls.filter(|call| was_not_refused(call)).is_sorted_by_key(|call| call.at) {
        return Ok(());
    }
    chat.broken(Broken::OutOfOrder, "the calls left out of order")
}

pub fn messages_appear_in_order(chat: &Chat) -> Verdict<Pairs> {
    let sent: Vec<_> = chat.messages.iter().filter(|message| may_be_with_meta(message)).collect();
    let mut pairs = Pairs::default();
    for (index, pair) in sent.windows(2).enumerate() {
        let (earlier, later) = (pair[0], pair[1]);
        let (Some((earlier_place, _)), Some((later_place, _))) =
            (earlier.copies.first(), later.copies.first())
        else {
            continue;
        };
        pairs.all += 1;
        let is_promised = chat.world.channel().spec().has_delivery_receipts
            && got_receipt_in_time(chat, earlier)
            && conversation_waits(chat, &sent[..=index])
            && account_waits(chat, earlier, later)
            && !was_reported_failed(earlier)
            && !has_misleading_watermark(chat, earlier);
        pairs.judged += u64::from(is_promised);
        if is_promised && later_place < earlier_place {
            let what = format_args!("{:?} overtook {:?}", later.label, earlier.label);
            return chat.broken(Broken::OutOfOrder, what);
        }
    }
    Ok(pairs)
}

fn may_be_with_meta(message: &Intended) -> bool {
    message.calls.iter().any(|call| was_not_refused(call))
}

fn was_not_refused(call: &Sent) -> bool {
    call.result.is_ok() || has_unknown_outcome(call)
}

fn is_receipt(webhook: &Received) -> bool {
    matches!(webhook.kind, WebhookKind::Delivery | WebhookKind::Read)
}

fn last_call<'a>(message: &Intended<'a>) -> &'a Sent {
    message.calls.iter().rfind(|call| was_not_refused(call)).expect("the message may be with Meta")
}

/// A receipt for any copy will do, since any copy puts the message on screen.
fn got_receipt_in_time(chat: &Chat, message: &Intended) -> bool {
    let signals = |kind| {
        message.copies.iter().filter_map(move |(_, copy)| chat.signal(kind, &copy.message_id))
    };
    let echoes = signals(WebhookKind::Echo).filter(|_| chat.world.channel().spec().echo_is_a_copy);
    let deadline = echoes
        .map(|echo| echo.stored_at + DEADLINE_AFTER_ECHO)
        .fold(decided_at(last_call(message)) + DEADLINE_AFTER_CALL, Timestamp::min);
    signals(WebhookKind::Delivery).chain(signals(WebhookKind::Read)).any(|it| it.read_by < deadline)
}

/// Whether the conversation had to be waiting for receipts when the last of `sent` left.
fn conversation_waits(chat: &Chat, sent: &[&Intended]) -> bool {
    let Some(missed) = sent.iter().rposition(|message| !got_receipt_in_time(chat, message)) else {
        return true;
    };
    let (stopped_by, left_at) =
        (last_call(sent[missed + 1]).at, last_call(sent[sent.len() - 1]).at);
    let mut receipts = chat.webhooks.iter().filter(|webhook| is_receipt(webhook));
    receipts.any(|receipt| stopped_by < receipt.stored_at && receipt.read_by < left_at)
}

/// Counts the account's sends since its last receipt that can have missed their deadlines by the
/// time that `later` left.
fn account_waits(chat: &Chat, earlier: &Intended, later: &Intended) -> bool {
    let (log, left_at) = (chat.world.log(), last_call(earlier).at);
    let receipts = log.webhooks.iter().filter(|it| is_receipt(it) && it.read_by < left_at);
    let last_receipt = receipts.map(|receipt| receipt.stored_at).max().unwrap_or_default();
    let overdue = last_receipt..=last_call(later).at - DEADLINE_AFTER_ECHO;
    let missed =
        log.sends.iter().filter(|call| was_not_refused(call) && overdue.contains(&call.at));
    missed.count() < SENDS_BEFORE_ACCOUNT_STOPS
}

/// A watermark names no message. One for a person's message misleads if it covers `earlier` too, if
/// it comes before that message's echo, or if it is lost and the next is taken for it.
fn has_misleading_watermark(chat: &Chat, earlier: &Intended) -> bool {
    let misleads = |theirs: &Bubble| {
        let overtook = |(_, ours): &(_, &Bubble)| {
            ours.timestamp <= theirs.timestamp && theirs.shown_at <= ours.shown_at
        };
        earlier.copies.iter().any(overtook)
            || chat.signal(WebhookKind::Delivery, &theirs.message_id).is_none()
    };
    chat.world.channel() == Channel::Messenger
        && (chat.has_lookalike_receipt() || chat.bubbles_from_metas_inbox().any(misleads))
}

fn was_reported_failed(message: &Intended) -> bool {
    let ending = message.caller.as_ref().map(|caller| caller.ending);
    matches!(ending, Some(CallerEnding::Told(PartState::Failed(_))))
}
