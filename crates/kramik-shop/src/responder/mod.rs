//! The shop as a conversation's responder: it takes each turn when it is due, and gathers the
//! turn's effects for the commit.

pub(crate) mod alerts;
mod notices;
mod stock;

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use kramik_core::compose::Layout;
use kramik_core::conversation::Snapshot;
use kramik_core::lane::{Cancellation, Lane, Visibility};
use kramik_core::message::Author;
use kramik_core::order::{Order, OrderStatus, OrderWrite};
use kramik_core::responder::{
    Answer, Effects, Missed, Query, Responder, ResponderInput, Response, Unmet, Waiting,
};
use kramik_core::send::Failure;
use kramik_core::{Channel, Timestamp};

pub use self::stock::SharedStock;
use crate::chat::{Chat, Next, People, Speaker};
use crate::model::Consultation;
use crate::{AnsweredBy, Effect, PayLinks, Shop, Situation, Turn};

/// Longer than any burst or any deadline of a language model.
const LONGEST_TYPING: Duration = Duration::from_secs(60);
/// If the server stops while a query is open, this wakes the conversation to ask again.
const QUERY_RECHECK: Duration = Duration::from_secs(1);

/// A shop as all its conversations share it. Its catalogue and settings can change at any time.
pub trait SharedShop: Send + Sync {
    fn current(&self) -> Arc<Shop>;
    fn people(&self) -> Arc<People>;
    fn stock(&self) -> &SharedStock;

    fn pay_links(&self) -> Option<Arc<dyn PayLinks>> {
        None
    }
}

pub struct ShopResponder {
    shared: Arc<dyn SharedShop>,
    channel: Channel,
    has_model: bool,
    has_picture_links: bool,
    chat: Chat,
    /// The hash of the chat as it is stored. A copy would double the memory of a waiting chat.
    stored_hash: u64,
    /// The stored state, if it cannot be read. It may hold a cart or a person's take-over, so the
    /// shop leaves it untouched, and leaves the customer to the owner.
    unreadable: Option<String>,
    /// This customer's latest orders, the newest first.
    orders: Vec<Order>,
    /// The numbers of the orders that are placed and not yet committed.
    reserved: Vec<u32>,
    consultation: Option<Box<Consulting>>,
    /// The links of the pictures that are being searched.
    searching: Vec<String>,
    /// The ids of the messages that the latest turn answered.
    answered: Vec<String>,
    is_switched_off: bool,
    /// The notice that is being queued, and whether it goes by template.
    telling: Option<(notices::Place, bool)>,
    responses: VecDeque<Response>,
    effects: Effects,
}

/// A message that a language model is reading.
struct Consulting {
    query: Query,
    consultation: Consultation,
    /// How the shop's last reply stood when the customer wrote.
    last_reply: Visibility,
}

fn hash_of(chat: &Chat) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(chat)
}

impl ShopResponder {
    /// `has_model` says whether a [`Query::LanguageModel`] can be answered.
    pub fn restore(
        shared: Arc<dyn SharedShop>,
        snapshot: &Snapshot,
        channel: Channel,
        has_model: bool,
    ) -> Self {
        let stored = snapshot.dialogue.as_deref().map(serde_json::from_str::<Chat>).transpose();
        let unreadable = snapshot.dialogue.as_ref().filter(|_| stored.is_err()).cloned();
        let chat = stored.ok().flatten().unwrap_or_default();
        let shop = shared.current();
        let is_ours = |order: &&Order| order.shop == shop.profile().id;
        Self {
            shared,
            channel,
            has_model,
            has_picture_links: false,
            stored_hash: hash_of(&chat),
            chat,
            unreadable,
            orders: snapshot.orders.iter().filter(is_ours).cloned().collect(),
            reserved: Vec::new(),
            consultation: None,
            searching: Vec::new(),
            answered: Vec::new(),
            is_switched_off: false,
            telling: None,
            responses: VecDeque::new(),
            effects: Effects::default(),
        }
    }

    /// Whether pictures can be sent as links to this server, which a card needs.
    pub fn with_picture_links(mut self, has_them: bool) -> Self {
        self.has_picture_links = has_them;
        self
    }

    fn pause_for_a_person(&mut self, now: Timestamp, echo: Option<Timestamp>) {
        self.chat.pause_bot(now, &self.shared.people(), echo);
        self.chat.note_owner_came();
        self.consultation = None;
        self.withdraw(Cancellation::By(Author::Bot), "a person took over the conversation");
    }

    fn resume(&mut self) {
        match self.unreadable.take() {
            Some(text) => self.chat = Chat::replacing(text),
            None => self.chat.resume_bot(),
        }
        self.chat.note_owner_came();
    }

    /// Once the customer has added to their question or taken it back, the model's answer to it
    /// is of no use.
    fn forget_stale_consultation(&mut self) {
        let asked = self.chat.unanswered().map(|(message, _)| message);
        self.consultation
            .take_if(|it| Some(it.consultation.message()) != asked || self.chat.is_backed_up());
    }

    fn withdraw(&mut self, which: Cancellation, reason: &str) {
        self.responses.push_back(Response::Withdraw { which, reason: Failure::new(reason) });
    }

    fn call_owner(&mut self, reason: &str, customers_words: &str) {
        let shop = self.shared.current();
        let cart = shop.describe_cart(&self.chat.dialogue);
        let alert = alerts::person_needed(&shop, reason, customers_words, cart.as_deref());
        self.effects.alerts.push(alert);
    }

    fn note_order(&mut self, order: Order) {
        match self.orders.iter_mut().find(|known| known.number == order.number) {
            Some(known) => *known = order,
            None => self
                .orders
                .insert(self.orders.partition_point(|it| it.number > order.number), order),
        }
    }

    /// Runs `decide` on the shop as it is now. An order that it places takes its stock at once.
    fn decide(
        &self,
        now: Timestamp,
        decide: impl Fn(&Shop, &Situation<'_>) -> Option<Next>,
    ) -> Option<Next> {
        let (shop, pay_links) = (self.shared.current(), self.shared.pay_links());
        self.shared.stock().decide(|ledger| {
            let last_reply = Visibility::Seen;
            decide(
                &shop,
                &Situation {
                    now,
                    last_reply,
                    orders: &self.orders,
                    ledger,
                    pay_links: pay_links.as_deref(),
                },
            )
        })
    }

    fn say(&self, now: Timestamp, turn: impl Fn(&Shop, &Situation<'_>) -> Turn) -> Option<Next> {
        self.decide(now, |shop, situation| Some(Next::Say(Box::new(turn(shop, situation)))))
    }

    /// How the last reply stood when the unanswered message was written, if that is known yet.
    fn visibility(&self, lane: &Lane) -> Option<Visibility> {
        let (_, times) = self.chat.unanswered()?;
        match &self.chat.last_reply {
            None => Some(Visibility::Seen),
            Some(reply) if self.channel.spec().screen_reports => {
                Some(lane.reported_visibility(reply, times))
            }
            Some(reply) => lane.visibility(reply, times),
        }
    }

    /// An answer to the customer, an apology for a lost photo, or a follow-up.
    fn next_turn(&mut self, now: Timestamp, lane: &Lane) -> Option<Next> {
        self.chat.resolve_quote(lane);
        if let Some(order) = self.orders.first().filter(|order| order.is_manual) {
            self.chat.dialogue.note_manual_order(order.placed_at);
        }
        let chat = &self.chat;
        match (chat.unanswered(), &chat.last_reply) {
            (Some(_), _) if self.consultation.is_some() || !self.searching.is_empty() => {
                Some(Next::Wait(now + QUERY_RECHECK))
            }
            (Some(_), _) => {
                let visibility = self.visibility(lane);
                self.decide(now, |shop, situation| chat.next(shop, visibility, situation))
            }
            (None, Some(reply)) if chat.held_until(now).is_none() && lane.lost_its_media(reply) => {
                let apology = self
                    .say(now, |shop, situation| shop.after_failed_reply(&chat.dialogue, situation));
                self.chat.last_reply = None;
                apology
            }
            (None, _) => match self.shared.current().follow_up_due(&chat.dialogue)? {
                due if now < due => Some(Next::Wait(due)),
                _ => self.say(now, |shop, situation| shop.follow_up(&chat.dialogue, situation)),
            },
        }
    }

    /// A new query, if the next message has pictures that no open one covers.
    fn search_pictures(&mut self) -> Option<Query> {
        let links = self.chat.pictures_to_search();
        if self.searching.iter().any(|link| links.contains(link)) {
            return None;
        }
        self.searching.clone_from(&links);
        (!links.is_empty()).then_some(Query::Pictures { links })
    }

    fn ask_model_or_take(&mut self, now: Timestamp, lane: &Lane, turn: Turn) -> Response {
        let asked = self.chat.unanswered().filter(|_| self.has_model && !self.chat.is_backed_up());
        let consultation = asked.and_then(|(message, _)| {
            Consultation::of(&self.shared.current(), &self.chat.dialogue, message, &turn)
        });
        let Some(consultation) = consultation else { return self.take_turn(now, turn) };
        let query = Query::LanguageModel {
            instructions: consultation.instructions().to_owned(),
            message: consultation.message().text.clone(),
        };
        let last_reply = self.visibility(lane).unwrap_or(Visibility::OnItsWay);
        self.consultation =
            Some(Box::new(Consulting { query: query.clone(), consultation, last_reply }));
        Response::Ask(query)
    }

    /// The turn that the model's answer leads to, or else the rules' own.
    fn turn_after_model(&self, now: Timestamp, asked: Consulting, answer: Option<&str>) -> Turn {
        let Consulting { consultation, last_reply, .. } = asked;
        let read = self.decide(now, |shop, situation| {
            let turn = consultation.turn(shop, answer?, &Situation { last_reply, ..*situation });
            Some(Next::Say(Box::new(turn.ok()?)))
        });
        match read {
            Some(Next::Say(turn)) => *turn,
            _ => consultation.into_fallback(),
        }
    }

    fn take_turn(&mut self, now: Timestamp, mut turn: Turn) -> Response {
        let shop = self.shared.current();
        let words = self.chat.unanswered().map(|(message, _)| message.words());
        let words = words.unwrap_or_default();
        self.answered = self.chat.record_turn(now, &turn, &self.shared.people());
        if turn.is_missed && !words.trim().is_empty() {
            self.effects.missed.push(Missed {
                shop: shop.profile().id.clone(),
                asked_at: now,
                question: words.clone(),
                model_answered: turn.answered_by == AnsweredBy::Llm,
                message_ids: self.answered.clone(),
                product: turn.state.product.clone(),
            });
        }
        let unmet = |item| Unmet { shop: shop.profile().id.clone(), item, asked_at: now };
        self.effects.unmet.extend(turn.unmet.into_iter().map(unmet));
        for effect in turn.effects {
            match effect {
                Effect::PlaceOrder(order) => self.place_order(&shop, order),
                Effect::CancelOrder { number } => self.cancel_order(now, &shop, number),
                Effect::CallOwner { reason } => self.call_owner(&reason, &words),
                Effect::HandOver => {}
            }
        }
        let sends_cards = self.has_picture_links
            && self.channel.spec().suits_photo_cards
            && shop.profile().photo_cards;
        if let Some(card) = turn.photo_card.filter(|_| sends_cards) {
            card.fold(&mut turn.reply);
        }
        let answered_by = turn.answered_by.name();
        Response::Reply { parts: turn.reply, layout: Layout::Auto, answered_by }
    }

    fn place_order(&mut self, shop: &Shop, order: Box<Order>) {
        self.reserved.push(order.number);
        self.effects.alerts.push(alerts::order_placed(shop, &order));
        self.effects.orders.push(OrderWrite::Place(order.clone()));
        self.note_order(*order);
    }

    fn cancel_order(&mut self, now: Timestamp, shop: &Shop, number: u32) {
        let Some(from) = self.orders.iter().find(|order| order.number == number) else { return };
        let to = Order { status: OrderStatus::Cancelled, updated_at: now, ..from.clone() };
        self.effects.alerts.push(alerts::order_cancelled(shop, &to));
        let change = OrderWrite::Change { from: Box::new(from.clone()), to: Box::new(to.clone()) };
        self.effects.orders.push(change);
        self.note_order(to);
    }
}

impl Responder for ShopResponder {
    fn handle(&mut self, now: Timestamp, input: ResponderInput) {
        match input {
            ResponderInput::Message(message, _) if self.unreadable.is_some() => {
                let reason = "needs a person, since the stored state of this chat cannot be read";
                self.call_owner(reason, &message.words());
            }
            ResponderInput::Message(message, times) => {
                let held = self.chat.held_until(now).map(|_| message.clone());
                self.chat.receive(now, message, times);
                let is_left = |it| {
                    self.chat.held_until(now).is_some()
                        && self.shared.current().wants_an_answer(&it)
                };
                if held.is_some_and(is_left) {
                    self.chat.wait_for_person(now);
                }
                self.forget_stale_consultation();
            }
            ResponderInput::Comment { text, post_id } => {
                let answer = |shop: &Shop, situation: &Situation<'_>| {
                    shop.respond_to_comment(&text, post_id.as_deref(), situation)
                };
                if let Some(Next::Say(turn)) = self.say(now, answer) {
                    let reply = self.take_turn(now, *turn);
                    self.responses.push_back(reply);
                }
            }
            ResponderInput::Referral(context, times) => self.chat.note_referral(context, times),
            ResponderInput::Edit { message_id, text, times } => {
                self.chat.edit(now, &message_id, text, times);
                self.forget_stale_consultation();
            }
            ResponderInput::Unsent { message_id } => {
                if let Some(reply) = self.chat.unsend(&message_id) {
                    let reason = "the customer took back the message that it answers";
                    self.withdraw(Cancellation::Reply(reply), reason);
                }
                self.forget_stale_consultation();
            }
            ResponderInput::Introduction(topic) => {
                if let Ok(dialogue) = serde_json::from_str(&topic) {
                    self.chat.continue_from(dialogue);
                }
            }
            ResponderInput::TakeOver
            | ResponderInput::PersonReplied
            | ResponderInput::OtherAppTakes => self.pause_for_a_person(now, None),
            ResponderInput::HandBack => self.resume(),
            ResponderInput::ForeignEcho { echo, last_heard } => {
                match self.chat.speaker(&self.shared.people(), &echo, last_heard) {
                    Speaker::Person => self.pause_for_a_person(now, Some(echo.stamp)),
                    Speaker::PersonHandingBack => self.resume(),
                    Speaker::AutoReply => {}
                }
            }
            // Whatever the customer has just asked is the owner's to answer now.
            ResponderInput::SwitchedOff => {
                (self.is_switched_off, self.consultation) = (true, None);
                self.chat.drop_unanswered();
                self.responses.retain(|response| matches!(response, Response::Withdraw { .. }));
            }
            ResponderInput::BotIsTyping
            | ResponderInput::BotStoppedTyping
            | ResponderInput::Offered(_) => {}
            ResponderInput::OrderChanged(order) => {
                if order.shop == self.shared.current().profile().id {
                    self.note_order(*order);
                }
            }
            ResponderInput::Answer(Query::Pictures { links }, answer) => {
                let found =
                    if let Some(Answer::Pictures(found)) = answer { found } else { Vec::new() };
                self.chat.note_matches(&links, &found);
                self.searching.retain(|link| !links.contains(link));
            }
            ResponderInput::Answer(query, answer) => {
                if let Some(asked) = self.consultation.take_if(|it| it.query == query) {
                    let text =
                        if let Some(Answer::Text(text)) = &answer { Some(&**text) } else { None };
                    let turn = self.turn_after_model(now, *asked, text);
                    let reply = self.take_turn(now, turn);
                    self.responses.push_back(reply);
                }
            }
            ResponderInput::ReplyQueued(reply) if self.note_notice_queued(&reply) => {}
            ResponderInput::ReplyQueued(reply) => {
                self.chat.note_reply(reply, std::mem::take(&mut self.answered));
            }
            ResponderInput::ReplyUnsendable => {
                self.chat.needs_owner = Some(true);
                self.call_owner("could not be sent an answer", "");
            }
            ResponderInput::ReplyFailed { reply, failure, had_media } => {
                self.note_notice_failed(&reply);
                // A lost photo brings an apology, which calls the owner itself.
                let gets_apology = had_media
                    && self.chat.last_reply == Some(reply)
                    && self.chat.unanswered().is_none()
                    && self.chat.held_until(now).is_none();
                let shop = self.shared.current();
                let (order, cart) = (self.orders.first(), shop.describe_cart(&self.chat.dialogue));
                if order.is_some() || cart.is_some() && !gets_apology {
                    let alert = alerts::reply_failed(&shop, order, cart, &failure, had_media);
                    self.effects.alerts.push(alert);
                }
            }
            ResponderInput::Committed => {
                self.shared.stock().confirm(&std::mem::take(&mut self.reserved));
            }
        }
    }

    fn respond(&mut self, now: Timestamp, lane: &Lane) -> Response {
        if let Some(response) = self.responses.pop_front().or_else(|| self.next_notice(now, lane)) {
            return response;
        }
        if self.chat.reminder_due().is_some_and(|due| due <= now) {
            self.chat.note_person_reminded();
            self.call_owner("is waiting for your reply", "");
        }
        let is_silent = std::mem::take(&mut self.is_switched_off) || self.unreadable.is_some();
        if !is_silent && let Some(query) = self.search_pictures() {
            return Response::Ask(query);
        }
        let wake_at = match (!is_silent).then(|| self.next_turn(now, lane)).flatten() {
            Some(Next::Say(turn)) => return self.ask_model_or_take(now, lane, *turn),
            Some(Next::Wait(until)) => Some(until),
            None => None,
        };
        let thinking_since = self.chat.unanswered().map(|(_, times)| times.received_at);
        Response::Wait(Waiting {
            wake_at: wake_at.into_iter().chain(self.chat.reminder_due()).min(),
            typing_until: Some(thinking_since.map_or(now, |since| since + LONGEST_TYPING)),
            paused_until: self.chat.held_until(now),
        })
    }

    fn take_effects(&mut self) -> Effects {
        let hash = hash_of(&self.chat);
        if self.unreadable.is_none() && hash != self.stored_hash {
            self.stored_hash = hash;
            let json = serde_json::to_string(&self.chat).expect("every key in a chat is text");
            self.effects.dialogue = Some(json);
        }
        std::mem::take(&mut self.effects)
    }

    fn topic(&self) -> Option<String> {
        serde_json::to_string(&self.chat.dialogue).ok()
    }
}

/// An order that was never committed, as after a conflict, gives its stock and its number back.
impl Drop for ShopResponder {
    fn drop(&mut self) {
        self.shared.stock().release(&self.reserved);
    }
}
