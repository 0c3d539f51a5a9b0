//! The shop's side of a conversation: runs its turns, and carries out their effects.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::compose::{Layout, compose};
use kramik_core::event::Event;
use kramik_core::lane::{Cancellation, Input, MessageTimes};
use kramik_core::message::{Author, Caller, Outgoing};
use kramik_core::order::{Order, OrderStatus};
use kramik_core::send::Failure;
use kramik_core::{Address, Timestamp};
use kramik_shop::{AnsweredBy, Chat, Effect, Next, Shop, Situation, Turn, Visibility};
use kramik_store::{Missed, OrderWrite};
use tokio_util::task::AbortOnDropHandle;

use super::driver::Driver;
use crate::alerts::OwnerAlert;
use crate::replies::new_reply_id;
use crate::shops::LiveShop;

/// Meta takes a private reply for this long after the comment.
const COMMENT_WINDOW: Duration = Duration::from_hours(7 * 24);
/// Longer than any burst or deadline of a model. The indicator goes out with the answer.
const THINKING_AT_MOST: Duration = Duration::from_secs(60);

pub(super) struct Counter {
    pub shop: Arc<LiveShop>,
    pub chat: Chat,
    /// The newest first.
    pub orders: Vec<Order>,
    /// These three wait for the next commit.
    pub missed: Vec<Missed>,
    pub order_writes: Vec<OrderWrite>,
    pub alerts: Vec<OwnerAlert>,
    /// Dropped when the customer writes again, since its answer would be to an older question.
    pub consultation: Option<AbortOnDropHandle<Turn>>,
    pub wake_at: Option<Timestamp>,
}

impl Counter {
    pub fn new(shop: Arc<LiveShop>, dialogue: Option<&str>, mut orders: Vec<Order>) -> Self {
        let chat = dialogue.map(serde_json::from_str).transpose().unwrap_or_else(|_| {
            tracing::error!(shop = shop.id, "a chat's state cannot be read, and starts afresh");
            None
        });
        orders.retain(|order| order.shop == shop.id);
        Self {
            shop,
            chat: chat.unwrap_or_default(),
            orders,
            missed: Vec::new(),
            order_writes: Vec::new(),
            alerts: Vec::new(),
            consultation: None,
            wake_at: None,
        }
    }

    pub fn note_order(&mut self, order: Order) {
        match self.orders.iter_mut().find(|known| known.number == order.number) {
            Some(known) => *known = order,
            None => self.orders.insert(0, order),
        }
    }

    /// Two buyers can both see the last piece. The one who finds that an order was placed
    /// meanwhile takes the turn again, and is told that it is gone.
    fn decide(
        &self,
        now: Timestamp,
        decide: impl Fn(&Shop, &Situation<'_>) -> Option<Next>,
    ) -> Option<Next> {
        let shop = self.shop.current();
        let with = |ledger: &_| {
            decide(
                &shop,
                &Situation { now, last_reply: Visibility::Seen, orders: &self.orders, ledger },
            )
        };
        let placed = |next: &Option<Next>| match next {
            Some(Next::Say(turn)) => turn.effects.iter().find_map(|effect| {
                if let Effect::PlaceOrder(order) = effect { Some(order.clone()) } else { None }
            }),
            _ => None,
        };
        let next = with(&self.shop.ledger.read());
        if placed(&next).is_none() {
            return next;
        }
        let mut ledger = self.shop.ledger.write();
        let next = with(&ledger);
        placed(&next).inspect(|order| ledger.record(order));
        next
    }
}

fn say(turn: Turn) -> Option<Next> {
    Some(Next::Say(Box::new(turn)))
}

impl Driver {
    pub(super) fn attend_to(&mut self, event: Event, written: MessageTimes) {
        let now = self.engine.clock.now();
        let answers = self.account.serves(&self.address);
        let Some(counter) = &mut self.counter else { return };
        match event {
            Event::Message(message) if answers => {
                counter.consultation = None;
                counter.chat.hear(now, message, written);
                self.attend();
            }
            Event::Referral(context) => counter.chat.note_referral(context, written),
            Event::Comment { post_id, text, .. }
                if answers && now.since(written.stamp) < COMMENT_WINDOW =>
            {
                if let Some(Next::Say(turn)) = counter.decide(now, |shop, situation| {
                    say(shop.respond_to_comment(&text, post_id.as_deref(), situation))
                }) {
                    self.carry_out(*turn);
                }
            }
            Event::Unsent { message_id } => {
                let reply = counter.chat.unsend(&message_id);
                counter.consultation.take_if(|_| counter.chat.unanswered().is_none());
                let reason = Failure::new("the customer took back the message that it answers");
                reply.into_iter().for_each(|reply| {
                    self.observe(Input::Cancel {
                        which: Cancellation::Reply(reply),
                        reason: reason.clone(),
                    })
                });
            }
            Event::Handover(change) => self.on_handover(change),
            _ => {}
        }
    }

    /// Says whatever is due, and notes when the next thing will be.
    pub(super) fn attend(&mut self) {
        if !self.account.serves(&self.address) {
            return self.fall_silent();
        }
        let now = self.engine.clock.now();
        let Some(counter) = &mut self.counter else { return };
        let chat = &counter.chat;
        let next = match (chat.unanswered(), &chat.last_reply) {
            (Some(_), _) if counter.consultation.is_some() => {
                Some(Next::Wait(now + Duration::from_secs(1)))
            }
            (Some((_, written)), last_reply) => {
                let visibility = match last_reply {
                    None => Some(Visibility::Seen),
                    Some(reply) if self.account.channel().spec().screen_reports => {
                        Some(self.lane.reported_visibility(reply, written))
                    }
                    Some(reply) => self.lane.visibility(reply, written),
                };
                counter.decide(now, |shop, situation| chat.next(shop, visibility, situation))
            }
            (None, Some(reply))
                if chat.held_until(now).is_none() && self.lane.lost_its_media(reply) =>
            {
                let next = counter.decide(now, |shop, situation| {
                    say(shop.after_failed_reply(&chat.dialogue, situation))
                });
                counter.chat.last_reply = None;
                next
            }
            (None, _) => counter.decide(now, |shop, situation| match chat.reminder_due(shop)? {
                due if now < due => Some(Next::Wait(due)),
                _ => say(shop.remind(&chat.dialogue, situation)),
            }),
        };
        counter.wake_at = None;
        match next {
            Some(Next::Say(turn)) => self.carry_out_or_consult(*turn),
            Some(Next::Wait(until)) => counter.wake_at = Some(until),
            None => {}
        }
        let Some(counter) = &self.counter else { return };
        let thinking_until =
            counter.chat.unanswered().map(|(_, written)| written.received_at + THINKING_AT_MOST);
        self.observe(Input::ExpectReplyUntil(thinking_until.unwrap_or(now)));
    }

    /// The shop may have been switched off in mid-thought. That question is the owner's now.
    fn fall_silent(&mut self) {
        let Some(counter) = &mut self.counter else { return };
        (counter.consultation, counter.wake_at) = (None, None);
        if counter.chat.drop_unanswered() {
            self.observe(Input::ExpectReplyUntil(self.engine.clock.now()));
        }
    }

    fn carry_out_or_consult(&mut self, turn: Turn) {
        let (Some(counter), Some(model), Some(facts)) =
            (&mut self.counter, self.engine.model.clone(), turn.facts_for_model.clone())
        else {
            return self.carry_out(turn);
        };
        let Some((question, _)) = counter.chat.unanswered() else { return self.carry_out(turn) };
        let (engine, shop, chat, question) = (
            self.engine.clone(),
            counter.shop.current(),
            counter.chat.clone(),
            question.text.clone(),
        );
        // If the server stops meanwhile, this wakes the conversation to ask again.
        counter.wake_at = Some(engine.clock.now() + Duration::from_secs(1));
        counter.consultation = Some(AbortOnDropHandle::new(tokio::spawn(async move {
            match engine.ask_model(&model, &shop, &facts, &question).await {
                Ok(words) => chat.answered_by_model(turn, words),
                Err(error) => {
                    tracing::info!(shop = shop.profile().id, "the owner is called: {error}");
                    turn
                }
            }
        })));
    }

    pub(super) fn carry_out(&mut self, turn: Turn) {
        if !self.account.serves(&self.address) {
            return self.fall_silent();
        }
        let (now, spec) = (self.engine.clock.now(), self.account.state.lock().spec);
        let Some(counter) = &mut self.counter else { return };
        let messages = match turn.reply.is_empty() {
            true => None,
            false => compose(&turn.reply, Layout::Auto, &spec)
                .inspect_err(|error| {
                    tracing::error!(shop = counter.shop.id, "a reply cannot be sent: {error}")
                })
                .ok(),
        };
        let outgoing = messages.map(|mut messages| {
            if let Address::Comment(_) = self.address {
                // Meta takes one private reply, and refuses a second.
                messages.truncate(1);
            }
            Outgoing {
                reply: new_reply_id(now),
                author: Author::Bot,
                messages,
                caller: Caller::Detached,
            }
        });
        let words =
            counter.chat.unanswered().map(|(message, _)| message.text.clone()).unwrap_or_default();
        let shop = counter.shop.current();
        counter.chat.take(
            now,
            &turn,
            outgoing.as_ref().map(|outgoing| outgoing.reply.clone()),
            &counter.shop.people,
        );
        counter.wake_at = counter.chat.reminder_due(&shop).filter(|&due| now < due);
        if turn.facts_for_model.is_some() && !words.trim().is_empty() {
            counter.missed.push(Missed {
                shop: counter.shop.id.clone(),
                asked_at: now,
                question: words.clone(),
                message_ids: Vec::new(),
                model_answered: turn.answered_by == AnsweredBy::Llm,
            });
        }
        self.lane.note_answerer(outgoing.is_some().then(|| turn.answered_by.name()));
        for effect in turn.effects {
            counter.take_effect(now, &shop, effect, &words);
        }
        self.engine.metrics.turns.add(self.account.channel(), turn.answered_by.name());
        outgoing.into_iter().for_each(|outgoing| self.observe(Input::Enqueue(outgoing)));
    }
}

impl Counter {
    fn take_effect(&mut self, now: Timestamp, shop: &Shop, effect: Effect, customers_words: &str) {
        match effect {
            Effect::PlaceOrder(order) => {
                self.alerts.push(OwnerAlert::placed(shop, &order));
                self.order_writes.push(OrderWrite::Place(order.clone()));
                self.note_order(*order);
            }
            Effect::CancelOrder { number } => {
                let Some(from) = self.orders.iter().find(|order| order.number == number).cloned()
                else {
                    return;
                };
                let to = Order { status: OrderStatus::Cancelled, updated_at: now, ..from.clone() };
                self.alerts.push(OwnerAlert::cancelled(shop, &to));
                self.order_writes
                    .push(OrderWrite::Change { from: Box::new(from), to: Box::new(to.clone()) });
                self.note_order(to);
            }
            Effect::CallOwner { reason } => {
                self.alerts.push(OwnerAlert::needed(shop, &reason, customers_words))
            }
            Effect::HandOver => {}
        }
    }
}
