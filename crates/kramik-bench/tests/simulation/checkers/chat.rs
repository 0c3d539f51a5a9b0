//! Gathers the evidence about one conversation.
//!
//! A message is known by its label, so no two messages to one customer may have the same one.

use std::fmt::{Display, Write};

use kramik_bench::{Answerer, CallerEnding, Customer, Received, Sent, World, label};
use kramik_core::Timestamp;
use kramik_core::event::Event;
use kramik_core::inbox::{Entry, InboxEntry};
use kramik_core::lane::PartState;
use kramik_core::message::{Caller, Content, Message};
use kramik_core::send::SendError;
use kramik_sim::{Author, Bubble, WebhookKind};

use super::{Broken, Verdict};

pub struct Chat<'a> {
    pub world: &'a World,
    pub customer: Customer,
    /// The label of each received bubble, in the order in which they appeared.
    pub shown: Vec<String>,
    /// Every message that was meant for the customer, in the order of the inbox entries that
    /// caused them.
    pub messages: Vec<Intended<'a>>,
    pub webhooks: Vec<&'a Received>,
}

pub struct Intended<'a> {
    pub label: String,
    /// The inbox entry that submitted its reply, or that the reply answers.
    pub entry: i64,
    /// Whether it is from whatever answers the account, which a person's take-over silences.
    pub is_responders: bool,
    /// The messages after it stand in for it.
    pub was_replaced: bool,
    pub caller: Option<WaitingCaller<'a>>,
    pub calls: Vec<&'a Sent>,
    /// Its bubbles, each with its place on the screen.
    pub copies: Vec<(usize, &'a Bubble)>,
    /// What the conversation claims became of it.
    pub stored: Option<&'a PartState>,
}

#[derive(Clone, Copy)]
pub struct WaitingCaller<'a> {
    /// The message may not leave after this.
    pub deadline: Timestamp,
    pub ended_at: Timestamp,
    pub ending: &'a CallerEnding,
}

impl<'a> Chat<'a> {
    pub fn read(world: &'a World, customer: Customer) -> Self {
        let webhooks = world.log().webhooks.iter().filter(|it| it.customer == customer).collect();
        let shown = world.shown(customer);
        let mut chat = Self { world, customer, shown, messages: Vec::new(), webhooks };
        for InboxEntry { seq, entry, .. } in world.inbox(customer) {
            match entry {
                Entry::Reply { outgoing, .. } => {
                    for message in &outgoing.messages {
                        let caller = match outgoing.caller {
                            Caller::WaitingUntil(deadline) => {
                                let (at, ending) = &world.log().callers[&outgoing.reply];
                                Some(WaitingCaller { deadline, ended_at: *at, ending })
                            }
                            _ => None,
                        };
                        for intended in chat.trace_with_fallbacks(*seq, message) {
                            let is_responders = world.answerer() == Answerer::ExternalBot
                                && outgoing.author == kramik_core::message::Author::Bot;
                            chat.messages.push(Intended { caller, is_responders, ..intended });
                        }
                    }
                }
                Entry::Event { event: Event::Message(message), .. }
                    if world.answerer() == Answerer::Script =>
                {
                    let reply = message.id.as_ref().and_then(|id| world.scripted_reply(id));
                    for message in reply.iter().flat_map(|reply| world.messages_of(reply)) {
                        chat.messages.extend(chat.trace_with_fallbacks(*seq, &message));
                    }
                }
                _ => {}
            }
        }
        chat
    }

    /// The message, and after it what was sent in its place because Meta refused it: an album's
    /// photos one at a time, or a photo's caption alone.
    fn trace_with_fallbacks(&self, entry: i64, message: &Message) -> Vec<Intended<'a>> {
        let mut traced = vec![self.trace(entry, message)];
        if let Content::Media { kind, sources, caption } = &message.content
            && (self.was_refused_once(&traced[0])
                || sources.len() > 1 && self.any_album_was_refused())
        {
            let single = |source: &_| Content::Media {
                kind: *kind,
                sources: std::slice::from_ref(source).to_vec(),
                caption: None,
            };
            let singles = sources.iter().filter(|_| sources.len() > 1).map(single);
            let fallbacks = singles.chain(caption.clone().map(Content::Text));
            let fallbacks = fallbacks.map(|content| self.trace(entry, &content.into()));
            traced.extend(fallbacks.filter(|it| it.stored.is_some()));
            traced[0].was_replaced = traced.len() > 1;
        }
        traced
    }

    /// The account may then have stopped making albums for everybody.
    fn any_album_was_refused(&self) -> bool {
        let is_refusal =
            |error: &SendError| matches!(error, SendError::Refused(_) | SendError::MediaRefused(_));
        let mut albums = self.world.log().sends.iter().filter(|sent| sent.label.contains("] ["));
        albums.any(|sent| sent.result.as_ref().is_err_and(is_refusal))
    }

    fn was_refused_once(&self, message: &Intended) -> bool {
        message.calls.iter().any(|call| match &call.result {
            Ok(id) => id.as_ref().is_some_and(|id| self.signal(WebhookKind::Failed, id).is_some()),
            Err(error) => matches!(error, SendError::Refused(_) | SendError::MediaRefused(_)),
        })
    }

    fn trace(&self, entry: i64, message: &Message) -> Intended<'a> {
        let (world, label) = (self.world, label(message));
        let is_own = |sent: &&Sent| sent.customer == self.customer && sent.label == label;
        let bubbles = world.screen(self.customer).received().enumerate();
        let part =
            world.parts(self.customer).find(|part| kramik_bench::label(&part.message) == label);
        Intended {
            entry,
            is_responders: true,
            was_replaced: false,
            caller: None,
            calls: world.log().sends.iter().filter(is_own).collect(),
            copies: bubbles.filter(|(place, _)| self.shown[*place] == label).collect(),
            stored: part.map(|part| &part.state),
            label,
        }
    }

    /// The stored webhook of this kind that reports on the message with this id.
    pub fn signal(&self, kind: WebhookKind, message_id: &str) -> Option<&'a Received> {
        let matches =
            |it: &&Received| it.kind == kind && it.reports_on.as_deref() == Some(message_id);
        self.webhooks.iter().copied().find(matches)
    }

    /// Whether a crash or a move of the lease came between these two times.
    pub fn lost_memory(&self, from: Timestamp, to: Timestamp) -> bool {
        self.world.log().memory_lost_at.iter().any(|at| (from..=to).contains(at))
    }

    /// What a person sent from Meta's own inbox, past Kramik.
    pub fn bubbles_from_metas_inbox(&self) -> impl Iterator<Item = &'a Bubble> {
        self.world.screen(self.customer).received().filter(|bubble| bubble.author == Author::Person)
    }

    /// Whether a person's message got a receipt before any echo had told Kramik whose message it
    /// was. Nothing tells such a receipt from one for a send whose outcome is unknown.
    pub fn has_lookalike_receipt(&self) -> bool {
        self.bubbles_from_metas_inbox().any(|bubble| {
            let entry = |kind| self.signal(kind, &bubble.message_id).map(|webhook| webhook.entry);
            let receipt =
                entry(WebhookKind::Delivery).into_iter().chain(entry(WebhookKind::Read)).min();
            receipt
                .is_some_and(|receipt| entry(WebhookKind::Echo).is_none_or(|echo| receipt < echo))
        })
    }

    /// The inbox entries by which a person took the chat: a request in the console, a reply
    /// through the API, or the echo of a reply from Meta's own inbox.
    pub fn takeovers(&self) -> impl Iterator<Item = i64> {
        let asked = self.world.inbox(self.customer).iter().filter(|it| match &it.entry {
            Entry::Reply { outgoing, .. } => {
                outgoing.author == kramik_core::message::Author::Person
            }
            entry => *entry == Entry::TakeOver,
        });
        let echoes = self
            .bubbles_from_metas_inbox()
            .filter_map(|it| self.signal(WebhookKind::Echo, &it.message_id));
        asked.map(|it| it.seq).chain(echoes.map(|echo| echo.entry))
    }

    /// A person took the chat after the message's cause, or had it already.
    pub fn was_taken_over(&self, message: &Intended) -> bool {
        let earlier = &self.world.inbox(self.customer)[..message.entry as usize];
        let handed_back =
            earlier.iter().rfind(|it| it.entry == Entry::HandBack).map_or(0, |it| it.seq);
        message.is_responders && self.takeovers().any(|takeover| handed_back < takeover)
    }

    /// The failure, with the conversation's history. Times count from its first inbox entry.
    pub fn broken<T>(&self, promise: Broken, what: impl Display) -> Verdict<T> {
        let (log, inbox) = (self.world.log(), self.world.inbox(self.customer));
        let start = inbox.first().map_or(0, |entry| entry.received_at.millis());
        let mut lines: Vec<(Timestamp, String)> = Vec::new();
        for sent in log.sends.iter().filter(|sent| sent.customer == self.customer) {
            lines.push((sent.at, format!("call {:?}", sent.label)));
            lines.push((sent.ended_at, format!("answer {:?}: {:?}", sent.label, sent.result)));
        }
        for (bubble, label) in self.world.screen(self.customer).received().zip(&self.shown) {
            let (at, id) = (Timestamp::from_millis(bubble.shown_at), &bubble.message_id);
            lines.push((
                at,
                format!("shown {label:?} as {id}, stamped {}", bubble.timestamp - start),
            ));
        }
        for InboxEntry { seq, received_at, entry } in inbox {
            let line = match (self.webhooks.iter().find(|it| it.entry == *seq), entry) {
                (Some(webhook), _) => format!("{:?} {:?}", webhook.kind, webhook.reports_on),
                (None, Entry::Reply { outgoing, .. }) => {
                    format!("{:?}", outgoing.messages.iter().map(label).collect::<Vec<_>>())
                }
                (None, entry) => format!("{entry:?}"),
            };
            lines.push((*received_at, format!("entry {seq}: {line}")));
        }
        for &(from, to) in &log.disruptions {
            let kind = if self.lost_memory(from, from) { "node lost" } else { "disruption" };
            lines.push((from, format!("{kind}, for {:?}", to.since(from))));
        }
        lines.sort_by_key(|(at, _)| *at);
        let mut report = format!("customer {}: {what}", self.customer);
        for (at, line) in lines {
            write!(report, "\n{:>9} {line}", at.millis() - start).unwrap();
        }
        for message in &self.messages {
            write!(report, "\n   stored {:?}: {:?}", message.label, message.stored).unwrap();
        }
        Err((promise, report))
    }
}

impl Intended<'_> {
    /// The index of the call that made this bubble.
    pub fn call_of(&self, copy: &Bubble) -> usize {
        self.calls.partition_point(|call| call.at.millis() < copy.accepted_at) - 1
    }
}

/// When the conversation decided on the call: one commit before it left.
pub fn decided_at(call: &Sent) -> Timestamp {
    call.at - World::WRITE_TIME
}

pub fn has_unknown_outcome(call: &Sent) -> bool {
    call.result.as_ref().is_err_and(SendError::leaves_outcome_unknown)
}
