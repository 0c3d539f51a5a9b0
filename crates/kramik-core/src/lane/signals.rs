//! Matches echoes and receipts to parts.
//!
//! A signal can come before the answer that carries the message's id. Such a signal is held, and
//! matched once the open attempt has its verdict.

use std::time::Duration;

use super::part::TAG_PREFIX;
use super::{Cancellation, Lane, Notice, Part, PartState, Proof, WaitReason, Wake, release};
use crate::account::{Account, Refusal, SignalLevel};
use crate::channel::ChannelSpec;
use crate::event::{Echo, Receipt, ReceiptKind, Signal};
use crate::message::{Author, Content};
use crate::send::Failure;
use crate::{PartSeq, Timestamp};

const MOST_HELD: usize = 64;
const MOST_FOREIGN_MESSAGES: usize = 8;
/// How long a signal waits for the message id that would tell whose it is: an untagged echo for the
/// send's answer, and a receipt for its echo.
const WAIT_FOR_ID: Duration = Duration::from_secs(2);
/// How long after a send a further echo without text is taken to belong to it.
const EXTRA_ECHO_WINDOW: Duration = Duration::from_secs(15);
/// How far Meta's clock is assumed to be from ours, at most.
pub(super) const CLOCK_SKEW: Duration = Duration::from_secs(5);

impl Lane {
    pub(super) fn on_signal(&mut self, now: Timestamp, account: &mut Account, signal: Signal) {
        match &signal {
            Signal::Echo(_) => {
                account.signals.saw_echo(now);
                self.state.ceiling = self.state.ceiling.max(SignalLevel::Echoes);
            }
            Signal::Receipt(receipt) => {
                account.signals.saw_receipt(now, receipt.kind != ReceiptKind::Read);
                account.end_refusals(Refusal::InStatus);
                self.state.ceiling = SignalLevel::Receipts;
            }
            Signal::Failed { .. } => self.pause_if_blamed(now, account, &signal),
        }
        if !self.apply(now, now, account, &signal) && self.state.held.len() < MOST_HELD {
            self.state.held.push((now, signal));
        }
    }

    /// Records that somebody else sent the echoed message.
    pub(crate) fn note_foreign_message(&mut self, echo: &Echo) {
        let messages = &mut self.state.foreign_messages;
        messages.push((echo.message_id.clone(), echo.stamp));
        messages.drain(..messages.len().saturating_sub(MOST_FOREIGN_MESSAGES));
    }

    /// A held echo that turns out to be a person's must not undo the hand-back that came after it.
    pub(crate) fn note_hand_back(&mut self) {
        let id = |(_, signal): &(Timestamp, Signal)| match signal {
            Signal::Echo(echo) => Some((echo.message_id.clone(), PartSeq(self.state.next_seq))),
            _ => None,
        };
        self.state.held_at_hand_back = self.state.held.iter().filter_map(id).collect();
    }

    /// Matches the held signals that can now be matched. Returns when to try again.
    pub(crate) fn replay_held(&mut self, now: Timestamp, account: &mut Account) -> Wake {
        // An echo can explain a receipt that was held before it, so repeat until no signal matches.
        loop {
            let before = self.state.held.len();
            for _ in 0..before {
                let (came, signal) = self.state.held.remove(0);
                if !self.apply(now, came, account, &signal) {
                    self.state.held.push((came, signal));
                }
            }
            if self.state.held.len() == before {
                break;
            }
        }
        let ends = self.state.held.iter().map(|(came, _)| *came + WAIT_FOR_ID);
        let next = ends.filter(|&at| now < at).min();
        next.map(|at| (at, WaitReason::Proof))
    }

    /// Returns false if the signal may belong to the open attempt, and must be held and replayed.
    fn apply(
        &mut self,
        now: Timestamp,
        came: Timestamp,
        account: &mut Account,
        signal: &Signal,
    ) -> bool {
        match signal {
            _ if self.is_of_replaced_attempt(signal) => true,
            Signal::Echo(echo) => self.apply_echo(now, came, account, echo),
            Signal::Receipt(receipt) => self.apply_receipt(now, came, account, receipt),
            Signal::Failed { message_id, code, reason, remedy } => {
                let Some(index) = self.index_of_id(message_id) else {
                    return self.open_attempt().is_none();
                };
                let failure = Failure { code: Some(*code), ..Failure::new(reason) };
                self.on_late_failure(now, account, index, failure, *remedy);
                true
            }
        }
    }

    fn apply_echo(
        &mut self,
        now: Timestamp,
        came: Timestamp,
        account: &mut Account,
        echo: &Echo,
    ) -> bool {
        let our_tag = echo.tag.as_deref().filter(|tag| tag.starts_with(TAG_PREFIX));
        let tagged = our_tag.and_then(|tag| self.parts.iter().rposition(|part| part.tag() == tag));
        if let Some(index) = tagged.or_else(|| self.index_of_id(&echo.message_id)) {
            self.record_echo(now, came, account, index, echo);
            return true;
        }
        if our_tag.is_some() {
            return true;
        }
        if let Some(index) = self.open_attempt() {
            let part = &self.parts[index];
            let (is_in_flight, is_alike) =
                (part.state == PartState::InFlight, resembles(&account.spec, part, echo));
            // Until the call has ended, its answer may still show that the echo's id is ours.
            if is_in_flight && (now < came + WAIT_FOR_ID || !is_alike) {
                return false;
            }
            if is_alike {
                self.record_echo(now, came, account, index, echo);
                return true;
            }
        }
        // Some answers lack an id, one album can echo several times, and a part that was given up
        // as unknown can turn out to have arrived.
        let explains = |part: &Part| {
            let recent =
                part.journey.dispatched_at.is_some_and(|at| came.since(at) < EXTRA_ECHO_WINDOW);
            let unmatched = part.journey.message_ids.is_empty() || part.retries.blind_resends > 0;
            let is_extra = recent && echo.text.is_none() && account.spec.echo_is_a_copy;
            resembles(&account.spec, part, echo) && (unmatched || is_extra)
        };
        match self.parts.iter().rposition(explains) {
            Some(index) if self.parts[index].journey.message_ids.is_empty() => {
                self.record_echo(now, came, account, index, echo);
            }
            Some(index) => self.add_message_id(index, echo),
            // WhatsApp's `sent` status does not say whether a person or another tool sent the
            // message.
            None if !account.spec.echo_is_a_copy => self.note_foreign_message(echo),
            None => self.on_foreign_echo(echo),
        }
        true
    }

    fn on_foreign_echo(&mut self, echo: &Echo) {
        self.note_foreign_message(echo);
        let held = self.state.held_at_hand_back.iter().find(|(id, _)| *id == echo.message_id);
        let Some(&(_, first_after_hand_back)) = held else {
            return self.notices.push(Notice::ForeignEcho(echo.clone()));
        };
        // The person has come and gone, so all that is left to do is to drop what they interrupted.
        let interrupted = self.parts.iter().filter(|part| {
            part.seq < first_after_hand_back && part.author == Author::Bot && part.is_open()
        });
        for reply in interrupted.map(|part| part.reply.clone()).collect::<Vec<_>>() {
            let reason = Failure::new("a person took over the conversation");
            self.cancel(&Cancellation::Reply(reply), &reason);
        }
    }

    fn record_echo(
        &mut self,
        now: Timestamp,
        came: Timestamp,
        account: &mut Account,
        index: usize,
        echo: &Echo,
    ) {
        self.add_message_id(index, echo);
        let journey = &mut self.edit(index).journey;
        if journey.echoed_at.is_none() {
            journey.echoed_at = Some(came);
            account.signals.note_echo_lag(came, journey.dispatched_at.unwrap_or(came));
        }
        journey.meta_stamp = journey.meta_stamp.max(Some(echo.stamp));
        self.note_inversions(index);
        // Even a part that was given up or queued again is known by now to have arrived.
        let part = &self.parts[index];
        if part.state != PartState::Accepted && part.journey.accepted_at.is_none() {
            self.accept(now, account, index);
        }
        for kind in [ReceiptKind::Delivered, ReceiptKind::Read] {
            self.cover_echoed_parts(Proof { at: now, inferred: false, stamp: None }, kind);
        }
    }

    fn add_message_id(&mut self, index: usize, echo: &Echo) {
        let part = &self.parts[index];
        if part.has_id(&echo.message_id) {
            return;
        }
        if part.retries.blind_resends > 0 && !part.journey.message_ids.is_empty() {
            self.notices.push(Notice::Doubled(part.seq));
        }
        self.edit(index).journey.message_ids.push(echo.message_id.clone());
    }

    fn apply_receipt(
        &mut self,
        now: Timestamp,
        came: Timestamp,
        account: &mut Account,
        receipt: &Receipt,
    ) -> bool {
        let proof = Proof { at: came, inferred: false, stamp: receipt.stamp };
        if receipt.message_ids.is_empty() {
            return receipt
                .watermark
                .is_none_or(|watermark| self.apply_watermark(proof, receipt.kind, watermark));
        }
        if let [id] = &receipt.message_ids[..]
            && let Some(index) =
                self.open_attempt().filter(|&index| self.is_only_candidate(index, id, receipt))
            && self.has_waited_for_echo(now, came, account, index)
        {
            self.edit(index).journey.message_ids.push(id.clone());
            self.accept(now, account, index);
        }
        let named: Vec<_> =
            receipt.message_ids.iter().filter_map(|id| self.index_of_id(id)).collect();
        // Where ids are given, the watermark is trusted no further than they go: a repeated receipt
        // with a fresh watermark must not vouch for a photo that was sent since.
        for index in 0..named.iter().max().map_or(0, |last| last + 1) {
            let covered = self.parts[index]
                .journey
                .meta_stamp
                .is_some_and(|stamp| Some(stamp) <= receipt.watermark);
            if covered || named.contains(&index) {
                self.overrule_late_failure(index);
                self.prove(index, receipt.kind, proof);
            }
        }
        self.state.named_watermark = self.state.named_watermark.max(receipt.watermark);
        named.len() == receipt.message_ids.len() || self.open_attempt().is_none()
    }

    /// A receipt can overtake the echo that would show it to be for a person's message. So it proves
    /// an unknown part only after a wait, which ends early if the part would be sent again.
    fn has_waited_for_echo(
        &self,
        now: Timestamp,
        came: Timestamp,
        account: &Account,
        index: usize,
    ) -> bool {
        let PartState::Unknown { since, .. } = self.parts[index].state else { return false };
        now >= (came + WAIT_FOR_ID).min(since + account.signals.proof_wait(now))
    }

    /// Whether a receipt for an id that we do not know can only be for this part, whose call ended
    /// with no verdict.
    fn is_only_candidate(&self, index: usize, id: &str, receipt: &Receipt) -> bool {
        let part = &self.parts[index];
        let has_unknown_ids = |earlier: &Part| {
            let sent = earlier.retries.attempts > 0;
            sent && (earlier.journey.message_ids.is_empty()
                || earlier.retries.blind_resends > 0
                || earlier.message.media_needs().len() > 1)
        };
        let echoed_as_another = |(_, signal): &(Timestamp, Signal)| matches!(signal, Signal::Echo(echo) if echo.message_id == id);
        matches!(part.state, PartState::Unknown { .. })
            && self.index_of_id(id).is_none()
            && !self.state.foreign_messages.iter().any(|(foreign, _)| foreign == id)
            && receipt
                .watermark
                .is_none_or(|watermark| part.earliest_copy() <= watermark + CLOCK_SKEW)
            && !self.parts[..index].iter().any(has_unknown_ids)
            && !self.state.held.iter().any(echoed_as_another)
    }

    fn apply_watermark(&mut self, proof: Proof, kind: ReceiptKind, watermark: Timestamp) -> bool {
        if Some(watermark) <= *self.watermark(kind) {
            return true;
        }
        let earlier = self.watermark(kind).replace(watermark);
        let is_repeat =
            kind == ReceiptKind::Delivered && Some(watermark) <= self.state.named_watermark;
        let newly_covers =
            |&(_, stamp): &(_, Timestamp)| earlier < Some(stamp) && stamp <= watermark;
        let is_for_foreign_message = self.state.foreign_messages.iter().any(newly_covers);
        if self.cover_echoed_parts(proof, kind) || is_repeat || is_for_foreign_message {
            return true;
        }
        if !self.infer_from_watermark(proof, kind, watermark) && self.open_attempt().is_some() {
            // Put the old watermark back, so that this one still counts as new when it is replayed.
            *self.watermark(kind) = earlier;
            return false;
        }
        true
    }

    /// Marks the parts whose echo is stamped at or before the watermark. Both times are on Meta's
    /// clock, so this is proof. Returns whether any part was marked.
    fn cover_echoed_parts(&mut self, proof: Proof, kind: ReceiptKind) -> bool {
        let Some(watermark) = *self.watermark(kind) else { return false };
        let mut covered = false;
        for index in 0..self.parts.len() {
            let journey = &mut self.parts[index].journey;
            if journey.meta_stamp.is_some_and(|stamp| stamp <= watermark)
                && journey.proof(kind).is_none()
            {
                self.prove(index, kind, proof);
                covered = true;
            }
        }
        covered
    }

    /// With no echo to compare, a new watermark is taken to be for the oldest part that lacks one.
    fn infer_from_watermark(
        &mut self,
        proof: Proof,
        kind: ReceiptKind,
        watermark: Timestamp,
    ) -> bool {
        for index in 0..self.parts.len() {
            let part = &mut self.parts[index];
            let unproven = part.journey.meta_stamp.is_none() && part.journey.proof(kind).is_none();
            if part.state != PartState::Accepted || !unproven {
                continue;
            }
            if part.journey.dispatched_at.is_some_and(|left| watermark + CLOCK_SKEW < left) {
                return true;
            }
            // A part that is long overdue lost its own receipt. Letting it use up this one would
            // leave every later part one receipt behind.
            let overdue = release::deadline(part) <= watermark;
            self.prove(index, kind, Proof { inferred: true, ..proof });
            if !overdue {
                return true;
            }
        }
        false
    }

    fn prove(&mut self, index: usize, kind: ReceiptKind, proof: Proof) {
        let first = self.parts[index].journey.on_screen().is_none();
        let (seq, is_new) =
            (self.parts[index].seq, self.parts[index].journey.proof(kind).is_none());
        if is_new {
            *self.edit(index).journey.proof(kind) = Some(proof);
        }
        self.notices.extend(first.then_some(Notice::OnScreen(seq)));
        self.notices.extend((is_new && kind == ReceiptKind::Read).then_some(Notice::Read(seq)));
    }

    fn watermark(&mut self, kind: ReceiptKind) -> &mut Option<Timestamp> {
        match kind {
            ReceiptKind::Delivered => &mut self.state.delivered_watermark,
            ReceiptKind::Read => &mut self.state.read_watermark,
        }
    }

    pub(super) fn index_of_id(&self, message_id: &str) -> Option<usize> {
        self.parts.iter().rposition(|part| part.has_id(message_id))
    }

    fn open_attempt(&self) -> Option<usize> {
        self.head().filter(|&index| self.parts[index].awaits_verdict())
    }
}

/// Whether an echo without our tag could be of this part, going by content and time.
fn resembles(spec: &ChannelSpec, part: &Part, echo: &Echo) -> bool {
    let looks_alike = match &part.message.content {
        // Instagram echoes an empty card of its own, which has no text just as our cards have none.
        _ if echo.is_blank => false,
        _ if spec.echo_is_a_copy => {
            part.message.plain_text().map(str::trim) == echo.text.as_deref().map(str::trim)
        }
        Content::Verbatim(call) => call.own_tag.is_some() && call.own_tag == echo.tag,
        _ => false,
    };
    part.retries.attempts > 0 && part.earliest_copy() <= echo.stamp + CLOCK_SKEW && looks_alike
}
