//! A customer's phone, wired to the shop's responder on a simulated clock.

use std::sync::Arc;
use std::time::Duration;

use kramik_core::conversation::Snapshot;
use kramik_core::event::CustomerMessage;
use kramik_core::lane::{Lane, LaneState, MessageTimes};

use kramik_core::order::{Order, OrderStatus, OrderWrite};
use kramik_core::reply::{ButtonAction, QuickReply, ReplyPart};
use kramik_core::responder::{Responder, ResponderInput, Response};
use kramik_core::{AccountId, Address, Channel, Timestamp};
use kramik_shop::{People, SharedShop, SharedStock, Shop, ShopResponder};

/// The customer waits this long for a reply. An alert that comes later does not count.
const PATIENCE: Duration = Duration::from_secs(10);

struct Opened(Arc<Shop>, SharedStock);

impl SharedShop for Opened {
    fn current(&self) -> Arc<Shop> {
        self.0.clone()
    }

    fn people(&self) -> Arc<People> {
        Arc::default()
    }

    fn stock(&self) -> &SharedStock {
        &self.1
    }
}

/// What the shop's last reply showed. A card is its title, with its button's payload.
#[derive(Clone, Default)]
pub struct Screen {
    pub text: String,
    pub quick_replies: Vec<QuickReply>,
    pub cards: Vec<QuickReply>,
}

pub struct Phone {
    responder: ShopResponder,
    lane: Lane,
    now: Timestamp,
    pub screen: Screen,
    pub transcript: String,
    /// Cancelled orders are left out.
    pub orders: Vec<Order>,
    pub owner_was_told: bool,
    pub was_answered: bool,
}

impl Phone {
    pub fn new(shop: Arc<Shop>) -> Self {
        let (now, address) =
            (Timestamp::from_seconds(1_800_000_000), Address::Customer("1".into()));
        let shared = Arc::new(Opened(shop, SharedStock::default()));
        let snapshot = Snapshot::opened(AccountId::new("1"), address.clone());
        Self {
            responder: ShopResponder::restore(shared, &snapshot, Channel::Messenger, false),
            lane: Lane::restore(now, &address, LaneState::default(), Vec::new()),
            now,
            screen: Screen::default(),
            transcript: String::new(),
            orders: Vec::new(),
            owner_was_told: false,
            was_answered: false,
        }
    }

    /// Sends the messages without waiting between them, and then waits for the reply.
    pub fn send(&mut self, messages: Vec<CustomerMessage>) {
        self.screen = Screen::default();
        for message in messages {
            let mark = if message.payload.is_some() { "tap" } else { "  >" };
            self.transcript += &format!("{mark} {}\n", message.text.replace('\n', " / "));
            let times = MessageTimes { stamp: self.now, received_at: self.now };
            self.responder.handle(self.now, ResponderInput::Message(message, times));
            self.wait(Duration::from_millis(500));
        }
        self.wait(PATIENCE);
    }

    fn wait(&mut self, time: Duration) {
        let end = self.now + time;
        loop {
            match self.responder.respond(self.now, &self.lane) {
                Response::Reply { parts, .. } => parts.into_iter().for_each(|it| self.show(it)),
                Response::Wait(waiting) => match waiting.wake_at.filter(|&at| at <= end) {
                    Some(at) => self.now = at,
                    None => break,
                },
                Response::Withdraw { .. } => {}
                Response::Ask(_) => unreachable!("the shop has no language model"),
            }
        }
        self.now = end;
        let effects = self.responder.take_effects();
        self.responder.handle(self.now, ResponderInput::Committed);
        for alert in effects.alerts.iter().filter(|alert| alert.kind == "person_needed") {
            self.transcript += &format!("    OWNER {}\n", alert.text);
            self.owner_was_told = true;
        }
        for OrderWrite::Place(order) | OrderWrite::Change { to: order, .. } in effects.orders {
            self.orders.retain(|known| known.number != order.number);
            self.orders.extend((order.status != OrderStatus::Cancelled).then_some(*order));
        }
    }

    fn show(&mut self, part: ReplyPart) {
        self.was_answered = true;
        let titles = |all: &[QuickReply]| all.iter().map(|it| format!("[{}]", it.title)).collect();
        let line: String = match part {
            ReplyPart::Text(text) => {
                self.screen = Screen { text: text.clone(), ..Screen::default() };
                text.replace('\n', " / ")
            }
            ReplyPart::QuickReplies(buttons) => {
                self.screen.quick_replies = buttons;
                titles(&self.screen.quick_replies)
            }
            ReplyPart::Cards(cards) => {
                let cards =
                    cards.into_iter().filter_map(|card| match &card.buttons.first()?.action {
                        ButtonAction::Payload(payload) => {
                            Some(QuickReply { payload: payload.clone(), title: card.title })
                        }
                        ButtonAction::Url(_) => None,
                    });
                self.screen.cards = cards.collect();
                format!("cards {}", titles(&self.screen.cards))
            }
            _ => "photo".to_owned(),
        };
        self.transcript += &format!("    {line}\n");
    }
}
